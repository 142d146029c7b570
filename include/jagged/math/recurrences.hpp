// The arithmetic that the back ends share for h = gate * h + x over a chunk of tokens, and for long windows.
#pragma once

#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// The types of a recurrence or convolution, which are those of a sum of `X` times `Y`.
template <class X, class Y, class Out>
using weighing = column_op<pass::reduce, sum, X, Y, Out>;

/// A product of gates below this counts as 0, so that it never becomes subnormal and slow.
template <class W>
inline constexpr W least_product = sizeof(W) == 4 ? W(0x1p-64) : static_cast<W>(0x1p-512);

/// Takes a state past a chunk that turns h into `product * h + offset`, and whose largest gate has the size `peak`.
/// Returns false if only a walk through the chunk can tell: the product may have left the range and come back, or
/// what it lost as it counted as 0 would show.
template <class W>
JAGGED_HOST_DEVICE bool leap(W& h, W product, W offset, W peak) {
  const W next = product * h + offset;
  const W lost = h * (least_product<W> / extremes<W>::epsilon);
  const bool shows = product == 0 && (lost < 0 ? -lost : lost) > (next < 0 ? -next : next);
  if (!(peak <= 1 && is_finite(next)) || shows) return false;
  h = next;
  return true;
}

}  // namespace jagged::detail
