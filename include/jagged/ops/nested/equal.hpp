// Finds the equal sequences within each group, as a decoder must to merge hypotheses.
#pragma once

#include <jagged/ops/nested/detail/equal.hpp>

namespace jagged {

/// The distinct sequences among the leaves of a nested batch, in the order in which they first appear.
template <memory Space = memory::host>
struct equal_sequences {
  /// Sequence i lists the leaves that are the i-th distinct one. Reduce over it to merge what each leaf has.
  grouping<Space> groups;
  /// How many distinct ones each sequence of the level above the leaves has.
  catted<Space> layout;
};

/// Rebuilds `out`. On a GPU it has a group for each leaf, with the surplus empty.
template <class Device, class Layout, class T>
void group_equal_sequences(const Device& dev, const nested_batch<Layout, T, 1>& sequences,
                           equal_sequences<Device::space>& out) {
  detail::group_equal_leaves(dev, detail::access::upper(sequences).back(), sequences.leaves(), out.groups, out.layout);
}

/// Groups the leaves that have the same integer tokens and are in the same sequence of the level above:
/// `[[[1 2] [3] [1 2]] [[3]]]` gives the groups `[0 2] [1] [3]`, and the lengths 2 and 1.
template <class Device, class Layout, class T>
[[nodiscard]] equal_sequences<Device::space> group_equal_sequences(const Device& dev,
                                                                   const nested_batch<Layout, T, 1>& sequences) {
  equal_sequences<Device::space> out;
  group_equal_sequences(dev, sequences, out);
  return out;
}

}  // namespace jagged
