// Picks vector or scalar code for a program, on whole short sequences and on chunks of long ones.
#pragma once

#include <jagged/backend/cpu/fold/row_queue.hpp>
#include <jagged/backend/cpu/fold/row_sources.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/vector_folds.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/vector_softmax.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// `op` is the operation of vector_folds.inc that does a program's fold, or void.
template <class ColumnOp>
struct vector_fold {
  using op = void;
};

template <class Op, class T, class Weight>
struct vector_fold<reducing<Op, T, Weight, T>> {
  static constexpr bool divides = std::is_same_v<Op, mean>;
  static constexpr bool suits = (std::is_same_v<T, float> || std::is_same_v<T, double>)&&(
      divides || std::is_same_v<Op, sum> || std::is_same_v<Op, jagged::min> || std::is_same_v<Op, jagged::max>);
  using op = std::conditional_t<suits, std::conditional_t<divides, sum, Op>, void>;
};

template <class ColumnOp>
class program_kernels {
  using state = typename ColumnOp::state;
  using T = typename ColumnOp::x;
  using out_type = typename ColumnOp::out;
  using vector_op = typename vector_fold<ColumnOp>::op;
  static constexpr pass kind = ColumnOp::kind;
  static constexpr bool folds_vectors = !std::is_void_v<vector_op>;
  static constexpr bool sums_exponentials =
      std::is_same_v<state, exponentials<float>> && std::is_same_v<T, float> && !ColumnOp::has_y && kind != pass::scan;
  static constexpr bool takes_log = std::is_same_v<ColumnOp, softmaxing<float, true>>;
  static constexpr index_t block_columns = max(2048 / size_of<state>, 1);

 public:
  program_kernels(const cpu& dev, const column_job& job, const ColumnOp& program)
      : job_(job),
        program_(program),
        vectors_(settings_of(dev).vectors),
        arrays_(job.columns == 1 && !ColumnOp::has_y && job.x.is_dense(size_of<T>) &&
                (kind == pass::reduce || job.out.is_dense(size_of<T>))) {}

  /// Does everything for sequences [begin, end), none longer than a chunk.
  void whole(index_t begin, index_t end) const {
    if constexpr (folds_vectors) {
      if (fold_whole(begin, end)) return;
    } else if constexpr (sums_exponentials && kind == pass::normalize) {
      if (arrays_ && job_.pieces == 1)
        return JAGGED_DETAIL_DISPATCH(vectors_, softmax_arrays<takes_log>(job_, begin, end));
    }
    state states[block_columns];
    for (index_t b = begin; b < end; ++b) {
      const index_t n = job_.length(b);
      if (kind != pass::reduce && n == 0) continue;
      const index_t from = ColumnOp::tokens == token_scope::last ? max(n - 1, 0) : 0;
      for_blocks(b, from, ColumnOp::tokens == token_scope::first ? min(n, 1) : n,
                 [&](const block_of_rows& block, index_t /*first*/) {
                   if constexpr (kind == pass::reduce || kind == pass::normalize) {
                     fold_block(block, states);
                     conclude_block(block, states);
                   } else {
                     for (index_t c = 0; c < block.columns; ++c) states[c] = program_.identity();
                   }
                   if constexpr (kind != pass::reduce) apply_block(block, states);
                 });
    }
  }

  /// Sets a row of states to the fold of tokens [begin, end).
  void fold(index_t b, index_t begin, index_t end, state* row) const {
    if constexpr (folds_vectors) {
      if (job_.columns > 1) {
        const index_t bounds[] = {begin, end};
        const auto as_sequence_0 = [&](const auto& rows) {
          const index_t skip = rows.first(b) - rows.first(0) + begin * rows.step;
          return fold_directly(rows, {bounds, skip, address_of(row), 0}, 0, 1, false);
        };
        if (with_row_source(as_sequence_0)) return;
        row_queue<T> queue(job_.columns);
        const auto carry_out = [&] { fold_queued(queue); };
        for (index_t piece = 0; piece < job_.pieces; ++piece) {
          queue.template add<ColumnOp::has_y>(
              job_, {b, begin, end, piece, 0, 0},
              {address_of(row + piece * job_.columns), 0, 0, program_.identity(), 0, false}, carry_out);
        }
        return queue.flush(carry_out);
      }
    }
    for_blocks(b, begin, end, [&](const block_of_rows& block, index_t first) { fold_block(block, row + first); });
  }

  /// Given the states of a whole sequence, writes its result or prepares them for `apply`.
  void conclude(index_t b, state* row) const {
    for_blocks(b, 0, 0, [&](const block_of_rows& block, index_t first) { conclude_block(block, row + first); });
  }

  /// Writes tokens [begin, end). A map has no `row` of states.
  void apply(index_t b, index_t begin, index_t end, const state* row) const {
    state states[block_columns];
    for_blocks(b, begin, end, [&](const block_of_rows& block, index_t first) {
      for (index_t c = 0; kind != pass::map && c < block.columns; ++c) states[c] = row[first + c];
      apply_block(block, states);
    });
  }

 private:
  /// Calls `use(block, the place of its first column in the row)`.
  template <class Use>
  JAGGED_DETAIL_INLINE void for_blocks(index_t b, index_t begin, index_t end, const Use& use) const {
    for (index_t piece = 0; piece < job_.pieces; ++piece) {
      for (index_t c = 0; c < job_.columns; c += block_columns) {
        use(block_of_rows{b, begin, end, piece, c, min(block_columns, job_.columns - c)}, piece * job_.columns + c);
      }
    }
  }

  /// The vector kernels take a single column for an array of tokens, so any other is left to scalar code.
  bool suits_vectors(const block_of_rows& block) const { return block.columns > 1 || arrays_; }

  JAGGED_DETAIL_INLINE void fold_block(const block_of_rows& block, state* states) const {
    if constexpr (sums_exponentials) {
      if (suits_vectors(block)) return JAGGED_DETAIL_DISPATCH(vectors_, fold_exponentials(job_, block, states));
    } else if constexpr (folds_vectors) {
      if (arrays_ && block.end - block.begin > 16) {
        *states = JAGGED_DETAIL_DISPATCH(
            vectors_, fold_array<vector_op, T>(block.in<T>(job_.x)(block.begin), block.end - block.begin));
        return;
      }
    }
    fold_columns(job_, program_, block, states);
  }

  JAGGED_DETAIL_INLINE void conclude_block(const block_of_rows& block, state* states) const {
    if constexpr (kind == pass::reduce) {
      out_type* const out = pointer_to<out_type>(block.in<out_type>(job_.out).origin);
      const index_t n = job_.length(block.sequence);
      for (index_t c = 0; c < block.columns; ++c) out[c] = program_.finish(states[c], n);
    } else {
      for (index_t c = 0; c < block.columns; ++c) states[c] = program_.conclude(states[c]);
    }
  }

  void apply_block(const block_of_rows& block, state* states) const {
    if constexpr (sums_exponentials) {
      if (suits_vectors(block)) return JAGGED_DETAIL_DISPATCH(vectors_, apply_softmax<takes_log>(job_, block, states));
    }
    apply_columns(job_, program_, block, states);
  }

  void fold_queued(const row_queue<T>& queue) const {
    JAGGED_DETAIL_DISPATCH(vectors_, fold_queue<vector_op, T, ColumnOp::has_y>(queue));
  }

  /// Returns whether a vector kernel suited the job.
  bool fold_whole(index_t begin, index_t end) const {
    constexpr bool divides = vector_fold<ColumnOp>::divides;
    const T if_empty = program_.if_empty;
    if (job_.columns == 1) {
      if (!arrays_ || job_.pieces > 1 || vectors_ == isa::portable) return false;
      if (2 * job_.total < 3 * job_.count()) {
        JAGGED_DETAIL_DISPATCH(vectors_, fold_sparse_arrays<vector_op, T>(job_, begin, end, divides, if_empty));
      } else if (job_.total * size_of<T> <= job_.count() * (vectors_ == isa::avx512 ? 40 : 20)) {
        JAGGED_DETAIL_DISPATCH(vectors_, fold_arrays<vector_op, T, true>(job_, begin, end, divides, if_empty));
      } else {
        JAGGED_DETAIL_DISPATCH(vectors_, fold_arrays<vector_op, T, false>(job_, begin, end, divides, if_empty));
      }
      return true;
    }
    const fold_targets to{job_.x.at.offsets, 0, job_.out.at.base, job_.out.at.sequence_stride};
    if (!with_row_source([&](const auto& rows) { return fold_directly(rows, to, begin, end, divides); })) {
      queue_whole(begin, end);
    }
    return true;
  }

  /// Returns `use(rows)` for the source in row_sources.hpp that suits the job, or false if none does.
  template <class Use>
  bool with_row_source(const Use& use) const {
    using picked = picked_rows<ColumnOp::has_y>;
    if (picked::suits(job_, size_of<T>)) return use(picked(job_));
    if constexpr (!ColumnOp::has_y) {
      const index_t stride = job_.x.at.token_stride;
      if (job_.x.is_dense(stride)) return use(spaced_rows{origins(job_.x.at), stride});
    }
    return false;
  }

  /// Returns whether a row was a whole number of vectors that fit in registers.
  template <class Rows>
  bool fold_directly(const Rows& rows, const fold_targets& to, index_t begin, index_t end, bool divides) const {
    const index_t bytes = job_.columns * size_of<T>;
    const isa set = bytes <= 16 ? isa::portable : bytes <= 32 && vectors_ == isa::avx512 ? isa::avx2 : vectors_;
    const index_t one = set == isa::avx512 ? 64 : set == isa::avx2 ? 32 : 16;
    if (job_.pieces > 1 || (bytes != one && bytes != 2 * one && bytes != 4 * one && bytes != 8 * one)) return false;
    JAGGED_DETAIL_DISPATCH(set,
                           fold_rows<vector_op, T>(job_.columns, rows, to, begin, end, divides, program_.if_empty));
    return true;
  }

  void queue_whole(index_t begin, index_t end) const {
    const auto stretch_of = [&](index_t b, index_t target) -> row_stretch<T> {
      const index_t n = job_.length(b);
      return {target,
              0,
              0,
              n > 0 ? program_.identity() : program_.if_empty,
              vector_fold<ColumnOp>::divides ? static_cast<T>(n) : 0,
              false};
    };
    row_queue<T> queue(job_.columns);
    const auto carry_out = [&] { fold_queued(queue); };
    if (job_.pieces == 1 && !queue.has_long_rows() && job_.x.at.abutting && (!ColumnOp::has_y || job_.y.at.abutting)) {
      for (index_t next = 0;
           (next = queue.template add_abutting<ColumnOp::has_y>(job_, begin, end, stretch_of)) > begin; begin = next) {
        queue.flush(carry_out);
      }
    }
    for (index_t b = begin; b < end; ++b) {
      for (index_t piece = 0; piece < job_.pieces; ++piece) {
        queue.template add<ColumnOp::has_y>(job_, {b, 0, job_.length(b), piece, 0, 0},
                                            stretch_of(b, job_.out.cursor(b, piece).origin), carry_out);
      }
    }
    queue.flush(carry_out);
  }

  const column_job& job_;
  const ColumnOp& program_;
  isa vectors_;
  bool arrays_;  // each piece of each sequence is one array of elements
};

}  // namespace jagged::detail
