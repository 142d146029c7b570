// The layouts of plain values beside a batch, and of the results that a call owns.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>

namespace jagged::detail {

/// A passing catted layout with the lengths of `like`.
template <class Device, class Batch>
catted<Device::space> catted_like(const Device& dev, const Batch& like) {
  catted<Device::space> layout;
  build_catted(dev, "batch", like.layout(), into(layout, lifetime::scratch));
  return layout;
}

/// `array` itself if it is a batch, else the batch of its values in the layout of `like`. Beside a list they are
/// catted.
template <class Device, class Batch, class Array, class... Fill>
auto laid_out_like([[maybe_unused]] const Device& dev, const Batch& like, Array& array,
                   [[maybe_unused]] const Fill&... fill) {
  static_assert(is_batch<Batch>, "jagged: expected a batch, such as layout.over(values)");
  if constexpr (is_batch<bare<Array>>) {
    return array;
  } else if constexpr (batch_traits<Batch>.own_views) {
    return catted_like(dev, like).over(array, fill...);
  } else {
    return like.layout().over(array, fill...);
  }
}

/// A buffer of a row for each token of `like`, which `write(a batch over it)` fills. It is in the layout of `like`,
/// with zeros in the rows that that leaves out. Where that would be a whole cache, or cannot be written, it is catted.
template <class T, class Device, class Batch, class Write>
auto result_like(const Device& dev, const Batch& like, const Write& write, const T& fill = {},
                 index_t last_extent = none) {
  constexpr layout_traits traits = batch_traits<Batch>;
  const auto in_layout = [&](const auto& layout, auto shape) {
    const layout_sizes& sizes = state_of(layout).sizes;
    if (last_extent != none) shape.back() = last_extent;
    auto out = make_buffer<T>(dev, shape);
    if (!sizes.has_padding() && !out.empty()) {
      const bool gapless = sizes.exact_total && sizes.disjoint && sizes.rows - sizes.first_row == sizes.total;
      clear(dev, out.data(), (gapless ? sizes.first_row : shape[0]) * out.view().stride(0) * size_of<T>);
    }
    write(layout.over(out, fill));
    return out;
  };
  if constexpr (traits.in_pages() || traits.own_views || traits.read_only()) {
    return in_layout(catted_like(dev, like), rows_shape(like, like.layout().total()));
  } else if constexpr (traits.cells) {
    return in_layout(like.layout(), like.values().shape());
  } else {
    return in_layout(like.layout(), rows_shape(like, like.layout().rows()));
  }
}

}  // namespace jagged::detail
