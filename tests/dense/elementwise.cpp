// Elementwise operations, sums and log_softmax against plain loops, on views of any strides.
#include <jagged/dense.hpp>

#include "../support/numbers.hpp"
#include "../support/tensors.hpp"

namespace dense = jagged::dense;

namespace {

template <class Range>
reals wide(const Range& values) {
  return cast<long double>(values);
}

template <class F>
reals each_of(const std::vector<float>& a, const std::vector<float>& b, const F& f) {
  reals out;
  for (i64 i = 0; i < len(a); ++i)
    out.push_back(f(static_cast<long double>(nth(a, i)), static_cast<long double>(nth(b, i))));
  return out;
}

}  // namespace

TEST_CASE("zip broadcasts, casts, and takes any strides") {
  for_seeds(300, [](const device& dev, dice& roll) {
    ints shape = random_shape(roll, 3);
    if (roll(8) == 0) shape = {2, roll.pick({3, 70}), 150};
    if (roll(16) == 0) shape = {2, 1, 5000};
    const ints narrow{roll(2) == 0 ? 1 : shape[1], roll(3) == 0 ? 1 : shape[2]};
    const random_tensor<double, 3> a(dev, roll, shape, numbers<double>(1));
    const random_tensor<double, 2> b(dev, roll, narrow, numbers<double>(2));
    const auto xs = a.read(), ys = b.read();
    std::vector<double> want;
    for (i64 i = 0; i < len(xs); ++i) {
      const ints index = unravel(i, shape);
      want.push_back(nth(xs, i) - nth(ys, ravel({index[1] % narrow[0], index[2] % narrow[1]}, narrow)));
    }
    const random_tensor<double, 3> out(dev, roll, shape);
    dense::minus(dev, a.v, b.v, out.v);
    require_equal(out.read(), want);
    require_equal(cast<double>(dense::minus(dev, a.v, b.v)), want);

    dense::scale(dev, out.v, 2, out.v);
    for (double& x : want) x *= 2;
    require_equal(out.read(), want);
    const random_tensor<float, 3> floats(dev, roll, shape);
    dense::map(dev, out.v, floats.v, [](const auto& x) { return x; });
    require_equal(floats.read(), cast<float>(want));
  });
}

TEST_CASE("each named operation matches the standard library") {
  const device dev;
  std::vector<float> x, y, p;
  for (i64 i = 0; i < 67; ++i) {
    x.push_back(numbers<float>(1)(i) / 3);
    y.push_back(i % 5 == 0 ? x.back() : numbers<float>(2)(i) / 3 + 0.01F);
    p.push_back(std::abs(x.back()) + 0.1F);
  }
  using real = long double;
  const auto unary = [](const auto& got, const std::vector<float>& in, real (*f)(real)) {
    require_close(wide(got), each_of(in, in, [&](real a, real) { return f(a); }), 1e-5L);
  };
  unary(dense::negate(dev, x), x, [](real a) { return -a; });
  unary(dense::sqrt(dev, p), p, std::sqrt);
  unary(dense::exp(dev, x), x, std::exp);
  unary(dense::log(dev, p), p, std::log);
  unary(dense::sin(dev, x), x, std::sin);
  unary(dense::cos(dev, x), x, std::cos);
  unary(dense::tan(dev, x), x, std::tan);
  unary(dense::atan(dev, x), x, std::atan);
  unary(dense::tanh(dev, x), x, std::tanh);
  unary(dense::sigmoid(dev, x), x, [](real a) { return 1 / (1 + std::exp(-a)); });
  unary(dense::relu(dev, x), x, [](real a) { return a > 0 ? a : 0; });
  unary(dense::lgamma(dev, p), p, std::lgamma);
  unary(dense::digamma(dev, p), p, [](real a) { return (std::lgamma(a + 1e-6L) - std::lgamma(a - 1e-6L)) / 2e-6L; });
  unary(dense::pow(dev, x, 2), x, [](real a) { return a * a; });
  unary(dense::divide(dev, 1, p), p, [](real a) { return 1 / a; });
  require_close(wide(dense::polygamma(dev, std::vector{1.0, 2.0}, 1)), {1.6449340668482264L, -2.4041138063191885L},
                1e-12L);

  const auto binary = [&](const auto& operation, const auto& f) {
    require_close(wide(operation(dev, x, y)), each_of(x, y, f), 1e-5L);
  };
  binary(dense::plus, std::plus<>());
  binary(dense::times, std::multiplies<>());
  binary(dense::relu_gradient, [](real a, real b) { return a > 0 ? b : 0; });
  binary(dense::equal, std::equal_to<>());
  binary(dense::not_equal, std::not_equal_to<>());
  binary(dense::less, std::less<>());
  binary(dense::less_equal, std::less_equal<>());
  binary(dense::greater, std::greater<>());
  binary(dense::greater_equal, std::greater_equal<>());
  require_close(wide(dense::if_then_else(dev, dense::less(dev, x, y), x, 9)),
                each_of(x, y, [](real a, real b) { return a < b ? a : 9; }));
  const std::vector<float> nans(9, std::nanf(""));
  require_close(wide(dense::relu(dev, nans)), wide(nans));
}

TEST_CASE("sqrt keeps infinity and NaN in vector code too") {
  const auto roots = [](float x) { return cast<float>(dense::sqrt(device{}, filled(19, x))); };
  require_equal(roots(INFINITY), filled(19, INFINITY));
  require_equal(roots(0), filled(19, 0.0F));
  for (const float x : {-1.0F, -INFINITY, NAN}) {
    for (const float root : roots(x)) REQUIRE(std::isnan(root));
  }
}

TEST_CASE("zeros and identity take the shape of a view") {
  const jagged::dims<1> shape{2};
  REQUIRE(cast<i64>(dense::zeros<float>(device{}, shape)) == ints{0, 0});
  REQUIRE(cast<i64>(dense::identity<float>(device{}, shape)) == ints{1, 0, 0, 1});
}

TEST_CASE("zeros, and the identity of a shape") {
  for_seeds(20, [](const device& dev, dice& roll) {
    const random_tensor<float, 4> out(dev, roll, {2, 3, 2, 3});
    std::vector<float> want(36);
    dense::zeros(dev, out.v);
    require_equal(out.read(), want);
    require_equal(cast<float>(dense::zeros<float>(dev, {4, 9})), want);
    for (i64 i = 0; i < 6; ++i) nth(want, 7 * i) = 1;
    dense::identity(dev, out.v);
    require_equal(out.read(), want);
    require_equal(cast<float>(dense::identity<float>(dev, {2, 3})), want);
  });
}

TEST_CASE("sums over any axes match a loop") {
  for_seeds(400, [](const device& dev, dice& roll) {
    const random_tensor<double, 4> x(dev, roll, random_shape(roll, 4), numbers<double>(3));
    ints order = model::iota(4);
    roll.shuffle(order);
    const int a = static_cast<int>(order[0]), b = static_cast<int>(order[1]);
    ints kept = x.shape;
    nth(kept, a) = nth(kept, b) = 1;
    reals want = filled<long double>(product(kept));
    const auto values = x.read();
    for (i64 i = 0; i < len(values); ++i) {
      ints index = unravel(i, x.shape);
      nth(index, a) = nth(index, b) = 0;
      nth(want, ravel(index, kept)) += nth(values, i);
    }
    const random_tensor<double, 4> same_rank(dev, roll, kept);
    const random_tensor<double, 2> dropped(
        dev, roll, {nth(kept, std::min(order[2], order[3])), nth(kept, std::max(order[2], order[3]))});
    dense::sum(dev, x.v, same_rank.v, {a, b});
    dense::sum(dev, x.v, dropped.v, {a, b});
    require_close(wide(same_rank.read()), want, 1e-9L);
    require_close(wide(dropped.read()), want, 1e-9L);
    REQUIRE(dense::sum(dev, x.v, {a, b}).shape() == dropped.v.shape());
    require_close(wide(dense::sum(dev, x.v, {b, a}, dense::keep_axes{})), want, 1e-9L);
    require_close(wide(dense::sum(dev, x.v, {3, 0, 2, 1})), {model::total(want)}, 1e-8L);
  });
}

TEST_CASE("log_softmax and its gradient match their definitions along any axis") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const ints shape = random_shape(roll, 3);
    const int axis = static_cast<int>(roll(3));
    const random_tensor<float, 3> x(dev, roll, shape, numbers<float>(4)), g(dev, roll, shape, numbers<float>(5));
    const auto xs = x.read(), gs = g.read();
    const auto line_of = [&](i64 i) {
      ints index = unravel(i, shape);
      nth(index, axis) = 0;
      return ravel(index, shape);
    };
    reals totals(xs.size()), incoming(xs.size()), want, want_gradient;
    for (i64 i = 0; i < len(xs); ++i) {
      nth(totals, line_of(i)) += std::exp(static_cast<long double>(nth(xs, i)));
      nth(incoming, line_of(i)) += nth(gs, i);
    }
    for (i64 i = 0; i < len(xs); ++i) {
      want.push_back(nth(xs, i) - std::log(nth(totals, line_of(i))));
      want_gradient.push_back(nth(gs, i) - std::exp(want.back()) * nth(incoming, line_of(i)));
    }
    const random_tensor<float, 3> out(dev, roll, shape);
    dense::log_softmax(dev, x.v, out.v, axis);
    require_close(wide(out.read()), want, 1e-4L);
    require_close(wide(dense::log_softmax(dev, x.v, axis)), want, 1e-4L);
    require_close(wide(dense::log_softmax_gradient(dev, out.v, g.v, axis)), want_gradient, 1e-3L);
    dense::log_softmax_gradient(dev, out.v, g.v, out.v, axis);
    require_close(wide(out.read()), want_gradient, 1e-3L);
  });
}

TEST_CASE("gamma samples have the right moments, and depend on the seed but not on strides or threads") {
  for_seeds(7, [](const device& dev, dice& roll) {
    constexpr i64 n = 4000;
    const std::vector<double> alphas{0.05, 1, 7.5};
    const auto shapes = jagged::expand(jagged::view(alphas.data(), 3, 1), 1, n);
    const random_tensor<double, 2> out(dev, roll, {3, n});
    dense::sample_gamma(dev, shapes, out.v, 11);
    const auto samples = out.read();
    REQUIRE(samples == cast<double>(dense::sample_gamma(device{}, shapes, 11)));
    REQUIRE(samples[n] != dense::sample_gamma(dev, shapes, 12)(1, 0));
    REQUIRE(*std::min_element(samples.begin(), samples.end()) > 0);
    for (i64 k = 0; k < 3; ++k) {
      const double alpha = nth(alphas, k);
      double mean = 0, spread = 0;
      for (i64 i = 0; i < n; ++i) {
        mean += nth(samples, k * n + i) / n;
        spread += std::pow(nth(samples, k * n + i) - alpha, 2) / n;
      }
      // Four standard errors.
      REQUIRE(std::abs(mean - alpha) < 4 * std::sqrt(alpha / n));
      REQUIRE(std::abs(spread - alpha) < 4 * std::sqrt((2 * alpha * alpha + 6 * alpha) / n));
    }
  });
}

TEST_CASE("elementwise and axis errors give the shapes, and nothing is written") {
  const device dev;
  dice roll(1);
  std::vector<float> values(12, 1);
  const auto x = jagged::view(values.data(), 2, 3);
  const random_tensor<float, 2> out(dev, roll, {2, 3});
  const auto other = jagged::view(values.data(), 2);
  require_error(dev, "operands[1] has shape [2], and the result [2, 3]", [&] { dense::plus(dev, x, other, out.v); });
  require_error(dev, "[2], and the result [2, 3]", [&] { (void)dense::plus(dev, x, other); });
  require_error(dev, "out overlaps", [&] { dense::negate(dev, jagged::flip(out.v, 1), out.v); });
  require_error(dev, "out overlaps", [&] { dense::negate(dev, jagged::select(out.v, 0, 0), out.v); });
  require_error(dev, "axis is 2, which the shape [2, 3]", [&] { dense::sum(dev, x, out.v, {2}); });
  require_error(dev, "twice", [&] { dense::sum(dev, x, out.v, {1, 1}); });
  require_error(dev, "out has shape [2, 3], and the result [2, 1]", [&] { dense::sum(dev, x, out.v, {1}); });
  require_error(dev, "axis is -1", [&] { dense::log_softmax(dev, x, out.v, -1); });
  require_error(dev, "the second half", [&] { dense::identity(dev, out.v); });
  values[4] = 0;
  require_error(dev, "shapes[4] is 0", [&] { dense::sample_gamma(dev, x, out.v, 1); });
  REQUIRE(out.untouched());
}
