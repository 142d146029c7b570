// The primitive that moves rows by an index on the CPU: a typed loop for narrow rows, and the queue for wide ones.
//
//   Rows [a b c] and the index [2 none 0] give [c . a].
#pragma once

#include <jagged/backend/cpu/move/segment_queue.hpp>

namespace jagged::detail {

/// Row i < `job.to.slots` comes from row `index(i)`, or is the fill if that is `none`.
/// Both sides are plain views, whose rows are numbered from `base` by `token_stride`.
template <class Index>
void gather_rows(const cpu& dev, const move_job& job, const Index& index) {
  const index_t row_bytes = job.row.bytes * job.row.pieces;
  if (job.to.slots == 0 || row_bytes == 0) return;
  const move_format f(dev, job, 0);  // single rows have no direction
  for_each_range(dev, job.to.slots, 2 * row_bytes, [&](index_t begin, index_t end) {
    if (!f.narrow()) {
      segment_queue<payload::rows, move_set::strided> queue(f);
      for (index_t i = begin; i < end; ++i) queue.add(queue.cursor, {job.to.base, job.from.base, i, index(i), 1});
      return queue.flush();
    }
    // Selecting the fill's address keeps `none` from costing a branch.
    char fill[tuning::narrow_row_bytes];
    f.fill(streaming::off, address_of(fill), f.bytes);
    // Where a row's pieces share cache lines, few enough rows are taken at a time to stay in the cache.
    const bool close = job.row.pieces > 1 && magnitude(job.to.inner[job.row.axes - 1]) < magnitude(f.to_stride);
    for (index_t stop = 0; begin < end; begin = stop) {
      stop = close ? min(begin + tuning::plane_tile, end) : end;
      for (index_t piece = 0; piece < job.row.pieces; ++piece) {
        with_narrow_copier(f.bytes, [&](auto copy) {
          const Index local = index;
          const address_t from = job.from.base + job.row.offset(job.from.inner, piece);
          const byte_stride from_stride = f.from_stride;
          const byte_stride to_stride = f.to_stride;
          address_t to = job.to.base + job.row.offset(job.to.inner, piece) + begin * to_stride;
          for (index_t i = begin, last = stop; i < last; ++i, to += to_stride) {
            const index_t row = local(i);
            copy(to, row == none ? address_of(fill) : from + row * from_stride);
          }
        });
      }
    }
  });
}

}  // namespace jagged::detail
