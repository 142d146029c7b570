// The row numbers of one sequence, in any layout.
#pragma once

#include <jagged/layout/state.hpp>

namespace jagged {
namespace detail {
template <class Layout>
class rows_in;
}  // namespace detail

/// The rows of one sequence's tokens. A list has no rows, so its tokens are numbered as if it were catted.
class row_range {
 public:
  JAGGED_HOST_DEVICE index_t size() const { return size_; }
  /// The row of token t, which is not checked.
  JAGGED_HOST_DEVICE index_t operator[](index_t t) const { return first_ + (steps_ != nullptr ? steps_[t] : t); }

 private:
  template <class Layout>
  friend class detail::rows_in;

  index_t size_ = 0;
  index_t first_ = 0;
  const index_t* steps_ = nullptr;
};

namespace detail {

/// A functor for the primitives: the `row_range` of sequence b. It holds and tests only what its layout needs.
template <class Layout>
class rows_in {
  static_assert(!traits<Layout>.in_pages, "jagged: this call does not take a paged layout; use to_catted");
  static constexpr bool picks = traits<Layout>.picks_rows;
  static constexpr bool by_step = traits<Layout>.by_step;
  static constexpr bool starts_late = by_step && !traits<Layout>.ranked;
  static constexpr bool cells = traits<Layout>.cells;

 public:
  /// Whether each token's row follows the one before it.
  static constexpr bool adjacent = !picks && !by_step;

  explicit rows_in(const layout_state& state)
      : offsets_(state.arrays.offsets),
        starts_(traits<Layout>.own_views ? offsets_ : state.arrays.starts),
        steps_(picks ? state.arrays.sorted : state.arrays.step_offsets),
        firsts_(state.arrays.firsts),
        width_(state.sizes.width),
        pads_front_(state.sizes.alignment == align::back) {}

  JAGGED_HOST_DEVICE row_range operator()(index_t b) const {
    row_range rows;
    rows.size_ = offsets_[b + 1] - offsets_[b];
    if constexpr (picks) {
      rows.steps_ = steps_ + offsets_[b];
    } else if constexpr (cells) {
      rows.first_ = b * width_ + (pads_front_ ? width_ - rows.size_ : 0);
    } else {
      rows.first_ = starts_[b];
      if constexpr (by_step) rows.steps_ = steps_ + (starts_late && firsts_ != nullptr ? firsts_[b] : 0);
    }
    return rows;
  }

  /// `rows[t]`, without its test.
  JAGGED_HOST_DEVICE static index_t row(const row_range& rows, index_t t) {
    return rows.first_ + (adjacent ? t : rows.steps_[t]);
  }

 private:
  const index_t* offsets_;
  const index_t* starts_;
  const index_t* steps_;
  const index_t* firsts_;
  index_t width_;
  bool pads_front_;
};

}  // namespace detail
}  // namespace jagged
