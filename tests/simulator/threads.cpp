// A block's threads as real threads, ordered by nothing but their barriers, so that ThreadSanitizer sees any race.
#include <pthread.h>

#include <thread>

#include "block.hpp"

namespace simulator {
namespace {

class thread_block final : public meeting {
 public:
  thread_block() {
    pthread_barrier_init(&gate_, nullptr, block_threads + 1);
    pthread_barrier_init(&block_, nullptr, block_threads);
    for (pthread_barrier_t& warp : warps_) pthread_barrier_init(&warp, nullptr, warp_threads);
    for (int thread = 0; thread < block_threads; ++thread) threads_.emplace_back([this, thread] { serve(thread); });
  }
  ~thread_block() override {
    body_ = nullptr;
    pthread_barrier_wait(&gate_);
    for (std::thread& thread : threads_) thread.join();
  }

  void warp(int thread) override { pthread_barrier_wait(&warps_[thread / warp_threads]); }
  void block(int /*thread*/) override { pthread_barrier_wait(&block_); }

  void run(const block_body& body) {
    body_ = &body;
    pthread_barrier_wait(&gate_);
    pthread_barrier_wait(&gate_);
  }

 private:
  void serve(int thread) {
    for (pthread_barrier_wait(&gate_); body_ != nullptr; pthread_barrier_wait(&gate_)) {
      (*body_)(thread, *this);
      pthread_barrier_wait(&gate_);
    }
  }

  pthread_barrier_t gate_;
  pthread_barrier_t block_;
  pthread_barrier_t warps_[block_warps];
  const block_body* body_ = nullptr;
  std::vector<std::thread> threads_;
};

}  // namespace

void run_on_threads(const block_body& body) {
  static thread_block only;
  only.run(body);
}

}  // namespace simulator
