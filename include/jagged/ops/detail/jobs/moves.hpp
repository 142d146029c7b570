// Describes moves to the back end: of a batch, of its padding, and between views.
#pragma once

#include <jagged/ops/detail/checks/destinations.hpp>

namespace jagged::detail {

/// The kernels for a move among batches of these types and catted rows.
template <class First, class... Rest>
inline constexpr move_set move_set_of = move_set_for(batch_reach<First, Rest...>, size_of<typename First::fill_type>);

/// The job of moving rows between two batches whose rows have one shape.
inline move_job batch_job(const operand& from, const operand& to, const void* fill, length_fit fit) {
  const index_t axes = max(scattered_axes(from), scattered_axes(to));
  return {to.rows(),
          from.rows(),
          split_row(to.values.shape + to.first_row_axis(), to.row_ndim(), axes, to.values.element),
          fill,
          to.values.element,
          fit};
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

/// Copies between views of one shape that are known to be apart.
template <class Device>
void copy_view(const Device& dev, const raw_view& from, const raw_view& to) {
  if (to.size() == 0) return;
  view_copy all(from, to);
  copy_views(dev, &all, 1);
}

/// Writes the fill to the rows of `job.to` that `gaps` sequences with these running lengths and starts take up.
template <payload What, class Device>
void fill_gaps(const Device& dev, move_job job, index_t gaps, const index_t* offsets, const index_t* starts,
               index_t most_rows) {
  job.to.count = gaps;
  job.to.offsets = offsets;
  job.to.starts = starts;
  job.to.start_stride = job.to.token_stride;
  job.to.slots = most_rows;
  job.to.width = none;
  job.to.pads_front = false;
  job.from = job.to;
  job.fit = {true, false};
  move_rows<What, move_set::strided>(dev, job, slice(0, 0));  // a source of nothing, truncated into the gaps
}

/// If `job` writes to a binned layout, writes the fill to the ends of its bins.
template <payload What, class Device>
void fill_bins(const Device& dev, const layout_state& layout, const move_job& job) {
  const layout_sizes& sizes = layout.sizes;
  if (sizes.bins == 0) return;
  fill_gaps<What>(dev, job, sizes.bins, layout.arrays.gap_offsets, layout.arrays.gap_starts, sizes.rows - sizes.total);
}

/// The same for a destination whose type shows whether it has bins, so that others compile none of this.
template <payload What, class Device, class Batch, when<is_batch<Batch>> = 0>
void fill_bins([[maybe_unused]] const Device& dev, [[maybe_unused]] const Batch& batch,
               [[maybe_unused]] const move_job& job) {
  if constexpr (batch_traits<Batch>.has_padding && !batch_traits<Batch>.cells)
    fill_bins<What>(dev, state_of(batch.layout()), job);
}

struct padding_segments {
  token_rows cells;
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

}  // namespace jagged::detail
