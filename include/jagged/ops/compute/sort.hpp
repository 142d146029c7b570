// Stable sorts within each sequence of single numbers. NaN is above everything, and -0 equals 0.
#pragma once

#include <jagged/ops/compute/detail/sort.hpp>

namespace jagged {

/// The result of `top_k`.
template <class T, class Index, memory Space>
struct top_tokens {
  /// `[count, k]`: the first k of each sorted sequence, and the fill past its end.
  buffer<T, 2, Space> values;
  /// `[count, k]`: where each is in its sequence, and `none` past its end.
  buffer<Index, 2, Space> positions;
};

/// Sorts each sequence of single numbers, stably and with NaN largest.
/// `out` is a batch in any layout, or values in the batch's own, and must not overlap it.
template <class Device, class Batch, class Out,
          detail::when<detail::is_batch<Batch> && !std::is_same_v<detail::bare<Out>, direction>> = 0,
          detail::if_flat<Out> = 0>
void sort(const Device& dev, const Batch& batch, Out&& out, direction way = direction::ascending) {
  static_assert(std::is_same_v<typename Batch::fill_type, detail::element_in<Out>>,
                "jagged: the output must have the input's element type");
  detail::sort_batch<false>(dev, batch, detail::laid_out_like(dev, batch, out), way);
}

/// Each sequence of single numbers in stable sorted order, as values in the batch's layout. NaN is largest.
/// Returns a buffer.
template <class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto sort(const Device& dev, const Batch& batch, direction way = direction::ascending) {
  return detail::result_like<typename Batch::fill_type>(dev, batch,
                                                        [&](const auto& out) { jagged::sort(dev, batch, out, way); });
}

/// As `sort`, but gives each token's former position within its sequence. Padding in plain values gets `none`.
template <class Device, class Batch, class Out,
          detail::when<detail::is_batch<Batch> && !std::is_same_v<detail::bare<Out>, direction>> = 0,
          detail::if_flat<Out> = 0>
void argsort(const Device& dev, const Batch& batch, Out&& out, direction way = direction::ascending) {
  detail::require_positions<argmax, detail::element_in<Out>>(batch.layout().max_length());
  detail::sort_batch<true>(dev, batch, detail::laid_out_like(dev, batch, out, detail::element_in<Out>{none}), way);
}

/// For each place in each sorted sequence, the position that its token had, as values in the batch's layout.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto argsort(const Device& dev, const Batch& batch, direction way = direction::ascending) {
  return detail::result_like<Index>(
      dev, batch, [&](const auto& out) { argsort(dev, batch, out, way); }, Index{none});
}

/// The first k of each sorted sequence, and their positions in it, both `[count, k]`; by default the largest.
/// Where a sequence is shorter, the position is `none` and the value is `fill`.
template <class Device, class Batch, class Values, class Positions,
          detail::when<detail::is_batch<Batch> && detail::is_array<Values>> = 0>
void top_k(const Device& dev, const Batch& batch, Values&& values, Positions&& positions,
           direction way = direction::descending, const typename Batch::fill_type& fill = {}) {
  using namespace detail;
  using T = typename Batch::fill_type;
  static_assert(view_of<Values>::rank == 2 && view_of<Positions>::rank == 2, "jagged: the outputs are [count, k]");
  static_assert(std::is_same_v<T, value_of<Values>>, "jagged: the values must have the input's element type");
  const operand x = batch_input(dev, batch);
  const auto best = output<Device>("values", values);
  const auto places = output<Device>("positions", positions);
  sort_job job = sort_of<Batch>(x, way);
  require_extent("values", 0, best.extent(0), batch.size());
  for (int axis = 0; axis < 2; ++axis) require_extent("positions", axis, places.extent(axis), best.extent(axis));
  require_positions<argmax, value_of<Positions>>(x.layout.sizes.max_length);
  require_apart("positions", places, best);
  if (may_overlap(x, raw(best)) || may_overlap(x, raw(places))) fail_on_overlap("values or positions");
  job.values = top_rows(x, best);
  job.value_bytes = size_of<T>;
  job.positions = top_rows(x, places);
  job.position_bytes = size_of<value_of<Positions>>;
  job.keep = best.extent(1);
  job.fill = &fill;
  sort_sequences<T>(dev, job);
}

/// The `values` of the k largest tokens of each sequence, in order, and their `positions` in it, both `[count, k]`.
/// Past the end of a short sequence, they are `fill` and `none`. For log-probabilities, pass a `fill` of minus
/// infinity. Returns a `top_tokens`.
template <class Index = index_t, class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] auto top_k(const Device& dev, const Batch& batch, index_t k, direction way = direction::descending,
                         const typename Batch::fill_type& fill = {}) {
  using T = typename Batch::fill_type;
  detail::require_within("k", k, 0);
  top_tokens<T, Index, Device::space> out{make_buffer<T>(dev, batch.size(), k),
                                          make_buffer<Index>(dev, batch.size(), k)};
  top_k(dev, batch, out.values, out.positions, way, fill);
  return out;
}

JAGGED_DETAIL_TAKES_BATCH(sort)
JAGGED_DETAIL_TAKES_BATCH(argsort)
JAGGED_DETAIL_TAKES_BATCH(top_k)

}  // namespace jagged
