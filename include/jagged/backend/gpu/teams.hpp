// A team is the part of a warp that works on one chunk: some lanes across its columns, times some along its tokens.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>
#include <jagged/layout/jobs.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// Both counts are powers of two, and depend only on the batch's shape, so results are the same on every run.
struct team_shape {
  int column_lanes;
  int token_lanes;
  index_t groups;  // teams that it takes to cover a row

  JAGGED_HOST_DEVICE int teams_in_warp() const { return warp_threads / (column_lanes * token_lanes); }
  index_t blocks(index_t items) const { return divide_up(items * groups, index_t{teams_in_warp()} * block_warps); }
};

inline int lanes_for(index_t wanted, int most) { return 1 << bit_width(clamp(wanted, 1, most) - 1); }

struct team_member {
  index_t item;    // past the last one for a lane that only keeps its warp company
  index_t column;  // counted in lanes
  int token_lane;

  /// This lane's share of [begin, end), when the lanes take consecutive stretches.
  JAGGED_DETAIL_DEVICE void take_stretch(const team_shape& shape, index_t& begin, index_t& end) const {
    const index_t each = (end - begin + shape.token_lanes - 1) >> (bit_width(shape.token_lanes) - 1);
    begin = min(begin + token_lane * each, end);
    end = min(begin + each, end);
  }
};

/// Calls `use(member)` equally often on all lanes of a warp, so that it may shuffle.
template <class Thread, class Use>
JAGGED_DETAIL_DEVICE void for_each_team(const Thread& thread, const team_shape& shape, index_t items, const Use& use) {
  const int lane = thread.index() % warp_threads;
  const int teams = shape.teams_in_warp();
  const int team = lane / (shape.column_lanes * shape.token_lanes);
  const int token_lane = lane / shape.column_lanes % shape.token_lanes;
  const int column_lane = lane % shape.column_lanes;
  for (index_t first_task = (thread.block() * block_warps + thread.index() / warp_threads) * teams;
       first_task < items * shape.groups; first_task += thread.blocks() * block_warps * teams) {
    const index_t task = first_task + team;
    const index_t item = shape.groups == 1 ? task : task / shape.groups;
    use(team_member{item, (task - item * shape.groups) * shape.column_lanes + column_lane, token_lane});
  }
}

/// Replaces each lane's state by the merge of those before it for a scan, and otherwise by the merge of all.
template <class Thread, class ColumnOp>
JAGGED_DETAIL_DEVICE void merge_lanes(const Thread& thread, const team_shape& shape, const team_member& me,
                                      const ColumnOp& op, bool exclusive, typename ColumnOp::state& s) {
  const int lane = thread.index() % warp_threads;
  for (int distance = 1; distance < shape.token_lanes; distance *= 2) {
    const bool has_earlier = me.token_lane >= distance;
    const auto earlier = thread.shuffle(s, has_earlier ? lane - distance * shape.column_lanes : lane);
    if (has_earlier) s = op.merge(earlier, s);
  }
  if (shape.token_lanes > 1) {
    const int source = exclusive ? static_cast<int>(max(me.token_lane - 1, 0)) : shape.token_lanes - 1;
    s = thread.shuffle(s, lane + (source - me.token_lane) * shape.column_lanes);
  }
  if (exclusive && me.token_lane == 0) s = op.identity();
}

}  // namespace jagged::detail
