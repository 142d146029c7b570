// The types, forms and defaults of 0.3 that the other programs leave out. Builds with: c++ -std=c++17 -pthread -Iinclude
#include <jagged/jagged.hpp>

#include "checks.hpp"

using namespace jagged;

static void recurrences(const cpu& dev) {
  const floats values{1, 2, 3, 4, 5};
  const auto x = catted_from_lengths(dev, {3, 0, 2}).over(values);

  EQUAL(typed<buffer<float>>(linear_scan<float>(dev, x, 0.5F)), {1, 2.5, 4.25, 4, 7});
  EQUAL(WRITES_FLOATS(5, linear_scan(dev, x, 0.5F, out, reverse{})), {2.75, 3.5, 3, 6.5, 5});
  floats state{2, 7, 0};
  const carried<tensor_view<float>> kept = carry(state);
  EQUAL(linear_scan(dev, x, 0.5F, reverse{}, kept), {3, 4, 4, 6.5, 5});
  EQUAL(kept.states, {3, 7, 6.5});

  floats pool{8, 9, 6, 7};
  const longs slots{1, none, 0};
  const carried<tensor_view<float, 2>, tensor_view<const index_t>> pooled = carry(view(pool.data(), 2, 2), slots);
  const floats taps{100, 10, 1};
  EQUAL(typed<buffer<float>>(convolve<float>(dev, x, taps, pooled)), {671, 712, 123, 894, 945});
  EQUAL(pool, {4, 5, 2, 3});
  EQUAL(pooled.slots, {1, none, 0});
  HOLDS(lookahead{}.tokens == 0);
  EQUAL(WRITES_FLOATS(5, convolve(dev, x, taps, out)), {1, 12, 123, 4, 45});
  EQUAL(WRITES_FLOATS(5, convolve(dev, x, taps, out, lookahead{1})), {12, 123, 230, 45, 450});

  EQUAL(typed<buffer<float>>(rolling_reduce<float>(dev, x, 2, sum{})), {1, 3, 5, 4, 9});
  EQUAL(WRITES_FLOATS(5, rolling_reduce(dev, x, 2, out, sum{})), {1, 3, 5, 4, 9});
  EQUAL(WRITES_FLOATS(5, inclusive_scan(dev, x, out, sum{}, reverse{})), {6, 5, 3, 9, 5});
  EQUAL(typed<buffer<float>>(exclusive_scan(dev, x, sum{}, reverse{})), {5, 3, 0, 5, 0});
  EQUAL(WRITES_FLOATS(5, exclusive_scan(dev, x, out, sum{}, reverse{})), {5, 3, 0, 5, 0});
}

static void named_results(const cpu& dev) {
  const floats table{10, 20}, weights{1, 2, 3};
  const ints ids{1, 1, 0};
  const auto layout = catted_from_lengths(dev, {2, 1});
  EQUAL(typed<buffer<float>>(gather_reduce<float>(dev, table, layout.over(ids), sum{})), {40, 10});
  EQUAL(typed<buffer<float>>(weighted_gather_reduce<float>(dev, table, layout.over(ids), weights, sum{})), {60, 30});
  EQUAL(typed<buffer<float>>(scatter_add<float>(dev, weights, ids, 2)), {3, 3});
  EQUAL(typed<buffer<float>>(weighted_scatter_add<float>(dev, weights, ids, weights, 2)), {9, 5});
  EQUAL(typed<buffer<index_t>>(inclusive_scan<index_t>(dev, layout.over(ids), sum{}, reverse{})), {2, 1, 0});
  EQUAL(typed<buffer<index_t>>(exclusive_scan<index_t>(dev, layout.over(ids), sum{}, reverse{})), {1, 0, 0});
}

static void codes(const cpu& dev) {
  const std::vector<std::uint8_t> bytes{10, 20, 200, 0};
  const floats scales{0.5F, 2}, biases{-1, 3};
  quantized_table<> table;
  HOLDS(table.extent(0) == 0);
  table = typed<quantized_table<8, std::uint8_t, 2, memory::host>>(quantized(view(bytes.data(), 2, 2), scales, biases));
  static_assert(std::is_same_v<quantized_table<>::value_type, float>);
  static_assert(quantized_table<>::rank == 2 && quantized_table<>::space == memory::host);
  EQUAL(table.shape(), {2, 2});
  EQUAL(typed<quantized_table<4>>(quantized<4>(view(bytes.data(), 2, 2), scales)).shape(), {2, 4});

  const longs rows{1, none};
  EQUAL(typed<buffer<float, 2>>(gather(dev, table, rows)), {403, 3, 0, 0});
  EQUAL(gather<float>(dev, table, rows, 9), {403, 3, 9, 9});
  EQUAL(WRITES_FLOATS(4, gather(dev, table, rows, view(out.data(), 2, 2))), {403, 3, 0, 0});
  EQUAL(WRITES_FLOATS(4, gather(dev, table, rows, view(out.data(), 2, 2), 9)), {403, 3, 9, 9});

  const std::vector<std::int8_t> keys{1, -2};
  using cache = quantized_batch<catted<>>;
  HOLDS(cache().size() == 0);
  const cache cached = quantized(catted_from_lengths(dev, {2, 0}).over(view(keys.data(), 2, 1, 1)), view(scales.data(), 2, 1));
  static_assert(std::is_same_v<cache::layout_type, catted<>> && cache::rank == 3 && cache::space == memory::host);
  HOLDS(cached.size() == 2 && cached.layout().total() == 2);
}

static void groups_and_padding(const cpu& dev) {
  grouping<> groups = typed<grouping<>>(grouping_from_keys(dev, ints{2, 0, 2}));
  EQUAL(groups.offsets, {0, 1, 1, 3});
  const ints keys{1, none, 0};
  grouping_from_keys(dev, skip_none(keys), 2, groups);
  EQUAL(groups.offsets, {0, 1, 2});

  const ints values{1, 2, 3, 1, 2};
  const auto layout = catted_from_lengths(dev, {2, 1, 2});
  const auto x = layout.over(values);
  spans<> chosen;
  filter_sequences(dev, layout, ints{0, 1, 1}, chosen);
  EQUAL(chosen.starts(), {2, 3});

  equal_sequences<> equal = typed<equal_sequences<>>(group_equal_sequences(dev, x));
  EQUAL(equal.groups.sorted_indices, {0, 2, 1});
  group_equal_sequences(dev, chosen.over(values), equal);
  EQUAL(equal.groups.offsets, {0, 1, 2});

  using cells = owned_batch<padded<>, int>;
  const auto flat = [](const cells& batch) { return reshape(batch.values(), {-1}); };
  const pad_options<int> defaults;
  HOLDS(defaults.width == none && defaults.fill == 0);
  HOLDS(defaults.alignment == align::front && defaults.truncation == truncation::never);
  cells out = typed<cells>(to_padded(dev, x, reverse{}, defaults));
  EQUAL(flat(out), {2, 1, 3, 0, 2, 1});
  to_padded(dev, x, out, pad_options<int>{none, 9, align::back});
  EQUAL(flat(out), {1, 2, 9, 3, 1, 2});
  to_padded(dev, x, out, reverse{}, pad_options<int>{1, 0, align::front, truncation::back});
  EQUAL(flat(out), {2, 3, 2});
}

int main() {
  const cpu dev;
  recurrences(dev);
  named_results(dev);
  codes(dev);
  groups_and_padding(dev);
}
