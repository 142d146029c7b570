// The primitive that computes on the columns of sequences on the CPU: it picks the kernels, and then forgets the types.
#pragma once

#include <jagged/backend/cpu/fold/combine.hpp>
#include <jagged/backend/cpu/fold/copy_ends.hpp>
#include <jagged/backend/cpu/fold/kernels.hpp>
#include <jagged/backend/cpu/fold/packed_strips.hpp>
#include <jagged/backend/cpu/fold/sequence_strips.hpp>

namespace jagged::detail {

/// How the engine goes through a batch.
enum class fold_strategy {
  narrow_rows,   // each sequence is one flat array, and a vector holds at least two of its rows
  packed_tiles,  // all operands are one packed layout
  few_columns,   // rows of up to four columns that lie apart: a plain loop
  wide_rows,     // anything else
};

inline fold_strategy choose_fold(const column_job& job, const erased_op& op) {
  const auto flat = [&](const token_rows& rows, index_t bytes) { return rows.is_dense(job.columns * bytes); };
  const addressing& at = job.x.at;
  const bool few = op.few.run != nullptr && job.columns <= 4 &&
                   !(job.columns == op.wide.lanes && op.kind == pass::scan && !at.by_step());
  if (job.columns <= op.most_narrow_columns && at.max_length <= INT32_MAX && flat(job.x, op.x_bytes) &&
      (op.y_bytes == 0 || flat(job.y, op.y_bytes)) && (op.kind == pass::reduce || flat(job.out, op.out_bytes))) {
    return fold_strategy::narrow_rows;
  }
  // Steps that mostly hold one sequence are no wider than its rows.
  const bool thin = few && job.total < 2 * at.max_length;
  if (!thin && packed_strips::suit(job, op, op.wide)) return fold_strategy::packed_tiles;
  return few ? fold_strategy::few_columns : fold_strategy::wide_rows;
}

JAGGED_DETAIL_NOINLINE inline void run_folds(const cpu& dev, const column_job& job, const erased_op& op) {
  const fold_strategy strategy = choose_fold(job, op);
  if (strategy == fold_strategy::packed_tiles) return packed_strips(dev, job, op, op.wide).run(dev);
  const fold_kernels& kernels = strategy == fold_strategy::wide_rows     ? op.wide
                                : strategy == fold_strategy::few_columns ? op.few
                                                                         : op.narrow;
  for (column_slab slab{0, 0, 0}; slab.piece < job.pieces; ++slab.piece) {
    for (slab.first = 0; job.columns > slab.first; slab.first += slab.columns) {
      slab.columns = min(job.columns - slab.first, kernels.most_columns());
      sequence_strips(job, op, kernels, slab).run(dev);
    }
  }
}

/// For an operation whose 16-bit floats have become `fp16` or `bf16`, if they can. `jagged::compiled` has the common
/// ones.
template <class ColumnOp>
void run_kernels(const cpu& dev, const column_job& job, const ColumnOp& op) {
  using Op = typename ColumnOp::operation;
  const isa set = settings_of(dev).vectors;
  erased_op erased(op);
  if constexpr (ColumnOp::kind == pass::map) {
    combine_schedule(dev, job, erased, JAGGED_DETAIL_DISPATCH(set, combiner<ColumnOp>::run)).run();
  } else {
    using W = typename ColumnOp::work;
    constexpr bool vectors = has_lanes<typename ColumnOp::x> && has_lanes<W> && has_lanes<typename ColumnOp::out> &&
                             (!ColumnOp::has_y || has_lanes<typename ColumnOp::y>)&&!(
                                 is_monoid<Op> && sizeof(W) < sizeof(typename ColumnOp::x));
    if constexpr (is_monoid<Op>) {
      // The operator may not vectorise, so no more than half of the lanes are wasted.
      erased.wide = portable::wide_kernels<ColumnOp, W, 1>();
      if constexpr (vectors) {
        const addressing& at = job.x.at;
        const index_t columns = job.columns * (at.ranked() ? max(job.total / max(at.max_length, 1), 1) : 1);
        const fold_kernels widest = JAGGED_DETAIL_DISPATCH(set, monoid_kernels<ColumnOp>());
        if (columns >= 4 && 2 * columns >= portable::lane_count<W>)
          erased.wide = 2 * columns > widest.lanes ? widest : portable::monoid_kernels<ColumnOp>();
      }
    } else if constexpr (vectors) {
      JAGGED_DETAIL_DISPATCH(set, set_vector_kernels<ColumnOp>(erased));
      if constexpr (gives_position<Op>) {  // vectors hold positions in 32 bits
        if (job.x.at.max_length > INT32_MAX) erased.wide = portable::wide_kernels<ColumnOp, W, 1>();
      }
    } else {
      erased.wide = portable::wide_kernels<ColumnOp, W, 1>();
    }
    // Costlier folds are faster in vectors however few lanes they fill.
    if constexpr (vectors && ColumnOp::kind != pass::normalize &&
                  (is_monoid<Op> || is_one_of<Op, sum, count_nonzero, mean, jagged::min, jagged::max, running<sum>>)) {
      if constexpr (!is_one_of<fp16, typename ColumnOp::x, typename ColumnOp::out>) {
        erased.few = portable::few_columns<ColumnOp>::kernels();
      } else if constexpr (std::is_same_v<Op, sum> && ColumnOp::kind == pass::reduce) {  // bags, converted by the set
        erased.few = JAGGED_DETAIL_DISPATCH(set, few_columns<ColumnOp>::kernels());
      }
    }
    run_folds(dev, job, erased);
  }
}

/// A few sequences of contiguous rows, none longer than a chunk, and their contiguous results.
struct small_reduction {
  origins x;
  const index_t* offsets;
  index_t count;
  index_t columns;
  bool abutting;
  index_t out;
};

/// Runs the kernel that `run_kernels` would, without a schedule. Returns false if the rows are too wide for that.
template <class ColumnOp>
bool reduce_small(const cpu& dev, const small_reduction& job, const ColumnOp& op) {
  erased_op erased(op);
  JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, set_vector_kernels<ColumnOp>(erased));
  const bool narrow = job.columns <= erased.most_narrow_columns;
  if (!narrow &&
      (job.columns <= 4 || job.columns * erased.wide.state_bytes > tuning::state_bytes * erased.wide.lanes / 2))
    return false;
  column_task task;
  const index_t total = job.offsets[job.count];
  task.x.origin = job.x;
  task.x.stride = job.columns * erased.x_bytes;
  task.x.adjacent = true;
  if (job.abutting) task.x.limit = job.x(0) + total * task.x.stride;
  task.out.origin = {job.offsets, job.out};
  task.out.origin.sequence_stride = job.columns * erased.out_bytes;
  task.out.limit = job.out + job.count * task.out.origin.sequence_stride;
  task.offsets = job.offsets;
  task.end = job.count;
  task.columns = job.columns;
  task.usual_length = static_cast<std::uint32_t>(3 * total) / static_cast<std::uint32_t>(2 * job.count);
  (narrow ? erased.narrow : erased.wide).run(task, &op);
  return true;
}

/// Calls `use` with the operation on the types that stand for all those of one format.
template <pass Kind, class Op, class X, class Y, class Out, class Use>
void with_standard_types(const column_op<Kind, Op, X, Y, Out>& op, const Use& use) {
  if constexpr ((may_be_float16<X> || may_be_float16<Y> || may_be_float16<Out>)&&!is_monoid<Op> &&
                has_lanes<as_float16<X, fp16>> && has_lanes<as_float16<Out, fp16>> &&
                (std::is_same_v<Y, nothing> || has_lanes<as_float16<Y, fp16>>)) {
    const bool known = with_float16<X, Y, Out>([&](auto format) {
      using F = decltype(format);
      using standard = column_op<Kind, Op, as_float16<X, F>, as_float16<Y, F>, as_float16<Out, F>>;
      use(standard{op.op, load<as_float16<Out, F>>(address_of(&op.if_empty)), op.exclusive});
    });
    if (known) return;
  }
  if constexpr (std::is_same_v<X, bool> && has_lanes<Out> && is_one_of<Op, sum, count_nonzero, mean, running<mean>>) {
    use(column_op<Kind, Op, std::uint8_t, Y, Out>{op.op, op.if_empty, op.exclusive});
  } else {
    use(op);
  }
}

template <pass Kind, class Op, class X, class Y, class Out>
void run_column_op(const cpu& dev, const column_job& job, const column_op<Kind, Op, X, Y, Out>& op) {
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr (column_op<Kind, Op, X, Y, Out>::tokens != token_scope::all && std::is_same_v<X, Out> &&
                std::is_same_v<Y, nothing>) {
    const addressing& at = job.x.at;
    if (job.pieces == 1 && job.x.pick_bytes == 0 && !at.strides_vary() && !at.starts_late()) {
      return copy_ends(dev, job, std::is_same_v<Op, last>, &op.if_empty, size_of<Out>);
    }
  }
  with_standard_types(op, [&](const auto& standard) { run_kernels(dev, job, standard); });
}

template <class F, class X, class Y, class Out>
void run_column_op(const cpu& dev, const column_job& job, const combining<F, X, Y, Out>& op) {
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr (may_be_float16<X> && std::is_same_v<X, Y> && std::is_same_v<X, Out> &&
                is_one_of<F, sum, prod, jagged::min, jagged::max>) {
    if (with_float16<X>([&](auto format) {
          run_kernels(dev, job, combining<F, decltype(format), decltype(format), decltype(format)>{});
        }))
      return;
  }
  run_kernels(dev, job, op);
}

}  // namespace jagged::detail
