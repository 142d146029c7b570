// Matrix products of each sequence of one batch with that of another. Rows are `[size]`, of float, fp16 or bf16, and
// may be paged. The work is done in float, and gives the same bits on any number of threads.
#pragma once

#include <jagged/attention/detail/products.hpp>

namespace jagged {

/// Writes each sequence's A^T B to `out`, `[count, size of a, size of b]`. The batches have the same lengths.
template <class Device, class A, class B, class Out, detail::when<detail::is_batch<A>> = 0>
void sum_outer_products(const Device& dev, const A& a, const B& b, Out&& out) {
  if constexpr (detail::takes_tiles<1, Device, A, B>::value)
    detail::multiply_outer(dev, a, b, detail::output<cpu>("out", out));
}

/// Each sequence's A^T B, `[count, size of a, size of b]`, in the type of `a`. An empty one gives zeros.
/// Returns a buffer.
template <class Device, class A, class B, detail::when<detail::is_batch<A>> = 0>
[[nodiscard]] auto sum_outer_products(const Device& dev, const A& a, const B& b) {
  if constexpr (detail::takes_tiles<1, Device, A, B>::value) {
    auto out = make_buffer<typename A::fill_type>(dev, a.size(), detail::access::values(a).shape().back(),
                                                  detail::access::values(b).shape().back());
    sum_outer_products(dev, a, b, out);
    return out;
  } else {
    return detail::nothing{};
  }
}

/// Rebuilds `out` as each sequence's A B^T. It reuses its memory, unless that is too small or is shared.
template <class Device, class A, class B, class T, detail::when<detail::is_batch<A>> = 0>
void inner_products(const Device& dev, const A& a, const B& b, nested_batch<nested<2>, T>& out) {
  if constexpr (detail::takes_tiles<1, Device, A, B>::value) detail::multiply_inner(dev, a, b, out);
}

/// Each sequence's A B^T, in the type of `a`: a leaf for each of its tokens, of that token's dot products with all of
/// the same sequence of `b`. So `softmax` of its `leaves()` gives attention weights.
template <class Device, class A, class B, detail::when<detail::is_batch<A>> = 0>
[[nodiscard]] nested_batch<nested<2>, typename A::fill_type> inner_products(const Device& dev, const A& a, const B& b) {
  nested_batch<nested<2>, typename A::fill_type> out;
  inner_products(dev, a, b, out);
  return out;
}

JAGGED_DETAIL_TAKES_BATCH(sum_outer_products)
JAGGED_DETAIL_REFUSES(inner_products, batch, !detail::is_batch<Given>)

}  // namespace jagged
