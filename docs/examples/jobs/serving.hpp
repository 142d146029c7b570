// Transformer serving: from an attention mask to what variable-length attention takes, then pooling and padding again.
// serving.cpp runs it on the CPU, and serving.cu on a GPU.
#pragma once

#include "compare.hpp"

constexpr index_t batch = 32, width = 512, columns = 768;

template <class Device = jagged::cpu>
struct job {
  template <class T, int Rank>
  using array = jagged::buffer<T, Rank, Device::space>;

  jagged::align side;
  array<std::int64_t, 2> mask;
  array<float, 3> hidden;
  std::array<index_t, 1> longest{};
  array<std::int32_t, 1> offsets, positions;
  array<float, 2> tokens, mean, last;
  array<float, 3> repadded;

  explicit job(jagged::align tokens_touch = jagged::align::back, const Device& dev = {}) : side(tokens_touch) {
    dice roll;
    std::vector<int> lengths(batch);
    for (int& n : lengths) n = roll.between(1, width);
    mask = jagged::lengths_to_mask<std::int64_t>(dev, lengths, width, side);
    hidden = jagged::to_device(dev, roll.floats(batch, width, columns));
    offsets = jagged::to_device(dev, output<std::int32_t>(batch + 1));
    positions = jagged::to_device(dev, output<std::int32_t>(batch * width));
    tokens = jagged::to_device(dev, output<float>(batch * width, columns));
    mean = jagged::to_device(dev, output<float>(batch, columns));
    last = jagged::to_device(dev, output<float>(batch, columns));
    repadded = jagged::to_device(dev, output<float>(batch, width, columns));
  }
  auto results() const { return std::tie(longest, offsets, positions, tokens, mean, last, repadded); }
};

template <class Device = jagged::cpu>
struct with_jagged {
  jagged::padded<Device::space> pad;
  jagged::catted<Device::space> cat;

  void operator()(const Device& dev, job<Device>& j) {
    jagged::padded_from_mask(dev, jagged::read_back(j.mask), pad, j.side);
    jagged::catted_from_lengths(dev, pad, cat);
    j.longest[0] = cat.max_length();
    jagged::offsets_of(dev, cat, j.offsets);
    jagged::positions(dev, cat, jagged::slice(j.positions.view(), 0, 0, cat.total()));
    jagged::copy(dev, pad.over(j.hidden), cat.over(j.tokens));
    // The model would run here.
    jagged::reduce(dev, cat.over(j.tokens), j.mean, jagged::mean{});
    jagged::reduce(dev, cat.over(j.tokens), j.last, jagged::last{});
    jagged::copy(dev, cat.over(j.tokens), pad.over(j.repadded));
  }
};

struct by_hand {
  void operator()(job<>& j) const {
    const bool left = j.side == jagged::align::back;
    j.longest[0] = j.offsets[0] = 0;
    for (index_t b = 0; b < batch; ++b) {
      const std::int64_t* mask = &j.mask(b, 0);
      const auto n = static_cast<int>(width - std::count(mask, mask + width, 0));
      const index_t lead = left ? width - n : 0;
      if (std::count(mask + lead, mask + lead + n, 0) > 0) throw std::runtime_error("the mask has a hole");
      j.longest[0] = std::max<index_t>(j.longest[0], n);
      j.offsets[b + 1] = j.offsets[b] + n;
      for (int t = 0; t < n; ++t) j.positions[j.offsets[b] + t] = t;
      std::copy_n(&j.hidden(b, lead, 0), n * columns, &j.tokens(j.offsets[b], 0));
    }
    // The model would run here.
    for (index_t b = 0; b < batch; ++b) {
      const index_t n = j.offsets[b + 1] - j.offsets[b], lead = left ? width - n : 0;
      const float* tokens = &j.tokens(j.offsets[b], 0);
      float sum[columns] = {};
      for (index_t t = 0; t < n; ++t) {
        for (index_t c = 0; c < columns; ++c) sum[c] += tokens[t * columns + c];
      }
      for (index_t c = 0; c < columns; ++c) j.mean(b, c) = sum[c] / static_cast<float>(n);
      for (index_t c = 0; c < columns; ++c) j.last(b, c) = n > 0 ? tokens[(n - 1) * columns + c] : 0;
      std::copy_n(tokens, n * columns, &j.repadded(b, lead, 0));
      std::fill_n(&j.repadded(b, left ? 0 : n, 0), (width - n) * columns, 0.0F);
    }
  }
};

/// Whether the results on `dev` are those of the loop, with the padding on either side.
template <class Device>
bool serves_both_sides(const Device& dev) {
  bool agree = true;
  for (const jagged::align side : {jagged::align::front, jagged::align::back}) {
    job<> want(side);
    job<Device> got(side, dev);
    by_hand{}(want);
    with_jagged<Device>{}(dev, got);
    const auto fetch = [&](const auto&... each) { return std::tuple(jagged::to_host(dev, each)...); };
    agree = agree && same_results(std::apply(fetch, got.results()), want.results());
  }
  std::printf("padded on either side: results %s\n", agree ? "agree" : "DIFFER");
  return agree;
}

constexpr const char* serving_file = __FILE__;
