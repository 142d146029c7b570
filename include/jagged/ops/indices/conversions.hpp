// The gather from one layout to another, together with that other layout.
// A catted source is a layout or just its lengths. The forms with outputs rebuild `layout`.
#pragma once

#include <jagged/ops/indices/gathers.hpp>

namespace jagged {

template <class Index, class Layout>
struct conversion {
  buffer<Index, 1, Layout::space> indices;
  Layout layout;
};

namespace detail {

/// Builds `layout` from `source`, and writes the indices to what `output(slots, rows)` returns before the build.
template <layout_kind From, class Device, class Source, class Layout, class Output>
void convert(const Device& dev, const Source& source, Layout& layout, const padding_options& pad,
             const Output& output) {
  decltype(output(0, 0)) out;
  const auto target = into(layout, lifetime::result, [&](const layout_sizes& sizes) {
    if constexpr (is_layout<Source>) {
      static_assert(Source::kind == From, "jagged: the source is not the layout that this function's name says");
      out = output(sizes.slots(), source.rows());
    } else {
      static_assert(From == layout_kind::catted,
                    "jagged: the source must be the layout that this function's name says");
      out = output(sizes.slots(), sizes.total);
    }
  });
  if constexpr (Layout::kind == layout_kind::packed) {
    build_packed(dev, "lengths", source, target);
  } else if constexpr (Layout::kind == layout_kind::padded) {
    build_padded(dev, source, pad, target);
  } else {
    build_catted(dev, "lengths", source, target);
  }
  if constexpr (is_layout<Source>) {
    write_indices(dev, indexed_input(dev, source), state_of(layout), out, identity{});
  } else {
    write_numbers(dev, in_catted_order(state_of(layout), 0, 1), state_of(layout), out);
  }
}

template <layout_kind From, class Device, class Source, class Out, class Layout>
void convert_into(const Device& dev, const Source& source, Out& out, Layout& layout, const padding_options& pad = {}) {
  convert<From>(dev, source, layout, pad,
                [&](index_t slots, index_t rows) { return index_output<Device>("out", out, slots, rows - 1); });
}

template <layout_kind From, class Index, class Layout, class Device, class Source>
conversion<Index, Layout> converted(const Device& dev, const Source& source, const padding_options& pad = {}) {
  conversion<Index, Layout> result;
  convert<From>(dev, source, result.layout, pad, [&](index_t slots, index_t rows) {
    result.indices = index_buffer<Index>(dev, slots, rows);
    return result.indices.view();
  });
  return result;
}

}  // namespace detail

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
