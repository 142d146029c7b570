// The loop shape for wide rows, compiled once for each instruction set: lanes go across the columns. It takes any
// layout and strides, and with one lane any element type.
//
// A sequence goes by in blocks of a few rows, whose addresses are worked out first. Then, for two vectors of columns at
// a time, the states are in registers while a tight loop runs down the block.
//
//   40 columns in 16 lanes, 50 tokens in blocks of 32: columns 32 to 39 and then 0 to 31 of the first block, then of
//   the second.

template <class ColumnOp, class W, int N>
class wide_rows : public lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using base::kind;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::result;
  using typename base::result_lane;
  using typename base::scan_type;
  using typename base::value;
  using typename base::X;
  using typename base::Y;

 public:
  using typename base::state;

  /// `fold_kernels::run`.
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    alignas(state) char own[to_size(max(tuning::state_bytes, size_of<state>))];
    const wide_rows self(task, op, states_at<state>(task.states != 0 ? task.states : address_of(own)));
    const index_t most = block_height(kind, task.columns * size_of<X>);
    block k;
    k.x.prepare(task.x, most);
    if constexpr (ColumnOp::has_y) k.y.prepare(task.y, most);
    if constexpr (kind != pass::reduce) k.out.prepare(task.out, most);
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      k.sequence = b;
      k.length = task.offsets[b + 1] - task.offsets[b];
      if constexpr (kind == pass::reduce) {
        k.out.first = task.out.origin(b);
        k.out.limit = task.out.limit;
      }
      if (k.length == 0) {
        if constexpr (kind == pass::reduce) std::fill_n(pointer_to<Out>(k.out.first), task.columns, op.if_empty);
        continue;
      }
      const index_t high = ColumnOp::tokens == token_scope::first ? 1 : min(task.high, k.length);
      const index_t low = ColumnOp::tokens == token_scope::last ? high - 1 : task.low;
      k.x.start(task.x, b, high);
      if constexpr (ColumnOp::has_y) k.y.start(task.y, b, high);
      if constexpr (kind != pass::reduce) k.out.start(task.out, b, high);
      if (kind != pass::scan && (task.folds || task.concludes)) {
        const index_t end = task.folds ? high : low;
        k.t = low;
        do {
          open<false>(task, k, min(most, end - k.t));
          k.resumes = task.resumes || k.t > low;
          k.concludes = task.concludes && k.t + most >= end;
          self.template each_group<pass::reduce>(k);
        } while ((k.t += most) < end);
      }
      if constexpr (kind != pass::reduce) {
        for (k.t = low; (kind == pass::scan || task.writes) && k.t < high; k.t += most) {
          open<true>(task, k, min(most, high - k.t));
          k.resumes = task.resumes || k.t > low;
          k.concludes = task.states == 0 && k.t + most >= high;
          self.template each_group<kind>(k);
        }
      }
    }
  }

 private:
  /// Tokens [t, t + rows) of a sequence.
  struct block {
    block_rows x;
    block_rows y;
    block_rows out;
    index_t sequence;
    index_t t;
    index_t rows;
    index_t length;
    bool resumes;
    bool concludes;
  };

  JAGGED_DETAIL_INLINE wide_rows(const column_task& task, const ColumnOp& op, state* states)
      : task_(task), op_(op), f_(op.op), states_(states), columns_(task.columns) {}

  template <bool Writes>
  JAGGED_DETAIL_INLINE static void open(const column_task& task, block& k, index_t rows) {
    k.rows = rows;
    k.x.open(task.x, k.sequence, k.t, rows, task.columns * size_of<X>);
    if constexpr (ColumnOp::has_y)
      k.y.open(task.y, k.sequence, k.t, rows, ColumnOp::one_y ? 0 : task.columns * size_of<Y>);
    if constexpr (Writes) k.out.open(task.out, k.sequence, k.t, rows, task.columns * size_of<Out>);
  }

  /// How much of a group's columns each row of a block has.
  enum class extent { whole, part, stairs };

  /// The last vectors come first, so that what their stores spill into the next row is then overwritten.
  template <pass Stage>
  JAGGED_DETAIL_INLINE void each_group(const block& k) const {
    const bool tiled = task_.steps != nullptr;
    const index_t widest = tiled ? task_.columns_at(k.t) : columns_;
    const index_t narrowest = tiled ? task_.columns_at(k.t + k.rows - 1) : columns_;
    const auto paired = static_cast<index_t>(to_size(narrowest) / (2 * N) * 2);
    for (index_t v = divide_up(widest, N) - 1; v >= paired; --v) {
      if (tiled && narrowest < (v + 1) * N) {
        group<Stage, extent::stairs>(k, v, N, std::integer_sequence<int, 0>{});
      } else {
        group<Stage, extent::part>(k, v, min(widest - v * N, N), std::integer_sequence<int, 0>{});
      }
    }
    for (index_t v = 0; v < paired; v += 2) group<Stage, extent::whole>(k, v, N, std::integer_sequence<int, 0, 1>{});
  }

  /// Vectors v + K of the block. Unless they are whole, there is one, with `count` columns or those that its step has.
  template <pass Stage, extent Extent, int... K>
  JAGGED_DETAIL_INLINE void group(const block& k, index_t v, index_t count,
                                  std::integer_sequence<int, K...> /*vectors*/) const {
    constexpr bool whole = Extent == extent::whole;
    lanes_of<X, whole> x(k.x, v, count);
    lanes_of<Y, whole> y(k.y, ColumnOp::one_y ? 0 : v, count);
    lanes_of<Out, whole> out(k.out, v, count);
    state* const kept = states_ + v;
    const index_t rows = k.rows;
    const index_t t = k.t;
    state s[] = {(Stage == pass::normalize || k.resumes ? kept[K] : f_.identity())...};
    if constexpr (Stage == pass::reduce) {
      if constexpr (fold_type::primes) {
        if (!k.resumes && exists<Extent>(x, y, out, t, v))
          ((s[K] = f_.prime(term(x, y, 0, K), base::position_of(t))), ...);
      }
      for (index_t r = 0; r < rows && exists<Extent>(x, y, out, t + r, v); ++r) {
        (x.expect(r, K), ...);
        if constexpr (ColumnOp::has_y && !ColumnOp::one_y) (y.expect(r, K), ...);
        const state next[] = {with_element(f_, s[K], term(x, y, r, K), base::position_of(t + r))...};
        ((s[K] = Extent == extent::stairs ? base::with_first(x.count, next[K], s[K]) : next[K]), ...);
      }
      if constexpr (kind == pass::reduce) {
        if (k.concludes) return (out.put(out.first, K, base::finish(f_, s[K], k.length)), ...);
      } else if constexpr (kind == pass::normalize) {
        if (k.concludes) ((s[K] = f_.conclude(s[K])), ...);
      }
      ((kept[K] = s[K]), ...);
    } else if constexpr (Stage == pass::normalize) {
      for (index_t r = 0; r < rows && exists<Extent>(x, y, out, t + r, v); ++r) {
        (out.expect(r, K), ...);
        const result results[] = {fold_type::apply(s[K], x.get(r, K), second(y, r, K))...};
        (out.put(out.row(r), K, results[K]), ...);
      }
    } else {
      const scan_type steps(op_.op);
      const bool later = task_.before != 0;
      const state before[] = {(later ? states_at<const state>(task_.before)[v + K] : f_.identity())...};
      const bool usual = task_.writes && !op_.exclusive;
      for (index_t r = 0; r < rows && exists<Extent>(x, y, out, t + r, v); ++r) {
        (x.expect(r, K), ...);
        (out.expect(r, K), ...);
        // Every token is read before any is written, as `out` may be `x`.
        const state next[] = {steps.extend(s[K], steps.part.lift(term(x, y, r, K), base::position_of(t + r)))...};
        state shown[] = {next[K]...};
        if (__builtin_expect(!usual, 0)) ((shown[K] = s[K]), ...);
        ((s[K] = next[K]), ...);
        if (__builtin_expect(!usual, 0) && !task_.writes) continue;
        if (later) ((shown[K] = steps.after(before[K], shown[K])), ...);
        const address_t to = out.row(r);
        (out.put(to, K, base::finish(f_, shown[K], t + r + usual)), ...);
      }
      if (!k.concludes) ((kept[K] = settled(f_, s[K])), ...);
    }
  }

  /// On stairs, narrows the operands to step t, and says whether any of vector v is left.
  template <extent Extent, class A, class B, class C>
  JAGGED_DETAIL_INLINE bool exists([[maybe_unused]] A& x, [[maybe_unused]] B& y, [[maybe_unused]] C& out,
                                   [[maybe_unused]] index_t t, [[maybe_unused]] index_t v) const {
    if constexpr (Extent == extent::stairs)
      return (x.count = y.count = out.count = min(task_.columns_at(t) - v * N, N)) > 0;
    return true;
  }

  /// One operand's part of a group, in locals that no store can change.
  template <class T, bool Whole>
  struct lanes_of {
    index_t first;
    const index_t* table;
    index_t count;
    address_t limit;
    index_t ahead;

    JAGGED_DETAIL_INLINE lanes_of(const block_rows& rows, index_t v, index_t lanes)
        : first(rows.first + v * N * size_of<T>),
          table(rows.table),
          count(lanes),
          limit(rows.limit),
          ahead(rows.ahead) {}
    JAGGED_DETAIL_INLINE index_t row(index_t r) const { return first + table[r]; }
    JAGGED_DETAIL_INLINE value get(index_t r, int vector) const {
      if constexpr (Whole) return load_elements<T, W, N>(row(r) + vector * N * size_of<T>);
      return load_elements<T, W, N>(row(r), count, limit);
    }
    JAGGED_DETAIL_INLINE void put(address_t to, int vector, const result& results) const {
      if constexpr (Whole) {
        store_elements<T, result_lane, N>(to + vector * N * size_of<T>, results);
      } else {
        store_elements<T, result_lane, N>(to, results, count, limit);
      }
    }
    /// Prefetches for a later row, unless the other vector of its cache line does.
    JAGGED_DETAIL_INLINE void expect(index_t r, int vector) const {
      if (N > 1 && (vector == 0 || N * size_of<T> >= cache_line)) prefetch(row(r) + ahead + vector * N * size_of<T>);
    }
  };

  /// The second operand, from the row of y or, for a reduction, from its one weight.
  template <class Lanes>
  JAGGED_DETAIL_INLINE static value second([[maybe_unused]] const Lanes& y, [[maybe_unused]] index_t r,
                                           [[maybe_unused]] int vector) {
    if constexpr (!ColumnOp::has_y) {
      return value{};
    } else if constexpr (ColumnOp::one_y) {
      return splat<W, N>(load_elements<Y, W, 1>(y.row(r)));
    } else {
      return y.get(r, vector);
    }
  }

  template <bool Whole>
  JAGGED_DETAIL_INLINE value term(const lanes_of<X, Whole>& x, const lanes_of<Y, Whole>& y, index_t r,
                                  int vector) const {
    const value element = term_of<Op, ColumnOp::has_y>(x.get(r, vector), second(y, r, vector));
    if constexpr (is_monoid<Op> && !Whole) return base::with_first(x.count, element, f_.identity());
    return element;
  }

  const column_task& task_;
  const ColumnOp& op_;
  fold_type f_;
  state* states_;
  index_t columns_;
};
