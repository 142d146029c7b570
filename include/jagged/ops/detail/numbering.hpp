// Writes an integer for each slot of a layout: `move_rows`, with row numbers in place of addresses.
#pragma once

#include <jagged/ops/detail/operands.hpp>

namespace jagged::detail {

/// Addresses for the layout's tokens as if it were catted from row 0.
inline addressing in_catted_order(const layout_state& state, index_t base, index_t stride) {
  addressing a = abutting_rows(state.sizes.count, state.arrays.offsets, state.sizes.total, base, stride);
  a.max_length = state.sizes.max_length;
  return a;
}

/// Addresses for the slots of an index array in the layout's order.
inline addressing in_slot_order(const layout_state& state, index_t base, index_t stride) {
  if (!state.sizes.traits().ranked && !state.sizes.has_padding()) return in_catted_order(state, base, stride);
  return address_rows(state.sizes, state.arrays, base, stride, stride * state.sizes.width);
}

/// Numbers each token by its row.
inline addressing row_numbers(const layout_state& state) {
  return address_rows(state.sizes, state.arrays, 0, 1, state.sizes.width);
}

/// Numbers token t of sequence b as `base + b * per_sequence + t * per_token`.
inline addressing counting(const layout_state& state, index_t base, index_t per_sequence, index_t per_token) {
  addressing a = in_catted_order(state, base, per_token);
  a.abutting = false;
  a.sequence_stride = per_sequence;
  a.start_stride = 0;
  return a;
}

/// An output of `size` indices up to `most`, or `none`.
template <class Device, class Array>
view_of<Array> index_output(const char* argument, Array& array, index_t size, index_t most) {
  static_assert(std::is_signed_v<value_of<Array>> && sizeof(value_of<Array>) >= 4,
                "jagged: indices are int32 or int64");
  return integer_output<Device>(argument, array, size, most);
}

/// An uninitialised index array for the slots of `to`, refused before it is allocated if it cannot name all `rows`.
template <class Index, class Device>
auto index_buffer(const Device& dev, index_t slots, index_t rows) {
  require_fits<Index>("out", rows - 1);
  return make_buffer<Index>(dev, slots);
}

/// An index output whose size is known only midway is a function `(slots, rows)` that gives its view.
/// This one checks the caller's array, which may be longer than needed if `roomy`.
template <class Device, class Out>
auto given_output(Out& out, bool roomy = true) {
  return [&out, roomy](index_t slots, index_t rows) {
    return index_output<Device>("out", out, roomy ? max(as_view(out).size(), slots) : slots, rows - 1);
  };
}

/// This one allocates `out`.
template <class Device, class Index>
auto owned_output(const Device& dev, buffer<Index, 1, Device::space>& out) {
  return [&dev, &out](index_t slots, index_t rows) {
    out = index_buffer<Index>(dev, slots, rows);
    return out.view();
  };
}

template <class Write>
struct clear_tail {
  const index_t* used;
  index_t first;
  Write write;
  index_t value = none;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (first + i >= *used) write(first + i, value);
  }
};

/// Writes `none` to the slots that a layout with a declared capacity leaves unused.
template <class Device, class View>
void clear_unused_slots(const Device& dev, const layout_state& layout, const View& out) {
  if (layout.sizes.exact_total || layout.sizes.has_padding()) return;
  for_each_index(dev, out.size(),
                 clear_tail<decltype(writer(out))>{layout.arrays.offsets + layout.sizes.count, 0, writer(out)});
}

/// Lists the number that `from` gives the token that lands in each slot of `layout`, with the slots in `Order`.
template <auto Order = in_slot_order, class Device, class View, class Map = identity>
void write_numbers(const Device& dev, const addressing& from, const layout_state& layout, const View& out,
                   const Map& map = {}, length_fit fit = {}) {
  using T = typename View::value_type;
  const T fill = none;
  const move_job job{Order(layout, address_of(out.data()), out.stride(0) * size_of<T>),
                     from,
                     number_row(size_of<T>),
                     &fill,
                     size_of<T>,
                     fit};
  move_rows<payload::numbers>(dev, job, map);
  if (Order == in_slot_order) fill_bins<payload::numbers>(dev, layout, job);
  clear_unused_slots(dev, layout, out);
}

}  // namespace jagged::detail
