// Chooses how the CPU moves a batch: it classifies the job, and then picks a strategy within the class. Nothing else
// chooses. A kernel may only leave some work, such as a thread's part of a sequence or the last few ranks of a group.
#pragma once

#include <jagged/backend/cpu/move/segments.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

namespace jagged::detail {

enum class move_strategy {
  one_block,  // both sides have their rows, or their picks, in the same order: a memcpy, or one gather
  // A sequence at a time, after its padding:
  vectors,      // tokens are adjacent on both sides: a few vectors for each sequence, with no branch on its length
  pages,        // the same for each page, where one side is paged
  step_table,   // row numbers of a packed source: each sequence is the offsets of the steps, plus its rank
  repeats,      // a broadcast to adjacent tokens: the row is repeated through a vector
  by_sequence,  // a packed side, where the batch is tiny or goes to padding: a typed loop
  row_by_row,   // other narrow rows, as under a user's map or of a size that vectors cannot reverse: a typed loop
  // A step at a time, over a group of ranks:
  bands,           // both sides are packed in one order: ranks of one length are adjacent at each step
  shifted_steps,   // the same under a forward roll, where most steps are the start of an earlier one
  repeated_steps,  // a broadcast: each step is a copy of the first
  number_steps,    // an index array: each step is the step before it, plus a number
  reversed_steps,  // one that reverses a packed layout, where bands are narrow: squares of the steps' offsets
  transposes,      // rows of 4 or 8 bytes, if masked stores are cheap: square tiles in registers
  by_step,         // other narrow rows: a typed loop
  wide_steps,      // wide rows, listed so that they can be prefetched
  // By segments:
  tiles,  // any other transpose: the queue, in tiles that stay in the cache
  queue,  // anything else
};

struct move_plan {
  move_strategy strategy;
  visit_order visits;
  index_t tile_slots = 0;                     // 0: each sequence in one go
  move_strategy rest = move_strategy::queue;  // for what a group leaves: this, `row_by_row` or one by steps
  const token_rows* ranked = nullptr;         // the packed side whose order is followed, if any
  index_t wrapped_steps = 0;                  // the first steps of a roll, which a typed loop moves

  bool takes_sequences() const { return strategy <= move_strategy::row_by_row && tile_slots == 0; }
  bool takes_steps() const { return strategy >= move_strategy::bands && strategy <= move_strategy::wide_steps; }
};

/// What the choice needs to know of a map.
struct map_facts {
  bool is_identity;
  bool keeps_length;
  int segments;    // 0 if it is not made of them
  index_t steady;  // see `steady_from`
};

/// The facts of one job, and the choice for each class of jobs.
struct move_planner {
  using S = move_strategy;
  enum class shape { same_order, packed_side, time_major, paged_side, other };

  const move_format& f;
  bool rows;
  map_facts map;
  const token_rows& to = f.job->to;
  const token_rows& from = f.job->from;
  bool narrow = f.narrow();
  bool even = !f.job->fit.uneven;
  bool like_ranks = even && same_ranks(to, from);

  static bool in_order(const token_rows& side) { return side.abutting || side.entries_abut; }
  static bool time_major(const token_rows& side) {
    return side.padded() && magnitude(side.sequence_stride) < magnitude(side.token_stride);
  }
  bool strides_vary() const { return to.strides_vary() || from.strides_vary(); }
  /// Rows are of one piece, and token t of any sequence is found by entry t of an index, or by none.
  bool simple() const {
    return f.job->row.pieces == 1 && !to.starts_late() && !from.starts_late() && !to.paged() && !from.paged();
  }
  /// Nothing streams, and padding can be filled with vectors ahead of the tokens.
  bool fills_first() const {
    return f.stream != streaming::all && (!to.padded() || (f.to_stride == f.bytes && f.fill.repeats()));
  }
  bool in_turn() const { return simple() && fills_first(); }
  bool copies() const { return rows && map.is_identity && even; }
  bool broadcasts() const { return copies() && !from.indexed() && f.from_stride == 0 && from.start_stride == 0; }
  /// Whether the rows of neighbouring tokens, or of a packed side's neighbouring ranks, are adjacent.
  bool adjacent() const { return f.to_stride == f.bytes && (rows ? f.from_stride == f.bytes : f.bytes >= 4); }

  shape classify() const {
    if (strides_vary()) return shape::other;
    if (map.is_identity && (like_ranks || (even && in_order(to) && in_order(from)))) return shape::same_order;
    if (to.ranked() || (from.ranked() && narrow)) return shape::packed_side;
    if (time_major(to) || (time_major(from) && narrow)) return shape::time_major;
    return to.paged() || from.paged() ? shape::paged_side : shape::other;
  }

  move_plan in_callers_order(S strategy) const {
    return {strategy, {to.count, nullptr, to.padded() ? nullptr : to.offsets, to.width, 1}};
  }

  move_plan plan_tiles() const {
    move_plan plan = in_callers_order(S::tiles);
    plan.visits.group = narrow ? tuning::tile_sequences : tuning::wide_tile_sequences;
    plan.tile_slots = narrow ? tuning::tile_slots : 1;
    return plan;
  }

  S choose_for_pages() const {
    const bool one_side = to.strided() || (rows && from.strided());
    const bool runs = map.is_identity && even && adjacent() && one_side && f.job->row.pieces == 1;
    return runs && fills_first() ? S::pages : S::queue;
  }

  S choose_for_others() const {
    if (strides_vary() || !in_turn() || to.indexed() || from.indexed()) return S::queue;
    const bool has_vectors = map.segments > 0 && f.from_stride >= 0 && f.suits_vectors(rows);
    if (has_vectors && (even || to.padded())) return S::vectors;
    if (broadcasts() && f.dense()) return S::repeats;
    return even && narrow && (rows || f.from_stride != 0) ? S::row_by_row : S::queue;
  }

  /// `typed`: the queue would serve the map badly, and the typed loop can take it.
  S choose_for_steps(const token_rows& other, bool typed) const {
    const bool to_packed = &other == &from;
    if (like_ranks && adjacent() && f.stream != streaming::all) return map.steady > 0 ? S::shifted_steps : S::bands;
    if (broadcasts() && f.bytes <= tuning::repeated_step_bytes && f.to_stride == f.bytes) return S::repeated_steps;
    if (!narrow) return S::wide_steps;
    const bool same_steps = map.is_identity && other.kind == row_kind::steps;  // as when packed batches are joined
    if (same_steps) return S::by_step;
    const bool steadies = !other.indexed() && !outside(map.steady, tuning::tile_slots);
    if (typed && !steadies) return S::row_by_row;
    if (other.indexed() || (map.segments > 1 && !typed) || (!to_packed && !map.keeps_length)) return S::tiles;
    if (!rows) return to_packed && adjacent() ? S::number_steps : S::by_step;
    const bool square = adjacent() && (f.bytes == 4 || f.bytes == 8) && JAGGED_DETAIL_DISPATCH(f.vectors, masks_bytes);
    return square && f.direction > 0 && (to_packed || map.segments == 1) ? S::transposes : S::by_step;
  }

  move_plan plan_packed() const {
    const token_rows& packed = to.ranked() ? to : from;
    const token_rows& other = to.ranked() ? from : to;
    const bool loops = in_turn() && even && narrow;
    const bool tabled = !rows && !to.indexed() && adjacent() && from.max_length <= tuning::tabled_steps;
    if (loops && tabled && map.segments > 0) return in_callers_order(S::step_table);
    const bool tiny = to.slots * f.bytes <= tuning::tiny_bytes && to.count <= tuning::tiny_bytes && !f.large;
    const bool unranked = tiny || to.padded();  // the order of ranks gains nothing
    if (loops && unranked && map.is_identity && !other.indexed()) return in_callers_order(S::by_sequence);
    const bool typed = loops && map.segments != 1;
    if (typed && (unranked || (!to.ranked() && !map.keeps_length))) return in_callers_order(S::row_by_row);
    const bool direct = simple() && even && map.segments > 0 && !to.padded();
    if (!to.ranked() && !direct && !typed) return time_major(to) ? plan_tiles() : in_callers_order(S::queue);

    // By rank, neighbours have like lengths and adjacent rows, and the empty sequences come last.
    const index_t busy = packed.max_length > 0 ? packed.steps()[1] : 0;
    move_plan plan{typed ? S::row_by_row : S::tiles,
                   {busy, packed.sorted, packed.sorted_offsets, 0, tuning::group_ranks}};
    if (direct) plan.strategy = choose_for_steps(other, typed);
    plan.tile_slots = narrow ? tuning::tile_slots : 1;
    plan.ranked = &packed;
    const bool banded = plan.strategy == S::bands || plan.strategy == S::shifted_steps;
    if (banded && !narrow) plan.rest = S::wide_steps;
    if (plan.strategy == S::row_by_row || (banded && narrow && map.segments > 1)) plan.rest = S::row_by_row;
    const bool reverses = map.keeps_length && map.segments == 1 && f.direction < 0;
    if (banded && !rows && reverses && f.from_stride == 1) plan.rest = S::reversed_steps;
    if (narrow && !banded) plan.wrapped_steps = max(map.steady, 0);
    return plan;
  }
};

template <payload What, move_set Set = move_set::general, class Map>
move_plan plan_move(const move_format& f, const Map& map) {
  using info = map_traits<Map>;
  using shape = move_planner::shape;
  const move_planner job{f,
                         What == payload::rows,
                         {std::is_same_v<Map, identity>, info::keeps_length, info::most_segments, steady_from(map)}};
  const shape kind = job.classify();
  if (kind == shape::same_order) return job.in_callers_order(move_strategy::one_block);
  if (kind == shape::time_major) return job.plan_tiles();
  if constexpr (Set == move_set::general) {
    if (kind == shape::packed_side) return job.plan_packed();
    if (kind == shape::paged_side) return job.in_callers_order(job.choose_for_pages());
  }
  return job.in_callers_order(job.choose_for_others());
}

/// For a small batch with contiguous rows, which has no job. `queue` sends it the general way.
inline move_strategy plan_small_move(bool has_packed_side, index_t row_bytes) {
  if (!has_packed_side) return move_strategy::vectors;
  return row_bytes <= tuning::narrow_row_bytes ? move_strategy::by_sequence : move_strategy::queue;
}

/// Whether two moves, by way of catted scratch, beat the one that the queue would make. The first has no map.
inline bool gains_by_scratch(const move_job& job, bool has_map) {
  if (job.row.pieces > 1 || job.row.bytes > tuning::passed_row_bytes || job.fit.uneven) return false;
  if (job.to.paged()) return job.from.ranked() && !has_map;
  return (job.from.paged() || job.from.kind == row_kind::picks) && (has_map || job.to.ranked());
}

/// How the queue carries out segments of rows of one piece.
enum class segment_kernel { blocks, vectors, repeated_number, one_gather, wide_rows, narrow_rows };

inline segment_kernel choose_segment_kernel(const move_format& f, bool rows, index_t segments) {
  const bool in_blocks = rows && f.dense() && f.from_stride * f.direction == f.bytes;
  if (in_blocks && (f.stream != streaming::off || segments == 1)) return segment_kernel::blocks;
  if (f.suits_vectors(rows)) return segment_kernel::vectors;
  if (!rows && f.dense() && f.from_stride == 0) return segment_kernel::repeated_number;
  if (!f.narrow()) return segment_kernel::wide_rows;
  const bool gathers = rows && f.from_steps != nullptr && f.to_steps == nullptr && f.to_stride == f.bytes;
  return gathers && f.direction > 0 && segments == 1 ? segment_kernel::one_gather : segment_kernel::narrow_rows;
}

/// Whether the queue takes rows of several pieces as planes, rather than a piece at a time.
inline bool suits_planes(const move_format& f) {
  const int axis = f.job->row.axes - 1;
  const bool close = magnitude(f.job->to.inner_strides_of(f.sequence)[axis]) < magnitude(f.to_stride);
  return close && f.bytes <= tuning::plane_piece_bytes && f.job->row.extents[axis] >= tuning::least_plane_pieces &&
         f.fill.repeats();
}

}  // namespace jagged::detail
