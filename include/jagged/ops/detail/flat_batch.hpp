// A batch's rows as one view, for work that needs no sequence's ends.
#pragma once

#include <jagged/ops/detail/build_kinds.hpp>
#include <jagged/ops/detail/column_jobs.hpp>

namespace jagged::detail {

/// The rows in catted order, `[total, ...]`: the batch's own if they lie so, and else a scratch copy.
template <class Device, class Batch>
staged<tensor_view<const typename Batch::fill_type, Batch::rank, Device::space>> flattened(const Device& dev,
                                                                                           const Batch& source) {
  using T = typename Batch::fill_type;
  const layout_state& state = state_of(source.layout());
  if constexpr (batch_traits<Batch>.abutting) {
    if (state.known_on_host() || !state.sizes.has_starts) {
      const index_t first = state.sizes.first_row;
      if (first + state.sizes.total <= source.values().extent(0))
        return {slice(source.values(), 0, first, first + state.sizes.total), {}};
    }
  }
  const dims<Batch::rank> shape = rows_shape(source, state.sizes.total);
  allocation memory = allocate(dev, bytes_for<T>(shape), lifetime::scratch);
  if (!state.sizes.exact_total) clear(dev, memory.data(), bytes_for<T>(shape));
  const tensor_view<T, Batch::rank, Device::space> rows(memory.data<T>(), shape);
  copy_in_catted_order(dev, batch_input(dev, source), raw(rows));
  return {rows, std::move(memory)};
}

}  // namespace jagged::detail
