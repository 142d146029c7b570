#include "compare.hpp"

#include <fstream>

#include "../../../tests/support/counted_new.hpp"

namespace {

/// The lines of code from `opening` to the end of that definition.
int lines_of(const char* path, const std::string& opening) {
  std::ifstream file(path);
  std::string line;
  while (std::getline(file, line) && line.rfind(opening, 0) != 0) {
  }
  int lines = 0;
  while (std::getline(file, line) && line.rfind("};", 0) != 0) {
    const std::size_t first = line.find_first_not_of(" \r");
    lines += first != std::string::npos && line.compare(first, 2, "//") != 0;
  }
  return lines;
}

/// The versions take turns, so that all meet the same machine. Each turn times the last of three calls.
void print_speeds(const versions& job) {
  constexpr std::size_t rounds = 31;
  std::vector<double> times[3];
  for (std::size_t round = 0; round < rounds; ++round) {
    std::vector<double>* mine = times;
    for (const auto* call : {&job.by_hand, &job.serial, &job.threaded}) {
      (*call)();
      (*call)();
      const auto start = std::chrono::steady_clock::now();
      (*call)();
      mine++->push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
  }
  for (auto& each : times) std::sort(each.begin(), each.end());
  const double loop = times[0][rounds / 2];
  std::printf("  the loop takes %.3f ms; jagged is %.2fx as fast on one thread, %.2fx on all\n", loop,
              loop / times[1][rounds / 2], loop / times[2][rounds / 2]);
}

}  // namespace

int judge(const versions& job, int argc, char** argv) {
  const auto both = [&] { job.serial(), job.threaded(); };
  job.by_hand();
  both();
  const long long allocations = counted_new::calls_during(both);
  const bool agree = job.agree();
  const int ours = lines_of(job.file, "struct with_jagged");
  const int theirs = lines_of(job.file, "struct by_hand");
  std::printf("%s: results %s, %d lines against %d, %lld allocations once warm\n", std::strrchr(job.file, '/') + 1,
              agree ? "agree" : "DIFFER", ours, theirs, allocations);
  if (argc > 1 && argv[1] == std::string("--time")) print_speeds(job);
  return agree && ours > 0 && ours < theirs && allocations == 0 ? 0 : 1;
}
