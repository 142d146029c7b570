// Moving rows: between layouts, between views, and by an index.
#pragma once

#include <jagged/ops/detail/jobs/scratch_rows.hpp>
#include <jagged/ops/detail/jobs/small_batches.hpp>

namespace jagged::detail {

/// The work of `copy`. With `Apart`, the caller has chosen the destination's memory, and no overlap is searched for.
template <bool Apart, class Device, class Source, class Destination, class Map>
void copy_batch(const Device& dev, const Source& source, const Destination& destination, const Map& map,
                truncation cut = truncation::never) {
  require_like_elements<Source, Destination>();
  if constexpr (Device::space == memory::host && std::is_same_v<Map, identity>) {
    if (copy_if_small(dev, source, destination)) return;
  }
  constexpr move_set kernels = move_set_of<Source, Destination>;
  constexpr bool has_cache = reaches(batch_reach<Source, Destination>, row_kind::pages);
  constexpr bool defers = Device::space == memory::device && !has_cache;
  const operand from = batch_input<defers>(dev, source);
  const operand to = batch_output<defers>(dev, destination);
  owed_checks owed;
  const length_fit fit = match_lengths(dev, from.layout, to.layout, map, cut, "destination", defers ? &owed : nullptr);
  require_same_rows("destination", from, to);
  move_job job = batch_job(from, to, &destination.fill(), fit);
  bool passes = false;
  if constexpr (has_cache && !Apart) passes = !plainly_apart(from, to);
  if constexpr (!Apart) {
    if (!passes) require_batches_apart(dev, from, to);
  }
  constexpr bool may_gain =
      Device::space == memory::host && (has_cache || reaches(batch_reach<Source>, row_kind::picks));
  if constexpr (may_gain) passes = passes || gains_by_scratch(job, !std::is_same_v<Map, identity>);
  if constexpr (has_cache || may_gain) {
    if (passes) {
      const auto passing = copied_in_order<typename Source::fill_type, Source::rank>(dev, from);
      job.from = in_catted_order(from.layout, raw(passing.view));
      move_rows<payload::rows, kernels>(dev, job, map);
      return fill_bins<payload::rows>(dev, destination, job);
    }
  }
  if constexpr (defers)
    move_rows<payload::rows, kernels>(dev, job, map, owed);
  else
    move_rows<payload::rows, kernels>(dev, job, map);
  fill_bins<payload::rows>(dev, destination, job);
}

}  // namespace jagged::detail

namespace jagged {

/// Writes every row of `destination`, padding included, from `source` transformed by `map`, in one pass.
/// Lengths must agree unless `cut`, or a padded layout that was built to truncate, says which end may be lost; rows
/// that the source does not reach then hold the destination's fill. Does not synchronise. A copy within one paged cache
/// passes through scratch memory, as may narrow rows of pages or of a grouping, under a map or with a packed side. Any
/// other overlap is an error.
template <
    class Device, class Source, class Destination, class Map = identity,
    detail::when<detail::is_batch<Source> && detail::is_batch<Destination> && !std::is_same_v<Map, truncation>> = 0>
void copy(const Device& dev, const Source& source, const Destination& destination, const Map& map = {},
          truncation cut = truncation::never) {
  detail::copy_batch<false>(dev, source, destination, map, cut);
}

/// Copies between batches whose lengths may differ: tokens are lost, or the fill is added, at the end `cut`.
template <class Device, class Source, class Destination>
void copy(const Device& dev, const Source& source, const Destination& destination, truncation cut) {
  jagged::copy(dev, source, destination, identity{}, cut);
}

/// Chosen when one side of a copy is a batch and the other is not, or when a side is only a layout.
template <class Device, class Source, class Destination, class... Rest,
          detail::when<detail::is_device<Device> &&
                       (detail::is_layout<Source> || detail::is_batch<Source> != detail::is_batch<Destination> ||
                        detail::is_nested_layout<Source> ||
                        (detail::any_nested<Source> && !detail::is_array<Destination>))> = 0>
void copy(const Device& /*dev*/, const Source& /*source*/, const Destination& /*destination*/,
          const Rest&... /*rest*/) {
  detail::refuse<detail::need::batch, std::conditional_t<detail::is_batch<Source>, Destination, Source>>();
}

/// Copies between two views of one shape and any strides.
template <class Device, class Values, class Out,
          detail::when<detail::is_array<const Values> && detail::is_array<Out>> = 0>
void copy(const Device& dev, const Values& values, Out&& out) {
  const auto from = detail::input<Device>(values);
  const auto to = detail::output<Device>("out", out);
  detail::require_like_elements<decltype(from), decltype(to)>();
  detail::require_extent("out", 0, to.extent(0), from.extent(0));
  detail::require_rows_apart(detail::raw(from), detail::raw(to));
  detail::copy_view(dev, detail::raw(from), detail::raw(to));
}

/// `out[i] = values[indices[i]]` along the first axis, or `fill` where the index is `none`.
/// Any other index out of range is an error. Allocates nothing and does not synchronise.
template <class Device, class Values, class Indices, class Out, detail::when<!detail::is_quantized<Values>> = 0,
          detail::when<detail::is_array<Out> && !std::is_same_v<detail::bare<Out>, detail::value_of<const Values>>> = 0>
void gather(const Device& dev, const Values& values, const Indices& indices, Out&& out,
            const detail::value_of<const Values>& fill = {}) {
  const auto from = detail::input<Device>(values);
  const auto rows = detail::input<Device>(detail::integers(indices));
  const auto to = detail::output<Device>("out", out);
  detail::require_like_elements<decltype(from), decltype(to)>();
  if constexpr (Device::space == memory::host) {
    if (detail::gather_if_small(dev, from, rows, to)) return;
  }
  detail::require_extent("out", 0, to.extent(0), rows.size());
  detail::require_apart("out", to, rows);
  const detail::move_job job = detail::view_job(detail::raw(from), detail::raw(to), &fill);
  check(dev, "indices", rows.size(),
        detail::valid_index<detail::value_of<const Indices>>{detail::reader(rows), from.extent(0)});
  gather_rows(dev, job, detail::reader(rows));
}

/// The rows `values[indices[i]]`, or `fill` where the index is `none`. Any other index out of range is an error.
/// Returns a buffer.
template <class Device, class Values, class Indices, detail::when<!detail::is_quantized<Values>> = 0>
[[nodiscard]] auto gather(const Device& dev, const Values& values, const Indices& indices,
                          const detail::value_of<const Values>& fill = {}) {
  auto shape = detail::input<Device>(values).shape();
  shape[0] = detail::integers(indices).size();
  auto out = make_buffer<detail::value_of<const Values>>(dev, shape);
  jagged::gather(dev, values, indices, out, fill);
  return out;
}

}  // namespace jagged
