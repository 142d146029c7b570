// What Clang's generic builtins express alike at every width. targets.hpp includes this in each x86 set.

using word_flags = bool __attribute__((ext_vector_type(vector_bytes / 4)));

/// One bit for each lane of a comparison.
JAGGED_DETAIL_INLINE word_flags flags_of(words holds) { return __builtin_convertvector(holds, word_flags); }

/// The lanes of type `T` that are flagged, and zeros. Memory is not touched for the others.
template <class T, class Flags>
JAGGED_DETAIL_INLINE words load_flagged(address_t address, Flags flags) {
  using unaligned __attribute__((aligned(1))) = T;
  using lanes = unaligned __attribute__((ext_vector_type(vector_bytes / sizeof(T))));
  return reinterpret_cast<words>(
      __builtin_masked_load(flags, static_cast<const unaligned*>(pointer_to<void>(address)), lanes{}));
}
template <class T, class Flags>
JAGGED_DETAIL_INLINE void store_flagged(address_t address, words value, Flags flags) {
  using unaligned __attribute__((aligned(1))) = T;
  using lanes = unaligned __attribute__((ext_vector_type(vector_bytes / sizeof(T))));
  __builtin_masked_store(flags, reinterpret_cast<lanes>(value), static_cast<unaligned*>(pointer_to<void>(address)));
}

JAGGED_DETAIL_INLINE floats fused(floats a, floats b, floats c) { return __builtin_elementwise_fma(a, b, c); }
JAGGED_DETAIL_INLINE doubles fused(doubles a, doubles b, doubles c) { return __builtin_elementwise_fma(a, b, c); }

JAGGED_DETAIL_INLINE floats from_fp16(shorts v) {
  using halves = _Float16 __attribute__((vector_size(sizeof(shorts))));
  return __builtin_convertvector(reinterpret_cast<halves>(v), floats);
}
