// Operations that give a row for each token, column by column: softmax, scans, broadcast and combination.
// `out` is a batch in any layout, or values in the first input's. It may be an input itself. Padding gets the fill.
#pragma once

#include <jagged/ops/compute/detail/tokenwise.hpp>

namespace jagged {

/// Writes each sequence's softmax, column by column, to a batch or to values in the input's layout.
/// A sequence with a NaN, with infinity, or with nothing but minus infinity becomes NaN throughout.
template <class Device, class Batch, class Out, detail::when<detail::is_batch<Batch>> = 0, detail::if_flat<Out> = 0>
void softmax(const Device& dev, const Batch& batch, Out&& out) {
  detail::normalize<false>(dev, batch, out);
}

/// Each sequence's softmax, column by column, as values in the batch's layout. Returns a buffer.
template <class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto softmax(const Device& dev, const Batch& batch) {
  return detail::result_like<typename Batch::fill_type>(dev, batch, [&](const auto& out) { softmax(dev, batch, out); });
}

/// Writes the logarithm of each sequence's softmax, column by column, to a batch or to values in the input's layout.
template <class Device, class Batch, class Out, detail::when<detail::is_batch<Batch>> = 0, detail::if_flat<Out> = 0>
void log_softmax(const Device& dev, const Batch& batch, Out&& out) {
  detail::normalize<true>(dev, batch, out);
}

/// The logarithm of each sequence's softmax, column by column, as values in the batch's layout. Returns a buffer.
template <class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto log_softmax(const Device& dev, const Batch& batch) {
  return detail::result_like<typename Batch::fill_type>(dev, batch,
                                                        [&](const auto& out) { log_softmax(dev, batch, out); });
}

/// The gradient at the input of `softmax`, from its `result` and the `gradient` there, a batch or values.
template <class Device, class Batch, class Gradient, class Out, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Gradient, Out> = 0>
void softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient, Out&& out) {
  detail::differentiate<false>(dev, result, gradient, out);
}

/// The gradient at the input of `softmax`, from its `result` and the `gradient` there, as values in the result's
/// layout. Returns a buffer.
template <class Device, class Batch, class Gradient, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Gradient> = 0>
[[nodiscard]] auto softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient) {
  return detail::result_like<typename Batch::fill_type>(
      dev, result, [&](const auto& out) { softmax_gradient(dev, result, gradient, out); });
}

/// Writes the gradient at the input of `log_softmax`, from its `result` and the `gradient` there, a batch or values.
template <class Device, class Batch, class Gradient, class Out, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Gradient, Out> = 0>
void log_softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient, Out&& out) {
  detail::differentiate<true>(dev, result, gradient, out);
}

/// The gradient at the input of `log_softmax`, from its `result` and the `gradient` there, as values in the result's
/// layout. Returns a buffer.
template <class Device, class Batch, class Gradient, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Gradient> = 0>
[[nodiscard]] auto log_softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient) {
  return detail::result_like<typename Batch::fill_type>(
      dev, result, [&](const auto& out) { log_softmax_gradient(dev, result, gradient, out); });
}

/// Token t becomes the reduction of tokens 0 to t, by any operator that `reduce` takes.
template <class Device, class Batch, class Out, class Op, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Out> = 0, detail::when<!std::is_same_v<Op, reverse>> = 0>
void inclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op) {
  if constexpr (detail::is_in_order<Op>()) detail::scan_batch(dev, batch, out, op, false);
}

/// For each token, the reduction of the tokens up to it: `[a b c]` gives `[a a+b a+b+c]`. Values in the batch's layout,
/// of type `Result` if that is named. Returns a buffer.
template <class Result = void, class Device, class Batch, class Op, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto inclusive_scan(const Device& dev, const Batch& batch, const Op& op) {
  return detail::result_like<detail::named_result<Result, Op, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { detail::scan_batch(dev, batch, out, op, false); });
}

/// Token t becomes the reduction of the tokens before it; token 0 gets the operator's result for none.
template <class Device, class Batch, class Out, class Op, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Out> = 0, detail::when<!std::is_same_v<Op, reverse>> = 0>
void exclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op) {
  if constexpr (detail::is_in_order<Op>()) detail::scan_batch(dev, batch, out, op, true);
}

/// For each token, the reduction of the tokens before it: `[a b c]` gives `[0 a a+b]`. Values in the batch's layout,
/// of type `Result` if that is named. Returns a buffer.
template <class Result = void, class Device, class Batch, class Op, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto exclusive_scan(const Device& dev, const Batch& batch, const Op& op) {
  return detail::result_like<detail::named_result<Result, Op, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { detail::scan_batch(dev, batch, out, op, true); });
}

/// Scans from the back: as if each sequence were reversed, scanned, and reversed again.
template <class Device, class Batch, class Out, class Op, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Out> = 0>
void inclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op, reverse /*direction*/) {
  if constexpr (detail::is_in_order<Op>()) detail::scan_backward(dev, batch, out, op, false);
}

/// Scans from the back: `[a b c]` gives `[c+b+a c+b c]`, as values in the batch's layout. Returns a buffer.
template <class Result = void, class Device, class Batch, class Op, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto inclusive_scan(const Device& dev, const Batch& batch, const Op& op, reverse /*direction*/) {
  return detail::result_like<detail::named_result<Result, Op, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { detail::scan_backward(dev, batch, out, op, false); });
}

/// Scans from the back: token t becomes the reduction of the tokens after it.
template <class Device, class Batch, class Out, class Op, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Out> = 0>
void exclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op, reverse /*direction*/) {
  if constexpr (detail::is_in_order<Op>()) detail::scan_backward(dev, batch, out, op, true);
}

/// Scans from the back: `[a b c]` gives `[c+b c 0]`, as values in the batch's layout. Returns a buffer.
template <class Result = void, class Device, class Batch, class Op, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto exclusive_scan(const Device& dev, const Batch& batch, const Op& op, reverse /*direction*/) {
  return detail::result_like<detail::named_result<Result, Op, typename Batch::fill_type>>(
      dev, batch, [&](const auto& out) { detail::scan_backward(dev, batch, out, op, true); });
}

/// Copies row b of `rows`, `[count, ...]`, to every token of sequence b of the batch `destination`.
template <class Device, class Rows, class Destination, detail::if_flat<Destination> = 0>
void broadcast(const Device& dev, const Rows& rows, const Destination& destination) {
  using namespace detail;
  const operand to = batch_output(dev, destination);
  require_like_elements<const_view_of<const Rows>, Destination>();
  const sequence_rows from("rows", input<Device>(rows), to);
  require_same_rows("destination", from, to);
  if (may_overlap(to, from.values)) fail_on_overlap("destination");
  move_job job = batch_job(from, to, &destination.fill(), {});
  job.from = from.repeated(to);
  move_rows<payload::rows, move_set_of<Destination>>(dev, job, identity{});
  fill_bins<payload::rows>(dev, destination, job);
}

/// `out = f(a, b)` for each element, where `b` is a batch in any layout, or `[count, ...]`: a row for each sequence.
template <class Device, class Batch, class Other, class Out, class F, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Other, Out> = 0>
void combine(const Device& dev, const Batch& a, const Other& b, Out&& out, const F& f) {
  if constexpr (detail::is_in_order<F>()) detail::combine_batch(dev, a, b, out, f);
}

/// `f(a, b)` for each element, as values in the layout of `a`. `b` is a batch, or has a row for each sequence.
/// Returns a buffer.
template <class Device, class Batch, class Other, class F, detail::when<detail::is_batch<Batch>> = 0,
          detail::if_flat<Other> = 0>
[[nodiscard]] auto combine(const Device& dev, const Batch& a, const Other& b, const F& f) {
  using result =
      decltype(f(std::declval<typename Batch::fill_type>(), std::declval<detail::element_in<const Other>>()));
  return detail::result_like<detail::bare<result>>(dev, a, [&](const auto& out) { combine(dev, a, b, out, f); });
}

JAGGED_DETAIL_TAKES_BATCH(softmax)
JAGGED_DETAIL_TAKES_BATCH(log_softmax)
JAGGED_DETAIL_TAKES_BATCH(softmax_gradient)
JAGGED_DETAIL_TAKES_BATCH(log_softmax_gradient)
JAGGED_DETAIL_TAKES_BATCH(inclusive_scan)
JAGGED_DETAIL_TAKES_BATCH(exclusive_scan)
JAGGED_DETAIL_TAKES_BATCH(combine)

}  // namespace jagged
