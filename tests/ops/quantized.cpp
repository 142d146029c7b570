// Bags and gathers over quantised tables, against a model that widens the whole table first.
#include <fstream>
#include <sstream>

#include "../support/halves.hpp"
#include "../support/numbers.hpp"
#include "../support/tensors.hpp"

namespace {

/// A table `[rows, heads, size]` of codes in any strides, beside its elements.
template <int Bits, class Code, class Scale>
struct random_table {
  i64 rows, heads, blocks, size;
  random_tensor<Code, 3> codes;
  random_tensor<Scale, 3> scales;
  random_tensor<float, 3> biases;
  bool biased;
  reals elements;

  random_table(const device& dev, dice& roll)
      : rows(1 + roll(40)),
        heads(roll.pick({1, 1, 1, 3})),
        blocks(roll.pick({1, 1, 1, 2, 5})),
        size(blocks * 8 / Bits * (1 + roll(roll.pick({3, 20, 70, heads * blocks == 1 ? 600 : 9})))),
        codes(dev, roll, {rows, heads, size * Bits / 8}, source_value<Code>),
        scales(dev, roll, {rows, heads, blocks}, [](i64 i) { return Scale(static_cast<float>(i % 13 - 4) / 64); }),
        biases(dev, roll, {rows, heads, blocks}, numbers<float>(3)),
        biased(roll(3) > 0) {
    const auto bytes = codes.read();
    const auto factors = scales.read();
    const auto shifts = biases.read();
    for (i64 i = 0; i < rows * heads * size; ++i) {
      const int code = Bits == 8 ? nth(bytes, i) : i % 2 == 0 ? nth(bytes, i / 2) % 16 : nth(bytes, i / 2) / 16;
      const i64 block = i / (size / blocks);
      elements.push_back(static_cast<long double>(static_cast<float>(nth(factors, block))) * code +
                         (biased ? nth(shifts, block) : 0));
    }
  }

  jagged::quantized_table<Bits, Code, 3, space> table() const {
    if (!biased) return jagged::quantized<Bits>(codes.v, scales.v);
    if (blocks > 1) return jagged::quantized<Bits>(codes.v, scales.v, biases.v);
    return jagged::quantized<Bits>(codes.v, jagged::select(scales.v, 2, 0), jagged::select(biases.v, 2, 0));
  }
};

/// Weights are for each token or for each head. Bags without them skip `none`.
template <int Bits, class Code, class Scale, bool Weighted, class Op>
void try_bags(i64 seeds, const Op& op, long double (*expected)(const reals&)) {
  for_seeds(seeds, [&](const device& dev, dice& roll) {
    const random_table<Bits, Code, Scale> t(dev, roll);
    const ints lengths{roll(4), 0, roll.pick({1, 9, t.size > 100 ? 2 : 600}), roll(30), 1};
    const i64 total = model::sum(lengths), weighted_heads = roll(2) == 0 ? t.heads : 1;
    CAPTURE(t.heads, t.blocks, t.size, lengths);
    ints ids = filled(total);
    for (i64& id : ids) id = !Weighted && roll(9) == 0 ? -1 : roll(t.rows);
    const auto on_device = upload<std::int32_t>(dev, ids);
    const auto bags = jagged::catted_from_lengths(dev, lengths).over(on_device);
    const random_tensor<float, 2> weights(dev, roll, {total, weighted_heads}, numbers<float>(5));
    const random_tensor<float, 3> out(dev, roll, {len(lengths), t.heads, t.size});
    if constexpr (Weighted) {
      jagged::weighted_gather_reduce(dev, t.table(), bags, weights.v, out.v, op, -9);
    } else {
      jagged::gather_reduce(dev, t.table(), jagged::skip_none(bags), out.v, op, -9);
    }
    const auto factors = weights.read();
    const auto got = out.read();
    i64 i = 0;
    for (const ints& tokens : model::catted(lengths)) {
      for (i64 c = 0; c < t.heads * t.size; ++c) {
        reals terms;
        for (const i64 token : tokens) {
          const long double weight = Weighted ? nth(factors, token * weighted_heads + c / t.size % weighted_heads) : 1;
          if (nth(ids, token) >= 0) terms.push_back(weight * nth(t.elements, nth(ids, token) * t.heads * t.size + c));
        }
        const long double want = terms.empty() ? -9 : expected(terms);
        if (!close(nth(got, i++), want, model::roundings<float>(terms) * model::magnitude(terms)))
          FAIL("entry " << i - 1 << " is " << nth(got, i - 1) << ", not " << want);
      }
    }
  });
}

long double mean_of(const reals& x) { return model::total(x) / static_cast<long double>(x.size()); }
long double least_of(const reals& x) { return nth(x, model::extreme(x, false)); }

template <int Bits>
void require_as_pytorch(const device& dev, std::istream& in) {
  const auto next = [&](auto zero) {
    i64 count = 0;
    in >> count;
    std::vector<decltype(zero)> values = filled<decltype(zero)>(count);
    for (auto& value : values) in >> value;
    return values;
  };
  const ints shape = next(i64{}), bytes = next(i64{}), lengths = next(i64{}), ids = next(i64{});
  const auto weights = jagged::to_device(dev, next(0.0F));
  const reals sums = next(0.0L), weighted = next(0.0L), unpacked = next(0.0L);
  REQUIRE(in);
  const auto indices = upload(dev, ids);
  const auto bags = jagged::catted_from_lengths(dev, lengths).over(indices);
  for (i64 shift = 0; shift < 4; ++shift) {
    const auto memory = upload<std::uint8_t>(dev, model::fitted(bytes, len(bytes) + shift, true));
    const jagged::quantized_table<Bits, std::uint8_t, 2, space> table =
        jagged::quantized_from_rowwise<Bits>(view<const std::uint8_t, 2>(memory.data() + shift, {shape[0], shape[1]}));
    require_close(fetch<long double>(dev, jagged::gather_reduce(dev, table, bags, jagged::sum{})), sums, 2e-5);
    require_close(fetch<long double>(dev, jagged::weighted_gather_reduce(dev, table, bags, weights, jagged::sum{})),
                  weighted, 2e-5);
    require_close(fetch<long double>(dev, jagged::gather(dev, table, upload(dev, model::iota(shape[0])))), unpacked,
                  1e-6);
  }
}

}  // namespace

TEST_CASE("bags over quantised tables match the model, at any width, blocks and strides") {
  try_bags<8, std::uint8_t, float, false>(160, jagged::sum{}, model::total);
  try_bags<4, std::uint8_t, fp16, true>(160, jagged::sum{}, model::total);
  try_bags<8, std::int8_t, bf16, false>(80, jagged::mean{}, mean_of);
  try_bags<4, std::uint8_t, float, false>(80, jagged::min{}, least_of);
}

TEST_CASE("gather widens the rows of a quantised table, and gives the fill for none") {
  for_seeds(60, [](const device& dev, dice& roll) {
    const random_table<8, std::uint8_t, float> t(dev, roll);
    const auto id_at = [&](i64 i) { return (i * 7) % (t.rows + 1) - 1; };
    const random_tensor<i64, 1> ids(dev, roll, {roll(20)}, id_at);
    reals want;
    for (const i64 id : ids.read()) {
      for (i64 c = 0; c < t.heads * t.size; ++c)
        want.push_back(id < 0 ? 0.5L : nth(t.elements, id * t.heads * t.size + c));
    }
    require_close(fetch<long double>(dev, jagged::gather(dev, t.table(), ids.v, 0.5F)), want, 1e-5);
    if (roll(4) == 0)
      require_close(fetch<long double>(dev, jagged::gather<double>(dev, t.table(), ids.v, 0.5F)), want, 1e-5);
  });
}

TEST_CASE("prepacked tables give PyTorch's results, at any alignment") {
  on_each_device([](const device& dev) {
    std::ifstream in(JAGGED_TEST_DATA "/prepacked_tables.txt");
    i64 cases = 0;
    for (int bits = 0; in >> bits; ++cases) bits == 8 ? require_as_pytorch<8>(dev, in) : require_as_pytorch<4>(dev, in);
    REQUIRE(cases == 6);
  });
}

TEST_CASE("bad quantised tables and ids are refused with their figures, and leave the output untouched") {
  on_each_device([](const device& dev) {
    auto bytes = upload<std::uint8_t>(dev, filled<i64>(24, 1));
    const auto ones = upload<float>(dev, filled<i64>(24, 1));
    const auto codes = jagged::reshape(bytes.view(), {2, 12});
    const auto factors = [&](i64 rows, i64 blocks) { return view<const float, 2>(ones.data(), {rows, blocks}); };
    require_error(dev, "scales has shape [3, 1], and codes [2, 12]",
                  [&] { (void)jagged::quantized(codes, factors(3, 1)); });
    require_error(dev, "5 blocks do not divide a row of 12 codes",
                  [&] { (void)jagged::quantized(codes, factors(2, 5)); });
    require_error(dev, "8 blocks do not divide a row of 12 bytes",
                  [&] { (void)jagged::quantized<4>(codes, factors(2, 8)); });
    require_error(dev, "0 blocks do not divide", [&] { (void)jagged::quantized(codes, factors(2, 0)); });
    require_error(dev, "biases has shape [2, 3], and scales [2, 2]",
                  [&] { (void)jagged::quantized(codes, factors(2, 2), factors(2, 3)); });
    require_error(dev, "rows of 6 bytes, but the scale and bias alone take 8", [&] {
      (void)jagged::quantized_from_rowwise<8>(jagged::reshape(bytes.view(), {4, 6}));
    });
    require_error(dev, "a stride of 2 within a row", [&] {
      (void)jagged::quantized_from_rowwise<4>(view<const std::uint8_t, 2>(bytes.data(), {1, 4}, {1, 2}));
    });
    const auto table = jagged::quantized(codes, factors(2, 1), factors(2, 4));
    const auto ids = upload<std::int32_t>(dev, {1, 2});
    guarded<float> out(dev, 24);
    const auto bags = jagged::catted_from_lengths(dev, {1, 1}).over(ids);
    const auto rows = jagged::reshape(out.out(), {2, 12});
    require_error(dev, "indices[1] is 2, outside the range [0, 2)",
                  [&] { jagged::gather_reduce(dev, table, bags, rows, jagged::sum{}); });
    require_error(dev, "indices[1] is 2, outside the range [0, 2)", [&] { jagged::gather(dev, table, ids, rows); });
    const auto good = upload<std::int32_t>(dev, {1, 0});
    require_error(dev, "out axis 1 has extent 6, but 12 is needed",
                  [&] { jagged::gather(dev, table, good, jagged::slice(rows, 1, 0, 6)); });
    require_error(dev, "overlaps", [&] { jagged::gather(dev, jagged::quantized(codes, rows), good, rows); });
    REQUIRE(out.untouched());
    jagged::gather(dev, table, good, rows);
    require_equal(out.read(), filled<i64>(24, 2));
  });
}
