// Repeats each sequence's row over its tokens, where those are adjacent.
#pragma once

#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/backend/cpu/move/segments.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

namespace jagged::detail {

/// Row b of `rows` goes to up to `most` tokens of sequence b.
struct repeat_task {
  origins to;
  address_t limit;  // see `no_slack` in simd/memory.hpp
  address_t rows;
  byte_stride row_stride;
  address_t rows_limit;
  index_t bytes;
  const index_t* offsets;
  const index_t* order;  // if not null, the sequences are entries [begin, end) of this
  index_t begin;
  index_t end;
  index_t most;
  index_t usual_length;

  JAGGED_DETAIL_INLINE index_t tokens(index_t b) const { return min(offsets[b + 1] - offsets[b], most); }
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/repeat_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// `move_strategy::repeats`, on tokens [low, high). Only one sequence is ever taken in part.
inline void repeat_sequences(const move_format& f, index_t begin, index_t end, index_t low, index_t high,
                             address_t limit) {
  const token_rows& to = f.job->to;
  const token_rows& from = f.job->from;
  const bool sparse = mostly_empty(to.offsets + begin, end - begin);
  index_t busy[tuning::listed_sequences];
  repeat_task task{origins(to),
                   to.abutting ? limit : no_slack,
                   from.base,
                   from.sequence_stride,
                   from.sequence_stride == f.bytes ? from.base + to.count * f.bytes : no_slack,
                   f.bytes,
                   to.offsets,
                   sparse ? busy : nullptr,
                   begin,
                   end,
                   min(high, low > 0 ? to.length(begin) : high) - low,
                   sparse ? 0 : 3 * to.offsets[to.count] / (2 * to.count)};
  task.to.base += low * f.bytes;
  for (; begin < end; begin = sparse ? begin + tuning::listed_sequences : end) {
    if (sparse)
      task.begin = 0, task.end = list_busy(to.offsets, begin, min(begin + tuning::listed_sequences, end), busy);
    JAGGED_DETAIL_DISPATCH(f.vectors, repeat_rows(task));
  }
}

}  // namespace jagged::detail
