// Every element type at many widths, with each buffer flush against an unreadable page on one side or the other.
// The values are small integers, so every result but softmax's is exact.
#include <Eigen/Core>

#include "../support/numbers.hpp"

#if __has_include(<sys/mman.h>)
#include "../support/fenced.hpp"

namespace {

/// One batch of `T` in the catted or the packed layout, and the model's results for it.
template <class T>
struct fenced_case {
  dice& roll;
  i64 columns = roll.pick({i64{1}, i64{1}, 1 + roll(9), 1 + roll(70), 1 + roll(300)});
  bool at_end = roll(2) == 0;
  ints lengths = draw_lengths();
  nested rows{};
  ints values = draw(model::sum(lengths) * columns, 7, -3);
  fenced<T> x{values, columns, at_end};

  ints draw(i64 count, i64 range, i64 lowest) const {
    ints drawn = filled(count);
    for (i64& value : drawn) value = roll(range) + lowest;
    return drawn;
  }
  ints draw_lengths() const {
    if (roll(8) == 0 && columns < 20) return {roll(3), 250 + roll(5000 / columns), roll(3)};
    ints drawn = draw(1 + roll(columns < 9 ? 200 : 9), roll.pick({3, 20, 70}), 0);
    const bool sparse = roll(4) == 0;
    for (i64& n : drawn) n = sparse && roll(8) != 0 ? 0 : n;
    return drawn;
  }
  template <class Out = T>
  fenced<Out> output(i64 count) const {
    return {filled<i64>(count * columns, poison), columns, at_end};
  }
  /// As `T` rounds it or wraps it around.
  static long double stored(long double exact) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<i64>(exact));
    } else {
      return static_cast<float>(static_cast<T>(static_cast<float>(exact)));
    }
  }
  reals column(i64 b, i64 c) const {
    reals tokens;
    for (const i64 row : nth(rows, b)) tokens.push_back(static_cast<long double>(nth(values, row * columns + c)));
    return tokens;
  }
  reals for_sequences(const std::function<long double(const reals&)>& f) const {
    reals results;
    for (i64 i = 0; i < len(rows) * columns; ++i) results.push_back(f(column(i / columns, i % columns)));
    return results;
  }
  /// `f(a column, its number)` gives its tokens' results.
  reals for_tokens(const std::function<reals(reals, i64)>& f) const {
    reals results = filled<long double>(len(values));
    for (i64 i = 0; i < len(rows) * columns; ++i) {
      const reals tokens = f(column(i / columns, i % columns), i);
      for (i64 t = 0; t < len(tokens); ++t)
        nth(results, nth(nth(rows, i / columns), t) * columns + i % columns) = nth(tokens, t);
    }
    return results;
  }
};

template <class T, class Batch>
void try_moves_and_sorts(const device& dev, const fenced_case<T>& c, const Batch& batch) {
  const auto out = c.output(model::sum(c.lengths));
  jagged::copy(dev, batch, batch.layout().over(out.rows()), jagged::reverse{});
  require_close(out.read(), c.for_tokens([](const reals& x, i64) { return reals(x.rbegin(), x.rend()); }));
  if (c.columns > 1) return;
  jagged::sort(dev, batch, out.rows());
  require_close(out.read(), c.for_tokens([](reals x, i64) { return std::sort(x.begin(), x.end()), x; }));
  const i64 k = 1 + c.roll(40);
  const fenced<T> top(filled(len(c.rows) * k), k, c.at_end);
  const fenced<i64> positions(filled(len(c.rows) * k), k, c.at_end);
  jagged::top_k(dev, batch, top.rows(), positions.rows());
  ints want;
  for (i64 b = 0; b < len(c.rows); ++b) {
    const reals x = c.column(b, 0);
    ints order = model::iota(len(x));
    std::stable_sort(order.begin(), order.end(), [&](i64 s, i64 t) { return nth(x, s) > nth(x, t); });
    for (const i64 t : model::fitted(order, k, false)) want.push_back(t);
  }
  require_equal(cast<i64>(positions.read()), want);
}

template <class T, class Batch>
void try_folds(const device& dev, const fenced_case<T>& c, const Batch& batch) {
  const i64 count = len(c.rows);
  const auto results = c.output(count);
  const reals sums = c.for_sequences([&](const reals& x) { return c.stored(model::total(x)); });
  jagged::reduce(dev, batch, results.rows(), jagged::sum{});
  require_close(results.read(), sums);
  jagged::reduce(dev, batch, results.rows(), jagged::max{}, static_cast<T>(9.0F));
  require_close(results.read(), c.for_sequences([](const reals& x) { return x.empty() ? 9 : model::peak(x); }));

  const fenced<std::int32_t> ids(model::iota(model::sum(c.lengths)), 1, c.at_end);
  jagged::gather_reduce(dev, c.x.rows(), batch.layout().over(ids.flat()), results.rows(), jagged::sum{});
  require_close(results.read(), sums);

  const auto out = c.output(model::sum(c.lengths));
  const ints offsets = c.draw(count * c.columns, 9, 0);
  const fenced<T> per_sequence(offsets, c.columns, c.at_end);
  const auto plus_row = [&](long double factor) {
    return c.for_tokens([&](reals x, i64 i) {
      for (long double& value : x) value = factor * value + static_cast<long double>(nth(offsets, i));
      return x;
    });
  };
  jagged::broadcast(dev, per_sequence.rows(), batch.layout().over(out.rows()));
  require_close(out.read(), plus_row(0));
  jagged::combine(dev, batch, per_sequence.rows(), out.rows(), jagged::sum{});
  require_close(out.read(), plus_row(1));

  // Compiling each of these for every type would take minutes, so they take one of each size.
  if constexpr (!std::is_same_v<T, Eigen::bfloat16> && !std::is_same_v<T, std::int16_t>) {
    jagged::inclusive_scan(dev, batch, out.rows(), jagged::sum{});
    require_close(out.read(), c.for_tokens([&](reals x, i64) {
      std::partial_sum(x.begin(), x.end(), x.begin());
      for (long double& value : x) value = c.stored(value);
      return x;
    }));
    ints keys = filled(len(ids.flat()));
    for (i64 b = 0; b < count; ++b) {
      for (const i64 row : nth(c.rows, b)) nth(keys, row) = b;
    }
    jagged::scatter_add(dev, c.x.rows(), fenced<i64>(keys, 1, c.at_end).flat(), results.rows());
    require_close(results.read(), sums);
  }
  if constexpr (std::is_floating_point_v<T> || sizeof(T) == 1) {
    const auto positions = c.template output<i64>(count);
    jagged::reduce(dev, batch, positions.rows(), jagged::argmax{});
    require_close(positions.read(),
                  c.for_sequences([](const reals& x) { return static_cast<long double>(model::extreme(x, true)); }));
  }
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, Eigen::half>) {
    jagged::softmax(dev, batch, out.rows());
    require_close(out.read(), c.for_tokens([](reals x, i64) {
      const long double total = model::logsumexp(x);
      for (long double& value : x) value = std::exp(value - total);
      return x;
    }),
                  sizeof(T) == 2 ? 1e-3 : 1e-6);
  }
}

template <class T>
void try_fenced() {
  for_seeds(70, [](const device& dev, dice& roll) {
    fenced_case<T> c{roll};
    CAPTURE(sizeof(T), std::is_integral_v<T>, c.columns, c.at_end, len(c.lengths), model::longest(c.lengths));
    const auto try_all = [&](const auto& layout) {
      try_folds(dev, c, layout.over(c.x.rows()));
      try_moves_and_sorts(dev, c, layout.over(c.x.rows()));
    };
    if (roll(3) == 0) {
      const auto packed = random_packed(dev, roll, c.lengths);
      c.rows = packed.rows;
      try_all(packed.layout);
    } else {
      c.rows = model::catted(c.lengths);
      try_all(jagged::catted_from_lengths(dev, c.lengths));
    }
  });
}

/// Rows of codes, each with a scale of 2 and a bias of 0 behind it, and ids that reach both ends of the table.
template <int Bits>
void try_fenced_table() {
  for_seeds(60, [](const device& dev, dice& roll) {
    const i64 rows = roll.pick({1, 3, 3, 3, 9000}), bytes = 1 + roll(roll.pick({9, 70, 300})),
              columns = bytes * 8 / Bits;
    const ints tail = Bits == 8 ? ints{0, 0, 0, 0x40, 0, 0, 0, 0} : ints{0, 0x40, 0, 0};
    const auto byte_at = [](i64 row, i64 k) { return (row * 7 + k * 13) % 256; };
    ints all;
    for (i64 i = 0, size = bytes + Bits; i < rows * size; ++i)
      all.push_back(i % size < bytes ? byte_at(i / size, i % size) : nth(tail, i % size - bytes));
    const bool at_end = roll(2) == 0;
    const fenced<std::uint8_t> table(all, bytes + Bits, at_end);
    const fenced<std::int32_t> ids({0, rows - 1, rows - 1}, 1, at_end);
    const fenced<float> out(filled<i64>(2 * columns, poison), columns, at_end);
    jagged::gather_reduce(dev, jagged::quantized_from_rowwise<Bits>(table.rows()),
                          jagged::catted_from_lengths(dev, {2, 1}).over(ids.flat()), out.rows(), jagged::sum{});
    const auto code = [&](i64 row, i64 c) {
      return Bits == 8 ? byte_at(row, c) : byte_at(row, c / 2) >> c % 2 * 4 & 15;
    };
    reals want;
    for (i64 i = 0; i < 2 * columns; ++i)
      want.push_back(2.0L * (code(rows - 1, i % columns) + (i < columns ? code(0, i) : 0)));
    require_close(out.read(), want, 0);
  });
}

}  // namespace

TEST_CASE("nothing is read beside a quantised table or its ids") {
  try_fenced_table<8>();
  try_fenced_table<4>();
}

TEST_CASE("no kernel touches memory beside its buffers, for any element type") {
  try_fenced<float>();
  try_fenced<double>();
  try_fenced<Eigen::half>();
  try_fenced<Eigen::bfloat16>();
  try_fenced<std::int8_t>();
  try_fenced<std::int16_t>();
  try_fenced<std::int32_t>();
  try_fenced<i64>();
}
#else
TEST_CASE("no kernel touches memory beside its buffers") { std::puts("skipped: there is no mmap"); }
#endif
