// Finding a token's sequence, and cutting long sequences into chunks.
#pragma once

#include <jagged/core/config.hpp>

namespace jagged::detail {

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
