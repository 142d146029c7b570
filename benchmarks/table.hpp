// The ratio table: one row for each operation and baseline, one column for each workload.
#pragma once

#include <cstdio>
#include <map>

#include "workloads.hpp"

namespace bench {

struct cell {
  double ours = 0;  // seconds
  double baseline = 0;
  bool prefix = false;
};

class table {
 public:
  explicit table(const std::vector<workload>& workloads) : workloads_(workloads) {}

  void add(const std::string& row, const std::string& workload_name, const cell& value) {
    if (workload_name.empty()) return singles_.emplace_back(row, value), void();
    if (cells_.count(row) == 0) rows_.push_back(row);
    cells_[row][workload_name] = value;
  }

  void print() const {
    std::printf(
        "\nBaseline time over ours: above 1, ours is faster. The mean is geometric, over the first four.\n"
        "* on a prefix of the workload that fits in 2 GB. ~ slower, but by under 100 ns.\n\n%-60s",
        "");
    for (const workload& w : workloads_) std::printf(" %9s ", w.name.c_str());
    std::printf(" %9s\n", "mean");
    for (const std::string& row : rows_) print_row(row, cells_.at(row));
    for (const auto& [row, c] : singles_) std::printf("%-60s %9.2f\n", row.c_str(), c.baseline / c.ours);
  }

 private:
  void print_row(const std::string& row, const std::map<std::string, cell>& cells) const {
    std::printf("%-60s", row.c_str());
    double logs = 0;
    int real = 0;
    for (const workload& w : workloads_) {
      const auto found = cells.find(w.name);
      if (found == cells.end()) {
        std::printf(" %9s ", "-");
        continue;
      }
      const cell& c = found->second;
      const bool close = c.ours > c.baseline && c.ours < c.baseline + 100e-9;
      std::printf(" %9.2f%c", c.baseline / c.ours, c.prefix ? '*' : close ? '~' : ' ');
      logs += w.real ? std::log(c.baseline / c.ours) : 0;
      real += w.real;
    }
    if (real > 0) std::printf(" %9.2f", std::exp(logs / real));
    std::printf("\n");
  }

  const std::vector<workload>& workloads_;
  std::vector<std::string> rows_;
  std::vector<std::pair<std::string, cell>> singles_;  // on inputs of their own
  std::map<std::string, std::map<std::string, cell>> cells_;
};

}  // namespace bench
