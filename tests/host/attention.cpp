// Attention and the ragged products against their definitions, and against PyTorch.
#include <Eigen/Core>
#include <fstream>
#include <jagged/attention.hpp>
#include <sstream>

#include "../support/attention_model.hpp"
#include "../support/counted_new.hpp"
#include "../support/fenced.hpp"

namespace {

using any_floats = stored_batch<float, kinds_with_paged>;

/// Numbers in a layout, with NaN everywhere else in its memory.
any_floats random_input(const device& dev, dice& roll, const batch_request& request) {
  const auto number = numbers<float>(roll(1000));
  auto batch = batch_maker<float, kinds_with_paged>(
                   dev, roll, request, [](i64) { return std::nanf(""); }, 0)
                   .make();
  for (i64 b = 0; b < len(batch.tokens); ++b) {
    for (const i64 place : nth(batch.tokens, b)) {
      for (const i64 column : nth(batch.columns, b)) batch.memory[place + column] = number(place + column) / 4;
    }
  }
  return batch;
}

std::vector<reals> columns_in(const device& dev, const any_floats& batch) {
  return columns_of(dev, stored_batch<float>{jagged::to_host(dev, batch.memory), {}, batch.tokens, batch.columns, {}});
}

void require_columns(const std::vector<reals>& got, const std::vector<reals>& want, long double bound) {
  REQUIRE(got.size() == want.size());
  reals all_got, all_wanted;
  for (const reals& column : got) all_got.insert(all_got.end(), column.begin(), column.end());
  for (const reals& column : want) all_wanted.insert(all_wanted.end(), column.begin(), column.end());
  require_close(all_got, all_wanted, bound);
}

/// The columns of catted rows.
std::vector<reals> split_columns(const reals& values, const ints& lengths, i64 width) {
  std::vector<reals> columns;
  for (i64 b = 0, row = 0; b < len(lengths); row += nth(lengths, b++)) {
    for (i64 c = 0; c < width; ++c) {
      columns.emplace_back();
      for (i64 t = 0; t < nth(lengths, b); ++t) columns.back().push_back(nth(values, (row + t) * width + c));
    }
  }
  return columns;
}

struct random_case {
  model::attention_shape shape;
  ints queries, keys;
  jagged::attention_options options;

  explicit random_case(dice& roll) {
    const i64 key_heads = roll.pick({1, 1, 2, 3});
    const i64 size = roll.pick({1, 3, 8, 16, 20, 32, 64, 80});
    shape = {key_heads * roll.pick({1, 1, 2, 3, 9}),
             key_heads,
             size,
             roll(3) > 0 ? size : roll.pick({0, 5, 48, 144}),
             roll(2) == 0,
             roll.pick<i64>({-1, -1, -1, 1, 2, 30, 600, INT64_MAX}),
             1 / std::sqrt(static_cast<long double>(size))};
    options.causal = shape.causal;
    options.window = shape.window;
    if (roll(4) == 0) shape.scale = *(options.scale = roll.pick({0.0F, -0.5F, 1.5F}));
    for (i64 left = roll(6), budget = 1'500'000; left > 0; --left) {
      const i64 n = roll.pick<i64>({0, 1, 1, 1, 2, 4, roll(20), roll(150)});
      const i64 m = roll.pick<i64>({n, n, 0, roll(20), roll(120), n <= 20 ? 500 + roll(1200) : n + 1});
      const i64 cost = (n + 1) * m * shape.heads * (size + shape.value_size + 20);
      if (cost > budget) continue;
      budget -= cost;
      queries.push_back(n);
      keys.push_back(m);
    }
  }
};

template <class T>
void try_type(const device& dev, dice& roll, long double bound) {
  random_case c(roll);
  const model::attention_shape& s = c.shape;
  c.shape.value_size = std::max<i64>(s.value_size, 1);
  c.options.scale = static_cast<float>(c.shape.scale = 0.03125L);
  const auto small_integers = [&](i64 count) {
    ints values = filled(count);
    for (i64& x : values) x = roll(5) - 2;
    return values;
  };
  const i64 n = model::sum(c.queries), m = model::sum(c.keys);
  const bool at_end = roll(2) == 0;
  const fenced<T> q(small_integers(n * s.heads * s.size), 1, at_end);
  const fenced<T> k(small_integers(m * s.key_heads * s.size), 1, at_end);
  const fenced<T> v(small_integers(m * s.key_heads * s.value_size), 1, at_end);
  const fenced<T> out(filled<i64>(n * s.heads * s.value_size, poison), 1, at_end);
  const auto asking = jagged::catted_from_lengths(dev, c.queries), asked = jagged::catted_from_lengths(dev, c.keys);
  jagged::attention(dev, asking.over(jagged::view(q.flat().data(), n, s.heads, s.size)),
                    asked.over(jagged::view(k.flat().data(), m, s.key_heads, s.size)),
                    asked.over(jagged::view(v.flat().data(), m, s.key_heads, s.value_size)),
                    jagged::view(out.flat().data(), n, s.heads, s.value_size), c.options);
  const auto want = model::attention(s, c.queries, c.keys, split_columns(q.read(), c.queries, s.heads * s.size),
                                     split_columns(k.read(), c.keys, s.key_heads * s.size),
                                     split_columns(v.read(), c.keys, s.key_heads * s.value_size));
  require_columns(split_columns(out.read(), c.queries, s.heads * s.value_size), want.out, bound);
}

jagged::buffer<float, 3> waves(i64 rows, i64 heads, i64 size, i64 step) {
  auto values = jagged::make_buffer<float>(device{}, rows, heads, size);
  i64 i = step - 1;
  for (float& x : values) x = static_cast<float>(std::sin(static_cast<double>(std::exchange(i, i + step))));
  return values;
}

}  // namespace

TEST_CASE("attention matches the model in any layouts and strides") {
  for_seeds(560, [](const device& dev, dice& roll) {
    const random_case c(roll);
    const model::attention_shape& s = c.shape;
    const i64 query_kind = roll(5), key_kind = roll.pick({0, 1, 2, 3, 4, 5, 5});
    CAPTURE(query_kind, key_kind, s.heads, s.key_heads, s.size, s.value_size, s.causal, s.window, c.queries, c.keys);
    const auto q = random_input(dev, roll, {query_kind, c.queries, s.heads, s.size, true});
    const auto k = random_input(dev, roll, {key_kind, c.keys, s.key_heads, s.size, true});
    const auto v = random_input(dev, roll, {key_kind, c.keys, s.key_heads, s.value_size, true});
    const auto out = poisoned_batch<float>(dev, roll, {query_kind, c.queries, s.heads, s.value_size, false});
    const auto flat = jagged::catted_from_lengths(dev, c.queries);
    std::vector<float> logs = filled<float>(flat.total() * s.heads, poison);
    const auto attend = [&](const auto& to, const auto& keys) {
      jagged::attention(dev, std::get<std::decay_t<decltype(to)>>(q.any), keys,
                        std::get<std::decay_t<decltype(keys)>>(v.any), to,
                        flat.over(jagged::view(logs.data(), flat.total(), s.heads)), c.options);
    };
    std::visit(attend, out.any, k.any);
    const auto want =
        model::attention(s, c.queries, c.keys, columns_in(dev, q), columns_in(dev, k), columns_in(dev, v));
    require_columns(checked_columns(dev, out), want.out, 1e-5);
    require_columns(split_columns(cast<long double>(logs), c.queries, s.heads), want.logsumexps, 3e-5);
  });
}

TEST_CASE("attention stays within its buffers, for each element type") {
  for_seeds(105, [](const device& dev, dice& roll) {
    try_type<float>(dev, roll, 1e-5);
    try_type<Eigen::half>(dev, roll, 5e-4);
    try_type<Eigen::bfloat16>(dev, roll, 4e-3);
  });
}

TEST_CASE("a key or value that is not finite reaches only the queries that see it") {
  for_seeds(70, [](const device& dev, dice& roll) {
    const i64 n = roll.pick({2, 8, 20, 150}), m = n + roll.pick({0, 0, 3, 700}), bad = m - 1 - roll(n),
              window = 1 + roll(n);
    const auto q = waves(n, 1, 20, 1);
    auto k = waves(m, 1, 20, 2), v = waves(m, 1, 20, 3);
    const auto asked = jagged::catted_from_lengths(dev, {m});
    const auto attend = [&] {
      return jagged::attention(dev, jagged::catted_from_lengths(dev, {n}).over(q), asked.over(k), asked.over(v),
                               {true, window});
    };
    const auto clean = attend();
    (roll(3) == 0 ? k : v)(bad, 0, 19) = std::nanf("");
    const auto got = attend();
    for (i64 t = 0, own = m - n; t < n; ++t, ++own) {
      const bool sees = bad <= own && own < bad + window;
      REQUIRE(close(got(t, 0, 19), sees ? not_a_number : clean(t, 0, 19), 1e-6));
    }
  });
}

TEST_CASE("attention matches PyTorch") {
  std::ifstream file(JAGGED_TEST_DATA "/attention_cases.txt");
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    std::istringstream words(line);
    i64 heads = 0, key_heads = 0, size = 0, count = 0;
    jagged::attention_options options;
    words >> heads >> key_heads >> size >> options.causal >> options.window >> count;
    ints queries = filled(count), keys = queries;
    for (i64 b = 0; b < count; ++b) words >> nth(queries, b) >> nth(keys, b);
    const reals want(std::istream_iterator<long double>(words), {});
    const auto q = waves(model::sum(queries), heads, size, 1);
    const auto k = waves(model::sum(keys), key_heads, size, 2), v = waves(model::sum(keys), key_heads, size, 3);
    on_each_device([&](const device& dev) {
      const auto asked = jagged::catted_from_lengths(dev, keys);
      const auto got = jagged::attention(dev, jagged::catted_from_lengths(dev, queries).over(q), asked.over(k),
                                         asked.over(v), options);
      require_close(cast<long double>(got), want, 2e-6);
    });
  }
  REQUIRE(cases == 4);
}

TEST_CASE("attention gives the same bits on any threads, in place too, and allocates nothing once warm") {
  const ints queries{300, 1, 0, 2, 17, 20}, keys{300, 3000, 5, 1100, 0, 1600};
  const auto asking = jagged::catted_from_lengths(device{}, queries),
             asked = jagged::catted_from_lengths(device{}, keys);
  const auto q = waves(asking.total(), 2, 24, 1), k = waves(asked.total(), 1, 24, 2),
             v = waves(asked.total(), 1, 24, 3);
  const jagged::attention_options causal{true, jagged::none, 30.0F};
  const auto want = cast<float>(jagged::attention(device{}, asking.over(q), asked.over(k), asked.over(v), causal));
  for (const int threads : {1, 2, 5}) {
    jagged::thread_pool pool(threads);
    const device dev(pool);
    auto x = jagged::to_host(dev, q);
    const auto in_place = [&] { jagged::attention(dev, asking.over(x), asked.over(k), asked.over(v), x, causal); };
    in_place();
    require_equal(cast<float>(x), want);
    REQUIRE(counted_new::calls_during(in_place) == 0);
  }
}

TEST_CASE("the scratch of attention does not follow the lengths") {
  const device dev;
  const auto bytes_for = [&](i64 n) {
    const auto layout = jagged::catted_from_lengths(dev, ints{n});
    const auto x = waves(n, 1, 4, 1);
    auto out = waves(n, 1, 4, 1);
    const auto before = +counted_new::bytes_asked;
    jagged::attention(dev, layout.over(x), layout.over(x), layout.over(x), out);
    return counted_new::bytes_asked - before;
  };
  REQUIRE(bytes_for(1000) == bytes_for(100));
}

TEST_CASE("the scratch of attention follows the heads only where a sequence is decoded") {
  on_each_device([](const device& dev) {
    const auto bytes_for = [&](i64 queries, i64 heads) {
      const device fresh({nullptr, nullptr, settings_of(dev).vectors});
      const auto asking = jagged::catted_from_lengths(fresh, {queries}),
                 asked = jagged::catted_from_lengths(fresh, {20});
      const auto x = waves(20, heads, 64, 1);
      auto out = waves(queries, heads, 64, 1);
      const auto before = +counted_new::bytes_asked;
      jagged::attention(fresh, asking.over(x), asked.over(x), asked.over(x), out);
      return counted_new::bytes_asked - before;
    };
    REQUIRE(bytes_for(20, 128) == bytes_for(20, 1));
    REQUIRE(bytes_for(20, 128) < 75'000);
    REQUIRE(bytes_for(1, 256) < 256 * 848 + 10'000);
  });
}

TEST_CASE("attention matches the model across runs of keys, whether scores rise or fall") {
  constexpr i64 run = jagged::detail::tuning::float_run;
  for_seeds(28, [](const device& dev, dice& roll) {
    const i64 n = roll.pick({1, 20, 70, 70}), m = roll.pick<i64>({run, run + 1, run + 30, 2 * run, 2 * run + 50});
    const model::attention_shape s{
        1, 1, 1, roll.pick({1, 17}), roll(2) == 0, roll.pick<i64>({-1, -1, run - 63, run - 62, run + 9}), 1};
    CAPTURE(n, m, s.value_size, s.causal, s.window);
    const auto q = waves(n, 1, 1, 1), v = waves(m, 1, s.value_size, 3);
    auto k = waves(m, 1, 1, 2);
    for (i64 t = 0; t < m; ++t) k(t, 0, 0) += static_cast<float>(t) / 1000;
    const auto asked = jagged::catted_from_lengths(dev, {m});
    std::vector<float> out = filled<float>(n * s.value_size, poison), logs = filled<float>(n, poison);
    jagged::attention(dev, jagged::catted_from_lengths(dev, {n}).over(q), asked.over(k), asked.over(v),
                      jagged::view(out.data(), n, 1, s.value_size), jagged::view(logs.data(), n, 1),
                      {s.causal, s.window, {}});
    const auto want = model::attention(s, {n}, {m}, {cast<long double>(q)}, {cast<long double>(k)},
                                       split_columns(cast<long double>(v), {m}, s.value_size));
    require_columns(split_columns(cast<long double>(out), {n}, s.value_size), want.out, 1e-6);
    require_columns({cast<long double>(logs)}, want.logsumexps, 1e-5);
  });
}

TEST_CASE("the mean of equal values is that value at any length, up to 10^30") {
  on_each_device([](const device& dev) {
    // Decoding, one tile in chunks, and several tiles.
    for (const auto& [n, m] : {std::pair<i64, i64>{1, 1 << 20}, {9, 1 << 18}, {65, 1 << 16}}) {
      // Decoding keeps the peak of a chunk's first keys, so the others get weights near e^8.
      std::vector<float> keys = filled<float>(m);
      for (i64 t = 0; t < m; ++t) nth(keys, t) = t % 512 < 16 || n > 1 ? 0 : 7.9F;
      const float query = 1, values[] = {0.1F, 1e30F};
      const auto asked = jagged::catted_from_lengths(dev, {m});
      const auto got = jagged::attention(
          dev, jagged::catted_from_lengths(dev, {n}).over(jagged::view(&query, {n, 1, 1}, {0, 0, 0})),
          asked.over(jagged::view(keys.data(), m, 1, 1)), asked.over(jagged::view(values, {m, 1, 2}, {0, 0, 1})));
      CAPTURE(n, m);
      for (i64 i = 0; i < 2 * n; ++i) REQUIRE(std::abs(got.data()[i] / values[i % 2] - 1) <= 32 * 0x1p-23F);
    }
  });
}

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

TEST_CASE("mismatched arguments of attention are refused with both figures, and change nothing") {
  const device dev;
  const auto two = jagged::catted_from_lengths(dev, {2, 1}), other = jagged::catted_from_lengths(dev, {1, 2});
  auto x = waves(3, 4, 8, 1), out = waves(3, 4, 8, 2);
  const auto three_heads = waves(3, 3, 8, 1), narrow = waves(3, 4, 6, 1);
  const auto refuses = [&](const std::string& text, const auto& k, const auto& v, i64 window = jagged::none) {
    require_error(dev, text, [&] {
      jagged::attention(dev, two.over(std::as_const(x)), k, v, out, {false, window, {}});
    });
  };
  const auto same = two.over(std::as_const(x));
  refuses("keys has size 1, but 2", jagged::catted_from_lengths(dev, {3}).over(std::as_const(x)), same);
  refuses("values[0]", same, other.over(std::as_const(x)));
  refuses("4 heads, which is no multiple of the 3", two.over(three_heads), two.over(three_heads));
  refuses("axis 2 has extent 6, but 8", two.over(narrow), same);
  refuses("axis 1 has extent 3, but 4", same, two.over(three_heads));
  refuses("axis 2 has extent 8, but 6", same, two.over(narrow));
  refuses("window", same, same, 0);
  for (const float scale : {HUGE_VALF, -HUGE_VALF, std::nanf("")}) {
    require_error(dev, "scale is infinite or NaN", [&] {
      jagged::attention(dev, same, same, same, out, {false, jagged::none, scale});
    });
  }
  refuses("overlap", same, two.over(std::as_const(out)));
  require_error(dev, "logsumexps",
                [&] { jagged::attention(dev, same, same, same, out, jagged::view(out.data(), 3, 4)); });
  require_equal(cast<float>(out), cast<float>(waves(3, 4, 8, 2)));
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
