// Reductions: of each sequence, of gathered rows, and by an unsorted index.
#pragma once

#include <jagged/ops/compute/detail/bags.hpp>

namespace jagged {

/// Reduces each sequence to one row of `out`, `[count, ...]`, column by column. An empty one gives `if_empty`.
/// The result is the same on every run and any number of threads.
template <class Device, class Batch, class Out, class Op,
          detail::when<detail::is_batch<Batch> && detail::is_array<Out>> = 0>
void reduce(const Device& dev, const Batch& batch, Out&& out, const Op& op, const detail::value_of<Out>& if_empty) {
  static_assert(detail::view_of<Out>::rank == Batch::rank, "jagged: the output is [count, ...], with the batch's rows");
  const auto to = detail::output<Device>("out", out);
  if constexpr (Device::space == memory::host && detail::view_of<Out>::rank == Batch::rank) {
    if (detail::reduce_if_small(dev, batch, to, op, if_empty)) return;
  }
  const detail::operand x = detail::batch_input(dev, batch);
  if (detail::reduce_in_row_order(dev, batch, to, op, if_empty)) return;
  detail::reduce_rows<detail::batch_reach<Batch>, typename Batch::fill_type, detail::nothing>(dev, x, x, x.rows(), {},
                                                                                              to, op, if_empty);
}

/// Reduces each sequence to one row of `out`, column by column. An empty one gives what the operator defines.
template <class Device, class Batch, class Out, class Op,
          detail::when<detail::is_batch<Batch> && detail::is_array<Out>> = 0>
void reduce(const Device& dev, const Batch& batch, Out&& out, const Op& op) {
  jagged::reduce(dev, batch, out, op, detail::empty_result<Op, typename Batch::fill_type, detail::value_of<Out>>(op));
}

/// One row for each sequence, `[count, ...]`: its tokens reduced by `op`, column by column. An empty sequence gives
/// `if_empty`, or else what the operator defines. `reduce<std::int64_t>` names the result's type. Returns a buffer.
template <class Result = void, class Device, class Batch, class Op, class... IfEmpty,
          detail::when<detail::is_batch<Batch> && detail::is_operator<Op>> = 0>
[[nodiscard]] auto reduce(const Device& dev, const Batch& batch, const Op& op, const IfEmpty&... if_empty) {
  using result = detail::named_result<Result, Op, typename Batch::fill_type>;
  if constexpr ((detail::is_in_order<IfEmpty, result>() && ...)) {
    auto out = detail::buffer_of_rows<result, Batch::rank>(dev, batch.size(), detail::access::values(batch));
    jagged::reduce(dev, batch, out, op, detail::number_as<result>(if_empty)...);
    return out;
  }
}

/// An embedding bag: reduces the rows of `table` that each sequence of the batch `indices` names, without storing
/// them. An index outside the table is an error, and so is `none` unless you pass `skip_none(indices)`.
template <class Device, class Table, class Indices, class Out, class Op, class... IfEmpty,
          detail::when<detail::is_array<Out> && detail::is_operator<Op>> = 0, detail::if_flat<Indices> = 0>
void gather_reduce(const Device& dev, const Table& table, const Indices& indices, Out&& out, const Op& op,
                   const IfEmpty&... if_empty) {
  using result = detail::value_of<Out>;
  detail::reduce_bags(dev, detail::table_input<Device>(table), indices, detail::nothing{},
                      detail::output<Device>("out", out), op,
                      detail::empty_result<Op, detail::table_value<Device, Table>, result>(op, if_empty...));
}

/// An embedding bag: for each sequence of the batch `indices`, the rows of `table` that it names, reduced by `op`.
/// `gather_reduce<float>` names the result's type. Returns a buffer, `[count, ...]`.
template <class Result = void, class Device, class Table, class Indices, class Op, class... IfEmpty,
          detail::when<detail::is_operator<Op>> = 0, detail::if_flat<Indices> = 0>
[[nodiscard]] auto gather_reduce(const Device& dev, const Table& table, const Indices& indices, const Op& op,
                                 const IfEmpty&... if_empty) {
  using result = detail::named_result<Result, Op, detail::table_value<Device, Table>>;
  if constexpr (detail::are_bag_arguments<result, Table, Indices, IfEmpty...>()) {
    auto out = detail::buffer_of_bags<result>(dev, table, indices);
    gather_reduce(dev, table, indices, out, op, if_empty...);
    return out;
  }
}

/// Each row is first multiplied by its token's weight. `weights` is a batch, or values in the layout of `indices`.
/// For a table of `[rows, heads, size]`, a token may have a weight for each head.
template <class Device, class Table, class Indices, class Weights, class Out, class Op, class... IfEmpty,
          detail::when<detail::is_array<Out>> = 0, detail::if_flat<Indices, Weights> = 0>
void weighted_gather_reduce(const Device& dev, const Table& table, const Indices& indices, const Weights& weights,
                            Out&& out, const Op& op, const IfEmpty&... if_empty) {
  using T = detail::table_value<Device, Table>;
  using Weight = detail::element_in<const Weights>;
  static_assert(detail::is_real<T> && detail::is_real<Weight>,
                "jagged: the table and weights must be floating-point numbers");
  const auto factors = detail::laid_out_like(dev, detail::ids_in(indices), weights);
  const detail::operand y = detail::batch_input(dev, factors);
  const auto to = detail::output<Device>("out", out);
  detail::match_lengths(dev, detail::batch_input(dev, detail::ids_in(indices)).layout, y.layout, identity{},
                        std::nullopt, "weights");
  if (detail::may_overlap(y, detail::raw(to))) detail::fail_on_overlap("out");
  detail::reduce_bags(dev, detail::table_input<Device>(table), indices, factors, to, op,
                      detail::empty_result<Op, T, detail::value_of<Out>>(op, if_empty...));
}

/// An embedding bag whose rows are first multiplied by their tokens' `weights`: one row for each sequence.
/// `weighted_gather_reduce<float>` names the result's type. Returns a buffer, `[count, ...]`.
template <class Result = void, class Device, class Table, class Indices, class Weights, class Op, class... IfEmpty,
          detail::when<detail::is_operator<Op>> = 0, detail::if_flat<Indices, Weights> = 0>
[[nodiscard]] auto weighted_gather_reduce(const Device& dev, const Table& table, const Indices& indices,
                                          const Weights& weights, const Op& op, const IfEmpty&... if_empty) {
  using result = detail::named_result<Result, Op, detail::table_value<Device, Table>>;
  if constexpr (detail::are_bag_arguments<result, Table, Indices, IfEmpty...>()) {
    auto out = detail::buffer_of_bags<result>(dev, table, indices);
    weighted_gather_reduce(dev, table, indices, weights, out, op, if_empty...);
    return out;
  }
}

/// The adjoint of `gather`: row r of `out` becomes the sum of the `values[i]` whose `indices[i]` is r, or 0.
/// `none` goes nowhere. For other operators, reduce over a `grouping_from_keys` plan.
template <class Device, class Values, class Indices, class Out, detail::when<detail::is_array<Out>> = 0>
void scatter_add(const Device& dev, const Values& values, const Indices& indices, Out&& out) {
  using namespace detail;
  scatter_sums<nothing>(dev, input<Device>(values), input<Device>(detail::integers(indices)),
                        output<Device>("out", out), {});
}

/// `rows` rows, of which row r is the sum of the `values[i]` whose `indices[i]` is r, or 0. `none` goes nowhere.
/// `scatter_add<float>` names the result's type. Returns a buffer.
template <class Result = void, class Device, class Values, class Indices>
[[nodiscard]] auto scatter_add(const Device& dev, const Values& values, const Indices& indices, index_t rows) {
  using result = detail::named_result<Result, sum, detail::value_of<const Values>>;
  auto out =
      detail::buffer_of_rows<result, detail::view_of<const Values>::rank>(dev, rows, detail::input<Device>(values));
  scatter_add(dev, values, indices, out);
  return out;
}

/// Each row is first multiplied by its entry of `weights`.
template <class Device, class Values, class Indices, class Weights, class Out, detail::when<detail::is_array<Out>> = 0>
void weighted_scatter_add(const Device& dev, const Values& values, const Indices& indices, const Weights& weights,
                          Out&& out) {
  using namespace detail;
  using T = value_of<const Values>;
  static_assert(is_real<T> && is_real<value_of<const Weights>> && view_of<const Weights>::rank == 1,
                "jagged: the weights are one number for each row, and both they and the values floating-point");
  const auto factors = input<Device>(weights);
  const auto to = output<Device>("out", out);
  require_size("weights", factors.size(), input<Device>(values).extent(0));
  require_apart("out", to, factors);
  scatter_sums<value_of<const Weights>>(dev, input<Device>(values), input<Device>(detail::integers(indices)), to,
                                        raw(factors));
}

/// `rows` rows, of which row r is the sum of `weights[i] * values[i]` where `indices[i]` is r, or 0.
/// `weighted_scatter_add<float>` names the result's type. Returns a buffer.
template <class Result = void, class Device, class Values, class Indices, class Weights>
[[nodiscard]] auto weighted_scatter_add(const Device& dev, const Values& values, const Indices& indices,
                                        const Weights& weights, index_t rows) {
  using result = detail::named_result<Result, sum, detail::value_of<const Values>>;
  auto out =
      detail::buffer_of_rows<result, detail::view_of<const Values>::rank>(dev, rows, detail::input<Device>(values));
  weighted_scatter_add(dev, values, indices, weights, out);
  return out;
}

JAGGED_DETAIL_TAKES_BATCH(reduce)

}  // namespace jagged
