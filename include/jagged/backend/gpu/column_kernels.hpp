// The kernels of `run_column_op`. The first does short sequences and folds the chunks of long ones, the second merges
// each long sequence's chunks, and the first again then writes their tokens. No float is ever added atomically.
#pragma once

#include <jagged/backend/gpu/teams.hpp>
#include <jagged/math/codes.hpp>

namespace jagged::detail {

/// Adjacent elements, moved by accesses of up to 16 bytes.
template <class T, int Width>
struct alignas(Width > 1 ? min(size_of<T> * Width, 16) : alignof(T)) element_pack {
  T at[Width];
};

/// A lane takes `Width` adjacent columns.
template <class ColumnOp, int Width>
struct chunk_kernel {
  using shared = no_shared;
  using state = typename ColumnOp::state;
  using x_pack = element_pack<typename ColumnOp::x, Width>;
  using y_pack = element_pack<typename ColumnOp::y, ColumnOp::one_y ? 1 : Width>;
  using out_pack = element_pack<typename ColumnOp::out, Width>;
  static constexpr pass kind = ColumnOp::kind;

  column_job job;
  ColumnOp op;
  chunking cut;
  team_shape shape;
  index_t slots;
  index_t sequences;  // of which the short ones are done here: all, or none
  state* states;
  index_t* owners;  // for each window, the long sequence that begins in it
  bool second_time;

  /// One lane's tokens, begin, begin + step, ... below end, and its columns.
  struct share {
    index_t sequence = none;
    index_t number = 0;
    bool is_long = false;
    index_t begin = 0;
    index_t end = 0;
    int step = 1;
    index_t piece = 0;
    index_t offset = 0;  // in packs, within the piece
  };

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    for_each_team(thread, shape, second_time ? slots : slots + sequences, [&](const team_member& me) {
      const share mine = share_of(me);
      state s[Width];
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) s[v] = op.identity();
      if constexpr (kind != pass::map) {
        if (!second_time || kind == pass::scan) fold(thread, me, mine, s);
        if (mine.sequence == none || !settle(me, mine, s)) return;
      }
      if constexpr (kind != pass::reduce) {
        if (mine.sequence != none) apply(mine, s);
      }
    });
  }

  /// Chunks come first among the items, since they take longest.
  JAGGED_DETAIL_DEVICE share share_of(const team_member& me) const {
    share mine;
    mine.is_long = me.item < slots;
    if (mine.is_long) {
      const chunking::chunk found = cut.in_slot(me.item);
      mine.sequence = found.sequence;
      mine.number = found.number;
      if (kind != pass::map && !second_time && me.item % 2 == 1 && me.column == 0 && me.token_lane == 0)
        owners[me.item / 2] = found.sequence;
    } else if (!second_time && me.item - slots < sequences) {
      mine.sequence = slots == 0 || job.length(me.item - slots) <= cut.size ? me.item - slots : none;
    }
    if (mine.sequence == none || me.column * Width >= job.row_elements()) return {};
    const index_t n = job.length(mine.sequence);
    mine.begin = ColumnOp::tokens == token_scope::last ? max(n - 1, 0) : mine.number * cut.size;
    mine.end = min(mine.begin + (ColumnOp::tokens == token_scope::all ? cut.size : 1), n);
    if constexpr (ColumnOp::commutes) {
      mine.begin += me.token_lane;
      mine.step = shape.token_lanes;
    } else {
      me.take_stretch(shape, mine.begin, mine.end);
    }
    mine.piece = job.row.pieces == 1 ? 0 : me.column * Width / job.columns();
    mine.offset = me.column - mine.piece * (job.columns() / Width);
    return mine;
  }

  /// What a lane needs, besides a row, to load its columns of x.
  JAGGED_DETAIL_DEVICE auto loader_for(const share& mine) const {
    if constexpr (decodes<ColumnOp>) {
      return column_decoder<ColumnOp::format>(op.table, job.row, mine.piece, mine.offset * Width);
    } else {
      return mine.offset;
    }
  }

  /// Calls `use(t, x, y)` on a lane's tokens in order, with several loads in flight.
  template <class Use>
  JAGGED_DETAIL_DEVICE void for_tokens(const share& mine, const Use& use) const {
    constexpr int in_flight =
        clamp(bytes_in_flight / (size_of<x_pack> + (ColumnOp::has_y ? size_of<y_pack> : 0)), 2, loads_in_flight);
    if (mine.begin >= mine.end) return;
    const row_cursor x = job.cursor(job.x, mine.sequence, mine.piece);
    const row_cursor y = ColumnOp::has_y ? job.cursor(job.y, mine.sequence, mine.piece, job.y_axes) : x;
    const auto load_x = loader_for(mine);
    JAGGED_DETAIL_NO_UNROLL
    for (index_t t = mine.begin; t < mine.end; t += in_flight * mine.step) {
      x_pack xs[in_flight];
      y_pack ys[in_flight] = {};
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const index_t at = t + k * mine.step < mine.end ? t + k * mine.step : t;  // a repeated load needs no branch
        if constexpr (decodes<ColumnOp>) {
          load_x.template load<Width>(x(at), xs[k].at);
        } else {
          xs[k] = pointer_to<const x_pack>(x(at))[load_x];
        }
        if constexpr (ColumnOp::has_y) ys[k] = pointer_to<const y_pack>(y(at))[ColumnOp::one_y ? 0 : mine.offset];
      }
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (t + k * mine.step < mine.end) use(t + k * mine.step, xs[k], ys[k]);
      }
    }
  }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void fold(const Thread& thread, const team_member& me, const share& mine,
                                 state (&s)[Width]) const {
    for_tokens(mine, [&](index_t t, const x_pack& x, const y_pack& y) {
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) s[v] = op.merge(s[v], op.lift(x.at[v], y.at[ColumnOp::one_y ? 0 : v], t));
    });
    const bool exclusive = kind == pass::scan && (second_time || !mine.is_long);
    JAGGED_DETAIL_UNROLL
    for (int v = 0; v < Width; ++v) merge_lanes(thread, shape, me, op, exclusive, s[v]);
  }

  /// Stores or fetches a chunk's states, or concludes a short sequence's. Returns whether tokens are to be written.
  JAGGED_DETAIL_DEVICE bool settle(const team_member& me, const share& mine, state (&s)[Width]) const {
    if (mine.is_long) {
      const index_t slot = second_time && kind == pass::normalize ? cut.slot(mine.sequence, 0) : me.item;
      state* const row = states + slot * job.row_elements() + me.column * Width;
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) {
        if (second_time) {
          s[v] = kind == pass::scan ? op.merge(row[v], s[v]) : row[v];
        } else if (me.token_lane == 0) {
          row[v] = s[v];
        }
      }
      return second_time;
    }
    if constexpr (kind == pass::reduce) {
      out_pack result;
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) result.at[v] = op.finish(s[v], job.length(mine.sequence));
      if (me.token_lane == 0)
        pointer_to<out_pack>(job.cursor(job.out, mine.sequence, mine.piece).origin)[mine.offset] = result;
    } else if constexpr (kind == pass::normalize) {
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) s[v] = op.conclude(s[v]);
    }
    return true;
  }

  JAGGED_DETAIL_DEVICE void apply(const share& mine, state (&s)[Width]) const {
    const row_cursor out = job.cursor(job.out, mine.sequence, mine.piece);
    for_tokens(mine, [&](index_t t, const x_pack& x, const y_pack& y) {
      out_pack result;
      JAGGED_DETAIL_UNROLL
      for (int v = 0; v < Width; ++v) result.at[v] = op.token(s[v], x.at[v], y.at[ColumnOp::one_y ? 0 : v], t);
      pointer_to<out_pack>(out(t))[mine.offset] = result;
    });
  }
};

/// Its cursors and states need more than 80 registers.
template <class ColumnOp, int Width>
inline constexpr int resident_blocks<chunk_kernel<ColumnOp, Width>> = 2;

/// Here a team's "tokens" are the chunks of the long sequence that begins in its window.
template <class ColumnOp>
struct merge_kernel {
  using shared = no_shared;
  using state = typename ColumnOp::state;

  column_job job;
  ColumnOp op;
  chunking cut;
  team_shape shape;
  index_t windows;
  state* states;
  const index_t* owners;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& /*memory*/) const {
    for_each_team(thread, shape, windows, [&](const team_member& me) {
      const index_t b = me.item < windows && me.column < job.row_elements() ? owners[me.item] : none;
      const auto of_chunk = [&](index_t k) -> state& {
        return states[(2 * (me.item + k) + (k == 0)) * job.row_elements() + me.column];
      };
      index_t begin = 0;
      index_t end = b == none ? 0 : cut.chunks(b);
      me.take_stretch(shape, begin, end);
      state s = op.identity();
      for (index_t k = begin; k < end; ++k) s = op.merge(s, of_chunk(k));
      merge_lanes(thread, shape, me, op, ColumnOp::kind == pass::scan, s);
      if constexpr (ColumnOp::kind == pass::scan) {
        for (index_t k = begin; k < end; ++k) {
          const state own = of_chunk(k);
          of_chunk(k) = s;
          s = op.merge(s, own);
        }
      } else if (b != none && me.token_lane == 0) {
        if constexpr (ColumnOp::kind == pass::normalize) {
          of_chunk(0) = op.conclude(s);
        } else {
          const index_t piece = me.column / job.columns();
          pointer_to<typename ColumnOp::out>(job.cursor(job.out, b, piece).origin)[me.column - piece * job.columns()] =
              op.finish(s, job.length(b));
        }
      }
    });
  }
};

}  // namespace jagged::detail
