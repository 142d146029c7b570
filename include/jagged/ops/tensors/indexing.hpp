// Gathers along any axis or by index tuples, and their adjoints. A scatter adds where indices repeat, in the same order
// on every run, and writes 0 where none points.
#pragma once

#include <jagged/ops/tensors/detail/indexing.hpp>

namespace jagged {

/// The result of `scatter_sparse`.
template <class Index, class T, int Rank, memory Space>
struct sparse_rows {
  /// The distinct rows, rising.
  buffer<Index, 1, Space> ids;
  /// The sum of the values that were sent to each.
  buffer<T, Rank, Space> sums;
};

/// Entry i of `axis` of `out` is entry `indices[i]` of `values`, or zeros if that is `none` or `padding_index`.
template <class Device, class Values, class Indices, class Out, detail::when<detail::is_array<Out>> = 0>
void gather_along(const Device& dev, const Values& values, const Indices& indices, Out&& out, int axis,
                  index_t padding_index = none) {
  using namespace detail;
  const auto from = input<Device>(values);
  const auto picks = input<Device>(detail::integers(indices));
  const auto to = output<Device>("out", out);
  require_like_elements<decltype(from), decltype(to)>();
  require_picked("out", raw(to), "values", raw(from), axis, picks.size());
  require_apart("out", to, picks);
  const value_of<Out> zero{};
  const move_job job = view_job(raw(axis_first(from, axis)), raw(axis_first(to, axis)), &zero);
  gather_rows(dev, job, checked_indices(dev, picks, from.extent(axis), padding_index, none));
}

/// Entries `indices` of `axis` of `values`, with zeros for `none` and for `padding_index`. Returns a buffer.
template <class Device, class Values, class Indices>
[[nodiscard]] auto gather_along(const Device& dev, const Values& values, const Indices& indices, int axis,
                                index_t padding_index = none) {
  auto out = make_buffer<detail::value_of<const Values>>(
      dev, detail::shape_with(detail::input<Device>(values), axis, detail::integers(indices).size()));
  gather_along(dev, values, indices, out, axis, padding_index);
  return out;
}

/// The adjoint of `gather_along`.
template <class Device, class Values, class Indices, class Out, detail::when<detail::is_array<Out>> = 0>
void scatter_along(const Device& dev, const Values& values, const Indices& indices, Out&& out, int axis,
                   index_t padding_index = none) {
  using namespace detail;
  const auto from = input<Device>(values);
  const auto picks = input<Device>(detail::integers(indices));
  const auto to = output<Device>("out", out);
  require_picked("values", raw(from), "out", raw(to), axis, picks.size());
  const index_t rows = to.extent(axis);
  reduce_by_key(dev, axis_first(from, axis), checked_indices(dev, picks, rows, padding_index, rows),
                axis_first(to, axis));
}

/// The adjoint of `gather_along`, with `extent` entries along `axis`: repeated indices add up. Returns a buffer.
template <class Device, class Values, class Indices>
[[nodiscard]] auto scatter_along(const Device& dev, const Values& values, const Indices& indices, index_t extent,
                                 int axis, index_t padding_index = none) {
  auto out =
      make_buffer<detail::value_of<const Values>>(dev, detail::shape_with(detail::input<Device>(values), axis, extent));
  scatter_along(dev, values, indices, out, axis, padding_index);
  return out;
}

/// `out[i] = values[indices[i][0], indices[i][1], ...]`. Each index is checked against its own axis, and the position
/// in an error counts the entries of `indices` in row-major order.
template <class Device, class Values, class Indices, class Out>
void gather_at(const Device& dev, const Values& values, const Indices& indices, Out&& out) {
  using namespace detail;
  const auto from = input<Device>(values);
  const auto to = output<Device>("out", out);
  constexpr int axes = view_of<const Values>::rank - view_of<Out>::rank + 1;
  require_like_elements<decltype(to), tensor_view<const value_of<const Values>, view_of<Out>::rank>>();
  require_apart("out", to, from, input<Device>(indices));
  auto key = checked_tuples(dev, input<Device>(indices), "values", from, "out", to);
  // Rows are numbered from the lowest, in steps that all the indexed strides are multiples of.
  index_t step = 0;
  for (int axis = 0; axis < axes; ++axis) step = std::gcd(step, from.stride(axis));
  step = detail::max(step, 1);
  for (int axis = 0; axis < axes; ++axis) {
    key.weights[axis] = from.stride(axis) / step;
    key.first -= detail::min(key.weights[axis], 0) * (from.extent(axis) - 1);
  }
  raw_view rows = raw(from).axes(axes - 1, from.rank);
  rows.shape[0] = 0;
  rows.strides[0] = step * rows.element;
  rows.address -= key.first * rows.strides[0];
  const value_of<Out> unused{};
  gather_rows(dev, view_job(rows, raw(to), &unused), key);
}

/// The entries `values[indices[i][0], indices[i][1], ...]`, for tuples of `Axes` indices. Returns a buffer.
template <int Axes, class Device, class Values, class Indices>
[[nodiscard]] auto gather_at(const Device& dev, const Values& values, const Indices& indices) {
  const auto from = detail::input<Device>(values);
  auto out = detail::buffer_of_rows<detail::value_of<const Values>, detail::view_of<const Values>::rank - Axes + 1>(
      dev, detail::input<Device>(indices).extent(0), from);
  gather_at(dev, values, indices, out);
  return out;
}

/// The adjoint of `gather_at`.
template <class Device, class Values, class Indices, class Out, detail::when<detail::is_array<Out>> = 0>
void scatter_at(const Device& dev, const Values& values, const Indices& indices, Out&& out) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = input<Device>(values);
  const auto to = output<Device>("out", out);
  constexpr int axes = view_of<Out>::rank - view_of<const Values>::rank + 1;
  require_apart("out", to, from);
  auto key = checked_tuples(dev, input<Device>(indices), "out", to, "values", from);
  index_t count = 1;
  for (int axis = axes - 1; axis >= 0; --axis) {
    key.weights[axis] = count;
    count *= to.extent(axis);
  }
  write_contiguously(dev, to, [&](const auto& dense) {
    reduce_by_key(dev, from, key,
                  tensor_view<T, view_of<const Values>::rank, Device::space>(dense.data(), shape_with(from, 0, count)));
  });
}

/// The adjoint of `gather_at`, where the indexed axes have these `extents`: repeated tuples add up. Returns a buffer.
template <class Device, class Values, class Indices, std::size_t Axes>
[[nodiscard]] auto scatter_at(const Device& dev, const Values& values, const Indices& indices,
                              const detail::braced<Axes>& extents) {
  const auto from = detail::input<Device>(values);
  std::array<index_t, Axes + detail::view_of<const Values>::rank - 1> shape{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = axis < Axes ? extents[axis].value : from.extent(static_cast<int>(axis - Axes + 1));
  }
  auto out = make_buffer<detail::value_of<const Values>>(dev, shape);
  scatter_at(dev, values, indices, out);
  return out;
}

/// The rows of `scatter_along` axis 0, into `rows` rows, that an index names: their rising `ids`, and their `sums`.
/// Both may be longer than needed, and then end in `none` and zeros. Takes no time or memory in proportion to `rows`.
template <class Device, class Values, class Indices, class Ids, class Sums>
void scatter_sparse(const Device& dev, const Values& values, const Indices& indices, index_t rows, Ids&& ids,
                    Sums&& sums, index_t padding_index = none) {
  using namespace detail;
  sum_distinct(dev, input<Device>(values), input<Device>(detail::integers(indices)), rows, padding_index, [&](index_t) {
    return std::pair(index_output<Device>("ids", ids, as_view(ids).size(), rows - 1), output<Device>("sums", sums));
  });
}

/// The distinct rows that `indices` name, as rising `ids`, and the `sums` of the values sent to each.
/// The result has no surplus on the CPU. A GPU does not wait, so there it has `min(indices.size(), rows)` rows.
/// Returns a `sparse_rows`.
template <class Index = index_t, class Device, class Values, class Indices>
[[nodiscard]] auto scatter_sparse(const Device& dev, const Values& values, const Indices& indices, index_t rows,
                                  index_t padding_index = none) {
  using namespace detail;
  using T = value_of<const Values>;
  const auto from = input<Device>(values);
  sparse_rows<Index, T, view_of<const Values>::rank, Device::space> out;
  sum_distinct(dev, from, input<Device>(detail::integers(indices)), rows, padding_index, [&](index_t count) {
    out = {index_buffer<Index>(dev, count, rows), make_buffer<T>(dev, shape_with(from, 0, count))};
    return std::pair(out.ids.view(), out.sums.view());
  });
  return out;
}

}  // namespace jagged
