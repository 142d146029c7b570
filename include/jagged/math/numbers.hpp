// The types in which elements are accumulated.
#pragma once

#include <cmath>
#include <limits>

#include "../core/config.hpp"

namespace jagged {

/// The type in which `T` is accumulated. A two-byte class that converts to and from float, such as Eigen's or CUDA's
/// fp16 and bf16, gets float. Specialise it for another number type; `static_cast` converts both ways.
template <class T>
struct accumulator {
  using type = std::conditional_t<detail::is_half<T>, float, T>;
};

namespace detail {

template <class T>
using accumulated = typename accumulator<T>::type;

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<accumulated<T>>;

/// For results that are not whole numbers.
template <class T>
using real_of = std::conditional_t<is_real<T>, accumulated<T>, double>;

/// The standard library's limits are functions, which kernels cannot call.
template <class T>
struct extremes {
  using limits = std::numeric_limits<T>;
  static constexpr T highest = limits::has_infinity ? limits::infinity() : limits::max();
  static constexpr T lowest = limits::has_infinity ? -limits::infinity() : limits::lowest();
  static constexpr T nan = limits::quiet_NaN();
};

template <class T>
JAGGED_HOST_DEVICE bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// By way of the accumulators, since 16-bit types convert reliably only to and from float.
template <class To, class From>
JAGGED_HOST_DEVICE To number_as(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return static_cast<To>(static_cast<accumulated<To>>(static_cast<accumulated<From>>(x)));
  }
}

}  // namespace detail
}  // namespace jagged
