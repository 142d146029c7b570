// What attention refuses.
#include "../support/attention_helpers.hpp"

TEST_CASE("mismatched arguments of attention are refused with both figures, and change nothing") {
  const device dev;
  const auto two = jagged::catted_from_lengths(dev, {2, 1}), other = jagged::catted_from_lengths(dev, {1, 2});
  auto x = waves(3, 4, 8, 1), out = waves(3, 4, 8, 2);
  const auto three_heads = waves(3, 3, 8, 1), narrow = waves(3, 4, 6, 1);
  const auto refuses = [&](const std::string& text, const auto& k, const auto& v, i64 window = jagged::none) {
    require_error(dev, text, [&] {
      jagged::attention(dev, two.over(std::as_const(x)), k, v, out, {false, window, {}});
    });
  };
  const auto same = two.over(std::as_const(x));
  refuses("keys has size 1, but 2", jagged::catted_from_lengths(dev, {3}).over(std::as_const(x)), same);
  refuses("values[0]", same, other.over(std::as_const(x)));
  refuses("4 heads, which is no multiple of the 3", two.over(three_heads), two.over(three_heads));
  refuses("axis 2 has extent 6, but 8", two.over(narrow), same);
  refuses("axis 1 has extent 3, but 4", same, two.over(three_heads));
  refuses("axis 2 has extent 8, but 6", same, two.over(narrow));
  refuses("window", same, same, 0);
  for (const float scale : {HUGE_VALF, -HUGE_VALF, std::nanf("")}) {
    require_error(dev, "scale is infinite or NaN", [&] {
      jagged::attention(dev, same, same, same, out, {false, jagged::none, scale});
    });
  }
  refuses("overlap", same, two.over(std::as_const(out)));
  require_error(dev, "logsumexps",
                [&] { jagged::attention(dev, same, same, same, out, jagged::view(out.data(), 3, 4)); });
  require_equal(cast<float>(out), cast<float>(waves(3, 4, 8, 2)));
}

TEST_CASE("options of the wrong shape are refused with the figures, and change nothing") {
  const device dev;
  const auto x = waves(5, 4, 8, 1);
  auto out = waves(5, 4, 8, 2);
  const auto batch = jagged::catted_from_lengths(dev, {2, 3}).over(x);
  const float* const p = x.data();
  const auto refuses = [&](const std::string& text, auto field, const auto& value) {
    jagged::attention_options options;
    options.*field = value;
    require_error(dev, text, [&] { jagged::attention(dev, batch, batch, batch, out, options); });
  };
  using options = jagged::attention_options;
  refuses("softcap is 0, but must be positive", &options::softcap, 0.0F);
  refuses("softcap is -2.5, but", &options::softcap, -2.5F);
  refuses("softcap is inf, but", &options::softcap, HUGE_VALF);
  refuses("nan, but must be positive", &options::softcap, std::nanf(""));
  refuses("slopes has size 3, but 4", &options::slopes, jagged::view(p, 3));
  refuses("sinks has size 0, but 4", &options::sinks, jagged::view(p, 0));
  refuses("distance_bias axis 0 has extent 2, but 4", &options::distance_bias, jagged::view(p, 2, 3));
  refuses("distance_bias axis 1 has extent 6, but an odd", &options::distance_bias, jagged::view(p, 4, 6));
  refuses("bias axis 0 has extent 3, but 2", &options::bias, jagged::view(p, 3, 1, 3, 3));
  refuses("bias axis 1 has extent 2, but 4", &options::bias, jagged::view(p, 1, 2, 3, 3));
  refuses("bias axis 2 has extent 2, but at least 3", &options::bias, jagged::view(p, 1, 1, 2, 3));
  refuses("bias axis 3 has extent 0, but at least 3", &options::bias, jagged::view(p, 1, 1, 3, 0));
  refuses("out overlaps", &options::bias, jagged::view(out.data(), 1, 1, 3, 3));
  refuses("out overlaps", &options::sinks, jagged::view(out.data(), 4));

  const std::vector<std::uint8_t> bytes(160);
  const auto codes = batch.layout().over(jagged::view(bytes.data(), 5, 4, 8));
  require_error(dev, "keys axis 2 has extent 16, but 8",
                [&] { jagged::attention(dev, batch, jagged::quantized<4>(codes, jagged::view(p, 5, 4)), batch, out); });
  require_error(dev, "out overlaps", [&] {
    jagged::attention(dev, batch, batch, jagged::quantized(codes, jagged::view(out.data(), 5, 4)), out);
  });
  require_equal(cast<float>(out), cast<float>(waves(5, 4, 8, 2)));
}

TEST_CASE("attention refuses just the freed pages that its mask and window leave, whatever the bias") {
  for_seeds(210, [](const device& dev, dice& roll) {
    const i64 page = roll.pick({1, 3, 16}), m = 1 + roll(90), n = roll.pick<i64>({0, 1, 3, m, m + 2}),
              window = 1 + roll(m);
    const i64 pages = (m + page - 1) / page, freed = roll(pages);
    ints table = model::iota(2 * pages);
    const auto k = waves(2 * pages * page, 1, 16, 2), q = waves(n + 1, 1, 16, 1);
    const auto cache = jagged::view(k.data(), 2 * pages, page, 1, 16);
    const auto layout_now = [&] {
      return jagged::paged_from_table(dev, jagged::skip_none(jagged::view(table.data(), 2, pages)), ints{m, m}, page);
    };
    const auto whole = layout_now().over(cache);
    nth(table, pages + freed) = jagged::none;
    const auto holed = layout_now().over(cache);
    jagged::attention_options options{roll(2) == 0, window};
    const float hiding = -HUGE_VALF;
    if (roll(4) == 0) options.bias = jagged::view(&hiding, 1, 1, 1, 1);
    const auto queries = jagged::catted_from_lengths(dev, ints{1, n}).over(q);
    const bool of_keys = roll(2) == 0;
    auto out = waves(n + 1, 1, 16, 3);
    const auto attend = [&] {
      jagged::attention(dev, queries, of_keys ? holed : whole, of_keys ? whole : holed, out, options);
    };
    const i64 first_seen = m - n - window + 1;
    if (n > 0 && (freed + 1) * page > first_seen) {
      require_error(dev, std::string(of_keys ? "keys" : "values") + "[1] needs its page " + std::to_string(freed) + " ",
                    attend);
      require_equal(cast<float>(out), cast<float>(waves(n + 1, 1, 16, 3)));
    } else {
      attend();
      require_equal(cast<float>(out), cast<float>(jagged::attention(dev, queries, whole, whole, options)));
    }
  });
}
