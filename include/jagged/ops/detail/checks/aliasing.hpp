// Refuses a destination batch that shares memory with itself or with an input.
#pragma once

#include <jagged/core/regions.hpp>
#include <jagged/ops/detail/checks/operands.hpp>

namespace jagged::detail {

/// The part of a batch's values that its layout uses. Not for lists.
inline raw_view occupied(const operand& batch) {
  raw_view v = batch.values;
  if (batch.traits().token_axis() == 0) {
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
  for (int axis = 0; axis < list.layout.sizes.own_ndim; ++axis) v.strides[axis] = arrays.own_strides[b * v.ndim + axis];
  return v;
}

inline bool may_overlap(const operand& batch, const raw_view& v) {
  if (!batch.traits().own_views) return may_overlap(occupied(batch), v);
  const layout_arrays& arrays = batch.layout.on_host;
  const index_t count = batch.layout.sizes.count;
  const byte_range range = hull(v);
  for (index_t place = partition_point(0, count, [&](index_t i) { return arrays.highest[i] <= range.begin; });
       place < count && arrays.lowest[place] < range.end; ++place) {
    if (may_overlap(list_entry(batch, arrays.sorted[place]), v)) return true;
  }
  return false;
}

/// A quick test that needs no scratch memory. If it fails, the batches may still be apart.
inline bool plainly_apart(const operand& a, const operand& b) {
  if (!b.traits().own_views) return !may_overlap(a, occupied(b));
  if (!a.traits().own_views) return !may_overlap(b, occupied(a));
  const layout_arrays& x = a.layout.on_host;
  const layout_arrays& y = b.layout.on_host;
  const index_t count = b.layout.sizes.count;
  // Both are in address order, so this is a merge, which skips ahead while the lists keep apart.
  for (index_t i = 0, j = 0; i < a.layout.sizes.count && j < count;) {
    if (y.highest[j] <= x.lowest[i]) {
      j = gallop(j, count, [&](index_t place) { return y.highest[place] <= x.lowest[i]; });
    } else if (x.highest[i] <= y.lowest[j]) {
      i = gallop(i, a.layout.sizes.count, [&](index_t place) { return x.highest[place] <= y.lowest[j]; });
    } else {
      return false;
    }
  }
  return true;
}

/// The memory of some batches, sequence by sequence where the host knows that and each is one view.
class batch_regions {
 public:
  static bool by_sequence(const operand& batch) {
    return batch.layout.known_on_host() && !batch.traits().has_padding && batch.traits().strided();
  }
  /// The most regions that `batch` adds.
  static index_t count(const operand& batch) { return by_sequence(batch) ? batch.layout.sizes.count : 1; }

  batch_regions(const cpu& dev, index_t most) : regions_(dev, most) {}

  /// `batch` must outlive this.
  void add(const operand& batch, bool written) {
    for (index_t b = 0; b < count(batch); ++b) {
      const region r{&batch, b, written};
      if (view_of(r).size() > 0) regions_.data()[size_++] = r;
    }
  }
  bool any_shared() const { return region_search(view_of).any_shared(regions_.data(), regions_.data() + size_); }

 private:
  static raw_view view_of(const region& r) {
    const operand& batch = *static_cast<const operand*>(r.owner);
    if (batch.traits().own_views) return list_entry(batch, r.entry);
    if (!by_sequence(batch)) return occupied(batch);
    raw_view v = batch.values;
    v.address += batch.layout.on_host.starts[r.entry] * v.strides[0];
    v.shape[0] = length_at<>{batch.layout.on_host.offsets}(r.entry);
    return v;
  }

  scratch<region> regions_;
  index_t size_ = 0;
};

/// Whether no two elements of a list share memory.
inline bool has_distinct_elements(const cpu& dev, const operand& list) {
  const layout_arrays& arrays = list.layout.on_host;
  bool hulls_apart = true;
  for (index_t place = 0; place < list.layout.sizes.count; ++place) {
    if (may_overlap_itself(list_entry(list, place))) return false;
    hulls_apart = hulls_apart && (place == 0 || arrays.highest[place - 1] <= arrays.lowest[place]);
  }
  if (hulls_apart) return true;
  batch_regions regions(dev, list.layout.sizes.count);
  regions.add(list, true);
  return !regions.any_shared();
}

JAGGED_DETAIL_NOINLINE inline bool share_rows(const cpu& dev, const operand& from, const operand& to) {
  batch_regions regions(dev, batch_regions::count(from) + batch_regions::count(to));
  regions.add(from, false);
  regions.add(to, true);
  return regions.any_shared();
}

/// Refuses a destination that shares memory with a source.
template <class Device>
void require_batches_apart(const Device& dev, const operand& from, const operand& to,
                           const char* argument = "destination") {
  if (!plainly_apart(from, to) && share_rows(host_of(dev), from, to)) fail_on_overlap(argument);
}

/// Whether both are the very same elements in the same order.
inline bool is_same_batch(const operand& from, const operand& to) {
  bool same = &from.layout == &to.layout && from.values.address == to.values.address &&
              from.values.element == to.values.element;
  for (int axis = 0; same && axis < to.values.ndim; ++axis) same = from.values.strides[axis] == to.values.strides[axis];
  return same;
}

/// Refuses an output that overlaps an input, unless they are the same.
template <class Device>
void require_same_or_apart(const Device& dev, const operand& from, const operand& to) {
  if (!is_same_batch(from, to)) require_batches_apart(dev, from, to);
}

/// Refuses views whose rows differ in shape, or that overlap.
inline void require_rows_apart(const raw_view& from, const raw_view& to) {
  for (int axis = 1; axis < to.ndim; ++axis) require_extent("out", axis, to.shape[axis], from.shape[axis]);
  if (may_overlap(from, to)) fail_on_overlap("out");
}

}  // namespace jagged::detail
