// The ragged products against their definitions.
#include "../support/attention_helpers.hpp"

TEST_CASE("sum_outer_products keeps its bound at any length") {
  constexpr i64 run = jagged::detail::tuning::float_run;
  on_each_device([](const device& dev) {
    const ints lengths{run, 0, run + 1, 1'000'000, 5, 2 * run};
    const auto layout = jagged::catted_from_lengths(dev, lengths);
    const float a[] = {0.1F, -0.7F}, b[] = {1, 0.3F, 1e30F};
    const auto got = jagged::sum_outer_products(dev, layout.over(jagged::view(a, {layout.total(), 2}, {0, 1})),
                                                layout.over(jagged::view(b, {layout.total(), 3}, {0, 1})));
    for (i64 i = 0; i < 6 * len(lengths); ++i) {
      const long double want = static_cast<long double>(nth(lengths, i / 6)) * a[i / 3 % 2] * b[i % 3];
      REQUIRE(std::abs(got.data()[i] - want) <= 64 * 0x1p-23L * std::abs(want));
    }

    // Whole tiles and partial ones. These sums are exact.
    const i64 n = run + 50, size = 130;
    std::vector<float> x = filled<float>(n + size);
    for (i64 i = 0; i < n + size; ++i) nth(x, i) = static_cast<float>(i % 7);
    const auto rows = jagged::catted_from_lengths(dev, {n}).over(jagged::view(x.data(), {n, size}, {1, 1}));
    i64 by_phase[7][7] = {};
    for (i64 t = 0; t < n * 49; ++t) by_phase[t % 7][t / 7 % 7] += (t / 49 + t) % 7 * ((t / 49 + t / 7) % 7);
    ints want;
    for (i64 i = 0; i < size * size; ++i) want.push_back(by_phase[i / size % 7][i % size % 7]);
    require_equal(cast<i64>(jagged::sum_outer_products(dev, rows, rows)), want);
  });
}

TEST_CASE("the products match the model") {
  jagged::nested_batch<jagged::nested<2>, float> inner;
  for_seeds(140, [&](const device& dev, dice& roll) {
    const i64 left = roll.pick({0, 1, 5, 16, 33, 140}), right = roll.pick({0, 1, 7, 32, 130});
    ints lengths = filled(roll(5)), others = lengths;
    for (i64& n : lengths) n = roll.pick<i64>({0, 1, roll(20), roll(70), left * right < 200 ? 400 : 2});
    for (i64& n : others) n = roll.pick<i64>({0, 1, roll(20), roll(70)});
    const auto x = waves(model::sum(lengths), 1, left, 1), z = waves(model::sum(others), 1, left, 3);
    const auto y = waves(right, 1, model::sum(lengths), 2);
    const auto layout = jagged::catted_from_lengths(dev, lengths);
    const auto a = layout.over(jagged::select(x.view(), 1, 0));
    const auto outer =
        jagged::sum_outer_products(dev, a, layout.over(jagged::transpose(jagged::select(y.view(), 1, 0), {1, 0})));
    jagged::inner_products(dev, a, jagged::catted_from_lengths(dev, others).over(jagged::select(z.view(), 1, 0)),
                           inner);
    reals want_outer, want_inner;
    ints leaves;
    for (i64 b = 0, row = 0, other = 0; b < len(lengths); row += nth(lengths, b), other += nth(others, b++)) {
      for (i64 i = 0; i < left * right; ++i) {
        want_outer.push_back(0);
        for (i64 t = row; t < row + nth(lengths, b); ++t) want_outer.back() += x(t, 0, i / right) * y(i % right, 0, t);
      }
      for (i64 t = row; t < row + nth(lengths, b); ++t) {
        leaves.push_back(nth(others, b));
        for (i64 u = other; u < other + nth(others, b); ++u) {
          want_inner.push_back(0);
          for (i64 i = 0; i < left; ++i) want_inner.back() += x(t, 0, i) * z(u, 0, i);
        }
      }
    }
    require_close(cast<long double>(outer), want_outer, 1e-4);
    require_close(cast<long double>(inner.values()), want_inner, 1e-4);
    require_equal(fetch(dev, jagged::lengths_of(dev, inner.layout().level(0))), lengths);
    require_equal(fetch(dev, jagged::lengths_of(dev, inner.leaves().layout())), leaves);
  });
}

TEST_CASE("mismatched products are refused, and leave their output as it was") {
  const device dev;
  const std::vector<float> x{1, 2, 3, 4, 5, 6};
  const auto two = jagged::catted_from_lengths(dev, {2, 1});
  const auto a = two.over(jagged::view(x.data(), 3, 2));
  auto out = jagged::inner_products(dev, a, a);
  require_error(dev, "axis 1 has extent 1, but 2",
                [&] { jagged::inner_products(dev, a, two.over(jagged::view(x.data(), 3, 1)), out); });
  const auto huge =
      jagged::catted_from_lengths(dev, {i64{1} << 40}).over(jagged::view(x.data(), {i64{1} << 40, 2}, {0, 1}));
  require_error(dev, "pairs", [&] { jagged::inner_products(dev, huge, huge, out); });
  require_error(dev, "b has size 1, but 2", [&] { (void)jagged::sum_outer_products(dev, a, huge); });
  require_equal(cast<i64>(out.values()), {5, 11, 11, 25, 61});
  require_close(cast<long double>(jagged::softmax(dev, out.leaves())), {0.00247L, 0.99753L, 0, 1, 1}, 1e-5);
}
