// Copies of small batches whose rows are contiguous. They take a few numbers rather than a job.
#pragma once

#include <jagged/backend/cpu/index/checks.hpp>
#include <jagged/backend/cpu/move/strided.hpp>

namespace jagged::detail {

/// Sequences of adjacent rows.
struct small_side {
  origins origin;
  const index_t* offsets;  // null for one row each

  JAGGED_DETAIL_INLINE index_t rows_before(index_t b) const { return offsets != nullptr ? offsets[b] : b; }
};

/// Sequence b of `to` becomes sequence b of each part in turn, after `cells` is filled with the pattern.
struct small_copy {
  origins to;
  const small_side* parts;
  index_t part_count;
  index_t count;
  index_t row_bytes;
  address_t cells;
  index_t cell_bytes;
  bytes16 pattern;
};

/// Copies the one row of each of sequences [begin, end) to its entry of `next`, and moves that on.
JAGGED_DETAIL_NOINLINE inline void append_rows(const origins from, index_t begin, index_t end, index_t bytes,
                                               address_t* next) {
  with_narrow_copier(bytes, [=](auto copy) {
    for (index_t i = 0; i < end - begin; ++i) copy(std::exchange(next[i], next[i] + copy.size()), from(begin + i));
  });
}

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/small_moves.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

inline void copy_small(const cpu& dev, const small_copy& c) {
  JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, copy_small(c));
}

/// As `copy_small`, for a batch of any size without padding. Returns false if the lengths do not add up.
inline bool concat_sides(const cpu& dev, const small_side& to, index_t count, index_t row_bytes,
                         const small_side* parts, index_t part_count) {
  const isa vectors = settings_of(dev).vectors;
  if (!JAGGED_DETAIL_DISPATCH(vectors, lengths_add_up(to.offsets, count, parts, part_count))) return false;
  share_sequences(dev, count, to.offsets, 2 * row_bytes, [&](index_t begin, index_t end, index_t low, index_t) {
    if (low == 0) JAGGED_DETAIL_DISPATCH(vectors, concat_blocks(to, begin, end, row_bytes, parts, part_count));
  });
  return true;
}

/// Gathers `count` narrow rows from a table of `rows`, if all the indices are in it. Returns whether it did.
template <class Index>
bool gather_small(const cpu& dev, address_t to, address_t from, index_t rows, const Index* indices, index_t count,
                  index_t bytes) {
  const bool valid = surely_within(dev, read_at<Index>{indices, 1}, 0, count, 0, rows);
  if (valid) gather_listed<Index>(to, from, bytes, address_of(indices), size_of<Index>, bytes, count);
  return valid;
}

}  // namespace jagged::detail
