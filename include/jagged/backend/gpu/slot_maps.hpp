// Slot maps give the destination and source address of each slot in a tile, for the kernels that move rows.
#pragma once

#include <jagged/backend/gpu/expand.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

struct transit {
  index_t to;
  index_t from;
  index_t sequence;
  bool fills;
};

/// The slots of a layout, in the order in which they lie in memory.
template <class Map>
struct layout_slots {
  using shared = tile_records;

  move_job job;
  Map map;

  JAGGED_DETAIL_DEVICE index_t slots() const { return job.to.padded() ? job.to.slots : job.to.offsets[job.to.count]; }

  /// Moves on to slots [begin, end), as `expand_tile` does.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void enter(const Thread& thread, shared& owners, index_t begin, index_t end,
                                  bool follows) const {
    const token_rows& to = job.to;
    const segment_bounds bounds{to.ranked() ? to.steps() : to.offsets, to.ranked() ? to.max_length : to.count,
                                to.width};
    expand_tile(thread, owners, bounds, begin, end, follows);
  }

  JAGGED_DETAIL_DEVICE transit find(const shared& owners, index_t begin, int i) const {
    const token_rows& to = job.to;
    const index_t slot = begin + i;
    index_t b = owners[i];
    index_t t = 0;
    address_t address = 0;
    if (to.padded()) {
      const index_t cell = slot - b * to.width;
      address = to.base + b * to.sequence_stride + cell * to.token_stride;
      t = cell - to.lead(to.length(b));
    } else if (to.ranked()) {
      t = b;
      b = to.sorted[slot - to.steps()[t]];
      address = to.base + slot * to.token_stride;
    } else {
      t = slot - to.offsets[b];
      address = to.address(b, t);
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
  JAGGED_DETAIL_DEVICE void enter(const Thread& /*thread*/, shared& /*memory*/, index_t /*begin*/, index_t /*end*/,
                                  bool /*follows*/) const {}

  JAGGED_DETAIL_DEVICE transit find(const shared& /*memory*/, index_t begin, int i) const {
    const index_t row = index(begin + i);
    return {job.to.base + (begin + i) * job.to.token_stride, job.from.base + row * job.from.token_stride, 0,
            row == none};
  }
};

}  // namespace jagged::detail
