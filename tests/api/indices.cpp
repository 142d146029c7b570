// Sizes, pointers, masks, index arrays and tree plans.
#include <jagged/jagged.hpp>

#include "checks.hpp"

// In here, a name that the library gains later cannot clash with one of ours.
namespace program {

using namespace jagged;
using wide = buffer<index_t>;
using narrow = buffer<int>;

static const cpu dev;
static const ints lengths{3, 1, 2};
static const auto cat = catted_from_lengths(dev, lengths);
static const auto pack = packed_from_lengths(dev, lengths);
static const auto pad = padded_from_lengths(dev, lengths, 3);

/// The owning form with either index type, and the form with an output.
#define ALL_FORMS(name, arguments, ...)                       \
  EQUAL(typed<wide>(name arguments), __VA_ARGS__);            \
  EQUAL(typed<narrow>(name<int> arguments), __VA_ARGS__);     \
  EQUAL(WRITES(name arguments.size(), name(WITH_OUT arguments)), __VA_ARGS__)
#define WITH_OUT(...) __VA_ARGS__, out

static void sizes() {
  EQUAL(typed<narrow>(accumulate_sizes(dev, lengths)), {0, 3, 4});
  EQUAL(WRITES(3, accumulate_sizes(dev, lengths, out)), {0, 3, 4});
  EQUAL(typed<narrow>(lengths_to_offsets(dev, lengths)), {0, 3, 4, 6});
  EQUAL(lengths_to_offsets(dev, lengths, 2), {0, 4, 6, 8});
  EQUAL(WRITES(4, lengths_to_offsets(dev, lengths, out)), {0, 3, 4, 6});
  EQUAL(WRITES(4, lengths_to_offsets(dev, lengths, out, 2)), {0, 4, 6, 8});
  REFUSED(lengths_to_offsets(dev, ints{INT32_MAX, 1}));
  EQUAL(typed<narrow>(offsets_to_lengths(dev, ints{1, 3, 4})), {2, 1});
  EQUAL(WRITES(2, offsets_to_lengths(dev, ints{1, 3, 4}, out)), {2, 1});
  ALL_FORMS(lengths_of, (dev, pack), {3, 1, 2});
  ALL_FORMS(offsets_of, (dev, pad), {0, 3, 4, 6});
  ALL_FORMS(row_ids, (dev, pack), {0, 2, 1, 0, 2, 0});
  ALL_FORMS(positions, (dev, pad), {0, 1, 2, 0, -1, -1, 0, 1, -1});
  EQUAL(typed<narrow>(row_ids_to_offsets(dev, ints{0, 0, 2}, 3)), {0, 2, 2, 3});
  EQUAL(WRITES(4, row_ids_to_offsets(dev, ints{0, 0, 2}, 3, out)), {0, 2, 2, 3});
  ALL_FORMS(batch_sizes_to_token_sizes, (dev, ints{2, 1, 1}), {3, 1});
  ALL_FORMS(token_sizes_to_batch_sizes, (dev, ints{1, 3}), {2, 1, 1});

  const auto by_step = typed<batch_size_pointers<index_t, memory::host>>(batch_sizes_to_ptr(dev, ints{2, 1}));
  EQUAL(by_step.token_ptr, {0, 0, 1});
  EQUAL(by_step.batch_ptr, {0, 1, 0});
  EQUAL(by_step.sorted_token_sizes, {2, 1});
  const auto [token_ptr, batch_ptr, batch_sizes] = typed<token_size_pointers<int, memory::host>>(token_sizes_to_ptr<int>(dev, ints{1, 2}));
  EQUAL(token_ptr, {0, 0, 1});
  EQUAL(batch_ptr, {0, 1, 1});
  EQUAL(batch_sizes, {2, 1});
  EQUAL(typed<narrow>(batch_sizes_to_ptr<int>(dev, ints{2, 1}).batch_ptr), {0, 1, 0});
  EQUAL(typed<wide>(token_sizes_to_ptr(dev, ints{1, 2}).batch_sizes), {2, 1});
  longs a(3), b(2);
  EQUAL(WRITES(3, batch_sizes_to_ptr(dev, ints{2, 1}, a, out, b)), {0, 1, 0});
  EQUAL(WRITES(3, token_sizes_to_ptr(dev, ints{1, 2}, a, out, b)), {0, 1, 1});

  const auto sorted = typed<sorting<index_t, memory::host>>(sizes_to_sorting_indices(dev, ints{1, 3, 2}));
  EQUAL(sorted.sorted_indices, {1, 2, 0});
  EQUAL(typed<narrow>(sizes_to_sorting_indices<int>(dev, ints{1, 3, 2}).unsorted_indices), {2, 0, 1});
  EQUAL(WRITES(3, sizes_to_sorting_indices(dev, ints{1, 3, 2}, a, out)), {2, 0, 1});
  EQUAL(typed<narrow>(invert_permutation(dev, ints{1, 2, 0})), {2, 0, 1});
  EQUAL(WRITES(3, invert_permutation(dev, ints{1, 2, 0}, out)), {2, 0, 1});
  REFUSED(invert_permutation(dev, ints{1, 1}));

  auto groups = typed<grouping<>>(scatter_index_to_ptr(dev, ints{1, 0, 1}));
  const tensor_view<const index_t> order = groups.sorted_indices;
  EQUAL(order, {1, 0, 2});
  EQUAL(groups.offsets, {0, 1, 3});
  EQUAL(gather(dev, lengths, groups.sorted_indices), {1, 3, 2});
  EQUAL(scatter_index_to_ptr(dev, ints{1, 0, 1}, 3).offsets, {0, 1, 3, 3});
  scatter_index_to_ptr(dev, ints{0}, 2, groups);
  HOLDS(groups.count() == 2 && groups.total() == 1 && groups.offsets[2] == 1 && grouping<>().offsets.size() == 1);
  EQUAL(WRITES(3, scatter_index_to_ptr(dev, ints{1, 0, 1}, 2, a, out)), {0, 1, 3});
  REFUSED(scatter_index_to_ptr(dev, ints{none}, 1));
}

static void masks() {
  const ints two{1, 2};
  const auto mask = typed<buffer<bool, 2>>(lengths_to_mask(dev, two, 2));
  EQUAL(mask, {1, 0, 1, 1});
  const auto bias = typed<buffer<float, 2>>(lengths_to_mask<float>(dev, two, 2, align::back, 0, -9));
  EQUAL(bias, {-9, 0, 0, 0});
  EQUAL(WRITES(4, lengths_to_mask(dev, two, view(out.data(), 2, 2))), {1, 0, 1, 1});
  EQUAL(WRITES(4, lengths_to_mask(dev, two, view(out.data(), 2, 2), align::back, 5, 6)), {6, 5, 5, 5});
  ALL_FORMS(mask_to_lengths, (dev, mask), {1, 2});
  EQUAL(mask_to_lengths(dev, bias, align::back, -9), {1, 2});
  EQUAL(WRITES(2, mask_to_lengths(dev, bias, out, align::back, -9)), {1, 2});
  REFUSED(mask_to_lengths(dev, mask, align::back));
}

static void index_arrays() {
  const auto two = catted_from_lengths(dev, ints{2, 2, 2});
  ALL_FORMS(gather_indices, (dev, cat, pack), {0, 4, 3, 1, 5, 2});
  EQUAL(gather_indices(dev, cat, cat, reverse{}), {2, 1, 0, 3, 5, 4});
  EQUAL(gather_indices(dev, cat, two, truncation::back), {0, 1, 3, -1, 4, 5});
  EQUAL(gather_indices(dev, cat, two, reverse{}, truncation::back), {2, 1, 3, -1, 5, 4});
  EQUAL(WRITES(6, gather_indices(dev, cat, two, out, truncation::front)), {1, 2, -1, 3, 4, 5});
  EQUAL(WRITES(6, gather_indices(dev, cat, two, out, reverse{}, truncation::back)), {2, 1, 3, -1, 5, 4});
  REFUSED(gather_indices(dev, cat, two));
  ALL_FORMS(reversed_indices, (dev, cat), {2, 1, 0, 3, 5, 4});
  ALL_FORMS(rolled_indices, (dev, cat, 1), {2, 0, 1, 3, 5, 4});
  ALL_FORMS(init_indices, (dev, cat, 1), {0, 1, 4});
  ALL_FORMS(tail_indices, (dev, pack, 1), {3, 4, 5});
  ALL_FORMS(head_indices, (dev, cat), {0, 3, 4});
  ALL_FORMS(last_indices, (dev, cat), {2, 3, 5});
  EQUAL(head_indices(dev, cat, order::sorted), {0, 4, 3});
  EQUAL(last_indices(dev, cat, order::sorted), {2, 5, 3});
  EQUAL(WRITES(3, head_indices(dev, cat, out, order::sorted)), {0, 4, 3});
  EQUAL(WRITES(3, last_indices(dev, cat, out, order::caller)), {2, 3, 5});
}

#define CONVERSION(name, Layout, arguments, ...)                                              \
  {                                                                                           \
    const auto [indices, layout] = typed<conversion<index_t, Layout>>(name arguments);        \
    EQUAL(indices, __VA_ARGS__);                                                              \
    EQUAL(typed<narrow>(name<int> arguments.indices), __VA_ARGS__);                           \
    Layout target;                                                                            \
    EQUAL(WRITES(name arguments.indices.size(), name(WITH_OUT arguments, target)), __VA_ARGS__); \
    HOLDS(layout.total() == 6 && target.length(2) == 2 && name arguments.layout.count() == 3); \
  }

static void conversions() {
  CONVERSION(pack_catted_indices, packed<>, (dev, lengths), {0, 4, 3, 1, 5, 2});
  CONVERSION(pack_catted_indices, packed<>, (dev, cat), {0, 4, 3, 1, 5, 2});
  CONVERSION(pack_padded_indices, packed<>, (dev, pad), {0, 6, 3, 1, 7, 2});
  CONVERSION(cat_packed_indices, catted<>, (dev, pack), {0, 3, 5, 2, 1, 4});
  CONVERSION(cat_padded_indices, catted<>, (dev, pad), {0, 1, 2, 3, 6, 7});
  CONVERSION(pad_catted_indices, padded<>, (dev, cat, 3), {0, 1, 2, 3, -1, -1, 4, 5, -1});
  CONVERSION(pad_packed_indices, padded<>, (dev, pack, 3), {0, 3, 5, 2, -1, -1, 1, 4, -1});
  padded<> target;
  EQUAL(pad_catted_indices(dev, cat, 3, align::back).indices, {0, 1, 2, -1, -1, 3, -1, 4, 5});
  EQUAL(pad_packed_indices(dev, pack, 3, align::back).indices, {0, 3, 5, -1, -1, 2, -1, 1, 4});
  EQUAL(WRITES(9, pad_catted_indices(dev, cat, 3, out, target, align::back)), {0, 1, 2, -1, -1, 3, -1, 4, 5});
  EQUAL(WRITES(9, pad_packed_indices(dev, pack, 3, out, target, align::back)), {0, 3, 5, -1, -1, 2, -1, 1, 4});
}

static void trees() {
  static_assert(std::is_same_v<tree_plan<>, tree_plan<index_t, memory::host>>);
  auto plan = typed<tree_plan<>>(tree_reduce_catted_indices(dev, lengths));
  HOLDS(plan.level_count() == 2 && plan.node_count() == 9 && tree_plan<>().level_count() == 0);
  EQUAL(typed<tensor_view<const index_t>>(plan.leaves()), {0, 1, 3, 5, 6, 7});
  EQUAL(plan.roots(), {4, 5, 8});
  const tree_plan<>::pairs top = plan.level(1);
  EQUAL(top.xs, {2, 6});
  EQUAL(top.ys, {3, 7});
  EQUAL(top.zs, {4, 8});
  const auto of_packed = typed<tree_plan<int>>(tree_reduce_packed_indices<int>(dev, pack));
  EQUAL(of_packed.leaves(), {0, 6, 5, 1, 7, 3});
  HOLDS(typed<tree_plan<>>(tree_reduce_padded_indices(dev, pad)).node_count() == 9);
  HOLDS(tree_reduce_packed_indices(dev, pack).node_count() + tree_reduce_padded_indices<int>(dev, pad).node_count() + tree_reduce_catted_indices<int>(dev, cat).node_count() == 27);
  tree_reduce_packed_indices(dev, pack, plan);
  EQUAL(plan.leaves(), {0, 6, 5, 1, 7, 3});
  tree_reduce_padded_indices(dev, pad, plan);
  EQUAL(plan.leaves(), {0, 1, 3, 5, -1, -1, 6, 7, -1});
  tree_reduce_catted_indices(dev, ints{3, 0}, plan);

  const longs digits{1, 2, 3};
  const auto pair = [](auto x, auto y, auto z) { z() = 10 * x() + y(); };
  const auto level = [](auto xs, auto ys, auto zs) {
    for (index_t i = 0; i < zs.size(); ++i) zs[i] = 10 * xs[i] + ys[i];
  };
  EQUAL(WRITES(2, tree_reduce(dev, plan, digits, out, pair)), {123, 0});
  EQUAL(WRITES(2, tree_reduce(dev, plan, digits, out, pair, 9)), {123, 9});
  EQUAL(WRITES(2, tree_reduce_levels(dev, plan, digits, out, level)), {123, 0});
  EQUAL(WRITES(2, tree_reduce_levels(dev, plan, digits, out, level, 9)), {123, 9});
}

}  // namespace program

int main() {
  program::sizes();
  program::masks();
  program::index_arrays();
  program::conversions();
  program::trees();
}
