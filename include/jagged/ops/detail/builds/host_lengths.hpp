// Lengths as the host-only planners read them.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>

namespace jagged::detail {

/// Calls `use(source)` for host lengths or a layout that knows its lengths on the host. Totals need not fit their type.
template <class Lengths, class Use>
void with_host_lengths(const Lengths& lengths, const Use& use) {
  with_lengths(cpu{}, "lengths", lengths, lifetime::result, [&](const cpu& /*planner*/, auto source) {
    source.type_limit = index_max;
    source.bounds = {};
    use(source);
  });
}

/// Copies lengths of at most `limit` to `out`, and returns the longest.
template <class Lengths>
index_t read_lengths(const Lengths& lengths, index_t limit, fault_kind too_long, buffer<index_t>& out) {
  index_t longest = 0;
  with_host_lengths(lengths, [&](auto source) {
    source.bounds.max_length = min(limit, size_limit);
    out = make_buffer<index_t>(cpu{}, source.count);
    const measurement found =
        measure(source, too_long, [copy = out.data()](index_t b, index_t n, index_t /*total*/) { copy[b] = n; });
    require("lengths", found.first_fault);
    longest = found.max_length;
  });
  return longest;
}

/// Calls `visit(length, sequences, how many)` for each length that occurs, longest first. Ties are in input order.
template <class Visit>
void by_falling_length(const buffer<index_t>& lengths, index_t longest, const Visit& visit) {
  const cpu dev;
  const index_t count = lengths.extent(0);
  const index_t* const length = lengths.data();
  const auto key = [=](index_t b) { return longest - length[b]; };
  const scratch<> memory(dev, count);
  index_t* const order = memory.data();
  if (longest <= 4 * count) {
    const scratch<> offsets(dev, longest + 2);
    const index_t* const at = offsets.data();
    group_by_key(dev, count, key, longest + 1, writer(order), writer(offsets.data()));
    for (index_t k = 0; k <= longest; ++k) {
      if (at[k + 1] > at[k]) visit(longest - k, order + at[k], at[k + 1] - at[k]);
    }
    return;
  }
  sort_by_key(dev, count, key, longest, order, scratch<>(dev, count).data());
  for (index_t i = 0, end = 0; i < count; i = end) {
    while (end < count && length[order[end]] == length[order[i]]) ++end;
    visit(length[order[i]], order + i, end - i);
  }
}

}  // namespace jagged::detail
