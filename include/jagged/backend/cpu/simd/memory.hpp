// Loads and stores at integer addresses, which need no particular instruction set.
#pragma once

#include <cstring>
#include <jagged/core/config.hpp>

namespace jagged::detail {

using bytes16 = std::uint32_t __attribute__((vector_size(16)));

/// The rule for overrunning. A kernel that needs only part of a vector may move all of it, as long as it ends at or
/// below the `limit` that the schedule gave it. Otherwise it masks, or moves exactly the bytes that it needs.
///
///   | a a a | b b | c c c c |   ...
///   [ vector  ]             ^ limit: the end of the last sequence of this task
///
/// For a source, the limit is the end of memory that is known to be the operand's. For a destination, it is the end of
/// what this same task writes *later*, so every spilled byte is overwritten, and no other thread's is touched. Gaps
/// between spans are the user's, and an output that is also an input has yet to be read: neither gives any slack.
///
/// This limit is below every address, so that nothing beyond what is asked for may be touched.
inline constexpr address_t no_slack = INT64_MIN;

template <class T>
JAGGED_DETAIL_INLINE T load(address_t address) {
  T value;
  std::memcpy(static_cast<void*>(&value), pointer_to(address), sizeof value);
  return value;
}

template <class T>
JAGGED_DETAIL_INLINE void store(address_t address, const T& value) {
  std::memcpy(pointer_to(address), static_cast<const void*>(&value), sizeof value);
}

JAGGED_DETAIL_INLINE void prefetch(address_t address) { __builtin_prefetch(pointer_to(address)); }

/// A signed integer of 1, 2, 4 or 8 bytes.
JAGGED_DETAIL_INLINE index_t load_integer(address_t address, index_t bytes) {
  return bytes == 4   ? load<std::int32_t>(address)
         : bytes == 8 ? load<index_t>(address)
         : bytes == 2 ? load<std::int16_t>(address)
                      : load<std::int8_t>(address);
}

/// Up to 8 bytes as a little-endian number, from two loads that may overlap.
JAGGED_DETAIL_INLINE std::uint64_t load_up_to_8(address_t address, index_t bytes) {
  if (bytes >= 4) {
    return load<std::uint32_t>(address) | std::uint64_t{load<std::uint32_t>(address + bytes - 4)} << 8 * (bytes - 4);
  }
  if (bytes <= 0) return 0;
  const auto byte = [address](index_t i) { return std::uint64_t{load<std::uint8_t>(address + i)} << 8 * i; };
  return byte(0) | byte(bytes >> 1) | byte(bytes - 1);
}

JAGGED_DETAIL_INLINE void store_up_to_8(address_t address, index_t bytes, std::uint64_t value) {
  if (bytes >= 4) {
    store(address, static_cast<std::uint32_t>(value));
    store(address + bytes - 4, static_cast<std::uint32_t>(value >> 8 * (bytes - 4)));
  } else if (bytes > 0) {
    store(address, static_cast<std::uint8_t>(value));
    store(address + (bytes >> 1), static_cast<std::uint8_t>(value >> 8 * (bytes >> 1)));
    store(address + bytes - 1, static_cast<std::uint8_t>(value >> 8 * (bytes - 1)));
  }
}

using two_words = std::uint64_t __attribute__((vector_size(16)));

/// The first `bytes` of 16 bytes, for processors that cannot mask them. Any count is valid.
JAGGED_DETAIL_INLINE two_words load_up_to_16(address_t address, index_t bytes) {
  if (bytes >= 16) return load<two_words>(address);
  if (bytes <= 8) return two_words{load_up_to_8(address, bytes), 0};
  return two_words{load<std::uint64_t>(address), load<std::uint64_t>(address + bytes - 8) >> 8 * (16 - bytes)};
}

JAGGED_DETAIL_INLINE void store_up_to_16(address_t address, index_t bytes, two_words value) {
  if (bytes >= 16) return store(address, value);
  if (bytes <= 8) return store_up_to_8(address, bytes, value[0]);
  store<std::uint64_t>(address + bytes - 8, value[1] << 8 * (16 - bytes));
  store<std::uint64_t>(address, value[0]);
}

}  // namespace jagged::detail
