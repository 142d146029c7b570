// The reference's examples of the opt-in headers. Doxygen shows the lines between each pair of marks.
#include <iostream>
#include <vector>

#include <jagged/attention.hpp>
#include <jagged/dense.hpp>
#include <jagged/interop/eigen.hpp>

#include "prints.hpp"

namespace {

void show_attending(const jagged::cpu& dev) {
  // [attending]
  // Sequences of 2 tokens and of 1, with one head of size 1. The keys are equal, so each result is a plain mean.
  const auto layout = jagged::catted_from_lengths(dev, {2, 1});
  const std::vector<float> q{1, 1, 1}, k{0, 0, 0}, v{2, 4, 9};
  const auto batch = [&](const std::vector<float>& x) { return layout.over(jagged::view(x.data(), 3, 1, 1)); };
  jagged::attention_options options;
  options.causal = true;
  prints(jagged::attention(dev, batch(q), batch(k), batch(v), options), "[[[2]], [[3]], [[9]]]");
  // [attending]
}

void show_dense_math(const jagged::cpu& dev) {
  // [dense_math]
  const std::vector<float> x{1, 2, 3, 4}, bias{10, 20};
  prints(jagged::dense::plus(dev, jagged::view(x.data(), 2, 2), bias), "[[11, 22], [13, 24]]");
  // [dense_math]
}

void show_adapters(const jagged::cpu& dev) {
  // [adapters]
  Eigen::MatrixXf tokens(3, 2);
  tokens << 1, 2, 3, 4, 5, 6;
  const auto batch = jagged::catted_from_lengths(dev, {2, 1}).over(jagged::from_eigen(tokens));
  prints(batch, "[[[1, 2], [3, 4]], [[5, 6]]]");
  prints(jagged::to_eigen<Eigen::ColMajor>(batch[0]).sum(), "10");
  // [adapters]
}

}  // namespace

int main() try {
  const jagged::cpu dev;
  show_attending(dev);
  show_dense_math(dev);
  show_adapters(dev);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
