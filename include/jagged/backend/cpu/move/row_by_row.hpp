// The plain typed loops over sequences, for narrow rows and even lengths.
#pragma once

#include <jagged/backend/cpu/move/row_copiers.hpp>
#include <jagged/backend/cpu/move/segments.hpp>

namespace jagged::detail {

/// Tokens [low, high) of the sequences at places [begin, end) of `order`, which is null for the caller's.
struct sequence_tile {
  const index_t* order;
  index_t begin;
  index_t end;
  index_t low;
  index_t high;
};

/// `ByStep`: a side may be a whole packed layout.
template <bool ByStep, class Map, class Copy>
JAGGED_DETAIL_NOINLINE void move_row_by_row(const move_format& f, const Map map, const sequence_tile tile,
                                            const Copy copy) {
  const origins to_origin(f.job->to);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t* const to_steps = ByStep ? f.to_steps : nullptr;
  const index_t* const from_steps = ByStep ? f.from_steps : nullptr;
  const index_t to_stride = f.to_stride;
  const index_t from_stride = f.from_stride;
  for (index_t place = tile.begin; place < tile.end; ++place) {
    const index_t b = ByStep && tile.order != nullptr ? tile.order[place] : place;
    const index_t n = offsets[b + 1] - offsets[b];
    const index_t stop = min(tile.high, map.length(n));
    const auto to = [=, origin = to_origin(b)](index_t t) {
      return origin + (to_steps != nullptr ? to_steps[t] : t) * to_stride;
    };
    const auto from = [=, origin = from_origin(b)](index_t t) {
      return origin + (from_steps != nullptr ? from_steps[t] : t) * from_stride;
    };
    if constexpr (map_traits<Map>::has_segments) {
      map_traits<Map>::segments(
          map, min(tile.low, stop), stop,
          n, [&](index_t t, index_t source, index_t count) __attribute__((always_inline)) {
            for (const index_t end = t + count; t < end; ++t, source += map_traits<Map>::direction)
              copy(to(t), from(source));
          });
    } else {
      for (index_t t = tile.low; t < stop; ++t) {
        const index_t source = map.source(t, n);
        __builtin_expect(outside(source, n), 0) ? f.fill(streaming::off, to(t), f.bytes) : copy(to(t), from(source));
      }
    }
  }
}

/// A whole packed layout, and the other side of its copy, which does not lie by step.
struct packed_pair {
  const index_t* offsets;
  const index_t* ranks;
  const index_t* steps;
  index_t base;
  index_t across;
  origins other;
  index_t along;
};

/// Whole sequences as they are.
template <bool ToPacked, class Copy>
JAGGED_DETAIL_NOINLINE void copy_by_sequence(const packed_pair& given, index_t begin, index_t end, const Copy copy) {
  const packed_pair p = given;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = p.offsets[b + 1] - p.offsets[b];
    if (n == 0) continue;
    const index_t column = p.base + p.ranks[b] * p.across;
    index_t row = p.other(b);
    ToPacked ? copy(column, row) : copy(row, column);
    for (index_t t = 1; t < n; ++t) {
      row += p.along;
      ToPacked ? copy(column + p.steps[t] * p.across, row) : copy(row, column + p.steps[t] * p.across);
    }
  }
}

template <payload What>
void move_by_sequence(const packed_pair& p, bool to_packed, index_t bytes, index_t begin, index_t end) {
  with_narrow_copier<What>(bytes, [&](auto copy) {
    (to_packed ? copy_by_sequence<true, decltype(copy)> : copy_by_sequence<false, decltype(copy)>)(p, begin, end, copy);
  });
}

}  // namespace jagged::detail
