// Groups rows by key into whole blocks.
// The result is a gather, and the catted layout of its rows. An `out` that is longer than needed ends in `none`.
#pragma once

#include <jagged/ops/edit/detail/group.hpp>

namespace jagged {

/// Sequence g lists the rows whose key is g, in order, and then `none` up to a `multiple` of entries.
/// `keys.size() + group_count * (multiple - 1)` entries are always enough. `skip_none(keys)` leaves `none` out.
template <class Device, class Keys, class Out>
void group_indices(const Device& dev, const Keys& keys, index_t group_count, index_t multiple, Out&& out,
                   catted<Device::space>& layout) {
  detail::group_in_blocks(dev, keys, group_count, multiple, detail::given_output<Device>(out), layout);
}

/// Gather `indices` that list the rows of each key in turn, each list padded with `none` to a `multiple`, and their
/// `layout`.
template <class Index = index_t, class Device, class Keys>
[[nodiscard]] conversion<Index, catted<Device::space>> group_indices(const Device& dev, const Keys& keys,
                                                                     index_t group_count, index_t multiple) {
  conversion<Index, catted<Device::space>> result;
  detail::group_in_blocks(dev, keys, group_count, multiple, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

}  // namespace jagged
