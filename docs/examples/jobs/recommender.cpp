// A recommender's front end: untrusted id lists arrive sample by sample, and are pooled feature by feature.
#include "compare.hpp"

constexpr index_t samples = 2048, features = 26, lists = samples * features, rows = 100'000, columns = 128;

struct job {
  dice roll;
  jagged::buffer<float, 2> table = roll.floats(rows, columns);
  std::vector<std::int32_t> lengths, order;
  jagged::buffer<std::int32_t> ids, sorted_ids, sorted_offsets = output<std::int32_t>(lists + 1);
  jagged::buffer<float> weights, sorted_weights;
  jagged::buffer<float, 2> pooled = output<float>(lists, columns);

  job() {
    index_t total = 0;
    for (index_t i = 0; i < lists; ++i) {
      total += lengths.emplace_back(roll.between(0, i % features < 20 ? 3 : 40));
      order.push_back(static_cast<std::int32_t>(i % samples * features + i / samples));
    }
    ids = output<std::int32_t>(total);
    for (std::int32_t& id : ids) id = roll.between(0, rows - 1);
    weights = roll.floats(total);
    sorted_ids = output<std::int32_t>(total);
    sorted_weights = output<float>(total);
  }
  auto results() const { return std::tie(sorted_offsets, sorted_ids, sorted_weights, pooled); }
};

struct with_jagged {
  jagged::catted<> by_sample, by_feature;
  jagged::spans<> picked;

  void operator()(const jagged::cpu& dev, job& j) {
    // A negative length, a wrong total or an id outside the table throws an error that names it.
    jagged::catted_from_lengths(dev, jagged::with_total(j.lengths, j.ids.extent(0)), by_sample);
    jagged::select_sequences(dev, by_sample, j.order, picked);
    jagged::catted_from_lengths(dev, picked, by_feature);
    jagged::offsets_of(dev, by_feature, j.sorted_offsets);
    jagged::copy(dev, picked.over(j.ids), by_feature.over(j.sorted_ids));
    jagged::copy(dev, picked.over(j.weights), by_feature.over(j.sorted_weights));
    jagged::weighted_gather_reduce(dev, j.table, by_feature.over(j.sorted_ids), j.sorted_weights, j.pooled,
                                   jagged::sum{});
  }
};

struct by_hand {
  std::vector<index_t> offsets = std::vector<index_t>(lists + 1);

  void operator()(job& j) {
    for (std::size_t i = 0; i < lists; ++i) {
      if (j.lengths[i] < 0) throw std::runtime_error("a length is negative");
      offsets[i + 1] = offsets[i] + j.lengths[i];
    }
    if (offsets.back() != j.ids.extent(0)) throw std::runtime_error("the lengths do not add up");
    std::int32_t next = j.sorted_offsets[0] = 0;
    for (std::size_t i = 0; i < lists; ++i) {
      const auto from = static_cast<std::size_t>(j.order[i]);
      for (index_t k = offsets[from]; k < offsets[from + 1]; ++k, ++next) {
        if (j.ids[k] < 0 || j.ids[k] >= rows) throw std::runtime_error("an id is outside the table");
        j.sorted_ids[next] = j.ids[k];
        j.sorted_weights[next] = j.weights[k];
      }
      j.sorted_offsets[i + 1] = next;
    }
    for (index_t i = 0; i < lists; ++i) {
      float sum[columns] = {};
      for (index_t k = j.sorted_offsets[i]; k < j.sorted_offsets[i + 1]; ++k) {
        const float* row = &j.table(j.sorted_ids[k], 0);
        const float* later = &j.table(j.sorted_ids[std::min<index_t>(k + 8, next - 1)], 0);
        for (index_t c = 0; c < columns; c += 16) __builtin_prefetch(later + c);
        const float weight = j.sorted_weights[k];
        for (index_t c = 0; c < columns; ++c) sum[c] += weight * row[c];
      }
      std::copy_n(sum, columns, &j.pooled(i, 0));
    }
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
