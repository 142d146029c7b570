// The work behind the calls in ops/move/copy.hpp.
#pragma once

#include <jagged/ops/detail/aliasing.hpp>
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
  static_assert(((!batch_traits<Batch>.picks_rows) && ...), "jagged: rows move to and from groups by gather");
}

}  // namespace jagged::detail
