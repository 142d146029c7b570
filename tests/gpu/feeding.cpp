// The manual's conversions between our arrays and those of FlashAttention and FlashInfer.
#include "../support/halves.hpp"
#include "../support/numbers.hpp"

namespace feeding {
namespace {

struct from_flash_attention {
  JAGGED_HOST_DEVICE float operator()(float lse, float /*same*/) const { return lse == INFINITY ? -INFINITY : lse; }
};
struct from_flashinfer {
  JAGGED_HOST_DEVICE float operator()(float lse, float /*same*/) const { return lse * 0.69314718F; }
};

struct whole_length {
  int page_size;
  JAGGED_HOST_DEVICE int operator()(int pages, int last) const {
    return pages > 0 ? (pages - 1) * page_size + last : 0;
  }
};
struct last_length {
  int page_size;
  JAGGED_HOST_DEVICE int operator()(int n, int /*same*/) const { return n > 0 ? (n - 1) % page_size + 1 : 0; }
};

}  // namespace

TEST_CASE("combine rounds floats to fp16") {
  on_each_device([](const device& dev) {
    const auto values = upload<float>(dev, {1, 2049, -2051});
    const auto x = jagged::catted_from_lengths(dev, ints{2, 1}).over(values);
    auto halves = jagged::make_buffer<fp16>(dev, 3);
    jagged::combine(dev, x, x, halves, jagged::max{});
    REQUIRE(cast<i64>(fetch<float>(dev, halves)) == ints{1, 2048, -2052});
  });
}

TEST_CASE("the logsumexps of GPU attention become ours") {
  on_each_device([](const device& dev) {
    const auto cat = jagged::catted_from_lengths(dev, ints{2, 1});
    const auto given = jagged::to_device(dev, std::vector<float>{1, 2, INFINITY, 3, -4, INFINITY});
    const auto softmax_lse = jagged::reshape(given.view(), {2, 3});
    const auto by_token = cat.over(jagged::transpose(softmax_lse, {1, 0}));
    const auto ours = jagged::combine(dev, by_token, by_token, from_flash_attention{});
    require_close(fetch<long double>(dev, ours), {1, 3, 2, -4, -infinity, -infinity});

    const auto lse = upload<float>(dev, {0, 3, -1});
    const auto natural = jagged::combine(dev, cat.over(lse), cat.over(lse), from_flashinfer{});
    require_close(fetch<long double>(dev, natural), {0, std::log(8.0L), std::log(0.5L)}, 1e-6);
  });
}

TEST_CASE("FlashInfer's last_page_len becomes lengths, and back") {
  on_each_device([](const device& dev) {
    const i64 count = 3;
    const auto indptr = upload<int>(dev, {0, 2, 2, 5}), last_page_len = upload<int>(dev, {16, 0, 1});
    const auto all = jagged::catted_from_lengths(dev, {count});
    const auto pages = jagged::offsets_to_lengths(dev, indptr);
    const auto lengths = jagged::combine(dev, all.over(pages), all.over(last_page_len), whole_length{16});
    const auto back = jagged::combine(dev, all.over(lengths), all.over(lengths), last_length{16});
    REQUIRE(fetch(dev, lengths) == ints{32, 0, 33});
    REQUIRE(fetch(dev, back) == ints{16, 0, 1});
  });
}

}  // namespace feeding
