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

/// Rows that are evenly spaced in each sequence, with the same strides in all.
struct strided_rows {
  token_rows rows;
  int axes;  // that are scattered
  allocation memory;
};

inline bool is_evenly_spaced(const token_rows& rows) { return rows.strided() && !rows.strides_vary(); }

/// The rows of a batch of the type `Batch`: its own if they are evenly spaced, unless a `copy` is wanted.
template <class Batch, class Device>
strided_rows strided_input(const Device& dev, const operand& from, bool copy = false) {
  strided_rows own{from.rows(), scattered_axes(from), {}};
  if (own.rows.token_stride == 0 && own.rows.page_stride == 0) own.rows.kind = row_kind::strided;  // all are one row
  if (copy || !is_evenly_spaced(own.rows)) {
    auto copied = copied_in_order<typename Batch::fill_type, Batch::rank, move_set_of<Batch>>(dev, from);
    own = {in_catted_order(from.layout, raw(copied.view)), 0, std::move(copied.memory)};
  }
  return own;
}

/// Has `write(strided_rows)` write every token of `destination`, whose operand is `to`, and writes its padding.
template <class Device, class Destination, class Write>
void write_strided(const Device& dev, const operand& to, const Destination& destination, const Write& write) {
  if constexpr (!batch_traits<Destination>.strided() || batch_traits<Destination>.own_views) {
    using T = typename Destination::fill_type;
    if (!is_evenly_spaced(to.rows())) {
      const auto shape = rows_shape(destination, to.layout.sizes.total);
      const scratch<char> memory(dev, bytes_for<T>(shape));
      const raw_view rows =
          raw(tensor_view<T, Destination::rank, Device::space>(pointer_to<T>(address_of(memory.data())), shape));
      move_job job = batch_job({no_layout(), rows}, to, &destination.fill(), {});
      job.from = in_catted_order(to.layout, rows);
      write(strided_rows{job.from, 0, {}});
      return move_rows<payload::rows, move_set_of<Destination>>(dev, job, identity{});
    }
  }
  write(strided_rows{to.rows(), scattered_axes(to), {}});
  write_padding(dev, to, destination);
}

}  // namespace jagged::detail
