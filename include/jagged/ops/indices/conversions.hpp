// The gather from one layout to another, together with that other layout.
// A catted source is a layout or just its lengths. The forms with outputs rebuild `layout`.
#pragma once

#include <jagged/ops/indices/detail/conversions.hpp>

namespace jagged {

/// A gather, and the layout of its result.
template <class Index, class Layout>
struct conversion {
  /// For `gather`: the source's row for each slot of `layout`, or `none`.
  buffer<Index, 1, Layout::space> indices;
  /// The layout of the gathered rows.
  Layout layout;
};

/// Writes the gather from a catted layout, or its lengths, to packed order, and rebuilds `layout` as that packed one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void pack_catted_indices(const Device& dev, const Source& source, Out&& out, packed<Device::space>& layout) {
  detail::convert<detail::layout_kind::catted>(dev, source, detail::given_output<Device>(out, false), layout);
}

/// The gather `indices` from a catted layout, or its lengths, to packed order, and that packed `layout`.
/// Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto pack_catted_indices(const Device& dev, const Source& source) {
  conversion<Index, packed<Device::space>> result;
  detail::convert<detail::layout_kind::catted>(dev, source, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

/// Writes the gather from a padded layout's cells to packed order, and rebuilds `layout` as that packed one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void pack_padded_indices(const Device& dev, const Source& source, Out&& out, packed<Device::space>& layout) {
  detail::convert<detail::layout_kind::padded>(dev, source, detail::given_output<Device>(out, false), layout);
}

/// The gather `indices` from a padded layout's cells to packed order, and that packed `layout`. Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto pack_padded_indices(const Device& dev, const Source& source) {
  conversion<Index, packed<Device::space>> result;
  detail::convert<detail::layout_kind::padded>(dev, source, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

/// Writes the gather from a packed layout to catted order, and rebuilds `layout` as that catted one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void cat_packed_indices(const Device& dev, const Source& source, Out&& out, catted<Device::space>& layout) {
  detail::convert<detail::layout_kind::packed>(dev, source, detail::given_output<Device>(out, false), layout);
}

/// The gather `indices` from a packed layout to catted order, and that catted `layout`. Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto cat_packed_indices(const Device& dev, const Source& source) {
  conversion<Index, catted<Device::space>> result;
  detail::convert<detail::layout_kind::packed>(dev, source, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

/// Writes the gather from a padded layout's cells to catted order, and rebuilds `layout` as that catted one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void cat_padded_indices(const Device& dev, const Source& source, Out&& out, catted<Device::space>& layout) {
  detail::convert<detail::layout_kind::padded>(dev, source, detail::given_output<Device>(out, false), layout);
}

/// The gather `indices` from a padded layout's cells to catted order, and that catted `layout`. Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto cat_padded_indices(const Device& dev, const Source& source) {
  conversion<Index, catted<Device::space>> result;
  detail::convert<detail::layout_kind::padded>(dev, source, detail::owned_output(dev, result.indices), result.layout);
  return result;
}

/// Writes the gather from a catted layout, or its lengths, to `width` cells each, and rebuilds `layout` as that padded
/// one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void pad_catted_indices(const Device& dev, const Source& source, index_t width, Out&& out,
                        padded<Device::space>& layout, align alignment = align::front) {
  detail::convert<detail::layout_kind::catted>(dev, source, detail::given_output<Device>(out, false), layout,
                                               {width, alignment});
}

/// The gather `indices` from a catted layout, or its lengths, to `width` cells each, and that padded `layout`.
/// Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto pad_catted_indices(const Device& dev, const Source& source, index_t width,
                                      align alignment = align::front) {
  conversion<Index, padded<Device::space>> result;
  detail::convert<detail::layout_kind::catted>(dev, source, detail::owned_output(dev, result.indices), result.layout,
                                               {width, alignment});
  return result;
}

/// Writes the gather from a packed layout to `width` cells each, and rebuilds `layout` as that padded one.
template <class Device, class Source, class Out, detail::if_flat<Source> = 0>
void pad_packed_indices(const Device& dev, const Source& source, index_t width, Out&& out,
                        padded<Device::space>& layout, align alignment = align::front) {
  detail::convert<detail::layout_kind::packed>(dev, source, detail::given_output<Device>(out, false), layout,
                                               {width, alignment});
}

/// The gather `indices` from a packed layout to `width` cells each, and that padded `layout`. Returns a `conversion`.
template <class Index = index_t, class Device, class Source, detail::if_flat<Source> = 0>
[[nodiscard]] auto pad_packed_indices(const Device& dev, const Source& source, index_t width,
                                      align alignment = align::front) {
  conversion<Index, padded<Device::space>> result;
  detail::convert<detail::layout_kind::packed>(dev, source, detail::owned_output(dev, result.indices), result.layout,
                                               {width, alignment});
  return result;
}

}  // namespace jagged
