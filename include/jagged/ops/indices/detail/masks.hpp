// The work behind the calls in ops/indices/masks.hpp.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/jobs/numbering.hpp>

namespace jagged::detail {

/// A mask seen from the end that its tokens touch, so that each row is some cells on and then the rest off.
template <class T>
struct mask_rows {
  const T* data;
  index_t row_stride;
  index_t cell_stride;
  index_t width;
  T off;

  JAGGED_HOST_DEVICE bool on(index_t b, index_t cell) const { return data[b * row_stride + cell * cell_stride] != off; }
  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    return partition_point(0, width, [&](index_t cell) { return on(b, cell); });
  }
};

/// Checks a row in `parts` parts of `part_cells` cells.
template <class T>
struct without_holes {
  mask_rows<T> rows;
  index_t part_cells;
  index_t parts;
  bool flipped;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const index_t b = i / parts;
    const index_t first = i % parts * part_cells;
    const index_t last = min(first + part_cells, rows.width - 1);
    for (index_t cell = first; cell < last; ++cell) {
      if (rows.on(b, cell + 1) > rows.on(b, cell)) {
        return {fault_kind::mask_hole, b, flipped ? rows.width - 1 - cell : cell, rows.width};
      }
    }
    return {};
  }
};

template <class View>
without_holes<typename View::value_type> mask_check(const View& mask, align alignment, typename View::value_type off) {
  static_assert(View::rank == 2, "jagged: a mask has the shape [count, width]");
  constexpr index_t part_cells = View::space == memory::host ? 4096 : 8;
  const View v = alignment == align::back ? flip(mask, 1) : mask;
  return {{v.data(), v.stride(0), v.stride(1), v.extent(1), off},
          part_cells,
          divide_up(v.extent(1), part_cells),
          alignment == align::back};
}

/// The lengths of a mask that has been checked.
template <class Device, class View>
auto mask_lengths(const Device& dev, const View& mask, align alignment, typename View::value_type off) {
  const auto test = mask_check(mask, alignment, off);
  check(dev, "mask", mask.extent(0) * test.parts, test);
  return test.rows;
}

template <class Mask, class = void>
struct cell_type : type_identity<value_of<const Mask>> {};
template <class Wrapper>
struct cell_type<Wrapper, std::enable_if_t<!is_array<const Wrapper>>> : cell_type<decltype(Wrapper::values)> {};

/// The element type of a mask, which may be declared or read back.
template <class Mask>
using cell_of = typename cell_type<Mask>::type;

/// Writes the mask of `lengths` to what `output(count)` returns.
template <class Device, class Lengths, class T, class Output>
void write_mask(const Device& dev, const Lengths& lengths, const padding_options& pad, const T& on, const T& off,
                const Output& output) {
  static_assert(sizeof(T) <= 8 && 8 % sizeof(T) == 0, "jagged: mask elements have 1, 2, 4 or 8 bytes");
  padded<Device::space> layout;
  build_padded(dev, lengths, pad, into(layout, lifetime::scratch));
  const layout_state& state = state_of(layout);
  using bits = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, index_t>>;
  const move_job job{address_values(state.sizes, state.arrays, raw(output(layout.count()))),
                     counting(state, load<bits>(address_of(&on)), 0, 0),
                     number_row(size_of<T>),
                     &off,
                     size_of<T>,
                     {}};
  move_rows<payload::numbers, move_set::strided>(dev, job, identity{});
}

}  // namespace jagged::detail
