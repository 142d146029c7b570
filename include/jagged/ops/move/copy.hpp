// Moving rows: between layouts, between views, and by an index.
#pragma once

#include <jagged/ops/move/detail/paged_copy.hpp>

namespace jagged {

/// Writes every row of `destination`, padding included, from `source` transformed by `map`, in one pass.
/// Lengths must agree unless `cut`, or a padded layout that was built to truncate, says which end may be lost; rows
/// that the source does not reach then hold the destination's fill. Does not synchronise, and needs scratch memory only
/// for a grouping, and to show that spans which are out of order, or in one array with the other side, do not overlap.
template <class Device, class Source, class Destination, class Map = identity,
          detail::when<detail::are_plain_batches<Source, Destination>() && !std::is_same_v<Map, truncation>> = 0>
void copy(const Device& dev, const Source& source, const Destination& destination, const Map& map = {},
          truncation cut = truncation::never) {
  detail::require_like_elements<Source, Destination>();
  detail::require_movable<Destination>();
  if constexpr (Device::space == memory::host && std::is_same_v<Map, identity>) {
    if (detail::copy_if_small(dev, source, destination)) return;
  }
  constexpr bool defers = Device::space == memory::device && !detail::batch_traits<Source>.picks_rows;
  const detail::operand from = detail::batch_input<defers>(dev, source);
  const detail::operand to = detail::batch_output<defers>(dev, destination);
  detail::owed_checks owed;
  const detail::length_fit fit =
      detail::match_lengths(dev, from.layout, to.layout, map, cut, "destination", defers ? &owed : nullptr);
  detail::require_same_rows("destination", from, to);
  detail::require_batches_apart(dev, from, to);
  using detail::move_rows;
  const detail::move_job job = detail::batch_job(from, to, &destination.fill(), fit);
  if constexpr (detail::batch_traits<Source>.picks_rows) {
    detail::move_groups(dev, from, to, job, map);
  } else {
    if constexpr (defers)
      move_rows<detail::payload::rows>(dev, job, map, owed);
    else
      move_rows<detail::payload::rows>(dev, job, map);
    detail::fill_bins<detail::payload::rows>(dev, destination, job);
  }
}

/// The same where a side is paged. Rows that are written twice are an error. With a map, truncation, or a side that is
/// packed or lies in the same cache, the rows pass through scratch memory.
template <class Device, class Source, class Destination, class Map = identity,
          detail::when<detail::is_batch<Source> && detail::is_batch<Destination> &&
                       !detail::are_plain_batches<Source, Destination>() && !std::is_same_v<Map, truncation>> = 0>
void copy(const Device& dev, const Source& source, const Destination& destination, const Map& map = {},
          truncation cut = truncation::never) {
  detail::require_like_elements<Source, Destination>();
  detail::require_movable<Destination>();
  detail::copy_paged(dev, source, destination, map, cut);
}

/// Copies between batches whose lengths may differ: tokens are lost, or the fill is added, at the end `cut`.
template <class Device, class Source, class Destination>
void copy(const Device& dev, const Source& source, const Destination& destination, truncation cut) {
  jagged::copy(dev, source, destination, identity{}, cut);
}

/// Chosen when one side of a copy is a batch and the other is not, or when a side is only a layout.
template <class Device, class Source, class Destination, class... Rest,
          detail::when<detail::is_device<Device> &&
                       (detail::is_layout<Source> || detail::is_batch<Source> != detail::is_batch<Destination>)> = 0>
void copy(const Device& /*dev*/, const Source& /*source*/, const Destination& /*destination*/,
          const Rest&... /*rest*/) {
  detail::refuse_as_batch<std::conditional_t<detail::is_batch<Source>, Destination, Source>>();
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
  if (to.empty()) return;
  detail::view_copy all(detail::raw(from), detail::raw(to));
  copy_views(dev, &all, 1);
}

/// `out[i] = values[indices[i]]` along the first axis, or `fill` where the index is `none`.
/// Any other index out of range is an error. Allocates nothing and does not synchronise.
template <class Device, class Values, class Indices, class Out,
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
template <class Device, class Values, class Indices>
[[nodiscard]] auto gather(const Device& dev, const Values& values, const Indices& indices,
                          const detail::value_of<const Values>& fill = {}) {
  auto shape = detail::input<Device>(values).shape();
  shape[0] = detail::integers(indices).size();
  auto out = make_buffer<detail::value_of<const Values>>(dev, shape);
  jagged::gather(dev, values, indices, out, fill);
  return out;
}

}  // namespace jagged
