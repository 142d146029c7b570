// Batches that own their values, and the other short ways to make and show a batch.
#include <deque>
#include <list>
#include <sstream>
#include <string_view>

#include "../support/random_batches.hpp"

namespace {

using sequences = std::vector<std::vector<std::int32_t>>;

/// Each sequence's elements, as the host's own layout and views show them.
template <class Batch>
sequences contents(const device& dev, const Batch& batch) {
  const auto here = jagged::to_host(dev, batch);
  const auto values = cast<std::int32_t>(jagged::to_host(jagged::cpu{}, here.values()));
  const ints rows = cast<i64>(
      jagged::gather_indices(jagged::cpu{}, here.layout(), jagged::catted_from_lengths(jagged::cpu{}, here.layout())));
  const i64 row = len(values) / std::max<i64>(here.layout().rows(), 1);
  sequences out(static_cast<std::size_t>(here.size()));
  for (i64 b = 0, i = 0; b < here.size(); ++b) {
    for (i64 t = 0; t < here.layout().length(b); ++t, ++i) {
      for (i64 c = 0; c < row; ++c) nth(out, b).push_back(nth(values, nth(rows, i) * row + c));
    }
  }
  return out;
}

template <class T>
std::string text_of(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

template <class T, class = void>
constexpr bool shows_values = false;
template <class T>
constexpr bool shows_values<T, std::void_t<decltype(std::declval<T>().values())>> = true;

using owned_ints = jagged::owned_batch<jagged::catted<space>, std::int32_t>;
static_assert(shows_values<owned_ints&> && !shows_values<owned_ints>);
static_assert(std::is_convertible_v<owned_ints, jagged::batch<jagged::catted<space>, const std::int32_t, 1>>);
static_assert(
    !std::is_convertible_v<jagged::batch<jagged::catted<>, const int, 1>, jagged::batch<jagged::catted<>, int, 1>>);

}  // namespace

TEST_CASE("to_catted, to_packed and to_padded match the model from every layout") {
  using T = std::int32_t;
  for_seeds(120, [](const device& dev, dice& roll) {
    const batch_request request{roll(batch_kinds), model::random_lengths(roll), 1 + roll(2), roll.pick({1, 3}), true};
    const auto from = batch_maker<T>(dev, roll, request, source_value<T>, 0).make();
    const i64 width = roll(model::longest(request.lengths) + 3);
    const auto last_ones = [&](const ints& s) { return model::fitted(s, std::min(width, len(s)), true); };
    std::visit(
        [&](const auto& source) {
          REQUIRE(contents(dev, source) == elements_of(from, from.tokens));
          REQUIRE(contents(dev, jagged::to_packed(dev, source, jagged::reverse{})) ==
                  elements_of(from, model::each(from.tokens, model::reversed)));
          const auto cut =
              jagged::to_padded(dev, source, width, batch_fill, jagged::align::back, jagged::truncation::front);
          REQUIRE(contents(dev, cut) == elements_of(from, model::each(from.tokens, last_ones)));
          std::vector<T> cells;
          for (const auto& row : elements_of(
                   from, model::each(from.tokens, [&](const ints& s) { return model::fitted(s, width, true); })))
            cells.insert(cells.end(), row.begin(), row.end());
          require_equal(fetch<T>(dev, cut.values()), cells);
        },
        from.any);
  });
}

TEST_CASE("a range of any ranges becomes a batch") {
  on_each_device([](const device& dev) {
    const sequences rows{{5, 9, 1}, {}, {7, 8}};
    const auto x = jagged::to_catted(dev, rows);
    REQUIRE(fetch(dev, x.values()) == ints{5, 9, 1, 7, 8});
    REQUIRE(contents(dev, jagged::to_catted(dev, std::list<std::deque<std::int32_t>>{{5, 9, 1}, {}, {7, 8}})) == rows);
    REQUIRE(contents(dev, jagged::to_catted(dev, sequences{})).empty());
    const auto steps = jagged::to_packed(dev, rows);
    REQUIRE(fetch(dev, steps.values()) == ints{5, 7, 9, 8, 1});
    const auto tails = jagged::to_padded(dev, rows, jagged::slice(1), jagged::none, -4);
    REQUIRE(fetch(dev, tails.values()) == ints{9, 1, -4, -4, 8, -4});
    REQUIRE(contents(dev, jagged::to_catted(dev, std::vector{x.values(), steps.values()})) ==
            sequences{{5, 9, 1, 7, 8}, {5, 7, 9, 8, 1}});
    const auto flags = jagged::to_catted(dev, std::vector<std::vector<bool>>{{true, false, true}, {false}});
    REQUIRE(fetch(dev, jagged::reduce<i64>(dev, flags, jagged::sum{})) == ints{2, 0});
    REQUIRE(contents(dev, jagged::to_device(dev, jagged::to_padded(jagged::cpu{}, rows, 4))) == rows);
    REQUIRE(contents(dev, jagged::to_device(dev, jagged::to_packed(jagged::cpu{}, rows))) == rows);
    REQUIRE(contents(dev, jagged::to_device(dev, jagged::list_from_views(jagged::cpu{}, rows))) == rows);
  });
}

TEST_CASE("to_padded fits ranges of ranges as the model does, in memory that it used before") {
  for_seeds(120, [](const device& dev, dice& roll) {
    const i64 width = roll.pick({0, 1, 3, 40, 700, 5000});
    jagged::pad_options<std::int32_t> options;
    options.width = width;
    options.fill = -1;
    options.alignment = roll(2) == 0 ? jagged::align::front : jagged::align::back;
    options.truncation = roll(2) == 0 ? jagged::truncation::front : jagged::truncation::back;
    sequences rows;
    std::vector<std::int32_t> cells;
    for (i64 count = roll(12); count > 0; --count) {
      const ints row = model::iota(roll(2 * width + 2));
      const ints kept = model::fitted(row, std::min(width, len(row)), options.truncation == jagged::truncation::front);
      const auto padded = cast<std::int32_t>(model::fitted(kept, width, options.alignment == jagged::align::back));
      rows.push_back(cast<std::int32_t>(row));
      cells.insert(cells.end(), padded.begin(), padded.end());
    }
    auto out = jagged::to_padded(dev, sequences(rows.size()), width, -77);
    jagged::to_padded(dev, rows, out, options);
    require_equal(fetch(dev, out.values()), cast<i64>(cells));
  });
}

TEST_CASE("to_padded may read ranges that lie in the batch that it rebuilds") {
  const jagged::cpu host;
  auto cells = jagged::to_padded(host, std::vector<std::string>{"abc", "def"});
  const char* const letters = cells.values().data();
  jagged::to_padded(host, std::vector<std::string_view>{{letters + 4, 2}, {letters, 3}}, cells, 3, '.');
  REQUIRE(std::string(cells.values().data(), 6) == "ef.abc");
}

TEST_CASE("an owned batch lives as long as any copy, and is rebuilt in place only if it is alone") {
  on_each_device([](const device& dev) {
    const sequences rows{{1, 2, 3}, {4}};
    const jagged::batch<jagged::catted<space>, const std::int32_t, 1> kept = jagged::to_catted(dev, rows);
    REQUIRE(contents(dev, kept) == rows);

    owned_ints x = jagged::to_catted(dev, rows);
    const void* const memory = x.values().data();
    jagged::to_catted(dev, sequences{{6}, {7}}, x);
    REQUIRE(x.values().data() == memory);
    const owned_ints shared = x;
    jagged::to_catted(dev, kept, x);
    REQUIRE(contents(dev, shared) == sequences{{6}, {7}});
    jagged::to_catted(dev, x, x, jagged::reverse{});
    jagged::to_catted(dev, jagged::catted_from_lengths(dev, {1, 3}).over(x.values()), x, jagged::reverse{});
    REQUIRE(contents(dev, x) == sequences{{3}, {4, 1, 2}});

    const owned_ints taken = std::move(x);
    REQUIRE((x.size() == 0 && x.values().empty()));  // NOLINT(bugprone-use-after-move)
    auto cells = jagged::to_padded(dev, taken);
    require_error(dev, "is 3, above the width 2", [&] { jagged::to_padded(dev, rows, cells, 2); });
    REQUIRE(fetch(dev, cells.values()) == ints{3, 0, 0, 4, 1, 2});
  });
}

TEST_CASE("every form of to_padded takes its options by name") {
  on_each_device([](const device& dev) {
    const sequences rows{{1, 2, 3}, {}, {4}};
    jagged::pad_options<std::int32_t> options;
    options.fill = -1;
    auto cells = jagged::to_padded(dev, rows, options);
    REQUIRE(fetch(dev, cells.values()) == ints{1, 2, 3, -1, -1, -1, 4, -1, -1});
    options.width = 2;
    require_error(dev, "is 3, above the width 2", [&] { jagged::to_padded(dev, rows, cells, options); });
    options.alignment = jagged::align::back;
    options.truncation = jagged::truncation::front;
    jagged::to_padded(dev, rows, cells, options);
    REQUIRE(fetch(dev, cells.values()) == ints{2, 3, -1, -1, -1, 4});
    jagged::to_padded(dev, rows, cells, jagged::reverse{}, options);
    REQUIRE(fetch(dev, cells.values()) == ints{2, 1, -1, -1, -1, 4});
    cells = jagged::to_padded(dev, rows, jagged::slice(1), options);
    REQUIRE(fetch(dev, cells.values()) == ints{2, 3, -1, -1, -1, -1});
  });
}

TEST_CASE("flat filters and joins take ranges and rebuild in place, and refuse what does not fit") {
  on_each_device([](const device& dev) {
    const std::vector<owned_ints> parts{jagged::to_catted(dev, sequences{{1, 2}, {3}}),
                                        jagged::to_catted(dev, sequences{{4}})};
    const owned_ints joined = jagged::join_batches(dev, parts);
    REQUIRE(contents(dev, joined) == sequences{{1, 2}, {3}, {4}});
    REQUIRE(jagged::join_batches(dev, std::vector<owned_ints>{}).size() == 0);
    require_error(dev, "parts", [&] { (void)jagged::join_batches(dev, parts, 1); });
    require_error(dev, "level", [&] { (void)jagged::join_batches(dev, parts, 2); });

    auto kept = jagged::filter_sequences(dev, joined.layout(), ints{0, 1, 1});
    require_error(dev, "mask", [&] { jagged::filter_sequences(dev, kept, ints{1}, kept); });
    jagged::filter_sequences(dev, kept, on_cpu ? ints{0, 1} : ints{0, 1, 0}, kept);
    REQUIRE(contents(dev, kept.over(joined.values())) == (on_cpu ? sequences{{4}} : sequences{{4}, {}, {}}));
  });
}

TEST_CASE("braced lists are lengths, and a plain view is full sequences") {
  on_each_device([](const device& dev) {
    REQUIRE(fetch(dev, jagged::offsets_of(dev, jagged::packed_from_lengths(dev, {2, 0, 3}))) == ints{0, 2, 2, 5});
    REQUIRE(fetch(dev, jagged::lengths_of(dev, jagged::spans_from_starts(dev, {4, 0}, {1, 2}))) == ints{1, 2});
    REQUIRE(fetch(dev, jagged::lengths_to_offsets(dev, {5})) == ints{0, 5});
    const auto values = upload<std::int32_t>(dev, {1, 2, 3, 4, 5, 6});
    const auto cells = jagged::reshape(values.view(), {2, 3});
    auto full = jagged::full_sequences(dev, cells);
    REQUIRE(contents(dev, full) == sequences{{1, 2, 3}, {4, 5, 6}});
    jagged::full_sequences(dev, jagged::transpose(cells, {1, 0}), full);
    REQUIRE(contents(dev, full) == sequences{{1, 4}, {2, 5}, {3, 6}});
  });
}

TEST_CASE("batches print") {
  const jagged::cpu host;
  const sequences rows{{5, 9, 1}, {}, {7, 8}};
  REQUIRE(text_of(jagged::to_packed(host, rows)) == "[[5, 9, 1], [], [7, 8]]");
  REQUIRE(text_of(jagged::to_padded(host, rows, 4, 0, jagged::align::back)) == "[[5, 9, 1], [], [7, 8]]");
  const ints values = model::iota(300);
  const auto columns = jagged::transpose(jagged::view(values.data(), 2, 3), {1, 0});
  REQUIRE(text_of(jagged::scatter_index_to_ptr(host, ints{1, 0, 1}).over(columns)) == "[[[1, 4]], [[0, 3], [2, 5]]]");
  REQUIRE(text_of(jagged::catted_from_lengths(host, {299, 1}).over(values)) ==
          "[[0, 1, 2, ..., 296, 297, 298], [299]]");
  if (!on_cpu) REQUIRE(text_of(jagged::to_catted(devices().front().dev, rows)) == "<device batch of 3 sequences>");
}
