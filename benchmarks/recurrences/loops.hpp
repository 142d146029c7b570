// The loops that a user would write for recurrences and windows over catted rows of floats.
#pragma once

#include <cstdint>

namespace recurrences {

struct work {
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t columns;
  const float* x;
  float* out;
  const float* factors;  // gates or taps
  std::int64_t window;   // of taps or tokens
  float* state;          // for each sequence if there is one token each, and else a row to work in
};

void gate_each(const work& w);
void gate_tokens(const work& w);
void gate_columns(const work& w);
void discount(const work& w);
void convolve(const work& w);
void rolling_mean(const work& w);
void gate_step(const work& w);
void convolve_step(const work& w);

}  // namespace recurrences
