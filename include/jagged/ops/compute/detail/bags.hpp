// The work behind the embedding bags in ops/compute/reduce.hpp.
#pragma once

#include <jagged/ops/compute/detail/coded_bags.hpp>
#include <jagged/ops/detail/builds/edits.hpp>
#include <jagged/ops/detail/jobs/marks.hpp>
#include <jagged/ops/detail/jobs/scratch_rows.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged::detail {

/// A bag's table: a view, or a quantised table.
template <class Device, class Table>
auto table_input(const Table& table) {
  if constexpr (is_quantized_table<Table>) {
    require_space<Device, Table::space>();
    return table;
  } else {
    return input<Device>(table);
  }
}

template <class Device, class Table>
using table_value = typename decltype(table_input<Device>(std::declval<const Table&>()))::value_type;

template <class Result, class Table, class Indices, class... IfEmpty>
constexpr bool are_bag_arguments() {
  using Ids = bare<decltype(ids_in(std::declval<const Indices&>()))>;
  if constexpr (!is_batch<Ids>) refuse<need::batch, Ids>();
  return is_batch<Ids> && (is_in_order<IfEmpty, Result>() && ...);
}

template <class Result, class Device, class Table, class Indices>
auto buffer_of_bags(const Device& dev, const Table& table, const Indices& indices) {
  const auto rows = table_input<Device>(table);
  return buffer_of_rows<Result, decltype(rows)::rank>(dev, ids_in(indices).size(), rows);
}

inline void require_single_elements(const char* argument, const operand& batch) {
  for (int axis = 0; axis < batch.row_ndim() && batch.layout.sizes.count > 0; ++axis) {
    require_extent(argument, batch.first_row_axis() + axis, batch.row_extent(axis), 1);
  }
}

/// Checks `grain` consecutive tokens of a batch of indices. A fault's position counts tokens in catted order.
template <class Index>
struct indices_below {
  token_rows indices;
  index_t rows;
  index_t grain;

  JAGGED_HOST_DEVICE fault operator()(index_t part) const {
    const token_rows& at = indices;
    index_t i = part * grain;
    const index_t end = min(i + grain, at.offsets[at.count]);
    const bool flat = at.abutting;  // then it is all one sequence
    for (index_t b = 0; i < end;) {
      if (!flat) b = gallop(b, at.count, [&](index_t s) { return at.offsets[s + 1] <= i; });
      const row_cursor cursor = indices.cursor(b);
      for (const index_t start = at.offsets[b], stop = flat ? end : min(end, at.offsets[b + 1]); i < stop; ++i) {
        const auto row = static_cast<index_t>(*pointer_to<const Index>(cursor(i - start)));
        if (outside(row, rows)) return as_written<read_at<Index>>({fault_kind::out_of_range, i, row, rows});
      }
    }
    return {};
  }
};

template <class Index>
bool surely_passes(const cpu& dev, const indices_below<Index>& test, index_t begin, index_t end) {
  const token_rows& at = test.indices;
  if (begin == end) return false;
  const index_t tokens = at.offsets[at.count];
  const index_t low = min(begin * test.grain, tokens);
  const index_t high = min(end * test.grain, tokens);
  if (!at.abutting) return surely_below<Index>(dev, at, low, high, test.rows);
  return surely_within(dev, read_at<Index>{pointer_to<const Index>(at.origin(0)), 1}, low, high, 0, test.rows);
}

template <class Weight, class Device, class Table, class Indices, class View, class Op>
void reduce_gathered(const Device& dev, const Table& table, const Indices& indices, const weight_rows& weights,
                     const View& out, const Op& op, const typename View::value_type& if_empty) {
  using Index = typename Indices::fill_type;
  static_assert(is_integer<Index> && sizeof(Index) >= 4, "jagged: indices are 32-bit or 64-bit integers");
  static_assert(Table::rank == View::rank, "jagged: the table and the output must have one rank");
  const operand tokens = batch_input(dev, indices);
  require_single_elements("indices", tokens);
  token_rows ids = tokens.rows();
  staged<tensor_view<const Index, Indices::rank, Device::space>> in_order;
  if (batch_traits<Indices>.own_views || !ids.is_dense(size_of<Index>)) {
    in_order = copied_in_order<Index, Indices::rank>(dev, tokens);
    ids = in_catted_order(tokens.layout, address_of(in_order.view.data()), size_of<Index>);
  }
  constexpr index_t grain = Device::space == memory::host ? tuning::checked_ids : 2;
  check(dev, "indices", divide_up(tokens.layout.sizes.total, grain), indices_below<Index>{ids, table.extent(0), grain});
  if constexpr (is_quantized<Table>) {
    reduce_coded<Weight>(dev, table, tokens, ids, weights, out, op, if_empty);
  } else {
    require_apart("out", out, table);
    const operand rows{no_layout(), raw(table)};
    constexpr reach_set picks = reach_of(row_kind::picks) | (Table::rank > 1 ? reach_columns : 0);
    reduce_rows<picks, typename Table::value_type, Weight>(dev, tokens, rows, picked_rows(ids, rows.values), weights,
                                                           out, op, if_empty);
  }
}

/// `weights` is a batch, or `nothing`. Kernels take only strided ones.
template <class Device, class Table, class Indices, class Weights, class View, class Op>
void reduce_bags(const Device& dev, const Table& table, const Indices& indices, [[maybe_unused]] const Weights& weights,
                 const View& out, const Op& op, const typename View::value_type& if_empty) {
  if constexpr (is_batch<Weights>) {
    using Weight = typename Weights::fill_type;
    const operand given = batch_input(dev, weights);
    weight_rows factors{given.rows(), varying_axes("weights", given, table.shape())};
    staged<tensor_view<const Weight, Weights::rank, Device::space>> in_order;
    if constexpr (!batch_traits<Weights>.strided()) {
      in_order = copied_in_order<Weight, Weights::rank>(dev, given);
      factors.rows = in_catted_order(given.layout, raw(in_order.view));
    }
    reduce_gathered<Weight>(dev, table, indices, factors, out, op, if_empty);
  } else {
    reduce_gathered<nothing>(dev, table, indices, {}, out, op, if_empty);
  }
}

/// A reader for `marks`.
template <class T>
struct present_ids {
  const T* ids;
  const index_t* total;

  template <int Bits>
  JAGGED_HOST_DEVICE std::uint64_t word(index_t begin) const {
    // The sign is quicker to test than a whole int64, and other negative ids have been refused.
    return word_where<Bits>(clamp(*total - begin, 0, Bits), [at = ids + begin](index_t k) {
      return static_cast<std::make_unsigned_t<T>>(~at[k]) >> (8 * sizeof(T) - 1) != 0;
    });
  }
};

template <class T>
struct id_or_none {
  valid_index<T> valid;
  const index_t* total;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const { return i < *total ? valid(i) : fault{}; }
};

template <class T>
bool surely_passes(const cpu& dev, const id_or_none<T>& test, index_t begin, index_t end) {
  return surely_passes(dev, test.valid, begin, end);
}

template <class T>
struct keep_id {
  const T* ids;
  T* kept;
  index_t* tokens;  // unless null

  JAGGED_HOST_DEVICE void operator()(index_t place, index_t i) const {
    kept[place] = ids[i];
    if (tokens != nullptr) tokens[place] = i;
  }
};

/// Turns positions among the kept tokens into positions among all.
template <class Out>
struct restore_position {
  raw_view out;
  index_t row;
  const index_t* kept_offsets;
  const index_t* tokens;
  const index_t* offsets;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const index_t b = i / row;
    Out& position = *pointer_to<Out>(out.address + out.offset(i));
    if (kept_offsets[b + 1] > kept_offsets[b])
      position = static_cast<Out>(tokens[kept_offsets[b] + position] - offsets[b]);
  }
};

/// The bags of the ids that are not `none`, which are first listed with their weights.
template <class Device, class Table, class Indices, class Weights, class View, class Op>
void reduce_bags(const Device& dev, const Table& table, const skipping_none<Indices>& given,
                 [[maybe_unused]] const Weights& weights, const View& out, const Op& op,
                 const typename View::value_type& if_empty) {
  using T = typename Indices::fill_type;
  using Out = typename View::value_type;
  static_assert(std::is_signed_v<T>, "jagged: only signed ids can be none");
  const operand all = batch_input(dev, given.ids);
  const layout_sizes& sizes = all.layout.sizes;
  const index_t* const offsets = all.layout.arrays.offsets;
  require_single_elements("indices", all);
  require_positions<Op, Out>(sizes.max_length);
  if (may_overlap(all, raw(out))) fail_on_overlap("out");
  const auto flat = flattened(dev, given.ids);
  const T* const ids = flat.view.data();
  check(dev, "indices", sizes.total, id_or_none<T>{{{ids, 1}, table.extent(0)}, offsets + sizes.count});
  const marks<Device> present(dev, sizes.total, present_ids<T>{ids, offsets + sizes.count}, size_of<T>);
  catted<Device::space> layout;
  build_catted(
      dev, dev,
      lengths_by("indices", sizes.count, present.in_each(offsets), bounds_on(dev, {}, sizes.total, sizes.max_length)),
      into(layout, lifetime::scratch));
  const index_t total = layout.total();
  constexpr bool numbered = is_batch<Weights> || gives_position<Op>;
  const scratch<T> kept(dev, total);
  const scratch<> tokens(dev, numbered ? total : 0);
  present.list(keep_id<T>{ids, kept.data(), numbered ? tokens.data() : nullptr});
  const auto bags = layout.over(array_view<Device::space>(kept.data(), total));
  if constexpr (is_batch<Weights>) {
    using Weight = typename Weights::fill_type;
    const auto shape = rows_shape(weights, total);
    const scratch<char> memory(dev, bytes_for<Weight>(shape));
    const tensor_view<Weight, Weights::rank, Device::space> factors(pointer_to<Weight>(address_of(memory.data())),
                                                                    shape);
    const auto numbers = array_view<Device::space>(tokens.data(), total);
    clear_unused_slots(dev, state_of(layout), numbers);
    jagged::gather(dev, flattened(dev, weights).view, numbers, factors);
    reduce_bags(dev, table, bags, layout.over(factors), out, op, if_empty);
  } else {
    reduce_bags(dev, table, bags, weights, out, op, if_empty);
  }
  if constexpr (gives_position<Op>) {
    for_each_index(dev, out.size(),
                   restore_position<Out>{raw(out), out.size() / max(sizes.count, 1), state_of(layout).arrays.offsets,
                                         tokens.data(), offsets});
  }
}

}  // namespace jagged::detail
