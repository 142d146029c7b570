#include <iostream>
#include <jagged/jagged.hpp>

int main() try {
  const jagged::cpu dev;
  const std::vector<int> lengths{3, 1, 2};
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const auto batch = jagged::catted_from_lengths(dev, lengths).over(values);

  auto cells = jagged::make_buffer<float>(dev, 3, 4);
  jagged::copy(dev, batch, jagged::padded_from_lengths(dev, lengths, 4).over(cells), jagged::reverse{});
  std::cout << cells << '\n' << jagged::reduce(dev, batch, jagged::mean{}) << '\n';
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
