// Index arrays against the model, on every layout that has rows.
#include "../support/random_layouts.hpp"
#include "../support/random_maps.hpp"

namespace {

/// Writes with int32 or int64, to a contiguous or a strided view.
template <class Call>
void require_indices(const device& dev, dice& roll, const ints& want, const Call& call) {
  const i64 stride = roll.pick({1, 1, 1, 2});
  if (roll(2) == 0) return require_both_forms<std::int32_t>(dev, want, call, stride);
  require_both_forms<i64>(dev, want, call, stride);
}

template <class Layout>
ints listed(const nested& values, const placed<Layout>& to) {
  return model::arranged(values, to.slots, to.slot_count);
}

template <class Layout>
void try_ends(const device& dev, dice& roll, const placed<Layout>& p, const ints& sorted) {
  for (const auto listing : {jagged::order::caller, jagged::order::sorted}) {
    ints heads;
    ints lasts;
    for (const i64 b : listing == jagged::order::sorted ? sorted : model::iota(len(sorted))) {
      heads.push_back(nth(p.rows, b).empty() ? -1 : nth(p.rows, b).front());
      lasts.push_back(nth(p.rows, b).empty() ? -1 : nth(p.rows, b).back());
    }
    require_indices(dev, roll, heads,
                    [&](auto... out) { return jagged::head_indices(dev, p.layout, out..., listing); });
    require_indices(dev, roll, lasts,
                    [&](auto... out) { return jagged::last_indices(dev, p.layout, out..., listing); });
  }
}

}  // namespace

TEST_CASE("gather_indices matches the model for every layout pair and map") {
  for_seeds(1400, [](const device& dev, dice& roll) {
    with_map(roll(map_kinds), roll, [&](const auto& map, const sequence_map& f) {
      with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& from) {
        const nested sources = model::each(from.rows, f);
        with_random_layout(dev, roll, model::lengths_of(sources), [&](const auto& to) {
          guarded<std::int32_t> narrow(dev, to.slot_count);
          jagged::gather_indices(dev, from.layout, to.layout, narrow.out(), map);
          require_equal(narrow.read(), listed(sources, to));
          require_equal(fetch(dev, jagged::gather_indices(dev, from.layout, to.layout, map)), listed(sources, to));
        });
      });
    });
  });
}

TEST_CASE("reversed and rolled indices, row ids and positions match the model") {
  for_seeds(700, [](const device& dev, dice& roll) {
    with_random_layout(dev, roll, model::random_lengths(roll), [&](const auto& p) {
      const i64 shift = roll.pick<i64>({0, 1, -1, 7, -40, INT64_MIN});
      const nested rolled = model::each(p.rows, [&](const ints& s) { return model::rolled(s, shift); });
      const nested ids =
          model::each(p.rows, [b = std::make_shared<i64>()](const ints& s) { return filled(len(s), (*b)++); });
      const nested positions = model::each(p.rows, [](const ints& s) { return model::iota(len(s)); });
      require_indices(dev, roll, listed(model::each(p.rows, model::reversed), p),
                      [&](auto... out) { return jagged::reversed_indices(dev, p.layout, out...); });
      require_indices(dev, roll, listed(rolled, p),
                      [&](auto... out) { return jagged::rolled_indices(dev, p.layout, shift, out...); });
      require_indices(dev, roll, listed(ids, p), [&](auto... out) { return jagged::row_ids(dev, p.layout, out...); });
      require_indices(dev, roll, listed(positions, p),
                      [&](auto... out) { return jagged::positions(dev, p.layout, out...); });
    });
  });
}

TEST_CASE("reversed_indices of a packed layout is right for many lengths, alone and in bands") {
  for_seeds(24, [](const device& dev, dice& roll) {
    ints lengths = filled(roll.pick({9, 120, 300}));
    for (i64& n : lengths) n = roll(3) == 0 ? 2 : roll(70);
    const auto p = random_packed(dev, roll, lengths);
    require_indices(dev, roll, listed(model::each(p.rows, model::reversed), p),
                    [&](auto... out) { return jagged::reversed_indices(dev, p.layout, out...); });
  });
}

TEST_CASE("head and last indices match the model") {
  for_seeds(100, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    ints sorted;
    const auto pack = random_packed(dev, roll, lengths, &sorted);
    try_ends(dev, roll, pack, sorted);
    try_ends(dev, roll, random_catted(dev, roll, lengths), model::by_falling_length(lengths));
    try_ends(dev, roll, random_padded(dev, roll, lengths), model::by_falling_length(lengths));
    try_ends(dev, roll, random_spans(dev, roll, lengths, true), model::by_falling_length(lengths));
  });
}

TEST_CASE("init and tail indices keep the kind of layout and the packed order") {
  for_seeds(150, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 k = roll.pick<i64>({0, 1, 2, 9, INT64_MAX});
    ints left = lengths;
    for (i64& n : left) n = std::max<i64>(n - k, 0);
    const auto try_both = [&](const auto& p, const nested& slots, i64 size) {
      for (const bool tail : {false, true}) {
        const nested kept =
            model::each(p.rows, [&](const ints& s) { return model::fitted(s, std::max<i64>(len(s) - k, 0), tail); });
        // Lengths that exist only on a GPU give a result of the source's size, with `none` at its end.
        const i64 listed_size = len(jagged::tail_indices(dev, p.layout, k));
        REQUIRE((listed_size == size || (!on_cpu && listed_size == p.slot_count)));
        require_indices(dev, roll, model::arranged(kept, slots, listed_size), [&](auto... out) {
          return tail ? jagged::tail_indices(dev, p.layout, k, out...) : jagged::init_indices(dev, p.layout, k, out...);
        });
      }
    };
    ints sorted;
    const auto pack = random_packed(dev, roll, lengths, &sorted);
    const auto pad = random_padded(dev, roll, lengths);
    try_both(pack, model::packed(left, sorted), model::sum(left));
    try_both(pad, model::padded(left, pad.layout.width(), pad.layout.alignment() == jagged::align::back),
             pad.slot_count);
    try_both(random_catted(dev, roll, lengths), model::catted(left), model::sum(left));
    try_both(random_spans(dev, roll, lengths, true), model::catted(left), model::sum(left));
  });
}

TEST_CASE("conversions give the gather and the target layout") {
  for_seeds(100, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 total = model::sum(lengths);
    const i64 width = model::longest(lengths) + 1;
    const auto cat = random_catted(dev, roll, lengths);
    const auto pack = random_packed(dev, roll, lengths);
    const auto pad = random_padded(dev, roll, lengths);
    const auto try_both = [&](const nested& rows, const nested& slots, i64 size, const auto& call) {
      auto result = call();
      require_equal(fetch(dev, result.indices), model::arranged(rows, slots, size));
      guarded<std::int32_t> out(dev, size);
      decltype(result.layout) rebuilt;
      call(out.out(), rebuilt);
      require_equal(out.read(), model::arranged(rows, slots, size));
      require_equal(fetch(dev, jagged::gather_indices(dev, result.layout, rebuilt)),
                    model::arranged(slots, slots, size));
    };
    const nested packed = model::packed(lengths, model::by_falling_length(lengths));
    const nested catted = model::catted(lengths);
    try_both(catted, packed, total, [&](auto&&... out) { return jagged::pack_catted_indices(dev, lengths, out...); });
    try_both(cat.rows, packed, total,
             [&](auto&&... out) { return jagged::pack_catted_indices(dev, cat.layout, out...); });
    try_both(pad.rows, packed, total,
             [&](auto&&... out) { return jagged::pack_padded_indices(dev, pad.layout, out...); });
    try_both(pack.rows, catted, total,
             [&](auto&&... out) { return jagged::cat_packed_indices(dev, pack.layout, out...); });
    try_both(pad.rows, catted, total,
             [&](auto&&... out) { return jagged::cat_padded_indices(dev, pad.layout, out...); });
    try_both(catted, model::padded(lengths, width, false), len(lengths) * width,
             [&](auto&&... out) { return jagged::pad_catted_indices(dev, lengths, width, out...); });
    try_both(pack.rows, model::padded(lengths, width, true), len(lengths) * width, [&](auto&&... out) {
      return jagged::pad_packed_indices(dev, pack.layout, width, out..., jagged::align::back);
    });
  });
}

TEST_CASE("index arrays refuse outputs of the wrong size or too narrow a type") {
  on_each_device([](const device& dev) {
    guarded<std::int32_t> out(dev, 2);
    auto layout = jagged::packed_from_lengths(dev, ints{1});
    require_error(dev, "out has size 2, but 3", [&] {
      jagged::pack_catted_indices(dev, ints{2, 1}, out.out(), layout);
    });
    REQUIRE(layout.count() == 1);
    const i64 far = i64{1} << 40;
    const auto distant = jagged::catted_from_offsets(dev, ints{far, far + 2});
    require_error(dev, "use int64", [&] { jagged::reversed_indices(dev, distant, out.out()); });
    require_error(dev, "k is -1", [&] { jagged::init_indices(dev, distant, -1, out.out()); });
    REQUIRE(out.untouched());
    REQUIRE(fetch(dev, jagged::reversed_indices(dev, distant)) == ints{far + 1, far});
  });
}
