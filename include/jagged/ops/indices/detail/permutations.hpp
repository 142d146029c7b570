// The work behind the calls in ops/indices/permutations.hpp.
#pragma once

#include <jagged/ops/arguments/skip_none.hpp>
#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/jobs/numbering.hpp>

namespace jagged::detail {

/// The largest of some host integers, or -1 if that is larger.
template <class View>
index_t largest_entry(const View& values) {
  index_t most = -1;
  for (index_t i = 0; i < values.size(); ++i) most = max(most, reader(values)(i));
  return most;
}

template <class T>
struct below_largest {
  read_at<T> size;
  index_t most;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return most - size(i); }
};

template <class Sorted, class Unsorted>
struct write_both_ways {
  const index_t* order;
  write_at<Sorted> sorted;
  write_at<Unsorted> unsorted;

  JAGGED_HOST_DEVICE void operator()(index_t rank) const {
    sorted(rank, order[rank]);
    unsorted(order[rank], rank);
  }
};

/// As `group_by_key`. With `Skips`, items whose key is `none` are left out, and the order ends in `none`.
template <bool Skips, class Device, class T, class Order, class Offset>
void group_valid_keys(const Device& dev, index_t n, const read_at<T>& key, index_t groups, write_at<Order> order,
                      write_at<Offset> offsets) {
  if constexpr (Skips) {
    const scratch<> all(dev, groups + 2);
    group_by_key(dev, n, none_last<T>{key, groups}, groups + 1, order, writer(all.data()));
    for_each_index(dev, groups + 1, assign{reader(all.data()), offsets});
    const index_t sure = Device::space == memory::host ? all.data()[groups] : 0;
    for_each_index(dev, n - sure, clear_tail<write_at<Order>>{all.data() + groups, sure, order});
  } else {
    group_by_key(dev, n, key, groups, order, offsets);
  }
}

/// Groups n items by a valid `key`.
template <bool Skips, class Device, class Key, class Target>
void build_grouping(const Device& dev, index_t n, const Key& key, index_t groups, const Target& target,
                    const void* reads) {
  layout_sizes sizes(layout_kind::grouped);
  sizes.count = groups;
  sizes.rows = sizes.entries = sizes.total = sizes.max_length = n;
  sizes.exact_total = !Skips || Device::space == memory::host;
  sizes.has_keys = Device::space == memory::host;
  sizes.lengths = stamp::fresh();
  layout_writer<Device, Device> out(dev, target.handle, target.life, sizes, reads);
  group_valid_keys<Skips>(dev, n, key, groups, writer(out.arrays.index), writer(out.arrays.offsets));
  if constexpr (Device::space == memory::host) {
    if (sizes.has_keys) for_each_index(dev, n, assign{key, writer(out.arrays.keys)});
    sizes.total = out.arrays.offsets[groups];
    sizes.max_length = 0;
    for (index_t g = 0; g < groups; ++g) sizes.max_length = max(sizes.max_length, length_at<>{out.arrays.offsets}(g));
  }
  out.commit();
}

/// A grouping's own views would keep a rebuild from reusing its memory. This drops them, and in the end points them at
/// whatever it then holds, so a rebuild that is refused leaves it as it was.
template <memory Space>
class views_set_aside {
 public:
  explicit views_set_aside(grouping<Space>& groups) : groups_(groups) {
    groups.sorted_indices = {};
    groups.offsets = {};
  }
  views_set_aside(const views_set_aside&) = delete;
  views_set_aside& operator=(const views_set_aside&) = delete;
  ~views_set_aside() {
    groups_.sorted_indices = {access::handle(groups_), &layout_arrays::index, groups_.total()};
    groups_.offsets = {access::handle(groups_), &layout_arrays::offsets, groups_.count() + 1};
  }

 private:
  grouping<Space>& groups_;
};

}  // namespace jagged::detail
