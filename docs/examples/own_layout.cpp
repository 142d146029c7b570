// A layout of your own: each sequence has a ring of rows, in which its newest tokens overwrite its oldest.
#include <iostream>
#include <jagged/jagged.hpp>

using jagged::index_t;

int main() try {
  const jagged::cpu dev;
  const index_t size = 4;
  const std::vector<index_t> seen{6, 0, 2};
  const std::vector<float> rings{5, 6, 3, 4, 0, 0, 0, 0, 7, 8, 0, 0};

  std::vector<index_t> starts, lengths;
  for (index_t b = 0; b < 3; ++b) {
    const index_t n = seen[static_cast<std::size_t>(b)];
    const index_t oldest = n > size ? n % size : 0;
    starts.insert(starts.end(), {b * size + oldest, b * size});
    lengths.insert(lengths.end(), {std::min(n, size) - oldest, oldest});
  }
  const auto runs =
      jagged::nest(dev, jagged::catted_from_lengths(dev, {2, 2, 2}), jagged::spans_from_starts(dev, starts, lengths));

  const auto in_order = jagged::to_catted(dev, runs.over(rings));
  const auto sequences = jagged::merge_levels(dev, in_order.layout());
  const auto rows = jagged::gather_indices(dev, runs.leaves(), in_order.layout().leaves());
  const auto means = jagged::gather_reduce(dev, rings, sequences.over(rows), jagged::mean{}, 0);

  std::cout << sequences.over(in_order.values()) << "\nmeans " << means << '\n';
  const auto values = in_order.values();
  const bool right = std::vector<float>(values.data(), values.data() + 6) == std::vector<float>{3, 4, 5, 6, 7, 8} &&
                     std::vector<float>(means.begin(), means.end()) == std::vector<float>{4.5, 0, 7.5};
  return right ? 0 : 1;
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
