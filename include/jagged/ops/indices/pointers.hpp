// Between lengths ("token sizes") and batch sizes, and the (step, sequence) pair of each packed token.
// Sizes are given as lengths are to a layout, and need not be sorted.
#pragma once

#include <jagged/ops/indices/detail/pointers.hpp>

namespace jagged {

/// The result of `batch_sizes_to_ptr`.
template <class Index, memory Space>
struct batch_size_pointers {
  /// The step of each token.
  buffer<Index, 1, Space> token_ptr;
  /// The place of each token within its step.
  buffer<Index, 1, Space> batch_ptr;
  /// The lengths, longest first.
  buffer<Index, 1, Space> sorted_token_sizes;
};

/// The result of `token_sizes_to_ptr`.
template <class Index, memory Space>
struct token_size_pointers {
  /// The step of each token.
  buffer<Index, 1, Space> token_ptr;
  /// The sequence of each token.
  buffer<Index, 1, Space> batch_ptr;
  /// The tokens of each step.
  buffer<Index, 1, Space> batch_sizes;
};

/// For each i and each j < `batch_sizes[i]`: `token_ptr` = i and `batch_ptr` = j.
/// `sorted_token_sizes[j]` counts the batch sizes above j.
template <class Device, class Sizes = detail::braced_integers, class TokenPtr, class BatchPtr, class TokenSizes>
void batch_sizes_to_ptr(const Device& dev, const Sizes& batch_sizes, TokenPtr&& token_ptr, BatchPtr&& batch_ptr,
                        TokenSizes&& sorted_token_sizes) {
  const auto sizes = detail::passing_packed(dev, "batch_sizes", batch_sizes, "sorted_token_sizes",
                                            detail::as_view(sorted_token_sizes).size());
  detail::write_pointers<false>(dev, detail::state_of(sizes), token_ptr, batch_ptr, sorted_token_sizes);
}

/// For each i and each j < `batch_sizes[i]`: `token_ptr` = i and `batch_ptr` = j. Also the `sorted_token_sizes`.
/// Returns a `batch_size_pointers`.
template <class Index = index_t, class Device, class Sizes = detail::braced_integers>
[[nodiscard]] auto batch_sizes_to_ptr(const Device& dev, const Sizes& batch_sizes) {
  const auto sizes = detail::passing_packed(dev, "batch_sizes", batch_sizes);
  return detail::pointers_of<false, batch_size_pointers<Index, Device::space>, Index>(dev, detail::state_of(sizes));
}

/// For each t and each b with `token_sizes[b]` > t: `token_ptr` = t and `batch_ptr` = b.
template <class Device, class Sizes = detail::braced_integers, class TokenPtr, class BatchPtr, class BatchSizes>
void token_sizes_to_ptr(const Device& dev, const Sizes& token_sizes, TokenPtr&& token_ptr, BatchPtr&& batch_ptr,
                        BatchSizes&& batch_sizes) {
  const auto sizes =
      detail::passing_packed(dev, "token_sizes", token_sizes, "batch_sizes", detail::as_view(batch_sizes).size());
  detail::write_pointers<true>(dev, detail::state_of(sizes), token_ptr, batch_ptr, batch_sizes);
}

/// For each t and each b with `token_sizes[b]` > t: `token_ptr` = t and `batch_ptr` = b. Also the `batch_sizes`.
/// Returns a `token_size_pointers`.
template <class Index = index_t, class Device, class Sizes = detail::braced_integers>
[[nodiscard]] auto token_sizes_to_ptr(const Device& dev, const Sizes& token_sizes) {
  const auto sizes = detail::passing_packed(dev, "token_sizes", token_sizes);
  return detail::pointers_of<true, token_size_pointers<Index, Device::space>, Index>(dev, detail::state_of(sizes));
}

/// Entry j counts the batch sizes above j. `out` needs at least as many entries as the largest.
template <class Device, class Sizes = detail::braced_integers, class Out>
void batch_sizes_to_token_sizes(const Device& dev, const Sizes& batch_sizes, Out&& out) {
  detail::write_counts(
      dev,
      detail::state_of(detail::passing_packed(dev, "batch_sizes", batch_sizes, "out", detail::as_view(out).size())),
      out);
}

/// The lengths, longest first, that have these batch sizes: `[2 1 1]` gives `[3 1]`. Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Sizes = detail::braced_integers>
[[nodiscard]] auto batch_sizes_to_token_sizes(const Device& dev, const Sizes& batch_sizes) {
  return detail::counts_of<Index>(dev, detail::state_of(detail::passing_packed(dev, "batch_sizes", batch_sizes)));
}

/// Entry t counts the token sizes above t. `out` needs at least as many entries as the largest.
template <class Device, class Sizes = detail::braced_integers, class Out>
void token_sizes_to_batch_sizes(const Device& dev, const Sizes& token_sizes, Out&& out) {
  detail::write_counts(
      dev,
      detail::state_of(detail::passing_packed(dev, "token_sizes", token_sizes, "out", detail::as_view(out).size())),
      out);
}

/// For each step, the number of sequences that are longer: `[1 3]` gives `[2 1 1]`. Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Sizes = detail::braced_integers>
[[nodiscard]] auto token_sizes_to_batch_sizes(const Device& dev, const Sizes& token_sizes) {
  return detail::counts_of<Index>(dev, detail::state_of(detail::passing_packed(dev, "token_sizes", token_sizes)));
}

}  // namespace jagged
