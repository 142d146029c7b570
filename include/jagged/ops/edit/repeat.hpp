// Repeats tokens by counts.
// The result is a gather, and the catted layout of its rows. An `out` that is longer than needed ends in `none`.
#pragma once

#include <jagged/ops/edit/detail/repeat.hpp>

namespace jagged {

/// Repeats each token as often as its entry of `counts` says: `[a b c]` and `[2 0 1]` give `[a a c]`. The position in
/// an error counts tokens in catted order.
template <class Device, class Source, class Counts, class Out, detail::if_flat<Source> = 0>
void repeat_indices(const Device& dev, const Source& source, const Counts& counts, Out&& out,
                    catted<Device::space>& layout) {
  detail::repeat_tokens(dev, source, counts, detail::given_output<Device>(out), layout);
}

/// The gather `indices` and the `layout` that repeat each token by its count: `[a b c]` and `[2 0 1]` give `[a a c]`.
template <class Index = index_t, class Device, class Source, class Counts, detail::if_flat<Source> = 0>
[[nodiscard]] conversion<Index, catted<Device::space>> repeat_indices(const Device& dev, const Source& source,
                                                                      const Counts& counts) {
  conversion<Index, catted<Device::space>> result;
  detail::repeat_tokens(dev, source, counts, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

}  // namespace jagged
