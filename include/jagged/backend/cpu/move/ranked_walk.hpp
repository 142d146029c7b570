// Moves between a packed layout and any other, step by step over a group of neighbouring ranks.
#pragma once

#include <jagged/backend/cpu/move/strategy.hpp>
#include <jagged/backend/cpu/move/strided.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/packed_tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Narrow rows from step t, for as long as several of the group are alive. Returns the step that it stopped at.
/// On the other side, a rank's rows are `delta` apart. Two steps at a time share the load of its origin.
/// Token t is in step `t - lag` of the packed side.
template <bool ToPacked, class Copy>
JAGGED_DETAIL_NOINLINE index_t move_steps(rank_group& group, const token_rows& packed, index_t delta, index_t lag,
                                          index_t t, index_t high, const Copy copy) {
  const index_t stride = packed.token_stride;
  const index_t* const origins = group.origins;
  const auto move = [copy](index_t in_step, index_t apart) { ToPacked ? copy(in_step, apart) : copy(apart, in_step); };
  for (; t < high && group.alive_at(t) >= tuning::least_tile_sequences; t += 2) {
    const index_t alive = group.alive;
    const index_t both = t + 1 < high ? group.alive_at(t + 1) : 0;
    const index_t* const step = packed.steps() + (t - lag);
    const index_t gap = (step[1] - step[0]) * stride;
    const index_t along = t * delta;
    index_t row = packed.base + (step[0] + group.first_rank) * stride;
    index_t j = 0;
    for (; j < both; ++j, row += stride) {
      const index_t apart = origins[j] + along;
      move(row, apart);
      move(row + gap, apart + delta);
    }
    for (; j < alive; ++j, row += stride) move(row, origins[j] + along);
  }
  return min(t, high);
}

/// For jobs with no fills, rows of one piece, and a map made of segments.
template <payload What, class Map>
class ranked_walk {
  using map_info = map_traits<Map>;

 public:
  ranked_walk(const move_format& format, const Map& map, const token_rows& packed)
      : f_(format),
        map_(map),
        packed_(packed),
        to_packed_(&packed == &format.job->to),
        other_(to_packed_ ? format.job->from : format.job->to) {}

  /// Moves the bands at the short end of ranks [begin, end), and returns where they begin.
  index_t move_bands(index_t begin, index_t end, index_t low, index_t high) const {
    constexpr index_t least_band_sequences = 2;
    const token_rows& from = other_;
    while (begin < end) {
      const index_t n = from.sorted_offsets[end] - from.sorted_offsets[end - 1];
      const index_t first = max(begin, n < from.max_length ? from.steps()[n + 1] - from.steps()[n] : 0);
      if (end - first < least_band_sequences) break;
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
  void move_shifted_steps(index_t begin, index_t end, index_t low, index_t high, index_t shift) const {
    const index_t* const steps = packed_.steps();
    while (low < min(high, packed_.max_length)) {
      end = min(end, steps[low + 1] - steps[low]);
      if (end <= begin) return;
      const index_t stop = min(high, packed_.sorted_offsets[end] - packed_.sorted_offsets[end - 1]);
      const segment band{packed_.base + begin * f_.bytes, other_.base + begin * other_.token_stride, low, low - shift,
                         stop - low};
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
      const index_t across = packed_.token_stride;
      const index_t along = other_.token_stride;
      for (index_t t = low; t < min(high, packed_.max_length); ++t) {
        // Ranks of one length share their source.
        for (index_t rank = begin, alive = min(steps[t + 1] - steps[t], end); rank < alive;) {
          const index_t n = offsets[rank + 1] - offsets[rank];
          const index_t source = map.source(t, n);
          const index_t in_sequence = (to_packed ? source : t) * along;
          const index_t step = base + steps[to_packed ? t : source] * across;
          for (const index_t stop = min(steps[n] - steps[n - 1], alive); rank < stop; ++rank) {
            const index_t apart = origin(sorted[rank]) + in_sequence;
            to_packed ? copy(step + rank * across, apart) : copy(apart, step + rank * across);
          }
        }
      }
    });
  }

  /// Moves ranks [begin, end) from step `low` for as long as going step by step pays. Returns where it stopped.
  index_t move_group([[maybe_unused]] move_strategy strategy, index_t begin, index_t end, index_t low, index_t high) {
    if constexpr (What == payload::rows) {
      if (std::is_same_v<Map, identity> && strategy == move_strategy::repeated_steps)
        return repeat_steps(begin, end, low, high);
      if (!f_.narrow()) return move_wide_steps(begin, end, low, high);
    }
    if constexpr (map_info::most_segments == 1 || std::is_same_v<Map, roll>) {
      if (strategy == move_strategy::bands || end - begin < tuning::least_tile_sequences) return low;
      const index_t lag = to_packed_ ? 0 : steady_from(map_);
      gather(begin, end, low, lag == 0);
      const index_t delta = other_.token_stride * map_info::direction;
      if constexpr (What == payload::numbers) {
        if (strategy == move_strategy::number_steps) {
          return f_.bytes == 4 ? JAGGED_DETAIL_DISPATCH(f_.vectors,
                                                        number_group<std::uint32_t>(group_, packed_, delta, low, high))
                               : JAGGED_DETAIL_DISPATCH(f_.vectors,
                                                        number_group<std::uint64_t>(group_, packed_, delta, low, high));
        }
      } else if constexpr (map_info::direction > 0) {
        if (strategy == move_strategy::transposes && group_.lengths[0] - low >= tuning::least_transposed_steps) {
          return to_packed_ ? JAGGED_DETAIL_DISPATCH(f_.vectors, transpose_group<true>(group_, packed_, low, high))
                            : JAGGED_DETAIL_DISPATCH(f_.vectors, transpose_group<false>(group_, packed_, low, high));
        }
      }
      with_narrow_copier<What>(f_.bytes, [&](auto copy) {
        low = (to_packed_ ? move_steps<true, decltype(copy)>
                          : move_steps<false, decltype(copy)>)(group_, packed_, delta, lag, low, high, copy);
      });
    }
    return low;
  }

 private:
  /// With `shifted`, an origin is where step 0 would be if all the steps were like step `low`.
  void gather(index_t begin, index_t end, index_t low, bool shifted) {
    const origins origin(other_);
    const index_t* const sorted = packed_.sorted + begin;
    const index_t* const offsets = packed_.sorted_offsets + begin;
    const index_t stride = other_.token_stride;
    group_.first_rank = begin;
    group_.alive = end - begin;
    for (index_t j = 0; j < end - begin; ++j) {
      index_t n = group_.lengths[j] = offsets[j + 1] - offsets[j];
      if constexpr (!map_info::keeps_length) {
        n = group_.source_lengths[j] = f_.job->from.length(sorted[j]);
        group_.lengths[j] = map_.length(n);
      }
      group_.origins[j] =
          origin(sorted[j]) + (shifted ? (map_.source(low, n) - low * map_info::direction) * stride : 0);
    }
    const index_t delta = stride * map_info::direction;
    for (index_t j = 0; What == payload::rows && shifted && f_.large && j < end - begin; ++j) {
      prefetch(group_.origins[j] + low * delta);
      prefetch(group_.origins[j] + low * delta + clamp((group_.lengths[j] - low - 1) * delta, -cache_line, cache_line));
    }
  }

  /// Every later step is the start of step t again.
  index_t repeat_steps(index_t begin, index_t end, index_t t, index_t high) const {
    const index_t* const steps = packed_.steps();
    const index_t first = packed_.base + (steps[t] + begin) * f_.bytes;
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
    gather(begin, end, t, false);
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

  const move_format& f_;
  const Map& map_;
  const token_rows& packed_;
  bool to_packed_;
  const token_rows& other_;
  rank_group group_;
};

}  // namespace jagged::detail
