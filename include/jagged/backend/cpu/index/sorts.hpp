// Sorts by small integer keys on the CPU.
#pragma once

#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/layout/state.hpp>

namespace jagged::detail {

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

}  // namespace jagged::detail
