// What is particular to GPU back ends: graphs, deferred errors, pinned memory, and the seams between tiles.
#include "../support/random_layouts.hpp"

TEST_CASE("lengths to offsets to unpad to repad is captured once and replayed with new lengths") {
  on_each_device([](const device& dev) {
    constexpr i64 count = 4, width = 6, capacity = 20;
    auto lengths = upload<std::int32_t>(dev, {1, 1, 1, 1});
    auto offsets = jagged::make_buffer<std::int32_t>(dev, count + 1);
    const auto input = upload(dev, model::iota(count * width));
    auto tokens = jagged::make_buffer<i64>(dev, capacity);
    guarded output(dev, count * width);
    jagged::padded<space> pad;
    jagged::catted<space> cat;
    const auto serve = [&] {
      jagged::lengths_to_offsets(dev, lengths, offsets);
      jagged::catted_from_offsets(dev, jagged::with_capacity(offsets, capacity, width), cat);
      jagged::padded_from_lengths(dev, cat, width, pad);
      jagged::copy(dev, pad.over(jagged::reshape(input.view(), {count, width})), cat.over(tokens));
      jagged::copy(dev, cat.over(tokens), pad.over(jagged::reshape(output.out(), {count, width}), -1),
                   jagged::reverse{});
    };
    serve();
    const auto replay = capture(dev, serve);
    const auto replay_with = [&](const ints& values) {
      jagged::copy(dev, upload<std::int32_t>(dev, values), lengths);
      replay();
    };
    for (const ints& values : {ints{6, 0, 3, 5}, ints{0, 0, 0, 0}, ints{2, 6, 6, 6}}) {
      replay_with(values);
      const nested cells = model::padded(values, width, false);
      const ints want = model::arranged(model::each(cells, model::reversed), cells, count * width);
      REQUIRE(output.read() == want);
      REQUIRE(fetch(dev, offsets) == model::offsets(values));
      require_error(dev, "offsets[4] is 24, above the limit 20", [&] { replay_with({6, 6, 6, 6}); });
      require_error(dev, "lengths[1] is -1", [&] { replay_with({1, -1, 1, 1}); });
      REQUIRE(output.read() == want);
    }
    require_error(dev, "being captured",
                  [&] { capture(dev, [&] { jagged::catted_from_lengths(dev, ints{1}, cat); }); });
  });
}

TEST_CASE("a layout built from bad device data fails at each use, and touches nothing") {
  on_each_device([](const device& dev) {
    const auto lengths = upload(dev, {2, -9, 1'000'000'000});
    const auto values = upload(dev, model::iota(5));
    const auto good = jagged::catted_from_lengths(dev, ints{2, 1, 2});
    guarded out(dev, 5);
    const auto bad = jagged::packed_from_lengths(dev, jagged::with_total(lengths, 5));
    jagged::copy(dev, good.over(values), good.over(out.out()));  // queued after the fault, so skipped too
    require_error(dev, "lengths[1] is -9", [] {});
    require_error(dev, "lengths[1] is -9", [&] { jagged::reversed_indices(dev, bad, out.out()); });
    require_error(dev, "lengths[1] is -9", [&] { jagged::copy(dev, bad.over(values), good.over(out.out())); });
    require_error(dev, "lengths[1] is -9",
                  [&] { jagged::row_ids(dev, jagged::catted_from_lengths(dev, bad), out.out()); });
    require_error(dev, "lengths[1] is -9", [&] { jagged::tail_indices(dev, bad, 0, out.out()); });
    require_error(dev, "read_back", [&] { (void)bad.length(0); });
    REQUIRE(out.untouched());
    jagged::copy(dev, good.over(values), good.over(out.out()));
    REQUIRE(out.read() == model::iota(5));
  });
}

TEST_CASE("lengths that exist only on the device are compared there, and the first fault wins") {
  on_each_device([](const device& dev) {
    for (const i64 count : {1020, 4090, 5000}) {  // a move checks 1,024 itself, and one block takes 4,096
      ints lengths = filled<i64>(count, 1);
      const auto even = jagged::catted_from_lengths(dev, lengths);
      lengths[700] = 2;
      nth(lengths, count - 9) = 0;
      const auto on_device = upload(dev, lengths);
      const auto other = jagged::catted_from_lengths(dev, jagged::with_total(on_device, len(lengths)));
      guarded out(dev, len(lengths));
      require_error(dev, "destination[700] has length 2", [&] { jagged::gather_indices(dev, even, other, out.out()); });
      require_error(dev, "destination[700] has length 2",
                    [&] { jagged::copy(dev, even.over(on_device), other.over(out.out())); });
      REQUIRE(out.untouched());
    }
  });
}

TEST_CASE("buffers and packed sequences move through pinned memory") {
  const device& dev = devices().front().dev;
  const auto pinned = jagged::to_pinned(dev, upload(dev, {1, 2, 3}));
  static_assert(decltype(pinned)::space == jagged::memory::pinned);
  REQUIRE(cast<i64>(pinned) == ints{1, 2, 3});
  const auto sequence = jagged::to_pinned(dev, jagged::pack_sequence(jagged::cpu{}, nested{{1, 2}, {3}}));
  const auto there = jagged::to_device(dev, sequence);
  REQUIRE(fetch(dev, there.data()) == ints{1, 3, 2});
  REQUIRE(fetch(dev, there.batch_sizes()) == ints{2, 1});
}

TEST_CASE("a layout that was never built, or was moved from, is the empty batch") {
  on_each_device([](const device& dev) {
    auto cat = jagged::catted_from_lengths(dev, ints{1, 2});
    const auto taken = std::move(cat);
    const jagged::packed<space> pack;
    const jagged::grouping<space> groups;
    const auto values = upload(dev, {});
    // NOLINTBEGIN(bugprone-use-after-move)
    REQUIRE(fetch(dev, jagged::offsets_of(dev, cat)) == ints{0});
    REQUIRE(fetch(dev, jagged::offsets_of(dev, pack)) == ints{0});
    REQUIRE(fetch(dev, jagged::offsets_of(dev, groups)) == ints{0});
    REQUIRE(jagged::offsets_to_lengths(dev, cat.offsets()).empty());
    REQUIRE(jagged::catted_from_offsets(dev, jagged::with_total(cat.offsets(), 0)).count() == 0);
    REQUIRE(jagged::gather_indices(dev, cat, pack).empty());
    REQUIRE(jagged::reduce(dev, cat.over(values), jagged::sum{}).empty());
    REQUIRE(fetch(dev, jagged::offsets_of(dev, jagged::filter_indices(dev, cat, values).layout)) == ints{0});
    REQUIRE(fetch(dev, jagged::offsets_of(dev, jagged::select_sequences(dev, cat, upload(dev, {-1})))) == ints{0, 0});
    REQUIRE(fetch(dev, jagged::offsets_of(dev, jagged::join_layouts(dev, std::tuple{cat, taken}))) == ints{0, 1, 3});
    // NOLINTEND(bugprone-use-after-move)
  });
}

TEST_CASE("a call has read its pinned arguments when it returns") {
  on_each_device([](const device& dev) {
    auto lengths = jagged::to_pinned(dev, ints{5, 2, 3});
    guarded offsets(dev, 4);
    jagged::lengths_to_offsets(dev, lengths, offsets.out());
    lengths[0] = 1000;
    REQUIRE(offsets.read() == ints{0, 5, 7, 10});
  });
}

TEST_CASE("memory may die during a capture, but a result is not allocated during one") {
  on_each_device([](const device& dev) {
    const auto lengths = upload(dev, {5, 2, 3});
    guarded offsets(dev, 4);
    auto doomed = upload(dev, {1});
    const auto replay = capture(dev, [&] {
      doomed = {};
      jagged::lengths_to_offsets(dev, lengths, offsets.out());
    });
    replay();
    replay();
    REQUIRE(offsets.read() == ints{0, 5, 7, 10});
    require_error(dev, "cannot allocate its result",
                  [&] { capture(dev, [&] { (void)jagged::lengths_to_offsets(dev, lengths); }); });
  });
}

#if defined(JAGGED_TEST_CUDA)
TEST_CASE("an error of the runtime that the user has handled is not ours") {
  on_each_device([](const device& dev) {
    const auto keys = upload(dev, {2, 0, 1});
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, std::size_t{1} << 50) == cudaErrorMemoryAllocation);
    REQUIRE(fetch(dev, jagged::lengths_to_offsets(dev, keys)) == ints{0, 2, 2, 3});
  });
}
#endif

TEST_CASE("tiles meet exactly, across long gaps, long sequences and long rows", "[tiles]") {
  ints lengths = filled<i64>(7000, 0);
  dice roll(1);
  for (i64 b = 3000; b < 3400; ++b) nth(lengths, b) = roll(24);
  lengths[1] = 2048;
  lengths[6990] = 2500;
  const i64 total = model::sum(lengths);
  const nested rows = model::catted(lengths);
  const ints want = model::arranged(rows, model::packed(lengths, model::by_falling_length(lengths)), total);
  on_each_device([&](const device& dev) {
    const auto on_device = upload(dev, lengths);
    const auto cat = jagged::catted_from_lengths(dev, lengths);
    const auto pack = jagged::packed_from_lengths(dev, jagged::with_total(on_device, total, 2500));
    const auto numbers = upload<std::int32_t>(dev, model::iota(total));
    guarded<std::int32_t> out(dev, total);
    jagged::copy(dev, cat.over(numbers), pack.over(out.out()));
    require_equal(out.read(), want);
    require_equal(fetch(dev, jagged::gather_indices(dev, cat, pack)), want);
    require_equal(fetch(dev, jagged::gather_indices(dev, pack, cat)), model::inverse(want));

    const ints sums = fetch(dev, jagged::inclusive_scan(dev, cat.over(numbers), jagged::sum{}));
    REQUIRE(sums.back() == model::sum(rows[6990]));
    REQUIRE(fetch(dev, jagged::sort(dev, cat.over(numbers), jagged::direction::descending)).back() == rows[6990][0]);

    constexpr i64 columns = 9001;
    const auto wide = upload(dev, model::iota(2 * columns));
    const auto pair = jagged::catted_from_lengths(dev, ints{0, 2});
    guarded swapped(dev, 2 * columns);
    jagged::copy(dev, pair.over(jagged::reshape(wide.view(), {2, columns})),
                 pair.over(jagged::reshape(swapped.out(), {2, columns})), jagged::reverse{});
    require_equal(swapped.read(), model::rolled(model::iota(2 * columns), columns));
  });
}

TEST_CASE("top_k selects across chunks, whatever the order and the ties", "[tiles]") {
  const ints lengths{129, 0, 8193, 40, 17000, 128, 300};
  i64 turn = 0;
  on_each_device([&](const device& dev) {
    dice roll(++turn);
    const auto cat = jagged::catted_from_lengths(dev, lengths);
    for (const i64 k : {turn, i64{64}}) {
      ints values = model::iota(model::sum(lengths));
      // With a period of one block, a few threads hold all the best.
      for (i64& value : values) value = k < 64 ? roll(50) : turn == 1 ? -(value % 256) : value;
      ints want;
      for (ints rows : model::catted(lengths)) {
        const i64 start = rows.empty() ? 0 : rows[0];
        std::stable_sort(rows.begin(), rows.end(), [&](i64 a, i64 b) { return nth(values, a) > nth(values, b); });
        for (i64 i = 0; i < k; ++i) want.push_back(i < len(rows) ? nth(rows, i) - start : -1);
      }
      const auto numbers = upload<float>(dev, values);
      require_equal(fetch(dev, jagged::top_k(dev, cat.over(numbers), k).positions), want);
    }
  });
}

TEST_CASE("a block works through several tiles and windows", "[tiles]") {
  const device& dev = nth(devices(), 1 % len(devices())).dev;
  REQUIRE(runtime_of(dev).most_blocks() <= 3);
  ints lengths;
  ints positions;
  for (dice roll(2); len(positions) < 40000;) {
    lengths.push_back(roll(100) == 0 ? roll(6000) : roll(40));
    for (const i64 t : model::iota(lengths.back())) positions.push_back(t);
  }
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  const auto ones = upload<std::int32_t>(dev, filled<i64>(cat.total(), 1));
  const auto counts = jagged::exclusive_scan(dev, cat.over(ones), jagged::sum{});
  require_equal(fetch(dev, counts), positions);
  require_equal(fetch(dev, jagged::positions(dev, cat)), positions);
  require_equal(fetch(dev, jagged::reduce(dev, cat.over(ones), jagged::sum{})), lengths);
  const auto by_step = jagged::to_packed(dev, cat.over(counts));
  std::sort(positions.begin(), positions.end());
  require_equal(fetch(dev, by_step.values()), positions);
}
