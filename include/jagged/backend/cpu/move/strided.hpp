// Copies of rows that lie apart: the kernels that batches and plain views share. Wide rows are listed, and narrow ones
// go as planes of two axes.
//
//   Transposing [100, 40] floats in tiles of 32 by 32 takes eight tiles, whose lines stay in the cache.
#pragma once

#include <jagged/backend/cpu/move/row_copiers.hpp>
#include <jagged/backend/cpu/move/segments.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/dense_segments.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Wide rows in no useful order: their addresses are listed first, so that each copy can prefetch a later row.
class listed_rows {
 public:
  listed_rows(index_t bytes, isa vectors, streaming stream, bool large)
      : bytes_(bytes), vectors_(vectors), stream_(stream), large_(large) {}
  explicit listed_rows(const move_format& f) : listed_rows(f.bytes, f.vectors, f.stream, f.large) {}

  JAGGED_DETAIL_INLINE void add(address_t to, address_t from) {
    to_[count_] = to;
    from_[count_] = from;
    if (++count_ == capacity) flush();
  }

  JAGGED_DETAIL_NOINLINE void flush() {
    const index_t count = std::exchange(count_, 0);
    const index_t bytes = bytes_;
    const index_t lookahead = divide_up(tuning::listed_bytes_ahead, bytes);
    if (!streams(stream_, bytes, true)) {
      return JAGGED_DETAIL_DISPATCH(vectors_, copy_listed(to_, from_, count, bytes, large_ ? lookahead : 0));
    }
    for (index_t i = 0; i < min(lookahead, count); ++i) {
      for (index_t at = 0; at < min(bytes, tuning::prefetched_row_bytes); at += cache_line) prefetch(from_[i] + at);
    }
    for (index_t i = 0; i < count; ++i) {
      const index_t later = min(i + lookahead, count - 1);
      prefetch(from_[later] + bytes - 1);
      if (stream_ == streaming::lines && to_[later] % cache_line != 0) prefetch(to_[later]);
      if (stream_ == streaming::lines && (to_[later] + bytes) % cache_line != 0) prefetch(to_[later] + bytes - 1);
      stream_copy(stream_, to_[i], from_[i], bytes, from_[later]);
    }
  }

 private:
  static constexpr index_t capacity = tuning::queued_segments;

  index_t bytes_;
  isa vectors_;
  streaming stream_;
  bool large_;
  index_t count_ = 0;
  address_t to_[capacity];
  address_t from_[capacity];
};

/// Two axes of a strided copy.
struct plane {
  address_t to;
  address_t from;
  index_t rows;
  byte_stride to_row;
  byte_stride from_row;
  index_t columns;
  byte_stride to_column;
  byte_stride from_column;

  plane transposed() const { return {to, from, columns, to_column, from_column, rows, to_row, from_row}; }
  /// At most `height` by `width` elements from (i, j).
  plane tile(index_t i, index_t j, index_t height, index_t width) const {
    return {to + i * to_row + j * to_column,
            from + i * from_row + j * from_column,
            min(height, rows - i),
            to_row,
            from_row,
            min(width, columns - j),
            to_column,
            from_column};
  }
};

template <class Copy>
JAGGED_DETAIL_NOINLINE void copy_tile(const plane& given, const Copy copy) {
  const plane p = given;
  for (index_t i = 0; i < p.rows; ++i) {
    address_t to = p.to + i * p.to_row;
    address_t from = p.from + i * p.from_row;
    for (index_t left = p.columns >> 1; left > 0; --left, to += 2 * p.to_column, from += 2 * p.from_column) {
      copy(to, from);
      copy(to + p.to_column, from + p.from_column);
    }
    if ((p.columns & 1) != 0) copy(to, from);
  }
}

/// Copies a plane of elements of at most 64 bytes. A transpose goes in tiles, and so do short rows, which are then
/// copied a column at a time.
JAGGED_DETAIL_NOINLINE inline void copy_plane(plane p, index_t bytes, isa vectors) {
  constexpr index_t side = tuning::plane_tile;
  if (p.columns == 1 || (p.rows > 1 && magnitude(p.to_row) < magnitude(p.to_column))) p = p.transposed();
  if (p.to_column == bytes && p.from_column == -bytes && is_mirrored(bytes) &&
      p.columns >= tuning::least_plane_columns) {
    return JAGGED_DETAIL_DISPATCH(vectors, mirror_plane(p, bytes));
  }
  const bool turned = p.columns < tuning::least_plane_columns && p.rows > p.columns;
  const bool transposes = magnitude(p.from_row) < magnitude(p.from_column);
  const index_t height = turned || transposes ? side : p.rows;
  const index_t width = transposes && p.rows > 1 ? side : p.columns;
  for (index_t i = 0; i < p.rows; i += height) {
    for (index_t j = 0; j < p.columns; j += width) {
      const plane tile = turned ? p.tile(i, j, height, width).transposed() : p.tile(i, j, height, width);
      with_narrow_copier(bytes, [&](auto copy) { copy_tile(tile, copy); });
    }
  }
}

}  // namespace jagged::detail
