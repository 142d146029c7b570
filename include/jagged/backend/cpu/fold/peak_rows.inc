// Softmax and logsumexp of wide rows, compiled once for each instruction set. A chunk's rows are walked a cache line of
// columns at a time: once for their peaks, and again, from the cache, for their exponentials. So each element costs one
// plain exponential, where `wide_rows` takes one to merge it and another to write it.

template <class ColumnOp, class W, int N>
class peak_rows : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using base::kind;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::state;
  using typename base::value;
  using typename base::X;

  static constexpr int together = cache_line / vector_bytes;
  static constexpr index_t bytes = N * size_of<X>;
  static constexpr bool keeps_shares = std::is_same_v<Op, softmaxing<false>>;

 public:
  /// `fold_kernels::run`. The later stages of a long sequence, and rows that have an index, are left to `wide_rows`.
  /// So are chunks and tiles where a line is one vector, as it is no slower there.
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    if constexpr (together > 1) {
      if (task.folds && task.steps != nullptr) return fold_tile(task, op);
    }
    const bool pays = together > 1 ? task.folds : task.states == 0;
    if (pays && task.x.strided() && task.out.strided()) return fold_sequences(task, op);
    wide_rows<ColumnOp, W, N>::run(task, erased);
  }

 private:
  /// The first `rows` rows of a task in sequence b, from their vector v.
  struct strip {
    index_t b;
    index_t rows;
    index_t v;
  };

  static void fold_sequences(const column_task& task, const ColumnOp& op) {
    const index_t grouped = task.columns / (together * N) * together;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const index_t rows = min(task.high, task.offsets[b + 1] - task.offsets[b]) - task.low;
      if (rows == 0) {
        if constexpr (kind == pass::reduce) std::fill_n(pointer_to<Out>(task.out.origin(b)), task.columns, op.if_empty);
        continue;
      }
      // The last vector comes first, so that what its stores spill into the next row is then overwritten.
      for (index_t v = divide_up(task.columns, N) - 1; v >= grouped; --v)
        fold_strip<no_index, false>(task, op, {b, rows, v}, std::integer_sequence<int, 0>{});
      for (index_t v = 0; v < grouped; v += together)
        fold_strip<no_index, true>(task, op, {b, rows, v}, std::make_integer_sequence<int, together>{});
    }
  }

  /// A packed tile has fewer rows the further right a vector is.
  static void fold_tile(const column_task& task, const ColumnOp& op) {
    index_t rows = min(task.high, task.offsets[1]) - task.low;
    for (index_t v = 0; v * N < task.columns;) {
      while (task.columns_at(task.low + rows - 1) <= v * N) --rows;
      if (task.columns_at(task.low + rows - 1) >= (v + together) * N) {
        fold_strip<any_index, true>(task, op, {0, rows, v}, std::make_integer_sequence<int, together>{});
        v += together;
      } else {
        fold_strip<any_index, false>(task, op, {0, rows, v++}, std::integer_sequence<int, 0>{});
      }
    }
  }

  /// Vectors v + K. Unless they are `Whole` there is one, which in a tile narrows from row to row.
  template <class Index, bool Whole, int... K>
  JAGGED_DETAIL_INLINE static void fold_strip(const column_task& task, const ColumnOp& op, const strip& q,
                                              std::integer_sequence<int, K...> /*vectors*/) {
    constexpr bool tiled = std::is_same_v<Index, any_index>;
    constexpr bool narrows = tiled && !Whole;
    const fold_type f(op.op);
    const index_t at = q.v * bytes;
    const byte_stride ahead = task.x.ahead;
    const address_t limit = task.x.limit_of(task.x.origin(q.b), task.low + q.rows);
    const row_walk<Index> rows(task.x, q.b, task.low);
    index_t count = min(task.columns - q.v * N, N);

    value peaks[] = {(static_cast<void>(K), f.identity().peak)...};
    row_walk<Index> first_walk = rows;
    for (index_t r = 0; r < q.rows; ++r) {
      const address_t row = first_walk.next() + at;
      if constexpr (narrows) count = task.columns_at(task.low + r) - q.v * N;
      ((peaks[K] = kept<narrows>(count, higher(get<Whole>(row + K * bytes, count, limit), peaks[K]), peaks[K])), ...);
    }

    value shares[keeps_shares && !tiled ? tuning::chunk_rows : 1][sizeof...(K)];
    value totals[] = {(static_cast<void>(K), value{})...};
    row_walk<Index> second_walk = rows;
    for (index_t r = 0; r < q.rows; ++r) {
      const address_t row = second_walk.next() + at;
      prefetch(row + cache_line);
      if constexpr (!tiled) prefetch(row + ahead);
      if constexpr (narrows) count = task.columns_at(task.low + r) - q.v * N;
      const value parts[] = {
          kept<narrows>(count, f.share(get<Whole>(row + K * bytes, count, limit), peaks[K]), value{})...};
      ((totals[K] += parts[K]), ...);
      if constexpr (keeps_shares && !tiled) ((shares[r][K] = parts[K]), ...);
    }

    if (tiled || task.states != 0) {
      ((states_at<state>(task.states)[q.v + K] = state{peaks[K], totals[K]}), ...);
    } else if constexpr (kind == pass::reduce) {
      const address_t to = task.out.origin(q.b) + q.v * N * size_of<Out>;
      (put<Whole>(to + K * N * size_of<Out>, f.finish(state{peaks[K], totals[K]}, 0), count, task.out.limit), ...);
    } else {
      const state s[] = {f.conclude({peaks[K], totals[K]})...};
      const address_t out_limit = task.out.limit_of(task.out.origin(q.b), q.rows);
      const byte_stride out_ahead = task.out.ahead;
      row_walk<Index> x = rows;
      row_walk<Index> out(task.out, q.b, 0);
      for (index_t r = 0; r < q.rows; ++r) {
        [[maybe_unused]] const address_t row = x.next() + at;
        const address_t to = out.next() + q.v * N * size_of<Out>;
        prefetch(to + cache_line);
        prefetch(to + out_ahead);
        const value results[] = {(keeps_shares ? shares[r][K] * s[K].total
                                               : f.apply(s[K], get<Whole>(row + K * bytes, count, limit), value{}))...};
        (put<Whole>(to + K * N * size_of<Out>, results[K], count, out_limit), ...);
      }
    }
  }

  template <bool Narrows>
  JAGGED_DETAIL_INLINE static value kept(index_t count, value first, value rest) {
    return Narrows ? first_lanes<W>{count}(first, rest) : first;
  }

  template <bool Whole>
  JAGGED_DETAIL_INLINE static value get(address_t from, index_t count, address_t limit) {
    return Whole ? load_elements<X, W, N>(from) : load_elements<X, W, N>(from, count, limit);
  }

  template <bool Whole>
  JAGGED_DETAIL_INLINE static void put(address_t to, value results, index_t count, address_t limit) {
    Whole ? store_elements<Out, W, N>(to, results) : store_elements<Out, W, N>(to, results, count, limit);
  }
};
