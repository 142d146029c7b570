// The primitive that moves rows by an index on the CPU.
#pragma once

#include <jagged/backend/cpu/move/move_rows.hpp>

namespace jagged::detail {

/// Row i < `job.to.slots` comes from row `index(i)`, or is the fill if that is `none`.
/// Rows are numbered from each side's `base` by its `token_stride`.
template <class Index>
void gather_rows(const cpu& dev, const move_job& job, const Index& index) {
  const index_t row_bytes = job.row.bytes * job.row.pieces;
  if (job.to.slots == 0 || row_bytes == 0) return;
  if constexpr (std::is_same_v<Index, same_row>) {
    move_as_one<payload::rows>(dev, job, job.to.base, job.from.base, job.to.slots);
  } else {
    for_each_range(dev, job.to.slots, 2 * row_bytes, [&](index_t begin, index_t end) {
      run_queue<payload::rows> queue(format_runs(dev, job, 1));
      if (job.row.pieces > 1 || row_bytes >= wide_row_bytes) {
        queue.format.step = 0;  // single rows, so no kernel should take them for stretches
        for (index_t i = begin; i < end; ++i) queue.add(queue.cursor, {job.to.base, job.from.base, i, index(i), 1});
        return queue.flush();
      }
      with_row_mover<payload::rows>(row_bytes, [&](auto move) {
        // Selecting the fill's address keeps `none` from costing a branch.
        char fill[wide_row_bytes + 16];
        fill_bytes(queue.format, address_of(fill), row_bytes);
        const Index local = index;
        const index_t from = job.from.base;
        const index_t from_stride = job.from.token_stride;
        const index_t to_stride = job.to.token_stride;
        for (index_t i = begin, to = job.to.base + begin * to_stride; i < end; ++i, to += to_stride) {
          const index_t row = local(i);
          move(to, row == none ? address_of(fill) : from + row * from_stride);
        }
      });
    });
  }
}

}  // namespace jagged::detail
