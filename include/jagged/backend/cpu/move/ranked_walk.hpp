// Moves between a packed layout and any other, step by step over a group of neighbouring ranks. The packed side is then
// met in order, and the other side as a few streams that stay in the cache. Ranks die from the end of the group.
//
//   ranks  a b c      step 0 is [a0 b0 c0], step 1 is [a1 b1] and step 2 is [a2].
//   length 3 2 1      Once too few are alive, the rest is left to the caller, a sequence at a time.
#pragma once

#include <jagged/backend/cpu/move/strategy.hpp>
#include <jagged/backend/cpu/move/strided.hpp>

namespace jagged::detail {

/// Neighbouring ranks, with what their steps need gathered into small arrays.
struct rank_group {
  static constexpr index_t capacity = tuning::group_ranks;
  static constexpr index_t overhang = 16;  // the most ranks in a vector

  index_t first_rank;
  index_t alive;                           // how many are longer than the step last asked about
  index_t lengths[capacity];               // in the destination; they never increase
  index_t source_lengths[capacity];        // only if the map changes lengths
  address_t origins[capacity + overhang];  // on the side that is not walked by rank
  index_t narrow_from;
  std::int32_t narrow_lengths[capacity + overhang];

  /// Steps must not decrease from call to call.
  index_t alive_at(index_t t) {
    while (alive > 0 && lengths[alive - 1] <= t) --alive;
    return alive;
  }

  /// Prepares 32-bit lengths, within steps [low, high), for vector comparisons.
  void narrow(index_t low, index_t high) {
    narrow_from = low;
    const index_t count = alive;
    for (index_t j = 0; j < count; ++j) narrow_lengths[j] = static_cast<std::int32_t>(min(lengths[j], high) - low);
    for (index_t j = count; j < count + overhang; ++j) {
      narrow_lengths[j] = 0;
      origins[j] = origins[0];
    }
  }
};

/// For each of a few steps, the address of the group's first row and how many of the group are alive.
struct step_block {
  address_t rows[rank_group::overhang];
  std::int32_t alive[rank_group::overhang];
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/packed_tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Narrow rows from step t, for as long as several of the group are alive. Returns the step that it stopped at.
/// On the other side, token t is `delta` times t, or times `other_steps[t]`, from its rank's origin. Two steps at a
/// time share the load of that. Token t is in step `t - lag` of the packed side.
template <bool ToPacked, class Copy>
JAGGED_DETAIL_NOINLINE index_t move_steps(rank_group& group, const token_rows& packed, const index_t* other_steps,
                                          byte_stride delta, index_t lag, index_t t, index_t high, const Copy copy) {
  const byte_stride stride = packed.token_stride;
  const address_t* const origins = group.origins;
  const auto move = [copy](address_t in_step, address_t apart) {
    ToPacked ? copy(in_step, apart) : copy(apart, in_step);
  };
  for (; t < high && group.alive_at(t) >= tuning::least_tile_sequences; t += 2) {
    const index_t alive = group.alive;
    const index_t both = t + 1 < high ? group.alive_at(t + 1) : 0;
    const index_t* const step = packed.steps() + (t - lag);
    const byte_stride gap = (step[1] - step[0]) * stride;
    const byte_stride along = (other_steps != nullptr ? other_steps[t] : t) * delta;
    const byte_stride next = other_steps != nullptr ? other_steps[t + 1] * delta - along : delta;
    address_t row = packed.base + (step[0] + group.first_rank) * stride;
    index_t j = 0;
    for (; j < both; ++j, row += stride) {
      const address_t apart = origins[j] + along;
      move(row, apart);
      move(row + gap, apart + next);
    }
    for (; j < alive; ++j, row += stride) move(row, origins[j] + along);
  }
  return min(t, high);
}

/// For jobs with no fills, rows of one piece, and a map made of segments.
template <payload What, class Map>
class ranked_walk {
  using map_info = map_traits<Map>;
  using S = move_strategy;

 public:
  ranked_walk(const move_format& format, const Map& map, const move_plan& plan)
      : f_(format),
        map_(map),
        plan_(plan),
        packed_(*plan.ranked),
        to_packed_(plan.ranked == &format.job->to),
        other_(to_packed_ ? format.job->from : format.job->to) {}

  /// Moves steps [low, high) of ranks [begin, end) for as long as that pays, and shrinks them to what it leaves.
  void move(index_t begin, index_t& end, index_t& low, index_t& high) {
    const S strategy = plan_.strategy;
    if constexpr (std::is_same_v<Map, roll>) {
      const index_t steady = clamp(map_.shift, low, high);
      if (strategy == S::shifted_steps) move_shifted_steps(begin, end, steady, std::exchange(high, steady));
      if (low < plan_.wrapped_steps) move_wrapped(begin, end, std::exchange(low, steady), steady);
      if (low == high) return;
    }
    const bool banded = strategy == S::bands || strategy == S::shifted_steps;
    if (banded) end = move_bands(begin, end, low, high);
    while (begin < end && plan_.visits.slots(end - 1) <= low) --end;
    if (begin == end || low >= high) return;
    const S kernel = banded ? plan_.rest : strategy;
    if constexpr (What == payload::rows && std::is_same_v<Map, identity>) {
      if (kernel == S::repeated_steps) low = repeat_steps(begin, end, low, high);
    }
    if constexpr (What == payload::rows) {
      if (kernel == S::wide_steps) low = move_wide_steps(begin, end, low, high);
    }
    if constexpr (What == payload::numbers && map_info::direction < 0) {
      if (kernel == S::reversed_steps) low = number_reversed_steps(begin, end, low, high);
    }
    if constexpr (map_info::most_segments == 1 || std::is_same_v<Map, roll>) {
      const bool narrow = kernel == S::number_steps || kernel == S::transposes || kernel == S::by_step;
      if (narrow && end - begin >= tuning::least_tile_sequences) low = move_narrow_steps(begin, end, low, high);
    }
  }

 private:
  /// Moves the bands at the short end of ranks [begin, end), and returns where they begin.
  index_t move_bands(index_t begin, index_t end, index_t low, index_t high) const {
    const token_rows& from = other_;
    const index_t least = plan_.rest == S::reversed_steps ? tuning::least_reversed_band : tuning::least_band_ranks;
    while (begin < end) {
      const index_t n = from.sorted_offsets[end] - from.sorted_offsets[end - 1];
      const index_t longer = n < from.max_length ? from.steps()[n + 1] - from.steps()[n] : 0;
      const index_t width = from.steps()[n] - from.steps()[n - 1] - longer;  // of which the group may have only part
      if (width < least) break;
      const index_t first = max(begin, longer);
      const index_t stop = min(high, map_.length(n));
      map_info::segments(map_, min(low, stop), stop, n, [&](index_t t, index_t source, index_t count) {
        const segment band{packed_.base + first * f_.bytes, from.base + first * from.token_stride, t, source, count};
        if (count > 0) JAGGED_DETAIL_DISPATCH(f_.vectors, move_band<What>(f_, band, end - first));
      });
      end = first;
    }
    return end;
  }

  /// Steps [low, high) of a roll, past its shift: each is the start of an earlier step, whatever the lengths.
  void move_shifted_steps(index_t begin, index_t end, index_t low, index_t high) const {
    const index_t* const steps = packed_.steps();
    while (low < min(high, packed_.max_length)) {
      end = min(end, steps[low + 1] - steps[low]);
      if (end <= begin) return;
      const index_t stop = min(high, packed_.sorted_offsets[end] - packed_.sorted_offsets[end - 1]);
      const segment band{packed_.base + begin * f_.bytes, other_.base + begin * other_.token_stride, low,
                         low - map_.shift, stop - low};
      JAGGED_DETAIL_DISPATCH(f_.vectors, move_band<What>(f_, band, end - begin));
      low = stop;
    }
  }

  /// Tokens [low, high) of a roll of narrow rows, which wrap around.
  void move_wrapped(index_t begin, index_t end, index_t low, index_t high) const {
    with_narrow_copier<What>(f_.bytes, [&, map = map_, to_packed = to_packed_](auto copy) {
      const origins origin(other_);
      const index_t* const sorted = packed_.sorted;
      const index_t* const offsets = packed_.sorted_offsets;
      const index_t* const steps = packed_.steps();
      const address_t base = packed_.base;
      const byte_stride across = packed_.token_stride;
      const byte_stride along = other_.token_stride;
      for (index_t t = low; t < min(high, packed_.max_length); ++t) {
        // Ranks of one length share their source.
        for (index_t rank = begin, alive = min(steps[t + 1] - steps[t], end); rank < alive;) {
          const index_t n = offsets[rank + 1] - offsets[rank];
          const index_t source = map.source(t, n);
          const byte_stride in_sequence = (to_packed ? source : t) * along;
          const address_t step = base + steps[to_packed ? t : source] * across;
          for (const index_t stop = min(steps[n] - steps[n - 1], alive); rank < stop; ++rank) {
            const address_t apart = origin(sorted[rank]) + in_sequence;
            to_packed ? copy(step + rank * across, apart) : copy(apart, step + rank * across);
          }
        }
      }
    });
  }

  /// From step `low` on, each rank is one segment. This and the three after it return the step that they stopped at.
  index_t move_narrow_steps(index_t begin, index_t end, index_t low, index_t high) {
    const byte_stride delta = other_.token_stride * map_info::direction;
    // A roll from a packed source reads token t from an earlier step. Any other map shifts the other side's origins.
    const index_t lag = to_packed_ ? 0 : steady_from(map_);
    gather(begin, end,
           [map = map_, lag, low](index_t n) { return lag == 0 ? map.source(low, n) - low * map_info::direction : 0; });
    if constexpr (What == payload::numbers) {
      if (plan_.strategy == S::number_steps)
        return JAGGED_DETAIL_DISPATCH(f_.vectors, number_group(group_, packed_, delta, low, high));
    } else {
      if (f_.large && lag == 0 && other_.strided()) prefetch_ranks(low, delta);
      if constexpr (map_info::direction > 0) {
        if (plan_.strategy == S::transposes && group_.lengths[0] - low >= tuning::least_transposed_steps)
          return JAGGED_DETAIL_DISPATCH(f_.vectors, transpose_group(group_, packed_, to_packed_, low, high));
      }
    }
    with_narrow_copier<What>(f_.bytes, [&](auto copy) {
      low = to_packed_ ? move_steps<true>(group_, packed_, other_.steps(), delta, lag, low, high, copy)
                       : move_steps<false>(group_, packed_, other_.steps(), delta, lag, low, high, copy);
    });
    return low;
  }

  index_t number_reversed_steps(index_t begin, index_t end, index_t low, index_t high) {
    gather(begin, end, [](index_t /*n*/) { return 0; });
    for (index_t j = 0; j < end - begin; ++j) group_.origins[j] = address_of(other_.steps() + group_.lengths[j] - 1);
    const index_t first = other_.base + begin;
    f_.bytes == 4 ? JAGGED_DETAIL_DISPATCH(f_.vectors, number_reversed<std::int32_t>(group_, packed_, first, low, high))
                  : JAGGED_DETAIL_DISPATCH(f_.vectors, number_reversed<index_t>(group_, packed_, first, low, high));
    return high;
  }

  /// Every later step is the start of step t again.
  index_t repeat_steps(index_t begin, index_t end, index_t t, index_t high) const {
    const index_t* const steps = packed_.steps();
    const address_t first = packed_.base + (steps[t] + begin) * f_.bytes;
    gather_listed<index_t>(first, other_.base, other_.sequence_stride, address_of(packed_.sorted + begin),
                           size_of<index_t>, f_.bytes, end - begin);
    for (++t; t < min(high, packed_.max_length); ++t) {
      const index_t alive = min(steps[t + 1] - steps[t], end) - begin;
      if (alive <= 1) break;
      copy_bytes(f_.stream, packed_.base + (steps[t] + begin) * f_.bytes, first, alive * f_.bytes);
    }
    return t;
  }

  /// Wide rows are walked by rank only to a packed destination, which this writes in order.
  index_t move_wide_steps(index_t begin, index_t end, index_t t, index_t high) {
    gather(begin, end, [](index_t /*n*/) { return 0; });
    const index_t* const lengths = map_info::keeps_length ? group_.lengths : group_.source_lengths;
    listed_rows rows(f_);
    const auto source_step = [steps = other_.steps()](index_t token) {
      return steps != nullptr ? steps[token] : token;
    };
    for (; t < high && group_.alive_at(t) > 1; ++t) {
      const address_t to = packed_.base + (packed_.steps()[t] + begin) * f_.to_stride;
      for (index_t j = 0; j < group_.alive; ++j) {
        rows.add(to + j * f_.to_stride, group_.origins[j] + source_step(map_.source(t, lengths[j])) * f_.from_stride);
      }
    }
    rows.flush();
    return t;
  }

  /// Makes ranks [begin, end) the group. The origin of one with n tokens is its token `first_token(n)`.
  template <class First>
  void gather(index_t begin, index_t end, const First first_token) {
    const origins origin(other_);
    const index_t* const sorted = packed_.sorted + begin;
    const index_t* const offsets = packed_.sorted_offsets + begin;
    const byte_stride stride = other_.token_stride;
    group_.first_rank = begin;
    group_.alive = end - begin;
    for (index_t j = 0; j < end - begin; ++j) {
      index_t n = group_.lengths[j] = offsets[j + 1] - offsets[j];
      if constexpr (!map_info::keeps_length) {
        n = group_.source_lengths[j] = f_.job->from.length(sorted[j]);
        group_.lengths[j] = map_.length(n);
      }
      group_.origins[j] = origin(sorted[j]) + first_token(n) * stride;
    }
  }

  /// The first two lines that each rank needs from step t on.
  void prefetch_ranks(index_t t, byte_stride delta) const {
    for (index_t j = 0; j < group_.alive; ++j) {
      const address_t first = group_.origins[j] + t * delta;
      prefetch(first);
      prefetch(first + clamp((group_.lengths[j] - t - 1) * delta, -cache_line, cache_line));
    }
  }

  const move_format& f_;
  const Map& map_;
  const move_plan& plan_;
  const token_rows& packed_;
  bool to_packed_;
  const token_rows& other_;
  rank_group group_;
};

}  // namespace jagged::detail
