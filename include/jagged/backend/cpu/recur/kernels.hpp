// The kernels of recurrences and windows, for each instruction set.
#pragma once

#include <jagged/backend/cpu/recur/task.hpp>

namespace jagged::detail {

/// What is known of a group's vectors at compile time: nothing, that it has them all, or also that they are whole.
enum class fullness { some, all, whole };

/// Tokens [low, high) of a sequence, which are staged from element `at` of a tile.
struct stretch {
  index_t sequence;
  index_t low;
  index_t high;
  index_t at;
};

/// Whether a window leaves at least half of a tile to new tokens.
inline bool fits_a_tile(const recurrence_job& job, index_t window) {
  return window <= tuning::tile_elements / 2 / job.columns();
}

/// Whether all tokens of all sequences share a row.
inline bool is_one_row(const token_rows& rows) {
  return rows.token_stride == 0 && rows.sequence_stride == 0 && rows.start_stride == 0;
}

/// Whether a recurrence has many abutting sequences of single numbers, and neither states nor chunks to stop for.
inline bool suits_streams(const recurrence_job& job) {
  return job.row_elements() == 1 && job.count() >= tuning::streamed_sequences &&
         job.x.max_length <= tuning::recurrence_chunk && job.state.base == 0 && job.x.abutting && job.out.abutting &&
         (job.y.abutting || is_one_row(job.y));
}

struct convolution_kernels {
  decltype(group_kernel::run) convolve;
  decltype(convolve) advance;  // replaces the histories
  decltype(convolve) step;     // does both, for sequences of one token at most
};

struct window_kernel {
  group_kernel walk;
  index_t lanes;
  index_t state_bytes;  // that it keeps for each vector and each token of a window. With none, it takes any tokens
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/group_lanes.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/summary.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/linear_narrow.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/linear_streams.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/linear_swept.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/linear.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/convolve.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/recur/rolling.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
