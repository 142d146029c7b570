// The integer primitives on the CPU. The contracts here bind every back end.
#pragma once

#include <cstring>

#include <jagged/backend/cpu/simd/targets.hpp>
#include <jagged/core/arguments.hpp>
#include <jagged/layout/state.hpp>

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

/// Calls `f(i)` for each i in [0, n), in any order. A call costs about as much as moving `item_bytes`.
template <class F>
void for_each_index(const cpu& dev, index_t n, const F& f, index_t item_bytes = 2 * size_of<index_t>) {
  for_each_range(dev, n, item_bytes, [&f](index_t begin, index_t end) {
    const F local = f;  // stores cannot alias a local, so its members stay in registers
    for (index_t i = begin; i < end; ++i) local(i);
  });
}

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

/// Surveys entries [begin, end) or, if `Differences`, the step from each to the next.
template <bool Differences, class T>
length_survey survey(const cpu& dev, const read_at<T>& entry, index_t begin, index_t end) {
  if constexpr (sizeof(T) >= 4) {
    if (entry.stride == 1 && end - begin >= 32 && end - begin <= INT32_MAX) {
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
  return end - begin >= 32 && surely_within(dev, test.entry, begin, end, test.lowest, test.end);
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

/// Stops the operation at `first_fault`: the CPU throws now, and a GPU skips all work until its next wait throws.
template <class Test>
void check(const cpu& dev, const char* argument, index_t n, const Test& test) {
  require(argument, first_fault(dev, n, test));
}

/// Exclusive prefix sums of `value(i)`: calls `store(i, sum)` for i in [0, n], the total included.
/// Values are non-negative, and their total fits.
template <class Value, class Store>
void scan(const cpu& /*dev*/, index_t n, Value value, Store store) {
  index_t sum = 0;
  const auto step = [&](index_t i) __attribute__((always_inline)) { store(i, std::exchange(sum, sum + value(i))); };
  index_t i = 0;
  for (; i + 4 <= n; i += 4) {
    step(i);
    step(i + 1);
    step(i + 2);
    step(i + 3);
  }
  for (index_t left = n & 3; left > 0; --left) step(i++);  // `i < n` draws a false warning from g++ 12 for constant n
  store(n, sum);
}

/// For rising keys and each v in [0, values), calls `store(v, number of keys below v)`.
template <class Key, class Store>
void count_below(const cpu& /*dev*/, index_t n, Key key, index_t values, Store store) {
  index_t i = 0;
  for (index_t v = 0; v < values;) {
    i = gallop(i, n, [&](index_t at) { return key(at) < v; });
    for (const index_t end = i < n ? min(key(i) + 1, values) : values; v < end; ++v) store(v, i);
  }
}

/// Turns counts into the positions at which their groups start.
inline void start_groups(index_t* counts, index_t groups) { scan(cpu{}, groups - 1, reader(counts), writer(counts)); }

/// `order` gets the stable order of [0, n) by rising `key(i)` in [0, max_key]. `spare` is n words to work in.
template <class Key>
void sort_by_key(const cpu& /*dev*/, index_t n, Key key, index_t max_key, index_t* order, index_t* spare) {
  constexpr int most_bits = 11;
  const int bits = bit_width(max_key | 1);
  const int passes = static_cast<int>(divide_up(bits, clamp(bit_width(n) + 3, 6, most_bits)));
  const int digit_bits = static_cast<int>(divide_up(bits, passes));
  const index_t mask = (index_t{1} << digit_bits) - 1;
  index_t* to = passes % 2 == 1 ? order : spare;
  index_t* from = passes % 2 == 1 ? spare : order;
  index_t next[index_t{1} << most_bits];
  for (int shift = 0; shift < passes * digit_bits; shift += digit_bits) {
    const index_t digits = min(max_key >> shift, mask) + 1;
    std::memset(next, 0, to_size(digits) * sizeof(index_t));
    for (index_t i = 0; i < n; ++i) ++next[(key(i) >> shift) & mask];
    start_groups(next, digits);
    if (shift == 0) {
      for (index_t i = 0; i < n; ++i) to[next[key(i) & mask]++] = i;
    } else {
      for (index_t i = 0; i < n; ++i) to[next[(key(from[i]) >> shift) & mask]++] = from[i];
    }
    std::swap(from, to);
  }
}

/// The stable order of [0, n) by `key(i)` in [0, groups), and the groups + 1 offsets into that order.
template <class Key, class Order, class Offset>
void group_by_key(const cpu& /*dev*/, index_t n, Key key, index_t groups, write_at<Order> order,
                  write_at<Offset> offsets) {
  // Entry g + 1 counts group g, then walks from its start to its end, which is the start of group g + 1.
  const auto cursor = [offsets](index_t group) -> Offset& { return offsets.data[(group + 1) * offsets.stride]; };
  for (index_t group = 0; group <= groups; ++group) offsets(group, 0);
  for (index_t i = 0; i < n; ++i) ++cursor(key(i));
  index_t start = 0;
  for (index_t group = 0; group < groups; ++group) {
    start += static_cast<index_t>(std::exchange(cursor(group), static_cast<Offset>(start)));
  }
  for (index_t i = 0; i < n; ++i) order(static_cast<index_t>(cursor(key(i))++), i);
}

/// Writes a packed layout's arrays from its running lengths, by one counting sort. The other primitives can do
/// the same in more passes, so a back end need not have it. `tie_order`, unless null, orders equal lengths.
inline void rank_by_counting(index_t count, index_t max_length, const index_t* tie_order, const layout_arrays a) {
  index_t* const next = a.steps;  // by length: how many sequences have it, and then the next rank for it
  std::memset(next, 0, to_size(max_length + 1) * sizeof(index_t));
  for (index_t b = 0; b < count; ++b) ++next[a.offsets[b + 1] - a.offsets[b]];
  a.sorted_offsets[0] = 0;
  for (index_t n = max_length, rank = 0, sum = 0; n >= 0; --n) {
    if (n < max_length) a.batch_sizes[n] = rank;
    const index_t end = rank + next[n];
    next[n] = rank;
    while (rank < end) a.sorted_offsets[++rank] = sum += n;
  }
  for (index_t i = 0; i < count; ++i) {
    const index_t b = tie_order != nullptr ? tie_order[i] : i;
    const index_t rank = next[a.offsets[b + 1] - a.offsets[b]]++;
    a.sorted[rank] = b;
    a.starts[b] = rank;
  }
  scan(cpu{}, max_length, reader(a.batch_sizes), writer(a.steps));
}

/// Sets `first[k]` to the lowest i whose `key(i)` is k. Keys are in [0, n); entries of absent ones are unspecified.
template <class Key>
void first_positions(const cpu& /*dev*/, index_t n, Key key, index_t* first) {
  for (index_t i = n - 1; i >= 0; --i) first[key(i)] = i;
}

/// Lists all tokens by position t and then by sequence b, and calls `f(place in that list, t, b)` for each.
/// There are at most `total` tokens, in sequences of at most `max_length`.
template <class F>
void for_each_by_step(const cpu& dev, index_t count, const index_t* offsets, index_t /*total*/, index_t /*max_length*/,
                      F f) {
  const scratch<> memory(dev, count + 1);
  index_t* alive = memory.data();
  index_t left = 0;
  for (index_t b = 0; b < count; ++b) {
    alive[left] = b;
    left += offsets[b + 1] > offsets[b];
  }
  for (index_t t = 0, place = 0; left > 0; ++t) {
    index_t kept = 0;
    for (index_t i = 0; i < left; ++i) {
      const index_t b = alive[i];
      alive[kept] = b;
      kept += offsets[b + 1] - offsets[b] > t + 1;
      f(place++, t, b);
    }
    left = kept;
  }
}

}  // namespace jagged::detail
