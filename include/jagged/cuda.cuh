// The whole core library, with the `jagged::cuda` device tag. Needs nvcc.
#pragma once

#include "core/config.hpp"

JAGGED_DETAIL_BEGIN_HEADER

#include "backend/cuda/device.cuh"
#include "jagged.hpp"

JAGGED_DETAIL_END_HEADER
