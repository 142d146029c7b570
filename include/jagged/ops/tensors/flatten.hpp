// Copies a list of tensors into one flat array, and finds them in it again. Tensors are a range or tuple of `any_view`s
// or typed arrays, with one `type_id` and any shapes and strides. Each starts a multiple of `alignment` bytes, and of
// its element size, into the flat array, which ends with the last one. Gaps hold zeros.
#pragma once

#include <jagged/ops/tensors/detail/flatten.hpp>

namespace jagged {

/// The two flat arrays of some sparse tensors.
struct flat_sparse {
  /// The indices of each tensor in turn.
  any_buffer indices;
  /// The values of each tensor in turn.
  any_buffer values;
};

/// The elements that the flat array of `tensors` has.
template <class Tensors>
[[nodiscard]] index_t flat_size(const Tensors& tensors, index_t alignment = 1) {
  return detail::flat_like(tensors, detail::whole_tensor{}, alignment).size();
}

/// Copies each tensor, in row-major order, to the contiguous `out`. One launch on a GPU.
template <class Device, class Tensors, class Out, detail::when<!detail::is_integer<detail::bare<Out>>> = 0>
void flatten_dense_tensors(const Device& dev, const Tensors& tensors, Out&& out, index_t alignment = 1) {
  detail::copy_list<Device> copies(dev, (alignment > 1 ? 2 : 1) * detail::count_parts(tensors));
  detail::plan_flatten(copies, "out", tensors, detail::whole_tensor{}, detail::erased(out), alignment);
  copies.run();
}

/// One buffer with each tensor in row-major order, each from a multiple of `alignment` bytes.
template <class Device, class Tensors>
[[nodiscard]] any_buffer flatten_dense_tensors(const Device& dev, const Tensors& tensors, index_t alignment = 1) {
  any_buffer out = detail::flat_buffer(dev, tensors, detail::whole_tensor{}, alignment);
  flatten_dense_tensors(dev, tensors, out, alignment);
  return out;
}

/// Views into `flat` with the shapes of the tensors `like`. Copies nothing.
template <class Flat, class Tensors>
[[nodiscard]] std::vector<any_view> unflatten_dense_tensors(Flat&& flat, const Tensors& like, index_t alignment = 1) {
  return detail::views_into("flat", std::forward<Flat>(flat), like, detail::whole_tensor{}, alignment);
}

/// The same for `coo_view`s, with one flat array for their indices and one for their values.
template <class Device, class Tensors, class Indices, class Values>
void flatten_sparse_tensors(const Device& dev, const Tensors& tensors, Indices&& indices, Values&& values,
                            index_t alignment = 1) {
  using namespace detail;
  copy_list<Device> copies(dev, 4 * count_parts(tensors));
  plan_flatten(copies, "indices", tensors, sparse_indices{}, erased(indices), alignment);
  plan_flatten(copies, "values", tensors, sparse_values{}, erased(values), alignment);
  const raw_view a = raw_of(erased(indices));
  const raw_view b = raw_of(erased(values));
  for_each_part(tensors, [&](const coo_view& t) {
    if (may_overlap(a, raw_of(t.values)) || may_overlap(b, raw_of(t.indices)) || may_overlap(a, b)) {
      fail_on_overlap("indices or values");
    }
  });
  copies.run();
}

/// One flat buffer with the `indices` of some `coo_view`s, and one with their `values`.
template <class Device, class Tensors>
[[nodiscard]] flat_sparse flatten_sparse_tensors(const Device& dev, const Tensors& tensors, index_t alignment = 1) {
  flat_sparse out{detail::flat_buffer(dev, tensors, detail::sparse_indices{}, alignment),
                  detail::flat_buffer(dev, tensors, detail::sparse_values{}, alignment)};
  flatten_sparse_tensors(dev, tensors, out.indices, out.values, alignment);
  return out;
}

/// Views into the two flat arrays with the shapes of the `coo_view`s `like`. Copies nothing.
template <class Indices, class Values, class Tensors>
[[nodiscard]] std::vector<coo_view> unflatten_sparse_tensors(Indices&& indices, Values&& values, const Tensors& like,
                                                             index_t alignment = 1) {
  using namespace detail;
  const auto places = views_into("indices", std::forward<Indices>(indices), like, sparse_indices{}, alignment);
  const auto entries = views_into("values", std::forward<Values>(values), like, sparse_values{}, alignment);
  std::vector<coo_view> out;
  for_each_part(like, [&](const coo_view& t) { out.push_back({places[out.size()], entries[out.size()], t.shape}); });
  return out;
}

}  // namespace jagged
