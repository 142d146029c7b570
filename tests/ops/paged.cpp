// Paged layouts against the model. Copies between them and every other layout are in copy.cpp.
#include <sstream>

#include "../support/random_batches.hpp"

namespace {

/// An index array, less the `none` that a capacity adds.
void require_listed(const ints& got, const ints& want) {
  REQUIRE((len(got) == len(want) || (!on_cpu && len(got) > len(want))));
  require_equal(got, model::fitted(want, len(got), false));
}

void require_paged_rows(const device& dev, const jagged::paged<space>& layout, const nested& want) {
  require_equal(fetch(dev, jagged::lengths_of(dev, layout)), model::lengths_of(want));
  const auto cat = jagged::catted_from_lengths(dev, model::lengths_of(want));
  require_equal(fetch(dev, jagged::gather_indices(dev, layout, cat)), model::flattened(want));
}

}  // namespace

TEST_CASE("the index arrays of a paged layout match the model") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const auto p = random_paged(dev, roll, model::random_lengths(roll), true);
    require_paged_rows(dev, p.layout, p.rows);
    ints heads, lasts, positions, taken;
    for (const ints& rows : p.rows) {
      heads.push_back(rows.empty() ? -1 : rows.front());
      lasts.push_back(rows.empty() ? -1 : rows.back());
      positions.push_back(roll(len(rows) + 1) - 1);
      taken.push_back(positions.back() < 0 ? -1 : nth(rows, positions.back()));
    }
    require_both_forms(dev, heads, [&](auto... out) { return jagged::head_indices(dev, p.layout, out...); });
    require_both_forms(dev, lasts, [&](auto... out) { return jagged::last_indices(dev, p.layout, out...); });
    const auto wanted = upload(dev, positions);
    require_both_forms(dev, taken, [&](auto... out) { return jagged::take_indices(dev, p.layout, wanted, out...); });
    const auto tails = model::each(p.rows, [](const ints& s) { return model::sliced(s, 2, INT64_MAX); });
    require_listed(fetch(dev, jagged::tail_indices(dev, p.layout, 2)), model::flattened(tails));
    const auto pad = random_padded(dev, roll, model::lengths_of(p.rows));
    require_equal(fetch(dev, jagged::gather_indices(dev, p.layout, pad.layout, jagged::reverse{})),
                  model::arranged(model::each(p.rows, model::reversed), pad.slots, pad.slot_count));
  });
}

TEST_CASE("selections, slices and windows of a paged layout match the model") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const auto p = random_paged(dev, roll, model::random_lengths(roll), true);
    ints indices = filled(roll(len(p.rows) + 3)), begins, ends;
    nested want;
    for (i64& b : indices) {
      b = roll(len(p.rows) + 1) - 1;
      want.push_back(b < 0 ? ints{} : nth(p.rows, b));
    }
    auto picked = roll(2) == 0 ? jagged::select_sequences(dev, p.layout, indices)
                               : jagged::select_sequences(dev, p.layout, upload(dev, indices));
    require_paged_rows(dev, picked, want);
    for (ints& rows : want) {
      begins.push_back(roll(2 * len(rows) + 3) - len(rows) - 1);
      ends.push_back(roll(3) == 0 ? INT64_MAX : roll(2 * len(rows) + 3) - len(rows) - 1);
      rows = model::sliced(rows, begins.back(), ends.back());
    }
    jagged::slice_sequences(dev, picked, begins, ends, picked);
    require_paged_rows(dev, picked, want);

    const auto windows = jagged::window_sequences(dev, p.layout, 7, 7).layout;
    want.clear();
    for (const ints& rows : p.rows) {
      for (i64 t = 0; t < len(rows); t += 7) want.push_back(model::sliced(rows, t, t + 7));
    }
    REQUIRE(windows.count() >= len(want));
    want.resize(static_cast<std::size_t>(windows.count()));
    require_paged_rows(dev, windows, want);
  });
}

TEST_CASE("reductions over pages match the model, with any strides") {
  using T = std::uint32_t;
  for_seeds(105, [](const device& dev, dice& roll) {
    const batch_request request{kind_of<jagged::paged>, model::random_lengths(roll), 1 + roll(2), roll.pick({1, 3, 20}),
                                true};
    const auto stored = batch_maker<T, kinds_with_paged>(dev, roll, request, source_value<T>, 0).make();
    const i64 columns = request.height * request.width;
    std::vector<T> sums;
    ints largest;
    for (const auto& elements : elements_of(stored, stored.tokens)) {
      for (i64 c = 0; c < columns; ++c) {
        sums.push_back(0);
        largest.push_back(elements.empty() ? -1 : 0);
        for (i64 t = 0; t < len(elements) / columns; ++t) {
          sums.back() += nth(elements, t * columns + c);
          if (nth(elements, t * columns + c) > nth(elements, largest.back() * columns + c)) largest.back() = t;
        }
      }
    }
    const auto& cache = std::get<kind_of<jagged::paged>>(stored.any);
    require_equal(fetch<T>(dev, jagged::reduce(dev, cache, jagged::sum{})), sums);
    require_equal(fetch(dev, jagged::reduce(dev, cache, jagged::argmax{})), largest);
  });
}

TEST_CASE("a page may be shared or copied within its cache, but a row is written only once") {
  on_each_device([](const device& dev) {
    const auto shared = jagged::paged_from_offsets(dev, {0, 2, 4}, {1, 0, 1, 2}, {3, 4}, 2);
    auto memory = upload(dev, model::iota(8));
    const auto cache = jagged::reshape(memory.view(), {4, 2});
    const auto fresh = jagged::to_catted(dev, nested{{11, 12, 13}, {14, 15, 16, 17}});
    require_error(dev, "has row 2, as has sequence", [&] { jagged::copy(dev, fresh, shared.over(cache)); });
    REQUIRE(fetch(dev, memory) == model::iota(8));

    const auto tails = jagged::slice_sequences(dev, shared, {2, 2}, {3, 4});
    jagged::copy(dev, fresh, tails.over(cache), jagged::slice(2));
    REQUIRE(fetch(dev, memory) == ints{13, 1, 2, 3, 16, 17, 6, 7});
    jagged::copy(dev, jagged::paged_from_offsets(dev, {0, 1}, {2}, {2}, 2).over(cache),
                 jagged::paged_from_offsets(dev, {0, 1}, {3}, {2}, 2).over(cache));
    REQUIRE(fetch(dev, memory) == ints{13, 1, 2, 3, 16, 17, 16, 17});
    std::ostringstream text;
    text << jagged::to_host(dev, shared.over(cache));
    REQUIRE(text.str() == "[[2, 3, 13], [2, 3, 16, 17]]");
  });
}

TEST_CASE("bad pages are refused, and leave the cache alone") {
  on_each_device([](const device& dev) {
    const ints entries{0, 1, 2, -1};
    const auto table = jagged::view(entries.data(), 2, 2);
    auto out = jagged::paged_from_table(dev, table, {3, 2}, 2);
    const auto refused = [&](const char* text, const ints& lengths, i64 size) {
      require_error(dev, text, [&] { jagged::paged_from_table(dev, table, lengths, size, out); });
    };
    refused("table[0] has 2 pages, but 3 are needed", {5, 0}, 2);
    refused("table[1] names page -1", {1, 3}, 2);
    refused("lengths[1] is -1", {1, -1}, 2);
    refused("page_size is 0", {1, 1}, 0);
    refused("table", {1}, 2);
    require_error(dev, "page_offsets", [&] { jagged::paged_from_offsets(dev, {0, 2, 1}, {0, 1}, {1, 0}, 2, out); });
    require_error(dev, "page_offsets", [&] { jagged::paged_from_offsets(dev, {0, 3}, {0, 1}, {1}, 2, out); });
    require_paged_rows(dev, out, {{0, 1, 2}, {4, 5}});

    guarded memory(dev, 4);
    const auto cache = jagged::reshape(memory.out(), {2, 2});
    require_error(dev, "values has 2 pages, but 3 are needed", [&] { (void)out.over(cache); });
    require_error(dev, "values", [&] { (void)out.over(jagged::reshape(memory.out(), {4, 1})); });
    const auto fresh = jagged::to_catted(dev, nested{{1}, {2}});
    const auto pages = upload(dev, {0, 2});
    require_error(dev, "pages[1] names page 2, outside the range [0, 2)", [&] {
      jagged::paged_from_offsets(dev, {0, 1, 2}, jagged::with_capacity(pages, 2), {1, 1}, 2, out);
      jagged::copy(dev, fresh, out.over(cache));
    });
    REQUIRE(memory.untouched());
  });
}
