// Neighbouring ranks of a packed layout, with what their tiles need gathered into small arrays.
#pragma once

#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

struct rank_group {
  static constexpr index_t capacity = 256;
  static constexpr index_t overhang = 16;  // the most ranks in a vector

  index_t first_rank;
  index_t alive;                         // how many are longer than the step last asked about
  index_t lengths[capacity];             // in the destination; they never increase
  index_t source_lengths[capacity];      // only if the map changes lengths
  index_t origins[capacity + overhang];  // on the side that is not walked by rank
  index_t narrow_from;
  std::int32_t narrow_lengths[capacity + overhang];

  /// Steps must not decrease from call to call.
  index_t alive_at(index_t t) {
    while (alive > 0 && lengths[alive - 1] <= t) --alive;
    return alive;
  }

  /// Prepares 32-bit lengths, within steps [low, high), for vector comparisons.
  void narrow(index_t low, index_t high) {
    narrow_from = low;
    const index_t count = alive;
    for (index_t j = 0; j < count; ++j) narrow_lengths[j] = static_cast<std::int32_t>(min(lengths[j], high) - low);
    for (index_t j = count; j < count + overhang; ++j) {
      narrow_lengths[j] = 0;
      origins[j] = origins[0];
    }
  }
};

/// For each of a few steps, the address of the group's first row and how many of the group are alive.
struct step_block {
  index_t rows[rank_group::overhang];
  std::int32_t alive[rank_group::overhang];
};

}  // namespace jagged::detail
