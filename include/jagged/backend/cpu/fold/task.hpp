// What the schedule hands to a kernel of the fold engine. Only the kernels know the types of elements and states.
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/core/allocator.hpp>
#include <jagged/layout/jobs.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// One operand of a task: its places, and how far a kernel may look beyond them.
struct task_rows : token_places {
  bool low_halves = false;          // the index's entries can be read as 32 bits
  address_t last_entry = no_slack;  // prefetching may read the index up to here
  byte_stride ahead = 0;            // how far to prefetch along the rows,
  byte_stride entries_ahead = 0;    // or along the index
  address_t limit = no_slack;  // see `no_slack`. If it is that and the rows are `adjacent`, the sequence's end serves
  bool adjacent = false;       // each row follows the one before it

  task_rows() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`

  /// Where an `indexed` operand has the entry of sequence b's token 0.
  JAGGED_DETAIL_INLINE address_t entries_of(index_t b) const { return index + first(b) * entry_bytes; }
  /// The limit for a sequence's first n rows.
  JAGGED_DETAIL_INLINE address_t limit_of(address_t first_row, index_t n) const {
    return adjacent && limit == no_slack ? first_row + n * token_stride : limit;
  }
};

/// The rows that a paged sequence has in each of its pages in turn, from token t.
class page_walk {
 public:
  struct rows {
    address_t first;
    index_t count;
    byte_stride ahead;  // from each of them to a row that is worth prefetching
  };

  JAGGED_DETAIL_INLINE page_walk(const task_rows& side, index_t b, index_t t)
      : side_(side), place_(side.firsts[b] + t) {
    const index_t k = whole_pages(place_, side.page_size);
    entry_ = side.index + k * size_of<index_t>;
    place_ -= k * side.page_size;
  }

  /// At most `left` > 0 of them.
  JAGGED_DETAIL_INLINE rows next(index_t left) {
    const index_t page = load<index_t>(entry_);
    const index_t later = load<index_t>(min(entry_ + side_.entries_ahead, side_.last_entry));
    const index_t place = std::exchange(place_, 0);
    entry_ += size_of<index_t>;
    return {side_.base + page * side_.page_stride + place * side_.token_stride, min(side_.page_size - place, left),
            side_.ahead + (later - page) * side_.page_stride};
  }

 private:
  const task_rows& side_;
  index_t place_;
  address_t entry_;
};

/// As `pointer_to`, which nvcc refuses for a type that holds vectors.
template <class State>
State* states_at(address_t address) {
  return static_cast<State*>(pointer_to<void>(address));
}

struct no_index {};
struct any_index {};

/// The rows of one sequence in turn, from row t. `Index` is the type of their index's entries, if that is known.
template <class Index>
class row_walk {
 public:
  JAGGED_DETAIL_INLINE row_walk(const task_rows& side, index_t b, index_t t)
      : side_(side),
        origin_(side.origin(b)),
        stride_(side.token_stride),
        kind_(side.kind),
        narrow_(side.entry_bytes == 4) {
    if (is_strided()) {
      step_ = stride_;
      at_ = origin_ + t * step_;
    } else if (is_paged()) {
      step_ = 1;
      at_ = side.firsts[b] + t;
    } else {
      step_ = side.entry_bytes;
      at_ = side.entries_of(b) + t * step_;
    }
  }

  JAGGED_DETAIL_INLINE address_t next() {
    const index_t at = std::exchange(at_, at_ + step_);
    if (is_strided()) return at;
    if (is_paged())
      return row_cursor{row_kind::pages, 8, origin_, stride_, side_.index, at, side_.page_size, side_.page_stride}(0);
    const bool narrow = is_any ? narrow_ : sizeof(Index) == 4;
    return origin_ + stride_ * (narrow ? index_t{load<std::uint32_t>(at)} : load<index_t>(at));
  }

 private:
  static constexpr bool is_any = std::is_same_v<Index, any_index>;

  JAGGED_DETAIL_INLINE bool is_strided() const {
    return is_any ? kind_ == row_kind::strided : !std::is_integral_v<Index>;
  }
  JAGGED_DETAIL_INLINE bool is_paged() const { return is_any && __builtin_expect(kind_ == row_kind::pages, 0); }

  const task_rows& side_;
  address_t origin_;
  byte_stride stride_;
  row_kind kind_;
  bool narrow_;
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
  address_t limit = no_slack;
  index_t ahead = 0;
  address_t origin = 0;
  byte_stride table[tuning::tall_block_rows];

  /// Evenly spaced rows have one table for all their blocks.
  JAGGED_DETAIL_INLINE void prepare(const task_rows& side, index_t most) {
    ahead = side.ahead;
    for (index_t r = 0; side.strided() && r < most; ++r) table[r] = r * side.token_stride;
  }

  /// For the first n rows of sequence b.
  JAGGED_DETAIL_INLINE void start(const task_rows& side, index_t b, index_t n) {
    origin = side.origin(b);
    limit = side.limit_of(origin, n);
  }

  /// Rows [t, t + count) of sequence b. If they have an index, the first `bytes` of later ones are prefetched now.
  JAGGED_DETAIL_INLINE void open(const task_rows& side, index_t b, index_t t, index_t count, index_t bytes) {
    first = origin;
    if (__builtin_expect(side.strided(), 1)) {
      first += t * side.token_stride;
    } else {
      list(side, b, t, count, min(bytes, tuning::streamed_row_bytes));
    }
  }

 private:
  JAGGED_DETAIL_INLINE static void prefetch_row(address_t row, index_t bytes) {
    for (index_t at = 0; at < bytes; at += cache_line) prefetch(row + at);
    prefetch(row + bytes - 1);
  }

  JAGGED_DETAIL_NOINLINE void list(const task_rows& side, index_t b, index_t t, index_t count, index_t bytes) {
    const byte_stride stride = side.token_stride;
    const address_t from = origin;
    if (side.paged()) {
      page_walk pages(side, b, t);
      for (index_t r = 0; r < count;) {
        page_walk::rows part = pages.next(count - r);
        for (; part.count > 0; --part.count, part.first += stride) {
          table[r++] = part.first - from;
          prefetch_row(part.first + part.ahead, bytes);
        }
      }
      return;
    }
    const index_t step = side.entry_bytes;
    const auto row_at = [=](address_t at) {
      return stride * (step == 4 ? load<std::uint32_t>(at) : load<index_t>(at));
    };
    const byte_stride later = side.entries_ahead;
    const address_t last = side.last_entry;
    address_t entry = side.entries_of(b) + t * step;
    for (index_t r = 0; r < count; ++r, entry += step) {
      table[r] = row_at(entry);
      if (entry + later <= last) prefetch_row(from + row_at(entry + later), bytes);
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
  bool along_tokens;           // lanes take several rows at once, so a row has one state
  decltype(run) finish = run;  // for a task that `resumes`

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

/// The kernels that a call compiles, by what its types can reach.
enum class kernel_set {
  single,   // one strided element a token
  general,  // anything
  picks,    // a sum of picked rows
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
  fold_kernels held{};  // if it has one that keeps a row's sums in registers, for this kind of rows:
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
