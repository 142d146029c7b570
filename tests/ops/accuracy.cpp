// Inputs on which a careless kernel is wrong, although it passes on numbers near 0.
#include "../support/numbers.hpp"

namespace {

/// Each value `columns` times over.
auto as_rows(const device& dev, const std::vector<float>& values, i64 columns) {
  std::vector<float> cells;
  for (const float value : values) cells.insert(cells.end(), static_cast<std::size_t>(columns), value);
  return jagged::to_device(dev, jagged::view(cells.data(), len(values), columns));
}

}  // namespace

TEST_CASE("variance is accurate however far from 0 the elements are") {
  for_seeds(42, [](const device& dev, dice& roll) {
    std::vector<float> values{1e7F, 1e7F + 1, 1e7F + 2};
    const i64 n = roll.pick({2000, 9, 20'000});
    const auto center = static_cast<float>(roll.pick({100'000, -3000, 8'000'000}));
    for (i64 t = 0; t < n; ++t) values.push_back(center + 2 * static_cast<float>(t) / static_cast<float>(n));
    if (roll(3) == 0) values[3] = 0;  // an outlier in the place that the shift is taken from
    const i64 columns = roll.pick({1, 3, 20});
    const auto x = as_rows(dev, values, columns);
    const auto got = fetch<long double>(
        dev, jagged::reduce(dev, jagged::catted_from_lengths(dev, ints{3, n}).over(x), jagged::variance{}));
    const reals rest(values.begin() + 3, values.end());
    const long double mean = model::total(rest) / static_cast<long double>(n);
    long double want = 0;
    for (const long double value : rest) want += (value - mean) * (value - mean) / static_cast<long double>(n);
    require_close({got.front() * 1.5L, got.back() / want}, {1, 1}, 1e-6);
  });
}

TEST_CASE("a running sum stays within 8 epsilon at any length, and on the CPU never falls") {
  for_seeds(42, [](const device& dev, dice& roll) {
    const i64 columns = roll.pick({1, 1, 3, 20});
    std::vector<float> values = filled<float>((on_cpu ? 60'000 : 9000) / columns + roll(99));
    const bool even = roll(3) == 0;
    for (float& value : values) value = even ? 0.1F : std::exp(-static_cast<float>(roll(3000)) / 100);
    const auto x = as_rows(dev, values, columns);
    const ints lengths{len(values)};
    const auto got = fetch<float>(
        dev, roll(3) == 0
                 ? jagged::inclusive_scan(dev, jagged::packed_from_lengths(dev, lengths).over(x), jagged::sum{})
                 : jagged::inclusive_scan(dev, jagged::catted_from_lengths(dev, lengths).over(x), jagged::sum{}));
    long double exact = 0;
    for (i64 i = 0; i < len(got); ++i) {
      if (i % columns == 0) exact += nth(values, i / columns);
      if (!close(nth(got, i), exact, 8 * std::numeric_limits<float>::epsilon() * exact))
        FAIL("entry " << i << " is " << nth(got, i) << ", not " << exact);
      if (on_cpu && i >= columns && nth(got, i) < nth(got, i - columns)) FAIL("it falls at entry " << i);
    }
  });
}

TEST_CASE("softmax meets its bound far from the maximum") {
  on_each_device([](const device& dev) {
    std::vector<float> values(300);
    for (i64 t = 0; t < 300; ++t) nth(values, t) = 3.3F - 0.27F * static_cast<float>(t);
    const auto x = as_rows(dev, values, 1);
    const auto got = fetch<long double>(dev, jagged::softmax(dev, jagged::catted_from_lengths(dev, ints{300}).over(x)));
    const reals exact = cast<long double>(values);
    for (std::size_t t = 0; t < exact.size(); ++t) {
      require_close({got[t] / std::exp(exact[t] - model::logsumexp(exact))}, {1},
                    (16 + exact[0] - exact[t]) * std::numeric_limits<float>::epsilon());
    }
  });
}

TEST_CASE("an output that is wider than the input is accumulated in the wider type") {
  on_each_device([](const device& dev) {
    const auto x = jagged::to_device(dev, std::vector<float>{16'777'216, 1, 1, 3e38F, 3e38F});
    auto sums = jagged::make_buffer<double>(dev, 2);
    jagged::reduce(dev, jagged::catted_from_lengths(dev, ints{3, 2}).over(x), sums, jagged::sum{});
    REQUIRE(fetch<double>(dev, sums) == std::vector<double>{16'777'218, 2.0 * 3e38F});
  });
}

TEST_CASE("softmax in place and logsumexp hold at any width and length, beside masked and infinite columns") {
  for_seeds(84, [](const device& dev, dice& roll) {
    const i64 columns = roll.pick<i64>({1, 2, 3, 1 + roll(40), 16 + roll(40)});
    const ints lengths{roll(3) == 0 ? 250 + roll(4200 / columns) : 40 + roll(40), 20 + roll(20), 1 + roll(20), 1};
    const bool packed = roll(2) == 0;
    const auto row_of = [&](i64 b, i64 t) {
      i64 row = packed ? b : t;
      for (i64 other = 0; other < len(lengths); ++other)
        row += packed ? std::min(t, nth(lengths, other)) : other < b ? nth(lengths, other) : 0;
      return row;
    };
    std::vector<float> values = filled<float>(model::sum(lengths) * columns);
    for (float& value : values) value = roll(9) == 0 ? -HUGE_VALF : static_cast<float>(roll(2000)) / 100 + 500;
    for (i64 t = 0; t < lengths[0] - 3; ++t) nth(values, row_of(0, t) * columns) = -HUGE_VALF;
    nth(values, roll(len(values))) = roll.pick({510.0F, HUGE_VALF, std::nanf("")});
    auto x = jagged::to_device(dev, jagged::view(values.data(), model::sum(lengths), columns));
    reals totals;
    const auto compute = [&](const auto& layout) {
      totals = fetch<long double>(dev, jagged::reduce(dev, layout.over(x), jagged::logsumexp{}));
      jagged::softmax(dev, layout.over(x), x);
    };
    packed ? compute(jagged::packed_from_lengths(dev, lengths)) : compute(jagged::catted_from_lengths(dev, lengths));
    const auto shares = fetch<long double>(dev, x);
    for (i64 i = 0; i < len(totals); ++i) {
      const auto at = [&](i64 t) { return row_of(i / columns, t) * columns + i % columns; };
      reals column;
      for (i64 t = 0; t < nth(lengths, i / columns); ++t) column.push_back(nth(values, at(t)));
      const long double total = model::logsumexp(column);
      const long double e = model::roundings<float>(column);
      if (!close(nth(totals, i), total, 8 * std::numeric_limits<float>::epsilon() * 520)) FAIL("total " << i);
      for (i64 t = 0; t < len(column); ++t) {
        const long double want = std::isfinite(total) ? std::exp(nth(column, t) - total) : not_a_number;
        if (!close(nth(shares, at(t)), want, e * want)) FAIL(nth(shares, at(t)) << " is not " << want);
      }
    }
  });
}
