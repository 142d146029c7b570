// Stable sorts within each sequence of single numbers. NaN is above everything, and -0 equals 0.
// They take scratch memory of up to 48 bytes for each token.
#pragma once

#include <jagged/ops/compute/reduce.hpp>

namespace jagged {

enum class direction { ascending, descending };

template <class T, class Index, memory Space>
struct top_tokens {
  buffer<T, 2, Space> values;
  buffer<Index, 2, Space> positions;
};

namespace detail {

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

}  // namespace detail

/// `out` is a batch in any layout, or values in the batch's own, and must not overlap it.
template <class Device, class Batch, class Out, detail::when<!std::is_same_v<detail::bare<Out>, direction>> = 0>
void sort(const Device& dev, const Batch& batch, Out&& out, direction way = direction::ascending) {
  static_assert(std::is_same_v<typename Batch::fill_type, detail::element_in<Out>>,
                "jagged: the output must have the input's element type");
  detail::sort_batch<false>(dev, batch, detail::laid_out_like(batch, out), way);
}

template <class Device, class Batch>
auto sort(const Device& dev, const Batch& batch, direction way = direction::ascending) {
  auto out = detail::buffer_like<typename Batch::fill_type>(dev, batch);
  jagged::sort(dev, batch, out, way);
  return out;
}

/// As `sort`, but gives each token's former position within its sequence. Padding in plain values gets `none`.
template <class Device, class Batch, class Out, detail::when<!std::is_same_v<detail::bare<Out>, direction>> = 0>
void argsort(const Device& dev, const Batch& batch, Out&& out, direction way = direction::ascending) {
  detail::require_positions<argmax, detail::element_in<Out>>(batch.layout().max_length());
  detail::sort_batch<true>(dev, batch, detail::laid_out_like(batch, out, detail::element_in<Out>{none}), way);
}

template <class Index = index_t, class Device, class Batch>
auto argsort(const Device& dev, const Batch& batch, direction way = direction::ascending) {
  auto out = detail::buffer_like<Index>(dev, batch);
  argsort(dev, batch, out, way);
  return out;
}

/// The first k of each sorted sequence, and their positions in it, both `[count, k]`; by default the largest.
/// Where a sequence is shorter, the position is `none` and the value is `fill`.
template <class Device, class Batch, class Values, class Positions, detail::when<detail::is_array<Values>> = 0>
void top_k(const Device& dev, const Batch& batch, Values&& values, Positions&& positions,
           direction way = direction::descending, const typename Batch::fill_type& fill = {}) {
  using namespace detail;
  using T = typename Batch::fill_type;
  static_assert(view_of<Values>::rank == 2 && view_of<Positions>::rank == 2, "jagged: the outputs are [count, k]");
  static_assert(std::is_same_v<T, value_of<Values>>, "jagged: the values must have the input's element type");
  const operand x = batch_input(dev, batch);
  const auto best = output<Device>("values", values);
  const auto places = output<Device>("positions", positions);
  require_single_elements("batch", x);
  require_extent("values", 0, best.extent(0), batch.size());
  for (int axis = 0; axis < 2; ++axis) require_extent("positions", axis, places.extent(axis), best.extent(axis));
  require_positions<argmax, value_of<Positions>>(x.layout.sizes.max_length);
  require_apart("positions", places, best);
  if (may_overlap(x, raw(best)) || may_overlap(x, raw(places))) fail_on_overlap("values or positions");
  const scratch<> sorted = sorted_positions<T>(dev, x, way, best.extent(1));
  for_each_index(dev, best.size(),
                 write_top<T, value_of<Positions>, Device::space>{rows_of(x), sorted.data(), best, places, fill});
}

template <class Index = index_t, class Device, class Batch>
auto top_k(const Device& dev, const Batch& batch, index_t k, direction way = direction::descending,
           const typename Batch::fill_type& fill = {}) {
  using T = typename Batch::fill_type;
  detail::require_within("k", k, 0);
  top_tokens<T, Index, Device::space> out{make_buffer<T>(dev, batch.size(), k),
                                          make_buffer<Index>(dev, batch.size(), k)};
  top_k(dev, batch, out.values, out.positions, way, fill);
  return out;
}

}  // namespace jagged
