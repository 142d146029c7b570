// The promises about waits, allocations and launches, which only the simulator can count.
#include "../support/harness.hpp"

namespace {

template <class Calls>
simulator::counters cost_of(const Calls& calls) {
  simulator::counted() = {};
  calls();
  return simulator::counted();
}

/// The launches of building every layout from device lengths and converting between them.
i64 launches_for(const ints& lengths, i64 columns) {
  const device& dev = devices().back().dev;
  const i64 total = model::sum(lengths);
  const auto on_device = upload(dev, lengths);
  const auto values = jagged::make_buffer<float>(dev, total, columns);
  auto steps = jagged::make_buffer<float>(dev, total, columns);
  const auto cost = cost_of([&] {
    const auto cat = jagged::catted_from_lengths(dev, jagged::with_total(on_device, total, model::longest(lengths)));
    const auto pack = jagged::packed_from_lengths(dev, cat);
    jagged::copy(dev, cat.over(values), pack.over(steps));
    jagged::gather(dev, values, jagged::rolled_indices(dev, pack, 1), steps);
    (void)jagged::tail_indices(dev, pack, 1);
    (void)jagged::token_sizes_to_ptr(dev, cat);
    (void)jagged::slice_sequences(dev, pack, on_device, on_device);
    (void)jagged::window_sequences(dev, cat, 2, 1);
    (void)jagged::filter_indices(dev, cat, jagged::positions(dev, cat));
    (void)jagged::group_indices(dev, on_device, total + 1, 4);
    jagged::join_batches(dev, std::tuple{cat.over(values)}, pack.over(steps));
    jagged::concat_sequences(dev, std::tuple{cat.over(values)}, pack.over(steps));
    (void)jagged::scatter_index_to_ptr(dev, on_device, total + 1);
  });
  REQUIRE(cost.waits + cost.transfers == 0);
  dev.wait();
  return cost.launches;
}

}  // namespace

TEST_CASE("declared device lengths never wait, and launches do not grow with the batch") {
  const i64 small = launches_for({2, 1}, 1);
  const i64 large = launches_for(filled<i64>(5000, 3), 1);
  REQUIRE((small > 0 && small < large));
  REQUIRE(launches_for({9000, 1, 0}, 20) <= large);
  REQUIRE(launches_for(filled<i64>(9000, 1), 20) == large);
}

TEST_CASE("a small batch is checked and built by one block, and allocates nothing once warm") {
  const device& dev = devices().front().dev;
  const auto lengths = upload(dev, filled<i64>(300, 3));
  auto offsets = jagged::make_buffer<i64>(dev, 301);
  auto cells = jagged::make_buffer<float>(dev, 300, 4);
  auto tokens = jagged::make_buffer<float>(dev, 1200);
  jagged::catted<space> cat;
  jagged::padded<space> pad;
  jagged::packed<space> pack;
  const auto require_launches = [](i64 launches, const auto& call) {
    call();
    const auto cost = cost_of(call);
    REQUIRE(ints{cost.launches, cost.results, cost.scratch} == ints{launches, 0, 0});
  };
  require_launches(1, [&] { jagged::lengths_to_offsets(dev, lengths, offsets); });
  require_launches(1, [&] { jagged::catted_from_offsets(dev, jagged::with_capacity(offsets, 1200, 4), cat); });
  require_launches(1, [&] { jagged::padded_from_lengths(dev, cat, 4, pad); });
  require_launches(2, [&] { jagged::packed_from_lengths(dev, cat, pack); });
  require_launches(1, [&] { jagged::copy(dev, pad.over(cells), cat.over(tokens)); });
}

TEST_CASE("host lengths cost one upload and no wait, and only read_back waits") {
  const device& dev = devices().front().dev;
  const auto from_host = cost_of([&] { (void)jagged::packed_from_lengths(dev, ints{2, 3}); });
  REQUIRE(ints{from_host.transfers, from_host.waits, from_host.launches} == ints{1, 0, 0});
  const auto lengths = upload(dev, {2, 3});
  REQUIRE(cost_of([&] { (void)jagged::packed_from_lengths(dev, jagged::read_back(lengths)); }).waits == 1);
}

TEST_CASE("a copy is one launch with no allocation, and a rebuild takes only scratch memory") {
  const device& dev = devices().front().dev;
  auto cat = jagged::catted_from_lengths(dev, ints{2, 3});
  auto pack = jagged::packed_from_lengths(dev, cat);
  auto x = jagged::make_buffer<float>(dev, 5, 8);
  auto y = jagged::make_buffer<float>(dev, 5, 8);
  const auto copy = cost_of([&] { jagged::copy(dev, cat.over(x), pack.over(y)); });
  REQUIRE(ints{copy.launches, copy.results, copy.scratch, copy.waits, copy.transfers} == ints{1, 0, 0, 0, 0});
  const auto lengths = upload(dev, {1, 2});
  const auto rebuild = cost_of([&] {
    jagged::catted_from_lengths(dev, jagged::with_capacity(lengths, 5, 3), cat);
    jagged::packed_from_lengths(dev, cat, pack);
  });
  REQUIRE(rebuild.results == 0);
}

TEST_CASE("flattening any number of tensors is one launch") {
  const device& dev = devices().front().dev;
  const auto x = jagged::make_buffer<float>(dev, 5, 3);
  for (const i64 count : {2, 500}) {
    const auto tensors = filled(count, jagged::transpose(x.view(), {1, 0}));
    const auto cost = cost_of([&] { (void)jagged::flatten_dense_tensors(dev, tensors, 64); });
    REQUIRE(ints{cost.launches, cost.waits, cost.transfers} == ints{1, 0, count > 2});
  }
}
