// Chooses the lanes and registers of the fold engine's kernels, once for each instruction set.

/// The lanes of a vector kernel. Positions need 32 bits beside them, as do rows that are permuted.
template <class ColumnOp, bool Permuted,
          class W = wider<typename ColumnOp::work, std::conditional_t<gives_position<typename ColumnOp::operation>,
                                                                      void*, accumulated<typename ColumnOp::out>>>>
using lane_type = std::conditional_t<
    (sizeof(W) < 4 && (Permuted || gives_position<typename ColumnOp::operation>)),
    std::conditional_t<is_one_of<typename ColumnOp::operation, sum, prod>, std::uint32_t, std::int32_t>, W>;

template <class ColumnOp, class W, int N>
fold_kernels wide_kernels() {
  using state = typename lane_op<ColumnOp, W, N>::state;
  // As many vectors as leave registers to spare. Costly folds gain nothing from more than two.
  constexpr index_t packs = max(size_of<state> / (N * size_of<W>), 1);
  constexpr bool costly =
      is_one_of<typename ColumnOp::operation, logsumexp, softmaxing<false>, softmaxing<true>, softmax_backward<true>> ||
      (ColumnOp::kind == pass::scan && std::is_same_v<typename ColumnOp::operation, variance>);
  constexpr int vectors = size_of < state >> 4 * vector_bytes                                     ? 1
                          : costly || (packs > 2 && !masks_bytes)                                 ? 2
                          : packs == 1 && ColumnOp::kind == pass::reduce && !masks_bytes && N > 1 ? 8
                                                                                                  : 4;
  using kernel = wide_rows<ColumnOp, W, N, std::make_integer_sequence<int, vectors>>;
  return {kernel::run, kernel::merge_rows, N, size_of<state>, false};
}

/// Sets the kernels of an operation whose elements all have lanes.
template <class ColumnOp>
void set_vector_kernels(erased_op& op) {
  using W = lane_type<ColumnOp, false>;
  op.ragged = wide_kernels<ColumnOp, W, lane_count<W>>();
  if constexpr (ColumnOp::tokens == token_scope::all) {
    using P = lane_type<ColumnOp, true>;
    using kernel = narrow_rows<ColumnOp, P>;
    op.narrow = {kernel::run, kernel::merge_rows, lane_count<P>, size_of<typename kernel::state>, true};
    op.most_narrow_columns = permutes && !(ColumnOp::has_y && ColumnOp::one_y) ? lane_count<P> / 2 : 1;
  }
}

/// A user's operator gets vectors only where every lane is a real element.
template <class ColumnOp>
fold_kernels whole_vector_kernels() {
  return wide_kernels<ColumnOp, typename ColumnOp::work, lane_count<typename ColumnOp::work>>();
}
