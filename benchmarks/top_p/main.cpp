// The manual's recipe for top-p sampling, on one thread, against a loop that keeps the best k in one pass and against
// the same recipe with a whole sort.
#include <jagged/jagged.hpp>

#include "../cells/cells.hpp"

namespace {

using cells::i64;
using cells::ints;

constexpr i64 words = 49'152, k = 50;
constexpr float p = 0.9F;

/// Draws among the first of k running sums that reach p.
i64 place_in(const float* sums, float uniform) {
  const float* const last = std::lower_bound(sums, sums + k - 1, p);
  return std::upper_bound(sums, last, uniform * *last) - sums;
}

struct sampler {
  jagged::cpu dev;
  jagged::buffer<float, 2> chances;
  std::vector<float> uniform;
  ints tokens;

  /// Probabilities fall with the square of a word's rank, and the words are shuffled.
  explicit sampler(i64 count) : chances(jagged::make_buffer<float>(dev, count, words)) {
    std::mt19937_64 random(7);
    for (i64 b = 0; b < count; ++b) {
      float* const row = &chances(b, 0);
      for (i64 rank = 1; rank <= words; ++rank) row[rank - 1] = 0.6079F / static_cast<float>(rank * rank);
      std::shuffle(row, row + words, random);
      uniform.push_back(static_cast<float>(random() % 1000) / 1000);
    }
  }

  void by_top_k() {
    const auto top = jagged::top_k(dev, jagged::full_sequences(dev, chances.view()), k);
    const auto mass = jagged::inclusive_scan(dev, jagged::full_sequences(dev, top.values.view()), jagged::sum{});
    i64 b = 0;
    for (const float draw : uniform) tokens.push_back(top.positions(b, place_in(&mass(b, 0), draw))), ++b;
  }

  void by_sort() {
    const auto all = jagged::full_sequences(dev, chances.view());
    const auto order = jagged::argsort(dev, all, jagged::direction::descending);
    i64 b = 0;
    for (const float draw : uniform) {
      std::array<float, k> sums;
      float total = 0;
      for (i64 i = 0; i < k; ++i) sums.data()[i] = total += chances(b, order(b, i));
      tokens.push_back(order(b++, place_in(sums.data(), draw)));
    }
  }

  void by_loop() {
    const float* row = chances.data();
    for (const float draw : uniform) {
      std::array<float, k> best{};
      std::array<i64, k> picks{};
      for (i64 word = 0; word < words; ++word) {
        if (row[word] <= best.back()) continue;
        std::size_t i = k - 1;
        for (; i > 0 && best[i - 1] < row[word]; --i) best[i] = best[i - 1], picks[i] = picks[i - 1];
        best[i] = row[word], picks[i] = word;
      }
      std::partial_sum(best.begin(), best.end(), best.begin());
      tokens.push_back(picks.data()[place_in(best.data(), draw)]);
      row += words;
    }
  }
};

}  // namespace

int main() try {
  cells::report results({"top-p against", "rows"});
  for (const i64 count : {1, 8, 32}) {
    sampler state(count);
    const auto call_of = [&](void (sampler::*side)()) -> cells::call {
      return [&state, side] { state.tokens.clear(), (state.*side)(); };
    };
    for (const auto& [name, side] : {std::pair{"loop", &sampler::by_loop}, {"sort", &sampler::by_sort}}) {
      const cells::call recipe = call_of(&sampler::by_top_k), other = call_of(side);
      recipe();
      const ints drawn = state.tokens;
      other();
      if (drawn != state.tokens) throw std::runtime_error(std::string("the results differ: ") + name);
      const auto [ours, theirs] = cells::time_both(recipe, other);
      results.add({name, std::to_string(count)}, ours, theirs);
    }
  }
  results.print_table(0, 1);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
