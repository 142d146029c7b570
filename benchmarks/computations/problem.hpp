// One cell of the computations' benchmark, as both sides see it.
#pragma once

#include <cstdint>
#include <functional>

namespace computations {

using i64 = std::int64_t;
using call = std::function<void()>;

// clang-format off
enum class operation {
  sum, prod, max, mean, variance, logsumexp, argmax, last, monoid,
  scan, scan_max, softmax, log_softmax, softmax_gradient, log_softmax_gradient,
  broadcast, combine_row, combine, combine_functor, bag, weighted_bag, scatter, weighted_scatter,
  sort, argsort, top_k,
};
inline constexpr const char* operation_names[] = {
  "sum", "prod", "max", "mean", "variance", "logsumexp", "argmax", "last", "monoid",
  "scan", "scan_max", "softmax", "log_softmax", "softmax_gradient", "log_softmax_gradient",
  "broadcast", "combine_row", "combine", "combine_functor", "bag", "weighted_bag", "scatter", "weighted_scatter",
  "sort", "argsort", "top_k",
};
// clang-format on

enum class element { f32, f64, f16, bf16, s8, s16, s32, s64 };
inline constexpr const char* element_names[] = {"float", "double", "fp16", "bf16", "int8", "int16", "int32", "int64"};

// A bit for each element type that is built.
#ifndef ELEMENTS
#define ELEMENTS 0xFF
#endif
constexpr bool is_built(element type) { return (ELEMENTS >> static_cast<int>(type) & 1) != 0; }

enum class layout { catted, packed, padded, spans };
inline constexpr const char* layout_names[] = {"catted", "packed", "padded", "spans"};

struct problem {
  operation what;
  element type;
  layout kind;
  i64 columns;
  i64 count;
  i64 total;
  i64 longest;
  i64 rows;  // of the values
  i64 k;
  const i64* lengths;
  const i64* starts;  // unless packed
  const i64* sorted;  // if packed
  const i64* steps;
  const i64* ids;  // one for each row: into the table for a bag, and into the sequences for a scatter
  const float* weights;
  const void* x;  // also the table
  const void* y;
  void* out;
  i64* positions;
  void* scratch;  // for the loops
};

/// A user's own operators.
struct larger_magnitude {
  template <class T>
  T operator()(T a, T b) const {
    return (b < 0 ? -b : b) > (a < 0 ? -a : a) ? b : a;
  }
};
struct scaled_difference {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(3 * a - b);
  }
};

/// Each is empty if the operation does not exist for the element type.
namespace native {
call loop_for(const problem& p);
}
namespace generic {
call loop_for(const problem& p);
}

}  // namespace computations
