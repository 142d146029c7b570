// Reductions against a long double model, within the bounds that docs/computing.md states.
#include "../support/numbers.hpp"

namespace {

struct estimate {
  long double value;
  long double bound = 0;
};

using column_model = std::function<estimate(const reals&)>;

template <class T>
estimate model_sum(const reals& x) {
  return {model::total(x), model::roundings<T>(x) * model::magnitude(x)};
}

estimate model_scatter(const reals& x) {
  return {model::total(x), model::roundings<float>(x, 2100) * model::magnitude(x)};
}

template <class T>
estimate model_mean(const reals& x) {
  const auto n = static_cast<long double>(x.size());
  return x.empty() ? estimate{not_a_number} : estimate{model::total(x) / n, model_sum<T>(x).bound / n};
}

template <class T>
estimate model_variance(const reals& x) {
  if (x.size() < 2) return {not_a_number};
  const long double center = model_mean<T>(x).value;
  reals squares;
  for (const long double v : x) squares.push_back((v - center) * (v - center));
  const long double value = model::total(squares) / static_cast<long double>(x.size() - 1);
  return {value, 1e-6L * value};
}

template <class T>
estimate model_logsumexp(const reals& x) {
  return {model::logsumexp(x), model::roundings<T>(x) * (1 + std::abs(model::logsumexp(x)))};
}

estimate model_max(const reals& x) { return {model::peak(x)}; }

void require_columns(const reals& got, const std::vector<reals>& columns, const column_model& want) {
  REQUIRE(got.size() == columns.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const estimate e = want(columns[i]);
    if (!close(got[i], e.value, e.bound))
      FAIL("column " << i << " of " << columns[i].size() << " gives " << got[i] << ", not " << e.value);
  }
}

template <class T, class Out = T, class Op>
void try_reduce(i64 seeds, const Op& op, const column_model& want, bool specials = true) {
  for_seeds(seeds, [&](const device& dev, dice& roll) {
    const batch_request shape = random_request(roll);
    const auto x = batch_maker<T>(dev, roll, shape, numbers<T>(roll(99), specials && roll(3) == 0), 0).make();
    CAPTURE(shape.kind, shape.height, shape.width, model::longest(shape.lengths));
    const i64 count = len(shape.lengths);
    const i64 stride = roll.pick({1, 1, 1, 2});
    auto memory = jagged::to_device(dev, filled<Out>(count * shape.height * shape.width * stride + 20, poison));
    const auto flat = jagged::slice(memory.view(), 0, 0, len(memory) - 20, stride);
    std::visit(
        [&](const auto& batch) {
          jagged::reduce(dev, batch, jagged::reshape(flat, {count, shape.height, shape.width}), op);
        },
        x.any);
    require_columns(fetch<long double>(dev, flat), columns_of(dev, x), want);
    REQUIRE(fetch<Out>(dev, jagged::slice(memory.view(), 0, len(memory) - 20, len(memory))) == filled<Out>(20, poison));
  });
}

/// Joins two strings of digits, each held as (value, 10^length), modulo a prime: associative, but not commutative.
struct digits {
  std::uint32_t value = 0;
  std::uint32_t scale = 1;
};

struct join_digits {
  JAGGED_HOST_DEVICE digits operator()(const digits& a, const digits& b) const {
    return {(a.value * b.scale + b.value) % 40009, a.scale * b.scale % 40009};
  }
};

}  // namespace

TEST_CASE("sums, means and extremes match the model on every layout") {
  try_reduce<float>(280, jagged::sum{}, model_sum<float>);
  try_reduce<float>(140, jagged::mean{}, model_mean<float>);
  try_reduce<float>(210, jagged::max{}, model_max);
  try_reduce<double>(140, jagged::min{}, [](const reals& x) {
    return x.empty() ? estimate{infinity} : estimate{nth(x, model::extreme(x, false))};
  });
  try_reduce<std::int8_t, i64>(70, jagged::sum{}, [](const reals& x) { return estimate{model::total(x)}; });
  try_reduce<std::int32_t>(35, jagged::max{},
                           [](const reals& x) { return estimate{x.empty() ? INT32_MIN : model::peak(x)}; });
}

TEST_CASE("the other reductions match the model on every layout") {
  try_reduce<float>(210, jagged::logsumexp{}, model_logsumexp<float>);
  try_reduce<float>(70, jagged::variance{1}, model_variance<float>);
  try_reduce<float, std::int32_t>(105, jagged::argmax{}, [](const reals& x) {
    return estimate{static_cast<long double>(model::extreme(x, true))};
  });
  try_reduce<std::int32_t>(35, jagged::argmin{},
                           [](const reals& x) { return estimate{static_cast<long double>(model::extreme(x, false))}; });
  try_reduce<float>(35, jagged::first{}, [](const reals& x) { return estimate{x.empty() ? 0 : x.front()}; });
  try_reduce<float>(35, jagged::last{}, [](const reals& x) { return estimate{x.empty() ? 0 : x.back()}; });
}

TEST_CASE("a user's operator keeps its operands in order, in reductions and scans") {
  for_seeds(70, [](const device& dev, dice& roll) {
    const batch_request shape = random_request(roll);
    const i64 columns = std::max<i64>(shape.width, 1);
    const auto p = random_packed(dev, roll, shape.lengths);
    std::vector<digits> values = filled<digits>(p.row_count * columns);
    for (digits& d : values) d = {static_cast<std::uint32_t>(roll(10)), 10};
    const auto x = jagged::to_device(dev, values);
    const auto batch = p.layout.over(jagged::reshape(x.view(), {p.row_count, columns}));
    const jagged::monoid joining{digits{}, join_digits{}};
    const auto totals = jagged::to_host(dev, jagged::reduce(dev, batch, joining));
    const auto before = jagged::to_host(dev, jagged::exclusive_scan(dev, batch, joining));
    i64 wrong = 0;
    for (i64 i = 0; i < len(shape.lengths) * columns; ++i) {
      std::uint32_t number = 0;
      for (const i64 row : nth(p.rows, i / columns)) {
        wrong += before(row, i % columns).value != number;
        number = (number * 10 + nth(values, row * columns + i % columns).value) % 40009;
      }
      wrong += totals(i / columns, i % columns).value != number;
    }
    REQUIRE(wrong == 0);
  });
}

TEST_CASE("the stated numerical rules hold") {
  on_each_device([](const device& dev) {
    const auto of = [&](const ints& lengths, const reals& values, auto op, auto... if_empty) {
      const auto x = jagged::to_device(dev, cast<float>(values));
      return fetch<long double>(
          dev, jagged::reduce(dev, jagged::catted_from_lengths(dev, lengths).over(x), op, if_empty...));
    };
    require_close(of({1, 0, 5, 4, 0}, reals(10, 1), jagged::sum{}), {1, 0, 5, 4, 0});
    require_close(of({2, 0}, {-1, -3}, jagged::max{}), {-1, -infinity});
    require_close(of({2, 0}, {-1, -3}, jagged::max{}, 9), {-1, 9});
    require_close(of({3, 0}, {-1.5, 2, 3}, jagged::prod{}), {-9, 1});
    require_close(of({2}, {1, not_a_number}, jagged::max{}), {not_a_number});
    require_close(of({2, 0}, {7, 7}, jagged::argmax{}), {0, jagged::none});
    require_close(of({2, 0, 2}, {-infinity, -infinity, 1000, 1000}, jagged::logsumexp{}),
                  {-infinity, -infinity, 1000.693147}, 1e-4);
    require_close(
        of({7, 2}, {.214441, .214441, .214441, .214441, .214441, .214441, .214441, 1e6, 1e6 + 1}, jagged::variance{}),
        {0, 0.25});
    require_close(of({300'000}, reals(300'000, 0.1), jagged::mean{}), {0.1}, 1e-6);

    const auto x = upload<std::int32_t>(dev, {9, 1, 2, 3, INT32_MAX, 2});
    const auto batch = jagged::catted_from_offsets(dev, ints{1, 2, 4, 6}).over(x);
    REQUIRE(fetch(dev, jagged::reduce(dev, batch, jagged::argmax{})) == ints{0, 1, 0});
    REQUIRE(fetch(dev, jagged::reduce(dev, batch, jagged::prod{})) == ints{1, 6, -2});
    require_close(fetch<long double>(dev, jagged::reduce(dev, batch, jagged::mean{})), {1, 2.5, 1073741824.5});
  });
}

TEST_CASE("gather_reduce matches gathering and then reducing") {
  for_seeds(140, [](const device& dev, dice& roll) {
    batch_request shape = random_request(roll);
    const i64 columns = shape.width;
    const bool transposed = roll(4) == 0;
    shape.height = shape.width = 1;
    const auto row_of = [](i64 i) { return static_cast<std::int32_t>(i * i % 23); };
    const auto ids = batch_maker<std::int32_t>(dev, roll, shape, row_of, 0).make();
    shape.kind = roll(5);
    const auto weights = batch_maker<float>(dev, roll, shape, numbers<float>(1), 0).make();
    std::vector<float> cells;
    for (i64 i = 0; i < 23 * columns; ++i) cells.push_back(numbers<float>(2)(i));
    const auto memory = jagged::to_device(dev, cells);
    const auto table = transposed ? jagged::transpose(jagged::reshape(memory.view(), {columns, 23}), {1, 0})
                                  : jagged::reshape(memory.view(), {23, columns});

    const auto rows = columns_of(dev, ids);
    const auto factors = columns_of(dev, weights);
    std::vector<reals> plain;
    std::vector<reals> weighted;
    for (i64 i = 0; i < len(rows) * columns; ++i) {
      plain.emplace_back();
      for (const i64 row : cast<i64>(nth(rows, i / columns)))
        plain.back().push_back(nth(cells, transposed ? i % columns * 23 + row : row * columns + i % columns));
      weighted.push_back(plain.back());
      for (i64 t = 0; t < len(plain.back()); ++t) nth(weighted.back(), t) *= nth(nth(factors, i / columns), t);
    }
    auto out = jagged::make_buffer<float>(dev, len(rows), columns);
    std::visit(
        [&](const auto& i, const auto& w) { jagged::weighted_gather_reduce(dev, table, i, w, out, jagged::sum{}); },
        ids.any, weights.any);
    require_columns(fetch<long double>(dev, out), weighted, model_sum<float>);
    std::visit([&](const auto& i) { out = jagged::gather_reduce(dev, table, i, jagged::max{}); }, ids.any);
    require_columns(fetch<long double>(dev, out), plain, model_max);
  });
}

TEST_CASE("catted bags match at each width that fits in registers, with either index type and a first offset") {
  for_seeds(14, [](const device& dev, dice& roll) {
    const auto check = [&](auto index, i64 columns) {
      const ints offsets{2, 5, 5, 600 + roll(9), 612};
      std::vector<decltype(index)> ids;
      std::vector<float> cells, weights;
      for (i64 i = 0; i < 23 * columns; ++i) cells.push_back(static_cast<float>(roll(9)));
      for (i64 i = 0; i < offsets.back(); ++i) {
        ids.push_back(static_cast<decltype(index)>(roll(23)));
        weights.push_back(static_cast<float>(roll(5)));
      }
      auto plain = filled<float>(4 * columns), weighted = plain;
      for (i64 cell = 0; cell < 4 * columns; ++cell) {
        for (i64 i = nth(offsets, cell / columns); i < nth(offsets, cell / columns + 1); ++i) {
          nth(plain, cell) += nth(cells, nth(ids, i) * columns + cell % columns);
          nth(weighted, cell) += nth(cells, nth(ids, i) * columns + cell % columns) * nth(weights, i);
        }
      }
      const auto memory = jagged::to_device(dev, cells), factors = jagged::to_device(dev, weights);
      const auto indices = jagged::to_device(dev, ids);
      const auto table = jagged::reshape(memory.view(), {23, columns});
      const auto bags = jagged::catted_from_offsets(dev, offsets).over(indices);
      require_equal(fetch<float>(dev, jagged::gather_reduce(dev, table, bags, jagged::sum{})), plain);
      require_equal(fetch<float>(dev, jagged::weighted_gather_reduce(dev, table, bags, factors, jagged::sum{})),
                    weighted);
    };
    for (const i64 columns : {4, 8, 16, 32, 64, 128})
      roll(2) == 0 ? check(std::int32_t{}, columns) : check(i64{}, columns);
  });
}

TEST_CASE("a scatter plan reduces by key, and scatter_add is the adjoint of gather") {
  jagged::grouping<space> plan;
  for_seeds(105, [&](const device& dev, dice& roll) {
    const i64 groups = 1 + roll(roll.pick({3, 60}));
    const i64 columns = roll.pick({1, 1, 4, 19});
    ints keys = filled(roll(roll.pick({20, 700, 6000}) / (columns > 4 ? 4 : 1)));
    for (i64& key : keys) key = roll(groups);
    std::vector<float> values;
    std::vector<reals> want = filled<reals>(groups * columns);
    for (i64 i = 0; i < len(keys) * columns; ++i) {
      values.push_back(numbers<float>(3)(i));
      nth(want, nth(keys, i / columns) * columns + i % columns).push_back(values.back());
    }
    const auto memory = jagged::to_device(dev, values);
    const auto x = jagged::reshape(memory.view(), {len(keys), columns});
    jagged::scatter_index_to_ptr(dev, upload(dev, keys), groups, plan);
    require_columns(fetch<long double>(dev, jagged::reduce(dev, plan.over(x), jagged::sum{})), want, model_scatter);
    require_columns(fetch<long double>(dev, jagged::reduce(dev, plan.over(x), jagged::logsumexp{})), want,
                    model_logsumexp<float>);

    for (i64& key : keys) key = roll(4) == 0 ? jagged::none : key;
    const ints u = model::iota(groups, 3);
    const ints v = model::reversed(model::iota(len(keys)));
    const ints gathered = fetch(dev, jagged::gather(dev, upload(dev, u), upload(dev, keys)));
    const ints scattered = fetch(dev, jagged::scatter_add(dev, upload(dev, v), upload(dev, keys), groups));
    REQUIRE(std::inner_product(v.begin(), v.end(), gathered.begin(), i64{0}) ==
            std::inner_product(u.begin(), u.end(), scattered.begin(), i64{0}));

    ints weights = keys;
    std::vector<reals> weighted = filled<reals>(groups * columns);
    for (i64& w : weights) w = roll(5) - 2;
    for (i64 i = 0; i < len(values); ++i) {
      const i64 key = nth(keys, i / columns);
      if (key >= 0)
        nth(weighted, key * columns + i % columns)
            .push_back(nth(values, i) * static_cast<float>(nth(weights, i / columns)));
    }
    auto sums = jagged::make_buffer<float>(dev, groups, columns);
    jagged::weighted_scatter_add(dev, x, upload(dev, keys), upload<float>(dev, weights), sums);
    require_equal(
        fetch<float>(dev, jagged::weighted_scatter_add(dev, x, upload(dev, keys), upload<float>(dev, weights), groups)),
        fetch<float>(dev, sums));
    require_columns(fetch<long double>(dev, sums), weighted, model_scatter);
  });
}

TEST_CASE("reductions refuse wrong shapes, bad indices and overlap") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{1, 0, 2});
    const auto x = upload(dev, {0, 3, 1});
    guarded out(dev, 3);
    require_error(dev, "out axis 0 has extent 2, but 3",
                  [&] { jagged::reduce(dev, cat.over(x), jagged::slice(out.out(), 0, 0, 2), jagged::sum{}); });
    require_error(dev, "overlaps", [&] { jagged::reduce(dev, cat.over(out.out()), out.out(), jagged::sum{}); });
    require_error(dev, "indices[1] is 3, outside the range [0, 3)",
                  [&] { jagged::gather_reduce(dev, x, cat.over(x), out.out(), jagged::sum{}); });
    require_error(dev, "indices[0] is 3", [&] {
      jagged::gather_reduce(dev, x, jagged::packed_from_lengths(dev, cat).over(x), out.out(), jagged::sum{});
    });
    require_error(dev, "indices[1] is 3", [&] { jagged::scatter_add(dev, x, x, out.out()); });
    require_error(dev, "values axis 0 has extent 3, but 2", [&] {
      jagged::scatter_add(dev, x, upload(dev, {0, 0}), out.out());
    });
    REQUIRE(out.untouched());
  });
}

TEST_CASE("scatter_add of single floats drops none, refuses other bad indices, and does not lose small terms") {
  const device& dev = devices().back().dev;
  ints keys = filled<i64>(20'000, 2);
  keys[5] = jagged::none;
  keys[6] = 0;
  const auto tenths = jagged::to_device(dev, filled(len(keys), 0.1F));
  const std::vector<float> sums = fetch<float>(dev, jagged::scatter_add(dev, tenths, upload<int>(dev, keys), 3));
  REQUIRE((sums[0] == 0.1F && sums[1] == 0 && std::abs(sums[2] - 1999.8F) < 0.05F));
  for (const i64 bad : {3, -2}) {
    keys[77] = bad;
    guarded<float> out(dev, 3);
    require_error(dev, "indices[77]", [&] { jagged::scatter_add(dev, tenths, upload(dev, keys), out.out()); });
    REQUIRE(out.untouched());
  }
}
