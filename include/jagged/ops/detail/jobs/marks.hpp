// Marks some of n items by one bit each, so that counting and listing them costs no unpredictable branch for each item.
#pragma once

#include <jagged/backend/cpu/backend.hpp>

namespace jagged::detail {

JAGGED_HOST_DEVICE inline index_t count_bits(std::uint64_t x) {
  x -= (x >> 1) & 0x5555555555555555U;
  x = (x & 0x3333333333333333U) + ((x >> 2) & 0x3333333333333333U);
  return static_cast<index_t>((((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56);
}

/// Bit k is set if byte k is not 0, for 8 to 64 bytes. The last groups of eight overlap, so the size takes no branch.
JAGGED_HOST_DEVICE JAGGED_DETAIL_INLINE std::uint64_t nonzero_bytes(const unsigned char* bytes, index_t size = 64) {
  std::uint64_t word = 0;
  for (index_t group = 0; group < 64; group += 8) {
    const index_t k = min(group, size - 8);
    const auto byte = [at = bytes + k](int i) { return std::uint64_t{at[i]} << (8 * i); };
    const std::uint64_t x = byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
    constexpr std::uint64_t low = 0x7F7F7F7F7F7F7F7FU;
    const std::uint64_t tops = (((x & low) + low) | x) & ~low;  // the top bit of each byte that is not 0
    word |= ((tops >> 7) * 0x0102040810204080U) >> 56 << k;
  }
  return word;
}

/// Bit k < size is `test(k)`.
JAGGED_DETAIL_EITHER_SIDE
template <int Bits, class Test>
JAGGED_HOST_DEVICE std::uint64_t word_where(index_t size, const Test& test) {
  if constexpr (Bits == 64) {
    if (size == Bits) {  // a loop of constant length is one that g++ vectorises at -O2
      unsigned char flags[Bits];
      for (index_t k = 0; k < Bits; ++k) flags[k] = test(k);
      return nonzero_bytes(flags);
    }
  }
  std::uint64_t word = 0;
  for (index_t k = 0; k < size; ++k) word |= std::uint64_t{test(k)} << k;
  return word;
}

template <int Bits>
struct mark_words {
  std::uint64_t* words;
  index_t* marked_before;

  JAGGED_HOST_DEVICE index_t operator()(index_t w) const { return count_bits(words[w]); }
  JAGGED_HOST_DEVICE index_t marked_below(index_t i) const {
    const auto at = static_cast<std::uint64_t>(i);
    return marked_before[at / Bits] + count_bits(words[at / Bits] & ((std::uint64_t{1} << (at % Bits)) - 1));
  }
};

template <int Bits, class Reader>
struct read_marks {
  Reader reader;
  std::uint64_t* words;
  const index_t* starts;  // unless null, the first item of each of `count` sequences is marked too
  index_t count;

  JAGGED_HOST_DEVICE void operator()(index_t w) const {
    std::uint64_t word = reader.template word<Bits>(w * Bits);
    for (index_t i = w * Bits; starts != nullptr && i < min((w + 1) * Bits, starts[count]); ++i)
      word |= std::uint64_t{starts[segment_of(starts, count, i)] == i} << (i - w * Bits);
    words[w] = word;
  }
};

template <int Bits>
struct marked_length {
  mark_words<Bits> marks;
  const index_t* offsets;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    return marks.marked_below(offsets[b + 1]) - marks.marked_below(offsets[b]);
  }
};

template <int Bits, class F>
struct list_marks {
  mark_words<Bits> marks;
  F f;

  JAGGED_HOST_DEVICE void operator()(index_t w) const {
    index_t place = marks.marked_before[w];
    for (std::uint64_t word = marks.words[w]; word != 0; word &= word - 1) f(place++, w * Bits + lowest_bit(word));
  }
};

/// Each word finds the mark after its own last one, so words may be taken in any order.
template <int Bits, class F>
struct list_stretches {
  mark_words<Bits> marks;
  index_t word_count;
  const index_t* end;
  F f;

  JAGGED_HOST_DEVICE void operator()(index_t w) const {
    std::uint64_t word = marks.words[w];
    if (word == 0) return;
    index_t place = marks.marked_before[w];
    index_t i = w * Bits + lowest_bit(word);
    for (word &= word - 1; word != 0; word &= word - 1) {
      const index_t next = w * Bits + lowest_bit(word);
      f(place++, i, next - i);
      i = next;
    }
    const index_t later = gallop(w + 1, word_count, [&](index_t v) { return marks.marked_before[v + 1] == place + 1; });
    f(place, i, (later < word_count ? later * Bits + lowest_bit(marks.words[later]) : *end) - i);
  }
};

/// `reader.word<Bits>(i)` gives the marks of the items from i, and none for those past the last.
template <class Planner>
class marks {
  static constexpr bool on_host = Planner::space == memory::host;
  static constexpr int bits = on_host ? 64 : 4;

 public:
  /// With `starts`, the running lengths of `count` sequences, the first item of each is marked too.
  template <class Reader>
  marks(const Planner& planner, index_t most, const Reader& reader, index_t item_bytes, const index_t* starts = nullptr,
        index_t count = 0)
      : planner_(planner), size_(most / bits + 1), words_(planner, size_), before_(planner, size_ + 1) {
    std::uint64_t* const words = words_.data();
    for_each_index(planner, size_, read_marks<bits, Reader>{reader, words, on_host ? nullptr : starts, count},
                   bits * item_bytes);
    for (index_t b = 0; on_host && b < count; ++b) {
      const auto i = static_cast<std::uint64_t>(starts[b]);
      words[i / bits] |= std::uint64_t{starts[b + 1] > starts[b]} << (i % bits);
    }
    scan(planner, size_, all(), writer(before_.data()));
  }

  /// Where the planner has their number.
  const index_t* total() const { return before_.data() + size_; }
  /// A functor for how many there are in each sequence.
  marked_length<bits> in_each(const index_t* offsets) const { return {all(), offsets}; }
  /// As `list`, with `f(place, i, the distance to the next mark)`. The last one's is to `*end`.
  template <class F>
  void list_with_gaps(const index_t* end, const F& f) const {
    for_each_index(planner_, size_, list_stretches<bits, F>{all(), size_, end, f}, bits * size_of<index_t>);
  }

  /// Calls `f(place, i)` for each marked item i, in any order and on any threads. `place` counts those before it.
  template <class F>
  void list(const F& f) const {
    for_each_index(planner_, size_, list_marks<bits, F>{all(), f}, bits * size_of<index_t>);
  }

 private:
  mark_words<bits> all() const { return {words_.data(), before_.data()}; }

  const Planner& planner_;
  index_t size_;
  quick_scratch<std::uint64_t> words_;
  quick_scratch<> before_;
};

}  // namespace jagged::detail
