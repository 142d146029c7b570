// A BERT or MPNet encoder with no padding, on one thread. Eigen does the math of each row, and jagged all that must
// know where the sequences end. It reads the folder that export.py writes.
#include <chrono>
#include <jagged/attention.hpp>
#include <map>
#include <unsupported/Eigen/SpecialFunctions>

#include "../models/arrays.hpp"

namespace {

using namespace models;

class encoder {
 public:
  explicit encoder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Milliseconds in each stage of the last call.
  std::map<std::string, double> times;

  matrix operator()(const std::vector<index_t>& lengths, const std::vector<index_t>& tokens) {
    times.clear();
    last_ = std::chrono::steady_clock::now();
    const auto cat = jagged::catted_from_lengths(dev_, lengths);
    matrix x(cat.total(), width_), y = matrix(x.rows(), width_), mixed = matrix(x.rows(), width_);
    jagged::gather(dev_, rows_of(array("embeddings.word_embeddings.weight", width_)), tokens, rows_of(x));
    jagged::gather(dev_, rows_of(array("embeddings.position_embeddings.weight", width_)), jagged::positions(dev_, cat),
                   rows_of(y));
    end_of("layout and lookups (jagged)");
    x.rowwise() += array("embeddings.token_type_embeddings.weight", width_).row(0);
    add_and_normalize("embeddings", y, x);

    const auto by_head = [&](matrix& m) { return cat.over(jagged::view(m.data(), m.rows(), heads_, width_ / heads_)); };
    jagged::attention_options options;
    if (!distance_bias_.empty())
      options.distance_bias =
          jagged::view(distance_bias_.data(), heads_, static_cast<index_t>(distance_bias_.size()) / heads_);
    matrix q, k, v, hidden;
    for (index_t layer = 0; layer < sizes_.at(0); ++layer) {
      const std::string at = "encoder.layer." + std::to_string(layer) + ".";
      linear(at + "attention.self.query", x, q);
      linear(at + "attention.self.key", x, k);
      linear(at + "attention.self.value", x, v);
      jagged::attention(dev_, by_head(q), by_head(k), by_head(v), by_head(mixed), options);
      end_of("attention (jagged)");
      linear(at + "attention.output.dense", mixed, y);
      add_and_normalize(at + "attention.output", y, x);
      linear(at + "intermediate.dense", x, hidden);
      hidden = 0.5F * hidden.array() * (1 + (hidden.array() * std::sqrt(0.5F)).erf());
      end_of("norms and activations (Eigen)");
      linear(at + "output.dense", hidden, y);
      add_and_normalize(at + "output", y, x);
    }
    matrix pooled(cat.count(), width_);
    jagged::reduce(dev_, cat.over(rows_of(x)), rows_of(pooled), jagged::mean{});
    end_of("pooling (jagged)");
    pooled.rowwise().normalize();
    return pooled;
  }

  /// A file of floats, as rows of this size. It is read once.
  const matrix& array(const std::string& name, index_t columns) {
    matrix& kept = arrays_[name];
    if (kept.size() == 0) kept = read_rows(folder_ / name, columns);
    return kept;
  }

 private:
  void linear(const std::string& name, const matrix& in, matrix& out) {
    const matrix& weight = array(name + ".weight", in.cols());
    out.noalias() = in * weight.transpose();
    out.rowwise() += array(name + ".bias", weight.rows()).row(0);
    end_of("linear layers (Eigen)");
  }

  void add_and_normalize(const std::string& name, const matrix& change, matrix& x) {
    const auto gain = array(name + ".LayerNorm.weight", width_).row(0).array();
    const auto bias = array(name + ".LayerNorm.bias", width_).row(0).array();
    for (index_t i = 0; i < x.rows(); ++i) {
      auto row = x.row(i).array();
      row += change.row(i).array();
      row -= row.mean();
      row = row * (1 / std::sqrt(row.square().mean() + epsilon_)) * gain + bias;
    }
    end_of("norms and activations (Eigen)");
  }

  void end_of(const char* stage) {
    const auto now = std::chrono::steady_clock::now();
    times[stage] += std::chrono::duration<double, std::milli>(now - std::exchange(last_, now)).count();
  }

  jagged::cpu dev_;
  std::filesystem::path folder_;
  std::vector<index_t> sizes_ = read<index_t>(folder_ / "sizes");
  index_t heads_ = sizes_.at(1), width_ = sizes_.at(2);
  float epsilon_ = read<float>(folder_ / "epsilon").at(0);
  std::vector<float> distance_bias_ = read<float>(folder_ / "distance_bias");  // empty for BERT
  std::map<std::string, matrix> arrays_;
  std::chrono::steady_clock::time_point last_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: embeddings_program FOLDER");
  const std::filesystem::path folder = argv[1];
  const auto lengths = read<index_t>(folder / "tokens.lengths"), tokens = read<index_t>(folder / "tokens");
  encoder encode(folder);
  encode(lengths, tokens);  // reads the weights
  const matrix embeddings = encode(lengths, tokens);
  const matrix& reference = encode.array("reference", embeddings.cols());
  if (reference.rows() != embeddings.rows()) throw std::runtime_error("the reference is of other sentences");
  const float difference = (embeddings - reference).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  std::printf("%zu sentences, %zu tokens\n", lengths.size(), tokens.size());
  for (const auto& [stage, time] : encode.times) std::printf("%9.2f ms  %s\n", time, stage.c_str());
  const bool agrees = difference <= 1e-5F;
  std::printf("The largest difference from PyTorch is %.1e, which is %s 1e-5.\n", static_cast<double>(difference),
              agrees ? "within" : "NOT within");
  return agrees ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
