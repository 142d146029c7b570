// Between lengths and `[count, width]` masks. An entry is on if it differs from `off`; a hole is an error.
#pragma once

#include <jagged/ops/indices/detail/masks.hpp>

namespace jagged {

/// Writes `on` where a sequence has a token, and `off` elsewhere. A length above the width is an error.
template <class Device, class Lengths = detail::braced_integers, class Out, detail::when<detail::is_array<Out>> = 0,
          detail::if_flat<Lengths> = 0>
void lengths_to_mask(const Device& dev, const Lengths& lengths, Out&& out, align alignment = align::front,
                     detail::value_of<Out> on = detail::value_of<Out>(1), detail::value_of<Out> off = {}) {
  const auto to = detail::output<Device>("out", out);
  static_assert(decltype(to)::rank == 2, "jagged: a mask has the shape [count, width]");
  detail::write_mask(dev, lengths, {to.extent(1), alignment}, on, off, [&](index_t count) {
    detail::require_extent("out", 0, to.extent(0), count);
    return to;
  });
}

/// A `[count, width]` mask with `on` where a sequence has a token, and `off` elsewhere.
template <class T = bool, class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] buffer<T, 2, Device::space> lengths_to_mask(const Device& dev, const Lengths& lengths, index_t width,
                                                          align alignment = align::front, T on = T(1), T off = {}) {
  buffer<T, 2, Device::space> out;
  detail::write_mask(dev, lengths, {width, alignment}, on, off, [&](index_t count) {
    out = make_buffer<T>(dev, count, width);
    return out.view();
  });
  return out;
}

/// Writes how many cells of each row of a `[count, width]` mask are not `off`. A hole is an error.
template <class Device, class Mask, class Out, detail::when<detail::is_array<Out>> = 0>
void mask_to_lengths(const Device& dev, const Mask& mask, Out&& out, align alignment = align::front,
                     detail::cell_of<Mask> off = {}) {
  using namespace detail;
  const auto cells = input<Device>(mask);
  const auto to = integer_output<Device>("out", out, cells.extent(0), cells.extent(1));
  require_apart("out", to, cells);
  for_each_index(dev, to.size(), assign{mask_lengths(dev, cells, alignment, off), writer(to)});
}

/// How many cells of each row of a `[count, width]` mask are not `off`. A hole is an error.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Mask>
[[nodiscard]] auto mask_to_lengths(const Device& dev, const Mask& mask, align alignment = align::front,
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
  plan_from(dev, mask, [&](const auto& planner, const auto& cells, const length_bounds& bounds) {
    const auto source = lengths_by("mask", cells.extent(0), mask_lengths(planner, cells, alignment, off), bounds);
    build_padded(dev, planner, source, {cells.extent(1), alignment}, into(out));
  });
}

/// The padded layout whose tokens are the cells of a `[count, width]` mask that are not `off`. A hole is an error.
template <class Device, class Mask>
[[nodiscard]] padded<Device::space> padded_from_mask(const Device& dev, const Mask& mask,
                                                     align alignment = align::front, detail::cell_of<Mask> off = {}) {
  padded<Device::space> out;
  padded_from_mask(dev, mask, out, alignment, off);
  return out;
}

}  // namespace jagged
