// Offsets, pointers, orders and masks against the model.
#include <cmath>

#include "../support/harness.hpp"

namespace {

template <class T>
void try_offsets(const device& dev, dice& roll) {
  const ints lengths = model::random_lengths(roll);
  const ints offsets = model::offsets(lengths);
  const auto given = upload<T>(dev, lengths);
  static_assert(std::is_same_v<typename decltype(jagged::lengths_to_offsets(dev, given))::value_type, T>);
  const i64 stride = 1 + roll(2);
  const i64 multiple = roll.pick({2, 16});
  ints rounded = lengths;
  ints ids;
  for (i64 b = 0; b < len(lengths); ++b) {
    while (nth(rounded, b) % multiple != 0) ++nth(rounded, b);
    ids.resize(static_cast<std::size_t>(nth(offsets, b + 1)), b);
  }
  const auto both = [&](const ints& want, const auto& call) { require_both_forms<T>(dev, want, call, stride); };
  both(offsets, [&](auto... out) { return jagged::lengths_to_offsets(dev, given, out...); });
  both(model::offsets(rounded), [&](auto... out) { return jagged::lengths_to_offsets(dev, given, out..., multiple); });
  both(model::sliced(offsets, 0, -1), [&](auto... out) { return jagged::accumulate_sizes(dev, given, out...); });
  both(lengths, [&](auto... out) {
    return jagged::offsets_to_lengths(dev, upload<T>(dev, model::offsets(lengths, 4)), out...);
  });
  both(offsets,
       [&](auto... out) { return jagged::row_ids_to_offsets(dev, upload<T>(dev, ids), len(lengths), out...); });
}

}  // namespace

TEST_CASE("lengths, offsets and row ids convert in every integer type") {
  for_seeds(40, try_offsets<i64>);
  for_seeds(40, try_offsets<std::int32_t>);
  for_seeds(20, try_offsets<std::uint32_t>);
  for_seeds(20, try_offsets<std::size_t>);
}

TEST_CASE("pointers and batch sizes match the model for unsorted sizes") {
  for_seeds(100, [](const device& dev, dice& roll) {
    const ints sizes = model::random_lengths(roll);
    const ints above = model::count_above(sizes);
    nested by_size(2);
    nested by_step(2);
    for (i64 i = 0; i < len(sizes); ++i) {
      for (i64 j = 0; j < nth(sizes, i); ++j) by_size[0].push_back(i), by_size[1].push_back(j);
    }
    for (i64 t = 0; t < len(above); ++t) {
      for (i64 b = 0; b < len(sizes); ++b) {
        if (nth(sizes, b) > t) by_step[0].push_back(t), by_step[1].push_back(b);
      }
    }
    by_size.push_back(above);
    by_step.push_back(above);
    const auto try_both = [&](const nested& want, const auto& call) {
      const auto [first, second, third] = call();
      REQUIRE(nested{fetch(dev, first), fetch(dev, second), fetch(dev, third)} == want);
      guarded<std::int32_t> a(dev, len(want[0]));
      guarded<i64> b(dev, len(want[1]), 2);
      guarded<std::int32_t> c(dev, len(want[2]));
      call(a.out(), b.out(), c.out());
      REQUIRE(nested{a.read(), b.read(), c.read()} == want);
    };
    try_both(by_size, [&](auto... out) { return jagged::batch_sizes_to_ptr(dev, sizes, out...); });
    try_both(by_step, [&](auto... out) { return jagged::token_sizes_to_ptr(dev, sizes, out...); });
    require_both_forms(dev, above, [&](auto... out) { return jagged::token_sizes_to_batch_sizes(dev, sizes, out...); });
    require_both_forms(dev, above, [&](auto... out) { return jagged::batch_sizes_to_token_sizes(dev, sizes, out...); });
    guarded with_empties(dev, len(sizes));
    jagged::batch_sizes_to_token_sizes(dev, above, with_empties.out());
    ints falling = sizes;
    std::sort(falling.rbegin(), falling.rend());
    require_equal(with_empties.read(), falling);
  });
}

TEST_CASE("sorts and groupings are stable") {
  for_seeds(100, [](const device& dev, dice& roll) {
    ints sizes = model::random_lengths(roll);
    const ints keys = sizes;
    const i64 scale = roll.pick<i64>({1, 1, 4099, i64{1} << 45});
    for (i64& n : sizes) n *= scale;
    const ints order = model::by_falling_length(sizes);
    const auto sorting = jagged::sizes_to_sorting_indices(dev, upload(dev, sizes));
    require_equal(fetch(dev, sorting.sorted_indices), order);
    require_equal(fetch(dev, sorting.unsorted_indices), model::inverse(order));
    require_both_forms<std::int32_t>(dev, model::inverse(order),
                                     [&](auto... out) { return jagged::invert_permutation(dev, order, out...); });

    const i64 spare = roll(3);
    nested groups = filled<ints>(keys.empty() ? spare : model::longest(keys) + 1 + spare);
    for (i64 i = 0; i < len(keys); ++i) nth(groups, nth(keys, i)).push_back(i);
    const ints offsets = model::offsets(model::lengths_of(groups));
    const ints grouped = model::arranged(groups, model::catted(model::lengths_of(groups)), len(keys));
    guarded<std::int32_t> sorted(dev, len(keys), 2);
    guarded<std::uint32_t> starts(dev, len(offsets), 2);
    jagged::scatter_index_to_ptr(dev, upload<std::int32_t>(dev, keys), len(groups), sorted.out(), starts.out());
    require_equal(sorted.read(), grouped);
    require_equal(starts.read(), offsets);
    const auto inferred = jagged::scatter_index_to_ptr(dev, keys);
    require_equal(fetch(dev, inferred.sorted_indices), grouped);
    require_equal(fetch(dev, inferred.offsets), model::sliced(offsets, 0, len(offsets) - spare));
  });
}

TEST_CASE("masks convert both ways, in either alignment") {
  for_seeds(100, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 width = model::longest(lengths) + roll.pick({0, 2, len(lengths) < 9 ? 5000 : 0});
    const auto side = roll.pick({jagged::align::front, jagged::align::back});
    const nested cells = model::padded(lengths, width, side == jagged::align::back);
    const ints used = model::arranged(cells, cells, len(lengths) * width);
    const auto with_values = [&](i64 on, i64 off) {
      ints out = used;
      for (i64& cell : out) cell = cell < 0 ? off : on;
      return out;
    };
    const auto mask = jagged::lengths_to_mask(dev, lengths, width, side);
    require_equal(fetch(dev, mask), with_values(1, 0));
    require_equal(fetch(dev, jagged::lengths_to_mask<double>(dev, lengths, width, side, -2, -1e9)),
                  with_values(-2, -1'000'000'000));
    guarded<std::int16_t> out(dev, len(used), 1 + roll(2));
    jagged::lengths_to_mask(dev, lengths, jagged::reshape(out.out(), {len(lengths), width}), side, -300, 9);
    require_equal(out.read(), with_values(-300, 9));

    const auto additive = jagged::lengths_to_mask(dev, lengths, width, side, 0.0F, -INFINITY);
    require_equal(fetch(dev, jagged::mask_to_lengths(dev, additive, side, -INFINITY)), lengths);
    REQUIRE(jagged::padded_from_mask(dev, jagged::read_back(additive), side, -INFINITY).total() == model::sum(lengths));
    require_both_forms<std::int32_t>(dev, lengths,
                                     [&](auto... to) { return jagged::mask_to_lengths(dev, mask, to..., side); });
    for (const auto& pad : {jagged::padded_from_mask(dev, jagged::read_back(mask), side),
                            jagged::padded_from_mask(dev, jagged::with_total(mask, model::sum(lengths)), side)}) {
      require_equal(fetch(dev, jagged::gather_indices(dev, pad, pad)), used);
    }
  });
}

TEST_CASE("bad sizes are refused by name, and the output is untouched") {
  on_each_device([](const device& dev) {
    guarded<std::int32_t> three(dev, 3);
    guarded<std::int32_t> two(dev, 2);
    const auto out = three.out();
    const auto bad = [&](const ints& values) { return upload<std::int32_t>(dev, values); };
    require_error(dev, "lengths[1] is -2, below the minimum 0", [&] {
      jagged::lengths_to_offsets(dev, bad({1, -2}), out);
    });
    require_error(dev, "lengths[1] brings the total to 2147483648", [&] {
      jagged::lengths_to_offsets(dev, bad({INT32_MAX, 1}), out);
    });
    require_error(dev, "use int64", [&] { jagged::lengths_to_offsets(dev, bad({INT32_MAX, 0}), out, 2); });
    require_error(dev, "lengths[0]", [&] {
      (void)jagged::accumulate_sizes(dev, upload(dev, {INT64_MAX, INT64_MAX, 2}));
    });
    require_error(dev, "multiple is 0", [&] { jagged::lengths_to_offsets(dev, bad({1, 2}), out, 0); });
    require_error(dev, "offsets[2] is 2, below the entry before it, 3", [&] {
      jagged::offsets_to_lengths(dev, bad({0, 3, 2, 5}), out);
    });
    require_error(dev, "use int64", [&] { jagged::offsets_to_lengths(dev, ints{0, 1, 2, i64{1} << 33}, out); });
    require_error(dev, "offsets is empty", [&] { (void)jagged::offsets_to_lengths(dev, ints{}); });
    require_error(dev, "row_ids[1] is 0, below", [&] { jagged::row_ids_to_offsets(dev, bad({1, 0}), 2, out); });
    require_error(dev, "row_ids[1] is 2, above the limit 1", [&] {
      jagged::row_ids_to_offsets(dev, bad({1, 2}), 2, out);
    });
    require_error(dev, "permutation[2] is 1, as is entry 0", [&] {
      jagged::invert_permutation(dev, bad({1, 0, 1}), out);
    });
    require_error(dev, "permutation[1] is 3, outside", [&] { jagged::invert_permutation(dev, bad({1, 3, 0}), out); });
    require_error(dev, "keys[1] is 2, outside the range [0, 2)", [&] {
      jagged::scatter_index_to_ptr(dev, bad({0, 2}), 2, two.out(), out);
    });
    require_error(dev, "keys[0] is -1", [&] { (void)jagged::scatter_index_to_ptr(dev, ints{-1}); });
    require_error(dev, "addressable", [&] { (void)jagged::scatter_index_to_ptr(dev, ints{INT64_MAX}); });
    require_error(dev, "sizes[0] is -1", [&] { (void)jagged::sizes_to_sorting_indices(dev, bad({-1, 2})); });
    require_error(dev, "out has size 3, but 4", [&] { jagged::token_sizes_to_batch_sizes(dev, ints{4}, out); });
    require_error(dev, "overlaps", [&] { jagged::accumulate_sizes(dev, out, out); });
    require_error(dev, "above the width 3", [&] { jagged::lengths_to_mask(dev, ints{4}, jagged::unsqueeze(out, 0)); });
    const auto cells = bad({1, 1, 0, 1, 0, 1});
    require_error(dev, "mask[1] has a hole", [&] {
      jagged::mask_to_lengths(dev, jagged::reshape(cells.view(), {2, 3}), two.out());
    });
    require_error(dev, "mask[0] has a hole", [&] {
      jagged::mask_to_lengths(dev, jagged::reshape(cells.view(), {2, 3}), two.out(), jagged::align::back);
    });
    REQUIRE(three.untouched());
    REQUIRE(two.untouched());
  });
}

TEST_CASE("a hole is found at the seams between the parts of a long mask") {
  on_each_device([](const device& dev) {
    for (const i64 hole : {0, 7, 8, 4095, 4096, 4098}) {
      ints cells = filled<i64>(4100, 1);
      nth(cells, hole) = 0;
      const auto mask = upload(dev, cells);
      require_error(dev, "column " + std::to_string(hole) + " of",
                    [&] { (void)jagged::mask_to_lengths(dev, jagged::unsqueeze(mask.view(), 0)); });
    }
  });
}
