// The back end that this build of the operation tests runs on. Each has one source file that defines `devices()`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#if defined(JAGGED_TEST_CUDA)
#include <jagged/cuda.cuh>
using device = jagged::cuda;
#elif defined(JAGGED_TEST_SIMULATOR)
#include "../simulator/runtime.hpp"
using device = simulator::device;
#else
#include <jagged/jagged.hpp>
using device = jagged::cpu;
#endif

struct named_device {
  std::string name;
  device dev;
};

/// The configurations of the back end: instruction sets and threads, or schedules and grid sizes.
const std::vector<named_device>& devices();

/// GPU back ends only: records the work that `calls` queues as a graph, and returns what replays it.
std::function<void()> capture(const device& dev, const std::function<void()>& calls);
