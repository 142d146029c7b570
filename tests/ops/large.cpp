// More than 2^31 elements. These need 5 GB, so they run only when asked for: `[large]`.
#include "../support/harness.hpp"

TEST_CASE("every row of 1025 x 2048 x 1024 is right", "[.][large]") {
  const device& dev = devices().front().dev;
  constexpr i64 count = 1025, width = 2048, columns = 1024;
  ints lengths = filled(count, width);
  lengths.back() = width - 3;
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  const auto mark = [](i64 row) { return row % 251; };
  ints marks = model::iota(cat.total());
  std::transform(marks.begin(), marks.end(), marks.begin(), mark);
  const auto column = upload<std::uint8_t>(dev, marks);
  auto values = jagged::make_buffer<std::uint8_t>(dev, cat.total(), columns);
  const auto palette =
      jagged::to_device(dev, jagged::expand(jagged::unsqueeze(jagged::slice(column.view(), 0, 0, 251), 1), 1, columns));
  jagged::gather(dev, palette, column, values);

  auto cells = jagged::make_buffer<std::uint8_t>(dev, count, width, columns);
  jagged::copy(dev, cat.over(values), jagged::padded_from_lengths(dev, cat, width).over(cells, 255), jagged::reverse{});
  i64 wrong = 0;
  for (i64 b = 0; b < count; ++b) {
    const auto sequence = jagged::to_host(dev, jagged::select(cells.view(), 0, b));
    for (i64 t = 0; t < width; ++t) {
      const i64 want = t < nth(lengths, b) ? mark(b * width + nth(lengths, b) - 1 - t) : 255;
      wrong += columns - std::count(&sequence(t, 0), &sequence(t, 0) + columns, want);
    }
  }
  REQUIRE(wrong == 0);

  auto sums = jagged::make_buffer<i64>(dev, count, columns);
  jagged::reduce(dev, cat.over(values), sums, jagged::sum{});
  ints want;
  for (const ints& rows : model::catted(lengths)) {
    want.insert(want.end(), columns,
                std::accumulate(rows.begin(), rows.end(), i64{0}, [&](i64 s, i64 row) { return s + mark(row); }));
  }
  require_equal(fetch(dev, sums), want);

  // As one sequence of single elements, so that token numbers pass 2^31 too.
  const auto whole = jagged::catted_from_lengths(dev, ints{len(values)}).over(jagged::reshape(values.view(), {-1}));
  auto total = jagged::make_buffer<i64>(dev, 1);
  jagged::reduce(dev, whole, total, jagged::sum{});
  REQUIRE(fetch(dev, total) == ints{model::sum(want)});
}
