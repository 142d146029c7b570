// Rows waiting to be folded. Listing their addresses first lets the kernel prefetch across sequences, in any layout.
#pragma once

#include <jagged/backend/cpu/fold/columns.hpp>
#include <jagged/backend/cpu/move/bytes.hpp>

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

  /// A long row takes several passes, so few go at a time, to stay in the first-level cache.
  bool has_long_rows() const { return columns * size_of<T> > 512; }

  /// Lists `size` rows from token t of a sequence, from place `first` of the queue.
  template <bool Weighted>
  JAGGED_DETAIL_INLINE void list(const column_job& job, index_t b, index_t piece, index_t t, index_t first,
                                 index_t size) {
    const token_cursor x = job.x.cursor(b, piece);
    if (x.steps == nullptr && x.pick_bytes == 8) {
      for (index_t i = 0; i < size; ++i)
        rows[first + i] = x.table + x.table_stride * load<index_t>(x.origin + (t + i) * x.stride);
    } else {
      for (index_t i = 0; i < size; ++i) rows[first + i] = x(t + i);
    }
    if constexpr (Weighted) {
      const token_cursor y = job.y.cursor(b);
      if (size > 32 && job.y.is_dense(size_of<T>))
        return void(std::memcpy(weights + first, pointer_to(y(t)), to_size(size) * sizeof(T)));
      for (index_t i = 0; i < size; ++i) weights[first + i] = load<T>(y(t + i));
    }
  }

  /// Adds a block's rows, and calls `carry_out()` each time the queue is full.
  template <bool Weighted, class CarryOut>
  JAGGED_DETAIL_INLINE void add(const column_job& job, const block_of_rows& block, row_stretch<T> s,
                                const CarryOut& carry_out) {
    const index_t most = has_long_rows() ? 8 : capacity;
    index_t t = block.begin;
    do {
      const index_t first = row_count;
      const index_t size = min(min(block.end - t, most), capacity - first);
      list<Weighted>(job, block.sequence, block.piece, t, first, size);
      t += size;
      row_count = first + size;
      stretches[stretch_count++] = {s.target,   first, first + size, s.start, t == block.end ? s.divisor : 0,
                                    s.continues};
      s.continues = true;
      if (row_count == capacity || stretch_count == capacity / 2) flush(carry_out);
    } while (t < block.end);
  }

  /// Fills an empty queue with as many of the abutting sequences [begin, end) as fit, and returns the first that did
  /// not. One loop lists all their rows, so no branch depends on a length.
  template <bool Weighted, class Stretch>
  index_t add_abutting(const column_job& job, index_t begin, index_t end, const Stretch& stretch_of) {
    const index_t* const offsets = job.x.at.offsets;
    index_t b = begin;
    for (end = min(end, begin + capacity / 2); b < end && offsets[b + 1] - offsets[begin] <= capacity; ++b) {
      row_stretch<T>& s = stretches[b - begin] = stretch_of(b, job.out.at.base + b * job.out.at.sequence_stride);
      s.begin = offsets[b] - offsets[begin];
      s.end = offsets[b + 1] - offsets[begin];
    }
    stretch_count = b - begin;
    row_count = offsets[b] - offsets[begin];
    list<Weighted>(job, begin, 0, 0, 0, row_count);
    return b;
  }

  template <class CarryOut>
  JAGGED_DETAIL_NOINLINE void flush(const CarryOut& carry_out) {
    for (index_t i = 0; i < lookahead; ++i) rows[row_count + i] = row_count > 0 ? rows[row_count - 1] : 0;
    carry_out();
    row_count = stretch_count = 0;
  }
};

}  // namespace jagged::detail
