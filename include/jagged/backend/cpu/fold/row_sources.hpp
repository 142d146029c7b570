// Rows that a fold can find without a queue. A cursor starts at `first(b)` and moves by `step` with each token.
#pragma once

#include <jagged/backend/cpu/move/bytes.hpp>
#include <jagged/layout/token_rows.hpp>

namespace jagged::detail {

/// Sequence b of `offsets` is folded from the cursor `first(b) + skip` into the row at `out + b * out_stride`.
struct fold_targets {
  const index_t* offsets;
  index_t skip;
  index_t out;
  index_t out_stride;
};

struct spaced_rows {
  static constexpr bool picked = false;
  static constexpr bool weighted = false;

  origins first;
  index_t step;

  static index_t row(index_t cursor) { return cursor; }
  static index_t later_row(index_t cursor) { return cursor + prefetch_bytes; }
};

/// Rows of a table, named by abutting sequences. Their indices are one array, so prefetching runs on into the next.
template <bool Weighted>
struct picked_rows {
  static constexpr bool picked = true;
  static constexpr bool weighted = Weighted;
  static constexpr index_t step = 1;
  static constexpr index_t lookahead = 8;

  const index_t* offsets;
  index_t last;  // token
  token_cursor row;
  index_t weights;

  static bool suits(const column_job& job, index_t weight_bytes) {
    return job.x.pick_bytes != 0 && job.x.at.abutting &&
           (!Weighted || (job.y.at.abutting && job.y.is_dense(weight_bytes)));
  }
  explicit picked_rows(const column_job& job)
      : offsets(job.x.at.offsets),
        last(offsets[job.count()] - 1),
        row(job.x.cursor(0)),
        weights(Weighted ? job.y.at.origin(0) : 0) {}

  index_t first(index_t b) const { return offsets[b]; }
  JAGGED_DETAIL_INLINE index_t later_row(index_t i) const { return row(min(i + lookahead, last)); }
};

}  // namespace jagged::detail
