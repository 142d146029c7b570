// The model of nested sequences: a tree, whose tokens are numbers. It shares no code with the library.
#pragma once

#include <string>

#include "model.hpp"

struct tree {
  std::vector<tree> items;
  i64 token = -1;

  bool operator==(const tree& other) const { return token == other.token && items == other.items; }
};

namespace model {

/// The sequences of `level`, in order. Level -1 is the root alone, and the level below the leaves is the tokens.
template <class Tree>
std::vector<Tree*> nodes_at(Tree& root, int level) {
  if (level < 0) return {&root};
  std::vector<Tree*> out;
  for (Tree* parent : nodes_at(root, level - 1)) {
    for (Tree& item : parent->items) out.push_back(&item);
  }
  return out;
}

inline ints lengths_at(const tree& root, int level) {
  ints out;
  for (const tree* node : nodes_at(root, level)) out.push_back(len(node->items));
  return out;
}

inline ints tokens_of(const tree& node) {
  if (node.token >= 0) return {node.token};
  nested parts;
  for (const tree& item : node.items) parts.push_back(tokens_of(item));
  return flattened(parts);
}

/// Gives the sequences of `level` so many items each. Lengths beyond those sequences are not read.
inline void grow(tree& root, int level, const ints& lengths) {
  i64 b = 0;
  for (tree* node : nodes_at(root, level)) node->items.resize(static_cast<std::size_t>(nth(lengths, b++)));
}

inline void set_tokens(tree& root, int depth, const ints& tokens) {
  i64 i = 0;
  for (tree* node : nodes_at(root, depth)) node->token = nth(tokens, i++);
}

/// Draws the lengths of the levels from `level` down. The tokens then count up from `first`.
inline void redraw(dice& roll, tree& root, int level, int depth, i64 first) {
  for (int k = level; k < depth; ++k) {
    const i64 bound = roll.pick({1, 2, 4, 4, 7});
    ints lengths = filled(len(nodes_at(root, k)));
    for (i64& n : lengths) n = roll(40) == 0 ? roll(30) : roll(bound);
    for (tree* node : nodes_at(root, k)) node->items.clear();
    grow(root, k, lengths);
  }
  set_tokens(root, depth, iota(len(nodes_at(root, depth)), first));
}

inline tree random_tree(dice& roll, int depth, i64 first = 0) {
  tree root;
  grow(root, -1, {roll(9)});
  redraw(roll, root, 0, depth, first);
  return root;
}

inline std::string text_of(const tree& node) {
  if (node.token >= 0) return std::to_string(node.token);
  std::string out = "[";
  for (const tree& item : node.items) out += (out.size() > 1 ? ", " : "") + text_of(item);
  return out + "]";
}

/// Appends the cells of `node`, which has `widths[level]` of them along its own axis.
inline void pad(const tree& node, const ints& widths, i64 level, bool keeps_last, i64 fill, ints& out) {
  if (level == len(widths)) return out.push_back(node.token < 0 ? fill : node.token);
  const i64 skipped = keeps_last ? std::max<i64>(len(node.items) - nth(widths, level), 0) : 0;
  for (i64 i = skipped; i < skipped + nth(widths, level); ++i)
    pad(i < len(node.items) ? nth(node.items, i) : tree{}, widths, level + 1, keeps_last, fill, out);
}

}  // namespace model
