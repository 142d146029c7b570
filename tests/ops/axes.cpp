// Concatenation, gathers and scatters on views of any strides, against loops over index tuples.
#include <map>

#include "../support/tensors.hpp"

namespace {

i64 small_number(i64 place) { return place * 37 % 101 - 50; }

ints resized(ints shape, i64 axis, i64 extent) {
  nth(shape, axis) = extent;
  return shape;
}

}  // namespace

TEST_CASE("concat and split match the model along every axis") {
  for_seeds(300, [](const device& dev, dice& roll) {
    using tensor = random_tensor<std::int16_t, 3>;
    const int axis = static_cast<int>(roll(3));
    const ints shape = random_shape(roll, 3);
    ints sizes = filled(1 + roll.pick({0, 1, 2, 11}));
    std::vector<tensor> parts, pieces;
    std::vector<view<std::int16_t, 3>> sources, targets;
    for (i64& n : sizes) {
      n = roll(nth(shape, axis) + 2);
      sources.push_back(parts.emplace_back(dev, roll, resized(shape, axis, n), source_value<std::int16_t>).v);
      targets.push_back(pieces.emplace_back(dev, roll, resized(shape, axis, n)).v);
    }
    const tensor whole(dev, roll, resized(shape, axis, model::sum(sizes)));
    auto want = filled<std::int16_t>(product(whole.shape));
    for (i64 k = 0, first = 0; k < len(sizes); first += nth(sizes, k++)) {
      const auto elements = nth(parts, k).read();
      for (i64 i = 0; i < len(elements); ++i) {
        ints index = unravel(i, nth(parts, k).shape);
        nth(index, axis) += first;
        nth(want, ravel(index, whole.shape)) = nth(elements, i);
      }
    }
    jagged::concat(dev, sources, whole.v, axis);
    require_equal(whole.read(), want);
    require_equal(fetch<std::int16_t>(dev, jagged::concat(dev, sources, axis)), want);

    jagged::split(dev, whole.v, targets, axis);
    const auto views = jagged::split(whole.v, sizes, axis);
    for (i64 k = 0; k < len(sizes); ++k) {
      require_equal(nth(pieces, k).read(), nth(parts, k).read());
      require_equal(fetch<std::int16_t>(dev, nth(views, k)), nth(parts, k).read());
    }
  });
}

TEST_CASE("concat interleaves many long rows, at any alignment") {
  for_seeds(12, [](const device& dev, dice& roll) {
    using tensor = random_tensor<std::int16_t, 2>;
    const i64 rows = 150, left = 256 + roll(100), right = 256 + roll(100);
    const tensor a(dev, roll, {rows, left}, source_value<std::int16_t>);
    const tensor b(dev, roll, {rows, right}, source_value<std::int16_t>);
    const auto xs = a.read(), ys = b.read();
    std::vector<std::int16_t> want;
    for (i64 r = 0; r < rows; ++r) {
      want.insert(want.end(), from_nth(xs, r * left), from_nth(xs, (r + 1) * left));
      want.insert(want.end(), from_nth(ys, r * right), from_nth(ys, (r + 1) * right));
    }
    require_equal(fetch<std::int16_t>(dev, jagged::concat(dev, std::tuple{a.v, b.v}, 1)), want);
  });
}

TEST_CASE("gather_along and scatter_along match the model, with a padding index") {
  for_seeds(300, [](const device& dev, dice& roll) {
    using tensor = random_tensor<i64, 3>;
    const int axis = static_cast<int>(roll(3));
    const tensor table(dev, roll, random_shape(roll, 3), small_number);
    const i64 extent = nth(table.shape, axis);
    const i64 padding = roll.pick<i64>({-1, 0, extent, -100});
    ints picks = filled(roll.pick({0, 1, 5, 40}));
    for (i64& index : picks) index = extent == 0 || roll(5) == 0 ? roll.pick<i64>({-1, padding}) : roll(extent);
    const auto indices = upload<std::int32_t>(dev, picks);
    const tensor updates(dev, roll, resized(table.shape, axis, len(picks)), small_number);

    const ints entries = table.read(), sent = updates.read();
    ints gathered(sent.size()), scattered(entries.size());
    for (i64 i = 0; i < len(sent); ++i) {
      ints index = unravel(i, updates.shape);
      const i64 pick = nth(index, axis) = nth(picks, nth(index, axis));
      if (pick == -1 || pick == padding) continue;
      nth(gathered, i) = nth(entries, ravel(index, table.shape));
      nth(scattered, ravel(index, table.shape)) += nth(sent, i);
    }
    const tensor rows(dev, roll, updates.shape), sums(dev, roll, table.shape);
    jagged::gather_along(dev, table.v, indices, rows.v, axis, padding);
    jagged::scatter_along(dev, updates.v, indices, sums.v, axis, padding);
    require_equal(rows.read(), gathered);
    require_equal(sums.read(), scattered);
    require_equal(fetch(dev, jagged::gather_along(dev, table.v, indices, axis, padding)), gathered);
    require_equal(fetch(dev, jagged::scatter_along(dev, updates.v, indices, extent, axis, padding)), scattered);
  });
}

TEST_CASE("floats are gathered and scattered along the last axis, also where a target is crowded") {
  for_seeds(24, [](const device& dev, dice& roll) {
    const i64 rows = roll.pick({3, 9}), count = roll.pick({1, 77, 4200}), extent = roll.pick({2, 50});
    ints keys = filled(count), sent = filled(rows * count), sums = filled(rows * extent), gathered;
    for (i64& key : keys) key = roll(extent);
    for (i64 i = 0; i < len(sent); ++i)
      nth(sums, i / count * extent + nth(keys, i % count)) += nth(sent, i) = small_number(i);
    for (i64 i = 0; i < len(sent); ++i) gathered.push_back(nth(sums, i / count * extent + nth(keys, i % count)));
    const auto values = upload<float>(dev, sent);
    const auto indices = upload(dev, keys);
    const auto table = jagged::scatter_along(dev, jagged::reshape(values.view(), {rows, count}), indices, extent, 1);
    require_equal(fetch(dev, table), sums);
    require_equal(fetch(dev, jagged::gather_along(dev, table, indices, 1)), gathered);
  });
}

TEST_CASE("scatter_add is right for every narrow width") {
  on_each_device([](const device& dev) {
    for (i64 width = 1; width <= 17; ++width) {
      const ints keys{2, 0, -1, 2, 1, 2};
      ints sent = filled(len(keys) * width), sums = filled(4 * width);
      for (i64 i = 0; i < len(sent); ++i) {
        nth(sent, i) = small_number(i);
        if (nth(keys, i / width) >= 0) nth(sums, nth(keys, i / width) * width + i % width) += nth(sent, i);
      }
      const auto values = upload<float>(dev, sent);
      const auto rows = jagged::reshape(values.view(), {len(keys), width});
      require_equal(fetch(dev, jagged::scatter_add(dev, rows, upload(dev, keys), 4)), sums);
    }
  });
}

TEST_CASE("gather_at and scatter_at match the model") {
  for_seeds(300, [](const device& dev, dice& roll) {
    const random_tensor<i64, 3> table(dev, roll, random_shape(roll, 3), small_number);
    const ints& shape = table.shape;
    const i64 count = shape[0] * shape[1] == 0 ? 0 : roll.pick({0, 1, 5, 40});
    ints pairs;
    for (i64 i = 0; i < 2 * count; ++i) pairs.push_back(roll(nth(shape, i / count)));
    const auto columns = upload(dev, pairs);
    const auto tuples = jagged::transpose(jagged::reshape(columns.view(), {2, count}), {1, 0});
    const random_tensor<i64, 2> updates(dev, roll, {count, shape[2]}, small_number);

    const ints entries = table.read(), sent = updates.read();
    ints gathered(sent.size()), scattered(entries.size());
    for (i64 i = 0; i < len(sent); ++i) {
      const i64 place = ravel({nth(pairs, i / shape[2]), nth(pairs, count + i / shape[2]), i % shape[2]}, shape);
      nth(gathered, i) = nth(entries, place);
      nth(scattered, place) += nth(sent, i);
    }
    const random_tensor<i64, 2> rows(dev, roll, updates.shape);
    const random_tensor<i64, 3> sums(dev, roll, shape);
    jagged::gather_at(dev, table.v, tuples, rows.v);
    jagged::scatter_at(dev, updates.v, tuples, sums.v);
    require_equal(rows.read(), gathered);
    require_equal(sums.read(), scattered);
    require_equal(fetch(dev, jagged::gather_at<2>(dev, table.v, tuples)), gathered);
    require_equal(fetch(dev, jagged::scatter_at(dev, updates.v, tuples, {shape[0], shape[1]})), scattered);
  });
}

TEST_CASE("scatter_sparse gives the distinct rows in order, whatever the size of the table") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const i64 rows = roll.pick<i64>({1, 7, 16'777'218, i64{1} << 50});
    const i64 padding = roll.pick({-1, 0});
    ints picks = filled(roll.pick({0, 1, 6, 300}));
    for (i64& index : picks) index = roll.pick<i64>({-1, 0, rows - 1, roll(rows), roll(rows) % 9});
    const random_tensor<i64, 2> values(dev, roll, {len(picks), 3}, small_number);
    const ints sent = values.read();
    std::map<i64, std::array<i64, 3>> totals;
    for (i64 i = 0; i < len(sent); ++i) {
      if (nth(picks, i / 3) >= 0 && nth(picks, i / 3) != padding) nth(totals[nth(picks, i / 3)], i % 3) += nth(sent, i);
    }
    const auto require_result = [&](const ints& ids, const ints& sums) {
      ints want_ids, want_sums;
      for (const auto& [id, row] : totals) {
        want_ids.push_back(id);
        want_sums.insert(want_sums.end(), row.begin(), row.end());
      }
      REQUIRE(len(ids) >= len(want_ids));
      want_sums.resize(3 * ids.size());
      require_equal(ids, model::fitted(want_ids, len(ids), false));
      require_equal(sums, want_sums);
    };
    const auto indices = upload(dev, picks);
    const auto owned = jagged::scatter_sparse(dev, values.v, indices, rows, padding);
    REQUIRE(len(owned.ids) == (on_cpu ? len(totals) : std::min(len(picks), rows)));
    require_result(fetch(dev, owned.ids), fetch(dev, owned.sums));
    const i64 room = len(totals) + roll(3);
    guarded ids(dev, room, 2);
    const random_tensor<i64, 2> sums(dev, roll, {room, 3});
    jagged::scatter_sparse(dev, values.v, indices, rows, ids.out(), sums.v, padding);
    require_result(ids.read(), sums.read());
  });
}

TEST_CASE("bad shapes, axes and indices are refused, and nothing is written") {
  for_seeds(1, [](const device& dev, dice& roll) {
    const auto memory = upload(dev, model::iota(6));
    const auto x = jagged::reshape(memory.view(), {2, 3});
    const random_tensor<i64, 2> out(dev, roll, {2, 3});
    guarded one(dev, 1);
    const auto tuple = upload(dev, {0, 3});
    const auto pair = jagged::unsqueeze(tuple.view(), 0);
    require_error(dev, "indices[1] is 3, outside the range [0, 3)",
                  [&] { jagged::gather_at(dev, x, pair, one.out()); });
    require_error(dev, "indices[1] is 3", [&] { jagged::scatter_at(dev, upload(dev, {1}), pair, out.v); });
    require_error(dev, "need tuples of 1", [&] { jagged::gather_at(dev, x, pair, out.v); });
    require_error(dev, "indices[1] is 2", [&] { jagged::gather_along(dev, x, upload(dev, {5, 2}), out.v, 0, 5); });
    require_error(dev, "indices[2] is -2", [&] { jagged::scatter_along(dev, x, upload(dev, {0, 0, -2}), out.v, 1); });
    require_error(dev, "axis is 2, which the shape [2, 3]", [&] { jagged::gather_along(dev, x, tuple, out.v, 2); });
    require_error(dev, "it must be [2, 2]", [&] { jagged::gather_along(dev, x, tuple, out.v, 1); });
    require_error(dev, "ids has size 1, but 2",
                  [&] { jagged::scatter_sparse(dev, x, tuple, 4, one.out(), jagged::slice(out.v, 0, 0, 1)); });
    require_error(dev, "[2, 3], and the parts together [4, 3]", [&] { jagged::concat(dev, std::tuple{x, x}, out.v); });
    require_error(dev, "parts[1] has shape [3, 2], and out [2, 3]", [&] {
      jagged::concat(dev, std::tuple{x, jagged::transpose(x, {1, 0})}, out.v);
    });
    require_error(dev, "out overlaps", [&] { jagged::concat(dev, std::tuple{out.v}, out.v); });
    const auto row = jagged::slice(out.v, 0, 0, 1);
    require_error(dev, "parts overlaps", [&] { jagged::split(dev, x, std::tuple{row, row}); });
    require_error(dev, "sizes[1] is -1", [&] { (void)jagged::split(x, {3, -1}); });
    require_error(dev, "together [2, 2]", [&] { (void)jagged::split(x, {1, 1}, 1); });
    require_error(dev, "parts is empty", [&] { (void)jagged::concat(dev, std::vector<view<i64>>{}); });
    REQUIRE(out.untouched());
    REQUIRE(one.untouched());
  });
}
