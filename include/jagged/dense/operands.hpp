// What the dense operations share.
#pragma once

#include <Eigen/Core>

#include <jagged/ops/move/transfer.hpp>

namespace jagged::detail {

template <class Device>
const cpu& cpu_only(const Device& dev) {
  static_assert(std::is_same_v<Device, cpu>, "jagged: dense math has no CUDA form; pass a jagged::cpu");
  return dev;
}

template <class T>
constexpr void require_float() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "jagged: dense math takes float or double");
}

/// A host input of `Rank` axes, or of any if that is -1, with the elements `T` of the call.
template <class T, int Rank = -1, class Array>
auto dense_input(const Array& array) {
  require_float<T>();
  static_assert(std::is_same_v<value_of<const Array>, T>, "jagged: the operands must have one element type");
  static_assert(Rank < 0 || view_of<const Array>::rank == Rank, "jagged: an operand has the wrong rank for this call");
  return input<cpu>(array);
}

/// A host output that must have `shape`, and must not share memory with `others`.
template <class Array, std::size_t Rank, class... Other>
view_of<Array> dense_output(const char* argument, Array& array, const std::array<index_t, Rank>& shape,
                            const Other&... others) {
  static_assert(view_of<Array>::rank == Rank, "jagged: the output has the wrong rank for this call");
  const auto v = output<cpu>(argument, array);
  require_shape(argument, raw(v), raw(view_of<Array>(unchecked{}, nullptr, shape, {})));
  require_apart(argument, v, others...);
  return v;
}

/// Refuses an output that overlaps an input of its shape, unless they are the very same elements.
inline void require_same_or_apart(const raw_view& in, const raw_view& out) {
  bool same = in.address == out.address && in.element == out.element;
  for (int axis = 0; same && axis < out.ndim; ++axis)
    same = out.shape[axis] == 1 || in.strides[axis] == out.strides[axis];
  if (!same && may_overlap(in, out)) fail_on_overlap("out");
}

/// The buffer for a result. A single number has the shape [1].
template <class T, std::size_t Rank>
auto dense_result(const cpu& dev, const std::array<index_t, Rank>& shape) {
  if constexpr (Rank == 0) {
    return make_buffer<T>(dev, 1);
  } else {
    return make_buffer<T>(dev, shape);
  }
}

template <class T, template <class, int, int, int, int, int> class Kind, int Columns, int Order>
using eigen_type =
    std::conditional_t<std::is_const_v<T>,
                       const Kind<std::remove_cv_t<T>, Eigen::Dynamic, Columns, Order, Eigen::Dynamic, Columns>,
                       Kind<std::remove_cv_t<T>, Eigen::Dynamic, Columns, Order, Eigen::Dynamic, Columns>>;

/// Eigen's index has 32 bits where pointers do. It still holds the size of anything that is in memory.
constexpr Eigen::Index eigen_index(index_t n) { return static_cast<Eigen::Index>(n); }

template <class T>
using array_map = Eigen::Map<eigen_type<T, Eigen::Array, 1, Eigen::ColMajor>>;

/// Rows of adjacent elements, evenly spaced. Each is a column to Eigen.
template <class T>
using rows_map = Eigen::Map<eigen_type<T, Eigen::Array, Eigen::Dynamic, Eigen::ColMajor>, 0, Eigen::OuterStride<>>;

template <class T>
rows_map<T> rows_at(T* data, index_t rows, index_t columns, index_t stride) {
  return rows_map<T>(data, eigen_index(columns), eigen_index(rows), Eigen::OuterStride<>(eigen_index(stride)));
}

/// The elementwise maximum, with NaN from either side. Eigen 3.4 has no public spelling of it.
template <class A, class B>
auto larger(const A& a, const B& b) {
  using T = typename A::Scalar;
  return a.binaryExpr(b, Eigen::internal::scalar_max_op<T, T, Eigen::PropagateNaN>());
}

/// Calls `body(begin, end)` on blocks of `block` items. The cut, and so each result's rounding, ignores the threads.
template <class Body>
void for_each_block(const cpu& dev, index_t n, index_t block, index_t item_bytes, const Body& body) {
  for_each_range(dev, divide_up(n, block), saturating_product(block, item_bytes), [&](index_t first, index_t last) {
    for (index_t k = first; k < last; ++k) body(k * block, min((k + 1) * block, n));
  });
}

}  // namespace jagged::detail
