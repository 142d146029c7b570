// Finds the equal sequences within each group, as a decoder must to merge hypotheses.
#pragma once

#include <jagged/ops/nested/detail/equal.hpp>

namespace jagged {

/// The distinct sequences of a batch, or leaves of a nested one, in the order in which they first appear.
template <memory Space = memory::host>
struct equal_sequences {
  /// Sequence i lists the leaves that are the i-th distinct one. Reduce over it to merge what each leaf has.
  grouping<Space> groups;
  /// How many distinct ones each sequence of the level above the leaves has.
  catted<Space> layout;
};

/// Rebuilds `out`. On a GPU it has a group for each leaf, with the surplus empty.
template <class Device, class Batch, detail::when<detail::is_batch<Batch> || detail::is_nested_batch<Batch>> = 0>
void group_equal_sequences(const Device& dev, const Batch& sequences, equal_sequences<Device::space>& out) {
  using namespace detail;
  if constexpr (is_batch<Batch>) {
    group_equal_leaves(dev, equal_lengths(dev, 1, sequences.size()), Batch(sequences), out.groups, out.layout);
  } else {
    group_equal_leaves(dev, access::upper(sequences).back(), sequences.leaves(), out.groups, out.layout);
  }
}

/// Groups the leaves that have the same integer tokens and are in the same sequence of the level above:
/// `[[[1 2] [3] [1 2]] [[3]]]` gives the groups `[0 2] [1] [3]`, and the lengths 2 and 1. A flat batch is one such
/// sequence.
template <class Device, class Batch, detail::when<detail::is_batch<Batch> || detail::is_nested_batch<Batch>> = 0>
[[nodiscard]] equal_sequences<Device::space> group_equal_sequences(const Device& dev, const Batch& sequences) {
  equal_sequences<Device::space> out;
  group_equal_sequences(dev, sequences, out);
  return out;
}

}  // namespace jagged
