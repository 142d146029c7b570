// The bundled executor.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

#include <jagged/backend/cpu/executor.hpp>
#include <jagged/backend/cpu/workspace.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace jagged {
namespace detail {

/// A number that is higher in a forked child than in its parent.
inline const int& fork_depth() {
  static int depth = 0;
#if !defined(_WIN32)
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++depth; });
#endif
  return depth;
}

}  // namespace detail

/// `threads - 1` workers plus whoever calls `run`, and a workspace for their scratch memory.
/// The caller never waits for a worker that has not joined. While one call has the workers, other calls, nested ones
/// included, run on their own thread. So do all calls in a forked child, which has no workers.
/// A task that throws ends the program.
class thread_pool final : public executor {
 public:
  /// One thread for each hardware thread.
  thread_pool() : thread_pool(static_cast<int>(detail::max(std::thread::hardware_concurrency(), 1))) {}

  /// `threads` in all, the caller included.
  explicit thread_pool(int threads) : thread_pool(no_workers{}) {
    detail::require_within("threads", threads, 1);
    workers_.reserve(detail::to_size(threads - 1));
    while (concurrency() < threads) workers_.emplace_back([this] { serve(); });
  }

  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;

  ~thread_pool() override {
    if (inherited()) {
      // These count threads that exist only in the parent, so destroying them would wait for ever. Forget them.
      for (std::thread& worker : workers_) new (&worker) std::thread;
      new (&wake_) std::condition_variable;
      new (&mutex_) std::mutex;
      return;
    }
    stopping_ = true;
    announce();
    for (std::thread& worker : workers_) worker.join();
  }

  int concurrency() const override { return static_cast<int>(workers_.size()) + 1; }

  void run(index_t count, task_ref work) override {
    job mine{work, count};
    if (count < 2 || workers_.empty() || inherited() || taken_.exchange(true)) return mine.drain();
    current_ = &mine;
    announce();
    mine.drain();
    current_ = nullptr;
    while (joined_ != 0) std::this_thread::yield();
    taken_ = false;
  }

 private:
  friend class cpu;

  /// Waking a sleeping thread costs about this long, so workers stay awake as long for the next call.
  static constexpr std::chrono::microseconds patience{100};

  struct job {
    task_ref work;
    index_t count;
    std::atomic<index_t> next{0};

    void drain() noexcept {
      for (index_t i = next++; i < count; i = next++) work(i);
    }
  };

  struct no_workers {};

  // Delegating to this makes the destructor join the workers already started if a later one fails to start.
  explicit thread_pool(no_workers) {}

  bool inherited() const { return fork_depth_ != made_at_depth_; }

  void announce() {
    ++generation_;
    if (sleeping_ == 0) return;
    { const std::lock_guard<std::mutex> lock(mutex_); }
    wake_.notify_all();
  }

  void await_news(std::uint64_t seen) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (generation_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (generation_ != seen) return;
    std::unique_lock<std::mutex> lock(mutex_);
    ++sleeping_;
    wake_.wait(lock, [&] { return generation_ != seen; });
    --sleeping_;
  }

  void serve() {
    for (std::uint64_t seen = generation_; !stopping_; seen = generation_) {
      if (current_ != nullptr) {
        ++joined_;  // before the job is read, so that its owner waits for us
        if (job* shared = current_) shared->drain();
        --joined_;
      }
      await_news(seen);
    }
  }

  const int& fork_depth_ = detail::fork_depth();
  int made_at_depth_ = fork_depth_;
  std::atomic<job*> current_{nullptr};
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<int> joined_{0};
  std::atomic<int> sleeping_{0};
  std::atomic<bool> taken_{false};
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
  workspace scratch_;
  std::vector<std::thread> workers_;
};

}  // namespace jagged
