// How time and memory grow from a workload to ten of it. Usage: jagged_scaling [folder of workload files]
// Memory is all that the calls ask for, results included, which bounds their peak.
#include <jagged/jagged.hpp>

#include "../../tests/support/counted_new.hpp"
#include "../workloads.hpp"

namespace {

struct cost {
  double seconds = 1e9;
  double bytes = 0;
};

/// Layouts, indices, a plan, a copy and two computations. They are timed warm, so that page faults are left out.
cost cost_of(const bench::workload& w) {
  const std::vector<float> values(static_cast<std::size_t>(w.total()), 1);
  const auto before = counted_new::bytes_asked.load();
  jagged::workspace scratch;
  const jagged::cpu dev{scratch};
  jagged::catted<> cat;
  jagged::packed<> pack;
  jagged::tree_plan<> plan;
  auto indices = jagged::make_buffer<bench::i64>(dev, w.total());
  auto moved = jagged::make_buffer<float>(dev, w.total());
  auto sums = jagged::make_buffer<float>(dev, w.count());
  cost found;
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    jagged::catted_from_lengths(dev, w.lengths, cat);
    jagged::pack_catted_indices(dev, cat, indices, pack);
    jagged::tree_reduce_catted_indices(dev, cat, plan);
    jagged::copy(dev, cat.over(values), pack.over(moved));
    jagged::softmax(dev, cat.over(values), moved);
    jagged::reduce(dev, cat.over(moved), sums, jagged::sum{});
    found.seconds =
        std::min(found.seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  found.bytes = static_cast<double>(counted_new::bytes_asked - before);
  return found;
}

}  // namespace

int main(int argc, char** argv) try {
  std::printf("\nTen times the sequences take this many times the\n%-12s %6s %7s\n", "", "time", "memory");
  for (const bench::workload& w : bench::load_workloads(argc > 1 ? argv[1] : "")) {
    const cost once = cost_of(w), tenfold = cost_of(w.repeated(10));
    std::printf("%-12s %6.1f %7.1f\n", w.name.c_str(), tenfold.seconds / once.seconds, tenfold.bytes / once.bytes);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
