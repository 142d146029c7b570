// Turns positions within sequences, as argmax, top_k and argsort give them, into rows for `gather`.
#pragma once

#include <jagged/ops/indices/detail/take.hpp>

namespace jagged {

/// Writes the row of `layout` for each of `positions`, which are `[count]`, `[count, k]` or a batch of as many
/// sequences. `none` stays `none`. Any other position outside its sequence is an error, whose place counts in catted
/// order.
template <class Device, class Layout, class Positions, class Out, detail::if_flat<Layout, Positions> = 0>
void take_indices(const Device& dev, const Layout& layout, const Positions& positions, Out&& out) {
  detail::take_rows(dev, layout, positions, detail::given_output<Device>(out, false));
}

/// The row of `layout` for each of `positions`: `[count]` or `[count, k]`, in row-major order, or a batch, with an
/// entry for each slot of its layout. `none` stays `none`, and any other position outside its sequence is an error.
template <class Index = index_t, class Device, class Layout, class Positions, detail::if_flat<Layout, Positions> = 0>
[[nodiscard]] buffer<Index, 1, Device::space> take_indices(const Device& dev, const Layout& layout,
                                                           const Positions& positions) {
  buffer<Index, 1, Device::space> out;
  detail::take_rows(dev, layout, positions, detail::owned_output(dev, out));
  return out;
}

}  // namespace jagged
