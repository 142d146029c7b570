// The work behind the calls in ops/compute/sort.hpp.
#pragma once

#include <jagged/ops/compute/reduce.hpp>

namespace jagged::detail {

/// An unsigned number in the order of the element at (b, t).
template <class T>
struct sort_key {
  using number = accumulated<T>;
  static_assert(std::is_arithmetic_v<number> && sizeof(number) <= 8, "jagged: only numbers of up to 64 bits sort");
  static constexpr int bits = 8 * sizeof(number);
  static constexpr std::uint64_t all = UINT64_MAX >> (64 - bits);
  static constexpr std::uint64_t sign = std::uint64_t{1} << (bits - 1);

  token_rows rows;
  bool descending;

  JAGGED_HOST_DEVICE static std::uint64_t rising(number x) {
    if constexpr (std::is_floating_point_v<number>) {
      std::conditional_t<bits == 32, std::uint32_t, std::uint64_t> pattern = 0;
      if (x != 0) memcpy(&pattern, &x, sizeof x);
      return is_nan(x) ? all : pattern ^ ((pattern & sign) != 0 ? all : sign);
    } else {
      return (static_cast<std::uint64_t>(x) ^ (std::is_signed_v<number> ? sign : 0)) & all;
    }
  }
  JAGGED_HOST_DEVICE std::uint64_t operator()(index_t b, index_t t) const {
    return rising(number_as<number>(*pointer_to<const T>(rows.cursor(b)(t)))) ^ (descending ? all : 0);
  }
};

/// The positions of each sequence's first `keep` tokens in sorted order, at the sequence's offset.
template <class T, class Device>
scratch<> sorted_positions(const Device& dev, const operand& x, direction way, index_t keep) {
  scratch<> positions(dev, x.layout.sizes.total);
  const sort_key<T> key{rows_of(x), way == direction::descending};
  sort_sequences(dev, key.rows.at, x.layout.sizes.total, key, key.bits, keep, positions.data());
  return positions;
}

template <class T, class Out, bool Positions>
struct write_sorted {
  token_rows from;
  token_rows to;
  const index_t* positions;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t t) const {
    const index_t source = positions[from.at.offsets[b] + t];
    if constexpr (Positions) {
      *pointer_to<Out>(to.cursor(b)(t)) = static_cast<Out>(source);
    } else {
      *pointer_to<T>(to.cursor(b)(t)) = *pointer_to<const T>(from.cursor(b)(source));
    }
  }
};

template <bool Positions, class Device, class Batch, class Destination>
void sort_batch(const Device& dev, const Batch& batch, const Destination& destination, direction way) {
  using T = typename Batch::fill_type;
  const operand x = batch_input(dev, batch);
  const operand to = batch_output(dev, destination);
  static_assert(Destination::rank == Batch::rank, "jagged: the input and output rows must have one rank");
  require_single_elements("batch", x);
  require_alike(dev, "out", x, to);
  require_batches_apart(dev, x, to);
  const scratch<> positions = sorted_positions<T>(dev, x, way, index_max);
  for_each_token(
      dev, batch.size(), x.layout.arrays.offsets, x.layout.sizes.total,
      write_sorted<T, typename Destination::fill_type, Positions>{rows_of(x), rows_of(to), positions.data()});
  write_padding(dev, to, destination);
}

template <class T, class Index, memory Space>
struct write_top {
  token_rows from;
  const index_t* sorted;
  tensor_view<T, 2, Space> values;
  tensor_view<Index, 2, Space> positions;
  T fill;

  JAGGED_HOST_DEVICE void operator()(index_t item) const {
    const index_t b = item / values.extent(1);
    const index_t i = item - b * values.extent(1);
    const index_t t = i < from.at.length(b) ? sorted[from.at.offsets[b] + i] : none;
    positions(b, i) = static_cast<Index>(t);
    values(b, i) = t == none ? fill : *pointer_to<const T>(from.cursor(b)(t));
  }
};

}  // namespace jagged::detail
