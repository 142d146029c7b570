// Rows from positions, runs and pairs, against the model.
#include "../support/random_layouts.hpp"

namespace {

/// `wanted`, which a device may follow with `rest`.
template <class Array>
void require_listed(const device& dev, const Array& got, ints wanted, i64 rest = -1) {
  REQUIRE((len(got) == len(wanted) || (!on_cpu && len(got) > len(wanted))));
  wanted.resize(got.size(), rest);
  require_equal(fetch(dev, got), wanted);
}

/// Checks both forms of a call that lists pairs.
template <class Call>
void require_pairs(const device& dev, dice& roll, const nested& left, const nested& right, bool within,
                   const Call& call) {
  ints first, second, offsets{0};
  for (i64 b = 0; b < len(left); ++b) {
    for (i64 i = 0; i < len(nth(left, b)); ++i) {
      for (i64 j = within ? i + 1 : 0; j < len(nth(right, b)); ++j) {
        first.push_back(nth(nth(left, b), i));
        second.push_back(nth(nth(right, b), j));
      }
    }
    offsets.push_back(len(first));
  }
  const auto pairs = call();
  require_listed(dev, pairs.first, first);
  require_listed(dev, pairs.second, second);
  require_equal(fetch(dev, pairs.layout.offsets()), offsets);
  const i64 size = len(first) + roll(3);
  guarded<std::int32_t> a(dev, size, roll.pick({1, 1, 2})), b(dev, size);
  jagged::catted<space> layout;
  call(a.out(), b.out(), layout);
  require_equal(a.read(), model::fitted(first, size, false));
  require_equal(b.read(), model::fitted(second, size, false));
}

ints lengths_below(dice& roll, i64 end) {
  ints lengths = model::random_lengths(roll);
  for (i64& n : lengths) n %= end;
  return lengths;
}

}  // namespace

TEST_CASE("take_indices matches the model for each form of positions") {
  for_seeds(200, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 count = len(lengths), k = roll(6);
    ints counts = lengths;
    for (i64& n : counts) n = roll(2 * n + 3);
    with_random_layout(dev, roll, lengths, [&](const auto& p) {
      nested positions, rows;
      const auto draw = [&](const ints& sizes) {
        positions = rows = nested(sizes.size());
        for (i64 b = 0; b < count; ++b) {
          for (i64 i = 0; i < nth(sizes, b); ++i) {
            const i64 t = roll(nth(lengths, b) + 1) - 1;
            nth(positions, b).push_back(t);
            nth(rows, b).push_back(t < 0 ? -1 : nth(nth(p.rows, b), t));
          }
        }
      };
      const auto require_taken = [&](const auto& given, const ints& want) {
        require_both_forms<std::int32_t>(
            dev, want, [&](auto&&... out) { return jagged::take_indices(dev, p.layout, given, out...); }, 1 + roll(2));
      };
      draw(filled<i64>(count, 1));
      require_taken(upload(dev, model::flattened(positions)), model::flattened(rows));
      draw(filled(count, k));
      const auto table = upload<std::int32_t>(dev, model::flattened(positions));
      require_taken(jagged::reshape(table.view(), {count, k}), model::flattened(rows));
      draw(counts);
      const auto in_batch = [&](const auto& q) {
        const auto values = upload(dev, model::arranged(positions, q.rows, q.row_count));
        require_taken(q.layout.over(shaped_for(q.layout, values.view())), model::arranged(rows, q.slots, q.slot_count));
      };
      roll(2) == 0 ? in_batch(random_catted(dev, roll, counts)) : in_batch(random_padded(dev, roll, counts));
    });
  });
}

TEST_CASE("a position outside its sequence is refused wherever it is") {
  for_seeds(60, [](const device& dev, dice& roll) {
    ints lengths = filled(1 + roll(40));
    for (i64& n : lengths) n = 1 + roll(12);
    const auto cat = jagged::catted_from_lengths(dev, lengths);
    const i64 b = roll(len(lengths)),
              place = cat.total() - model::sum(model::sliced(lengths, b, len(lengths))) + roll(nth(lengths, b));
    const i64 bad = roll.pick<i64>({nth(lengths, b), -2, INT64_MAX, INT64_MIN});
    ints positions = filled(cat.total());
    nth(positions, place) = bad;
    const auto values = upload(dev, positions);
    guarded<i64> out(dev, cat.total());
    const auto error = error_of(dev, [&] { jagged::take_indices(dev, cat, cat.over(values), out.out()); });
    REQUIRE(ints{error.position(), error.value(), error.limit()} == ints{place, bad, nth(lengths, b)});
    REQUIRE(out.untouched());
    positions = filled(len(lengths));
    nth(positions, b) = bad;
    const auto one_each = upload(dev, positions);
    REQUIRE(error_of(dev, [&] { (void)jagged::take_indices(dev, cat, one_each); }).position() == b);
  });
}

TEST_CASE("unique_consecutive_indices matches the model on every layout") {
  for_seeds(160, [](const device& dev, dice& roll) {
    with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& p) {
      const i64 columns = roll.pick({1, 1, 3}), odds = roll.pick({2, 8, 300});
      ints values = filled(p.row_count * columns);
      for (i64& value : values) value = roll(odds) == 0;
      ints firsts, lengths, offsets{0};
      for (const ints& rows : p.rows) {
        for (i64 t = 0; t < len(rows); ++t) {
          if (t == 0 ||
              !std::equal(&nth(values, nth(rows, t) * columns), &nth(values, nth(rows, t) * columns) + columns,
                          &nth(values, nth(rows, t - 1) * columns))) {
            firsts.push_back(nth(rows, t));
            lengths.push_back(0);
          }
          ++lengths.back();
        }
        offsets.push_back(len(firsts));
      }
      const auto memory = upload<float>(dev, values);
      const auto batch = p.layout.over(shaped_for(p.layout, memory.view(), columns));
      const auto runs = jagged::unique_consecutive_indices(dev, batch);
      require_listed(dev, runs.indices, firsts);
      require_listed(dev, runs.lengths, lengths, 0);
      require_equal(fetch(dev, runs.layout.offsets()), offsets);
      const i64 size = len(runs.indices) + roll(3);
      guarded<std::int32_t> out(dev, size, 1 + roll(2)), sizes(dev, size);
      jagged::catted<space> layout;
      jagged::unique_consecutive_indices(dev, batch, out.out(), sizes.out(), layout);
      require_equal(out.read(), model::fitted(firsts, size, false));
      lengths.resize(static_cast<std::size_t>(size));
      require_equal(sizes.read(), lengths);
    });
  });
}

TEST_CASE("position ids that restart give their layout") {
  for_seeds(60, [](const device& dev, dice& roll) {
    ints lengths = model::random_lengths(roll), ids;
    lengths.erase(std::remove(lengths.begin(), lengths.end(), 0), lengths.end());
    const i64 first = roll(3), count = len(lengths);
    for (const i64 n : lengths) {
      for (const i64 id : model::iota(n, first)) ids.push_back(id);
    }
    require_equal(fetch(dev, jagged::lengths_of(dev, jagged::catted_from_positions(dev, ids))), lengths);
    const auto on_device = upload<std::int32_t>(dev, ids);
    jagged::catted<space> layout;
    jagged::catted_from_positions(dev, on_device, layout, count + 2);
    lengths.resize(lengths.size() + 2);
    require_equal(fetch(dev, jagged::lengths_of(dev, layout)), lengths);
    if (count > 0)
      require_error(dev, "sequences, above the count",
                    [&] { jagged::catted_from_positions(dev, on_device, layout, count - 1); });
  });
}

TEST_CASE("pairs and products match the model on every layout") {
  for_seeds(120, [](const device& dev, dice& roll) {
    const ints lengths = lengths_below(roll, on_cpu ? 90 : 30);
    ints others = lengths;
    for (i64& n : others) n = roll(20);
    with_random_layout(dev, roll, lengths, [&](const auto& p) {
      require_pairs(dev, roll, p.rows, p.rows, true,
                    [&](auto&&... out) { return jagged::pair_indices(dev, p.layout, out...); });
      const auto q = random_spans(dev, roll, others, true);
      require_pairs(dev, roll, q.rows, p.rows, false,
                    [&](auto&&... out) { return jagged::product_indices(dev, q.layout, p.layout, out...); });
    });
  });
}

TEST_CASE("pairs that cannot be addressed or do not fit are refused") {
  on_each_device([](const device& dev) {
    const auto huge = jagged::catted_from_lengths(dev, {1, i64{1} << 40});
    require_error(dev, "pairs[1] is", [&] { (void)jagged::pair_indices(dev, huge); });
    require_error(dev, "pairs[1] is", [&] { (void)jagged::product_indices(dev, huge, huge); });
    auto cat = jagged::catted_from_lengths(dev, {3, 2});
    guarded<i64> first(dev, 3), second(dev, 3);
    require_error(dev, "has size 3, but 4 is needed",
                  [&] { jagged::pair_indices(dev, cat, first.out(), second.out(), cat); });
    require_error(dev, "right has size 1",
                  [&] { (void)jagged::product_indices(dev, cat, jagged::catted_from_lengths(dev, {1})); });
    REQUIRE((first.untouched() && second.untouched() && cat.total() == 5));
    guarded<i64> a(dev, 4), b(dev, 4);
    jagged::pair_indices(dev, cat, a.out(), b.out(), cat);
    REQUIRE(nested{a.read(), b.read()} == nested{{0, 0, 1, 3}, {1, 2, 2, 4}});
  });
}
