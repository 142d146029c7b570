// Moves between a packed layout and any other, step by step over a group of neighbouring ranks.
#pragma once

#include <jagged/backend/cpu/move/rank_group.hpp>
#include <jagged/backend/cpu/move/run_kernels.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/packed_tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// For jobs with no fills, rows of one piece, and a map made of runs. `packed` is the destination if that has ranks.
template <payload What, class Map>
class ranked_walk {
  using map_info = map_traits<Map>;
  static constexpr bool shifts_only = map_info::most_runs == 1 && map_info::step > 0;

 public:
  ranked_walk(const run_format& format, const Map& map, const addressing& packed)
      : f_(format),
        map_(map),
        packed_(packed),
        other_(&packed == &format.job->to ? format.job->from : format.job->to) {}

  /// Moves the bands at the short end of ranks [begin, end), and returns where they begin.
  index_t move_bands(index_t begin, index_t end, index_t low, index_t high) const {
    constexpr index_t least_band_sequences = 2;
    const addressing& from = other_;
    while (begin < end) {
      const index_t n = from.sorted_offsets[end] - from.sorted_offsets[end - 1];
      const index_t first = max(begin, n < from.max_length ? from.step_offsets[n + 1] - from.step_offsets[n] : 0);
      if (end - first < least_band_sequences) break;
      const index_t stop = min(high, map_.length(n));
      map_info::runs(map_, min(low, stop), stop, n, [&](index_t t, index_t source, index_t count) {
        const run band{packed_.base + first * f_.bytes, from.base + first * from.token_stride, t, source, count};
        if (count > 0) JAGGED_DETAIL_DISPATCH(f_.vectors, move_band<What>(f_, band, end - first));
      });
      end = first;
    }
    return end;
  }

  /// Moves ranks [begin, end) from step `low` for as long as going step by step pays. Returns where it stopped.
  index_t move_group(index_t begin, index_t end, index_t low, index_t high) {
    const index_t bytes = f_.bytes;
    const bool to_packed = &packed_ == &f_.job->to;
    const bool dense = !other_.by_step() && packed_.token_stride == bytes;
    if constexpr (What == payload::numbers && shifts_only) {
      if (!dense || !to_packed || bytes < 4 || end - begin < least_tile_sequences) return low;
      gather(begin, end, low, true);
      const index_t delta = other_.token_stride;
      if (bytes == 4)
        return JAGGED_DETAIL_DISPATCH(f_.vectors, number_group<std::uint32_t>(group_, packed_, delta, low, high));
      return JAGGED_DETAIL_DISPATCH(f_.vectors, number_group<std::uint64_t>(group_, packed_, delta, low, high));
    } else if constexpr (What == payload::rows) {
      if (bytes >= wide_row_bytes) return move_wide_steps(begin, end, low, high);
      if constexpr (shifts_only) {
        const index_t longest = packed_.sorted_offsets[begin + 1] - packed_.sorted_offsets[begin];
        const bool transposes = dense && other_.token_stride == bytes && (bytes == 4 || bytes == 8 || bytes == 16) &&
                                f_.vectors != isa::portable && (to_packed || map_info::keeps_length);
        if (!transposes || longest - low < least_tile_steps || end - begin < least_tile_sequences) return low;
        gather(begin, end, low, true);
        if (to_packed) return JAGGED_DETAIL_DISPATCH(f_.vectors, transpose_group<true>(group_, packed_, low, high));
        return JAGGED_DETAIL_DISPATCH(f_.vectors, transpose_group<false>(group_, packed_, low, high));
      }
    }
    return low;
  }

 private:
  /// With `shifted`, a source's origin is that of its first mapped token.
  void gather(index_t begin, index_t end, index_t low, bool shifted) {
    const origins origin(other_);
    const index_t* const sorted = packed_.sorted + begin;
    const index_t* const offsets = packed_.sorted_offsets + begin;
    const index_t ahead = low * other_.token_stride;
    const bool prefetches = What == payload::rows && shifted && f_.large && !other_.by_step();
    group_.first_rank = begin;
    group_.alive = end - begin;
    for (index_t j = 0; j < end - begin; ++j) {
      group_.lengths[j] = offsets[j + 1] - offsets[j];
      group_.origins[j] = origin(sorted[j]);
      if constexpr (!map_info::keeps_length) {
        const index_t n = group_.source_lengths[j] = f_.job->from.length(sorted[j]);
        group_.lengths[j] = map_.length(n);
        if (shifted) group_.origins[j] += map_.source(0, n) * other_.token_stride;
      }
    }
    for (index_t j = 0; prefetches && j < end - begin; ++j) {
      prefetch(group_.origins[j] + ahead);
      prefetch(group_.origins[j] + ahead + min((group_.lengths[j] - low) * f_.bytes - 1, cache_line));
    }
  }

  /// Wide rows are walked by rank only to a packed destination, which this writes in order.
  index_t move_wide_steps(index_t begin, index_t end, index_t t, index_t high) {
    gather(begin, end, t, false);
    const index_t* const lengths = map_info::keeps_length ? group_.lengths : group_.source_lengths;
    listed_rows rows(f_);
    for (; t < high && group_.alive_at(t) > 1; ++t) {
      const index_t to = packed_.base + (packed_.step_offsets[t] + begin) * f_.to_stride;
      for (index_t j = 0; j < group_.alive; ++j) {
        rows.add(to + j * f_.to_stride, group_.origins[j] + other_.step(map_.source(t, lengths[j])) * f_.from_stride);
      }
    }
    rows.flush();
    return t;
  }

  const run_format& f_;
  const Map& map_;
  const addressing& packed_;
  const addressing& other_;
  rank_group group_;
};

}  // namespace jagged::detail
