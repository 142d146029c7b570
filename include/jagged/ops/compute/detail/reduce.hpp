// The work behind the calls in ops/compute/reduce.hpp.
#pragma once

#include <jagged/ops/detail/narrowing.hpp>
#include <jagged/ops/indices/permutations.hpp>

namespace jagged::detail {

/// What `op` gives for no elements.
template <class Op, class T, class Out>
Out empty_result(const Op& op) {
  if constexpr (may_not_fit<Op, T, Out>()) {
    return saturated<Out>(result_of_nothing<T, Out>(op));
  } else {
    return number_as<Out>(result_of_nothing<T, Out>(op));
  }
}

template <class Op, class T, class Out, class Given>
Out empty_result(const Op& /*op*/, const Given& given) {
  return number_as<Out>(given);
}

/// Checks the output of a reduction of `tokens` whose rows are those of `shaped`, and runs it.
template <class T, class Weight, class Device, class View, class Op>
void reduce_rows(const Device& dev, const operand& tokens, const operand& shaped, const token_rows& x,
                 const token_rows& weights, const View& out, const Op& op, const typename View::value_type& if_empty) {
  using Out = typename View::value_type;
  require_positions<Op, Out>(tokens.layout.sizes.max_length);
  const sequence_rows to("out", out, tokens);
  require_same_rows("out", shaped, to);
  if (may_overlap(tokens, to.values)) fail_on_overlap("out");
  if constexpr (may_not_fit<Op, T, Out>()) {
    reduce_narrowing<Op, T>(dev, tokens.layout, op, out, if_empty, [&](const auto& exact) {
      reduce_rows<T, Weight>(dev, tokens, shaped, x, weights, exact, op, {});
    });
  } else {
    const index_t axes = max(scattered_axes(shaped), scattered_axes(to));
    run_column_op(dev, job_of(x, weights, {to.repeated(tokens)}, to, axes, tokens.layout.sizes.total),
                  column_op<pass::reduce, Op, T, Weight, Out>{op, if_empty});
  }
}

/// `[count, ...]` for the rows of a batch or of a table.
template <class T, int Rank, class Device, class View>
auto buffer_of_rows(const Device& dev, index_t count, const View& values) {
  dims<Rank> shape{count};
  for (int axis = 1; axis < Rank; ++axis) shape[to_size(axis)] = values.extent(axis + View::rank - Rank);
  return make_buffer<T>(dev, shape);
}

template <class Op, class Table, class Indices, class... IfEmpty>
constexpr bool are_bag_arguments() {
  if constexpr (!is_batch<Indices>) refuse_as_batch<Indices>();
  return is_batch<Indices> && (is_in_order<IfEmpty, result_of<Op, value_of<const Table>>>() && ...);
}

template <class Op, class Device, class Table, class Indices>
auto buffer_of_bags(const Device& dev, const Table& table, const Indices& indices) {
  using result = result_of<Op, value_of<const Table>>;
  return buffer_of_rows<result, view_of<const Table>::rank>(dev, indices.size(), input<Device>(table));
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
    const addressing& at = indices.at;
    index_t i = part * grain;
    const index_t end = min(i + grain, at.offsets[at.count]);
    const bool flat = at.abutting;  // then it is all one sequence
    for (index_t b = 0; i < end;) {
      if (!flat) b = gallop(b, at.count, [&](index_t s) { return at.offsets[s + 1] <= i; });
      const token_cursor cursor = indices.cursor(b);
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
  const addressing& at = test.indices.at;
  if (at.by_step() || at.strides_vary() || at.token_stride != size_of<Index> || begin == end) return false;
  const index_t tokens = at.offsets[at.count];
  if (!at.abutting) {
    const index_t low = begin * test.grain;
    const index_t high = min(end * test.grain, tokens);
    bool bad = false;
    for (index_t b = segment_of(at.offsets, at.count, low); b < at.count && at.offsets[b] < high; ++b) {
      const read_at<Index> entry{pointer_to<const Index>(at.origin(b)), 1};
      const index_t stop = min(at.offsets[b + 1], high) - at.offsets[b];
      index_t t = max(low - at.offsets[b], 0);
      if (stop - t >= 32 && surely_within(dev, entry, t, stop, 0, test.rows)) continue;
      for (; t < stop; ++t) bad |= outside(entry(t), test.rows);
    }
    return !bad;
  }
  return surely_within(dev, read_at<Index>{pointer_to<const Index>(at.origin(0)), 1}, min(begin * test.grain, tokens),
                       min(end * test.grain, tokens), 0, test.rows);
}

template <class Weight, class Device, class Table, class Indices, class View, class Op>
void reduce_gathered(const Device& dev, const Table& table, const Indices& indices, const token_rows& weights,
                     const View& out, const Op& op, const typename View::value_type& if_empty) {
  using Index = typename Indices::fill_type;
  static_assert(is_integer<Index> && sizeof(Index) >= 4, "jagged: indices are 32-bit or 64-bit integers");
  static_assert(!batch_traits<Indices>.picks_rows, "jagged: gather the indices into a catted layout first");
  static_assert(Table::rank == View::rank, "jagged: the table and the output must have one rank");
  const operand tokens = batch_input(dev, indices);
  const operand rows{no_layout(), raw(table)};
  require_single_elements("indices", tokens);
  require_apart("out", out, table);
  token_rows x = rows_of(tokens);
  scratch<Index> in_order;
  if constexpr (Device::space == memory::host && batch_traits<Indices>.by_step) {  // the CPU's picks are evenly spaced
    in_order = scratch<Index>(dev, tokens.layout.sizes.total);
    const addressing catted = in_catted_order(tokens.layout, address_of(in_order.data()), size_of<Index>);
    const Index unused{};
    move_rows<payload::rows>(dev, move_job{catted, x.at, number_row(size_of<Index>), &unused, size_of<Index>, {}},
                             identity{});
    x.at = catted;
  }
  constexpr index_t grain = Device::space == memory::host ? 4096 : 2;
  check(dev, "indices", divide_up(tokens.layout.sizes.total, grain), indices_below<Index>{x, table.extent(0), grain});
  x.pick_bytes = sizeof(Index);
  x.table = rows.values.address;
  x.table_stride = rows.values.strides[0];
  if (table.is_contiguous()) x.table_end = hull(rows.values).end;
  for (int axis = 1; axis < Table::rank; ++axis) x.table_inner[axis - 1] = rows.values.strides[axis];
  reduce_rows<typename Table::value_type, Weight>(dev, tokens, rows, x, weights, out, op, if_empty);
}

template <class T>
inline constexpr bool is_operator = !is_array<T> && !is_batch<bare<T>>;

/// Row r of `out` becomes the reduction of the `values[i]` whose `key(i)` is r, each times its weight if there are any.
/// Other keys go nowhere. `check_keys()` refuses those that must not occur.
template <class Op = sum, class Weight = nothing, class Device, class Values, class Key, class Out,
          class Check = void (*)()>
void reduce_by_key(
    const Device& dev, const Values& values, const Key& key, const Out& out, const Check& check_keys = +[] {},
    const raw_view& weights = {}) {
  static_assert(Values::rank == Out::rank, "jagged: the values and the output must have one rank");
  using T = typename Values::value_type;
  using Result = typename Out::value_type;
  const operand from{no_layout(), raw(values)};
  const operand to{no_layout(), raw(out)};
  require_same_rows("out", from, to);
  if (may_overlap(from.values, to.values)) fail_on_overlap("out");
  const row_shape row = split_row(to.values.shape + 1, to.row_ndim(), max(scattered_axes(from), scattered_axes(to)), 1);
  scatter_rows(dev, scatter_job{from.values, to.values, row, weights.address, weights.strides[0]}, key, check_keys,
               column_op<pass::reduce, Op, T, Weight, Result>{{}, empty_result<Op, T, Result>(Op{})});
}

template <class Weight, class Device, class Values, class Indices, class Out>
void scatter_sums(const Device& dev, const Values& values, const Indices& indices, const Out& out,
                  const raw_view& weights) {
  using Index = typename Indices::value_type;
  require_extent("values", 0, values.extent(0), indices.size());
  const auto check_keys = [&] {
    check(dev, "indices", indices.size(), valid_index<Index>{reader(indices), out.extent(0)});
  };
  scratch<Index> kept;  // the indices may be in `out`
  read_at<Index> key = reader(indices);
  if (may_overlap(raw(indices), raw(out))) {
    kept = scratch<Index>(dev, indices.size());
    for_each_index(dev, indices.size(), assign{key, write_at<Index>{kept.data(), 1}});
    key = {kept.data(), 1};
  }
  reduce_by_key<sum, Weight>(dev, values, key, out, check_keys, weights);
}

/// Reduces the groups of a plan. On the host, narrow rows are faster taken in their own order than group by group.
template <class Batch, class Device, class View, class Op>
bool reduce_in_row_order([[maybe_unused]] const Device& dev, [[maybe_unused]] const Batch& batch,
                         [[maybe_unused]] const View& out, const Op& /*op*/,
                         [[maybe_unused]] const typename View::value_type& if_empty) {
  using T = typename Batch::fill_type;
  if constexpr (batch_traits<Batch>.picks_rows && Device::space == memory::host &&
                is_one_of<Op, sum, jagged::min, jagged::max> && std::is_same_v<T, typename View::value_type> &&
                has_lanes<T>) {
    const layout_state& plan = state_of(batch.layout());
    const T identity = empty_result<Op, T, T>(Op{});
    if (plan.arrays.keys == nullptr || out.extent(0) != batch.size() || out.size() > 4 * out.extent(0) ||
        load<unsigned_like<T>>(address_of(&identity)) != load<unsigned_like<T>>(address_of(&if_empty)))
      return false;
    reduce_by_key<Op>(dev, slice(batch.values(), 0, 0, plan.sizes.total), reader(plan.arrays.keys), out);
    return true;
  }
  return false;
}

}  // namespace jagged::detail
