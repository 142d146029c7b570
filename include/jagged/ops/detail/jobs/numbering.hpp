// Writes an integer for each slot of a layout: `move_rows`, with row numbers in place of addresses.
#pragma once

#include <jagged/layout/row_range.hpp>
#include <jagged/ops/detail/jobs/moves.hpp>

namespace jagged::detail {

/// Addresses for the slots of an index array in the layout's order.
inline token_rows in_slot_order(const layout_state& state, address_t base, index_t stride) {
  if (!state.sizes.traits().ranked && !state.sizes.has_padding()) return in_catted_order(state, base, stride);
  return address_rows(state.sizes, state.arrays, base, stride, stride * state.sizes.width);
}

/// Numbers token t of sequence b as `base + b * per_sequence + t * per_token`.
inline token_rows counting(const layout_state& state, address_t base, index_t per_sequence, index_t per_token) {
  token_rows a = in_catted_order(state, base, per_token);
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

/// Lists the number that `from` gives the token that lands in each slot of `layout`, or else in `Catted` order.
template <bool Catted = false, move_set Set = move_set::general, class Device, class View, class Map = identity>
void write_numbers(const Device& dev, const token_rows& from, const layout_state& layout, const View& out,
                   const Map& map = {}, length_fit fit = {}) {
  using T = typename View::value_type;
  const T fill = none;
  const address_t base = address_of(out.data());
  const byte_stride stride = out.stride(0) * size_of<T>;
  const token_rows slots = Catted ? in_catted_order(layout, base, stride) : in_slot_order(layout, base, stride);
  const move_job job{slots, from, number_row(size_of<T>), &fill, size_of<T>, fit};
  move_rows<payload::numbers, Set>(dev, job, map);
  if (!Catted) fill_bins<payload::numbers>(dev, layout, job);
  clear_unused_slots(dev, layout, out);
}

/// Each token's row, in catted order.
template <class Device>
scratch<> list_rows(const Device& dev, const layout_state& layout) {
  scratch<> rows(dev, layout.sizes.total);
  write_numbers<true>(dev, row_numbers(layout), layout, array_view<Device::space>(rows.data(), layout.sizes.total));
  return rows;
}

}  // namespace jagged::detail
