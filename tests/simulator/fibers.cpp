// A block's threads as fibers, which makes every schedule repeatable.
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "block.hpp"
#include "sanitizer.hpp"

namespace simulator {
namespace {

enum class state { at_shuffle, at_barrier, done };

struct context {
  void* registers[5] = {};
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
};

// swapcontext makes a system call on every switch, so ucontext only starts each fiber.
[[noreturn, gnu::noinline, gnu::no_sanitize_address]] void jump(context& to) { __builtin_longjmp(to.registers, 1); }

/// Saves the caller in `from`, and resumes `to` or starts `fresh`.
[[gnu::noinline, gnu::no_sanitize_address]] void switch_fiber(context& from, context& to,
                                                              const ucontext_t* fresh = nullptr) {
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&saved, to.stack, to.stack_bytes);
  if (__builtin_setjmp(from.registers) == 0) {
    if (fresh != nullptr) setcontext(fresh);
    jump(to);
  }
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

class fiber_block final : public meeting {
 public:
  static fiber_block& instance() {
    static fiber_block only;
    return only;
  }

  void warp(int thread) override { pause(thread, state::at_shuffle); }
  void block(int thread) override { pause(thread, state::at_barrier); }

  void run(schedule order, std::mt19937& random, const block_body& body) {
    body_ = &body;
    while (true) {
      for (const int warp : ordered(order, block_warps, random))
        run_warp(warp * warp_threads, ordered(order, warp_threads, random));
      const auto done = std::count(states_, states_ + block_threads, state::done);
      if (done == block_threads) return;
      if (done > 0) defect("some threads exited while others wait at a barrier");
    }
  }

 private:
  static constexpr std::size_t stack_bytes = 64 << 10;

  static void start(int thread) {
    fiber_block& self = instance();
    if (__sanitizer_finish_switch_fiber != nullptr) {
      __sanitizer_finish_switch_fiber(nullptr, &self.scheduler_.stack, &self.scheduler_.stack_bytes);
    }
    while (true) {
      (*self.body_)(thread, self);
      self.pause(thread, state::done);
    }
  }

  void pause(int thread, state why) {
    states_[thread] = why;
    switch_fiber(fibers_[thread], scheduler_);
  }

  void resume(int thread) {
    context& fiber = fibers_[thread];
    if (fiber.stack != nullptr) return switch_fiber(scheduler_, fiber);
    ucontext_t fresh;
    getcontext(&fresh);
    fiber.stack = fresh.uc_stack.ss_sp = &stacks_[static_cast<std::size_t>(thread) * (stack_bytes + 192)];
    fiber.stack_bytes = fresh.uc_stack.ss_size = stack_bytes;
    fresh.uc_link = nullptr;
    makecontext(&fresh, reinterpret_cast<void (*)()>(start), 1, thread);
    switch_fiber(scheduler_, fiber, &fresh);
  }

  void run_warp(int first, const std::vector<int>& lanes) {
    while (true) {
      for (const int lane : lanes) resume(first + lane);
      const auto shuffling = std::count(states_ + first, states_ + first + warp_threads, state::at_shuffle);
      if (shuffling == 0) return;
      if (shuffling < warp_threads) defect("only part of a warp reached a shuffle");
    }
  }

  std::vector<char> stacks_ = std::vector<char>(block_threads * (stack_bytes + 192));  // staggered across cache sets
  context scheduler_;
  context fibers_[block_threads];
  state states_[block_threads] = {};
  const block_body* body_ = nullptr;
};

}  // namespace

void defect(const char* what) {
  std::printf("simulator: %s\n", what);
  std::fflush(stdout);
  std::_Exit(1);
}

std::vector<int> ordered(schedule order, int n, std::mt19937& random) {
  std::vector<int> items(static_cast<std::size_t>(n));
  std::iota(items.begin(), items.end(), 0);
  if (order == schedule::reverse) std::reverse(items.begin(), items.end());
  if (order == schedule::seeded) std::shuffle(items.begin(), items.end(), random);
  return items;
}

void run_on_fibers(schedule order, std::mt19937& random, const block_body& body) {
  fiber_block::instance().run(order, random, body);
}

}  // namespace simulator
