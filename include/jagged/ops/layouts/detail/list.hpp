// The work behind the calls in ops/layouts/list.hpp.
#pragma once

#include <algorithm>

#include <jagged/ops/detail/builds/build_kinds.hpp>

namespace jagged::detail {

template <class Views>
using entry_view = view_of<std::remove_reference_t<decltype(*std::begin(std::declval<Views&>()))>>;

template <class Views>
using list_batch =
    batch<list<entry_view<Views>::space>, typename entry_view<Views>::element_type, entry_view<Views>::rank>;

template <class Values>
using full_batch = decltype(padded<view_of<Values>::space>().over(std::declval<Values&>()));

template <class T>
auto holds_arrays(T* range) -> std::bool_constant<is_array<std::remove_reference_t<decltype(*std::begin(*range))>>>;
std::false_type holds_arrays(const void*);

/// True for a range of views, buffers or contiguous ranges.
template <class T>
inline constexpr bool is_list = decltype(holds_arrays(
    std::declval<std::conditional_t<is_view<bare<T>> || is_buffer<bare<T>>, void, bare<T>>*>()))::value;

/// Checks and counts the views. Returns one with no rows that has their row shape and, if they agree, their strides.
template <class Views>
entry_view<Views> survey_list(Views& views, layout_sizes& sizes) {
  using view_type = entry_view<Views>;
  dims<view_type::rank> shape{};
  dims<view_type::rank> strides{};
  for (auto&& entry : views) {
    const view_type v = as_view(entry);
    if (sizes.count == 0) shape = v.shape();
    for (int axis = 1; axis < view_type::rank; ++axis) {
      if (v.extent(axis) == shape[to_size(axis)]) continue;
      const std::string message = "views[" + std::to_string(sizes.count) + "] has shape " + shape_text(v.shape()) +
                                  ", but views[0] has " + shape_text(shape) + "; only the first axis may differ";
      raise(error(message, "views", sizes.count, v.extent(axis), shape[to_size(axis)]));
    }
    if (sizes.total == 0) strides = v.strides();
    if (v.extent(0) > 0 && v.strides() != strides) sizes.own_ndim = view_type::rank;
    sizes.total = require_addressable("views", sizes.total + v.extent(0));
    sizes.max_length = max(sizes.max_length, v.extent(0));
    ++sizes.count;
  }
  shape[0] = 0;
  return {unchecked{}, nullptr, shape, strides};
}

template <class Views>
void write_list(Views& views, layout_sizes& sizes, const layout_arrays& arrays) {
  index_t b = arrays.offsets[0] = 0;
  for (auto&& entry : views) {
    const raw_view v = raw(as_view(entry));
    arrays.starts[b] = v.address;
    arrays.offsets[b + 1] = arrays.offsets[b] + v.shape[0];
    sizes.own_bits |= v.address | v.strides[0];
    std::copy_n(v.strides, sizes.own_ndim, arrays.own_strides + b * sizes.own_ndim);
    ++b;
  }
}

/// Puts the views in address order, which makes the overlap checks of later calls cheap.
inline void order_list(const operand& list) {
  const layout_arrays& arrays = list.layout.on_host;
  const index_t count = list.layout.sizes.count;
  const auto range_of = [&](index_t b) {
    const byte_range range = hull(list_entry(list, b));
    return range.empty() ? byte_range{index_max, INT64_MIN} : range;  // empty views come last, and reach nothing
  };
  for (index_t b = 0; b < count; ++b) {
    arrays.lowest[b] = range_of(b).begin;
    arrays.sorted[b] = b;
  }
  std::sort(arrays.sorted, arrays.sorted + count,
            [&](index_t x, index_t y) { return arrays.lowest[x] < arrays.lowest[y]; });
  for (index_t place = 0, reach = INT64_MIN; place < count; ++place) {  // tagged addresses are negative
    const byte_range range = range_of(arrays.sorted[place]);
    arrays.lowest[place] = range.begin;
    arrays.highest[place] = reach = max(reach, range.end);
  }
}

template <class Device, class Views>
void build_list(const Device& dev, Views& views, list_batch<Views>& out,
                const typename entry_view<Views>::value_type& fill, lifetime life) {
  require_space<Device, entry_view<Views>::space>();
  layout_sizes sizes;
  sizes.kind = layout_kind::list;
  sizes.has_starts = true;
  sizes.lengths = stamp::fresh();
  const auto rows = survey_list(views, sizes);
  auto& layout = access::layout(out);
  layout_writer<Device, cpu> target(dev, access::handle(layout), life, sizes, nullptr);
  write_list(views, sizes, target.arrays);
  const layout_state written{sizes, target.arrays, target.arrays};
  order_list({written, raw(rows)});
  sizes.disjoint = !std::is_const_v<typename entry_view<Views>::element_type> &&
                   has_distinct_elements(host_of(dev), {written, raw(rows)});
  target.commit();
  out = {unchecked{}, std::move(layout), rows, fill};
}

template <class Views>
constexpr void require_list() {
  static_assert(is_list<Views>, "jagged: expected a range of views, buffers or contiguous ranges");
  static_assert(!is_expiring<Views> || is_view<bare<decltype(*std::begin(std::declval<Views&>()))>>,
                "jagged: a batch cannot refer to temporary containers; name them first");
}

template <class Device, class Views>
list_batch<Views> passing_list(const Device& dev, Views& views) {
  require_list<Views&>();
  list_batch<Views> result;
  build_list(dev, views, result, {}, lifetime::scratch);
  return result;
}

}  // namespace jagged::detail
