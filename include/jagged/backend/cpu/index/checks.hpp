// Checks of integer arrays on the CPU.
#pragma once

#include <jagged/backend/cpu/simd/targets.hpp>
#include <jagged/core/arguments.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// What one quick pass shows of some lengths. Nothing can be concluded from it unless they are `usual`.
struct length_survey {
  std::uint64_t bits = 0;
  std::uint64_t total = 0;
  index_t longest = 0;

  bool usual() const { return bits <= INT32_MAX; }
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/index/ranges.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// True only if entries [begin, end) are all in [low, high). It may be false for strided or narrow ones regardless.
template <class T>
bool surely_within(const cpu& dev, const read_at<T>& entry, index_t begin, index_t end, index_t low, index_t high) {
  if constexpr (sizeof(T) >= 4) {
    using word = std::make_unsigned_t<T>;
    if (entry.stride != 1 || high <= low) return false;
    return JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors,
                                  all_within<word>(address_of(entry.data + begin), end - begin, static_cast<word>(low),
                                                   static_cast<word>(min(high - 1, largest<T>) - low)));
  }
  return false;
}

/// As `surely_within` from 0, for tokens [begin, end) of a batch whose tokens are adjacent.
template <class T>
bool surely_below(const cpu& dev, const token_rows& at, index_t begin, index_t end, index_t high) {
  using word = std::make_unsigned_t<T>;
  return high > 0 &&
         JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors,
                                tokens_within<word>(at, begin, end, static_cast<word>(min(high - 1, largest<T>))));
}

/// Whether running lengths from 0 and running lengths from anywhere describe the same `count` sequences.
inline bool same_lengths(const cpu& dev, const index_t* own, const index_t* shifted, index_t count) {
  return JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, all_shifted(own, shifted, count + 1, shifted[0]));
}

/// Surveys entries [begin, end) or, if `Differences`, the step from each to the next.
template <bool Differences, class T>
length_survey survey(const cpu& dev, const read_at<T>& entry, index_t begin, index_t end) {
  if constexpr (sizeof(T) >= 4) {
    if (entry.stride == 1 && end - begin >= tuning::least_surveyed && end - begin <= INT32_MAX) {
      return JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, survey_lengths<std::make_unsigned_t<T>, Differences>(
                                                                  address_of(entry.data + begin), end - begin));
    }
  }
  return {UINT64_MAX};
}

template <class Test>
bool surely_passes(const cpu& /*dev*/, const Test& /*test*/, index_t /*begin*/, index_t /*end*/) {
  return false;
}

template <class T, bool OrNone>
bool surely_passes(const cpu& dev, const below<T, OrNone>& test, index_t begin, index_t end) {
  return end - begin >= tuning::least_surveyed && surely_within(dev, test.entry, begin, end, test.lowest, test.end);
}

/// The fault `test(i)` of the lowest i in [0, n) that has one.
template <class Test>
fault first_fault(const cpu& dev, index_t n, const Test& test, index_t item_bytes = size_of<index_t>) {
  std::atomic<index_t> first{n};
  for_each_range(dev, n, item_bytes, [&](index_t begin, index_t end) {
    index_t i = surely_passes(dev, test, begin, end) ? end : begin;
    while (i < end && !test(i)) ++i;
    for (index_t seen = n; i < end && i < seen && !first.compare_exchange_weak(seen, i);) {
    }
  });
  return first < n ? test(first) : fault{};
}

template <class Test>
void check(const cpu& dev, const char* argument, index_t n, const Test& test) {
  require(argument, first_fault(dev, n, test));
}

}  // namespace jagged::detail
