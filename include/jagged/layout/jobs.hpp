// What the primitives are given: the rows of their operands, without types.
#pragma once

#include <jagged/core/raw_view.hpp>
#include <jagged/layout/chunks.hpp>
#include <jagged/layout/rows.hpp>

namespace jagged::detail {

/// A row has `pieces` pieces of `bytes` contiguous bytes, arranged along its first `axes` axes.
struct row_shape {
  index_t bytes = 0;
  index_t pieces = 1;
  int axes = 0;
  index_t extents[max_ndim] = {};

  JAGGED_HOST_DEVICE row_shape() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`

  /// How far piece `piece` of a row with these strides lies from the row's address. Only `counted` axes have strides.
  JAGGED_HOST_DEVICE byte_stride offset(const byte_stride* strides, index_t piece, int counted = max_ndim) const {
    byte_stride total = 0;
    for (int axis = axes - 1; axis > 0; --axis) {
      if (axis < counted) total += piece % extents[axis] * strides[axis];
      piece /= extents[axis];
    }
    return axes > 0 && counted > 0 ? total + piece * strides[0] : 0;
  }
  JAGGED_HOST_DEVICE byte_stride offset(const token_rows& side, index_t b, index_t piece,
                                        int counted = max_ndim) const {
    return offset(side.inner_strides_of(b), piece, counted);
  }
};

/// A row of one piece.
inline row_shape number_row(index_t bytes) {
  row_shape row;
  row.bytes = bytes;
  return row;
}

/// What a move writes: the bytes at each source address, or that address itself as an integer of `row.bytes` bytes.
enum class payload { rows, numbers };

/// The kernels that a move compiles. Each set also serves the jobs of those before it.
enum class move_set {
  elements,  // both sides are strided, and a row is one element of 1, 2, 4, 8 or 16 bytes
  strided,   // both sides are strided
  general,
};

constexpr move_set move_set_for(reach_set allowed, index_t element_bytes) {
  if ((allowed & ~reach_columns) != 0) return move_set::general;
  return allowed == 0 && 16 % element_bytes == 0 ? move_set::elements : move_set::strided;
}

/// How mapped lengths relate to the destination's.
struct length_fit {
  bool uneven = false;     // they may differ,
  bool keep_last = false;  // and are then lined up at their last tokens
};

/// The argument of `move_rows` and `gather_rows`. Every slot of `to` is written once, from a source or with the fill.
struct move_job {
  token_rows to;
  token_rows from;
  row_shape row;
  const void* fill;  // one element, in host memory
  index_t fill_bytes;
  length_fit fit;
};

/// Destination tokens [begin, end) of a sequence come from mapped tokens [begin + shift, end + shift).
struct placement {
  index_t begin;
  index_t end;
  index_t shift;
};

JAGGED_HOST_DEVICE inline placement place(bool keep_last, index_t room, index_t mapped) {
  const index_t kept = clamp(mapped, 0, room);
  return keep_last ? placement{room - kept, room, max(mapped, 0) - room} : placement{0, kept, 0};
}

/// The token of source sequence b that lands on token t of the destination, or `none`.
template <class Map>
JAGGED_HOST_DEVICE index_t source_token(const move_job& job, const Map& map, index_t b, index_t t) {
  const index_t n = job.from.length(b);
  const placement p = place(job.fit.keep_last, job.to.length(b), map.length(n));
  if (t < p.begin || t >= p.end) return none;
  const index_t source = map.source(t + p.shift, n);
  return outside(source, n) ? none : source;
}

/// The argument of `run_column_op`. `row.bytes` counts the elements of a piece, which are adjacent in all three.
/// An operand with one row for each sequence has a token stride of 0.
struct column_job {
  token_rows x;
  token_rows y;
  token_rows out;
  row_shape row;
  index_t total;          // at least the number of tokens
  int y_axes = max_ndim;  // weights have only this many of the row's axes

  JAGGED_HOST_DEVICE index_t count() const { return x.count; }
  JAGGED_HOST_DEVICE index_t length(index_t b) const { return x.length(b); }
  JAGGED_HOST_DEVICE index_t columns() const { return row.bytes; }
  JAGGED_HOST_DEVICE index_t row_elements() const { return row.pieces * row.bytes; }
  /// One piece of the rows of sequence b in one of the three.
  JAGGED_HOST_DEVICE row_cursor cursor(const token_rows& side, index_t b, index_t piece, int axes = max_ndim) const {
    return side.cursor(b, row.offset(side, b, piece, axes));
  }
};

/// The argument of `scatter_rows`. Both views are `[rows, ...]`, and `row.bytes` counts elements.
struct scatter_job {
  raw_view from;
  raw_view to;
  row_shape row;
  index_t weights;
  index_t weight_stride;
};

/// The argument of `sort_sequences`. Result i of sequence b goes to token i of `values` and of `positions`, unless
/// their elements have 0 bytes.
struct sort_job {
  token_rows x;
  index_t total;  // at least the number of tokens
  bool descending;
  token_rows values{};
  index_t value_bytes = 0;
  token_rows positions{};
  index_t position_bytes = 0;
  index_t keep = index_max;    // the most results for a sequence
  const void* fill = nullptr;  // on the host. If not null, there are always `keep`, ending in this and `none`

  sort_job(const token_rows& rows, index_t tokens, bool falling) : x(rows), total(tokens), descending(falling) {}
};

}  // namespace jagged::detail
