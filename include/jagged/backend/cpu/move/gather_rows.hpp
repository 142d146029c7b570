// The primitive that moves rows by an index on the CPU: a typed loop for narrow rows, and the queue for wide ones.
//
//   Rows [a b c] and the index [2 none 0] give [c . a].
#pragma once

#include <jagged/backend/cpu/move/segment_queue.hpp>

namespace jagged::detail {

/// Narrow pieces that lie far apart, as when the last axis is indexed: each is a gather of its own, by the same rows.
JAGGED_DETAIL_NOINLINE inline void gather_pieces(const cpu& dev, const move_job& job, const index_t* offsets) {
  const index_t count = job.to.slots;
  for_each_range(dev, job.row.pieces, 2 * count * job.row.bytes, [&](index_t begin, index_t end) {
    with_narrow_copier(job.row.bytes, [&, count, offsets](auto copy) {
      for (index_t piece = begin; piece < end; ++piece) {
        const address_t from = job.from.base + job.row.offset(job.from.inner, piece);
        const address_t to = job.to.base + job.row.offset(job.to.inner, piece);
        const auto move = [=](index_t i) { copy(to + i * copy.size(), from + offsets[i]); };
        for (index_t i = 1; i < count; i += 2) move(i - 1), move(i);
        move(count - 1);
      }
    });
  });
}

/// Row i < `job.to.slots` comes from row `index(i)`, or is the fill if that is `none`.
/// Both sides are plain views, whose rows are numbered from `base` by `token_stride`.
template <class Index>
void gather_rows(const cpu& dev, const move_job& job, const Index& index) {
  const index_t row_bytes = job.row.bytes * job.row.pieces;
  if (job.to.slots == 0 || row_bytes == 0) return;
  const move_format f(dev, job, 0);  // single rows have no direction
  if (job.row.pieces >= tuning::least_gathered_pieces && f.narrow() && f.to_stride == f.bytes) {
    const quick_scratch<> offsets(dev, job.to.slots);
    index_t i = 0;
    for (; i < job.to.slots && index(i) != none; ++i) offsets.data()[i] = index(i) * f.from_stride;
    if (i == job.to.slots) return gather_pieces(dev, job, offsets.data());
  }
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
