// Copies between memory spaces. With `cpu` as the device, `to_device` and `to_host` are plain copies on the host.
#pragma once

#include <jagged/ops/detail/jobs/staging.hpp>

namespace jagged {

/// A copy of a view, buffer or contiguous range in the memory of `dev`. A pinned source must stay as it is until
/// the next wait; any other may be reused on return. Returns a buffer.
template <class Device, class Array, detail::when<detail::is_array<const Array>> = 0>
[[nodiscard]] auto to_device(const Device& dev, const Array& values) {
  return detail::copied_to<Device::space>(dev, values);
}

/// A copy in host memory. Reading from a GPU is an explicit wait. Returns a buffer.
template <class Device, class Array, detail::when<detail::is_array<const Array>> = 0>
[[nodiscard]] auto to_host(const Device& dev, const Array& values) {
  return detail::copied_to<memory::host>(dev, values);
}

/// A copy in pinned host memory, which takes a GPU's tag. Reading from a GPU is an explicit wait. Returns a buffer.
template <class Device, class Array, detail::when<detail::is_array<const Array>> = 0>
[[nodiscard]] auto to_pinned(const Device& dev, const Array& values) {
  return detail::copied_to<memory::pinned>(dev, values);
}

}  // namespace jagged
