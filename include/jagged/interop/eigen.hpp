// Eigen's matrices, tensors, sparse matrices and thread pool. Nothing is copied but a sparse matrix's offsets.
#pragma once

#include <Eigen/SparseCore>
#include <memory>
#include <unsupported/Eigen/CXX11/Tensor>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include <jagged/jagged.hpp>

#include <jagged/core/begin_header.inc>

namespace jagged {
namespace detail {

template <class T>
inline constexpr bool is_eigen_matrix = std::is_base_of_v<Eigen::EigenBase<T>, T>;

template <class T>
inline constexpr bool owns_eigen_elements = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;

template <class T>
inline constexpr bool is_tensor_map = false;
template <class Plain, int Options, template <class> class Pointer>
inline constexpr bool is_tensor_map<Eigen::TensorMap<Plain, Options, Pointer>> = true;

template <class T, class Plain>
using const_as = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;

/// The same elements with the axes in the opposite order, as between row-major and column-major.
template <class View>
View reversed_axes(const View& v) {
  auto shape = v.shape();
  auto strides = v.strides();
  std::reverse(shape.begin(), shape.end());
  std::reverse(strides.begin(), strides.end());
  return {unchecked{}, v.data(), shape, strides};
}

}  // namespace detail

/// Returns the view of a matrix, array, block, map or tensor, in either storage order. A type of vectors gives rank 1.
template <class Object>
auto from_eigen(Object&& x) {
  using type = detail::bare<Object>;
  using element = std::remove_pointer_t<decltype(x.data())>;
  if constexpr (detail::is_eigen_matrix<type>) {
    static_assert(std::is_lvalue_reference_v<Object> || !detail::owns_eigen_elements<type>,
                  "jagged: a view cannot refer to a temporary matrix; name it first");
    if constexpr (type::IsVectorAtCompileTime) {
      return view(x.data(), {x.size()}, {x.innerStride()});
    } else {
      return view(x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()});
    }
  } else {
    static_assert(std::is_lvalue_reference_v<Object> || detail::is_tensor_map<type>,
                  "jagged: a view cannot refer to a temporary tensor; name it first");
    constexpr int rank = type::NumIndices;
    constexpr bool row_major = static_cast<int>(type::Layout) == static_cast<int>(Eigen::RowMajor);
    dims<rank> shape{};
    for (int axis = 0; axis < rank; ++axis)
      shape[detail::to_size(row_major ? axis : rank - 1 - axis)] = x.dimensions()[detail::to_size(axis)];
    const tensor_view<element, rank> v(x.data(), shape);
    return row_major ? v : detail::reversed_axes(v);
  }
}

/// Returns the `Eigen::Map` of a view of rank 2, such as one sequence of a batch, or a column vector for rank 1.
/// Elements must be adjacent in the storage order `Order`, unless `InnerStride` is `Eigen::Dynamic`, which is slower.
template <int Order = Eigen::RowMajor, int InnerStride = 1, class T, int Rank>
auto to_eigen(const tensor_view<T, Rank>& v) {
  static_assert(Rank == 1 || Rank == 2, "jagged: a matrix has at most two axes; see to_eigen_tensor");
  static_assert(InnerStride == 1 || InnerStride == Eigen::Dynamic, "jagged: the inner stride is 1 or Eigen::Dynamic");
  constexpr int inner = Rank == 2 && Order == Eigen::RowMajor;
  if (InnerStride == 1 && !v.empty() && v.extent(inner) > 1 && v.stride(inner) != 1) {
    detail::fail("view", "is not contiguous in this storage order; ask for the other, or for a dynamic inner stride");
  }
  for (int axis = 0; axis < Rank && !v.empty(); ++axis) {
    if (v.extent(axis) > 1 && v.stride(axis) == 0)
      detail::fail("view", "is broadcast, and Eigen reads a stride of 0 as its default; copy it first");
  }
  using matrix = Eigen::Matrix<std::remove_cv_t<T>, Eigen::Dynamic, Rank == 1 ? 1 : Eigen::Dynamic,
                               Rank == 1 ? int{Eigen::ColMajor} : Order>;
  using stride = Eigen::Stride<Rank == 1 ? 0 : Eigen::Dynamic, InnerStride>;
  return Eigen::Map<detail::const_as<T, matrix>, 0, stride>(
      v.data(), v.extent(0), Rank == 1 ? 1 : v.extent(Rank - 1),
      stride(Rank == 1 ? 0 : v.stride(Rank - 1 - inner), InnerStride == 1 ? 1 : v.stride(inner)));
}

/// Returns the `Eigen::TensorMap` of a view that is contiguous in the storage order `Order`.
template <int Order = Eigen::RowMajor, class T, int Rank>
auto to_eigen_tensor(const tensor_view<T, Rank>& v) {
  if (!(Order == Eigen::RowMajor ? v : detail::reversed_axes(v)).is_contiguous()) {
    detail::fail("view", "is not contiguous in this storage order; copy it first");
  }
  Eigen::DSizes<Eigen::Index, Rank> shape;
  for (int axis = 0; axis < Rank; ++axis) shape[detail::to_size(axis)] = v.extent(axis);
  return Eigen::TensorMap<detail::const_as<T, Eigen::Tensor<std::remove_cv_t<T>, Rank, Order>>>(v.data(), shape);
}

/// The result of `catted_from_eigen`: two batches with a sequence for each row of the matrix.
template <class T, class Index>
struct sparse_batch {
  /// The stored values.
  batch<catted<>, T, 1> values;
  /// The column of each.
  batch<catted<>, const Index, 1> columns;
};

/// A sequence for each row of a compressed, row-major sparse matrix: its stored values, and their columns.
/// Returns a `sparse_batch`.
template <class Sparse>
auto catted_from_eigen(const cpu& dev, Sparse& matrix) {
  static_assert(Sparse::IsRowMajor, "jagged: rows are sequences only in a row-major sparse matrix");
  if (!matrix.isCompressed()) detail::fail("matrix", "is not compressed; call makeCompressed first");
  const auto layout = catted_from_offsets(dev, view(matrix.outerIndexPtr(), matrix.outerSize() + 1));
  using index = typename Sparse::StorageIndex;
  return sparse_batch<std::remove_pointer_t<decltype(matrix.valuePtr())>, index>{
      layout.over(view(matrix.valuePtr(), layout.rows())),
      layout.over(view<const index>(matrix.innerIndexPtr(), layout.rows()))};
}

/// Runs on an Eigen pool, which must outlive it, and on the caller. The caller never waits for a worker that has not
/// begun, so calls from the pool's own threads are safe.
class eigen_executor final : public executor {
 public:
  /// Refers to `pool`.
  explicit eigen_executor(Eigen::ThreadPoolInterface& pool) : pool_(pool) {}

  int concurrency() const override { return pool_.NumThreads() + 1; }

  void run(index_t count, task_ref work) override {
    const auto shared = std::make_shared<job>(count, work);  // late workers outlive the call
    for (index_t k = 1; k < detail::min(count, concurrency()); ++k) pool_.Schedule([shared] { shared->drain(); });
    shared->drain();
    while (shared->finished < count) std::this_thread::yield();
  }

 private:
  struct job {
    index_t count;
    task_ref work;
    std::atomic<index_t> next{0};
    std::atomic<index_t> finished{0};

    job(index_t tasks, task_ref task) : count(tasks), work(task) {}
    void drain() noexcept {
      for (index_t i = next++; i < count; i = next++, ++finished) work(i);
    }
  };

  Eigen::ThreadPoolInterface& pool_;
};

}  // namespace jagged

#include <jagged/core/end_header.inc>
