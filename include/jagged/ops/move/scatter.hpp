// Writes rows into existing values by an index.
#pragma once

#include <jagged/ops/move/detail/scatter.hpp>

namespace jagged {

/// `out[indices[i]] = values[i]` along the first axis, where the last of equal indices wins. Other rows stay as they
/// are. `none` goes nowhere, and any other index out of range is an error.
template <class Device, class Values, class Indices, class Out>
void scatter(const Device& dev, const Values& values, const Indices& indices, Out&& out) {
  detail::scatter_into(dev, values, indices, out, detail::overwrite{});
}

/// `out[indices[i]] = op(out[indices[i]], values[i])` for each element, in the order of i. `op` is `sum`, `prod`,
/// `min`, `max`, a `monoid` or your own function of two elements. Other rows stay as they are, and `none` goes nowhere.
template <class Device, class Values, class Indices, class Out, class Op>
void scatter(const Device& dev, const Values& values, const Indices& indices, Out&& out, const Op& op) {
  if constexpr (detail::is_monoid<Op>) {
    jagged::scatter(dev, values, indices, out, op.operation);
  } else if constexpr (detail::is_in_order<Op>()) {
    static_assert(!detail::is_one_of<Op, mean, variance, logsumexp, argmin, argmax, first, last, count_nonzero>,
                  "jagged: this operator does not merge two elements; reduce over grouping_from_keys instead");
    detail::scatter_into(dev, values, indices, out, op);
  }
}

}  // namespace jagged
