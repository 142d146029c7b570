// Chooses the lanes and registers of the fold engine's kernels, once for each instruction set.

/// The lanes of a vector kernel. Positions need 32 bits beside them, as do rows that are permuted.
template <class ColumnOp, bool Permuted,
          class W = wider<typename ColumnOp::work, std::conditional_t<gives_position<typename ColumnOp::operation>,
                                                                      void*, accumulated<typename ColumnOp::out>>>>
using lane_type = std::conditional_t<
    (sizeof(W) < 4 && (Permuted || gives_position<typename ColumnOp::operation>)),
    std::conditional_t<is_one_of<typename ColumnOp::operation, sum, prod, count_nonzero>, std::uint32_t, std::int32_t>,
    W>;

template <class ColumnOp, class W, int N>
fold_kernels wide_kernels() {
  using kernel = wide_rows<ColumnOp, W, N>;
  return {kernel::run, kernel::merge_rows, N, size_of<typename kernel::state>, false};
}

/// Whether it has `held_rows`. Two short vectors are too few to hide the latency of an extreme or a product.
template <class ColumnOp>
inline constexpr bool holds_rows = holds_sums<ColumnOp> ||
                                   (vector_bytes == 16 && ColumnOp::kind == pass::reduce &&
                                    is_one_of<typename ColumnOp::operation, prod, jagged::min, jagged::max> &&
                                    std::is_floating_point_v<typename ColumnOp::work> &&
                                    sizeof(typename ColumnOp::out) <= sizeof(typename ColumnOp::work));

/// Sets the kernels of an operation whose elements all have lanes.
template <class ColumnOp, kernel_set Set>
void set_vector_kernels(erased_op& op) {
  using W = lane_type<ColumnOp, false>;
  constexpr bool loop_serves = Set == kernel_set::single && has_portable_loop<ColumnOp>;
  if constexpr (!loop_serves) op.wide = wide_kernels<ColumnOp, W, lane_count<W>>();
  if constexpr (Set != kernel_set::single && sums_exponentials<typename ColumnOp::operation>)
    op.wide.run = peak_rows<ColumnOp, W, lane_count<W>>::run;
  if constexpr (Set != kernel_set::single && holds_rows<ColumnOp>) {
    constexpr row_kind kind = Set == kernel_set::pages ? row_kind::pages : row_kind::strided;
    op.held = op.wide;
    op.held.run = held_rows<ColumnOp, W, lane_count<W>, kind>::run;
    op.held_kind = kind;
  }
  if constexpr (Set != kernel_set::single && sweeps_scan<ColumnOp>) {
    op.held = op.wide;
    op.held.run = swept_scan<ColumnOp, W, lane_count<W>>::run;
  }
  if constexpr (ColumnOp::tokens == token_scope::all) {
    using P = lane_type<ColumnOp, true>;
    using kernel = narrow_rows<ColumnOp, P>;
    op.narrow = {kernel::template run<Set == kernel_set::pages>, kernel::merge_rows, lane_count<P>,
                 size_of<typename kernel::state>, true};
    op.most_narrow_columns = permutes && !(ColumnOp::has_y && ColumnOp::one_y) ? lane_count<P> / 2 : 1;
  }
}

template <class ColumnOp>
fold_kernels monoid_kernels() {
  return wide_kernels<ColumnOp, typename ColumnOp::work, lane_count<typename ColumnOp::work>>();
}
