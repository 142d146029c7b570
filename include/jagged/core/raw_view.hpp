// A view without its type, so that code which only needs its geometry is compiled once.
#pragma once

#include <jagged/core/view.hpp>

namespace jagged::detail {

/// Strides count bytes.
struct raw_view {
  address_t address = 0;
  index_t element = 0;
  int ndim = 0;
  index_t shape[max_ndim];
  byte_stride strides[max_ndim];

  JAGGED_HOST_DEVICE index_t size() const {
    index_t product = 1;
    for (int axis = 0; axis < ndim; ++axis) product *= shape[axis];
    return product;
  }
  void append(index_t extent, index_t stride) {
    shape[ndim] = extent;
    strides[ndim++] = stride;
  }
  /// Only axes [begin, end).
  raw_view axes(int begin, int end) const {
    raw_view part{address, element, 0, {}, {}};
    for (int axis = begin; axis < end; ++axis) part.append(shape[axis], strides[axis]);
    return part;
  }
  /// How far element i, in row-major order, is from the first.
  JAGGED_HOST_DEVICE index_t offset(index_t i) const {
    index_t total = 0;
    for (int axis = ndim - 1; axis > 0; --axis) {
      total += i % shape[axis] * strides[axis];
      i /= shape[axis];
    }
    return ndim > 0 ? total + i * strides[0] : 0;
  }
};

template <class T, int Rank, memory Space>
raw_view raw(const tensor_view<T, Rank, Space>& v) {
  raw_view result;
  result.address = address_of(v.data());
  result.element = size_of<T>;
  for (int axis = 0; axis < Rank; ++axis) result.append(v.extent(axis), v.stride(axis) * size_of<T>);
  return result;
}

/// The inverse of `raw`. Any further axes come last, with extent 1.
template <class T, int Rank, memory Space = memory::host>
tensor_view<T, Rank, Space> typed(const raw_view& v) {
  dims<Rank> shape{};
  dims<Rank> strides{};
  for (int axis = 0; axis < Rank; ++axis) {
    shape[to_size(axis)] = axis < v.ndim ? v.shape[axis] : 1;
    strides[to_size(axis)] = axis < v.ndim ? v.strides[axis] / size_of<T> : 1;
  }
  return {unchecked{}, pointer_to<T>(v.address), shape, strides};
}

/// The shape of `like`, with no gaps, at `address`.
inline raw_view row_major(raw_view like, address_t address) {
  like.address = address;
  index_t step = like.element;
  for (int axis = like.ndim - 1; axis >= 0; --axis) {
    like.strides[axis] = step;
    step *= max(like.shape[axis], 1);
  }
  return like;
}

/// For views of one shape: drops axes of extent 1, and joins neighbours that are evenly spaced in all the views.
inline void merge_axes(raw_view* views, int count) {
  int kept = 0;
  for (int axis = 0; axis < views[0].ndim; ++axis) {
    const index_t extent = views[0].shape[axis];
    if (extent == 1) continue;
    bool joins = kept > 0;
    for (int k = 0; joins && k < count; ++k) joins = views[k].strides[kept - 1] == views[k].strides[axis] * extent;
    kept += !joins;
    for (int k = 0; k < count; ++k) {
      views[k].shape[kept - 1] = joins ? views[k].shape[kept - 1] * extent : extent;
      views[k].strides[kept - 1] = views[k].strides[axis];
    }
  }
  for (int k = 0; k < count; ++k) views[k].ndim = kept;
}

inline raw_view merged(raw_view v) {
  merge_axes(&v, 1);
  return v;
}

inline bool is_contiguous(const raw_view& v) {
  const raw_view m = merged(v);
  return m.ndim == 0 || m.size() == 0 || (m.ndim == 1 && m.strides[0] == m.element);
}

inline bool same_shape(const raw_view& a, const raw_view& b) {
  bool same = a.ndim == b.ndim;
  for (int axis = 0; same && axis < a.ndim; ++axis) same = a.shape[axis] == b.shape[axis];
  return same;
}

JAGGED_DETAIL_COLD inline std::string shape_text(const index_t* shape, int rank) {
  std::string text;
  for (int axis = 0; axis < rank; ++axis) text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

inline std::string shape_text(const raw_view& v) { return shape_text(v.shape, v.ndim); }

template <std::size_t Rank>
std::string shape_text(const std::array<index_t, Rank>& shape) {
  return shape_text(shape.data(), static_cast<int>(Rank));
}

[[noreturn]] JAGGED_DETAIL_NOINLINE inline void fail_on_shapes(const char* argument, const raw_view& v,
                                                               const char* other_argument, const raw_view& other,
                                                               const std::string& why, index_t position = none) {
  const std::string entry = position == none ? "" : "[" + std::to_string(position) + "]";
  raise(error(argument + entry + " has shape " + shape_text(v) + ", and " + other_argument + " " + shape_text(other) +
                  ": " + why,
              argument, position));
}

inline void require_shape(const char* argument, const raw_view& v, const raw_view& needed) {
  if (!same_shape(v, needed)) fail_on_shapes(argument, v, "the result", needed, "they must be equal");
}

inline void require_axis(int axis, const raw_view& v) {
  if (!outside(axis, v.ndim)) return;
  raise(error("axis is " + std::to_string(axis) + ", which the shape " + shape_text(v) + " does not have", "axis", none,
              axis, v.ndim));
}

/// An item of `copy_views`: two views of one shape, whose elements are the longest stretches adjacent in both.
struct view_copy {
  raw_view to;
  raw_view from;   // at address 0: zeros
  index_t before;  // for the back end: the work in the items before this one

  view_copy() = default;
  view_copy(const raw_view& source, const raw_view& destination) : before(0) {
    raw_view both[] = {destination, source};
    merge_axes(both, 2);
    const int last = both[0].ndim - 1;
    if (last >= 0 && both[0].strides[last] == source.element && both[1].strides[last] == source.element) {
      for (raw_view& side : both) side.element *= side.shape[--side.ndim];
    }
    to = both[0];
    from = both[1];
  }
  JAGGED_HOST_DEVICE index_t bytes() const { return to.size() * to.element; }
};

}  // namespace jagged::detail
