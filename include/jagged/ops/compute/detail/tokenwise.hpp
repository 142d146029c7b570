// The work behind the calls in ops/compute/tokenwise.hpp.
#pragma once

#include <jagged/ops/compute/detail/narrowing.hpp>
#include <jagged/ops/detail/jobs/scratch_rows.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged::detail {

template <bool Log, class Device, class Batch, class Out>
void normalize(const Device& dev, const Batch& batch, Out& out) {
  static_assert(is_real<typename Batch::fill_type>, "jagged: softmax needs floating-point elements");
  using T = typename Batch::fill_type;
  map_batch(dev, batch, laid_out_like(dev, batch, out), column_op<pass::normalize, softmaxing<Log>, T, nothing, T>{});
}

template <bool Log, class Device, class Batch, class Gradient, class Out>
void differentiate(const Device& dev, const Batch& result, const Gradient& gradient, Out& out) {
  using T = typename Batch::fill_type;
  static_assert(is_real<T> && std::is_same_v<T, element_in<const Gradient>> && std::is_same_v<T, element_in<Out>>,
                "jagged: the result, its gradient and the output must have one floating-point type");
  map_batches(dev, result, "gradient", laid_out_like(dev, result, gradient), laid_out_like(dev, result, out),
              column_op<pass::normalize, softmax_backward<Log>, T, T, T>{});
}

template <class Device, class Batch, class Out, class Op>
void scan_batch(const Device& dev, const Batch& batch, Out& out, const Op& op, bool exclusive) {
  require_positions<Op, element_in<Out>>(batch.layout().max_length());
  if constexpr (may_not_fit<Op, typename Batch::fill_type, element_in<Out>>()) {
    scan_narrowing<Op>(dev, batch, exclusive, out,
                       [&](const auto& exact) { scan_batch(dev, batch, exact, op, exclusive); });
  } else {
    using T = typename Batch::fill_type;
    map_batch(dev, batch, laid_out_like(dev, batch, out),
              scanning<Op, T, element_in<Out>>{scan_operator_of<T>(op), {}, exclusive});
  }
}

struct write_last_row {
  token_rows rows;
  index_t* lasts;

  JAGGED_HOST_DEVICE void operator()(index_t b) const { lasts[b] = rows.address(b, rows.length(b) - 1) - rows.base; }
};

/// Evenly spaced `rows`, from each sequence's last token. `lasts` is memory for a number for each.
template <class Device>
token_rows from_the_back(const Device& dev, token_rows rows, index_t* lasts) {
  for_each_index(dev, rows.count, write_last_row{rows, lasts});
  rows.own_bits |= rows.sequence_stride;
  rows.starts = lasts;
  rows.start_stride = 1;
  rows.sequence_stride = 0;
  rows.token_stride = -rows.token_stride;
  rows.abutting = false;
  return rows;
}

/// Wide rows are walked by negative strides. Others are reversed in scratch memory, where vectors take several at once.
template <class Device, class Batch, class Out, class Op>
void scan_backward(const Device& dev, const Batch& batch, Out& out, const Op& op, bool exclusive) {
  using T = typename Batch::fill_type;
  using Result = element_in<Out>;
  const auto destination = laid_out_like(dev, batch, out);
  const operand x = batch_input(dev, batch);
  const operand to = checked_destination<Batch>(dev, x, destination);
  const auto shape = rows_shape(batch, x.layout.sizes.total);
  if constexpr (Batch::rank > 1 && !may_not_fit<Op, T, Result>()) {
    column_job job = job_of(x.rows(), {}, to.rows(), x, max(scattered_axes(x), scattered_axes(to)), shape[0]);
    if (job.columns() > tuning::few_columns && is_evenly_spaced(job.x) && is_evenly_spaced(job.out)) {
      require_positions<Op, Result>(x.layout.sizes.max_length);
      const scratch<> lasts(dev, 2 * job.count());
      job.x = from_the_back(dev, job.x, lasts.data());
      job.out = from_the_back(dev, job.out, lasts.data() + job.count());
      run_column_op<reach_columns>(dev, job, scanning<Op, T, Result>{scan_operator_of<T>(op), {}, exclusive});
      return write_padding(dev, to, destination);
    }
  }
  const catted<Device::space> layout = catted_like(dev, batch);
  const index_t size = bytes_for<T>(shape) / size_of<T>;
  const scratch<T> reversed(dev, size);
  const scratch<Result> scanned(dev, size);
  const auto tokens = layout.over(tensor_view<T, Batch::rank, Device::space>(reversed.data(), shape));
  const auto results = layout.over(tensor_view<Result, Batch::rank, Device::space>(scanned.data(), shape));
  jagged::copy(dev, batch, tokens, reverse{});
  scan_batch(dev, tokens, results, op, exclusive);
  jagged::copy(dev, results, destination, reverse{});
}

template <class Device, class Batch, class Other, class Out, class F>
void combine_batch(const Device& dev, const Batch& a, const Other& b, Out& out, const F& f) {
  const combining<F, typename Batch::fill_type, element_in<const Other>, element_in<Out>> op{f};
  const auto destination = laid_out_like(dev, a, out);
  if constexpr (is_batch<Other>) {
    map_batches(dev, a, "b", b, destination, op);
  } else {
    static_assert(view_of<const Other>::rank == Batch::rank && decltype(destination)::rank == Batch::rank,
                  "jagged: the input and output rows must have one rank");
    const operand x = batch_input(dev, a);
    const operand to = batch_output(dev, destination);
    const sequence_rows y("b", input<Device>(b), x);
    require_same_rows("b", x, y);
    if (may_overlap(to, y.values)) fail_on_overlap("out");
    write_tokens<any_reach>(dev, x, y.repeated(x), scattered_axes(y), to, destination, op);
  }
}

}  // namespace jagged::detail
