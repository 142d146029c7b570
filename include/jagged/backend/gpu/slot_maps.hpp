// Slot maps give the destination and source address of each slot in a tile, for the kernels that move rows.
#pragma once

#include <jagged/backend/gpu/expand.hpp>
#include <jagged/layout/addressing.hpp>

namespace jagged::detail {

struct transit {
  index_t to;
  index_t from;
  index_t sequence;
  bool fills;
};

/// Where a block is among the slots.
struct tile_cursor {
  index_t begin = 0;
  index_t segment = none;  // of the slot before the tile; for padding, of its first slot
};

/// The slots of a layout, in the order in which they lie in memory.
template <class Map>
struct layout_slots {
  using shared = tile_owners;

  move_job job;
  Map map;

  JAGGED_DETAIL_DEVICE index_t slots() const { return job.to.padded() ? job.to.slots : job.to.offsets[job.to.count]; }

  /// Moves on to slots [begin, end), which follow the last tile's. Called by the whole block.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void enter(const Thread& thread, shared& owners, tile_cursor& at, index_t begin,
                                  index_t end) const {
    const addressing& to = job.to;
    at.begin = begin;
    if (to.padded()) {
      at.segment = begin / to.width;
      return;
    }
    const index_t* offsets = to.ranked() ? to.step_offsets : to.offsets;
    const index_t count = to.ranked() ? to.max_length : to.count;
    expand_tile(thread, owners, offsets, count, at.segment == none ? segment_of(offsets, count, begin) : at.segment,
                begin, end);
    at.segment = owners[static_cast<int>(end - begin - 1)];
  }

  JAGGED_DETAIL_DEVICE transit find(shared& owners, const tile_cursor& at, int i) const {
    const addressing& to = job.to;
    index_t b = 0;
    index_t t = 0;
    index_t address = 0;
    if (to.padded()) {
      const index_t cell = at.begin - at.segment * to.width + i;  // below width + tile_slots, so division is cheap
      const index_t rows =
          to.width >= tile_slots ? cell >= to.width : static_cast<int>(cell) / static_cast<int>(to.width);
      b = at.segment + rows;
      address = to.base + b * to.sequence_stride + (cell - rows * to.width) * to.token_stride;
      t = cell - rows * to.width - to.lead(to.length(b));
    } else if (to.ranked()) {
      t = owners[i];
      b = to.sorted[at.begin + i - to.step_offsets[t]];
      address = to.base + (at.begin + i) * to.token_stride;
    } else {
      b = owners[i];
      t = at.begin + i - to.offsets[b];
      address = to.abutting ? to.origin(0) + (at.begin + i) * to.token_stride : to.address(b, t);
    }
    const index_t source = source_token(job, map, b, t);
    return {address, source == none ? 0 : job.from.address(b, source), b, source == none};
  }
};

/// The rows of a gather.
template <class Index>
struct index_slots {
  using shared = no_shared;

  move_job job;
  Index index;

  JAGGED_DETAIL_DEVICE index_t slots() const { return job.to.slots; }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void enter(const Thread& /*thread*/, shared& /*memory*/, tile_cursor& at, index_t begin,
                                  index_t /*end*/) const {
    at.begin = begin;
  }

  JAGGED_DETAIL_DEVICE transit find(shared& /*memory*/, const tile_cursor& at, int i) const {
    const index_t row = index(at.begin + i);
    return {job.to.base + (at.begin + i) * job.to.token_stride, job.from.base + row * job.from.token_stride, 0,
            row == none};
  }
};

}  // namespace jagged::detail
