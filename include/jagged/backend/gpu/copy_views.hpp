// The primitive that copies many views at once on a GPU, in one launch.
#pragma once

#include <jagged/backend/gpu/row_kernels.hpp>
#include <jagged/core/raw_view.hpp>

namespace jagged::detail {

/// The widest access, up to 16 bytes, to which every address of a copy is aligned.
JAGGED_HOST_DEVICE inline index_t widest_word(const view_copy& c) {
  index_t bits = size_of<word16> | c.to.element | c.to.address | c.from.address;
  for (int axis = 0; axis < c.to.ndim; ++axis) bits |= c.to.strides[axis] | c.from.strides[axis];
  return bits & -bits;
}

/// A copy's `before` counts tiles of `tile_words` words.
struct copy_views_kernel {
  using shared = no_shared;

  view_copy few[argument_copies];
  const view_copy* many;
  index_t count;
  index_t tiles;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    const view_copy* const copies = many != nullptr ? many : few;
    for (index_t tile = thread.block(); tile < tiles; tile += thread.blocks()) {
      const view_copy& c = copies[partition_point(1, count, [&](index_t k) { return copies[k].before <= tile; }) - 1];
      const index_t word = widest_word(c);
      if (word == size_of<word16>) {
        move_tile<word16>(thread, c, tile - c.before);
      } else {
        with_word(word, [&](auto each) { move_tile<decltype(each)>(thread, c, tile - c.before); });
      }
    }
  }

  template <class Word, class Thread>
  static JAGGED_DETAIL_DEVICE void move_tile(const Thread& thread, const view_copy& c, index_t tile) {
    const index_t element_words = c.to.element / size_of<Word>;
    const index_t first = tile * tile_words;
    const auto words = static_cast<int>(min(c.bytes() / size_of<Word> - first, tile_words));
    const index_t to = c.to.address;
    const index_t from = c.from.address;
    if (c.to.ndim == 0) {
      return move_words<Word>(thread, words, [&](int i, index_t& address) {
        address = to + (first + i) * size_of<Word>;
        return from == 0 ? Word{} : pointer_to<const Word>(from)[first + i];
      });
    }
    if (c.to.ndim == 1 && from != 0 && element_words <= INT32_MAX / 2) {  // rows apart, with 32-bit division
      const index_t row = first / element_words;
      const auto skipped = static_cast<int>(first - row * element_words);
      const auto row_words = static_cast<int>(element_words);
      return move_words<Word>(thread, words, [&](int i, index_t& address) {
        const index_t element = row + (skipped + i) / row_words;
        const int word = (skipped + i) % row_words;
        address = to + element * c.to.strides[0] + word * size_of<Word>;
        return pointer_to<const Word>(from + element * c.from.strides[0])[word];
      });
    }
    for (int i = thread.index(); i < words; i += block_threads) {
      const index_t element = (first + i) / element_words;
      const index_t word = first + i - element * element_words;
      pointer_to<Word>(to + c.to.offset(element))[word] =
          from == 0 ? Word{} : pointer_to<const Word>(from + c.from.offset(element))[word];
    }
  }
};

template <class Runtime>
void copy_views(const gpu<Runtime>& dev, view_copy* copies, index_t count) {
  copy_views_kernel kernel{{}, nullptr, count, 0};
  for (index_t k = 0; k < count; ++k) {
    copies[k].before = kernel.tiles;
    kernel.tiles += divide_up(copies[k].bytes() / widest_word(copies[k]), tile_words);
    if (k < argument_copies) kernel.few[k] = copies[k];
  }
  const index_t uploaded = count > argument_copies ? count : 0;
  const scratch<view_copy> many(dev, uploaded);
  transfer(dev, many.data(), copies, uploaded * size_of<view_copy>);
  kernel.many = many.data();
  launch(dev, kernel.tiles, kernel);
}

}  // namespace jagged::detail
