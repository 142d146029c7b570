// Checks a carried state, and describes it to the back end.
#pragma once

#include <jagged/layout/recurrence_job.hpp>
#include <jagged/ops/arguments/carry.hpp>
#include <jagged/ops/arguments/skip_none.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>

namespace jagged::detail {

/// A functor for `check`, on slots in rising `order`.
struct slot_used_once {
  const index_t* slots;
  const index_t* order;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const index_t slot = slots[order[i + 1]];
    return slot != none && slot == slots[order[i]] ? fault{fault_kind::slot_repeated, order[i + 1], slot, order[i]}
                                                   : fault{};
  }
};

template <class Device>
void require_own_slots(const Device& dev, const index_t* slots, index_t count, index_t pool) {
  if constexpr (Device::space == memory::host) {
    if (surely_distinct(dev, slots, count, pool)) return;
  }
  if (count < 2) return;
  const scratch<> order(dev, 2 * count);
  sort_by_key(dev, count, none_last<index_t>{reader(slots), pool}, pool, order.data(), order.data() + count);
  check(dev, "slots", count - 1, slot_used_once{slots, order.data()});
}

/// The state of a call on the rows of `x`, each with a `history` of so many unless that is `none`.
class checked_state {
 public:
  template <class Device>
  checked_state(const Device& dev, const operand& /*x*/, index_t /*history*/) : slots_(dev, 0) {}

  template <class Device, class States, class Slots>
  checked_state(const Device& dev, const operand& x, index_t history, const carried<States, Slots>& given)
      : values_(raw(given.states)), slots_(dev, std::is_void_v<Slots> ? 0 : x.layout.sizes.count) {
    require_space<Device, States::space>();
    const index_t count = x.layout.sizes.count;
    const int first = history == none ? 1 : 2;
    if (history != none) require_extent("state", 1, values_.shape[1], history);
    for (int axis = 0; axis < x.row_ndim() && !has_no_rows(x); ++axis)
      require_extent("state", first + axis, values_.shape[first + axis], x.row_extent(axis));
    require_distinct_elements("state", values_);
    if constexpr (std::is_void_v<Slots>) {
      require_extent("state", 0, values_.shape[0], count);
    } else {
      require_space<Device, Slots::space>();
      require_size("slots", given.slots.size(), count);
      check(dev, "slots", count, valid_index<typename Slots::value_type>{reader(given.slots), values_.shape[0]});
      for_each_index(dev, count, assign{reader(given.slots), writer(slots_.data())});
      require_own_slots(dev, slots_.data(), count, values_.shape[0]);
    }
    if (values_.size() == 0) return;
    rows = {
        values_.address, std::is_void_v<Slots> ? nullptr : slots_.data(), values_.strides[0], values_.strides[1], {},
        values_.element};
    for (int axis = 0; axis < x.row_ndim(); ++axis) rows.inner[axis] = values_.strides[first + axis];
    axes = scattered_axes(values_.shape + first, values_.strides + first, x.row_ndim(), values_.element);
  }

  template <class... Operand>
  void require_apart_from(const Operand&... others) const {
    if (rows.base != 0 && (may_overlap(others, values_) || ...)) fail_on_overlap("state");
  }

  carried_rows rows;
  int axes = 0;  // that are scattered

 private:
  raw_view values_;
  quick_scratch<> slots_;
};

}  // namespace jagged::detail
