// Makes a batch from separate views.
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

}  // namespace jagged
