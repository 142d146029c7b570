// 16-bit floats, which are accumulated in float.
#include "../support/halves.hpp"
#include "../support/harness.hpp"

namespace {

template <class Half>
void try_halves(const device& dev) {
  static_assert(std::is_same_v<typename jagged::accumulator<Half>::type, float>);
  const auto ones = jagged::to_device(dev, std::vector<Half>(4096 * 4, Half(1.0F)));
  const auto batch = jagged::catted_from_lengths(dev, ints{4096, 0}).over(jagged::reshape(ones.view(), {4096, 4}));
  using floats = std::vector<float>;
  REQUIRE(fetch<float>(dev, jagged::reduce(dev, batch, jagged::mean{}, 2.0F)) == floats{1, 1, 1, 1, 2, 2, 2, 2});
  REQUIRE(fetch<float>(dev, jagged::softmax(dev, batch)) == floats(4096 * 4, 1.0F / 4096));
  auto totals = jagged::make_buffer<float>(dev, 2, 4);
  jagged::reduce(dev, batch, totals, jagged::sum{});
  REQUIRE(fetch<float>(dev, totals) == floats{4096, 4096, 4096, 4096, 0, 0, 0, 0});
  auto cache = jagged::to_device(dev, std::vector<Half>(4, Half(32.0F)));
  jagged::scatter(dev, batch.values(), upload(dev, filled(4096)), jagged::reshape(cache.view(), {1, 4}), jagged::sum{});
  REQUIRE(fetch<float>(dev, cache) == floats(4, 4128));
  const auto mixed = jagged::to_device(dev, std::vector<Half>{Half(0.5F), Half(-2.0F), Half(-1.0F)});
  REQUIRE(fetch<float>(dev, jagged::sort(dev, jagged::catted_from_lengths(dev, ints{3}).over(mixed))) ==
          floats{-2, -1, 0.5});

  // A weight need not fit in 16 bits.
  const auto table = jagged::to_device(dev, std::vector<Half>{Half(1.0F), Half(2.0F)});
  const auto ids = upload(dev, {0, 1});
  const auto weights = jagged::to_device(dev, floats{100'000, 0.5});
  auto bag = jagged::make_buffer<float>(dev, 1);
  jagged::weighted_gather_reduce(dev, table, jagged::catted_from_lengths(dev, ints{2}).over(ids), weights, bag,
                                 jagged::sum{});
  REQUIRE(fetch<float>(dev, bag) == floats{100'001});
}

}  // namespace

TEST_CASE("fp16 and bf16 accumulate in float") {
  on_each_device(try_halves<fp16>);
  on_each_device(try_halves<bf16>);
}

TEST_CASE("every finite fp16 is widened exactly, and the numbers between them round to the nearest or the even") {
  constexpr i64 count = 0x7C00;
  const auto value_of = [](i64 bits) {
    const auto fraction = static_cast<float>(bits % 1024);
    return bits < 1024 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, static_cast<int>(bits / 1024) - 25);
  };
  std::vector<float> exact;
  std::vector<float> between;
  std::vector<float> rounded;
  for (i64 bits = 0; bits < count; ++bits) {
    const float sign = bits % 3 == 0 ? -1.0F : 1.0F;
    const float low = sign * value_of(bits);
    const float high = sign * value_of(bits + 1);
    const float above = bits + 1 < count ? high : sign * HUGE_VALF;
    const float middle = (low + high) / 2;
    exact.push_back(low);
    between.insert(between.end(), {std::nextafter(middle, low), middle, std::nextafter(middle, high)});
    rounded.insert(rounded.end(), {low, bits % 2 == 0 ? low : above, above});
  }
  on_each_device([&](const device& dev) {
    const auto one_row = jagged::catted_from_lengths(dev, ints{1});
    const auto halves = jagged::to_device(dev, std::vector<fp16>(exact.begin(), exact.end()));
    auto widened = jagged::make_buffer<float>(dev, 1, count);
    jagged::reduce(dev, one_row.over(jagged::reshape(halves.view(), {1, count})), widened, jagged::sum{});
    REQUIRE((fetch<float>(dev, widened) == exact));
    const auto floats = jagged::to_device(dev, between);
    auto narrowed = jagged::make_buffer<fp16>(dev, 1, 3 * count);
    jagged::reduce(dev, one_row.over(jagged::reshape(floats.view(), {1, 3 * count})), narrowed, jagged::sum{});
    REQUIRE((fetch<float>(dev, narrowed) == rounded));
  });
}
