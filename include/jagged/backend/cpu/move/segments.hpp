// A segment is some consecutive tokens of one sequence that come from consecutive tokens, or are all the fill.
//
//   [a b c] under roll{1}, padded to 5, is three segments: [c], [a b] and [. .].
#pragma once

#include <jagged/backend/cpu/move/bytes.hpp>
#include <jagged/layout/jobs.hpp>
#include <jagged/layout/maps.hpp>

namespace jagged::detail {

/// `count` tokens from `to_token` of the sequence at `to`, and their source. A `from_token` of `none` means the fill.
struct segment {
  address_t to;
  address_t from;
  index_t to_token;
  index_t from_token;
  index_t count;
};

/// The segments of tokens [begin, end) of one sequence. Once inlined, it lives in registers.
template <class Map>
struct segment_list {
  index_t t[map_traits<Map>::most_segments];
  index_t source[map_traits<Map>::most_segments];
  index_t count[map_traits<Map>::most_segments];

  JAGGED_DETAIL_INLINE segment_list(const Map& map, index_t begin, index_t end, index_t n) {
    int i = 0;
    map_traits<Map>::segments(map, begin, end, n, [&](index_t first, index_t from, index_t size) {
      t[i] = first;
      source[i] = from;
      count[i++] = size;
    });
  }
};

/// Whether vectors can reverse the order of rows of this size.
constexpr bool is_mirrored(index_t bytes) { return bytes <= 16 && (bytes & (bytes - 1)) == 0; }

/// What all the segments of a move share.
struct move_format {
  const move_job* job;
  index_t bytes;  // of a row's piece
  byte_stride to_stride;
  byte_stride from_stride;
  const index_t* to_steps;
  const index_t* from_steps;
  int direction;         // of the source tokens
  index_t sequence = 0;  // whose inner strides apply
  streaming stream = streaming::off;
  isa vectors;
  bool large;  // worth prefetching
  filler fill;

  move_format(const cpu& dev, const move_job& given, int way)
      : job(&given),
        bytes(given.row.bytes),
        to_stride(given.to.token_stride),
        from_stride(given.from.token_stride),
        to_steps(given.to.steps()),
        from_steps(given.from.steps()),
        direction(way),
        vectors(settings_of(dev).vectors),
        large(outgrows_cache(dev, given.to.slots * bytes)),
        fill(given.fill, given.fill_bytes) {
    if (!large || given.row.pieces > 1) return;
    const token_rows& to = given.to;
    const bool aligned =
        (bytes | to_stride | to.base | to.sequence_stride | to.own_bits) % 16 == 0 && !to.strides_vary();
    // Part of a packed layout has no ranks to walk by, so its rows are written far apart.
    const bool adjacent = (!to.indexed() || to.ranked()) && (to_stride == bytes || to.sequence_stride == bytes);
    stream = choose_streaming(dev, to.slots * bytes, aligned && adjacent && bytes >= cache_line);
  }

  /// Whether a row is a few moves, rather than a loop that is worth a prefetch.
  bool narrow() const { return bytes <= tuning::narrow_row_bytes && stream != streaming::all; }
  /// Whether each segment is one array in the destination.
  bool dense() const { return to_steps == nullptr && from_steps == nullptr && to_stride == bytes; }
  /// Whether a source of dense_segments.inc can write the segments.
  bool suits_vectors(bool rows) const {
    if (!dense()) return false;
    if (!rows) return bytes >= 4;
    return from_stride * direction == bytes || (from_stride * direction == -bytes && is_mirrored(bytes));
  }
  address_t to_address(const segment& s, index_t i = 0) const {
    return s.to + (to_steps != nullptr ? to_steps[s.to_token + i] : s.to_token + i) * to_stride;
  }
  address_t from_address(const segment& s, index_t i = 0) const {
    const index_t t = s.from_token + i * direction;
    return s.from + (from_steps != nullptr ? from_steps[t] : t) * from_stride;
  }
};

}  // namespace jagged::detail
