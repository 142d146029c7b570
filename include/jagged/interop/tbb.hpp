// oneTBB's threads as an executor.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <jagged/jagged.hpp>

namespace jagged {

/// Runs in the caller's arena. To choose another, make the call inside its `execute`.
class tbb_executor final : public executor {
 public:
  int concurrency() const override { return tbb::this_task_arena::max_concurrency(); }

  void run(index_t count, task_ref work) override {
    // A context of its own, or cancelling the caller's group would leave an output half written.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(index_t{0}, count, work, context); });
  }
};

}  // namespace jagged
