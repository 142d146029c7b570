// The recipes of the manual, each with the result that it must give.
#include <algorithm>
#include <iostream>
#include <jagged/jagged.hpp>
#include <sstream>

namespace {

using jagged::index_t;
using floats = jagged::owned_batch<jagged::catted<>, float>;

const jagged::cpu dev;

void median(const floats& x, std::ostream& out) {
  auto medians = jagged::make_buffer<float>(dev, 3);
  const auto sorted = jagged::sort(dev, x);
  jagged::for_each_sequence(dev, x.layout(), [&](index_t b, jagged::row_range rows) {
    const index_t n = rows.size();
    medians[b] = n == 0 ? NAN : (sorted[rows[(n - 1) / 2]] + sorted[rows[n / 2]]) / 2;
  });
  out << medians;
}

void collapse(std::ostream& out) {
  const auto labels = jagged::to_catted(dev, std::vector<std::vector<int>>{{3, 3, 0, 3, 5, 5}, {0, 0}});
  const auto runs = jagged::unique_consecutive_indices(dev, labels);
  const auto merged = jagged::gather(dev, labels.values(), runs.indices);
  const auto kept = jagged::filter_indices(dev, runs.layout, merged);
  const auto text = jagged::gather(dev, merged, kept.indices);
  out << kept.layout.over(text);
}

void sample(index_t k, std::ostream& out) {
  const auto chances = jagged::to_catted(
      dev,
      std::vector<std::vector<float>>{{0.1F, 0.6F, 0.3F}, {0.95F, 0.05F}, {0.2F, 0.15F, 0.4F, 0.25F}, {0.3F, 0.7F}});
  const float p = 0.8F;
  const float uniform[] = {0.99F, 0.99F, 0.99F, 0.5F};
  auto tokens = jagged::make_buffer<index_t>(dev, 4);
  const auto top = jagged::top_k(dev, chances, k);
  const auto mass = jagged::inclusive_scan(dev, jagged::full_sequences(dev, top.values.view()), jagged::sum{});
  for (index_t b = 0; b < chances.size(); ++b) {
    const float* const first = &mass(b, 0);
    const float* const last = std::lower_bound(first, first + k - 1, p);
    tokens[b] = top.positions(b, std::upper_bound(first, last, uniform[b] * *last) - first);
  }
  out << tokens;
}

void sum_across(const floats& x, std::ostream& out) {
  const auto& cat = x.layout();
  const auto totals = jagged::scatter_add(dev, x.values(), jagged::positions(dev, cat), cat.max_length());
  out << totals;
}

void gradients(const floats& x, std::ostream& out) {
  const auto& cat = x.layout();
  const std::vector<float> g{3, 1, 4};
  auto of_sum = jagged::make_buffer<float>(dev, 5);
  jagged::broadcast(dev, g, cat.over(of_sum));
  const auto of_mean = jagged::combine(dev, cat.over(of_sum), jagged::lengths_of(dev, cat),
                                       [](float share, index_t n) { return share / static_cast<float>(n); });
  const auto winners = jagged::take_indices(dev, cat, jagged::reduce(dev, x, jagged::argmax{}));
  const auto of_max = jagged::scatter_add(dev, g, winners, cat.rows());
  out << of_sum << of_mean << of_max;
}

void reverse_marked(const floats& x, std::ostream& out) {
  const std::vector<int> marked{2};
  const auto y = jagged::to_catted(dev, x);
  const auto picked = jagged::select_sequences(dev, x.layout(), marked);
  jagged::copy(dev, picked.over(x.values()), picked.over(y.values()), jagged::reverse{});
  out << y;
}

}  // namespace

int main() try {
  const floats x = jagged::to_catted(dev, std::vector<std::vector<float>>{{5, 9, 1}, {}, {7, 8}});
  std::ostringstream out;
  const auto shows = [&](const std::string& wanted) {
    const std::string got = std::exchange(out, std::ostringstream()).str();
    std::cout << got << (got == wanted ? "" : ", but should be " + wanted) << '\n';
    return got == wanted;
  };
  bool right = true;
  median(x, out);
  right = shows("[5, nan, 7.5]") && right;
  collapse(out);
  right = shows("[[3, 3, 5], []]") && right;
  sample(50, out);
  right = shows("[2, 0, 0, 1]") && right;
  sample(2, out);
  right = shows("[2, 0, 3, 1]") && right;
  sum_across(x, out);
  right = shows("[12, 17, 1]") && right;
  gradients(x, out);
  right = shows("[3, 3, 3, 4, 4][1, 1, 1, 2, 2][0, 3, 0, 0, 4]") && right;
  reverse_marked(x, out);
  right = shows("[[5, 9, 1], [], [8, 7]]") && right;
  return right ? 0 : 1;
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
