// Hands matrices of any strides to Eigen's product, and shares large products among threads.
#pragma once

#include <jagged/dense/operands.hpp>

namespace jagged::detail {

template <class T, int Order = Eigen::RowMajor>
using matrix_map = Eigen::Map<eigen_type<T, Eigen::Matrix, Eigen::Dynamic, Order>, 0, Eigen::OuterStride<>>;

template <class T>
tensor_view<T, 2> transposed(const tensor_view<T, 2>& m) {
  return {unchecked{}, m.data(), {m.extent(1), m.extent(0)}, {m.stride(1), m.stride(0)}};
}

template <class T>
bool has_plain_rows(const tensor_view<T, 2>& m) {
  return (m.stride(1) == 1 || m.extent(1) == 1) && (m.stride(0) >= m.extent(1) || m.extent(0) == 1);
}

template <class T>
matrix_map<T> plain_rows(const tensor_view<T, 2>& m) {
  const Eigen::OuterStride<> stride(eigen_index(max(m.stride(0), m.extent(1))));
  return matrix_map<T>(m.data(), eigen_index(m.extent(0)), eigen_index(m.extent(1)), stride);
}

/// Calls `use` with an Eigen matrix in either storage order: `m` itself if its strides allow, and else a copy.
template <class T, class Use>
void with_matrix(const tensor_view<const T, 2>& m, const Use& use) {
  if (!has_plain_rows(m) && has_plain_rows(transposed(m))) {
    const Eigen::OuterStride<> stride(eigen_index(max(m.stride(1), m.extent(0))));
    return use(
        matrix_map<const T, Eigen::ColMajor>(m.data(), eigen_index(m.extent(0)), eigen_index(m.extent(1)), stride));
  }
  use(plain_rows(has_plain_rows(m) ? m : contiguous(cpu{}, m).view));
}

/// `out = a b`, on this thread.
template <class T>
JAGGED_DETAIL_NOINLINE void multiply(const tensor_view<const T, 2>& a, const tensor_view<const T, 2>& b,
                                     const tensor_view<T, 2>& out) {
  if (out.empty()) return;
  if (!has_plain_rows(out)) {
    if (has_plain_rows(transposed(out))) return multiply<T>(transposed(b), transposed(a), transposed(out));
    return write_contiguously(cpu{}, out, [&](const tensor_view<T, 2>& dense) { multiply<T>(a, b, dense); });
  }
  if (a.empty()) return plain_rows(out).setZero(), void();
  with_matrix(a, [&](const auto& left) {
    with_matrix(b, [&](const auto& right) {
      if (a.extent(1) == 1) {
        plain_rows(out).noalias() = left.col(0) * right.row(0);
      } else {
        plain_rows(out).noalias() = left * right;
      }
    });
  });
}

/// The work of a product with these extents, as bytes of memory traffic that take as long.
inline index_t product_bytes(index_t rows, index_t depth, index_t columns) {
  return saturating_product(saturating_product(rows, columns), max(depth, 4));
}

/// `[A..., rows, columns]`, without the leading axes.
template <class T>
tensor_view<T, 2> matrix_at(const raw_view& v, index_t i) {
  raw_view m = v.axes(v.ndim - 2, v.ndim);
  m.address += v.axes(0, v.ndim - 2).offset(i);
  return typed<T, 2>(m);
}

/// Multiplies each pair of matrices. Tiles depend only on the shape, so the result does not depend on the threads.
template <class T>
void multiply_all(const cpu& dev, const raw_view& a, const raw_view& b, const raw_view& out) {
  if (out.size() == 0) return;
  const index_t rows = out.shape[out.ndim - 2];
  const index_t columns = out.shape[out.ndim - 1];
  // Each tile repacks its operands, so none is small. 48 is a multiple of Eigen's panel sizes.
  const index_t height = clamp(divide_up(rows, 4 * 48), 4, 20) * 48;
  const index_t width = clamp(divide_up(columns, 4 * 48), 10, 20) * 48;
  const index_t across = divide_up(columns, width);
  const index_t tiles = divide_up(rows, height) * across;
  const index_t work = product_bytes(min(rows, height), a.shape[a.ndim - 1], min(columns, width));
  for_each_range(dev, out.size() / (rows * columns) * tiles, work, [&](index_t begin, index_t end) {
    for (index_t i = begin; i < end; ++i) {
      const auto down = [&, top = i % tiles / across * height](auto m) {
        return slice(m, 0, top, min(top + height, rows));
      };
      const auto along = [&, left = i % across * width](auto m) {
        return slice(m, 1, left, min(left + width, columns));
      };
      multiply<T>(down(matrix_at<const T>(a, i / tiles)), along(matrix_at<const T>(b, i / tiles)),
                  down(along(matrix_at<T>(out, i / tiles))));
    }
  });
}

}  // namespace jagged::detail
