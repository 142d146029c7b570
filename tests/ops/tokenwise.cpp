// Softmax, scans, broadcast, combination and sorts against a long double model, between any layouts.
// The bounds are those that docs/computing.md states.
#include "../support/numbers.hpp"

namespace {

using column_check = std::function<void(const reals& x, const reals& got)>;

/// Runs `call(x, out)` on a random batch, into one of any layout.
template <class T, class Out = T, class Call>
void try_tokenwise(i64 seeds, const Call& call, const column_check& check, bool single_column = false) {
  for_seeds(seeds, [&](const device& dev, dice& roll) {
    batch_request shape = random_request(roll);
    if (single_column) shape.height = shape.width = 1;
    const auto x = batch_maker<T>(dev, roll, shape, numbers<T>(roll(99), roll(3) == 0), 0).make();
    const auto out = random_output<Out>(dev, roll, shape);
    CAPTURE(x.any.index(), out.any.index(), shape.height, shape.width, model::longest(shape.lengths));
    std::visit([&](const auto& from, const auto& to) { call(dev, from, to); }, x.any, out.any);
    const auto inputs = columns_of(dev, x);
    const auto results = checked_columns(dev, out);
    for (std::size_t i = 0; i < inputs.size(); ++i) check(inputs[i], results[i]);
  });
}

void require_entry(long double got, long double want, long double bound) {
  if (!close(got, want, bound)) FAIL(got << " is not within " << bound << " of " << want);
}

template <class T, bool Log>
void check_softmax(const reals& x, const reals& got) {
  const long double total = std::isfinite(model::peak(x)) ? model::logsumexp(x) : not_a_number;
  const long double e = model::roundings<T>(x);
  const long double peak = model::peak(x);
  for (std::size_t t = 0; t < x.size(); ++t) {
    const long double want = Log ? x[t] - total : std::exp(x[t] - total);
    require_entry(
        got[t], want,
        Log ? e * (1 + std::abs(want)) : (e + (want > 0 ? peak - x[t] : 0) * std::numeric_limits<T>::epsilon()) * want);
  }
}

ints sorted_order(const reals& x, bool descending) {
  const auto below = [](long double a, long double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  ints order = model::iota(len(x));
  std::stable_sort(order.begin(), order.end(), [&](i64 a, i64 b) {
    return descending ? below(nth(x, b), nth(x, a)) : below(nth(x, a), nth(x, b));
  });
  return order;
}

struct weigh {
  JAGGED_HOST_DEVICE float operator()(float a, std::int32_t b) const { return a - 8 * static_cast<float>(b); }
};

}  // namespace

TEST_CASE("softmax and log_softmax match the model") {
  const auto softmax = [](const device& dev, const auto& x, const auto& out) { jagged::softmax(dev, x, out); };
  try_tokenwise<float>(280, softmax, check_softmax<float, false>);
  try_tokenwise<float>(
      140, [](const device& dev, const auto& x, const auto& out) { jagged::log_softmax(dev, x, out); },
      check_softmax<float, true>);
}

TEST_CASE("softmax handles extremes, works in place, and works by key") {
  on_each_device([](const device& dev) {
    const reals values{1000, 1000, 0, -infinity, -infinity, -infinity, 0, -200};
    const reals want{.5, .5, 1, 0, not_a_number, not_a_number, 1, 0};
    auto x = jagged::to_device(dev, cast<float>(values));
    const auto cat = jagged::catted_from_lengths(dev, ints{2, 2, 2, 2});
    jagged::softmax(dev, cat.over(x), x);
    require_close(fetch<long double>(dev, x), want);
    const auto mixed = jagged::to_device(dev, std::vector<double>{5, 1, 5, 1, 1, 1});
    const auto groups = jagged::scatter_index_to_ptr(dev, ints{2, 0, 2, 0, 0, 0}, 3);
    require_close(fetch<long double>(dev, jagged::softmax(dev, groups.over(mixed))), {.5, .25, .5, .25, .25, .25});

    require_error(dev, "overlaps", [&] { jagged::softmax(dev, cat.over(x), jagged::flip(x.view(), 0)); });
    auto y = jagged::make_buffer<float>(dev, 8);
    require_error(dev, "out[0] has length 1", [&] {
      jagged::softmax(dev, cat.over(x), jagged::packed_from_lengths(dev, ints{1, 3, 2, 2}).over(y));
    });
  });
}

TEST_CASE("softmax gradients match finite differences") {
  for_seeds(35, [](const device& dev, dice& roll) {
    const ints lengths{roll(4), 0, roll.pick({1, 9, 300}), roll(30)};
    const i64 columns = roll.pick({1, 9});
    const auto layout = random_packed(dev, roll, lengths).layout;
    const i64 size = layout.total() * columns;
    const auto on_device = [&](i64 seed, double along = 0) {
      std::vector<double> values;
      for (i64 i = 0; i < size; ++i) values.push_back(numbers<double>(seed)(i) + along * numbers<double>(9)(i));
      return jagged::to_device(dev, jagged::view(values.data(), layout.total(), columns));
    };
    const auto dot = [&](const auto& a, const auto& b) {
      const reals left = fetch<long double>(dev, a);
      return std::inner_product(left.begin(), left.end(), fetch<long double>(dev, b).begin(), 0.0L);
    };
    const auto upstream = on_device(2);
    for (const bool log : {false, true}) {
      const auto forward = [&](double step) {
        const auto x = on_device(1, step);
        return log ? jagged::log_softmax(dev, layout.over(x)) : jagged::softmax(dev, layout.over(x));
      };
      const auto y = forward(0);
      const auto gradient = log ? jagged::log_softmax_gradient(dev, layout.over(y), upstream)
                                : jagged::softmax_gradient(dev, layout.over(y), layout.over(upstream));
      const long double slope = (dot(forward(1e-5), upstream) - dot(forward(-1e-5), upstream)) / 2e-5L;
      require_entry(dot(gradient, on_device(9)), slope, 1e-5L * (1 + std::abs(slope)));
    }
  });
}

TEST_CASE("scans match the model") {
  try_tokenwise<float>(
      140,
      [](const device& dev, const auto& x, const auto& out) { jagged::inclusive_scan(dev, x, out, jagged::sum{}); },
      [](const reals& x, const reals& got) {
        long double running = 0;
        long double scale = 0;
        for (std::size_t t = 0; t < x.size(); ++t)
          require_entry(got[t], running += x[t], 8 * std::numeric_limits<float>::epsilon() * (scale += std::abs(x[t])));
      });
  on_each_device([](const device& dev) {
    const auto x = upload<std::int32_t>(dev, {3, 1, 4, 1, 5});
    const auto batch = jagged::catted_from_lengths(dev, ints{3, 0, 2}).over(x);
    REQUIRE(fetch(dev, jagged::exclusive_scan(dev, batch, jagged::max{})) == ints{INT32_MIN, 3, 3, INT32_MIN, 1});
    require_close(fetch<long double>(dev, jagged::inclusive_scan(dev, batch, jagged::mean{})), {3, 2, 8 / 3.0, 1, 3});
  });
}

TEST_CASE("broadcast and combine match the model") {
  for_seeds(105, [](const device& dev, dice& roll) {
    batch_request shape = random_request(roll);
    const auto a = batch_maker<float>(
                       dev, roll, shape, [](i64 i) { return static_cast<float>(i % 7); }, 0)
                       .make();
    const ints numbered = model::iota(len(shape.lengths) * shape.height * shape.width);
    const auto memory = upload<std::int32_t>(dev, numbered);
    const auto rows = jagged::reshape(memory.view(), {len(shape.lengths), shape.height, shape.width});
    const auto b = random_output<std::int32_t>(dev, roll, shape);
    std::visit([&](const auto& to) { jagged::broadcast(dev, rows, to); }, b.any);
    const auto repeated = checked_columns(dev, b);
    auto want = columns_of(dev, a);
    for (const i64 i : numbered) {
      if (nth(repeated, i) != reals(nth(want, i).size(), static_cast<long double>(i)))
        FAIL("column " << i << " is not its row's");
      for (long double& value : nth(want, i)) value -= 8 * static_cast<long double>(i);
    }
    const auto by_row = random_output<float>(dev, roll, shape);
    std::visit([&](const auto& x, const auto& out) { jagged::combine(dev, x, rows, out, weigh{}); }, a.any, by_row.any);
    REQUIRE((checked_columns(dev, by_row) == want));
    shape.kind = 1;
    const auto by_batch = batch_maker<float>(
                              dev, roll, shape, [](i64) { return float{poison}; }, 0)
                              .make();
    std::visit([&](const auto& x, const auto& y) { jagged::combine(dev, x, y, std::get<1>(by_batch.any), weigh{}); },
               a.any, b.any);
    REQUIRE((checked_columns(dev, by_batch) == want));
  });
}

TEST_CASE("sort and argsort are stable, with NaN on top") {
  try_tokenwise<float, std::int32_t>(
      70,
      [](const device& dev, const auto& x, const auto& out) {
        jagged::argsort(dev, x, out, jagged::direction::descending);
      },
      [](const reals& x, const reals& got) { require_equal(cast<i64>(got), sorted_order(x, true)); }, true);
  try_tokenwise<double>(
      70, [](const device& dev, const auto& x, const auto& out) { jagged::sort(dev, x, out); },
      [](const reals& x, const reals& got) {
        const ints order = sorted_order(x, false);
        for (i64 t = 0; t < len(x); ++t) require_entry(nth(got, t), nth(x, nth(order, t)), 0);
      },
      true);
}

TEST_CASE("top_k and argsort match the model on sequences that need merging") {
  for_seeds(15, [](const device& dev, dice& roll) {
    const ints lengths{3, 0, 8193 + roll(20000), 40, 16384};
    const i64 k = roll.pick({0, 1, 5, 9000});
    std::vector<std::int16_t> values = filled<std::int16_t>(model::sum(lengths));
    for (std::int16_t& v : values) v = static_cast<std::int16_t>(roll(4000) - 2000);
    const auto x = jagged::to_device(dev, values);
    const auto batch = jagged::catted_from_lengths(dev, lengths).over(x);
    ints order;
    ints top_positions;
    ints top_values;
    for (const ints& rows : model::catted(lengths)) {
      reals sequence;
      for (const i64 row : rows) sequence.push_back(nth(values, row));
      const ints rising = sorted_order(sequence, false);
      order.insert(order.end(), rising.begin(), rising.end());
      for (const i64 t : model::fitted(sorted_order(sequence, true), k, false)) {
        top_positions.push_back(t);
        top_values.push_back(t < 0 ? 9 : nth(values, nth(rows, t)));
      }
    }
    require_equal(fetch(dev, jagged::argsort(dev, batch)), order);
    const auto top = jagged::top_k<std::int32_t>(dev, batch, k, jagged::direction::descending, 9);
    require_equal(fetch(dev, top.positions), top_positions);
    require_equal(fetch(dev, top.values), top_values);
  });
}

TEST_CASE("zeros of either sign are ties in a sort") {
  on_each_device([](const device& dev) {
    const auto values = jagged::to_device(dev, std::vector<float>{0.0F, -0.0F, -1, 0.0F});
    const auto batch = jagged::catted_from_lengths(dev, ints{4}).over(values);
    REQUIRE(fetch(dev, jagged::argsort(dev, batch)) == ints{2, 0, 1, 3});
  });
}
