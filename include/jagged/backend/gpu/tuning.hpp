// The sizes that shape GPU kernels.
#pragma once

#include <jagged/core/config.hpp>

// Arrays stay in registers only if every loop over them is unrolled, and unrolling the rest spills them.
#if defined(__CUDA_ARCH__)
#define JAGGED_DETAIL_UNROLL _Pragma("unroll")
#define JAGGED_DETAIL_NO_UNROLL _Pragma("unroll 1")
#else
#define JAGGED_DETAIL_UNROLL
#define JAGGED_DETAIL_NO_UNROLL
#endif

namespace jagged::detail {

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 256;
inline constexpr int block_warps = block_threads / warp_threads;

/// A grid has at most this many blocks for each multiprocessor: enough waves that the last one hardly shows.
inline constexpr int blocks_per_multiprocessor = 32;

/// Blocks that must fit on a multiprocessor at once. Naming it gives the compiler 80 registers; left alone it spills.
template <class Kernel>
inline constexpr int resident_blocks = 3;

/// Slots that a block locates at a time.
inline constexpr int tile_slot_bits = 11;
inline constexpr int tile_slots = 1 << tile_slot_bits;
inline constexpr int thread_slots = tile_slots / block_threads;

/// Loads that a thread issues before its first store.
inline constexpr int loads_in_flight = 4;

/// In a reduction, the most bytes that those loads may hold before registers spill.
inline constexpr int bytes_in_flight = 64;

/// With rows of several words, a block moves about this many words, in at most this many rows, at a time.
inline constexpr int tile_words = 4096;
inline constexpr int tile_rows = 512;

/// This many copies between views fit in a kernel's arguments. More are uploaded, which a graph cannot capture.
inline constexpr int argument_copies = 8;

/// Up to this many sequences, one block checks and builds a layout, with 16 for each thread.
inline constexpr index_t block_items = 4096;

/// Up to this many lengths, each block of a move compares them all, which saves a launch.
inline constexpr index_t repeated_checks = 1024;

/// In a reduction, a lane folds at most this many tokens; longer sequences are cut into chunks.
inline constexpr int lane_tokens = 64;

/// A thread takes this many tokens of a recurrence's column, unless whole sequences already occupy so many threads.
inline constexpr index_t recurrence_tokens = 256;
inline constexpr index_t busy_threads = 65536;
/// It takes at least this many of a window's, and folds a long one in runs of so many.
inline constexpr index_t window_thread_tokens = 8;
inline constexpr index_t run_tokens = 256;

/// A block stages about this much of sequences of single numbers at a time, and at most twice that.
inline constexpr int window_bytes = 16384;

/// Of single numbers, one thread takes a sequence of up to this many, and four lanes one of up to that many.
inline constexpr int thread_tokens = 24;
inline constexpr int team_tokens = 128;

/// In a sequence of up to this many tokens, each finds its place by comparing itself with all.
inline constexpr int ranked_tokens = 128;

/// A top_k of up to this many sorts nothing, and a block takes that many tokens at a time.
inline constexpr int selected_tokens = 64;
inline constexpr int chunk_tokens = 8192;

/// A transposing tile has up to this many ranks, and as many steps as make `tile_slots` tokens.
inline constexpr int tile_rank_bits = 7;
inline constexpr int tile_ranks = 1 << tile_rank_bits;

}  // namespace jagged::detail
