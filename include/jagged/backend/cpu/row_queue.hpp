// Rows waiting to be folded. Listing their addresses first lets the kernel prefetch across sequences, in any layout.
#pragma once

#include "bytes.hpp"
#include "columns.hpp"

namespace jagged::detail {

/// Rows [begin, end) of the queue are merged into the row at `target`, which begins as `start` unless it `continues`.
template <class T>
struct row_stretch {
  index_t target;
  index_t begin;
  index_t end;
  T start;
  T divisor;  // 0: none
  bool continues;
};

template <class T>
struct row_queue {
  static constexpr index_t capacity = 512;
  static constexpr index_t most_lookahead = 16;

  index_t columns;
  index_t lookahead;
  index_t row_count = 0;
  index_t stretch_count = 0;
  index_t rows[capacity + most_lookahead];
  T weights[capacity];
  row_stretch<T> stretches[capacity / 2];

  explicit row_queue(index_t row_columns)
      : columns(row_columns), lookahead(min(divide_up(2 * prefetch_bytes, columns * size_of<T>), most_lookahead)) {}

  /// Adds a block's rows, and calls `carry_out()` each time the queue is full.
  template <bool Weighted, class CarryOut>
  JAGGED_DETAIL_INLINE void add(const program_job& job, const block_of_rows& block, row_stretch<T> s,
                                const CarryOut& carry_out) {
    // A long row takes several passes, so few go at a time, to stay in the first-level cache.
    const index_t most = columns * size_of<T> > 512 ? 8 : capacity;
    const token_cursor x = job.x.cursor(block.sequence, block.piece);
    index_t t = block.begin;
    do {
      const index_t first = row_count;
      const index_t size = min(min(block.end - t, most), capacity - first);
      for (index_t i = 0; i < size; ++i) rows[first + i] = x(t + i);
      if constexpr (Weighted) {
        const token_cursor y = job.y.cursor(block.sequence);
        for (index_t i = 0; i < size; ++i) weights[first + i] = load<T>(y(t + i));
      }
      t += size;
      row_count = first + size;
      stretches[stretch_count++] = {s.target,   first, first + size, s.start, t == block.end ? s.divisor : 0,
                                    s.continues};
      s.continues = true;
      if (row_count == capacity || stretch_count == capacity / 2) flush(carry_out);
    } while (t < block.end);
  }

  template <class CarryOut>
  JAGGED_DETAIL_NOINLINE void flush(const CarryOut& carry_out) {
    for (index_t i = 0; i < lookahead; ++i) rows[row_count + i] = row_count > 0 ? rows[row_count - 1] : 0;
    carry_out();
    row_count = stretch_count = 0;
  }
};

}  // namespace jagged::detail
