// The whole core library, with the `jagged::cuda` device tag. Needs nvcc.
#pragma once

#include <jagged/core/begin_header.inc>

#include <jagged/backend/cuda/device.cuh>
#include <jagged/jagged.hpp>

#include <jagged/core/end_header.inc>
