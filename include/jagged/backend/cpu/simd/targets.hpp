// What differs between instruction sets: the vector size, and masked access to 4-byte words.
// <immintrin.h> would double the time it takes to include the library, so this uses the builtins behind it.
#pragma once

#include <cstring>
#include <utility>

#include <jagged/backend/cpu/device.hpp>

#define JAGGED_DETAIL_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define JAGGED_DETAIL_BEGIN_TARGET(features) \
  JAGGED_DETAIL_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define JAGGED_DETAIL_END_TARGET JAGGED_DETAIL_PRAGMA(clang attribute pop)
#else
#define JAGGED_DETAIL_BEGIN_TARGET(features) \
  JAGGED_DETAIL_PRAGMA(GCC push_options) JAGGED_DETAIL_PRAGMA(GCC target(features))
#define JAGGED_DETAIL_END_TARGET JAGGED_DETAIL_PRAGMA(GCC pop_options)
#endif

/// Evaluates `call` in the namespace of the instruction set `set`.
#if JAGGED_DETAIL_X86
#define JAGGED_DETAIL_DISPATCH(set, ...) \
  ((set) == isa::avx512 ? avx512::__VA_ARGS__ : (set) == isa::avx2 ? avx2::__VA_ARGS__ : portable::__VA_ARGS__)
#else
#define JAGGED_DETAIL_DISPATCH(set, ...) ((void)(set), portable::__VA_ARGS__)
#endif

namespace jagged::detail::portable {

inline constexpr bool has_masks = false;
inline constexpr int vector_bytes = 16;
using words = std::int32_t __attribute__((vector_size(16)));

// These are slow, so kernels that have a choice ask `has_masks` first.
inline words lanes_below(words lanes, index_t count) { return lanes < static_cast<std::int32_t>(count); }
inline words load_masked(index_t address, words mask, words rest = words{}) {
  for (int i = 0; i < 4; ++i) {
    std::int32_t word = rest[i];
    if (mask[i] != 0) std::memcpy(&word, pointer_to(address + 4 * i), sizeof word);
    rest[i] = word;
  }
  return rest;
}
inline void store_masked(index_t address, words value, words mask) {
  for (int i = 0; i < 4; ++i) {
    const std::int32_t word = value[i];
    if (mask[i] != 0) std::memcpy(pointer_to(address + 4 * i), &word, sizeof word);
  }
}

}  // namespace jagged::detail::portable

#if JAGGED_DETAIL_X86

JAGGED_DETAIL_BEGIN_TARGET("avx2,bmi2")
namespace jagged::detail::avx2 {

inline constexpr bool has_masks = true;
inline constexpr int vector_bytes = 32;
using words = std::int32_t __attribute__((vector_size(32)));

JAGGED_DETAIL_INLINE words lanes_below(words lanes, index_t count) { return lanes < static_cast<std::int32_t>(count); }
JAGGED_DETAIL_INLINE words load_masked(index_t address, words mask) {
  return __builtin_ia32_maskloadd256(static_cast<const words*>(pointer_to<void>(address)), mask);
}
JAGGED_DETAIL_INLINE words load_masked(index_t address, words mask, words rest) {
  return load_masked(address, mask) | (rest & ~mask);
}
JAGGED_DETAIL_INLINE void store_masked(index_t address, words value, words mask) {
  __builtin_ia32_maskstored256(static_cast<words*>(pointer_to<void>(address)), mask, value);
}

}  // namespace jagged::detail::avx2
JAGGED_DETAIL_END_TARGET

JAGGED_DETAIL_BEGIN_TARGET("avx2,bmi2,avx512f,avx512bw,avx512dq,avx512vl")
namespace jagged::detail::avx512 {

inline constexpr bool has_masks = true;
inline constexpr int vector_bytes = 64;
using words = std::int32_t __attribute__((vector_size(64)));

JAGGED_DETAIL_INLINE std::uint16_t lanes_below(words lanes, index_t count) {
  constexpr int less_than = 1;
  return __builtin_ia32_cmpd512_mask(lanes, words{} + static_cast<std::int32_t>(count), less_than, 0xFFFF);
}
JAGGED_DETAIL_INLINE words load_masked(index_t address, std::uint16_t mask, words rest = words{}) {
  return __builtin_ia32_loaddqusi512_mask(pointer_to<const int>(address), rest, mask);
}
JAGGED_DETAIL_INLINE void store_masked(index_t address, words value, std::uint16_t mask) {
  __builtin_ia32_storedqusi512_mask(pointer_to<int>(address), value, mask);
}

}  // namespace jagged::detail::avx512
JAGGED_DETAIL_END_TARGET

#endif

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/lanes.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
