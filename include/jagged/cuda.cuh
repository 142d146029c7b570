// The whole core library, with the `jagged::cuda` device tag. Needs nvcc.
#pragma once

#include "backend/cuda/device.cuh"
#include "jagged.hpp"
