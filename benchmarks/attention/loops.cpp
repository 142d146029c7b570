// Attention as a user of Eigen would write it, a plain read, and bare multiply-adds.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // g++ 12, in its own AVX-512 headers
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <Eigen/Core>
#include <numeric>
#include <vector>

#include "problem.hpp"

namespace attending {

void with_eigen(const problem& p) {
  using matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using input = Eigen::Map<const matrix, 0, Eigen::OuterStride<>>;
  static std::vector<float> memory;
  const i64 width = p.heads * p.size;
  const float scale = 1 / std::sqrt(static_cast<float>(p.size));
  for (i64 b = 0; b < p.count; ++b) {
    const i64 row = p.offsets[b], n = p.offsets[b + 1] - row;
    memory.resize(std::max(memory.size(), static_cast<std::size_t>(n * n)));
    Eigen::Map<matrix> scores(memory.data(), n, n);
    for (i64 head = 0; head < p.heads; ++head) {
      const auto part = [&](i64 k) {
        return input(p.qkv + (3 * row + k) * width + head * p.size, n, p.size, Eigen::OuterStride<>(3 * width));
      };
      scores.noalias() = scale * part(0) * part(1).transpose();
      for (i64 t = 0; t < n; ++t) {
        auto seen = scores.row(t).head(p.causal ? t + 1 : n).array();
        seen = (seen - seen.maxCoeff()).exp();
        seen *= 1 / seen.sum();
        scores.row(t).tail(n - seen.size()).setZero();
      }
      Eigen::Map<matrix, 0, Eigen::OuterStride<>>(p.out + row * width + head * p.size, n, p.size,
                                                  Eigen::OuterStride<>(width))
          .noalias() = scores * part(2);
    }
  }
}

std::uint64_t read_all(const std::uint64_t* words, i64 count) {
  return std::accumulate(words, words + count, std::uint64_t{0});
}

float multiply_add(i64 count, float factor) {
  using vector = Eigen::internal::packet_traits<float>::type;
  constexpr i64 chains = 12, lanes = Eigen::internal::packet_traits<float>::size;
  const vector x = Eigen::internal::pset1<vector>(factor);
  vector sums[chains];
  for (i64 k = 0; k < chains; ++k) sums[k] = Eigen::internal::pset1<vector>(static_cast<float>(k));
  for (i64 done = 0; done < count; done += chains * lanes) {
    for (vector& sum : sums) sum = Eigen::internal::pmadd(sum, x, x);
  }
  return std::accumulate(sums, sums + chains, 0.0F,
                         [](float all, vector v) { return all + Eigen::internal::predux(v); });
}

}  // namespace attending
