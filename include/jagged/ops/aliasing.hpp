// Refuses a destination batch that shares memory with itself or with an input.
#pragma once

#include "operands.hpp"

namespace jagged::detail {

/// The part of a batch's values that its layout uses. Not for lists.
inline raw_view occupied(const operand& batch) {
  raw_view v = batch.values;
  if (!batch.is(layout_kind::padded)) {
    v.address += batch.layout.sizes.first_row * v.strides[0];
    v.shape[0] = batch.layout.sizes.rows - batch.layout.sizes.first_row;
  }
  return v;
}

inline raw_view list_entry(const operand& list, index_t b) {
  const layout_arrays& arrays = list.layout.on_host;
  raw_view v = list.values;
  v.address = arrays.starts[b];
  v.shape[0] = arrays.offsets[b + 1] - arrays.offsets[b];
  for (int axis = 0; axis < list.layout.sizes.own_rank; ++axis) v.strides[axis] = arrays.own_strides[b * v.rank + axis];
  return v;
}

/// Interleaved views all share one range of addresses. Comparing only the nearest few keeps a list's check linear.
inline constexpr index_t nearest_views = 4;

/// Whether `v` overlaps one of `most` views of a list, from place `first` in address order.
inline bool overlaps_entries(const operand& list, index_t first, index_t most, const raw_view& v) {
  const layout_arrays& arrays = list.layout.on_host;
  const index_t end = hull(v).end;
  for (index_t place = first; place < min(first + most, list.layout.sizes.count) && arrays.lowest[place] < end;
       ++place) {
    if (may_overlap(list_entry(list, arrays.sorted[place]), v)) return true;
  }
  return false;
}

inline bool may_overlap(const operand& batch, const raw_view& v) {
  if (!batch.is(layout_kind::list)) return may_overlap(occupied(batch), v);
  const index_t count = batch.layout.sizes.count;
  const index_t* reach = batch.layout.on_host.reach;
  const index_t begin = hull(v).begin;
  return overlaps_entries(batch, partition_point(0, count, [&](index_t place) { return reach[place] <= begin; }), count,
                          v);
}

inline bool may_overlap(const operand& a, const operand& b) {
  if (!b.is(layout_kind::list)) return may_overlap(a, occupied(b));
  if (!a.is(layout_kind::list)) return may_overlap(b, occupied(a));
  const layout_arrays& x = a.layout.on_host;
  const layout_arrays& y = b.layout.on_host;
  const index_t count = b.layout.sizes.count;
  // Both are in address order, so this is a merge, which skips ahead while the lists keep apart.
  for (index_t i = 0, j = 0; i < a.layout.sizes.count && j < count;) {
    if (y.reach[j] <= x.lowest[i]) {
      j = gallop(j, count, [&](index_t place) { return y.reach[place] <= x.lowest[i]; });
    } else if (x.reach[i] <= y.lowest[j]) {
      i = gallop(i, a.layout.sizes.count, [&](index_t place) { return x.reach[place] <= y.lowest[j]; });
    } else if (overlaps_entries(b, j, nearest_views, list_entry(a, x.sorted[i++]))) {
      return true;
    }
  }
  return false;
}

/// Whether no two elements of a list share memory.
inline bool has_distinct_elements(const operand& list) {
  for (index_t place = 0; place < list.layout.sizes.count; ++place) {
    const raw_view entry = list_entry(list, list.layout.on_host.sorted[place]);
    if (may_overlap_itself(entry) || overlaps_entries(list, place + 1, nearest_views, entry)) return false;
  }
  return true;
}

/// The sort key of a span: empty ones come last.
struct span_start {
  const index_t* starts;
  length_at<> length;
  index_t rows;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return length(b) > 0 ? starts[b] : rows; }
};

struct clear_of_previous_span {
  span_start start;
  const index_t* order;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const index_t b = order[i + 1];
    const index_t end = start(order[i]) + start.length(order[i]);
    return start(b) < end ? fault{rule::span_overlaps, b, start(b), end} : fault{};
  }
};

template <class Device>
void require_disjoint_spans(const Device& dev, const layout_sizes& sizes, const layout_arrays& arrays) {
  const scratch<> order(dev, 2 * sizes.count);
  const span_start start{arrays.starts, {arrays.offsets}, sizes.rows};
  sort_by_key(dev, sizes.count, start, sizes.rows, order.data(), order.data() + sizes.count);
  check(dev, "destination", sizes.count - 1, clear_of_previous_span{start, order.data()});
}

/// A batch argument that will be written, so that no two of its elements may share memory.
template <class Device, class Batch>
operand batch_output(const Device& dev, const Batch& batch) {
  const operand to = batch_input(dev, batch);
  static_assert(!std::is_const_v<typename Batch::element_type>, "jagged: a destination must be writable");
  const layout_sizes& sizes = to.layout.sizes;
  if constexpr (Batch::layout_type::kind == layout_kind::list) {
    if (!sizes.disjoint) fail("destination", "has views whose elements share memory");
  } else {
    require_distinct_elements("destination", occupied(to));
  }
  if constexpr (Batch::layout_type::kind == layout_kind::spans) {
    if (sizes.disjoint || sizes.count < 2) return to;
    if (to.layout.on_host.offsets != nullptr) {
      require_disjoint_spans(host_of(dev), sizes, to.layout.on_host);
    } else {
      require_disjoint_spans(dev, sizes, to.layout.arrays);
    }
  }
  return to;
}

}  // namespace jagged::detail
