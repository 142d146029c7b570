// Batches of numbers in any layout beside the model's long double columns, and comparison within a stated bound.
#pragma once

#include <cmath>
#include <limits>

#include "random_batches.hpp"

using reals = std::vector<long double>;

inline constexpr long double infinity = std::numeric_limits<long double>::infinity();
inline constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();

/// Whether `got` is within `bound` of `want`, or is the same infinity or NaN.
inline bool close(long double got, long double want, long double bound) {
  return std::isfinite(want) ? std::abs(got - want) <= bound : got == want || (std::isnan(got) && std::isnan(want));
}

inline void require_close(const reals& got, const reals& want, long double bound = 0) {
  REQUIRE(got.size() == want.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!close(got[i], want[i], bound)) FAIL("entry " << i << " is " << got[i] << ", not " << want[i]);
  }
}

/// Values in [-4, 4) that repeat, so that there are ties. With `specials`, a few are infinite or NaN.
template <class T>
std::function<T(i64)> numbers(i64 seed, bool specials = false) {
  return [=](i64 i) {
    std::uint64_t bits = static_cast<std::uint64_t>(i + seed * 7919 + 1) * 0x9E3779B97F4A7C15U;
    bits = ((bits ^ (bits >> 31)) * 0xBF58476D1CE4E5B9U) >> 32;
    if constexpr (std::is_floating_point_v<T>) {
      const long double odd[] = {-infinity, -infinity, infinity, not_a_number, -0.0L};
      return static_cast<T>(specials && bits % 211 < 5 ? odd[bits % 211]
                                                       : static_cast<long double>(bits % 997) / 124.7L - 4);
    } else {
      return static_cast<T>(static_cast<i64>(bits % 9) - 4);
    }
  };
}

/// A shape small enough to test quickly, whose rows take every kernel in turn.
inline batch_request random_request(dice& roll) {
  batch_request request{roll(batch_kinds), model::random_lengths(roll), roll.pick({1, 1, 1, 2}),
                        roll.pick({1, 1, 1, 1, 3, 4, 8, 16, 17, 32, 64, 150, 600, 0}), false};
  const i64 budget = on_cpu ? 60000 : 20000;
  if (roll(4) == 0) request.lengths = {roll(3), 260 + roll(300), 0, request.width < 4 ? 2049 + roll(3000) : 256, 1};
  while (!request.lengths.empty() &&
         len(request.lengths) * model::longest(request.lengths) * request.height * request.width > budget) {
    request.lengths.pop_back();
  }
  return request;
}

/// Column c of sequence b is entry `b * columns + c`.
template <class T, i64 Kinds>
std::vector<reals> columns_of(const device& dev, const stored_batch<T, Kinds>& batch) {
  const auto memory = fetch<T>(dev, batch.memory);
  std::vector<reals> out;
  for (i64 b = 0; b < len(batch.tokens); ++b) {
    for (const i64 column : nth(batch.columns, b)) {
      out.emplace_back();
      for (const i64 place : nth(batch.tokens, b))
        out.back().push_back(static_cast<long double>(nth(memory, place + column)));
    }
  }
  return out;
}

inline constexpr int padding_fill = 5;

/// A poisoned batch of the same shape in a random layout.
template <class T>
stored_batch<T> random_output(const device& dev, dice& roll, batch_request request) {
  request.kind = roll(2) == 0 ? request.kind : roll(batch_kinds);
  return batch_maker<T>(
             dev, roll, request, [](i64) { return T{poison}; }, padding_fill)
      .make();
}

/// The columns of an output, once its padding is seen to hold the fill, and all else to be untouched.
template <class T, i64 Kinds>
std::vector<reals> checked_columns(const device& dev, const stored_batch<T, Kinds>& out) {
  auto memory = fetch<T>(dev, out.memory);
  auto want = filled<T>(len(memory), poison);
  for (const i64 place : out.padding) nth(want, place) = padding_fill;
  for (i64 b = 0; b < len(out.tokens); ++b) {
    for (const i64 column : nth(out.columns, b)) {
      for (const i64 place : nth(out.tokens, b)) nth(memory, place + column) = poison;
    }
  }
  require_equal(memory, want);
  return columns_of(dev, out);
}

namespace model {

inline long double total(const reals& x) { return std::accumulate(x.begin(), x.end(), 0.0L); }

inline long double magnitude(const reals& x) {
  return std::accumulate(x.begin(), x.end(), 0.0L, [](long double s, long double v) { return s + std::abs(v); });
}

/// The first NaN, or else the first largest (or smallest) entry, or -1.
inline i64 extreme(const reals& x, bool largest) {
  auto found = std::find_if(x.begin(), x.end(), [](long double v) { return std::isnan(v); });
  if (found == x.end()) found = largest ? std::max_element(x.begin(), x.end()) : std::min_element(x.begin(), x.end());
  return x.empty() ? -1 : found - x.begin();
}

inline long double peak(const reals& x) { return x.empty() ? -infinity : nth(x, extreme(x, true)); }

/// Test values are small enough for the definition.
inline long double logsumexp(const reals& x) {
  return std::log(
      std::accumulate(x.begin(), x.end(), 0.0L, [](long double s, long double v) { return s + std::exp(v); }));
}

/// The relative error of a fold that adds at most `in_turn` of its elements one after another.
template <class T>
long double roundings(const reals& x, long double in_turn = on_cpu ? 256 : 2100) {
  return (8 + std::min<long double>(static_cast<long double>(x.size()), in_turn)) * std::numeric_limits<T>::epsilon();
}

}  // namespace model
