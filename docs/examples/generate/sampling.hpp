// The next token of each sequence, by top-k and then top-p, which is transformers' order.
#pragma once

#include "cache.hpp"

namespace models {

struct sampling {
  index_t top_k = 1;  // greedy
  float top_p = 1;
};

/// Takes a row of logits and a draw from [0, 1) for each sequence.
inline indices sample(const jagged::cpu& dev, const matrix& logits, const std::vector<float>& draws,
                      const sampling& how) {
  // PITFALL: top-p needs only the best few in order. Sorting the whole vocabulary takes many times as long.
  const index_t k = std::min(how.top_k, logits.cols());
  auto top = jagged::top_k(dev, jagged::full_sequences(dev, rows_of(logits)), k);
  const auto mass = jagged::full_sequences(dev, top.values.view());
  jagged::softmax(dev, mass, mass);
  jagged::inclusive_scan(dev, mass, mass, jagged::sum{});
  indices tokens;
  for (index_t b = 0; b < logits.rows(); ++b) {
    const float* const first = &top.values(b, 0);
    const float* const last = std::lower_bound(first, first + k - 1, how.top_p);
    tokens.push_back(top.positions(b, std::upper_bound(first, last, draws.data()[b] * *last) - first));
  }
  return tokens;
}

}  // namespace models
