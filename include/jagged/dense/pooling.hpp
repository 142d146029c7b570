// Pools `[images, height, width, channels]` over windows that tile each image exactly.
#pragma once

#include <jagged/dense/map.hpp>

namespace jagged {
namespace dense {

/// The result of `max_pool`.
template <class T, class Index>
struct pooled {
  /// Each window's maximum.
  buffer<T, 4> values;
  /// Where that is in its image: `row * width + column`.
  buffer<Index, 4> positions;
};

}  // namespace dense

namespace detail {

template <class View>
dims<4> pooled_shape(const char* argument, const View& x, index_t height, index_t width) {
  if (height < 1 || width < 1 || x.extent(1) % height != 0 || x.extent(2) % width != 0) {
    fail_on_shapes(argument, raw(x), "the pool", {0, 0, 2, {height, width}, {}},
                   "the pool's sizes must be positive, and divide the height and width");
  }
  return {x.extent(0), x.extent(1) / height, x.extent(2) / width, x.extent(3)};
}

/// For each row of output pixels, calls `pool(row number, pixels, cell)`, where `cell(k)` has cell k of their windows.
template <class T, class Pool>
void pool_rows(const cpu& dev, const tensor_view<const T, 4>& x, const tensor_view<T, 4>& out, index_t height,
               index_t width, const Pool& pool) {
  if (out.empty()) return;
  const auto image = contiguous(dev, x);
  const index_t channels = x.extent(3);
  const index_t line = x.extent(2) * channels;
  const index_t pixels = out.extent(2);
  write_contiguously(dev, out, [&](const tensor_view<T, 4>& result) {
    for_each_block(
        dev, out.extent(0) * out.extent(1), 1, height * line * size_of<T>, [&](index_t row, index_t /*end*/) {
          const T* const first = image.view.data() + row * height * line;
          pool(row, rows_at(result.data() + row * pixels * channels, pixels, channels, channels), [&](index_t k) {
            return rows_at(first + k / width * line + k % width * channels, pixels, channels, width * channels);
          });
        });
  });
}

/// Large windows are summed by halves, which keeps rounding errors logarithmic.
template <class T, class Cell>
void add_cells(rows_map<T>& total, const Cell& cell, index_t begin, index_t end) {
  if (end - begin <= 256) {
    total = cell(begin);
    for (index_t k = begin + 1; k < end; ++k) total += cell(k);
    return;
  }
  const scratch<T> memory(cpu{}, total.size());
  rows_map<T> rest = rows_at(memory.data(), total.cols(), total.rows(), total.rows());
  add_cells<T>(total, cell, begin, (begin + end) / 2);
  add_cells<T>(rest, cell, (begin + end) / 2, end);
  total += rest;
}

template <class T, class Cell>
void take_largest(rows_map<T>& best, const Cell& cell, index_t cells) {
  best = larger(cell(0), cell(min(1, cells - 1)));
  for (index_t k = 2; k < cells; ++k) best = larger(best, cell(k));
}

}  // namespace detail

namespace dense {

/// Writes the mean of each window of `x`, `[images, height, width, channels]`. Windows must tile the image.
template <class Device, class X, class Out>
void average_pool(const Device& dev, const X& x, Out&& out, index_t pool_height, index_t pool_width) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T, 4>(x);
  const auto to = dense_output("out", out, pooled_shape("x", from, pool_height, pool_width), from);
  pool_rows(cpu_only(dev), from, to, pool_height, pool_width,
            [&](index_t /*row*/, rows_map<T> total, const auto& cell) {
              add_cells<T>(total, cell, 0, pool_height * pool_width);
              total /= static_cast<T>(pool_height * pool_width);
            });
}

/// The mean of each window of `x`, `[images, height, width, channels]`. Windows must tile the image. Returns a buffer.
template <class Device, class X>
[[nodiscard]] auto average_pool(const Device& dev, const X& x, index_t pool_height, index_t pool_width) {
  auto out = make_buffer<detail::value_of<const X>>(
      detail::cpu_only(dev), detail::pooled_shape("x", detail::input<cpu>(x), pool_height, pool_width));
  average_pool(dev, x, out, pool_height, pool_width);
  return out;
}

/// The gradient at the input of `average_pool`, from the `gradient` at its result.
template <class Device, class Gradient, class Out>
void average_pool_gradient(const Device& dev, const Gradient& gradient, Out&& out, index_t pool_height,
                           index_t pool_width) {
  using namespace detail;
  const auto from = dense_input<value_of<Out>, 4>(gradient);
  const auto to = output<cpu>("out", out);
  const dims<4> s = pooled_shape("out", to, pool_height, pool_width);
  if (s != from.shape()) fail_on_shapes("gradient", raw(from), "out", raw(to), "it must be " + shape_text(s));
  require_apart("out", to, from);
  if (to.empty()) return;
  zip(dev, unsqueeze(unsqueeze(from, 2), 4), pool_height * pool_width,
      reshape(to, {s[0], s[1], pool_height, s[2], pool_width, s[3]}),
      [](const auto& shared, const auto& cells) { return shared / cells; });
}

/// The gradient at the input of `average_pool`: each entry of `gradient`, shared evenly over its window.
/// Returns a buffer.
template <class Device, class Gradient>
[[nodiscard]] auto average_pool_gradient(const Device& dev, const Gradient& gradient, index_t pool_height,
                                         index_t pool_width) {
  auto shape = detail::input<cpu>(gradient).shape();
  shape[1] = detail::saturating_product(shape[1], detail::max(pool_height, 1));
  shape[2] = detail::saturating_product(shape[2], detail::max(pool_width, 1));
  auto out = make_buffer<detail::value_of<const Gradient>>(detail::cpu_only(dev), shape);
  average_pool_gradient(dev, gradient, out, pool_height, pool_width);
  return out;
}

/// Writes the maximum of each window of `x`, `[images, height, width, channels]`. NaN propagates.
template <class Device, class X, class Out>
void max_pool(const Device& dev, const X& x, Out&& out, index_t pool_height, index_t pool_width) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T, 4>(x);
  const auto to = dense_output("out", out, pooled_shape("x", from, pool_height, pool_width), from);
  pool_rows(cpu_only(dev), from, to, pool_height, pool_width, [&](index_t /*row*/, rows_map<T> best, const auto& cell) {
    take_largest<T>(best, cell, pool_height * pool_width);
  });
}

/// Also gives where each window's first NaN, or else first maximum, is in its image: `row * width + column`.
template <class Device, class X, class Out, class Positions>
void max_pool(const Device& dev, const X& x, Out&& out, Positions&& positions, index_t pool_height,
              index_t pool_width) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T, 4>(x);
  const auto to = dense_output("out", out, pooled_shape("x", from, pool_height, pool_width), from);
  const auto places = dense_output("positions", positions, to.shape(), from, to);
  require_fits<value_of<Positions>>("positions", from.extent(1) * from.extent(2) - 1);
  pool_rows(cpu_only(dev), from, to, pool_height, pool_width, [&](index_t row, rows_map<T> best, const auto& cell) {
    take_largest<T>(best, cell, pool_height * pool_width);
    const index_t y = row % to.extent(1);
    const auto found = select(select(places, 0, row / to.extent(1)), 0, y);
    for (index_t k = pool_height * pool_width - 1; k >= 0; --k) {
      const auto values = cell(k);
      for (Eigen::Index i = 0; i < best.cols(); ++i) {
        const auto place = static_cast<value_of<Positions>>((y * pool_height + k / pool_width) * from.extent(2) +
                                                            i * pool_width + k % pool_width);
        for (Eigen::Index c = 0; c < best.rows(); ++c) {
          found(i, c) = values(c, i) < best(c, i) || is_nan(best(c, i)) > is_nan(values(c, i)) ? found(i, c) : place;
        }
      }
    }
  });
}

/// The `values` of each window's maximum, and their `positions` in the image, `row * width + column`.
template <class Index = index_t, class Device, class X>
[[nodiscard]] pooled<detail::value_of<const X>, Index> max_pool(const Device& dev, const X& x, index_t pool_height,
                                                                index_t pool_width) {
  const dims<4> shape = detail::pooled_shape("x", detail::input<cpu>(x), pool_height, pool_width);
  pooled<detail::value_of<const X>, Index> out{make_buffer<detail::value_of<const X>>(detail::cpu_only(dev), shape),
                                               make_buffer<Index>(dev, shape)};
  max_pool(dev, x, out.values, out.positions, pool_height, pool_width);
  return out;
}

}  // namespace dense
}  // namespace jagged
