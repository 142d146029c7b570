// The work behind the calls in ops/move/copy.hpp.
#pragma once

#include <jagged/ops/detail/aliasing.hpp>
#include <jagged/ops/detail/numbering.hpp>
#include <jagged/ops/detail/small_batches.hpp>

namespace jagged::detail {

/// The job of moving rows between two batches whose rows have one shape.
inline move_job batch_job(const operand& from, const operand& to, const void* fill, length_fit fit) {
  const index_t axes = max(scattered_axes(from), scattered_axes(to));
  return {to.addresses(),
          from.addresses(),
          split_row(to.values.shape + to.first_row_axis(), to.row_ndim(), axes, to.values.element),
          fill,
          to.values.element,
          fit};
}

/// Refuses views whose rows differ in shape, or that overlap.
inline void require_rows_apart(const raw_view& from, const raw_view& to) {
  for (int axis = 1; axis < to.ndim; ++axis) require_extent("out", axis, to.shape[axis], from.shape[axis]);
  if (may_overlap(from, to)) fail_on_overlap("out");
}

/// The job of moving rows between two views, whose first axes number the rows.
inline move_job view_job(const raw_view& from, const raw_view& to, const void* fill) {
  require_rows_apart(from, to);
  const layout_state& plain = no_layout();
  move_job job = batch_job({plain, from}, {plain, to}, fill, {});
  job.to.slots = to.shape[0];
  return job;
}

inline scatter_job scatter_job_of(const raw_view& from, const raw_view& to, const raw_view& weights = {}) {
  const index_t axes = max(scattered_axes({no_layout(), from}), scattered_axes({no_layout(), to}));
  return {from, to, split_row(to.shape + 1, to.ndim - 1, axes, 1), weights.address, weights.strides[0]};
}

struct padding_segments {
  addressing cells;
  index_t* offsets;
  index_t* starts;

  JAGGED_HOST_DEVICE void operator()(index_t b) const {
    offsets[b] = b * cells.width - cells.offsets[b];
    starts[b] = cells.pads_front || b == cells.count ? 0 : cells.length(b);
  }
};

/// Writes the fill to a batch's padding, if it has any.
template <class Device, class Batch>
void write_padding([[maybe_unused]] const Device& dev, [[maybe_unused]] const operand& to,
                   [[maybe_unused]] const Batch& batch) {
  if constexpr (batch_traits<Batch>.cells) {
    const move_job job = batch_job(to, to, &batch.fill(), {});
    const index_t count = job.to.count;
    if (count == 0 || (to.layout.sizes.exact_total && to.layout.sizes.total == job.to.slots)) return;
    const scratch<> arrays(dev, 2 * (count + 1));
    for_each_index(dev, count + 1, padding_segments{job.to, arrays.data(), arrays.data() + count + 1});
    fill_gaps<payload::rows>(dev, job, count, arrays.data(), arrays.data() + count + 1, job.to.slots);
  } else if constexpr (batch_traits<Batch>.has_padding) {
    fill_bins<payload::rows>(dev, to.layout, batch_job(to, to, &batch.fill(), {}));
  }
}

/// Entry `place(i)` of a grouping's rows, or `none` if that is not one of its tokens.
template <class Place>
struct grouped_row {
  const index_t* rows;
  const index_t* total;
  Place place;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return outside(place(i), *total) ? none : rows[place(i)]; }
};

struct own_place {
  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return i; }
};

/// Gathers `slots` rows, for the tokens at `place(i)` in a grouping's catted order, to the rows that `job.to` begins.
template <class Device, class Place>
void gather_grouped(const Device& dev, const layout_state& groups, move_job job, index_t slots, const Place& place) {
  job.to.slots = slots;
  if constexpr (std::is_same_v<Place, own_place>) {
    if (groups.sizes.exact_total) return gather_rows(dev, job, reader(groups.arrays.sorted));
  }
  gather_rows(dev, job, grouped_row<Place>{groups.arrays.sorted, groups.arrays.offsets + groups.sizes.count, place});
}

/// Copies the tokens of a batch to the rows of a view, one after another. The rows have one shape.
template <class Device>
void copy_in_catted_order(const Device& dev, const operand& from, const raw_view& rows) {
  const scratch<char> zeros(host_of(dev), rows.element);
  std::memset(zeros.data(), 0, to_size(rows.element));
  move_job job = batch_job(from, {no_layout(), rows}, zeros.data(), {});
  if (from.traits().picks_rows) return gather_grouped(dev, from.layout, job, from.layout.sizes.total, own_place{});
  const addressing plain = job.to;
  job.to = in_catted_order(from.layout, plain.base, plain.token_stride);
  std::memcpy(job.to.inner, plain.inner, sizeof plain.inner);
  move_rows<payload::rows>(dev, job, identity{});
}

/// Carries out `job`, whose source is a grouping. It is one gather if the destination's slots are evenly spaced rows.
template <class Device, class Map>
void move_groups(const Device& dev, const operand& from, const operand& to, move_job job, const Map& map) {
  const layout_sizes& sizes = to.layout.sizes;
  const layout_traits& traits = to.traits();
  const bool slots_are_rows = traits.cells
                                  ? job.to.sequence_stride == sizes.width * job.to.token_stride
                                  : traits.has_padding || (sizes.exact_total && (traits.abutting || traits.ranked));
  if (slots_are_rows) {
    job.to.base += traits.abutting ? sizes.first_row * job.to.token_stride : 0;
    if (std::is_same_v<Map, identity> && traits.abutting && !job.fit.uneven)
      return gather_grouped(dev, from.layout, job, sizes.total, own_place{});
    const scratch<> places(dev, sizes.slots());
    write_numbers(dev, in_catted_order(from.layout, 0, 1), to.layout,
                  array_view<Device::space>(places.data(), sizes.slots()), map, job.fit);
    return gather_grouped(dev, from.layout, job, sizes.slots(), reader(places.data()));
  }
  raw_view rows = from.values;
  rows.shape[0] = from.layout.sizes.total;
  const scratch<char> memory(dev, saturating_product(rows.size(), rows.element));
  rows = row_major(rows, address_of(memory.data()));
  copy_in_catted_order(dev, from, rows);
  job.from = in_catted_order(from.layout, rows.address, rows.strides[0]);
  for (int axis = 1; axis < rows.ndim; ++axis) job.from.inner[axis - 1] = rows.strides[axis];
  move_rows<payload::rows>(dev, job, map);
}

/// Whether both are batches, and neither is paged.
template <class From, class To>
constexpr bool are_plain_batches() {
  if constexpr (is_batch<From> && is_batch<To>)
    return !batch_traits<From>.in_pages && !batch_traits<To>.in_pages;
  else
    return false;
}

template <class From, class To>
constexpr void require_like_elements() {
  static_assert(
      std::is_same_v<std::remove_cv_t<typename From::element_type>, std::remove_cv_t<typename To::element_type>>,
      "jagged: source and destination must have one element type");
  static_assert(std::is_trivially_copyable_v<typename To::element_type>, "jagged: elements must be trivially copyable");
  static_assert(From::rank == To::rank && To::rank > 0, "jagged: source and destination rows must have one rank");
}

template <class... Batch>
constexpr void require_movable() {
  static_assert(((!batch_traits<Batch>.picks_rows) && ...),
                "jagged: only copy reads a grouping, and only scatter writes to its rows");
}

}  // namespace jagged::detail
