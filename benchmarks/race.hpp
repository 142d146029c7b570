// A race times our call and its baselines in alternation, so that all meet the same machine.
#pragma once

#include <functional>
#include <jagged/jagged.hpp>

#include "workloads.hpp"

namespace bench {

using call = std::function<void()>;

class race {
 public:
  virtual ~race() = default;

  /// Times `ours` against each named baseline. `prefix` says that the workload had to be cut.
  virtual void run(const call& ours, const std::vector<std::pair<std::string, call>>& baselines, bool prefix) = 0;

  /// Fails the benchmark unless the two calls leave nearly the same `count` floats in `out`.
  virtual void agree_closely(const call& ours, const call& theirs, float* out, i64 count) = 0;

  /// Leaves out a workload of which nothing fits.
  virtual void skip() = 0;

  /// Fails the benchmark unless the two calls leave the same bytes in `out`.
  virtual void agree(const call& ours, const call& theirs, void* out, i64 bytes) = 0;
};

/// Registers `body` for every workload, or only for the real ones.
void add(const std::string& name, const std::function<void(race&, const workload&)>& body, bool real_only = false);

/// Registers a `body` that brings its own input. Its figure stands alone, after the table.
void add_once(const std::string& name, const std::function<void(race&)>& body);

/// The folder of workload files, or "".
const std::string& workload_folder();

const jagged::cpu& one_thread();
const jagged::cpu& all_threads();

/// Calls `body(begin, end)` on an equal share of [0, n) for each thread of `all_threads()`.
void on_all_threads(i64 n, const std::function<void(i64, i64)>& body);

/// Two arrays of `array_limit` bytes, already paged in, at the alignment that `std::vector` gives.
float* input_array();
float* output_array();

/// The floor for a move that writes `floats` floats.
void memcpy_on_all_threads(i64 floats);

template <int D>
struct row {
  float x[D];
};

/// Where the plain loops find their tokens.
struct plain_layout {
  ints lengths, offsets, sorted, unsorted, sorted_lengths, batch_sizes, steps;

  explicit plain_layout(const ints& given)
      : lengths(given), offsets(given.size() + 1), sorted(given.size()), unsorted(given.size()), steps{0} {
    std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
    std::iota(sorted.begin(), sorted.end(), 0);
    const i64* length = lengths.data();
    std::stable_sort(sorted.begin(), sorted.end(), [&](i64 a, i64 b) { return length[a] > length[b]; });
    for (const i64 b : sorted) {
      unsorted[static_cast<std::size_t>(b)] = static_cast<i64>(sorted_lengths.size());
      sorted_lengths.push_back(length[b]);
    }
    for (std::size_t alive = sorted.size(); alive > 0;) {
      if (sorted_lengths[alive - 1] <= static_cast<i64>(batch_sizes.size())) {
        --alive;
      } else {
        batch_sizes.push_back(static_cast<i64>(alive));
        steps.push_back(steps.back() + batch_sizes.back());
      }
    }
  }
};

void add_index_races();
void add_copy_races();
void add_reduction_races();
void add_edit_races();
void add_planner_races();
void add_tensor_races();
void add_dense_races();

}  // namespace bench
