// The one policy for stores that bypass the cache, and those stores.
#pragma once

#include <jagged/backend/cpu/partition.hpp>
#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

enum class streaming {
  off,
  lines,  // the whole cache lines of long segments bypass the cache
  all,    // everything does
};

/// `in_order`: rows of a cache line or more are written one after another, all aligned to 16 bytes.
inline streaming choose_streaming(const cpu& dev, index_t output_bytes, bool in_order) {
  if (!JAGGED_DETAIL_X86 || output_bytes < settings_of(dev).stream_bytes) return streaming::off;
  return in_order ? streaming::all : streaming::lines;
}

/// Whether a segment of this size is streamed. Its partial lines miss the cache and hold up the streaming stores behind
/// them, which only a long one repays, unless they were prefetched.
inline bool streams(streaming mode, index_t bytes, bool ends_prefetched = false) {
  const index_t least = ends_prefetched ? tuning::least_streamed_row_bytes : tuning::least_streamed_bytes;
  return mode == streaming::all || (mode == streaming::lines && bytes >= least);
}

/// Whether an output is too large for the nearest caches, and so worth prefetching.
inline bool outgrows_cache(const cpu& dev, index_t output_bytes) {
  return output_bytes >= settings_of(dev).stream_bytes / tuning::stream_to_prefetch;
}

/// How far ahead of a row of `bytes` bytes to prefetch, if that is better done in a later sequence: the usual distance
/// would lead from a short padded one into its padding. Otherwise 0.
inline byte_stride padded_distance(const token_rows& at, index_t bytes) {
  if (!at.padded() || at.sequence_stride <= tuning::close_cells_bytes) return 0;
  const index_t all = saturating_product(at.offsets[at.count], bytes);
  if (all / tuning::prefetch_bytes >= at.count) return 0;
  return (all / tuning::short_sequence_bytes < at.count ? tuning::short_sequences_ahead : tuning::sequences_ahead) *
         at.sequence_stride;
}

/// Stores to an address aligned to 16 bytes, past the cache. Neighbouring stores merge into whole lines.
JAGGED_DETAIL_INLINE void store_streaming(address_t address, bytes16 value) {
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
inline void finish_streaming([[maybe_unused]] streaming mode) {
#if JAGGED_DETAIL_X86
  if (mode != streaming::off) __builtin_ia32_sfence();
#endif
}

}  // namespace jagged::detail
