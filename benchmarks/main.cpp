// Runs the races under Google Benchmark, then prints their ratios.
// Usage: jagged_benchmarks [--benchmark_filter=REGEX] [folder of workload files]
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>
#include <string_view>

#include "race.hpp"
#include "table.hpp"

namespace bench {
namespace {

constexpr int rounds = 5;
constexpr double least_round_seconds = 0.002;

struct session {
  std::string folder;
  std::vector<workload> workloads;
  table results{workloads};
  jagged::thread_pool pool;
  jagged::workspace scratch;
  bool failed = false;
};

session& current() {
  static session only;
  return only;
}

double seconds_per_call(const call& body, i64 repeats) {
  const auto start = std::chrono::steady_clock::now();
  for (i64 i = 0; i < repeats; ++i) body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / static_cast<double>(repeats);
}

struct runner {
  call body;
  i64 repeats = 1;
  std::vector<double> times;

  explicit runner(call timed) : body(std::move(timed)) {
    while (seconds_per_call(body, repeats) * static_cast<double>(repeats) < least_round_seconds) repeats *= 2;
  }
  double lap() { return times.emplace_back(seconds_per_call(body, repeats)); }
  double median() {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }
};

class timed_race final : public race {
 public:
  timed_race(benchmark::State& state, std::string name, std::string workload_name)
      : state_(state), name_(std::move(name)), workload_(std::move(workload_name)) {}

  void run(const call& ours, const std::vector<std::pair<std::string, call>>& baselines, bool prefix) override {
    if (state_.error_occurred()) return;
    runner mine(ours);
    std::vector<runner> others;
    others.reserve(baselines.size());
    for (const auto& baseline : baselines) others.emplace_back(baseline.second);
    while (state_.KeepRunning()) {
      state_.SetIterationTime(mine.lap());
      for (runner& other : others) other.lap();
    }
    for (std::size_t i = 0; i < others.size(); ++i) {
      state_.counters[baselines[i].first] = others[i].median();
      current().results.add(name_ + " vs " + baselines[i].first, workload_,
                            {mine.median(), others[i].median(), prefix});
    }
  }

  void skip() override { state_.SkipWithError("skipped: its first sequence does not fit"); }

  void agree(const call& ours, const call& theirs, void* out, i64 bytes) override {
    const auto size = static_cast<std::size_t>(std::min<i64>(bytes, 64 << 20));
    const auto result_of = [&](const call& body) {
      std::memset(out, 0x5A, size);
      body();
      return std::hash<std::string_view>{}({static_cast<const char*>(out), size});
    };
    if (result_of(ours) != result_of(theirs)) differ();
  }

  void agree_closely(const call& ours, const call& theirs, float* out, i64 count) override {
    std::fill_n(out, count, 77.0F);
    ours();
    const std::vector<float> mine(out, out + count);
    theirs();
    const auto close = [](float a, float b) {
      return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4F + 1e-2F * std::abs(b);
    };
    if (!std::equal(mine.begin(), mine.end(), out, close)) differ();
  }

 private:
  void differ() {
    current().failed = true;
    state_.SkipWithError("the results differ");
  }

  benchmark::State& state_;
  std::string name_;
  std::string workload_;
};

std::vector<float> filled_array() {
  std::vector<float> values(array_limit / sizeof(float));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(static_cast<std::uint32_t>(i * 2654435761U) >> 24) / 64 - 2;
  return values;
}

}  // namespace

void add(const std::string& name, const std::function<void(race&, const workload&)>& body, bool real_only) {
  for (const workload& w : current().workloads) {
    if (real_only && !w.real) continue;
    const auto run = [name, body, &w](benchmark::State& state) {
      timed_race timed(state, name, w.name);
      body(timed, w);
    };
    benchmark::RegisterBenchmark((name + "/" + w.name).c_str(), run)->Iterations(rounds)->UseManualTime();
  }
}

void add_once(const std::string& name, const std::function<void(race&)>& body) {
  const auto run = [name, body](benchmark::State& state) {
    timed_race timed(state, name, "");
    body(timed);
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(rounds)->UseManualTime();
}

const std::string& workload_folder() { return current().folder; }

const jagged::cpu& one_thread() {
  static const jagged::cpu dev{current().scratch};
  return dev;
}

const jagged::cpu& all_threads() {
  static const jagged::cpu dev{current().pool};
  return dev;
}

void on_all_threads(i64 n, const std::function<void(i64, i64)>& body) {
  const i64 threads = current().pool.concurrency();
  current().pool.run(threads, [&](i64 i) { body(n * i / threads, n * (i + 1) / threads); });
}

void memcpy_on_all_threads(i64 floats) {
  on_all_threads(floats, [in = input_array(), out = output_array()](i64 begin, i64 end) {
    std::memcpy(out + begin, in + begin, static_cast<std::size_t>(end - begin) * sizeof(float));
  });
}

float* input_array() {
  static std::vector<float> values = filled_array();
  return values.data();
}

float* output_array() {
  static std::vector<float> values = filled_array();
  return values.data();
}

}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bench::session& session = bench::current();
  if (argc > 1) session.folder = argv[1];
  session.workloads = bench::load_workloads(session.folder);
  bench::add_index_races();
  bench::add_copy_races();
  bench::add_reduction_races();
  bench::add_edit_races();
  bench::add_planner_races();
  bench::add_tensor_races();
  bench::add_dense_races();
  benchmark::RunSpecifiedBenchmarks();
  session.results.print();
  return session.failed ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
