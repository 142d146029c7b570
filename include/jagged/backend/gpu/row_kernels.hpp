// Kernels that write each slot of a slot map: its source's row, or its source's number.
#pragma once

#include <jagged/backend/gpu/slot_maps.hpp>

namespace jagged::detail {

struct alignas(16) word16 {
  std::uint64_t low;
  std::uint64_t high;
};

/// The fill, repeated over `period` bytes, which the word size divides.
struct device_fill {
  word16 small;
  const char* large;  // in device memory, if the element's size does not divide 16
  index_t period;

  template <class Word>
  JAGGED_DETAIL_DEVICE Word at(index_t offset) const {
    const char* bytes =
        large != nullptr ? large + offset % period : reinterpret_cast<const char*>(&small) + (offset & 15);
    return *reinterpret_cast<const Word*>(bytes);
  }
};

/// Calls `use(Word{})` with the unsigned type of `bytes` bytes. A branch that a whole grid takes alike costs nothing,
/// whereas a kernel for each size would take five times as long to compile.
template <class Use>
JAGGED_DETAIL_DEVICE void with_word(index_t bytes, const Use& use) {
  switch (bytes) {
    case 1: return use(std::uint8_t{});
    case 2: return use(std::uint16_t{});
    case 4: return use(std::uint32_t{});
    default: return use(std::uint64_t{});
  }
}

/// For each i < count, stores `load(i, to)` at the address `to` that it sets, with several loads in flight.
template <class Word, class Thread, class Load>
JAGGED_DETAIL_DEVICE void move_words(const Thread& thread, int count, const Load& load) {
  for (int first = thread.index(); first < count; first += block_threads * loads_in_flight) {
    Word words[loads_in_flight] = {};
    index_t to[loads_in_flight] = {};
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      if (first + k * block_threads < count) words[k] = load(first + k * block_threads, to[k]);
    }
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      if (first + k * block_threads < count) *pointer_to<Word>(to[k]) = words[k];
    }
  }
}

/// Rows of a single word of up to 8 bytes.
template <payload What, class SlotMap>
struct narrow_kernel {
  using shared = typename SlotMap::shared;

  SlotMap slot_map;
  device_fill fill;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    for_each_tile(thread, slot_map.slots(), [&](index_t begin, index_t end, bool follows) {
      slot_map.enter(thread, memory, begin, end, follows);
      const int size = static_cast<int>(end - begin);
      for (int first = thread.index(); first < size; first += block_threads * loads_in_flight) {
        transit moves[loads_in_flight] = {};
        JAGGED_DETAIL_UNROLL
        for (int k = 0; k < loads_in_flight; ++k) {
          if (first + k * block_threads < size) moves[k] = slot_map.find(memory, begin, first + k * block_threads);
        }
        with_word(slot_map.job.row.bytes, [&](auto word) { carry_out<decltype(word)>(moves); });
      }
    });
  }

  /// A move to address 0 is none.
  template <class Word>
  JAGGED_DETAIL_DEVICE void carry_out(const transit (&moves)[loads_in_flight]) const {
    Word words[loads_in_flight];
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      if (moves[k].to == 0 || moves[k].fills) {
        words[k] = static_cast<Word>(fill.small.low);
      } else {
        words[k] = What == payload::numbers ? static_cast<Word>(moves[k].from) : *pointer_to<const Word>(moves[k].from);
      }
    }
    JAGGED_DETAIL_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      if (moves[k].to != 0) *pointer_to<Word>(moves[k].to) = words[k];
    }
  }
};

/// Any rows: each is located once, and then neighbouring threads move neighbouring words.
/// A tile is several rows, or one of the `row_parts` parts of a long row.
template <class SlotMap>
struct wide_kernel {
  struct shared {
    typename SlotMap::shared slot_map;
    index_t to[tile_rows];
    index_t from[tile_rows];  // 0 for the fill
    index_t sequence[tile_rows];
  };

  SlotMap slot_map;
  device_fill fill;
  index_t word_bytes;
  index_t piece_words;
  index_t row_words;
  index_t row_parts;
  index_t rows_per_tile;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    const index_t slots = slot_map.slots();
    const block_share tiles(thread, divide_up(slots, rows_per_tile) * row_parts);
    for (index_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const index_t begin = tile / row_parts * rows_per_tile;
      const index_t first_word = tile % row_parts * tile_words;
      const int rows = static_cast<int>(min(rows_per_tile, slots - begin));
      if (first_word == 0 || tile == tiles.begin) {
        slot_map.enter(thread, memory.slot_map, begin, begin + rows, tile > tiles.begin);
        for (int i = thread.index(); i < rows; i += block_threads) {
          const transit move = slot_map.find(memory.slot_map, begin, i);
          memory.to[i] = move.to;
          memory.from[i] = move.fills ? 0 : move.from;
          memory.sequence[i] = move.sequence;
        }
        thread.barrier();
      }
      if (word_bytes == size_of<word16>) {
        move_tile<word16>(thread, memory, rows, first_word);
      } else {
        with_word(word_bytes, [&](auto word) { move_tile<decltype(word)>(thread, memory, rows, first_word); });
      }
      thread.barrier();
    }
  }

  template <class Word, class Thread>
  JAGGED_DETAIL_DEVICE void move_tile(const Thread& thread, const shared& memory, int rows, index_t first_word) const {
    const move_job& job = slot_map.job;
    const int words = static_cast<int>(min(row_words - first_word, tile_words));
    const auto load = [&](int row, index_t offset, index_t from_piece) {
      const index_t from = memory.from[row];
      return from == 0 ? fill.at<Word>(offset) : *pointer_to<const Word>(from + from_piece + offset);
    };
    if (job.row.pieces == 1) {
      return move_words<Word>(thread, rows * words, [&](int i, index_t& to) {
        const index_t offset = (first_word + i % words) * size_of<Word>;
        to = memory.to[i / words] + offset;
        return load(i / words, offset, 0);
      });
    }
    for (int i = thread.index(); i < rows * words; i += block_threads) {
      const int row = i / words;
      const index_t piece = (first_word + i % words) / piece_words;
      const index_t offset = (first_word + i % words - piece * piece_words) * size_of<Word>;
      const index_t b = memory.sequence[row];
      *pointer_to<Word>(memory.to[row] + job.row.offset(job.to, b, piece) + offset) =
          load(row, offset, job.row.offset(job.from, b, piece));
    }
  }
};

}  // namespace jagged::detail
