// The loop that a user would write, for rows of up to four columns that vectors cannot take several at a time: the
// addresses are worked out once for each sequence, and each column's state is in a register.
//
//   A bag of the ids [7 2] in a table of 2 columns: s0 = t[7][0] + t[2][0], and s1 = t[7][1] + t[2][1].

/// For reductions and scans.
template <class ColumnOp>
class few_columns : public lane_op<ColumnOp, typename ColumnOp::work, 1> {
  using W = typename ColumnOp::work;
  using base = lane_op<ColumnOp, W, 1>;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::result_lane;
  using typename base::scan_type;
  using typename base::state;
  using typename base::X;
  using typename base::Y;

 public:
  template <kernel_set Set>
  static fold_kernels kernels() {
    return {run<Set>, base::merge_rows, 1, size_of<state>, false};
  }

 private:
  template <kernel_set Set>
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    if constexpr (Set == kernel_set::single) {
      each<no_index>(task, op, std::integer_sequence<int, 0>{});
    } else {
      if (task.x.strided() && task.out.strided()) return by_width<no_index>(task, op);
      if constexpr (ColumnOp::kind == pass::reduce) {
        task.x.low_halves ? by_width<std::uint32_t>(task, op) : by_width<index_t>(task, op);
      } else {
        by_width<any_index>(task, op);
      }
    }
  }

  template <class Index>
  static void by_width(const column_task& task, const ColumnOp& op) {
    if (task.columns == 1) return each<Index>(task, op, std::make_integer_sequence<int, 1>{});
    if (task.columns == 2) return each<Index>(task, op, std::make_integer_sequence<int, 2>{});
    if (task.columns == 3) return each<Index>(task, op, std::make_integer_sequence<int, 3>{});
    each<Index>(task, op, std::make_integer_sequence<int, 4>{});
  }

  template <class Index, int... C>
  JAGGED_DETAIL_NOINLINE static void each(const column_task& task, const ColumnOp& op,
                                          std::integer_sequence<int, C...> columns) {
    const fold_type f(op.op);
    state* const kept = states_at<state>(task.states);
    const index_t low = task.low;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = __builtin_expect(task.order != nullptr, 0) ? task.order[place] : place;
      const index_t n = task.offsets[b + 1] - task.offsets[b];
      const index_t high = min(task.high, n);
      row_walk<Index> x(task.x, b, low);
      state s[] = {(static_cast<void>(C), f.identity())...};
      if constexpr (ColumnOp::kind == pass::reduce) {
        if (__builtin_expect(task.resumes, 0)) {
          ((s[C] = kept[C]), ...);
        } else {
          [[maybe_unused]] row_walk<any_index> y(ColumnOp::has_y ? task.y : task.x, b, low);
          for (index_t t = low; t < high; ++t) {
            const index_t row = x.next();
            W weight{};
            if constexpr (ColumnOp::has_y) weight = load_elements<Y, W, 1>(y.next());
            ((s[C] = f.merge(s[C], f.lift(term_of<Op, ColumnOp::has_y>(element(row, C), weight), t))), ...);
          }
        }
        if (__builtin_expect(task.concludes, 1)) {
          const address_t to = task.out.base + b * task.out.sequence_stride;
          const auto empty = load<stored_as<Out>>(address_of(&op.if_empty));
          (store(to + C * size_of<Out>, n > 0 ? to_stored<Out, result_lane, 1>(base::finish(f, s[C], n)) : empty), ...);
          continue;
        }
      } else {
        const scan_type steps(op.op);
        const state* const before = states_at<const state>(task.before);
        const bool exclusive = task.writes && op.exclusive;
        const bool inclusive = task.writes && !op.exclusive;
        row_walk<Index> out(task.out, b, low);
        for (index_t t = low; t < high; ++t) {
          const index_t row = x.next();
          const address_t to = out.next();
          const W elements[] = {element(row, C)...};  // read first, as `out` may be `x`
          if (__builtin_expect(exclusive, 0)) show(f, steps, before, to, t, columns, s[C]...);
          ((s[C] = steps.extend(s[C], steps.part.lift(elements[C], t))), ...);
          if (__builtin_expect(inclusive, 1)) show(f, steps, before, to, t + 1, columns, s[C]...);
          if (fold_type::settles && __builtin_expect(((t + 1) & (tuning::settle_rows - 1)) == 0, 0))
            ((s[C] = settled(f, s[C])), ...);
        }
      }
      if (kept != nullptr) ((kept[C] = s[C]), ...);
    }
  }

  JAGGED_DETAIL_INLINE static W element(index_t row, int column) {
    return load_elements<X, W, 1>(row + column * size_of<X>);
  }

  template <int... C, class... State>
  JAGGED_DETAIL_INLINE static void show(const fold_type& f, const scan_type& steps, const state* before, address_t to,
                                        index_t n, std::integer_sequence<int, C...> /*columns*/, const State&... s) {
    if (before != nullptr) {
      (store_elements<Out, result_lane, 1>(to + C * size_of<Out>, base::finish(f, steps.after(before[C], s), n)), ...);
    } else {
      (store_elements<Out, result_lane, 1>(to + C * size_of<Out>, base::finish(f, s, n)), ...);
    }
  }
};
