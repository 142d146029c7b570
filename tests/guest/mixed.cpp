// Built twice into one program: with jagged::compiled, and header-only.
#include <cstdio>
#include <jagged/jagged.hpp>

std::vector<float> with_own_kernels(const jagged::cpu& dev, int length);

namespace {

std::vector<float> means_of(const jagged::cpu& dev, int length) {
  const auto layout = jagged::catted_from_lengths(dev, std::vector<int>{3, length, 1});
  std::vector<float> values(static_cast<std::size_t>(layout.total()));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 / static_cast<float>(i + 1);
  std::vector<float> means(3);
  jagged::reduce(dev, layout.over(values), means, jagged::mean{});
  return means;
}

}  // namespace

#if defined(JAGGED_COMPILED)
int main() try {
  jagged::thread_pool pool(2);
  const jagged::cpu dev(pool);
  const std::vector<float> linked = means_of(dev, 500'000);
  return linked == with_own_kernels(dev, 500'000) && linked[2] == 1 / 500'004.0F ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
#else
std::vector<float> with_own_kernels(const jagged::cpu& dev, int length) { return means_of(dev, length); }
#endif
