// Scatters into existing values, copies from groupings, ids that may be `none`, and counts, against the model.
#include "../support/random_batches.hpp"

namespace {

/// Neither commutes nor associates, so it shows the order.
struct shift_in {
  JAGGED_HOST_DEVICE std::int32_t operator()(std::int32_t old, std::int32_t next) const {
    return (old * 3 + next) % 1000;
  }
};

ints drawn(dice& roll, i64 count, i64 low, i64 end) {
  ints values = filled(count);
  for (i64& value : values) value = low + roll(end - low);
  return values;
}

/// The rows that have each key.
nested groups_of(const ints& keys, i64 groups) {
  nested rows(static_cast<std::size_t>(groups));
  for (i64 i = 0; i < len(keys); ++i) {
    if (nth(keys, i) >= 0) nth(rows, nth(keys, i)).push_back(i);
  }
  return rows;
}

}  // namespace

TEST_CASE("scatter overwrites or merges in order, and leaves other rows alone") {
  for_seeds(150, [](const device& dev, dice& roll) {
    const i64 rows = roll.pick({0, 1, 7, 300}), count = roll.pick({0, 1, 50, 900}),
              columns = roll.pick({0, 1, 3, 4, 37});
    const ints indices = drawn(roll, count, -1, rows), values = drawn(roll, count * columns, -50, 50);
    const ints before = drawn(roll, rows * columns, -50, 50);
    const auto from = upload<std::int32_t>(dev, values);
    const auto index = upload<std::int32_t>(dev, indices);
    const bool by_column = roll(3) == 0;
    const auto require_scatter = [&](const auto& merge, const auto&... op) {
      ints want = before;
      for (i64 i = 0; i < count * columns; ++i) {
        const i64 row = nth(indices, i / columns);
        if (row < 0) continue;
        i64& element = nth(want, by_column ? i % columns * rows + row : row * columns + i % columns);
        element = merge(element, nth(values, i));
      }
      auto out = upload<std::int32_t>(dev, before);
      jagged::scatter(dev, jagged::reshape(from.view(), {count, columns}), index,
                      by_column ? jagged::transpose(jagged::reshape(out.view(), {columns, rows}), {1, 0})
                                : jagged::reshape(out.view(), {rows, columns}),
                      op...);
      require_equal(fetch(dev, out), want);
    };
    require_scatter([](i64, i64 next) { return next; });
    require_scatter(std::plus<>{}, jagged::sum{});
    require_scatter([](i64 a, i64 b) { return std::max(a, b); }, jagged::max{});
    require_scatter([](i64 a, i64 b) { return (a * 3 + b) % 1000; }, jagged::monoid{0, shift_in{}});
  });
}

TEST_CASE("a bad scatter changes nothing") {
  on_each_device([](const device& dev) {
    const auto values = upload(dev, {1, 2, 3});
    const auto indices = upload(dev, {0, 1, 2});
    guarded<i64> out(dev, 2);
    require_error(dev, "indices[2] is 2, outside", [&] { jagged::scatter(dev, values, indices, out.out()); });
    require_error(dev, "values axis 0 has extent 2", [&] { jagged::scatter(dev, out.out(), indices, out.out()); });
    require_error(dev, "overlaps",
                  [&] { jagged::scatter(dev, out.out(), jagged::slice(indices.view(), 0, 0, 2), out.out()); });
    REQUIRE(out.untouched());
  });
}

TEST_CASE("a grouping, with or without none, is copied to every layout") {
  using T = std::int32_t;
  for_seeds(150, [](const device& dev, dice& roll) {
    const i64 groups = roll.pick({1, 3, 40}), count = roll.pick({0, 5, 700}), width = roll.pick({1, 5});
    const bool skips = roll(2) == 0, backwards = roll(2) == 0;
    const ints keys = drawn(roll, count, skips ? -1 : 0, groups), values = drawn(roll, count * width, -50, 50);
    const nested rows = groups_of(keys, groups);
    const auto on_device = upload(dev, keys);
    const auto plan = skips ? jagged::scatter_index_to_ptr(dev, jagged::skip_none(on_device), groups)
                            : jagged::scatter_index_to_ptr(dev, on_device, groups);
    const auto from = upload<T>(dev, values);
    const auto source = plan.over(jagged::reshape(from.view(), {count, 1, width}));
    batch_elements<T> want(rows.size());
    ints sums = filled(groups * width);
    for (i64 g = 0; g < groups; ++g) {
      for (const i64 row : backwards ? model::reversed(nth(rows, g)) : nth(rows, g)) {
        for (i64 c = 0; c < width; ++c) {
          nth(want, g).push_back(static_cast<T>(nth(values, row * width + c)));
          nth(sums, g * width + c) += nth(want, g).back();
        }
      }
    }
    const auto to = poisoned_batch<T>(dev, roll, {roll(batch_kinds), model::lengths_of(rows), 1, width, false});
    std::visit(
        [&](const auto& destination) {
          backwards ? jagged::copy(dev, source, destination, jagged::reverse{})
                    : jagged::copy(dev, source, destination);
        },
        to.any);
    require_equal(fetch<T>(dev, to.memory), memory_after(to, want));
    require_equal(fetch(dev, jagged::reduce(dev, source, jagged::sum{})), sums);
  });
}

TEST_CASE("skip_none leaves keys out of groups, and only then") {
  for_seeds(70, [](const device& dev, dice& roll) {
    const i64 groups = roll.pick({0, 1, 8}), block = roll.pick({1, 4});
    const ints keys = drawn(roll, roll.pick({0, 1, 600}), -1, groups);
    nested rows = groups_of(keys, groups);
    const auto on_device = upload<std::int32_t>(dev, keys);
    guarded<i64> order(dev, len(keys)), offsets(dev, groups + 1);
    jagged::scatter_index_to_ptr(dev, jagged::skip_none(on_device), groups, order.out(), offsets.out());
    require_equal(order.read(), model::fitted(model::flattened(rows), len(keys), false));
    require_equal(offsets.read(), model::offsets(model::lengths_of(rows)));
    for (ints& group : rows) group = model::fitted(group, (len(group) + block - 1) / block * block, false);
    const auto blocks = jagged::group_indices(dev, jagged::skip_none(on_device), groups, block);
    require_equal(fetch(dev, blocks.indices), model::fitted(model::flattened(rows), len(blocks.indices), false));
    require_equal(fetch(dev, blocks.layout.offsets()), model::offsets(model::lengths_of(rows)));
  });
  on_each_device([](const device& dev) {
    const ints keys{1, -1, -2};
    require_error(dev, "keys[1] is -1", [&] { (void)jagged::group_indices(dev, keys, 2, 1); });
    require_error(dev, "keys[2] is -2", [&] { (void)jagged::group_indices(dev, jagged::skip_none(keys), 2, 1); });
    require_error(dev, "keys[2] is -2", [&] { (void)jagged::scatter_index_to_ptr(dev, jagged::skip_none(keys)); });
    const auto ids = upload(dev, keys);
    const auto table = upload<float>(dev, {1, 2});
    const auto bags = jagged::catted_from_lengths(dev, {3}).over(ids);
    require_error(dev, "indices[1] is -1", [&] { (void)jagged::gather_reduce(dev, table, bags, jagged::sum{}); });
    require_error(dev, "indices[2] is -2",
                  [&] { (void)jagged::gather_reduce(dev, table, jagged::skip_none(bags), jagged::sum{}); });
  });
}

TEST_CASE("a bag's index is checked wherever its token lies, and nothing between the tokens is") {
  for_seeds(120, [](const device& dev, dice& roll) {
    ints lengths = model::random_lengths(roll);
    lengths.push_back(roll.pick({1, 40, 5000}));
    with_random_layout(dev, roll, lengths, [&](const auto& p) {
      const ints places = model::flattened(p.rows);
      ints ids = filled<i64>(p.row_count, 2);
      for (const i64 place : places) nth(ids, place) = 1;
      const auto table = upload<float>(dev, {0, 1});
      const auto sums = [&] {
        const auto listed = upload(dev, ids);
        const auto bags = p.layout.over(shaped_for(p.layout, listed.view()));
        return fetch(dev, jagged::gather_reduce(dev, table, bags, jagged::sum{}));
      };
      require_equal(sums(), model::lengths_of(p.rows));
      const i64 bad = nth(places, roll(len(places)));
      nth(ids, bad) = roll.pick<i64>({2, -1, i64{1} << 32});
      const auto first = std::find(places.begin(), places.end(), bad) - places.begin();
      require_error(dev, "indices[" + std::to_string(first) + "] is " + std::to_string(nth(ids, bad)), sums);
    });
  });
}

TEST_CASE("bags skip none on request, and take a weight for each head") {
  for_seeds(120, [](const device& dev, dice& roll) {
    with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& p) {
      const i64 rows = 9, heads = roll.pick({1, 3}), size = roll.pick({1, 2, 20}), row = heads * size;
      const ints table = drawn(roll, rows * row, -9, 9),
                 ids = drawn(roll, p.row_count, -1, roll.pick<i64>({0, 2, rows}));
      const ints weights = drawn(roll, p.row_count * heads, -3, 4);
      ints sums = filled(len(p.rows) * row), best = filled<i64>(len(sums), -1);
      for (i64 i = 0; i < len(sums); ++i) {
        const ints& tokens = nth(p.rows, i / row);
        const auto value = [&](i64 t) { return nth(table, nth(ids, nth(tokens, t)) * row + i % row); };
        for (i64 t = 0; t < len(tokens); ++t) {
          if (nth(ids, nth(tokens, t)) < 0) continue;
          nth(sums, i) += value(t) * nth(weights, nth(tokens, t) * heads + i % row / size);
          if (nth(best, i) < 0 || value(t) > value(nth(best, i))) nth(best, i) = t;
        }
      }
      const auto elements = upload<float>(dev, table), factors = upload<float>(dev, weights);
      const auto listed = upload(dev, ids);
      const auto embeddings = jagged::reshape(elements.view(), {rows, heads, size});
      const auto bags = jagged::skip_none(p.layout.over(shaped_for(p.layout, listed.view())));
      require_equal(fetch(dev, jagged::weighted_gather_reduce(
                                   dev, embeddings, bags, shaped_for(p.layout, factors.view(), heads), jagged::sum{})),
                    sums);
      require_equal(fetch(dev, jagged::gather_reduce(dev, embeddings, bags, jagged::argmax{})), best);
    });
  });
}

TEST_CASE("count_nonzero and named result types") {
  for_seeds(60, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 columns = roll.pick({1, 3, 20}), total = model::sum(lengths);
    const ints values = drawn(roll, total * columns, 0, 3);
    ints counts = filled(len(lengths) * columns), running;
    for (i64 b = 0, i = 0; b < len(lengths); ++b) {
      for (i64 j = 0; j < nth(lengths, b) * columns; ++j)
        running.push_back(nth(counts, b * columns + j % columns) += nth(values, i++) != 0);
    }
    const auto cat = jagged::catted_from_lengths(dev, lengths);
    const auto bytes = upload<std::int8_t>(dev, values);
    const auto floats = upload<float>(dev, values);
    const auto batch = cat.over(jagged::reshape(bytes.view(), {total, columns}));
    require_equal(fetch(dev, jagged::reduce(dev, batch, jagged::count_nonzero{})), counts);
    require_equal(fetch(dev, jagged::inclusive_scan<std::int32_t>(dev, batch, jagged::count_nonzero{})), running);
    require_equal(fetch(dev, jagged::reduce(dev, cat.over(jagged::reshape(floats.view(), {total, columns})),
                                            jagged::count_nonzero{})),
                  counts);
  });
  on_each_device([](const device& dev) {
    const auto bytes = upload<std::int8_t>(dev, filled<i64>(200, 100));
    const auto batch = jagged::catted_from_lengths(dev, {200}).over(bytes);
    REQUIRE(fetch(dev, jagged::reduce<i64>(dev, batch, jagged::sum{})) == ints{20000});
    require_error(dev, "would hold 200",
                  [&] { (void)jagged::reduce<std::int8_t>(dev, batch, jagged::count_nonzero{}); });

    // Each sum is beyond the type of its terms.
    const auto zeros = upload(dev, filled<i64>(200));
    const auto ids = batch.layout().over(zeros);
    REQUIRE(fetch(dev, jagged::gather_reduce<i64>(dev, bytes, ids, jagged::sum{})) == ints{20000});
    REQUIRE(fetch(dev, jagged::scatter_add<i64>(dev, bytes, zeros, 1)) == ints{20000});
    const auto large = jagged::to_device(dev, filled<float>(200, 0x1p100F));
    const std::vector<double> want{200 * 0x1p200};
    REQUIRE(fetch<double>(dev, jagged::weighted_gather_reduce<double>(dev, large, ids, large, jagged::sum{})) == want);
    REQUIRE(fetch<double>(dev, jagged::weighted_scatter_add<double>(dev, large, zeros, large, 1)) == want);
  });
}
