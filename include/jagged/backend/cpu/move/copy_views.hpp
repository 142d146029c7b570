// The primitive that copies many views at once on the CPU.
#pragma once

#include <jagged/backend/cpu/move/run_kernels.hpp>
#include <jagged/core/raw_view.hpp>

namespace jagged::detail {

/// `count` elements along the last axis.
JAGGED_DETAIL_NOINLINE inline void copy_along(const view_copy& c, streaming stream, index_t to, index_t from,
                                              index_t count) {
  const index_t bytes = c.to.element;
  const index_t to_stride = c.to.strides[c.to.ndim - 1];
  const index_t from_stride = c.from.strides[c.to.ndim - 1];
  if (stream == streaming::lines && bytes >= 8 * cache_line && bytes < least_streamed_bytes) {
    // Shorter runs stream well too if their partial lines are already in the cache.
    const index_t lookahead = divide_up(tuning::prefetch_bytes, bytes);
    for (; count > 0; --count, to += to_stride, from += from_stride) {
      const index_t ahead = min(lookahead, count - 1);
      if (to % cache_line != 0) prefetch(to + ahead * to_stride);
      if ((to + bytes) % cache_line != 0) prefetch(to + ahead * to_stride + bytes - 1);
      stream_lines(to, memory_source{from}, bytes, from + ahead * from_stride);
    }
    return;
  }
  if (bytes > 4 * wide_row_bytes) {
    for (; count > 0; --count, to += to_stride, from += from_stride) {
      copy_bytes(stream, to, from, bytes, from + tuning::prefetch_bytes);
    }
    return;
  }
  with_row_mover<payload::rows>(bytes, [&](auto move) {
    for (index_t i = 0, a = to, b = from, n = count; i < n; ++i, a += to_stride, b += from_stride) move(a, b);
  });
}

/// Bytes [begin, end) of a copy, counted in row-major order.
inline void copy_part(const view_copy& c, index_t begin, index_t end, streaming stream = streaming::off) {
  const index_t bytes = c.to.element;
  while (begin < end) {
    const index_t i = begin / bytes;
    const index_t skipped = begin - i * bytes;
    const index_t to = c.to.address + c.to.offset(i) + skipped;
    const index_t from = c.from.address + c.from.offset(i) + skipped;
    index_t done = min(bytes - skipped, end - begin);
    if (c.from.address == 0) {
      std::memset(pointer_to(to), 0, to_size(done));
    } else if (done < bytes || c.to.ndim == 0) {
      copy_bytes(stream, to, from, done, from + tuning::prefetch_bytes);
    } else {
      const index_t extent = c.to.shape[c.to.ndim - 1];
      const index_t count = min(extent - i % extent, (end - begin) / bytes);
      copy_along(c, stream, to, from, count);
      done = count * bytes;
    }
    begin += done;
  }
}

/// Carries out `count` copies, which are in host memory and none of them empty, in any order.
inline void copy_views(const cpu& dev, view_copy* copies, index_t count) {
  index_t total = 0;
  for (index_t k = 0; k < count; ++k) {
    copies[k].before = total;
    total += copies[k].bytes();
  }
  const bool streams = JAGGED_DETAIL_X86 && total >= settings_of(dev).stream_bytes;
  for_each_range(dev, total, 2, [&](index_t begin, index_t end) {
    const index_t first = partition_point(1, count, [&](index_t k) { return copies[k].before <= begin; }) - 1;
    for (index_t k = first; k < count && copies[k].before < end; ++k) {
      const view_copy& c = copies[k];
      copy_part(c, max(begin - c.before, 0), min(end - c.before, c.bytes()),
                streams ? streaming::lines : streaming::off);
    }
    if (streams) finish_streaming();
  });
}

}  // namespace jagged::detail
