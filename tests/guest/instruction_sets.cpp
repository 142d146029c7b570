// Runs kernels on whatever instruction set the library picks. With an argument, that must be the set of that name.
// tests/platforms runs this on emulated processors that each lack one feature.
#include <jagged/jagged.hpp>
#include <string_view>
#include <vector>

#include "../api/expect.hpp"

int main(int argc, char** argv) try {
  using jagged::index_t;
  constexpr std::string_view names[] = {"portable", "avx2", "avx512"};
  const std::string_view picked = names[static_cast<int>(jagged::detail::best_isa())];
  expect(argc < 2 || picked == argv[1], "the instruction set");

  const jagged::cpu dev;
  const auto cat = jagged::catted_from_lengths(dev, {40, 0, 3});
  for (const index_t width : {1, 64}) {
    const std::vector<float> ones(static_cast<std::size_t>(43 * width), 1);
    const auto sums = jagged::reduce(dev, cat.over(jagged::view(ones.data(), 43, width)), jagged::sum{});
    expect(jagged::select(sums.view(), 1, width - 1), {40, 0, 3}, "sums");
  }
} catch (const std::exception& e) {
  expect(false, e.what());
}
