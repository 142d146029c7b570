// With the shipped thresholds, calls give one result whether or not they split, at the sizes where they begin to.
#include "../support/last_to_first.hpp"
#include "../support/thresholds.hpp"

namespace {

/// Claims one thread when first asked and more afterwards, as an OpenMP or TBB executor may.
class growing final : public jagged::executor {
 public:
  int concurrency() const override { return asked_++ == 0 ? 1 : 3; }
  void run(i64 count, jagged::task_ref work) override { pool_.run(count, work); }

 private:
  mutable std::atomic<int> asked_{0};
  jagged::thread_pool pool_{3};
};

/// Loops split at twice `task_bytes`, and take a token to cost a power of two of bytes. Some count whole words of
/// marks.
ints sizes_around_splits(i64 cheapest) {
  ints sizes;
  for (i64 token_bytes = cheapest; token_bytes <= 256; token_bytes *= 2) {
    for (const i64 off : {-65, -64, -2, 0, 1})
      sizes.push_back(2 * jagged::detail::tuning::task_bytes / token_bytes + off);
  }
  return sizes;
}

}  // namespace

TEST_CASE("runs, filters and sorts are right at the sizes where tasks begin, in any order") {
  last_to_first backwards;
  const device dev(backwards);
  for (const i64 n : sizes_around_splits(runs_whole() ? 1 : 8)) {
    CAPTURE(n);
    std::vector<std::int32_t> pairs, odd;
    for (std::int32_t i = 0; i < n; ++i) pairs.push_back(i / 2), odd.push_back(i % 2);
    const auto cat = jagged::catted_from_lengths(dev, {n});
    ints firsts = model::iota((n + 1) / 2), lengths = filled<i64>(n / 2, 2), seconds = model::iota(n / 2);
    for (i64& row : firsts) row *= 2;
    for (i64& row : seconds) row = 2 * row + 1;
    lengths.resize(firsts.size(), 1);
    const auto runs = jagged::unique_consecutive_indices(dev, cat.over(pairs));
    require_equal(fetch(dev, runs.indices), firsts);
    require_equal(fetch(dev, runs.lengths), lengths);
    require_equal(fetch(dev, jagged::filter_indices(dev, cat, odd).indices), seconds);
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
    require_equal(fetch(dev, jagged::argsort(dev, cat.over(odd))), firsts);
  }
}

TEST_CASE("threads share one long recurrence or window, and change none of its bits") {
  last_to_first backwards;
  jagged::thread_pool pool(3);
  for (const i64 width : {1, 3, 24, 300}) {
    const i64 n = 600'000 / width;
    std::vector<float> x = filled<float>(n * width), gates = x;
    for (i64 i = 0; i < len(x); ++i) {
      nth(x, i) = static_cast<float>(i * 7919 % 1000) / 999;
      nth(gates, i) = i / width % 9001 == 0 ? 1.5F : 1 - nth(x, i) / 5000;
    }
    const auto batch = jagged::catted_from_lengths(device{}, {5, n - 5}).over(jagged::view(x.data(), n, width));
    const auto all = [&](const device& dev) {
      std::vector<float> state = filled<float>(2 * width, 1);
      const auto states = jagged::carry(jagged::view(state.data(), 2, width));
      return std::vector{
          fetch<float>(dev, jagged::linear_scan(dev, batch, jagged::view(gates.data(), n, width), states)),
          fetch<float>(dev, jagged::convolve(dev, batch, jagged::view(gates.data(), 5, width))),
          fetch<float>(dev, jagged::rolling_reduce(dev, batch, 37, jagged::mean{})), state};
    };
    const auto alone = all(device{});
    REQUIRE((all(device(backwards)) == alone && all(device(pool)) == alone));
  }
}

TEST_CASE("threads change no bit of many short recurrences, which may be written in place") {
  last_to_first backwards;
  jagged::thread_pool pool(3);
  ints lengths;
  for (i64 b = 0; b < 9000; ++b) lengths.push_back(b * 7919 % (b % 500 == 0 ? 4000 : 90));
  const auto layout = jagged::catted_from_lengths(device{}, lengths);
  std::vector<float> x;
  for (i64 i = 0; i < layout.total(); ++i) x.push_back(static_cast<float>(i * 7919 % 1000) / 999);
  const auto alone = fetch<float>(device{}, jagged::linear_scan(device{}, layout.over(x), 0.9F, jagged::reverse{}));
  for (const device& dev : {device(backwards), device(pool)}) {
    std::vector<float> y = x;
    jagged::linear_scan(dev, layout.over(y), 0.9F, y, jagged::reverse{});
    REQUIRE(y == alone);
  }
}

TEST_CASE("a sort is right when its executor gains threads during the call") {
  const i64 count = 300, length = 1000;
  std::vector<std::int32_t> values;
  ints want;
  for (i64 i = 0; i < count * length; ++i) {
    values.push_back(static_cast<std::int32_t>((i % length + i / length) % length));
    want.push_back((i % length + length - i / length) % length);
  }
  const auto batch = jagged::catted_from_lengths(device{}, filled(count, length)).over(values);
  growing threads;
  require_equal(cast<i64>(jagged::argsort(device(threads), batch)), want);
}
