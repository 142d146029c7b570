// Recurrences and windows along each sequence, column by column. Nothing crosses from one sequence into the next.
// `out` is a batch in any layout, or values in the input's. It may be the input itself. Padding gets the fill.
#pragma once

#include <jagged/ops/compute/detail/recurrences.hpp>

namespace jagged {

/// Writes `h[t] = gate[t] * h[t - 1] + x[t]`. `gates` is one number, a batch, or values in the layout of `batch`, and
/// may leave out a row's last axes. Without a carried state, the first token's gate is not read.
///
/// `options` are `reverse{}`, for `h[t] = gate[t] * h[t + 1] + x[t]`, and then `carry(...)` of `[B, ...]`; each
/// optional.
///
///     [[1, 2, 3], [4, 5]] with a gate of 0.5  ->  [[1, 2.5, 4.25], [4, 7]]
template <class Device, class Batch, class Gates, class Out, class... Options,
          detail::when<detail::is_batch<Batch> && !detail::is_step_option<Out>> = 0, detail::if_flat<Gates, Out> = 0>
void linear_scan(const Device& dev, const Batch& batch, const Gates& gates, Out&& out, const Options&... options) {
  detail::scan_linearly(dev, batch, gates, detail::laid_out_like(dev, batch, out), options...);
}

/// Returns the same, as a buffer of values in the batch's layout, of type `Result` if that is named.
template <class Result = void, class Device, class Batch, class Gates, class... Options,
          detail::when<detail::is_batch<Batch> && (detail::is_step_option<Options> && ...)> = 0,
          detail::if_flat<Gates> = 0>
[[nodiscard]] auto linear_scan(const Device& dev, const Batch& batch, const Gates& gates, const Options&... options) {
  return detail::result_like<detail::named_result<Result, sum, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { linear_scan(dev, batch, gates, out, options...); });
}

/// Writes the depthwise convolution with `taps`, `[K, ...]` of any strides, which may leave out a row's last axes. As
/// in PyTorch, the last tap meets the newest token. Tokens beyond the sequence's ends count as 0.
///
/// It is causal, unless `options` is a `lookahead`. With `carry(...)` of `[B, K - 1, ...]`, each sequence continues
/// from the tokens there, oldest first, and leaves its last ones.
///
///     [[1, 2, 3], [4, 5]] with the taps [100, 10, 1]  ->  [[1, 12, 123], [4, 45]]
template <class Device, class Batch, class Taps, class Out, class... Options,
          detail::when<detail::is_batch<Batch> && !detail::is_step_option<Out>> = 0, detail::if_flat<Out> = 0>
void convolve(const Device& dev, const Batch& batch, const Taps& taps, Out&& out, const Options&... options) {
  detail::convolve_batch(dev, batch, detail::input<Device>(taps), detail::laid_out_like(dev, batch, out), options...);
}

/// Returns the same, as a buffer of values in the batch's layout, of type `Result` if that is named.
template <class Result = void, class Device, class Batch, class Taps, class... Options,
          detail::when<detail::is_batch<Batch> && (detail::is_step_option<Options> && ...)> = 0>
[[nodiscard]] auto convolve(const Device& dev, const Batch& batch, const Taps& taps, const Options&... options) {
  return detail::result_like<detail::named_result<Result, sum, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { convolve(dev, batch, taps, out, options...); });
}

/// Token t becomes the reduction of itself and the tokens before it, at most `window` in all. `op` is any that `reduce`
/// takes but `argmin`, `argmax`, `first` and `last`. A token has no effect at all once it has left the window.
///
///     [[1, 2, 3], [4, 5]] with a window of 2 and mean{}  ->  [[1, 1.5, 2.5], [4, 4.5]]
template <class Device, class Batch, class Out, class Op, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Out> = 0>
void rolling_reduce(const Device& dev, const Batch& batch, index_t window, Out&& out, const Op& op) {
  if constexpr (detail::is_in_order<Op>()) detail::reduce_windows(dev, batch, window, out, op);
}

/// Returns the same, as a buffer of values in the batch's layout, of the type that `reduce` gives or of `Result` if
/// that is named.
template <class Result = void, class Device, class Batch, class Op, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto rolling_reduce(const Device& dev, const Batch& batch, index_t window, const Op& op) {
  return detail::result_like<detail::named_result<Result, Op, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { detail::reduce_windows(dev, batch, window, out, op); });
}

JAGGED_DETAIL_TAKES_BATCH(linear_scan)
JAGGED_DETAIL_TAKES_BATCH(convolve)
JAGGED_DETAIL_TAKES_BATCH(rolling_reduce)

}  // namespace jagged
