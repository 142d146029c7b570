// Makes batches that own their values. A `source` is any batch, or a range of views, buffers or ranges, such as a
// `std::vector<std::vector<T>>`. The forms with `out` reuse its memory, unless that is too small or is shared.
#pragma once

#include <jagged/ops/layouts/detail/owned.hpp>

namespace jagged {

/// Rebuilds `out` with the sequences of `source`, transformed by `map`, one after another.
template <class Device, class Source, class T, int Rank, class Map = identity, detail::if_flat<Source> = 0>
void to_catted(const Device& dev, const Source& source, owned_batch<catted<Device::space>, T, Rank>& out,
               const Map& map = {}) {
  using namespace detail;
  if constexpr (Device::space == memory::host && std::is_same_v<Map, identity> && holds_host_ranges<Source>()) {
    flatten_to_owned(dev, source, out);
  } else {
    copy_to_owned(dev, source, out, map, {},
                  [&](const auto& lengths, const auto& target) { build_catted(dev, "source", lengths, target); });
  }
}

/// A catted copy of a batch or of a range of ranges, transformed by `map`. Returns an `owned_batch`.
template <class Device, class Source, class Map = identity, detail::when<detail::is_map<Map>> = 0,
          detail::if_flat<Source> = 0>
[[nodiscard]] auto to_catted(const Device& dev, const Source& source, const Map& map = {}) {
  detail::owned_copy<catted<Device::space>, Source> out;
  to_catted(dev, source, out, map);
  return out;
}

/// Rebuilds `out` with the sequences of `source`, transformed by `map`, time step by time step.
template <class Device, class Source, class T, int Rank, class Map = identity, detail::if_flat<Source> = 0>
void to_packed(const Device& dev, const Source& source, owned_batch<packed<Device::space>, T, Rank>& out,
               const Map& map = {}) {
  detail::copy_to_owned(dev, source, out, map, {}, [&](const auto& lengths, const auto& target) {
    detail::build_packed(dev, "source", lengths, target);
  });
}

/// A packed copy of a batch or of a range of ranges, transformed by `map`. Returns an `owned_batch`.
template <class Device, class Source, class Map = identity, detail::when<detail::is_map<Map>> = 0,
          detail::if_flat<Source> = 0>
[[nodiscard]] auto to_packed(const Device& dev, const Source& source, const Map& map = {}) {
  detail::owned_copy<packed<Device::space>, Source> out;
  to_packed(dev, source, out, map);
  return out;
}

/// How `to_padded` lays out its rows of cells.
template <class T>
struct pad_options {
  /// The cells of each sequence; by default the longest length.
  index_t width = none;
  /// The value of the cells that hold no token.
  T fill{};
  /// The end at which the tokens lie.
  align alignment = align::front;
  /// The end that a longer sequence loses. By default that is an error.
  jagged::truncation truncation = jagged::truncation::never;
};

/// Rebuilds `out` with the sequences of `source`, transformed by `map`, in rows of cells.
template <class Device, class Source, class T, int Rank, class Map, detail::when<detail::is_map<Map>> = 0,
          detail::if_flat<Source> = 0>
void to_padded(const Device& dev, const Source& source, owned_batch<padded<Device::space>, T, Rank>& out,
               const Map& map, const pad_options<detail::source_value<Source>>& options) {
  if constexpr (Device::space == memory::host && detail::holds_host_ranges<Source>() && std::is_same_v<Map, identity> &&
                std::is_same_v<T, detail::source_value<Source>> && Rank == 1) {
    if (detail::is_serial(dev))
      return detail::pad_ranges(dev, source, out, {options.width, options.alignment, options.truncation}, options.fill);
  }
  detail::copy_to_owned(dev, source, out, map, options.fill, [&](const auto& lengths, const auto& target) {
    const index_t width = options.width == none ? detail::longest_of(dev, lengths) : options.width;
    detail::build_padded(dev, lengths, {width, options.alignment, options.truncation}, target);
  });
}

/// Rebuilds `out` with the sequences of `source` in rows of cells.
template <class Device, class Source, class T, int Rank, detail::if_flat<Source> = 0>
void to_padded(const Device& dev, const Source& source, owned_batch<padded<Device::space>, T, Rank>& out,
               const pad_options<detail::source_value<Source>>& options) {
  to_padded(dev, source, out, identity{}, options);
}

/// A padded copy of a batch or of a range of ranges, transformed by `map`. Its values are `[count, width, ...]`.
/// Returns an `owned_batch`.
template <class Device, class Source, class Map, detail::when<detail::is_map<Map>> = 0, detail::if_flat<Source> = 0>
[[nodiscard]] auto to_padded(const Device& dev, const Source& source, const Map& map,
                             const pad_options<detail::source_value<Source>>& options) {
  detail::owned_copy<padded<Device::space>, Source> out;
  to_padded(dev, source, out, map, options);
  return out;
}

/// A padded copy of a batch or of a range of ranges: with a fill of -1, `[[1 2] [3]]` gives `[[1 2] [3 -1]]`.
/// Returns an `owned_batch`.
template <class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto to_padded(const Device& dev, const Source& source,
                             const pad_options<detail::source_value<Source>>& options) {
  return to_padded(dev, source, identity{}, options);
}

/// These four forms take the members of `pad_options` in order, or none of them. So a lone number is the width.
template <class Device, class Source, class T, int Rank, class Map, detail::when<detail::is_map<Map>> = 0,
          detail::if_flat<Source> = 0>
void to_padded(const Device& dev, const Source& source, owned_batch<padded<Device::space>, T, Rank>& out,
               const Map& map, index_t width = none, const detail::source_value<Source>& fill = {},
               align alignment = align::front, truncation cut = truncation::never) {
  to_padded(dev, source, out, map, {width, fill, alignment, cut});
}

/// Rebuilds `out` with the sequences of `source` in rows of `width` cells, or of the longest length if that is `none`.
template <class Device, class Source, class T, int Rank, detail::if_flat<Source> = 0>
void to_padded(const Device& dev, const Source& source, owned_batch<padded<Device::space>, T, Rank>& out,
               index_t width = none, const detail::source_value<Source>& fill = {}, align alignment = align::front,
               truncation cut = truncation::never) {
  to_padded(dev, source, out, identity{}, {width, fill, alignment, cut});
}

/// A padded copy, transformed by `map`, of this `width`, or of the longest length if that is `none`.
/// Returns an `owned_batch`.
template <class Device, class Source, class Map, detail::when<detail::is_map<Map>> = 0, detail::if_flat<Source> = 0>
[[nodiscard]] auto to_padded(const Device& dev, const Source& source, const Map& map, index_t width = none,
                             const detail::source_value<Source>& fill = {}, align alignment = align::front,
                             truncation cut = truncation::never) {
  return to_padded(dev, source, map, {width, fill, alignment, cut});
}

/// A padded copy of this `width`, or of the longest length if that is `none`. To name the fill, pass `pad_options`.
/// Returns an `owned_batch`.
template <class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto to_padded(const Device& dev, const Source& source, index_t width = none,
                             const detail::source_value<Source>& fill = {}, align alignment = align::front,
                             truncation cut = truncation::never) {
  return to_padded(dev, source, identity{}, {width, fill, alignment, cut});
}

/// A copy of a batch, layout included, in the memory of `dev`. It is catted unless the batch is packed or padded.
/// Returns an `owned_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_device(const Device& dev, const batch<Layout, T, Rank>& sequences) {
  return detail::batch_in<Device::space>(dev, sequences);
}

/// A copy of a batch in host memory, catted unless it is packed or padded. Reading from a GPU is an explicit wait.
/// Returns an `owned_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_host(const Device& dev, const batch<Layout, T, Rank>& sequences) {
  return detail::batch_in<memory::host>(dev, sequences);
}

}  // namespace jagged
