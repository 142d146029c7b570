// Gamma sampling.
#pragma once

#include <random>

#include <jagged/dense/operands.hpp>

namespace jagged {
namespace detail {

/// SplitMix64. It costs nothing to seed, so each element has a stream of its own.
struct random_bits {
  using result_type = std::uint64_t;

  std::uint64_t state;

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() {
    std::uint64_t z = state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
  }
};

}  // namespace detail

namespace dense {

/// Draws each element from the gamma distribution with scale 1 and that one of `shapes`, which must be positive and
/// finite. A sample is never 0. With one standard library it depends only on the seed, its row-major place and its
/// shape. `out` may be `shapes`.
template <class Device, class Shapes, class Out>
void sample_gamma(const Device& dev, const Shapes& shapes, Out&& out, std::uint64_t seed) {
  using namespace detail;
  using T = value_of<Out>;
  const auto given = dense_input<T>(shapes);
  const raw_view from = merged(raw(given));
  const raw_view to = merged(raw(dense_output("out", out, given.shape())));
  require_same_or_apart(raw(given), raw(as_view(out)));
  const auto shape = [&](index_t i) { return *pointer_to<const T>(from.address + from.offset(i)); };
  for (index_t i = 0; i < given.size(); ++i) {
    if (shape(i) > 0 && std::isfinite(shape(i))) continue;
    raise(error("shapes[" + std::to_string(i) + "] is " + std::to_string(shape(i)) + "; it must be positive and finite",
                "shapes", i));
  }
  const std::uint64_t key = random_bits{seed}();
  const auto draw = [&](index_t i) {
    random_bits bits{random_bits{key + static_cast<std::uint64_t>(i)}()};
    const auto sample = static_cast<T>(std::gamma_distribution<double>(shape(i))(bits));
    *pointer_to<T>(to.address + to.offset(i)) = std::max(sample, std::numeric_limits<T>::min());
  };
  constexpr index_t sample_cost = 512;
  for_each_index(cpu_only(dev), given.size(), draw, sample_cost);
}

/// A sample of the gamma distribution with scale 1 for each of `shapes`, which must be positive and finite.
/// Returns a buffer.
template <class Device, class Shapes>
[[nodiscard]] auto sample_gamma(const Device& dev, const Shapes& shapes, std::uint64_t seed) {
  auto out = make_buffer<detail::value_of<const Shapes>>(detail::cpu_only(dev), detail::input<cpu>(shapes).shape());
  sample_gamma(dev, shapes, out, seed);
  return out;
}

}  // namespace dense
}  // namespace jagged
