// What the schedules of recurrences and windows hand to their kernels, and how they share the work among threads.
//
// A kernel takes the columns in groups of a few vectors, which stay in registers while it runs down some rows.
//
//   rows [2, 100] with a gate for each of the 2, in 16 lanes: groups of 64, 36, 64 and 36 columns.
#pragma once

#include <jagged/backend/cpu/fold/run_column_op.hpp>
#include <jagged/layout/recurrence_job.hpp>
#include <jagged/math/recurrences.hpp>

namespace jagged::detail {

/// Adjacent columns of one piece, and how far into a row of each operand they begin.
struct column_group {
  byte_stride x;
  byte_stride y;
  byte_stride out;
  byte_stride state;
  index_t columns;
};

/// Tokens [low, high) of some sequences, counted from the back if the job goes that way.
struct group_task {
  const recurrence_job* job;
  const void* op;
  const column_group* groups;
  index_t group_count;
  index_t height;  // the rows that each group takes before the next has its turn
  index_t begin = 0;
  index_t end = 0;
  index_t low = 0;
  index_t high = size_limit;
  address_t memory = 0;  // what the kernel keeps for a chunk or window

  // For a chunk of a recurrence.
  bool summarises = false;
  bool writes = true;
};

struct group_kernel {
  void (*run)(const group_task& task);
  index_t columns;      // the most in a group
  bool sweeps = false;  // it takes whole rows in turn, so its groups may have any width
};

/// Calls `use(task)` for slabs of groups that cover a row.
template <class Use>
void for_each_slab(const recurrence_job& job, const erased_op& op, index_t most_columns, const Use& use) {
  column_group groups[tuning::slab_groups];
  const index_t row_bytes = max(job.row_elements() * op.x_bytes, 1);
  const index_t height =
      max(tuning::turn_bytes >> highest_bit(static_cast<std::uint64_t>(row_bytes)), tuning::least_turn_rows);
  group_task task{&job, op.op, groups, 0, height};
  const index_t y_bytes = job.one_y() ? 0 : op.y_bytes;
  for (index_t piece = 0; piece < job.row.pieces; ++piece) {
    const column_group first{job.row.offset(job.x.inner, piece), job.row.offset(job.y.inner, piece, job.y_axes),
                             job.row.offset(job.out.inner, piece), job.row.offset(job.state.inner, piece), 0};
    for (index_t c = 0; c < job.columns(); c += most_columns) {
      const bool full =
          task.group_count == tuning::slab_groups || (task.group_count + 1) * most_columns > tuning::slab_columns;
      if (full) use(task), task.group_count = 0;
      groups[task.group_count++] = {first.x + c * op.x_bytes, first.y + c * y_bytes, first.out + c * op.out_bytes,
                                    first.state + c * job.state.element, min(job.columns() - c, most_columns)};
    }
  }
  use(task);
}

/// The work for one token of a task, as memory traffic.
inline index_t token_bytes_of(const group_task& task, const erased_op& op) {
  return task.group_count * task.groups[0].columns * (op.x_bytes + op.y_bytes + op.out_bytes) + 2 * size_of<index_t>;
}

inline group_task for_tokens(group_task task, index_t begin, index_t end, index_t low = 0, index_t high = size_limit) {
  task.begin = begin;
  task.end = end;
  task.low = low;
  task.high = high;
  return task;
}

/// Whether each sequence's piece is one flat array in x and in the output, with at least two rows to a vector.
inline bool has_flat_rows(const recurrence_job& job, const erased_op& op, index_t lanes) {
  return 2 * job.columns() <= lanes && job.x.token_stride == job.columns() * op.x_bytes &&
         job.out.token_stride == job.columns() * op.out_bytes;
}

}  // namespace jagged::detail
