// One small job that tests/platforms runs everywhere: a kernel of each family, on each instruction set that the
// processor has, against plain loops.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <jagged/attention.hpp>
#include <jagged/jagged.hpp>
#include <limits>
#include <vector>

#include "../api/expect.hpp"

namespace {

using jagged::index_t;
using Catted = jagged::catted<jagged::memory::host>;

constexpr index_t count = 4;
constexpr index_t offsets[count + 1] = {0, 37, 37, 38, 43};
constexpr index_t total = offsets[count];
constexpr index_t longest = 37;
constexpr index_t width = 67;  // whole vectors and a tail, on every set

template <class T>
struct Matrix {
  Matrix(index_t rows, T fill) : values(static_cast<std::size_t>(rows * width), fill) {}
  T& operator()(index_t row, index_t column) { return values[static_cast<std::size_t>(row * width + column)]; }
  auto view() { return jagged::view(values.data(), static_cast<index_t>(values.size()) / width, width); }
  auto one_head() { return jagged::view(values.data(), total, 1, width); }
  std::vector<T> values;
};

Matrix<float> poisoned(index_t rows) { return {rows, std::numeric_limits<float>::quiet_NaN()}; }
int drawn(index_t row, index_t column) { return static_cast<int>((row * 89 + column * column * 7) % 251); }
float token(index_t row, index_t column) { return static_cast<float>(drawn(row, column) - 125) / 128; }
bool agrees(float got, float want) { return std::abs(got - want) <= 1e-4F * (1 + std::abs(want)); }

void pad(const jagged::cpu& dev, const Catted& cat, Matrix<float>& x) {
  const auto padded = jagged::to_padded(dev, cat.over(x.view()));
  for (index_t b = 0; b < count; ++b) {
    for (index_t t = 0; t < longest; ++t) {
      const index_t row = offsets[b] + t;
      for (index_t c = 0; c < width; ++c) {
        expect(padded.values()(b, t, c) == (row < offsets[b + 1] ? token(row, c) : 0), "padding");
      }
    }
  }
}

void scan(const jagged::cpu& dev, const Catted& cat, Matrix<float>& x) {
  auto out = poisoned(total);
  jagged::linear_scan(dev, cat.over(x.view()), 0.5F, out.view());
  for (index_t b = 0; b < count; ++b) {
    for (index_t c = 0; c < width; ++c) {
      float state = 0;
      for (index_t row = offsets[b]; row < offsets[b + 1]; ++row) {
        state = state / 2 + token(row, c);
        expect(agrees(out(row, c), state), "linear_scan");
      }
    }
  }
}

void bag(const jagged::cpu& dev, const Catted& cat) {
  Matrix<std::uint8_t> codes(total, 0);
  std::vector<float> scales;
  std::vector<index_t> ids;
  for (index_t row = 0; row < total; ++row) {
    for (index_t c = 0; c < width; ++c) codes(row, c) = static_cast<std::uint8_t>(drawn(row, c));
    scales.push_back(token(row, 1));
    ids.push_back(row * row % total);
  }
  auto out = poisoned(count);
  jagged::gather_reduce(dev, jagged::quantized(codes.view(), scales), cat.over(ids), out.view(), jagged::sum{});
  for (index_t b = 0; b < count; ++b) {
    for (index_t c = 0; c < width; ++c) {
      float want = 0;
      for (index_t row = offsets[b]; row < offsets[b + 1]; ++row) {
        const index_t id = row * row % total;
        want += token(id, 1) * static_cast<float>(drawn(id, c));
      }
      expect(agrees(out(b, c), want), "a quantised bag");
    }
  }
}

void attend(const jagged::cpu& dev, const Catted& cat, Matrix<float>& x) {
  auto out = poisoned(total);
  const auto batch = cat.over(x.one_head());
  jagged::attention(dev, batch, batch, batch, out.one_head());
  Matrix<float> want(total, 0);
  for (index_t b = 0; b < count; ++b) {
    for (index_t query = offsets[b]; query < offsets[b + 1]; ++query) {
      float weights = 0;
      for (index_t key = offsets[b]; key < offsets[b + 1]; ++key) {
        float dot = 0;
        for (index_t c = 0; c < width; ++c) dot += token(query, c) * token(key, c);
        const float weight = std::exp(dot / std::sqrt(float{width}));
        weights += weight;
        for (index_t c = 0; c < width; ++c) want(query, c) += weight * token(key, c);
      }
      for (index_t c = 0; c < width; ++c) expect(agrees(out(query, c), want(query, c) / weights), "attention");
    }
  }
}

bool refuses_a_negative_length() try {
  static_cast<void>(jagged::catted_from_lengths(jagged::cpu{}, {1, -1}));
  return false;
} catch (const jagged::error&) {
  return true;
}

}  // namespace

int main() try {
  constexpr const char* names[] = {"portable", "avx2", "avx512"};
  const int best = static_cast<int>(jagged::detail::best_isa());
  expect(refuses_a_negative_length(), "an error");

  const auto cat = jagged::catted_from_lengths(jagged::cpu{}, {37, 0, 1, 5});
  auto x = poisoned(total);
  for (index_t row = 0; row < total; ++row) {
    for (index_t c = 0; c < width; ++c) x(row, c) = token(row, c);
  }
  for (int set = 0; set <= best; ++set) {
    const jagged::cpu dev({nullptr, nullptr, static_cast<jagged::detail::isa>(set)});
    pad(dev, cat, x);
    scan(dev, cat, x);
    bag(dev, cat);
    attend(dev, cat, x);
    std::printf("right with the %s kernels\n", names[set]);
  }
} catch (const std::exception& e) {
  expect(false, e.what());
}
