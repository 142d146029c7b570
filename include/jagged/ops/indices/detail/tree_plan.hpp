// The work behind the calls in ops/indices/tree_plan.hpp.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/jobs/numbering.hpp>

namespace jagged {
template <class Index, memory Space>
class tree_plan;
}  // namespace jagged

namespace jagged::detail {

inline constexpr int max_tree_levels = 57;

/// Where heap node h, of depth `depth`, is stored among `nodes` that lie deepest level first.
JAGGED_HOST_DEVICE inline index_t node_place(index_t h, int depth, index_t nodes) {
  return max(nodes - ((index_t{2} << depth) - 1), 0) + h - (index_t{1} << depth);
}

struct node_count_at {
  length_at<> length;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return max(2 * length(b) - 1, 0); }
};

struct root_at {
  const index_t* first_nodes;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    return first_nodes[b + 1] > first_nodes[b] ? first_nodes[b + 1] - 1 : none;
  }
};

template <class Index>
struct write_combine {
  const index_t* first_nodes;
  Index* xs;
  Index* ys;
  Index* zs;
  index_t shift[max_tree_levels];  // by depth: from a token's place by step to its combine's place in the plan

  JAGGED_HOST_DEVICE void operator()(index_t place, index_t h, index_t b) const {
    if (h == 0) return;
    const int depth = bit_width(h) - 1;
    const index_t first = first_nodes[b];
    const index_t nodes = first_nodes[b + 1] - first;
    const index_t i = place + shift[depth];
    const index_t x = first + node_place(2 * h, depth + 1, nodes);
    xs[i] = static_cast<Index>(x);
    ys[i] = static_cast<Index>(x + 1);
    zs[i] = static_cast<Index>(first + node_place(h, depth, nodes));
  }
};

struct tree_sizes {
  index_t sequences = 0;
  index_t slots = 0;
  index_t nodes = 0;
  int levels = 0;
  index_t level_starts[max_tree_levels + 1] = {};

  index_t pairs() const { return level_starts[levels]; }
};

inline tree_sizes size_tree(const layout_state& layout) {
  const length_at<> length{host_arrays(layout, "a tree plan").offsets};
  // A sequence of n > 1 tokens fills each depth above its last, which has the rest of its n - 1 combines.
  index_t ending[max_tree_levels + 1] = {};
  index_t tokens[max_tree_levels + 1] = {};
  index_t trees = 0;
  tree_sizes sizes{layout.sizes.count, layout.sizes.slots()};
  for (index_t b = 0; b < layout.sizes.count; ++b) {
    const int levels = bit_width(max(length(b) - 1, 0));
    ++ending[levels];
    tokens[levels] += length(b);
    trees += length(b) > 0;
    sizes.levels = static_cast<int>(max(sizes.levels, levels));
  }
  index_t deeper = 0;
  for (int depth = sizes.levels - 1, level = 0; depth >= 0; --depth, ++level) {
    const index_t pairs = (deeper - ending[depth + 1]) * (index_t{1} << depth) + tokens[depth + 1];
    sizes.level_starts[level + 1] = sizes.level_starts[level] + pairs;
    deeper += ending[depth + 1];
  }
  sizes.nodes = 2 * sizes.pairs() + trees;
  return sizes;
}

struct tree_builder {
  template <class Device, class Index>
  static void build(const Device& dev, const layout_state& layout, tree_plan<Index, Device::space>& plan) {
    const tree_sizes sizes = size_tree(layout);
    require_fits<Index>("plan", sizes.nodes - 1);
    const index_t count = sizes.sequences;
    const index_t pairs = sizes.pairs();
    const index_t bytes =
        require_addressable("plan", (3 * pairs + sizes.slots + count) * size_of<Index> + size_of<fault>);
    const scratch<> first_nodes(dev, count + 1);
    if (plan.memory_.bytes() < bytes) {
      plan.memory_ = allocate(dev, bytes + (plan.memory_.bytes() > 0 ? bytes / 4 : 0), lifetime::result);
    }
    plan.sizes_ = {};
    Index* const data = plan.entries();
    scan(dev, count, node_count_at{{layout.arrays.offsets}}, writer(first_nodes.data()));
    for_each_index(dev, count, assign{root_at{first_nodes.data()}, write_at<Index>{data + 3 * pairs + sizes.slots, 1}});

    token_rows nodes = in_catted_order(layout, 0, 1);
    nodes.offsets = nodes.starts = first_nodes.data();
    write_numbers(dev, nodes, layout, array_view<Device::space>(data + 3 * pairs, sizes.slots), leaves_of_tree{});

    write_combine<Index> combine{first_nodes.data(), data, data + pairs, data + 2 * pairs, {}};
    for (int level = 0; level < sizes.levels; ++level) {
      const index_t before = sizes.nodes - pairs - sizes.level_starts[level + 1];  // first tokens and higher levels
      combine.shift[sizes.levels - 1 - level] = sizes.level_starts[level] - before;
    }
    for_each_by_step(dev, count, layout.arrays.offsets, layout.sizes.total, layout.sizes.max_length, combine);
    if constexpr (Device::space == memory::device) record_fault(dev, plan.memory_.template data<fault>());
    plan.sizes_ = sizes;
  }

  /// The number of combines. A plan that a GPU left unwritten fails here as its build did.
  template <class Device, class Plan>
  static index_t usable_pairs([[maybe_unused]] const Device& dev, const Plan& plan) {
    if constexpr (Device::space == memory::device) {
      if (plan.sizes_.sequences > 0) check(dev, "plan", 1, stored_fault{plan.memory_.template data<fault>()});
    }
    return plan.sizes_.pairs();
  }
};

template <layout_kind Kind, class Device, class Source, class Index>
void plan_tree(const Device& dev, const Source& source, tree_plan<Index, Device::space>& plan) {
  if constexpr (is_layout<Source>) {
    static_assert(Source::kind == Kind, "jagged: the source is not the layout that this function's name says");
    tree_builder::build(dev, layout_input(dev, source), plan);
  } else {
    static_assert(Kind == layout_kind::catted, "jagged: the source must be the layout that this function's name says");
    catted<Device::space> layout;
    build_catted(dev, "lengths", source, into(layout, lifetime::scratch));
    tree_builder::build(dev, state_of(layout), plan);
  }
}

}  // namespace jagged::detail
