// h = gate * h + x for many sequences of single numbers, compiled once for each instruction set.

/// A plain loop waits for each step, and mispredicts each sequence's end. Here abutting sequences are cut into a few
/// streams, which take a lane each. A mark on each first token starts its lane afresh, with the plain loop's bits.
///
///   [a b c] [d] [e f] [g h] in two lanes: the steps take (a* e*), (b f), (c g*) and (d* h).
template <class ColumnOp>
class streamed_recurrence {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  using mark = std::conditional_t<sizeof(W) == 4, std::int32_t, std::int64_t>;
  using alone = std::integer_sequence<int, 0>;
  static constexpr int N = lane_count<W> < 4 ? lane_count<W> : 4;

 public:
  static group_kernel kernel() { return {run, 1}; }

 private:
  struct stream {
    const index_t* edge;  // the offset at which it next meets a sequence
    index_t at;           // the offset that it has reached
    index_t left;         // its tokens from there
    W h;
  };

  static void run(const group_task& task) {
    const recurrence_job& job = *task.job;
    const index_t* const offsets = job.x.offsets;
    const index_t share = (offsets[task.end] - offsets[task.begin]) / N;
    const index_t lead = share >= tuning::staggered_tokens ? tuning::stream_lead : 0;
    const index_t* cuts[N + 1];
    for (int k = 0; k < N; ++k)
      cuts[k] = std::lower_bound(offsets + task.begin, offsets + task.end, offsets[task.begin] + k * share);
    cuts[N] = offsets + task.end;
    for (index_t g = 0; g < task.group_count; ++g) {
      stream streams[N];
      index_t least = index_max;
      for (int k = 0; k < N; ++k) {
        const index_t* const first = cuts[job.backward ? k + 1 : k];
        streams[k] = {first, *first, *cuts[k + 1] - *cuts[k], W{}};
        advance(job, task.groups[g], streams + k, min(k * lead, streams[k].left), alone{});
        least = min(least, streams[k].left);
      }
      advance(job, task.groups[g], streams, least, std::make_integer_sequence<int, N>{});
      for (stream& rest : streams) advance(job, task.groups[g], &rest, rest.left, alone{});
    }
  }

  /// Takes the streams through their next `tokens`.
  template <int... K>
  JAGGED_DETAIL_NOINLINE static void advance(const recurrence_job& job, const column_group& group, stream* streams,
                                             index_t tokens, std::integer_sequence<int, K...> /*lanes*/) {
    using value = pack<W, N>;  // even for one stream, so that it rounds alike
    const index_t turn = job.backward ? -1 : 1;
    const auto from = [&](const token_rows& rows, byte_stride offset, int k) {
      return rows.origin(0) + offset + (streams[k].at - (job.backward ? 1 : 0)) * rows.token_stride;
    };
    const byte_stride x_step = turn * job.x.token_stride, y_step = turn * job.y.token_stride,
                      out_step = turn * job.out.token_stride;
    value h{streams[K].h...};
    for (index_t size = 0; tokens > 0; tokens -= size) {
      size = min(tokens, tuning::marked_tokens);
      mark marks[tuning::marked_tokens][N];
      std::memset(marks, 0, to_size(size) * sizeof marks[0]);
      const address_t x[] = {from(job.x, group.x, K)...}, y[] = {from(job.y, group.y, K)...},
                      out[] = {from(job.out, group.out, K)...};
      for (const int k : {K...}) {
        stream s = streams[k];
        for (index_t i = 0; (i = (*s.edge - s.at) * turn) < size; s.edge += turn) marks[i][k] = -1;
        streams[k] = {s.edge, s.at + size * turn, s.left - size, W{}};
      }
      for (index_t i = 0; i < size; ++i) {
        const value xs{load_elements<X, W, 1>(x[K] + i * x_step)...};
        const value gates{load_elements<Y, W, 1>(y[K] + i * y_step)...};
        const value next = mul_add(gates, h, xs);
        h = load_vector<pack<mark, N>>(address_of(marks[i])) < 0 ? xs : next;
        (store_elements<Out, W, 1>(out[K] + i * out_step, h[K]), ...);
      }
    }
    ((streams[K].h = h[K]), ...);
  }
};
