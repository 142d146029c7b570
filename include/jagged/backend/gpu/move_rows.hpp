// Launch planning for the primitives that move rows on a GPU. Each is one launch.
#pragma once

#include <cstring>

#include <jagged/backend/gpu/checked_move.hpp>
#include <jagged/backend/gpu/stretch_kernel.hpp>
#include <jagged/backend/gpu/transpose.hpp>

namespace jagged::detail {

/// The widest access, up to 16 bytes, to which every address of the job is aligned.
inline index_t widest_word(const move_job& job) {
  index_t bits = size_of<word16> | job.row.bytes;
  if (size_of<word16> % job.fill_bytes != 0 || (job.row.axes > 0 && (job.to.own_ndim | job.from.own_ndim) != 0))
    bits |= job.fill_bytes;
  for (const token_rows* side : {&job.to, &job.from}) {
    bits |= side->base | side->token_stride | side->sequence_stride | side->own_bits;
    for (int axis = 0; axis < job.row.axes; ++axis) bits |= side->inner[axis];
  }
  return bits & -bits;
}

/// An element whose size does not divide 16 is uploaded to scratch memory.
template <class Runtime>
device_fill fill_for(const gpu<Runtime>& dev, const move_job& job, scratch<char>& uploaded) {
  device_fill fill{{}, nullptr, job.fill_bytes};
  if (size_of<word16> % job.fill_bytes == 0) {
    for (index_t at = 0; at < size_of<word16>; at += job.fill_bytes) {
      std::memcpy(reinterpret_cast<char*>(&fill.small) + at, job.fill, to_size(job.fill_bytes));
    }
  } else {
    uploaded = scratch<char>(dev, job.fill_bytes);
    transfer(dev, uploaded.data(), job.fill, job.fill_bytes);
    fill.large = uploaded.data();
  }
  return fill;
}

inline bool is_single_word(const move_job& job) {
  return job.row.pieces == 1 && job.row.bytes <= 8 && job.row.bytes == widest_word(job);
}

template <payload What, class SlotMap, class Launch>
void move_along(const SlotMap& slot_map, const device_fill& fill, const Launch& run) {
  const move_job& job = slot_map.job;
  const index_t slots = job.to.slots;
  if constexpr (What == payload::rows) {
    if (!is_single_word(job)) {
      const index_t word = widest_word(job);
      const index_t words = job.row.bytes / word * job.row.pieces;
      const index_t parts = divide_up(words, tile_words);
      const index_t rows = clamp(tile_words / words, 1, tile_rows);
      return run(divide_up(slots, rows) * parts,
                 wide_kernel<SlotMap>{slot_map, fill, word, job.row.bytes / word, words, parts, rows});
    }
  }
  run(divide_up(slots, tile_slots), narrow_kernel<What, SlotMap>{slot_map, fill});
}

template <payload What, move_set Set = move_set::general, class Runtime, class Map>
void move_rows(const gpu<Runtime>& dev, const move_job& job, const Map& map, const owed_checks& owed = {}) {
  const auto run = after_checks(dev, job, map, owed);
  if (moves_nothing(job)) return;
  scratch<char> uploaded;
  const device_fill fill = fill_for(dev, job, uploaded);
  [[maybe_unused]] const index_t tiles = divide_up(job.to.slots, tile_slots);
  if constexpr (moves_in_stretches<Map>) {
    if (moves_evenly(job) && (What == payload::numbers || is_single_word(job)))
      return run(tiles, stretch_kernel<What, Map>{job, map, fill.small.low});
  }
  if constexpr (What == payload::rows && Set == move_set::general && map_traits<Map>::has_segments) {
    const bool one_packed = (job.to.ranked() && job.from.strided()) || (job.from.ranked() && job.to.strided());
    const bool plain = !job.to.padded() && !job.fit.uneven && job.to.own_ndim == 0 && job.from.own_ndim == 0;
    if (one_packed && plain && is_single_word(job)) return run(tiles, transpose_kernel<Map>{job, map});
  }
  move_along<What>(layout_slots<Map>{job, map}, fill, run);
}

template <class Runtime, class Index>
void gather_rows(const gpu<Runtime>& dev, const move_job& job, const Index& index) {
  if (job.to.slots == 0 || job.row.bytes * job.row.pieces == 0) return;
  scratch<char> uploaded;
  move_along<payload::rows>(index_slots<Index>{job, index}, fill_for(dev, job, uploaded),
                            [&](index_t blocks, const auto& kernel) { launch(dev, blocks, kernel); });
}

/// Sorts the items at once, and then copies each group to its block.
template <class Device, class Key, class Index>
class key_groups<Device, Key, Index, memory::device> {
 public:
  key_groups(const Device& dev, index_t n, const Key& key, index_t groups, index_t* starts)
      : dev_(dev), starts_(starts), order_(dev, n) {
    group_by_key(dev, n, key, groups, write_at<Index>{order_.data(), 1}, writer(starts));
  }

  void list(index_t kept, const index_t* offsets, write_at<Index> out, index_t room) const {
    const auto blocks = [&](const index_t* running, const Index* data, index_t stride) {
      return abutting_rows(kept, running, room, address_of(data), stride * size_of<Index>);
    };
    const Index fill = none;
    const length_fit shorter{true, false};
    move_rows<payload::rows>(dev_,
                             move_job{blocks(offsets, out.data, out.stride), blocks(starts_, order_.data(), 1),
                                      number_row(size_of<Index>), &fill, size_of<Index>, shorter},
                             identity{});
  }

 private:
  const Device& dev_;
  const index_t* starts_;
  scratch<Index> order_;
};

}  // namespace jagged::detail
