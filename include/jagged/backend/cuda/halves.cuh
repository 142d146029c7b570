// CUDA's 16-bit floats as numbers, even where macros hide their conversion operators, as PyTorch's extension flags do.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <jagged/math/numbers.hpp>

namespace jagged::detail {

template <>
inline constexpr bool is_half<__half> = true;
template <>
inline constexpr bool is_half<__nv_bfloat16> = true;

template <>
struct conversions<__half> {
  JAGGED_HOST_DEVICE static float widen(const __half& x) { return __half2float(x); }
  JAGGED_HOST_DEVICE static __half narrow(float x) { return __float2half_rn(x); }
};

template <>
struct conversions<__nv_bfloat16> {
  JAGGED_HOST_DEVICE static float widen(const __nv_bfloat16& x) { return __bfloat162float(x); }
  JAGGED_HOST_DEVICE static __nv_bfloat16 narrow(float x) { return __float2bfloat16_rn(x); }
};

}  // namespace jagged::detail
