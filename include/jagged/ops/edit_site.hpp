// Where an edit works out its result: on the host if everything that it reads is there, and else on the device.
#pragma once

#include "build.hpp"

namespace jagged::detail {

/// An array argument without its wrapper. Its claims describe the result of the edit.
template <class View>
struct unwrapped {
  staged<View> array;
  claims claimed;
};

template <class Device, class Array>
auto unwrap(const Device& /*dev*/, const Array& array) {
  return unwrapped<const_view_of<const Array>>{{as_view(array), {}}, {}};
}

template <class Device, class View>
unwrapped<View> unwrap(const Device& /*dev*/, const declared<View>& argument) {
  return {{argument.values, {}}, argument.claimed};
}

template <class Device, class View>
auto unwrap(const Device& dev, const reading_back<View>& argument) {
  return unwrapped<tensor_view<typename View::element_type, View::rank>>{stage<memory::host>(dev, argument.values), {}};
}

/// Calls `use(site, the layout's arrays there, the arguments' views there...)`.
template <class Device, class Use, class... View>
void at_edit_site(const Device& dev, const layout_state& layout, const Use& use, const unwrapped<View>&... arguments) {
  if constexpr (Device::space == memory::host) {
    use(dev, layout.arrays, input<Device>(arguments.array.view)...);
  } else {
    if constexpr (((View::space == memory::host) && ...)) {
      if (layout.on_host.offsets != nullptr) return use(host_of(dev), layout.on_host, arguments.array.view...);
    }
    use(dev, layout.arrays, stage<memory::device>(dev, arguments.array.view).view...);
  }
}

/// What is claimed of a result: the caller's declaration, or else on a device the most that the edit can give.
template <class Site>
claims claims_at(const Site& /*site*/, claims given, index_t most_tokens, index_t longest) {
  if (!given.declared && Site::space == memory::host) return given;
  if (!given.declared) given = {true, false, min(most_tokens, size_limit), longest};
  given.max_length = min(min(given.max_length, longest), given.total);
  return given;
}

/// The first of `pointers` that is in the memory of the layout `out`, which a rebuild must then leave as it is.
template <class Layout, class... Pointer>
const void* first_held(const Layout& out, const Pointer*... pointers) {
  for (const void* pointer : {static_cast<const void*>(pointers)...}) {
    if (access::handle(out).holds(pointer)) return pointer;
  }
  return nullptr;
}

}  // namespace jagged::detail
