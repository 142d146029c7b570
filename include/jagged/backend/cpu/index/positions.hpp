// Vector shortcuts for positions within sequences. The primitives can do the same, so a back end need not have them.
#pragma once

#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/index/positions.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// As `positions_within`, but may be false for narrow or unsigned entries regardless.
template <class T, class... Rest>
bool positions_surely_within([[maybe_unused]] const cpu& dev, [[maybe_unused]] const T* entries,
                             [[maybe_unused]] Rest... rest) {
  if constexpr (std::is_signed_v<T> && sizeof(T) >= 4)
    return JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, positions_within(entries, rest...));
  return false;
}

/// Writes each entry of sequence b plus `first(b)`, or `none` for that. Returns false if the arrays do not suit it.
template <class T, class Index, class First>
bool add_by_sequence([[maybe_unused]] const cpu& dev, [[maybe_unused]] index_t count,
                     [[maybe_unused]] const index_t* offsets, [[maybe_unused]] const read_at<T>& entry,
                     [[maybe_unused]] const write_at<Index>& out, [[maybe_unused]] const First& first) {
  if constexpr (std::is_same_v<T, Index>) {
    if (entry.stride != 1 || out.stride != 1 || count == 0) return false;
    share_sequences(dev, count, offsets, 2 * size_of<T>, [&](index_t begin, index_t end, index_t low, index_t high) {
      JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors,
                             add_firsts(entry.data, out.data, offsets, first, begin, end, offsets[begin] + low,
                                        min(offsets[end], offsets[begin] + high)));
    });
    return true;
  }
  return false;
}

/// As `for_each_segment` with `pairs`, whose rows are adjacent. Returns false if the outputs do not suit it.
template <bool Within, class Pairs>
bool write_adjacent_pairs([[maybe_unused]] const cpu& dev, [[maybe_unused]] index_t count,
                          [[maybe_unused]] const Pairs& pairs) {
  if constexpr (std::is_same_v<decltype(pairs.first), decltype(pairs.second)>) {
    if (pairs.first.stride != 1 || pairs.second.stride != 1) return false;
    const index_t* const offsets = pairs.offsets;
    share_sequences(dev, count, offsets, 2 * size_of<index_t>,
                    [&](index_t begin, index_t end, index_t low, index_t high) {
                      if (low > 0 || high < size_limit)
                        return pairs(begin, low, min(high, offsets[begin + 1] - offsets[begin]));
                      JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, write_pair_vectors<Within>(pairs, begin, end));
                    });
    return true;
  }
  return false;
}

}  // namespace jagged::detail
