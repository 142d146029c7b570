// Where the operands of a computation are, and how long sequences are cut into chunks.
#pragma once

#include <jagged/core/raw_view.hpp>
#include <jagged/layout/addressing.hpp>

namespace jagged::detail {

/// The addresses of one piece of the rows of one sequence.
struct token_cursor {
  index_t origin;
  index_t stride;
  const index_t* steps;
  int pick_bytes;
  index_t table;
  index_t table_stride;

  JAGGED_HOST_DEVICE index_t operator()(index_t t) const {
    const index_t address = origin + (steps != nullptr ? steps[t] : t) * stride;
    if (pick_bytes == 0) return address;
    return table + table_stride * (pick_bytes == 4 ? *pointer_to<const std::uint32_t>(address)
                                                   : *pointer_to<const index_t>(address));
  }
};

/// Each token's row is at its address or, with `pick_bytes`, is the row of a table that the index there names.
struct token_rows {
  addressing at;
  int pick_bytes = 0;
  index_t table = 0;
  index_t table_stride = 0;
  index_t table_end = INT64_MIN;  // if the table is contiguous: its end
  index_t table_inner[max_ndim] = {};
  row_shape row{};  // of which only the axes of its pieces matter here

  JAGGED_HOST_DEVICE token_rows() {}  // NOLINT(modernize-use-equals-default): as for `addressing`
  token_rows(const addressing& addresses) : at(addresses) {}

  JAGGED_HOST_DEVICE token_cursor cursor(index_t b, index_t piece = 0) const {
    const index_t offset = pick_bytes == 0 ? row.offset(at, b, piece) : row.offset(table_inner, piece);
    return {at.origin(b) + (pick_bytes == 0 ? offset : 0),
            at.token_stride_of(b),
            at.step_offsets + at.first(b),
            pick_bytes,
            table + offset,
            table_stride};
  }

  /// Whether each sequence is one array of elements of `bytes` bytes.
  bool is_dense(index_t bytes) const {
    return pick_bytes == 0 && !at.by_step() && !at.strides_vary() && at.token_stride == bytes;
  }
};

/// The argument of `run_column_op`. A row has `pieces` pieces of `columns` elements that are adjacent in all three.
/// An operand with one row for each sequence has a token stride of 0.
struct column_job {
  token_rows x;
  token_rows y;
  token_rows out;
  index_t pieces;
  index_t columns;
  index_t total;                  // at least the number of tokens
  index_t pieces_per_weight = 1;  // in a weighted reduction, piece p of x has the weight at piece p / this of y

  JAGGED_HOST_DEVICE index_t count() const { return x.at.count; }
  JAGGED_HOST_DEVICE index_t length(index_t b) const { return x.at.length(b); }
  JAGGED_HOST_DEVICE index_t row_elements() const { return pieces * columns; }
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

/// The last of `count` segments that starts at or before item i; so the one that holds i, if any does.
JAGGED_HOST_DEVICE inline index_t segment_of(const index_t* offsets, index_t count, index_t i) {
  return partition_point(1, count, [&](index_t b) { return offsets[b] <= i; }) - 1;
}

/// Cuts long sequences into chunks of `size` tokens, counted from each sequence's own start, so that rounding does not
/// depend on the thread count.
///
/// A chunk's scratch slot needs no prefix sum. At most two chunks start in any window w of `size` tokens: a later chunk
/// (slot 2w) and a sequence's first (slot 2w + 1).
///
///   size 4, lengths [2, 9]: sequence 1's chunks start at tokens 2, 6, 10, and use slots 1, 2, 4.
struct chunking {
  const index_t* offsets;
  index_t count;
  index_t size;

  struct chunk {
    index_t sequence;  // `none` if the slot is unused
    index_t number;
  };

  JAGGED_HOST_DEVICE index_t chunks(index_t b) const { return divide_up(offsets[b + 1] - offsets[b], size); }
  JAGGED_HOST_DEVICE index_t slot(index_t b, index_t number) const {
    return 2 * (offsets[b] / size + number) + (number == 0);
  }

  JAGGED_HOST_DEVICE chunk in_slot(index_t slot) const {
    // A first chunk covers the last token of its window, and a later one's sequence covers the first.
    const index_t window = slot / 2;
    const bool is_first = slot % 2 == 1;
    const index_t token = window * size + (is_first ? size - 1 : 0);
    if (token >= offsets[count]) return {none, 0};
    const index_t b = segment_of(offsets, count, token);
    const index_t number = window - offsets[b] / size;
    return {(number == 0) == is_first && chunks(b) > max(number, 1) ? b : none, number};
  }
};

}  // namespace jagged::detail
