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

inline bool may_overlap(const operand& batch, const raw_view& v) {
  if (!batch.is(layout_kind::list)) return may_overlap(occupied(batch), v);
  for (index_t b = 0; b < batch.layout.sizes.count; ++b) {
    if (may_overlap(list_entry(batch, b), v)) return true;
  }
  return false;
}

/// Whether `v` overlaps the views of a writable list from place `first` in address order. Interleaved views all
/// share one range, so only the nearest few are compared, which keeps the check linear.
inline bool overlaps_entries(const operand& list, index_t first, const raw_view& v) {
  constexpr index_t nearest = 4;
  const index_t end = hull(v).end;
  for (index_t place = first; place < min(first + nearest, list.layout.sizes.count); ++place) {
    const raw_view entry = list_entry(list, list.layout.on_host.sorted[place]);
    if (hull(entry).begin >= end) break;
    if (may_overlap(entry, v)) return true;
  }
  return false;
}

inline bool may_overlap(const operand& from, const operand& to) {
  if (!to.is(layout_kind::list)) return may_overlap(from, occupied(to));
  if (!from.is(layout_kind::list)) return may_overlap(to, occupied(from));
  for (index_t b = 0; b < from.layout.sizes.count; ++b) {
    const raw_view v = list_entry(from, b);
    const index_t first = partition_point(0, to.layout.sizes.count, [&, begin = hull(v).begin](index_t place) {
      return hull(list_entry(to, to.layout.on_host.sorted[place])).end <= begin;
    });
    if (overlaps_entries(to, first, v)) return true;
  }
  return false;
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
    for (index_t place = 0; place < sizes.count; ++place) {
      const raw_view entry = list_entry(to, to.layout.on_host.sorted[place]);
      require_distinct_elements("destination", entry);
      if (overlaps_entries(to, place + 1, entry)) fail("destination", "has views that share memory");
    }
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
