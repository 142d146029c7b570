// Nested layouts against a tree, with host and declared levels.
#include <sstream>

#include "../support/random_layouts.hpp"
#include "../support/trees.hpp"

namespace {

constexpr int depth = 3;
using three_levels = jagged::nested<depth, jagged::catted<space>>;

/// The layout of a tree whose tokens count up from `first`. A level with a capacity adds empty sequences to the next.
three_levels layout_of(const device& dev, dice& roll, const tree& root, i64 first = 0, bool exact = false) {
  i64 count = len(root.items);
  const auto level = [&](int k) {
    ints lengths = model::lengths_at(root, k);
    lengths.resize(static_cast<std::size_t>(count));
    const auto on_device = upload(dev, lengths);
    const auto build = [&](const auto& source) { return jagged::catted_from_lengths(dev, source); };
    auto result = k + 1 == depth && first > 0 ? jagged::catted_from_offsets(dev, model::offsets(lengths, first))
                  : exact || roll(3) > 0      ? from_any_source(dev, roll, lengths, lengths, build)
                                              : build(jagged::with_capacity(on_device, model::sum(lengths) + 2, 30));
    count = result.total();
    return result;
  };
  const auto outer = level(0);
  const auto middle = level(1);
  return jagged::nest(dev, outer, middle, level(2));
}

/// The tree of a layout's rows.
template <int Depth, class Leaves>
tree tree_of(const device& dev, const jagged::nested<Depth, Leaves>& layout) {
  tree root;
  model::grow(root, -1, ints(1, layout.count()));
  ints lengths;
  for (int k = 0; k < Depth; ++k) {
    lengths =
        fetch(dev, k + 1 < Depth ? jagged::lengths_of(dev, layout.level(k)) : jagged::lengths_of(dev, layout.leaves()));
    model::grow(root, k, lengths);
    REQUIRE(model::sum(lengths) == model::sum(model::lengths_at(root, k)));  // any surplus is empty
  }
  model::set_tokens(
      root, Depth, fetch(dev, jagged::gather_indices(dev, layout.leaves(), jagged::catted_from_lengths(dev, lengths))));
  return root;
}

template <class Layout>
void require_tree(const device& dev, const Layout& layout, const tree& want) {
  REQUIRE(model::text_of(tree_of(dev, layout)) == model::text_of(want));
}

template <class Batch>
void require_values(const device& dev, const Batch& batch, const tree& want) {
  tree got = tree_of(dev, batch.layout());
  const ints values = fetch(dev, batch.values());
  for (tree* node : model::nodes_at(got, depth)) node->token = nth(values, node->token);
  REQUIRE(model::text_of(got) == model::text_of(want));
}

/// Values in which each row holds its number.
auto row_numbers(const device& dev, const tree& root, i64 first = 0) {
  return upload(dev, model::iota(first + len(model::tokens_of(root)) + 2));
}

template <class Layout>
i64 count_at(const Layout& layout, int level) {
  return level + 1 < depth ? layout.level(level).count() : layout.leaves().count();
}

/// One edit of a random kind and level, of the layout and of the model. `out` may be `layout`.
template <class Layout, class Out>
void edit_both(const device& dev, dice& roll, const Layout& layout, tree& root, Out& out) {
  const int level = static_cast<int>(roll(depth));
  const i64 kind = roll(3);
  CAPTURE(level, kind);
  if (kind == 0) {
    ints lengths, positions;
    for (tree* parent : model::nodes_at(root, level - 1)) {
      const std::vector<tree> old = std::exchange(parent->items, {});
      lengths.push_back(roll(len(old) + 2));
      for (i64 i = 0; i < lengths.back(); ++i) {
        positions.push_back(roll(len(old) + 1) - 1);
        parent->items.push_back(positions.back() < 0 ? tree{} : nth(old, positions.back()));
      }
    }
    const auto on_device = upload(dev, positions);
    if (level > 0) {
      lengths.resize(static_cast<std::size_t>(count_at(layout, level - 1)));
      jagged::select_sequences(dev, layout, jagged::catted_from_lengths(dev, lengths).over(on_device), out, level);
    } else if (roll(2) == 0) {
      jagged::select_sequences(dev, layout, positions, out);
    } else {
      jagged::select_sequences(dev, layout, on_device, out);
    }
  } else if (kind == 1) {
    ints begins = filled(count_at(layout, level)), ends = begins;
    i64 b = 0;
    for (tree* node : model::nodes_at(root, level)) {
      const std::vector<tree> old = std::exchange(node->items, {});
      nth(begins, b) = roll(5) - 2;
      nth(ends, b) = roll(2) == 0 ? INT64_MAX : roll(7) - 2;
      for (const i64 i : model::sliced(model::iota(len(old)), nth(begins, b), nth(ends, b)))
        node->items.push_back(nth(old, i));
      ++b;
    }
    roll(2) == 0 ? jagged::slice_sequences(dev, layout, begins, ends, out, level)
                 : jagged::slice_sequences(dev, layout, upload(dev, begins), ends, out, level);
  } else {
    ints mask = filled<i64>(count_at(layout, level), 1);
    i64 b = 0;
    for (tree* parent : model::nodes_at(root, level - 1)) {
      for (const tree& item : std::exchange(parent->items, {})) {
        if ((nth(mask, b++) = roll(3)) != 0) parent->items.push_back(item);
      }
    }
    if (level == 0 && !on_cpu) root.items.resize(mask.size());
    jagged::filter_sequences(dev, layout, upload(dev, mask), out, level);
  }
  require_tree(dev, out, root);
}

}  // namespace

TEST_CASE("levels merge, and give each token's ids, as the model's do") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const i64 first = roll.pick({0, 0, 3});
    tree root = model::random_tree(roll, depth, first);
    const three_levels layout = layout_of(dev, roll, root, first);
    require_tree(dev, layout, root);
    const int level = static_cast<int>(roll(depth));
    ints ids;
    i64 b = 0;
    for (const tree* node : model::nodes_at(root, level)) ids.insert(ids.end(), model::tokens_of(*node).size(), b++);
    require_equal(fetch(dev, jagged::row_ids(dev, layout, level)), model::fitted(ids, layout.total(), false));

    for (tree* node : model::nodes_at(root, level % 2)) {
      for (const tree& item : std::exchange(node->items, {}))
        node->items.insert(node->items.end(), item.items.begin(), item.items.end());
    }
    const auto merged = jagged::merge_levels(dev, layout, level % 2);
    require_tree(dev, merged, root);
    nested flat;
    for (const tree& node : root.items) flat.push_back(model::tokens_of(node));
    const auto same_lengths = jagged::catted_from_lengths(dev, model::lengths_of(flat));
    require_equal(fetch(dev, jagged::gather_indices(dev, jagged::merge_levels(dev, merged), same_lengths)),
                  model::flattened(flat));
  });
}

TEST_CASE("edits of any level match the model, also of one another") {
  for_seeds(420, [](const device& dev, dice& roll) {
    const i64 first = roll.pick({0, 0, 3});
    tree root = model::random_tree(roll, depth, first);
    const auto values = row_numbers(dev, root, first);
    jagged::nested<depth, jagged::spans<space>> out;
    edit_both(dev, roll, layout_of(dev, roll, root, first), root, out);
    // A GPU's bounds multiply with each edit that may repeat a sequence.
    if (out.total() + out.leaves().count() < 2000) edit_both(dev, roll, out, root, out);
    if (out.total() > 100'000) return;
    require_values(dev, jagged::to_catted(dev, out.over(values)), root);
    std::ostringstream text;
    text << jagged::to_host(dev, out.over(values));
    if (len(model::tokens_of(root)) + len(model::nodes_at(root, 2)) < 200) REQUIRE(text.str() == model::text_of(root));
  });
}

TEST_CASE("the leaves of a nested layout may be paged") {
  for_seeds(70, [](const device& dev, dice& roll) {
    tree root = model::random_tree(roll, depth);
    const three_levels upper = layout_of(dev, roll, root, 0, true);
    const auto p = random_paged(dev, roll, model::lengths_at(root, 2), true);
    model::set_tokens(root, depth, model::flattened(p.rows));
    auto layout = jagged::nest(dev, upper.level(0), upper.level(1), p.layout);
    edit_both(dev, roll, layout, root, layout);
    const auto values = upload(dev, model::iota(p.row_count));
    const i64 size = p.layout.page_size();
    require_values(dev, jagged::to_catted(dev, layout.over(jagged::reshape(values.view(), {p.row_count / size, size}))),
                   root);
  });
}

TEST_CASE("joins at any level match the model") {
  for_seeds(175, [](const device& dev, dice& roll) {
    const int level = static_cast<int>(roll(depth + 1));
    CAPTURE(level);
    tree part = model::random_tree(roll, depth);
    tree want = part;
    const auto parents = model::nodes_at(want, level - 1);
    for (tree* parent : parents) parent->items.clear();
    std::vector<jagged::nested_batch<three_levels, i64>> parts;
    for (i64 n = 1 + roll(3); n > 0; --n) {
      level == 0 ? void(part = model::random_tree(roll, depth, n)) : model::redraw(roll, part, level - 1, depth, n);
      const auto values = row_numbers(dev, part, n);
      parts.push_back(jagged::to_catted(dev, layout_of(dev, roll, part, n, level > 1).over(values)));
      i64 b = 0;
      for (const tree* own : model::nodes_at(part, level - 1)) {
        std::vector<tree>& items = nth(parents, b++)->items;
        items.insert(items.end(), own->items.begin(), own->items.end());
      }
    }
    require_values(dev, jagged::join_batches(dev, parts, level), want);
    jagged::join_batches(dev, parts, parts.back(), level);
    require_values(dev, parts.back(), want);
  });
}

TEST_CASE("padding to a dense array and back matches the model") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const tree root = model::random_tree(roll, depth);
    const three_levels layout = layout_of(dev, roll, root);
    const auto values = row_numbers(dev, root);
    const auto cut = roll.pick({jagged::truncation::never, jagged::truncation::front, jagged::truncation::back});
    const bool whole = cut == jagged::truncation::never;
    ints widths, want;
    for (int k = 0; k < depth; ++k)
      widths.push_back(whole ? model::longest(model::lengths_at(root, k)) + roll(2) : roll(5));
    for (const tree& node : root.items) model::pad(node, widths, 0, cut == jagged::truncation::front, -7, want);
    const auto dense = jagged::to_padded(dev, layout.over(values), {widths[0], widths[1], widths[2]}, -7, cut);
    require_equal(fetch(dev, dense.values()), want);
    if (!whole) return;
    ints back = model::tokens_of(root);
    back.resize(back.size() + 2, poison);
    guarded out(dev, len(back));
    jagged::copy(dev, dense.values(), layout.over(out.out()));
    require_equal(out.read(), back);
  });
}

TEST_CASE("equal sequences are grouped as in the model, in small groups and large") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const i64 most = roll.pick({3, 16, 17, 200});
    nested leaves, groups;
    ints sizes = filled(roll(6)), distinct;
    for (i64& size : sizes) {
      size = roll(most + 1);
      const i64 before = len(groups);
      for (i64 i = 0; i < size; ++i) {
        leaves.push_back(filled(roll(4)));
        for (i64& token : leaves.back()) token = roll(3) << 40;
        i64 g = before;
        while (g < len(groups) && nth(leaves, nth(groups, g)[0]) != leaves.back()) ++g;
        if (g == len(groups)) groups.emplace_back();
        nth(groups, g).push_back(len(leaves) - 1);
      }
      distinct.push_back(len(groups) - before);
    }
    const auto on_device = upload(dev, sizes);
    const auto outer = roll(2) == 0
                           ? jagged::catted_from_lengths(dev, sizes)
                           : jagged::catted_from_lengths(dev, jagged::with_capacity(on_device, len(leaves) + 3, most));
    leaves.resize(static_cast<std::size_t>(outer.total()));
    const auto tokens = jagged::to_catted(dev, leaves);
    const auto equal =
        jagged::group_equal_sequences(dev, jagged::nest(dev, outer, tokens.layout()).over(tokens.values()));
    require_equal(fetch(dev, jagged::lengths_of(dev, equal.layout)), distinct);
    if (!on_cpu) groups.resize(leaves.size());
    require_equal(fetch(dev, jagged::lengths_of(dev, equal.groups)), model::lengths_of(groups));
    const ints members = model::flattened(groups);
    require_equal(model::fitted(fetch(dev, equal.groups.sorted_indices), len(members), false), members);
  });
}

TEST_CASE("bad levels are refused") {
  on_each_device([](const device& dev) {
    const auto outer = jagged::catted_from_lengths(dev, {2, 1});
    const auto inner = jagged::catted_from_lengths(dev, {1, 0, 2});
    const auto layout = jagged::nest(dev, outer, inner);
    require_error(dev, "levels[1] has 2 sequences, but the level above it has 3 items",
                  [&] { (void)jagged::nest(dev, outer, outer); });
    require_error(dev, "levels[0] starts at 1", [&] {
      (void)jagged::nest(dev, jagged::catted_from_offsets(dev, {1, 4}), inner);
    });
    const auto two = upload(dev, {1, 1});
    require_error(dev, "levels[1] has 3 sequences, but the level above it has 2 items", [&] {
      (void)jagged::nest(dev, jagged::catted_from_lengths(dev, jagged::with_capacity(two, 3)), inner);
    });
    require_error(dev, "level is 2", [&] { (void)layout.level(2); });
    require_error(dev, "level is 1", [&] { (void)jagged::merge_levels(dev, layout, 1); });
    require_error(dev, "level is -1", [&] { (void)jagged::row_ids(dev, layout, -1); });
    require_error(dev, "indices[0] is 2", [&] { (void)jagged::select_sequences(dev, layout, {2}); });
    require_error(dev, "positions[1] is 1", [&] {
      (void)jagged::select_sequences(dev, layout, jagged::catted_from_lengths(dev, {1, 1}).over(two));
    });
    require_error(dev, "begins has size 2, but 3", [&] {
      (void)jagged::slice_sequences(dev, layout, {0, 0}, {1, 1}, 1);
    });
    require_error(dev, "mask has size 2, but 3", [&] { (void)jagged::filter_sequences(dev, layout, two, 1); });
    const auto values = upload(dev, {1, 2, 3});
    guarded dense(dev, 4);
    require_error(dev, "lengths[2] is 2", [&] {
      jagged::copy(dev, layout.over(values), jagged::reshape(dense.out(), {2, 2, 1}));
    });
    REQUIRE(dense.untouched());
    const auto other = jagged::nest(dev, jagged::catted_from_lengths(dev, {1, 2}), inner);
    require_error(dev, "parts",
                  [&] { (void)jagged::join_batches(dev, std::tuple(layout.over(values), other.over(values)), 2); });
  });
}
