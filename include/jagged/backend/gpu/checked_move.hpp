// Makes the checks that a move is owed in its own launch. Each block repeats them, so none waits for another.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>
#include <jagged/layout/lengths_agree.hpp>

namespace jagged::detail {

template <class Map>
struct owed_fault {
  owed_checks owed;
  same_length<Map> same;

  JAGGED_HOST_DEVICE index_t items() const { return owed.count + 2; }
  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    if (i >= 2) return same(i - 2);
    const fault* const built = i == 0 ? owed.from_built : owed.to_built;
    return built != nullptr ? *built : fault{};
  }
};

template <class Map, class Kernel>
struct checked_move {
  using shared = typename Kernel::shared;

  gpu_status* status;
  owed_fault<Map> test;
  Kernel kernel;
  const char* argument = "destination";  // the host reads it, and a literal in a kernel would be in device memory

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    bool failed = static_cast<bool>(status->first_fault);
    if (test.owed.any()) {
      // The first block may set the status meanwhile, so the threads vote on that too.
      for (index_t i = thread.index(); i < test.items() && !failed; i += block_threads)
        failed = static_cast<bool>(test(i));
      failed = thread.any(failed);
      if (failed && thread.block() == 0 && thread.index() == 0) {
        for (index_t i = 0; !status->first_fault; ++i) {
          if (test(i)) keep_fault(status, argument, test(i));
        }
      }
    }
    if (!failed) kernel(thread, memory);
  }
};

template <class Map, class Kernel>
inline constexpr int resident_blocks<checked_move<Map, Kernel>> = resident_blocks<Kernel>;

inline bool moves_nothing(const move_job& job) {
  return job.to.count == 0 || job.to.slots == 0 || job.row.bytes * job.row.pieces == 0;
}

/// A function `(blocks, kernel)` that launches the kernel of a move after its checks.
template <class Runtime, class Map>
auto after_checks(const gpu<Runtime>& dev, const move_job& job, const Map& map, const owed_checks& owed) {
  owed_fault<Map> test{owed, {{job.from.offsets, map}, {job.to.offsets}, owed.cap}};
  if (owed.any() && (owed.count > repeated_checks || moves_nothing(job))) {
    check(dev, "destination", test.items(), test);
    test.owed = {};
  }
  return [&dev, test](index_t blocks, const auto& kernel) {
    launch_as_it_is(dev, blocks, checked_move<Map, bare<decltype(kernel)>>{status_of(dev), test, kernel});
  };
}

}  // namespace jagged::detail
