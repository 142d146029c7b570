// Checks that name their line. A mismatch ends the program with status 1.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "expect.hpp"

using ints = std::vector<int>;
using longs = std::vector<std::int64_t>;
using floats = std::vector<float>;

#define CHECKS_TEXT(line) #line
#define CHECKS_LINE(line) "line " CHECKS_TEXT(line)

#define HOLDS(...) expect(bool(__VA_ARGS__), CHECKS_LINE(__LINE__))
/// EQUAL(range, {values})
#define EQUAL(...) expect(__VA_ARGS__, CHECKS_LINE(__LINE__))
/// CLOSE(range, {values}): within 1e-4, or the same infinity, or both NaN.
#define CLOSE(...) expect_close(__VA_ARGS__, CHECKS_LINE(__LINE__))
/// REFUSED(statement): it throws a jagged::error.
#define REFUSED(...)                        \
  try {                                     \
    static_cast<void>(__VA_ARGS__);         \
    expect(false, CHECKS_LINE(__LINE__));   \
  } catch (const jagged::error&) {          \
  }

template <class Range>
void expect_close(const Range& got, std::initializer_list<double> want, const char* what) {
  const auto close = [](auto value, double b) {
    const auto a = static_cast<double>(value);
    return a == b || std::abs(a - b) < 1e-4 || (std::isnan(a) && std::isnan(b));
  };
  expect(std::equal(std::begin(got), std::end(got), want.begin(), want.end(), close), what);
}

/// Passes on a value that has exactly the type `Want`.
template <class Want, class Got>
Got&& typed(Got&& value) {
  static_assert(std::is_same_v<Want, std::remove_cv_t<std::remove_reference_t<Got>>>);
  return static_cast<Got&&>(value);
}

/// The `size` elements that `call(out)` writes.
template <class T = std::int64_t, class Call>
std::vector<T> written(std::size_t size, const Call& call) {
  std::vector<T> out(size, T(77));
  call(out);
  return out;
}
#define WRITES(size, ...) written(size, [&](longs& out) { __VA_ARGS__; })
#define WRITES_FLOATS(size, ...) written<float>(size, [&](floats& out) { __VA_ARGS__; })
