// Filters tokens by a mask.
// The result is a gather, and the catted layout of its rows. An `out` that is longer than needed ends in `none`.
#pragma once

#include <jagged/ops/edit/detail/filter.hpp>

namespace jagged {

/// Keeps the tokens whose entry of `mask` is not 0. It has one for each row of `source`, or is `[count, width]` if that
/// is padded. Every sequence stays, if need be empty.
template <class Device, class Source, class Mask, class Out, detail::if_flat<Source> = 0>
void filter_indices(const Device& dev, const Source& source, const Mask& mask, Out&& out,
                    catted<Device::space>& layout) {
  detail::filter_layout(dev, source, mask, detail::given_output<Device>(out), layout);
}

/// The gather `indices` and the `layout` of the tokens whose entry of `mask` is not 0. Every sequence stays.
template <class Index = index_t, class Device, class Source, class Mask, detail::if_flat<Source> = 0>
[[nodiscard]] conversion<Index, catted<Device::space>> filter_indices(const Device& dev, const Source& source,
                                                                      const Mask& mask) {
  conversion<Index, catted<Device::space>> result;
  detail::filter_layout(dev, source, mask, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

/// Keeps the cells of a `[count, width]` mask that are not 0, wherever they are. Cell (b, t) is row `b * width + t`.
template <class Device, class Mask, class Out>
void filter_indices(const Device& dev, const Mask& mask, Out&& out, catted<Device::space>& layout) {
  detail::filter_cells(dev, mask, detail::given_output<Device>(out), layout);
}

/// The gather `indices` and the `layout` of the cells of a `[count, width]` mask that are not 0.
template <class Index = index_t, class Device, class Mask>
[[nodiscard]] conversion<Index, catted<Device::space>> filter_indices(const Device& dev, const Mask& mask) {
  conversion<Index, catted<Device::space>> result;
  detail::filter_cells(dev, mask, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

}  // namespace jagged
