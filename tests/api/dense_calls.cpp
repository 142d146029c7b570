// Everything in jagged::dense. Needs Eigen.
#include <jagged/dense.hpp>

#include "checks.hpp"

namespace dense = jagged::dense;
using jagged::buffer;
using jagged::view;

static const jagged::cpu dev;
static const floats x{1, 2}, y{2, 2}, four{1, 2, 3, 4};

#define BOTH_FORMS(name, operands, ...)                                   \
  CLOSE(typed<buffer<float>>(dense::name(dev, OPERANDS operands)), __VA_ARGS__); \
  CLOSE(WRITES_FLOATS(2, dense::name(dev, OPERANDS operands, out)), __VA_ARGS__)
#define COMPARISON(name, ...)                                       \
  EQUAL(typed<buffer<bool>>(dense::name(dev, x, y)), __VA_ARGS__); \
  EQUAL(WRITES_FLOATS(2, dense::name(dev, x, y, out)), __VA_ARGS__)
#define OPERANDS(...) __VA_ARGS__

static void elementwise() {
  const floats signs{-1, 2};
  BOTH_FORMS(negate, (x), {-1, -2});
  BOTH_FORMS(sqrt, (x), {1, 1.414214});
  BOTH_FORMS(exp, (x), {2.718282, 7.389056});
  BOTH_FORMS(log, (x), {0, 0.693147});
  BOTH_FORMS(sin, (x), {0.841471, 0.909297});
  BOTH_FORMS(cos, (x), {0.540302, -0.416147});
  BOTH_FORMS(tan, (x), {1.557408, -2.185040});
  BOTH_FORMS(atan, (x), {0.785398, 1.107149});
  BOTH_FORMS(tanh, (x), {0.761594, 0.964028});
  BOTH_FORMS(sigmoid, (x), {0.731059, 0.880797});
  BOTH_FORMS(relu, (signs), {0, 2});
  BOTH_FORMS(lgamma, (x), {0, 0});
  BOTH_FORMS(digamma, (x), {-0.577216, 0.422784});
  BOTH_FORMS(plus, (x, y), {3, 4});
  BOTH_FORMS(minus, (x, y), {-1, 0});
  BOTH_FORMS(times, (x, y), {2, 4});
  BOTH_FORMS(divide, (x, y), {0.5, 1});
  BOTH_FORMS(pow, (x, y), {1, 4});
  BOTH_FORMS(scale, (x, 3), {3, 6});
  BOTH_FORMS(polygamma, (1, x), {1.644934, 0.644934});
  BOTH_FORMS(relu_gradient, (signs, y), {0, 2});
  BOTH_FORMS(if_then_else, (floats{-1, 0}, x, 9), {1, 9});
  COMPARISON(equal, {0, 1});
  COMPARISON(not_equal, {1, 0});
  COMPARISON(less, {1, 0});
  COMPARISON(less_equal, {1, 1});
  COMPARISON(greater, {0, 0});
  COMPARISON(greater_equal, {0, 1});
  const auto square = [](const auto& a) { return a.square(); };
  const auto add = [](const auto& a, const auto& b) { return a + b; };
  EQUAL(typed<buffer<float>>(dense::map(dev, x, square)), {1, 4});
  EQUAL(WRITES_FLOATS(2, dense::map(dev, x, out, square)), {1, 4});
  EQUAL(typed<buffer<float, 2>>(dense::zip(dev, view(four.data(), 2, 2), x, add)), {2, 4, 4, 6});
  EQUAL(WRITES_FLOATS(2, dense::zip(dev, x, 1, out, add)), {2, 3});
  REFUSED(dense::plus(dev, x, four));
  EQUAL(typed<buffer<float, 2>>(dense::zeros<float>(dev, {1, 2})), {0, 0});
  EQUAL(dense::zeros<float>(dev, jagged::dims<1>{2}), {0, 0});
  EQUAL(WRITES_FLOATS(2, dense::zeros(dev, out)), {0, 0});
  EQUAL(typed<buffer<float, 2>>(dense::identity<float>(dev, {2})), {1, 0, 0, 1});
  EQUAL(dense::identity<float>(dev, jagged::dims<1>{2}), {1, 0, 0, 1});
  EQUAL(WRITES_FLOATS(4, dense::identity(dev, view(out.data(), 2, 2))), {1, 0, 0, 1});
}

static void axes_and_products() {
  const auto m = view(four.data(), 2, 2);
  EQUAL(typed<buffer<float>>(dense::sum(dev, m, {0})), {4, 6});
  EQUAL(typed<buffer<float, 2>>(dense::sum(dev, m, {1}, dense::keep_axes{})), {3, 7});
  EQUAL(WRITES_FLOATS(2, dense::sum(dev, m, out, {1})), {3, 7});
  const auto logs = typed<buffer<float>>(dense::log_softmax(dev, x, 0));
  CLOSE(logs, {-1.313262, -0.313262});
  CLOSE(WRITES_FLOATS(2, dense::log_softmax(dev, x, out, 0)), {-1.313262, -0.313262});
  CLOSE(typed<buffer<float>>(dense::log_softmax_gradient(dev, logs, y, 0)), {0.924234, -0.924234});
  CLOSE(WRITES_FLOATS(2, dense::log_softmax_gradient(dev, logs, y, out, 0)), {0.924234, -0.924234});
  EQUAL(typed<buffer<float, 2>>(dense::matmul(dev, m, m)), {7, 10, 15, 22});
  EQUAL(dense::matmul<2>(dev, m, m), {30});
  EQUAL(dense::matmul<1, 1>(dev, m, m), {5, 25});
  EQUAL(WRITES_FLOATS(2, dense::matmul(dev, m, x, out)), {5, 11});
  EQUAL(typed<buffer<float, 2>>(dense::outer(dev, x, y)), {2, 2, 4, 4});
  EQUAL(WRITES_FLOATS(4, dense::outer(dev, x, y, view(out.data(), 2, 2))), {2, 2, 4, 4});
  const auto batch = jagged::catted_from_lengths(dev, ints{1, 1}).over(m);
  EQUAL(typed<buffer<float, 2>>(dense::matmul_sequences(dev, batch, view(four.data(), 2, 2, 1))), {5, 25});
  EQUAL(WRITES_FLOATS(2, dense::matmul_sequences(dev, batch, view(four.data(), 2, 2, 1), view(out.data(), 2, 1))), {5, 25});
}

static void layers() {
  using image = buffer<float, 4>;
  const auto in = view(four.data(), 1, 2, 2, 1);
  const auto filter = view(x.data(), 1, 1, 2, 1);
  dense::conv_options options;
  HOLDS(options.stride_height == 1 && options.stride_width == 1 && options.pad_top == 0 && options.pad_bottom == 0 && options.pad_left == 0 && options.pad_right == 0);
  options = {2, 1, 0, 0, 1, 0};
  EQUAL(typed<image>(dense::conv2d(dev, in, filter)), {5, 11});
  EQUAL(dense::conv2d(dev, in, filter, options), {2, 5});
  EQUAL(WRITES_FLOATS(2, dense::conv2d(dev, in, filter, view(out.data(), 1, 2, 1, 1))), {5, 11});
  EQUAL(WRITES_FLOATS(2, dense::conv2d(dev, in, filter, view(out.data(), 1, 1, 2, 1), options)), {2, 5});
  EQUAL(typed<image>(dense::average_pool(dev, in, 1, 2)), {1.5, 3.5});
  EQUAL(WRITES_FLOATS(2, dense::average_pool(dev, in, view(out.data(), 1, 2, 1, 1), 1, 2)), {1.5, 3.5});
  EQUAL(typed<image>(dense::average_pool_gradient(dev, filter, 2, 1)), {0.5, 1, 0.5, 1});
  EQUAL(WRITES_FLOATS(4, dense::average_pool_gradient(dev, filter, view(out.data(), 1, 2, 2, 1), 2, 1)), {0.5, 1, 0.5, 1});
  EQUAL(typed<dense::pooled<float, jagged::index_t>>(dense::max_pool(dev, in, 1, 2)).values, {2, 4});
  EQUAL(typed<dense::pooled<float, int>>(dense::max_pool<int>(dev, in, 1, 2)).positions, {1, 3});
  floats peaks(2), variance(1), mean(1);
  EQUAL(WRITES_FLOATS(2, dense::max_pool(dev, in, view(out.data(), 1, 2, 1, 1), 1, 2)), {2, 4});
  EQUAL(WRITES(2, dense::max_pool(dev, in, view(peaks.data(), 1, 2, 1, 1), view(out.data(), 1, 2, 1, 1), 1, 2)), {1, 3});
  const auto column = view(x.data(), 2, 1);
  const floats scale{100}, shift{1};
  const auto normal = typed<dense::normalized<float, 2>>(dense::batch_norm(dev, column, scale, shift));
  CLOSE(normal.values, {-98.998, 100.998});
  HOLDS(normal.mean[0] == 1.5F && normal.variance[0] == 0.25F);
  CLOSE(dense::batch_norm(dev, column, scale, shift, 0.75).values, {-49, 51});
  CLOSE(WRITES_FLOATS(2, dense::batch_norm(dev, column, scale, shift, view(out.data(), 2, 1), mean, variance)), {-98.998, 100.998});
  CLOSE(WRITES_FLOATS(2, dense::batch_norm(dev, column, scale, shift, view(out.data(), 2, 1), mean, variance, 0.75)), {-49, 51});
  const auto drawn = typed<buffer<float>>(dense::sample_gamma(dev, x, 5));
  HOLDS(drawn[0] > 0 && WRITES_FLOATS(2, dense::sample_gamma(dev, x, out, 5)) == floats{drawn[0], drawn[1]});
  REFUSED(dense::sample_gamma(dev, floats{0}, 5));
}

int main() {
  elementwise();
  axes_and_products();
  layers();
}
