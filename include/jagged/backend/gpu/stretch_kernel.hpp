// Rows of one word, where both sides are evenly spaced within a sequence and the destination throughout. The address
// formula then runs once for each stretch of tokens, and a slot only adds its place in the tile.
#pragma once

#include <jagged/backend/gpu/row_kernels.hpp>
#include <jagged/layout/maps.hpp>

namespace jagged::detail {

template <class Map>
inline constexpr bool moves_in_stretches = map_traits<Map>::most_segments == 1 || std::is_same_v<Map, roll>;

inline bool moves_evenly(const move_job& job) {
  const token_rows& to = job.to;
  return (to.padded() ? to.sequence_stride == to.width * to.token_stride : to.abutting) && job.from.strided() &&
         !job.from.strides_vary();
}

template <payload What, class Map>
struct stretch_kernel {
  using shared = tile_records;  // the address that a stretch's source would have at the tile's first slot

  static constexpr index_t filled = INT64_MIN;

  move_job job;
  Map map;
  std::uint64_t fill;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& sources) const {
    const token_rows& to = job.to;
    const segment_bounds bounds{to.offsets, to.count, to.width};
    const address_t origin = to.padded() ? to.base : to.origin(0);
    for_each_tile(thread, bounds(to.count), [&](index_t begin, index_t end, bool follows) {
      expand_tile(thread, sources, bounds, begin, end, follows, [&](index_t b, index_t start, int low, int high) {
        mark_sequence(thread, sources, b, start - begin, low, high);
      });
      with_word(job.row.bytes, [&](auto word) {
        move_tile<decltype(word)>(thread, sources, origin + begin * to.token_stride, static_cast<int>(end - begin));
      });
    });
  }

  /// Marks slots [low, high) of the tile, which belong to sequence b. Its first slot is `start`, which may be before.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void mark_sequence(const Thread& thread, shared& sources, index_t b, index_t start, int low,
                                          int high) const {
    const auto within = [&](index_t slot) { return slot < low ? low : slot < high ? static_cast<int>(slot) : high; };
    const index_t n = job.from.length(b);
    index_t token_zero = start;  // the slot of mapped token 0
    int begin = low;
    int end = high;
    if (job.to.padded() || job.fit.uneven) {
      const index_t room = job.to.length(b);
      const placement p = place(job.fit.keep_last, room, map.length(n));
      start += job.to.lead(room);
      token_zero = start - p.shift;
      begin = within(start + p.begin);
      end = within(start + p.end);
      if (low < begin) sources.mark(thread, low, begin, filled);
      if (end < high) sources.mark(thread, end, high, filled);
    }
    const auto mark_tokens = [&](int from, int to) {
      if (from >= to) return;
      const index_t source = map.source(from - token_zero, n) - map_traits<Map>::direction * from;
      sources.mark(thread, from, to, job.from.origin(b) + source * job.from.token_stride);
    };
    if constexpr (std::is_same_v<Map, roll>) {
      const int seam = static_cast<int>(clamp(token_zero + wrap(map.shift, max(n, 1)), begin, end));
      mark_tokens(begin, seam);
      begin = seam;
    }
    mark_tokens(begin, end);
  }

  template <class Word, class Thread>
  JAGGED_DETAIL_DEVICE void move_tile(const Thread& thread, const shared& sources, address_t origin, int size) const {
    const index_t step = map_traits<Map>::direction * job.from.token_stride;
    index_t from = thread.index() * step;
    index_t to = origin + thread.index() * job.to.token_stride;
    Word words[thread_slots];
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < thread_slots; ++k, from += block_threads * step) {
      const int i = thread.index() + k * block_threads;
      const index_t source = i < size ? sources[i] : filled;
      words[k] = static_cast<Word>(fill);
      if (source != filled)
        words[k] = What == payload::numbers ? static_cast<Word>(source + from) : *pointer_to<const Word>(source + from);
    }
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < thread_slots; ++k, to += block_threads * job.to.token_stride) {
      if (thread.index() + k * block_threads < size) *pointer_to<Word>(to) = words[k];
    }
  }
};

}  // namespace jagged::detail
