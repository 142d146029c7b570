// What the primitives for recurrences and windows are given.
#pragma once

#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// What each sequence keeps between calls: one row, or a history of several.
struct carried_rows {
  address_t base = 0;              // 0 if nothing is carried
  const index_t* slots = nullptr;  // null if sequence b has slot b
  byte_stride slot_stride = 0;
  byte_stride history_stride = 0;
  byte_stride inner[max_ndim] = {};
  index_t element = 0;  // the bytes of x's elements, or of the type that the work is done in

  /// Where sequence b has it, or 0.
  JAGGED_HOST_DEVICE address_t of(index_t b) const {
    const index_t slot = slots != nullptr ? slots[b] : b;
    return slot == none ? 0 : base + slot * slot_stride;
  }
};

/// The argument of `run_recurrence`, `run_convolution` and `run_windows`. All its rows are strided, and do not vary in
/// that. y has the gates, or the taps as if they were the tokens of every sequence. Only a recurrence may be in place.
struct recurrence_job : column_job {
  carried_rows state;
  bool backward = false;
  index_t window = 0;  // the taps, or the tokens of a rolling reduction
  index_t lookahead = 0;

  /// Whether y has one number for all the columns of a piece.
  JAGGED_HOST_DEVICE bool one_y() const { return y_axes <= row.axes; }
};

}  // namespace jagged::detail
