// Batch normalisation.
#pragma once

#include <jagged/dense/operands.hpp>

namespace jagged {
namespace dense {

/// The result of `batch_norm`.
template <class T, int Rank>
struct normalized {
  /// The input's shape, normalised.
  buffer<T, Rank> values;
  /// Of each channel.
  buffer<T> mean;
  /// Of each channel.
  buffer<T> variance;
};

/// Normalises each channel, an entry of the last axis, over all the other axes:
/// `(x - mean) / sqrt(variance + epsilon) * scale + shift`.
/// The variance divides by the count, and both statistics are NaN if that is 0. `out` may be `x`.
template <class Device, class X, class Scale, class Shift, class Out, class Mean, class Variance>
void batch_norm(const Device& dev, const X& x, const Scale& scales, const Shift& shifts, Out&& out, Mean&& mean,
                Variance&& variance, double epsilon = 1e-5) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T>(x);
  const auto factors = dense_input<T, 1>(scales);
  const auto offsets = dense_input<T, 1>(shifts);
  const index_t channels = from.shape().back();
  if (factors.size() != channels) fail_on_shapes("scales", raw(factors), "x", raw(from), "the last axes must be equal");
  if (offsets.size() != channels) fail_on_shapes("shifts", raw(offsets), "x", raw(from), "the last axes must be equal");
  if (!(epsilon >= 0)) fail("epsilon", "must not be negative or NaN");
  const auto to = dense_output("out", out, from.shape(), factors, offsets);
  require_same_or_apart(raw(from), raw(to));
  const auto means = dense_output("mean", mean, dims<1>{channels}, from, to, factors, offsets);
  const auto variances = dense_output("variance", variance, dims<1>{channels}, from, to, factors, offsets, means);
  if (channels == 0) return;

  // Each block's mean and squared deviations take two passes while it is in cache, and are then merged in order.
  const auto values = contiguous(cpu_only(dev), from);
  const index_t count = from.size() / channels;
  const index_t block = clamp(8192 / channels, 32, 1024);
  const index_t blocks = divide_up(count, block);
  const scratch<T> memory(dev, (2 * blocks + 3) * channels);
  const auto row = [&](auto* data, index_t i) {
    return array_map<std::remove_pointer_t<decltype(data)>>(data + i * channels, eigen_index(channels));
  };
  for_each_block(dev, count, block, channels * size_of<T>, [&](index_t begin, index_t end) {
    const auto rows = rows_at(values.view.data() + begin * channels, end - begin, channels, channels);
    auto center = row(memory.data(), 2 * (begin / block));
    center.setZero();  // summing from the first row keeps a constant channel's mean exact
    for (Eigen::Index i = 1; i < rows.cols(); ++i) center += rows.col(i) - rows.col(0);
    center = center / static_cast<T>(end - begin) + rows.col(0);
    auto squares = row(memory.data(), 2 * (begin / block) + 1);
    squares.setZero();
    for (Eigen::Index i = 0; i < rows.cols(); ++i) squares += (rows.col(i) - center).square();
  });
  auto center = row(memory.data(), 2 * blocks);
  auto factor = row(memory.data(), 2 * blocks + 1);
  auto offset = row(memory.data(), 2 * blocks + 2);
  for (Eigen::Index c = 0; c < channels; ++c) {
    using merging = scalar::fold<jagged::variance, double, 1>;
    merging::state all = merging::identity();
    for (index_t k = 0; k < blocks; ++k) {
      const T* const own = memory.data() + 2 * k * channels + c;
      const auto size = static_cast<double>(detail::min(count - k * block, block));
      all = merging::settle(merging::merge(all, {size, own[0], 0, own[channels]}));
    }
    const double spread = merging(jagged::variance{}).finish(all, count);
    means[c] = center[c] = count > 0 ? static_cast<T>(all.shift) : extremes<T>::nan;
    variances[c] = static_cast<T>(spread);
    factor[c] = static_cast<T>(factors[c] / std::sqrt(spread + epsilon));
    offset[c] = offsets[c];
  }
  write_contiguously(cpu_only(dev), to, [&](const view_of<Out>& result) {
    for_each_block(dev, count, block, 2 * channels * size_of<T>, [&](index_t begin, index_t end) {
      for (index_t i = begin; i < end; ++i)
        row(result.data(), i) = (row(values.view.data(), i) - center) * factor + offset;
    });
  });
}

/// Normalises each channel, an entry of the last axis, and returns a `normalized`: the `values`, with each channel's
/// `mean` and `variance`.
template <class Device, class X, class Scale, class Shift>
[[nodiscard]] auto batch_norm(const Device& dev, const X& x, const Scale& scales, const Shift& shifts,
                              double epsilon = 1e-5) {
  using T = detail::value_of<const X>;
  const auto shape = detail::input<cpu>(x).shape();
  normalized<T, detail::view_of<const X>::rank> out{make_buffer<T>(detail::cpu_only(dev), shape),
                                                    make_buffer<T>(dev, shape.back()),
                                                    make_buffer<T>(dev, shape.back())};
  batch_norm(dev, x, scales, shifts, out.values, out.mean, out.variance, epsilon);
  return out;
}

}  // namespace dense
}  // namespace jagged
