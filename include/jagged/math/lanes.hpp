// The vocabulary that folds.inc is written in, for one number at a time. The CPU has the same for its vectors.
#pragma once

#include <jagged/math/operators.hpp>
#include <utility>

namespace jagged::detail::scalar {

template <class T, int N>
using pack = T;

template <class T, int N>
JAGGED_HOST_DEVICE T splat(T x) {
  return x;
}

template <class V>
JAGGED_HOST_DEVICE V mul_add(V a, V b, V c) {
  return a * b + c;
}

/// Both give b if either is NaN.
template <class V>
JAGGED_HOST_DEVICE V higher(V a, V b) {
  return a > b ? a : b;
}
template <class V>
JAGGED_HOST_DEVICE V lower(V a, V b) {
  return a < b ? a : b;
}

template <class T, int N, bool MayBePositive = false>
JAGGED_HOST_DEVICE T exp_of(T x) {
  return std::exp(x);
}

template <class T, int N>
JAGGED_HOST_DEVICE T log_of(T x) {
  return std::log(x);
}

}  // namespace jagged::detail::scalar
