// Attention by its definition, in long double. It shares no code with the library.
#pragma once

#include "numbers.hpp"

namespace model {

/// A head is a column for each of its elements, as `columns_of` gives them.
struct attention_shape {
  i64 heads;
  i64 key_heads;
  i64 size;
  i64 value_size;
  bool causal;
  i64 window;
  long double scale;
};

/// What is done to the scores. Each is left out where it is 0 or empty.
struct attention_terms {
  long double softcap = 0;
  reals slopes;
  std::vector<reals> distance_bias;
  std::function<long double(i64 b, i64 head, i64 query, i64 key)> bias;
  reals sinks;

  long double score(long double product, i64 b, i64 head, i64 query, i64 key, i64 distance) const {
    long double sum = softcap > 0 ? softcap * std::tanh(product / softcap) : product;
    if (!slopes.empty()) sum -= nth(slopes, head) * static_cast<long double>(std::abs(distance));
    if (!distance_bias.empty()) {
      const i64 reach = len(nth(distance_bias, head)) / 2;
      sum += nth(nth(distance_bias, head), reach + std::clamp(distance, -reach, reach));
    }
    return bias ? sum + bias(b, head, query, key) : sum;
  }
};

struct attended {
  std::vector<reals> out;
  std::vector<reals> logsumexps;
};

inline attended attention(const attention_shape& s, const ints& query_lengths, const ints& key_lengths,
                          const std::vector<reals>& q, const std::vector<reals>& k, const std::vector<reals>& v,
                          const attention_terms& terms = {}) {
  attended result;
  for (i64 b = 0; b < len(query_lengths); ++b) {
    const i64 queries = nth(query_lengths, b), keys = nth(key_lengths, b);
    for (i64 head = 0; head < s.heads; ++head) {
      const i64 shared = b * s.key_heads + head / (s.heads / s.key_heads);
      std::vector<reals> out(static_cast<std::size_t>(s.value_size), filled<long double>(queries));
      result.logsumexps.emplace_back();
      for (i64 t = 0; t < queries; ++t) {
        const i64 own = t + keys - queries;
        ints seen;
        for (const i64 j : iota(keys)) {
          if (terms.bias && terms.bias(b, head, t, j) <= -1e30F) continue;
          if ((!s.causal || j <= own) && (s.window < 0 || std::abs(j - own) < s.window)) seen.push_back(j);
        }
        reals scores = filled<long double>(len(seen));
        for (i64 i = 0; i < s.size; ++i) {
          const long double x = nth(nth(q, (b * s.heads + head) * s.size + i), t) * s.scale;
          const long double* const column = nth(k, shared * s.size + i).data();
          for (std::size_t j = 0; j < seen.size(); ++j) scores[j] += x * column[seen[j]];
        }
        for (i64 j = 0; j < len(seen); ++j)
          nth(scores, j) = terms.score(nth(scores, j), b, head, t, nth(seen, j), nth(seen, j) - own);
        if (!terms.sinks.empty() && nth(terms.sinks, head) != -infinity) scores.push_back(nth(terms.sinks, head));
        const long double whole = logsumexp(scores);
        result.logsumexps.back().push_back(whole);
        for (long double& score : scores) score = std::exp(score - whole);
        for (i64 i = 0; i < s.value_size; ++i) {
          const long double* const column = nth(v, shared * s.value_size + i).data();
          long double& sum = nth(nth(out, i), t);
          for (std::size_t j = 0; j < seen.size(); ++j) sum += scores[j] * column[seen[j]];
        }
      }
      result.out.insert(result.out.end(), out.begin(), out.end());
    }
  }
  return result;
}

}  // namespace model
