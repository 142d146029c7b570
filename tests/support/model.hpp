// The naive model: a batch is a vector of vectors of row numbers. It shares no code with the library.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

using i64 = std::int64_t;
using ints = std::vector<i64>;
using nested = std::vector<ints>;

template <class Range>
i64 len(const Range& range) {
  return static_cast<i64>(range.size());
}

template <class Range>
decltype(auto) nth(Range& range, i64 i) {
  return range.at(static_cast<std::size_t>(i));
}

/// The iterator to entry i.
template <class Range>
auto from_nth(Range& range, i64 i) {
  return range.begin() + static_cast<std::ptrdiff_t>(i);
}

template <class T = i64>
std::vector<T> filled(i64 count, T value = {}) {
  return std::vector<T>(static_cast<std::size_t>(count), value);
}

template <class T, class Range>
std::vector<T> cast(const Range& range) {
  std::vector<T> out;
  out.reserve(static_cast<std::size_t>(range.size()));
  for (const auto& x : range) out.push_back(static_cast<T>(x));
  return out;
}

class dice {
 public:
  explicit dice(i64 seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  /// A number in [0, end).
  i64 operator()(i64 end) { return static_cast<i64>(engine_() % static_cast<std::uint64_t>(end)); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[(*this)(len(choices))];
  }
  void shuffle(ints& values) {
    for (i64 i = len(values); i > 1; --i) std::swap(nth(values, i - 1), nth(values, (*this)(i)));
  }

 private:
  std::mt19937_64 engine_;
};

namespace model {

inline i64 sum(const ints& values) { return std::accumulate(values.begin(), values.end(), i64{0}); }
inline i64 longest(const ints& values) { return values.empty() ? 0 : *std::max_element(values.begin(), values.end()); }

inline ints iota(i64 count, i64 first = 0) {
  ints out = filled(count);
  std::iota(out.begin(), out.end(), first);
  return out;
}

inline ints offsets(const ints& lengths, i64 first = 0) {
  ints out{first};
  for (const i64 n : lengths) out.push_back(out.back() + n);
  return out;
}

inline ints by_falling_length(const ints& lengths) {
  ints order = iota(len(lengths));
  std::stable_sort(order.begin(), order.end(), [&](i64 a, i64 b) { return nth(lengths, a) > nth(lengths, b); });
  return order;
}

inline ints inverse(const ints& order) {
  ints out(order.size());
  for (i64 i = 0; i < len(order); ++i) nth(out, nth(order, i)) = i;
  return out;
}

inline ints count_above(const ints& sizes) {
  ints out = filled(longest(sizes));
  for (const i64 n : sizes) {
    for (i64 t = 0; t < n; ++t) ++nth(out, t);
  }
  return out;
}

inline ints lengths_of(const nested& batch) {
  ints out;
  for (const ints& sequence : batch) out.push_back(len(sequence));
  return out;
}

inline ints flattened(const nested& batch) {
  ints out;
  for (const ints& sequence : batch) out.insert(out.end(), sequence.begin(), sequence.end());
  return out;
}

inline nested from_starts(const ints& starts, const ints& lengths) {
  nested rows;
  for (i64 b = 0; b < len(lengths); ++b) rows.push_back(iota(nth(lengths, b), nth(starts, b)));
  return rows;
}

inline nested catted(const ints& lengths, i64 first = 0) { return from_starts(offsets(lengths, first), lengths); }

inline nested packed(const ints& lengths, const ints& order) {
  nested rows(lengths.size());
  for (i64 t = 0, row = 0, steps = longest(lengths); t < steps; ++t) {
    for (i64 j = 0; j < len(order) && nth(lengths, nth(order, j)) > t; ++j) nth(rows, nth(order, j)).push_back(row++);
  }
  return rows;
}

inline nested padded(const ints& lengths, i64 width, bool to_back) {
  nested rows;
  for (const i64 n : lengths) rows.push_back(iota(n, len(rows) * width + (to_back ? width - n : 0)));
  return rows;
}

/// The array of `size` entries that has each of `values` at its place in `places`, and -1 elsewhere.
inline ints arranged(const nested& values, const nested& places, i64 size) {
  ints out = filled<i64>(size, -1);
  for (i64 b = 0; b < len(places); ++b) {
    for (i64 t = 0; t < len(nth(places, b)); ++t) nth(out, nth(nth(places, b), t)) = nth(nth(values, b), t);
  }
  return out;
}

inline ints reversed(ints s) {
  std::reverse(s.begin(), s.end());
  return s;
}

inline ints rolled(ints s, i64 shift) {
  if (!s.empty()) std::rotate(s.begin(), from_nth(s, len(s) - (shift % len(s) + len(s)) % len(s)), s.end());
  return s;
}

inline ints sliced(const ints& s, i64 begin, i64 end) {
  ints out;
  for (i64 t = 0; t < len(s); ++t) {
    if ((begin < 0 ? t - len(s) : t) >= begin && (end < 0 ? t - len(s) : t) < end) out.push_back(nth(s, t));
  }
  return out;
}

/// Cuts `s` to `length`, or extends it with -1, at its front or its back.
inline ints fitted(ints s, i64 length, bool at_front) {
  if (at_front) s = reversed(s);
  s.resize(static_cast<std::size_t>(length), -1);
  return at_front ? reversed(s) : s;
}

template <class F>
nested each(nested batch, const F& f) {
  for (ints& sequence : batch) sequence = f(sequence);
  return batch;
}

/// Lengths in the shapes that take different paths: none, empty, short, equal, long, one giant, many.
inline ints random_lengths(dice& roll) {
  const i64 shape = roll(12);
  const i64 count = shape == 0 ? roll(3) : shape == 1 ? 250 + roll(400) : shape == 2 ? 1 + roll(8) : roll(50);
  const i64 bound = shape == 2 ? 400 : shape == 1 ? roll.pick({3, 18}) : roll.pick({1, 2, 5, 20, 70});
  ints lengths = filled(count, roll(bound + 1));
  for (i64& n : lengths) n = shape == 3 ? n : shape == 4 && roll(5) > 0 ? 0 : roll(bound);
  if (shape == 5 && count > 0) nth(lengths, roll(count)) = 1100 + roll(2500);
  return lengths;
}

}  // namespace model
