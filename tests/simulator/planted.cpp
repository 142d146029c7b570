// Kernels with one planted defect each, which the simulator must report. Usage: planted DEFECT [threads]
#include <string>

#include "runtime.hpp"

namespace {

using simulator::block_threads;

enum class flaw { nothing, missing_barrier, missing_tail_guard, early_exit, partial_shuffle };

/// Each thread reports the number of the thread before it. Forward order would hide the missing barrier.
struct shift_kernel {
  struct shared {
    int numbers[block_threads];
  };

  flaw planted;
  int n;
  int* out;

  void operator()(const simulator::thread& thread, shared& memory) const {
    const int i = thread.index();
    if (planted == flaw::early_exit && i >= n) return;
    if (planted != flaw::partial_shuffle || i < n) memory.numbers[i] = thread.shuffle(i, i % 32);
    if (planted != flaw::missing_barrier) thread.barrier();
    if (planted == flaw::missing_tail_guard || i < n) out[i] = i > 0 ? memory.numbers[i - 1] : -1;
  }
};

void run(flaw planted, simulator::schedule order) {
  const simulator::device dev(order, 1);
  const int n = planted == flaw::early_exit ? 192 : 200;
  auto out = jagged::make_buffer<int>(dev, n);
  launch(dev, 1, shift_kernel{planted, n, out.data()});
  int want = -1;
  for (const int got : jagged::to_host(dev, out)) {
    if (got != want++) simulator::defect("the result depends on the schedule");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> names{"nothing", "missing_barrier", "missing_tail_guard", "early_exit",
                                       "partial_shuffle"};
  const auto planted =
      static_cast<flaw>(std::find(names.begin(), names.end(), argc > 1 ? argv[1] : "") - names.begin());
  using simulator::schedule;
  for (const schedule order : argc > 2 ? std::vector{schedule::threads}
                                       : std::vector{schedule::forward, schedule::reverse, schedule::seeded}) {
    run(planted, order);
  }
  std::puts("nothing found");
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
