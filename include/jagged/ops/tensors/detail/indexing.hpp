// The work behind the calls in ops/tensors/indexing.hpp.
#pragma once

#include <numeric>

#include <jagged/ops/compute/reduce.hpp>
#include <jagged/ops/indices/gathers.hpp>

namespace jagged::detail {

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
        return as_written<read_at<T>>({fault_kind::out_of_range, i * Axes + axis, index, key.extents[axis]});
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
    return *needed > room ? fault{fault_kind::size_differs, none, room, *needed} : fault{};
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
  reduce_by_key(dev, values, reader(groups), sums);
}

}  // namespace jagged::detail
