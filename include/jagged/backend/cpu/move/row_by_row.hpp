// The plain typed loops over sequences in the caller's order, for narrow rows and even lengths.
#pragma once

#include <jagged/backend/cpu/move/row_copiers.hpp>
#include <jagged/backend/cpu/move/segments.hpp>

namespace jagged::detail {

/// Tokens [low, high) of sequences [begin, end), where neither side lies by step.
template <class Map, class Copy>
JAGGED_DETAIL_NOINLINE void move_row_by_row(const move_format& f, const Map map, index_t begin, index_t end,
                                            index_t low, index_t high, const Copy copy) {
  const origins to_origin(f.job->to);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t to_stride = f.to_stride;
  const index_t from_stride = f.from_stride;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    const index_t from = from_origin(b);
    index_t to = to_origin(b) + low * to_stride;
    for (index_t t = low, stop = min(high, map.length(n)); t < stop; ++t, to += to_stride) {
      const index_t source = map.source(t, n);
      if (!map_traits<Map>::has_segments && __builtin_expect(outside(source, n), 0)) {
        f.fill(streaming::off, to, f.bytes);
      } else {
        copy(to, from + source * from_stride);
      }
    }
  }
}

/// Whole sequences as they are, where one side is a whole packed layout and the other does not lie by step.
template <bool ToPacked, class Copy>
JAGGED_DETAIL_NOINLINE void move_by_sequence(const move_format& f, index_t begin, index_t end, const Copy copy) {
  const addressing& packed = ToPacked ? f.job->to : f.job->from;
  const origins other(ToPacked ? f.job->from : f.job->to);
  const index_t* const offsets = packed.offsets;
  const index_t* const ranks = packed.starts;
  const index_t* const steps = packed.step_offsets;
  const index_t base = packed.base;
  const index_t across = packed.token_stride;
  const index_t along = ToPacked ? f.from_stride : f.to_stride;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (n == 0) continue;
    const index_t column = base + ranks[b] * across;
    index_t row = other(b);
    ToPacked ? copy(column, row) : copy(row, column);
    for (index_t t = 1; t < n; ++t) {
      row += along;
      ToPacked ? copy(column + steps[t] * across, row) : copy(row, column + steps[t] * across);
    }
  }
}

}  // namespace jagged::detail
