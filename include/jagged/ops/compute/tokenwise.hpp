// Operations that give a row for each token, column by column: softmax, scans, broadcast and combination.
// `out` is a batch in any layout, or values in the first input's. It may be an input itself. Padding gets the fill.
#pragma once

#include <jagged/ops/compute/detail/tokenwise.hpp>

namespace jagged {

/// A sequence with a NaN, with infinity, or with nothing but minus infinity becomes NaN throughout.
template <class Device, class Batch, class Out>
void softmax(const Device& dev, const Batch& batch, Out&& out) {
  detail::normalize<false>(dev, batch, out);
}

template <class Device, class Batch>
auto softmax(const Device& dev, const Batch& batch) {
  auto out = detail::buffer_like<typename Batch::fill_type>(dev, batch);
  softmax(dev, batch, out);
  return out;
}

template <class Device, class Batch, class Out>
void log_softmax(const Device& dev, const Batch& batch, Out&& out) {
  detail::normalize<true>(dev, batch, out);
}

template <class Device, class Batch>
auto log_softmax(const Device& dev, const Batch& batch) {
  auto out = detail::buffer_like<typename Batch::fill_type>(dev, batch);
  log_softmax(dev, batch, out);
  return out;
}

/// The gradient at the input of `softmax`, from its `result` and the `gradient` there, a batch or values.
template <class Device, class Batch, class Gradient, class Out>
void softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient, Out&& out) {
  detail::differentiate<false>(dev, result, gradient, out);
}

template <class Device, class Batch, class Gradient>
auto softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient) {
  auto out = detail::buffer_like<typename Batch::fill_type>(dev, result);
  softmax_gradient(dev, result, gradient, out);
  return out;
}

template <class Device, class Batch, class Gradient, class Out>
void log_softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient, Out&& out) {
  detail::differentiate<true>(dev, result, gradient, out);
}

template <class Device, class Batch, class Gradient>
auto log_softmax_gradient(const Device& dev, const Batch& result, const Gradient& gradient) {
  auto out = detail::buffer_like<typename Batch::fill_type>(dev, result);
  log_softmax_gradient(dev, result, gradient, out);
  return out;
}

/// Token t becomes the reduction of tokens 0 to t, by any operator that `reduce` takes.
template <class Device, class Batch, class Out, class Op>
void inclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op) {
  detail::scan_batch(dev, batch, out, op, false);
}

template <class Device, class Batch, class Op>
auto inclusive_scan(const Device& dev, const Batch& batch, const Op& op) {
  auto out = detail::buffer_like<typename detail::fold<Op, typename Batch::fill_type>::result>(dev, batch);
  detail::scan_batch(dev, batch, out, op, false);
  return out;
}

/// Token t becomes the reduction of the tokens before it; token 0 gets the operator's result for none.
template <class Device, class Batch, class Out, class Op>
void exclusive_scan(const Device& dev, const Batch& batch, Out&& out, const Op& op) {
  detail::scan_batch(dev, batch, out, op, true);
}

template <class Device, class Batch, class Op>
auto exclusive_scan(const Device& dev, const Batch& batch, const Op& op) {
  auto out = detail::buffer_like<typename detail::fold<Op, typename Batch::fill_type>::result>(dev, batch);
  detail::scan_batch(dev, batch, out, op, true);
  return out;
}

/// Copies row b of `rows`, `[count, ...]`, to every token of sequence b of the batch `destination`.
template <class Device, class Rows, class Destination>
void broadcast(const Device& dev, const Rows& rows, const Destination& destination) {
  using namespace detail;
  const operand to = batch_output(dev, destination);
  require_movable<Destination>();
  require_like_elements<const_view_of<const Rows>, Destination>();
  const sequence_rows from("rows", input<Device>(rows), to);
  require_same_rows("destination", from, to);
  if (may_overlap(to, from.values)) fail_on_overlap("destination");
  move_job job = batch_job(from, to, &destination.fill(), {});
  job.from = from.repeated(to);
  move_rows<payload::rows>(dev, job, identity{});
  if constexpr (Destination::layout_type::kind == layout_kind::binned) write_padding(dev, to, destination);
}

/// `out = f(a, b)` for each element, where `b` is a batch in any layout, or `[count, ...]`: a row for each sequence.
template <class Device, class Batch, class Other, class Out, class F>
void combine(const Device& dev, const Batch& a, const Other& b, Out&& out, const F& f) {
  using namespace detail;
  const combining<F, typename Batch::fill_type, element_in<const Other>, element_in<Out>> program{{}, f};
  if constexpr (is_batch<Other>) {
    map_batches(dev, a, "b", b, out, program);
  } else {
    const auto destination = laid_out_like(a, out);
    static_assert(view_of<const Other>::rank == Batch::rank && decltype(destination)::rank == Batch::rank,
                  "jagged: the input and output rows must have one rank");
    const operand x = batch_input(dev, a);
    const operand to = batch_output(dev, destination);
    const sequence_rows y("b", input<Device>(b), x);
    require_same_rows("b", x, y);
    if (may_overlap(to, y.values)) fail_on_overlap("out");
    write_tokens(dev, x, {y.repeated(x)}, scattered_axes(y), to, destination, program);
  }
}

template <class Device, class Batch, class Other, class F>
auto combine(const Device& dev, const Batch& a, const Other& b, const F& f) {
  using result =
      decltype(f(std::declval<typename Batch::fill_type>(), std::declval<detail::element_in<const Other>>()));
  auto out = detail::buffer_like<detail::bare<result>>(dev, a);
  combine(dev, a, b, out, f);
  return out;
}

}  // namespace jagged
