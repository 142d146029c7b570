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

/// Whether `v` overlaps one of the views of a list, from place `first` in address order.
inline bool overlaps_entries(const operand& list, index_t first, const raw_view& v) {
  const layout_arrays& arrays = list.layout.on_host;
  const index_t end = hull(v).end;
  for (index_t place = first; place < list.layout.sizes.count && arrays.lowest[place] < end; ++place) {
    if (may_overlap(list_entry(list, arrays.sorted[place]), v)) return true;
  }
  return false;
}

inline bool may_overlap(const operand& batch, const raw_view& v) {
  if (!batch.is(layout_kind::list)) return may_overlap(occupied(batch), v);
  const index_t count = batch.layout.sizes.count;
  const index_t* reach = batch.layout.on_host.reach;
  const index_t begin = hull(v).begin;
  return overlaps_entries(batch, partition_point(0, count, [&](index_t place) { return reach[place] <= begin; }), v);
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
    } else if (overlaps_entries(b, j, list_entry(a, x.sorted[i++]))) {
      return true;
    }
  }
  return false;
}

/// Whether the views lie side by side as columns of one matrix, which spares comparing each with all the others.
inline bool are_columns(const operand& list) {
  const index_t period = magnitude(list.values.strides[0]);
  if (list.layout.sizes.own_rank > 0 || period == 0) return false;
  byte_range first_row;
  for (index_t place = 0; place < list.layout.sizes.count; ++place) {
    raw_view entry = list_entry(list, list.layout.on_host.sorted[place]);
    entry.shape[0] = min(entry.shape[0], 1);
    const byte_range column = hull(entry);
    if (column.begin < first_row.end) return false;
    first_row = {first_row.empty() ? column.begin : first_row.begin, column.end};
  }
  return first_row.end - first_row.begin <= period;
}

/// Whether no two elements of a list share memory.
inline bool has_distinct_elements(const operand& list) {
  const bool apart = are_columns(list);
  for (index_t place = 0; place < list.layout.sizes.count; ++place) {
    const raw_view entry = list_entry(list, list.layout.on_host.sorted[place]);
    if (may_overlap_itself(entry) || (!apart && overlaps_entries(list, place + 1, entry))) return false;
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

/// The sequences by rising start, in the first half of the result.
template <class Device>
scratch<> by_start(const Device& dev, index_t count, const span_start& start) {
  scratch<> order(dev, 2 * count);
  sort_by_key(dev, count, start, start.rows, order.data(), order.data() + count);
  return order;
}

template <class Device>
void require_disjoint_spans(const Device& dev, const layout_sizes& sizes, const layout_arrays& arrays) {
  const span_start start{arrays.starts, {arrays.offsets}, sizes.rows};
  check(dev, "destination", sizes.count - 1, clear_of_previous_span{start, by_start(dev, sizes.count, start).data()});
}

/// Whether two batches of consecutive rows are in one array, and yet use different rows of it.
JAGGED_DETAIL_NOINLINE inline bool use_other_rows(const cpu& dev, const operand& from, const operand& to) {
  for (const operand* side : {&from, &to}) {
    if (side->layout.on_host.offsets == nullptr || !(side->is(layout_kind::catted) || side->is(layout_kind::spans)))
      return false;
  }
  const raw_view& a = from.values;
  raw_view b = to.values;
  b.shape[0] = max(a.shape[0], b.shape[0]);
  if (a.address != b.address || may_overlap_itself(b)) return false;
  for (int axis = 0; axis < b.rank; ++axis) {
    if (a.strides[axis] != b.strides[axis]) return false;
  }
  const index_t count = to.layout.sizes.count;
  const span_start written{to.layout.on_host.starts, {to.layout.on_host.offsets}, to.layout.sizes.rows};
  const span_start read{from.layout.on_host.starts, {from.layout.on_host.offsets}, index_max};
  const scratch<> sorted = by_start(dev, count, written);
  for (index_t s = 0; s < from.layout.sizes.count; ++s) {
    const auto ends_before = [&](index_t i) {
      return written(sorted.data()[i]) + written.length(sorted.data()[i]) <= read(s);
    };
    const index_t next = partition_point(0, count, ends_before);
    if (next < count && written(sorted.data()[next]) < read(s) + read.length(s)) return false;
  }
  return true;
}

/// Refuses a destination that shares memory with a source whose rows have the same shape.
template <class Device>
void require_batches_apart(const Device& dev, const operand& from, const operand& to) {
  if (may_overlap(from, to) && !use_other_rows(host_of(dev), from, to)) fail_on_overlap("destination");
}

/// A batch argument that will be written, so that no two of its elements may share memory.
template <class Device, class Batch>
operand batch_output(const Device& dev, const Batch& batch) {
  const operand to = batch_input(dev, batch);
  static_assert(!std::is_const_v<typename Batch::element_type>, "jagged: a destination must be writable");
  static_assert(Batch::layout_type::kind != layout_kind::packed_spans,
                "jagged: a selection from a packed layout is read-only");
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
