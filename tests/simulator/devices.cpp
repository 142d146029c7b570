#include "../support/backend.hpp"

const char* reason_to_skip() { return nullptr; }

const std::vector<named_device>& devices() {
  using simulator::schedule;
#if defined(JAGGED_TEST_THREADS)
  static const std::vector<named_device> all{{"threads", {schedule::threads, 2}}};
#else
  static const std::vector<named_device> all{
      {"forward", {schedule::forward, 1}}, {"reverse", {schedule::reverse, 3}}, {"seeded", {schedule::seeded, 40}}};
#endif
  return all;
}

std::function<void()> capture(const device& /*dev*/, const std::function<void()>& calls) {
  return simulator::capture(calls);
}
