// Attention as models use it: every mix of its options, over pages of floats or codes.
#include <Eigen/Core>

#include "../support/attention_helpers.hpp"
#include "../support/fenced.hpp"

namespace {

ints rolled(dice& roll, i64 count, i64 low, i64 high) {
  ints values = filled(count);
  for (i64& x : values) x = low + roll(high - low + 1);
  return values;
}

/// Lengths that reach each kernel: decoding, drafts, chunks, one tile and several panels.
struct drawn_batch {
  model::attention_shape shape;
  ints queries, keys;

  explicit drawn_batch(dice& roll) {
    const i64 key_heads = roll.pick({1, 1, 2, 3, 9}), size = roll.pick({2, 6, 16, 16, 32, 48});
    shape = {key_heads * roll.pick({1, 1, 2, 3, 4, 7}),    key_heads,    size,
             roll(3) > 0 ? size : roll.pick({4, 80}),      roll(2) == 0, roll.pick<i64>({-1, -1, -1, 2, 40, 100}),
             1 / std::sqrt(static_cast<long double>(size))};
    for (i64 left = 1 + roll(5), budget = 1'500'000; left > 0; --left) {
      const i64 n = roll.pick<i64>({0, 1, 1, 2, 5, roll(20), roll(100), roll(300)});
      const i64 m = roll.pick<i64>({n, n, roll(20), roll(300), n < 40 ? 1000 + roll(200) : n + 7});
      const i64 cost = (n + 3) * m * shape.heads * (size + shape.value_size + 40);
      if (cost > budget) continue;
      budget -= cost;
      queries.push_back(n);
      keys.push_back(m);
    }
  }
};

/// Any mix of the options, each flush against an unreadable page and with strides of its own.
class drawn_options {
 public:
  drawn_options(dice& roll, const drawn_batch& c) {
    const i64 heads = c.shape.heads;
    given.causal = c.shape.causal;
    given.window = c.shape.window;
    if (roll(3) == 0) terms.softcap = *(given.softcap = roll.pick({0.25F, 3.0F, 50.0F, 1e30F}));
    if (roll(3) == 0) {
      given.slopes = draw<1>(roll, {heads}, 1.0F / 256);
      for (i64 h = 0; h < heads; ++h) terms.slopes.push_back((*given.slopes)(h));
    }
    if (roll(3) == 0) {
      const auto sinks = draw<1>(roll, {heads}, 1);
      if (roll(3) == 0) sinks(0) = roll.pick({-HUGE_VALF, 200.0F});
      given.sinks = sinks;
      for (i64 h = 0; h < heads; ++h) terms.sinks.push_back(sinks(h));
    }
    if (roll(3) == 0) {
      const auto table = draw<2>(roll, {heads, 2 * roll.pick<i64>({0, 1, 8, 30, 128}) + 1}, 0.25F);
      given.distance_bias = table;
      terms.distance_bias.resize(static_cast<std::size_t>(heads));
      for (i64 i = 0; i < table.size(); ++i) nth(terms.distance_bias, i % heads).push_back(table(i % heads, i / heads));
    }
    if (roll(2) == 0) draw_bias(roll, c);
  }

  jagged::attention_options given;
  model::attention_terms terms;

 private:
  template <int Rank>
  jagged::tensor_view<float, Rank> draw(dice& roll, const jagged::dims<Rank>& shape, float unit) {
    jagged::dims<Rank> strides{};
    const bool column_major = roll(5) == 0;
    i64 size = roll(6) == 0 ? 2 : 1;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::size_t axis = column_major ? i : shape.size() - 1 - i;
      strides[axis] = std::exchange(size, size * shape[axis]);
    }
    memory_.push_back(std::make_unique<fenced<float>>(rolled(roll, size, -8, 8), 1, roll(2) == 0));
    float* const data = memory_.back()->flat().data();
    for (i64 i = 0; i < size; ++i) data[i] *= unit;
    return {data, shape, strides};
  }

  /// It may hide scattered keys, or stretches that are longer than a block.
  void draw_bias(dice& roll, const drawn_batch& c) {
    const auto longest = [&](const ints& lengths) {
      return std::accumulate(lengths.begin(), lengths.end(), i64{0}, [](i64 a, i64 b) { return std::max(a, b); }) +
             roll.pick({0, 0, 3});
    };
    jagged::dims<4> shape{len(c.queries), c.shape.heads, longest(c.queries), longest(c.keys)};
    for (i64& extent : shape) extent = roll(5) == 0 ? 1 : extent;
    if (shape[0] * shape[1] * shape[2] * shape[3] > 200'000) shape[0] = shape[1] = 1;
    const auto bias = draw<4>(roll, shape, 0.25F);
    const i64 pattern = roll(4), stretch = 1 + roll(150);
    const float hiding = roll.pick({-1e30F, -HUGE_VALF, std::numeric_limits<float>::lowest()});
    for (i64 i = 0; i < bias.size(); ++i) {
      const i64 key = i % shape[3], t = i / shape[3] % shape[2], outer = i / shape[3] / shape[2];
      const bool hides =
          pattern == 1 ? roll(3) == 0 : pattern > 1 && (key / stretch + t / 70 + (pattern == 2 ? 0 : outer)) % 2 == 0;
      if (hides) bias(outer / shape[1], outer % shape[1], t, key) = hiding;
    }
    given.bias = bias;
    terms.bias = [bias, shape](i64 b, i64 head, i64 t, i64 key) -> long double {
      return bias(b % shape[0], head % shape[1], t % shape[2], key % shape[3]);
    };
  }

  std::vector<std::unique_ptr<fenced<float>>> memory_;
};

/// Shuffled pages for some lengths.
struct drawn_pages {
  i64 size, count = 0;
  ints rows;  // of each token, in catted order
  jagged::paged<> layout;

  drawn_pages(const device& dev, dice& roll, const ints& lengths) : size(roll.pick({1, 5, 16, 64})) {
    ints offsets{0};
    for (const i64 n : lengths) offsets.push_back(count += (n + size - 1) / size);
    ints pages = model::iota(count);
    for (i64 i = 1; i < count; ++i) std::swap(nth(pages, i), nth(pages, roll(i + 1)));
    for (i64 b = 0; b < len(lengths); ++b) {
      for (i64 t = 0; t < nth(lengths, b); ++t)
        rows.push_back(nth(pages, nth(offsets, b) + t / size) * size + t % size);
    }
    layout = jagged::paged_from_offsets(dev, offsets, pages, lengths, size);
  }

  /// `values` are catted. The rest of the cache is NaN.
  jagged::buffer<float, 4> stored(const jagged::buffer<float, 3>& values) const {
    auto cache = jagged::make_buffer<float>(device{}, count, size, values.extent(1), values.extent(2));
    std::fill(cache.begin(), cache.end(), std::nanf(""));
    const i64 width = values.extent(1) * values.extent(2);
    for (i64 t = 0; t < len(rows); ++t)
      std::copy_n(values.data() + t * width, width, cache.data() + nth(rows, t) * width);
    return cache;
  }
};

struct with_logs {
  jagged::buffer<float, 3> out;
  jagged::buffer<float, 2> logs;
};

template <class Keys, class Values>
with_logs attend(const device& dev, const drawn_batch& c, const jagged::buffer<float, 3>& q, const Keys& k,
                 const Values& v, const jagged::attention_options& options) {
  with_logs got{waves(q.extent(0), c.shape.heads, c.shape.value_size, 7),
                jagged::make_buffer<float>(dev, q.extent(0), c.shape.heads)};
  std::fill(got.logs.begin(), got.logs.end(), poison);
  jagged::attention(dev, jagged::catted_from_lengths(dev, c.queries).over(q), k, v, got.out, got.logs, options);
  return got;
}

void require_model(const with_logs& got, const drawn_batch& c, const jagged::buffer<float, 3>& q, const reals& k,
                   const reals& v, const model::attention_terms& terms) {
  const model::attention_shape& s = c.shape;
  CAPTURE(s.heads, s.key_heads, s.size, s.value_size, s.causal, s.window, c.queries, c.keys);
  const auto want = model::attention(
      s, c.queries, c.keys, split_columns(cast<long double>(q), c.queries, s.heads * s.size),
      split_columns(k, c.keys, s.key_heads * s.size), split_columns(v, c.keys, s.key_heads * s.value_size), terms);
  require_columns(split_columns(cast<long double>(got.out), c.queries, s.heads * s.value_size), want.out, 2e-5);
  require_columns(split_columns(cast<long double>(got.logs), c.queries, s.heads), want.logsumexps, 5e-5);
}

/// A cache of codes between unreadable pages, with the elements that its tokens stand for.
template <int Bits, class Code, class Scale>
class drawn_codes {
  static constexpr i64 in_byte = 8 / Bits;

 public:
  drawn_codes(dice& roll, const drawn_pages& pages, i64 heads, i64 size)
      : blocks_(size % 4 == 0 && roll(3) == 0 ? 2 : 1),
        stride_(roll(6) == 0 ? 2 : 1),
        bytes_(rolled(roll, pages.count * pages.size * heads * size / in_byte * stride_,
                      std::numeric_limits<Code>::min(), std::numeric_limits<Code>::max()),
               1, roll(2) == 0),
        scales_(rolled(roll, pages.count * pages.size * heads * blocks_, -4, 4), 1, roll(2) == 0),
        biases_(rolled(roll, pages.count * pages.size * heads, -1, 1), 1, roll(2) == 0) {
    for (i64 i = 0; i < scales_.flat().size(); ++i)
      scales_.flat()(i) = static_cast<Scale>(static_cast<float>(scales_.flat()(i)) / (2 << Bits));
    const i64 row = size / in_byte * stride_;
    const auto codes =
        pages.layout.over(jagged::view(bytes_.flat().data(), {pages.count, pages.size, heads, size / in_byte},
                                       {pages.size * heads * row, heads * row, row, stride_}));
    const auto scales = jagged::view(scales_.flat().data(), pages.count, pages.size, heads, blocks_);
    const bool is_biased = roll(2) == 0;
    batch = is_biased ? jagged::quantized<Bits>(codes, scales,
                                                jagged::view(biases_.flat().data(), pages.count, pages.size, heads))
                      : jagged::quantized<Bits>(codes, scales);
    const reals all_bytes = bytes_.read(), all_scales = scales_.read(), all_biases = biases_.read();
    for (const i64 token : pages.rows) {
      for (i64 head = token * heads; head < (token + 1) * heads; ++head) {
        for (i64 i = 0; i < size; ++i) {
          const auto byte = static_cast<i64>(nth(all_bytes, head * row + i / in_byte * stride_));
          const i64 code = Bits == 8 ? byte : i % 2 == 0 ? byte % 16 : byte / 16;
          elements.push_back(nth(all_scales, head * blocks_ + i * blocks_ / size) * static_cast<long double>(code) +
                             (is_biased ? nth(all_biases, head) : 0));
        }
      }
    }
  }

  jagged::quantized_batch<jagged::paged<>, Code, Bits> batch;
  reals elements;

 private:
  i64 blocks_, stride_;
  fenced<Code> bytes_;
  fenced<Scale> scales_;
  fenced<float> biases_;
};

template <class Keys, class Values>
void try_codes(const device& dev, dice& roll) {
  const drawn_batch c(roll);
  const drawn_options options(roll, c);
  const drawn_pages pages(dev, roll, c.keys);
  const Keys k(roll, pages, c.shape.key_heads, c.shape.size);
  const Values v(roll, pages, c.shape.key_heads, c.shape.value_size);
  const auto q = waves(model::sum(c.queries), c.shape.heads, c.shape.size, 1);
  require_model(attend(dev, c, q, k.batch, v.batch, options.given), c, q, k.elements, v.elements, options.terms);
}

}  // namespace

TEST_CASE("every mix of options matches the model, and hides what is not finite") {
  for_seeds(700, [](const device& dev, dice& roll) {
    const drawn_batch c(roll);
    const drawn_options options(roll, c);
    const drawn_pages pages(dev, roll, c.keys);
    const model::attention_shape& s = c.shape;
    const i64 m = model::sum(c.keys);
    const auto q = waves(model::sum(c.queries), s.heads, s.size, 1);
    auto k = waves(m, s.key_heads, s.size, 2), v = waves(m, s.key_heads, s.value_size, 3);
    if (m > 0 && roll(3) == 0) (roll(3) == 0 ? k : v)(roll(m), roll(s.key_heads), 1) = std::nanf("");
    const auto keys = pages.stored(k), values = pages.stored(v);
    require_model(attend(dev, c, q, pages.layout.over(keys), pages.layout.over(values), options.given), c, q,
                  cast<long double>(k), cast<long double>(v), options.terms);
  });
}

TEST_CASE("quantised keys and values match the model") {
  using signed_bytes = drawn_codes<8, std::int8_t, float>;
  using bytes = drawn_codes<8, std::uint8_t, Eigen::half>;
  using nibbles = drawn_codes<4, std::uint8_t, Eigen::bfloat16>;
  for_seeds(105, [](const device& dev, dice& roll) {
    try_codes<signed_bytes, bytes>(dev, roll);
    try_codes<bytes, nibbles>(dev, roll);
    try_codes<nibbles, signed_bytes>(dev, roll);
  });
}

TEST_CASE("other sequences, the page size and the threads change no bit") {
  for_seeds(210, [](const device& dev, dice& roll) {
    const drawn_batch c(roll);
    if (c.queries.empty()) return;
    drawn_options options(roll, c);
    const drawn_pages pages(dev, roll, c.keys);
    const model::attention_shape& s = c.shape;
    const auto q = waves(model::sum(c.queries), s.heads, s.size, 1);
    const auto k = waves(model::sum(c.keys), s.key_heads, s.size, 2),
               v = waves(model::sum(c.keys), s.key_heads, s.value_size, 3);
    const auto keys = pages.stored(k), values = pages.stored(v);
    const with_logs all = attend(dev, c, q, pages.layout.over(keys), pages.layout.over(values), options.given);

    const i64 b = roll(len(c.queries));
    const auto rows_of_b = [&](const auto& x, const ints& lengths) {
      const i64 first = std::accumulate(lengths.begin(), lengths.begin() + b, i64{0});
      return jagged::to_host(dev, jagged::slice(x.view(), 0, first, first + nth(lengths, b)));
    };
    drawn_batch one = c;
    one.queries = {nth(c.queries, b)};
    one.keys = {nth(c.keys, b)};
    if (auto& bias = options.given.bias; bias && bias->extent(0) > 1) bias = jagged::slice(*bias, 0, b, b + 1);
    const drawn_pages others(dev, roll, one.keys);
    const auto own_keys = others.stored(rows_of_b(k, c.keys)), own_values = others.stored(rows_of_b(v, c.keys));
    const device serial({nullptr, nullptr, settings_of(dev).vectors});
    const with_logs alone = attend(serial, one, rows_of_b(q, c.queries), others.layout.over(own_keys),
                                   others.layout.over(own_values), options.given);
    require_equal(cast<float>(alone.out), cast<float>(rows_of_b(all.out, c.queries)));
    require_equal(cast<float>(alone.logs), cast<float>(rows_of_b(all.logs, c.queries)));
  });
}

TEST_CASE("a bias may hide whole runs of keys") {
  constexpr i64 run = jagged::detail::tuning::float_run;
  for_seeds(14, [](const device& dev, dice& roll) {
    drawn_batch c(roll);
    c.shape = {1, 1, 1, 1, roll(2) == 0, -1, 1};
    c.queries = {roll.pick({2, 70})};
    c.keys = {2 * run + 90};
    const i64 m = c.keys[0], begin = roll.pick<i64>({0, run - 5}), end = roll.pick<i64>({2 * run + 5, m});
    std::vector<float> mask = filled<float>(m);
    std::fill(mask.begin() + begin, mask.begin() + end, -HUGE_VALF);
    jagged::attention_options options{c.shape.causal};
    options.bias = jagged::view(mask.data(), 1, 1, 1, m);
    model::attention_terms terms;
    terms.bias = [&](i64, i64, i64, i64 key) -> long double { return nth(mask, key); };
    const auto q = waves(c.queries[0], 1, 1, 1), k = waves(m, 1, 1, 2);
    const auto keys = jagged::catted_from_lengths(dev, c.keys).over(k);
    require_model(attend(dev, c, q, keys, keys, options), c, q, cast<long double>(k), cast<long double>(k), terms);
  });
}
