// Every size that shapes the CPU's work, with the measurement or limit that chose it.
#pragma once

#include <jagged/core/config.hpp>

namespace jagged::detail::tuning {

// Threads

/// Less memory traffic than this is not worth handing to another thread.
inline constexpr index_t task_bytes = index_t{384} << 10;

/// More tasks than threads even out a slow core, and lengths that the split could not foresee.
inline constexpr index_t tasks_a_thread = 16;
/// A token costs about this many times its bytes if its result is written, and this many bytes if it is sorted.
inline constexpr index_t written_token_cost = 4;
inline constexpr index_t sorted_token_bytes = 256;
/// The traffic that a user's functor is taken to cost for each token, so that threads share from 12,000 tokens.
inline constexpr index_t visited_token_bytes = 64;

/// Describing and planning a call takes about 300 ns. That shows up to here, so such calls go straight to a kernel.
inline constexpr index_t small_sequences = 128;
inline constexpr index_t small_bytes = 32768;

// Memory

/// Larger outputs bypass the cache.
inline constexpr index_t stream_bytes = index_t{12} << 20;

/// From this fraction of that size, an output outgrows the nearest caches, and is prefetched.
inline constexpr index_t stream_to_prefetch = 64;

/// The shortest segment that is streamed, and the shortest row, whose ends can be prefetched. See `streams`.
inline constexpr index_t least_streamed_bytes = 8192;
inline constexpr index_t least_streamed_row_bytes = 512;

/// How far ahead of a loop its memory is prefetched.
inline constexpr index_t prefetch_bytes = 2048;

/// Listed rows are prefetched this far ahead, and this much of each. The processor follows the rest by itself.
inline constexpr index_t listed_bytes_ahead = 8192;
inline constexpr index_t prefetched_row_bytes = 512;

/// Padded sequences further apart than `close_cells_bytes` are prefetched a few sequences ahead, and more if short.
inline constexpr index_t close_cells_bytes = 128;
inline constexpr index_t sequences_ahead = 3;
inline constexpr index_t short_sequence_bytes = 256;
inline constexpr index_t short_sequences_ahead = 8;

/// Pages of up to this size are prefetched from the pages before them. A larger one is its own stream.
inline constexpr index_t prefetched_page_bytes = 8192;
/// Where most of so many sampled sequences are empty, the others are listed first, from this many at a time.
inline constexpr index_t sampled_sequences = 16;
inline constexpr index_t listed_sequences = 512;

// Moving

/// Up to this size a row is copied by at most four 16-byte moves. Beyond, it is worth a loop and a prefetch.
inline constexpr index_t narrow_row_bytes = 64;

/// The queue, and a list of wide rows, hold this many: 10 KB of stack, and enough to repay the choice of a kernel.
inline constexpr index_t queued_segments = 256;

/// From this size, the C library copies and clears faster than a loop of vectors.
inline constexpr index_t library_bytes = 2048;

/// The first pages of this many sequences are copied in one loop, if pages are short.
inline constexpr index_t paged_sequences = 128;

/// Up to this size, rows that the queue would take from pages or picks one by one move faster by way of scratch.
inline constexpr index_t passed_row_bytes = 32;

/// From this many vectors, a segment repays one more store to align the rest.
inline constexpr index_t aligned_vectors = 16;

/// The C library writes more zeros than this faster than a loop of 16-byte stores.
inline constexpr index_t cleared_bytes = 256;

/// From this many tokens, a user's map is tried as one segment.
inline constexpr index_t least_segment_tokens = 4;

/// Up to this many bytes fit in the first-level cache, where the order of a walk does not matter.
inline constexpr index_t tiny_bytes = 8192;

/// Padding is filled this far ahead of the tokens: half of a first-level cache.
inline constexpr index_t filled_bytes = 16384;

/// Sequences with at most this many bytes, on average, are filled over: four stores cost less than a wrong prediction.
inline constexpr index_t overfilled_bytes = 256;

/// Packed and time-major batches are transposes, so narrow rows go in tiles whose lines fit the first-level cache.
inline constexpr index_t tile_sequences = 128;
inline constexpr index_t tile_slots = 64;
/// A tile of wide rows is one slot of more sequences, and a tile of only a few sequences has more slots.
inline constexpr index_t wide_tile_sequences = 256;
inline constexpr index_t thin_tile_slots = 1024;

/// Packed ranks are walked this many at a time: a line for each is half of a first-level cache.
inline constexpr index_t group_ranks = 256;

/// The same for plain views, whose strides may be powers of two that share the sets of that cache.
inline constexpr index_t plane_tile = 32;
/// A plane with fewer columns does not repay a loop for each row, and is copied a column at a time.
inline constexpr index_t least_plane_columns = 8;

/// Rows go as planes if they have this many pieces of at most this size. Others go a piece at a time, over as many
/// tokens as keep their lines in the cache.
inline constexpr index_t least_plane_pieces = 4;
inline constexpr index_t plane_piece_bytes = 16;
inline constexpr index_t piece_tokens = 128;

/// From this many pieces, a gather works out where its rows are once for all of them.
inline constexpr index_t least_gathered_pieces = 8;

/// A broadcast to a packed layout copies its first step if rows are at most this wide, so that it stays in the cache.
inline constexpr index_t repeated_step_bytes = 256;

/// With fewer sequences than this alive in a group of ranks, they are faster moved one by one.
inline constexpr index_t least_tile_sequences = 6;
/// The same where a step of theirs is one segment: of a band, and of an index array.
inline constexpr index_t least_band_ranks = 2;
inline constexpr index_t least_numbered_ranks = 3;
/// Narrower bands of reversed row numbers are written faster as squares.
inline constexpr index_t least_reversed_band = 16;

/// The most steps whose offsets are copied to the stack, in the type of an index array.
inline constexpr index_t tabled_steps = 2048;
/// That table is made for at least this many sequences, however wide their padding.
inline constexpr index_t tabled_sequences = 64;

/// Fewer steps leave most of a transpose in registers empty.
inline constexpr index_t least_transposed_steps = 6;

// Lengths and ids

/// Fewer integers than this are checked faster one by one than by vectors.
inline constexpr index_t least_surveyed = 32;
/// A bag's ids are checked in parts of this many, which threads can share.
inline constexpr index_t checked_ids = 4096;
/// A radix sort's digits have this many bits: its counters then fit a first-level cache, and repay being cleared.
inline constexpr int least_digit_bits = 6;
inline constexpr int most_digit_bits = 11;
/// A packed layout is ranked by counting while it has at most this many steps for each sequence, and for a few more.
inline constexpr index_t counted_steps = 16;
inline constexpr index_t counted_slack = 64;
/// Up to these sizes a GPU ranks it by comparing all pairs of lengths.
inline constexpr index_t compared_sequences = 1024;
inline constexpr index_t compared_steps = 32768;

// Computing

/// The most elements that one lane adds up in turn, which bounds the rounding error. Longer sequences are cut into
/// chunks, which threads can share.
inline constexpr index_t chunk_rows = 256;

/// Rows are folded a block at a time, so that memory is read almost in order. Up to `streamed_row_bytes` a tall block
/// is still within the prefetched distance.
inline constexpr index_t block_rows = 8;
inline constexpr index_t tall_block_rows = 32;
inline constexpr index_t streamed_row_bytes = 256;

/// Rows of up to this many columns that lie apart leave so many lanes empty that a plain loop is faster.
inline constexpr index_t few_columns = 4;
/// Sums of rows of up to this many vectors stay in registers. A wider row would be read in too many passes.
inline constexpr index_t held_vectors = 16;
/// Where masks are costly, softmax gives the whole vectors of a sequence their own loops if it has this many.
inline constexpr index_t unmasked_vectors = 8;

/// A bag prefetches from a table that is larger than a second-level cache: about so many bytes ahead, in so many rows.
inline constexpr index_t cached_table_bytes = index_t{1} << 20;
inline constexpr index_t picked_bytes = 8192;
inline constexpr index_t least_picks = 8;
inline constexpr index_t most_picks = 48;
/// Where a row takes several walks, each covers bags with about so many ids, whose rows the next finds in the cache.
inline constexpr index_t walked_ids = 48;
/// Sequences with fewer elements than this, on average, leave so many lanes unwritten that a plain loop is faster.
inline constexpr index_t least_vector_elements = 8;

/// A recurrence or window keeps so many vectors of columns in registers, and a task has at most so many such groups.
inline constexpr int group_vectors = 4;
inline constexpr index_t slab_groups = 64;
inline constexpr index_t slab_columns = 4096;
/// The groups of a row take turns at about so many bytes of rows, and at least so many rows.
inline constexpr index_t turn_bytes = 4096;
inline constexpr index_t least_turn_rows = 4;
/// Threads share a long recurrence by columns if it has this many, and else by chunks of so many tokens.
inline constexpr index_t sliced_columns = 128;
inline constexpr index_t recurrence_chunk = 4096;
/// Composing the steps of a vector's rows repays from so many rows, in sequences of so many tokens on average.
inline constexpr index_t composed_rows = 8;
inline constexpr index_t composed_length = 32;
/// From so many sequences, a recurrence cuts them into streams, which take so many tokens at a time.
inline constexpr index_t streamed_sequences = 16;
inline constexpr index_t marked_tokens = 256;
/// Streams that are whole pages apart meet in the cache's sets. So from this length, each leads the last by so many.
inline constexpr index_t staggered_tokens = 1000;
inline constexpr index_t stream_lead = 40;
/// Threads' columns begin at multiples of this, so that they share few cache lines.
inline constexpr index_t slice_unit = 64;
/// One step of rows narrower than this is taken as one wide row.
inline constexpr index_t joined_columns = 256;
/// With more taps than this, a convolution reuses each for more rows at once.
inline constexpr index_t few_taps = 8;
/// A chunk's product of gates is rid of tiny numbers after this many rows.
inline constexpr index_t flushed_rows = 32;
/// Windows over flat rows are staged in a tile of so many elements, from at most so many sequences.
inline constexpr index_t tile_elements = 2048;
inline constexpr index_t tile_stretches = 128;
inline constexpr index_t most_flat_taps = 256;
/// A window is built by doubling while its passes take at most so many vectors a token.
inline constexpr index_t doubled_vectors = 3;

/// Narrow rows that need no rounding take chunks this many times as long, since each costs as much as 50 vectors.
inline constexpr index_t exact_chunk_factor = 16;
inline constexpr index_t exact_row_bytes = 32;

/// A running sum is settled after this many additions to each lane. It sets the bound of 8 epsilon.
inline constexpr index_t settle_rows = 8;
/// A scan takes four rows at a time up to this size, and else two.
inline constexpr index_t swept_row_bytes = 1024;

/// The states of a row are kept on the stack, in at most this much: half of a first-level cache.
inline constexpr index_t state_bytes = 16384;

/// A packed batch is folded in tiles of ranks whose steps have about this many bytes.
inline constexpr index_t tile_bytes = 4096;

/// Rows that are gathered or repeated ahead of a kernel take this much of the stack.
inline constexpr index_t buffered_bytes = 8192;

/// A scatter adds floats in float unless a target gets more rows than this, and then in double.
inline constexpr index_t crowded_rows = 2048;

/// `top_k` filters a sequence for up to this many tokens, in buffers on the stack. For more it sorts.
inline constexpr index_t most_selected = 256;
/// Sequences up to this long are sorted without scratch memory.
inline constexpr index_t sorted_on_stack = 512;

/// From this size, a row for each sequence is read in place by `combine`. Smaller ones are first repeated.
inline constexpr index_t unrepeated_row_bytes = 192;
/// They are repeated only until they make whole vectors, if that takes at most so many bytes and sequences have more.
inline constexpr index_t most_period_bytes = 1024;
inline constexpr index_t least_periodic_bytes = 256;

// Attention

/// A tile has this many rows of queries, which is four of the widest vectors, and meets this many keys at a time. For
/// heads of 64 floats, what one product reads then fits a first-level cache.
inline constexpr index_t tile_rows = 64;
inline constexpr index_t tile_keys = 48;

/// Up to this many tiles share the widening of each block, as long as a row of each has no more than these floats in
/// all.
inline constexpr index_t panel_tiles = 4;
inline constexpr index_t panel_floats = 1024;

/// A sequence with up to this many keys prefetches its next head as it widens one.
inline constexpr index_t short_keys = 2 * tile_keys;

/// Where a causal mask cuts through a tile, its blocks have this many keys.
inline constexpr index_t diagonal_keys = 16;

/// Tiles add this many tokens in floats, and such runs in doubles. The manual's error bounds follow from it.
inline constexpr index_t float_run = 64 * tile_keys;

/// A few queries meet this many keys at a time. Longer sequences are cut into chunks, which threads can share.
inline constexpr index_t decoded_keys = 32;
inline constexpr index_t chunk_keys = 1024;

/// A sequence is decoded if a group has up to half a vector of rows, or up to this many vectors of rows and this many
/// keys for each.
inline constexpr index_t decoded_vectors = 2;
inline constexpr index_t decoded_keys_a_row = 8;

/// Where one pass serves a group, reading is the limit, and memory is fastest in its own order. So several heads, with
/// up to this many rows of queries in all, go by together, this many values at a time.
inline constexpr index_t swept_rows = 32;
inline constexpr index_t swept_values = 8;

/// Prefetches go out in bursts of this many bytes. A processor drops those that it has no room for.
inline constexpr index_t read_ahead_burst = 256;

/// Heads that go by together are prefetched about this far ahead, so that they stay in the first-level cache.
inline constexpr index_t swept_lead_bytes = 16 << 10;

/// The rows that `merge_attention` takes at a time.
inline constexpr index_t merged_rows = 16;

/// The side of a tile of A^T B, and the rows in one of A B^T. Each repays the widening of its operands.
inline constexpr index_t outer_side = 128;
inline constexpr index_t inner_rows = 384;

/// Multiplications that take as long as a byte of memory traffic.
inline constexpr double products_a_byte = 2;

}  // namespace jagged::detail::tuning
