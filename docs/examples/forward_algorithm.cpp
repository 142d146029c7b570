// The likelihood of each observation sequence under a hidden Markov model, as a tree of log-semiring matrix products.
// Products do not commute, but they associate, so n steps take log n rounds. The sequential algorithm checks it.
#include <iostream>
#include <jagged/jagged.hpp>
#include <random>

namespace {

constexpr int states = 4;

double log_add(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

template <class Term>
double log_sum(const Term& term) {
  double total = term(0);
  for (int k = 1; k < states; ++k) total = log_add(total, term(k));
  return total;
}

/// The forward algorithm, from state 0.
double sequential(jagged::tensor_view<double, 3> steps) {
  std::array<double, states> alpha{};
  for (int t = 0; t < steps.extent(0); ++t) {
    const auto before = alpha;
    for (int j = 0; j < states; ++j) {
      alpha.data()[j] = t == 0 ? steps(0, 0, j) : log_sum([&](int k) { return before.data()[k] + steps(t, k, j); });
    }
  }
  return log_sum([&](int j) { return alpha.data()[j]; });
}

}  // namespace

int main() try {
  jagged::thread_pool pool;
  const jagged::cpu dev{pool};
  const auto layout = jagged::catted_from_lengths(dev, std::vector<int>{5, 1, 1000, 37});

  // steps(t, i, j) is the log probability of going from state i to j and emitting observation t.
  auto steps = jagged::make_buffer<double>(dev, layout.total(), states, states);
  std::mt19937 random(1);
  for (double& entry : steps) entry = std::log(std::uniform_real_distribution<>(0.01, 0.25)(random));

  auto products = jagged::make_buffer<double>(dev, layout.count(), states, states);
  jagged::tree_reduce(dev, jagged::tree_reduce_catted_indices(dev, layout), steps, products,
                      [](auto x, auto y, auto z) {
                        for (int i = 0; i < states; ++i) {
                          for (int j = 0; j < states; ++j) z(i, j) = log_sum([&](int k) { return x(i, k) + y(k, j); });
                        }
                      });

  bool agree = true;
  for (int b = 0; b < layout.count(); ++b) {
    const double by_tree = log_sum([&](int j) { return products(b, 0, j); });
    const double in_order = sequential(layout.over(steps)[b]);
    std::cout << layout.length(b) << " steps: " << by_tree << " by the tree, " << in_order << " in order\n";
    agree = agree && std::abs(by_tree - in_order) < 1e-9 * (1 + std::abs(in_order));
  }
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
