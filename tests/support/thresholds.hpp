// Batches whose sizes lie at, just under and just over those at which the CPU changes its ways.
#pragma once

#include "random_batches.hpp"

/// Slow crossings are sampled unless JAGGED_TEST_WHOLE is set in the environment.
inline bool runs_whole() { return std::getenv("JAGGED_TEST_WHOLE") != nullptr; }

/// Lengths, and the 4-byte elements in a row.
struct batch_shape {
  ints lengths;
  i64 width;
};

/// `total` tokens in `count` sequences of assorted lengths.
inline ints spread(dice& roll, i64 total, i64 count) {
  ints cuts{0, total};
  while (len(cuts) <= count) cuts.push_back(roll(total + 1));
  std::sort(cuts.begin(), cuts.end());
  std::adjacent_difference(cuts.begin(), cuts.end(), cuts.begin());
  return model::sliced(cuts, 1, INT64_MAX);
}

inline std::vector<batch_shape> shapes_around_thresholds(dice& roll) {
  namespace tuning = jagged::detail::tuning;
  std::vector<batch_shape> shapes;
  for (const i64 off : {-1, 0, 1}) {
    for (const i64 row_bytes :
         {i64{16}, tuning::narrow_row_bytes, tuning::unrepeated_row_bytes, tuning::streamed_row_bytes,
          tuning::least_streamed_row_bytes, tuning::prefetch_bytes, tuning::least_streamed_bytes})
      shapes.push_back({spread(roll, 20, 7), row_bytes / 4 + off});
    for (const i64 width : {1, 17}) {
      for (const i64 count : {tuning::least_tile_sequences, tuning::tile_sequences, tuning::listed_sequences})
        shapes.push_back({spread(roll, 3 * count, count + off), width});
      for (const i64 longest :
           {tuning::least_transposed_steps, tuning::tile_slots, tuning::chunk_rows, tuning::tabled_steps})
        shapes.push_back({{roll(longest), longest + off, 0, roll(longest)}, width});
      for (const i64 bytes : {tuning::tiny_bytes, tuning::filled_bytes, tuning::small_bytes})
        shapes.push_back({spread(roll, bytes / (4 * width) + off, 1 + roll(40)), width});
    }
  }
  return shapes;
}
