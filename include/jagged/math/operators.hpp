// What a sequence can be reduced or scanned by. The first four are also binary functions, for `combine`.
#pragma once

#include <jagged/math/numbers.hpp>

namespace jagged {
namespace detail {

/// Integers add and multiply modulo 2^64, so overflow is defined.
template <class T>
using wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, accumulated<T>>;

}  // namespace detail

/// Adds. Empty: 0. Integers wrap around in the output's type.
struct sum {
  /// `a + b`.
  template <class T>
  JAGGED_HOST_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(static_cast<detail::wrapping<T>>(a) + static_cast<detail::wrapping<T>>(b));
  }
};

/// Multiplies. Empty: 1.
struct prod {
  /// `a * b`.
  template <class T>
  JAGGED_HOST_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(static_cast<detail::wrapping<T>>(a) * static_cast<detail::wrapping<T>>(b));
  }
};

/// The smallest. Empty: infinity, or the highest integer. NaN propagates.
struct min {
  /// The smaller, or NaN if either is.
  template <class T>
  JAGGED_HOST_DEVICE T operator()(T a, T b) const {
    const auto y = static_cast<detail::accumulated<T>>(b);
    return y < static_cast<detail::accumulated<T>>(a) || detail::is_nan(y) ? b : a;
  }
};

/// The largest. Empty: minus infinity, or the lowest integer. NaN propagates.
struct max {
  /// The larger, or NaN if either is.
  template <class T>
  JAGGED_HOST_DEVICE T operator()(T a, T b) const {
    const auto y = static_cast<detail::accumulated<T>>(b);
    return y > static_cast<detail::accumulated<T>>(a) || detail::is_nan(y) ? b : a;
  }
};

/// How many elements are not 0, as an `index_t`. NaN counts. Empty: 0.
struct count_nonzero {};

/// The sum over the length, also in a weighted bag. Empty: NaN.
struct mean {};

/// The squared deviations over `length - correction`, or NaN unless that is positive. PyTorch's default is 1.
struct variance {
  /// 0 for the variance of a population, and 1 for the estimate from a sample.
  int correction = 0;
};

/// `log(sum(exp(x)))`, without overflow. Empty: minus infinity.
struct logsumexp {};

/// The position in the sequence of the first NaN, or else of the first minimum. Empty: `none`.
struct argmin {};
/// The position in the sequence of the first NaN, or else of the first maximum. Empty: `none`.
struct argmax {};

/// The first token. Empty: 0.
struct first {};
/// The last token. Empty: 0.
struct last {};

/// The order of a sort.
enum class direction {
  ascending,   ///< smallest first
  descending,  ///< largest first
};

/// Your own associative `operation(left, right)` on elements of any trivially copyable type; operands never swap.
/// Empty: `identity`.
template <class T, class Operation>
struct monoid {
  /// The result for no tokens.
  T identity;
  /// Takes two elements, and returns one.
  Operation operation;
};

template <class T, class Operation>
monoid(T, Operation) -> monoid<T, Operation>;

}  // namespace jagged
