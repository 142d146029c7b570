// What the schedule hands to a kernel of the fold engine. Only the kernels know the types of elements and states.
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/core/allocator.hpp>
#include <jagged/layout/token_rows.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// The rows of one sequence: row t is `stride` times t, or times entry t of an index, from `origin`.
struct row_cursor {
  index_t origin;
  index_t stride;
  index_t index;
  index_t index_stride;  // 0 if there is no index
  bool narrow_index;     // its entries have 32 bits

  JAGGED_DETAIL_INLINE index_t row_at(index_t entry) const {
    return origin + stride * (narrow_index ? index_t{load<std::uint32_t>(entry)} : load<index_t>(entry));
  }
  JAGGED_DETAIL_INLINE index_t operator()(index_t t) const {
    return __builtin_expect(index_stride == 0, 1) ? origin + t * stride : row_at(index + t * index_stride);
  }
};

/// One operand of a task. Its index is the steps of a packed layout, or the rows that a bag picks.
struct task_rows {
  origins origin;
  index_t stride = 0;
  origins index;
  index_t index_stride = 0;
  bool narrow_index = false;
  index_t last_entry = no_slack;  // prefetching may read the index up to here
  index_t ahead = 0;              // how far to prefetch: in bytes of rows, or of the index if there is one
  index_t limit = no_slack;       // whole vectors may reach up to here, or else if `adjacent` to their sequence's end
  bool adjacent = false;          // each row follows the one before it

  task_rows() {}  // NOLINT(modernize-use-equals-default): as for `addressing`

  JAGGED_DETAIL_INLINE row_cursor cursor(index_t b) const {
    return {origin(b), stride, index_stride != 0 ? index(b) : 0, index_stride, narrow_index};
  }
  /// The limit for a sequence's first n rows.
  JAGGED_DETAIL_INLINE index_t limit_of(index_t first_row, index_t n) const {
    return adjacent && limit == no_slack ? first_row + n * stride : limit;
  }
};

/// As `pointer_to`, which nvcc refuses for a type that holds vectors.
template <class State>
State* states_at(index_t address) {
  return static_cast<State*>(pointer_to<void>(address));
}

struct no_index {};
struct any_index {};

/// The rows of one sequence in turn, from row t. `Index` is the type of their index's entries, if that is known.
template <class Index>
class row_walk {
 public:
  JAGGED_DETAIL_INLINE row_walk(const task_rows& side, index_t b, index_t t)
      : indexed_(std::is_same_v<Index, any_index> ? side.index_stride != 0 : std::is_integral_v<Index>),
        rows_{side.origin(b), side.stride, 0, 0,
              std::is_same_v<Index, any_index> ? side.narrow_index : sizeof(Index) == 4},
        step_(indexed_ ? side.index_stride : side.stride),
        at_((indexed_ ? side.index(b) : rows_.origin) + t * step_) {}
  JAGGED_DETAIL_INLINE index_t next() {
    const index_t at = std::exchange(at_, at_ + step_);
    return indexed_ ? rows_.row_at(at) : at;
  }

 private:
  bool indexed_;
  row_cursor rows_;
  index_t step_;
  index_t at_;
};

/// How many rows of this size are taken at a time. Each of several wide ones is another stream for the memory to
/// follow.
inline index_t block_height(pass kind, index_t row_bytes) {
  if (kind == pass::scan) return tuning::settle_rows;
  return row_bytes > tuning::streamed_row_bytes ? tuning::block_rows : tuning::tall_block_rows;
}

/// A few consecutive rows of one operand: row r is at `first + table[r]`.
struct block_rows {
  index_t first = 0;
  index_t limit = no_slack;
  index_t ahead = 0;
  index_t origin = 0;
  index_t index = 0;
  index_t table[tuning::tall_block_rows];

  /// Evenly spaced rows have one table for all their blocks.
  JAGGED_DETAIL_INLINE void prepare(const task_rows& side, index_t most) {
    if (side.index_stride != 0) return;
    for (index_t r = 0; r < most; ++r) table[r] = r * side.stride;
    ahead = side.ahead;
  }
  /// For the first n rows of sequence b.
  JAGGED_DETAIL_INLINE void start(const task_rows& side, index_t b, index_t n) {
    origin = side.origin(b);
    limit = side.limit_of(origin, n);
    if (__builtin_expect(side.index_stride != 0, 0)) index = side.index(b);
  }
  /// Rows [t, t + count). If they have an index, the first `bytes` of later ones are prefetched now.
  JAGGED_DETAIL_INLINE void open(const task_rows& side, index_t t, index_t count, index_t bytes) {
    first = origin;
    if (__builtin_expect(side.index_stride == 0, 1)) {
      first += t * side.stride;
    } else {
      list(side, index + t * side.index_stride, count, min(bytes, tuning::streamed_row_bytes));
    }
  }

 private:
  JAGGED_DETAIL_NOINLINE void list(const task_rows& side, index_t entry, index_t count, index_t bytes) {
    const row_cursor rows{0, side.stride, 0, 0, side.narrow_index};
    const index_t step = side.index_stride;
    const index_t later = side.ahead;
    const index_t last = side.last_entry;
    const index_t from = origin;
    for (index_t r = 0; r < count; ++r, entry += step) {
      table[r] = rows.row_at(entry);
      if (entry + later > last) continue;
      const index_t row = from + rows.row_at(entry + later);
      for (index_t at = 0; at < bytes; at += cache_line) prefetch(row + at);
      prefetch(row + bytes - 1);
    }
  }
};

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
  index_t low = 0;
  index_t high = size_limit;
  index_t y_period = 0;      // for `combine`: if not 0, y starts again after this many elements
  index_t usual_length = 0;  // sequences up to this long should take no branch on their length

  bool resumes = false;   // starts from `states`, not from the identity
  bool folds = true;      // takes the tokens into the states
  bool concludes = true;  // then writes a reduction's results, or prepares the states for normalising
  bool writes = true;     // writes each token's result
  index_t states = 0;     // the address of a row of them, or 0 if none outlive the task
  index_t before = 0;     // for a later chunk of a scan, the address of the states before it

  // A packed tile narrows as its sequences end. Its ranks begin at `first_rank`, and each has `rank_columns` columns.
  const index_t* steps = nullptr;
  index_t first_rank = 0;
  index_t rank_columns = 0;

  column_task() {}  // NOLINT(modernize-use-equals-default): as for `addressing`

  JAGGED_DETAIL_INLINE index_t columns_at(index_t t) const {
    return min((steps[t + 1] - steps[t] - first_rank) * rank_columns, columns);
  }
};

/// The kernels of one column operation for one instruction set and loop shape.
struct fold_kernels {
  void (*run)(const column_task& task, const void* op);
  /// Sets a row of states to those of one chunk followed by another. A scan's first chunk has no `left`, which is 0.
  void (*merge)(const void* op, index_t to, index_t left, index_t right, index_t columns);
  index_t lanes;  // columns in a state
  index_t state_bytes;
  bool along_tokens;  // lanes take several rows at once, so a row has one state

  index_t row_bytes(index_t columns) const { return divide_up(columns, lanes) * state_bytes; }
  /// The most columns in one task.
  index_t most_columns() const { return max(tuning::state_bytes / state_bytes, 1) * lanes; }
  /// The rows that a vector takes at once.
  index_t rows_at_once(index_t columns) const {
    index_t rows = 1;
    while (along_tokens && 2 * rows * columns <= lanes) rows *= 2;
    return rows;
  }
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
  fold_kernels few{};  // if the operation has a plain loop for few columns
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
  index_t keys;
  bool narrow_keys;  // int32 rather than int64
  index_t count;
  index_t low;
  index_t high;
  index_t from;
  index_t from_stride;
  index_t weights;
  index_t weight_stride;
  index_t to;
  index_t to_stride;
  index_t columns;
  bool large;  // the targets are worth prefetching
};

}  // namespace jagged::detail
