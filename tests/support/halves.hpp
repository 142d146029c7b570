// 16-bit floats: CUDA's types under nvcc, and Eigen's elsewhere.
#pragma once

#if defined(JAGGED_TEST_CUDA)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using fp16 = __half;
using bf16 = __nv_bfloat16;
#else
#include <Eigen/Core>
using fp16 = Eigen::half;
using bf16 = Eigen::bfloat16;
#endif
