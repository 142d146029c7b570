// The host planners against the loops that one would write with the standard library. All allocate their results.
#include <cstdio>
#include <set>

#include "race.hpp"

namespace bench {
namespace {

ints by_falling_length(const ints& lengths) {
  ints order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [length = lengths.data()](i64 a, i64 b) { return length[a] > length[b]; });
  return order;
}

void race_bins(race& r, const workload& w) {
  const i64 capacity = std::max<i64>(w.longest(), 4096);
  ints bins(w.lengths.size());
  const call ours = [&] {
    std::copy_n(jagged::pack_bins(w.lengths, capacity).bin_of.data(), bins.size(), bins.data());
  };
  const call loop = [&, length = w.lengths.data(), bin_of = bins.data()] {
    std::set<std::pair<i64, i64>> rooms;
    for (const i64 b : by_falling_length(w.lengths)) {
      auto found = rooms.lower_bound({length[b], 0});
      if (found == rooms.end()) found = rooms.emplace(capacity, rooms.size()).first;
      auto node = rooms.extract(found);
      bin_of[b] = node.value().second;
      node.value().first -= length[b];
      rooms.insert(std::move(node));
    }
  };
  r.agree(ours, loop, bins.data(), w.count() * 8);
  r.run(ours, {{"loop", loop}}, false);
}

void race_two_million(race& r) {
  const ints lengths = log_normal(2'000'000, 400, 1.0, 4096);
  const i64 cells = jagged::pack_bins(lengths, 4096).count * 4096;
  std::printf("pack_bins fills its bins to %.4f%%\n",
              100.0 * static_cast<double>(workload{"", lengths}.total()) / static_cast<double>(cells));
  ints sorted = lengths;
  const call sort = [&] {
    sorted = lengths;
    std::sort(sorted.begin(), sorted.end());
  };
  r.run([&] { (void)jagged::pack_bins(lengths, 4096); }, {{"std::sort", sort}}, false);
}

void race_batches(race& r, const workload& w) {
  const i64 budget = std::max<i64>(w.longest(), 8192);
  i64 padding = 0;
  const call ours = [&] { padding = jagged::batch_by_length(w.lengths, budget).padding; };
  const call loop = [&, length = w.lengths.data()] {
    ints offsets;
    i64 i = 0, width = 0, unused = 0;
    for (const i64 b : by_falling_length(w.lengths)) {
      if (i == 0 || (i - offsets.back() + 1) * width > budget) {
        offsets.push_back(i);
        width = length[b];
      }
      unused += width - length[b];
      ++i;
    }
    padding = unused;
  };
  r.agree(ours, loop, &padding, sizeof padding);
  r.run(ours, {{"loop", loop}}, false);
}

/// The loop cuts at even shares of the running total, which is simpler and not always as good.
void race_shards(race& r, const workload& w) {
  constexpr i64 workers = 8;
  jagged::shard_plan<> plan;
  const call loop = [&] {
    ints offsets(w.lengths.size() + 1);
    std::partial_sum(w.lengths.begin(), w.lengths.end(), offsets.begin() + 1);
    plan = {};
    for (i64 k = 1, begin = 0; k <= workers; ++k) {
      const i64 end = std::lower_bound(offsets.begin(), offsets.end(), offsets.back() * k / workers) - offsets.begin();
      plan.sequence_counts.push_back(end - begin);
      plan.sequence_displacements.push_back(begin);
      plan.displacements.push_back(offsets.begin()[begin]);
      plan.counts.push_back(offsets.begin()[end] - offsets.begin()[begin]);
      begin = end;
    }
  };
  r.run([&] { plan = jagged::shard_by_tokens(w.lengths, workers); }, {{"loop", loop}}, false);
}

}  // namespace

void add_planner_races() {
  add("plan pack_bins", race_bins);
  add_once("plan pack_bins of 2,000,000", race_two_million);
  add("plan batch_by_length", race_batches);
  add("plan shard_by_tokens", race_shards);
}

}  // namespace bench
