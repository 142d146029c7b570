// Sums of rows of a few vectors, compiled once for each instruction set. They stay in registers from a sequence's first
// token to its last, so a bag costs no more than reading its rows. The additions are those of `wide_rows`, in its
// order.

template <class ColumnOp, class W, int N>
class held_rows : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::state;
  using typename base::value;
  using typename base::X;
  using typename base::Y;

 public:
  /// Runs the task if it suits, and returns whether it did.
  static bool run(const column_task& task, const ColumnOp& op) {
    const bool picked = task.x.index_stride != 0;
    if (task.steps != nullptr || !task.folds || task.resumes || task.columns > tuning::held_vectors * N ||
        (picked && !task.x.narrow_index) || task.y.index_stride != 0)
      return false;
    picked ? each<true>(task, op) : each<false>(task, op);
    return true;
  }

 private:
  template <bool Picked>
  JAGGED_DETAIL_NOINLINE static void each(const column_task& task, const ColumnOp& op) {
    const index_t whole = task.columns / N;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const index_t n = task.offsets[b + 1] - task.offsets[b];
      if (n == 0) {
        std::fill_n(pointer_to<Out>(task.out.origin(b)), task.columns, op.if_empty);
        continue;
      }
      // The last vector comes first, so that what its store spills into the next row is then overwritten.
      if (whole * N < task.columns) add<Picked, false>(task, op, b, n, whole, std::integer_sequence<int, 0>{});
      index_t v = 0;
      for (; v + 8 <= whole; v += 8) add<Picked, true>(task, op, b, n, v, std::make_integer_sequence<int, 8>{});
      if ((whole & 4) != 0)
        add<Picked, true>(task, op, b, n, std::exchange(v, v + 4), std::make_integer_sequence<int, 4>{});
      if ((whole & 2) != 0)
        add<Picked, true>(task, op, b, n, std::exchange(v, v + 2), std::make_integer_sequence<int, 2>{});
      if ((whole & 1) != 0) add<Picked, true>(task, op, b, n, v, std::integer_sequence<int, 0>{});
    }
  }

  /// Vectors v + K of sequence b, which has n tokens.
  template <bool Picked, bool Whole, int... K>
  JAGGED_DETAIL_INLINE static void add(const column_task& task, const ColumnOp& op, index_t b, index_t n, index_t v,
                                       std::integer_sequence<int, K...> /*vectors*/) {
    constexpr index_t bytes = N * size_of<X>;
    const fold_type f(op.op);
    const index_t high = min(task.high, n);
    const index_t count = task.columns - v * N;
    row_cursor rows = task.x.cursor(b);
    const index_t limit = task.x.limit_of(rows.origin, high);
    rows.origin += v * bytes;
    const bool looks_ahead = task.x.last_entry != no_slack;
    const index_t ahead = !Picked       ? task.x.ahead
                          : looks_ahead ? 4 * task.x.ahead
                                        : 0;  // picks outrun the usual distance
    const index_t last_entry = looks_ahead ? task.x.last_entry : index_max;
    const index_t step = Picked ? rows.index_stride : rows.stride;
    [[maybe_unused]] row_walk<no_index> y(ColumnOp::has_y ? task.y : task.x, b, task.low);
    state s[] = {(static_cast<void>(K), f.identity())...};
    index_t at = (Picked ? rows.index : rows.origin) + task.low * step;
    for (index_t left = high - task.low; left > 0; --left, at += step) {
      const index_t row = Picked ? rows.origin + load<std::uint32_t>(at) * rows.stride : at;
      const index_t later =
          Picked ? rows.origin + load<std::uint32_t>(min(at + ahead, last_entry)) * rows.stride : at + ahead;
      ((K * bytes % cache_line == 0 ? prefetch(later + K * bytes) : void()), ...);
      if (Picked) prefetch(later + (Whole ? index_t{sizeof...(K)} * bytes : count * size_of<X>)-1);
      value weight{};
      if constexpr (ColumnOp::has_y) weight = splat<W, N>(load_elements<Y, W, 1>(y.next()));
      ((s[K] = with_element(
            f, s[K],
            term_of<Op, ColumnOp::has_y>(
                Whole ? load_elements<X, W, N>(row + K * bytes) : load_elements<X, W, N>(row, count, limit), weight),
            0)),
       ...);
    }
    const index_t to = task.out.origin(b) + v * N * size_of<Out>;
    if (!task.concludes) {
      ((states_at<state>(task.states)[v + K] = s[K]), ...);
    } else if constexpr (Whole) {
      (store_elements<Out, W, N>(to + K * N * size_of<Out>, base::finish(f, s[K], n)), ...);
    } else {
      store_elements<Out, W, N>(to, base::finish(f, s[0], n), count, task.out.limit);
    }
  }
};
