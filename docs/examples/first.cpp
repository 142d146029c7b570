#include <iostream>
#include <jagged/jagged.hpp>

int main() try {
  const std::vector<std::vector<float>> sequences{{1, 2, 3}, {4}, {5, 6}};
  const jagged::cpu dev;                                 // where calls run: here, on this thread
  const auto batch = jagged::to_catted(dev, sequences);  // the sequences end to end, with their offsets
  const auto padded = jagged::to_padded(dev, batch);     // a matrix, with zeros after the short ones
  std::cout << padded.values() << '\n' << jagged::reduce(dev, batch, jagged::mean{}) << '\n';
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
