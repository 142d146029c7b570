// Sorts by small integer keys on the CPU.
#pragma once

#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/layout/state.hpp>

namespace jagged::detail {

/// The two halves of every counting sort. `tally` adds one to `counts[key(i)]` for each i in [0, n).
template <class Key, class Count>
JAGGED_DETAIL_INLINE void tally(index_t n, const Key key, Count* counts) {
  for (index_t i = 0; i < n; ++i) ++counts[key(i)];
}

/// Given in `next` where each key's items begin, calls `put(place, i)` for each i in [0, n), in order.
template <class Key, class Count, class Put>
JAGGED_DETAIL_INLINE void deal(index_t n, const Key key, Count* next, const Put put) {
  for (index_t i = 0; i < n; ++i) put(static_cast<index_t>(next[key(i)]++), i);
}

/// Turns counts into the places at which their groups begin.
template <class Count>
void start_groups(Count* counts, index_t groups) {
  scan(cpu{}, groups - 1, read_at<Count>{counts, 1}, write_at<Count>{counts, 1});
}

/// A radix sort, from the lowest digit.
template <class Key>
void sort_by_key(const cpu& /*dev*/, index_t n, Key key, index_t max_key, index_t* order, index_t* spare) {
  const int bits = bit_width(max_key | 1);
  const int passes =
      static_cast<int>(divide_up(bits, clamp(bit_width(n) + 3, tuning::least_digit_bits, tuning::most_digit_bits)));
  const int digit_bits = static_cast<int>(divide_up(bits, passes));
  const index_t mask = (index_t{1} << digit_bits) - 1;
  index_t* to = passes % 2 == 1 ? order : spare;
  index_t* from = passes % 2 == 1 ? spare : order;
  index_t next[index_t{1} << tuning::most_digit_bits];
  for (int shift = 0; shift < passes * digit_bits; shift += digit_bits, std::swap(from, to)) {
    const index_t digits = min(max_key >> shift, mask) + 1;
    const auto digit = [=](index_t i) { return (key(i) >> shift) & mask; };
    const auto item = [=](index_t i) { return shift == 0 ? i : from[i]; };
    std::memset(next, 0, to_size(digits) * sizeof(index_t));
    tally(n, digit, next);
    start_groups(next, digits);
    deal(
        n, [=](index_t i) { return digit(item(i)); }, next, [=](index_t place, index_t i) { to[place] = item(i); });
  }
}

template <class Key, class Order, class Offset>
void group_by_key(const cpu& dev, index_t n, Key key, index_t groups, write_at<Order> order, write_at<Offset> offsets) {
  // Entry g + 1 counts group g, then walks from its start to its end, which is the start of group g + 1.
  const scratch<Offset> adjacent(dev, offsets.stride == 1 ? 0 : groups + 1);
  Offset* const entries = offsets.stride == 1 ? offsets.data : adjacent.data();
  std::memset(entries, 0, to_size(groups + 1) * sizeof(Offset));
  tally(n, key, entries + 1);
  if (groups > 0) start_groups(entries + 1, groups);
  deal(n, key, entries + 1, order);
  for (index_t g = 0; offsets.stride != 1 && g <= groups; ++g) offsets(g, static_cast<index_t>(entries[g]));
}

/// The host only counts at first, and then sends each item straight to its place.
template <class Key, class Index>
class key_groups<cpu, Key, Index, memory::host> {
 public:
  key_groups(const cpu& /*dev*/, index_t n, const Key& key, index_t groups, index_t* starts)
      : n_(n), key_(key), groups_(groups), next_(starts) {
    std::memset(starts, 0, to_size(groups + 1) * sizeof(index_t));
    tally(n, key, starts);
    start_groups(starts, groups + 1);
  }

  void list(index_t kept, const index_t* offsets, write_at<Index> out, index_t /*room*/) const {
    std::memcpy(next_, offsets, to_size(kept) * sizeof(index_t));
    if (kept == groups_) {
      deal(n_, key_, next_, out);
    } else {
      Index unused = 0;  // choosing an address costs no branch
      for (index_t g = kept; g < groups_; ++g) next_[g] = -n_;
      deal(n_, key_, next_, [out, sink = address_of(&unused)](index_t place, index_t i) {
        const index_t to = address_of(out.data) + place * out.stride * size_of<Index>;
        store(to ^ ((to ^ sink) & (place >> 63)), static_cast<Index>(i));
      });
    }
    for (index_t g = 0; g < kept; ++g) {
      for (index_t place = next_[g]; place < offsets[g + 1]; ++place) out(place, none);
    }
  }

 private:
  index_t n_;
  Key key_;
  index_t groups_;
  index_t* next_;
};

/// Writes a packed layout's arrays from its running lengths, by one counting sort. The other primitives can do
/// the same in more passes, so a back end need not have it. `tie_order`, unless null, orders equal lengths.
inline void rank_by_counting(index_t count, index_t max_length, const index_t* tie_order, const layout_arrays a) {
  index_t* const next = a.index;  // by length: how many sequences have it, and then the next rank for it
  std::memset(next, 0, to_size(max_length + 1) * sizeof(index_t));
  const auto length = [offsets = a.offsets](index_t b) { return offsets[b + 1] - offsets[b]; };
  const auto sequence = [=](index_t i) { return tie_order != nullptr ? tie_order[i] : i; };
  tally(count, length, next);
  for (index_t n = max_length, longer = 0; n >= 0; --n) longer += std::exchange(next[n], longer);
  deal(
      count, [=](index_t i) { return length(sequence(i)); }, next,
      [=](index_t rank, index_t i) {
        const index_t b = sequence(i);
        a.sorted[rank] = b;
        a.starts[b] = rank;
        a.sorted_offsets[rank + 1] = length(b);
      });
  a.sorted_offsets[0] = 0;
  for (index_t rank = 1, sum = 0; rank <= count; ++rank) a.sorted_offsets[rank] = sum += a.sorted_offsets[rank];
  // Each entry now counts the sequences that are at least so long.
  a.index[0] = 0;
  for (index_t t = 0, rows = 0; t < max_length; ++t) a.index[t + 1] = rows += a.batch_sizes[t] = next[t + 1];
}

template <class Key>
void first_positions(const cpu& /*dev*/, index_t n, Key key, index_t* first) {
  for (index_t i = n - 1; i >= 0; --i) first[key(i)] = i;
}

}  // namespace jagged::detail
