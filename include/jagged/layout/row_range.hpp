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
  /// The length of the sequence.
  JAGGED_HOST_DEVICE index_t size() const { return size_; }
  /// The row of token t, which is not checked.
  JAGGED_HOST_DEVICE index_t operator[](index_t t) const { return rows_(t); }

 private:
  template <class Layout>
  friend class detail::rows_in;

  index_t size_ = 0;
  detail::row_cursor rows_;
};

namespace detail {

/// Numbers each token by its row, or a list's as if it were catted.
inline token_rows row_numbers(const layout_state& state) {
  if (state.sizes.traits().own_views) return in_catted_order(state, 0, 1);
  return address_rows(state.sizes, state.arrays, 0, 1, state.sizes.width);
}

/// A functor for the primitives: the `row_range` of sequence b. What the layout's type decides is constant in it.
template <class Layout>
class rows_in {
  static constexpr row_kind kind = traits<Layout>.rows;
  static constexpr bool origin_is_start =
      !traits<Layout>.cells && (kind == row_kind::strided || kind == row_kind::steps);

 public:
  /// Whether each token's row follows the one before it.
  static constexpr bool adjacent = kind == row_kind::strided;

  explicit rows_in(const layout_state& state) : places_(row_numbers(state)), offsets_(state.arrays.offsets) {}

  JAGGED_HOST_DEVICE row_range operator()(index_t b) const {
    const token_places& p = places_;
    row_range range;
    range.size_ = offsets_[b + 1] - offsets_[b];
    range.rows_ = {kind,
                   8,
                   origin_is_start ? p.starts[b] : p.origin(b),
                   1,
                   p.index,
                   adjacent ? 0 : p.first(b),
                   p.page_size,
                   p.page_stride};
    return range;
  }

 private:
  token_places places_;
  const index_t* offsets_;
};

}  // namespace detail
}  // namespace jagged
