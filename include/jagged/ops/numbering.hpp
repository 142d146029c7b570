// Writes an integer for each slot of a layout: `move_rows`, with row numbers in place of addresses.
#pragma once

#include "operands.hpp"

namespace jagged::detail {

/// The same lengths as a catted layout from row 0.
inline layout_state as_catted(layout_state state) {
  state.sizes.kind = layout_kind::catted;
  state.sizes.rows = state.sizes.total;
  state.arrays.starts = state.arrays.offsets;
  return state;
}

/// Numbers each token by its row.
inline addressing row_numbers(const layout_state& state) {
  return address_rows(state.sizes, state.arrays, 0, 1, state.sizes.width);
}

/// Numbers token t of sequence b as `base + b * per_sequence + t * per_token`.
inline addressing counting(const layout_state& state, index_t base, index_t per_sequence, index_t per_token) {
  addressing a = row_numbers(as_catted(state));
  a.abutting = false;
  a.base = base;
  a.sequence_stride = per_sequence;
  a.start_stride = 0;
  a.token_stride = per_token;
  return a;
}

/// An output of `size` indices up to `most`, or `none`.
template <class Device, class Array>
view_of<Array> index_output(const char* argument, Array& array, index_t size, index_t most) {
  static_assert(std::is_signed_v<value_of<Array>> && sizeof(value_of<Array>) >= 4, "jagged: indices are int32 or int64");
  return integer_output<Device>(argument, array, size, most);
}

template <class Write>
struct clear_tail {
  const index_t* used;
  Write write;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (i >= *used) write(i, none);
  }
};

/// Writes `none` to the slots that a layout with a declared capacity leaves unused.
template <class Device, class View>
void clear_unused_slots(const Device& dev, const layout_state& layout, const View& out) {
  if (layout.sizes.exact_total || layout.sizes.kind == layout_kind::padded) return;
  for_each_index(dev, out.size(), clear_tail<decltype(writer(out))>{layout.arrays.offsets + layout.sizes.count, writer(out)});
}

/// Lists, in the order of `layout`'s slots, the number that `job.from` gives the token that lands in each.
template <class Device, class View, class Map>
void write_numbers(const Device& dev, move_job& job, const layout_state& layout, const View& out, const Map& map) {
  using T = typename View::value_type;
  const bool ordered = layout.sizes.kind == layout_kind::packed || layout.sizes.kind == layout_kind::padded;
  const layout_state& slots = ordered ? layout : as_catted(layout);
  const index_t stride = out.stride(0) * size_of<T>;
  const T fill = none;
  job.to = address_rows(slots.sizes, slots.arrays, address_of(out.data()), stride, stride * layout.sizes.width);
  job.row.bytes = job.fill_bytes = size_of<T>;
  job.fill = &fill;
  move_rows<payload::numbers>(dev, job, map);
  job.fill = nullptr;
  clear_unused_slots(dev, layout, out);
}

template <class Device, class View, class Map = identity>
void write_numbers(const Device& dev, const addressing& from, const layout_state& layout, const View& out,
                   const Map& map = {}) {
  move_job job;
  job.from = from;
  write_numbers(dev, job, layout, out, map);
}

}  // namespace jagged::detail
