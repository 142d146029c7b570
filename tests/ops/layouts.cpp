// Building, rebuilding and refusing layouts.
#include "../support/random_layouts.hpp"

TEST_CASE("layouts report the model's sizes, also when rebuilt") {
  jagged::packed<space> pack;
  jagged::catted<space> cat;
  for_seeds(150, [&](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    from_any_source(dev, roll, lengths, lengths,
                    [&](const auto& source) { jagged::packed_from_lengths(dev, source, pack); });
    const ints sizes{len(lengths), model::sum(lengths), model::longest(lengths)};
    REQUIRE(ints{pack.count(), pack.total(), pack.max_length()} == sizes);
    require_equal(fetch(dev, pack.batch_sizes()), model::count_above(lengths));
    require_equal(fetch(dev, pack.sorted_indices()), model::by_falling_length(lengths));
    require_equal(fetch(dev, pack.unsorted_indices()), model::inverse(model::by_falling_length(lengths)));
    require_both_forms<std::int32_t>(dev, lengths, [&](auto... out) { return jagged::lengths_of(dev, pack, out...); });
    require_both_forms<std::int32_t>(dev, model::offsets(lengths),
                                     [&](auto... out) { return jagged::offsets_of(dev, pack, out...); });
    jagged::catted_from_lengths(dev, pack, cat);
    require_equal(fetch(dev, cat.offsets()), model::offsets(lengths));
    from_any_source(dev, roll, model::offsets(lengths), lengths,
                    [&](const auto& source) { jagged::catted_from_offsets(dev, source, cat); });
    REQUIRE(ints{cat.count(), cat.total(), cat.max_length()} == sizes);
    require_equal(fetch(dev, cat.offsets()), model::offsets(lengths));
  });
}

TEST_CASE("empty sequences and batches are valid") {
  on_each_device([](const device& dev) {
    const auto pack = jagged::packed_from_lengths(dev, std::vector<std::uint32_t>{2, 0, 1});
    REQUIRE(pack.count() == 3);
    REQUIRE(fetch(dev, pack.batch_sizes()) == ints{2, 1});
    const jagged::packed<space> nothing;
    REQUIRE(jagged::reversed_indices(dev, nothing).empty());
    const view<float, 3> no_cells(nullptr, {0, 0, 4});
    jagged::copy(dev, nothing.over(view<float, 2>(nullptr, {0, 4})), jagged::padded<space>().over(no_cells));
    REQUIRE(jagged::catted_from_lengths(dev, std::vector<std::uint8_t>{200, 200}).total() == 400);
    const auto derived = jagged::catted_from_lengths(dev, nothing);
    REQUIRE(fetch(dev, derived.offsets()) == ints{0});
    REQUIRE(jagged::packed_from_batch_sizes(dev, ints{}).count() == 0);
    const auto equal = jagged::packed_from_lengths(dev, std::vector<std::size_t>(17, 4));
    REQUIRE(fetch(dev, equal.sorted_indices()) == model::iota(17));
  });
}

TEST_CASE("a rebuild does not disturb copies, batches or its own input") {
  on_each_device([](const device& dev) {
    auto cat = jagged::catted_from_lengths(dev, ints{2, 1});
    const auto values = upload(dev, {7, 8, 9});
    {
      const auto batch = cat.over(values);
      jagged::catted_from_lengths(dev, ints{1, 1}, cat);
      REQUIRE(fetch(dev, batch[0]) == ints{7, 8});
    }
    jagged::catted_from_lengths(dev, ints{5, 6, 7, 8, 9, 10, 11}, cat);
    jagged::catted_from_lengths(dev, ints{1, 2}, cat);
    jagged::catted_from_lengths(dev, jagged::with_total(cat.offsets(), 4), cat);
    REQUIRE(fetch(dev, cat.offsets()) == ints{0, 0, 1, 4});
    jagged::catted_from_lengths(dev, jagged::lengths_after(cat, jagged::slice(1)), cat);
    REQUIRE(fetch(dev, cat.offsets()) == ints{0, 0, 0, 2});
  });
}

TEST_CASE("a declared capacity leaves unused slots as none and unused rows alone") {
  on_each_device([](const device& dev) {
    const auto offsets = upload<std::int32_t>(dev, {1, 3, 4});
    const auto cat = jagged::catted_from_offsets(dev, jagged::with_capacity(offsets, 6, 4));
    const auto pack = jagged::packed_from_lengths(dev, cat);
    REQUIRE(ints{pack.total(), pack.max_length(), cat.rows()} == ints{6, 4, 6});
    REQUIRE(fetch(dev, pack.batch_sizes()) == ints{2, 1, 0, 0});
    REQUIRE(fetch(dev, jagged::gather_indices(dev, cat, pack)) == ints{1, 3, 2, -1, -1, -1});
    REQUIRE(fetch(dev, jagged::token_sizes_to_ptr(dev, cat).batch_ptr) == ints{0, 1, 0, -1, -1, -1});
    const auto values = upload(dev, model::iota(6));
    guarded out(dev, 6);
    jagged::copy(dev, cat.over(values), pack.over(out.out()));
    REQUIRE(out.read() == ints{1, 3, 2, poison, poison, poison});
  });
}

TEST_CASE("bad layouts are refused with argument, position, value and limit") {
  on_each_device([](const device& dev) {
    auto pad = jagged::padded_from_lengths(dev, ints{1}, 1);
    const auto error = error_of(dev, [&] { jagged::padded_from_lengths(dev, ints{2, 4}, 3, pad); });
    REQUIRE(std::string(error.argument()) == "lengths");
    REQUIRE(ints{error.position(), error.value(), error.limit()} == ints{1, 4, 3});
    REQUIRE(ints{pad.count(), pad.width(), pad.length(0)} == ints{1, 1, 1});

    const i64 huge = i64{1} << 55;
    require_error(dev, "lengths[1] is -1", [&] { (void)jagged::packed_from_lengths(dev, ints{1, -1}); });
    require_error(dev, "lengths[0]",
                  [&] { (void)jagged::catted_from_lengths(dev, std::vector<std::uint64_t>{UINT64_MAX}); });
    require_error(dev, "use int64", [&] {
      (void)jagged::catted_from_lengths(dev, std::vector<std::int32_t>{INT32_MAX, 1});
    });
    require_error(dev, "lengths[2] brings", [&] { (void)jagged::catted_from_lengths(dev, ints{huge, huge, huge}); });
    require_error(dev, "addressable", [&] { (void)jagged::packed_from_lengths(dev, ints{huge}); });
    require_error(dev, "addressable", [&] { (void)jagged::padded_from_lengths(dev, ints{1, 1, 1}, huge); });
    require_error(dev, "width is -1", [&] { (void)jagged::padded_from_lengths(dev, ints{}, -1); });
    require_error(dev, "offsets[2] is 2", [&] { (void)jagged::catted_from_offsets(dev, ints{0, 3, 2}); });
    require_error(dev, "offsets[0] is -1", [&] { (void)jagged::catted_from_offsets(dev, ints{-1, 3}); });
    require_error(dev, "batch_sizes[1] is 2", [&] { (void)jagged::packed_from_batch_sizes(dev, ints{1, 2}); });
    require_error(dev, "batch_sizes[0] is -3", [&] { (void)jagged::packed_from_batch_sizes(dev, ints{-3}); });
    require_error(dev, "batch_sizes[0] is 3, above the limit 2", [&] {
      (void)jagged::packed_from_batch_sizes(dev, ints{3}, ints{0, 1});
    });
    require_error(dev, "sorted_indices[1] is 0, as is", [&] {
      (void)jagged::packed_from_batch_sizes(dev, ints{2}, ints{0, 0});
    });
    require_error(dev, "starts[0] is -1", [&] { (void)jagged::spans_from_starts(dev, ints{-1}, ints{1}); });
    require_error(dev, "starts[0]", [&] { (void)jagged::spans_from_starts(dev, ints{INT64_MAX}, ints{1}); });
    require_error(dev, "starts has size 2, but 1", [&] { (void)jagged::spans_from_starts(dev, ints{0, 1}, ints{1}); });
    const std::vector views{view<const int, 2>(nullptr, {0, 2}), view<const int, 2>(nullptr, {0, 3})};
    require_error(dev, "views[1] has shape [0, 3]", [&] { (void)jagged::list_from_views(dev, views); });
  });
}

TEST_CASE("false declarations are refused") {
  on_each_device([](const device& dev) {
    using jagged::with_capacity;
    using jagged::with_total;
    const auto lengths = upload(dev, {2, 3});
    require_error(dev, "add up to 5, but the declared total is 6",
                  [&] { (void)jagged::packed_from_lengths(dev, with_total(lengths, 6)); });
    require_error(dev, "lengths[1] brings the total to 5, above the limit 4",
                  [&] { (void)jagged::catted_from_lengths(dev, with_capacity(lengths, 4)); });
    require_error(dev, "lengths[1] is 3, above the limit 2",
                  [&] { (void)jagged::packed_from_lengths(dev, with_total(lengths, 5, 2)); });
    require_error(dev, "lengths[1] is 3, above the width 2",
                  [&] { (void)jagged::padded_from_lengths(dev, with_total(lengths, 5), 2); });
    require_error(dev, "offsets[1] is 3, above the limit 2",
                  [&] { (void)jagged::catted_from_offsets(dev, with_capacity(lengths, 2)); });
    require_error(dev, "starts[1] is 3, above the limit 2",
                  [&] { (void)jagged::spans_from_starts(dev, with_capacity(lengths, 5), with_total(lengths, 5)); });
    require_error(dev, "capacity is -1", [&] { (void)with_capacity(lengths, -1); });
  });
}

TEST_CASE("one bad entry is found anywhere among many lengths or offsets") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const ints good = filled<i64>(40 + roll(200), 3);
    const i64 at = 1 + roll(len(good) - 1);
    const auto refused = [&](const std::string& name, ints values, i64 bad, const auto& call) {
      nth(values, at) = bad;
      require_error(dev, name + "[" + std::to_string(at) + "]", [&] { call(values); });
      if (bad == static_cast<int>(bad)) require_error(dev, name, [&] { call(cast<int>(values)); });
    };
    const auto from_lengths = [&](const auto& x) {
      (void)jagged::catted_from_lengths(dev, jagged::with_capacity(x, 9999, 5));
    };
    refused("lengths", good, roll.pick<i64>({-1, 6, INT32_MIN, i64{1} << 32, INT64_MIN}), from_lengths);
    const auto from_offsets = [&](const auto& x) { (void)jagged::catted_from_offsets(dev, x); };
    refused("offsets", model::offsets(good, 9), roll.pick<i64>({8, -1, INT32_MIN, INT64_MAX}), from_offsets);

    require_error(dev, "declared total",
                  [&] { (void)jagged::catted_from_lengths(dev, jagged::with_total(good, model::sum(good) + 1)); });

    // Each step of these is small modulo 2^32.
    std::vector<int> wrapping = filled(len(good), 2'000'000'000);
    std::fill(from_nth(wrapping, at), wrapping.end(), -2'000'000'000);
    wrapping.insert(wrapping.end(), {0, 2'000'000'000});
    require_error(dev, "must not decrease", [&] { from_offsets(wrapping); });
    require_error(dev, "use int64", [&] { (void)jagged::catted_from_lengths(dev, filled(len(good), 100'000'000)); });
  });
}
