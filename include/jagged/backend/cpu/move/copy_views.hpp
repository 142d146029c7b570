// The primitive that copies many views at once on the CPU. Threads share the bytes of all as if they were one array.
//
//   Views of 10 and 30 MB on two threads: one copies the first and a third of the second, and the other the rest.
#pragma once

#include <jagged/backend/cpu/move/strided.hpp>
#include <jagged/core/raw_view.hpp>

namespace jagged::detail {

/// Up to `most` elements from element i, as far as they are a plane of the last two axes.
inline plane plane_at(const view_copy& c, index_t i, index_t most) {
  const int last = c.to.ndim - 1;
  const index_t width = c.to.shape[last];
  plane p{c.to.address + c.to.offset(i),
          c.from.address + c.from.offset(i),
          1,
          0,
          0,
          min(width - i % width, most),
          c.to.strides[last],
          c.from.strides[last]};
  if (last > 0 && p.columns == width) {
    const index_t height = c.to.shape[last - 1];
    p.rows = min(height - i / width % height, most / width);
    p.to_row = c.to.strides[last - 1];
    p.from_row = c.from.strides[last - 1];
  }
  return p;
}

/// Bytes [begin, end) of a copy, counted in row-major order.
JAGGED_DETAIL_NOINLINE inline void copy_part(const cpu& dev, const view_copy& c, index_t begin, index_t end,
                                             streaming stream = streaming::off) {
  const index_t bytes = c.to.element;
  const isa vectors = settings_of(dev).vectors;
  listed_rows wide(bytes, vectors, stream, outgrows_cache(dev, end - begin));
  while (begin < end) {
    const index_t i = begin / bytes;
    const index_t skipped = begin - i * bytes;
    const index_t size = min(bytes - skipped, end - begin);
    if (c.from.address == 0 || size < bytes || c.to.ndim == 0 || bytes >= tuning::least_streamed_bytes) {
      const address_t to = c.to.address + c.to.offset(i) + skipped;
      if (c.from.address == 0) {
        std::memset(pointer_to(to), 0, to_size(size));
      } else {
        copy_bytes(stream, to, c.from.address + c.from.offset(i) + skipped, size);
      }
      begin += size;
      continue;
    }
    const plane p = plane_at(c, i, (end - begin) / bytes);
    begin += p.rows * p.columns * bytes;
    if (bytes <= tuning::narrow_row_bytes) {
      copy_plane(p, bytes, vectors);
      continue;
    }
    for (index_t row = 0; row < p.rows; ++row) {
      for (index_t j = 0; j < p.columns; ++j)
        wide.add(p.to + row * p.to_row + j * p.to_column, p.from + row * p.from_row + j * p.from_column);
    }
    wide.flush();
  }
}

/// Carries out `count` copies, which are in host memory and none of them empty, in any order.
inline void copy_views(const cpu& dev, view_copy* copies, index_t count) {
  index_t total = 0;
  for (index_t k = 0; k < count; ++k) {
    copies[k].before = total;
    total += copies[k].bytes();
  }
  const streaming stream = choose_streaming(dev, total, false);
  for_each_range(dev, total, 2, [&](index_t begin, index_t end) {
    const index_t first = partition_point(1, count, [&](index_t k) { return copies[k].before <= begin; }) - 1;
    for (index_t k = first; k < count && copies[k].before < end; ++k) {
      const view_copy& c = copies[k];
      copy_part(dev, c, max(begin - c.before, 0), min(end - c.before, c.bytes()), stream);
    }
    finish_streaming(stream);
  });
}

}  // namespace jagged::detail
