// Prefetches the rows that a kernel needs next, evenly over the work that it does meanwhile. In one burst, the reading
// and the arithmetic would take turns.
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>

namespace jagged::detail {

/// Each of some rows has `count` pieces of `bytes` bytes, which lie `apart` from `offset`.
struct row_pieces {
  index_t offset;
  index_t bytes;
  index_t count = 1;
  byte_stride apart = 0;
};

class read_ahead {
  static constexpr index_t whole = index_t{1} << 32;  // one piece, in fixed point

 public:
  /// Has nothing to fetch.
  read_ahead() = default;
  /// `rows` must outlive this. All is fetched once `advance` has been told of `work`.
  read_ahead(const address_t* rows, index_t count, row_pieces pieces, index_t work) {
    if (count == 0 || pieces.bytes == 0) return;
    if (pieces.count > 1 && pieces.apart == pieces.bytes) {
      const index_t all = pieces.count * pieces.bytes;
      pieces.bytes = pieces.apart = min(all, tuning::read_ahead_bytes);
      pieces.count = divide_up(all, tuning::read_ahead_bytes);
    } else {
      pieces.bytes += (rows[0] + pieces.offset) & (cache_line - 1);
    }
    pieces_ = pieces;
    row_ = rows;
    end_ = rows + count;
    at_ = rows[0] + pieces.offset;
    left_ = pieces.count;
    pace_ = divide_up(count * pieces.count * whole, max(work, 1));
  }

  JAGGED_DETAIL_INLINE void advance(index_t work) {
    index_t due = due_ + work * pace_;
    for (; due > 0; due -= whole) {
      for (address_t line = at_, end = at_ + pieces_.bytes; line < end; line += cache_line)
        __builtin_prefetch(pointer_to(line), 0, 2);  // to the second level, as a block would flush the first
      at_ += pieces_.apart;
      if (--left_ > 0) continue;
      if (++row_ == end_) {
        due = pace_ = 0;
      } else {
        at_ = *row_ + pieces_.offset;
        left_ = pieces_.count;
      }
    }
    due_ = due;
  }

 private:
  row_pieces pieces_{0, 0};
  const address_t* row_ = nullptr;
  const address_t* end_ = nullptr;
  address_t at_ = 0;
  index_t left_ = 0;
  index_t pace_ = 0;
  index_t due_ = 0;
};

}  // namespace jagged::detail
