// Every form, default and result type of version 0.2's owned batches, pages, everyday calls and attention.
#include <jagged/attention.hpp>

#include <sstream>

#include "checks.hpp"

namespace program {
using namespace jagged;

const cpu dev;
using narrow = buffer<std::int32_t>;
using wide = buffer<index_t>;

static void owned_batches() {
  const std::vector<floats> rows{{1, 2, 3}, {4}};
  using flat_batch = owned_batch<catted<>, float, 1>;
  using packed_batch = owned_batch<packed<>, float, 1>;
  using padded_batch = owned_batch<padded<>, float, 1>;
  flat_batch flat = typed<flat_batch>(to_catted(dev, rows, reverse{}));
  EQUAL(flat[0], {3, 2, 1});
  to_catted(dev, rows, flat);
  EQUAL(typed<tensor_view<float>>(flat.values()), {1, 2, 3, 4});
  static_assert(std::is_base_of_v<batch<catted<>, float, 1>, flat_batch>);

  const flat_batch shared = flat;
  flat_batch moved = std::move(flat);
  HOLDS(flat.size() == 0 && shared.values().data() == moved.values().data());  // NOLINT: it is then empty
  flat = shared;
  to_catted(dev, shared, moved, reverse{});
  EQUAL(shared.values(), {1, 2, 3, 4});
  EQUAL(moved.values(), {3, 2, 1, 4});

  packed_batch pack = typed<packed_batch>(to_packed(dev, flat));
  const auto steps = typed<step_range<float, 1, memory::host>>(pack.steps());
  HOLDS(steps.size() == 3 && std::distance(steps.begin(), steps.end()) == 3);
  EQUAL(steps[0], {1, 4});
  HOLDS(step_range<float, 1, memory::host>().size() == 0);
  to_packed(dev, flat, pack, reverse{});
  EQUAL(pack.values(), {3, 4, 2, 1});

  const auto cells_of = [](const padded_batch& b) { return to_host(dev, typed<tensor_view<float, 2>>(b.values())); };
  padded_batch cells = typed<padded_batch>(to_padded(dev, flat, 4));
  EQUAL(cells_of(cells), {1, 2, 3, 0, 4, 0, 0, 0});
  EQUAL(cells_of(to_padded(dev, flat, none, 9)), {1, 2, 3, 4, 9, 9});
  EQUAL(cells_of(to_padded(dev, flat, 2, 9, align::back, truncation::front)), {2, 3, 9, 4});
  EQUAL(cells_of(typed<padded_batch>(to_padded(dev, flat, reverse{}))), {3, 2, 1, 4, 0, 0});
  EQUAL(cells_of(to_padded(dev, flat, reverse{}, 2, 9, align::back, truncation::back)), {3, 2, 9, 4});
  to_padded(dev, flat, cells, reverse{}, 2, 9, align::back, truncation::back);
  EQUAL(cells_of(cells), {3, 2, 9, 4});
  to_padded(dev, flat, cells, reverse{});
  EQUAL(cells_of(cells), {3, 2, 1, 4, 0, 0});
  to_padded(dev, flat, cells);
  EQUAL(cells_of(cells), {1, 2, 3, 4, 0, 0});
  REFUSED(to_padded(dev, flat, 2));
  REFUSED(to_padded(dev, flat, reverse{}, 2));
  REFUSED(to_padded(dev, flat, cells, 2));
  REFUSED(to_padded(dev, flat, cells, reverse{}, 2));

  HOLDS(typed<flat_batch>(to_device(dev, flat)).size() == 2);
  const packed_batch far_steps = typed<packed_batch>(to_host(dev, typed<packed_batch>(to_device(dev, pack))));
  EQUAL(far_steps.values(), {3, 4, 2, 1});
  EQUAL(cells_of(typed<padded_batch>(to_host(dev, cells))), {1, 2, 3, 4, 0, 0});

  auto full = full_sequences(dev, cells.values());
  static_assert(std::is_base_of_v<batch<padded<>, float, 1>, decltype(full)>);
  full_sequences(dev, slice(cells.values(), 1, 0, 2), full);
  std::wostringstream text;
  text << full;
  HOLDS(text.str() == L"[[1, 2], [4, 0]]");
}

static void pages() {
  const ints table{2, 0, 1, -1};
  const floats cache{3, 9, 4, 9, 1, 2};
  paged<memory::host> layout = typed<paged<>>(paged_from_table(dev, view(table.data(), 2, 2), {1, 1}, 2));
  paged_from_table(dev, view(table.data(), 2, 2), {3, 1}, 2, layout);
  HOLDS(layout.count() == 2 && layout.total() == 4 && layout.length(0) == 3);
  const auto stored = typed<owned_batch<catted<>, float>>(to_catted(dev, layout.over(view(cache.data(), 3, 2))));
  EQUAL(stored.values(), {1, 2, 3, 4});
  EQUAL(head_indices(dev, layout), {4, 2});
  EQUAL(init_indices(dev, layout, 1), {4, 5});
  EQUAL(tail_indices(dev, layout, 1), {5, 0});
  EQUAL(take_indices(dev, layout, ints{2, 0}), {0, 2});
  static_assert(std::is_same_v<selection_of<paged<>>, paged<>>);
  EQUAL(last_indices(dev, typed<paged<>>(select_sequences(dev, layout, {1, 0}))), {2, 0});
  EQUAL(head_indices(dev, typed<paged<>>(slice_sequences(dev, layout, {1, 0}, {2, 1}))), {5, 2});
  EQUAL(head_indices(dev, typed<paged<>>(window_sequences(dev, layout, 1, 2).layout)), {4, 0, 2});
  paged_from_offsets(dev, {0, 1}, {1}, {2}, 4, layout);
  HOLDS(typed<index_t>(layout.page_size()) == 4);
  EQUAL(last_indices(dev, layout), {5});
  EQUAL(last_indices(dev, typed<paged<>>(paged_from_offsets(dev, ints{0, 1}, ints{1}, ints{2}, 2))), {3});
}

static void index_arrays() {
  const auto cat = catted_from_lengths(dev, {3, 1});
  const ints tokens{7, 7, 8, 8};
  const token_runs<> runs = typed<token_runs<index_t, memory::host>>(unique_consecutive_indices(dev, cat.over(tokens)));
  EQUAL(typed<wide>(runs.indices), {0, 2, 3});
  EQUAL(typed<wide>(runs.lengths), {2, 1, 1});
  EQUAL(typed<catted<>>(runs.layout).offsets(), {0, 2, 3});
  EQUAL(typed<narrow>(unique_consecutive_indices<std::int32_t>(dev, cat.over(tokens)).lengths), {2, 1, 1});
  catted<> layout;
  longs second(4);
  EQUAL(WRITES(4, unique_consecutive_indices(dev, cat.over(tokens), out, second, layout)), {0, 2, 3, -1});
  EQUAL(second, {2, 1, 1, 0});

  catted_from_positions(dev, {0, 1, 0}, layout);
  EQUAL(layout.offsets(), {0, 2, 3});
  catted_from_positions(dev, {0, 1, 0}, layout, 3);
  EQUAL(layout.offsets(), {0, 2, 3, 3});
  EQUAL(offsets_of(dev, typed<catted<>>(catted_from_positions(dev, {0, 0}))), {0, 1, 2});

  const token_pairs<> pairs = typed<token_pairs<index_t, memory::host>>(pair_indices(dev, cat));
  HOLDS(typed<wide>(pairs.first).size() == 3 && typed<wide>(pairs.second).size() == 3);
  HOLDS(typed<catted<>>(pairs.layout).total() == 3);
  EQUAL(typed<narrow>(pair_indices<std::int32_t>(dev, cat).second), {1, 2, 2});
  second.resize(3);
  EQUAL(WRITES(3, pair_indices(dev, cat, out, second, layout)), {0, 0, 1});
  EQUAL(second, {1, 2, 2});
  const auto ones = catted_from_lengths(dev, {1, 1});
  EQUAL(typed<narrow>(product_indices<std::int32_t>(dev, ones, cat).first), {0, 0, 0, 1});
  second.resize(4);
  EQUAL(WRITES(4, product_indices(dev, ones, cat, out, second, layout)), {0, 0, 0, 1});
  EQUAL(second, {0, 1, 2, 3});
  EQUAL(layout.offsets(), {0, 3, 4});

  const ints places{2, none, 0, 0};
  EQUAL(typed<wide>(take_indices(dev, cat, view(places.data(), 2, 2))), {2, -1, 3, 3});
  EQUAL(typed<narrow>(take_indices<std::int32_t>(dev, cat, cat.over(places))), {2, -1, 0, 3});
  REFUSED(take_indices(dev, cat, ints{3, 0}));

  const auto skipping = typed<skipping_none<tensor_view<const int>>>(skip_none(places));
  EQUAL(skipping.ids, {2, -1, 0, 0});
  const grouping<> groups = scatter_index_to_ptr(dev, skipping);
  EQUAL(groups.offsets, {0, 2, 2, 3});
  REFUSED(scatter_index_to_ptr(dev, places));
}

static void computing() {
  const auto cat = catted_from_lengths(dev, {2, 1});
  const floats x{1, 0, 3};
  EQUAL(typed<wide>(reduce(dev, cat.over(x), count_nonzero{})), {1, 1});
  EQUAL(typed<buffer<float>>(reduce<void>(dev, cat.over(x), sum{})), {1, 3});
  EQUAL(typed<buffer<float>>(inclusive_scan(dev, cat.over(x), sum{})), {1, 1, 3});
  EQUAL(typed<buffer<float>>(exclusive_scan(dev, cat.over(x), sum{})), {0, 1, 0});
  const longs ids{2, none, 0};
  const floats weights{2, 5, 4};
  EQUAL(weighted_gather_reduce(dev, x, skip_none(cat.over(ids)), weights, sum{}), {6, 4});
  const floats head_weights{1, 2, 3, 4, 5, 6};
  const auto heads = view(head_weights.data(), 3, 2, 1);
  EQUAL(weighted_gather_reduce(dev, heads, skip_none(cat.over(ids)), view(head_weights.data(), 3, 2), sum{}),
        {5, 12, 5, 12});

  EQUAL(WRITES_FLOATS(3, scatter(dev, x, ids, out, monoid{0.0F, std::plus<>{}})), {80, 77, 78});
  EQUAL(WRITES_FLOATS(3, scatter(dev, x, ids, out, std::minus<>{})), {74, 77, 76});
  REFUSED(WRITES_FLOATS(2, scatter(dev, x, ids, out)));
  EQUAL(WRITES(2, for_each_sequence(dev, cat, [&](index_t b, auto rows) {
                 out.data()[b] = typed<index_t>(typed<row_range>(rows).size()) + typed<index_t>(rows[0]);
               })),
        {2, 3});
}

static void named_results() {
  const sliced middle = typed<sliced>(slice(1, -1));
  HOLDS(middle.begin == 1 && middle.end == -1 && sliced::resolve(-1, 4) == 3);
  HOLDS(middle.length(4) == 2 && middle.source(0, 4) == 1);
  const auto both = typed<composed<sliced, reverse>>(compose(middle, reverse{}));
  HOLDS(both.first.begin == 1 && both.second.source(0, 2) == 1 && both.length(4) == 2 && both.source(0, 4) == 2);

  const ints lengths{3, 1};
  using ids = tensor_view<const int>;
  const auto exact = typed<declared<ids>>(with_total(lengths, 4));
  HOLDS(exact.values[0] == 3 && std::is_class_v<decltype(exact.bounds)>);
  HOLDS(typed<declared<ids>>(with_capacity(lengths, 9)).values[1] == 1);
  HOLDS(typed<reading_back<ids>>(read_back(lengths)).values[1] == 1);
  const auto after = typed<mapped_lengths<catted<>, sliced>>(lengths_after(catted_from_lengths(dev, exact), middle));
  HOLDS(after.layout.total() == 4 && after.map.end == -1);
}

static void attending() {
  const floats x{1, 2, 3};
  const auto cat = catted_from_lengths(dev, {2, 1});
  const auto heads = cat.over(view(x.data(), 3, 1, 1));
  const attention_options options{true, 1, 0.5F};
  HOLDS(typed<bool>(options.causal) && typed<index_t>(options.window) == 1);
  HOLDS(typed<std::optional<float>>(options.scale) == 0.5F);
  CLOSE(typed<buffer<float, 3>>(attention(dev, heads, heads, heads, options)), {1, 2, 3});
  CLOSE(WRITES_FLOATS(3, attention(dev, heads, heads, heads, view(out.data(), 3, 1, 1))), {1.731059, 1.880797, 3});
  floats means(3);
  const auto to = cat.over(view(means.data(), 3, 1, 1));
  CLOSE(WRITES_FLOATS(3, attention(dev, heads, heads, heads, to, cat.over(view(out.data(), 3, 1)))),
        {2.313262, 4.126928, 9});
  CLOSE(means, {1.731059, 1.880797, 3});
  const auto rows = cat.over(view(x.data(), 3, 1));
  EQUAL(lengths_of(dev, typed<nested_batch<nested<2>, float, 1>>(inner_products(dev, rows, rows)).layout().leaves()),
        {2, 2, 1});
}

}  // namespace program

int main() {
  program::owned_batches();
  program::pages();
  program::index_arrays();
  program::computing();
  program::named_results();
  program::attending();
}
