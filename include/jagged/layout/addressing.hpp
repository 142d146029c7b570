// The arithmetic that back ends see: every layout is one formula from (sequence, token) to an address.
#pragma once

#include <jagged/core/config.hpp>

namespace jagged::detail {

/// Token t of sequence b is at `base + b * sequence_stride + starts[b] * start_stride + step(t) * token_stride`.
/// One type serves all layouts, so back ends are compiled once for each map rather than for each pair of layouts.
struct addressing {
  index_t count = 0;
  const index_t* offsets = nullptr;  // count + 1 running lengths, from 0
  const index_t* starts = nullptr;
  index_t base = 0;
  index_t sequence_stride = 0;
  index_t start_stride = 0;
  index_t token_stride = 0;
  index_t slots = 0;       // at least the number of tokens; for a padded layout, its cells
  index_t max_length = 0;  // at least the longest length
  bool abutting = false;   // catted: each sequence starts where the one before it ends

  index_t width = none;  // padded: cells in a sequence
  bool pads_front = false;

  const index_t* step_offsets = nullptr;    // packed: max_length + 1 running batch sizes
  const index_t* sorted = nullptr;          // packed: the sequence of each rank; null for a part of a packed layout
  const index_t* sorted_offsets = nullptr;  // packed: running lengths by rank
  const index_t* firsts = nullptr;          // a part of a packed layout: the step of each token 0, unless all are 0

  index_t inner[max_ndim] = {};          // the strides within a row
  const index_t* own_strides = nullptr;  // list: token and inner strides of each sequence, where they differ
  int own_ndim = 0;
  index_t own_bits = 0;  // list: its views' addresses and strides, or-ed together to show their alignment

  // Not defaulted: g++ would clear the whole with a string instruction that costs as much as a small copy.
  JAGGED_HOST_DEVICE addressing() {}  // NOLINT(modernize-use-equals-default)

  JAGGED_HOST_DEVICE bool padded() const { return width != none; }
  /// Whether tokens lie by time step, as in a packed layout or a part of one.
  JAGGED_HOST_DEVICE bool by_step() const { return step_offsets != nullptr; }
  /// Whether it is a whole packed layout, whose sequences can be visited by falling length.
  JAGGED_HOST_DEVICE bool ranked() const { return sorted != nullptr; }
  /// Whether a sequence may begin after step 0.
  JAGGED_HOST_DEVICE bool starts_late() const { return firsts != nullptr; }
  /// Whether it is a list whose views have different strides.
  JAGGED_HOST_DEVICE bool strides_vary() const { return own_strides != nullptr; }
  JAGGED_HOST_DEVICE index_t length(index_t b) const { return offsets[b + 1] - offsets[b]; }
  /// The cells before token 0 of a sequence of n tokens.
  JAGGED_HOST_DEVICE index_t lead(index_t n) const { return pads_front ? width - n : 0; }
  JAGGED_HOST_DEVICE index_t origin(index_t b) const { return base + b * sequence_stride + starts[b] * start_stride; }
  JAGGED_HOST_DEVICE index_t first(index_t b) const { return starts_late() ? firsts[b] : 0; }
  JAGGED_HOST_DEVICE index_t step(index_t t) const { return by_step() ? step_offsets[t] : t; }
  JAGGED_HOST_DEVICE index_t token_stride_of(index_t b) const {
    return strides_vary() ? own_strides[b * own_ndim] : token_stride;
  }
  JAGGED_HOST_DEVICE const index_t* inner_strides_of(index_t b) const {
    return strides_vary() ? own_strides + b * own_ndim + 1 : inner;
  }
  JAGGED_HOST_DEVICE index_t address(index_t b, index_t t) const {
    return origin(b) + (by_step() ? step_offsets[first(b) + t] : t) * token_stride_of(b);
  }
};

/// `addressing::origin` alone, which stays in registers through a loop that stores.
struct origins {
  const index_t* starts = nullptr;
  index_t base = 0;
  index_t sequence_stride = 0;
  index_t start_stride = 0;

  origins() = default;
  explicit origins(const addressing& a)
      : starts(a.starts), base(a.base), sequence_stride(a.sequence_stride), start_stride(a.start_stride) {}
  /// The same address for every sequence that has an entry in `any`.
  origins(const index_t* any, index_t address) : starts(any), base(address) {}
  index_t operator()(index_t b) const { return base + b * sequence_stride + starts[b] * start_stride; }
};

/// A row has `pieces` pieces of `bytes` contiguous bytes, arranged along its first `axes` axes.
struct row_shape {
  index_t bytes = 0;
  index_t pieces = 1;
  int axes = 0;
  index_t extents[max_ndim] = {};

  JAGGED_HOST_DEVICE row_shape() {}  // NOLINT(modernize-use-equals-default): as for `addressing`

  /// How far piece `piece` of a row with these strides lies from the row's address.
  JAGGED_HOST_DEVICE index_t offset(const index_t* strides, index_t piece) const {
    index_t total = 0;
    for (int axis = axes - 1; axis > 0; --axis) {
      total += piece % extents[axis] * strides[axis];
      piece /= extents[axis];
    }
    return axes > 0 ? total + piece * strides[0] : 0;
  }
  JAGGED_HOST_DEVICE index_t offset(const addressing& side, index_t b, index_t piece) const {
    return offset(side.inner_strides_of(b), piece);
  }
};

/// Addresses for `count` sequences, with at most `most_rows` tokens, that follow one another from `base`.
inline addressing abutting_rows(index_t count, const index_t* offsets, index_t most_rows, index_t base,
                                index_t stride) {
  addressing a;
  a.count = count;
  a.starts = a.offsets = offsets;
  a.base = base;
  a.start_stride = a.token_stride = stride;
  a.slots = a.max_length = most_rows;
  a.abutting = true;
  return a;
}

/// A row of one piece.
inline row_shape number_row(index_t bytes) {
  row_shape row;
  row.bytes = bytes;
  return row;
}

/// What a move writes: the bytes at each source address, or that address itself as an integer of `row.bytes` bytes.
enum class payload { rows, numbers };

/// How mapped lengths relate to the destination's.
struct length_fit {
  bool uneven = false;     // they may differ,
  bool keep_last = false;  // and are then lined up at their last tokens
};

/// The argument of `move_rows` and `gather_rows`. Every slot of `to` is written once, from a source or with the fill.
struct move_job {
  addressing to;
  addressing from;
  row_shape row;
  const void* fill;  // one element, in host memory
  index_t fill_bytes;
  length_fit fit;
};

/// Destination tokens [begin, end) of a sequence come from mapped tokens [begin + shift, end + shift).
struct placement {
  index_t begin;
  index_t end;
  index_t shift;
};

JAGGED_HOST_DEVICE inline placement place(bool keep_last, index_t room, index_t mapped) {
  const index_t kept = clamp(mapped, 0, room);
  return keep_last ? placement{room - kept, room, max(mapped, 0) - room} : placement{0, kept, 0};
}

/// The token of source sequence b that lands on token t of the destination, or `none`.
template <class Map>
JAGGED_HOST_DEVICE index_t source_token(const move_job& job, const Map& map, index_t b, index_t t) {
  const index_t n = job.from.length(b);
  const placement p = place(job.fit.keep_last, job.to.length(b), map.length(n));
  if (t < p.begin || t >= p.end) return none;
  const index_t source = map.source(t + p.shift, n);
  return outside(source, n) ? none : source;
}

}  // namespace jagged::detail
