// Moves the tokens between a nested batch and a dense array with an axis for each level.
#pragma once

#include <jagged/ops/nested/detail/levels.hpp>

namespace jagged::detail {

/// The sequence of the next level in cell i, where each of `parents`, or else each sequence, has `width` cells.
struct sequence_in_cell {
  const index_t* parents;
  const index_t* offsets;
  index_t width;
  bool keeps_last;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    const index_t b = parents != nullptr ? parents[i / width] : i / width;
    const index_t n = b == none ? 0 : offsets[b + 1] - offsets[b];
    return i % width < n ? offsets[b] + i % width + (keeps_last ? max(n - width, 0) : 0) : none;
  }
};

/// Calls `use(the leaves in the order of the cells, the cells)` with two batches. `dense` is `[count, widths..., ...]`.
template <class Device, int Depth, class Leaves, class T, int Rank, class View, class Use>
void with_cells(const Device& dev, const nested_batch<nested<Depth, Leaves>, T, Rank>& sequences, const char* name,
                const View& dense, truncation cut, const Use& use) {
  static_assert(View::rank == Depth + Rank, "jagged: the dense array is [count, a width for each level, ...]");
  const level_list levels(dev, sequences.layout());
  require_extent(name, 0, dense.extent(0), sequences.size());
  for (int k = 0; k < Depth && cut == truncation::never; ++k) {
    const index_t width = dense.extent(k + 1);
    if (levels[k].sizes.max_length <= width) continue;
    check(dev, "lengths", levels[k].sizes.count,
          valid_length<length_at<>>{{levels[k].arrays.offsets}, width, fault_kind::above_width});
  }
  index_t cells = sequences.size();
  scratch<> ids;
  for (int k = 0; k + 1 < Depth; ++k) {
    cells = require_addressable(name, saturating_product(cells, dense.extent(k + 1)));
    scratch<> next(dev, cells);
    for_each_index(
        dev, cells,
        assign{sequence_in_cell{ids.data(), levels[k].arrays.offsets, dense.extent(k + 1), cut == truncation::front},
               writer(next.data())});
    ids = std::move(next);
  }
  const layout_state& leaves = levels[Depth - 1];
  selection_of<Leaves> picked;
  build_selection(
      dev, dev, leaves.sizes, leaves.arrays,
      {name, cells, bounds_on(dev, {}, leaves.sizes.total, leaves.sizes.max_length), false, nullptr, lifetime::scratch},
      whole_sequence<read_at<index_t>>{reader(ids.data()), {leaves.arrays.offsets}}, picked);
  padded<Device::space> pad;
  build_padded(dev, picked, {dense.extent(Depth), align::front, cut}, into(pad, lifetime::scratch));
  dims<Rank + 1> shape{cells};
  for (int axis = 1; axis <= Rank; ++axis) shape[to_size(axis)] = dense.extent(Depth - 1 + axis);
  const auto& fill = sequences.leaves().fill();
  use(picked.over(sequences.values(), fill), pad.over(reshape(dense, shape), fill));
}

}  // namespace jagged::detail
