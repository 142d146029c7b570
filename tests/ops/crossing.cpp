// Every source layout is copied to every destination layout, at narrow and wide rows and around each threshold.
#include "../support/thresholds.hpp"

namespace {

void cross(const device& dev, dice& roll, const batch_shape& shape, i64 from_kind, i64 to_kind) {
  using T = std::uint32_t;
  CAPTURE(from_kind, to_kind, shape.width, len(shape.lengths), model::sum(shape.lengths));
  const auto from =
      batch_maker<T, all_kinds>(dev, roll, {from_kind, shape.lengths, 1, shape.width, true}, source_value<T>, 0).make();
  const auto to = poisoned_batch<T, all_kinds>(dev, roll, {to_kind, shape.lengths, 1, shape.width, false});
  const auto copy = [&](const auto& a, const auto& b) {
    if constexpr (is_destination<std::decay_t<decltype(b)>>) jagged::copy(dev, a, b);
  };
  std::visit(copy, from.any, to.any);
  require_equal(fetch<T>(dev, to.memory), memory_after(to, elements_of(from, from.tokens)));
}

}  // namespace

TEST_CASE("every source is copied to every destination, around each threshold") {
  dice roll(0);
  const std::vector<batch_shape> shapes = shapes_around_thresholds(roll);
  const i64 rounds = on_cpu && runs_whole() ? len(shapes) : 4;
  for (i64 from = 0; from < all_kinds; ++from) {
    for (i64 to = 0; to < all_kinds; ++to) {
      if (!is_written(to)) continue;
      on_each_device([&](const device& dev) { cross(dev, roll, {spread(roll, 9, 3), 17}, from, to); });
      for (i64 k = 0, first = roll(len(shapes)); k < rounds; ++k) {
        const named_device& each = nth(devices(), roll(len(devices())));
        INFO("device: " << each.name);
        cross(each.dev, roll, nth(shapes, (first + k) % len(shapes)), from, to);
      }
    }
  }
}
