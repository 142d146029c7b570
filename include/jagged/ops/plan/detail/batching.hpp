// The work behind the calls in ops/plan/batching.hpp.
#pragma once

#include <algorithm>
#include <vector>

#include <jagged/ops/detail/builds/host_lengths.hpp>

namespace jagged::detail {

/// The workers + 1 boundaries that make the largest shard smallest. Each is as near to an even share of what is left as
/// that allows.
inline std::vector<index_t> shard_boundaries(const index_t* offsets, index_t count, index_t longest, index_t workers) {
  const index_t total = offsets[count];
  const auto reach = [&](index_t begin, index_t low, index_t high, index_t most) {
    return partition_point(low, high, [&](index_t b) { return offsets[b + 1] - offsets[begin] <= most; });
  };
  // Greedy shards end later as their limit rises, so each trial narrows the searches of the next.
  std::vector<index_t> memory(to_size(3 * workers), count);
  index_t* ends = memory.data();
  index_t* earliest = ends + workers;
  index_t* latest = earliest + workers;
  std::fill_n(earliest, workers, 0);
  const index_t even = divide_up(total, workers);
  const index_t most = partition_point(max(even, longest), even + longest, [&](index_t limit) {
    index_t end = 0;
    for (index_t w = 0; w < workers; ++w) end = ends[w] = reach(end, max(end, earliest[w]), latest[w], limit);
    std::swap(ends, end < count ? earliest : latest);
    return end < count;
  });
  // First the earliest that each boundary may be, for the workers after it to hold the rest.
  std::vector<index_t> boundaries(to_size(workers + 1), count);
  index_t* const at = boundaries.data();
  for (index_t w = workers - 1; w >= 0; --w) {
    at[w] = partition_point(0, at[w + 1], [&](index_t b) { return offsets[at[w + 1]] - offsets[b] > most; });
  }
  for (index_t w = 1; w < workers; ++w) {
    const index_t low = max(at[w], at[w - 1]);
    const index_t high = reach(at[w - 1], low, count, most);
    const index_t left = workers - w + 1;
    const index_t goal = offsets[at[w - 1]] + divide_up(total - offsets[at[w - 1]], left);
    index_t b = partition_point(low, high, [&](index_t i) { return offsets[i] < goal; });
    if (b > low && goal - offsets[b - 1] < offsets[b] - goal) --b;
    // Empty sequences cost no tokens, so those at the boundary are shared by number.
    const index_t first = partition_point(low, b, [&](index_t i) { return offsets[i] < offsets[b]; });
    const index_t last = gallop(b, high, [&](index_t i) { return offsets[i + 1] == offsets[b]; });
    at[w] = clamp(at[w - 1] + divide_up(count - at[w - 1], left), first, last);
  }
  return boundaries;
}

}  // namespace jagged::detail
