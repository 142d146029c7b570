// A Mamba block's mixer over packed sequences, each of which keeps its two states in a slot between calls.
#pragma once

#include "../models/arrays.hpp"

namespace mamba {

using jagged::index_t;
using models::matrix;
using models::rows_of;

/// In the shapes of transformers' MambaMixer, with C channels and a state of N for each. Vectors are one row.
struct weights {
  matrix in_proj, conv, conv_bias, x_proj, dt_proj, dt_bias, a_log, d, out_proj;
};

class mixer {
 public:
  mixer(const weights& given, index_t slots)
      : w_(given),
        channels_(w_.a_log.rows()),
        size_(w_.a_log.cols()),
        taps_(w_.conv.transpose()),
        histories_(matrix::Zero(slots * (taps_.rows() - 1), channels_)),
        states_(matrix::Zero(slots, channels_ * size_)) {}

  /// `hidden` has any number of further tokens of each sequence, as `fresh` lays them out.
  matrix operator()(const jagged::catted<>& fresh, const matrix& hidden, const std::vector<index_t>& slots) {
    const matrix both = hidden * w_.in_proj.transpose();
    matrix u = both.leftCols(channels_);
    const auto histories = jagged::view(histories_.data(), states_.rows(), taps_.rows() - 1, channels_);
    jagged::convolve(dev_, fresh.over(rows_of(u)), rows_of(taps_), rows_of(u), jagged::carry(histories, slots));
    u = silu(u.rowwise() + w_.conv_bias.row(0));

    const matrix selected = u * w_.x_proj.transpose();  // the steps' factors, B and C
    const index_t rank = w_.dt_proj.cols();
    const matrix steps =
        ((selected.leftCols(rank) * w_.dt_proj.transpose()).rowwise() + w_.dt_bias.row(0)).array().exp().log1p();
    matrix gates(u.rows(), channels_ * size_), h(u.rows(), channels_ * size_);
    for (index_t t = 0; t < u.rows(); ++t) {
      of_token(gates, t) = (w_.a_log.array().exp().colwise() * -steps.row(t).transpose().array()).exp();
      of_token(h, t) = steps.row(t).cwiseProduct(u.row(t)).transpose() * selected.row(t).segment(rank, size_);
    }
    jagged::linear_scan(dev_, fresh.over(rows_of(h)), rows_of(gates), rows_of(h),
                        jagged::carry(rows_of(states_), slots));

    matrix y = u * w_.d.row(0).asDiagonal();
    for (index_t t = 0; t < u.rows(); ++t) y.row(t) += selected.row(t).tail(size_) * of_token(h, t).transpose();
    return y.cwiseProduct(silu(both.rightCols(channels_))) * w_.out_proj.transpose();
  }

 private:
  static matrix silu(const matrix& x) { return x.array() / (1 + (-x.array()).exp()); }
  Eigen::Map<matrix> of_token(matrix& all, index_t t) const { return {&all(t, 0), channels_, size_}; }

  jagged::cpu dev_;
  const weights& w_;
  index_t channels_, size_;
  matrix taps_, histories_, states_;
};

}  // namespace mamba
