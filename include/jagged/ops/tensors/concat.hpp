// Joins views along an axis and cuts them apart. Parts are a range or a tuple of arrays with one type and rank.
#pragma once

#include <jagged/ops/tensors/detail/concat.hpp>

namespace jagged {

/// Writes the parts one after another along `axis`. One launch on a GPU.
template <class Device, class Parts, class Out, detail::when<detail::is_array<Out>> = 0>
void concat(const Device& dev, const Parts& parts, Out&& out, int axis = 0) {
  const auto describe = [](const auto& part) {
    detail::require_like_elements<detail::view_of<decltype(part)>, detail::view_of<Out>>();
    return detail::raw(detail::input<Device>(part));
  };
  detail::move_along_axis(dev, parts, describe, detail::raw(detail::output<Device>("out", out)), axis, true);
}

/// The parts, a range or tuple of arrays, one after another along `axis`. Returns a buffer.
template <class Device, class Parts>
[[nodiscard]] auto concat(const Device& dev, const Parts& parts, int axis = 0) {
  using namespace detail;
  using part_view = view_of<const bare<typename first_part<Parts>::type>>;
  raw_view all;
  for_each_part(parts, [&](const auto& each) {
    const raw_view part = raw(input<Device>(each));
    require_axis(axis, part);
    if (all.ndim > 0) all.shape[axis] = saturating_sum(all.shape[axis], part.shape[axis]);
    if (all.ndim == 0) all = part;
  });
  if (all.ndim == 0) fail("parts", "is empty, so the result has no shape; pass an output");
  auto out = make_buffer<typename part_view::value_type>(dev, typed<char, part_view::rank>(all).shape());
  concat(dev, parts, out, axis);
  return out;
}

/// The inverse of `concat`: copies consecutive stretches of `axis` to the parts.
template <class Device, class Values, class Parts, detail::when<!detail::is_array<Device>> = 0>
void split(const Device& dev, const Values& values, Parts&& parts, int axis = 0) {
  static_assert(!detail::holds_temporaries<Parts>, "jagged: these parts are temporary copies; pass views, or std::tie");
  const auto describe = [](auto& part) {
    detail::require_like_elements<detail::view_of<const Values>, detail::view_of<decltype(part)>>();
    return detail::raw(detail::output<Device>("parts", part));
  };
  detail::move_along_axis(dev, parts, describe, detail::raw(detail::input<Device>(values)), axis, false);
}

/// Views of consecutive stretches of `axis`, whose host `sizes` add up to its extent. Copies nothing.
template <class T, int Rank, memory Space, class Sizes = std::vector<index_t>>
[[nodiscard]] std::vector<tensor_view<T, Rank, Space>> split(const tensor_view<T, Rank, Space>& v, const Sizes& sizes,
                                                             int axis = 0) {
  using namespace detail;
  require_axis(axis, raw(v));
  const auto extents = input<cpu>(detail::integers(sizes));
  raw_view all = raw(v);
  all.shape[axis] = 0;
  for (index_t k = 0; k < extents.size(); ++k) {
    require("sizes", as_written<decltype(reader(extents))>(unless_within(k, reader(extents)(k), 0, size_limit)));
    all.shape[axis] = saturating_sum(all.shape[axis], reader(extents)(k));
  }
  if (!same_shape(all, raw(v))) fail_on_shapes("view", raw(v), "the parts together", all, "they must be equal");
  std::vector<tensor_view<T, Rank, Space>> parts;
  for (index_t k = 0, begin = 0; k < extents.size(); begin += reader(extents)(k++)) {
    parts.push_back(slice(v, axis, begin, begin + reader(extents)(k)));
  }
  return parts;
}

}  // namespace jagged
