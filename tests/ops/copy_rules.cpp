// The stated rules of `copy`, `gather` and batches, by example.
#include <cstring>

#include "../support/harness.hpp"

using jagged::align;
using jagged::none;

TEST_CASE("gaps between spans are not data, and a fill keeps all its bits") {
  on_each_device([](const device& dev) {
    const auto values = upload(dev, {1, 2, 3, 4});
    auto out = jagged::make_buffer<i64>(dev, 2, 2);
    jagged::copy(dev, jagged::spans_from_starts(dev, ints{0, 3}, ints{2, 1}).over(values),
                 jagged::padded_from_lengths(dev, ints{2, 1}, 2).over(out, INT64_MAX));
    REQUIRE(fetch(dev, out) == ints{1, 2, 4, INT64_MAX});
  });
}

TEST_CASE("a layout built to truncation cuts on the way in and fills on the way back") {
  on_each_device([](const device& dev) {
    const ints lengths{3, 1};
    const auto cat = jagged::catted_from_lengths(dev, lengths);
    const auto values = upload(dev, {1, 2, 3, 4});
    for (const auto cut : {jagged::truncation::back, jagged::truncation::front}) {
      const bool keeps_first = cut == jagged::truncation::back;
      for (const auto& pad : {jagged::padded_from_lengths(dev, lengths, 2, align::front, cut),
                              jagged::padded_from_lengths(dev, cat, 2, align::front, cut)}) {
        REQUIRE(pad.total() == 3);
        auto cells = jagged::make_buffer<i64>(dev, 2, 2);
        jagged::copy(dev, cat.over(values), pad.over(cells, -1));
        REQUIRE(fetch(dev, cells) == (keeps_first ? ints{1, 2, 4, -1} : ints{2, 3, 4, -1}));
        guarded back(dev, 4);
        jagged::copy(dev, pad.over(cells), cat.over(back.out(), -9));
        REQUIRE(back.read() == (keeps_first ? ints{1, 2, -9, 4} : ints{-9, 2, 3, 4}));
        require_error(dev, "destination[1] has length 1", [&] {
          jagged::copy(dev, jagged::catted_from_lengths(dev, ints{2, 2}).over(values), pad.over(cells));
        });
      }
    }
  });
}

TEST_CASE("elements of any size move and fill as bits") {
  struct triple {
    std::int16_t x[3];
  };
  on_each_device([](const device& dev) {
    const auto values = jagged::to_device(dev, std::vector<triple>{{{1, 2, 3}}, {{4, 5, 6}}});
    auto cells = jagged::make_buffer<triple>(dev, 2, 2);
    const auto cat = jagged::catted_from_lengths(dev, ints{1, 1});
    jagged::copy(dev, cat.over(values), jagged::padded_from_lengths(dev, cat, 2, align::back).over(cells, {{7, 8, 9}}));
    const std::int16_t want[] = {7, 8, 9, 1, 2, 3, 7, 8, 9, 4, 5, 6};
    REQUIRE(std::memcmp(jagged::to_host(dev, cells).data(), want, sizeof want) == 0);
  });
}

TEST_CASE("copy refuses what does not fit, and leaves the destination untouched") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{3, 2});
    const auto values = upload(dev, model::iota(10));
    guarded memory(dev, 10);
    const auto out = memory.out();
    const auto refused = [&](const char* text, const auto& from, const auto& to) {
      require_error(dev, text, [&] { jagged::copy(dev, from, to); });
      REQUIRE(memory.untouched());
    };
    refused("destination[0] has length 2, but the source gives 3", cat.over(values),
            jagged::catted_from_lengths(dev, ints{2, 3}).over(out));
    refused("destination has size 3, but 2", cat.over(values),
            jagged::catted_from_lengths(dev, ints{3, 2, 0}).over(out));
    refused("axis 1 has extent 1, but 2", cat.over(jagged::reshape(values.view(), {5, 2})),
            cat.over(jagged::unsqueeze(out, 1)));
    refused("overlaps", cat.over(out), cat.over(jagged::slice(out, 0, 4, 10)));
    refused("share memory", cat.over(values), cat.over(jagged::expand(jagged::slice(out, 0, 0, 1), 0, 5)));
    refused("destination[0] starts at row 1", cat.over(values),
            jagged::spans_from_starts(dev, ints{1, 0}, ints{3, 2}).over(out));
    const auto views = [&](i64 a, i64 b) {
      return jagged::list_from_views(dev,
                                     std::vector{jagged::slice(out, 0, a, a + 3), jagged::slice(out, 0, b, b + 2)});
    };
    refused("share memory", cat.over(values), views(4, 3));
    refused("overlaps", cat.over(out), views(7, 4));
    refused("overlaps", views(7, 4), cat.over(out));
    refused("overlaps", views(0, 8), views(6, 3));
    require_error(dev, "values has 4 rows, but the layout needs 5",
                  [&] { (void)cat.over(jagged::slice(out, 0, 0, 4)); });
    require_error(dev, "axis 1 has extent 5, but 3", [&] {
      (void)jagged::padded_from_lengths(dev, cat, 3).over(jagged::reshape(out, {2, 5}));
    });
  });
}

TEST_CASE("different columns or rows of one array do not overlap") {
  on_each_device([](const device& dev) {
    auto both = upload(dev, {1, 0, 2, 0, 3, 0});
    const auto cat = jagged::catted_from_lengths(dev, ints{2, 1});
    const auto matrix = jagged::reshape(both.view(), {3, 2});
    jagged::copy(dev, cat.over(jagged::select(matrix, 1, 0)), cat.over(jagged::select(matrix, 1, 1)),
                 jagged::reverse{});
    REQUIRE(fetch(dev, both) == ints{1, 2, 2, 1, 3, 3});
    jagged::copy(dev, cat.over(both), jagged::catted_from_offsets(dev, ints{3, 5, 6}).over(both));
    REQUIRE(fetch(dev, both) == ints{1, 2, 2, 1, 2, 2});
  });
}

TEST_CASE("a copy between any two views of one array is right or refused, and refused if an element is shared") {
  i64 copied = 0;
  for_seeds(3000, [&](const device& dev, dice& roll) {
    auto memory = upload(dev, model::iota(80));
    const i64 rows = 1 + roll(3), columns = 1 + roll(3), period = roll(15) - 7;
    ints places[2];
    view<i64, 2> views[2];
    for (int side = 0; side < 2; ++side) {
      const i64 first = 30 + roll(12), down = roll(4) > 0 ? period : roll(15) - 7, across = roll(5) - 2;
      views[side] = {memory.data() + first, {rows, columns}, {down, across}};
      for (i64 i = 0; i < rows * columns; ++i)
        places[side].push_back(first + i / columns * down + i % columns * across);
    }
    ints want = model::iota(80);
    bool shared = false;
    try {
      jagged::copy(dev, views[0], views[1]);
      for (i64 i = 0; i < rows * columns; ++i) {
        const i64 place = nth(places[1], i);
        shared = shared || std::count(places[0].begin(), places[0].end(), place) +
                                   std::count(places[1].begin(), places[1].end(), place) >
                               1;
        nth(want, place) = nth(places[0], i);
      }
      ++copied;
    } catch (const jagged::error&) {
    }
    REQUIRE(!shared);
    require_equal(fetch(dev, memory), want);
  });
  REQUIRE(copied > 10);
}

TEST_CASE("overlap is exact among the spans of one array and the columns of one matrix") {
  on_each_device([](const device& dev) {
    auto cache = upload(dev, model::iota(33));
    const auto spans = [&](const ints& starts) {
      return jagged::spans_from_starts(dev, starts, ints{2, 2, 0}).over(cache);
    };
    jagged::copy(dev, spans({0, 4, i64{1} << 56}), spans({6, 2, 1}), jagged::reverse{});
    REQUIRE(model::sliced(fetch(dev, cache), 0, 9) == ints{0, 1, 5, 4, 4, 5, 1, 0, 8});
    require_error(dev, "overlaps", [&] { jagged::copy(dev, spans({0, 4, 0}), spans({5, 2, 0})); });

    const auto columns = [&](const ints& firsts) {
      std::vector<view<i64>> views;
      for (const i64 first : firsts) views.push_back(jagged::slice(cache.view(), 0, first, first + 12, 11));
      return jagged::list_from_views(dev, views);
    };
    jagged::copy(dev, columns({10, 6, 7, 8, 9, 9}), columns({0, 1, 2, 3, 4, 5}));
    require_error(dev, "overlaps", [&] {
      jagged::copy(dev, columns({10, 6, 7, 8, 9, 5}), columns({0, 1, 2, 3, 4, 5}));
    });
    require_error(dev, "share memory", [&] {
      jagged::copy(dev, columns({9, 9, 9, 9, 9, 9, 9}), columns({0, 1, 2, 3, 4, 5, 11}));
    });
  });
}

TEST_CASE("a batch iterates as sequences, and a packed one as steps") {
  on_each_device([](const device& dev) {
    const ints lengths{2, 0, 3};
    const auto values = upload(dev, model::iota(9));
    const auto contents = [&](const auto& range) {
      nested out;
      for (const auto& part : range) out.push_back(fetch(dev, part));
      return out;
    };
    REQUIRE(contents(jagged::catted_from_offsets(dev, ints{1, 3, 3, 6}).over(values)) == nested{{1, 2}, {}, {3, 4, 5}});
    REQUIRE(contents(jagged::spans_from_starts(dev, ints{7, 0, 6}, lengths).over(values)) ==
            nested{{7, 8}, {}, {6, 7, 8}});
    const auto time_major = jagged::transpose(jagged::reshape(values.view(), {3, 3}), {1, 0});
    const auto cells = jagged::padded_from_lengths(dev, lengths, 3, align::back).over(time_major);
    REQUIRE(contents(cells) == nested{{3, 6}, {}, {2, 5, 8}});
    REQUIRE(contents(jagged::list_from_views(dev, std::vector{cells[2], values.view()})) ==
            nested{{2, 5, 8}, model::iota(9)});
    REQUIRE(contents(jagged::packed_from_lengths(dev, lengths).over(values).steps()) == nested{{0, 1}, {2, 3}, {4}});
    require_error(dev, "sequence is 3, outside the range [0, 3)", [&] { (void)cells[3]; });
  });
}

TEST_CASE("gather matches the model") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const i64 rows = roll(40);
    const i64 width = roll.pick({0, 1, 2, 3, 4, 16, 33, 600});
    const bool transposed = roll(4) == 0;
    ints indices = filled(roll(400));
    ints want;
    for (i64& row : indices) {
      row = roll(rows + 1) - 1;
      for (i64 c = 0; c < width; ++c) want.push_back(row < 0 ? -5 : transposed ? c * rows + row : row * width + c);
    }
    const auto memory = upload<std::int32_t>(dev, model::iota(rows * width));
    const auto values = transposed ? jagged::transpose(jagged::reshape(memory.view(), {width, rows}), {1, 0})
                                   : jagged::reshape(memory.view(), {rows, width});
    require_equal(fetch(dev, jagged::gather(dev, values, upload(dev, indices), -5)), want);
    guarded<std::int32_t> out(dev, len(want), 1 + roll(2));
    jagged::gather(dev, values, upload<std::int32_t>(dev, indices), jagged::reshape(out.out(), {len(indices), width}),
                   -5);
    require_equal(out.read(), want);
  });
}

TEST_CASE("gather checks every index before it writes") {
  on_each_device([](const device& dev) {
    const auto values = upload(dev, {10, 11, 12});
    guarded out(dev, 3);
    const auto error = error_of(dev, [&] { jagged::gather(dev, values, upload(dev, {0, 3, 4}), out.out()); });
    REQUIRE(std::string(error.argument()) == "indices");
    REQUIRE(ints{error.position(), error.value(), error.limit()} == ints{1, 3, 3});
    require_error(dev, "indices[2] is -2", [&] { jagged::gather(dev, values, upload(dev, {0, none, -2}), out.out()); });
    require_error(dev, "indices[0]", [&] {
      jagged::gather(dev, values, upload<std::size_t>(dev, {-1, 0, 0}), out.out());
    });
    require_error(dev, "extent 3, but 2", [&] { jagged::gather(dev, values, upload(dev, {0, 1}), out.out()); });
    REQUIRE(out.untouched());
  });
}

TEST_CASE("a row number past 2^24 stays exact") {
  const device& dev = devices().front().dev;
  std::vector<std::int8_t> rows(16'777'219);
  rows[16'777'217] = 1;
  const auto indices = upload<std::int32_t>(dev, {16'777'216, 16'777'217, 16'777'218});
  REQUIRE(fetch(dev, jagged::gather(dev, jagged::to_device(dev, rows), indices)) == ints{0, 1, 0});
}

TEST_CASE("views with any strides copy and change memory space") {
  on_each_device([](const device& dev) {
    const ints host = model::iota(6);
    const auto there = jagged::to_device(dev, jagged::transpose(jagged::view(host.data(), 2, 3), {1, 0}));
    REQUIRE(there.shape() == jagged::dims<2>{3, 2});
    REQUIRE(fetch(dev, there) == ints{0, 3, 1, 4, 2, 5});
    REQUIRE(fetch(dev, jagged::flip(there.view(), 0)) == ints{2, 5, 1, 4, 0, 3});
    REQUIRE(fetch(dev, jagged::broadcast_to(jagged::select(there.view(), 0, 1), {2, 2})) == ints{1, 4, 1, 4});
  });
}
