#include <iostream>
#include <jagged/jagged.hpp>
#include <vector>

int main() try {
  const jagged::cpu dev;
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const auto sums = jagged::reduce(dev, jagged::catted_from_lengths(dev, {3, 1, 2}).over(values), jagged::sum{});
  std::cout << sums << '\n';
  return sums[0] == 6 && sums[1] == 4 && sums[2] == 11 ? 0 : 1;
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
