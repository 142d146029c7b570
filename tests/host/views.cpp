// Views, their zero-copy operations, buffers and printing.
#include <sstream>

#include "../support/harness.hpp"

namespace {

template <class Printable>
std::string text(const Printable& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

const device plain_device;
const ints a_thousand = model::iota(1000);

static_assert(jagged::detail::is_expiring<std::array<float, 3>> && jagged::detail::is_expiring<ints>);
static_assert(!jagged::detail::is_expiring<view<float>> && !jagged::detail::is_expiring<ints&>);
static_assert(std::is_trivially_copyable_v<view<float, 3>>);
static_assert(std::is_convertible_v<view<float>, view<const float>> &&
              !std::is_convertible_v<view<const float>, view<float>>);
static_assert(!std::is_convertible_v<view<float>, jagged::tensor_view<float, 1, jagged::memory::device>>);

}  // namespace

TEST_CASE("zero-copy operations pick the right elements") {
  const auto m = jagged::view(a_thousand.data(), 2, 3);
  REQUIRE(text(m) == "[[0, 1, 2],\n [3, 4, 5]]");
  REQUIRE(text(jagged::slice(m, 1, 0, 3, 2)) == "[[0, 2],\n [3, 5]]");
  REQUIRE(text(jagged::slice(m, 1, 3, 3)) == "<empty [2, 0]>");
  REQUIRE(text(jagged::select(m, 1, 2)) == "[2, 5]");
  REQUIRE(text(jagged::select(jagged::select(m, 0, 1), 0, 1)) == "4");
  REQUIRE(text(jagged::transpose(m, {1, 0})) == "[[0, 3],\n [1, 4],\n [2, 5]]");
  REQUIRE(text(jagged::flip(m, 1)) == "[[2, 1, 0],\n [5, 4, 3]]");
  REQUIRE(text(jagged::broadcast_to(jagged::slice(m, 1, 1, 2), {1, 2, 2})) == "[[[1, 1],\n  [4, 4]]]");
  REQUIRE(text(jagged::expand(jagged::unsqueeze(jagged::select(m, 0, 1), 0), 0, 2)) == "[[3, 4, 5],\n [3, 4, 5]]");
  REQUIRE(text(jagged::squeeze(jagged::slice(m, 0, 1, 2), 0)) == "[3, 4, 5]");
  REQUIRE(text(jagged::view(a_thousand.data() + 4, {2, 2}, {-3, 0})) == "[[4, 4],\n [1, 1]]");
  REQUIRE(jagged::reshape(jagged::view(a_thousand.data(), {sizeof(short), 3}, {3, 1}), m.shape()).strides() ==
          m.strides());
  REQUIRE(m.is_contiguous());
  REQUIRE(!jagged::flip(m, 0).is_contiguous());
}

TEST_CASE("reshape succeeds exactly when strides can express the result") {
  for_seeds(3000, [](const device&, dice& roll) {
    const auto v =
        jagged::view(a_thousand.data() + 500, {1 + roll(4), 1 + roll(4), 1 + roll(4)},
                     {roll.pick({0, 4, 6, 8, 12, -12}), roll.pick({0, 1, 2, 3, 4, -4}), roll.pick({0, 1, 1, -1, 2})});
    const ints flat = fetch(plain_device, v);
    const i64 rows = 1 + roll(v.size());
    if (v.size() % rows != 0)
      return require_error(plain_device, "sizes differ", [&] { (void)jagged::reshape(v, {rows, -1}); });
    const i64 columns = v.size() / rows;
    bool regular = true;
    for (i64 i = 0; i < len(flat); ++i) {
      const i64 down = i < columns ? 0 : i / columns * (nth(flat, columns) - flat[0]);
      regular = regular && nth(flat, i) == flat[0] + down + (i == 0 ? 0 : i % columns * (flat[1] - flat[0]));
    }
    if (!regular) return require_error(plain_device, "need a copy", [&] { (void)jagged::reshape(v, {rows, columns}); });
    require_equal(fetch(plain_device, jagged::reshape(v, {rows, 1, -1})), flat);
  });
}

TEST_CASE("bad views are refused") {
  const auto m = jagged::view(a_thousand.data(), 2, 3);
  const i64 big = i64{1} << 40;
  require_error(plain_device, "shape[1] is -1", [&] { (void)jagged::view(a_thousand.data(), 2, -1); });
  require_error(plain_device, "addressable", [&] { (void)jagged::view(a_thousand.data(), big, big); });
  require_error(plain_device, "addressable", [&] { (void)jagged::make_buffer<float>(plain_device, big, big); });
  require_error(plain_device, "strides[0]", [&] { (void)jagged::view(a_thousand.data(), {3}, {INT64_MIN}); });
  require_error(plain_device, "null", [&] { (void)jagged::view(static_cast<int*>(nullptr), 1); });
  require_error(plain_device, "axis is 2", [&] { (void)jagged::flip(m, 2); });
  require_error(plain_device, "end is 4, above the limit 3", [&] { (void)jagged::slice(m, 1, 0, 4); });
  require_error(plain_device, "step is 0", [&] { (void)jagged::slice(m, 1, 0, 1, 0); });
  require_error(plain_device, "index is 3", [&] { (void)jagged::select(m, 1, 3); });
  require_error(plain_device, "axes[1] is 0", [&] { (void)jagged::transpose(m, {0, 0}); });
  require_error(plain_device, "extent 2, but 1", [&] { (void)jagged::squeeze(m, 0); });
  require_error(plain_device, "extent 3, but 1", [&] { (void)jagged::expand(m, 1, 4); });
  require_error(plain_device, "[2, 4] does not fit a view of shape [2, 3]", [&] {
    (void)jagged::broadcast_to(m, {2, 4});
  });
}

TEST_CASE("buffers own their elements and print readably") {
  auto bytes = jagged::make_buffer<std::int8_t>(plain_device, 2);
  bytes[0] = 65;
  bytes[1] = -1;
  const auto moved = std::move(bytes);
  REQUIRE(text(moved) == "[65, -1]");
  REQUIRE(reinterpret_cast<std::uintptr_t>(moved.data()) % 64 == 0);
  REQUIRE(text(jagged::to_host(plain_device, a_thousand)) == "[0, 1, 2, ..., 997, 998, 999]");
  REQUIRE(text(jagged::device_view(a_thousand.data(), 2, 5)) == "<device [2, 5]>");
}
