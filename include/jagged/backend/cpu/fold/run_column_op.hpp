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
  held_rows,     // float sums of a few vectors, which stay in registers
  bag_rows,      // sums and extremes of picked floats, of any width
  swept_scan,    // sums and extremes so far, of strided rows
  wide_rows,     // anything else
};

inline bool suits_narrow_rows(const column_job& job, const erased_op& op) {
  const auto flat = [&](const token_rows& rows, index_t bytes) { return rows.is_dense(job.columns() * bytes); };
  if (job.columns() > op.most_narrow_columns || job.x.max_length > INT32_MAX) return false;
  if (op.kind == pass::reduce && job.x.paged()) return job.x.token_stride == job.columns() * op.x_bytes;
  return flat(job.x, op.x_bytes) && (op.y_bytes == 0 || flat(job.y, op.y_bytes)) &&
         (op.kind == pass::reduce || flat(job.out, op.out_bytes));
}

inline bool suits_held_rows(const column_job& job, const erased_op& op) {
  return op.held.run != nullptr && job.columns() <= tuning::held_vectors * op.held.lanes &&
         job.x.kind == op.held_kind && job.y.strided();
}

inline fold_strategy choose_fold(const column_job& job, const erased_op& op) {
  if (op.held_kind == row_kind::picks) return fold_strategy::bag_rows;
  if (suits_narrow_rows(job, op)) return fold_strategy::narrow_rows;
  const bool fills_a_vector = job.columns() == op.wide.lanes && op.kind == pass::scan && job.x.kind != row_kind::steps;
  const bool few = op.few.run != nullptr && job.columns() <= tuning::few_columns && !fills_a_vector;
  const bool thin = few && job.total < 2 * job.x.max_length;  // steps that mostly hold one sequence
  if (!thin && packed_strips::suit(job, op, op.wide)) return fold_strategy::packed_tiles;
  if (few) return fold_strategy::few_columns;
  if (op.kind == pass::scan) {
    const bool sweeps = op.held.run != nullptr && job.x.strided() && job.out.strided();
    return sweeps ? fold_strategy::swept_scan : fold_strategy::wide_rows;
  }
  return suits_held_rows(job, op) ? fold_strategy::held_rows : fold_strategy::wide_rows;
}

inline const fold_kernels& kernels_of(fold_strategy strategy, const erased_op& op) {
  switch (strategy) {
    case fold_strategy::narrow_rows: return op.narrow;
    case fold_strategy::few_columns: return op.few;
    case fold_strategy::bag_rows:
    case fold_strategy::swept_scan:
    case fold_strategy::held_rows: return op.held;
    default: return op.wide;
  }
}

JAGGED_DETAIL_NOINLINE inline void fold_sequences(const cpu& dev, const column_job& job, const erased_op& op,
                                                  const fold_kernels& kernels) {
  for (column_slab slab{0, 0, 0}; slab.piece < job.row.pieces; ++slab.piece) {
    for (slab.first = 0; job.columns() > slab.first; slab.first += slab.columns) {
      slab.columns = min(job.columns() - slab.first, kernels.most_columns());
      sequence_strips(job, op, kernels, slab).run(dev);
    }
  }
}

template <class ColumnOp>
constexpr kernel_set kernel_set_for(reach_set allowed) {
  if constexpr (ColumnOp::kind != pass::map) {
    if (!vectorizes<ColumnOp> || is_monoid<typename ColumnOp::operation>) return kernel_set::general;
    if (allowed == 0) return kernel_set::single;
    if (reaches(allowed, row_kind::picks)) return holds_picks<ColumnOp> ? kernel_set::picks : kernel_set::general;
    if (reaches(allowed, row_kind::pages) && ColumnOp::kind == pass::reduce) return kernel_set::pages;
  }
  return kernel_set::general;
}

/// A user's operator may not vectorise, so no more than half of the lanes are wasted.
template <class ColumnOp>
fold_kernels kernels_for_monoid(isa set, const column_job& job) {
  using W = typename ColumnOp::work;
  if constexpr (vectorizes<ColumnOp>) {
    const index_t columns = job.columns() * (job.x.ranked() ? max(job.total / max(job.x.max_length, 1), 1) : 1);
    const fold_kernels widest = JAGGED_DETAIL_DISPATCH(set, monoid_kernels<ColumnOp>());
    if (columns >= tuning::few_columns && 2 * columns >= portable::lane_count<W>)
      return 2 * columns > widest.lanes ? widest : portable::monoid_kernels<ColumnOp>();
  }
  return portable::wide_kernels<ColumnOp, W, 1>();
}

/// One lane takes what vectors cannot: blocks that are narrower than any, ids beyond 32 bits, and unusual types.
template <class ColumnOp>
fold_kernels kernels_for_bags([[maybe_unused]] isa set, const column_job& job, [[maybe_unused]] const ColumnOp& op) {
  using W = typename ColumnOp::work;
  [[maybe_unused]] index_t width = job.columns();
  if constexpr (decodes<ColumnOp>) width = op.table.block_columns;
  if constexpr (holds_picks<ColumnOp> && (!decodes<ColumnOp> || std::is_same_v<W, float>)) {
    for (int each = static_cast<int>(set); each >= 0 && has_low_halves(job.x); --each) {
      const fold_kernels widest = JAGGED_DETAIL_DISPATCH(static_cast<isa>(each), bag_kernels<ColumnOp, W>(width));
      if (widest.run != nullptr) return widest;
    }
  }
  return portable::bag_rows<ColumnOp, W, 1>::kernels();
}

template <class ColumnOp, kernel_set Set>
erased_op with_kernels(isa set, const column_job& job, const ColumnOp& op) {
  using Op = typename ColumnOp::operation;
  using W = typename ColumnOp::work;
  erased_op erased(op);
  if constexpr (Set == kernel_set::picks) {
    erased.held = kernels_for_bags(set, job, op);
    erased.held_kind = row_kind::picks;
  } else if constexpr (is_monoid<Op>) {
    erased.wide = kernels_for_monoid<ColumnOp>(set, job);
  } else if constexpr (vectorizes<ColumnOp>) {
    JAGGED_DETAIL_DISPATCH(set, set_vector_kernels<ColumnOp, Set>(erased));
    if constexpr (gives_position<Op>) {  // vectors hold positions in 32 bits
      if (job.x.max_length > INT32_MAX) erased.wide = portable::wide_kernels<ColumnOp, W, 1>();
    }
  } else {
    erased.wide = portable::wide_kernels<ColumnOp, W, 1>();
  }
  if (ColumnOp::kind == pass::reduce && job.x.paged()) return erased;
  constexpr bool loops = Set == kernel_set::single || Set == kernel_set::general;
  if constexpr (loops && has_portable_loop<ColumnOp>) {
    erased.few = portable::few_columns<ColumnOp>::template kernels<Set>();
  } else if constexpr (loops && holds_sums<ColumnOp> && std::is_same_v<Op, sum>) {
    erased.few = JAGGED_DETAIL_DISPATCH(set, few_columns<ColumnOp>::template kernels<Set>());  // the set converts fp16
  }
  return erased;
}

/// For an operation whose 16-bit floats have become `fp16` or `bf16`, if they can. `jagged::compiled` has the common
/// ones.
template <kernel_set Set, class ColumnOp>
void run_kernels(const cpu& dev, const column_job& job, const ColumnOp& op) {
  const isa set = settings_of(dev).vectors;
  if constexpr (ColumnOp::kind == pass::map) {
    combine_schedule(dev, job, erased_op(op), JAGGED_DETAIL_DISPATCH(set, combiner<ColumnOp>::run)).run();
  } else {
    const erased_op erased = with_kernels<ColumnOp, Set>(set, job, op);
    const fold_strategy strategy = choose_fold(job, erased);
    if constexpr (Set == kernel_set::general) {
      if (strategy == fold_strategy::packed_tiles) return packed_strips(dev, job, erased, erased.wide).run(dev);
    }
    fold_sequences(dev, job, erased, kernels_of(strategy, erased));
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
template <kernel_set Set, class ColumnOp>
bool reduce_small(const cpu& dev, const small_reduction& job, const ColumnOp& op) {
  erased_op erased(op);
  JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, set_vector_kernels<ColumnOp, Set>(erased));
  const bool narrow = job.columns <= erased.most_narrow_columns;
  const bool held = erased.held.run != nullptr && job.columns <= tuning::held_vectors * erased.held.lanes;
  const bool fits_the_stack = job.columns * erased.wide.state_bytes <= tuning::state_bytes * erased.wide.lanes / 2;
  if (!narrow && (job.columns <= tuning::few_columns || !fits_the_stack)) return false;
  column_task task;
  const index_t total = job.offsets[job.count];
  task.x.start_at(job.x);
  task.x.token_stride = job.columns * erased.x_bytes;
  task.x.adjacent = true;
  if (job.abutting) task.x.limit = job.x(0) + total * task.x.token_stride;
  task.out.start_at({job.offsets, job.out});
  task.out.sequence_stride = job.columns * erased.out_bytes;
  task.out.limit = job.out + job.count * task.out.sequence_stride;
  task.offsets = job.offsets;
  task.end = job.count;
  task.columns = job.columns;
  task.usual_length = static_cast<std::uint32_t>(3 * total) / static_cast<std::uint32_t>(2 * job.count);
  (narrow ? erased.narrow : held ? erased.held : erased.wide).run(task, &op);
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

template <reach_set Reach, pass Kind, class Op, class X, class Y, class Out>
void run_column_op(const cpu& dev, const column_job& job, const column_op<Kind, Op, X, Y, Out>& op) {
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr (column_op<Kind, Op, X, Y, Out>::tokens != token_scope::all && std::is_same_v<X, Out> &&
                std::is_same_v<Y, nothing>) {
    const token_rows& at = job.x;
    if (job.row.pieces == 1 && (at.strided() || at.ranked()) && !at.strides_vary()) {
      return copy_ends(dev, job, std::is_same_v<Op, last>, &op.if_empty, size_of<Out>);
    }
  }
  with_standard_types(op, [&](const auto& standard) {
    run_kernels<kernel_set_for<bare<decltype(standard)>>(Reach)>(dev, job, standard);
  });
}

template <reach_set Reach, class ColumnOp, code_format Format>
void run_column_op(const cpu& dev, const column_job& job, const decoding<ColumnOp, Format>& op) {
  with_standard_types(static_cast<const ColumnOp&>(op), [&](const auto& standard) {
    run_kernels<kernel_set::picks>(dev, job, decoding<bare<decltype(standard)>, Format>{standard, op.table});
  });
}

template <reach_set Reach, class F, class X, class Y, class Out>
void run_column_op(const cpu& dev, const column_job& job, const combining<F, X, Y, Out>& op) {
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr (may_be_float16<X> && std::is_same_v<X, Y> && std::is_same_v<X, Out> &&
                is_one_of<F, sum, prod, jagged::min, jagged::max>) {
    if (with_float16<X>([&](auto format) {
          run_kernels<kernel_set::general>(dev, job,
                                           combining<F, decltype(format), decltype(format), decltype(format)>{});
        }))
      return;
  }
  run_kernels<kernel_set::general>(dev, job, op);
}

}  // namespace jagged::detail
