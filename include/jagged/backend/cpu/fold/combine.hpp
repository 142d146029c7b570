// Schedules `combine`: as few, long, flat loops as the operands allow.
#pragma once

#include <jagged/backend/cpu/fold/strips.hpp>
#include <jagged/backend/cpu/move/repeat_rows.hpp>
#include <jagged/backend/cpu/move/row_copiers.hpp>
#include <numeric>

namespace jagged::detail {

class combine_schedule {
 public:
  using kernel = void (*)(const column_task&, const void*);

  combine_schedule(const cpu& dev, const column_job& job, const erased_op& op, kernel chosen)
      : dev_(dev), job_(job), op_(op), kernel_(chosen) {}

  JAGGED_DETAIL_NOINLINE void run() const {
    const token_rows& x = job_.x;
    const index_t token_bytes = job_.columns() * (op_.x_bytes + op_.y_bytes + op_.out_bytes);
    const bool y_repeats = job_.y.is_dense(0) && job_.y.start_stride == 0;
    const bool one_array = job_.row.pieces == 1 && is_like_x(job_.x, op_.x_bytes) && is_like_x(job_.out, op_.out_bytes);
    if (one_array && is_like_x(job_.y, op_.y_bytes)) {
      return for_each_range(dev_, x.offsets[x.count], token_bytes, [&](index_t begin, index_t end) {
        run_flat(start_of(job_.x) + begin * x.token_stride, start_of(job_.y) + begin * job_.y.token_stride,
                 start_of(job_.out) + begin * job_.out.token_stride, end - begin);
      });
    }
    if (one_array && x.ranked() && y_repeats &&
        (job_.total >= 2 * x.max_length || job_.columns() > tuning::few_columns))
      return by_steps(token_bytes);
    // Repeating the rows pays where it makes one loop of many sequences, or they fill a few vectors each.
    const bool repeats = y_repeats && job_.columns() * op_.y_bytes < tuning::unrepeated_row_bytes &&
                         ((x.abutting && job_.out.abutting) || job_.columns() > tuning::few_columns ||
                          job_.total * job_.columns() >= tuning::least_vector_elements * x.count);
    share_sequences(dev_, x.count, x.offsets, token_bytes * job_.row.pieces,
                    [&](index_t begin, index_t end, index_t low, index_t high) {
                      const bool one_by_one = x.strides_vary() || job_.y.strides_vary() || job_.out.strides_vary();
                      for (index_t piece = 0; piece < job_.row.pieces; ++piece) {
                        for (index_t b = begin, stop = 0; b < end; b = stop) {
                          stop = one_by_one ? b + 1 : end;
                          column_task task = describe(piece, b);
                          task.low = low;
                          task.high = high;
                          if (repeats && task.x.adjacent && task.out.adjacent) {
                            with_repeated_rows(task, b, stop);
                          } else {
                            task.begin = b;
                            task.end = stop;
                            kernel_(task, op_.op);
                          }
                        }
                      }
                    });
  }

 private:
  /// Whether all the rows are one array, in the order that those of x have.
  bool is_like_x(const token_rows& rows, index_t bytes) const {
    const bool same_order = (rows.abutting && job_.x.abutting) || same_ranks(rows, job_.x);
    return same_order && rows.token_stride == job_.columns() * bytes;
  }
  static index_t start_of(const token_rows& rows) { return rows.ranked() ? rows.base : rows.origin(0); }

  /// To the kernel, `folds` means that each sequence is one flat array in all three operands.
  column_task describe(index_t piece, index_t b) const {
    const column_slab slab{piece, 0, job_.columns()};
    column_task task;
    task.x = task_rows_of(job_, job_.x, slab, op_.x_bytes, b);
    task.y = task_rows_of(job_, job_.y, slab, op_.y_bytes, b);
    task.out = task_rows_of(job_, job_.out, slab, op_.out_bytes, b);
    task.offsets = job_.x.offsets;
    task.columns = job_.columns();
    task.folds = task.x.adjacent && task.y.adjacent && task.out.adjacent;
    return task;
  }

  JAGGED_DETAIL_NOINLINE void run_flat(index_t x, index_t y, index_t out, index_t rows) const {
    const index_t bounds[] = {0, rows};
    column_task task;
    task.x.start_at({bounds, x});
    task.y.start_at({bounds, y});
    task.out.start_at({bounds, out});
    task.offsets = bounds;
    task.columns = job_.columns();
    kernel_(task, op_.op);
  }

  /// With the sequences' rows in rank order, each step of a packed batch meets the first of them.
  void by_steps(index_t token_bytes) const {
    const token_rows& x = job_.x;
    const index_t bytes = job_.columns() * op_.y_bytes;
    const index_t busy = x.max_length > 0 ? x.steps()[1] : 0;
    const scratch<char> ranked(dev_, busy * bytes);
    gather_listed<index_t>(address_of(ranked.data()), job_.y.base, job_.y.sequence_stride, address_of(x.sorted),
                           size_of<index_t>, bytes, busy);
    share_sequences(dev_, x.max_length, x.steps(), token_bytes,
                    [&](index_t begin, index_t end, index_t low, index_t high) {
                      const auto steps_from = [&](address_t base, index_t stride, byte_stride step_stride) {
                        task_rows side;
                        side.start_at({x.steps(), base});
                        side.start_stride = step_stride;
                        side.token_stride = stride;
                        return side;
                      };
                      const byte_stride out_stride = job_.out.token_stride;
                      column_task task;
                      task.x = steps_from(x.base, x.token_stride, x.token_stride);
                      task.y = steps_from(address_of(ranked.data()), bytes, 0);
                      task.out = steps_from(job_.out.base, out_stride, out_stride);
                      task.offsets = x.steps();
                      task.begin = begin;
                      task.end = end;
                      task.columns = job_.columns();
                      task.low = low;
                      task.high = high;
                      kernel_(task, op_.op);
                    });
  }

  /// Repeats the rows of a few sequences at a time into a buffer, so that the loop over their elements is flat.
  JAGGED_DETAIL_NOINLINE void with_repeated_rows(column_task task, index_t begin, index_t end) const {
    alignas(cache_line) char buffer[tuning::buffered_bytes + 6 * cache_line];
    index_t busy[tuning::listed_sequences];
    const index_t* const offsets = task.offsets;
    const index_t bytes = job_.columns() * op_.y_bytes;
    const index_t room = tuning::buffered_bytes / bytes;
    const index_t count = job_.count();
    const origins rows = task.y;
    const bool abutting = job_.x.abutting && job_.out.abutting;
    const bool sparse = mostly_empty(offsets, count);
    repeat_task repeat{{offsets, 0},
                       address_of(buffer) + size_of<decltype(buffer)>,
                       rows.base,
                       rows.sequence_stride,
                       rows.sequence_stride == bytes ? rows.base + count * bytes : no_slack,
                       bytes,
                       offsets,
                       nullptr,
                       0,
                       0,
                       room,
                       sparse ? 0 : 3 * job_.total / (2 * count)};
    task.folds = true;
    // Longer sequences need only as many copies as make whole vectors.
    const index_t period = std::lcm(bytes, cache_line);
    if (!sparse && period <= tuning::most_period_bytes &&
        (offsets[end] - offsets[begin]) * bytes >= (end - begin) * max(period, tuning::least_periodic_bytes)) {
      repeat.most = repeat.usual_length = period / bytes;
      repeat.to.sequence_stride = period;
      task.y_period = period / op_.y_bytes;
      for (task.end = begin; task.end < end;) {
        task.begin = repeat.begin = task.end;
        task.end = repeat.end = min(task.begin + tuning::buffered_bytes / period, end);
        repeat.to.base = address_of(buffer) - task.begin * period;
        task.y.start_at(repeat.to);
        JAGGED_DETAIL_DISPATCH(settings_of(dev_).vectors, repeat_rows(repeat));
        kernel_(task, op_.op);
      }
      return;
    }
    repeat.to.start_stride = task.y.token_stride = bytes;
    for (index_t stop = 0; begin < end; begin = stop) {
      const index_t last =
          task.low > 0 || task.high < size_limit ? begin : min(end, begin + (sparse ? tuning::listed_sequences : end));
      stop = gallop(begin, last, [&](index_t b) { return offsets[b + 1] - offsets[begin] <= room; });
      const bool alone =
          stop == begin;  // one that is longer than the buffer, or a part of one, uses it again and again
      stop += alone;
      repeat.to.base = address_of(buffer) - offsets[begin] * bytes;
      task.order = repeat.order = sparse ? busy : nullptr;
      task.begin = repeat.begin = sparse ? 0 : begin;
      task.end = repeat.end = sparse ? list_busy(offsets, begin, stop, busy) : stop;
      JAGGED_DETAIL_DISPATCH(settings_of(dev_).vectors, repeat_rows(repeat));
      if (alone || abutting) {
        const index_t high = alone ? min(task.high, job_.length(begin)) : offsets[stop] - offsets[begin];
        for (index_t t = task.low; t < high; t += room) {
          run_flat(task.x.origin(begin) + t * task.x.token_stride, address_of(buffer),
                   task.out.origin(begin) + t * task.out.token_stride, min(room, high - t));
        }
      } else {
        task.y.start_at(repeat.to);
        kernel_(task, op_.op);
      }
    }
  }

  const cpu& dev_;
  const column_job& job_;
  const erased_op& op_;
  kernel kernel_;
};

}  // namespace jagged::detail
