#include <jagged/interop/eigen.hpp>
#include <jagged/interop/openmp.hpp>
#include <jagged/interop/tbb.hpp>
#include <set>

#include "../support/harness.hpp"

namespace {

void try_executor(jagged::executor& threads) {
  std::vector<std::atomic<int>> calls(900);
  threads.run(30, [&](i64 i) { threads.run(30, [&](i64 j) { ++nth(calls, 30 * i + j); }); });
  threads.run(0, [&](i64) { ++calls[0]; });
  REQUIRE(std::count(calls.begin(), calls.end(), 1) == 900);

  // Each task waits for a second thread to turn up.
  const int enough = std::min(threads.concurrency(), 2);
  std::mutex mutex;
  std::set<std::thread::id> seen;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  threads.run(8, [&](i64) {
    while (std::chrono::steady_clock::now() < deadline) {
      const std::lock_guard<std::mutex> lock(mutex);
      seen.insert(std::this_thread::get_id());
      if (len(seen) >= enough) return;
    }
  });
  REQUIRE(len(seen) >= enough);

  const device dev{threads};
  const ints lengths{300'000, 0, 5};
  require_equal(fetch(dev, jagged::reversed_indices(dev, jagged::catted_from_lengths(dev, lengths))),
                model::flattened(model::each(model::catted(lengths), model::reversed)));
}

}  // namespace

TEST_CASE("Eigen's pool is an executor") {
  Eigen::ThreadPool pool(2);
  jagged::eigen_executor threads(pool);
  try_executor(threads);
}

TEST_CASE("OpenMP is an executor") {
  omp_set_num_threads(3);
  jagged::openmp_executor threads;
  REQUIRE(threads.concurrency() == 3);
  try_executor(threads);
}

TEST_CASE("TBB is an executor") {
  jagged::tbb_executor threads;
  try_executor(threads);
  REQUIRE(tbb::task_arena(1).execute([&] { return threads.concurrency(); }) == 1);
}
