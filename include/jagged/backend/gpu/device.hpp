// A GPU device tag over any runtime: CUDA's, or the simulator in the tests. Plain C++.
//
// A runtime has `allocate`, `allocate_pinned`, `transfer`, `clear`, `synchronize`, `prefix_sum`, `sort_pairs`,
// `most_blocks` and `launch(blocks, kernel)`. A kernel is a functor `(thread, shared memory)` with a member type
// `shared`. A thread has `index`, `block`, `blocks`, `barrier`, `any` (a barrier that tells whether any thread says
// yes), `shuffle`, `votes` (the lanes of the warp that say yes), `fence`, `atomic_add`, `atomic_max` and `atomic_or`.
#pragma once

#include <memory>

#include <jagged/backend/cpu/device.hpp>
#include <jagged/backend/gpu/tuning.hpp>
#include <jagged/layout/state.hpp>

namespace jagged::detail {

/// In device memory. All zero means that nothing has failed.
struct gpu_status {
  fault first_fault;
  std::uint64_t earliest;  // during a check: the items from the first bad one to the end
  std::uint64_t finished;  // during a check: the blocks that are done
  index_t zero;            // the arrays of an empty layout
};

template <class Runtime>
class gpu {
 public:
  /// The memory that its data is in.
  static constexpr memory space = memory::device;

  /// Waits for all work, and throws the first fault that a kernel has found since the last wait.
  void wait() const {
    fault found;
    runtime_of(*this).transfer(&found, status_of(*this), size_of<fault>);
    runtime_of(*this).synchronize();
    if (!found) return;
    runtime_of(*this).clear(status_of(*this), size_of<gpu_status>);
    raise(to_error(found));
  }

  // Moving copies, so that a tag is never left without its state.
  gpu(const gpu&) = default;
  gpu& operator=(const gpu&) = default;
  ~gpu() = default;

 protected:
  explicit gpu(const Runtime& runtime) : shared_(std::make_shared<shared_state>(runtime)) {}

 private:
  struct shared_state {
    Runtime runtime;
    allocation status = runtime.allocate(size_of<gpu_status> + (block_items + 1) * size_of<index_t>, lifetime::result);
    workspace host_scratch;
    cpu host{host_scratch};

    layout_state empty[std::size(traits_table)];

    explicit shared_state(const Runtime& given) : runtime(given) {
      runtime.clear(status.data(), size_of<gpu_status>);
      for (std::size_t kind = 0; kind < std::size(empty); ++kind) {
        empty[kind] = layout_handle::empty(static_cast<layout_kind>(kind));
        empty[kind].arrays = layout_arrays(&status.data<gpu_status>()->zero);
      }
    }
  };

  friend const Runtime& runtime_of(const gpu& dev) { return dev.shared_->runtime; }
  friend gpu_status* status_of(const gpu& dev) { return dev.shared_->status.template data<gpu_status>(); }
  /// `block_items + 1` words that a single launch may work in.
  friend index_t* block_scratch_of(const gpu& dev) { return reinterpret_cast<index_t*>(status_of(dev) + 1); }
  /// A layout that was never built has no device memory, so kernels get this in its place.
  friend const layout_state& empty_on(const gpu& dev, layout_kind kind) {
    return dev.shared_->empty[static_cast<int>(kind)];
  }
  friend const cpu& host_of(const gpu& dev) { return dev.shared_->host; }

  std::shared_ptr<shared_state> shared_;
};

template <class Runtime>
allocation allocate(const gpu<Runtime>& dev, index_t bytes, lifetime life) {
  return require_addressable("allocation", bytes) == 0 ? allocation() : runtime_of(dev).allocate(bytes, life);
}

template <class Runtime>
allocation allocate_pinned(const gpu<Runtime>& dev, index_t bytes) {
  return bytes == 0 ? allocation() : runtime_of(dev).allocate_pinned(bytes);
}

/// Copies between the host and the device, in stream order.
template <class Runtime>
void transfer(const gpu<Runtime>& dev, void* to, const void* from, index_t bytes) {
  if (bytes > 0) runtime_of(dev).transfer(to, from, bytes);
}

template <class Runtime>
void clear(const gpu<Runtime>& dev, void* data, index_t bytes) {
  if (bytes > 0) runtime_of(dev).clear(data, bytes);
}

[[noreturn]] inline void fail_in_capture() {
  fail("stream",
       "is being captured, so the call cannot wait or copy host data; declare device data with with_total or "
       "with_capacity");
}

/// A graph that allocated memory which outlives it could not be replayed.
[[noreturn]] inline void fail_to_allocate_in_capture() {
  fail("stream",
       "is being captured, so the call cannot allocate its result; pass an output, and make the call once before the "
       "capture");
}

struct no_shared {};

/// After a fault, every kernel does nothing. Only a check's last block sets one, so a block's threads always agree.
template <class Kernel>
struct unless_failed {
  using shared = typename Kernel::shared;

  const gpu_status* status;
  Kernel kernel;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    if (!status->first_fault) kernel(thread, memory);
  }
};

template <class Kernel>
inline constexpr int resident_blocks<unless_failed<Kernel>> = resident_blocks<Kernel>;

/// Runs `kernel` on `blocks` blocks, or on fewer, which it must allow for. It heeds the status itself.
template <class Runtime, class Kernel>
void launch_as_it_is(const gpu<Runtime>& dev, index_t blocks, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "jagged: a map or operator for a GPU must be trivially copyable");
  if (blocks > 0) runtime_of(dev).launch(min(blocks, runtime_of(dev).most_blocks()), kernel);
}

/// The same, unless there has been a fault.
template <class Runtime, class Kernel>
void launch(const gpu<Runtime>& dev, index_t blocks, const Kernel& kernel) {
  launch_as_it_is(dev, blocks, unless_failed<Kernel>{status_of(dev), kernel});
}

struct record_fault_kernel {
  using shared = no_shared;

  const gpu_status* status;
  fault* build_fault;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    if (thread.index() == 0) *build_fault = status->first_fault;
  }
};

/// Keeps the current fault, if any, with the object that it left unwritten.
template <class Runtime>
void record_fault(const gpu<Runtime>& dev, fault* build_fault) {
  runtime_of(dev).launch(1, record_fault_kernel{status_of(dev), build_fault});
}

/// The share of [0, n) that a block works through.
struct block_share {
  index_t begin;
  index_t end;

  template <class Thread>
  JAGGED_DETAIL_DEVICE block_share(const Thread& thread, index_t n) {
    if (n <= thread.blocks()) {  // as usual, and division is slow
      begin = thread.block();
      end = begin + (begin < n);
      return;
    }
    const index_t each = divide_up(n, thread.blocks());
    begin = min(thread.block() * each, n);
    end = min(begin + each, n);
  }
};

}  // namespace jagged::detail
