// Matrix products.
#pragma once

#include <jagged/dense/products.hpp>
#include <jagged/ops/detail/builds/results.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged {
namespace detail {

/// Whether axes [batch, middle) of `v` are evenly spaced, and those after them too.
inline bool has_matrices(const raw_view& v, int batch, int middle) {
  return merged(v.axes(batch, middle)).ndim <= 1 && merged(v.axes(middle, v.ndim)).ndim <= 1;
}

inline raw_view as_matrices(const raw_view& v, int batch, int middle) {
  raw_view result = v.axes(0, batch);
  for (const raw_view& part : {v.axes(batch, middle), v.axes(middle, v.ndim)}) {
    result.append(part.size(), part.size() > 1 ? merged(part).strides[0] : v.element);
  }
  return result;
}

/// The shape `[A..., B..., D...]`, once the operands are seen to agree.
template <int Batch, int Contracted, class A, class B>
auto contracted_shape(const A& a, const B& b) {
  static_assert(Batch >= 0 && Contracted >= 0 && Batch + Contracted <= std::min(A::rank, B::rank) && Batch <= 6,
                "jagged: the ranks do not fit [A..., B..., C...] x [A..., C..., D...] -> [A..., B..., D...]");
  const raw_view x = raw(a);
  const raw_view y = raw(b);
  if (!same_shape(x.axes(0, Batch), y.axes(0, Batch)) ||
      !same_shape(x.axes(x.ndim - Contracted, x.ndim), y.axes(Batch, Batch + Contracted))) {
    fail_on_shapes("a", x, "b", y,
                   "they must agree in " + std::to_string(Batch) + " batch and " + std::to_string(Contracted) +
                       " contracted axes");
  }
  constexpr int own = A::rank - Contracted;
  dims<own + B::rank - Batch - Contracted> shape{};
  int axis = 0;
  for (index_t& extent : shape) {
    extent = axis < own ? x.shape[axis] : y.shape[axis - own + Batch + Contracted];
    ++axis;
  }
  return shape;
}

template <class T, class From, class To>
void multiply_sequences(const cpu& dev, const From& from, const tensor_view<const T, 3>& matrices, const To& to) {
  constexpr index_t block = 480;
  const auto rows = [&](index_t b, index_t begin, index_t end) {
    multiply<T>(slice(from[b], 0, begin, end), select(matrices, 0, b), slice(to[b], 0, begin, end));
  };
  const length_at<> length{state_of(from.layout()).arrays.offsets};
  share_chunks(
      dev, {length.offsets, from.size(), block}, from.layout().max_length() > block,
      product_bytes(1, matrices.extent(1), matrices.extent(2)),
      [&](index_t begin, index_t end) {
        for (index_t b = begin; b < end; ++b) rows(b, 0, length(b));
      },
      [&](index_t b, index_t k) { rows(b, k * block, min((k + 1) * block, length(b))); });
}

/// Calls `use` with `given` if its sequences are evenly spaced, and else with a catted stand-in that is copied.
template <bool Written, class Batch, class Use>
void with_sequence_views(const cpu& dev, const Batch& given, const Use& use) {
  if constexpr (!batch_traits<Batch>.strided()) {
    const catted<> layout = catted_like(dev, given);
    const index_t columns = given.values().shape().back();
    const scratch<typename Batch::fill_type> memory(dev, saturating_product(layout.total(), columns));
    const auto stand_in = layout.over(view(memory.data(), layout.total(), columns));
    if constexpr (!Written) jagged::copy(dev, given, stand_in);
    use(stand_in);
    if constexpr (Written) jagged::copy(dev, stand_in, given);
  } else {
    use(given);
  }
}

}  // namespace detail

namespace dense {

/// `[A..., B..., C...] x [A..., C..., D...] -> [A..., B..., D...]`, where C has `Contracted` axes. The rank of `out`
/// then says how many A has.
template <int Contracted = 1, class Device, class A, class B, class Out>
void matmul(const Device& dev, const A& a, const B& b, Out&& out) {
  using namespace detail;
  using T = value_of<Out>;
  constexpr int own = view_of<const A>::rank - Contracted;
  constexpr int batch = own + view_of<const B>::rank - Contracted - view_of<Out>::rank;
  const auto x = dense_input<T>(a);
  const auto y = dense_input<T>(b);
  const auto to = dense_output("out", out, contracted_shape<batch, Contracted>(x, y), x, y);
  const auto staged = [&](const auto& v, int middle) {
    return has_matrices(raw(v), batch, middle) ? decltype(contiguous(cpu_only(dev), v)){v, {}}
                                               : contiguous(cpu_only(dev), v);
  };
  const auto left = staged(x, own);
  const auto right = staged(y, batch + Contracted);
  const auto write = [&](const view_of<Out>& v) {
    multiply_all<T>(cpu_only(dev), as_matrices(raw(left.view), batch, own),
                    as_matrices(raw(right.view), batch, batch + Contracted), as_matrices(raw(v), batch, own));
  };
  has_matrices(raw(to), batch, own) ? write(to) : write_contiguously(cpu_only(dev), to, write);
}

/// The product `[A..., B..., C...] x [A..., C..., D...]`, where C has `Contracted` axes and A has `Batch`: by default
/// as many as leave one each for B and D, or none. Returns a buffer.
template <int Contracted = 1, int Batch = -1, class Device, class A, class B>
[[nodiscard]] auto matmul(const Device& dev, const A& a, const B& b) {
  using namespace detail;
  constexpr int most = std::min(view_of<const A>::rank, view_of<const B>::rank) - Contracted - 1;
  const auto shape =
      contracted_shape<(Batch >= 0 ? Batch : std::max(most, 0)), Contracted>(input<cpu>(a), input<cpu>(b));
  auto out = dense_result<value_of<const A>>(cpu_only(dev), shape);
  matmul<Contracted>(dev, a, b,
                     tensor_view<value_of<const A>, std::tuple_size_v<bare<decltype(shape)>>>(out.data(), shape));
  return out;
}

/// `[B...] x [D...] -> [B..., D...]`.
template <class Device, class A, class B, class Out>
void outer(const Device& dev, const A& a, const B& b, Out&& out) {
  matmul<0>(dev, a, b, out);
}

/// The outer product: `[B...] x [D...] -> [B..., D...]`. Returns a buffer.
template <class Device, class A, class B>
[[nodiscard]] auto outer(const Device& dev, const A& a, const B& b) {
  return matmul<0, 0>(dev, a, b);
}

/// Multiplies each sequence `[length, K]` of `batch` by its own one of `matrices`, `[count, K, N]`. `out` is a batch in
/// any layout, or values in the first one's, with rows of N.
template <class Device, class Batch, class Matrices, class Out>
void matmul_sequences(const Device& dev, const Batch& batch, const Matrices& matrices, Out&& out) {
  using namespace detail;
  using T = typename Batch::fill_type;
  const auto destination = laid_out_like(cpu_only(dev), batch, out);
  static_assert(Batch::rank == 2 && decltype(destination)::rank == 2 && std::is_same_v<T, element_in<Out>>,
                "jagged: the input and output are sequences of vectors, with one element type");
  const operand from = batch_input(cpu_only(dev), batch);
  const operand to = batch_output(cpu_only(dev), destination);
  const auto factors = dense_input<T, 3>(matrices);
  match_lengths(dev, from.layout, to.layout, jagged::identity{}, std::nullopt, "out");
  const raw_view needed{0, 0, 3, {batch.size(), from.row_extent(0), to.row_extent(0)}, {}};
  if (batch.size() + factors.extent(0) > 0 && !same_shape(raw(factors), needed)) {
    fail_on_shapes("matrices", raw(factors), "the batch and output need", needed, "they must be equal");
  }
  if (may_overlap(to, raw(factors))) fail_on_overlap("out");
  require_batches_apart(dev, from, to, "out");
  with_sequence_views<false>(dev, batch, [&](const auto& x) {
    with_sequence_views<true>(dev, destination, [&](const auto& y) { multiply_sequences(dev, x, factors, y); });
  });
  write_padding(dev, to, destination);
}

/// Each sequence `[length, K]` times its own one of `matrices`, `[count, K, N]`, as values in the batch's layout.
/// Returns a buffer.
template <class Device, class Batch, class Matrices>
[[nodiscard]] auto matmul_sequences(const Device& dev, const Batch& batch, const Matrices& matrices) {
  const auto multiply = [&](const auto& out) { matmul_sequences(dev, batch, matrices, out); };
  return detail::result_like<typename Batch::fill_type>(detail::cpu_only(dev), batch, multiply, {},
                                                        detail::input<cpu>(matrices).extent(2));
}

}  // namespace dense
}  // namespace jagged
