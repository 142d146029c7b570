// Load-balanced expand: a block finds the segment of each item in a tile, at the same cost for any mix of lengths.
// Each segment that starts in the tile marks its first item, and a running maximum spreads the marks.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>

namespace jagged::detail {

struct tile_owners {
  index_t marks[tile_slots + block_threads];  // a spare entry for each thread avoids bank conflicts
  index_t warp_maxima[block_warps];

  JAGGED_DETAIL_DEVICE index_t& operator[](int i) { return marks[i + i / thread_slots]; }
};

template <class Thread>
JAGGED_DETAIL_DEVICE void mark_segments(const Thread& thread, tile_owners& owners, const index_t* offsets,
                                        index_t count, index_t first, index_t begin, index_t end) {
  constexpr int round = block_threads * loads_in_flight;
  for (index_t next = first + 1; next < count && offsets[next] < end;) {
    for (int k = 0; k < loads_in_flight; ++k) {
      const index_t b = next + k * block_threads + thread.index();
      if (b >= count) continue;
      const index_t start = offsets[b];
      if (start < end && offsets[b + 1] > start) owners[static_cast<int>(start - begin)] = b;
    }
    const index_t start = offsets[next];
    next += round;
    // A whole round of empty segments suggests many more, which a search skips.
    if (next < count && offsets[next] == start)
      next = gallop(next, count, [&](index_t b) { return offsets[b + 1] == start; });
  }
}

/// Sets `owners[i - begin]` to the segment of each item i in [begin, end), a tile or less, and ends with a barrier.
/// Segment `first` holds item `begin` or the one before it. No thread may still be reading `owners`.
template <class Thread>
JAGGED_DETAIL_DEVICE void expand_tile(const Thread& thread, tile_owners& owners, const index_t* offsets, index_t count,
                                      index_t first, index_t begin, index_t end) {
  const int mine = thread.index() * thread_slots;
  const int lane = thread.index() % warp_threads;
  const int warp = thread.index() / warp_threads;
  for (int k = 0; k < thread_slots; ++k) owners[mine + k] = first;
  thread.barrier();
  mark_segments(thread, owners, offsets, count, first, begin, end);
  thread.barrier();

  index_t through_mine = first;
  for (int k = 0; k < thread_slots; ++k) through_mine = max(through_mine, owners[mine + k]);
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    through_mine = max(through_mine, thread.shuffle(through_mine, lane >= distance ? lane - distance : lane));
  }
  if (lane == warp_threads - 1) owners.warp_maxima[warp] = through_mine;
  const index_t through_previous = thread.shuffle(through_mine, lane > 0 ? lane - 1 : 0);
  thread.barrier();

  index_t running = lane > 0 ? through_previous : first;
  for (int w = 0; w < warp; ++w) running = max(running, owners.warp_maxima[w]);
  for (int k = 0; k < thread_slots; ++k) owners[mine + k] = running = max(running, owners[mine + k]);
  thread.barrier();
}

template <class F>
struct token_kernel {
  using shared = tile_owners;

  index_t count;
  const index_t* offsets;
  F f;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& owners) const {
    const block_share tiles(thread, divide_up(offsets[count], tile_slots));
    index_t segment = segment_of(offsets, count, tiles.begin * tile_slots);
    for (index_t begin = tiles.begin * tile_slots; begin < tiles.end * tile_slots; begin += tile_slots) {
      const int size = static_cast<int>(min(tile_slots, offsets[count] - begin));
      expand_tile(thread, owners, offsets, count, segment, begin, begin + size);
      segment = owners[size - 1];
      for (int i = thread.index(); i < size; i += block_threads) {
        const index_t t = begin + i - offsets[owners[i]];
        f(owners[i], t, t + 1);
      }
      thread.barrier();
    }
  }
};

template <class Runtime, class F>
void for_each_segment(const gpu<Runtime>& dev, index_t count, const index_t* offsets, index_t total, const F& f,
                      index_t /*token_bytes*/ = 0) {
  if (count > 0) launch(dev, divide_up(total, tile_slots), token_kernel<F>{count, offsets, f});
}

template <class Runtime, class F>
void for_each_whole(const gpu<Runtime>& dev, index_t count, const index_t* /*offsets*/, const F& f,
                    index_t /*token_bytes*/) {
  for_each_index(dev, count, f);
}

}  // namespace jagged::detail
