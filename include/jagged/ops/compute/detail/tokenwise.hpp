// The work behind the calls in ops/compute/tokenwise.hpp.
#pragma once

#include <jagged/ops/compute/detail/narrowing.hpp>

namespace jagged::detail {

template <bool Log, class Device, class Batch, class Out>
void normalize(const Device& dev, const Batch& batch, Out& out) {
  static_assert(is_real<typename Batch::fill_type>, "jagged: softmax needs floating-point elements");
  using T = typename Batch::fill_type;
  map_batch(dev, batch, laid_out_like(dev, batch, out), column_op<pass::normalize, softmaxing<Log>, T, nothing, T>{});
}

template <bool Log, class Device, class Batch, class Gradient, class Out>
void differentiate(const Device& dev, const Batch& result, const Gradient& gradient, Out& out) {
  using T = typename Batch::fill_type;
  static_assert(is_real<T> && std::is_same_v<T, element_in<const Gradient>> && std::is_same_v<T, element_in<Out>>,
                "jagged: the result, its gradient and the output must have one floating-point type");
  map_batches(dev, result, "gradient", laid_out_like(dev, result, gradient), laid_out_like(dev, result, out),
              column_op<pass::normalize, softmax_backward<Log>, T, T, T>{});
}

template <class Device, class Batch, class Out, class Op>
void scan_batch(const Device& dev, const Batch& batch, Out& out, const Op& op, bool exclusive) {
  require_positions<Op, element_in<Out>>(batch.layout().max_length());
  if constexpr (may_not_fit<Op, typename Batch::fill_type, element_in<Out>>()) {
    scan_narrowing<Op>(dev, batch, exclusive, out,
                       [&](const auto& exact) { scan_batch(dev, batch, exact, op, exclusive); });
  } else {
    using T = typename Batch::fill_type;
    map_batch(dev, batch, laid_out_like(dev, batch, out),
              scanning<Op, T, element_in<Out>>{scan_operator_of<T>(op), {}, exclusive});
  }
}

template <class Device, class Batch, class Other, class Out, class F>
void combine_batch(const Device& dev, const Batch& a, const Other& b, Out& out, const F& f) {
  const combining<F, typename Batch::fill_type, element_in<const Other>, element_in<Out>> op{f};
  const auto destination = laid_out_like(dev, a, out);
  if constexpr (is_batch<Other>) {
    map_batches(dev, a, "b", b, destination, op);
  } else {
    static_assert(view_of<const Other>::rank == Batch::rank && decltype(destination)::rank == Batch::rank,
                  "jagged: the input and output rows must have one rank");
    const operand x = batch_input(dev, a);
    const operand to = batch_output(dev, destination);
    const sequence_rows y("b", input<Device>(b), x);
    require_same_rows("b", x, y);
    if (may_overlap(to, y.values)) fail_on_overlap("out");
    write_tokens<any_reach>(dev, x, y.repeated(x), scattered_axes(y), to, destination, op);
  }
}

}  // namespace jagged::detail
