// The CPU device tag.
#pragma once

#include <cfenv>
#include <cstring>
#include <exception>

#include <jagged/backend/cpu/simd/isa.hpp>
#include <jagged/backend/cpu/thread_pool.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/backend/primitives.hpp>

namespace jagged {
namespace detail {

/// What a `cpu` carries. Tests lower the last three to reach every path with small inputs.
struct cpu_settings {
  executor* threads = nullptr;
  allocator* memory = nullptr;
  isa vectors = best_isa();
  index_t task_bytes = tuning::task_bytes;
  index_t stream_bytes = tuning::stream_bytes;
};

}  // namespace detail

/// Runs operations on the CPU. A small value that refers to its executor and allocator, which must outlive it.
class cpu {
 public:
  /// The memory that its data is in.
  static constexpr memory space = memory::host;

  /// Serial, with scratch memory from the heap.
  cpu() = default;
  /// The pool's threads and its workspace.
  explicit cpu(thread_pool& pool) : cpu(pool, pool.scratch_) {}
  /// Your own threads, with scratch memory from the heap.
  explicit cpu(executor& threads) : settings_{&threads, nullptr} {}
  /// Serial, with scratch memory from a `workspace` or your own allocator.
  explicit cpu(allocator& scratch) : settings_{nullptr, &scratch} {}
  /// These threads, with scratch memory from `scratch`.
  cpu(executor& threads, allocator& scratch) : settings_{&threads, &scratch} {}
  explicit cpu(const detail::cpu_settings& settings) : settings_(settings) {}

  /// Does nothing, since CPU calls are complete when they return. Code for any device tag can call it.
  void wait() const {}

 private:
  friend const detail::cpu_settings& settings_of(const cpu& dev) { return dev.settings_; }

  detail::cpu_settings settings_;
};

namespace detail {

/// The tag for the host's share of an operation on `dev`.
inline const cpu& host_of(const cpu& dev) { return dev; }

inline allocator* host_allocator(const cpu& dev, lifetime life) {
  return life == lifetime::scratch ? settings_of(dev).memory : nullptr;
}

inline allocation allocate(const cpu& dev, index_t bytes, lifetime life) {
  return allocate_host(bytes, host_allocator(dev, life));
}

inline void clear(const cpu& /*dev*/, void* data, index_t bytes) {
  if (bytes > 0) std::memset(data, 0, to_size(bytes));
}

/// Whether a call that touches this many bytes of this many sequences should skip the planning of its work.
inline bool is_small(const cpu& dev, index_t count, index_t bytes) {
  return count <= tuning::small_sequences && bytes <= min(tuning::small_bytes, settings_of(dev).task_bytes);
}

inline void run_plainly(executor& threads, index_t count, task_ref work) { threads.run(count, work); }

/// Runs the tasks on the executor, and rethrows the first exception here. A pointer, as `throw_error` is.
inline void (*run_guarded)(executor&, index_t, task_ref) = run_plainly;

#if defined(__cpp_exceptions)
inline void run_catching(executor& threads, index_t count, task_ref work) {
  std::atomic<bool> failed{false};
  std::exception_ptr thrown;
  threads.run(count, [&](index_t i) {
    try {
      if (!failed.load(std::memory_order_relaxed)) work(i);
    } catch (...) {
      if (!failed.exchange(true)) thrown = std::current_exception();
    }
  });
  if (thrown) std::rethrow_exception(thrown);
}
JAGGED_DETAIL_EARLY void install_catching() { run_guarded = run_catching; }
#endif

/// Holds a thread in a floating-point mode, and then gives it back its own.
class borrowed_float_mode {
 public:
  explicit borrowed_float_mode(const std::fenv_t& mode) {
    std::fegetenv(&own_);
    std::fesetenv(&mode);
  }
  borrowed_float_mode(const borrowed_float_mode&) = delete;
  borrowed_float_mode& operator=(const borrowed_float_mode&) = delete;
  ~borrowed_float_mode() { std::fesetenv(&own_); }

 private:
  std::fenv_t own_{};
};

/// As `run_guarded`, with each task rounding and flushing subnormals as the caller does.
JAGGED_DETAIL_NOINLINE inline void run_shared(executor& threads, index_t count, task_ref work) {
  std::fenv_t callers{};
  std::fegetenv(&callers);
  run_guarded(threads, count, [&](index_t i) {
    const borrowed_float_mode mode(callers);
    work(i);
  });
}

}  // namespace detail
}  // namespace jagged
