// The work behind the calls in ops/nested/edit.hpp.
#pragma once

#include <jagged/ops/edit/filter.hpp>
#include <jagged/ops/indices/take.hpp>
#include <jagged/ops/nested/detail/levels.hpp>

namespace jagged::detail {

/// Lists the items of the picked sequences: the numbers of the next level's sequences.
template <class Pick>
struct list_items {
  Pick pick;
  const index_t* parent_offsets;
  const index_t* offsets;
  index_t* items;

  JAGGED_HOST_DEVICE void operator()(index_t i, index_t begin, index_t end) const {
    if (begin == end) return;
    const token_range range = pick(i);
    const index_t first = parent_offsets[range.sequence] + range.first;
    for (index_t t = begin; t < end; ++t) items[offsets[i] + t] = first + t;
  }
};

/// Builds level k of `out`, whose sequence i is `pick(i)` of that level, and then those below from what it holds.
template <class Device, class Planner, int Depth, class Leaves, class Pick, class Out>
void carry_down(const Device& dev, const Planner& planner, const level_list<Depth, Leaves>& levels, int k,
                selection_request request, const Pick& pick, Out& out) {
  const layout_sizes& sizes = levels[k].sizes;
  const layout_arrays& at = arrays_on(planner, levels[k]);
  const index_t most = saturating_product(request.count, sizes.max_length);
  request.bounds =
      bounds_on(planner, request.bounds, request.may_repeat ? most : min(most, sizes.total), sizes.max_length);
  if (k + 1 == Depth) return build_selection(dev, planner, sizes, at, request, pick, access::leaves(out));

  auto& level = access::upper(out)[to_size(k)];
  auto source = lengths_by(request.name, request.count, range_length<Pick>{pick}, request.bounds);
  build_edited(dev, planner, source, most, level);
  whole_or_empty guard(out);
  const index_t* const offsets = arrays_on(planner, state_of(level)).offsets;
  const quick_scratch<> items(planner, level.total());
  if (!state_of(level).sizes.exact_total)
    for_each_index(planner, level.total(), assign{constant{none}, writer(items.data())});
  for_each_segment(planner, request.count, offsets, level.total(),
                   list_items<Pick>{pick, at.offsets, offsets, items.data()});
  carry_down(dev, planner, levels, k + 1, {request.name, level.total(), {}, request.may_repeat, nullptr},
             whole_sequence<read_at<index_t>>{reader(items.data()), {arrays_on(planner, levels[k + 1]).offsets}}, out);
  guard.done();
}

/// Level `level` of `out` becomes the sequences that `ids` name, which are valid and in the memory of `dev`. `parents`
/// has the lengths of the level above.
template <class Device, int Depth, class Leaves, class Parents, class Out>
void carry_ids(const Device& dev, const level_list<Depth, Leaves>& levels, int level, const Parents& parents,
               const index_t* ids, bool may_repeat, Out& out) {
  carry_down(dev, dev, levels, level, {"level", parents.total(), {}, may_repeat, nullptr},
             whole_sequence<read_at<index_t>>{reader(ids), {levels[level].arrays.offsets}}, out);
  if (level == 0) return;
  whole_or_empty guard(out);
  build_catted(dev, "levels", parents, into(access::upper(out)[to_size(level - 1)]));
  copy_levels(dev, levels.layout, level - 1, out);
  guard.done();
}

/// An index output, as `given_output` is, in scratch memory.
template <class Device>
auto scratch_output(const Device& dev, scratch<>& memory) {
  return [&dev, &memory](index_t slots, index_t /*rows*/) {
    memory = scratch<>(dev, slots);
    return array_view<Device::space>(memory.data(), slots);
  };
}

/// Keeps the sequences of `level` whose entry of `mask` is not 0.
template <class Device, int Depth, class Leaves, class Mask, class Out>
void filter_level(const Device& dev, const level_list<Depth, Leaves>& levels, int level, const Mask& mask, Out& out) {
  const index_t count = levels[level].sizes.count;
  const auto given = stage<Device::space>(dev, unwrap(dev, mask).array.view);
  using T = value_of<decltype(given.view)>;
  static_assert(decltype(given.view)::rank == 1, "jagged: expected one element for each sequence of the level");
  require_size("mask", given.view.size(), count);
  const auto parents = level > 0 ? levels.layout.level(level - 1) : equal_lengths(dev, 1, count);
  const layout_state& state = usable(dev, state_of(parents));
  with_flat_tokens(dev, "mask", state.sizes, state.arrays, given.view, [&](const flat_tokens<T>& tokens) {
    const marks<Device> marked(dev, count, mask_reader<T>{tokens}, size_of<T>);
    catted<Device::space> kept;
    build_catted(dev, dev,
                 lengths_by("mask", parents.count(), marked.in_each(state.arrays.offsets),
                            bounds_on(dev, {}, count, parents.max_length())),
                 into(kept, lifetime::scratch));
    const scratch<> ids(dev, kept.total());
    if (!state_of(kept).sizes.exact_total)
      for_each_index(dev, kept.total(), assign{constant{none}, writer(ids.data())});
    marked.list(list_row<counting_from, index_t>{{0}, writer(ids.data())});
    carry_ids(dev, levels, level, kept, ids.data(), false, out);
  });
}

}  // namespace jagged::detail
