// Attention on one thread: against Eigen for each sequence and head, and decoding over pages against a plain read.
#include <Eigen/Core>
#include <jagged/attention.hpp>

#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "values.hpp"

namespace {

using attending::random_values;
using cells::i64;
using cells::ints;

void race_eigen(const jagged::cpu& dev, const cells::options& options, std::mt19937_64& random) {
  cells::report results({"lengths", "size", "mask"});
  for (const double median : {5, 20, 200, 1000}) {
    for (const i64 size : {32, 40, 64, 96, 128}) {
      for (const bool causal : {false, true}) {
        const std::vector<std::string> labels{cells::lengths_name(median), std::to_string(size),
                                              causal ? "causal" : "full"};
        if (!options.wants(labels)) continue;
        const auto cat = jagged::catted_from_lengths(dev, cells::draw_lengths(median, 2000, random));
        const i64 heads = median < 1000 ? 8 : 2;
        const auto qkv = random_values<float>(cat.total() * 3 * heads * size, random);
        auto ours = jagged::make_buffer<float>(dev, cat.total(), heads, size), theirs = jagged::to_host(dev, ours);
        const auto part = [&](i64 k) {
          return cat.over(jagged::select(jagged::view(qkv.data(), cat.total(), 3, heads, size), 1, k));
        };
        const auto [mine, eigens] = cells::time_both(
            [&] {
              jagged::attention(dev, part(0), part(1), part(2), ours, {causal, jagged::none, {}});
            },
            [&] {
              attending::with_eigen(
                  {cat.count(), cat.offsets().data(), heads, size, causal, qkv.data(), theirs.data()});
            });
        if (!std::equal(ours.begin(), ours.end(), theirs.begin(),
                        [](float a, float b) { return std::abs(a - b) < 1e-5; }))
          throw std::runtime_error("the results differ: " + cells::report::name_of(labels));
        results.add(labels, mine, eigens);
      }
    }
  }
  results.print_table(0, 1);
  results.print_table(0, 2);
  options.finish(results);
}

/// A cache of 128 MB, in shuffled pages of 16 tokens with 8 heads.
template <class T>
void race_read(const jagged::cpu& dev, const cells::options& options, const char* type, std::mt19937_64& random,
               cells::report& results) {
  constexpr i64 bytes = i64{128} << 20, elements = bytes / 2 / sizeof(T), page = 16, heads = 8, count = 32;
  const auto cache = random_values<T>(2 * elements, random);
  for (const i64 size : {32, 64, 128}) {
    const i64 pages = elements / (page * heads * size);
    ints table(static_cast<std::size_t>(pages));
    std::iota(table.begin(), table.end(), 0);
    std::shuffle(table.begin(), table.end(), random);
    const auto paged = jagged::paged_from_table(dev, jagged::view(table.data(), count, pages / count),
                                                ints(count, pages / count * page), page);
    const auto ones = jagged::catted_from_lengths(dev, ints(count, 1));
    for (const i64 group : {1, 4}) {
      for (const bool head_major : {false, true}) {
        const std::vector<std::string> labels{std::string(type) + ", " + std::to_string(group) + " to a head",
                                              std::to_string(size), head_major ? "by head" : "by token"};
        if (!options.wants(labels)) continue;
        const auto side = [&](const T* data) {
          return paged.over(head_major ? jagged::transpose(jagged::view(data, pages, heads, page, size), {0, 2, 1, 3})
                                       : jagged::view(data, pages, page, heads, size));
        };
        auto out = jagged::make_buffer<float>(dev, count, heads * group, size);
        const auto queries = ones.over(jagged::view(cache.data(), count, heads * group, size));
        const auto [mine, reading] = cells::time_both(
            [&] { jagged::attention(dev, queries, side(cache.data()), side(cache.data() + elements), out); },
            [&] { attending::read_all(reinterpret_cast<const std::uint64_t*>(cache.data()), bytes / 8); });
        results.add(labels, mine, reading);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  const jagged::cpu dev = cells::device_for(options["set"]);
  std::mt19937_64 random(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  race_eigen(dev, options, random);
  cells::report decoding({"cache", "size", "order"});
  race_read<float>(dev, options, "float", random, decoding);
  race_read<Eigen::half>(dev, options, "fp16", random, decoding);
  decoding.print_table(0, 1);
  decoding.print_table(0, 2);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
