// The gather from one layout to another, together with that other layout.
// A catted source is a layout or just its lengths. The forms with outputs rebuild `layout`.
#pragma once

#include <jagged/ops/indices/detail/conversions.hpp>

namespace jagged {

template <class Index, class Layout>
struct conversion {
  buffer<Index, 1, Layout::space> indices;
  Layout layout;
};

template <class Device, class Source, class Out>
void pack_catted_indices(const Device& dev, const Source& source, Out&& out, packed<Device::space>& layout) {
  detail::convert_into<detail::layout_kind::catted>(dev, source, out, layout);
}

template <class Index = index_t, class Device, class Source>
auto pack_catted_indices(const Device& dev, const Source& source) {
  return detail::converted<detail::layout_kind::catted, Index, packed<Device::space>>(dev, source);
}

template <class Device, class Source, class Out>
void pack_padded_indices(const Device& dev, const Source& source, Out&& out, packed<Device::space>& layout) {
  detail::convert_into<detail::layout_kind::padded>(dev, source, out, layout);
}

template <class Index = index_t, class Device, class Source>
auto pack_padded_indices(const Device& dev, const Source& source) {
  return detail::converted<detail::layout_kind::padded, Index, packed<Device::space>>(dev, source);
}

template <class Device, class Source, class Out>
void cat_packed_indices(const Device& dev, const Source& source, Out&& out, catted<Device::space>& layout) {
  detail::convert_into<detail::layout_kind::packed>(dev, source, out, layout);
}

template <class Index = index_t, class Device, class Source>
auto cat_packed_indices(const Device& dev, const Source& source) {
  return detail::converted<detail::layout_kind::packed, Index, catted<Device::space>>(dev, source);
}

template <class Device, class Source, class Out>
void cat_padded_indices(const Device& dev, const Source& source, Out&& out, catted<Device::space>& layout) {
  detail::convert_into<detail::layout_kind::padded>(dev, source, out, layout);
}

template <class Index = index_t, class Device, class Source>
auto cat_padded_indices(const Device& dev, const Source& source) {
  return detail::converted<detail::layout_kind::padded, Index, catted<Device::space>>(dev, source);
}

template <class Device, class Source, class Out>
void pad_catted_indices(const Device& dev, const Source& source, index_t width, Out&& out,
                        padded<Device::space>& layout, align alignment = align::front) {
  detail::convert_into<detail::layout_kind::catted>(dev, source, out, layout, {width, alignment});
}

template <class Index = index_t, class Device, class Source>
auto pad_catted_indices(const Device& dev, const Source& source, index_t width, align alignment = align::front) {
  return detail::converted<detail::layout_kind::catted, Index, padded<Device::space>>(dev, source, {width, alignment});
}

template <class Device, class Source, class Out>
void pad_packed_indices(const Device& dev, const Source& source, index_t width, Out&& out,
                        padded<Device::space>& layout, align alignment = align::front) {
  detail::convert_into<detail::layout_kind::packed>(dev, source, out, layout, {width, alignment});
}

template <class Index = index_t, class Device, class Source>
auto pad_packed_indices(const Device& dev, const Source& source, index_t width, align alignment = align::front) {
  return detail::converted<detail::layout_kind::packed, Index, padded<Device::space>>(dev, source, {width, alignment});
}

}  // namespace jagged
