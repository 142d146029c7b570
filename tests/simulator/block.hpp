// Runs the threads of one GPU block on the CPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <jagged/backend/gpu/tuning.hpp>
#include <random>
#include <vector>

namespace simulator {

using jagged::detail::block_threads;
using jagged::detail::block_warps;
using jagged::detail::warp_threads;

/// Any one order hides some missing barriers. `threads` uses real threads, for ThreadSanitizer to watch.
enum class schedule { forward, reverse, seeded, threads };

/// Prints what a GPU would have done wrong, and ends the program.
[[noreturn]] void defect(const char* what);

/// 0, 1, ..., n - 1 in the order of the schedule.
std::vector<int> ordered(schedule order, int n, std::mt19937& random);

/// How a simulated thread waits for the others of its warp or block.
class meeting {
 public:
  virtual ~meeting() = default;
  virtual void warp(int thread) = 0;
  virtual void block(int thread) = 0;
};

using block_body = std::function<void(int thread, meeting& meet)>;

/// Each warp runs as far ahead as barriers allow, and each thread as far as its warp allows.
void run_on_fibers(schedule order, std::mt19937& random, const block_body& body);
void run_on_threads(const block_body& body);

/// Two sets of slots take turns, so a shuffle needs only one meeting.
struct shuffle_slots {
  unsigned char values[2][block_threads][64];
  bool answers[block_threads];
};

/// What a kernel sees.
class thread {
 public:
  thread(int index, int block, int blocks, meeting& meet, shuffle_slots& slots)
      : index_(index), block_(block), blocks_(blocks), meet_(meet), slots_(slots) {}

  int index() const { return index_; }
  std::int64_t block() const { return block_; }
  std::int64_t blocks() const { return blocks_; }
  void barrier() const { meet_.block(index_); }
  static void fence() {}

  template <class T>
  T shuffle(T value, int lane) const {
    static_assert(sizeof(T) <= sizeof slots_.values[0][0]);
    if (lane < 0 || lane >= warp_threads) defect("a shuffle names a lane outside the warp");
    auto& values = slots_.values[turn_ ^= 1];
    std::memcpy(values[index_], &value, sizeof value);
    meet_.warp(index_);
    std::memcpy(static_cast<void*>(&value), values[index_ / warp_threads * warp_threads + lane], sizeof value);
    return value;
  }

  int votes(bool yes) const {
    (void)shuffle(yes, 0);
    const auto* const lanes = slots_.values[turn_] + index_ / warp_threads * warp_threads;
    return static_cast<int>(std::count_if(lanes, lanes + warp_threads, [](const auto& lane) { return lane[0] != 0; }));
  }

  bool any(bool yes) const {
    slots_.answers[index_] = yes;
    barrier();
    const bool found = std::count(slots_.answers, slots_.answers + block_threads, true) > 0;
    barrier();
    return found;
  }

  template <class T>
  static T atomic_add(T* target, typename jagged::detail::type_identity<T>::type value) {
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
  }
  // NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes
  static void atomic_or(std::uint32_t* target, std::uint32_t bits) {
    __atomic_fetch_or(target, bits, __ATOMIC_RELAXED);
  }
  static std::uint64_t atomic_max(std::uint64_t* target, std::uint64_t value) {
    std::uint64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (seen < value &&
           !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return seen;
  }

 private:
  int index_;
  int block_;
  int blocks_;
  meeting& meet_;
  shuffle_slots& slots_;
  mutable int turn_ = 0;
};

}  // namespace simulator
