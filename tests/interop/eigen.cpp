#include <jagged/interop/eigen.hpp>

#include "../support/harness.hpp"

TEST_CASE("matrices, blocks and maps become views, in either storage order") {
  const auto check = [](auto m) {
    m << 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
    const device dev;
    REQUIRE(fetch(dev, jagged::from_eigen(m)) == model::iota(12, 1));
    REQUIRE(fetch(dev, jagged::from_eigen(m.block(1, 1, 2, 2))) == ints{6, 7, 10, 11});
    REQUIRE(fetch(dev, jagged::from_eigen(m.transpose().topRows(1))) == ints{1, 5, 9});
    REQUIRE(cast<i64>(jagged::from_eigen(m.row(2))) == ints{9, 10, 11, 12});
    REQUIRE(cast<i64>(jagged::from_eigen(std::as_const(m).col(3))) == ints{4, 8, 12});
    jagged::from_eigen(m)(2, 1) = 50;
    REQUIRE(m(2, 1) == 50);
    constexpr int order = decltype(m)::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor;
    REQUIRE(jagged::to_eigen<order>(jagged::from_eigen(m.rightCols(2))) == m.rightCols(2));
    REQUIRE(jagged::to_eigen<Eigen::RowMajor, Eigen::Dynamic>(jagged::flip(jagged::from_eigen(m), 1)) ==
            m.rowwise().reverse());
    require_error(dev, "storage order", [&] { jagged::to_eigen<Eigen::RowMajor - order>(jagged::from_eigen(m)); });
  };
  check(Eigen::MatrixXf(3, 4));
  check(Eigen::Matrix<int, 3, 4, Eigen::RowMajor>());
  const Eigen::MatrixXf empty;
  REQUIRE(jagged::from_eigen(empty).empty());
}

TEST_CASE("a sequence is an Eigen map") {
  const device dev;
  const ints values = model::iota(12);
  const auto batch = jagged::catted_from_lengths(dev, ints{1, 0, 3}).over(jagged::view(values.data(), 4, 3));
  REQUIRE(jagged::to_eigen(batch[2]).colwise().sum() == Eigen::Matrix<i64, 1, 3>(18, 21, 24));
  REQUIRE(jagged::to_eigen(batch[1]).rows() == 0);
  REQUIRE(jagged::to_eigen(jagged::select(batch[2], 0, 1)).sum() == 21);
}

TEST_CASE("a broadcast view is no Eigen map") {
  const float row[] = {1, 2};
  require_error(device{}, "is broadcast", [&] { jagged::to_eigen(jagged::view(row, {3, 2}, {0, 1})); });
}

TEST_CASE("tensors go both ways, in either storage order") {
  const auto check = [](auto t) {
    for (int i = 0; i < 24; ++i) t(i / 12, i / 4 % 3, i % 4) = i;
    const auto v = jagged::from_eigen(t);
    REQUIRE(fetch(device{}, v) == model::iota(24));
    const auto back = jagged::to_eigen_tensor<decltype(t)::Layout>(v);
    REQUIRE(back(1, 2, 0) == 20);
    REQUIRE(jagged::from_eigen(back).strides() == v.strides());
    require_error(device{}, "storage order", [&] { jagged::to_eigen_tensor<decltype(t)::Layout>(jagged::flip(v, 0)); });
  };
  check(Eigen::Tensor<int, 3>(2, 3, 4));
  check(Eigen::Tensor<int, 3, Eigen::RowMajor>(2, 3, 4));
}

TEST_CASE("a sparse matrix's rows are a catted batch") {
  const device dev;
  Eigen::SparseMatrix<float, Eigen::RowMajor> m(3, 4);
  m.insert(0, 3) = 2;
  m.insert(2, 0) = 5;
  m.insert(2, 2) = -1;
  require_error(dev, "makeCompressed", [&] { jagged::catted_from_eigen(dev, m); });
  m.makeCompressed();
  const auto rows = jagged::catted_from_eigen(dev, m);
  const Eigen::Vector4f x(1, 10, 100, 1000);
  Eigen::Vector3f product;
  jagged::weighted_gather_reduce(dev, jagged::from_eigen(x), rows.columns, rows.values, jagged::from_eigen(product),
                                 jagged::sum{});
  REQUIRE(product == m * x);
  REQUIRE(rows.values.values().data() == m.valuePtr());
}
