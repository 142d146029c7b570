// A GPU runtime that runs the library's own kernels and launch planning on the CPU.
// It says nothing about speed, memory ordering, stream lifetimes or CUB, whose scan and sort it replaces
// and only counts.
#pragma once

#include <jagged/backend/gpu/backend.hpp>
#include <jagged/jagged.hpp>

#include "block.hpp"

namespace simulator {

using jagged::index_t;
using jagged::detail::allocation;

/// What all simulated devices have done so far.
struct counters {
  index_t launches = 0;
  index_t waits = 0;
  index_t transfers = 0;
  index_t results = 0;  // allocations that outlive their call
  index_t scratch = 0;
};

counters& counted();

/// Records the work that `calls` queues, as a CUDA graph does, and returns what replays it.
std::function<void()> capture(const std::function<void()>& calls);

class runtime {
 public:
  runtime(schedule order, index_t blocks) : order_(order), blocks_(blocks) {}

  index_t most_blocks() const { return blocks_; }
  /// Poisoned, with a guard zone behind it. Under AddressSanitizer, the host cannot touch it.
  static allocation allocate(index_t bytes, jagged::detail::lifetime life);
  static allocation allocate_pinned(index_t bytes) { return jagged::detail::allocate_host(bytes); }
  static void transfer(void* to, const void* from, index_t bytes);
  static void clear(void* data, index_t bytes);
  static void synchronize() { ++counted().waits; }
  static void prefix_sum(index_t* data, index_t n);
  static void sort_pairs(const std::uint64_t* keys, std::uint64_t* sorted_keys, const index_t* items,
                         index_t* sorted_items, index_t n, int bits);

  template <class Kernel>
  void launch(index_t blocks, const Kernel& kernel) const {
    using shared = typename Kernel::shared;
    static_assert(sizeof(Kernel) <= 4096 && sizeof(shared) <= 48 * 1024,
                  "over CUDA's limit for arguments or shared memory");
    run_grid(blocks, sizeof(shared),
             [kernel](const thread& self, void* memory) { kernel(self, *static_cast<shared*>(memory)); });
  }

 private:
  void run_grid(index_t blocks, std::size_t shared_bytes,
                const std::function<void(const thread&, void*)>& kernel) const;

  schedule order_;
  index_t blocks_;
};

class device : public jagged::detail::gpu<runtime> {
 public:
  device(schedule order, index_t most_blocks) : gpu({order, most_blocks}) {}
};

}  // namespace simulator
