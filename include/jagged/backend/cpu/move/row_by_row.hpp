// The plain loops over sequences and their tokens, for narrow rows and even lengths. Each is compiled for every size of
// row, so that a token costs a load and a store.
//
//   Reversing rows of 3 floats: for each sequence, row t gets row n - 1 - t by two moves of 8 bytes.
#pragma once

#include <jagged/backend/cpu/move/strided.hpp>

namespace jagged::detail {

/// Tokens [low, high) of the sequences at places [begin, end) of `order`, which is null for the caller's.
struct sequence_tile {
  const index_t* order;
  index_t begin;
  index_t end;
  index_t low;
  index_t high;
};

/// Whether the sources of tokens [t, stop) go on by `Direction`. Compilers drop this loop for an affine map.
template <int Direction, class Map>
JAGGED_DETAIL_INLINE bool goes_on(const Map& map, index_t t, index_t stop, index_t n) {
  std::uint64_t differences = 0;
  for (index_t u = t + 1; u < stop; ++u) {
    differences |= static_cast<std::uint64_t>(map.source(u, n)) - static_cast<std::uint64_t>(map.source(u - 1, n)) -
                   static_cast<std::uint64_t>(Direction);
  }
  return differences == 0;
}

/// Moves tokens [t, stop) in vectors, if a user's map makes them one segment of adjacent rows. Returns whether it did.
template <class Map, class To, class From>
JAGGED_DETAIL_INLINE bool move_if_segment(const move_format& f, const Map& map, index_t t, index_t stop, index_t n,
                                          const To& to, const From& from) {
  const index_t first = map.source(t, n);
  const index_t last = map.source(stop - 1, n);
  if (outside(first, n) || outside(last, n) || magnitude(last - first) != stop - t - 1) return false;
  if (last > first ? !goes_on<1>(map, t, stop, n) : !is_mirrored(f.bytes) || !goes_on<-1>(map, t, stop, n))
    return false;
  JAGGED_DETAIL_DISPATCH(f.vectors,
                         write_run(to(t), from(first), last > first ? f.bytes : -f.bytes, (stop - t) * f.bytes));
  return true;
}

/// `ByStep`: a side may be a whole packed layout.
template <payload What, bool ByStep, class Map, class Copy>
JAGGED_DETAIL_NOINLINE void move_row_by_row(const move_format& f, const Map map, const sequence_tile tile,
                                            const Copy copy) {
  const origins to_origin(f.job->to);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t* const to_steps = ByStep ? f.to_steps : nullptr;
  const index_t* const from_steps = ByStep ? f.from_steps : nullptr;
  const byte_stride to_stride = f.to_stride;
  const byte_stride from_stride = f.from_stride;
  [[maybe_unused]] const index_t least_segment =
      to_stride == f.bytes && from_stride == f.bytes ? tuning::least_segment_tokens : index_max;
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
      if constexpr (!ByStep && What == payload::rows) {
        if (stop - tile.low >= least_segment && move_if_segment(f, map, tile.low, stop, n, to, from)) continue;
      }
      for (index_t t = tile.low; t < stop; ++t) {
        const index_t source = map.source(t, n);
        __builtin_expect(outside(source, n), 0) ? f.fill(streaming::off, to(t), f.bytes) : copy(to(t), from(source));
      }
    }
  }
}

/// Only maps that the queue serves badly get a typed loop for packed layouts, which takes time to compile.
template <payload What, move_set Set, class Map>
void move_tile_by_rows(const move_format& f, const Map& map, const sequence_tile& tile) {
  with_narrow_copier<What, Set>(f.bytes, [&](auto copy) {
    if constexpr (Set == move_set::general && map_traits<Map>::most_segments != 1) {
      if (f.to_steps != nullptr || f.from_steps != nullptr) return move_row_by_row<What, true>(f, map, tile, copy);
    }
    move_row_by_row<What, false>(f, map, tile, copy);
  });
}

/// A whole packed layout, and the other side of its copy, which does not lie by step.
struct packed_pair {
  const index_t* offsets;
  const index_t* ranks;
  const index_t* steps;
  address_t base;
  byte_stride across;
  origins other;
  byte_stride along;
};

inline packed_pair pair_of(const move_job& job) {
  const token_rows& packed = job.to.ranked() ? job.to : job.from;
  const token_rows& other = job.to.ranked() ? job.from : job.to;
  return {packed.offsets,      packed.starts,  packed.steps(),    packed.base,
          packed.token_stride, origins(other), other.token_stride};
}

/// Whole sequences as they are.
template <bool ToPacked, class Copy>
JAGGED_DETAIL_NOINLINE void copy_by_sequence(const packed_pair& given, index_t begin, index_t end, const Copy copy) {
  const packed_pair p = given;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = p.offsets[b + 1] - p.offsets[b];
    if (n == 0) continue;
    const address_t column = p.base + p.ranks[b] * p.across;
    address_t row = p.other(b);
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
