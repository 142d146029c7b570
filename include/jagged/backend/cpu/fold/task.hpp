// What the schedule hands to a kernel of the fold engine. Only the kernels know the types of elements and states.
#pragma once

#include <jagged/backend/cpu/fold/row_walks.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// As `pointer_to`, which nvcc refuses for a type that holds vectors.
template <class State>
State* states_at(address_t address) {
  return static_cast<State*>(pointer_to<void>(address));
}

/// How many rows of this size are taken at a time. Each of several wide ones is another stream for the memory to
/// follow.
inline index_t block_height(pass kind, index_t row_bytes) {
  if (kind == pass::scan) return tuning::settle_rows;
  return row_bytes > tuning::streamed_row_bytes ? tuning::block_rows : tuning::tall_block_rows;
}

/// Tokens [low, high) of `columns` adjacent columns of some sequences.
/// Whole sequences take all the stages at once. The chunks of a long one take them apart, by way of `states`.
struct column_task {
  task_rows x;
  task_rows y;
  task_rows out;
  const index_t* offsets = nullptr;
  const index_t* order = nullptr;  // if not null, the sequences are entries [begin, end) of this
  index_t begin = 0;
  index_t end = 1;
  index_t columns = 0;
  const row_shape* row = nullptr;  // for a table of codes: the columns are all of this piece of such a row
  index_t piece = 0;
  index_t low = 0;
  index_t high = size_limit;
  index_t y_period = 0;      // for `combine`: if not 0, y starts again after this many elements
  index_t usual_length = 0;  // sequences up to this long should take no branch on their length

  bool resumes = false;   // starts from `states`, not from the identity
  bool folds = true;      // takes the tokens into the states
  bool concludes = true;  // then writes a reduction's results, or prepares the states for normalising
  bool writes = true;     // writes each token's result
  address_t states = 0;   // the address of a row of them, or 0 if none outlive the task
  address_t before = 0;   // for a later chunk of a scan, the address of the states before it

  // A packed tile narrows as its sequences end. Its ranks begin at `first_rank`, and each has `rank_columns` columns.
  const index_t* steps = nullptr;
  index_t first_rank = 0;
  index_t rank_columns = 0;

  column_task() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`

  JAGGED_DETAIL_INLINE index_t columns_at(index_t t) const {
    return min((steps[t + 1] - steps[t] - first_rank) * rank_columns, columns);
  }
};

/// The kernels of one column operation for one instruction set and loop shape.
struct fold_kernels {
  void (*run)(const column_task& task, const void* op);
  /// Sets a row of states to those of one chunk followed by another. A scan's first chunk has no `left`, which is 0.
  void (*merge)(const void* op, address_t to, index_t left, index_t right, index_t columns);
  index_t lanes;  // columns in a state
  index_t state_bytes;
  bool along_tokens;             // lanes take several rows at once, so a row has one state
  decltype(run) finish = run;    // for a task that `resumes`
  bool takes_any_width = false;  // it keeps no states on the stack

  index_t row_bytes(index_t columns) const { return divide_up(columns, lanes) * state_bytes; }
  /// The most columns in one task.
  index_t most_columns() const {
    return takes_any_width ? size_limit : max(tuning::state_bytes / state_bytes, 1) * lanes;
  }
  /// The rows that a vector takes at once.
  index_t rows_at_once(index_t columns) const {
    index_t rows = 1;
    while (along_tokens && 2 * rows * columns <= lanes) rows *= 2;
    return rows;
  }
};

/// The kernels that a call compiles, by what its types can reach.
enum class kernel_set {
  single,   // one strided element a token
  general,  // anything
  picks,    // a sum or extreme of picked floats
  pages,    // a reduction of pages
};

/// A column operation without its types.
struct erased_op {
  const void* op;
  const void* if_empty = nullptr;
  pass kind;
  token_scope tokens;
  bool counts = false;
  bool exact = false;  // nothing is rounded, so chunks need not be short
  index_t x_bytes;
  index_t y_bytes;  // 0 if there is no y
  index_t out_bytes;
  fold_kernels wide{};
  fold_kernels narrow{};
  fold_kernels few{};   // if the operation has a plain loop for few columns
  fold_kernels held{};  // if it has one of its own for this kind of rows:
  row_kind held_kind = row_kind::strided;
  index_t most_narrow_columns = 0;

  template <class ColumnOp>
  explicit erased_op(const ColumnOp& given)
      : op(&given),
        kind(ColumnOp::kind),
        tokens(ColumnOp::tokens),
        x_bytes(size_of<typename ColumnOp::x>),
        y_bytes(ColumnOp::has_y ? size_of<typename ColumnOp::y> : 0),
        out_bytes(size_of<typename ColumnOp::out>) {
    if constexpr (ColumnOp::kind != pass::map) {
      if_empty = &given.if_empty;
      counts = ColumnOp::fold_type::counts;
      exact = std::is_integral_v<typename ColumnOp::work>;
    }
  }
};

/// Row i of `from`, times its weight, is merged into row `keys[i]` of `to` if that is in [low, high).
struct scatter_task {
  address_t keys;
  bool narrow_keys;  // int32 rather than int64
  index_t count;
  index_t low;
  index_t high;
  address_t from;
  byte_stride from_stride;
  address_t weights;
  byte_stride weight_stride;
  address_t to;
  byte_stride to_stride;
  index_t columns;
  bool large;  // the targets are worth prefetching
};

}  // namespace jagged::detail
