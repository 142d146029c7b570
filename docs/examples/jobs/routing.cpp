// Expert routing: each token goes to two experts, whose rows start on block boundaries, and comes back weighted.
#include "compare.hpp"

constexpr index_t tokens = 4096, choices = 2 * tokens, experts = 32, block = 64, columns = 512;
constexpr index_t most_rows = choices + experts * (block - 1);

struct job {
  dice roll;
  jagged::buffer<float, 2> hidden = roll.floats(tokens, columns);
  jagged::buffer<float> gates = roll.floats(choices);
  std::vector<std::int32_t> expert_of, token_of;
  jagged::buffer<std::int32_t> offsets = output<std::int32_t>(experts + 1);
  jagged::buffer<float, 2> grouped = output<float>(most_rows, columns), mixed = output<float>(tokens, columns);

  job() {
    for (std::int32_t i = 0; i < choices; ++i) {
      expert_of.push_back(std::min(roll.between(0, experts - 1), roll.between(0, experts - 1)));
      token_of.push_back(i / 2);
    }
  }
  auto results() const { return std::tie(offsets, grouped, mixed); }
};

struct with_jagged {
  jagged::catted<> groups;
  std::vector<std::int32_t> slots = std::vector<std::int32_t>(most_rows), rows = slots;
  std::vector<float> gates = std::vector<float>(most_rows);

  void operator()(const jagged::cpu& dev, job& j) {
    jagged::group_indices(dev, j.expert_of, experts, block, slots, groups);
    jagged::offsets_of(dev, groups, j.offsets);
    jagged::gather(dev, j.token_of, slots, rows, jagged::none);
    jagged::gather(dev, j.gates, slots, gates);
    jagged::gather(dev, j.hidden, rows, j.grouped);
    // The experts would run here.
    jagged::weighted_scatter_add(dev, j.grouped, rows, gates, j.mixed);
  }
};

struct by_hand {
  std::vector<index_t> row_of = std::vector<index_t>(choices);

  void operator()(job& j) {
    std::int32_t counts[experts] = {};
    for (const std::int32_t e : j.expert_of) {
      if (e < 0 || e >= experts) throw std::runtime_error("no such expert");
      ++counts[e];
    }
    index_t next[experts];
    j.offsets[0] = 0;
    for (index_t e = 0; e < experts; ++e) {
      next[e] = j.offsets[e];
      j.offsets[e + 1] = static_cast<std::int32_t>(next[e] + (counts[e] + block - 1) / block * block);
      const index_t end = e + 1 < experts ? j.offsets[e + 1] : most_rows;
      std::fill_n(&j.grouped(next[e] + counts[e], 0), (end - next[e] - counts[e]) * columns, 0.0F);
    }
    for (std::size_t i = 0; i < choices; ++i) {
      row_of[i] = next[j.expert_of[i]]++;
      std::copy_n(&j.hidden(j.token_of[i], 0), columns, &j.grouped(row_of[i], 0));
    }
    // The experts would run here.
    for (std::size_t t = 0; t < tokens; ++t) {
      const float *a = &j.grouped(row_of[2 * t], 0), *b = &j.grouped(row_of[2 * t + 1], 0);
      const float gate_a = j.gates[2 * t], gate_b = j.gates[2 * t + 1];
      float sum[columns];
      for (index_t c = 0; c < columns; ++c) sum[c] = gate_a * a[c] + gate_b * b[c];
      std::copy_n(sum, columns, &j.mixed(t, 0));
    }
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
