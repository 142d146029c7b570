// Narrow rows between a packed layout and one whose tokens are adjacent. Each side is coalesced only along its own
// axis, so tiles of ranks by steps pass through shared memory.
#pragma once

#include <jagged/backend/gpu/row_kernels.hpp>

namespace jagged::detail {

/// Ranks are grouped as 1, 1, 2, 4, ... up to `tile_ranks`, so that a few long sequences still fill their tiles.
struct rank_block {
  index_t first;
  int bits;

  JAGGED_DETAIL_DEVICE explicit rank_block(index_t rank)
      : bits(static_cast<int>(clamp(bit_width(rank) - 1, 0, tile_rank_bits))) {
    first = rank >> bits << bits;
  }
  JAGGED_DETAIL_DEVICE int ranks() const { return 1 << bits; }
  JAGGED_DETAIL_DEVICE int steps() const { return tile_slots >> bits; }
};

/// For even lengths, a map made of segments, and no padding to write.
template <class Map>
struct transpose_kernel {
  struct shared {
    std::uint64_t cells[tile_slots + tile_ranks];  // a spare one for each rank avoids bank conflicts
    index_t to[tile_ranks];
    index_t from[tile_ranks];
    index_t source_lengths[tile_ranks];
  };

  move_job job;
  Map map;

  /// Blocks share the tokens evenly. A group's tiles count as spread over its tokens, so no list of them is needed.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    const addressing& packed = job.to.by_step() ? job.to : job.from;
    const index_t* offsets = packed.sorted_offsets;
    const block_share tokens(thread, offsets[packed.count]);
    if (tokens.begin == tokens.end) return;
    for (rank_block group(segment_of(offsets, packed.count, tokens.begin));
         group.first < packed.count && offsets[group.first] < tokens.end;
         group = rank_block(group.first + group.ranks())) {
      const int ranks = static_cast<int>(min(group.ranks(), packed.count - group.first));
      const index_t start = offsets[group.first];
      const index_t tiles = divide_up(offsets[group.first + 1] - start, group.steps());
      const index_t spacing = (offsets[group.first + ranks] - start) / tiles;
      const index_t begin = divide_up(max(tokens.begin - start, 0), spacing);
      const index_t end = min(tiles, divide_up(tokens.end - start, spacing));
      if (begin >= end) continue;
      if (thread.index() < ranks) {
        const index_t b = packed.sorted[group.first + thread.index()];
        memory.to[thread.index()] = job.to.origin(b);
        memory.from[thread.index()] = job.from.origin(b);
        memory.source_lengths[thread.index()] = job.from.length(b);
      }
      thread.barrier();
      for (index_t tile = begin; tile < end; ++tile) {
        with_word(job.row.bytes,
                  [&](auto word) { move_tile<decltype(word)>(thread, memory, group, ranks, tile * group.steps()); });
      }
    }
  }

  struct token {
    int rank;
    int cell;
    index_t t;
    bool exists;
  };

  /// Token i of a tile. Neighbouring threads take neighbouring ranks, or else neighbouring steps.
  JAGGED_DETAIL_DEVICE token token_at(const shared& memory, const rank_block& group, int ranks, index_t first_step,
                                      bool by_rank, int i) const {
    const int rank = by_rank ? i & (group.ranks() - 1) : i >> (tile_slot_bits - group.bits);
    const int step = by_rank ? i >> group.bits : i & (group.steps() - 1);
    const index_t t = first_step + step;
    return {rank, rank * (group.steps() + 1) + step, t, rank < ranks && t < map.length(memory.source_lengths[rank])};
  }

  template <class Word, class Thread>
  JAGGED_DETAIL_DEVICE void move_tile(const Thread& thread, shared& memory, const rank_block& group, int ranks,
                                      index_t first_step) const {
    const bool to_packed = job.to.by_step();
    JAGGED_DETAIL_NO_UNROLL
    for (int first = thread.index(); first < tile_slots; first += block_threads * loads_in_flight) {
      Word words[loads_in_flight] = {};
      int cells[loads_in_flight];
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) {
        const token at = token_at(memory, group, ranks, first_step, !to_packed, first + k * block_threads);
        cells[k] = at.cell;
        if (!at.exists) continue;
        const index_t source = map.source(at.t, memory.source_lengths[at.rank]);
        words[k] = *pointer_to<const Word>(memory.from[at.rank] + job.from.step(source) * job.from.token_stride);
      }
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) memory.cells[cells[k]] = words[k];
    }
    thread.barrier();
    JAGGED_DETAIL_NO_UNROLL
    for (int i = thread.index(); i < tile_slots; i += block_threads) {
      const token at = token_at(memory, group, ranks, first_step, to_packed, i);
      if (at.exists)
        *pointer_to<Word>(memory.to[at.rank] + job.to.step(at.t) * job.to.token_stride) =
            static_cast<Word>(memory.cells[at.cell]);
    }
    thread.barrier();
  }
};

}  // namespace jagged::detail
