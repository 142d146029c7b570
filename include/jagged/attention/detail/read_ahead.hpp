// Prefetches the rows that a kernel needs next, evenly over the work that it does meanwhile. In one burst, the reading
// and the arithmetic would take turns.
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/core/allocator.hpp>

namespace jagged::detail {

/// Each of some rows has `count` pieces of `bytes` bytes, which lie `apart` from `offset`.
struct row_pieces {
  index_t offset;
  index_t bytes;
  index_t count = 1;
  byte_stride apart = 0;
};

class read_ahead {
  static constexpr int fraction_bits = 16;  // of the pace

 public:
  /// Has nothing to fetch.
  read_ahead() = default;
  /// `rows` must outlive this. All is fetched once `work` is done.
  read_ahead(const address_t* rows, index_t count, row_pieces pieces, index_t work) {
    if (count == 0 || pieces.bytes == 0) return;
    if (pieces.apart == pieces.bytes) pieces = {pieces.offset, pieces.count * pieces.bytes};
    pieces_ = pieces;
    row_ = rows;
    last_row_ = rows + count - 1;
    left_ = pieces.count;
    start(rows[0] + pieces.offset);
    due_ = 0;
    const auto bytes = static_cast<double>(count * pieces.count * (end_ - line_));
    pace_ = static_cast<index_t>(bytes * (1 << fraction_bits) / static_cast<double>(max(work, 1)));
  }

  /// What to give as the work, for rows that are needed as soon as it is done.
  static index_t in_time(index_t work) { return work - work / 8; }

  /// The bytes that go with so much of the work.
  index_t step_for(index_t work) const { return (work * pace_ >> fraction_bits) + 1; }

  JAGGED_DETAIL_INLINE void advance(index_t step) {
    if ((due_ += step) < 0) return;
    address_t goal = line_ + tuning::read_ahead_burst + (due_ & -cache_line);
    due_ = (due_ & (cache_line - 1)) - tuning::read_ahead_burst;
    while (left_ > 0) {
      address_t line = line_;
      const address_t stop = min(goal, end_);
      for (; line + 3 * cache_line < stop; line += 4 * cache_line) {
        prefetch(line);
        prefetch(line + cache_line);
        prefetch(line + 2 * cache_line);
        prefetch(line + 3 * cache_line);
      }
      for (; line < stop; line += cache_line) prefetch(line);
      line_ = line;
      if (goal < end_) break;
      const index_t over = goal - end_;
      if (--left_ > 0) {
        start(end_ - pieces_.bytes + pieces_.apart);
      } else if (row_ != last_row_) {
        left_ = pieces_.count;
        start(*++row_ + pieces_.offset);
      } else {
        due_ = -size_limit;
      }
      goal = line_ + over;
    }
  }

 private:
  JAGGED_DETAIL_INLINE void start(address_t piece) {
    line_ = piece & -cache_line;
    end_ = piece + pieces_.bytes;
  }

  index_t due_ = -size_limit;  // bytes. Below 0, the next burst is not due yet
  address_t line_ = 0;         // the next to fetch
  address_t end_ = 0;          // of this piece
  index_t left_ = 0;           // the pieces of this row, from this one on
  index_t pace_ = 0;
  row_pieces pieces_{0, 0};
  const address_t* row_ = nullptr;
  const address_t* last_row_ = nullptr;
};

}  // namespace jagged::detail
