// What version 0.2 adds, beyond everyday.cpp, nested.cpp and attention.cpp.
#include <jagged/attention.hpp>

#include "checks.hpp"

namespace program {
using namespace jagged;

const cpu dev;

static void owned_batches() {
  const std::vector<floats> rows{{1, 2, 3}, {4}};
  owned_batch<catted<>, float> flat;
  owned_batch<packed<>, float> steps;
  owned_batch<padded<>, float> cells;
  to_catted(dev, rows, flat, reverse{});
  to_packed(dev, flat, steps);
  to_padded(dev, flat, cells, 2, -1, align::back, truncation::back);
  EQUAL(flat.values(), {3, 2, 1, 4});
  EQUAL(steps.values(), {3, 4, 2, 1});
  EQUAL(to_host(dev, cells.values()), {3, 2, -1, 4});
  const batch<catted<>, const float, 1> fixed = to_host(dev, to_device(dev, flat));
  EQUAL(fixed[0], {3, 2, 1});
  HOLDS(cells.layout().slot_count() == 4);
  EQUAL(reduce(dev, full_sequences(dev, cells.values()), sum{}), {5, 3});
  EQUAL(typed<buffer<double>>(reduce<double>(dev, flat, sum{})), {6, 4});
  EQUAL(typed<buffer<double>>(inclusive_scan<double>(dev, flat, sum{})), {3, 5, 6, 4});
  EQUAL(typed<buffer<double>>(exclusive_scan<double>(dev, flat, sum{})), {0, 3, 5, 0});
}

static void everyday() {
  const auto cat = catted_from_positions(dev, ints{0, 1, 2, 0, 1});
  EQUAL(cat.offsets(), {0, 3, 5});
  EQUAL(lengths_of(dev, catted_from_positions(dev, ints{0, 1, 0}, 3)), {2, 1, 0});
  EQUAL(WRITES(2, take_indices(dev, cat, ints{2, 1}, out)), {2, 4});
  const token_pairs<> pairs = product_indices(dev, catted_from_lengths(dev, {1, 1}), cat);
  EQUAL(pairs.first, {0, 0, 0, 1, 1});
  EQUAL(pairs.second, {0, 1, 2, 3, 4});
  EQUAL(WRITES(2, for_each_sequence(dev, cat, [&](index_t b, row_range rows) { out.data()[b] = rows[rows.size() - 1]; })),
        {2, 4});
  EQUAL(WRITES_FLOATS(2, scatter(dev, floats{1, 2, 3}, longs{1, none, 1}, out, sum{})), {77, 81});
  const longs keys{1, none, 0};
  const grouping<> groups = scatter_index_to_ptr(dev, skip_none(keys), 2);
  const floats x{1, 2, 3};
  const auto grouped = to_catted(dev, groups.over(x));
  EQUAL(grouped.values(), {3, 1});
}

static void levels_and_pages() {
  const nested<2> tree = nest(dev, catted_from_lengths(dev, {2, 1}), catted_from_lengths(dev, {2, 2, 1}));
  const ints x{1, 2, 1, 2, 3};
  EQUAL(row_ids(dev, tree), {0, 0, 0, 0, 1});
  EQUAL(row_ids(dev, tree, 1), {0, 0, 1, 1, 2});
  const nested<2, spans<>> cut = slice_sequences(dev, tree, {1, 0}, {2, 1});
  const nested_batch<nested<2>, int> kept = to_catted(dev, filter_sequences(dev, cut, ints{1, 0}, 1).over(x));
  EQUAL(kept.values(), {1, 2});
  const auto twice = join_batches(dev, std::tuple(tree.over(x), tree.over(x)), 1);
  EQUAL(twice.values(), {1, 2, 1, 2, 1, 2, 1, 2, 3, 3});
  const equal_sequences<> equal = group_equal_sequences(dev, tree.over(x));
  EQUAL(equal.groups.offsets, {0, 2, 3});
  EQUAL(lengths_of(dev, equal.layout), {1, 1});
  const paged<> pages = paged_from_offsets(dev, {0, 2, 3}, {2, 0, 1}, {3, 1}, 2);
  HOLDS(pages.page_size() == 2);
  EQUAL(gather_indices(dev, pages, catted_from_lengths(dev, pages)), {4, 5, 0, 2});
}

static void products() {
  const floats x{1, 2, 3};
  const auto cat = catted_from_lengths(dev, {2, 1});
  const auto rows = cat.over(view(x.data(), 3, 1));
  EQUAL(typed<buffer<float, 3>>(sum_outer_products(dev, rows, rows)), {5, 9});
  EQUAL(WRITES_FLOATS(2, sum_outer_products(dev, rows, rows, view(out.data(), 2, 1, 1))), {5, 9});
  nested_batch<nested<2>, float> scores = inner_products(dev, rows, rows);
  inner_products(dev, rows, rows, scores);
  EQUAL(scores.values(), {1, 2, 2, 4, 9});

  const auto heads = cat.over(view(x.data(), 3, 1, 1));
  attention_options options;
  HOLDS(!options.causal && options.window == none && !options.scale);
  options.window = 1;
  options.scale = 2.0F;
  floats means(3), logsumexps(3);
  attention(dev, heads, heads, heads, view(means.data(), 3, 1, 1), view(logsumexps.data(), 3, 1), options);
  CLOSE(means, {1, 2, 3});
  CLOSE(logsumexps, {2, 8, 18});
}

}  // namespace program

int main() {
  static_assert(JAGGED_VERSION >= 200);
  program::owned_batches();
  program::everyday();
  program::levels_and_pages();
  program::products();
}
