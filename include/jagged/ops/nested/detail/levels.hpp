// The levels of a nested layout as operations read them, and the work behind ops/nested/levels.hpp.
#pragma once

#include <jagged/layout/nested.hpp>
#include <jagged/ops/edit/detail/select.hpp>

namespace jagged::detail {

/// The states of a nested layout's levels. It holds them, so an output may be the same object.
template <int Depth, class Leaves>
class level_list {
 public:
  template <class Device>
  level_list(const Device& dev, nested<Depth, Leaves> given) : layout(std::move(given)) {
    for (int k = 0; k + 1 < Depth; ++k) states_[k] = &layout_input(dev, layout.level(k));
    states_[Depth - 1] = &layout_input(dev, layout.leaves());
  }
  const layout_state& operator[](int k) const { return *states_[k]; }

  /// For `plan_edit`: a level that the host does not know, if there is one.
  const layout_state& least_known() const {
    for (const layout_state* state : states_) {
      if (!state->known_on_host()) return *state;
    }
    return *states_[0];
  }

  const nested<Depth, Leaves> layout;

 private:
  const layout_state* states_[Depth] = {};
};

template <class Planner>
const layout_arrays& arrays_on(const Planner& /*planner*/, const layout_state& state) {
  return Planner::space == memory::host ? state.on_host : state.arrays;
}

/// A functor for `check`, of what only a GPU knows: a level starts at 0, and the sequences below it that its capacity
/// leaves over are empty.
struct levels_meet {
  const index_t* upper_starts;
  index_t upper_count;
  const index_t* lower_offsets;
  index_t lower_count;
  index_t upper_level;

  JAGGED_HOST_DEVICE fault operator()(index_t /*i*/) const {
    if (upper_starts[0] != 0) return {fault_kind::level_starts_late, upper_level, upper_starts[0], 0};
    const index_t items = upper_starts[upper_count];
    if (lower_offsets[items] == lower_offsets[lower_count]) return {};
    return {fault_kind::level_differs, upper_level + 1, lower_count, items};
  }
};

template <class Device, int Depth, class Leaves>
void require_levels_meet(const Device& dev, const level_list<Depth, Leaves>& levels) {
  for (int k = 0; k + 1 < Depth; ++k) {
    const layout_sizes& upper = levels[k].sizes;
    const index_t below = levels[k + 1].sizes.count;
    if (upper.first_row != 0) fail("levels", {fault_kind::level_starts_late, k, upper.first_row, 0});
    if (upper.total != below) fail("levels", {fault_kind::level_differs, k + 1, below, upper.total});
    if (!upper.exact_total || upper.has_starts)
      check(dev, "levels", 1,
            levels_meet{levels[k].arrays.starts, upper.count, levels[k + 1].arrays.offsets, below, k});
  }
}

/// A chain of levels, read from the first to the last.
template <int Depth>
struct merged_length {
  const index_t* offsets[Depth];
  int levels;

  JAGGED_HOST_DEVICE index_t start(index_t b, int through) const {
    for (int k = 0; k < through; ++k) b = offsets[k][b];
    return b;
  }
  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return start(b + 1, levels) - start(b, levels); }
};

template <int Depth>
struct merged_start {
  merged_length<Depth> chain;
  const index_t* starts;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return starts[chain.start(b, chain.levels - 1)]; }
};

/// Builds the catted layout that levels `first` to `last` make together. It keeps the rows of a catted last one.
template <class Device, int Depth, class Leaves, class Target>
void build_merged(const Device& dev, const level_list<Depth, Leaves>& levels, int first, int last,
                  const Target& target) {
  plan_edit(dev, levels.least_known(), [&](const auto& planner, const layout_arrays& /*at*/) {
    merged_length<Depth> chain{{}, last - first + 1};
    index_t longest = 1;
    for (int k = first; k <= last; ++k) {
      chain.offsets[k - first] = arrays_on(planner, levels[k]).offsets;
      longest = saturating_product(longest, levels[k].sizes.max_length);
    }
    const layout_sizes& inner = levels[last].sizes;
    const index_t count = levels[first].sizes.count;
    const length_bounds capacity = inner.exact_total ? length_bounds{} : length_bounds{true, false, inner.total};
    auto source = lengths_by("levels", count, chain, bounds_on(planner, capacity, inner.total, longest));
    source.bounds.exact_total = source.bounds.declared && inner.exact_total;
    layout_sizes sizes = size_up(planner, layout_kind::catted, source);
    if (inner.traits().abutting) {
      sizes.first_row = inner.first_row;
      sizes.rows = inner.rows;
      sizes.has_starts = inner.has_starts;
    }
    build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
      for_each_index(planner, sizes.has_starts ? count + 1 : 0,
                     assign{merged_start<Depth>{chain, arrays_on(planner, levels[last]).starts}, writer(a.starts)});
    });
  });
}

/// Level k of a result, if that is catted.
template <int Depth, memory Space>
catted<Space>& level_to_build(nested<Depth, catted<Space>>& out, int k) {
  return k + 1 < Depth ? access::upper(out)[to_size(k)] : access::leaves(out);
}

template <memory Space>
catted<Space>& level_to_build(catted<Space>& out, int /*k*/) {
  return out;
}

/// Empties a result whose levels were not all built, since they might not meet.
template <class Out>
class whole_or_empty {
 public:
  explicit whole_or_empty(Out& out) : out_(&out) {}
  whole_or_empty(const whole_or_empty&) = delete;
  whole_or_empty& operator=(const whole_or_empty&) = delete;
  ~whole_or_empty() {
    if (out_ != nullptr) *out_ = {};
  }
  void done() { out_ = nullptr; }

 private:
  Out* out_;
};

/// Copies the first `count` levels. Sharing them would make their owner's next rebuild allocate.
template <class Device, class Layout, class Out>
void copy_levels(const Device& dev, const Layout& from, int count, Out& out) {
  for (int k = 0; k < count; ++k) build_catted(dev, "levels", from.level(k), into(access::upper(out)[to_size(k)]));
}

template <int Depth, memory Space>
using merged_levels = std::conditional_t<Depth == 2, catted<Space>, nested<Depth - 1, catted<Space>>>;

}  // namespace jagged::detail
