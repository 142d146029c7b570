// Plans that reduce every sequence of a batch by a balanced binary tree, one batched call for each level.
//
// Number a sequence's 2n - 1 nodes as a heap, from 1 at the root. Node h < n combines nodes 2h and 2h + 1, and has
// depth bit_width(h) - 1. So the combines of a batch, by pair and then by sequence, are its tokens 1, 2, ... by step.
#pragma once

#include <jagged/ops/indices/detail/tree_plan.hpp>

namespace jagged {

/// Put token i in node `leaves()[i]`, run `node[zs] = f(node[xs], node[ys])` for each level in turn, and read the
/// results at `roots()`. Views of its arrays last until the plan goes or is rebuilt.
template <class Index = index_t, memory Space = memory::host>
class tree_plan {
  static_assert(std::is_signed_v<Index> && sizeof(Index) >= 4, "jagged: indices are int32 or int64");
  using index_view = tensor_view<const Index, 1, Space>;

 public:
  /// The nodes that one level combines.
  struct pairs {
    /// The left node of each pair.
    index_view xs;
    /// The right node of each pair.
    index_view ys;
    /// The node that gets each result.
    index_view zs;
  };

  /// The plan for no sequences. A plan moves but does not copy.
  tree_plan() = default;
  tree_plan(tree_plan&& other) noexcept { *this = std::move(other); }
  tree_plan& operator=(tree_plan&& other) noexcept {
    sizes_ = std::exchange(other.sizes_, {});
    memory_ = std::move(other.memory_);
    return *this;
  }

  /// The number of levels.
  index_t level_count() const { return sizes_.levels; }
  /// The number of nodes, leaves included.
  index_t node_count() const { return sizes_.nodes; }

  /// Level 0 is the deepest.
  pairs level(index_t k) const& {
    const index_t begin = sizes_.level_starts[detail::require_index("level", k, level_count())];
    const index_t size = sizes_.level_starts[k + 1] - begin;
    return {part(begin, size), part(sizes_.pairs() + begin, size), part(2 * sizes_.pairs() + begin, size)};
  }
  /// The node of each slot of the layout; `none` in padding.
  index_view leaves() const& { return part(3 * sizes_.pairs(), sizes_.slots); }
  /// The node with each sequence's result, in the caller's order; `none` for an empty sequence.
  index_view roots() const& { return part(3 * sizes_.pairs() + sizes_.slots, sizes_.sequences); }

  void level(index_t) const&& = delete;
  void leaves() const&& = delete;
  void roots() const&& = delete;

 private:
  friend detail::tree_builder;

  Index* entries() const { return reinterpret_cast<Index*>(memory_.data<detail::fault>() + 1); }
  index_view part(index_t begin, index_t size) const {
    return detail::array_view<Space, const Index>(sizes_.sequences > 0 ? entries() + begin : nullptr, size);
  }

  detail::tree_sizes sizes_;
  detail::allocation memory_;  // a GPU's fault, then xs, ys, zs, leaves and roots
};

/// The plan for a catted layout, or for its lengths. The form with `out` rebuilds that plan in its own memory.
template <class Device, class Source, class Index, detail::if_flat<Source> = 0>
void tree_reduce_catted_indices(const Device& dev, const Source& source, tree_plan<Index, Device::space>& out) {
  detail::plan_tree<detail::layout_kind::catted>(dev, source, out);
}

/// The plan that reduces each sequence of a catted layout, or of its lengths, by a balanced tree.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] tree_plan<Index, Device::space> tree_reduce_catted_indices(const Device& dev, const Source& source) {
  tree_plan<Index, Device::space> out;
  tree_reduce_catted_indices(dev, source, out);
  return out;
}

/// The plan for a packed layout.
template <class Device, class Source, class Index, detail::if_flat<Source> = 0>
void tree_reduce_packed_indices(const Device& dev, const Source& source, tree_plan<Index, Device::space>& out) {
  detail::plan_tree<detail::layout_kind::packed>(dev, source, out);
}

/// The plan that reduces each sequence of a packed layout by a balanced tree.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] tree_plan<Index, Device::space> tree_reduce_packed_indices(const Device& dev, const Source& source) {
  tree_plan<Index, Device::space> out;
  tree_reduce_packed_indices(dev, source, out);
  return out;
}

/// The plan for a padded layout.
template <class Device, class Source, class Index, detail::if_flat<Source> = 0>
void tree_reduce_padded_indices(const Device& dev, const Source& source, tree_plan<Index, Device::space>& out) {
  detail::plan_tree<detail::layout_kind::padded>(dev, source, out);
}

/// The plan that reduces each sequence of a padded layout by a balanced tree.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] tree_plan<Index, Device::space> tree_reduce_padded_indices(const Device& dev, const Source& source) {
  tree_plan<Index, Device::space> out;
  tree_reduce_padded_indices(dev, source, out);
  return out;
}

}  // namespace jagged
