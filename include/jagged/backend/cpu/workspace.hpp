// An allocator that keeps its memory between calls.
#pragma once

#include <mutex>

#include <jagged/core/allocator.hpp>

namespace jagged {

/// Scratch memory that is reused, so that warm calls allocate nothing. Thread-safe.
/// It keeps one block for each that was ever in use at the same time, until it is destroyed.
class workspace final : public allocator {
 public:
  /// Holds no memory yet.
  workspace() = default;
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() override {
    while (idle_ != nullptr) discard(std::exchange(idle_, idle_->next));
  }

  void* allocate(std::size_t bytes) override {
    block* found = take(bytes);
    if (found == nullptr || found->bytes < bytes) {
      discard(found);
      const std::size_t roomy = bytes > PTRDIFF_MAX ? SIZE_MAX - 4096 : bytes + bytes / 4;  // batches vary in size
      found = new (::operator new(sizeof(block) + roomy, alignment)) block{nullptr, roomy};
    }
    return found + 1;
  }

  void deallocate(void* data, std::size_t /*bytes*/) noexcept override {
    block* freed = static_cast<block*>(data) - 1;
    const std::lock_guard<std::mutex> lock(mutex_);
    block** link = &idle_;
    while (*link != nullptr && (*link)->bytes < freed->bytes) link = &(*link)->next;
    freed->next = std::exchange(*link, freed);
  }

 private:
  struct alignas(detail::cache_line) block {
    block* next;
    std::size_t bytes;
  };
  static constexpr std::align_val_t alignment{alignof(block)};

  static void discard(block* unused) noexcept { ::operator delete(unused, alignment); }

  /// The smallest idle block that is large enough, else the largest, else null.
  block* take(std::size_t bytes) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (idle_ == nullptr) return nullptr;
    block** link = &idle_;
    while ((*link)->bytes < bytes && (*link)->next != nullptr) link = &(*link)->next;
    return std::exchange(*link, (*link)->next);
  }

  std::mutex mutex_;
  block* idle_ = nullptr;  // by rising size
};

}  // namespace jagged
