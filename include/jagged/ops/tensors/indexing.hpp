// Gathers along any axis or by index tuples, and their adjoints. A scatter adds where indices repeat, in the same order
// on every run, and writes 0 where none points.
#pragma once

#include <numeric>

#include <jagged/ops/compute/reduce.hpp>
#include <jagged/ops/indices/gathers.hpp>

namespace jagged {

template <class Index, class T, int Rank, memory Space>
struct sparse_rows {
  buffer<Index, 1, Space> ids;
  buffer<T, Rank, Space> sums;
};

namespace detail {

/// An index, or `otherwise` if it is `none` or the padding index.
template <class T>
struct unless_padding {
  read_at<T> index;
  index_t padding;
  index_t otherwise;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return index(i) == padding || index(i) == none ? otherwise : index(i);
  }
};

template <class T>
struct valid_or_padding {
  valid_index<T> valid;
  index_t padding;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    return padding != none && valid.entry(i) == padding ? fault{} : valid(i);
  }
};

template <class Device, class View>
auto checked_indices(const Device& dev, const View& indices, index_t rows, index_t padding, index_t otherwise) {
  using T = typename View::value_type;
  check(dev, "indices", indices.size(), valid_or_padding<T>{{reader(indices), rows}, padding});
  return unless_padding<T>{reader(indices), padding, otherwise};
}

template <class View>
View axis_first(const View& v, int axis) {
  raw_view moved = raw(v);
  require_axis(axis, moved);
  for (; axis > 0; --axis) {
    std::swap(moved.shape[axis], moved.shape[axis - 1]);
    std::swap(moved.strides[axis], moved.strides[axis - 1]);
  }
  return typed<typename View::element_type, View::rank, View::space>(moved);
}

template <class View>
dims<View::rank> shape_with(const View& v, int axis, index_t extent) {
  require_axis(axis, raw(v));
  auto shape = v.shape();
  shape[to_size(axis)] = extent;
  return shape;
}

/// `picked` must be `whole` with `count` entries along `axis`.
inline void require_picked(const char* argument, const raw_view& picked, const char* other, const raw_view& whole,
                           int axis, index_t count) {
  require_axis(axis, whole);
  raw_view needed = whole;
  needed.shape[axis] = count;
  if (same_shape(picked, needed)) return;
  fail_on_shapes(argument, picked, other, whole,
                 "with " + std::to_string(count) + " indices, it must be " + shape_text(needed));
}

/// The sum of each index of a tuple times its axis's weight.
template <class T, int Axes>
struct tuple_key {
  const T* data;
  index_t row_stride;
  index_t column_stride;
  index_t first;
  index_t extents[Axes];
  index_t weights[Axes];

  JAGGED_HOST_DEVICE index_t at(index_t i, int axis) const {
    return static_cast<index_t>(data[i * row_stride + axis * column_stride]);
  }
  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    index_t key = first;
    for (int axis = 0; axis < Axes; ++axis) key += at(i, axis) * weights[axis];
    return key;
  }
};

template <class T, int Axes>
struct valid_tuple {
  tuple_key<T, Axes> key;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    for (int axis = 0; axis < Axes; ++axis) {
      const index_t index = key.at(i, axis);
      if (outside(index, key.extents[axis])) {
        return as_written<read_at<T>>({rule::out_of_range, i * Axes + axis, index, key.extents[axis]});
      }
    }
    return {};
  }
};

/// Checks tuples into `whole` that have a row of `picked` each. The key's weights are left to the caller.
template <class Device, class Tuples, class Whole, class Picked>
auto checked_tuples(const Device& dev, const Tuples& tuples, const char* whole_name, const Whole& whole,
                    const char* picked_name, const Picked& picked) {
  constexpr int axes = Whole::rank - Picked::rank + 1;
  static_assert(Tuples::rank == 2 && is_integer<typename Tuples::value_type>,
                "jagged: index tuples are integers, [count, axes]");
  static_assert(axes >= 1 && Picked::rank >= 1,
                "jagged: the rows are [count, ...], with the axes that are not indexed");
  if (tuples.extent(1) != axes) {
    fail_on_shapes(
        "indices", raw(tuples), whole_name, raw(whole),
        "rows of shape " + shape_text(raw(picked).axes(1, Picked::rank)) + " need tuples of " + std::to_string(axes));
  }
  raw_view needed = raw(whole).axes(axes - 1, Whole::rank);
  needed.shape[0] = tuples.extent(0);
  if (!same_shape(raw(picked), needed)) {
    fail_on_shapes(picked_name, raw(picked), whole_name, raw(whole), "it must be " + shape_text(needed));
  }
  tuple_key<typename Tuples::value_type, axes> key{tuples.data(), tuples.stride(0), tuples.stride(1), 0, {}, {}};
  for (int axis = 0; axis < axes; ++axis) key.extents[axis] = whole.extent(axis);
  check(dev, "indices", tuples.extent(0), valid_tuple<typename Tuples::value_type, axes>{key});
  return key;
}

/// 1 at each place of the sorted order where a new row begins. Keys of `rows` are left out.
template <class Key>
struct begins_row {
  Key key;
  const index_t* order;
  index_t rows;

  JAGGED_HOST_DEVICE index_t operator()(index_t place) const {
    const index_t row = key(order[place]);
    return row < rows && (place == 0 || row != key(order[place - 1]));
  }
};

template <class Key, class Index>
struct number_rows {
  begins_row<Key> begins;
  const index_t* rows_before;
  index_t spare;
  index_t* groups;
  write_at<Index> id;

  JAGGED_HOST_DEVICE void operator()(index_t place) const {
    const index_t i = begins.order[place];
    groups[i] = begins.key(i) < begins.rows ? rows_before[place + 1] - 1 : spare;
    if (rows_before[place + 1] > rows_before[place]) id(rows_before[place], begins.key(i));
  }
};

struct has_room {
  const index_t* needed;
  index_t room;

  JAGGED_HOST_DEVICE fault operator()(index_t /*i*/) const {
    return *needed > room ? fault{rule::size_differs, none, room, *needed} : fault{};
  }
};

/// `outputs(count)` gives the ids and sums, given the number of distinct rows or, on a GPU, a bound on it.
template <class Device, class Values, class Indices, class Outputs>
void sum_distinct(const Device& dev, const Values& values, const Indices& indices, index_t rows, index_t padding,
                  const Outputs& outputs) {
  const index_t n = indices.size();
  require_within("rows", rows, 0);
  require_extent("values", 0, values.extent(0), n);
  const auto key = checked_indices(dev, indices, rows, padding, rows);
  const scratch<> memory(dev, 3 * n + 1);
  index_t* const order = memory.data();
  index_t* const groups = order + n;
  index_t* const rows_before = groups + n;
  sort_by_key(dev, n, key, rows, order, groups);
  const begins_row<bare<decltype(key)>> begins{key, order, rows};
  scan(dev, n, begins, writer(rows_before));
  const auto both = outputs(Device::space == memory::host ? rows_before[n] : min(n, rows));
  const auto ids = both.first;
  const auto sums = both.second;
  using Index = value_of<decltype(ids)>;
  require_picked("sums", raw(sums), "values", raw(values), 0, ids.size());
  require_apart("ids", ids, sums, values, indices);
  require_apart("sums", sums, values);
  check(dev, "ids", 1, has_room{rows_before + n, ids.size()});
  for_each_index(dev, n, number_rows<bare<decltype(key)>, Index>{begins, rows_before, ids.size(), groups, writer(ids)});
  for_each_index(dev, ids.size(), clear_tail<write_at<Index>>{rows_before + n, 0, writer(ids)});
  sum_by_key(dev, values, reader(groups), sums);
}

}  // namespace detail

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

template <class Device, class Values, class Indices>
auto gather_along(const Device& dev, const Values& values, const Indices& indices, int axis,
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
  sum_by_key(dev, axis_first(from, axis), checked_indices(dev, picks, rows, padding_index, rows), axis_first(to, axis));
}

/// The owning form, with `extent` entries along `axis`.
template <class Device, class Values, class Indices>
auto scatter_along(const Device& dev, const Values& values, const Indices& indices, index_t extent, int axis,
                   index_t padding_index = none) {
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

/// The owning form, for tuples of `Axes` indices.
template <int Axes, class Device, class Values, class Indices>
auto gather_at(const Device& dev, const Values& values, const Indices& indices) {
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
    sum_by_key(dev, from, key,
               tensor_view<T, view_of<const Values>::rank, Device::space>(dense.data(), shape_with(from, 0, count)));
  });
}

/// The owning form, where the indexed axes have these `extents`.
template <class Device, class Values, class Indices, std::size_t Axes>
auto scatter_at(const Device& dev, const Values& values, const Indices& indices, const detail::braced<Axes>& extents) {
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

/// The result has no surplus on the CPU. A GPU does not wait, so there it has `min(indices.size(), rows)` rows.
template <class Index = index_t, class Device, class Values, class Indices>
auto scatter_sparse(const Device& dev, const Values& values, const Indices& indices, index_t rows,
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
