// Pairs of tokens, as two gathers and the catted layout of their results. The forms with outputs rebuild `layout`.
// Their `first` and `second` are equally long, and end in `none` if that is longer than needed.
#pragma once

#include <jagged/ops/indices/detail/pairs.hpp>

namespace jagged {

/// The row of each pair's first token and of its second, and how many pairs each sequence has.
template <class Index = index_t, memory Space = memory::host>
struct token_pairs {
  /// The row of each pair's first token.
  buffer<Index, 1, Space> first;
  /// The row of each pair's second token.
  buffer<Index, 1, Space> second;
  /// Sequence b has a token for each of its pairs.
  catted<Space> layout;
};

/// Lists each pair of different tokens within a sequence once, the earlier one first.
template <class Device, class Source, class First, class Second, detail::if_flat<Source> = 0>
void pair_indices(const Device& dev, const Source& source, First&& first, Second&& second,
                  catted<Device::space>& layout) {
  detail::list_pairs<true>(dev, source, source, detail::as_view(first).size(), detail::given_output<Device>(first),
                           detail::given_output<Device>(second), layout);
}

/// The pairs within each sequence of a layout: `[a b c]` gives `[ab ac bc]`. If only a GPU has the lengths, the result
/// has room for all that their bounds allow.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] token_pairs<Index, Device::space> pair_indices(const Device& dev, const Source& source) {
  token_pairs<Index, Device::space> result;
  detail::list_pairs<true>(dev, source, source, detail::index_max, detail::owned_output(dev, result.first),
                           detail::owned_output(dev, result.second), result.layout);
  return result;
}

/// Lists each token of sequence b of `left` with each token of sequence b of `right`.
template <class Device, class Left, class Right, class First, class Second, detail::if_flat<Left, Right> = 0>
void product_indices(const Device& dev, const Left& left, const Right& right, First&& first, Second&& second,
                     catted<Device::space>& layout) {
  detail::list_pairs<false>(dev, left, right, detail::as_view(first).size(), detail::given_output<Device>(first),
                            detail::given_output<Device>(second), layout);
}

/// The pairs between two layouts' sequences: `[a b]` and `[x y]` give `[ax ay bx by]`. If only a GPU has the lengths,
/// the result has room for all that their bounds allow.
template <class Index = index_t, class Device, class Left, class Right, detail::if_flat<Left, Right> = 0>
[[nodiscard]] token_pairs<Index, Device::space> product_indices(const Device& dev, const Left& left,
                                                                const Right& right) {
  token_pairs<Index, Device::space> result;
  detail::list_pairs<false>(dev, left, right, detail::index_max, detail::owned_output(dev, result.first),
                            detail::owned_output(dev, result.second), result.layout);
  return result;
}

}  // namespace jagged
