// Selecting, slicing and windowing against the model, from every layout, and then using the result as any layout.
#include "../support/random_batches.hpp"

namespace {

/// Checks that `picked` has the rows `want`: by its index array, by a copy to any layout, and by a reduction.
template <class Layout>
void require_selection(const device& dev, dice& roll, const Layout& picked, const nested& want, i64 row_count) {
  const ints lengths = model::lengths_of(want);
  require_equal(fetch(dev, jagged::lengths_of(dev, picked)), lengths);
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  require_equal(fetch(dev, jagged::gather_indices(dev, picked, cat)), model::flattened(want));

  const i64 width = roll.pick({1, 1, 3, 16});
  const auto values = upload<std::uint32_t>(dev, model::iota(row_count * width));
  const auto from = picked.over(view<const std::uint32_t, 3>(values.data(), {row_count, 1, width}));
  const bool reverses = roll(2) == 0;
  batch_elements<std::uint32_t> elements;
  ints sums;
  for (const ints& rows : want) {
    elements.emplace_back();
    for (const i64 row : reverses ? model::reversed(rows) : rows) {
      for (i64 c = 0; c < width; ++c) elements.back().push_back(static_cast<std::uint32_t>(row * width + c));
    }
    for (i64 c = 0; c < width; ++c) sums.push_back((model::sum(rows) * width + len(rows) * c) & UINT32_MAX);
  }
  const auto to = poisoned_batch<std::uint32_t>(dev, roll, {roll(batch_kinds), lengths, 1, width, false});
  std::visit(
      [&](const auto& b) { reverses ? jagged::copy(dev, from, b, jagged::reverse{}) : jagged::copy(dev, from, b); },
      to.any);
  require_equal(fetch<std::uint32_t>(dev, to.memory), memory_after(to, elements));
  require_equal(fetch(dev, jagged::reduce(dev, from, jagged::sum{})), sums);
}

}  // namespace

TEST_CASE("selections and slices match the model, also of one another") {
  for_seeds(280, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    with_random_layout(dev, roll, lengths, [&](const auto& p) {
      ints indices = filled(roll(2 * len(lengths) + 2));
      nested want;
      for (i64& b : indices) {
        b = roll(len(lengths) + 1) - 1;
        want.push_back(b < 0 ? ints{} : nth(p.rows, b));
      }
      const auto on_device = upload(dev, indices);
      const i64 total = model::sum(model::lengths_of(want));
      const i64 way = roll(4);
      auto picked = way == 0   ? jagged::select_sequences(dev, p.layout, indices)
                    : way == 1 ? jagged::select_sequences(dev, p.layout, on_device)
                    : way == 2 ? jagged::select_sequences(dev, p.layout, jagged::read_back(on_device))
                               : jagged::select_sequences(dev, p.layout, jagged::with_total(on_device, total));
      REQUIRE((picked.total() == total || (!on_cpu && way < 3 && picked.total() > total)));
      require_selection(dev, roll, picked, want, p.row_count);

      ints begins, ends;
      for (ints& rows : want) {
        begins.push_back(roll(2 * len(rows) + 5) - len(rows) - 2);
        ends.push_back(roll(8) == 0 ? INT64_MAX : roll(2 * len(rows) + 5) - len(rows) - 2);
        rows = model::sliced(rows, begins.back(), ends.back());
      }
      roll(2) == 0 ? jagged::slice_sequences(dev, picked, begins, ends, picked)
                   : jagged::slice_sequences(dev, picked, upload<std::int32_t>(dev, begins), ends, picked);
      require_selection(dev, roll, picked, want, p.row_count);

      const i64 begin = roll(len(want) + 1);
      const i64 end = begin + roll(len(want) - begin + 1);
      jagged::select_sequences(dev, picked, begin, end, picked);
      require_selection(dev, roll, picked, {from_nth(want, begin), from_nth(want, end)}, p.row_count);
    });
  });
}

TEST_CASE("windows match the model") {
  for_seeds(210, [](const device& dev, dice& roll) {
    with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& p) {
      const i64 size = roll.pick<i64>({1, 2, 5, 16, INT64_MAX});
      const i64 stride = roll.pick<i64>({1, 2, 5, 16, 20, INT64_MAX});
      nested want;
      ints counts;
      for (const ints& rows : p.rows) {
        counts.push_back(0);
        for (i64 first = 0, end = 0; first < len(rows) && end < len(rows); first += std::min(stride, len(rows))) {
          end = first + std::min(size, len(rows) - first);
          want.emplace_back(from_nth(rows, first), from_nth(rows, end));
          ++counts.back();
        }
      }
      CAPTURE(size, stride);
      const auto windows = jagged::window_sequences(dev, p.layout, size, stride);
      require_equal(fetch(dev, jagged::lengths_of(dev, windows.by_sequence)), counts);
      REQUIRE((windows.layout.count() == len(want) || (!on_cpu && windows.layout.count() > len(want))));
      want.resize(static_cast<std::size_t>(windows.layout.count()));
      require_selection(dev, roll, windows.layout, want, p.row_count);
    });
  });
}

TEST_CASE("a slice can be written to, but a selection that repeats cannot") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{3, 2});
    const auto values = upload(dev, {1, 2, 3, 4});
    guarded out(dev, 5);
    const auto twice = jagged::select_sequences(dev, cat, ints{1, 1});
    require_error(dev, "only a source may overlap", [&] {
      jagged::copy(dev, jagged::catted_from_lengths(dev, twice).over(values), twice.over(out.out()));
    });
    REQUIRE(out.untouched());
    const auto tails = jagged::slice_sequences(dev, cat, ints{1, -1}, std::vector<std::size_t>(2, SIZE_MAX));
    jagged::copy(dev, jagged::catted_from_lengths(dev, tails).over(values), tails.over(out.out()));
    REQUIRE(out.read() == ints{poison, 1, 2, poison, 3});
  });
}

TEST_CASE("bad selections are refused") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{3, 2});
    const auto indices = upload(dev, {0, 2});
    const auto zeros = upload(dev, {0, 0});
    auto out = jagged::select_sequences(dev, cat, ints{1});
    require_error(dev, "indices[0] is -2, outside the range [0, 2)",
                  [&] { jagged::select_sequences(dev, cat, ints{-2}, out); });
    require_error(dev, "end is 3, above the limit 2", [&] { jagged::select_sequences(dev, cat, 1, 3, out); });
    require_error(dev, "ends has size 1, but 2 is needed", [&] {
      jagged::slice_sequences(dev, cat, ints{0, 0}, ints{1}, out);
    });
    REQUIRE(fetch(dev, out.starts()) == ints{3});
    require_error(dev, "indices[1] is 2", [&] { jagged::select_sequences(dev, cat, indices, out); });
    require_error(dev, "above the limit 5",
                  [&] { jagged::select_sequences(dev, cat, jagged::with_capacity(zeros, 5), out); });
    require_error(dev, "size is 0", [&] { (void)jagged::window_sequences(dev, cat, 0, 1); });
    require_error(dev, "stride is 0", [&] { (void)jagged::window_sequences(dev, cat, 1, 0); });
  });
}
