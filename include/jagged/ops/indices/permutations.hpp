// Stable orders: by falling size, by key, and the inverse of any.
#pragma once

#include <jagged/ops/indices/detail/permutations.hpp>

namespace jagged {

/// The result of `sizes_to_sorting_indices`.
template <class Index, memory Space>
struct sorting {
  /// The sequences by falling size.
  buffer<Index, 1, Space> sorted_indices;
  /// Each sequence's place in `sorted_indices`.
  buffer<Index, 1, Space> unsorted_indices;
};

/// The stable order by falling size, and its inverse.
template <class Device, class Sizes = detail::braced_integers, class Sorted, class Unsorted>
void sizes_to_sorting_indices(const Device& dev, const Sizes& sizes, Sorted&& sorted_indices,
                              Unsorted&& unsorted_indices) {
  using namespace detail;
  using T = value_of<const Sizes>;
  const auto values = integers_in<Device::space>(dev, sizes);
  const index_t n = values.view.size();
  const auto sorted = integer_output<Device>("sorted_indices", sorted_indices, n, n - 1);
  const auto unsorted = integer_output<Device>("unsorted_indices", unsorted_indices, n, n - 1);
  require_apart("sorted_indices", sorted, unsorted);
  check(dev, "sizes", n, valid_length<read_at<T>>{reader(values.view), index_max, fault_kind::above});
  index_t most = largest<T>;  // a GPU sorts all the bits rather than wait for the maximum
  if constexpr (Device::space == memory::host) most = detail::max(largest_entry(values.view), 0);
  const scratch<> order(dev, 2 * n);
  sort_by_key(dev, n, below_largest<T>{reader(values.view), most}, most, order.data(), order.data() + n);
  for_each_index(dev, n,
                 write_both_ways<value_of<Sorted>, value_of<Unsorted>>{order.data(), writer(sorted), writer(unsorted)});
}

/// `sorted_indices`, the stable order by falling size, and `unsorted_indices`, its inverse.
template <class Index = index_t, class Device, class Sizes = detail::braced_integers>
[[nodiscard]] sorting<Index, Device::space> sizes_to_sorting_indices(const Device& dev, const Sizes& sizes) {
  const index_t n = detail::integers(sizes).size();
  sorting<Index, Device::space> out{make_buffer<Index>(dev, n), make_buffer<Index>(dev, n)};
  sizes_to_sorting_indices(dev, sizes, out.sorted_indices, out.unsorted_indices);
  return out;
}

/// `out[permutation[i]] = i`. An index that is out of range or repeats is an error.
template <class Device, class Permutation, class Out>
void invert_permutation(const Device& dev, const Permutation& permutation, Out&& out) {
  using namespace detail;
  const auto values = integers_in<Device::space>(dev, permutation);
  const index_t n = values.view.size();
  const auto to = integer_output<Device>("out", out, n, n - 1);
  const scratch<> inverse = checked_inverse(dev, "permutation", values.view);
  for_each_index(dev, n, assign{reader(inverse.data()), writer(to)});
}

/// The inverse permutation, in the input's type: `[1 2 0]` gives `[2 0 1]`. Returns a buffer.
template <class Device, class Permutation>
[[nodiscard]] auto invert_permutation(const Device& dev, const Permutation& permutation) {
  auto out = make_buffer<detail::value_of<const Permutation>>(dev, detail::integers(permutation).size());
  invert_permutation(dev, permutation, out);
  return out;
}

/// The stable order that groups `keys` in [0, group_count), and the group_count + 1 offsets of the groups in it.
/// With `skip_none(keys)`, the order ends in `none` for each key that is.
template <class Device, class Keys, class Sorted, class Offsets>
void scatter_index_to_ptr(const Device& dev, const Keys& keys, index_t group_count, Sorted&& sorted_indices,
                          Offsets&& offsets) {
  using namespace detail;
  require_within("group_count", group_count, 0);
  const auto values = integers_in<Device::space>(dev, ids_in(keys));
  const index_t n = values.view.size();
  const auto order = integer_output<Device>("sorted_indices", sorted_indices, n, n - 1);
  const auto starts = integer_output<Device>("offsets", offsets, group_count + 1, n);
  require_apart("sorted_indices", order, starts, values.view);
  require_apart("offsets", starts, values.view);
  check(dev, "keys", n, below<value_of<decltype(values.view)>, skips_none<Keys>>{reader(values.view), group_count});
  group_valid_keys<skips_none<Keys>>(dev, n, reader(values.view), group_count, writer(order), writer(starts));
}

/// Rebuilds `out`. On a GPU, its `max_length()` is the number of keys.
template <class Device, class Keys>
void grouping_from_keys(const Device& dev, const Keys& keys, index_t group_count, grouping<Device::space>& out) {
  using namespace detail;
  require_within("group_count", group_count, 0);
  const auto values = integers_in<Device::space>(dev, ids_in(keys));
  const index_t n = values.view.size();
  check(dev, "keys", n, below<value_of<decltype(values.view)>, skips_none<Keys>>{reader(values.view), group_count});
  const views_set_aside<Device::space> views(out);
  build_grouping<skips_none<Keys>>(dev, n, reader(values.view), group_count, into(out), values.view.data());
}

/// The layout whose sequence g is the rows with key g, in order. Keys are in [0, group_count), or
/// with `skip_none(keys)` may be `none`, which is in no sequence.
template <class Device, class Keys>
[[nodiscard]] grouping<Device::space> grouping_from_keys(const Device& dev, const Keys& keys, index_t group_count) {
  grouping<Device::space> out;
  grouping_from_keys(dev, keys, group_count, out);
  return out;
}

/// With one group more than the largest key, which a GPU has to be asked for: `read_back(keys)`.
template <class Device, class Keys>
[[nodiscard]] grouping<Device::space> grouping_from_keys(const Device& dev, const Keys& keys) {
  using namespace detail;
  const auto values = integers_in<memory::host>(dev, ids_in(keys));
  const index_t most = largest_entry(values.view);
  require_addressable("keys", saturating_product(detail::max(most, 0), size_of<index_t>));
  if constexpr (skips_none<Keys>) {
    return grouping_from_keys(dev, skip_none(values.view), most + 1);
  } else {
    return grouping_from_keys(dev, values.view, most + 1);
  }
}

/// The same as `grouping_from_keys`.
template <class Device, class Keys>
void scatter_index_to_ptr(const Device& dev, const Keys& keys, index_t group_count, grouping<Device::space>& out) {
  grouping_from_keys(dev, keys, group_count, out);
}

/// The same as `grouping_from_keys`.
template <class Device, class Keys>
[[nodiscard]] grouping<Device::space> scatter_index_to_ptr(const Device& dev, const Keys& keys, index_t group_count) {
  return grouping_from_keys(dev, keys, group_count);
}

/// The same as `grouping_from_keys`.
template <class Device, class Keys>
[[nodiscard]] grouping<Device::space> scatter_index_to_ptr(const Device& dev, const Keys& keys) {
  return grouping_from_keys(dev, keys);
}

}  // namespace jagged
