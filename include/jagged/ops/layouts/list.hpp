// Makes a batch of plain views.
#pragma once

#include <jagged/ops/layouts/detail/list.hpp>

namespace jagged {

/// Rebuilds `out`, a result of the other form, for new views.
template <class Device, class Views>
void list_from_views(const Device& dev, Views&& views, detail::list_batch<Views>& out,
                     const typename detail::entry_view<Views>::value_type& fill = {}) {
  detail::require_list<Views>();
  detail::build_list(dev, views, out, fill, detail::lifetime::result);
}

/// The batch whose sequence b is `views[b]`, of shape `[length, ...]` and any strides.
template <class Device, class Views>
[[nodiscard]] detail::list_batch<Views> list_from_views(
    const Device& dev, Views&& views, const typename detail::entry_view<Views>::value_type& fill = {}) {
  detail::list_batch<Views> out;
  list_from_views(dev, std::forward<Views>(views), out, fill);
  return out;
}

/// Rebuilds `out`, a result of the other form, for new values.
template <class Device, class Values>
void full_sequences(const Device& dev, Values&& values, detail::full_batch<Values>& out) {
  static_assert(!detail::is_expiring<Values>, "jagged: a batch cannot refer to a temporary container; name it first");
  const auto v = detail::as_view(values);
  auto& layout = detail::access::layout(out);
  detail::require_addressable("values", detail::saturating_product(v.extent(0), v.extent(1)));
  using detail::host_of;
  detail::build_padded(dev, host_of(dev), detail::lengths_all(v.extent(0), v.extent(1)), {v.extent(1)},
                       detail::into(layout));
  out = layout.over(v);
}

/// The padded batch whose sequence b is all of `values[b]`, for values of shape `[count, width, ...]`.
template <class Device, class Values>
[[nodiscard]] detail::full_batch<Values> full_sequences(const Device& dev, Values&& values) {
  detail::full_batch<Values> out;
  full_sequences(dev, std::forward<Values>(values), out);
  return out;
}

}  // namespace jagged
