// Holds a job's `with_jagged` against its `by_hand`: the same results, fewer lines, and no allocation once warm.
// With the argument --time, it also prints their speeds.
#pragma once

#include <cmath>
#include <functional>
#include <jagged/jagged.hpp>
#include <random>
#include <tuple>

using jagged::index_t;

/// Seeded inputs, so that both versions of a job get the same.
class dice {
 public:
  int between(int low, int high) { return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1)); }

  template <class... Extent>
  auto floats(Extent... extents) {
    auto values = jagged::make_buffer<float>(jagged::cpu{}, extents...);
    for (float& x : values) x = static_cast<float>(between(-1000, 1000)) / 4000;
    return values;
  }

 private:
  std::minstd_rand random_{7};
};

/// An output that holds 77 until it is written.
template <class T, class... Extent>
auto output(Extent... extents) {
  auto values = jagged::make_buffer<T>(jagged::cpu{}, extents...);
  std::fill(values.begin(), values.end(), T(77));
  return values;
}

template <class A, class B>
bool are_close(const A& a, const B& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return std::abs(x - y) <= 1e-4 * (1 + std::abs(y)); });
}

template <class A, class B>
bool same_results(const A& a, const B& b) {
  return std::apply(
      [&](const auto&... x) { return std::apply([&](const auto&... y) { return (are_close(x, y) && ...); }, b); }, a);
}

struct versions {
  const char* file;
  std::function<void()> by_hand;
  std::function<void()> serial;
  std::function<void()> threaded;
  std::function<bool()> agree;
};

int judge(const versions& job, int argc, char** argv);

template <class Job, class WithJagged, class ByHand>
int compare(const char* file, int argc, char** argv) {
  jagged::workspace scratch;
  jagged::thread_pool pool;
  const jagged::cpu one{scratch}, all{pool};
  Job a, b, c;
  ByHand by_hand;
  WithJagged serial, threaded;
  return judge({file, [&] { by_hand(a); }, [&] { serial(one, b); }, [&] { threaded(all, c); },
                [&] { return same_results(b.results(), a.results()) && same_results(c.results(), a.results()); }},
               argc, argv);
}
