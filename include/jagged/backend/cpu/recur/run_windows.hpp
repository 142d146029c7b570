// The primitives for convolutions and rolling reductions on the CPU. No result depends on where threads cut a sequence.
#pragma once

#include <jagged/backend/cpu/recur/kernels.hpp>

namespace jagged::detail {

JAGGED_DETAIL_NOINLINE inline void share_tokens(const cpu& dev, const recurrence_job& job, const erased_op& op,
                                                decltype(group_kernel::run) kernel) {
  for_each_slab(job, op, min(job.columns(), tuning::slab_columns), [&](const group_task& task) {
    const index_t token_bytes =
        saturating_product(token_bytes_of(task, op), op.y_bytes > 0 ? divide_up(job.window, 8) : 1);
    share_sequences(dev, job.count(), job.x.offsets, token_bytes,
                    [&](index_t begin, index_t end, index_t low, index_t high) {
                      kernel(for_tokens(task, begin, end, low, high));
                    });
  });
}

template <class ColumnOp>
void convolution_with_kernels(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  const erased_op erased(op);
  convolution_kernels kernels{};
  if constexpr (vectorizes<ColumnOp>) {
    kernels = JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, convolution_kernels_for<ColumnOp>(job, erased));
  } else {
    kernels = portable::wide_convolution_kernels<ColumnOp, 1>(job);
  }
  const bool carries = job.state.base != 0;
  if (carries && job.x.max_length == 1) return share_tokens(dev, job, erased, kernels.step);
  share_tokens(dev, job, erased, kernels.convolve);
  if (carries) share_tokens(dev, job, erased, kernels.advance);
}

template <class ColumnOp>
void run_convolution(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  with_standard_types(op, [&](const auto& standard) { convolution_with_kernels(dev, job, standard); });
}

JAGGED_DETAIL_NOINLINE inline void schedule_windows(const cpu& dev, const recurrence_job& job, const erased_op& op,
                                                    const window_kernel& kernel) {
  if (kernel.state_bytes == 0) return share_tokens(dev, job, op, kernel.walk.run);
  const index_t vectors = divide_up(min(job.columns(), kernel.walk.columns), kernel.lanes);
  const index_t bytes =
      job.window < job.x.max_length ? saturating_product(job.window, vectors * kernel.state_bytes) : 0;
  const auto at_block = [&](index_t t) { return t == size_limit ? t : divide_up(t, job.window) * job.window; };
  for_each_slab(job, op, kernel.walk.columns, [&](const group_task& task) {
    share_sequences(dev, job.count(), job.x.offsets, token_bytes_of(task, op), bytes,
                    [&](index_t begin, index_t end, index_t low, index_t high, address_t memory) {
                      group_task part = for_tokens(task, begin, end, at_block(low), at_block(high));
                      part.memory = memory;
                      kernel.walk.run(part);
                    });
  });
}

template <class ColumnOp>
void windows_with_kernels(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  const erased_op erased(op);
  if constexpr (vectorizes<ColumnOp> && !is_monoid<typename ColumnOp::operation>) {
    schedule_windows(dev, job, erased,
                     JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, window_kernel_for<ColumnOp>(job, erased)));
  } else {
    schedule_windows(dev, job, erased,
                     portable::wide_windows<ColumnOp, typename ColumnOp::work, 1>::kernel(job.columns()));
  }
}

template <class ColumnOp>
void run_windows(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  with_standard_types(op, [&](const auto& standard) { windows_with_kernels(dev, job, standard); });
}

}  // namespace jagged::detail
