// The strided tensor view.
#pragma once

#include <array>
#include <iterator>

#include <jagged/core/error.hpp>

namespace jagged {

/// One extent or stride for each axis.
template <int Rank>
using dims = std::array<index_t, static_cast<std::size_t>(Rank)>;

namespace detail {

/// Selects a constructor that trusts its arguments.
struct unchecked {
  explicit unchecked() = default;
};

/// Walks anything with `operator[]` by position. It holds a copy of `Range`, so it outlives a temporary one.
template <class Range>
class position_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using reference = decltype(std::declval<const Range&>()[0]);
  using value_type = bare<reference>;
  using pointer = std::add_pointer_t<reference>;
  using difference_type = index_t;

  position_iterator() = default;
  position_iterator(Range range, index_t at) : range_(std::move(range)), at_(at) {}

  reference operator*() const { return range_[at_]; }
  reference operator[](index_t n) const { return range_[at_ + n]; }
  pointer operator->() const { return &range_[at_]; }
  position_iterator& operator+=(index_t n) {
    at_ += n;
    return *this;
  }
  position_iterator& operator-=(index_t n) { return *this += -n; }
  position_iterator& operator++() { return *this += 1; }
  position_iterator& operator--() { return *this += -1; }
  position_iterator operator++(int) { return {range_, at_++}; }
  position_iterator operator--(int) { return {range_, at_--}; }
  friend position_iterator operator+(position_iterator a, index_t n) { return a += n; }
  friend position_iterator operator+(index_t n, position_iterator a) { return a += n; }
  friend position_iterator operator-(position_iterator a, index_t n) { return a -= n; }
  friend index_t operator-(const position_iterator& a, const position_iterator& b) { return a.at_ - b.at_; }
  friend bool operator==(const position_iterator& a, const position_iterator& b) { return a.at_ == b.at_; }
  friend bool operator!=(const position_iterator& a, const position_iterator& b) { return a.at_ != b.at_; }
  friend bool operator<(const position_iterator& a, const position_iterator& b) { return a.at_ < b.at_; }
  friend bool operator>(const position_iterator& a, const position_iterator& b) { return a.at_ > b.at_; }
  friend bool operator<=(const position_iterator& a, const position_iterator& b) { return a.at_ <= b.at_; }
  friend bool operator>=(const position_iterator& a, const position_iterator& b) { return a.at_ >= b.at_; }

 private:
  Range range_{};
  index_t at_ = 0;
};

/// Row-major strides. Refuses negative extents and shapes too large to address, even if another extent is 0.
template <std::size_t Rank>
inline std::array<index_t, Rank> dense_strides(const std::array<index_t, Rank>& shape, index_t element_bytes) {
  std::array<index_t, Rank> strides{};
  index_t step = 1;
  for (std::size_t axis = Rank; axis-- > 0;) {
    if (shape[axis] < 0) fail("shape", {fault_kind::below, static_cast<index_t>(axis), shape[axis], 0});
    strides[axis] = step;
    step = saturating_product(step, max(shape[axis], 1));
  }
  require_addressable("shape", saturating_product(step, element_bytes));
  return strides;
}

inline void require_stride(int axis, index_t extent, index_t stride, index_t element_bytes) {
  const index_t limit = size_limit / element_bytes / max(extent - 1, 1);
  require("strides", unless_within(axis, stride, -limit, limit));
}

inline void require_data(bool has_address, index_t size) {
  if (!has_address && size > 0) fail("data", "is null, but the view has elements");
}

}  // namespace detail

/// A typed window on memory that it does not own. Strides count elements and may be negative or zero.
template <class T, int Rank = 1, memory Space = memory::host>
class tensor_view {
  static_assert(Rank >= 0 && Rank <= detail::max_ndim, "jagged: a view has at most 8 axes");
  static_assert(Space != memory::pinned, "jagged: pinned memory is viewed as memory::host");

 public:
  /// The type of the elements, which is const if they are read-only.
  using element_type = T;
  /// The type of the elements, without const.
  using value_type = std::remove_cv_t<T>;
  /// The number of axes.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Space;

  /// No elements.
  tensor_view() = default;

  /// Row-major.
  tensor_view(T* data, const dims<Rank>& shape)
      : tensor_view(detail::unchecked{}, data, shape, detail::dense_strides(shape, detail::size_of<T>)) {
    detail::require_data(data != nullptr, size());
  }

  /// With these strides.
  tensor_view(T* data, const dims<Rank>& shape, const dims<Rank>& strides)
      : tensor_view(detail::unchecked{}, data, shape, strides) {
    detail::dense_strides(shape, detail::size_of<T>);
    for (int axis = 0; axis < Rank; ++axis) detail::require_stride(axis, shape_[axis], strides_[axis], sizeof(T));
    detail::require_data(data != nullptr, size());
  }

  tensor_view(detail::unchecked, T* data, const dims<Rank>& shape, const dims<Rank>& strides) : data_(data) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape_[axis] = shape[detail::to_size(axis)];
      strides_[axis] = strides[detail::to_size(axis)];
    }
  }

  /// The shape and strides of `like`, at `data`.
  template <class U>
  JAGGED_HOST_DEVICE tensor_view(detail::unchecked, T* data, const tensor_view<U, Rank, Space>& like) : data_(data) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape_[axis] = like.extent(axis);
      strides_[axis] = like.stride(axis);
    }
  }

  /// Adds const.
  template <class U, detail::when<std::is_same_v<const U, T> && !std::is_const_v<U>> = 0>
  JAGGED_HOST_DEVICE tensor_view(const tensor_view<U, Rank, Space>& other)
      : tensor_view(detail::unchecked{}, other.data(), other) {}

  /// The address of the element whose indices are all 0.
  JAGGED_HOST_DEVICE T* data() const { return data_; }
  /// The entries along `axis`.
  JAGGED_HOST_DEVICE index_t extent(int axis) const { return shape_[axis]; }
  /// The elements from one entry of `axis` to the next.
  JAGGED_HOST_DEVICE index_t stride(int axis) const { return strides_[axis]; }
  /// The extent of each axis.
  dims<Rank> shape() const { return to_dims(shape_); }
  /// The stride of each axis.
  dims<Rank> strides() const { return to_dims(strides_); }

  /// The number of elements.
  JAGGED_HOST_DEVICE index_t size() const {
    index_t product = 1;
    for (int axis = 0; axis < Rank; ++axis) product *= shape_[axis];
    return product;
  }
  /// Whether it has no elements.
  JAGGED_HOST_DEVICE bool empty() const { return size() == 0; }

  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const {
    index_t step = 1;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      if (shape_[axis] != 1 && strides_[axis] != step) return empty();
      step *= shape_[axis];
    }
    return true;
  }

  /// One element, unchecked.
  template <class... Index>
  JAGGED_HOST_DEVICE T& operator()(Index... index) const {
    static_assert(sizeof...(Index) == Rank, "jagged: give one index for each axis");
    index_t offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset += static_cast<index_t>(index) * strides_[axis++]), ...);
    return data_[offset];
  }

  /// One element of a rank-1 view, unchecked.
  template <class Index>
  JAGGED_HOST_DEVICE T& operator[](Index index) const {
    return (*this)(index);
  }

  /// Returns a random-access iterator at the first element of a rank-1 host view.
  auto begin() const { return iterator_at(0); }
  /// Returns the iterator past the last.
  auto end() const { return iterator_at(shape_[0]); }

 private:
  static dims<Rank> to_dims(const index_t* values) {
    dims<Rank> result{};
    for (int axis = 0; axis < Rank; ++axis) result[detail::to_size(axis)] = values[axis];
    return result;
  }

  auto iterator_at(index_t at) const {
    static_assert(Rank == 1, "jagged: only rank-1 views iterate; select a row first");
    static_assert(Space == memory::host, "jagged: device memory cannot be read here; call to_host first");
    return detail::position_iterator<tensor_view>(*this, at);
  }

  T* data_ = nullptr;
  index_t shape_[Rank > 0 ? Rank : 1] = {};
  index_t strides_[Rank > 0 ? Rank : 1] = {};
};

namespace detail {

template <class... Extent>
inline constexpr bool are_extents = sizeof...(Extent) > 0 && (is_integer<Extent> && ...);

/// An entry of a braced shape, which takes any integer type without a narrowing error.
struct any_integer {
  index_t value;

  template <class Integer, when<is_integer<Integer>> = 0>
  constexpr any_integer(Integer given) : value(static_cast<index_t>(given)) {}
};

template <std::size_t Rank>
using braced = any_integer[Rank];

template <std::size_t Rank>
std::array<index_t, Rank> to_dims(const braced<Rank>& values) {
  std::array<index_t, Rank> result{};
  for (std::size_t axis = 0; axis < Rank; ++axis) result[axis] = values[axis].value;
  return result;
}

/// `count` contiguous elements that are known to exist.
template <memory Space, class T>
tensor_view<T, 1, Space> array_view(T* data, index_t count) {
  return {unchecked{}, data, {count}, {1}};
}

}  // namespace detail

/// A row-major view of host memory: `view(p, rows, columns)`.
template <class T, class... Extent, detail::when<detail::are_extents<Extent...>> = 0>
tensor_view<T, sizeof...(Extent)> view(T* data, Extent... extents) {
  return {data, {static_cast<index_t>(extents)...}};
}

/// A strided view of host memory: `view(p, {rows, columns}, {row_stride, column_stride})`.
template <class T, std::size_t Rank>
tensor_view<T, static_cast<int>(Rank)> view(T* data, const detail::braced<Rank>& shape,
                                            const detail::braced<Rank>& strides) {
  return {data, detail::to_dims(shape), detail::to_dims(strides)};
}

/// As `view`, for device memory.
template <class T, class... Extent, detail::when<detail::are_extents<Extent...>> = 0>
tensor_view<T, sizeof...(Extent), memory::device> device_view(T* data, Extent... extents) {
  return {data, {static_cast<index_t>(extents)...}};
}

/// A strided view of device memory: `device_view(p, {rows, columns}, {row_stride, column_stride})`.
template <class T, std::size_t Rank>
tensor_view<T, static_cast<int>(Rank), memory::device> device_view(T* data, const detail::braced<Rank>& shape,
                                                                   const detail::braced<Rank>& strides) {
  return {data, detail::to_dims(shape), detail::to_dims(strides)};
}

}  // namespace jagged
