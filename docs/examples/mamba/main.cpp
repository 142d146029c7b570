// Prefills three sequences through a Mamba mixer in chunks, and decodes their last tokens one by one. Given a folder
// from export_mixer.py, the results must be transformers'. Without one, they must be those of each whole sequence
// alone.
#include <iostream>

#include "mixer.hpp"

namespace {

using mamba::index_t;
using mamba::matrix;

constexpr index_t width = 24, channels = 48, size = 16, taps = 4, rank = 2, chunk = 7, decoded = 5;

matrix in_chunks(const mamba::weights& w, const jagged::catted<>& all, const matrix& hidden) {
  const jagged::cpu dev;
  mamba::mixer mixer(w, 4);
  matrix out(hidden.rows(), width);
  std::vector<index_t> begins(3), ends(3);
  for (index_t done = 0; done < all.total(); begins = ends) {
    for (std::size_t b = 0; b < ends.size(); ++b) {
      const index_t n = all.length(static_cast<index_t>(b));
      ends[b] = begins[b] < n - decoded ? std::min(begins[b] + chunk, n - decoded) : std::min(begins[b] + 1, n);
    }
    const auto parts = jagged::slice_sequences(dev, all, begins, ends);
    const auto fresh = jagged::to_catted(dev, parts.over(models::rows_of(hidden)));
    const matrix y = mixer(fresh.layout(), matrix::Map(fresh.values().data(), parts.total(), width), {2, 0, 3});
    jagged::copy(dev, fresh.layout().over(models::rows_of(y)), parts.over(models::rows_of(out)));
    done += parts.total();
  }
  return out;
}

matrix each_alone(const mamba::weights& w, const jagged::catted<>& all, const matrix& hidden) {
  matrix out(hidden.rows(), width);
  for (index_t b = 0; b < all.count(); ++b) {
    const index_t first = all.offsets()[b], n = all.length(b);
    out.middleRows(first, n) = mamba::mixer(w, 1)(jagged::catted_from_lengths(jagged::cpu{}, {n}),
                                                  hidden.middleRows(first, n), {jagged::none});
  }
  return out;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto array = [&](const char* name, index_t rows, index_t columns) -> matrix {
    if (argc > 1) return models::read_rows(std::filesystem::path(argv[1]) / name, columns);
    return matrix::Random(rows, columns) / 2;
  };
  const mamba::weights w{array("in_proj.weight", 2 * channels, width),
                         array("conv1d.weight", channels, taps),
                         array("conv1d.bias", 1, channels),
                         array("x_proj.weight", rank + 2 * size, channels),
                         array("dt_proj.weight", channels, rank),
                         array("dt_proj.bias", 1, channels),
                         array("A_log", channels, size),
                         array("D", 1, channels),
                         array("out_proj.weight", width, channels)};
  const auto all = jagged::catted_from_lengths(jagged::cpu{}, {40, 2, 17});
  const matrix hidden = array("hidden", all.total(), width);
  const matrix want = argc > 1 ? array("expected", all.total(), width) : each_alone(w, all, hidden);
  const float error = (in_chunks(w, all, hidden) - want).norm() / want.norm();
  std::cout << "relative difference from " << (argc > 1 ? "transformers: " : "whole sequences: ") << error << '\n';
  return error < 1e-5F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
