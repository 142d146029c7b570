// The ways to hand over the lengths, offsets, mask or batch sizes from which a layout is built.
#pragma once

#include <jagged/ops/detail/builds/given_lengths.hpp>

namespace jagged {

/// Declares that the lengths in `values` add up to `total` and are at most `max_length`. A GPU checks that without
/// waiting. The layout reports the declared figures, and a packed one has a step for each of `max_length`.
/// Returns a `declared`.
template <class Array>
[[nodiscard]] auto with_total(Array&& values, index_t total, index_t max_length = detail::index_max) {
  return detail::declare(detail::lasting_view(std::forward<Array>(values)), "total", true, total, max_length);
}

/// As `with_total`, for tokens that lie within the first `capacity` rows. Returns a `declared`.
template <class Array>
[[nodiscard]] auto with_capacity(Array&& values, index_t capacity, index_t max_length = detail::index_max) {
  return detail::declare(detail::lasting_view(std::forward<Array>(values)), "capacity", false, capacity, max_length);
}

/// Lets the call wait for the device and copy `values` to the host, where they count as host data.
/// Returns a `reading_back`.
template <class Array>
[[nodiscard]] auto read_back(Array&& values) {
  return reading_back<detail::const_view_of<Array>>{detail::lasting_view(std::forward<Array>(values))};
}

/// The lengths that `map` gives the sequences of `layout`. Like a layout itself, a layout can be built from it.
template <class Layout, class Map>
[[nodiscard]] mapped_lengths<Layout, Map> lengths_after(const Layout& layout, const Map& map) {
  static_assert(detail::is_layout<Layout> && detail::is_map<Map>, "jagged: lengths_after takes a layout and a map");
  return {layout, map};
}

}  // namespace jagged
