// Checks, scans and loops over a few thousand items as one launch of one block, with barriers in place of launches.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>

namespace jagged::detail {

template <class... Steps>
struct step_list {};

template <class First, class... Rest>
struct step_list<First, Rest...> {
  First first;
  step_list<Rest...> rest;
};

inline step_list<> list_steps() { return {}; }

template <class First, class... Rest>
step_list<First, Rest...> list_steps(const First& first, const Rest&... rest) {
  return {first, list_steps(rest...)};
}

template <class Steps>
struct steps_kernel {
  struct shared {
    index_t of_warp[block_warps];
  };

  gpu_status* status;
  fault* record;
  Steps steps;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    if (!status->first_fault) run(thread, memory, steps);
    if (record != nullptr && thread.index() == 0) *record = status->first_fault;
  }

  template <class Thread, class... Any>
  JAGGED_DETAIL_DEVICE void run([[maybe_unused]] const Thread& thread, [[maybe_unused]] shared& memory,
                                [[maybe_unused]] const step_list<Any...>& list) const {
    if constexpr (sizeof...(Any) > 0) {
      if (take(thread, memory, list.first)) run(thread, memory, list.rest);
    }
  }

  /// The merge of the values of the threads before this one, and in `all` of every thread's. 0 changes nothing.
  template <bool Adds, class Thread>
  static JAGGED_DETAIL_DEVICE index_t merge_before(const Thread& thread, shared& memory, index_t value, index_t& all) {
    const auto merge = [](index_t a, index_t b) { return Adds ? a + b : max(a, b); };
    const int lane = thread.index() % warp_threads;
    const int warp = thread.index() / warp_threads;
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const index_t earlier = thread.shuffle(value, lane >= distance ? lane - distance : lane);
      if (lane >= distance) value = merge(earlier, value);
    }
    if (lane == warp_threads - 1) memory.of_warp[warp] = value;
    const index_t previous = thread.shuffle(value, lane > 0 ? lane - 1 : 0);
    thread.barrier();
    index_t before = lane > 0 ? previous : 0;
    all = 0;
    for (int w = 0; w < block_warps; ++w) {
      if (w < warp) before = merge(before, memory.of_warp[w]);
      all = merge(all, memory.of_warp[w]);
    }
    thread.barrier();
    return before;
  }

  // Each returns whether to go on, on which all threads agree.

  template <class Thread, class Test>
  JAGGED_DETAIL_DEVICE bool take(const Thread& thread, shared& memory, const check_step<Test>& step) const {
    if (step.n == 0) return true;
    index_t i = thread.index();
    while (i < step.n && !step.test(i)) i += block_threads;
    index_t from_end = 0;
    merge_before<false>(thread, memory, max(step.n - i, 0), from_end);
    if (from_end > 0 && thread.index() == 0) keep_fault(status, step.argument, step.test(step.n - from_end));
    return from_end == 0;
  }

  template <class Thread, class Value>
  JAGGED_DETAIL_DEVICE bool take(const Thread& thread, shared& memory, const scan_step<Value>& step) const {
    const index_t each = divide_up(step.n, block_threads);
    const index_t begin = min(thread.index() * each, step.n);
    const index_t end = min(begin + each, step.n);
    index_t sum = 0;
    for (index_t i = begin; i < end; ++i) sum += step.value(i);
    index_t total = 0;
    sum = merge_before<true>(thread, memory, sum, total);
    for (index_t i = begin; i < end; ++i) {
      step.out[i] = sum;
      sum += step.value(i);
    }
    if (thread.index() == 0) step.out[step.n] = total;
    thread.barrier();
    return true;
  }

  template <class Thread, class F>
  JAGGED_DETAIL_DEVICE bool take(const Thread& thread, shared& /*memory*/, const loop_step<F>& step) const {
    for (index_t i = thread.index(); i < step.n; i += block_threads) step.f(i);
    thread.barrier();
    return true;
  }

  template <class Thread>
  JAGGED_DETAIL_DEVICE bool take(const Thread& /*thread*/, shared& /*memory*/, no_step /*step*/) const {
    return true;
  }
};

template <class Runtime>
bool fits_a_block(const gpu<Runtime>& /*dev*/, index_t size) {
  return size <= block_items;
}

template <class Runtime, class... Steps>
void run_steps(const gpu<Runtime>& dev, index_t size, fault* record, const Steps&... steps) {
  if (fits_a_block(dev, size))
    return runtime_of(dev).launch(1, steps_kernel<step_list<Steps...>>{status_of(dev), record, list_steps(steps...)});
  (run_step(dev, steps), ...);
  if (record != nullptr) record_fault(dev, record);
}

}  // namespace jagged::detail
