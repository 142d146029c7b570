// Tests for memory that two views, or two elements of one view, share.
#pragma once

#include <jagged/core/arguments.hpp>
#include <jagged/core/raw_view.hpp>

namespace jagged::detail {

struct byte_range {
  index_t begin = 0;
  index_t end = 0;

  bool empty() const { return begin >= end; }
  bool meets(const byte_range& other) const { return max(begin, other.begin) < min(end, other.end); }
};

/// The bytes from the lowest element to the highest, leaving out axes whose stride is a multiple of `period`.
inline byte_range hull(const raw_view& v, index_t period = 0) {
  byte_range range{v.address, v.address + v.element};
  for (int axis = 0; axis < v.ndim; ++axis) {
    if (v.shape[axis] == 0) return {};
    if (period != 0 && v.strides[axis] % period == 0) continue;
    const index_t spanned = (v.shape[axis] - 1) * v.strides[axis];
    (spanned < 0 ? range.begin : range.end) += spanned;
  }
  return range;
}

/// As `hull`, in a few instructions for a view whose rank is known.
template <class T, int Rank, memory Space>
byte_range hull_of(const tensor_view<T, Rank, Space>& v) {
  byte_range range{address_of(v.data()), address_of(v.data()) + size_of<T>};
  for (int axis = 0; axis < Rank; ++axis) {
    if (v.extent(axis) == 0) return {};
    const index_t spanned = (v.extent(axis) - 1) * v.stride(axis) * size_of<T>;
    range = {range.begin + min(spanned, 0), range.end + max(spanned, 0)};
  }
  return range;
}

/// Whether a stride of `a` shows that the views keep to different columns, as two slices of one matrix do.
JAGGED_DETAIL_NOINLINE inline bool interleave(const raw_view& a, const raw_view& b) {
  for (int axis = 0; axis < a.ndim; ++axis) {
    const index_t period = magnitude(a.strides[axis]);
    if (period == 0) continue;
    const byte_range x = hull(a, period);
    const byte_range y = hull(b, period);
    const index_t gap = ((y.begin - x.begin) % period + period) % period;
    if (gap >= x.end - x.begin && gap + (y.end - y.begin) <= period) return true;
  }
  return false;
}

/// False only if no byte is shared. Views woven together in more intricate ways than columns count as overlapping.
inline bool may_overlap(const raw_view& a, const raw_view& b) {
  return hull(a).meets(hull(b)) && !interleave(a, b) && !interleave(b, a);
}

/// False only if all elements have different addresses: each stride must clear what the smaller ones reach.
inline bool may_overlap_itself(const raw_view& v) {
  for (int axis = 0; axis < v.ndim; ++axis) {
    if (v.shape[axis] <= 1) continue;
    const index_t stride = magnitude(v.strides[axis]);
    index_t spanned = v.element;
    for (int other = 0; other < v.ndim; ++other) {
      const index_t step = magnitude(v.strides[other]);
      if (other != axis && step <= stride) spanned += (v.shape[other] - 1) * step;
    }
    if (stride < spanned) return !hull(v).empty();
  }
  return false;
}

inline void require_distinct_elements(const char* argument, const raw_view& v) {
  if (may_overlap_itself(v)) fail(argument, "has elements that share memory, as a broadcast view does");
}

[[noreturn]] inline void fail_on_overlap(const char* argument) {
  fail(argument, "overlaps another argument of the call; give it memory of its own");
}

/// Refuses an output view that shares memory with any of `others`.
template <class Out, class... Other>
void require_apart(const char* argument, const Out& out, const Other&... others) {
  if (((hull_of(out).meets(hull_of(others)) && may_overlap(raw(out), raw(others))) || ...)) fail_on_overlap(argument);
}

/// A writable view of an argument that must be in the memory of `Device`.
template <class Device, class Array>
view_of<Array> output(const char* argument, Array& array) {
  static_assert(!std::is_const_v<typename view_of<Array>::element_type>, "jagged: an output must be writable");
  require_space<Device, view_of<Array>::space>();
  const auto v = as_view(array);
  if (!v.is_contiguous()) require_distinct_elements(argument, raw(v));
  return v;
}

/// As `output`, for `size` integers that may be as large as `most`.
template <class Device, class Array>
view_of<Array> integer_output(const char* argument, Array& array, index_t size, index_t most) {
  static_assert(view_of<Array>::rank == 1, "jagged: this output must have rank 1");
  const auto v = output<Device>(argument, array);
  require_size(argument, v.size(), size);
  require_fits<value_of<Array>>(argument, most);
  return v;
}

}  // namespace jagged::detail
