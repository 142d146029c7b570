// Particle jets: columns that share one layout become a truncated, channel-first array with a mask.
#include "compare.hpp"

constexpr index_t jets = 1024, channels = 25, width = 100;

struct job {
  std::vector<std::int64_t> offsets{0};
  std::vector<jagged::buffer<float>> columns;
  jagged::buffer<float, 3> features = output<float>(jets, channels, width);
  jagged::buffer<float, 2> mask = output<float>(jets, width);

  job() {
    dice roll;
    for (index_t b = 0; b < jets; ++b) offsets.push_back(offsets.back() + roll.between(2, 60) + roll.between(0, 60));
    for (index_t c = 0; c < channels; ++c) columns.push_back(roll.floats(offsets.back()));
  }
  auto results() const { return std::tie(features, mask); }
};

struct with_jagged {
  jagged::catted<> cat;
  jagged::padded<> pad;

  void operator()(const jagged::cpu& dev, job& j) {
    jagged::catted_from_offsets(dev, j.offsets, cat);
    jagged::padded_from_lengths(dev, cat, width, pad, jagged::align::front, jagged::truncation::back);
    for (std::size_t c = 0; c < channels; ++c) {
      jagged::copy(dev, cat.over(j.columns[c]), pad.over(jagged::select(j.features.view(), 1, index_t(c))));
    }
    jagged::lengths_to_mask(dev, pad, j.mask);
  }
};

struct by_hand {
  void operator()(job& j) const {
    if (j.offsets[0] < 0 || !std::is_sorted(j.offsets.begin(), j.offsets.end()))
      throw std::runtime_error("bad offsets");
    for (const auto& column : j.columns) {
      if (column.extent(0) < j.offsets.back()) throw std::runtime_error("a column is too short");
    }
    for (std::size_t b = 0; b < jets; ++b) {
      const index_t n = std::min(j.offsets[b + 1] - j.offsets[b], width);
      for (std::size_t c = 0; c < channels; ++c) {
        std::fill_n(std::copy_n(&j.columns[c][j.offsets[b]], n, &j.features(b, c, 0)), width - n, 0.0F);
      }
      std::fill_n(std::fill_n(&j.mask(b, 0), n, 1.0F), width - n, 0.0F);
    }
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
