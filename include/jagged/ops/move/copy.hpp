// Moving rows: between layouts, between views, and by an index.
#pragma once

#include <jagged/ops/move/detail/copy.hpp>

namespace jagged {

/// Writes every row of `destination`, padding included, from `source` transformed by `map`, in one pass.
/// Lengths must agree unless `cut`, or a padded layout that was built to truncate, says which end may be lost; rows
/// that the source does not reach then hold the destination's fill. Does not synchronise, and needs scratch memory only
/// to show that spans which are out of order, or in one array with the other side, do not overlap.
template <class Device, class Source, class Destination, class Map = identity,
          detail::when<detail::is_batch<Source> && !std::is_same_v<Map, truncation>> = 0>
void copy(const Device& dev, const Source& source, const Destination& destination, const Map& map = {},
          truncation cut = truncation::never) {
  const detail::operand from = detail::batch_input(dev, source);
  const detail::operand to = detail::batch_output(dev, destination);
  detail::require_like_elements<Source, Destination>();
  detail::require_movable<Source, Destination>();
  const detail::length_fit fit = detail::match_lengths(dev, from.layout, to.layout, map, cut);
  detail::require_same_rows("destination", from, to);
  detail::require_batches_apart(dev, from, to);
  using detail::move_rows;
  const detail::move_job job = detail::batch_job(from, to, &destination.fill(), fit);
  move_rows<detail::payload::rows>(dev, job, map);
  if constexpr (Destination::layout_type::kind == detail::layout_kind::binned) {
    detail::fill_bins<detail::payload::rows>(dev, to.layout, job);
  }
}

template <class Device, class Source, class Destination>
void copy(const Device& dev, const Source& source, const Destination& destination, truncation cut) {
  jagged::copy(dev, source, destination, identity{}, cut);
}

/// Copies between two views of one shape and any strides.
template <class Device, class Values, class Out, detail::when<!detail::is_batch<Values>> = 0>
void copy(const Device& dev, const Values& values, Out&& out) {
  const auto from = detail::input<Device>(values);
  const auto to = detail::output<Device>("out", out);
  detail::require_like_elements<decltype(from), decltype(to)>();
  detail::require_extent("out", 0, to.extent(0), from.extent(0));
  const detail::value_of<Out> unused{};
  gather_rows(dev, detail::view_job(detail::raw(from), detail::raw(to), &unused), detail::same_row{});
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
  detail::require_extent("out", 0, to.extent(0), rows.size());
  detail::require_apart("out", to, rows);
  const detail::move_job job = detail::view_job(detail::raw(from), detail::raw(to), &fill);
  check(dev, "indices", rows.size(),
        detail::valid_index<detail::value_of<const Indices>>{detail::reader(rows), from.extent(0)});
  gather_rows(dev, job, detail::reader(rows));
}

template <class Device, class Values, class Indices>
auto gather(const Device& dev, const Values& values, const Indices& indices,
            const detail::value_of<const Values>& fill = {}) {
  auto shape = detail::input<Device>(values).shape();
  shape[0] = detail::integers(indices).size();
  auto out = make_buffer<detail::value_of<const Values>>(dev, shape);
  jagged::gather(dev, values, indices, out, fill);
  return out;
}

}  // namespace jagged
