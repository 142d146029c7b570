// Between lengths and `[count, width]` masks. An entry is on if it differs from `off`; a hole is an error.
#pragma once

#include <jagged/ops/detail/build.hpp>
#include <jagged/ops/detail/numbering.hpp>

namespace jagged {
namespace detail {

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
        return {rule::mask_hole, b, flipped ? rows.width - 1 - cell : cell, rows.width};
      }
    }
    return {};
  }
};

template <class View>
without_holes<typename View::value_type> mask_rule(const View& mask, align alignment, typename View::value_type off) {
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
  const auto test = mask_rule(mask, alignment, off);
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
  move_rows<payload::numbers>(dev, job, identity{});
}

}  // namespace detail

/// Writes `on` where a sequence has a token, and `off` elsewhere. A length above the width is an error.
template <class Device, class Lengths, class Out, detail::when<detail::is_array<Out>> = 0>
void lengths_to_mask(const Device& dev, const Lengths& lengths, Out&& out, align alignment = align::front,
                     detail::value_of<Out> on = detail::value_of<Out>(1), detail::value_of<Out> off = {}) {
  const auto to = detail::output<Device>("out", out);
  static_assert(decltype(to)::rank == 2, "jagged: a mask has the shape [count, width]");
  detail::write_mask(dev, lengths, {to.extent(1), alignment}, on, off, [&](index_t count) {
    detail::require_extent("out", 0, to.extent(0), count);
    return to;
  });
}

template <class T = bool, class Device, class Lengths>
buffer<T, 2, Device::space> lengths_to_mask(const Device& dev, const Lengths& lengths, index_t width,
                                            align alignment = align::front, T on = T(1), T off = {}) {
  buffer<T, 2, Device::space> out;
  detail::write_mask(dev, lengths, {width, alignment}, on, off, [&](index_t count) {
    out = make_buffer<T>(dev, count, width);
    return out.view();
  });
  return out;
}

template <class Device, class Mask, class Out, detail::when<detail::is_array<Out>> = 0>
void mask_to_lengths(const Device& dev, const Mask& mask, Out&& out, align alignment = align::front,
                     detail::cell_of<Mask> off = {}) {
  using namespace detail;
  const auto cells = input<Device>(mask);
  const auto to = integer_output<Device>("out", out, cells.extent(0), cells.extent(1));
  require_apart("out", to, cells);
  for_each_index(dev, to.size(), assign{mask_lengths(dev, cells, alignment, off), writer(to)});
}

template <class Index = index_t, class Device, class Mask>
auto mask_to_lengths(const Device& dev, const Mask& mask, align alignment = align::front,
                     detail::cell_of<Mask> off = {}) {
  auto out = make_buffer<Index>(dev, detail::input<Device>(mask).extent(0));
  mask_to_lengths(dev, mask, out, alignment, off);
  return out;
}

/// The padded layout whose tokens are the cells that are on.
template <class Device, class Mask>
void padded_from_mask(const Device& dev, const Mask& mask, padded<Device::space>& out, align alignment = align::front,
                      detail::cell_of<Mask> off = {}) {
  using namespace detail;
  at_site(dev, mask, [&](const auto& site, const auto& cells, const claims& claimed) {
    const auto source = make_source("mask", cells.extent(0), mask_lengths(site, cells, alignment, off), claimed);
    build_padded(dev, site, source, {cells.extent(1), alignment}, into(out));
  });
}

template <class Device, class Mask>
padded<Device::space> padded_from_mask(const Device& dev, const Mask& mask, align alignment = align::front,
                                       detail::cell_of<Mask> off = {}) {
  padded<Device::space> out;
  padded_from_mask(dev, mask, out, alignment, off);
  return out;
}

}  // namespace jagged
