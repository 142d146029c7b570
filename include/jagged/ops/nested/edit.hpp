// Edits of one level of a nested layout, which carry the levels below along. They move no token: the result is a nested
// layout over the same rows, whose leaves are spans, or stay paged. The forms with `out` rebuild it.
#pragma once

#include <jagged/ops/nested/detail/edit.hpp>

namespace jagged {

/// Sequence i of level 0 becomes sequence `indices[i]`, or is empty if that is `none`. Indices may repeat.
template <class Device, int Depth, class Leaves, class Indices = detail::braced_integers,
          detail::when<!detail::is_batch<Indices>> = 0>
void select_sequences(const Device& dev, const nested<Depth, Leaves>& layout, const Indices& indices,
                      nested<Depth, selection_of<Leaves>>& out) {
  using namespace detail;
  const level_list levels(dev, layout);
  const auto given = unwrap(dev, indices);
  const auto select = [&](const auto& planner, const layout_arrays& /*at*/, const auto& values) {
    const auto index = reader(detail::integers(values));
    check(planner, "indices", values.size(), valid_index<value_of<decltype(values)>>{index, levels.layout.count()});
    carry_down(dev, planner, levels, 0, {"indices", values.size(), given.bounds, true, nullptr},
               whole_sequence<bare<decltype(index)>>{index, {arrays_on(planner, levels[0]).offsets}}, out);
  };
  plan_edit(dev, levels.least_known(), select, given);
}

/// A nested layout over the same rows whose sequence i is sequence `indices[i]`, or is empty if that is `none`.
template <class Device, int Depth, class Leaves, class Indices = detail::braced_integers,
          detail::when<!detail::is_batch<Indices>> = 0>
[[nodiscard]] nested<Depth, selection_of<Leaves>> select_sequences(const Device& dev,
                                                                   const nested<Depth, Leaves>& layout,
                                                                   const Indices& indices) {
  nested<Depth, selection_of<Leaves>> out;
  select_sequences(dev, layout, indices, out);
  return out;
}

/// Selects sequences of a `level` above 0. `positions` is a catted batch with a sequence for each of the level before
/// it, which lists the positions, or `none`, of the sequences that it is to hold.
template <class Device, int Depth, class Leaves, class T>
void select_sequences(const Device& dev, const nested<Depth, Leaves>& layout,
                      const batch<catted<Device::space>, T, 1>& positions, nested<Depth, selection_of<Leaves>>& out,
                      int level = 1) {
  using namespace detail;
  require_within("level", level, 1, Depth - 1);
  const level_list levels(dev, layout);
  scratch<> ids;
  take_rows(dev, levels.layout.level(level - 1), positions, scratch_output(dev, ids));
  carry_ids(dev, levels, level, positions.layout(), ids.data(), true, out);
}

/// A nested layout over the same rows, in which each sequence of the level before `level` holds those of its own
/// sequences that `positions` lists for it.
template <class Device, int Depth, class Leaves, class T>
[[nodiscard]] nested<Depth, selection_of<Leaves>> select_sequences(const Device& dev,
                                                                   const nested<Depth, Leaves>& layout,
                                                                   const batch<catted<Device::space>, T, 1>& positions,
                                                                   int level = 1) {
  nested<Depth, selection_of<Leaves>> out;
  select_sequences(dev, layout, positions, out, level);
  return out;
}

/// Keeps items [begins[b], ends[b]) of each sequence b of `level`. Bounds work as in Python.
template <class Device, int Depth, class Leaves, class Begins = detail::braced_integers,
          class Ends = detail::braced_integers>
void slice_sequences(const Device& dev, const nested<Depth, Leaves>& layout, const Begins& begins, const Ends& ends,
                     nested<Depth, selection_of<Leaves>>& out, int level = 0) {
  using namespace detail;
  require_index("level", level, Depth);
  const level_list levels(dev, layout);
  const index_t count = levels[level].sizes.count;
  const auto lows = unwrap_bounds(dev, begins);
  const auto highs = unwrap_bounds(dev, ends);
  const auto cut = [&](const auto& planner, const layout_arrays& /*at*/, const auto& low, const auto& high) {
    require_size("begins", detail::integers(low).size(), count);
    require_size("ends", detail::integers(high).size(), count);
    using pick = bounded_sequence<value_of<decltype(low)>, value_of<decltype(high)>>;
    carry_down(dev, planner, levels, level,
               {"ends", count, highs.bounds.declared ? highs.bounds : lows.bounds, false, nullptr},
               pick{reader(low), reader(high), {arrays_on(planner, levels[level]).offsets}}, out);
  };
  plan_edit(dev, levels.least_known(), cut, lows, highs);
  whole_or_empty guard(out);
  copy_levels(dev, levels.layout, level, out);
  guard.done();
}

/// A nested layout over the same rows, with items [begins[b], ends[b]) of each sequence b of `level`.
template <class Device, int Depth, class Leaves, class Begins = detail::braced_integers,
          class Ends = detail::braced_integers>
[[nodiscard]] nested<Depth, selection_of<Leaves>> slice_sequences(const Device& dev,
                                                                  const nested<Depth, Leaves>& layout,
                                                                  const Begins& begins, const Ends& ends,
                                                                  int level = 0) {
  nested<Depth, selection_of<Leaves>> out;
  slice_sequences(dev, layout, begins, ends, out, level);
  return out;
}

/// Keeps the sequences of `level` whose entry of `mask` is not 0. A GPU does not know how many those are, so the level
/// keeps its count, with the surplus empty at the end.
template <class Device, int Depth, class Leaves, class Mask>
void filter_sequences(const Device& dev, const nested<Depth, Leaves>& layout, const Mask& mask,
                      nested<Depth, selection_of<Leaves>>& out, int level = 0) {
  using namespace detail;
  require_index("level", level, Depth);
  const level_list levels(dev, layout);
  const auto parents = level > 0 ? layout.level(level - 1) : equal_lengths(dev, 1, layout.count());
  with_kept_items(dev, parents, mask,
                  [&](const auto& kept, const index_t* ids) { carry_ids(dev, levels, level, kept, ids, false, out); });
}

/// A nested layout over the same rows, of the sequences of `level` whose entry of `mask` is not 0.
template <class Device, int Depth, class Leaves, class Mask>
[[nodiscard]] nested<Depth, selection_of<Leaves>> filter_sequences(const Device& dev,
                                                                   const nested<Depth, Leaves>& layout,
                                                                   const Mask& mask, int level = 0) {
  nested<Depth, selection_of<Leaves>> out;
  filter_sequences(dev, layout, mask, out, level);
  return out;
}

}  // namespace jagged
