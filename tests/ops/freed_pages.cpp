// Calls refuse the freed pages that they would touch, and no others.
#include "../support/random_batches.hpp"

namespace {

/// Pages of 2. Sequence 1 has freed its page 0, and sequence 0 never needs its last entry.
jagged::paged<space> with_freed_page(const device& dev, bool planned_on_device) {
  const ints table{3, 1, -1, -1, 0, 2}, lengths{3, 5};
  if (!planned_on_device)
    return jagged::paged_from_table(dev, jagged::skip_none(jagged::view(table.data(), 2, 3)), lengths, 2);
  const auto pages = upload(dev, table);
  return jagged::paged_from_offsets(dev, {0, 3, 6}, jagged::skip_none(jagged::with_capacity(pages, 4)), lengths, 2);
}

struct ignore_token {
  JAGGED_HOST_DEVICE void operator()(i64 /*b*/, i64 /*t*/, i64 /*row*/) const {}
};

}  // namespace

TEST_CASE("a call that would touch a freed page names it, and writes nothing") {
  for_seeds(14, [](const device& dev, dice& roll) {
    const auto layout = with_freed_page(dev, roll(2) == 0);
    auto memory = upload<float>(dev, model::iota(8)), other = upload<float>(dev, filled<i64>(8, poison));
    auto indices = upload(dev, filled<i64>(8, poison));
    const auto cache = layout.over(jagged::reshape(memory.view(), {4, 2}));
    const auto cat = jagged::catted_from_lengths(dev, {3, 5});
    const auto two = jagged::slice(indices.view(), 0, 0, 2);
    const auto refuses = [&](const std::function<void()>& call) {
      require_error(dev, "[1] needs its page 0 for token ", call);
    };
    refuses([&] { jagged::copy(dev, cache, cat.over(other)); });
    refuses([&] { jagged::copy(dev, cat.over(other), cache); });
    refuses([&] { (void)jagged::to_padded(dev, cache); });
    refuses([&] { jagged::reduce(dev, cache, jagged::slice(other.view(), 0, 0, 2), jagged::sum{}); });
    refuses([&] { jagged::softmax(dev, cache, cat.over(other)); });
    refuses([&] { jagged::softmax(dev, cat.over(other), cache); });
    refuses([&] { jagged::gather_indices(dev, layout, cat, indices); });
    refuses([&] { jagged::head_indices(dev, layout, two); });
    refuses([&] { jagged::take_indices(dev, layout, upload(dev, {0, 1}), two); });
    refuses([&] { jagged::for_each_token(dev, layout, ignore_token{}); });
    refuses([&] { jagged::gather_indices(dev, jagged::select_sequences(dev, layout, ints{0, 1}), cat, indices); });
    require_equal(fetch(dev, memory), model::iota(8));
    require_equal(fetch(dev, other), filled<i64>(8, poison));
    require_equal(fetch(dev, indices), filled<i64>(8, poison));

    require_equal(fetch(dev, jagged::lengths_of(dev, layout)), {3, 5});
    require_equal(fetch(dev, jagged::last_indices(dev, layout)), {2, 4});
    require_equal(fetch(dev, jagged::take_indices(dev, layout, upload(dev, {0, 2}))), {6, 0});
    const auto kept = jagged::slice_sequences(dev, layout, ints{0, 2}, ints{3, 5}).over(cache.values());
    require_equal(fetch(dev, jagged::reduce(dev, kept, jagged::sum{})), {15, 5});
  });
}

TEST_CASE("only skip_none allows a freed page, and only as none") {
  on_each_device([](const device& dev) {
    const ints table{-1, -2};
    require_error(dev, "table[0] names page -1",
                  [&] { (void)jagged::paged_from_table(dev, jagged::view(table.data(), 1, 2), ints{4}, 2); });
    require_error(dev, "table[0] names page -2", [&] {
      (void)jagged::paged_from_table(dev, jagged::skip_none(jagged::view(table.data(), 1, 2)), ints{4}, 2);
    });
  });
}
