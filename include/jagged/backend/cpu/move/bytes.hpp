// Copies and fills of byte ranges that need no particular instruction set. They end in a store that overlaps the one
// before it, and never overrun.
//
//   40 bytes are stores of 16 at 0, 16 and 24.
#pragma once

#include <jagged/backend/cpu/move/streaming.hpp>

namespace jagged::detail {

/// Where bytes come from. `get<T>(offset)` reads those for `offset` bytes into the destination.
struct memory_source {
  address_t address;

  template <class T>
  JAGGED_DETAIL_INLINE T get(index_t offset) const {
    return load<T>(address + offset);
  }
};

/// Offsets are multiples of the fill's size whenever the size read is, so the pattern never needs shifting.
struct pattern_source {
  bytes16 pattern;

  template <class T>
  JAGGED_DETAIL_INLINE T get(index_t /*offset*/) const {
    return load<T>(address_of(&pattern));
  }
};

template <class T, class Source>
JAGGED_DETAIL_INLINE void write_both_ends(address_t to, const Source& from, index_t bytes) {
  store(to, from.template get<T>(0));
  store(to + bytes - size_of<T>, from.template get<T>(bytes - size_of<T>));
}

template <class Source>
JAGGED_DETAIL_INLINE void write_below_16(address_t to, const Source& from, index_t bytes) {
  if (bytes >= 8) {
    write_both_ends<std::uint64_t>(to, from, bytes);
  } else if (bytes >= 4) {
    write_both_ends<std::uint32_t>(to, from, bytes);
  } else if (bytes >= 2) {
    write_both_ends<std::uint16_t>(to, from, bytes);
  } else if (bytes == 1) {
    store(to, from.template get<std::uint8_t>(0));
  }
}

/// Any number of bytes, finishing with an overlapping store rather than a loop over the rest.
template <class Source>
JAGGED_DETAIL_INLINE void write_bytes(address_t to, const Source& from, index_t bytes) {
  if (bytes < 16) return write_below_16(to, from, bytes);
  for (index_t at = 16; at < bytes - 16; at += 16) store(to + at, from.template get<bytes16>(at));
  write_both_ends<bytes16>(to, from, bytes);
}

/// The rows of `row` bytes that end at `end`, from the last to the first.
JAGGED_DETAIL_INLINE void mirror_few(address_t to, address_t end, index_t bytes, index_t row) {
  const auto each = [=](auto element) {
    using T = decltype(element);
    for (index_t at = 0; at < bytes; at += size_of<T>) store(to + at, load<T>(end - at - size_of<T>));
  };
  if (row == 4) return each(std::uint32_t{});
  if (row == 8) return each(std::uint64_t{});
  if (row == 16) return each(bytes16{});
  row == 2 ? each(std::uint16_t{}) : each(std::uint8_t{});
}

/// Streams bytes [begin, end) to `to + begin`, which is aligned to 16 bytes, prefetching as far from `ahead`.
template <class Source>
JAGGED_DETAIL_INLINE void stream_bytes(address_t to, const Source& from, index_t begin, index_t end, address_t ahead) {
  index_t at = begin;
  for (; at + cache_line <= end; at += cache_line) {
    if constexpr (std::is_same_v<Source, memory_source>) prefetch(ahead + at);
    const auto a = from.template get<bytes16>(at);
    const auto b = from.template get<bytes16>(at + 16);
    const auto c = from.template get<bytes16>(at + 32);
    const auto d = from.template get<bytes16>(at + 48);
    store_streaming(to + at, a);
    store_streaming(to + at + 16, b);
    store_streaming(to + at + 32, c);
    store_streaming(to + at + 48, d);
  }
  for (; at < end; at += 16) store_streaming(to + at, from.template get<bytes16>(at));
}

/// Streams the whole cache lines of a segment of several, and writes the ends through the cache.
template <class Source>
JAGGED_DETAIL_INLINE void stream_lines(address_t to, const Source& from, index_t bytes, address_t ahead) {
  const index_t head = -to & (cache_line - 1);
  const index_t tail = bytes - ((to + bytes) & (cache_line - 1));
  write_bytes(to, from, head);
  stream_bytes(to, from, head, tail, ahead);
  if constexpr (std::is_same_v<Source, memory_source>) {
    write_bytes(to + tail, memory_source{from.address + tail}, bytes - tail);
  } else {
    write_bytes(to + tail, from, bytes - tail);
  }
}

JAGGED_DETAIL_NOINLINE inline void stream_copy(streaming mode, address_t to, address_t from, index_t bytes,
                                               address_t ahead) {
  mode == streaming::all ? stream_bytes(to, memory_source{from}, 0, bytes, ahead)
                         : stream_lines(to, memory_source{from}, bytes, ahead);
}

JAGGED_DETAIL_INLINE void copy_bytes(streaming mode, address_t to, address_t from, index_t bytes) {
  if (streams(mode, bytes)) return stream_copy(mode, to, from, bytes, from + tuning::prefetch_bytes);
  std::memcpy(pointer_to(to), pointer_to(from), to_size(bytes));
}

/// An element to fill with.
struct filler {
  const void* element;
  index_t bytes;
  bytes16 pattern{};  // copies of it, if it `repeats`

  filler(const void* value, index_t size) : element(value), bytes(size) {
    const address_t at = address_of(value);
    if (size == 4) {
      pattern += load<std::uint32_t>(at);
    } else if (size == 8 || size == 16) {
      pattern = reinterpret_cast<bytes16>(two_words{load<std::uint64_t>(at), load<std::uint64_t>(at + size - 8)});
    } else if (size <= 2) {
      pattern += size == 1 ? load<std::uint8_t>(at) * 0x01010101U : load<std::uint16_t>(at) * 0x10001U;
    }
  }
  bool repeats() const { return bytes <= 16 && (bytes & (bytes - 1)) == 0; }
  bool is_zero() const { return (pattern[0] | pattern[1] | pattern[2] | pattern[3]) == 0; }

  /// Fills `size` bytes, a whole number of elements.
  JAGGED_DETAIL_NOINLINE void operator()(streaming mode, address_t to, index_t size) const {
    const pattern_source from{pattern};
    if (!repeats()) {
      for (index_t at = 0; at < size; at += bytes) std::memcpy(pointer_to(to + at), element, to_size(bytes));
    } else if (mode == streaming::all) {
      stream_bytes(to, from, 0, size, 0);
    } else if (streams(mode, size) && (to & (bytes - 1)) == 0) {
      stream_lines(to, from, size, 0);
    } else if (size > tuning::cleared_bytes && is_zero()) {
      std::memset(pointer_to(to), 0, to_size(size));
    } else {
      index_t at = 0;
      for (; at + cache_line < size; at += cache_line) {
        store(to + at, from.pattern);
        store(to + at + 16, from.pattern);
        store(to + at + 32, from.pattern);
        store(to + at + 48, from.pattern);
      }
      write_bytes(to + at, from, size - at);
    }
  }
};

}  // namespace jagged::detail
