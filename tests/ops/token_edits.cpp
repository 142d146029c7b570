// Filtering, repeating and grouping tokens against the model.
#include "../support/random_layouts.hpp"

namespace {

/// Checks the owning form, and the form with a longer, strided output. A device may give a capacity, ending in `none`.
template <class Call>
void require_edit(const device& dev, dice& roll, const nested& want, const Call& call) {
  const ints flat = model::flattened(want);
  const auto result = call();
  REQUIRE((len(result.indices) == len(flat) || (!on_cpu && len(result.indices) > len(flat))));
  require_equal(fetch(dev, result.indices), model::fitted(flat, len(result.indices), false));
  require_equal(fetch(dev, result.layout.offsets()), model::offsets(model::lengths_of(want)));

  const i64 size = len(result.indices) + roll(4);
  guarded<std::int32_t> out(dev, size, 1 + roll(2));
  jagged::catted<space> layout;
  call(out.out(), layout);
  require_equal(out.read(), model::fitted(flat, size, false));
  require_equal(fetch(dev, layout.offsets()), model::offsets(model::lengths_of(want)));
}

nested repeated_by(const nested& rows, const ints& counts) {
  return model::each(rows, [&](const ints& sequence) {
    ints out;
    for (const i64 row : sequence) out.insert(out.end(), static_cast<std::size_t>(nth(counts, row)), row);
    return out;
  });
}

}  // namespace

TEST_CASE("filter_indices and repeat_indices match the model on every layout") {
  for_seeds(280, [](const device& dev, dice& roll) {
    with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& p) {
      const i64 share = roll(6);
      ints keep = filled(p.row_count), counts = keep;
      for (i64& k : keep) k = roll(5) < share;
      for (i64& n : counts) n = roll(300) == 0 ? 200 : roll(share + 1);
      std::vector<std::uint8_t> bytes = cast<std::uint8_t>(keep);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(byte << roll(8));
      const auto mask = jagged::to_device(dev, bytes);
      const bool reads_back = roll(2) == 0;
      require_edit(dev, roll, repeated_by(p.rows, keep), [&](auto&&... out) {
        const auto given = shaped_for(p.layout, mask.view());
        return reads_back ? jagged::filter_indices(dev, p.layout, jagged::read_back(given), out...)
                          : jagged::filter_indices(dev, p.layout, given, out...);
      });

      const nested want = repeated_by(p.rows, counts);
      const i64 capacity = model::sum(model::lengths_of(want)) + (on_cpu ? 0 : roll(3));
      const auto on_device = upload<std::int32_t>(dev, counts);
      require_edit(dev, roll, want, [&](auto&&... out) {
        const auto given = shaped_for(p.layout, on_device.view());
        return jagged::repeat_indices(dev, p.layout, jagged::with_capacity(given, capacity), out...);
      });
    });
  });
}

TEST_CASE("a padded mask with holes is filtered, whatever its type and strides") {
  for_seeds(70, [](const device& dev, dice& roll) {
    const i64 count = roll(9), width = roll.pick({0, 1, 7, 64, 150});
    ints keep = filled(count * width), time_major = keep;
    for (i64 i = 0; i < len(keep); ++i) nth(time_major, i % width * count + i / width) = nth(keep, i) = roll(2);
    const auto mask = upload<float>(dev, time_major);
    const auto cells = jagged::transpose(jagged::reshape(mask.view(), {width, count}), {1, 0});
    require_edit(dev, roll, repeated_by(model::catted(filled(count, width)), keep),
                 [&](auto&&... out) { return jagged::filter_indices(dev, cells, out...); });
  });
}

TEST_CASE("group_indices matches the model") {
  for_seeds(210, [](const device& dev, dice& roll) {
    const i64 groups = roll.pick({0, 1, 3, 8, 64, 700});
    const i64 block = roll.pick({1, 2, 16, 128});
    ints keys = filled(groups == 0 ? 0 : roll.pick({0, 1, 40, 3000}));
    nested want(static_cast<std::size_t>(groups));
    for (i64 i = 0; i < len(keys); ++i) nth(want, nth(keys, i) = roll(1 + roll(groups))).push_back(i);
    for (ints& rows : want) {
      while (len(rows) % block != 0) rows.push_back(-1);
    }
    const auto on_device = upload(dev, keys);
    const bool from_host = roll(2) == 0;
    require_edit(dev, roll, want, [&](auto&&... out) {
      return from_host ? jagged::group_indices(dev, keys, groups, block, out...)
                       : jagged::group_indices(dev, on_device, groups, block, out...);
    });
  });
}

TEST_CASE("keys may be an array of the layout that group_indices rebuilds") {
  on_each_device([](const device& dev) {
    auto layout = jagged::catted_from_lengths(dev, ints{0, 1, 0, 0, 0});
    guarded<i64> out(dev, 12);
    jagged::group_indices(dev, layout.offsets(), 2, 4, out.out(), layout);
    REQUIRE(out.read() == ints{0, 1, -1, -1, 2, 3, 4, 5, -1, -1, -1, -1});
  });
}

TEST_CASE("bad token edits are refused, and leave the output untouched") {
  on_each_device([](const device& dev) {
    auto cat = jagged::catted_from_lengths(dev, ints{2, 1});
    const auto counts = upload<std::int32_t>(dev, {2, 0, 3});
    const auto negative = upload<std::int32_t>(dev, {1, -1, 1});
    const auto keys = upload(dev, {0, 2});
    guarded<std::int32_t> out(dev, 4);
    jagged::catted<space> layout;
    const auto repeat = [&](const auto& given) { jagged::repeat_indices(dev, cat, given, out.out(), layout); };
    require_error(dev, "counts[1] is -1", [&] { repeat(jagged::with_capacity(negative, 4)); });
    require_error(dev, "counts[2] brings the total to 5", [&] { repeat(jagged::with_capacity(counts, 4)); });
    require_error(dev, "out has size 4, but 5 is needed", [&] { repeat(jagged::read_back(counts)); });
    require_error(dev, on_cpu ? "out has size 4" : "wrap them", [&] { repeat(counts); });
    require_error(dev, "mask has 2 rows, but the layout needs 3",
                  [&] { jagged::filter_indices(dev, cat, keys, out.out(), layout); });
    require_error(dev, "overlaps", [&] { jagged::filter_indices(dev, cat, out.out(), out.out(), layout); });
    require_error(dev, "keys[1] is 2, outside", [&] { jagged::group_indices(dev, keys, 2, 2, out.out(), layout); });
    require_error(dev, "multiple is 0", [&] { jagged::group_indices(dev, keys, 3, 0, out.out(), layout); });
    REQUIRE(out.untouched());

    jagged::filter_indices(dev, cat, counts, out.out(), cat);
    REQUIRE(out.read() == ints{0, 2, -1, -1});
    REQUIRE(fetch(dev, cat.offsets()) == ints{0, 1, 2});
  });
}
