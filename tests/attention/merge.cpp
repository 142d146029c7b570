// merge_attention against attention over all the keys.
#include <Eigen/Core>

#include "../support/attention_helpers.hpp"

TEST_CASE("merged parts match the model over all the keys, in place too") {
  for_seeds(70, [](const device& dev, dice& roll) {
    const i64 n = roll(30), m = roll.pick<i64>({0, roll(60)}), cut = roll.pick<i64>({0, m, roll(m + 1)});
    const i64 heads = 1 + roll(3), size = roll.pick({1, 16, 37});
    const auto q = waves(n, heads, size, 1), k = waves(m, heads, size, 2), v = waves(m, heads, size, 3);
    const auto sinks = waves(heads, 1, 1, 5);
    jagged::attention_options sunk;
    model::attention_terms terms;
    if (roll(2) == 0) sunk.sinks = jagged::view(sinks.data(), heads), terms.sinks = cast<long double>(sinks);
    jagged::buffer<float, 3> parts[3];
    jagged::buffer<float, 2> logs[3];
    for (int i = 0; i < 3; ++i) {
      parts[i] = waves(n, heads, size, 4);
      logs[i] = jagged::make_buffer<float>(dev, n, heads);
      if (i == 2) continue;
      const i64 begin = i == 0 ? 0 : cut, end = i == 0 ? cut : m;
      const auto own = jagged::catted_from_lengths(dev, ints{end - begin});
      jagged::attention(dev, jagged::catted_from_lengths(dev, ints{n}).over(q),
                        own.over(jagged::slice(k.view(), 0, begin, end)),
                        own.over(jagged::slice(v.view(), 0, begin, end)), parts[i], logs[i],
                        i == 1 ? sunk : jagged::attention_options{});
    }
    if (cut == 0) std::fill(parts[0].begin(), parts[0].end(), std::nanf(""));
    const i64 to = roll(3), logs_to = roll(3);
    jagged::merge_attention(dev, parts[0], logs[0], parts[1], logs[1], parts[to], logs[logs_to]);
    const auto columns = [&](const auto& x, i64 rows) {
      return split_columns(cast<long double>(x), {rows}, heads * size);
    };
    const auto want =
        model::attention({heads, heads, size, size, false, -1, 1 / std::sqrt(static_cast<long double>(size))}, {n}, {m},
                         columns(q, n), columns(k, m), columns(v, m), terms);
    require_columns(columns(parts[to], n), want.out, 2e-6);
    require_columns(split_columns(cast<long double>(logs[logs_to]), {n}, heads), want.logsumexps, 5e-6);
  });
}

TEST_CASE("merge_attention takes any types and strides, and refuses wrong shapes and overlap") {
  const device dev;
  const Eigen::half a[] = {Eigen::half(2), Eigen::half(9), Eigen::half(4)};
  float b[] = {6, 8, 0}, logs[] = {1000, 1000, poison};
  Eigen::bfloat16 out[2];
  const auto first = jagged::view(a, {1, 1, 2}, {0, 0, 2});
  const auto second = jagged::view(b + 0, 1, 1, 2);
  const auto log = [&](i64 i) { return jagged::view(logs + i, 1, 1); };
  const auto refuses = [&](const std::string& text, const auto&... rest) {
    require_error(dev, text, [&] { jagged::merge_attention(dev, first, log(0), rest...); });
  };
  refuses("b axis 2 has extent 3, but 2", jagged::view(b + 0, 1, 1, 3), log(1), second, log(2));
  refuses("b_logsumexps axis 1 has extent 2, but 1", second, jagged::view(logs + 0, 1, 2), second, log(2));
  refuses("out axis 0 has extent 0, but 1", second, log(1), jagged::view(b + 0, 0, 1, 2), log(2));
  refuses("out overlaps", second, log(1), jagged::view(b + 1, 1, 1, 2), log(2));
  refuses("logsumexps overlaps", second, log(1), second, jagged::view(b + 0, 1, 1));
  REQUIRE((b[0] == 6 && b[1] == 8 && logs[2] == poison));
  jagged::merge_attention(dev, first, log(0), second, log(1), jagged::view(out + 0, 1, 1, 2), log(2));
  require_close({static_cast<float>(out[0]), static_cast<float>(out[1]), logs[2]}, {4, 6, 1000 + std::log(2.0L)}, 1e-4);
}
