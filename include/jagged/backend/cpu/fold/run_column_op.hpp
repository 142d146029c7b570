// The primitive that computes on the columns of sequences on the CPU: it picks the kernels, and then forgets the types.
#pragma once

#include <jagged/backend/cpu/fold/combine.hpp>
#include <jagged/backend/cpu/fold/kernels.hpp>
#include <jagged/backend/cpu/fold/packed_strips.hpp>
#include <jagged/backend/cpu/fold/sequence_strips.hpp>

namespace jagged::detail {

/// How the engine goes through a batch.
enum class fold_strategy {
  narrow_rows,   // each sequence is one flat array, and a vector holds at least two of its rows
  packed_tiles,  // all operands are one packed layout
  wide_rows,     // anything else
};

inline fold_strategy choose_fold(const column_job& job, const erased_op& op) {
  const auto flat = [&](const token_rows& rows, index_t bytes) { return rows.is_dense(job.columns * bytes); };
  if (job.columns <= op.most_narrow_columns && job.x.at.max_length <= INT32_MAX && flat(job.x, op.x_bytes) &&
      (op.y_bytes == 0 || flat(job.y, op.y_bytes)) && (op.kind == pass::reduce || flat(job.out, op.out_bytes))) {
    return fold_strategy::narrow_rows;
  }
  return packed_strips::suit(job, op, op.ragged) ? fold_strategy::packed_tiles : fold_strategy::wide_rows;
}

JAGGED_DETAIL_NOINLINE inline void run_folds(const cpu& dev, const column_job& job, const erased_op& op) {
  const fold_strategy strategy = choose_fold(job, op);
  if (strategy == fold_strategy::packed_tiles) return packed_strips(dev, job, op, op.ragged).run(dev);
  for (column_slab slab{0, 0, 0}; slab.piece < job.pieces; ++slab.piece) {
    for (slab.first = 0; slab.first < job.columns; slab.first += slab.columns) {
      const index_t left = job.columns - slab.first;
      const index_t whole = op.whole.run != nullptr ? left / op.whole.lanes * op.whole.lanes : 0;
      const fold_kernels& kernels = strategy == fold_strategy::narrow_rows ? op.narrow
                                    : whole > 0                            ? op.whole
                                                                           : op.ragged;
      slab.columns = min(whole > 0 ? whole : left, kernels.most_columns());
      sequence_strips(job, op, kernels, slab).run(dev);
    }
  }
}

template <class ColumnOp>
erased_op erase(const ColumnOp& op) {
  erased_op erased{&op,
                   nullptr,
                   ColumnOp::kind,
                   ColumnOp::tokens,
                   false,
                   size_of<typename ColumnOp::x>,
                   ColumnOp::has_y ? size_of<typename ColumnOp::y> : 0,
                   size_of<typename ColumnOp::out>};
  if constexpr (ColumnOp::kind != pass::map) {
    erased.if_empty = &op.if_empty;
    erased.counts = ColumnOp::fold_type::counts;
  }
  return erased;
}

template <class Op>
inline constexpr bool is_monoid = false;
template <class Identity, class Operation>
inline constexpr bool is_monoid<monoid<Identity, Operation>> = true;

/// For an operation whose 16-bit floats have become `fp16` or `bf16`, if they can. `jagged::compiled` has the common
/// ones.
template <class ColumnOp>
void run_kernels(const cpu& dev, const column_job& job, const ColumnOp& op) {
  using Op = typename ColumnOp::operation;
  const isa set = settings_of(dev).vectors;
  erased_op erased = erase(op);
  if constexpr (ColumnOp::kind == pass::map) {
    combine_schedule(dev, job, erased, JAGGED_DETAIL_DISPATCH(set, combiner<ColumnOp>::run)).run();
  } else {
    using W = typename ColumnOp::work;
    constexpr bool vectors = has_lanes<typename ColumnOp::x> && has_lanes<W> && has_lanes<typename ColumnOp::out> &&
                             (!ColumnOp::has_y || has_lanes<typename ColumnOp::y>)&&!(
                                 is_monoid<Op> && sizeof(W) < sizeof(typename ColumnOp::x));
    if constexpr (vectors && !is_monoid<Op>) {
      JAGGED_DETAIL_DISPATCH(set, set_vector_kernels<ColumnOp>(erased));
    }
    // Vectors hold positions and a running count in 32 bits.
    if constexpr (!vectors || is_monoid<Op> || gives_position<Op>) {
      if (!vectors || is_monoid<Op> || job.x.at.max_length > INT32_MAX)
        erased.ragged = portable::wide_kernels<ColumnOp, W, 1>();
    }
    if constexpr (vectors && is_monoid<Op>)
      erased.whole = JAGGED_DETAIL_DISPATCH(set, whole_vector_kernels<ColumnOp>());
    run_folds(dev, job, erased);
  }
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
  if constexpr (std::is_same_v<X, bool> && has_lanes<Out> && is_one_of<Op, sum, mean, running<mean>>) {
    use(column_op<Kind, Op, std::uint8_t, Y, Out>{op.op, op.if_empty, op.exclusive});
  } else {
    use(op);
  }
}

template <pass Kind, class Op, class X, class Y, class Out>
void run_column_op(const cpu& dev, const column_job& job, const column_op<Kind, Op, X, Y, Out>& op) {
  if (job.count() == 0 || job.row_elements() == 0) return;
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
