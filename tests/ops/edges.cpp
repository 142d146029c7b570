// What lies around a result: rows outside the layout, values outside a type, and objects after a move or a refusal.
#include "../support/random_layouts.hpp"

namespace {

/// Leaves the next buffer of this size dirty, if the allocator hands the same memory out again.
void dirty_the_heap(const device& dev, i64 bytes) { (void)jagged::to_device(dev, filled<char>(bytes, poison)); }

struct add_any {
  template <class T>
  JAGGED_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

}  // namespace

TEST_CASE("rows outside the layout are zeros in an owning result, and are left alone in the caller's") {
  on_each_device([](const device& dev) {
    const auto x = upload<float>(dev, {9, 9, 1, 1, 9, 2, 2});
    const auto check = [&](const auto& layout, const ints& outside) {
      const auto batch = layout.over(x);
      const auto require_zeros = [&](const auto& call) {
        dirty_the_heap(dev, layout.rows() * static_cast<i64>(sizeof(*call().data())));
        const auto rows = fetch<float>(dev, call());
        for (const i64 row : outside) REQUIRE(nth(rows, row) == 0);
      };
      require_zeros([&] { return jagged::softmax(dev, batch); });
      require_zeros([&] { return jagged::inclusive_scan(dev, batch, jagged::sum{}); });
      require_zeros([&] { return jagged::combine(dev, batch, batch, jagged::sum{}); });
      require_zeros([&] { return jagged::sort(dev, batch); });
      require_zeros([&] { return jagged::argsort(dev, batch); });
      guarded<float> mine(dev, 7);
      jagged::softmax(dev, batch, mine.out());
      const ints written = mine.read();
      for (const i64 row : outside) REQUIRE(nth(written, row) == poison);
    };
    check(jagged::catted_from_offsets(dev, ints{2, 4, 6}), {0, 1});
    check(jagged::spans_from_starts(dev, ints{5, 2}, ints{2, 2}), {0, 1, 4});
    const auto lengths = upload(dev, {2, 3});
    check(jagged::catted_from_lengths(dev, jagged::with_capacity(lengths, 7)), {5, 6});
    dirty_the_heap(dev, 7 * 4);
    const auto cells = jagged::reshape(jagged::slice(x.view(), 0, 0, 6), {2, 3});
    const auto sequence = jagged::pack_padded_sequence(dev, cells, jagged::with_capacity(lengths, 7, 3), true, false);
    REQUIRE(model::sliced(fetch(dev, sequence.data()), 5, 7) == ints{0, 0});
  });
}

TEST_CASE("an integer result that the output cannot hold is refused, and the limits become the output's") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{2, 0});
    const auto x = upload(dev, {7, (i64{1} << 32) + 5});
    guarded<std::int32_t> out(dev, 2);
    require_error(dev, "out[0] would hold 4294967301",
                  [&] { jagged::reduce(dev, cat.over(x), out.out(), jagged::max{}); });
    require_error(dev, "out[1] would hold 4294967301",
                  [&] { jagged::inclusive_scan(dev, cat.over(x), out.out(), jagged::max{}); });
    REQUIRE(out.untouched());
    jagged::reduce(dev, cat.over(x), out.out(), jagged::min{});
    REQUIRE(out.read() == ints{7, INT32_MAX});
    jagged::reduce(dev, cat.over(x), out.out(), jagged::min{}, -3);
    REQUIRE(out.read() == ints{7, -3});
    jagged::exclusive_scan(dev, cat.over(x), out.out(), jagged::max{});
    REQUIRE(out.read() == ints{INT32_MIN, 7});
    // A real token at its type's limit is not the minimum or maximum of nothing.
    const auto limits = upload<std::uint8_t>(dev, {255, 255});
    const auto lowest = upload<std::int16_t>(dev, {INT16_MIN, INT16_MIN});
    guarded<std::int8_t> bytes(dev, 2);
    require_error(dev, "out[0] would hold 255",
                  [&] { jagged::reduce(dev, cat.over(limits), bytes.out(), jagged::min{}); });
    require_error(dev, "out[0] would hold -32768",
                  [&] { jagged::reduce(dev, cat.over(lowest), bytes.out(), jagged::max{}); });
    require_error(dev, "out[0] would hold 255",
                  [&] { jagged::inclusive_scan(dev, cat.over(limits), bytes.out(), jagged::min{}); });
    require_error(dev, "out[1] would hold 255",
                  [&] { jagged::exclusive_scan(dev, cat.over(limits), bytes.out(), jagged::min{}); });
    REQUIRE(bytes.untouched());
    const auto negative = upload(dev, {-1, -2});
    guarded<std::uint64_t> natural(dev, 2);
    require_error(dev, "would hold -1", [&] { jagged::reduce(dev, cat.over(negative), natural.out(), jagged::max{}); });

    const jagged::monoid adding{0, add_any{}};
    guarded wide(dev, 2);
    jagged::reduce(dev, cat.over(x), wide.out(), adding);
    REQUIRE(wide.read() == ints{(i64{1} << 32) + 12, 0});
    require_error(dev, "would hold 4294967308", [&] { (void)jagged::reduce(dev, cat.over(x), adding); });
  });
}

TEST_CASE("a uint64 past the range of int64 is reported as it was written") {
  on_each_device([](const device& dev) {
    const std::vector<std::uint64_t> huge{1, UINT64_MAX};
    const auto on_device = jagged::to_device(dev, huge);
    const auto refused = [&](const std::function<void()>& call) {
      require_error(dev, "[1] is 18446744073709551615", call);
    };
    refused([&] { (void)jagged::catted_from_lengths(dev, huge); });
    refused([&] { (void)jagged::catted_from_offsets(dev, huge); });
    refused([&] { (void)jagged::padded_from_lengths(dev, huge, 1, jagged::align::front, jagged::truncation::back); });
    refused([&] { (void)jagged::spans_from_starts(dev, huge, ints{1, 1}); });
    refused([&] { (void)jagged::lengths_to_offsets(dev, huge); });
    refused([&] { (void)jagged::scatter_index_to_ptr(dev, huge, 2); });
    refused([&] { (void)jagged::gather(dev, on_device, on_device); });
    refused([&] { (void)jagged::repeat_indices(dev, jagged::catted_from_lengths(dev, ints{2}), huge); });
  });
}

TEST_CASE("int32 indices are right for a length and shift of 2^31") {
  on_each_device([](const device& dev) {
    constexpr i64 n = i64{1} << 31;
    const auto cat = jagged::catted_from_lengths(dev, ints{n});
    const auto start = jagged::padded_from_lengths(dev, cat, 3, jagged::align::front, jagged::truncation::back);
    const auto rolled = [&](i64 by) {
      return fetch(dev, jagged::gather_indices<int>(dev, cat, start, jagged::roll{by}));
    };
    REQUIRE(rolled(n) == ints{0, 1, 2});
    REQUIRE(rolled(n - 1) == ints{1, 2, 3});
    REQUIRE(rolled(-n) == ints{0, 1, 2});
    REQUIRE(rolled(1) == ints{n - 1, 0, 1});
  });
}

TEST_CASE("a refused rebuild leaves its output as it was") {
  on_each_device([](const device& dev) {
    auto groups = jagged::scatter_index_to_ptr(dev, ints{1, 0, 1}, 2);
    require_error(dev, "addressable", [&] { jagged::scatter_index_to_ptr(dev, ints{0}, i64{1} << 55, groups); });
    REQUIRE(fetch(dev, groups.offsets) == ints{0, 1, 3});
    REQUIRE(fetch(dev, groups.sorted_indices) == ints{1, 0, 2});
    auto cut = jagged::window_sequences(dev, jagged::catted_from_lengths(dev, ints{5, 3}), 2, 2);
    require_error(dev, "addressable", [&] {
      jagged::window_sequences(dev, jagged::catted_from_lengths(dev, ints{i64{1} << 55}), 1, 1, cut);
    });
    REQUIRE(fetch(dev, jagged::lengths_of(dev, cut.by_sequence)) == ints{3, 2});
    REQUIRE(cut.layout.count() == 5);
  });
}

// NOLINTBEGIN(bugprone-use-after-move,performance-move-const-arg)
TEST_CASE("whatever was moved from is empty and usable") {
  const auto moved_from = [](auto value) {
    { [[maybe_unused]] const auto taker = std::move(value); }
    return value;
  };
  const device dev = moved_from(devices().front().dev);
  const auto cat = jagged::catted_from_lengths(dev, ints{2, 1});
  const auto x = upload(dev, {1, 2, 3});
  REQUIRE(moved_from(cat).count() + moved_from(cat.over(x)).size() + len(moved_from(upload(dev, {1}))) == 0);
  const auto groups = moved_from(jagged::scatter_index_to_ptr(dev, ints{1, 0, 1}, 2));
  REQUIRE(ints{groups.count(), groups.sorted_indices.size(), groups.offsets.size()} == ints{0, 0, 1});
  const auto plan = moved_from(jagged::batch_by_length(ints{1, 2, 3}, 4));
  for (i64 k = 0; k < plan.count; ++k) REQUIRE(plan.sequences(k).empty());
  REQUIRE(jagged::binned_from_plan(dev, moved_from(jagged::pack_bins(cat, 4))).total() == 0);
  const auto tree = moved_from(jagged::tree_reduce_catted_indices(dev, cat));
  REQUIRE(tree.node_count() + tree.leaves().size() + tree.roots().size() == 0);
  const auto cut = moved_from(jagged::window_sequences(dev, cat, 1, 1));
  REQUIRE(cut.layout.count() + cut.by_sequence.count() == 0);
  const auto sequence = moved_from(jagged::pack_sequence(dev, std::vector{x.view()}));
  REQUIRE(sequence.data().size() + sequence.batch_sizes().size() == 0);
  const auto flat = moved_from(jagged::flatten_dense_tensors(dev, std::tie(x)));
  REQUIRE(flat.view().size() == 0);
  dev.wait();
}
// NOLINTEND(bugprone-use-after-move,performance-move-const-arg)

TEST_CASE("a layout can be rebuilt from itself, and its copies do not change") {
  on_each_device([](const device& dev) {
    auto cat = jagged::catted_from_lengths(dev, ints{5, 1, 3});
    std::vector<jagged::catted<space>> earlier;
    for (int round = 0; round < 4; ++round) {
      if (round != 1) earlier.push_back(cat);
      jagged::catted_from_lengths(dev, jagged::lengths_after(cat, jagged::slice(1)), cat);
    }
    REQUIRE(fetch(dev, jagged::lengths_of(dev, cat)) == ints{1, 0, 0});
    REQUIRE(fetch(dev, jagged::lengths_of(dev, jagged::join_layouts(dev, earlier))) == ints{5, 1, 3, 3, 0, 1, 2, 0, 0});
  });
}
