// h = gate * h + x for very wide rows, compiled once for each instruction set.

/// Rows that are too wide for the registers go by one at a time, since memory is quickest in its own order.
template <class ColumnOp, int N>
class swept_recurrence {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  using value = pack<W, N>;

 public:
  static void run(const group_task& task) {
    const recurrence_job& job = *task.job;
    alignas(value) char own[tuning::slab_columns * sizeof(W)];
    for (index_t b = task.begin; b < task.end; ++b) {
      const address_t carried = job.state.of(b);
      const spaced xs{job.x.origin(b), job.x.token_stride}, ys{job.y.origin(b), job.y.token_stride};
      const spaced outs{job.out.origin(b), job.out.token_stride};
      for (index_t s = 0, n = job.length(b); s < n; ++s) {
        const index_t t = job.backward ? n - 1 - s : s;
        const address_t x = xs(t), y = ys(t), out = outs(t);
        address_t kept = address_of(own);
        for (const column_group* group = task.groups; group < task.groups + task.group_count; ++group) {
          const state_row between{kept, true};
          const state_row given{carried == 0 ? 0 : carried + group->state, job.state.element == size_of<W>};
          sweep({x + group->x, y + group->y, out + group->out, job.one_y(), s == 0 ? given : between,
                 s + 1 == n ? given : between},
                group->columns);
          kept += group->columns * size_of<W>;
        }
      }
    }
  }

 private:
  struct state_row {
    address_t at;  // or 0
    bool wide;
  };
  struct row {
    address_t x;
    address_t y;
    address_t out;
    bool one_gate;
    state_row from;
    state_row to;
  };

  JAGGED_DETAIL_INLINE static void sweep(const row& r, index_t columns) {
    using whole = group_lanes<W, N, fullness::whole>;
    index_t c = 0;
    for (; c + whole::most_columns <= columns; c += whole::most_columns)
      step(r, whole(0, c), typename whole::numbers{});
    if (c < columns) step(r, group_lanes<W, N>(columns - c, c), typename whole::numbers{});
  }

  template <class Lanes, int... K>
  JAGGED_DETAIL_INLINE static void step(const row& r, const Lanes& in, std::integer_sequence<int, K...> /*vectors*/) {
    constexpr bool same = sizeof(X) == sizeof(W);
    value h[sizeof...(K)] = {};
    JAGGED_DETAIL_EACH_VECTOR(in, h[K] = in.template get<X>(r.x, K));
    if (r.from.at != 0) {
      JAGGED_DETAIL_EACH_VECTOR(
          in, h[K] = mul_add(r.one_gate ? splat<W, N>(load_elements<Y, W, 1>(r.y)) : in.template get<Y>(r.y, K),
                             same || r.from.wide ? in.template get<W>(r.from.at, K) : in.template get<X>(r.from.at, K),
                             h[K]));
    }
    JAGGED_DETAIL_EACH_VECTOR(in, in.template put<Out>(r.out, K, h[K]));
    if (r.to.at != 0)
      JAGGED_DETAIL_EACH_VECTOR(
          in, same || r.to.wide ? in.template put<W>(r.to.at, K, h[K]) : in.template put<X>(r.to.at, K, h[K]));
  }
};
