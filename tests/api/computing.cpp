// Reductions, bags, scatters, softmax, scans and sorts.
#include <jagged/jagged.hpp>

#include <functional>

#include "checks.hpp"

/// A number type of the user's own.
struct cents {
  std::int32_t amount;
  cents() = default;
  explicit cents(double value) : amount(static_cast<std::int32_t>(value * 100)) {}
  explicit operator double() const { return amount / 100.0; }
};
template <>
struct jagged::accumulator<cents> {
  using type = double;
};

// In here, a name that the library gains later cannot clash with one of ours.
namespace program {

using namespace jagged;
using reals = buffer<float>;

static const cpu dev;
static const auto cat = catted_from_lengths(dev, ints{3, 0, 1});
static const floats x{2, 1, 3, 4};
static const ints whole{2, 1, 3, 4};
static const auto xs = cat.over(x);

static void reductions() {
  HOLDS(sum{}(2, 3) == 5 && prod{}(2, 3) == 6 && min{}(2, 3) == 2 && max{}(2, 3) == 3 && variance{}.correction == 0);
  CLOSE(typed<reals>(reduce(dev, xs, sum{})), {6, 0, 4});
  CLOSE(typed<reals>(reduce(dev, xs, prod{})), {6, 1, 4});
  CLOSE(typed<reals>(reduce(dev, xs, min{})), {1, INFINITY, 4});
  CLOSE(typed<reals>(reduce(dev, xs, max{})), {3, -INFINITY, 4});
  CLOSE(typed<reals>(reduce(dev, xs, mean{})), {2, NAN, 4});
  CLOSE(typed<reals>(reduce(dev, xs, variance{})), {2 / 3.0, NAN, 0});
  CLOSE(reduce(dev, xs, variance{1}), {1, NAN, NAN});
  CLOSE(typed<reals>(reduce(dev, xs, logsumexp{})), {3.407606, -INFINITY, 4});
  CLOSE(typed<reals>(reduce(dev, xs, first{})), {2, 0, 4});
  CLOSE(typed<reals>(reduce(dev, xs, last{})), {3, 0, 4});
  EQUAL(typed<buffer<index_t>>(reduce(dev, xs, argmin{})), {1, -1, 0});
  EQUAL(typed<buffer<index_t>>(reduce(dev, xs, argmax{})), {2, -1, 0});
  EQUAL(reduce(dev, xs, sum{}, 9), {6, 9, 4});
  EQUAL(WRITES_FLOATS(3, reduce(dev, xs, out, sum{})), {6, 0, 4});
  EQUAL(WRITES_FLOATS(3, reduce(dev, xs, out, sum{}, 9)), {6, 9, 4});
  EQUAL(typed<buffer<float, 2>>(reduce(dev, catted_from_lengths(dev, ints{2}).over(view(x.data(), 2, 2)), sum{})), {5, 5});

  EQUAL(typed<buffer<int>>(reduce(dev, cat.over(whole), max{})), {3, INT32_MIN, 4});
  CLOSE(typed<buffer<double>>(reduce(dev, cat.over(whole), mean{})), {2, NAN, 4});
  const std::uint8_t bytes[] = {200, 100, 1, 4};
  EQUAL(typed<buffer<std::uint8_t>>(reduce(dev, cat.over(bytes), sum{})), {45, 0, 4});
  EQUAL(WRITES(3, reduce(dev, cat.over(bytes), out, sum{})), {301, 0, 4});
  const bool mask[] = {true, true, false, false};
  EQUAL(typed<buffer<bool>>(reduce(dev, cat.over(mask), sum{})), {1, 0, 0});
  const std::vector<cents> money(4, cents(1.5));
  CLOSE(typed<buffer<cents>>(reduce(dev, cat.over(money), sum{})), {4.5, 0, 1.5});

  const monoid adding{0, std::plus<>{}};
  HOLDS(typed<monoid<int, std::plus<>>>(adding).identity == 0 && adding.operation(1, 2) == 3);
  EQUAL(typed<buffer<int>>(reduce(dev, cat.over(whole), adding)), {6, 0, 4});
  const longs wider{2, 1, 3, 4};
  EQUAL(typed<buffer<int>>(reduce(dev, cat.over(wider), adding)), {6, 0, 4});
}

static void bags_and_scatters() {
  const ints ids{3, 0, 3, 1};
  const auto bags = cat.over(ids);
  EQUAL(typed<reals>(gather_reduce(dev, x, bags, sum{})), {10, 0, 1});
  EQUAL(gather_reduce(dev, x, bags, sum{}, 9), {10, 9, 1});
  EQUAL(WRITES_FLOATS(3, gather_reduce(dev, x, bags, out, sum{})), {10, 0, 1});
  EQUAL(WRITES_FLOATS(3, gather_reduce(dev, x, bags, out, sum{}, 9)), {10, 9, 1});
  EQUAL(typed<reals>(weighted_gather_reduce(dev, x, bags, x, sum{})), {22, 0, 4});
  EQUAL(weighted_gather_reduce(dev, x, bags, xs, sum{}, 9), {22, 9, 4});
  EQUAL(WRITES_FLOATS(3, weighted_gather_reduce(dev, x, bags, x, out, sum{})), {22, 0, 4});
  EQUAL(WRITES_FLOATS(3, weighted_gather_reduce(dev, x, bags, x, out, sum{}, 9)), {22, 9, 4});
  const ints holed{1, none, 1, 0};
  REFUSED(gather_reduce(dev, x, cat.over(holed), sum{}));

  EQUAL(typed<reals>(scatter_add(dev, x, holed, 3)), {4, 5, 0});
  EQUAL(WRITES_FLOATS(3, scatter_add(dev, x, holed, out)), {4, 5, 0});
  EQUAL(typed<reals>(weighted_scatter_add(dev, x, holed, x, 3)), {16, 13, 0});
  EQUAL(WRITES_FLOATS(3, weighted_scatter_add(dev, x, holed, x, out)), {16, 13, 0});
  REFUSED(scatter_add(dev, x, ids, 3));
  EQUAL(reduce(dev, scatter_index_to_ptr(dev, ids, 4).over(x), sum{}), {1, 4, 0, 5});
}

static void tokens() {
  const auto p = typed<reals>(softmax(dev, xs));
  CLOSE(p, {0.244728, 0.090031, 0.665241, 1});
  CLOSE(WRITES_FLOATS(4, softmax(dev, xs, out)), {0.244728, 0.090031, 0.665241, 1});
  CLOSE(WRITES_FLOATS(4, softmax(dev, xs, packed_from_lengths(dev, cat).over(out))), {0.244728, 1, 0.090031, 0.665241});
  const auto logs = typed<reals>(log_softmax(dev, xs));
  CLOSE(logs, {-1.407606, -2.407606, -0.407606, 0});
  CLOSE(WRITES_FLOATS(4, log_softmax(dev, xs, out)), {-1.407606, -2.407606, -0.407606, 0});
  const floats g{1, 0, 0, 1};
  CLOSE(typed<reals>(softmax_gradient(dev, cat.over(p), g)), {0.184836, -0.022033, -0.162803, 0});
  CLOSE(WRITES_FLOATS(4, softmax_gradient(dev, cat.over(p), cat.over(g), out)), {0.184836, -0.022033, -0.162803, 0});
  CLOSE(typed<reals>(log_softmax_gradient(dev, cat.over(logs), g)), {0.755272, -0.090031, -0.665241, 0});
  CLOSE(WRITES_FLOATS(4, log_softmax_gradient(dev, cat.over(logs), g, out)), {0.755272, -0.090031, -0.665241, 0});

  EQUAL(typed<reals>(inclusive_scan(dev, xs, sum{})), {2, 3, 6, 4});
  EQUAL(typed<reals>(exclusive_scan(dev, xs, sum{})), {0, 2, 3, 0});
  EQUAL(typed<buffer<index_t>>(inclusive_scan(dev, xs, argmax{})), {0, 0, 2, 0});
  EQUAL(WRITES_FLOATS(4, inclusive_scan(dev, xs, out, sum{})), {2, 3, 6, 4});
  EQUAL(WRITES_FLOATS(4, exclusive_scan(dev, xs, out, sum{})), {0, 2, 3, 0});
  floats same = x;
  inclusive_scan(dev, cat.over(same), same, sum{});
  EQUAL(same, {2, 3, 6, 4});

  const floats rows{10, 20, 30};
  EQUAL(WRITES_FLOATS(4, broadcast(dev, rows, cat.over(out))), {10, 10, 10, 30});
  EQUAL(typed<reals>(combine(dev, xs, rows, sum{})), {12, 11, 13, 34});
  EQUAL(typed<buffer<bool>>(combine(dev, xs, cat.over(g), [](float u, float v) { return u * v > 0; })), {1, 0, 0, 1});
  EQUAL(WRITES_FLOATS(4, combine(dev, xs, xs, out, sum{})), {4, 2, 6, 8});
  EQUAL(WRITES_FLOATS(4, combine(dev, xs, rows, cat.over(out), sum{})), {12, 11, 13, 34});
}

static void sorts() {
  EQUAL(typed<reals>(sort(dev, xs)), {1, 2, 3, 4});
  EQUAL(sort(dev, xs, direction::descending), {3, 2, 1, 4});
  EQUAL(WRITES_FLOATS(4, sort(dev, xs, out)), {1, 2, 3, 4});
  EQUAL(WRITES_FLOATS(4, sort(dev, xs, cat.over(out), direction::descending)), {3, 2, 1, 4});
  EQUAL(typed<buffer<index_t>>(argsort(dev, xs)), {1, 0, 2, 0});
  EQUAL(typed<buffer<int>>(argsort<int>(dev, xs, direction::descending)), {2, 0, 1, 0});
  EQUAL(WRITES(4, argsort(dev, xs, out)), {1, 0, 2, 0});
  EQUAL(WRITES(4, argsort(dev, xs, out, direction::descending)), {2, 0, 1, 0});
  const auto best = typed<top_tokens<float, index_t, memory::host>>(top_k(dev, xs, 2));
  EQUAL(best.values, {3, 2, 0, 0, 4, 0});
  EQUAL(best.positions, {2, 0, -1, -1, 0, -1});
  EQUAL(typed<top_tokens<float, int, memory::host>>(top_k<int>(dev, xs, 1, direction::ascending, 9)).values, {1, 9, 4});
  auto places = make_buffer<index_t>(dev, 3, 1);
  EQUAL(WRITES_FLOATS(3, top_k(dev, xs, view(out.data(), 3, 1), places)), {3, 0, 4});
  EQUAL(WRITES_FLOATS(3, top_k(dev, xs, view(out.data(), 3, 1), places, direction::ascending, 9)), {1, 9, 4});
  EQUAL(places, {1, -1, 0});
}

}  // namespace program

int main() {
  program::reductions();
  program::bags_and_scatters();
  program::tokens();
  program::sorts();
}
