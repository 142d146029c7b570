// Repeats each sequence's row over its tokens, where those are adjacent.
#pragma once

#include <jagged/backend/cpu/simd/targets.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// Row b of `rows` goes to up to `most` tokens of sequence b.
struct repeat_task {
  origins to;
  address_t limit;  // whole vectors may be stored up to here, in rising order
  index_t rows;
  index_t row_stride;
  index_t rows_limit;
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
