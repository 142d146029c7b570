// Folds a packed batch step by step, where it is contiguous.
#pragma once

#include <jagged/backend/cpu/fold/strips.hpp>
#include <jagged/backend/cpu/move/row_copiers.hpp>

namespace jagged::detail {

/// A tile of neighbouring ranks is one strip, whose rows are its steps and whose columns are those of all its ranks
/// side by side. It narrows as sequences end:
///
///   lengths 4 2 2, 1 column:   steps 0 and 1 have 3 columns, and steps 2 and 3 have 1.
class packed_strips final : public strips {
 public:
  /// Whether all operands are the same packed layout, with rows that are adjacent and fit in a tile.
  static bool suit(const column_job& job, const erased_op& op, const fold_kernels& kernels) {
    const token_rows& x = job.x;
    const auto like_x = [&](const token_rows& rows, index_t bytes) {
      return same_ranks(rows, x) && rows.token_stride == job.columns() * bytes;
    };
    return x.ranked() && job.row.pieces == 1 && op.tokens == token_scope::all && job.columns() <= widest(op, kernels) &&
           like_x(job.x, op.x_bytes) &&
           (op.kind == pass::reduce ? op.y_bytes == 0
                                    : like_x(job.out, op.out_bytes) && (op.y_bytes == 0 || like_x(job.y, op.y_bytes)));
  }

  JAGGED_DETAIL_NOINLINE packed_strips(const cpu& dev, const column_job& job, const erased_op& given,
                                       const fold_kernels& chosen)
      : strips(given, chosen), job_(job), x_(job.x) {
    const index_t most = clamp(tuning::tile_bytes / op.x_bytes, job.columns(), widest(op, kernels)) / job.columns();
    const index_t room = divide_up(x_.count, most) + 64;
    memory_ = scratch<>(dev, 2 * room + 2);
    first_ranks_ = memory_.data();
    index_t* const offsets = first_ranks_ + room + 1;
    index_t tiles = offsets[0] = 0;
    for (index_t rank = 0; rank < x_.count; ++tiles) {
      // A long tile ends where lengths have halved, or its chunks would hold states for columns that ended long ago.
      const index_t n = length(rank);
      const index_t end = min(rank + most, n > tuning::chunk_rows ? longer_than(n / 2) : x_.count);
      if (n > tuning::chunk_rows) row_bytes = max(row_bytes, kernels.row_bytes((end - rank) * job.columns()));
      first_ranks_[tiles] = std::exchange(rank, end);
      offsets[tiles + 1] = offsets[tiles] + n;
    }
    first_ranks_[tiles] = x_.count;
    cut = {offsets, tiles, tuning::chunk_rows};
    any_long = row_bytes > 0;
    token_bytes = max(x_.offsets[x_.count] / max(offsets[tiles], 1), 1) * job.columns() * op.x_bytes *
                  (op.kind == pass::reduce ? 1 : tuning::written_token_cost);
  }

 private:
  /// The results of a tile must fit on the stack too.
  static index_t widest(const erased_op& op, const fold_kernels& kernels) {
    return kernels.state_bytes > tuning::state_bytes ? 0
                                                     : min(kernels.most_columns(), tuning::state_bytes / op.out_bytes);
  }
  index_t length(index_t rank) const { return x_.sorted_offsets[rank + 1] - x_.sorted_offsets[rank]; }
  index_t longer_than(index_t t) const { return t < x_.max_length ? x_.steps()[t + 1] - x_.steps()[t] : 0; }
  /// The end of the ranks of a tile that have a token at step t.
  index_t alive_end(index_t tile, index_t t) const { return min(first_ranks_[tile + 1], longer_than(t)); }

  index_t columns(index_t tile, index_t k) const override {
    return (alive_end(tile, k * cut.size) - first_ranks_[tile]) * job_.columns();
  }

  JAGGED_DETAIL_NOINLINE void whole(index_t begin, index_t end) const override {
    alignas(cache_line) char memory[tuning::state_bytes];
    const address_t states = address_of(memory);
    for (index_t tile = begin; tile < end; ++tile) {
      chunk(tile, 0, {true, false, op.kind == pass::scan, states});
      if (op.kind != pass::scan) conclude(tile, states);
      if (op.kind == pass::normalize) chunk(tile, 0, {false, false, true, states});
    }
  }

  JAGGED_DETAIL_NOINLINE void chunk(index_t tile, index_t k, const stages& what) const override {
    const index_t first = first_ranks_[tile];
    const auto steps_of = [&](const token_rows& rows, index_t bytes) {
      task_rows side = task_rows_of(rows, 0, job_.columns(), bytes);
      side.start_at({x_.offsets, rows.base + first * rows.token_stride});
      side.last_entry = no_slack;  // each step is a stream that the processor follows
      return side;
    };
    column_task task;
    task.x = steps_of(job_.x, op.x_bytes);
    if (op.y_bytes > 0) task.y = steps_of(job_.y, op.y_bytes);
    task.out = op.kind == pass::reduce ? task.x : steps_of(job_.out, op.out_bytes);
    if (op.kind == pass::reduce || job_.x.base != job_.out.base)
      task.x.limit = x_.base + x_.offsets[x_.count] * x_.token_stride;
    const index_t bounds[] = {0, length(first)};
    task.offsets = bounds;
    task.resumes = op.kind != pass::scan && !what.folds;
    task.folds = what.folds;
    task.concludes = false;
    task.writes = what.writes;
    task.states = what.states;
    task.before = what.before;
    task.low = k * cut.size;
    task.high = task.low + cut.size;
    task.columns = columns(tile, k);
    task.steps = x_.steps();
    task.first_rank = first;
    task.rank_columns = job_.columns();
    if (bounds[1] > 0) kernels.run(task, op.op);
  }

  JAGGED_DETAIL_NOINLINE void conclude(index_t tile, address_t states) const override {
    alignas(cache_line) char results[tuning::state_bytes];
    const index_t first = first_ranks_[tile];
    const index_t busy = max(alive_end(tile, 0), first);
    column_task task;
    task.x.starts = task.y.starts = x_.offsets;
    task.resumes = true;
    task.folds = task.writes = false;
    // A result that depends on the length is finished for one length at a time, from the shortest. Lanes of longer
    // ranks in the same vector are then finished again.
    for (index_t end = busy; end > first;) {
      const index_t bounds[] = {0, length(end - 1)};
      const index_t begin = op.counts ? max(longer_than(bounds[1]), first) : first;
      const index_t vectors = (begin - first) * job_.columns() / kernels.lanes;
      task.offsets = bounds;
      task.states = states + vectors * kernels.state_bytes;
      task.out.start_at({x_.offsets, address_of(results) + vectors * kernels.lanes * op.out_bytes});
      task.columns = (end - first) * job_.columns() - vectors * kernels.lanes;
      kernels.run(task, op.op);
      end = begin;
    }
    if (op.kind != pass::reduce) return;
    const index_t bytes = job_.columns() * op.out_bytes;
    const index_t end = first_ranks_[tile + 1];
    fill_elements(address_of(results) + (busy - first) * bytes, (end - busy) * job_.columns(), op.if_empty,
                  op.out_bytes);
    scatter_listed(job_.out.base, job_.out.sequence_stride, x_.sorted + first, address_of(results), bytes, end - first);
  }

  const column_job& job_;
  const token_rows& x_;
  scratch<> memory_;
  index_t* first_ranks_;
};

}  // namespace jagged::detail
