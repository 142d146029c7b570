// Built with -O3 -march=native. Widths up to 4, and 4 taps, are fixed at compile time.
#include "loops.hpp"

#include <algorithm>
#include <type_traits>

namespace recurrences {
namespace {

using i64 = std::int64_t;

template <class Use>
void with_fixed(i64 n, const Use& use) {
  switch (n) {
    case 1: return use(std::integral_constant<i64, 1>{});
    case 2: return use(std::integral_constant<i64, 2>{});
    case 3: return use(std::integral_constant<i64, 3>{});
    case 4: return use(std::integral_constant<i64, 4>{});
    default: return use(n);
  }
}

/// Calls `body(x, out, h, first token, tokens, columns)` for each sequence. A fixed width has its row h in registers.
template <class Body>
void each_sequence(const work& w, const Body& body) {
  with_fixed(w.columns, [&](auto columns) {
    for (i64 b = 0; b < w.count; ++b) {
      float own[4];
      const i64 first = w.offsets[b];
      body(w.x + first * columns, w.out + first * columns, std::is_class_v<decltype(columns)> ? own : w.state, first,
           w.offsets[b + 1] - first, columns);
    }
  });
}

template <bool Backward, class Gate>
void scan(const work& w, const Gate& gate) {
  each_sequence(
      w, [&](const float* __restrict x, float* __restrict out, float* __restrict h, i64 first, i64 n, auto columns) {
        for (i64 c = 0; c < columns; ++c) h[c] = 0;
        for (i64 s = 0; s < n; ++s) {
          const i64 t = Backward ? n - 1 - s : s;
          for (i64 c = 0; c < columns; ++c)
            out[t * columns + c] = h[c] = gate(first + t, c, columns) * h[c] + x[t * columns + c];
        }
      });
}

void step(const float* __restrict x, float* __restrict out, const float* __restrict taps, float* __restrict oldest,
          float* __restrict older, float* __restrict old, i64 columns) {
  for (i64 c = 0; c < columns; ++c) {
    out[c] = taps[c] * oldest[c] + taps[columns + c] * older[c] + taps[2 * columns + c] * old[c] +
             taps[3 * columns + c] * x[c];
    oldest[c] = older[c], older[c] = old[c], old[c] = x[c];
  }
}

}  // namespace

void gate_each(const work& w) {
  scan<false>(w, [g = w.factors](i64 t, i64 c, i64 columns) { return g[t * columns + c]; });
}
void gate_tokens(const work& w) {
  scan<false>(w, [g = w.factors](i64 t, i64, i64) { return g[t]; });
}
void gate_columns(const work& w) {
  scan<false>(w, [g = w.factors](i64, i64 c, i64) { return g[c]; });
}
void discount(const work& w) {
  scan<true>(w, [g = w.factors[0]](i64, i64, i64) { return g; });
}

void convolve(const work& w) {
  const float* const __restrict taps = w.factors;
  each_sequence(w, [&](const float* __restrict x, float* __restrict out, float*, i64, i64 n, auto columns) {
    const i64 count = w.window, whole = count == 4 ? 3 : n;
    for (i64 t = 0; t < std::min(whole, n); ++t) {
      for (i64 c = 0; c < columns; ++c) out[t * columns + c] = 0;
      for (i64 k = std::max<i64>(count - 1 - t, 0); k < count; ++k) {
        for (i64 c = 0; c < columns; ++c)
          out[t * columns + c] += taps[k * columns + c] * x[(t + k - count + 1) * columns + c];
      }
    }
    for (i64 t = whole; t < n; ++t) {
      for (i64 c = 0; c < columns; ++c) {
        float total = 0;
        for (i64 k = 0; k < 4; ++k) total += taps[k * columns + c] * x[(t + k - 3) * columns + c];
        out[t * columns + c] = total;
      }
    }
  });
}

/// Adds the token that enters and subtracts the one that leaves, so its errors and NaNs never go.
void rolling_mean(const work& w) {
  each_sequence(w,
                [&](const float* __restrict x, float* __restrict out, float* __restrict h, i64, i64 n, auto columns) {
                  const i64 window = w.window;
                  for (i64 c = 0; c < columns; ++c) h[c] = 0;
                  for (i64 t = 0; t < std::min(window, n); ++t) {
                    for (i64 c = 0; c < columns; ++c)
                      out[t * columns + c] = (h[c] += x[t * columns + c]) / static_cast<float>(t + 1);
                  }
                  for (i64 t = window; t < n; ++t) {
                    for (i64 c = 0; c < columns; ++c)
                      out[t * columns + c] =
                          (h[c] += x[t * columns + c] - x[(t - window) * columns + c]) / static_cast<float>(window);
                  }
                });
}

void gate_step(const work& w) {
  for (i64 i = 0, size = w.count * w.columns; i < size; ++i) w.out[i] = w.state[i] = w.factors[i] * w.state[i] + w.x[i];
}

/// With 4 taps.
void convolve_step(const work& w) {
  const float* const __restrict taps = w.factors;
  each_sequence(w, [&](const float* __restrict x, float* __restrict out, float*, i64 b, i64, auto columns) {
    float* const __restrict h = w.state + 3 * b * columns;
    step(x, out, taps, h, h + columns, h + 2 * columns, columns);
  });
}

}  // namespace recurrences
