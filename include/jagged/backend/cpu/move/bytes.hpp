// Copies and fills of byte ranges that need no particular instruction set.
#pragma once

#include <jagged/backend/cpu/move/runs.hpp>

namespace jagged::detail {

/// Stores to an address aligned to 16 bytes, past the cache. Neighbouring stores merge into whole lines.
JAGGED_DETAIL_INLINE void store_streaming(index_t address, bytes16 value) {
#if JAGGED_DETAIL_X86 && defined(__clang__)
  __builtin_nontemporal_store(value, static_cast<bytes16*>(pointer_to<void>(address)));
#elif JAGGED_DETAIL_X86
  using longs = long long __attribute__((vector_size(16)));
  __builtin_ia32_movntdq(static_cast<longs*>(pointer_to<void>(address)), reinterpret_cast<longs>(value));
#else
  store(address, value);
#endif
}

/// Makes streaming stores visible before whatever this thread does next.
inline void finish_streaming() {
#if JAGGED_DETAIL_X86
  __builtin_ia32_sfence();
#endif
}

/// Where bytes come from. `get<T>(offset)` reads those for `offset` bytes into the destination.
struct memory_source {
  index_t address;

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
JAGGED_DETAIL_INLINE void write_both_ends(index_t to, const Source& from, index_t bytes) {
  store(to, from.template get<T>(0));
  store(to + bytes - size_of<T>, from.template get<T>(bytes - size_of<T>));
}

/// Any number of bytes, finishing with an overlapping store rather than a loop over the rest.
template <class Source>
JAGGED_DETAIL_INLINE void write_bytes(index_t to, const Source& from, index_t bytes) {
  if (bytes >= 16) {
    for (index_t at = 16; at < bytes - 16; at += 16) store(to + at, from.template get<bytes16>(at));
    write_both_ends<bytes16>(to, from, bytes);
  } else if (bytes >= 8) {
    write_both_ends<std::uint64_t>(to, from, bytes);
  } else if (bytes >= 4) {
    write_both_ends<std::uint32_t>(to, from, bytes);
  } else if (bytes >= 2) {
    write_both_ends<std::uint16_t>(to, from, bytes);
  } else if (bytes == 1) {
    store(to, from.template get<std::uint8_t>(0));
  }
}

/// Streams bytes [begin, end) to `to + begin`, which is aligned to 16 bytes, prefetching as far from `ahead`.
template <class Source>
JAGGED_DETAIL_INLINE void stream_bytes(index_t to, const Source& from, index_t begin, index_t end, index_t ahead) {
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

/// A run's partial cache lines miss the cache and hold up the streaming stores behind them. Only long runs repay that.
inline constexpr index_t least_streamed_bytes = 8192;

/// Streams the whole cache lines of a run of several, and writes the ends through the cache.
template <class Source>
JAGGED_DETAIL_INLINE void stream_lines(index_t to, const Source& from, index_t bytes, index_t ahead) {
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

JAGGED_DETAIL_INLINE void copy_bytes(streaming stream, index_t to, index_t from, index_t bytes, index_t ahead) {
  if (stream == streaming::all) {
    stream_bytes(to, memory_source{from}, 0, bytes, ahead);
  } else if (stream == streaming::lines && bytes >= least_streamed_bytes) {
    stream_lines(to, memory_source{from}, bytes, ahead);
  } else {
    std::memcpy(pointer_to(to), pointer_to(from), to_size(bytes));
  }
}

/// Fills `bytes` bytes, a whole number of elements.
inline void fill_bytes(const run_format& f, index_t to, index_t bytes) {
  const index_t element = f.job->fill_bytes;
  const pattern_source from{f.pattern};
  if (!f.has_pattern) {
    for (index_t at = 0; at < bytes; at += element) std::memcpy(pointer_to(to + at), f.job->fill, to_size(element));
  } else if (f.stream == streaming::all) {
    stream_bytes(to, from, 0, bytes, 0);
  } else if (f.stream == streaming::lines && bytes >= least_streamed_bytes && (to & (element - 1)) == 0) {
    stream_lines(to, from, bytes, 0);
  } else {
    index_t at = 0;
    for (; at + cache_line < bytes; at += cache_line) {
      store(to + at, from.pattern);
      store(to + at + 16, from.pattern);
      store(to + at + 32, from.pattern);
      store(to + at + 48, from.pattern);
    }
    write_bytes(to + at, from, bytes - at);
  }
}

}  // namespace jagged::detail
