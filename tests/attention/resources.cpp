// The threads and the memory that attention takes.
#include "../support/attention_helpers.hpp"
#include "../support/counted_new.hpp"

TEST_CASE("attention gives the same bits on any threads, in place too, and allocates nothing once warm") {
  const ints queries{300, 1, 0, 2, 17, 20}, keys{300, 3000, 5, 1100, 0, 1600};
  const auto asking = jagged::catted_from_lengths(device{}, queries),
             asked = jagged::catted_from_lengths(device{}, keys);
  const auto q = waves(asking.total(), 2, 24, 1), k = waves(asked.total(), 1, 24, 2),
             v = waves(asked.total(), 1, 24, 3);
  const jagged::attention_options causal{true, jagged::none, 30.0F};
  const auto want = cast<float>(jagged::attention(device{}, asking.over(q), asked.over(k), asked.over(v), causal));
  for (const int threads : {1, 2, 5}) {
    jagged::thread_pool pool(threads);
    const device dev(pool);
    auto x = jagged::to_host(dev, q);
    const auto in_place = [&] { jagged::attention(dev, asking.over(x), asked.over(k), asked.over(v), x, causal); };
    in_place();
    require_equal(cast<float>(x), want);
    REQUIRE(counted_new::calls_during(in_place) == 0);
  }
}

TEST_CASE("the scratch of attention does not follow the lengths") {
  const device dev;
  const auto bytes_for = [&](i64 n) {
    const auto layout = jagged::catted_from_lengths(dev, ints{n});
    const auto x = waves(n, 1, 4, 1);
    auto out = waves(n, 1, 4, 1);
    const auto before = +counted_new::bytes_asked;
    jagged::attention(dev, layout.over(x), layout.over(x), layout.over(x), out);
    return counted_new::bytes_asked - before;
  };
  REQUIRE(bytes_for(1000) == bytes_for(300));
}

TEST_CASE("the scratch of attention follows the heads only where a sequence is decoded") {
  on_each_device([](const device& dev) {
    const auto bytes_for = [&](i64 queries, i64 heads) {
      const device fresh({nullptr, nullptr, settings_of(dev).vectors});
      const auto asking = jagged::catted_from_lengths(fresh, {queries}),
                 asked = jagged::catted_from_lengths(fresh, {20});
      const auto x = waves(20, heads, 64, 1);
      auto out = waves(queries, heads, 64, 1);
      const auto before = +counted_new::bytes_asked;
      jagged::attention(fresh, asking.over(x), asked.over(x), asked.over(x), out);
      return counted_new::bytes_asked - before;
    };
    REQUIRE(bytes_for(20, 128) == bytes_for(20, 1));
    REQUIRE(bytes_for(20, 128) < 75'000);
    REQUIRE(bytes_for(1, 256) < 256 * 848 + 14'000);
  });
}
