// Narrow rows between a packed layout and one whose tokens are adjacent. Each side is coalesced only along its own
// axis, so tiles of ranks by steps pass through shared memory.
#pragma once

#include <jagged/backend/gpu/row_kernels.hpp>
#include <jagged/layout/maps.hpp>

namespace jagged::detail {

/// Ranks are grouped as 1, 1, 2, 4, ... up to `tile_ranks`, so that a few long sequences still fill their tiles.
/// A block's share of one group is its tiles [begin, end).
struct rank_tiles {
  index_t first;
  int bits;
  int ranks;  // 0 once the block has no more
  index_t begin;
  index_t end;

  JAGGED_DETAIL_DEVICE int step_bits() const { return tile_slot_bits - bits; }
};

/// For even lengths, a map made of segments, and no padding to write.
template <class Map>
struct transpose_kernel {
  struct shared {
    std::uint64_t cells[tile_slots + tile_ranks];  // a spare one for each rank avoids bank conflicts
    index_t packed_origins[tile_ranks];
    index_t other_origins[tile_ranks];
    index_t source_lengths[tile_ranks];
    int steps[tile_ranks];  // that each rank has in this tile
    rank_tiles group;
  };

  move_job job;
  Map map;

  JAGGED_DETAIL_DEVICE const token_rows& packed() const { return job.to.indexed() ? job.to : job.from; }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    for (index_t rank = none;;) {
      if (thread.index() < warp_threads) {
        const rank_tiles next = group_from(thread, rank);
        if (thread.index() == 0) memory.group = next;
      }
      thread.barrier();
      const rank_tiles group = memory.group;
      if (group.ranks == 0) return;
      if (thread.index() < group.ranks) {
        const index_t b = packed().sorted[group.first + thread.index()];
        (job.to.indexed() ? memory.packed_origins : memory.other_origins)[thread.index()] = job.to.origin(b);
        (job.to.indexed() ? memory.other_origins : memory.packed_origins)[thread.index()] = job.from.origin(b);
        memory.source_lengths[thread.index()] = job.from.length(b);
      }
      for (index_t tile = group.begin; tile < group.end; ++tile) {
        const index_t first_step = tile << group.step_bits();
        if (thread.index() < 1 << group.bits) {
          const index_t length = thread.index() < group.ranks ? map.length(memory.source_lengths[thread.index()]) : 0;
          memory.steps[thread.index()] = static_cast<int>(clamp(length - first_step, 0, 1 << group.step_bits()));
        }
        thread.barrier();
        with_word(job.row.bytes, [&](auto word) { move_tile<decltype(word)>(thread, memory, group, first_step); });
        thread.barrier();
      }
      rank = group.first + group.ranks;
    }
  }

  /// The first group from `rank`, or from wherever the block starts, in which it has tiles. Blocks share the tokens
  /// evenly, and a group's tiles count as spread over its tokens, so no list of them is needed. One warp calls this.
  template <class Thread>
  JAGGED_DETAIL_DEVICE rank_tiles group_from(const Thread& thread, index_t rank) const {
    const index_t count = packed().count;
    const segment_bounds offsets{packed().sorted_offsets, count};
    const block_share tokens(thread, offsets(count));
    if (tokens.begin == tokens.end) return {};
    if (rank == none) rank = warp_search(thread, count, offsets, tokens.begin);
    while (rank < count) {
      const int bits = static_cast<int>(min(highest_bit(static_cast<std::uint64_t>(rank) | 1), tile_rank_bits));
      rank = rank >> bits << bits;
      const index_t start = offsets(rank);
      if (start >= tokens.end) break;
      const index_t ranks = min(1 << bits, count - rank);
      const index_t tiles = ((offsets(rank + 1) - start - 1) >> (tile_slot_bits - bits)) + 1;
      const index_t spacing = (offsets(rank + ranks) - start) / tiles;
      const index_t begin = divide_up(max(tokens.begin - start, 0), spacing);
      const index_t end = min(tiles, divide_up(tokens.end - start, spacing));
      if (begin < end) return {rank, bits, static_cast<int>(ranks), begin, end};
      rank += ranks;
    }
    return {};
  }

  template <class Word, class Thread>
  JAGGED_DETAIL_DEVICE void move_tile(const Thread& thread, shared& memory, const rank_tiles& group,
                                      index_t first_step) const {
    if (job.to.indexed()) {
      pass_over<Word, false, true>(thread, memory, group, first_step);
      thread.barrier();
      pass_over<Word, true, false>(thread, memory, group, first_step);
    } else {
      pass_over<Word, true, true>(thread, memory, group, first_step);
      thread.barrier();
      pass_over<Word, false, false>(thread, memory, group, first_step);
    }
  }

  /// Loads the tile's cells from one side, or stores them to it. Neighbouring threads take neighbouring ranks on the
  /// packed side, and neighbouring steps on the other.
  template <class Word, bool Packed, bool Loads, class Thread>
  JAGGED_DETAIL_DEVICE void pass_over(const Thread& thread, shared& memory, const rank_tiles& group,
                                      index_t first_step) const {
    const token_rows& side = Loads ? job.from : job.to;
    const int step_bits = group.step_bits();
    Word* const cells = reinterpret_cast<Word*>(memory.cells);
    const auto rank_of = [&](int i) { return Packed ? thread.index() & ((1 << group.bits) - 1) : i >> step_bits; };
    const auto step_of = [&](int i) { return Packed ? i >> group.bits : i & ((1 << step_bits) - 1); };
    const auto cell_of = [&](int i) { return (Packed ? (rank_of(i) << step_bits) + step_of(i) : i) + rank_of(i); };
    // On the packed side a thread keeps to one rank.
    const int own_steps = memory.steps[rank_of(0)];
    const index_t own_origin = memory.packed_origins[rank_of(0)];
    Word words[thread_slots] = {};
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < thread_slots; ++k) {
      const int i = thread.index() + k * block_threads;
      const int rank = rank_of(i);
      if (step_of(i) >= (Packed ? own_steps : memory.steps[rank])) continue;
      const index_t t =
          Loads ? map.source(first_step + step_of(i), memory.source_lengths[rank]) : first_step + step_of(i);
      Word* const token = pointer_to<Word>(Packed ? own_origin + side.steps()[t] * side.token_stride
                                                  : memory.other_origins[rank] + t * side.token_stride);
      if constexpr (Loads)
        words[k] = *token;
      else
        *token = cells[cell_of(i)];
    }
    if constexpr (Loads) {
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < thread_slots; ++k) cells[cell_of(thread.index() + k * block_threads)] = words[k];
    }
  }
};

/// A map that wraps around needs more registers.
template <class Map>
inline constexpr int resident_blocks<transpose_kernel<Map>> =
    map_traits<Map>::most_segments > 1 ? 2 : resident_blocks<void>;

}  // namespace jagged::detail
