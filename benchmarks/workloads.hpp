// The batches that benchmarks run on: files of lengths if a folder is given, else seeded look-alikes.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "../docs/examples/read_lengths.hpp"

namespace bench {

using i64 = std::int64_t;
using ints = std::vector<i64>;

/// The most bytes in one array. A case that needs more runs on the longest prefix of its sequences that fits.
inline constexpr i64 array_limit = 2'000'000'000;

struct workload {
  std::string name;
  ints lengths;
  bool real = false;  // counts towards geometric means

  i64 count() const { return static_cast<i64>(lengths.size()); }
  i64 total() const { return std::accumulate(lengths.begin(), lengths.end(), i64{0}); }
  i64 longest() const { return lengths.empty() ? 0 : *std::max_element(lengths.begin(), lengths.end()); }

  /// The longest prefix whose rows, with a spare one for each sequence and with padding, fit in `limit` bytes.
  workload prefix(i64 row_bytes, bool padded, i64 limit = array_limit) const {
    workload result{name, {}, real};
    i64 tokens = 0;
    i64 width = 0;
    for (const i64 n : lengths) {
      tokens += n + 1;
      width = std::max(width, n);
      if (std::max(padded ? width * (result.count() + 1) : 0, tokens) * row_bytes > limit) break;
      result.lengths.push_back(n);
    }
    return result;
  }

  workload repeated(int times) const {
    workload result{name, {}, real};
    for (int i = 0; i < times; ++i) result.lengths.insert(result.lengths.end(), lengths.begin(), lengths.end());
    return result;
  }
};

inline ints log_normal(std::size_t count, double median, double sigma, i64 longest) {
  std::mt19937_64 random(count);
  std::lognormal_distribution<double> draw(std::log(median), sigma);
  ints lengths(count);
  for (i64& n : lengths) n = std::clamp<i64>(std::llround(draw(random)), 1, longest);
  return lengths;
}

inline std::vector<workload> load_workloads(const std::string& folder) {
  const auto real = [&](const std::string& name, std::size_t count, double median, double sigma, i64 longest) {
    return workload{
        name, folder.empty() ? log_normal(count, median, sigma, longest) : read_lengths(folder + "/" + name + ".txt"),
        true};
  };
  std::vector<workload> all{real("sentences", 16622, 12, 0.7, 159), real("documents", 1174, 81, 1.4, 5875),
                            real("histories", 31013, 6, 0.9, 860), real("degrees", 19717, 2, 1.25, 171)};
  for (const i64 count : {5, 64}) {
    const ints& sentences = all[0].lengths;
    all.push_back(
        {"small" + std::to_string(count), {sentences.begin(), sentences.begin() + std::min(count, all[0].count())}});
  }
  all.push_back({"giant", ints(10001, 1)});
  all.back().lengths[0] = 1'000'000;
  all.push_back({"sparse", ints(1'000'000, 0)});
  std::mt19937_64 random(1);
  for (i64& n : all.back().lengths) n = random() % 10 == 0 ? static_cast<i64>(1 + random() % 19) : 0;
  all.push_back({"even", ints(62500, 16)});
  return all;
}

}  // namespace bench
