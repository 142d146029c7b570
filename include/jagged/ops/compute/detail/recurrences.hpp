// The work behind the calls in ops/compute/recurrences.hpp.
#pragma once

#include <jagged/ops/compute/detail/carried.hpp>
#include <jagged/ops/compute/detail/narrowing.hpp>
#include <jagged/ops/detail/jobs/scratch_rows.hpp>

namespace jagged::detail {

template <class T>
inline constexpr bool is_step_option = is_carried<bare<T>> || is_one_of<bare<T>, reverse, lookahead>;

/// What follows the operands of a recurrence: optionally its `Setting`, and then optionally a carried state.
template <class Setting, class... Options>
inline constexpr bool are_step_options = sizeof...(Options) == 0;
template <class Setting, class Only>
inline constexpr bool are_step_options<Setting, Only> = std::is_same_v<Only, Setting> || is_carried<Only>;
template <class Setting, class First, class Second>
inline constexpr bool are_step_options<Setting, First, Second> = std::is_same_v<First, Setting>&& is_carried<Second>;

template <class Types, int Rank, class Device>
checked_state state_among(const Device& dev, const operand& x, index_t history) {
  return {dev, x, history};
}

template <class Types, int Rank, class Device, class First, class... Rest>
checked_state state_among(const Device& dev, const operand& x, index_t history, [[maybe_unused]] const First& first,
                          const Rest&... rest) {
  if constexpr (is_carried<First>) {
    using States = decltype(first.states);
    static_assert(States::rank == Rank,
                  "jagged: a state is [sequences, ...], or for convolve [sequences, taps - 1, ...]");
    static_assert(
        is_one_of<typename States::value_type, typename Types::x, typename Types::work>,
        "jagged: a state has the batch's element type, or the one that the work is done in, such as float for fp16");
    return {dev, x, history, first};
  } else {
    return state_among<Types, Rank>(dev, x, history, rest...);
  }
}

/// Has `run(job)` write `destination` from `x` and `y`. The job's rows are strided, by way of scratch memory if need
/// be.
template <class Device, class Destination, class Run>
void run_on_strided(const Device& dev, const operand& from, const strided_rows& x, const token_rows& y, index_t axes,
                    const operand& to, const Destination& destination, const Run& run) {
  if (from.layout.sizes.total == 0) return write_padding(dev, to, destination);
  write_strided(dev, to, destination, [&](const strided_rows& out) {
    const row_shape row =
        split_row(from.values.shape + from.first_row_axis(), from.row_ndim(), max(max(x.axes, out.axes), axes), 1);
    recurrence_job job{{x.rows, y, out.rows, row, from.layout.sizes.total}, {}};
    if (job.row_elements() > 0) run(job);
  });
}

template <class T>
struct write_number {
  T value;
  T* place;

  JAGGED_HOST_DEVICE void operator()(index_t /*i*/) const { *place = value; }
};

/// `y` has the gates, which vary along `gate_axes` of the row's axes.
template <class Gate, class Device, class Batch, class Destination, class... Options>
void scan_gated(const Device& dev, const operand& x, const operand& gates, const strided_rows& y, int gate_axes,
                const operand& to, const Destination& destination, const Batch& /*batch*/, const Options&... options) {
  using types = weighing<typename Batch::fill_type, Gate, typename Destination::fill_type>;
  const checked_state state = state_among<types, Batch::rank>(dev, x, none, options...);
  state.require_apart_from(x, gates, to);
  const bool for_each_column = gate_axes > 0 && gate_axes == x.row_ndim();
  const index_t axes = max(state.axes, for_each_column ? y.axes : gate_axes);
  run_on_strided(dev, x, strided_input<Batch>(dev, x), y.rows, axes, to, destination, [&](recurrence_job& job) {
    job.y_axes = for_each_column ? max_ndim : gate_axes;
    job.state = state.rows;
    job.backward = (std::is_same_v<Options, reverse> || ...);
    run_recurrence(dev, job, types{});
  });
}

template <class Device, class Batch, class Gates, class Destination, class... Options>
void scan_linearly(const Device& dev, const Batch& batch, const Gates& gates, const Destination& destination,
                   const Options&... options) {
  using X = typename Batch::fill_type;
  static_assert(is_real<X>, "jagged: linear_scan needs floating-point elements");
  static_assert(are_step_options<reverse, Options...>,
                "jagged: linear_scan ends with reverse{}, carry(...), or both in that order");
  const operand x = batch_input(dev, batch);
  const operand to = checked_destination<Batch>(dev, x, destination);
  if constexpr (!is_array_or_batch<Gates>) {
    using W = typename weighing<X, X, typename Destination::fill_type>::work;
    const quick_scratch<W> gate(dev, 1);
    for_each_index(dev, 1, write_number<W>{number_as<W>(gates), gate.data()});
    const strided_rows y{counting(x.layout, address_of(gate.data()), 0, 0), 0, {}};
    scan_gated<W>(dev, x, x, y, 0, to, destination, batch, options...);
  } else {
    const auto given = laid_out_like(dev, batch, gates);
    using Given = bare<decltype(given)>;
    static_assert(is_real<typename Given::fill_type>, "jagged: gates are floating-point numbers");
    const operand y = batch_input(dev, given);
    match_lengths(dev, x.layout, y.layout, identity{}, std::nullopt, "gates");
    const int axes = varying_axes("gates", y, rows_shape(batch, 0));
    Given::rank == Batch::rank&& axes == x.row_ndim() ? require_same_or_apart(dev, y, to)
                                                      : require_batches_apart(dev, y, to);
    scan_gated<typename Given::fill_type>(dev, x, y, strided_input<Given>(dev, y), axes, to, destination, batch,
                                          options...);
  }
}

/// Taps `[K, ...]` as contiguous rows like those of `batch`, of which they may leave out axes.
template <class Device, class Batch, class View>
auto taps_for(const Device& dev, const Batch& batch, const View& taps) {
  static_assert(View::rank >= 1 && View::rank <= Batch::rank, "jagged: taps are [K, ...], with the axes of a row");
  const dims<Batch::rank> shape = rows_shape(batch, taps.extent(0));
  dims<Batch::rank> strides{taps.stride(0)};
  const bool any_rows = !batch_traits<Batch>.own_views || batch.size() > 0;
  for (int axis = 1; axis < View::rank && any_rows; ++axis) {
    if (taps.extent(axis) == 1) continue;
    require_extent("taps", axis, taps.extent(axis), shape[to_size(axis)]);
    strides[to_size(axis)] = taps.stride(axis);
  }
  return contiguous(dev,
                    tensor_view<typename View::element_type, Batch::rank, Device::space>(taps.data(), shape, strides));
}

inline index_t lookahead_among() { return 0; }

template <class First, class... Rest>
index_t lookahead_among([[maybe_unused]] const First& first, const Rest&... /*rest*/) {
  if constexpr (std::is_same_v<First, lookahead>) return first.tokens;
  return 0;
}

template <class Device, class Batch, class View, class Destination, class... Options>
void convolve_batch(const Device& dev, const Batch& batch, const View& taps, const Destination& destination,
                    const Options&... options) {
  using types = weighing<typename Batch::fill_type, typename View::value_type, typename Destination::fill_type>;
  static_assert(is_real<typename types::x> && is_real<typename types::y>,
                "jagged: convolve needs floating-point elements and taps");
  static_assert(are_step_options<lookahead, Options...>, "jagged: convolve ends with a lookahead or with carry(...)");
  const operand x = batch_input(dev, batch);
  const operand to = checked_destination<Batch>(dev, x, destination);
  const index_t count = taps.extent(0), ahead = lookahead_among(options...);
  if (count == 0) fail("taps", "has no rows, but a convolution needs at least one tap");
  require_within("lookahead", ahead, 0, count - 1);
  if (ahead > 0 && (is_carried<Options> || ...))
    fail("lookahead", "cannot go with a carried state, since the later tokens have not come yet");
  if (may_overlap(to, raw(taps))) fail_on_overlap("out");
  const checked_state state = state_among<types, Batch::rank + 1>(dev, x, count - 1, options...);
  state.require_apart_from(x, raw(taps), to);
  const auto rows = taps_for(dev, batch, taps);
  const raw_view all = raw(rows.view);
  const token_rows y = counting(x.layout, all.address, 0, all.size() / count * all.element).with_row_of(all);
  run_on_strided(dev, x, strided_input<Batch>(dev, x, is_same_batch(x, to)), y, state.axes, to, destination,
                 [&](recurrence_job& job) {
                   job.state = state.rows;
                   job.window = count;
                   job.lookahead = ahead;
                   run_convolution(dev, job, types{});
                 });
}

template <class Device, class Batch, class Out, class Op>
void reduce_windows(const Device& dev, const Batch& batch, index_t window, Out& out, const Op& op) {
  using X = typename Batch::fill_type;
  static_assert(!gives_position<Op> && !is_one_of<Op, first, last>,
                "jagged: a window has no argmin, argmax, first or last");
  require_within("window", window, 1, index_max);
  require_positions<Op, element_in<Out>>(min(window, batch.layout().max_length()));
  if constexpr (may_not_fit<Op, X, element_in<Out>>()) {
    scan_narrowing<Op>(dev, batch, false, out,
                       [&](const auto& exact) { reduce_windows(dev, batch, window, exact, op); });
  } else {
    const auto destination = laid_out_like(dev, batch, out);
    const operand x = batch_input(dev, batch);
    const operand to = checked_destination<Batch>(dev, x, destination);
    run_on_strided(dev, x, strided_input<Batch>(dev, x, is_same_batch(x, to)), {}, 0, to, destination,
                   [&](recurrence_job& job) {
                     job.window = min(window, size_limit);
                     run_windows(dev, job, reducing<Op, X, element_in<Out>>{op, {}});
                   });
  }
}

}  // namespace jagged::detail
