// The adapters for Eigen, OpenMP, TBB, DLPack, mdspan and Arrow.
#include <experimental/mdspan>
#include <jagged/interop/arrow.hpp>
#include <jagged/interop/dlpack.hpp>
#include <jagged/interop/eigen.hpp>
#include <jagged/interop/mdspan.hpp>
#include <jagged/interop/openmp.hpp>
#include <jagged/interop/tbb.hpp>

#include <arrow/c/abi.h>

#include "../checks.hpp"

using jagged::tensor_view;
using jagged::view;

static const jagged::cpu dev;
static float x[] = {0, 1, 2, 3, 4, 5};

static void eigen() {
  Eigen::MatrixXf m(2, 2);
  m << 1, 2, 3, 4;
  EQUAL(jagged::to_host(dev, typed<tensor_view<float, 2>>(jagged::from_eigen(m))), {1, 2, 3, 4});
  EQUAL(typed<tensor_view<float>>(jagged::from_eigen(m.row(1))), {3, 4});
  const auto v = view(x, 2, 3);
  const auto turned = jagged::transpose(v, {1, 0});
  HOLDS(jagged::to_eigen(v)(1, 0) == 3 && jagged::to_eigen<Eigen::ColMajor>(turned)(0, 1) == 3);
  HOLDS(jagged::to_eigen<Eigen::RowMajor, Eigen::Dynamic>(turned)(0, 1) == 3);
  REFUSED(jagged::to_eigen(turned));
  HOLDS(jagged::to_eigen_tensor(v)(1, 0) == 3 && jagged::to_eigen_tensor<Eigen::ColMajor>(turned)(0, 1) == 3);
  HOLDS(jagged::from_eigen(jagged::to_eigen_tensor(v))(1, 2) == 5);
  Eigen::SparseMatrix<float, Eigen::RowMajor> sparse = m.sparseView();
  const auto rows = typed<jagged::sparse_batch<float, int>>(jagged::catted_from_eigen(dev, sparse));
  EQUAL(rows.values[1], {3, 4});
  EQUAL(rows.columns[1], {0, 1});
}

static void executors() {
  Eigen::ThreadPool pool(1);
  jagged::eigen_executor a(pool);
  jagged::openmp_executor b;
  jagged::tbb_executor c;
  HOLDS(a.concurrency() == 2 && b.concurrency() >= 1 && c.concurrency() >= 1);
  for (jagged::executor* threads : std::initializer_list<jagged::executor*>{&a, &b, &c}) {
    EQUAL(WRITES(3, threads->run(3, [&](jagged::index_t i) { out[std::size_t(i)] = i; })), {0, 1, 2});
  }
}

static void dlpack() {
  DLManagedTensor* const plain = jagged::to_dlpack(floats{1, 2});
  EQUAL(typed<jagged::any_view>(jagged::from_dlpack(plain->dl_tensor)).as<float>(), {1, 2});
  auto owner = typed<jagged::any_buffer>(jagged::adopt_dlpack(plain));
  EQUAL(owner.view().as<float>(), {1, 2});
  REFUSED(jagged::to_dlpack(view<const float>(x, 2)));
  owner = jagged::adopt_dlpack(jagged::to_dlpack<DLManagedTensorVersioned>(jagged::device_view<const float>(x, 2), 3));
  HOLDS(!owner.view().is_writable() && owner.view().device() == 3);
}

static void mdspan() {
  namespace md = std::experimental;
  const auto m = jagged::to_mdspan<md::mdspan<float, md::dextents<int, 2>>>(view(x, 2, 3));
  HOLDS(m.data_handle() == x && typed<tensor_view<float, 2>>(jagged::from_mdspan(m))(1, 0) == 3);
  HOLDS(typed<tensor_view<float, 2, jagged::memory::device>>(jagged::from_mdspan<jagged::memory::device>(m)).stride(0) == 3);
}

static void arrow() {
  ArrowSchema schema;
  ArrowArray array;
  jagged::to_arrow(jagged::catted_from_lengths(dev, ints{1, 0, 2}).over(view(x, 3)), schema, array);
  HOLDS(schema.format == std::string("+L"));
  EQUAL(typed<jagged::batch<jagged::catted<>, const float, 1>>(jagged::catted_from_arrow<float>(dev, schema, array))[2], {1, 2});
  const std::uint8_t valid = 0b101;
  array.buffers[0] = &valid;
  array.null_count = 1;
  REFUSED(jagged::catted_from_arrow<float>(dev, schema, array));
  REFUSED(jagged::spans_from_arrow<float>(dev, schema, array, jagged::null_lists::refuse));
  REFUSED(jagged::spans_from_arrow<float>(dev, schema, array));
  HOLDS(jagged::catted_from_arrow<float>(dev, schema, array, jagged::null_lists::as_empty).size() == 3);
  array.release(&array);
  schema.release(&schema);
  const auto pairs = jagged::spans_from_starts(dev, ints{2}, ints{1}).over(view(x, 3, 2));
  jagged::to_arrow(pairs, schema, array);
  HOLDS(schema.format == std::string("+vL"));
  HOLDS(typed<jagged::batch<jagged::spans<>, const float, 2>>(jagged::spans_from_arrow<float, 2>(dev, schema, array))[0](0, 1) == 5);
  array.release(&array);
  schema.release(&schema);
}

int main() {
  eigen();
  executors();
  dlpack();
  mdspan();
  arrow();
}
