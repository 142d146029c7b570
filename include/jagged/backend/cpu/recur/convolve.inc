// Depthwise convolution, compiled once for each instruction set. Every kernel adds the taps' terms from the oldest.

/// Lanes go across the columns, and rows go by in their order. It takes any strides, and with one lane any type.
template <class ColumnOp, int N>
class wide_convolution {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  using value = pack<W, N>;

 public:
  /// Each row and each tap that is loaded serves `Rows` results.
  template <int Rows, int Vectors>
  static void convolve(const group_task& task) {
    const recurrence_job& job = *task.job;
    for (index_t b = task.begin; b < task.end; ++b) {
      const index_t high = min(task.high, job.length(b));
      for (index_t t = task.low; t < high; t += Rows) {
        for (index_t g = 0; g < task.group_count; ++g)
          sweep<Vectors>(results<Rows>{sequence(job, b, task.groups[g]), t, high}, task.groups[g].columns);
      }
    }
  }

  /// Replaces each history. With `Writes`, for sequences of one token at most, it also gives their results.
  template <bool Writes>
  static void advance(const group_task& task) {
    for (index_t b = task.begin; b < task.end && task.low == 0; ++b) {
      for (index_t g = 0; g < task.group_count && task.job->length(b) > 0; ++g)
        sweep<tuning::group_vectors>(shift<Writes>{sequence(*task.job, b, task.groups[g])}, task.groups[g].columns);
    }
  }

 private:
  template <int Vectors, class Step>
  JAGGED_DETAIL_INLINE static void sweep(const Step& step, index_t columns) {
    using whole = group_lanes<W, N, fullness::whole, Vectors>;
    index_t c = 0;
    for (; c + whole::most_columns <= columns; c += whole::most_columns) step(whole(0, c), typename whole::numbers{});
    if (c < columns) step(group_lanes<W, N, fullness::some, Vectors>(columns - c, c), typename whole::numbers{});
  }

  /// One group of a sequence's rows, which has its history before it, and zeros beyond.
  struct sequence {
    spaced x;
    spaced taps;
    spaced out;
    spaced history;  // from its end. That is 0 if there is none
    index_t length;
    index_t tap_count;
    index_t reach;
    const carried_rows& state;

    JAGGED_DETAIL_INLINE sequence(const recurrence_job& job, index_t b, const column_group& group)
        : x{job.x.origin(b) + group.x, job.x.token_stride},
          taps{job.y.base + group.y, job.y.token_stride},
          out{job.out.origin(b) + group.out, job.out.token_stride},
          history{job.state.of(b), job.state.history_stride},
          length(job.length(b)),
          tap_count(job.window),
          reach(job.window - 1 - job.lookahead),
          state(job.state) {
      if (history.first != 0) history.first = history(reach) + group.state;
    }

    template <class Lanes, int... K>
    JAGGED_DETAIL_INLINE void get(index_t t, value* row, const Lanes& in,
                                  std::integer_sequence<int, K...> /*vectors*/) const {
      if (__builtin_expect(!outside(t, length), 1)) {
        JAGGED_DETAIL_EACH_VECTOR(in, row[K] = in.template get<X>(x(t), K));
      } else if (t < 0 && history.first != 0) {
        JAGGED_DETAIL_EACH_VECTOR(in, row[K] = in.template get_carried<X>(state, history(t), K));
      } else {
        ((row[K] = value{}), ...);
      }
    }
    template <class Lanes, int... K>
    JAGGED_DETAIL_INLINE void put(index_t t, const value* row, const Lanes& in,
                                  std::integer_sequence<int, K...> /*vectors*/) const {
      JAGGED_DETAIL_EACH_VECTOR(in, in.template put<Out>(out(t), K, row[K]));
    }
  };

  /// Writes the tokens from t that are below `high`.
  template <int Rows>
  struct results {
    sequence q;
    index_t t;
    index_t high;

    template <class Lanes, int... K>
    JAGGED_DETAIL_INLINE void operator()(const Lanes& in, std::integer_sequence<int, K...> vectors) const {
      run(in, vectors, std::make_integer_sequence<int, Rows>{}, std::make_integer_sequence<int, Rows * sizeof...(K)>{});
    }

    /// Vector I is vector `I % width` of row `I / width`.
    template <class Lanes, int... K, int... R, int... I>
    JAGGED_DETAIL_INLINE void run(const Lanes& in, std::integer_sequence<int, K...> vectors,
                                  std::integer_sequence<int, R...> /*rows*/,
                                  std::integer_sequence<int, I...> /*all*/) const {
      constexpr int width = sizeof...(K);
      value totals[sizeof...(I)] = {}, rows[sizeof...(I)] = {}, tap[width] = {};
      ((R > 0 ? q.get(t - q.reach + R - 1, rows + R * width, in, vectors) : void()), ...);
      for (index_t k = 0; k < q.tap_count; ++k) {
        ((rows[I] = rows[min(I + width, Rows * width - 1)]), ...);
        q.get(t - q.reach + Rows - 1 + k, rows + (Rows - 1) * width, in, vectors);
        JAGGED_DETAIL_EACH_VECTOR(in, tap[K] = in.template get<Y>(q.taps(k), K));
        ((totals[I] = mul_add(tap[I % width], rows[I], totals[I])), ...);
      }
      ((R == 0 || t + R < high ? q.put(t + R, totals + R * width, in, vectors) : void()), ...);
    }
  };

  template <bool Writes>
  struct shift {
    sequence q;

    template <class Lanes, int... K>
    JAGGED_DETAIL_INLINE void operator()(const Lanes& in, std::integer_sequence<int, K...> vectors) const {
      value total[sizeof...(K)] = {}, row[sizeof...(K)] = {};
      for (index_t k = 0; k < q.tap_count; ++k) {
        q.get(q.length - q.tap_count + k, row, in, vectors);
        if constexpr (Writes)
          JAGGED_DETAIL_EACH_VECTOR(in, total[K] = mul_add(in.template get<Y>(q.taps(k), K), row[K], total[K]));
        if (k > 0 && q.history.first != 0)
          JAGGED_DETAIL_EACH_VECTOR(in, in.template put_carried<X>(q.state, q.history(k - q.tap_count), K, row[K]));
      }
      if constexpr (Writes) q.put(0, total, in, vectors);
    }
  };
};

/// Flat rows are staged with what lies before and after them. Each tap is then one multiplication of a shifted vector.
///
///   taps [p q r], tokens [a b c] and [d]: the tile is 0 0 a b c 0 0 d, and a b c give p (0 0 a) + q (0 a b) + r (a b
///   c).
template <class ColumnOp>
class narrow_convolution : flat_rows<typename ColumnOp::work> {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using base = flat_rows<W>;
  using base::columns;
  using base::N;
  using base::used;
  using typename base::value;

 public:
  static void run(const group_task& task) {
    for (index_t g = 0; g < task.group_count; ++g) {
      narrow_convolution self(*task.job, task.groups[g]);
      for_each_tile(task, self.before_ + task.job->lookahead, self);
    }
  }

  JAGGED_DETAIL_INLINE index_t stage(const stretch& part) {
    const index_t low = part.low - before_, high = part.high + job_.lookahead;
    const index_t first = max(low, 0), end = min(high, job_.length(part.sequence));
    const address_t origin = address_of(tile_) + (part.at - low * columns) * size_of<W>;  // of token 0
    const address_t history = job_.state.of(part.sequence);
    if (history == 0) base::clear(origin + low * columns * size_of<W>, (first - low) * columns);
    for (index_t t = low; history != 0 && t < 0; ++t) {
      const address_t kept = history + group_.state + (t + before_) * job_.state.history_stride;
      store_vector(origin + t * columns * size_of<W>,
                   group_lanes<W, N>(columns).template get_carried<X>(job_.state, kept, 0));
    }
    base::template widen<X>(job_.x.origin(part.sequence) + group_.x + first * columns * size_of<X>,
                            origin + first * columns * size_of<W>, (end - first) * columns);
    base::clear(origin + end * columns * size_of<W>, (high - end) * columns);
    return (high - low) * columns;
  }

  JAGGED_DETAIL_INLINE void compute(index_t /*size*/, index_t /*longest*/) const {}

  JAGGED_DETAIL_INLINE void write(const stretch& part) const {
    using Out = typename ColumnOp::out;
    const address_t out = job_.out.origin(part.sequence) + group_.out + part.low * columns * size_of<Out>;
    const index_t taps = job_.window, step = used;
    const byte_stride row_bytes = columns * size_of<W>;
    const index_t size = (part.high - part.low) * columns;
    index_t i = 0;
    for (; i + 3 * step + N <= size; i += 4 * step)
      write_whole(part.at + i, out + i * size_of<Out>, std::make_integer_sequence<int, 4>{});
    for (; i < size; i += step) {
      value total{};
      address_t from = address_of(tile_) + (part.at + i) * size_of<W>;
      for (index_t k = 0; k < taps; ++k, from += row_bytes) total = mul_add(taps_[k], load_vector<value>(from), total);
      store_elements<Out, W, N>(out + i * size_of<Out>, total, min(size - i, step), out + size * size_of<Out>);
    }
  }

 private:
  JAGGED_DETAIL_INLINE narrow_convolution(const recurrence_job& job, const column_group& group)
      : base(job.columns()), job_(job), group_(group), before_(job.window - 1 - job.lookahead) {
    using Y = typename ColumnOp::y;
    for (index_t k = 0; k < job.window; ++k)
      taps_[k] =
          base::repeated(group_lanes<W, N>(columns).template get<Y>(job.y.base + group.y + k * job.y.token_stride, 0));
  }

  /// Each vector's spare lanes are overwritten by the next.
  template <int... K>
  JAGGED_DETAIL_INLINE void write_whole(index_t at, address_t out, std::integer_sequence<int, K...> /*vectors*/) const {
    using Out = typename ColumnOp::out;
    const index_t step = used;
    value totals[sizeof...(K)] = {};
    address_t from = address_of(tile_) + at * size_of<W>;
    for (index_t k = 0; k < job_.window; ++k, from += columns * size_of<W>)
      ((totals[K] = mul_add(taps_[k], load_vector<value>(from + K * step * size_of<W>), totals[K])), ...);
    (store_elements<Out, W, N>(out + K * step * size_of<Out>, totals[K]), ...);
  }

  const recurrence_job& job_;
  column_group group_;
  index_t before_;
  value taps_[tuning::most_flat_taps];
  value tile_[tuning::tile_elements / N + 1];
};

template <class ColumnOp, int N>
convolution_kernels wide_convolution_kernels(const recurrence_job& job) {
  using kernel = wide_convolution<ColumnOp, N>;
  const bool reuses = job.window > tuning::few_taps || job.columns() <= N;
  convolution_kernels kernels{kernel::template convolve<2, vector_registers / 8>, kernel::template advance<false>,
                              kernel::template advance<true>};
  if (reuses) kernels.convolve = kernel::template convolve<8, 1>;
  return kernels;
}

template <class ColumnOp>
convolution_kernels convolution_kernels_for(const recurrence_job& job, const erased_op& op) {
  constexpr int lanes = lane_count<typename ColumnOp::work>;
  convolution_kernels kernels = wide_convolution_kernels<ColumnOp, lanes>(job);
  if (has_flat_rows(job, op, lanes) && job.window <= tuning::most_flat_taps && fits_a_tile(job, job.window))
    kernels.convolve = narrow_convolution<ColumnOp>::run;
  return kernels;
}
