// Load-balanced expand: a block finds the segment of each slot in a tile, at the same cost for any mix of lengths.
// Each segment sets the bit of its first slot and leaves a record there, and a slot looks for the nearest bit behind
// it.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>

namespace jagged::detail {

/// The first slot of each of `count` segments, and their end: running lengths, or multiples of a width.
struct segment_bounds {
  const index_t* offsets;
  index_t count;
  index_t width = none;

  JAGGED_DETAIL_DEVICE index_t operator()(index_t b) const { return width == none ? offsets[b] : b * width; }
};

/// The last b below `count` with `rising(b) <= i`, where 0 is one. A whole warp calls it, and probes 32 places at a
/// time, since each round waits for memory.
template <class Thread, class Rising>
JAGGED_DETAIL_DEVICE index_t warp_search(const Thread& thread, index_t count, const Rising& rising, index_t i) {
  const int lane = thread.index() % warp_threads;
  index_t low = 0;
  for (int shift = highest_bit(static_cast<std::uint64_t>(count - 1) | 1) / 5 * 5; shift >= 0; shift -= 5) {
    const index_t probe = low + (index_t{lane} << shift);
    low += index_t{thread.votes(probe < count && rising(probe) <= i) - 1} << shift;
  }
  return low;
}

/// A record for each slot of a tile, which stretches of slots share.
struct tile_records {
  static constexpr int words = tile_slots / 32;

  index_t at_start[tile_slots];
  std::uint32_t starts[words];
  int carried[words];  // the start of the stretch that reaches into each word
  index_t first;       // the segment of this tile's first slot, or of the slot before it
  index_t last;        // the segment of its last slot

  /// Gives `record` to slots [from, to) of the tile, which are not empty.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void mark(const Thread& thread, int from, int to, index_t record) {
    at_start[from] = record;
    thread.atomic_or(&starts[from >> 5], std::uint32_t{1} << (from & 31));
    JAGGED_DETAIL_NO_UNROLL
    for (int word = (from >> 5) + 1; word * 32 < to; ++word) carried[word] = from;
  }

  JAGGED_DETAIL_DEVICE index_t operator[](int i) const {
    const std::uint32_t behind = starts[i >> 5] & (UINT32_MAX >> (31 - (i & 31)));
    return at_start[behind != 0 ? (i & ~31) + highest_bit(behind) : carried[i >> 5]];
  }
};

/// Calls `visit(b, start, from, to)`, on some thread, for each segment b that has slots in the tile [begin, end). It
/// starts at slot `start`, and must mark [from, to) of the tile. `follows` says that the block's last tile ended at
/// `begin`. Ends with a barrier. No thread may still be reading `records`.
template <class Thread, class Visit>
JAGGED_DETAIL_DEVICE void expand_tile(const Thread& thread, tile_records& records, const segment_bounds& bounds,
                                      index_t begin, index_t end, bool follows, const Visit& visit) {
  if (thread.index() < warp_threads) {
    const index_t first = follows                ? records.last
                          : bounds.width != none ? begin / bounds.width
                                                 : warp_search(thread, bounds.count, bounds, begin);
    if (thread.index() == 0) records.first = first;
    for (int word = thread.index(); word < tile_records::words; word += warp_threads) records.starts[word] = 0;
  }
  thread.barrier();
  JAGGED_DETAIL_NO_UNROLL
  for (index_t b = records.first + thread.index(); b < bounds.count; b += block_threads) {
    const index_t start = bounds(b);
    if (start >= end) break;
    const index_t stop = bounds(b + 1);
    if (stop > start && stop > begin) {
      visit(b, start, start > begin ? static_cast<int>(start - begin) : 0,
            static_cast<int>((stop < end ? stop : end) - begin));
      if (stop >= end) records.last = b;
    } else if (b + block_threads < bounds.count && bounds(b + block_threads) == start) {
      // A whole round of empty segments suggests many more, which a search skips.
      const auto empty_through = [&](index_t round) { return bounds(b + round * block_threads + 1) == start; };
      b += (gallop(1, (bounds.count - 1 - b) / block_threads + 1, empty_through) - 1) * block_threads;
    }
  }
  thread.barrier();
}

/// Records each slot's segment.
template <class Thread>
JAGGED_DETAIL_DEVICE void expand_tile(const Thread& thread, tile_records& owners, const segment_bounds& bounds,
                                      index_t begin, index_t end, bool follows) {
  expand_tile(thread, owners, bounds, begin, end, follows,
              [&](index_t b, index_t /*start*/, int from, int to) { owners.mark(thread, from, to, b); });
}

/// Calls `use(begin, end, follows)` for a block's share of the tiles of `slots` slots, with a barrier after each.
template <class Thread, class Use>
JAGGED_DETAIL_DEVICE void for_each_tile(const Thread& thread, index_t slots, const Use& use) {
  const block_share tiles(thread, (slots + tile_slots - 1) >> tile_slot_bits);
  for (index_t tile = tiles.begin; tile < tiles.end; ++tile) {
    use(tile * tile_slots, min((tile + 1) * tile_slots, slots), tile > tiles.begin);
    thread.barrier();
  }
}

template <class F>
struct token_kernel {
  using shared = tile_records;

  index_t count;
  const index_t* offsets;
  F f;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& owners) const {
    for_each_tile(thread, offsets[count], [&](index_t begin, index_t end, bool follows) {
      expand_tile(thread, owners, {offsets, count}, begin, end, follows);
      for (int i = thread.index(); i < static_cast<int>(end - begin); i += block_threads) {
        const index_t b = owners[i];
        const index_t t = begin + i - offsets[b];
        f(b, t, t + 1);
      }
    });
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
