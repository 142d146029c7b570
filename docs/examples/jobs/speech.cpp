// Speech decoding: separate utterances, padded for one model and packed for a bidirectional recurrent one.
#define EIGEN_NO_MALLOC
#include <jagged/interop/eigen.hpp>
#include <numeric>

#include "compare.hpp"

constexpr index_t count = 5, width = 1200, features = 80, hidden = 16;
constexpr float silence = -23;

struct job {
  dice roll;
  std::vector<jagged::buffer<float, 2>> utterances;
  jagged::buffer<float, 3> weights = roll.floats(2, features + hidden, hidden);
  jagged::buffer<float, 3> padded = output<float>(count, width, features);
  jagged::buffer<float, 2> packed = output<float>(count * width, features);
  jagged::buffer<float, 2> state = output<float>(count, hidden);
  jagged::buffer<float, 3> finals = output<float>(count, 2, hidden);

  job() {
    for (const int frames : {430, 1200, 275, 860, 430}) utterances.push_back(roll.floats(frames, features));
  }
  auto results() const { return std::tie(padded, packed, finals); }

  /// One step of the model, for the first `alive` rows of the state.
  void advance(int way, const float* frames, index_t alive) {
    const auto w = jagged::to_eigen(jagged::select(weights.view(), 0, way));
    auto h = jagged::to_eigen(state.view()).topRows(alive);
    Eigen::Matrix<float, Eigen::Dynamic, hidden, Eigen::RowMajor, count> next(alive, hidden);
    next.noalias() = jagged::to_eigen(jagged::view(frames, alive, features)) * w.topRows(features);
    next.noalias() += h * w.bottomRows(hidden);
    h = next.array().tanh();
  }
};

struct with_jagged {
  jagged::packed<> pack;

  void operator()(const jagged::cpu& dev, job& j) {
    jagged::pad_sequence(dev, j.utterances, j.padded, true, silence);
    jagged::pack_sequence(dev, j.utterances, j.packed, pack, false);
    const auto steps = pack.over(j.packed).steps();
    for (const int way : {0, 1}) {
      std::fill(j.state.begin(), j.state.end(), 0.0F);
      for (index_t i = 0; i < steps.size(); ++i) {
        const auto step = steps[way == 0 ? i : steps.size() - 1 - i];
        j.advance(way, step.data(), step.extent(0));
      }
      jagged::gather(dev, j.state, pack.unsorted_indices(), jagged::select(j.finals.view(), 1, way));
    }
  }
};

struct by_hand {
  std::array<std::size_t, count> order{};
  std::vector<index_t> steps;

  void operator()(job& j) {
    const auto length = [&](std::size_t b) { return j.utterances[b].extent(0); };
    for (std::size_t b = 0; b < count; ++b) {
      if (length(b) > width) throw std::runtime_error("an utterance is too long");
      float* end = std::copy_n(j.utterances[b].data(), length(b) * features, &j.padded(b, 0, 0));
      std::fill_n(end, (width - length(b)) * features, silence);
    }
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](auto a, auto b) { return std::pair(length(b), a) < std::pair(length(a), b); });
    steps.assign(1, 0);
    for (index_t t = 0, row = 0; t < length(order[0]); ++t) {
      for (std::size_t rank = 0; rank < count && t < length(order[rank]); ++rank) {
        std::copy_n(&j.utterances[order[rank]](t, 0), features, &j.packed(row++, 0));
      }
      steps.push_back(row);
    }
    for (const int way : {0, 1}) {
      std::fill(j.state.begin(), j.state.end(), 0.0F);
      for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
        const std::size_t t = way == 0 ? i : steps.size() - 2 - i;
        j.advance(way, &j.packed(steps[t], 0), steps[t + 1] - steps[t]);
      }
      for (std::size_t rank = 0; rank < count; ++rank)
        std::copy_n(&j.state(rank, 0), hidden, &j.finals(order[rank], way, 0));
    }
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
