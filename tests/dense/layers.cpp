// Products, convolution, pools and batch norm against plain loops, on views of any strides.
#include <jagged/dense.hpp>

#include "../support/call_table.hpp"
#include "../support/numbers.hpp"
#include "../support/tensors.hpp"

namespace dense = jagged::dense;

namespace {

using floats = std::vector<float>;
template <int Rank>
using tensor = random_tensor<float, Rank>;

/// Small whole numbers, whose products and sums are exact in any order.
float whole(i64 place) { return static_cast<float>(place * 37 % 101 % 9 - 4); }

floats products(const floats& a, const floats& b, i64 batches, i64 rows, i64 depth, i64 columns) {
  floats out = filled<float>(batches * rows * columns);
  for (i64 i = 0; i < len(out); ++i) {
    const float* const left = a.data() + i / columns * depth;
    const float* const right = b.data() + i / columns / rows * depth * columns;
    for (i64 k = 0; k < depth; ++k) nth(out, i) += left[k] * right[k * columns + i % columns];
  }
  return out;
}

}  // namespace

TEST_CASE("matmul contracts any axes, with any strides") {
  for_seeds(200, [](const device& dev, dice& roll) {
    ints s = random_shape(roll, 5);
    if (roll(40) == 0) s = {1, 200, 1, 2, 490};
    const tensor<4> a(dev, roll, {s[0], s[1], s[2], s[3]}, whole);
    const tensor<3> b(dev, roll, {s[0], s[3], s[4]}, whole);
    const tensor<4> out(dev, roll, {s[0], s[1], s[2], s[4]});
    const floats want = products(a.read(), b.read(), s[0], s[1] * s[2], s[3], s[4]);
    dense::matmul(dev, a.v, b.v, out.v);
    require_equal(out.read(), want);
    require_equal(cast<float>(dense::matmul(dev, a.v, b.v)), want);

    const tensor<3> c(dev, roll, {s[2], s[3], s[4]}, whole);
    const tensor<3> twice(dev, roll, {s[0], s[1], s[4]});
    dense::matmul<2>(dev, a.v, c.v, twice.v);
    require_equal(twice.read(), products(a.read(), c.read(), 1, s[0] * s[1], s[2] * s[3], s[4]));

    const tensor<1> v(dev, roll, {s[0]}, whole);
    require_equal(cast<float>(dense::outer(dev, v.v, c.v)), products(v.read(), c.read(), 1, s[0], 1, product(c.shape)));
    require_equal(cast<float>(dense::matmul(dev, v.v, v.v)), products(v.read(), v.read(), 1, 1, s[0], 1));
  });
}

TEST_CASE("a product has the same bits on any threads") {
  dice roll(3);
  const device serial;
  const tensor<2> a(serial, roll, {210, 19}, numbers<float>(1)), b(serial, roll, {19, 37}, numbers<float>(2));
  const floats want = cast<float>(dense::matmul(serial, a.v, b.v));
  on_each_device([&](const device& dev) { require_equal(cast<float>(dense::matmul(dev, a.v, b.v)), want); });
}

TEST_CASE("matmul_sequences multiplies each sequence by its own matrix") {
  for_seeds(60, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 depth = roll(4), columns = 1 + roll(3);
    const tensor<3> matrices(dev, roll, {len(lengths), depth, columns}, whole);
    const floats factors = matrices.read();
    const auto run = [&](const auto& from, const auto& to) {
      const tensor<2> x(dev, roll, {from.row_count, depth}, whole);
      const floats rows = x.read();
      floats got = filled<float>(to.row_count * columns, poison), want = got;
      const auto out = jagged::view(got.data(), to.row_count, columns);
      if constexpr (std::is_same_v<decltype(to.layout), jagged::padded<>>) {
        std::fill(want.begin(), want.end(), 5);
        dense::matmul_sequences(dev, from.layout.over(x.v), matrices.v,
                                to.layout.over(jagged::reshape(out, {len(lengths), to.layout.width(), columns}), 5));
      } else {
        dense::matmul_sequences(dev, from.layout.over(x.v), matrices.v, to.layout.over(out));
      }
      for (i64 b = 0; b < len(lengths); ++b) {
        for (i64 i = 0; i < nth(lengths, b) * columns; ++i) {
          float& total = nth(want, nth(nth(to.rows, b), i / columns) * columns + i % columns) = 0;
          for (i64 k = 0; k < depth; ++k) {
            total += nth(rows, nth(nth(from.rows, b), i / columns) * depth + k) *
                     nth(factors, (b * depth + k) * columns + i % columns);
          }
        }
      }
      require_equal(got, want);
    };
    run(random_catted(dev, roll, lengths), random_packed(dev, roll, lengths));
    run(random_packed(dev, roll, lengths), random_padded(dev, roll, lengths));
  });
}

TEST_CASE("matmul_sequences takes every layout") {
  using namespace call_table;
  // Every column of sequence b's matrix is row b of `trial::rows`.
  const auto matrices = [](const trial& t) {
    return view<const float, 3>(t.counting.data(), {t.count, t.width, t.width}, {t.width, 1, 0});
  };
  const auto products = [](const trial& t) {
    std::vector<reals> out;
    for (i64 c = 0; c < len(t.x); ++c) {
      out.emplace_back(nth(t.x, c).size());
      for (i64 first = c - c % t.width, k = first; k < first + t.width; ++k) {
        for (i64 i = 0; i < len(out.back()); ++i) nth(out.back(), i) += nth(nth(t.x, k), i) * k;
      }
    }
    return out;
  };
  line("matmul_sequences", products, {1, 5}).writes_or_gives([&](const trial& t, const auto& x, const auto&... out) {
    return dense::matmul_sequences(t.dev, lower(t, x), matrices(t), lower(t, out)...);
  });
}

TEST_CASE("conv2d matches the definition") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const i64 channels = roll(4), reach = roll(3) == 0 ? 1 : 3;
    const tensor<4> filters(dev, roll, {roll(5), 1 + roll(reach), 1 + roll(reach), channels}, whole);
    const tensor<4> x(dev, roll, {roll(3), 3 + roll(3), roll.pick({3, 4, 50}), channels}, whole);
    const dense::conv_options o{1 + roll(reach), 1 + roll(reach),     roll(reach),
                                roll(reach),     roll(2 * reach - 1), roll(2 * reach - 1)};
    const ints shape{x.shape[0], (x.shape[1] + o.pad_top + o.pad_bottom - filters.shape[1]) / o.stride_height + 1,
                     (x.shape[2] + o.pad_left + o.pad_right - filters.shape[2]) / o.stride_width + 1, filters.shape[0]};
    floats want = filled<float>(product(shape));
    for (i64 i = 0; i < len(want); ++i) {
      const ints p = unravel(i, shape);
      for (i64 k = 0; k < filters.shape[1] * filters.shape[2]; ++k) {
        const i64 dh = k / filters.shape[2], dw = k % filters.shape[2];
        const i64 h = p[1] * o.stride_height + dh - o.pad_top, w = p[2] * o.stride_width + dw - o.pad_left;
        if (h < 0 || h >= x.shape[1] || w < 0 || w >= x.shape[2]) continue;
        for (i64 c = 0; c < channels; ++c) nth(want, i) += x.v(p[0], h, w, c) * filters.v(p[3], dh, dw, c);
      }
    }
    const tensor<4> out(dev, roll, shape);
    dense::conv2d(dev, x.v, filters.v, out.v, o);
    require_equal(out.read(), want);
    require_equal(cast<float>(dense::conv2d(dev, x.v, filters.v, o)), want);
  });
}

TEST_CASE("pools match loops over their windows, and NaN propagates") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const i64 height = 1 + roll(3), width = 1 + roll(3);
    const ints small{roll(3), 1 + roll(3), roll(4), roll.pick({1, 3, 9})};
    const ints large{small[0], small[1] * height, small[2] * width, small[3]};
    const tensor<4> x(dev, roll, large, [](i64 i) { return i % 23 == 7 ? std::nanf("") : whole(i); });
    const tensor<4> gradient(dev, roll, small, whole);
    reals means, peaks, spread = filled<long double>(product(large));
    ints places;
    const auto cells = static_cast<long double>(height * width);
    for (i64 i = 0; i < product(small); ++i) {
      const ints p = unravel(i, small);
      reals window;
      ints where;
      for (i64 k = 0; k < height * width; ++k) {
        const i64 h = p[1] * height + k / width, w = p[2] * width + k % width;
        window.push_back(x.v(p[0], h, w, p[3]));
        where.push_back(h * large[2] + w);
        nth(spread, ravel({p[0], h, w, p[3]}, large)) = gradient.v(p[0], p[1], p[2], p[3]) / cells;
      }
      means.push_back(model::total(window) / cells);
      peaks.push_back(model::peak(window));
      places.push_back(nth(where, model::extreme(window, true)));
    }
    const tensor<4> out(dev, roll, small), back(dev, roll, large);
    const random_tensor<std::int32_t, 4> positions(dev, roll, small);
    dense::max_pool(dev, x.v, out.v, positions.v, height, width);
    require_close(cast<long double>(out.read()), peaks);
    require_equal(cast<i64>(positions.read()), places);
    require_equal(cast<i64>(dense::max_pool(dev, x.v, height, width).positions), places);
    require_close(cast<long double>(dense::average_pool(dev, x.v, height, width)), means, 1e-6L);
    dense::average_pool(dev, x.v, out.v, height, width);
    require_close(cast<long double>(out.read()), means, 1e-6L);
    dense::max_pool(dev, x.v, out.v, height, width);
    require_close(cast<long double>(out.read()), peaks);
    dense::average_pool_gradient(dev, gradient.v, back.v, height, width);
    require_close(cast<long double>(back.read()), spread, 1e-6L);
    require_close(cast<long double>(dense::average_pool_gradient(dev, gradient.v, height, width)), spread, 1e-6L);
  });
}

TEST_CASE("batch_norm matches the definition, far from zero too") {
  for_seeds(100, [](const device& dev, dice& roll) {
    const ints shape = random_shape(roll, 3);
    const i64 channels = shape[2];
    const auto count = static_cast<long double>(shape[0] * shape[1]);
    using doubles = random_tensor<double, 1>;
    const random_tensor<double, 3> x(dev, roll, shape, [](i64 i) { return 1e6 + numbers<double>(1)(i); });
    const doubles scale(dev, roll, {channels}, numbers<double>(2)), shift(dev, roll, {channels}, numbers<double>(3));
    const auto xs = x.read();
    reals means = filled<long double>(channels, 0 / count), variances = means, want;
    for (i64 i = 0; i < len(xs); ++i) nth(means, i % channels) += nth(xs, i) / count;
    const auto deviation = [&](i64 i) { return nth(xs, i) - nth(means, i % channels); };
    for (i64 i = 0; i < len(xs); ++i) nth(variances, i % channels) += deviation(i) * deviation(i) / count;
    for (i64 i = 0; i < len(xs); ++i) {
      const i64 c = i % channels;
      want.push_back(deviation(i) / std::sqrt(nth(variances, c) + 0.25L) * scale.v[c] + shift.v[c]);
    }
    const random_tensor<double, 3> out(dev, roll, shape);
    const doubles mean(dev, roll, {channels}), variance(dev, roll, {channels});
    dense::batch_norm(dev, x.v, scale.v, shift.v, out.v, mean.v, variance.v, 0.25);
    require_close(cast<long double>(out.read()), want, 1e-6L);
    require_close(cast<long double>(mean.read()), means, 1e-7L);
    require_close(cast<long double>(variance.read()), variances, 1e-7L);
    require_equal(cast<double>(dense::batch_norm(device{}, x.v, scale.v, shift.v, 0.25).values), out.read());
  });
}

TEST_CASE("a constant channel normalises to its shift, and pools to itself however large the window") {
  const device dev;
  const floats x(1000 * 1000, 1000.1F);
  const auto result = dense::batch_norm(dev, jagged::view(x.data(), 5000, 2), floats{1, 1}, floats{3, 3});
  require_equal(cast<float>(result.values), floats(10'000, 3));
  require_equal(cast<float>(result.variance), floats{0, 0});
  const auto pooled = dense::average_pool(dev, jagged::view(x.data(), 1, 1000, 1000, 1), 1000, 1000);
  REQUIRE(std::abs(*pooled.data() - 1000.1F) < 0.01F);
}

TEST_CASE("layer errors give both shapes, and nothing is written") {
  const device dev;
  dice roll(1);
  const floats values(48, 1);
  const auto m = jagged::view(values.data(), 2, 3);
  const auto image = jagged::view(values.data(), 1, 4, 6, 2);
  const tensor<2> out(dev, roll, {2, 3});
  const tensor<4> pixels(dev, roll, {1, 2, 2, 2});
  require_error(dev, "a has shape [2, 3], and b [2, 3]", [&] { dense::matmul(dev, m, m, out.v); });
  require_error(dev, "out has shape [2, 3], and the result [2, 2]", [&] {
    dense::matmul(dev, m, jagged::transpose(m, {1, 0}), out.v);
  });
  require_error(dev, "out overlaps", [&] { dense::matmul(dev, out.v, jagged::view(values.data(), 3, 3), out.v); });
  require_error(dev, "matrices has shape [1, 3, 2], and the batch and output need [1, 3, 3]", [&] {
    dense::matmul_sequences(dev, jagged::catted_from_lengths(dev, ints{2}).over(m),
                            jagged::view(values.data(), 1, 3, 2), out.v);
  });
  require_error(dev, "x has shape [1, 4, 6, 2], and the pool [0, 3]",
                [&] { dense::max_pool(dev, image, pixels.v, 0, 3); });
  require_error(dev, "and the pool [2, 4]", [&] { dense::average_pool(dev, image, pixels.v, 2, 4); });
  require_error(dev, "it must be [1, 1, 2, 2]", [&] { dense::average_pool_gradient(dev, image, pixels.v, 2, 1); });
  require_error(dev, "filters has shape [1, 5, 1, 2], and x [1, 4, 6, 2]",
                [&] { dense::conv2d(dev, image, jagged::view(values.data(), 1, 5, 1, 2), pixels.v); });
  require_error(dev, "stride_height is 0", [&] { dense::conv2d(dev, image, image, pixels.v, {0}); });
  require_error(dev, "scales has shape [48], and x [2, 3]", [&] { (void)dense::batch_norm(dev, m, values, values); });
  REQUIRE(out.untouched());
  REQUIRE(pixels.untouched());
}
