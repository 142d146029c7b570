// Convolution, as the product of an image's patches and the filters.
#pragma once

#include <jagged/dense/products.hpp>

namespace jagged {
namespace dense {

/// How `conv2d` moves its filters, and the zeros that it puts around each image.
struct conv_options {
  /// Rows from one window to the next.
  index_t stride_height = 1;
  /// Columns from one window to the next.
  index_t stride_width = 1;
  /// Rows of zeros above.
  index_t pad_top = 0;
  /// Rows of zeros below.
  index_t pad_bottom = 0;
  /// Columns of zeros on the left.
  index_t pad_left = 0;
  /// Columns of zeros on the right.
  index_t pad_right = 0;
};

}  // namespace dense

namespace detail {

template <class View>
dims<4> convolved_shape(const View& x, const View& filters, const dense::conv_options& o) {
  require_within("stride_height", o.stride_height, 1);
  require_within("stride_width", o.stride_width, 1);
  require_within("pad_top", o.pad_top, 0);
  require_within("pad_bottom", o.pad_bottom, 0);
  require_within("pad_left", o.pad_left, 0);
  require_within("pad_right", o.pad_right, 0);
  const index_t down = x.extent(1) + o.pad_top + o.pad_bottom - filters.extent(1);
  const index_t across = x.extent(2) + o.pad_left + o.pad_right - filters.extent(2);
  if (x.extent(3) != filters.extent(3) || down < 0 || across < 0) {
    fail_on_shapes("filters", raw(filters), "x", raw(x), "they need the same channels, and to fit the padded image");
  }
  return {x.extent(0), down / o.stride_height + 1, across / o.stride_width + 1, filters.extent(0)};
}

/// Lists what each of output pixels [begin, end) sees of the contiguous `x`, with zeros for padding.
template <class T>
void list_patches(const tensor_view<const T, 4>& x, const dims<4>& filters, const dims<4>& result,
                  const dense::conv_options& o, index_t begin, index_t end, T* patches) {
  const index_t channels = x.extent(3);
  for (index_t pixel = begin; pixel < end; ++pixel) {
    const index_t image = pixel / result[2] / result[1];
    const index_t top = pixel / result[2] % result[1] * o.stride_height - o.pad_top;
    const index_t left = pixel % result[2] * o.stride_width - o.pad_left;
    const index_t first = clamp(-left, 0, filters[2]);
    const index_t last = clamp(x.extent(2) - left, first, filters[2]);
    for (index_t h = top; h < top + filters[1]; ++h, patches += filters[2] * channels) {
      const bool sees = first < last && !outside(h, x.extent(1));
      if (!sees || last - first < filters[2]) std::fill_n(patches, filters[2] * channels, T{0});
      if (sees) std::copy_n(&x(image, h, left + first, 0), (last - first) * channels, patches + first * channels);
    }
  }
}

}  // namespace detail

namespace dense {

/// Cross-correlates `x`, `[images, height, width, in]`, with `filters`, `[out, height, width, in]`.
template <class Device, class X, class Filters, class Out, detail::when<detail::is_array<Out>> = 0>
void conv2d(const Device& dev, const X& x, const Filters& filters, Out&& out, const conv_options& options = {}) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T, 4>(x);
  const auto bank = dense_input<T, 4>(filters);
  const auto to = dense_output("out", out, convolved_shape(from, bank, options), from, bank);
  if (to.empty()) return;
  const auto image = contiguous(cpu_only(dev), from);
  const auto weights = contiguous(cpu_only(dev), bank);
  const index_t columns = to.extent(3);
  const index_t depth = bank.size() / columns;
  const bool pointwise = depth == from.extent(3) && (options.stride_height | options.stride_width) == 1 &&
                         (options.pad_top | options.pad_bottom | options.pad_left | options.pad_right) == 0;
  write_contiguously(cpu_only(dev), to, [&](const tensor_view<T, 4>& result) {
    constexpr index_t block = 240;
    const auto factor = transposed(view(weights.view.data(), columns, depth));
    for_each_block(
        cpu_only(dev), to.size() / columns, block, product_bytes(1, depth, columns), [&](index_t begin, index_t end) {
          const scratch<T> patches(cpu{}, pointwise ? 0 : saturating_product(end - begin, depth));
          if (!pointwise && depth > 0)
            list_patches(image.view, bank.shape(), to.shape(), options, begin, end, patches.data());
          multiply<T>(view(pointwise ? image.view.data() + begin * depth : patches.data(), end - begin, depth), factor,
                      view(result.data() + begin * columns, end - begin, columns));
        });
  });
}

/// The cross-correlation of `x`, `[images, height, width, in]`, with `filters`, `[out, height, width, in]`.
/// Returns a buffer.
template <class Device, class X, class Filters>
[[nodiscard]] auto conv2d(const Device& dev, const X& x, const Filters& filters, const conv_options& options = {}) {
  using T = detail::value_of<const X>;
  auto out = make_buffer<T>(
      detail::cpu_only(dev),
      detail::convolved_shape(detail::dense_input<T, 4>(x), detail::dense_input<T, 4>(filters), options));
  conv2d(dev, x, filters, out, options);
  return out;
}

}  // namespace dense
}  // namespace jagged
