// The search for shared memory among many views: its answers against counting bytes, and its work in views looked at.
#include "../support/harness.hpp"

namespace {

using jagged::detail::raw_view;
using jagged::detail::region;

i64 views_seen = 0;

/// The first `written` views are written.
bool any_shared(const std::vector<raw_view>& views, i64 written) {
  std::vector<region> regions;
  regions.reserve(views.size());
  for (const raw_view& v : views) regions.push_back({&v, 0, len(regions) < written});
  const jagged::detail::region_search search([](const region& r) {
    ++views_seen;
    return *static_cast<const raw_view*>(r.owner);
  });
  return search.any_shared(regions.data(), regions.data() + regions.size());
}

raw_view block(i64 address, i64 rows, i64 row_stride, i64 columns) {
  return {address, 1, 2, {rows, columns}, {row_stride, 1}};
}

constexpr i64 tagged = -(i64{0x4C} << 56);  // Android's heap pointers have the top byte 0xB4

}  // namespace

TEST_CASE("shared bytes among blocks of one matrix are found exactly") {
  i64 refused = 0;
  for_seeds(3000, [&](const device& /*dev*/, dice& roll) {
    const i64 width = 8 + roll(20), base = roll.pick({i64{1000}, tagged}) + roll(9), count = 2 + roll(14);
    const i64 written = 1 + roll(count);
    std::vector<raw_view> views;
    ints writes = filled(40 * width), uses = writes;
    for (i64 k = 0; k < count; ++k) {
      const i64 rows = 1 + roll(12), columns = 1 + roll(2), first = roll(20) * width + roll(width - 1);
      views.push_back(block(base + first, rows, width, columns));
      for (i64 i = 0; i < rows * columns; ++i) {
        ++nth(uses, first + i / columns * width + i % columns);
        nth(writes, first + i / columns * width + i % columns) += k < written;
      }
    }
    bool shared = false;
    for (i64 i = 0; i < len(uses); ++i) shared = shared || (nth(writes, i) > 0 && nth(uses, i) > 1);
    REQUIRE(any_shared(views, written) == shared);
    refused += shared;
  });
  REQUIRE(refused > 10);
}

TEST_CASE("columns, tiles and interleaved rows take work in proportion to their number") {
  constexpr i64 n = 4096;
  const std::function<raw_view(i64)> families[] = {
      [](i64 k) { return block(77 + 2 * k, 2 + k % 5, 2 * n, 2); },                        // columns, of any lengths
      [](i64 k) { return block(k / 64 * 640 + k % 64, 10, 64, 1); },                       // tiles
      [](i64 k) { return block(tagged + 8 * (k % (n / 2)) + k / (n / 2) * 4, 1, 0, 4); },  // two lists in turn
      [](i64 k) { return block(k, 3, n * (1 + k % 2), 1); },                               // columns with two steps
      [](i64 k) {
        return raw_view{k % 64 + k / 64 * 128, 1, 2, {3, 2}, {2 * n, 64}};
      }};  // parts of two inner axes
  for (const auto& family : families) {
    std::vector<raw_view> views;
    for (i64 k = 0; k < n; ++k) views.push_back(family(k));
    views_seen = 0;
    REQUIRE(!any_shared(views, n));
    REQUIRE(views_seen < 20 * n);
    views.push_back(family(n / 3));
    REQUIRE(any_shared(views, n));
  }
}

TEST_CASE("many parts in one array may be joined and split, unless two meet") {
  const device dev;
  ints arena = model::iota(40 * 4);
  const auto parts_from = [&](i64 first) {
    std::vector<jagged::batch<jagged::spans<>, i64, 1>> parts;
    for (i64 k = 0; k < 40; ++k)
      parts.push_back(jagged::spans_from_starts(dev, ints{4 * k + first}, ints{1}).over(arena));
    return parts;
  };
  ints starts = model::iota(40);
  for (i64& start : starts) start = 4 * start + 1;
  const auto whole = jagged::spans_from_starts(dev, starts, filled<i64>(40, 1)).over(arena);
  jagged::join_batches(dev, parts_from(0), whole);
  auto parts = parts_from(2);
  jagged::split_batch(dev, whole, parts);
  REQUIRE(model::sliced(arena, 156, 160) == ints{156, 156, 156, 159});
  require_error(dev, "overlaps", [&] { jagged::join_batches(dev, parts_from(1), whole); });
  parts.back() = parts.front();
  require_error(dev, "overlaps", [&] { jagged::split_batch(dev, whole, parts); });
}
