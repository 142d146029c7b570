// Zero-copy operations on views. An axis counts from 0, and a bad axis, index or shape is an error.
#pragma once

#include <utility>

#include <jagged/core/raw_view.hpp>

namespace jagged {
namespace detail {

inline std::size_t require_index(const char* argument, index_t index, index_t end) {
  if (outside(index, end)) fail(argument, {fault_kind::out_of_range, none, index, end});
  return to_size(index);
}

/// The address `count` steps along `axis`. An empty view keeps its pointer, which may be null.
template <class T, int Rank, memory Space>
T* advanced(const tensor_view<T, Rank, Space>& v, int axis, index_t count) {
  return v.empty() ? v.data() : v.data() + count * v.stride(axis);
}

template <std::size_t Rank>
std::array<index_t, Rank - 1> without(const std::array<index_t, Rank>& values, std::size_t axis) {
  std::array<index_t, Rank - 1> result{};
  for (std::size_t i = 0; i + 1 < Rank; ++i) result[i] = values[i < axis ? i : i + 1];
  return result;
}

template <std::size_t Rank>
std::array<index_t, Rank + 1> with(const std::array<index_t, Rank>& values, std::size_t axis, index_t value) {
  std::array<index_t, Rank + 1> result{};
  for (std::size_t i = 0; i <= Rank; ++i) result[i] = i == axis ? value : values[i < axis ? i : i - 1];
  return result;
}

template <class From, class To>
[[noreturn]] void fail_to_reshape(const From& from, const To& to, const char* why) {
  fail("shape", (shape_text(to) + " does not fit a view of shape " + shape_text(from) + ": " + why).c_str());
}

/// Replaces one extent of -1 by what makes the size `size`. False if the sizes cannot agree.
template <std::size_t Rank>
bool complete_shape(std::array<index_t, Rank>& shape, index_t size) {
  index_t* open = nullptr;
  index_t known = 1;
  for (index_t& extent : shape) {
    if (extent == -1 && open == nullptr) {
      open = &extent;
    } else if (extent < 0) {
      return false;
    } else {
      known = saturating_product(known, extent);
    }
  }
  if (open == nullptr) return known == size;
  if (known == 0 || size % known != 0) return false;
  *open = size / known;
  return true;
}

}  // namespace detail

/// Every `step`-th entry of [begin, end) along `axis`.
template <class T, int Rank, memory Space>
tensor_view<T, Rank, Space> slice(const tensor_view<T, Rank, Space>& v, int axis, index_t begin, index_t end,
                                  index_t step = 1) {
  const std::size_t at = detail::require_index("axis", axis, Rank);
  detail::require_within("begin", begin, 0, v.extent(axis));
  detail::require_within("end", end, begin, v.extent(axis));
  detail::require_within("step", step, 1);
  auto shape = v.shape();
  auto strides = v.strides();
  shape[at] = detail::divide_up(end - begin, step);
  if (shape[at] > 1) strides[at] *= step;
  return {detail::unchecked{}, detail::advanced(v, axis, begin < end ? begin : 0), shape, strides};
}

/// Entry `index` of `axis`, without that axis.
template <class T, int Rank, memory Space>
tensor_view<T, Rank - 1, Space> select(const tensor_view<T, Rank, Space>& v, int axis, index_t index) {
  const std::size_t at = detail::require_index("axis", axis, Rank);
  detail::require_index("index", index, v.extent(axis));
  return {detail::unchecked{}, detail::advanced(v, axis, index), detail::without(v.shape(), at),
          detail::without(v.strides(), at)};
}

/// Axis i of the result is axis `axes[i]` of `v`.
template <class T, int Rank, memory Space, std::size_t Count>
tensor_view<T, Rank, Space> transpose(const tensor_view<T, Rank, Space>& v, const int (&axes)[Count]) {
  static_assert(Count == Rank, "jagged: transpose needs one entry for each axis");
  dims<Rank> shape{};
  dims<Rank> strides{};
  for (int i = 0; i < Rank; ++i) {
    if (detail::outside(axes[i], Rank)) detail::fail("axes", {detail::fault_kind::out_of_range, i, axes[i], Rank});
    for (int j = 0; j < i; ++j) {
      if (axes[j] == axes[i]) detail::fail("axes", {detail::fault_kind::repeated, i, axes[i], j});
    }
    shape[detail::to_size(i)] = v.extent(axes[i]);
    strides[detail::to_size(i)] = v.stride(axes[i]);
  }
  return {detail::unchecked{}, v.data(), shape, strides};
}

/// Reverses `axis`.
template <class T, int Rank, memory Space>
tensor_view<T, Rank, Space> flip(const tensor_view<T, Rank, Space>& v, int axis) {
  auto strides = v.strides();
  strides[detail::require_index("axis", axis, Rank)] *= -1;
  return {detail::unchecked{}, detail::advanced(v, axis, v.extent(axis) - 1), v.shape(), strides};
}

/// Inserts an axis of extent 1 before `axis`, which may equal the rank.
template <class T, int Rank, memory Space>
tensor_view<T, Rank + 1, Space> unsqueeze(const tensor_view<T, Rank, Space>& v, int axis) {
  const std::size_t at = detail::require_index("axis", axis, Rank + 1);
  return {detail::unchecked{}, v.data(), detail::with(v.shape(), at, 1), detail::with(v.strides(), at, 0)};
}

/// Removes `axis`, whose extent must be 1.
template <class T, int Rank, memory Space>
tensor_view<T, Rank - 1, Space> squeeze(const tensor_view<T, Rank, Space>& v, int axis) {
  detail::require_index("axis", axis, Rank);
  detail::require_extent("view", axis, v.extent(axis), 1);
  return select(v, axis, 0);
}

/// Repeats `axis`, whose extent must be 1, `extent` times.
template <class T, int Rank, memory Space>
tensor_view<T, Rank, Space> expand(const tensor_view<T, Rank, Space>& v, int axis, index_t extent) {
  const std::size_t at = detail::require_index("axis", axis, Rank);
  detail::require_extent("view", axis, v.extent(axis), 1);
  auto shape = v.shape();
  auto strides = v.strides();
  shape[at] = extent;
  strides[at] = 0;
  return {v.data(), shape, strides};
}

/// NumPy broadcasting: trailing axes are matched, and missing axes and those of extent 1 repeat.
template <class T, int Rank, memory Space, std::size_t NewRank>
tensor_view<T, static_cast<int>(NewRank), Space> broadcast_to(const tensor_view<T, Rank, Space>& v,
                                                              const std::array<index_t, NewRank>& shape) {
  constexpr int added = static_cast<int>(NewRank) - Rank;
  static_assert(added >= 0, "jagged: broadcasting cannot remove axes");
  std::array<index_t, NewRank> strides{};
  for (int axis = 0; axis < Rank; ++axis) {
    if (v.extent(axis) == shape[detail::to_size(added + axis)]) {
      strides[detail::to_size(added + axis)] = v.stride(axis);
    } else if (v.extent(axis) != 1) {
      detail::fail_to_reshape(v.shape(), shape, "only an extent of 1 broadcasts");
    }
  }
  return {v.data(), shape, strides};
}

/// The same elements in the same row-major order. One extent may be -1. An error where it would need a copy.
template <class T, int Rank, memory Space, std::size_t NewRank>
tensor_view<T, static_cast<int>(NewRank), Space> reshape(const tensor_view<T, Rank, Space>& v,
                                                         const std::array<index_t, NewRank>& shape) {
  auto extents = shape;
  if (!detail::complete_shape(extents, v.size())) detail::fail_to_reshape(v.shape(), extents, "the sizes differ");
  if (v.empty()) return {v.data(), extents};

  // From the last axis, cut each new axis out of a stretch of evenly spaced elements, growing it as needed.
  std::array<index_t, NewRank> strides{};
  index_t left = 1;
  index_t step = 1;
  int old_axis = Rank - 1;
  for (std::size_t axis = NewRank; axis-- > 0;) {
    for (; left % extents[axis] != 0; --old_axis) {
      if (v.extent(old_axis) == 1) continue;
      if (left == 1) step = v.stride(old_axis);
      if (v.stride(old_axis) != step * left) detail::fail_to_reshape(v.shape(), extents, "its strides need a copy");
      left *= v.extent(old_axis);
    }
    strides[axis] = step;
    step *= extents[axis];
    left /= extents[axis];
  }
  return {detail::unchecked{}, v.data(), extents, strides};
}

/// NumPy broadcasting to a braced shape: `broadcast_to(v, {rows, columns})`. Returns a `tensor_view`.
template <class T, int Rank, memory Space, std::size_t NewRank>
auto broadcast_to(const tensor_view<T, Rank, Space>& v, const detail::braced<NewRank>& shape) {
  return broadcast_to(v, detail::to_dims(shape));
}

/// The same elements in a braced shape, of which one extent may be -1. An error where it would need a copy.
/// Returns a `tensor_view`.
template <class T, int Rank, memory Space, std::size_t NewRank>
auto reshape(const tensor_view<T, Rank, Space>& v, const detail::braced<NewRank>& shape) {
  return reshape(v, detail::to_dims(shape));
}

}  // namespace jagged
