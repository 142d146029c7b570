// Calls on a few short sequences, against plain loops.
#include <limits>

#include "../support/numbers.hpp"

namespace {

TEST_CASE("a token for each of a few sequences is prepended and appended") {
  for_seeds(60, [](const device& dev, dice& roll) {
    const i64 count = roll(7), width = roll.pick({1, 3, 20}), step = roll.pick({0, 1, 2});
    CAPTURE(count, width, step);
    ints lengths = filled(count);
    for (i64& n : lengths) n = roll(40);
    const i64 total = model::sum(lengths), pool = total + 2 * count + 1;
    const auto memory = upload(dev, model::iota(pool * width));
    const auto rows = jagged::reshape(memory.view(), {pool, width});
    const auto batch = jagged::catted_from_lengths(dev, lengths).over(rows);
    const std::decay_t<decltype(rows)> tokens(rows.data() + total * width, {count, width}, {step * width, 1});
    ints want;
    for (i64 b = 0, row = 0; b < count; ++b) {
      const auto add = [&](i64 from) {
        for (i64 c = 0; c < width; ++c) want.push_back(from * width + c);
      };
      add(total + b * step);
      for (i64 t = 0; t < nth(lengths, b); ++t) add(row++);
      add(total + b * step);
    }
    const auto layout = jagged::concat_layouts(dev, std::tie(tokens, batch, tokens));
    guarded out(dev, len(want));
    const auto to = layout.over(jagged::reshape(out.out(), {layout.total(), width}));
    if (count > 0) {
      const auto own = jagged::slice(to.values(), 0, 0, count);
      const auto fewer = jagged::slice(tokens, 0, 1, count);
      require_error(dev, "overlaps", [&] { jagged::concat_sequences(dev, std::tie(own, batch, own), to); });
      require_error(dev, "has length", [&] { jagged::concat_sequences(dev, std::tie(batch, tokens), to); });
      require_error(dev, "is needed", [&] { jagged::concat_sequences(dev, std::tie(fewer, batch, fewer), to); });
      REQUIRE(out.untouched());
    }
    jagged::concat_sequences(dev, std::tie(tokens, batch, tokens), to);
    require_equal(out.read(), want);
  });
}

TEST_CASE("top_k of a few tokens keeps ties in order, also at the ends of the type") {
  for_seeds(100, [](const device& dev, dice& roll) {
    using limits = std::numeric_limits<std::int32_t>;
    const i64 k = 1 + roll(5), spread = roll.pick({1, 3, 1000});
    const bool falling = roll(2) == 0;
    const ints lengths{roll(70), roll(5), 64, roll(35), 32};
    std::vector<std::int32_t> values = filled<std::int32_t>(model::sum(lengths));
    const i64 lowest = roll.pick({i64{limits::min()}, i64{-1}, limits::max() - spread + 1});
    for (std::int32_t& v : values) v = static_cast<std::int32_t>(lowest + roll(spread));
    ints positions, best;
    for (const ints& rows : model::catted(lengths)) {
      ints order = model::iota(len(rows));
      std::stable_sort(order.begin(), order.end(), [&](i64 s, i64 t) {
        const i64 a = nth(values, nth(rows, s)), b = nth(values, nth(rows, t));
        return falling ? a > b : a < b;
      });
      for (const i64 t : model::fitted(order, k, false)) {
        positions.push_back(t);
        best.push_back(t < 0 ? 9 : nth(values, nth(rows, t)));
      }
    }
    const auto x = jagged::to_device(dev, values);
    const auto top = jagged::top_k(dev, jagged::catted_from_lengths(dev, lengths).over(x), k,
                                   falling ? jagged::direction::descending : jagged::direction::ascending, 9);
    require_equal(fetch(dev, top.positions), positions);
    require_equal(fetch(dev, top.values), best);
  });
}

}  // namespace
