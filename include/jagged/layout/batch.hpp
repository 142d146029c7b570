// A layout joined to its values.
#pragma once

#include <memory>

#include <jagged/core/reshape.hpp>
#include <jagged/layout/state.hpp>

namespace jagged {
namespace detail {

/// The library's way into the private parts of layouts and batches.
struct access {
  template <class Layout>
  static auto& handle(Layout& layout) {
    return layout.handle_;
  }
  template <class Batch>
  static auto& layout(Batch& batch) {
    return batch.layout_;
  }
  template <class Batch>
  static const auto& values(const Batch& batch) {
    return batch.values_;
  }
  template <class Nested>
  static auto& upper(Nested& nested) {
    return nested.upper_;
  }
  template <class Nested>
  static auto& leaves(Nested& nested) {
    return nested.leaves_;
  }
  template <class Batch>
  static auto& memory_of(Batch& batch) {
    return batch.memory_;
  }
};

template <class Layout>
const layout_state& state_of(const Layout& layout) {
  return access::handle(layout).state(Layout::kind);
}

}  // namespace detail

/// The views of a packed batch's steps, each `[batch_sizes[t], ...]`.
template <class T, int Rank, memory Space>
class step_range {
 public:
  /// No steps.
  step_range() = default;
  step_range(detail::layout_handle layout, const tensor_view<T, Rank, Space>& values)
      : layout_(std::move(layout)), values_(values) {}

  /// The number of steps, which is the longest length.
  index_t size() const { return layout_.state(detail::layout_kind::packed).sizes.max_length; }
  /// Token t of each sequence that is still running, longest first.
  tensor_view<T, Rank, Space> operator[](index_t t) const {
    detail::require_index("step", t, size());
    const index_t* steps = detail::host_arrays(layout_.state(detail::layout_kind::packed), "a step's view").index;
    dims<Rank> shape = values_.shape();
    shape[0] = steps[t + 1] - steps[t];
    return {detail::unchecked{}, detail::advanced(values_, 0, shape[0] > 0 ? steps[t] : 0), shape, values_.strides()};
  }
  /// A random-access iterator at step 0.
  detail::position_iterator<step_range> begin() const { return {*this, 0}; }
  /// Past the last step.
  detail::position_iterator<step_range> end() const { return {*this, size()}; }

 private:
  detail::layout_handle layout_;
  tensor_view<T, Rank, Space> values_;
};

/// Sequences of rows, made by `layout.over(values)`. It shares the layout, and refers to the values as a view does.
/// `Rank` is the rank of one sequence, `[length, ...]`.
template <class Layout, class T, int Rank>
class batch {
  static_assert(std::is_trivially_copyable_v<T>, "jagged: elements must be trivially copyable");
  static constexpr detail::layout_traits traits = detail::traits<Layout>;
  static constexpr int token_axis = traits.token_axis();
  using values_view = tensor_view<T, Rank + token_axis, Layout::space>;

 public:
  /// The type of the elements, which is const if they are read-only.
  using element_type = T;
  /// The type of the elements, without const.
  using fill_type = std::remove_cv_t<T>;
  /// The type of its layout.
  using layout_type = Layout;
  /// The axes of one sequence, `[length, ...]`.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Layout::space;

  /// No sequences.
  batch() = default;
  batch(detail::unchecked, Layout layout, const values_view& values, const fill_type& fill)
      : layout_(std::move(layout)), values_(detail::unchecked{}, values.data(), values), fill_(fill) {}
  /// The read-only form of a batch.
  template <class U, detail::when<std::is_same_v<const U, T> && !std::is_const_v<U>> = 0>
  batch(const batch<Layout, U, Rank>& other)
      : layout_(other.layout()),
        values_(detail::access::values(other)),
        fill_(other.fill()),
        memory_(detail::access::memory_of(other)) {}

  /// Its layout.
  const Layout& layout() const& { return layout_; }
  Layout layout() const&& { return layout_; }
  /// What a destination gets in its padding, and in rows that a truncated source does not reach.
  const fill_type& fill() const { return fill_; }
  /// The view that was given to `over`. It has one axis more than a sequence if the layout is padded or paged.
  values_view values() const {
    static_assert(!traits.own_views, "jagged: a list has a view for each sequence");
    return values_;
  }
  /// The number of sequences.
  index_t size() const { return layout_.count(); }

  /// Sequence b, without its padding.
  tensor_view<T, Rank, space> operator[](index_t b) const {
    static_assert(traits.rows != detail::row_kind::steps,
                  "jagged: a packed sequence is not evenly spaced; use steps(), or copy to another layout");
    static_assert(traits.rows == detail::row_kind::steps || traits.strided(),
                  "jagged: a group or a paged sequence is not evenly spaced; use to_catted");
    detail::require_index("sequence", b, size());
    const detail::layout_state& state = detail::state_of(layout_);
    const detail::token_rows at =
        detail::address_values(state.sizes, detail::host_arrays(state, "a sequence's view"), detail::raw(values_));
    dims<Rank> shape{at.length(b)};
    dims<Rank> strides{at.token_stride_of(b) / detail::size_of<T>};
    for (int axis = 1; axis < Rank; ++axis) {
      shape[detail::to_size(axis)] = values_.extent(axis + token_axis);
      strides[detail::to_size(axis)] = at.inner_strides_of(b)[axis - 1] / detail::size_of<T>;
    }
    return {detail::unchecked{}, detail::pointer_to<T>(at.origin(b)), shape, strides};
  }
  /// A random-access iterator at the view of sequence 0.
  detail::position_iterator<batch> begin() const { return {*this, 0}; }
  /// Past the last sequence.
  detail::position_iterator<batch> end() const { return {*this, size()}; }

  /// A range of views, one for each time step of a packed batch.
  step_range<T, Rank, space> steps() const {
    static_assert(traits.ranked, "jagged: only a packed batch has steps");
    return {detail::access::handle(layout_), values_};
  }

 private:
  friend detail::access;

  Layout layout_;
  values_view values_;  // of a list: the shape and strides of a row, and no rows
  fill_type fill_{};
  std::shared_ptr<detail::allocation> memory_;  // of an `owned_batch`, and of any batch that is copied from one
};

/// A batch that keeps its values alive, from `to_catted`, `to_packed` or `to_padded`. Copies share the values, even
/// those made as a plain `batch`. A temporary gives no views.
template <class Layout, class T, int Rank = 1>
class owned_batch : public batch<Layout, T, Rank> {
  using base = batch<Layout, T, Rank>;

 public:
  /// No sequences. Pass it as an output, and later calls reuse its memory.
  owned_batch() = default;
  owned_batch(const owned_batch&) = default;
  owned_batch(owned_batch&& other) noexcept : base(std::exchange<base>(other, {})) {}
  owned_batch& operator=(owned_batch other) noexcept {
    base::operator=(std::move(other));
    return *this;
  }
  ~owned_batch() = default;

  /// Returns the view of all its values.
  auto values() const& { return base::values(); }
  /// Returns the view of sequence b, without its padding.
  auto operator[](index_t b) const& { return base::operator[](b); }
  /// Returns the `step_range` of a packed batch.
  auto steps() const& { return base::steps(); }
  void values() const&& = delete;
  void operator[](index_t) const&& = delete;
  void steps() const&& = delete;
};

namespace detail {

template <class T>
inline constexpr bool is_batch = false;
template <class Layout, class T, int Rank>
inline constexpr bool is_batch<batch<Layout, T, Rank>> = true;
template <class Layout, class T, int Rank>
inline constexpr bool is_batch<owned_batch<Layout, T, Rank>> = true;

}  // namespace detail
}  // namespace jagged
