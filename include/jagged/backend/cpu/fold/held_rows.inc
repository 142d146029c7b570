// Sums of rows of a few vectors, compiled once for each instruction set. They stay in registers from a sequence's first
// token to its last, across pages too, so a sum costs no more than reading its rows. The additions are those of
// `wide_rows`, in its order.
//
//   100 columns in 16 lanes: one walk for the last 4 columns, then one for 4 vectors and one for 2.

template <class ColumnOp, class W, int N, row_kind Kind>
class held_rows : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::state;
  using typename base::value;
  using typename base::X;
  using typename base::Y;

  static constexpr index_t bytes = N * size_of<X>;

 public:
  /// `fold_kernels::run`, for a task that does not resume.
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    const index_t whole = task.columns / N;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const index_t n = task.offsets[b + 1] - task.offsets[b];
      if (n == 0) {
        std::fill_n(pointer_to<Out>(task.out.origin(b)), task.columns, op.if_empty);
        continue;
      }
      // The last vector comes first, so that what its store spills into the next row is then overwritten.
      if (whole * N < task.columns) add<false>(task, op, b, n, whole, std::integer_sequence<int, 0>{});
      index_t v = 0;
      for (; v + 8 <= whole; v += 8) add<true>(task, op, b, n, v, std::make_integer_sequence<int, 8>{});
      if ((whole & 4) != 0) add<true>(task, op, b, n, std::exchange(v, v + 4), std::make_integer_sequence<int, 4>{});
      if ((whole & 2) != 0) add<true>(task, op, b, n, std::exchange(v, v + 2), std::make_integer_sequence<int, 2>{});
      if ((whole & 1) != 0) add<true>(task, op, b, n, v, std::integer_sequence<int, 0>{});
    }
  }

 private:
  /// Vectors v + K of sequence b, which has n tokens.
  template <bool Whole, int... K>
  JAGGED_DETAIL_INLINE static void add(const column_task& task, const ColumnOp& op, index_t b, index_t n, index_t v,
                                       std::integer_sequence<int, K...> /*vectors*/) {
    const fold_type f(op.op);
    const task_rows& x = task.x;
    const index_t high = min(task.high, n);
    const index_t count = task.columns - v * N;
    const address_t limit = x.limit_of(x.origin(b), high);
    const address_t origin = x.origin(b) + v * bytes;
    const byte_stride step = x.token_stride;
    [[maybe_unused]] row_walk<no_index> y(ColumnOp::has_y ? task.y : x, b, task.low);
    [[maybe_unused]] std::conditional_t<Kind == row_kind::pages, page_walk, row_walk<no_index>> pages(x, b, task.low);
    state s[] = {(static_cast<void>(K), f.identity())...};
    for (index_t left = high - task.low; left > 0;) {
      page_walk::rows part{origin + task.low * step, left, x.ahead};
      if constexpr (Kind == row_kind::pages) part = pages.next(left), part.first += v * bytes;
      left -= part.count;
      for (address_t row = part.first; part.count > 0; --part.count, row += step) {
        ((K * bytes % cache_line == 0 ? prefetch(row + part.ahead + K * bytes) : void()), ...);
        value weight{};
        if constexpr (ColumnOp::has_y) weight = splat<W, N>(load_elements<Y, W, 1>(y.next()));
        const value elements[] = {
            (Whole ? load_elements<X, W, N>(row + K * bytes) : load_elements<X, W, N>(row, count, limit))...};
        ((s[K] = with_element(f, s[K], term_of<Op, ColumnOp::has_y>(elements[K], weight), 0)), ...);
      }
    }
    const address_t to = task.out.origin(b) + v * N * size_of<Out>;
    if (!task.concludes) {
      ((states_at<state>(task.states)[v + K] = s[K]), ...);
    } else if constexpr (Whole) {
      (store_elements<Out, W, N>(to + K * N * size_of<Out>, base::finish(f, s[K], n)), ...);
    } else {
      store_elements<Out, W, N>(to, base::finish(f, s[0], n), count, task.out.limit);
    }
  }
};
