// The manual's recipes for recurrences, each against its definition.
#include <cmath>
#include <iostream>
#include <jagged/jagged.hpp>

namespace {

using jagged::index_t;
using floats = jagged::buffer<float>;

const jagged::cpu dev;

floats drawn(index_t count) {
  static std::uint32_t state = 1;
  floats values = jagged::make_buffer<float>(dev, count);
  for (float& value : values) value = static_cast<float>((state = state * 1664525 + 1013904223) >> 22) / 1024;
  return values;
}

/// The largest difference between `got` and `want(first row, row, end row)`, over the tokens.
template <class Want>
double worst(const jagged::catted<>& layout, const floats& got, const Want& want) {
  double error = 0;
  jagged::for_each_token(dev, layout, [&](index_t b, index_t t, index_t row) {
    const double difference = std::abs(got[row] - want(row - t, row, row - t + layout.length(b)));
    error = difference <= error || std::isnan(error) ? error : difference;
  });
  return error;
}

double advantages_error(const jagged::catted<>& episodes) {
  const floats rewards = drawn(episodes.total()), values = drawn(episodes.total());
  const float gamma = 0.9F, lambda = 0.8F;
  const std::vector<float> difference{-1, gamma};
  auto deltas = jagged::convolve(dev, episodes.over(values), difference, jagged::lookahead{1});
  jagged::combine(dev, episodes.over(deltas), episodes.over(rewards), deltas, jagged::sum{});
  const auto advantages = jagged::linear_scan(dev, episodes.over(deltas), gamma * lambda, jagged::reverse{});
  return worst(episodes, advantages, [&](index_t /*first*/, index_t row, index_t end) {
    double total = 0;
    for (index_t i = row; i < end; ++i)
      total += std::pow(gamma * lambda, i - row) * (rewards[i] + (i + 1 < end ? gamma * values[i + 1] : 0) - values[i]);
    return total;
  });
}

double means_error() {
  const std::vector<int> user_ids{2, 0, 2, 2, 0, 3, 2};
  const floats ratings = drawn(7);
  const float decay = 0.7F;
  const auto users = jagged::grouping_from_keys(dev, user_ids);
  const std::vector<float> ones(user_ids.size(), 1);
  const auto totals = jagged::linear_scan(dev, users.over(ratings), decay);
  const auto weights = jagged::linear_scan(dev, users.over(ones), decay);
  const auto means = jagged::combine(dev, users.over(totals), users.over(weights), std::divides<>{});
  return worst(jagged::catted_from_lengths(dev, {7}), means, [&](index_t /*first*/, index_t row, index_t /*end*/) {
    double total = 0, all = 0, weight = 1;
    for (index_t i = row; i >= 0; --i) {
      if (user_ids.begin()[i] == user_ids.begin()[row]) total += weight * ratings[i], all += weight, weight *= decay;
    }
    return total / all;
  });
}

double gradients_error(const jagged::catted<>& cat) {
  const floats x = drawn(cat.total()), gates = drawn(cat.total()), g = drawn(cat.total());
  const auto h = jagged::linear_scan(dev, cat.over(x), gates);
  const auto next_gates = jagged::to_catted(dev, cat.over(gates), jagged::roll{-1});
  const auto of_x = jagged::linear_scan(dev, cat.over(g), next_gates, jagged::reverse{});
  const auto previous = jagged::convolve(dev, cat.over(h), std::vector<float>{1, 0});
  const auto of_gates = jagged::combine(dev, cat.over(of_x), cat.over(previous), jagged::prod{});
  // The loss, which is the sum of g * h, is linear in each single input.
  const auto loss = [&](index_t first, index_t end, index_t raised_x, index_t raised_gate) {
    double state = 0, total = 0;
    for (index_t i = first; i < end; ++i) {
      state = (gates[i] + (i == raised_gate ? 1.0 : 0)) * state + x[i] + (i == raised_x ? 1.0 : 0);
      total += g[i] * state;
    }
    return total;
  };
  return worst(cat, of_x,
               [&](index_t first, index_t row, index_t end) {
                 return loss(first, end, row, -1) - loss(first, end, -1, -1);
               }) +
         worst(cat, of_gates, [&](index_t first, index_t row, index_t end) {
           return loss(first, end, -1, row) - loss(first, end, -1, -1);
         });
}

}  // namespace

int main() try {
  const auto cat = jagged::catted_from_lengths(dev, {5, 0, 1, 40});
  const double advantages = advantages_error(cat), means = means_error(), gradients = gradients_error(cat);
  std::cout << "largest errors: advantages " << advantages << ", means " << means << ", gradients " << gradients
            << '\n';
  return advantages + means + gradients < 1e-4 ? 0 : 1;
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
