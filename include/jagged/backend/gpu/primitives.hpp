// The integer primitives on a GPU.
// The runtime's scan and sort ignore the status word, so they only ever touch the library's own memory.
#pragma once

#include <jagged/backend/gpu/device.hpp>
#include <jagged/core/arguments.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// The first item of a thread, and the distance to its next.
struct grid_stride {
  index_t first;
  index_t step;

  template <class Thread>
  JAGGED_DETAIL_DEVICE explicit grid_stride(const Thread& thread)
      : first(thread.block() * block_threads + thread.index()), step(thread.blocks() * block_threads) {}
};

template <class F>
struct for_each_kernel {
  using shared = no_shared;

  index_t n;
  F f;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    const grid_stride items(thread);
    for (index_t i = items.first; i < n; i += items.step) f(i);
  }
};

template <class Runtime, class F>
void for_each_index(const gpu<Runtime>& dev, index_t n, const F& f, index_t /*item_bytes*/ = 0) {
  launch(dev, divide_up(n, block_threads), for_each_kernel<F>{n, f});
}

JAGGED_HOST_DEVICE inline void keep_fault(gpu_status* status, const char* argument, fault found) {
  if (found.argument == nullptr) found.argument = argument;
  status->first_fault = found;
}

/// Blocks find the first bad item between them, and the last to finish records its fault.
template <class Test>
struct check_kernel {
  using shared = no_shared;

  gpu_status* status;
  const char* argument;
  index_t n;
  Test test;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    const grid_stride items(thread);
    index_t i = items.first;
    while (i < n && !test(i)) i += items.step;
    if (i < n) {
      thread.atomic_max(&status->earliest, static_cast<std::uint64_t>(n - i));
      thread.fence();
    }
    thread.barrier();
    if (thread.index() != 0) return;
    thread.fence();
    if (static_cast<index_t>(thread.atomic_add(&status->finished, 1)) + 1 < thread.blocks()) return;
    thread.fence();
    const auto from_end = static_cast<index_t>(thread.atomic_max(&status->earliest, 0));
    status->earliest = status->finished = 0;
    if (from_end > 0) keep_fault(status, argument, test(n - from_end));
  }
};

template <class Runtime, class Test>
void check(const gpu<Runtime>& dev, const char* argument, index_t n, const Test& test) {
  launch(dev, divide_up(n, block_threads * loads_in_flight), check_kernel<Test>{status_of(dev), argument, n, test});
}

template <class Value>
struct then_zero {
  Value value;
  index_t n;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return i < n ? value(i) : 0; }
};

/// `out` is contiguous, and not a caller's.
template <class Runtime, class Value>
void scan(const gpu<Runtime>& dev, index_t n, const Value& value, write_at<index_t> out) {
  for_each_index(dev, n + 1, assign{then_zero<Value>{value, n}, out});
  runtime_of(dev).prefix_sum(out.data, n + 1);
}

template <class Key>
struct keys_below {
  Key key;
  index_t n;

  JAGGED_HOST_DEVICE index_t operator()(index_t v) const {
    return partition_point(0, n, [&](index_t i) { return key(i) < v; });
  }
};

template <class Runtime, class Key, class Store>
void count_below(const gpu<Runtime>& dev, index_t n, const Key& key, index_t values, const Store& store) {
  for_each_index(dev, values, assign{keys_below<Key>{key, n}, store});
}

template <class Key>
struct list_pair {
  Key key;
  std::uint64_t* keys;
  index_t* items;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    keys[i] = static_cast<std::uint64_t>(key(i));
    items[i] = i;
  }
};

/// As `sort_by_key`, with keys of `bits` bits, and returns them in order.
template <class Runtime, class Key>
scratch<std::uint64_t> sorted_keys(const gpu<Runtime>& dev, index_t n, const Key& key, int bits, index_t* order,
                                   index_t* spare) {
  const scratch<std::uint64_t> keys(dev, n);
  scratch<std::uint64_t> sorted(dev, n);
  for_each_index(dev, n, list_pair<Key>{key, keys.data(), spare});
  if (n > 0) runtime_of(dev).sort_pairs(keys.data(), sorted.data(), spare, order, n, bits);
  return sorted;
}

template <class Runtime, class Key>
void sort_by_key(const gpu<Runtime>& dev, index_t n, const Key& key, index_t max_key, index_t* order, index_t* spare) {
  sorted_keys(dev, n, key, bit_width(max_key | 1), order, spare);
}

template <class Runtime, class Key, class Order, class Offset>
void group_by_key(const gpu<Runtime>& dev, index_t n, const Key& key, index_t groups, write_at<Order> order,
                  write_at<Offset> offsets) {
  const scratch<> items(dev, 2 * n);
  const auto keys = sorted_keys(dev, n, key, bit_width(groups | 1), items.data(), items.data() + n);
  for_each_index(dev, n, assign{reader(items.data()), order});
  count_below(dev, n, read_at<std::uint64_t>{keys.data(), 1}, groups + 1, offsets);
}

/// The maximum of the complements is the complement of the minimum, and starts from zeroed memory.
template <class Key>
struct first_positions_kernel {
  using shared = no_shared;

  index_t n;
  Key key;
  std::uint64_t* complements;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    const grid_stride items(thread);
    for (index_t i = items.first; i < n; i += items.step)
      thread.atomic_max(complements + key(i), static_cast<std::uint64_t>(n - i));
  }
};

struct complement {
  index_t* values;
  index_t n;

  JAGGED_HOST_DEVICE void operator()(index_t i) const { values[i] = n - values[i]; }
};

template <class Runtime, class Key>
void first_positions(const gpu<Runtime>& dev, index_t n, const Key& key, index_t* first) {
  if (n == 0) return;
  runtime_of(dev).clear(first, n * size_of<index_t>);
  launch(dev, divide_up(n, block_threads),
         first_positions_kernel<Key>{n, key, reinterpret_cast<std::uint64_t*>(first)});
  for_each_index(dev, n, complement{first, n});
}

/// A token's position; items past the last token sort after all of those.
struct token_position {
  const index_t* offsets;
  index_t count;
  index_t max_length;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return i < offsets[count] ? i - offsets[segment_of(offsets, count, i)] : max_length;
  }
};

template <class F>
struct visit_by_step {
  token_position tokens;
  const index_t* order;
  F f;

  JAGGED_HOST_DEVICE void operator()(index_t place) const {
    if (place >= tokens.offsets[tokens.count]) return;
    const index_t b = segment_of(tokens.offsets, tokens.count, order[place]);
    f(place, order[place] - tokens.offsets[b], b);
  }
};

template <class Runtime, class F>
void for_each_by_step(const gpu<Runtime>& dev, index_t count, const index_t* offsets, index_t total, index_t max_length,
                      const F& f) {
  const scratch<> order(dev, 2 * total);
  const token_position tokens{offsets, count, max_length};
  sort_by_key(dev, total, tokens, max_length, order.data(), order.data() + total);
  for_each_index(dev, total, visit_by_step<F>{tokens, order.data(), f});
}

}  // namespace jagged::detail
