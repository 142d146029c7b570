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

}  // namespace jagged::detail
