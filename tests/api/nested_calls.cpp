// Every form, default and result type of version 0.2's nested layouts.
#include <jagged/jagged.hpp>

#include <sstream>

#include "checks.hpp"

namespace program {
using namespace jagged;

const cpu dev;
const ints x{1, 2, 3, 1, 2};
using picked = nested<2, spans<>>;
using owned = nested_batch<nested<2>, int>;

static nested<2> two_levels() {
  return typed<nested<2, catted<memory::host>>>(
      nest(dev, catted_from_lengths(dev, {2, 1}), catted_from_lengths(dev, {2, 1, 2})));
}

template <class Batch>
std::string text_of(const Batch& sequences) {
  std::ostringstream text;
  text << sequences;
  return text.str();
}

static void members() {
  const nested<2> tree = two_levels();
  static_assert(std::is_same_v<picked::leaves_type, spans<>> && picked::space == memory::host && picked::depth() == 2);
  HOLDS(nested<2>().count() == 0 && typed<index_t>(tree.count()) == 2 && typed<index_t>(tree.total()) == 5);
  HOLDS(typed<catted<>>(tree.level(0)).total() == 3 && typed<catted<>>(two_levels().level(1)).total() == 5);
  HOLDS(typed<catted<>>(tree.leaves()).count() == 3 && typed<catted<>>(two_levels().leaves()).count() == 3);
  using viewed = nested_batch<nested<2>, const int, 1>;
  static_assert(std::is_same_v<viewed::element_type, const int> && std::is_same_v<viewed::layout_type, nested<2>>);
  const viewed words = typed<viewed>(tree.over(x));
  HOLDS(typed<index_t>(words.size()) == 2 && typed<nested<2>>(words.layout()).total() == 5);
  EQUAL(typed<tensor_view<const int>>(words.values()), {1, 2, 3, 1, 2});
  const batch<catted<>, const int, 1> leaves = words.leaves();
  HOLDS(leaves[1][0] == 3 && leaves.fill() == 0 && tree.over(x, 9).leaves().fill() == 9);
}

static void levels() {
  const nested<2> tree = two_levels();
  const nested<3> deep = nest(dev, catted_from_lengths(dev, {2}), tree.level(0), tree.level(1));
  EQUAL(offsets_of(dev, typed<catted<>>(merge_levels(dev, tree))), {0, 3, 5});
  HOLDS(text_of(typed<nested<2>>(merge_levels(dev, deep)).over(x)) == "[[[1, 2], [3], [1, 2]]]");
  HOLDS(text_of(merge_levels(dev, deep, 1).over(x)) == "[[[1, 2, 3], [1, 2]]]");
  nested<2> merged;
  merge_levels(dev, deep, merged);
  EQUAL(merged.leaves().offsets(), {0, 2, 3, 5});
  merge_levels(dev, deep, merged, 1);
  EQUAL(merged.leaves().offsets(), {0, 3, 5});
  catted<> flat;
  merge_levels(dev, tree, flat);
  EQUAL(flat.offsets(), {0, 3, 5});
  REFUSED(nest(dev, tree.level(1), tree.level(0)));

  EQUAL(typed<buffer<index_t>>(row_ids(dev, tree)), {0, 0, 0, 1, 1});
  EQUAL(typed<buffer<std::int32_t>>(row_ids<std::int32_t>(dev, tree, 1)), {0, 0, 1, 2, 2});
  EQUAL(WRITES(5, row_ids(dev, tree, out)), {0, 0, 0, 1, 1});
  EQUAL(WRITES(5, row_ids(dev, tree, out, 1)), {0, 0, 1, 2, 2});
}

static void edits() {
  const nested<2> tree = two_levels();
  const auto is = [](const auto& layout, const char* want) { return text_of(typed<picked>(layout).over(x)) == want; };
  picked out;
  HOLDS(is(select_sequences(dev, tree, {1, none}), "[[[1, 2]], []]"));
  select_sequences(dev, tree, {1}, out);
  HOLDS(is(out, "[[[1, 2]]]"));

  const ints places{1, 0};
  const auto positions = catted_from_lengths(dev, {2, 0}).over(places);
  HOLDS(is(select_sequences(dev, tree, positions), "[[[3], [1, 2]], []]"));
  HOLDS(is(select_sequences(dev, tree, positions, 1), "[[[3], [1, 2]], []]"));
  select_sequences(dev, tree, positions, out);
  HOLDS(is(out, "[[[3], [1, 2]], []]"));
  REFUSED(select_sequences(dev, tree, positions, out, 2), 0);

  HOLDS(is(slice_sequences(dev, tree, {1, 0}, {2, 0}), "[[[3]], []]"));
  HOLDS(is(slice_sequences(dev, tree, {1, 0, -1}, {2, 1, 2}, 1), "[[[2], [3]], [[2]]]"));
  slice_sequences(dev, tree, {1, 0}, {2, 0}, out);
  HOLDS(is(out, "[[[3]], []]"));
  slice_sequences(dev, tree, {1, 0, -1}, {2, 1, 2}, out, 1);
  HOLDS(is(out, "[[[2], [3]], [[2]]]"));

  HOLDS(is(filter_sequences(dev, tree, ints{0, 1}), "[[[1, 2]]]"));
  filter_sequences(dev, tree, ints{0, 1}, out);
  HOLDS(is(out, "[[[1, 2]]]"));
  filter_sequences(dev, tree, ints{0, 1, 0}, out, 1);
  HOLDS(is(out, "[[[3]], []]"));

  const auto in_pages = nest(dev, catted_from_lengths(dev, {1}), paged_from_offsets(dev, {0, 1}, {1}, {2}, 2));
  EQUAL(last_indices(dev, typed<nested<2, paged<>>>(select_sequences(dev, in_pages, {0, 0})).leaves()), {3, 3});
}

static void values() {
  const nested<2> tree = two_levels();
  const auto words = tree.over(x);
  const char* const all = "[[[1, 2], [3]], [[1, 2]]]";
  HOLDS(text_of(typed<owned>(to_catted(dev, words))) == all);
  HOLDS(text_of(typed<owned>(to_host(dev, typed<owned>(to_device(dev, words))))) == all);
  owned out;
  to_catted(dev, words, out);
  HOLDS(text_of(out) == all);

  const std::vector<decltype(tree.over(x))> parts{words, words};
  HOLDS(typed<owned>(join_batches(dev, parts)).size() == 4);
  join_batches(dev, parts, out);
  EQUAL(out.values(), {1, 2, 3, 1, 2, 1, 2, 3, 1, 2});
  join_batches(dev, parts, out, 2);
  HOLDS(text_of(out) == "[[[1, 2, 1, 2], [3, 3]], [[1, 2, 1, 2]]]");

  using cube = owned_batch<padded<>, int, 2>;
  const auto cells_of = [](const cube& b) { return to_host(dev, typed<tensor_view<int, 3>>(b.values())); };
  EQUAL(cells_of(typed<cube>(to_padded(dev, tree.over(x, 9)))), {1, 2, 3, 9, 1, 2, 9, 9});
  EQUAL(cells_of(typed<cube>(to_padded(dev, words, {none, 2}))), {1, 2, 3, 0, 1, 2, 0, 0});
  EQUAL(cells_of(to_padded(dev, words, {2, 1}, 9, truncation::back)), {1, 3, 1, 9});
  REFUSED(to_padded(dev, words, {2, 1}));

  ints cells(8, 77), back(5, 77);
  copy(dev, words, view(cells.data(), 2, 2, 2));
  EQUAL(cells, {1, 2, 3, 0, 1, 2, 0, 0});
  copy(dev, view(cells.data(), 2, 2, 2), tree.over(back));
  EQUAL(back, {1, 2, 3, 1, 2});
  REFUSED(copy(dev, words, view(cells.data(), 2, 2, 1)), 0);
  copy(dev, words, view(cells.data(), 2, 2, 1), truncation::front);
  EQUAL(view(cells.data(), 4), {2, 3, 2, 0});

  equal_sequences<> equal = typed<equal_sequences<memory::host>>(group_equal_sequences(dev, words));
  EQUAL(typed<catted<>>(equal.layout).offsets(), {0, 2, 3});
  group_equal_sequences(dev, nest(dev, catted_from_lengths(dev, {3}), tree.leaves()).over(x), equal);
  EQUAL(typed<grouping<>>(equal.groups).sorted_indices, {0, 2, 1});
}

}  // namespace program

int main() {
  program::members();
  program::levels();
  program::edits();
  program::values();
}
