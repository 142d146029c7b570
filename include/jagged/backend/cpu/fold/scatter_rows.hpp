// The primitive that reduces rows by an unsorted key on the CPU. Each row is merged straight into its target, in order,
// so nothing is sorted. Threads own ranges of targets, so their number changes no result.
#pragma once

#include <jagged/backend/cpu/fold/run_column_op.hpp>
#include <jagged/backend/cpu/index/sorts.hpp>
#include <jagged/backend/cpu/move/streaming.hpp>
#include <jagged/core/overlap.hpp>

namespace jagged::detail {

/// Contiguous keys of 32 or 64 bits. Any outside the targets goes nowhere.
struct plain_keys {
  address_t address;
  bool narrow;
};

/// Runs a kernel on each piece of the rows, into the rows of `to`. Returns whether every key named a target.
JAGGED_DETAIL_NOINLINE inline bool scatter_pieces(const cpu& dev, const scatter_job& job, plain_keys keys,
                                                  const raw_view& to, index_t (*kernel)(const scatter_task&)) {
  const index_t count = job.from.shape[0];
  const index_t row_bytes = job.row.bytes * job.from.element;
  // Each thread reads every key, and mispredicts whether it is its own, which only wide rows repay.
  const index_t tasks = row_bytes < 2 * cache_line ? 1 : task_count(dev, saturating_product(count, 2 * row_bytes));
  const index_t parts = tasks == 1 ? 1 : min(tasks, settings_of(dev).threads->concurrency());
  // Pieces that lie further apart than the targets share no cache lines, so threads can take different ones instead.
  const bool by_piece =
      parts == 1 && job.row.pieces > 1 && magnitude(to.strides[job.row.axes]) > magnitude(to.strides[0]);
  std::atomic<index_t> merged{0};
  const auto run = [&](index_t low, index_t high, index_t first_piece, index_t end_piece) {
    scatter_task task{keys.address,
                      keys.narrow,
                      count,
                      low,
                      high,
                      0,
                      job.from.strides[0],
                      job.weights,
                      job.weight_stride,
                      0,
                      to.strides[0],
                      job.row.bytes,
                      outgrows_cache(dev, to.size() * to.element / 2)};
    index_t done = 0;
    for (index_t piece = first_piece; piece < end_piece; ++piece) {
      task.from = job.from.address + job.row.offset(job.from.strides + 1, piece);
      task.to = to.address + job.row.offset(to.strides + 1, piece);
      done += count - kernel(task);
    }
    merged += done;
  };
  for_each_range(dev, by_piece ? job.row.pieces : parts, by_piece ? 2 * count * row_bytes : index_max,
                 [&](index_t begin, index_t end) {
                   by_piece ? run(0, to.shape[0], begin, end)
                            : run(part_begin(to.shape[0], parts, begin), part_begin(to.shape[0], parts, end), 0,
                                  job.row.pieces);
                 });
  return merged == count * job.row.pieces;
}

/// Whether an output's elements are one array from its address, with its axes in any order.
inline bool is_one_block(const raw_view& to) {
  const byte_range range = hull(to);
  return range.begin == to.address && range.end - range.begin == to.size() * to.element;
}

/// Adjacent elements of `bytes` bytes at `address`, in the order of `to` if that is one block, and else row by row.
inline raw_view rows_like(raw_view to, address_t address, index_t bytes) {
  const bool keeps_order = is_one_block(to);
  for (int axis = 0; axis < to.ndim; ++axis) to.strides[axis] = to.strides[axis] / to.element * bytes;
  to.address = address;
  to.element = bytes;
  return keeps_order ? to : row_major(to, address);
}

/// Calls `use(address, the same place in `rows_like`, elements)` on adjacent elements that cover `job.to`.
template <class Use>
void for_target_parts(const cpu& dev, const scatter_job& job, const Use& use) {
  const raw_view& to = job.to;
  if (is_one_block(to)) {
    return for_each_range(dev, to.size(), 2 * to.element, [&](index_t begin, index_t end) {
      use(to.address + begin * to.element, begin, end - begin);
    });
  }
  for (index_t i = 0; i < to.shape[0] * job.row.pieces; ++i) {
    use(to.address + to.offset(i * job.row.bytes), i * job.row.bytes, job.row.bytes);
  }
}

/// Whether some target gets more rows than may be added in turn within the bound on rounding.
JAGGED_DETAIL_NOINLINE inline bool has_crowded_target(const cpu& dev, plain_keys keys, index_t count, index_t targets) {
  if (count <= tuning::crowded_rows) return false;
  if (count / targets > tuning::crowded_rows) return true;
  // Targets share counters if there are many, which can only overestimate.
  const index_t mask = (index_t{1} << bit_width(min(targets, count / 16))) - 1;
  const scratch<index_t> counts(dev, mask + 1);
  std::fill_n(counts.data(), mask + 1, 0);
  if (keys.narrow) {
    tally(
        count, [=](index_t i) { return pointer_to<const std::int32_t>(keys.address)[i] & mask; }, counts.data());
  } else {
    tally(
        count, [=](index_t i) { return pointer_to<const index_t>(keys.address)[i] & mask; }, counts.data());
  }
  return *std::max_element(counts.data(), counts.data() + mask + 1) > tuning::crowded_rows;
}

/// Accumulates in scratch rows of `Held`, so the keys need checking only if one turns out to have no target.
template <class ColumnOp, class Held>
void scatter_by_way_of(const cpu& dev, const scatter_job& job, plain_keys keys, task_ref check_keys) {
  using Out = typename ColumnOp::out;
  const isa set = settings_of(dev).vectors;
  const scratch<Held> held(dev, job.to.size());
  const Held identity = scalar::fold<typename ColumnOp::operation, Held, 1, typename ColumnOp::work>::identity();
  fill_elements(address_of(held.data()), job.to.size(), &identity, size_of<Held>);
  if (!scatter_pieces(dev, job, keys, rows_like(job.to, address_of(held.data()), size_of<Held>),
                      JAGGED_DETAIL_DISPATCH(set, scatterer<ColumnOp, Held>::run)))
    check_keys(0);
  for_target_parts(dev, job, [&](address_t to, index_t first, index_t count) {
    JAGGED_DETAIL_DISPATCH(set, converter<Held, Out>::run(to, address_of(held.data() + first), count));
  });
}

/// For an operation whose 16-bit floats have become `fp16` or `bf16`, if they can. `jagged::compiled` has the common
/// ones.
template <class ColumnOp>
void scatter_kernels(const cpu& dev, const scatter_job& job, plain_keys keys, task_ref check_keys) {
  using W = typename ColumnOp::work;
  using Out = typename ColumnOp::out;
  const index_t count = job.from.shape[0];
  const index_t targets = job.to.shape[0];
  // For narrow rows, scratch memory costs less than a pass over the keys.
  const bool narrow = job.row.bytes * job.row.pieces <= tuning::few_columns && targets <= count;
  if constexpr (std::is_same_v<W, float> && std::is_same_v<typename ColumnOp::operation, sum>) {
    if (narrow || has_crowded_target(dev, keys, count, targets))
      return scatter_by_way_of<ColumnOp, double>(dev, job, keys, check_keys);
  }
  if constexpr (std::is_same_v<W, Out> || (is_integer<W> && is_integer<Out> && sizeof(W) == sizeof(Out) &&
                                           std::is_same_v<typename ColumnOp::operation, sum>)) {
    if (!narrow) {
      check_keys(0);
      const W identity = ColumnOp::fold_type::identity();
      for_target_parts(dev, job, [&](address_t to, index_t /*first*/, index_t size) {
        fill_elements(to, size, &identity, size_of<W>);
      });
      scatter_pieces(dev, job, keys, job.to,
                     JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, scatterer<ColumnOp, W>::run));
      return;
    }
  }
  scatter_by_way_of<ColumnOp, W>(dev, job, keys, check_keys);
}

template <class Key>
plain_keys as_plain_keys(const cpu& dev, const Key& key, index_t count, scratch<>& memory) {
  memory = scratch<>(dev, count);
  for_each_index(dev, count, assign{key, writer(memory.data())});
  return {address_of(memory.data()), false};
}

template <class T, when<std::is_signed_v<T> && sizeof(T) >= 4> = 0>
plain_keys as_plain_keys(const cpu& dev, const read_at<T>& key, index_t count, scratch<>& memory) {
  if (key.stride == 1) return {address_of(key.data), sizeof(T) == 4};
  return as_plain_keys(
      dev, [key](index_t i) { return key(i); }, count, memory);
}

template <class Op, class X, class Y, class Out, class Key, class Check>
void scatter_rows(const cpu& dev, const scatter_job& job, const Key& key, const Check& check_keys,
                  const column_op<pass::reduce, Op, X, Y, Out>& op) {
  if (job.to.size() == 0) return check_keys();
  scratch<> memory;
  const plain_keys keys = as_plain_keys(dev, key, job.from.shape[0], memory);
  const auto as_task = [&](index_t /*task*/) { check_keys(); };
  with_standard_types(
      op, [&](const auto& standard) { scatter_kernels<bare<decltype(standard)>>(dev, job, keys, as_task); });
}

}  // namespace jagged::detail
