// The host-only planners against naive ones.
#include "../support/harness.hpp"

namespace {

/// Each sequence's bin, and then each one's start.
nested naive_best_fit(const ints& lengths, i64 capacity) {
  ints loads, bins(lengths.size()), starts(lengths.size());
  for (const i64 b : model::by_falling_length(lengths)) {
    i64 best = len(loads);
    for (i64 k = 0; k < len(loads); ++k) {
      if (nth(lengths, b) <= capacity - nth(loads, k) && (best == len(loads) || nth(loads, k) > nth(loads, best)))
        best = k;
    }
    if (best == len(loads)) loads.push_back(0);
    nth(bins, b) = best;
    nth(starts, b) = std::exchange(nth(loads, best), nth(loads, best) + nth(lengths, b));
  }
  return {bins, starts};
}

/// The lengths in each batch, when each takes sequences until the next would break a limit.
nested naive_batches(const ints& lengths, i64 budget, i64 most) {
  nested batches;
  for (const i64 n : lengths) {
    if (batches.empty() || len(batches.back()) == most ||
        std::max(model::longest(batches.back()), n) * (len(batches.back()) + 1) > budget) {
      batches.emplace_back();
    }
    batches.back().push_back(n);
  }
  return batches;
}

i64 padding_of(const nested& batches) {
  i64 cells = 0;
  for (const ints& batch : batches) cells += model::longest(batch) * len(batch) - model::sum(batch);
  return cells;
}

/// The fewest tokens that the largest of `workers` contiguous shards can have.
i64 least_largest_shard(const ints& lengths, i64 workers) {
  const ints offsets = model::offsets(lengths);
  ints best = offsets;
  for (i64 w = 1; w < workers; ++w) {
    for (i64 end = len(lengths); end > 0; --end) {
      for (i64 cut = 0; cut < end; ++cut) {
        nth(best, end) = std::min(nth(best, end), std::max(nth(best, cut), nth(offsets, end) - nth(offsets, cut)));
      }
    }
  }
  return best.back();
}

}  // namespace

TEST_CASE("pack_bins is best-fit decreasing") {
  for_seeds(600, [](const device& dev, dice& roll) {
    ints lengths = model::random_lengths(roll);
    const i64 scale = roll.pick<i64>({1, 1, 1'000'000'007});
    for (i64& n : lengths) n = n * scale + roll(scale);
    const i64 capacity = roll(20) == 0 ? INT64_MAX : model::longest(lengths) + 1 + roll(roll.pick({1, 8, 200}) * scale);
    const auto plan = roll(2) == 0 ? jagged::pack_bins(lengths, capacity)
                                   : jagged::pack_bins(jagged::catted_from_lengths(dev, lengths), capacity);
    const nested want = naive_best_fit(lengths, capacity);
    require_equal(cast<i64>(plan.bin_of), want[0]);
    require_equal(cast<i64>(plan.start_of), want[1]);
    REQUIRE(plan.count == (lengths.empty() ? 0 : model::longest(want[0]) + 1));
  });
}

TEST_CASE("batch_by_length fills each batch from the sorted lengths") {
  for_seeds(400, [](const device& /*dev*/, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 budget = roll(20) == 0 ? INT64_MAX : model::longest(lengths) * (1 + roll(6)) + 1 + roll(9);
    const i64 most = roll.pick<i64>({1, 7, INT64_MAX});
    const auto plan = jagged::batch_by_length(lengths, budget, most);
    require_equal(cast<i64>(plan.order), model::by_falling_length(lengths));
    nested got;
    for (i64 k = 0; k < plan.count; ++k) {
      got.emplace_back();
      for (const i64 b : plan.sequences(k)) got.back().push_back(nth(lengths, b));
      REQUIRE(nth(plan.widths, k) == model::longest(got.back()));
    }
    const nested want = naive_batches(model::flattened(got), budget, most);
    REQUIRE(got == want);
    REQUIRE(plan.offsets == model::offsets(model::lengths_of(want)));
    REQUIRE(plan.offsets.back() == len(lengths));
    REQUIRE(plan.padding == padding_of(want));
    REQUIRE(plan.padding_saved == padding_of(naive_batches(lengths, budget, most)) - padding_of(want));
  });
}

TEST_CASE("shard_by_tokens makes the largest shard as small as it can be") {
  for_seeds(400, [](const device& /*dev*/, dice& roll) {
    const ints lengths = model::sliced(model::random_lengths(roll), 0, 60);
    const i64 workers = 1 + roll(9), columns = 1 + roll(3);
    const auto plan = jagged::shard_by_tokens<int>(lengths, workers, columns);
    const ints sequences = model::offsets(cast<i64>(plan.sequence_counts));
    const ints offsets = model::offsets(lengths);
    REQUIRE(ints{len(sequences), sequences.back()} == ints{workers + 1, len(lengths)});
    for (i64 w = 0; w < workers; ++w) {
      REQUIRE(nth(plan.sequence_displacements, w) == nth(sequences, w));
      REQUIRE(nth(plan.displacements, w) == nth(offsets, nth(sequences, w)) * columns);
      REQUIRE(nth(plan.displacements, w) + nth(plan.counts, w) == nth(offsets, nth(sequences, w + 1)) * columns);
    }
    REQUIRE(model::longest(cast<i64>(plan.counts)) == least_largest_shard(lengths, workers) * columns);
  });
  REQUIRE(jagged::shard_by_tokens(filled<i64>(5, 7), 4).sequence_counts == ints{1, 1, 2, 1});
  REQUIRE(jagged::shard_by_tokens(filled<i64>(6, 0), 3).sequence_counts == ints{2, 2, 2});
}

TEST_CASE("planners refuse what they cannot plan") {
  const device dev;
  require_error(dev, "lengths[1] is 11, above the capacity 10", [] { (void)jagged::pack_bins(ints{3, 11}, 10); });
  require_error(dev, "lengths[0] is -1", [] { (void)jagged::pack_bins(ints{-1}, 10); });
  require_error(dev, "capacity is 0", [] { (void)jagged::pack_bins(ints{}, 0); });
  require_error(dev, "addressable",
                [&] { (void)jagged::binned_from_plan(dev, jagged::pack_bins(ints{1}, INT64_MAX)); });
  auto plan = jagged::pack_bins(ints{3, 4}, 10);
  plan.start_of[0] = 8;
  require_error(dev, "start_of[0] is 8, above the limit 7", [&] { (void)jagged::binned_from_plan(dev, plan); });
  plan.start_of[0] = 3;
  require_error(dev, "start_of[0] is 3, below the minimum 4", [&] { (void)jagged::binned_from_plan(dev, plan); });
  plan.start_of[0] = 5;
  require_error(dev, "start_of[0] is 5, above the limit 4", [&] { (void)jagged::binned_from_plan(dev, plan); });
  plan.start_of[0] = 4;
  plan.count = 3;
  REQUIRE(fetch(dev, jagged::segment_offsets(dev, jagged::binned_from_plan(dev, plan))) == ints{0, 4, 7, 10, 20, 30});
  require_error(dev, "lengths[0] is 9, above the capacity 8", [] { (void)jagged::batch_by_length(ints{9}, 8); });
  require_error(dev, "workers is 0", [] { (void)jagged::shard_by_tokens(ints{1}, 0); });
  const std::vector<int> huge(3, INT32_MAX);
  require_error(dev, "displacements[2] would hold 4294967294", [&] { (void)jagged::shard_by_tokens<int>(huge, 3); });
  REQUIRE(jagged::shard_by_tokens<std::size_t>(huge, 3).displacements.back() == 4294967294U);
}
