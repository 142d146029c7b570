// The work behind the calls in ops/compute/tokenwise.hpp.
#pragma once

#include <jagged/ops/detail/narrowing.hpp>

namespace jagged::detail {

template <bool Log, class Device, class Batch, class Out>
void normalize(const Device& dev, const Batch& batch, Out& out) {
  static_assert(is_real<typename Batch::fill_type>, "jagged: softmax needs floating-point elements");
  map_batch(dev, batch, out, softmaxing<typename Batch::fill_type, Log>{});
}

template <bool Log, class Device, class Batch, class Gradient, class Out>
void differentiate(const Device& dev, const Batch& result, const Gradient& gradient, Out& out) {
  using T = typename Batch::fill_type;
  static_assert(is_real<T> && std::is_same_v<T, element_in<const Gradient>> && std::is_same_v<T, element_in<Out>>,
                "jagged: the result, its gradient and the output must have one floating-point type");
  map_batches(dev, result, "gradient", laid_out_like(result, gradient), out, softmax_backward<T, Log>{});
}

template <class Device, class Batch, class Out, class Op>
void scan_batch(const Device& dev, const Batch& batch, Out& out, const Op& op, bool exclusive) {
  require_positions<Op, element_in<Out>>(batch.layout().max_length());
  if constexpr (may_not_fit<Op, typename Batch::fill_type, element_in<Out>>()) {
    scan_narrowing(dev, batch, op, out, [&](const auto& exact) { scan_batch(dev, batch, exact, op, exclusive); });
  } else {
    map_batch(dev, batch, out, scanning<Op, typename Batch::fill_type, element_in<Out>>{{{}, {{}, op}}, exclusive});
  }
}

}  // namespace jagged::detail
