// The layouts: immutable values that are cheap to copy and safe to share between threads. A default one is empty.
// Views of their arrays last until the layout goes or is rebuilt, so a temporary layout gives none.
#pragma once

#include <jagged/layout/batch.hpp>

namespace jagged {
namespace detail {

/// Refuses values that lack a row of the layout. Those of a padded or paged layout have at least two axes.
inline void require_values(const char* argument, const layout_sizes& sizes, index_t outer, index_t inner) {
  if (sizes.traits().cells) {
    require_extent(argument, 0, outer, sizes.count);
    require_extent(argument, 1, inner, sizes.width);
  } else if (sizes.traits().in_pages()) {
    if (sizes.width == 0) return;  // never built
    require_extent(argument, 1, inner, sizes.width);
    if (outer < sizes.rows / sizes.width)
      fail(argument, {fault_kind::too_few_pages, none, outer, sizes.rows / sizes.width});
  } else if (outer < sizes.rows) {
    fail(argument, {fault_kind::too_few_rows, none, outer, sizes.rows});
  }
}

template <class View>
JAGGED_DETAIL_INLINE void require_values(const char* argument, const layout_sizes& sizes, const View& v) {
  require_values(argument, sizes, v.extent(0), v.extent(View::rank > 1));
}

template <class Layout, layout_kind Kind, memory Space>
class basic_layout {
  static_assert(Space != memory::pinned, "jagged: a layout is in host or device memory");

 public:
  /// Differs for each class of layout.
  static constexpr layout_kind kind = Kind;
  /// The memory that its data is in.
  static constexpr memory space = Space;

  /// The number of sequences.
  index_t count() const { return sizes().count; }
  /// The number of tokens, or the declared capacity.
  index_t total() const { return sizes().total; }
  /// The longest length, or its declared bound.
  index_t max_length() const { return sizes().max_length; }
  /// The rows that values need.
  index_t rows() const { return sizes().rows; }
  /// The entries of an index array in this layout's order: `total()`, or `rows()` if it has padding.
  index_t slot_count() const { return sizes().slots(); }
  /// The same as `slot_count()`, which also compiles where Qt has made `slots` a macro.
  index_t slots() const { return slot_count(); }

  /// The length of sequence b. An error if only a GPU has the lengths.
  index_t length(index_t b) const {
    require_index("sequence", b, count());
    const index_t* offsets = host_arrays(handle_.state(Kind), "length()").offsets;
    return offsets[b + 1] - offsets[b];
  }

  /// Returns the batch of sequences in `values`: `[rows, ...]`; `[count, width, ...]` if the layout is padded, and
  /// `[pages, page_size, ...]` if it is paged.
  template <class Values>
  auto over(Values&& values, const value_of<Values>& fill = {}) const {
    static_assert(!traits_of(Kind).own_views, "jagged: a list has its values already; see list_from_views");
    static_assert(!is_expiring<Values>, "jagged: a batch cannot refer to a temporary container; name it first");
    using view_type = view_of<Values>;
    static_assert(view_type::space == Space, "jagged: the values and the layout are in different memory spaces");
    constexpr int token_axis = traits_of(Kind).token_axis();
    static_assert(view_type::rank > token_axis, "jagged: values are [rows, ...], or [count, width, ...] if padded");
    const view_type v = as_view(values);
    require_values("values", sizes(), v);
    return batch<Layout, std::remove_pointer_t<decltype(v.data())>, view_type::rank - token_axis>(
        unchecked{}, static_cast<const Layout&>(*this), v, fill);
  }

 protected:
  using index_view = tensor_view<const index_t, 1, Space>;

  const layout_sizes& sizes() const { return handle_.state(Kind).sizes; }
  index_view array(index_t* layout_arrays::*member, index_t size) const {
    return array_view<Space, const index_t>(handle_.state(Kind).arrays.*member, size);
  }

 private:
  friend access;

  layout_handle handle_;
};

template <class Layout, layout_kind Kind, memory Space>
std::true_type derives_from_layout(const basic_layout<Layout, Kind, Space>*);
std::false_type derives_from_layout(const void*);

template <class T>
inline constexpr bool is_layout = decltype(derives_from_layout(std::declval<const bare<T>*>()))::value;

}  // namespace detail

/// Sequences one after another: token t of sequence b is row `offsets[b] + t`.
template <memory Space = memory::host>
class catted : public detail::basic_layout<catted<Space>, detail::layout_kind::catted, Space> {
 public:
  /// Returns a view of the `count() + 1` offsets.
  auto offsets() const& { return this->array(&detail::layout_arrays::starts, this->count() + 1); }
  void offsets() const&& = delete;
};

/// Time steps one after another, each with the sequences still running, longest first.
template <memory Space = memory::host>
class packed : public detail::basic_layout<packed<Space>, detail::layout_kind::packed, Space> {
 public:
  /// Returns a view of how many sequences are longer than t, for each step t.
  auto batch_sizes() const& { return this->array(&detail::layout_arrays::batch_sizes, this->max_length()); }
  /// Returns a view of the sequences by falling length.
  auto sorted_indices() const& { return this->array(&detail::layout_arrays::sorted, this->count()); }
  /// Returns a view of each sequence's place in `sorted_indices()`.
  auto unsorted_indices() const& { return this->array(&detail::layout_arrays::starts, this->count()); }
  void batch_sizes() const&& = delete;
  void sorted_indices() const&& = delete;
  void unsorted_indices() const&& = delete;
};

/// One row of `width()` cells for each sequence. As a row number, cell (b, t) is `b * width() + t`.
template <memory Space = memory::host>
class padded : public detail::basic_layout<padded<Space>, detail::layout_kind::padded, Space> {
 public:
  /// The cells of each sequence, padding included.
  index_t width() const { return this->sizes().width; }
  /// The end at which the tokens lie.
  align alignment() const { return this->sizes().alignment; }
};

/// Sequences anywhere among the rows: token t of sequence b is row `starts[b] + t`.
template <memory Space = memory::host>
class spans : public detail::basic_layout<spans<Space>, detail::layout_kind::spans, Space> {
 public:
  /// Returns a view of each sequence's first row.
  auto starts() const& { return this->array(&detail::layout_arrays::starts, this->count()); }
  void starts() const&& = delete;
};

/// Stretches of the sequences of a packed layout or a grouping, as the edits in select.hpp give them. A batch over it
/// is read-only.
template <memory Space = memory::host>
class packed_spans : public detail::basic_layout<packed_spans<Space>, detail::layout_kind::packed_spans, Space> {};

/// Sequences in pages of equal size, which they may share. Place c of page p is row `p * page_size() + c`.
template <memory Space = memory::host>
class paged : public detail::basic_layout<paged<Space>, detail::layout_kind::paged, Space> {
 public:
  /// The rows of one page.
  index_t page_size() const { return this->sizes().width; }
};

/// The type of a selection from `Layout`: `packed_spans` if that is packed or a grouping, `paged` if it is paged, and
/// else `spans`.
template <class Layout>
using selection_of = std::conditional_t<
    detail::traits_of(Layout::kind).strided(), spans<Layout::space>,
    std::conditional_t<detail::traits_of(Layout::kind).in_pages(), paged<Layout::space>, packed_spans<Layout::space>>>;

/// Sequences that share bins of equal size, each of which ends in padding. Cell c of bin k is row `k * capacity + c`.
template <memory Space = memory::host>
class binned : public detail::basic_layout<binned<Space>, detail::layout_kind::binned, Space> {
 public:
  /// The number of bins.
  index_t bins() const { return this->sizes().bins; }
  /// Returns a view of each sequence's first row.
  auto starts() const& { return this->array(&detail::layout_arrays::starts, this->count()); }
  void starts() const&& = delete;
};

/// A separate view for each sequence.
template <memory Space = memory::host>
class list : public detail::basic_layout<list<Space>, detail::layout_kind::list, Space> {};

namespace detail {

/// A view of one of a grouping's arrays that keeps it alive. That of an empty grouping has `Extra` entries.
template <memory Space, int Extra>
class held_view : public tensor_view<const index_t, 1, Space> {
  using base = tensor_view<const index_t, 1, Space>;

 public:
  held_view() : held_view({}, &layout_arrays::offsets, Extra) {}
  held_view(layout_handle owner, index_t* layout_arrays::*array, index_t size)
      : base(array_view<Space, const index_t>(owner.state(layout_kind::grouped).arrays.*array, size)),
        owner_(std::move(owner)) {}
  held_view(const held_view&) = default;
  held_view(held_view&& other) noexcept : held_view() { swap(other); }
  held_view& operator=(held_view other) noexcept {
    swap(other);
    return *this;
  }
  ~held_view() = default;

 private:
  void swap(held_view& other) noexcept {
    std::swap(static_cast<base&>(*this), static_cast<base&>(other));
    std::swap(owner_, other.owner_);
  }

  layout_handle owner_;
};

template <memory Space, int Extra>
inline constexpr bool is_view<held_view<Space, Extra>> = true;

}  // namespace detail

/// Rows grouped by key, from `grouping_from_keys`: token t of group g is row `sorted_indices[offsets[g] + t]`.
template <memory Space = memory::host>
class grouping : public detail::basic_layout<grouping<Space>, detail::layout_kind::grouped, Space> {
 public:
  /// The rows of each group in turn. A copy of this view keeps them alive.
  detail::held_view<Space, 0> sorted_indices{};
  /// Where each group starts in `sorted_indices`, and where the last ends.
  detail::held_view<Space, 1> offsets{};
};

}  // namespace jagged
