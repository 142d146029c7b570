// The named elementwise operations, with the rules of `map`: `plus(dev, a, b, out)`, or `plus(dev, a, b)` for a buffer.
// The comparisons give bool, or 0 and 1 in an output of another type.
#pragma once

#include <jagged/dense/map.hpp>
// After <Eigen/Core>.
#include <unsupported/Eigen/SpecialFunctions>

namespace jagged::dense {

/// `-x`.
inline constexpr auto negate = detail::operation<1>([](const auto& x) { return -x; });
// Eigen 3.4 makes NaN of an infinite float, so that comes by way of the second operand.
/// The square root.
inline constexpr auto sqrt = detail::operation<1>([](const auto& x) {
  constexpr auto most = std::numeric_limits<typename detail::bare<decltype(x)>::Scalar>::max();
  return detail::larger(x.min(most).sqrt(), x - most);
});
/// e to the power x.
inline constexpr auto exp = detail::operation<1>([](const auto& x) { return x.exp(); });
/// The natural logarithm.
inline constexpr auto log = detail::operation<1>([](const auto& x) { return x.log(); });
/// The sine, of radians.
inline constexpr auto sin = detail::operation<1>([](const auto& x) { return x.sin(); });
/// The cosine, of radians.
inline constexpr auto cos = detail::operation<1>([](const auto& x) { return x.cos(); });
/// The tangent, of radians.
inline constexpr auto tan = detail::operation<1>([](const auto& x) { return x.tan(); });
/// The arc tangent, in radians.
inline constexpr auto atan = detail::operation<1>([](const auto& x) { return x.atan(); });
/// The hyperbolic tangent.
inline constexpr auto tanh = detail::operation<1>([](const auto& x) { return x.tanh(); });
/// `1 / (1 + exp(-x))`.
inline constexpr auto sigmoid = detail::operation<1>([](const auto& x) { return x.logistic(); });
/// The larger of x and 0.
inline constexpr auto relu = detail::operation<1>([](const auto& x) { return detail::larger(x, x.Zero(x.size())); });
/// The logarithm of the gamma function's magnitude.
inline constexpr auto lgamma = detail::operation<1>([](const auto& x) { return x.lgamma(); });
/// The derivative of `lgamma`.
inline constexpr auto digamma = detail::operation<1>([](const auto& x) { return x.digamma(); });

/// `a + b`.
inline constexpr auto plus = detail::operation<2>([](const auto& a, const auto& b) { return a + b; });
/// `a - b`.
inline constexpr auto minus = detail::operation<2>([](const auto& a, const auto& b) { return a - b; });
/// `a * b`.
inline constexpr auto times = detail::operation<2>([](const auto& a, const auto& b) { return a * b; });
/// `a / b`.
inline constexpr auto divide = detail::operation<2>([](const auto& a, const auto& b) { return a / b; });
/// a to the power b.
inline constexpr auto pow = detail::operation<2>([](const auto& a, const auto& b) { return a.pow(b); });
/// `scale(dev, x, factor)`.
inline constexpr auto scale = times;
/// Derivative n of the digamma function: `polygamma(dev, n, x)`.
inline constexpr auto polygamma =
    detail::operation<2>([](const auto& n, const auto& x) { return Eigen::polygamma(n, x); });
/// `relu_gradient(dev, x, gradient)` passes the gradient where x > 0.
inline constexpr auto relu_gradient =
    detail::operation<2>([](const auto& x, const auto& gradient) { return (x > 0).select(gradient, 0); });

/// `a == b`.
inline constexpr auto equal = detail::operation<2>([](const auto& a, const auto& b) { return a == b; });
/// `a != b`.
inline constexpr auto not_equal = detail::operation<2>([](const auto& a, const auto& b) { return a != b; });
/// `a < b`.
inline constexpr auto less = detail::operation<2>([](const auto& a, const auto& b) { return a < b; });
/// `a <= b`.
inline constexpr auto less_equal = detail::operation<2>([](const auto& a, const auto& b) { return a <= b; });
/// `a > b`.
inline constexpr auto greater = detail::operation<2>([](const auto& a, const auto& b) { return a > b; });
/// `a >= b`.
inline constexpr auto greater_equal = detail::operation<2>([](const auto& a, const auto& b) { return a >= b; });

/// `if_then_else(dev, condition, a, b)` takes `a` where the condition, of any type, is not 0.
inline constexpr auto if_then_else = detail::operation<3>(
    [](const auto& condition, const auto& a, const auto& b) { return condition.template cast<bool>().select(a, b); });

/// Sets every element of `out` to 0.
template <class Device, class Out, detail::when<!std::is_arithmetic_v<Device>> = 0>
void zeros(const Device& dev, Out&& out) {
  dense::map(dev, 0, out, [](const auto& zero) { return zero; });
}

/// Returns a buffer of zeros with this shape.
template <class T, class Device, std::size_t Rank>
[[nodiscard]] auto zeros(const Device& dev, const std::array<index_t, Rank>& shape) {
  auto out = make_buffer<T>(detail::cpu_only(dev), shape);
  zeros(dev, out);
  return out;
}

/// Returns a buffer of zeros: `zeros<float>(dev, {rows, columns})`.
template <class T, class Device, std::size_t Rank>
[[nodiscard]] auto zeros(const Device& dev, const detail::braced<Rank>& shape) {
  return zeros<T>(dev, detail::to_dims(shape));
}

/// For `out` of shape `[S..., S...]`: 1 where the two halves of the index are equal, and 0 elsewhere.
template <class Device, class Out, detail::when<!std::is_arithmetic_v<Device>> = 0>
void identity(const Device& dev, Out&& out) {
  using namespace detail;
  constexpr int half = view_of<Out>::rank / 2;
  static_assert(view_of<Out>::rank == 2 * half, "jagged: an identity has the shape [S..., S...]");
  const raw_view all = raw(output<cpu>("out", out));
  raw_view diagonal = all.axes(0, half);
  if (!same_shape(diagonal, all.axes(half, all.ndim))) {
    fail_on_shapes("out", all, "its first half", diagonal, "the second half must be the same");
  }
  for (int axis = 0; axis < half; ++axis) diagonal.strides[axis] += all.strides[half + axis];
  zeros(dev, out);
  dense::map(dev, 1, typed<value_of<Out>, half>(diagonal), [](const auto& one) { return one; });
}

/// The identity for `shape`, which is S. Returns a buffer.
template <class T, class Device, std::size_t Rank>
[[nodiscard]] auto identity(const Device& dev, const std::array<index_t, Rank>& shape) {
  std::array<index_t, 2 * Rank> twice{};
  for (std::size_t axis = 0; axis < 2 * Rank; ++axis) twice[axis] = shape[axis % Rank];
  auto out = make_buffer<T>(detail::cpu_only(dev), twice);
  dense::identity(dev, out);
  return out;
}

/// Returns a buffer `[S..., S...]` with 1 where the two halves of the index are equal: `identity<float>(dev, {n})`.
template <class T, class Device, std::size_t Rank>
[[nodiscard]] auto identity(const Device& dev, const detail::braced<Rank>& shape) {
  return dense::identity<T>(dev, detail::to_dims(shape));
}

}  // namespace jagged::dense
