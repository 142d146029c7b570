// Folds a batch sequence by sequence.
#pragma once

#include <jagged/backend/cpu/fold/strips.hpp>

namespace jagged::detail {

class sequence_strips final : public strips {
 public:
  JAGGED_DETAIL_NOINLINE sequence_strips(const column_job& job, const erased_op& given, const fold_kernels& chosen,
                                         const column_slab& slab)
      : strips(given, chosen),
        job_(job),
        slab_(slab),
        one_by_one_(job.x.strides_vary() || job.y.strides_vary() || job.out.strides_vary()),
        in_place_(is_same(job.x, job.out) || (given.y_bytes > 0 && is_same(job.y, job.out))) {
    cut = {job.x.offsets, job.count(),
           chunk_tokens(job.x, kernels.rows_at_once(slab.columns)) *
               (op.exact && slab.columns * op.x_bytes <= tuning::exact_row_bytes ? tuning::exact_chunk_factor : 1)};
    any_long = op.tokens == token_scope::all && job.x.max_length > cut.size;
    token_bytes =
        slab.columns * op.x_bytes * (op.kind == pass::reduce ? 1 : tuning::written_token_cost) + 2 * size_of<index_t>;
    row_bytes = kernels.row_bytes(slab.columns);
    describe(task_, 0);
  }

 private:
  /// The tokens that give no lane more than `chunk_rows`, if a vector takes `at_once`. Each page begins a vector.
  static index_t chunk_tokens(const token_rows& x, index_t at_once) {
    const index_t page = x.paged() ? min(x.page_size, tuning::chunk_rows) : at_once;
    return tuning::chunk_rows * page / divide_up(page, at_once);
  }

  static bool is_same(const token_rows& a, const token_rows& b) {
    return a.base == b.base && a.starts == b.starts && a.index == b.index;
  }

  JAGGED_DETAIL_NOINLINE void describe(column_task& task, index_t b) const {
    task.x = task_rows_of(job_, job_.x, slab_, op.x_bytes, b);
    const column_slab of_y = op.kind == pass::reduce ? column_slab{slab_.piece, 0, 1} : slab_;
    if (op.y_bytes > 0) task.y = task_rows_of(job_, job_.y, of_y, op.y_bytes, b, job_.y_axes);
    task.out = task_rows_of(job_, job_.out, slab_, op.out_bytes, b);
    if (!job_.out.strided()) task.x.limit = task.y.limit = task.out.limit = no_slack;
    task.out.adjacent = task.out.adjacent && !in_place_;
    task.offsets = cut.offsets;
    task.columns = slab_.columns;
    task.row = &job_.row;
    task.piece = slab_.piece;
    task.usual_length = 3 * job_.total / (2 * job_.count());
  }

  /// Where sequences abut, a vector may reach into the next one: it is read anyway, or has yet to be written.
  void reach_to(column_task& task, index_t end) const {
    const auto widen = [&](task_rows& side, const token_rows& rows) {
      if (side.adjacent && rows.abutting) side.limit = side.origin(end - 1) + job_.length(end - 1) * side.token_stride;
    };
    widen(task.x, job_.x);
    widen(task.y, job_.y);
    widen(task.out, job_.out);
    if (has_adjacent_results()) task.out.limit = task.out.origin(end - 1) + slab_.columns * op.out_bytes;
  }

  bool has_adjacent_results() const {
    return op.kind == pass::reduce && job_.out.sequence_stride == slab_.columns * op.out_bytes;
  }

  JAGGED_DETAIL_NOINLINE void whole(index_t begin, index_t end) const override {
    column_task task = task_;
    if (one_by_one_) {
      for (task.begin = begin; task.begin < end; ++task.begin) {
        describe(task, task.begin);
        task.end = task.begin + 1;
        kernels.run(task, op.op);
      }
      return;
    }
    reach_to(task, end);
    if (mostly_empty(cut.offsets, cut.count) && (op.kind != pass::reduce || has_adjacent_results()))
      return skip_empty(task, begin, end);
    task.begin = begin;
    task.end = end;
    kernels.run(task, op.op);
  }

  /// Lists the sequences that have tokens, without a branch, and gives the kernel only those.
  void skip_empty(column_task& task, index_t begin, index_t end) const {
    index_t busy[tuning::listed_sequences];
    task.order = busy;
    task.usual_length = 0;
    if (op.kind == pass::reduce) task.out.limit = no_slack;
    for (; begin < end; begin += tuning::listed_sequences) {
      const index_t stop = min(begin + tuning::listed_sequences, end);
      if (op.kind == pass::reduce)
        fill_elements(task.out.origin(begin), (stop - begin) * slab_.columns, op.if_empty, op.out_bytes);
      task.end = list_busy(cut.offsets, begin, stop, busy);
      kernels.run(task, op.op);
    }
  }

  JAGGED_DETAIL_NOINLINE void chunk(index_t b, index_t k, const stages& what) const override {
    column_task task = task_;
    if (one_by_one_) describe(task, b);
    task.begin = b;
    task.end = b + 1;
    task.low = k * cut.size;
    task.high = task.low + cut.size;
    task.usual_length = 0;
    task.resumes = op.kind != pass::scan && !what.folds;
    task.folds = what.folds;
    task.concludes = what.concludes;
    task.writes = what.writes;
    task.states = what.states;
    task.before = what.before;
    (task.resumes ? kernels.finish : kernels.run)(task, op.op);
  }

  void conclude(index_t b, address_t states) const override { chunk(b, 0, {false, true, false, states}); }
  index_t columns(index_t /*b*/, index_t /*k*/) const override {
    return kernels.along_tokens ? kernels.lanes : slab_.columns;
  }

  const column_job& job_;
  column_slab slab_;
  bool one_by_one_;  // each view of a list has its own strides
  bool in_place_;
  column_task task_;
};

}  // namespace jagged::detail
