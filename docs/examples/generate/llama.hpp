// A Llama decoder's forward pass. Eigen does the math of each row, and jagged all that must know about sequences.
#pragma once

#include <functional>
#include <jagged/attention.hpp>
#include <string>

#include "step.hpp"

namespace models {

struct llama_sizes {
  index_t layers, width, key_heads, head_size;
  float epsilon;
};

/// Gives the array that has this name in transformers, as rows of this size.
using weight_source = std::function<matrix(const std::string& name, index_t columns)>;

class llama {
 public:
  llama(const llama_sizes& sizes, const weight_source& load)
      : sizes_(sizes),
        frequencies_(load("frequencies", sizes.head_size / 2)),
        embeddings_(load("model.embed_tokens.weight", sizes.width)),
        norm_(load("model.norm.weight", sizes.width)),
        head_(load("lm_head.weight", sizes.width)) {
    for (index_t i = 0; i < sizes.layers; ++i) {
      const auto weight = [&](const char* name, index_t columns) {
        return load("model.layers." + std::to_string(i) + "." + name + ".weight", columns);
      };
      layer& l = layers_.emplace_back();
      l.attention_norm = weight("input_layernorm", sizes.width);
      l.query = weight("self_attn.q_proj", sizes.width);
      l.key = weight("self_attn.k_proj", sizes.width);
      l.value = weight("self_attn.v_proj", sizes.width);
      l.mix = weight("self_attn.o_proj", l.query.rows());
      l.mlp_norm = weight("post_attention_layernorm", sizes.width);
      l.gate = weight("mlp.gate_proj", sizes.width);
      l.up = weight("mlp.up_proj", sizes.width);
      l.down = weight("mlp.down_proj", l.up.rows());
    }
  }

  paged_cache make_cache(index_t pages, index_t page_size) const {
    return {sizes_.layers, pages, page_size, sizes_.key_heads, sizes_.head_size};
  }

  /// Adds the plan's tokens to the cache, and gives a row of logits for each sequence that is answering.
  matrix logits(const jagged::cpu& dev, const step_plan& plan, paged_cache& cache) const {
    const step_layouts step(dev, plan, cache.page_size());
    const index_t count = step.fresh.total(), size = sizes_.head_size;
    const auto by_head = [&](matrix& m) {
      return step.fresh.over(jagged::view(m.data(), count, m.cols() / size, size));
    };
    const matrix angles = Eigen::VectorX<index_t>::Map(step.positions.data(), count).cast<float>() * frequencies_;
    const matrix cosines = angles.array().cos(), sines = angles.array().sin();
    jagged::attention_options causal;
    causal.causal = true;  // the last query meets the last key, which suits a chunk too

    matrix x(count, sizes_.width);
    jagged::gather(dev, rows_of(embeddings_), plan.tokens, rows_of(x));
    for (index_t i = 0; i < sizes_.layers; ++i) {
      const layer& l = layers_[static_cast<std::size_t>(i)];
      matrix h = normalized(x, l.attention_norm);
      matrix q = linear(h, l.query), k = linear(h, l.key), v = linear(h, l.value);
      // Keys are rotated straight into their slots. Values need no kernel, so a copy appends them.
      for (index_t t = 0; t < count; ++t) {
        float* const slot = cache.keys(i).data() + step.slots[t] * k.cols();
        rotate(&q(t, 0), q.cols(), &cosines(t, 0), &sines(t, 0), &q(t, 0));
        rotate(&k(t, 0), k.cols(), &cosines(t, 0), &sines(t, 0), slot);
      }
      jagged::copy(dev, by_head(v), step.tails.over(cache.values(i)));
      jagged::attention(dev, by_head(q), step.whole.over(cache.keys(i)), step.whole.over(cache.values(i)), by_head(q),
                        causal);
      x += linear(q, l.mix);

      h = normalized(x, l.mlp_norm);
      const matrix gate = linear(h, l.gate);
      x += linear(linear(h, l.up).array() * gate.array() / (1 + (-gate.array()).exp()), l.down);
    }
    matrix last(size_of(plan.answering), sizes_.width);
    jagged::gather(dev, rows_of(x), step.last_rows, rows_of(last));
    return linear(normalized(last, norm_), head_);
  }

 private:
  struct layer {
    matrix attention_norm, query, key, value, mix, mlp_norm, gate, up, down;
  };

  static matrix linear(const matrix& x, const matrix& weight) { return x * weight.transpose(); }

  matrix normalized(matrix x, const matrix& gain) const {
    for (auto row : x.rowwise()) row = row.cwiseProduct(gain) / std::sqrt(row.array().square().mean() + sizes_.epsilon);
    return x;
  }

  /// Turns each element of a head's first half with its partner in the second. `out` may be `in`.
  void rotate(const float* in, index_t columns, const float* cosines, const float* sines, float* out) const {
    const index_t half = sizes_.head_size / 2;
    for (index_t head = 0; head < columns; head += sizes_.head_size) {
      for (index_t j = 0; j < half; ++j) {
        const float a = in[head + j], b = in[head + half + j];
        out[head + j] = a * cosines[j] - b * sines[j];
        out[head + half + j] = b * cosines[j] + a * sines[j];
      }
    }
  }

  llama_sizes sizes_;
  matrix frequencies_, embeddings_, norm_, head_;
  std::vector<layer> layers_;
};

}  // namespace models
