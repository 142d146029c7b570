// h = gate * h + x for rows of a few vectors, and the choice among its kernels, compiled once for each instruction set.

/// Lanes go across the columns, so each does what a plain loop does. It takes any strides, and with one lane any type.
template <class ColumnOp, int N>
class wide_recurrence {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  using value = pack<W, N>;
  static constexpr index_t most_columns = group_lanes<W, N>::most_columns;
  static constexpr index_t group_bytes = most_columns * size_of<W>;

 public:
  static group_kernel kernel(index_t columns) {
    return {columns <= N ? run<group_lanes<W, N, fullness::all, 1>> : run<group_lanes<W, N>>, most_columns};
  }

 private:
  /// One group of an operand's rows, in the order in which the recurrence meets them.
  struct rows_in_turn {
    origins origin;
    byte_stride stride;
    byte_stride step;

    JAGGED_DETAIL_INLINE rows_in_turn(const token_rows& rows, byte_stride offset, bool backward)
        : origin(rows), stride(rows.token_stride), step(backward ? -stride : stride) {
      origin.base += offset;
    }
    JAGGED_DETAIL_INLINE address_t at(index_t b, index_t t) const { return origin(b) + t * stride; }
  };

  template <class Lanes>
  static void run(const group_task& task) {
    const recurrence_job& job = *task.job;
    alignas(value) char own[tuning::slab_groups * group_bytes];
    const address_t states = task.memory != 0 ? task.memory : address_of(own);
    const auto each_group = [&](const group_task& part) {
      for (index_t g = 0; g < task.group_count; ++g)
        (task.summarises ? walk<Lanes, true> : walk<Lanes, false>)(part, task.groups[g], states + g * group_bytes);
    };
    if (task.group_count == 1 && !task.summarises) return each_group(task);
    const index_t height = task.summarises ? tuning::flushed_rows : task.height;
    for (index_t b = task.begin; b < task.end; ++b) {
      for (index_t s = task.low, high = min(task.high, job.length(b)); s < high; s += height)
        each_group(for_tokens(task, b, b + 1, s, min(s + height, high)));
    }
  }

  template <class Lanes, bool Summarises>
  static void walk(const group_task& task, const column_group& group, address_t kept) {
    each_sequence<Summarises>(task, group, Lanes(group.columns), kept, typename Lanes::numbers{});
  }

  template <bool Summarises, class Lanes, int... K>
  JAGGED_DETAIL_INLINE static void each_sequence(const group_task& task, const column_group& group, const Lanes in,
                                                 address_t kept, std::integer_sequence<int, K...> /*vectors*/) {
    alignas(value) static constexpr char no_gates[most_columns * sizeof(Y)] = {};
    const recurrence_job& job = *task.job;
    const bool one_gate = job.one_y(), writes = !Summarises || task.writes;
    const rows_in_turn xs(job.x, group.x, job.backward), ys(job.y, group.y, job.backward),
        outs(job.out, group.out, job.backward);
    for (index_t b = task.begin; b < task.end; ++b) {
      const index_t n = job.length(b);
      if (n == 0) continue;
      const index_t t = job.backward ? n - 1 - task.low : task.low;
      const address_t carried = job.state.base == 0 ? 0 : job.state.of(b);
      address_t x = xs.at(b, t), y = ys.at(b, t), out = outs.at(b, t), gates = y;
      value h[] = {(static_cast<void>(K), splat<W, N>(-W{}))...};  // -0, so that the first result is x itself
      if (task.low > 0) {
        JAGGED_DETAIL_EACH_VECTOR(in, h[K] = load_vector<value>(kept + in.column(K) * size_of<W>));
      } else if (carried != 0) {
        JAGGED_DETAIL_EACH_VECTOR(in, h[K] = in.template get_carried<X>(job.state, carried + group.state, K));
      } else {
        gates = address_of(no_gates);
      }
      [[maybe_unused]] summary<W, N> sums[sizeof...(K)] = {};
      [[maybe_unused]] const byte_stride plane = task.group_count * group_bytes;
      if constexpr (Summarises) JAGGED_DETAIL_EACH_VECTOR(in, sums[K].load(kept + in.column(K) * size_of<W>, plane));
      index_t rows = min(task.high, n) - task.low;
      if (one_gate) {
        for (; rows > 0; --rows, x += xs.step, gates = y += ys.step, out += outs.step) {
          const value gate = splat<W, N>(load_elements<Y, W, 1>(gates));
          JAGGED_DETAIL_EACH_VECTOR(in, step<Summarises>(h[K], sums[K], gate, in.template get<X>(x, K)));
          if (writes) JAGGED_DETAIL_EACH_VECTOR(in, in.template put<Out>(out, K, h[K]));
        }
      }
      for (; rows > 0; --rows, x += xs.step, gates = y += ys.step, out += outs.step) {
        JAGGED_DETAIL_EACH_VECTOR(
            in, step<Summarises>(h[K], sums[K], in.template get<Y>(gates, K), in.template get<X>(x, K)));
        if (writes) JAGGED_DETAIL_EACH_VECTOR(in, in.template put<Out>(out, K, h[K]));
      }
      if constexpr (Summarises)
        JAGGED_DETAIL_EACH_VECTOR(in, sums[K].flush(), sums[K].store(kept + in.column(K) * size_of<W>, plane));
      if (task.high < n) {
        JAGGED_DETAIL_EACH_VECTOR(in, store_vector(kept + in.column(K) * size_of<W>, h[K]));
      } else if (carried != 0) {
        JAGGED_DETAIL_EACH_VECTOR(in, in.template put_carried<X>(job.state, carried + group.state, K, h[K]));
      }
    }
  }

  template <bool Summarises>
  JAGGED_DETAIL_INLINE static void step(value& h, [[maybe_unused]] summary<W, N>& sums, value gate, value x) {
    h = mul_add(gate, h, x);
    if constexpr (Summarises) sums.take(gate, x), sums.see(gate);
  }
};

template <class ColumnOp>
group_kernel recurrence_kernel(const recurrence_job& job, const erased_op& op) {
  constexpr int lanes = lane_count<typename ColumnOp::work>;
  if (job.columns() >= tuning::sliced_columns)
    return {swept_recurrence<ColumnOp, lanes>::run, tuning::slab_columns, true};
  if (suits_streams(job)) return streamed_recurrence<ColumnOp>::kernel();
  if constexpr (permutes) {
    const bool near_gates = job.y.token_stride >= 0 && job.y.token_stride <= job.columns() * op.y_bytes;
    const bool repays =
        tuning::composed_rows * job.columns() <= lanes && job.total >= tuning::composed_length * job.count();
    if (repays && has_flat_rows(job, op, lanes) && near_gates) return narrow_recurrence<ColumnOp>::kernel();
  }
  if (job.columns() <= (masks_bytes ? 1 : 3)) return wide_recurrence<ColumnOp, 1>::kernel(job.columns());
  return wide_recurrence<ColumnOp, lanes>::kernel(job.columns());
}
