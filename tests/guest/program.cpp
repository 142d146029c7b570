// The library as a guest in a program with other people's macros, early constructors and plugins.
#include <dlfcn.h>

#include <vector>

#include "../api/expect.hpp"

#define slots
#define signals public
#define emit
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))
#define small char
#define near
#define far
#define check(condition) expect(condition, #condition)
#define require(condition, label) check(condition)

#include <jagged/jagged.hpp>

#include <jagged/attention.hpp>
#include <jagged/dense.hpp>
#include <jagged/interop/arrow.hpp>
#include <jagged/interop/mdspan.hpp>

#if !defined(slots) || !defined(emit) || !defined(near) || defined(verify)
#error "the headers must leave macros as they were"
#endif

namespace {

int early_errors = 0;

void provoke() {
  try {
    (void)jagged::view(static_cast<float*>(nullptr), -1);
  } catch (const jagged::error&) {
    ++early_errors;
  }
}

__attribute__((constructor(101))) void earliest() { provoke(); }

struct registry {
  registry() { provoke(); }
};
const registry registered __attribute__((init_priority(101)));

/// Calls `use(a function of the plugin)`, and unloads the plugin again.
template <class Function, class Use>
void with_plugin(const char* name, const Use& use) {
  void* const plugin = dlopen(PLUGIN, RTLD_NOW);
  check(plugin != nullptr);
  use(reinterpret_cast<Function*>(dlsym(plugin, name)));
  dlclose(plugin);
}

/// A layout of our own, made from one that a fresh load of the plugin built.
jagged::catted<> from_plugin(const std::vector<int>& lengths) {
  jagged::catted<> mine;
  with_plugin<void(const std::vector<int>&, jagged::catted<>&)>("build_layout", [&](auto build) {
    jagged::catted<> theirs;
    build(lengths, theirs);
    mine = jagged::catted_from_lengths(jagged::cpu{}, theirs);
  });
  return mine;
}

template <class Call>
bool refused(const Call& call) try {
  call();
  return false;
} catch (const jagged::error&) {
  return true;
}

}  // namespace

int main() try {
  const jagged::cpu dev;
  const small three = max(2, min(3, 4));
  const std::vector<float> x{1, 2, 3};
  const auto cat = jagged::catted_from_lengths(dev, std::vector<int>{three});
  check(cat.slot_count() == 3 && jagged::reduce(dev, cat.over(x), jagged::last{})[0] == 3);
  check(early_errors == 2);
  with_plugin<void()>("refuse", [](auto refuse) { check(refused(refuse)); });
  const auto ones = from_plugin(std::vector<int>(500, 1));
  const auto twos = from_plugin(std::vector<int>(500, 2));
  check(refused([&] { (void)jagged::gather_indices(dev, ones, twos); }));
} catch (const std::exception& e) {
  expect(false, e.what());
}
