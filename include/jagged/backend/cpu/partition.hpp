// Cuts a batch into parts of equal work, counting tokens plus sequences, so that any mix of lengths balances.
#pragma once

#include <jagged/backend/cpu/device.hpp>
#include <jagged/layout/addressing.hpp>

namespace jagged::detail {

/// The order in which sequences are visited, and how many slots each has.
struct visit_order {
  index_t count;
  const index_t* order;    // the sequence at each place, or null for the caller's order
  const index_t* offsets;  // running slot counts by place, or null if each has `width`
  index_t width;
  index_t group;  // places that are visited together, and never parted

  index_t slots_before(index_t place) const { return offsets != nullptr ? offsets[place] : place * width; }
  index_t slots(index_t place) const { return slots_before(place + 1) - slots_before(place); }
  index_t work_before(index_t place) const { return slots_before(place) + place; }
  index_t group_end(index_t place) const { return min(place + group, count); }
};

/// A boundary between parts: the group at `place` is done up to `slot`, and all before it entirely.
struct boundary {
  index_t place;
  index_t slot;
};

inline boundary find_boundary(const visit_order& visits, index_t work) {
  const index_t groups = divide_up(visits.count, visits.group);
  const index_t place = visits.group * partition_point(0, groups, [&](index_t g) {
                          return visits.work_before(visits.group_end(g * visits.group)) <= work;
                        });
  if (place >= visits.count) return {visits.count, 0};
  const index_t end = visits.group_end(place);
  index_t longest = 0;
  for (index_t i = place; i < end; ++i) longest = max(longest, visits.slots(i));
  return {place, partition_point(0, longest, [&](index_t slot) {
            index_t done = visits.work_before(place);
            for (index_t i = place; i < end; ++i) done += min(visits.slots(i), slot);
            return done < work;
          })};
}

/// Calls `visit(first place, end place, first slot, end slot)` for the blocks that make up one of `parts` parts.
template <class Visit>
void visit_part(const visit_order& visits, index_t parts, index_t part, const Visit& visit) {
  if (parts == 1) return visit(0, visits.count, 0, size_limit);
  const index_t work = visits.work_before(visits.count);
  boundary begin = find_boundary(visits, part_begin(work, parts, part));
  const boundary end = find_boundary(visits, part_begin(work, parts, part + 1));
  if (begin.place < end.place && begin.slot > 0) {
    visit(begin.place, visits.group_end(begin.place), begin.slot, size_limit);
    begin = {visits.group_end(begin.place), 0};
  }
  if (begin.place < end.place) visit(begin.place, end.place, 0, size_limit);
  if (end.slot > begin.slot) visit(end.place, visits.group_end(end.place), begin.slot, end.slot);
}

}  // namespace jagged::detail
