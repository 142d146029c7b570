// Checks a timed result at a few tokens, against values that the host works out by itself.
#pragma once

#include <cmath>
#include <jagged/jagged.hpp>

#include "../workloads.hpp"

namespace bench {

/// Element i of every input: a multiple of 1/256 in [-4, 4), which fp16 holds exactly.
JAGGED_HOST_DEVICE inline float input_at(i64 i) {
  return static_cast<float>((static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U) >> 53) / 256 - 4;
}

template <class T>
struct write_input {
  T* data;
  float scale = 1;

  JAGGED_HOST_DEVICE void operator()(i64 i) const { data[i] = static_cast<T>(scale * input_at(i)); }
};

JAGGED_HOST_DEVICE inline i64 hash_below(i64 i, i64 limit) {
  return static_cast<i64>((static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U) >> 20) % limit;
}

template <class T>
struct write_hash {
  T* data;
  i64 limit;

  JAGGED_HOST_DEVICE void operator()(i64 i) const { data[i] = static_cast<T>(hash_below(i, limit)); }
};

/// One element of token t of sequence b, which has n.
struct sample {
  i64 b;
  i64 t;
  i64 n;
  i64 start;
  i64 packed_row;
  i64 columns;
  i64 column;

  i64 row() const { return start + t; }
  i64 element(i64 of_row) const { return of_row * columns + column; }
  double input(i64 of_row) const { return input_at(element(of_row)); }

  /// Folds the first `tokens` inputs of the sequence.
  template <class F>
  double fold(i64 tokens, double result, const F& f) const {
    for (i64 u = 0; u < tokens; ++u) result = f(result, input(start + u));
    return result;
  }
};

/// Five tokens from the first to the last.
inline std::vector<sample> samples_of(const workload& w, i64 columns) {
  std::vector<sample> all;
  const i64 last = w.total() - 1;
  for (i64 k = 0, b = 0, start = 0; k < 5; ++k) {
    const i64 row = last * k / 4;
    while (start + w.lengths[b] <= row) start += w.lengths[b++];
    const i64 n = w.lengths[b];
    i64 packed_row = 0;
    for (i64 other = 0; other < w.count(); ++other) {
      const i64 length = w.lengths[other];
      packed_row += std::min(length, row - start) + (length > n || (length == n && other < b));
    }
    all.push_back({b, row - start, n, start, packed_row, columns, (columns - 1) * k / 4});
  }
  return all;
}

/// An element of an output, and what it must hold.
struct expected {
  i64 element;
  double value;
  double tolerance = 0;
};

template <class Device, class Out, class Expect>
void verify(const Device& dev, const std::string& name, const std::vector<sample>& samples, const Out& out,
            const Expect& expect) {
  const auto flat = jagged::reshape(out.view(), {-1});
  for (const sample& s : samples) {
    const expected want = expect(s);
    const auto got =
        static_cast<double>(jagged::to_host(dev, jagged::slice(flat, 0, want.element, want.element + 1))[0]);
    if (std::abs(got - want.value) <= want.tolerance) continue;
    throw std::runtime_error("error: " + name + " gives " + std::to_string(got) + " for " + std::to_string(want.value) +
                             " in sequence " + std::to_string(s.b));
  }
}

}  // namespace bench
