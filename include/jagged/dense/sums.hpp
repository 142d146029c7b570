// Sums and log_softmax along axes. An axis is taken for sequences of one length, so the core's reductions do the work.
#pragma once

#include <jagged/dense/operands.hpp>
#include <jagged/ops/compute/reduce.hpp>
#include <jagged/ops/compute/tokenwise.hpp>

namespace jagged {
namespace dense {

/// Asks the owning form of `sum` to leave the summed axes in, with extent 1.
struct keep_axes {};

}  // namespace dense

namespace detail {

/// Rearranges views of one shape as padded values `[sequences, axis, ...]`, and returns their layout.
inline padded<> along_axis(const cpu& dev, raw_view* views, int count, int axis) {
  raw_view before[3];
  raw_view after[3];
  for (int k = 0; k < count; ++k) {
    before[k] = views[k].axes(0, axis);
    after[k] = views[k].axes(axis + 1, views[k].ndim);
  }
  merge_axes(before, count);
  merge_axes(after, count);
  const int outer = before[0].ndim > 0 && magnitude(before[0].strides[0]) >= magnitude(views[0].strides[axis]);
  for (int k = 0; k < count; ++k) {
    raw_view v = views[k].axes(0, 0);
    v.append(outer != 0 ? before[k].shape[0] : 1, outer != 0 ? before[k].strides[0] : 0);
    v.append(views[k].shape[axis], views[k].strides[axis]);
    for (int i = outer; i < before[k].ndim; ++i) v.append(before[k].shape[i], before[k].strides[i]);
    for (int i = 0; i < after[k].ndim; ++i) v.append(after[k].shape[i], after[k].strides[i]);
    views[k] = v;
  }
  padded<> layout;
  build_padded(dev, dev, lengths_all(views[0].shape[0], views[0].shape[1]), {views[0].shape[1]},
               into(layout, lifetime::scratch));
  return layout;
}

template <class T>
auto batch_of(const padded<>& layout, const raw_view& v) {
  return layout.over(typed<T, max_ndim>(v));
}

/// `out` has the shape of `x`, and strides of 0 on the axes to sum. Neither is empty.
template <class T>
void sum_axes(const cpu& dev, const raw_view& x, const raw_view& out) {
  raw_view both[] = {x, out};
  merge_axes(both, 2);
  const raw_view whole = both[1];
  int axis = whole.ndim - 1;
  while (axis >= 0 && whole.strides[axis] != 0) --axis;
  if (axis < 0) {
    view_copy all(x, out);
    return copy_views(dev, &all, 1);
  }
  // Summed axes that are not neighbours take a pass each, from the last.
  const bool more = std::count(whole.strides, whole.strides + axis, 0) > 0;
  raw_view partial = whole;
  partial.shape[axis] = 1;
  const scratch<T> memory(dev, more ? partial.size() : 0);
  if (more) {
    partial = row_major(partial, address_of(memory.data()));
    both[1] = partial;
    both[1].shape[axis] = whole.shape[axis];
  }
  const padded<> layout = along_axis(dev, both, 2, axis);
  jagged::reduce(dev, batch_of<const T>(layout, both[0]), select(typed<T, max_ndim>(both[1]), 1, 0), sum{});
  if (!more) return;
  raw_view rest = whole;
  rest.shape[axis] = 1;
  sum_axes<T>(dev, partial, rest);
}

/// Bit k says whether axis k is among `axes`.
inline unsigned axis_set(const raw_view& x, const int* axes, int count) {
  unsigned set = 0;
  for (int i = 0; i < count; ++i) {
    require_axis(axes[i], x);
    if ((set >> axes[i] & 1U) != 0) fail("axes", ("name an axis of the shape " + shape_text(x) + " twice").c_str());
    set |= 1U << axes[i];
  }
  return set;
}

template <int Rank>
dims<Rank> summed_shape(const raw_view& x, unsigned set) {
  dims<Rank> shape{};
  std::size_t kept = 0;
  for (int axis = 0; axis < x.ndim; ++axis) {
    const bool summed = (set >> axis & 1U) != 0;
    if (!summed || Rank == x.ndim) shape[kept++] = summed ? 1 : x.shape[axis];
  }
  return shape;
}

template <class View>
raw_view along_input(const View& v) {
  static_assert(View::rank < max_ndim, "jagged: operations along an axis take at most 7 axes");
  return raw(v);
}

}  // namespace detail

namespace dense {

/// Sums over `axes`. `out` has the other axes, or has all of them with extent 1 for those that are summed.
template <class Device, class X, class Out, std::size_t Count>
void sum(const Device& dev, const X& x, Out&& out, const int (&axes)[Count]) {
  using namespace detail;
  using T = value_of<Out>;
  constexpr int rank = view_of<Out>::rank;
  static_assert(rank == view_of<const X>::rank || rank + Count == view_of<const X>::rank,
                "jagged: the output has either all the axes or those that are not summed");
  const auto values = dense_input<T>(x);
  const raw_view from = along_input(values);
  const unsigned set = axis_set(from, axes, Count);
  const raw_view to = raw(dense_output("out", out, summed_shape<rank>(from, set), values));
  if (to.size() == 0) return;
  if (from.size() == 0) {
    view_copy zeros(row_major(to, 0), to);
    return copy_views(cpu_only(dev), &zeros, 1);
  }
  raw_view spread = row_major(from, to.address);
  for (int axis = 0, own = 0; axis < from.ndim; ++axis) {
    const bool summed = (set >> axis & 1U) != 0;
    spread.strides[axis] = summed ? 0 : to.strides[own];
    own += !summed || rank == from.ndim;
  }
  sum_axes<T>(cpu_only(dev), from, spread);
}

/// The sum over `axes`, which `keep_axes{}` leaves in with extent 1. Returns a buffer.
template <class Device, class X, std::size_t Count, class Keep = detail::nothing>
[[nodiscard]] auto sum(const Device& dev, const X& x, const int (&axes)[Count], Keep /*keep_axes*/ = {}) {
  using namespace detail;
  static_assert(std::is_same_v<Keep, keep_axes> || std::is_same_v<Keep, nothing>, "jagged: expected keep_axes{}");
  static_assert(Count <= view_of<const X>::rank, "jagged: there are more axes to sum than the input has");
  constexpr int rank = view_of<const X>::rank - (std::is_same_v<Keep, keep_axes> ? 0 : static_cast<int>(Count));
  const raw_view from = raw(input<cpu>(x));
  const dims<rank> shape = summed_shape<rank>(from, axis_set(from, axes, Count));
  auto out = dense_result<value_of<const X>>(cpu_only(dev), shape);
  dense::sum(dev, x, tensor_view<value_of<const X>, rank>(out.data(), shape), axes);
  return out;
}

/// As `jagged::log_softmax`, along `axis`. `out` may be `x` itself.
template <class Device, class X, class Out>
void log_softmax(const Device& dev, const X& x, Out&& out, int axis) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T>(x);
  raw_view views[] = {along_input(from), raw(dense_output("out", out, from.shape()))};
  require_axis(axis, views[0]);
  require_same_or_apart(views[0], views[1]);
  if (from.empty()) return;
  const padded<> layout = along_axis(cpu_only(dev), views, 2, axis);
  jagged::log_softmax(dev, batch_of<const T>(layout, views[0]), batch_of<T>(layout, views[1]));
}

/// The logarithm of the softmax along `axis`. Returns a buffer.
template <class Device, class X>
[[nodiscard]] auto log_softmax(const Device& dev, const X& x, int axis) {
  auto out = make_buffer<detail::value_of<const X>>(detail::cpu_only(dev), detail::input<cpu>(x).shape());
  dense::log_softmax(dev, x, out, axis);
  return out;
}

/// The gradient at the input of `log_softmax`, from its `result` and the `gradient` there. `out` may be either.
template <class Device, class Result, class Gradient, class Out>
void log_softmax_gradient(const Device& dev, const Result& result, const Gradient& gradient, Out&& out, int axis) {
  using namespace detail;
  using T = value_of<Out>;
  const auto from = dense_input<T>(result);
  raw_view views[] = {along_input(from), raw(dense_input<T>(gradient)), raw(dense_output("out", out, from.shape()))};
  require_shape("gradient", views[1], views[0]);
  require_axis(axis, views[0]);
  for (const raw_view& in : {views[0], views[1]}) require_same_or_apart(in, views[2]);
  if (from.empty()) return;
  const padded<> layout = along_axis(cpu_only(dev), views, 3, axis);
  jagged::log_softmax_gradient(dev, batch_of<const T>(layout, views[0]), batch_of<const T>(layout, views[1]),
                               batch_of<T>(layout, views[2]));
}

/// The gradient at the input of `log_softmax` along `axis`, from its `result` and the `gradient` there.
/// Returns a buffer.
template <class Device, class Result, class Gradient>
[[nodiscard]] auto log_softmax_gradient(const Device& dev, const Result& result, const Gradient& gradient, int axis) {
  auto out = make_buffer<detail::value_of<const Result>>(detail::cpu_only(dev), detail::input<cpu>(result).shape());
  dense::log_softmax_gradient(dev, result, gradient, out, axis);
  return out;
}

}  // namespace dense
}  // namespace jagged
