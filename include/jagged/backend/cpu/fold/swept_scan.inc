// Inclusive scans of strided rows, compiled once for each instruction set. A few rows at a time go by from end to end,
// since memory is quickest in its own order. The arithmetic is that of `wide_rows`, which takes the other tasks.
//
//   7 tokens of narrow rows: a sweep of 4 rows, one of 2 and one of 1.

template <class ColumnOp, class W, int N>
class swept_scan : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using typename base::fold_type;
  using typename base::Out;
  using typename base::scan_type;
  using typename base::state;
  using typename base::value;
  using typename base::X;

 public:
  /// `fold_kernels::run`.
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    if (op.exclusive || !task.writes) return wide_rows<ColumnOp, W, N>::run(task, erased);
    alignas(state) char own[tuning::state_bytes];
    const swept_scan self(task, op, task.states != 0 ? task.states : address_of(own));
    task.before != 0 ? self.template each_sequence<true>(task) : self.template each_sequence<false>(task);
  }

 private:
  JAGGED_DETAIL_INLINE swept_scan(const column_task& task, const ColumnOp& op, address_t states)
      : f_(op.op),
        steps_(op.op),
        kept_(states_at<state>(states)),
        before_(states_at<const state>(task.before)),
        x_stride_(task.x.token_stride),
        out_stride_(task.out.token_stride),
        whole_(task.columns / N),
        rest_(task.columns % N) {}

  /// `Later` is for a later chunk of a long sequence.
  template <bool Later>
  JAGGED_DETAIL_INLINE void each_sequence(const column_task& task) const {
    const origins xs(task.x), outs(task.out);
    const index_t most = task.columns * size_of<X> <= tuning::swept_row_bytes ? 4 : 2;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = __builtin_expect(task.order != nullptr, 0) ? task.order[place] : place;
      const index_t n = min(task.high, task.offsets[b + 1] - task.offsets[b]) - task.low;
      const address_t x = xs(b) + task.low * x_stride_, out = outs(b) + task.low * out_stride_;
      for (index_t t = 0; t < n;) {
        const index_t rows = min(n - t, most);
        if (rows == 4) {
          sweep<Later>(x, out, t, std::make_integer_sequence<int, 4>{});
        } else if (rows >= 2) {
          sweep<Later>(x, out, t, std::make_integer_sequence<int, 2>{});
        } else {
          sweep<Later>(x, out, t, std::make_integer_sequence<int, 1>{});
        }
        const bool settles = t < n ? t % tuning::settle_rows == 0 : task.states != 0;
        for (index_t v = 0; fold_type::settles && settles && v < whole_ + (rest_ > 0); ++v)
          kept_[v] = settled(f_, kept_[v]);
      }
    }
  }

  /// Takes t past the rows.
  template <bool Later, int... R>
  JAGGED_DETAIL_INLINE void sweep(address_t x, address_t out, index_t& t,
                                  std::integer_sequence<int, R...> /*rows*/) const {
    x += t * x_stride_;
    out += t * out_stride_;
    index_t v = 0;
    for (; v < whole_; ++v, x += N * size_of<X>, out += N * size_of<Out>) {
      const value tokens[] = {load_elements<X, W, N>(x + R * x_stride_)...};
      state s = t > 0 ? kept_[v] : f_.identity();
      (store_elements<Out, W, N>(out + R * out_stride_, take<Later>(s, tokens[R], v)), ...);
      kept_[v] = s;
    }
    if (rest_ > 0) {
      const value tokens[] = {load_elements<X, W, N>(x + R * x_stride_, rest_, no_slack)...};
      state s = t > 0 ? kept_[v] : f_.identity();
      (store_elements<Out, W, N>(out + R * out_stride_, take<Later>(s, tokens[R], v), rest_, no_slack), ...);
      kept_[v] = s;
    }
    t += index_t{sizeof...(R)};
  }

  template <bool Later>
  JAGGED_DETAIL_INLINE value take(state& s, value token, [[maybe_unused]] index_t v) const {
    s = steps_.extend(s, token);
    if constexpr (Later) return f_.finish(steps_.after(before_[v], s), 0);
    return f_.finish(s, 0);
  }

  fold_type f_;
  scan_type steps_;
  state* kept_;
  const state* before_;
  byte_stride x_stride_;
  byte_stride out_stride_;
  index_t whole_;
  index_t rest_;
};
