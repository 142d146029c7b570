// The types in which elements are accumulated.
#pragma once

#include <cmath>
#include <limits>

#include <jagged/core/config.hpp>

namespace jagged {

/// The type in which `T` is accumulated. A two-byte class that converts to and from float, such as Eigen's or CUDA's
/// fp16 and bf16, gets float. Specialise it for another number type; `static_cast` converts both ways.
template <class T>
struct accumulator {
  /// float for a two-byte class that converts to and from float, and else `T`.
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
class extremes {
  using limits = std::numeric_limits<T>;
  static constexpr T top = limits::max();
  static constexpr T bottom = limits::lowest();
#if defined(__CUDA_ARCH__)
  static constexpr T endless = limits::infinity();
#endif

  /// With -ffast-math, Clang takes a constant infinity for undefined, even as the start of a maximum of finite numbers.
  /// This makes one of bits that it cannot see through.
  JAGGED_HOST_DEVICE static T unbounded(bool negative) {
#if defined(__CUDA_ARCH__)
    return negative ? -endless : endless;
#else
    std::uint32_t bits = negative ? 0xFF800000U : 0x7F800000U;
    __asm__("" : "+r"(bits));
    float value = 0;
    __builtin_memcpy(&value, &bits, sizeof value);
    return static_cast<T>(value);
#endif
  }

 public:
  static constexpr T nan = limits::quiet_NaN();
  static constexpr T epsilon = limits::epsilon();

  JAGGED_HOST_DEVICE static T highest() {
    if constexpr (limits::has_infinity) return unbounded(false);
    return top;
  }
  JAGGED_HOST_DEVICE static T lowest() {
    if constexpr (limits::has_infinity) return unbounded(true);
    return bottom;
  }
};

/// Whether the integer type `To` holds every value of the integer type `From`.
template <class To, class From>
inline constexpr bool holds_all = std::numeric_limits<To>::digits >= std::numeric_limits<From>::digits &&
                                  (std::is_signed_v<To> || std::is_unsigned_v<From>);

/// The value of `To` that is nearest to the integer `x`.
template <class To, class From>
JAGGED_HOST_DEVICE To saturated(From x) {
  const auto cut = static_cast<To>(x);
  bool negative = false;
  if constexpr (std::is_signed_v<From>) negative = x < 0;
  bool fits = static_cast<From>(cut) == x;
  if constexpr (std::is_signed_v<To>) {
    fits = fits && (cut < 0) == negative;
  } else {
    fits = fits && !negative;
  }
  return fits ? cut : negative ? extremes<To>::lowest() : extremes<To>::highest();
}

template <class T>
JAGGED_HOST_DEVICE bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
JAGGED_HOST_DEVICE bool is_finite(T x) {
  return !is_nan(x - x);  // NOLINT(misc-redundant-expression)
}

/// Between `T` and its accumulator.
template <class T>
struct conversions {
  JAGGED_HOST_DEVICE static accumulated<T> widen(const T& x) { return static_cast<accumulated<T>>(x); }
  JAGGED_HOST_DEVICE static T narrow(const accumulated<T>& x) { return static_cast<T>(x); }
};

/// By way of the accumulators, since 16-bit types convert reliably only to and from float.
template <class To, class From>
JAGGED_HOST_DEVICE To number_as(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return conversions<To>::narrow(static_cast<accumulated<To>>(conversions<From>::widen(x)));
  }
}

}  // namespace detail
}  // namespace jagged
