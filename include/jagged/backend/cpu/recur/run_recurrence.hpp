// The primitive for h = gate * h + x on the CPU.
//
// Threads share the columns of a long sequence of wide rows. One of narrow rows is cut into chunks: each is summarised,
// the state leaps from chunk to chunk, and each is then written from its own start. One thread takes the same leaps.
#pragma once

#include <jagged/backend/cpu/recur/kernels.hpp>

namespace jagged::detail {

/// The part of a task's columns that goes with its tokens [low, high) of n, if there are `slices` in all.
inline group_task columns_for(group_task task, index_t n, index_t slices) {
  const auto first_group = [&](index_t t) {
    return part_begin(task.group_count, slices, t >= n ? slices : min(t / divide_up(n, slices), slices));
  };
  const index_t begin = first_group(task.low), end = first_group(task.high);
  task.groups += begin;
  task.group_count = end - begin;
  return for_tokens(task, task.begin, task.end);
}

/// The long sequences of one slab. A chunk has a slot of five planes: the four of the kernel, and its start.
template <class W>
class chunked_recurrence {
 public:
  chunked_recurrence(const cpu& dev, const group_task& task, const group_kernel& kernel, const chunking& cut)
      : task_(task),
        kernel_(kernel),
        cut_(cut),
        plane_(task.group_count * kernel.columns),
        memory_(dev, saturating_product(2 * divide_up(cut.offsets[cut.count], cut.size), 5 * plane_)) {}

  /// Everything for sequence b, in one pass.
  void run_alone(index_t b) const {
    for (index_t k = 0, last = cut_.chunks(b) - 1; k <= last; ++k) {
      walk(b, k, k > 0 ? start(b, k) : nullptr, k > 0 && k < last, true);
      if (k < last) pass(b, k, true);
    }
  }

  /// The three stages that threads take. The first chunk knows its start, so it is written at once.
  void summarise(index_t b, index_t k) const {
    if (k + 1 < cut_.chunks(b)) walk(b, k, nullptr, k > 0, k == 0);
  }
  void find_starts(index_t b) const {
    for (index_t k = 0; k + 1 < cut_.chunks(b); ++k) pass(b, k, k == 0);
  }
  void write(index_t b, index_t k) const {
    if (k > 0) walk(b, k, start(b, k), false, true);
  }

 private:
  W* slot(index_t b, index_t k) const { return memory_.data() + cut_.slot(b, k) * 5 * plane_; }
  W* start(index_t b, index_t k) const { return slot(b, k) + 4 * plane_; }

  /// A walk that does not write must summarise.
  JAGGED_DETAIL_NOINLINE void walk(index_t b, index_t k, const W* from, bool summarises, bool writes) const {
    W* const planes = slot(b, k);
    from != nullptr ? std::copy_n(from, plane_, planes) : std::fill_n(planes, plane_, W{});
    for (index_t i = 0; summarises && i < 3 * plane_; ++i) planes[plane_ + i] = i < plane_ ? 1 : 0;
    group_task task = for_tokens(task_, b, b + 1, k * cut_.size, (k + 1) * cut_.size);
    task.memory = address_of(planes);
    task.summarises = summarises;
    task.writes = writes;
    kernel_.run(task);
  }

  /// Sets the start of chunk k + 1. Unless chunk k has been `walked` from its own, it is when a column cannot leap.
  JAGGED_DETAIL_NOINLINE void pass(index_t b, index_t k, bool walked) const {
    const W* const planes = slot(b, k);
    const W* const from = start(b, k);
    W* const next = start(b, k + 1);
    std::copy_n(k == 0 ? planes : from, plane_, next);
    for (index_t g = 0; k > 0 && g < task_.group_count; ++g) {
      for (index_t i = g * kernel_.columns, end = i + task_.groups[g].columns; i < end; ++i) {
        if (leap(next[i], planes[plane_ + i], planes[2 * plane_ + i], planes[3 * plane_ + i])) continue;
        if (!std::exchange(walked, true)) walk(b, k, from, true, false);
        next[i] = planes[i];
      }
    }
  }

  const group_task& task_;
  const group_kernel& kernel_;
  chunking cut_;
  index_t plane_;
  scratch<W> memory_;
};

template <class W>
JAGGED_DETAIL_NOINLINE void run_in_chunks(const cpu& dev, const group_task& task, const group_kernel& kernel,
                                          const chunking& cut, index_t token_bytes) {
  const chunked_recurrence<W> chunks(dev, task, kernel, cut);
  const auto whole = [&](index_t begin, index_t end) { kernel.run(for_tokens(task, begin, end)); };
  const auto nothing_more = [](index_t /*begin*/, index_t /*end*/) {};
  const index_t unshared = is_serial(dev) ? index_max : settings_of(dev).task_bytes / token_bytes / cut.size;
  share_chunks(dev, cut, true, token_bytes, whole, [&](index_t b, index_t k) {
    if (cut.chunks(b) > unshared) return chunks.summarise(b, k);
    if (k == 0) chunks.run_alone(b);
  });
  if (divide_up(task.job->x.max_length, cut.size) <= unshared) return;
  share_chunks(dev, cut, true, token_bytes, nothing_more, [&](index_t b, index_t k) {
    if (k == 0 && cut.chunks(b) > unshared) chunks.find_starts(b);
  });
  share_chunks(dev, cut, true, token_bytes, nothing_more, [&](index_t b, index_t k) {
    if (cut.chunks(b) > unshared) chunks.write(b, k);
  });
}

template <class W>
JAGGED_DETAIL_NOINLINE void schedule_recurrence(const cpu& given, const recurrence_job& job, const erased_op& op,
                                                const group_kernel& kernel) {
  const index_t threads = is_serial(given) ? 1 : max(settings_of(given).threads->concurrency(), 1);
  const index_t slice =
      divide_up(divide_up(min(job.columns(), kernel.columns), threads), tuning::slice_unit) * tuning::slice_unit;
  for_each_slab(job, op, kernel.sweeps ? slice : kernel.columns, [&](const group_task& task) {
    const index_t token_bytes = token_bytes_of(task, op);
    const cpu dev = threads_for(given, saturating_product(job.total + job.count(), token_bytes));
    if (job.row_elements() < tuning::sliced_columns && job.x.max_length > tuning::recurrence_chunk)
      return run_in_chunks<W>(dev, task, kernel, {job.x.offsets, job.count(), tuning::recurrence_chunk}, token_bytes);
    const index_t slices = min(task.group_count, threads);
    share_sequences(dev, job.count(), job.x.offsets, token_bytes,
                    [&](index_t begin, index_t end, index_t low, index_t high) {
                      const group_task part = for_tokens(task, begin, end, low, high);
                      kernel.run(low == 0 && high == size_limit ? part : columns_for(part, job.length(begin), slices));
                    });
  });
}

/// Whether each sequence has one token, and all their rows and states follow one another: they are then one wide row.
inline bool is_one_step(const recurrence_job& job, const erased_op& op) {
  const auto in_a_row = [&](const token_rows& rows, index_t bytes) {
    return rows.abutting && rows.token_stride == job.columns() * bytes;
  };
  const bool same_gate = job.one_y() && is_one_row(job.y);
  const bool each_gate = (!job.one_y() || job.columns() == 1) && in_a_row(job.y, op.y_bytes);
  return job.x.max_length == 1 && job.x.offsets[job.count()] == job.count() && job.row.pieces == 1 &&
         in_a_row(job.x, op.x_bytes) && in_a_row(job.out, op.out_bytes) && (same_gate || each_gate) &&
         job.state.slots == nullptr && job.state.slot_stride == job.columns() * job.state.element;
}

template <class ColumnOp>
void recurrence_kernels(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  const erased_op erased(op);
  if (job.count() > 1 && job.columns() < tuning::joined_columns && is_one_step(job, erased)) {
    recurrence_job joined = job;
    joined.row.bytes *= job.count();
    joined.x.count = joined.total = 1;
    if (job.y.token_stride != 0) joined.y_axes = max_ndim;
    return recurrence_kernels(dev, joined, op);
  }
  group_kernel kernel{};
  if constexpr (vectorizes<ColumnOp>) {
    kernel = JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, recurrence_kernel<ColumnOp>(job, erased));
  } else {
    kernel = portable::wide_recurrence<ColumnOp, 1>::kernel(job.columns());
  }
  schedule_recurrence<typename ColumnOp::work>(dev, job, erased, kernel);
}

template <class ColumnOp>
void run_recurrence(const cpu& dev, const recurrence_job& job, const ColumnOp& op) {
  with_standard_types(op, [&](const auto& standard) { recurrence_kernels(dev, job, standard); });
}

}  // namespace jagged::detail
