// The work behind the calls in ops/tensors/concat.hpp.
#pragma once

#include <vector>

#include <jagged/ops/detail/jobs/parts.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged::detail {

/// Copies the parts, which `describe` turns into views, to `whole` if `joins`, and else the other way.
template <class Device, class Parts, class Describe>
void move_along_axis(const Device& dev, Parts& parts, const Describe& describe, const raw_view& whole, int axis,
                     bool joins) {
  const char* const name = joins ? "out" : "values";
  require_axis(axis, whole);
  copy_list<Device> copies(dev, count_parts(parts));
  raw_view all = whole;
  all.shape[axis] = 0;
  index_t position = 0;
  for_each_part(parts, [&](auto& each) {
    const raw_view part = describe(each);
    raw_view place = whole;
    place.shape[axis] = part.shape[axis];
    if (!same_shape(part, place)) {
      fail_on_shapes("parts", part, name, whole, "only axis " + std::to_string(axis) + " may differ", position);
    }
    if (may_overlap(part, whole)) fail_on_overlap(joins ? "out" : "parts");
    place.address += min(all.shape[axis], whole.shape[axis]) * whole.strides[axis];
    all.shape[axis] = saturating_sum(all.shape[axis], part.shape[axis]);
    joins ? copies.add(part, place) : copies.add(place, part);
    ++position;
  });
  if (!same_shape(all, whole)) fail_on_shapes(name, whole, "the parts together", all, "they must be equal");
  if (!joins) copies.require_apart("parts");
  copies.run();
}

}  // namespace jagged::detail
