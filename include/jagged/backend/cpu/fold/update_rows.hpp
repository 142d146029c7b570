// Merges rows into existing targets on the CPU, in order. Sorting can do the same, so a back end need not have it.
#pragma once

#include <jagged/backend/cpu/fold/scatter_rows.hpp>
#include <jagged/backend/cpu/move/row_copiers.hpp>

namespace jagged::detail {

/// The operator that keeps the new element.
struct overwrite {};

/// Calls `merge(target, row)` with the addresses for each key in the task's range.
template <class Merge>
JAGGED_DETAIL_INLINE void for_each_target(const scatter_task& task, const Merge& merge) {
  const auto by_keys = [&](auto zero) {
    const auto* const keys = pointer_to<const decltype(zero)>(task.keys);
    const index_t rows = task.high - task.low;
    const index_t low = task.low;
    const byte_stride to_stride = task.to_stride;
    const byte_stride from_stride = task.from_stride;
    const index_t first = task.to + low * to_stride;
    for (index_t i = 0, from = task.from, count = task.count; i < count; ++i, from += from_stride) {
      const index_t key = keys[i] - low;
      if (!outside(key, rows)) merge(first + key * to_stride, from);
    }
  };
  task.narrow_keys ? by_keys(std::int32_t{}) : by_keys(index_t{});
}

/// The task's columns are bytes.
inline index_t overwrite_targets(const scatter_task& task) {
  with_row_copier(task.columns, [&](auto copy) { for_each_target(task, copy); });
  return 0;
}

/// The task's weights are the address of the user's function.
template <class T, class F>
index_t merge_targets(const scatter_task& task) {
  const F& f = *pointer_to<const F>(task.weights);
  const auto merge = [&f](address_t to, address_t from, auto size) {
    // A loop of constant length on local arrays is one that g++ vectorises at -O2.
    T old[size];
    T next[size];
    std::memcpy(static_cast<void*>(old), pointer_to(to), sizeof old);
    std::memcpy(static_cast<void*>(next), pointer_to(from), sizeof next);
    for (int c = 0; c < size; ++c) old[c] = static_cast<T>(f(std::as_const(old[c]), std::as_const(next[c])));
    std::memcpy(pointer_to(to), static_cast<const void*>(old), sizeof old);
  };
  using one = std::integral_constant<int, 1>;
  using several = std::integral_constant<int, (sizeof(T) < 16 ? 16 / sizeof(T) : 1)>;
  const index_t bytes = task.columns * size_of<T>;
  if (task.columns == 1) {
    for_each_target(task, [&](address_t to, address_t from) { merge(to, from, one{}); });
    return 0;
  }
  for_each_target(task, [&](address_t to, address_t from) {
    index_t at = 0;
    for (constexpr index_t step = several::value * size_of<T>; at + step <= bytes; at += step)
      merge(to + at, from + at, several{});
    for (; at < bytes; at += size_of<T>) merge(to + at, from + at, one{});
  });
  return 0;
}

/// Row `key(i)` of `job.to` becomes `op(itself, row i of job.from)`. Each key is a row or `none`.
template <class T, class Key, class Op>
void update_rows(const cpu& dev, scatter_job job, const Key& key, [[maybe_unused]] const Op& op) {
  scratch<> memory;
  const plain_keys keys = as_plain_keys(dev, key, job.from.shape[0], memory);
  if constexpr (std::is_same_v<Op, overwrite>) {
    job.row.bytes *= std::exchange(job.from.element, 1);
    scatter_pieces(dev, job, keys, job.to, overwrite_targets);
  } else if constexpr (is_one_of<Op, sum, prod, jagged::min, jagged::max> && has_lanes<T>) {
    using merging = reducing<Op, T, T>;
    scatter_pieces(dev, job, keys, job.to,
                   JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, scatterer<merging, typename merging::work>::run));
  } else {
    const auto f = [&op](const T& old, const T& next) { return op(old, next); };
    job.weights = address_of(&f);
    scatter_pieces(dev, job, keys, job.to, merge_targets<T, decltype(f)>);
  }
}

}  // namespace jagged::detail
