// What the benchmarks of many small cells share: lengths, timing, and the report.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <string>
#include <vector>

namespace cells {

using i64 = std::int64_t;
using ints = std::vector<i64>;
using call = std::function<void()>;

inline constexpr double giant = -1;   // one sequence has nearly all the tokens
inline constexpr double sparse = -2;  // nine in ten are empty

inline std::string lengths_name(double median) {
  return median == giant ? "giant" : median == sparse ? "sparse" : "median" + std::to_string(std::lround(median));
}

/// Log-normal lengths with this median, or one of the two shapes above, that add up to about `tokens`.
inline ints draw_lengths(double median, i64 tokens, std::mt19937_64& random) {
  ints lengths;
  if (median == giant) {
    lengths.assign(static_cast<std::size_t>(tokens / 100 + 1), 1);
    lengths[lengths.size() / 2] = tokens;
    return lengths;
  }
  std::lognormal_distribution<double> draw(std::log(std::max(median, 1.0)), 0.7);
  for (i64 total = 0; total < tokens; total += lengths.back()) {
    const i64 n = median == sparse ? (random() % 10 == 0 ? static_cast<i64>(1 + random() % 19) : 0)
                                   : std::max<i64>(std::llround(draw(random)), 1);
    lengths.push_back(n);
  }
  return lengths;
}

/// The arrays of a packed layout, made without the library.
struct ranking {
  ints sorted, ranks, steps{0};

  explicit ranking(const ints& lengths) : sorted(lengths.size()), ranks(lengths.size()) {
    const i64* const length = lengths.data();
    std::iota(sorted.begin(), sorted.end(), 0);
    std::stable_sort(sorted.begin(), sorted.end(), [&](i64 a, i64 b) { return length[a] > length[b]; });
    for (std::size_t rank = 0; rank < sorted.size(); ++rank)
      ranks[static_cast<std::size_t>(sorted[rank])] = static_cast<i64>(rank);
    for (std::size_t alive = sorted.size(); alive > 0;) {
      if (length[sorted[alive - 1]] < static_cast<i64>(steps.size())) {
        --alive;
      } else {
        steps.push_back(steps.back() + static_cast<i64>(alive));
      }
    }
  }
};

/// The median seconds of each of two calls, which take turns for five warm rounds.
inline std::pair<double, double> time_both(const call& first, const call& second) {
  const auto seconds = [](const call& body, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) body();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
  };
  const auto repeats_for = [&](const call& body) { return static_cast<int>(3e-4 / seconds(body, 1)) + 1; };
  const int repeats[] = {repeats_for(first), repeats_for(second)};
  double times[2][5];
  for (int round = 0; round < 5; ++round) {
    times[0][round] = seconds(first, repeats[0]);
    times[1][round] = seconds(second, repeats[1]);
  }
  for (double* side : times) std::sort(side, side + 5);
  return {times[0][2], times[1][2]};
}

/// Ratios, each with a label on every axis.
class report {
 public:
  explicit report(std::vector<std::string> axes) : axes_(std::move(axes)) {}

  static std::string name_of(const std::vector<std::string>& labels) {
    std::string name;
    for (const std::string& label : labels) name += (name.empty() ? "" : " ") + label;
    return name;
  }
  void add(const std::vector<std::string>& labels, double ours, double theirs) {
    cells_.push_back({labels, theirs / ours, ours});
  }

  /// Geometric means for each pair of labels on two axes.
  void print_table(std::size_t down, std::size_t across) const {
    const auto rows = labels_on(down), columns = labels_on(across);
    std::printf("\n%-22s", (axes_[down] + " \\ " + axes_[across]).c_str());
    for (const std::string& column : columns) std::printf(" %9s", column.c_str());
    std::printf(" %9s\n", "all");
    for (std::size_t r = 0; r <= rows.size(); ++r) {
      std::printf("%-22s", r < rows.size() ? rows[r].c_str() : "all");
      for (std::size_t c = 0; c <= columns.size(); ++c) {
        const double mean = mean_of([&](const cell& each) {
          return (r == rows.size() || each.labels[down] == rows[r]) &&
                 (c == columns.size() || each.labels[across] == columns[c]);
        });
        std::isnan(mean) ? std::printf(" %9s", "-") : std::printf(" %9.2f", mean);
      }
      std::printf("\n");
    }
  }

  void print_worst(std::size_t count) const {
    std::vector<cell> sorted = cells_;
    std::sort(sorted.begin(), sorted.end(), [](const cell& a, const cell& b) { return a.ratio < b.ratio; });
    const auto below = std::count_if(sorted.begin(), sorted.end(), [](const cell& each) { return each.ratio < 0.9; });
    std::printf(
        "\nThe loop's time over ours: a geometric mean of %.2f over %zu cells, of which %td are below 0.9. The "
        "worst:\n",
        mean_of([](const cell&) { return true; }), sorted.size(), below);
    for (std::size_t i = 0; i < std::min(count, sorted.size()); ++i) {
      std::printf("%6.2f  %s (ours %.3g us)\n", sorted[i].ratio, name_of(sorted[i].labels).c_str(),
                  sorted[i].ours * 1e6);
    }
  }

  /// One line for each cell, with tabs between its labels, its ratio and our seconds.
  void write(const std::string& path) const {
    std::FILE* const file = std::fopen(path.c_str(), "w");
    if (file == nullptr) throw std::runtime_error("cannot write " + path);
    for (const cell& each : cells_) {
      for (const std::string& label : each.labels) std::fprintf(file, "%s\t", label.c_str());
      std::fprintf(file, "%.3f\t%.3g\n", each.ratio, each.ours);
    }
    std::fclose(file);
  }

 private:
  struct cell {
    std::vector<std::string> labels;
    double ratio;
    double ours;
  };

  std::vector<std::string> labels_on(std::size_t axis) const {
    std::vector<std::string> labels;
    for (const cell& each : cells_) {
      if (std::find(labels.begin(), labels.end(), each.labels[axis]) == labels.end())
        labels.push_back(each.labels[axis]);
    }
    return labels;
  }
  double mean_of(const std::function<bool(const cell&)>& counts) const {
    double logs = 0, count = 0;
    for (const cell& each : cells_) {
      if (counts(each)) logs += std::log(each.ratio), ++count;
    }
    return std::exp(logs / count);
  }

  std::vector<std::string> axes_;
  std::vector<cell> cells_;
};

/// `[--seed=N [--cells=N]] [--set=portable|avx2|avx512] [--filter=REGEX] [--worst=N] [--out=FILE]`.
struct options {
  std::map<std::string, std::string> given{{"seed", ""},   {"cells", "2000"}, {"set", ""},
                                           {"filter", ""}, {"worst", "20"},   {"out", ""}};
  std::regex filter;

  options(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
      std::cmatch parts;
      if (!std::regex_match(argv[i], parts, std::regex("--(\\w+)=(.*)")) || given.count(parts[1]) == 0) {
        throw std::runtime_error(std::string("unknown option: ") + argv[i]);
      }
      given[parts[1]] = parts[2];
    }
    filter = given["filter"];
  }
  const std::string& operator[](const std::string& name) const { return given.at(name); }
  bool wants(const std::vector<std::string>& labels) const {
    return std::regex_search(report::name_of(labels), filter);
  }

  void finish(const report& results) const {
    results.print_worst(std::stoul(given.at("worst")));
    if (!given.at("out").empty()) results.write(given.at("out"));
  }
};

}  // namespace cells
