// The one fallback: a call that has no kernel for a layout reads its rows from scratch memory, in catted order.
#pragma once

#include <jagged/ops/detail/jobs/staging.hpp>

namespace jagged::detail {

/// A contiguous copy of a batch's rows, `[total, ...]`.
template <class T, int Rank, move_set Set = move_set::general, class Device>
staged<tensor_view<const T, Rank, Device::space>> copied_in_order(const Device& dev, const operand& from) {
  dims<Rank> shape{from.layout.sizes.total};
  for (int axis = 1; axis < Rank; ++axis) shape[to_size(axis)] = from.row_extent(axis - 1);
  allocation memory = allocate(dev, bytes_for<T>(shape), lifetime::scratch);
  if (!from.layout.sizes.exact_total) clear(dev, memory.data(), bytes_for<T>(shape));
  const tensor_view<T, Rank, Device::space> rows(memory.data<T>(), shape);
  const T unused{};
  move_job job = batch_job(from, {no_layout(), raw(rows)}, &unused, {});
  job.to = in_catted_order(from.layout, raw(rows));
  move_rows<payload::rows, Set>(dev, job, identity{});
  return {rows, std::move(memory)};
}

/// The same, but the batch's own rows if they already lie so.
template <class Device, class Batch>
staged<tensor_view<const typename Batch::fill_type, Batch::rank, Device::space>> flattened(const Device& dev,
                                                                                           const Batch& source) {
  if constexpr (batch_traits<Batch>.abutting) {
    const layout_state& state = state_of(source.layout());
    const index_t end = state.sizes.first_row + state.sizes.total;
    const bool first_row_is_known = state.known_on_host() || !state.sizes.has_starts;
    if (first_row_is_known && end <= source.values().extent(0) && source.values().is_contiguous())
      return {slice(source.values(), 0, state.sizes.first_row, end), {}};
  }
  return copied_in_order<typename Batch::fill_type, Batch::rank, move_set_of<Batch>>(dev, batch_input(dev, source));
}

}  // namespace jagged::detail
