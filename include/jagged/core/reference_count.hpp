// Counts the owners of something that threads may share.
#pragma once

#include <atomic>

#include <jagged/core/config.hpp>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace jagged::detail {

/// Starts at 1. Like libstdc++'s `shared_ptr`, it takes no locked instruction until the process starts a thread.
class reference_count {
 public:
  JAGGED_DETAIL_INLINE void add() { change(1, std::memory_order_relaxed); }
  /// Returns whether that was the last owner.
  JAGGED_DETAIL_INLINE bool drop() { return change(-1, std::memory_order_acq_rel) == 1; }
  bool is_one() const { return count_.load(std::memory_order_acquire) == 1; }

 private:
  /// Returns the count before.
  JAGGED_DETAIL_INLINE index_t change(index_t by, std::memory_order ordering) {
#if __has_include(<sys/single_threaded.h>)
    if (__libc_single_threaded != 0) {
      const index_t before = count_.load(std::memory_order_relaxed);
      count_.store(before + by, std::memory_order_relaxed);
      return before;
    }
#endif
    return count_.fetch_add(by, ordering);
  }

  std::atomic<index_t> count_{1};
};

}  // namespace jagged::detail
