// The instruction sets, each a namespace with the same names: what it can do cheaply, and the few operations that
// generic vector code cannot express. Kernels ask for these capabilities, and never for a set by name.
//
// <immintrin.h> would add 0.2 to 0.4 s to every file, so this uses builtins. Clang drops its x86 builtins as it gains
// generic ones, so from version 22 it gets all the generic ones that there are.
#pragma once

#include <jagged/backend/cpu/partition.hpp>
#include <jagged/backend/cpu/simd/elements.hpp>
#include <jagged/backend/cpu/simd/memory.hpp>
#include <utility>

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

#define JAGGED_DETAIL_BEGIN_AVX2 JAGGED_DETAIL_BEGIN_TARGET(JAGGED_DETAIL_AVX2_FEATURES)
#define JAGGED_DETAIL_BEGIN_AVX512 JAGGED_DETAIL_BEGIN_TARGET(JAGGED_DETAIL_AVX512_FEATURES)

#if defined(__clang__)
#define JAGGED_DETAIL_GENERIC_BUILTINS __has_builtin(__builtin_masked_load)
#else
#define JAGGED_DETAIL_GENERIC_BUILTINS 0
#endif

/// Evaluates `call` in the namespace of the instruction set `set`.
#if JAGGED_DETAIL_X86
#define JAGGED_DETAIL_DISPATCH(set, ...) \
  ((set) == isa::avx512 ? avx512::__VA_ARGS__ : (set) == isa::avx2 ? avx2::__VA_ARGS__ : portable::__VA_ARGS__)
#else
#define JAGGED_DETAIL_DISPATCH(set, ...) ((void)(set), portable::__VA_ARGS__)
#endif

/// Any processor with 16-byte vectors, such as Arm's.
namespace jagged::detail::portable {

inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = JAGGED_DETAIL_NEON != 0 ? 32 : 16;
inline constexpr bool masks_words = false;  // loads of some of a vector's 4-byte words are cheap,
inline constexpr bool masks_bytes = false;  // and so are loads and stores of any bytes
inline constexpr bool permutes = false;     // words can be permuted by an order that is known only at run time
inline constexpr bool converts_fp16 = JAGGED_DETAIL_NEON != 0;  // it has `from_fp16` and `to_fp16`
inline constexpr bool fuses = JAGGED_DETAIL_NEON != 0;          // it has `fused`: a * b + c, rounded once
using words = std::int32_t __attribute__((vector_size(16)));
using floats = float __attribute__((vector_size(16)));
using doubles = double __attribute__((vector_size(16)));

// These stand in for what is not there, so that kernels compile.
inline words lanes_below(words lanes, index_t count) { return lanes < static_cast<std::int32_t>(count); }
inline words load_masked(address_t address, words mask) {
  words result{};
  for (int i = 0; i < 4; ++i) result[i] = mask[i] != 0 ? load<std::int32_t>(address + 4 * i) : 0;
  return result;
}
inline void store_masked(address_t address, words value, words mask) {
  for (int i = 0; i < 4; ++i) {
    if (mask[i] != 0) store<std::int32_t>(address + 4 * i, value[i]);
  }
}

/// Cheap only if `order` is a constant.
JAGGED_DETAIL_INLINE words permute(words v, words order) {
  return words{v[order[0]], v[order[1]], v[order[2]], v[order[3]]};
}

JAGGED_DETAIL_INLINE words load_bytes(address_t address, index_t bytes) {
  return reinterpret_cast<words>(load_up_to_16(address, bytes));
}
JAGGED_DETAIL_INLINE void store_bytes(address_t address, index_t bytes, words value) {
  store_up_to_16(address, bytes, reinterpret_cast<two_words>(value));
}

/// For a masked load or store of the vector that is `at` bytes into a segment of fewer than 256, counted from its end
/// if `backward`. Unless `masks_bytes`, the segment has whole words.
inline words part_mask(bool backward, int at, index_t bytes) {
  return lanes_below((backward ? words{3, 2, 1, 0} : words{0, 1, 2, 3}) + at / 4, bytes >> 2);
}

/// Bit i is set where word i of `mask`, which is 0 or -1, is.
JAGGED_DETAIL_INLINE std::uint32_t word_bits(words mask) {
  const auto halves = reinterpret_cast<two_words>(mask & words{1, 2, 4, 8});
  const std::uint64_t both = halves[0] | halves[1];
  return static_cast<std::uint32_t>(both | both >> 32);
}

#if JAGGED_DETAIL_X86 && !defined(__clang__)  // g++ 12 would compare and then blend
JAGGED_DETAIL_INLINE floats higher(floats a, floats b) { return __builtin_ia32_maxps(a, b); }
JAGGED_DETAIL_INLINE doubles higher(doubles a, doubles b) { return __builtin_ia32_maxpd(a, b); }
JAGGED_DETAIL_INLINE floats lower(floats a, floats b) { return __builtin_ia32_minps(a, b); }
JAGGED_DETAIL_INLINE doubles lower(doubles a, doubles b) { return __builtin_ia32_minpd(a, b); }
#endif

#if JAGGED_DETAIL_NEON  // <arm_neon.h> is as heavy as <immintrin.h>, and g++ and Clang share none of its builtins
using shorts = short __attribute__((vector_size(8)));

JAGGED_DETAIL_INLINE floats fused(floats a, floats b, floats c) {
  __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
}
JAGGED_DETAIL_INLINE doubles fused(doubles a, doubles b, doubles c) {
  __asm__("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
  return c;
}
JAGGED_DETAIL_INLINE floats from_fp16(shorts v) {
  floats wide;
  __asm__("fcvtl %0.4s, %1.4h" : "=w"(wide) : "w"(v));
  return wide;
}
/// In the thread's rounding mode, as all arithmetic is: the instruction cannot name one.
JAGGED_DETAIL_INLINE shorts to_fp16(floats v) {
  shorts narrow;
  __asm__("fcvtn %0.4h, %1.4s" : "=w"(narrow) : "w"(v));
  return narrow;
}
#endif

}  // namespace jagged::detail::portable

#if JAGGED_DETAIL_X86

JAGGED_DETAIL_BEGIN_AVX2
namespace jagged::detail::avx2 {

inline constexpr int vector_bytes = 32;
inline constexpr int vector_registers = 16;
inline constexpr bool masks_words = true;  // but masked stores take AMD's processors 20 cycles
inline constexpr bool masks_bytes = false;
inline constexpr bool permutes = true;
inline constexpr bool converts_fp16 = true;
inline constexpr bool fuses = true;
using words = std::int32_t __attribute__((vector_size(32)));
using floats = float __attribute__((vector_size(32)));
using doubles = double __attribute__((vector_size(32)));
using shorts = short __attribute__((vector_size(16)));

JAGGED_DETAIL_INLINE words lanes_below(words lanes, index_t count) { return lanes < static_cast<std::int32_t>(count); }
JAGGED_DETAIL_INLINE words permute(words v, words order) { return __builtin_ia32_permvarsi256(v, order); }

JAGGED_DETAIL_INLINE words part_mask(bool backward, int at, index_t bytes) {
  const words lanes{0, 1, 2, 3, 4, 5, 6, 7};
  return lanes_below((backward ? 7 - lanes : lanes) + at / 4, bytes >> 2);
}

using four_words = std::uint64_t __attribute__((vector_size(32)));

JAGGED_DETAIL_INLINE words load_bytes(address_t address, index_t bytes) {
  const bool both = bytes > 16;
  const two_words part = load_up_to_16(both ? address + 16 : address, both ? bytes - 16 : bytes);
  const two_words low = both ? load<two_words>(address) : part;
  return reinterpret_cast<words>(four_words{low[0], low[1], part[0], part[1]});
}
JAGGED_DETAIL_INLINE void store_bytes(address_t address, index_t bytes, words value) {
  const auto all = reinterpret_cast<four_words>(value);
  two_words part{all[0], all[1]};
  if (bytes > 16) {
    store(address, part);
    part = two_words{all[2], all[3]};
    address += 16;
    bytes -= 16;
  }
  store_up_to_16(address, bytes, part);
}

#if JAGGED_DETAIL_GENERIC_BUILTINS
#include <jagged/backend/cpu/simd/generic_builtins.inc>

JAGGED_DETAIL_INLINE words load_masked(address_t address, words mask) {
  return load_flagged<std::int32_t>(address, flags_of(mask < 0));
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, words mask) {
  store_flagged<std::int32_t>(address, value, flags_of(mask < 0));
}
JAGGED_DETAIL_INLINE std::uint32_t word_bits(words mask) {
  return __builtin_bit_cast(std::uint8_t, flags_of(mask < 0));
}
#else
JAGGED_DETAIL_INLINE words load_masked(address_t address, words mask) {
  return __builtin_ia32_maskloadd256(static_cast<const words*>(pointer_to<void>(address)), mask);
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, words mask) {
  __builtin_ia32_maskstored256(static_cast<words*>(pointer_to<void>(address)), mask, value);
}
JAGGED_DETAIL_INLINE std::uint32_t word_bits(words mask) {
  return static_cast<std::uint32_t>(__builtin_ia32_movmskps256(reinterpret_cast<floats>(mask)));
}
JAGGED_DETAIL_INLINE floats fused(floats a, floats b, floats c) { return __builtin_ia32_vfmaddps256(a, b, c); }
JAGGED_DETAIL_INLINE doubles fused(doubles a, doubles b, doubles c) { return __builtin_ia32_vfmaddpd256(a, b, c); }
JAGGED_DETAIL_INLINE floats from_fp16(shorts v) { return __builtin_ia32_vcvtph2ps256(v); }
#endif

/// To the nearest in every rounding mode, which a generic conversion is not.
JAGGED_DETAIL_INLINE shorts to_fp16(floats v) { return __builtin_ia32_vcvtps2ph256(v, 0); }
#if !defined(__clang__)
JAGGED_DETAIL_INLINE floats higher(floats a, floats b) { return __builtin_ia32_maxps256(a, b); }
JAGGED_DETAIL_INLINE doubles higher(doubles a, doubles b) { return __builtin_ia32_maxpd256(a, b); }
JAGGED_DETAIL_INLINE floats lower(floats a, floats b) { return __builtin_ia32_minps256(a, b); }
JAGGED_DETAIL_INLINE doubles lower(doubles a, doubles b) { return __builtin_ia32_minpd256(a, b); }
#endif

}  // namespace jagged::detail::avx2
JAGGED_DETAIL_END_TARGET

JAGGED_DETAIL_BEGIN_AVX512
namespace jagged::detail::avx512 {

inline constexpr int vector_bytes = 64;
inline constexpr int vector_registers = 32;
inline constexpr bool masks_words = true;
inline constexpr bool masks_bytes = true;
inline constexpr bool permutes = true;
inline constexpr bool converts_fp16 = true;
inline constexpr bool fuses = true;
using words = std::int32_t __attribute__((vector_size(64)));
using floats = float __attribute__((vector_size(64)));
using doubles = double __attribute__((vector_size(64)));
using shorts = short __attribute__((vector_size(32)));
using chars = char __attribute__((vector_size(64)));

// The x86 builtins' masks are signed in g++ and unsigned in Clang, and they share few names.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
inline constexpr int current_rounding = 4;
inline constexpr int less_than = 1;

#if defined(__clang__)
using byte_pointer = chars*;
JAGGED_DETAIL_INLINE words permute(words v, words order) { return __builtin_ia32_permvarsi512(v, order); }
#else
using byte_pointer = char*;
JAGGED_DETAIL_INLINE words permute(words v, words order) {
  return __builtin_ia32_permvarsi512_mask(v, order, words{}, 0xFFFF);
}
#endif

#if JAGGED_DETAIL_GENERIC_BUILTINS
#include <jagged/backend/cpu/simd/generic_builtins.inc>

using byte_flags = bool __attribute__((ext_vector_type(64)));

JAGGED_DETAIL_INLINE std::uint16_t lanes_below(words lanes, index_t count) {
  return __builtin_bit_cast(std::uint16_t, flags_of(lanes < static_cast<std::int32_t>(count)));
}
JAGGED_DETAIL_INLINE std::uint64_t unsigned_below(chars places, char end) {
  using octets = std::uint8_t __attribute__((vector_size(64)));
  const auto below = reinterpret_cast<octets>(places) < static_cast<std::uint8_t>(end);
  return __builtin_bit_cast(std::uint64_t, __builtin_convertvector(below, byte_flags));
}
JAGGED_DETAIL_INLINE words load_masked(address_t address, std::uint16_t mask) {
  return load_flagged<std::int32_t>(address, __builtin_bit_cast(word_flags, mask));
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, std::uint16_t mask) {
  store_flagged<std::int32_t>(address, value, __builtin_bit_cast(word_flags, mask));
}
JAGGED_DETAIL_INLINE words load_masked(address_t address, std::uint64_t mask) {
  return load_flagged<char>(address, __builtin_bit_cast(byte_flags, mask));
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, std::uint64_t mask) {
  store_flagged<char>(address, value, __builtin_bit_cast(byte_flags, mask));
}
JAGGED_DETAIL_INLINE std::uint32_t word_bits(words mask) { return lanes_below(mask, 0); }
#else
JAGGED_DETAIL_INLINE std::uint16_t lanes_below(words lanes, index_t count) {
  return __builtin_ia32_cmpd512_mask(lanes, words{} + static_cast<std::int32_t>(count), less_than, 0xFFFF);
}
JAGGED_DETAIL_INLINE std::uint64_t unsigned_below(chars places, char end) {
  return __builtin_ia32_ucmpb512_mask(places, chars{} + end, less_than, UINT64_MAX);
}
JAGGED_DETAIL_INLINE words load_masked(address_t address, std::uint16_t mask) {
  return __builtin_ia32_loaddqusi512_mask(pointer_to<const int>(address), words{}, mask);
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, std::uint16_t mask) {
  __builtin_ia32_storedqusi512_mask(pointer_to<int>(address), value, mask);
}
JAGGED_DETAIL_INLINE words load_masked(address_t address, std::uint64_t mask) {
  return reinterpret_cast<words>(
      __builtin_ia32_loaddquqi512_mask(static_cast<byte_pointer>(pointer_to<void>(address)), chars{}, mask));
}
JAGGED_DETAIL_INLINE void store_masked(address_t address, words value, std::uint64_t mask) {
  __builtin_ia32_storedquqi512_mask(static_cast<byte_pointer>(pointer_to<void>(address)),
                                    reinterpret_cast<chars>(value), mask);
}
JAGGED_DETAIL_INLINE std::uint32_t word_bits(words mask) { return __builtin_ia32_cvtd2mask512(mask); }
JAGGED_DETAIL_INLINE floats fused(floats a, floats b, floats c) {
  return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, current_rounding);
}
JAGGED_DETAIL_INLINE doubles fused(doubles a, doubles b, doubles c) {
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xFF, current_rounding);
}
JAGGED_DETAIL_INLINE floats from_fp16(shorts v) {
  return __builtin_ia32_vcvtph2ps512_mask(v, floats{}, -1, current_rounding);
}
#endif

JAGGED_DETAIL_INLINE std::uint64_t bytes_below(index_t count) {
  return __builtin_ia32_bzhi_di(UINT64_MAX, static_cast<std::uint64_t>(clamp(count, 0, 64)));
}
JAGGED_DETAIL_INLINE words load_bytes(address_t address, index_t bytes) {
  return load_masked(address, bytes_below(bytes));
}
JAGGED_DETAIL_INLINE void store_bytes(address_t address, index_t bytes, words value) {
  store_masked(address, value, bytes_below(bytes));
}
JAGGED_DETAIL_INLINE std::uint64_t part_mask(bool backward, int at, index_t bytes) {
  using bits = std::uint32_t __attribute__((vector_size(64)));
  const bits lanes = bits{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x04040404U + 0x03020100U;
  const bits places = (backward ? 0x3F3F3F3FU - lanes : lanes) + static_cast<std::uint32_t>(at) * 0x01010101U;
  return unsigned_below(reinterpret_cast<chars>(places), static_cast<char>(bytes));
}

JAGGED_DETAIL_INLINE shorts to_fp16(floats v) { return __builtin_ia32_vcvtps2ph512_mask(v, 0, shorts{}, 0xFFFF); }
#if !defined(__clang__)
JAGGED_DETAIL_INLINE floats higher(floats a, floats b) {
  return __builtin_ia32_maxps512_mask(a, b, a, -1, current_rounding);
}
JAGGED_DETAIL_INLINE doubles higher(doubles a, doubles b) {
  return __builtin_ia32_maxpd512_mask(a, b, a, 0xFF, current_rounding);
}
JAGGED_DETAIL_INLINE floats lower(floats a, floats b) {
  return __builtin_ia32_minps512_mask(a, b, a, -1, current_rounding);
}
JAGGED_DETAIL_INLINE doubles lower(doubles a, doubles b) {
  return __builtin_ia32_minpd512_mask(a, b, a, 0xFF, current_rounding);
}
#endif
#pragma GCC diagnostic pop

}  // namespace jagged::detail::avx512
JAGGED_DETAIL_END_TARGET

#endif

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/lanes.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/elements.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
