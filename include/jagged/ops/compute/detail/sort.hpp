// The work behind the calls in ops/compute/sort.hpp.
#pragma once

#include <jagged/ops/compute/reduce.hpp>

namespace jagged::detail {

template <class Batch>
sort_job sort_of(const operand& x, direction way) {
  using number = accumulated<typename Batch::fill_type>;
  static_assert(std::is_arithmetic_v<number> && sizeof(number) <= 8, "jagged: only numbers of up to 64 bits sort");
  require_single_elements("batch", x);
  return {x.rows(), x.layout.sizes.total, way == direction::descending};
}

/// The rows of a `[count, k]` view, as the tokens of the sequences of `x`.
template <class View>
token_rows top_rows(const operand& x, const View& v) {
  constexpr index_t bytes = size_of<typename View::value_type>;
  return {counting(x.layout, address_of(v.data()), v.stride(0) * bytes, v.stride(1) * bytes)};
}

template <bool Positions, class Device, class Batch, class Destination>
void sort_batch(const Device& dev, const Batch& batch, const Destination& destination, direction way) {
  using T = typename Batch::fill_type;
  const operand x = batch_input(dev, batch);
  const operand to = batch_output(dev, destination);
  static_assert(Destination::rank == Batch::rank, "jagged: the input and output rows must have one rank");
  sort_job job = sort_of<Batch>(x, way);
  require_alike(dev, "out", x, to);
  require_batches_apart(dev, x, to);
  (Positions ? job.positions : job.values) = to.rows();
  (Positions ? job.position_bytes : job.value_bytes) = to.values.element;
  sort_sequences<T>(dev, job);
  write_padding(dev, to, destination);
}

}  // namespace jagged::detail
