// Index arrays. Each is a gather, `out[i] = in[indices[i]]`, with one entry for each slot of the result's layout.
// Padding and empty sequences get `none`. The owning forms take the index type first: `last_indices<int32_t>(...)`.
#pragma once

#include <jagged/ops/indices/detail/gathers.hpp>

namespace jagged {

/// The gather that `copy` makes from rows laid out as `source` to rows laid out as `destination`.
/// `out` needs `destination.slots()` entries. Does not synchronise, and takes no scratch memory.
template <class Device, class Source, class Destination, class Out, class Map = identity,
          detail::when<detail::is_array<Out> && detail::is_map<Map>> = 0, detail::if_flat<Source, Destination> = 0>
void gather_indices(const Device& dev, const Source& source, const Destination& destination, Out&& out,
                    const Map& map = {}, truncation cut = truncation::never) {
  const detail::layout_state& from = detail::indexed_input(dev, source);
  const detail::layout_state& to = detail::layout_input(dev, destination);
  detail::write_indices<Source, Destination>(dev, from, to, out, map, detail::match_lengths(dev, from, to, map, cut));
}

/// The gather that `copy` makes from `source` to `destination`: one entry for each slot of the latter.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Source, class Destination, class Map = identity,
          detail::when<detail::is_map<Map>> = 0, detail::if_flat<Source, Destination> = 0>
[[nodiscard]] auto gather_indices(const Device& dev, const Source& source, const Destination& destination,
                                  const Map& map = {}, truncation cut = truncation::never) {
  auto out = detail::index_buffer<Index>(dev, destination.slots(), source.rows());
  gather_indices(dev, source, destination, out, map, cut);
  return out;
}

/// Writes the gather that `copy` makes from `source` to `destination` when it truncates at the end `cut`.
template <class Device, class Source, class Destination, class Out, detail::when<detail::is_array<Out>> = 0,
          detail::if_flat<Source, Destination> = 0>
void gather_indices(const Device& dev, const Source& source, const Destination& destination, Out&& out,
                    truncation cut) {
  gather_indices(dev, source, destination, out, identity{}, cut);
}

/// The gather that `copy` makes from `source` to `destination` when it truncates at the end `cut`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Source, class Destination,
          detail::if_flat<Source, Destination> = 0>
[[nodiscard]] auto gather_indices(const Device& dev, const Source& source, const Destination& destination,
                                  truncation cut) {
  return gather_indices<Index>(dev, source, destination, identity{}, cut);
}

/// Reverses each sequence: `[a b c]` becomes `[c b a]`. `out` needs `layout.slots()` entries.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void reversed_indices(const Device& dev, const Layout& layout, Out&& out) {
  gather_indices(dev, layout, layout, out, reverse{});
}

/// Gather indices that reverse each sequence: `[a b c]` becomes `[c b a]`. One entry for each slot of `layout`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto reversed_indices(const Device& dev, const Layout& layout) {
  return gather_indices<Index>(dev, layout, layout, reverse{});
}

/// Rolls each sequence: with a shift of 1, `[a b c]` becomes `[c a b]`. `out` needs `layout.slots()` entries.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void rolled_indices(const Device& dev, const Layout& layout, index_t shift, Out&& out) {
  gather_indices(dev, layout, layout, out, roll{shift});
}

/// Gather indices that roll each sequence: by 1, `[a b c]` becomes `[c a b]`. One entry for each slot of `layout`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto rolled_indices(const Device& dev, const Layout& layout, index_t shift) {
  return gather_indices<Index>(dev, layout, layout, roll{shift});
}

/// Drops the last k tokens of each sequence. The result is laid out as `layout` is, with the lengths
/// `lengths_after(layout, slice(0, -k))`; `out` needs an entry for each of its slots.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void init_indices(const Device& dev, const Layout& layout, index_t k, Out&& out) {
  detail::slice_indices(dev, layout, detail::dropping(k, false), out);
}

/// Gather indices that drop the last k tokens of each sequence: for k = 1, `[a b c]` becomes `[a b]`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto init_indices(const Device& dev, const Layout& layout, index_t k) {
  return detail::slice_indices<Index>(dev, layout, detail::dropping(k, false));
}

/// As `init_indices`, for the first k tokens.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void tail_indices(const Device& dev, const Layout& layout, index_t k, Out&& out) {
  detail::slice_indices(dev, layout, detail::dropping(k, true), out);
}

/// Gather indices that drop the first k tokens of each sequence: for k = 1, `[a b c]` becomes `[b c]`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto tail_indices(const Device& dev, const Layout& layout, index_t k) {
  return detail::slice_indices<Index>(dev, layout, detail::dropping(k, true));
}

/// The row of each sequence's first token. `out` needs `layout.count()` entries.
template <class Device, class Layout, class Out, detail::when<detail::is_array<Out>> = 0, detail::if_flat<Layout> = 0>
void head_indices(const Device& dev, const Layout& layout, Out&& out, order listing = order::caller) {
  detail::end_indices(dev, layout, out, listing, false);
}

/// The row of each sequence's first token, or `none` if it is empty. Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto head_indices(const Device& dev, const Layout& layout, order listing = order::caller) {
  auto out = make_buffer<Index>(dev, layout.count());
  head_indices(dev, layout, out, listing);
  return out;
}

/// The row of each sequence's last token. `out` needs `layout.count()` entries.
template <class Device, class Layout, class Out, detail::when<detail::is_array<Out>> = 0, detail::if_flat<Layout> = 0>
void last_indices(const Device& dev, const Layout& layout, Out&& out, order listing = order::caller) {
  detail::end_indices(dev, layout, out, listing, true);
}

/// The row of each sequence's last token, or `none` if it is empty. Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto last_indices(const Device& dev, const Layout& layout, order listing = order::caller) {
  auto out = make_buffer<Index>(dev, layout.count());
  last_indices(dev, layout, out, listing);
  return out;
}

/// The sequence that each slot belongs to. `out` needs `layout.slots()` entries.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void row_ids(const Device& dev, const Layout& layout, Out&& out) {
  const detail::layout_state& state = detail::layout_input(dev, layout);
  detail::write_numbers(dev, detail::counting(state, 0, 1, 0), state,
                        detail::index_output<Device>("out", out, layout.slots(), layout.count() - 1));
}

/// The sequence that each slot belongs to: lengths `[2 1]` give `[0 0 1]`. Padding gets `none`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto row_ids(const Device& dev, const Layout& layout) {
  auto out = detail::index_buffer<Index>(dev, layout.slots(), layout.count());
  row_ids(dev, layout, out);
  return out;
}

/// Each slot's position within its sequence. `out` needs `layout.slots()` entries.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void positions(const Device& dev, const Layout& layout, Out&& out) {
  const detail::layout_state& state = detail::layout_input(dev, layout);
  detail::write_numbers(dev, detail::counting(state, 0, 0, 1), state,
                        detail::index_output<Device>("out", out, layout.slots(), layout.max_length() - 1));
}

/// Each slot's position within its sequence: lengths `[2 1]` give `[0 1 0]`. Padding gets `none`.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto positions(const Device& dev, const Layout& layout) {
  auto out = detail::index_buffer<Index>(dev, layout.slots(), layout.max_length());
  positions(dev, layout, out);
  return out;
}

}  // namespace jagged
