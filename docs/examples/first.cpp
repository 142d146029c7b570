#include <iostream>
#include <jagged/jagged.hpp>

int main() try {
  const jagged::cpu dev;
  const auto batch = jagged::to_catted(dev, std::vector<std::vector<float>>{{1, 2, 3}, {4}, {5, 6}});
  const auto padded = jagged::to_padded(dev, batch, jagged::reverse{});
  std::cout << padded.values() << '\n' << jagged::reduce(dev, batch, jagged::mean{}) << '\n';
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
