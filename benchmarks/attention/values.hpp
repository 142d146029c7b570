// The inputs of attention's benchmarks.
#pragma once

#include <jagged/jagged.hpp>
#include <random>

#include "problem.hpp"

namespace attending {

/// Between -1 and 1.
template <class T>
jagged::buffer<T> random_values(i64 count, std::mt19937_64& random) {
  auto values = jagged::make_buffer<T>(jagged::cpu{}, count);
  const i64 period = std::min<i64>(count, 100'003);
  for (i64 i = 0; i < period; ++i) values[i] = static_cast<T>(static_cast<float>(random() % 2001) / 1000 - 1);
  for (i64 i = period; i < count; ++i) values[i] = values[i - period];
  return values;
}

}  // namespace attending
