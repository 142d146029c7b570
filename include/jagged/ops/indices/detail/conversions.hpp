// The work behind the calls in ops/indices/conversions.hpp.
#pragma once

#include <jagged/ops/indices/gathers.hpp>

namespace jagged::detail {

/// Builds `layout` from `source`, and writes the indices to what `output(slots, rows)` returns before the build.
template <layout_kind From, class Device, class Source, class Layout, class Output>
void convert(const Device& dev, const Source& source, const Output& output, Layout& layout,
             const padding_options& pad = {}) {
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
    write_indices<Source, Layout>(dev, indexed_input(dev, source), state_of(layout), out, identity{});
  } else {
    write_numbers(dev, in_catted_order(state_of(layout), 0, 1), state_of(layout), out);
  }
}

}  // namespace jagged::detail
