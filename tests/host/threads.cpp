// The pool, users' executors, and sharing between threads.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>

#include "../support/random_batches.hpp"

namespace {

class backwards final : public jagged::executor {
 public:
  int concurrency() const override { return 4; }
  void run(i64 count, jagged::task_ref work) override {
    tasks += count;
    while (count > 0) work(--count);
  }

  i64 tasks = 0;
};

/// A map that throws once it is asked for a token.
struct failing {
  static i64 length(i64 n) { return n; }
  static i64 source(i64 /*t*/, i64 /*n*/) { throw std::range_error("from a task"); }
};

const ints lengths = filled<i64>(3000, 50);

}  // namespace

TEST_CASE("the pool runs each task once, with nested and concurrent callers") {
  jagged::thread_pool pool(3);
  REQUIRE(pool.concurrency() == 3);
  std::vector<std::atomic<int>> runs(64);
  const auto call_often = [&] {
    for (int round = 0; round < 200; ++round) {
      pool.run(8, [&](i64 i) { pool.run(8, [&](i64 j) { ++nth(runs, i * 8 + j); }); });
      if (round % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));  // lets the workers fall asleep
    }
  };
  std::thread other(call_often);
  call_often();
  other.join();
  require_equal(cast<int>(runs), filled<int>(64, 400));
  require_error(device{}, "threads is 0", [] { const jagged::thread_pool none(0); });
}

TEST_CASE("the pool's workers take part") {
  jagged::thread_pool pool(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::atomic<int> arrived{0};
  pool.run(2, [&](i64) {  // ends only if two threads are in it at once
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
  REQUIRE(arrived == 2);
}

TEST_CASE("a user's executor gets large inputs, one giant sequence included, but not small ones") {
  backwards mine;
  const device dev{mine};
  REQUIRE(fetch(dev, jagged::reversed_indices(dev, jagged::catted_from_lengths(dev, ints{2, 1}))) == ints{1, 0, 2});
  REQUIRE(mine.tasks == 0);
  const auto reversed = jagged::reversed_indices(dev, jagged::catted_from_lengths(dev, ints{300'000}));
  REQUIRE(mine.tasks > 4);
  require_equal(cast<i64>(reversed), model::reversed(model::iota(300'000)));
}

TEST_CASE("an exception in a task reaches the caller, and the pool stays usable") {
  jagged::thread_pool pool(2);
  const device dev{pool};
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  REQUIRE_THROWS_AS(jagged::gather_indices(dev, cat, cat, failing{}), std::range_error);
  require_equal(fetch(dev, jagged::gather_indices(dev, cat, cat)), model::iota(cat.total()));
}

TEST_CASE("threads share one layout and one pool") {
  jagged::thread_pool pool(2);
  const device dev{pool};
  const auto pack = jagged::packed_from_lengths(dev, lengths);
  nested results(3);
  std::vector<std::thread> threads;
  for (ints& result : results) {
    threads.emplace_back([&, out = &result] { *out = fetch(dev, jagged::tail_indices(dev, pack, 1)); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const ints& result : results) require_equal(result, model::iota(pack.total() - 3000, 3000));
}

TEST_CASE("parts of a copy never write the same bytes") {
  jagged::thread_pool pool(3);
  for_seeds(200, [&](const device& each, dice& roll) {
    const device finely_split({&pool, nullptr, settings_of(each).vectors, 100, roll.pick({1, 1 << 20})});
    const ints sizes = model::sliced(model::random_lengths(roll), 0, 60);
    const i64 width = roll.pick({1, 3, 16});
    const auto number = [](i64 i) { return static_cast<int>(i); };
    const auto from = batch_maker<int>(each, roll, {roll(5), sizes, 1, width, true}, number, 0).make();
    const auto to = batch_maker<int>(each, roll, {roll(5), sizes, 1, width, false}, number, 0).make();
    const auto copy_on = [&](const device& dev) {
      std::visit([&](const auto& a, const auto& b) { jagged::copy(dev, a, b); }, from.any, to.any);
      return fetch(dev, to.memory);
    };
    const ints in_parts = copy_on(finely_split);
    require_equal(in_parts, copy_on(device{}));
  });
}

TEST_CASE("results are the same bits on 1, 2, 7 and 9 threads, and a giant sequence is shared among them") {
  std::vector<float> x(1'200'000);
  dice roll(1);
  for (float& value : x) value = static_cast<float>(roll(100'000)) / 9973 - 5;
  ints keys = filled(90'000);
  for (i64& key : keys) key = roll(500);
  for (const i64 columns : {1, 12}) {
    const auto results_on = [&](const device& dev) {
      const auto batch = jagged::catted_from_lengths(dev, ints{7, len(x) / columns - 3007, 0, 3000})
                             .over(jagged::view(x.data(), len(x) / columns, columns));
      std::vector<float> all;
      const auto keep = [&](const auto& result) { all.insert(all.end(), result.begin(), result.end()); };
      keep(jagged::reduce(dev, batch, jagged::sum{}));
      keep(jagged::reduce(dev, batch, jagged::variance{}, 0));
      keep(jagged::softmax(dev, batch));
      keep(jagged::inclusive_scan(dev, batch, jagged::sum{}));
      const auto groups = jagged::scatter_index_to_ptr(dev, keys, 501);
      keep(jagged::reduce(dev, groups.over(jagged::view(x.data(), len(keys), columns)), jagged::mean{}, 3));
      return all;
    };
    const std::vector<float> serial = results_on(device{});
    for (const int threads : {2, 7, 9}) {
      jagged::thread_pool pool(threads);
      require_equal(results_on(device{pool}), serial);
    }
  }
  backwards mine;
  (void)jagged::reduce(device{mine}, jagged::catted_from_lengths(device{}, ints{len(x)}).over(x), jagged::sum{});
  REQUIRE(mine.tasks > 4);
}

TEST_CASE("tasks round as the caller does, and leave their threads as they were") {
  class upward final : public jagged::executor {
   public:
    int concurrency() const override { return 2; }
    void run(i64 count, jagged::task_ref work) override {
      std::thread([&] {
        std::fesetround(FE_UPWARD);
        while (count > 0) work(--count);
        mode_after = std::fegetround();
      }).join();
    }
    int mode_after = -1;
  } threads;
  const std::vector<float> x(600'000, 0.1F);
  const auto batch = jagged::catted_from_lengths(device{}, filled<i64>(20'000, 30)).over(x);
  const auto sums = [&](const device& dev) { return cast<float>(jagged::reduce(dev, batch, jagged::sum{})); };
  std::fesetround(FE_DOWNWARD);
  const auto serial = sums(device{}), shared = sums(device{threads});
  std::fesetround(FE_UPWARD);
  const auto other = sums(device{});
  std::fesetround(FE_TONEAREST);
  require_equal(shared, serial);
  REQUIRE((other[0] > serial[0] && threads.mode_after == FE_UPWARD));
}

TEST_CASE("a forked child can use and destroy the pool that it inherits") {
  for (const int pause : {0, 5}) {  // the workers are awake, or asleep
    auto pool = std::make_unique<jagged::thread_pool>(4);
    pool->run(8, [](i64) {});
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      int runs = 0;
      pool->run(8, [&](i64) { ++runs; });
      pool.reset();
      _exit(runs == 8 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}
