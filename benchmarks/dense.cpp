// Dense math on contiguous views against calling Eigen directly, on one thread.
#include <jagged/dense.hpp>
#include <unsupported/Eigen/CXX11/Tensor>

#include "race.hpp"

namespace bench {
namespace {

namespace dense = jagged::dense;
using matrix = Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
template <int Rank>
using tensor = Eigen::TensorMap<Eigen::Tensor<float, Rank, Eigen::RowMajor>>;
using extents = Eigen::array<Eigen::Index, 6>;

void add_dense(const std::string& name, i64 floats, const call& ours, const call& eigen) {
  add_once("dense " + name, [=](race& r) {
    r.agree_closely(ours, eigen, output_array(), floats);
    r.run(ours, {{"Eigen", eigen}}, false);
  });
}

float* first() { return input_array(); }
float* second() { return input_array() + (i64{1} << 26); }
auto out(i64 rows, i64 columns) { return matrix(output_array(), rows, columns); }

void add_row_operations(i64 rows, i64 columns) {
  const std::string shape = " [" + std::to_string(rows) + ", " + std::to_string(columns) + "]";
  const i64 n = rows * columns;
  const auto ours = [=](float* data) { return jagged::view(data, rows, columns); };
  const auto theirs = [=](float* data) { return matrix(data, rows, columns); };
  const auto& dev = one_thread;
  add_dense(
      "plus" + shape, n, [=] { dense::plus(dev(), ours(first()), ours(second()), ours(output_array())); },
      [=] { out(rows, columns) = theirs(first()) + theirs(second()); });
  add_dense(
      "plus a row" + shape, n,
      [=] { dense::plus(dev(), ours(first()), jagged::view(second(), columns), ours(output_array())); },
      [=] { out(rows, columns) = theirs(first()).rowwise() + Eigen::RowVectorXf::Map(second(), columns); });
  add_dense(
      "scale" + shape, n, [=] { dense::scale(dev(), ours(first()), 3, ours(output_array())); },
      [=] { out(rows, columns) = theirs(first()) * 3; });
  add_dense(
      "tanh" + shape, n, [=] { dense::tanh(dev(), ours(first()), ours(output_array())); },
      [=] { out(rows, columns) = theirs(first()).array().tanh(); });
  add_dense(
      "sum of axis 0" + shape, columns,
      [=] { dense::sum(dev(), ours(first()), jagged::view(output_array(), columns), {0}); },
      [=] { out(1, columns) = theirs(first()).colwise().sum(); });
  add_dense(
      "sum of axis 1" + shape, rows, [=] { dense::sum(dev(), ours(first()), jagged::view(output_array(), rows), {1}); },
      [=] { Eigen::VectorXf::Map(output_array(), rows) = theirs(first()).rowwise().sum(); });
  add_dense(
      "log_softmax" + shape, n, [=] { dense::log_softmax(dev(), ours(first()), ours(output_array()), 1); },
      [=] {
        const matrix x = theirs(first());
        for (i64 i = 0; i < rows; ++i) {
          const auto shifted = x.row(i).array() - x.row(i).maxCoeff();
          out(rows, columns).row(i) = shifted - std::log(shifted.exp().sum());
        }
      });
  add_dense(
      "batch_norm" + shape, n,
      [=] {
        const auto row = [=](float* data) { return jagged::view(data, columns); };
        dense::batch_norm(dev(), ours(first()), row(second()), row(second() + columns), ours(output_array()),
                          row(output_array() + n), row(output_array() + n + columns));
      },
      [=] {
        using row = Eigen::Array<float, 1, Eigen::Dynamic>;
        const matrix x = theirs(first());
        const row mean = x.colwise().mean();
        const row variance = (x.array().rowwise() - mean).square().colwise().mean();
        const row factor = row::Map(second(), columns) / (variance + 1e-5F).sqrt();
        out(rows, columns) =
            ((x.array().rowwise() - mean).rowwise() * factor).rowwise() + row::Map(second() + columns, columns);
      });
}

void add_product(i64 rows, i64 depth, i64 columns) {
  add_dense(
      "matmul " + std::to_string(rows) + " x " + std::to_string(depth) + " x " + std::to_string(columns),
      rows * columns,
      [=] {
        dense::matmul(one_thread(), jagged::view(first(), rows, depth), jagged::view(second(), depth, columns),
                      jagged::view(output_array(), rows, columns));
      },
      [=] { out(rows, columns).noalias() = matrix(first(), rows, depth) * matrix(second(), depth, columns); });
}

void add_image_operations() {
  static constexpr i64 n = 8, side = 56, half = 28, channels = 64, pixels = n * side * side;
  const auto image = [](float* data, i64 size) { return jagged::view(data, n, size, size, channels); };
  add_dense(
      "conv2d 3 x 3 of [8, 56, 56, 64]", pixels * channels,
      [=] {
        dense::conv2d(one_thread(), image(first(), side), jagged::view(second(), channels, 3, 3, channels),
                      image(output_array(), side), {1, 1, 1, 1, 1, 1});
      },
      [] {
        const Eigen::array<Eigen::IndexPair<Eigen::Index>, 1> depth{{{1, 1}}};
        tensor<2>(output_array(), pixels, channels) = tensor<4>(first(), n, side, side, channels)
                                                          .extract_image_patches(3, 3)
                                                          .reshape(Eigen::array<Eigen::Index, 2>{pixels, 9 * channels})
                                                          .contract(tensor<2>(second(), channels, 9 * channels), depth);
      });
  const auto windows = [] { return tensor<6>(first(), extents{n, half, 2, half, 2, channels}); };
  const auto pooled = [] { return tensor<4>(output_array(), n, half, half, channels); };
  const Eigen::array<int, 2> cells{2, 4};
  add_dense(
      "average_pool 2 x 2", pixels * channels / 4,
      [=] { dense::average_pool(one_thread(), image(first(), side), image(output_array(), half), 2, 2); },
      [=] { pooled() = windows().mean(cells); });
  add_dense(
      "max_pool 2 x 2", pixels * channels / 4,
      [=] { dense::max_pool(one_thread(), image(first(), side), image(output_array(), half), 2, 2); },
      [=] { pooled() = windows().maximum(cells); });
}

}  // namespace

void add_dense_races() {
  add_row_operations(256, 256);
  add_row_operations(16384, 768);
  add_product(64, 64, 64);
  add_product(32, 768, 3072);
  add_product(1024, 1024, 1024);
  add_image_operations();
}

}  // namespace bench
