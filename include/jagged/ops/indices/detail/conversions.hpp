// The work behind the calls in ops/indices/conversions.hpp.
#pragma once

#include <jagged/ops/indices/gathers.hpp>

namespace jagged {
template <class Index, class Layout>
struct conversion;
}  // namespace jagged

namespace jagged::detail {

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

}  // namespace jagged::detail
