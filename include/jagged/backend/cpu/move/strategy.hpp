// Chooses how the CPU moves a batch. Nothing else does.
#pragma once

#include <jagged/backend/cpu/move/rank_group.hpp>
#include <jagged/backend/cpu/move/segments.hpp>
#include <jagged/backend/cpu/partition.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

namespace jagged::detail {

/// The first that applies wins. What a strategy leaves, such as a thread's part of a sequence or the last few ranks of
/// a group, goes to the queue.
enum class move_strategy {
  one_block,       // both sides have their rows, or their picks, in the same order: a memcpy, or one gather
  memcpys,         // tokens are adjacent and in order on both sides, and sequences long: a memcpy for each
  vectors,         // tokens are adjacent on both sides: a few vectors for each sequence, with no branch on its length
  step_table,      // row numbers of a packed source: each sequence is the offsets of the steps, plus its rank
  repeats,         // a broadcast to adjacent tokens: the row is repeated through a vector
  by_sequence,     // a packed side, where the batch is tiny or goes to padding: a typed loop
  bands,           // both sides are packed in one order: ranks of one length are adjacent at each step
  repeated_steps,  // a broadcast to a packed layout: each step is a copy of the first
  number_steps,    // an index array in packed order: each step is the step before it, plus a number
  transposes,      // a packed side with rows of 4 or 8 bytes, if masked stores are cheap: square tiles in registers
  by_step,         // a packed side: a typed loop over a group of ranks, step after step
  tiles,           // any other transpose: the queue, in tiles that stay in the cache
  row_by_row,      // other narrow rows, as under a user's map or of a size that vectors cannot reverse: a typed loop
  queue,           // anything else
};

/// What the choice needs to know of a map.
struct map_facts {
  bool is_identity;
  bool keeps_length;
  int segments;    // 0 if it is not made of them
  index_t steady;  // see `steady_from`
};

template <class Map>
map_facts facts_of(const Map& map) {
  return {std::is_same_v<Map, identity>, map_traits<Map>::keeps_length, map_traits<Map>::most_segments,
          steady_from(map)};
}

struct move_plan {
  move_strategy strategy;
  visit_order visits;
  index_t tile_slots;        // for the queue. 0: each sequence in one go
  const token_rows* ranked;  // the packed side whose order is followed, if any
};

inline move_plan plan_move(const move_format& f, payload what, const map_facts& map) {
  const move_job& job = *f.job;
  const token_rows& to = job.to;
  const token_rows& from = job.from;
  move_plan plan{
      move_strategy::queue, {to.count, nullptr, to.padded() ? nullptr : to.offsets, to.width, 1}, 0, nullptr};
  const auto with = [&plan](move_strategy strategy) {
    plan.strategy = strategy;
    return plan;
  };
  if (to.strides_vary() || from.strides_vary()) return plan;

  const bool rows = what == payload::rows;
  const bool even = !job.fit.uneven;
  const bool same_ranks = even && detail::same_ranks(to, from);
  const auto in_turn_order = [](const token_rows& side) { return side.abutting || side.entries_abut; };
  if (map.is_identity && (same_ranks || (even && in_turn_order(to) && in_turn_order(from))))
    return with(move_strategy::one_block);

  // The strategies that take a sequence at a time have its padding filled first.
  const bool simple = job.row.pieces == 1 && !to.starts_late() && !from.starts_late();
  const bool in_turn =
      simple && f.stream != streaming::all && (!to.padded() || (f.to_stride == f.bytes && f.fill.repeats()));
  const bool in_order = rows && map.segments > 0 && f.direction > 0 && f.dense() && f.from_stride == f.bytes;
  const index_t long_bytes = to.padded() ? map.segments * tuning::padded_memcpy_bytes : tuning::memcpy_bytes;
  if (in_turn && even && in_order && to.offsets[to.count] * f.bytes / long_bytes >= to.count)
    return with(move_strategy::memcpys);
  if (in_turn && (even || to.padded()) && map.segments > 0 && f.from_stride >= 0 && f.suits_vectors(what))
    return with(move_strategy::vectors);
  const bool tabled = !rows && from.ranked() && from.max_length <= tuning::tabled_steps && !to.indexed() &&
                      f.to_stride == f.bytes && f.bytes >= 4;
  if (in_turn && even && map.segments > 0 && tabled) return with(move_strategy::step_table);
  const bool broadcasts = rows && map.is_identity && !from.indexed() && f.from_stride == 0 && from.start_stride == 0;
  if (in_turn && even && broadcasts && f.dense()) return with(move_strategy::repeats);

  const bool narrow = f.narrow();
  const token_rows* const packed = to.ranked() ? &to : from.ranked() && narrow ? &from : nullptr;
  if (packed != nullptr) {
    const token_rows& other = packed == &to ? from : to;
    const index_t busy = packed->max_length > 0 ? packed->steps()[1] : 0;
    const bool tiny = to.slots * f.bytes <= tuning::tiny_bytes && to.count <= tuning::tiny_bytes && !f.large;
    if (in_turn && even && narrow && map.is_identity && !other.indexed() && (tiny || to.padded()))
      return with(move_strategy::by_sequence);
    const bool typed = in_turn && even && narrow && map.segments != 1;
    if (typed && (tiny || to.padded() || (packed == &from && !map.keeps_length)))
      return with(move_strategy::row_by_row);
    const bool direct = simple && even && map.segments > 0 && !to.padded();
    if (packed == &to || direct || typed) {
      // By rank, neighbours have like lengths and adjacent rows, and the empty sequences come last.
      plan.visits = {busy, packed->sorted, packed->sorted_offsets, 0, rank_group::capacity};
      plan.tile_slots = narrow ? tuning::tile_slots : 1;
      plan.ranked = packed;
      if (!direct) return with(typed ? move_strategy::row_by_row : move_strategy::tiles);
      const bool adjacent = f.to_stride == f.bytes && (!rows || f.from_stride == f.bytes);
      if (same_ranks && adjacent && (rows || f.bytes >= 4) && f.stream != streaming::all)
        return with(move_strategy::bands);
      if (broadcasts && f.bytes <= tuning::streamed_row_bytes && f.to_stride == f.bytes)
        return with(move_strategy::repeated_steps);
      if (!narrow) return with(move_strategy::by_step);
      const bool steadies = !other.indexed() && !outside(map.steady, tuning::tile_slots);
      if (typed && !steadies) return with(move_strategy::row_by_row);
      if (other.indexed() || (map.segments > 1 && !typed) || (packed == &from && !map.keeps_length))
        return with(move_strategy::tiles);
      if (!rows && packed == &to && adjacent && f.bytes >= 4) return with(move_strategy::number_steps);
      const bool square = rows && adjacent && f.direction > 0 && (packed == &to || map.segments == 1) &&
                          (f.bytes == 4 || f.bytes == 8) && JAGGED_DETAIL_DISPATCH(f.vectors, masks_bytes);
      return with(square ? move_strategy::transposes : move_strategy::by_step);
    }
  }

  const auto time_major = [](const token_rows& side) {
    return side.padded() && magnitude(side.sequence_stride) < magnitude(side.token_stride);
  };
  if (time_major(to) || (narrow && time_major(from))) {
    plan.visits.group = narrow ? tuning::tile_sequences : 2 * tuning::tile_sequences;
    plan.tile_slots = narrow ? tuning::tile_slots : 1;
    return with(move_strategy::tiles);
  }
  const bool plain = in_turn && even && narrow && !to.indexed() && !from.indexed() && (rows || f.from_stride != 0);
  return with(plain ? move_strategy::row_by_row : move_strategy::queue);
}

}  // namespace jagged::detail
