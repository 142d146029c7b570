// Calls that are captured as graphs. A capture refuses to wait, to copy host data and to allocate a result.
#include "../support/call_table.hpp"

namespace call_table::graphs {
namespace {

void replayed(const trial& t, const std::function<void()>& calls) { capture(t.dev, calls)(); }

/// Each result is the sum of its column's tokens, weighted by `weight(column of the row, tokens back)`.
model_of_call filtered(const std::function<long double(const trial&, i64, i64)>& weight, i64 reach) {
  return [=](const trial& t) {
    columns out = t.x;
    for (i64 c = 0; c < len(out); ++c) {
      for (i64 i = 0; i < len(nth(out, c)); ++i) {
        long double& sum = nth(nth(out, c), i) = 0;
        for (i64 back = 0; back <= std::min(i, reach); ++back)
          sum += weight(t, c % t.width, back) * nth(nth(t.x, c), i - back);
      }
    }
    return out;
  };
}

columns totals(const trial& t) {
  columns out;
  for (const reals& x : t.x) out.push_back({model::total(x)});
  return out;
}

template <class Batch>
columns replayed_totals(const trial& t, const Batch& batch) {
  auto out = jagged::make_buffer<float>(t.dev, t.count, 1, t.width);
  replayed(t, [&] { jagged::reduce(t.dev, batch, out, jagged::sum{}); });
  return per_sequence(t, out);
}

/// Small integers, whose sums a float holds exactly.
ints draw_digits(dice& roll, i64 count, i64 limit = 10) {
  ints digits = filled(count);
  for (i64& digit : digits) digit = roll(limit);
  return digits;
}

}  // namespace

// clang-format off
TEST_CASE("recurrences, windows and reductions are captured in every layout") {
  const ints widths{1, 70};
  const auto halved = [](const trial& /*t*/, i64 /*c*/, i64 back) { return std::pow(0.5L, back); };
  const auto taps = [](const trial& t, i64 c, i64 back) { return static_cast<long double>(c + (1 - back) * t.width); };
  const auto once = [](const trial& /*t*/, i64 /*c*/, i64 /*back*/) { return 1.0L; };
  line("linear_scan", filtered(halved, 30), widths)
      .writes(CALL(replayed(t, [&] { jagged::linear_scan(t.dev, x, 0.5F, out...); })));
  line("convolve", filtered(taps, 1), widths)
      .writes(CALL(replayed(t, [&] { jagged::convolve(t.dev, x, t.rows(2), out...); })));
  line("rolling_reduce", filtered(once, 2), widths)
      .writes(CALL(replayed(t, [&] { jagged::rolling_reduce(t.dev, x, 3, out..., jagged::sum{}); })));
  line("sum", totals, widths).gives(CALL(replayed_totals(t, x)));
}
// clang-format on

TEST_CASE("a step with carried states is replayed with new lengths and slots") {
  on_each_device([](const device& dev) {
    constexpr i64 count = 3, capacity = 700, width = 40, pool = 4;
    dice roll(1);
    const ints x = draw_digits(roll, capacity * width);
    const auto tokens = upload<float>(dev, x), taps = upload<float>(dev, {2, 1});
    auto lengths = upload(dev, {0, 0, 0}), slots = upload(dev, {0, 1, 2});
    ints last = filled(pool * width), sums = last, want = filled(capacity * width);
    auto history = upload<float>(dev, last), states = upload<float>(dev, sums), out = upload<float>(dev, want);
    const auto rows = jagged::reshape(out.view(), {capacity, width});
    jagged::catted<space> cat;
    const auto step = [&] {
      jagged::catted_from_lengths(dev, jagged::with_capacity(lengths, capacity), cat);
      jagged::convolve(dev, cat.over(jagged::reshape(tokens.view(), {capacity, width})), taps, rows,
                       jagged::carry(jagged::reshape(history.view(), {pool, 1, width}), slots));
      jagged::linear_scan(dev, cat.over(rows), 1, rows,
                          jagged::carry(jagged::reshape(states.view(), {pool, width}), slots));
    };
    step();
    const auto replay = capture(dev, step);
    const auto replay_with = [&](const ints& new_lengths, const ints& new_slots) {
      jagged::copy(dev, upload(dev, new_lengths), lengths);
      jagged::copy(dev, upload(dev, new_slots), slots);
      replay();
    };
    for (const nested& round : {nested{{5, 0, 690}, {3, 1, 0}}, nested{{1, 1, 1}, {0, 2, 3}}}) {
      replay_with(round[0], round[1]);
      for (i64 b = 0, i = 0; b < count; ++b) {
        for (const i64 end = i + nth(round[0], b) * width; i < end; ++i) {
          const i64 at = nth(round[1], b) * width + i % width;
          nth(want, i) = nth(sums, at) += 2 * std::exchange(nth(last, at), nth(x, i)) + nth(x, i);
        }
      }
      require_error(dev, "is 2, as is entry 0", [&] { replay_with({1, 1, 1}, {2, 0, 2}); });
      require_equal(fetch(dev, out), want);
      require_equal(fetch(dev, history), last);
      require_equal(fetch(dev, states), sums);
    }
  });
}

TEST_CASE("quantised bags and gathers are replayed with new ids") {
  on_each_device([](const device& dev) {
    constexpr i64 rows = 9, width = 48, total = 300;
    dice roll(2);
    const ints bytes = draw_digits(roll, rows * width, 256), factors = draw_digits(roll, rows);
    const auto codes = upload<std::uint8_t>(dev, bytes);
    const auto scales = upload<float>(dev, factors);
    const auto all_codes = jagged::reshape(codes.view(), {rows, 1, width});
    const auto all_scales = jagged::reshape(scales.view(), {rows, 1, 1});
    auto ids = upload<std::int32_t>(dev, filled(total));
    const auto bags = jagged::catted_from_lengths(dev, ints{0, total}).over(ids);
    auto picked = jagged::make_buffer<float>(dev, total, 1, width);
    auto least = jagged::make_buffer<float>(dev, 2, 1, 2 * width);
    const auto replay = capture(dev, [&] {
      jagged::gather(dev, jagged::quantized<8>(all_codes, all_scales), ids, picked);
      jagged::gather_reduce(dev, jagged::quantized<4>(all_codes, all_scales), bags, least, jagged::min{}, -9);
    });
    for (const i64 limit : {rows, i64{2}}) {
      const ints drawn = draw_digits(roll, total, limit);
      jagged::copy(dev, upload<std::int32_t>(dev, drawn), ids);
      replay();
      ints want_picked, want_least = filled<i64>(2 * width, -9);
      want_least.resize(4 * width, INT64_MAX);
      for (const i64 id : drawn) {
        for (i64 c = 0; c < 2 * width; ++c) {
          const i64 byte = nth(bytes, id * width + c / 2);
          if (c % 2 == 0) want_picked.push_back(nth(factors, id) * byte);
          i64& entry = nth(want_least, 2 * width + c);
          entry = std::min(entry, nth(factors, id) * (c % 2 == 0 ? byte % 16 : byte / 16));
        }
      }
      require_equal(fetch(dev, picked), want_picked);
      require_equal(fetch(dev, least), want_least);
    }
  });
}

TEST_CASE("a block table with freed pages is replayed, and a page that is needed is missed") {
  on_each_device([](const device& dev) {
    auto table = upload<std::int32_t>(dev, {0, 1, 2, 3});
    auto starts = upload(dev, {0, 0});
    const auto lengths = upload(dev, {4, 3});
    const auto cache = upload<float>(dev, model::iota(8));
    guarded<float> out(dev, 2);
    jagged::paged<space> pages, windows;
    const auto step = [&] {
      const auto entries = jagged::reshape(table.view(), {2, 2});
      jagged::paged_from_table(dev, jagged::skip_none(jagged::with_capacity(entries, 4)),
                               jagged::with_capacity(lengths, 8, 4), 2, pages);
      jagged::slice_sequences(dev, pages, starts, lengths, windows);
      jagged::reduce(dev, windows.over(jagged::reshape(cache.view(), {4, 2})), out.out(), jagged::sum{});
    };
    step();
    const auto replay = capture(dev, step);
    jagged::copy(dev, upload<std::int32_t>(dev, {-1, 3, 2, 0}), table);
    require_error(dev, "that page is freed", replay);
    REQUIRE(out.read() == ints{0 + 1 + 2 + 3, 4 + 5 + 6});
    jagged::copy(dev, upload(dev, {2, 1}), starts);
    replay();
    REQUIRE(out.read() == ints{6 + 7, 5 + 0});
  });
}

}  // namespace call_table::graphs
