// Plain attention against its definition, and against PyTorch.
#include <Eigen/Core>
#include <fstream>
#include <sstream>

#include "../support/attention_helpers.hpp"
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
    for (const auto& [n, m] : {std::pair<i64, i64>{1, 1 << 20}, {9, 1 << 18}, {33, 1 << 16}, {65, 1 << 16}}) {
      // Decoding keeps the peak of a chunk's first keys, so the others get weights near e^8.
      std::vector<float> keys = filled<float>(m);
      for (i64 t = 0; t < m; ++t)
        nth(keys, t) =
            t % jagged::detail::tuning::chunk_keys < jagged::detail::tuning::decoded_keys || n > 1 ? 0 : 7.9F;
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
