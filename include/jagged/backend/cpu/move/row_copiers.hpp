// Copies of one row, with as much of its size known at compile time as makes them a few instructions.
//
//   A row of 12 bytes is two moves of 8 that overlap: bytes [0, 8) and [4, 12).
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// A row of exactly `Bytes` bytes.
template <int Bytes>
struct exact_copier {
  static constexpr index_t size() { return Bytes; }
  JAGGED_DETAIL_INLINE void operator()(address_t to, address_t from) const {
    std::memcpy(pointer_to(to), pointer_to(from), Bytes);
  }
};

/// A row of more than `Half` bytes and at most twice as many, as its two ends.
template <int Half>
struct ends_copier {
  index_t bytes;

  index_t size() const { return bytes; }
  JAGGED_DETAIL_INLINE void operator()(address_t to, address_t from) const {
    exact_copier<Half>{}(to, from);
    exact_copier<Half>{}(to + bytes - Half, from + bytes - Half);
  }
};

struct long_copier {
  index_t bytes;

  index_t size() const { return bytes; }
  JAGGED_DETAIL_INLINE void operator()(address_t to, address_t from) const {
    std::memcpy(pointer_to(to), pointer_to(from), to_size(bytes));
  }
};

/// For `payload::numbers`: stores the source address itself.
template <class T>
struct number_copier {
  static constexpr index_t size() { return size_of<T>; }
  JAGGED_DETAIL_INLINE void operator()(address_t to, address_t from) const { store(to, static_cast<T>(from)); }
};

/// Calls `use(copy)`, where `copy(to, from)` is the fastest for rows of 1 to 64 bytes.
template <payload What = payload::rows, move_set Set = move_set::general, class Use>
JAGGED_DETAIL_INLINE void with_narrow_copier(index_t bytes, const Use& use) {
  if constexpr (What == payload::numbers) {
    if (bytes == 8) return use(number_copier<std::uint64_t>{});
    if (bytes == 4) return use(number_copier<std::uint32_t>{});
    bytes == 2 ? use(number_copier<std::uint16_t>{}) : use(number_copier<std::uint8_t>{});
  } else {
    if (bytes == 4) return use(exact_copier<4>{});
    if (bytes == 8) return use(exact_copier<8>{});
    if (bytes == 16) return use(exact_copier<16>{});
    if (bytes == 2) return use(exact_copier<2>{});
    if constexpr (Set != move_set::elements) {
      if (bytes > 16) return bytes <= 32 ? use(ends_copier<16>{bytes}) : use(ends_copier<32>{bytes});
      if (bytes > 4) return bytes < 8 ? use(ends_copier<4>{bytes}) : use(ends_copier<8>{bytes});
      if (bytes == 3) return use(exact_copier<3>{});
    }
    use(exact_copier<1>{});
  }
}

/// The same for rows of any size above 0.
template <class Use>
JAGGED_DETAIL_INLINE void with_row_copier(index_t bytes, const Use& use) {
  bytes <= tuning::narrow_row_bytes ? with_narrow_copier(bytes, use) : use(long_copier{bytes});
}

/// Copies `count` adjacent rows to the rows that `places` name.
JAGGED_DETAIL_NOINLINE inline void scatter_listed(address_t to, byte_stride stride, const index_t* places,
                                                  address_t from, index_t bytes, index_t count) {
  with_row_copier(bytes, [=](auto copy) {
    for (index_t i = 0; i < count; ++i) copy(to + places[i] * stride, from + i * copy.size());
  });
}

/// The inverse, for places of any integer type that are `place_stride` bytes apart.
template <class Index>
JAGGED_DETAIL_NOINLINE void gather_listed(address_t to, address_t from, byte_stride stride, address_t places,
                                          byte_stride place_stride, index_t bytes, index_t count) {
  with_row_copier(bytes, [=](auto copy) {
    const auto row = [=](index_t i) {
      return from + static_cast<index_t>(load<Index>(places + i * place_stride)) * stride;
    };
    for (index_t i = 1; i < count; i += 2) {
      copy(to + (i - 1) * copy.size(), row(i - 1));
      copy(to + i * copy.size(), row(i));
    }
    if (count > 0) copy(to + (count - 1) * copy.size(), row(count - 1));
  });
}

}  // namespace jagged::detail
