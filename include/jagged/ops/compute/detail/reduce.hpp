// The work behind the calls in ops/compute/reduce.hpp.
#pragma once

#include <jagged/ops/compute/detail/narrowing.hpp>
#include <jagged/ops/detail/jobs/small_batches.hpp>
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

/// A token has a weight for each index along the first `axes` axes of its row.
struct weight_rows {
  token_rows rows;
  int axes = 0;
};

/// Checks the output of a reduction of `tokens` whose rows are those of `shaped`, and runs it.
template <reach_set Reach, class T, class Weight, class Device, class View, class Op>
void reduce_rows(const Device& dev, const operand& tokens, const operand& shaped, const token_rows& x,
                 const weight_rows& weights, const View& out, const Op& op, const typename View::value_type& if_empty) {
  using Out = typename View::value_type;
  require_positions<Op, Out>(tokens.layout.sizes.max_length);
  const sequence_rows to("out", out, tokens);
  require_same_rows("out", shaped, to);
  if (may_overlap(tokens, to.values)) fail_on_overlap("out");
  if constexpr (may_not_fit<Op, T, Out>()) {
    reduce_narrowing<Op, T>(dev, tokens.layout, out, if_empty, [&](const auto& exact) {
      reduce_rows<Reach, T, Weight>(dev, tokens, shaped, x, weights, exact, op, {});
    });
  } else {
    const index_t axes = max(max(scattered_axes(shaped), scattered_axes(to)), weights.axes);
    column_job job = job_of(x, weights.rows, {to.repeated(tokens)}, to, axes, tokens.layout.sizes.total);
    job.y_axes = weights.axes;
    run_column_op<Reach>(dev, job, column_op<pass::reduce, Op, T, Weight, Out>{op, if_empty});
  }
}

/// `[count, ...]` for the rows of a batch or of a table.
template <class T, int Rank, class Device, class View>
auto buffer_of_rows(const Device& dev, index_t count, const View& values) {
  dims<Rank> shape{count};
  for (int axis = 1; axis < Rank; ++axis) shape[to_size(axis)] = values.extent(axis + View::rank - Rank);
  return make_buffer<T>(dev, shape);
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
  require_rows_apart(raw(values), raw(out));
  scatter_rows(dev, scatter_job_of(raw(values), raw(out), weights), key, check_keys,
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
  if constexpr (batch_traits<Batch>.rows == row_kind::picks && Device::space == memory::host &&
                is_one_of<Op, sum, jagged::min, jagged::max> && std::is_same_v<T, typename View::value_type> &&
                has_lanes<T>) {
    const layout_state& plan = state_of(batch.layout());
    const T identity = empty_result<Op, T, T>(Op{});
    if (plan.arrays.keys == nullptr || out.extent(0) != batch.size() ||
        out.size() > tuning::few_columns * out.extent(0) ||
        load<unsigned_like<T>>(address_of(&identity)) != load<unsigned_like<T>>(address_of(&if_empty)))
      return false;
    reduce_by_key<Op>(dev, slice(batch.values(), 0, 0, plan.sizes.rows), reader(plan.arrays.keys), out);
    return true;
  }
  return false;
}

}  // namespace jagged::detail
