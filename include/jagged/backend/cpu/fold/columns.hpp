// Runs any program on a stretch of one sequence, a block of columns at a time, in plain scalar code.
#pragma once

#include <jagged/layout/token_rows.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// Tokens [begin, end) of a sequence, and columns [first_column, first_column + columns) of one piece of its rows.
struct block_of_rows {
  index_t sequence;
  index_t begin;
  index_t end;
  index_t piece;
  index_t first_column;
  index_t columns;

  template <class T>
  token_cursor in(const token_rows& rows) const {
    token_cursor cursor = rows.cursor(sequence, piece);
    (rows.pick_bytes == 0 ? cursor.origin : cursor.table) += first_column * size_of<T>;
    return cursor;
  }
};

/// Calls `f(c)` for each c < n, in groups of a constant size, which is all that g++ vectorises at -O2.
template <class F>
JAGGED_DETAIL_INLINE void for_each_column(index_t n, const F& f) {
  constexpr index_t group = 8;
  index_t c = 0;
  for (; c + group <= n; c += group) {
    for (index_t k = 0; k < group; ++k) f(c + k);
  }
  for (; c < n; ++c) f(c);
}

/// Reads the elements of a program's inputs.
template <class ColumnOp>
class program_inputs {
  using x_type = typename ColumnOp::x;
  using y_type = typename ColumnOp::y;

 public:
  struct row {
    const x_type* xs;
    const y_type* ys;

    const x_type& x(index_t c) const { return xs[c]; }
    y_type y([[maybe_unused]] index_t c) const {
      if constexpr (ColumnOp::has_y)
        return ys[ColumnOp::one_y ? 0 : c];
      else
        return {};
    }
  };

  program_inputs(const column_job& job, const block_of_rows& block) : x_(block.in<x_type>(job.x)) {
    if constexpr (ColumnOp::has_y) y_ = ColumnOp::one_y ? job.y.cursor(block.sequence) : block.in<y_type>(job.y);
  }
  row operator[](index_t t) const {
    return {pointer_to<const x_type>(x_(t)), ColumnOp::has_y ? pointer_to<const y_type>(y_(t)) : nullptr};
  }

 private:
  token_cursor x_;
  token_cursor y_{};
};

/// Sets `states` to the fold of each column of the block.
template <class ColumnOp>
JAGGED_DETAIL_INLINE void fold_columns(const column_job& job, const ColumnOp& program, const block_of_rows& block,
                                       typename ColumnOp::state* __restrict states) {
  const program_inputs<ColumnOp> rows(job, block);
  if (block.columns == 1) {
    auto s = program.identity();
    for (index_t t = block.begin; t < block.end; ++t) s = program.merge(s, program.lift(rows[t].x(0), rows[t].y(0), t));
    *states = s;
    return;
  }
  for (index_t c = 0; c < block.columns; ++c) states[c] = program.identity();
  for (index_t t = block.begin; t < block.end; ++t) {
    const auto row = rows[t];
    for_each_column(block.columns,
                    [&](index_t c) { states[c] = program.merge(states[c], program.lift(row.x(c), row.y(c), t)); });
  }
}

/// Writes the block's tokens, given each column's concluded state or, for a scan, its state before the block.
template <class ColumnOp>
void apply_columns(const column_job& job, const ColumnOp& program, const block_of_rows& block,
                   typename ColumnOp::state* __restrict states) {
  using out_type = typename ColumnOp::out;
  const program_inputs<ColumnOp> rows(job, block);
  const token_cursor out = block.in<out_type>(job.out);
  if (block.columns == 1) {
    auto s = *states;
    for (index_t t = block.begin; t < block.end; ++t)
      *pointer_to<out_type>(out(t)) = token_result(program, s, rows[t].x(0), rows[t].y(0), t);
    return;
  }
  for (index_t t = block.begin; t < block.end; ++t) {
    const auto row = rows[t];
    out_type* const results = pointer_to<out_type>(out(t));
    // The output may be an input, so a group is read before any of it is written.
    constexpr index_t group = 8;
    index_t c = 0;
    for (; c + group <= block.columns; c += group) {
      out_type values[group];
      for (index_t k = 0; k < group; ++k)
        values[k] = token_result(program, states[c + k], row.x(c + k), row.y(c + k), t);
      for (index_t k = 0; k < group; ++k) results[c + k] = values[k];
    }
    for (; c < block.columns; ++c) results[c] = token_result(program, states[c], row.x(c), row.y(c), t);
  }
}

}  // namespace jagged::detail
