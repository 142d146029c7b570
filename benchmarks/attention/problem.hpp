// One cell of attention's benchmark, as both sides see it.
#pragma once

#include <cstdint>

namespace attending {

using i64 = std::int64_t;

/// Self-attention over a fused buffer of `[tokens, 3, heads, size]`.
struct problem {
  i64 count;
  const i64* offsets;
  i64 heads;
  i64 size;
  bool causal;
  const float* qkv;
  float* out;
};

/// Built at -O3 -march=native.
void with_eigen(const problem& p);
std::uint64_t read_all(const std::uint64_t* words, i64 count);
/// Does at least `count` multiply-adds of floats in registers, with the widest vectors.
float multiply_add(i64 count, float factor);

}  // namespace attending
