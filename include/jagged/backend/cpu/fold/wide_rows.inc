// The loop shape for wide rows, compiled once for each instruction set: lanes go across the columns, and the states
// stay in registers while the tokens go by. It takes any layout and strides, and with one lane any element type.

/// A row is cut into groups of up to `sizeof...(K)` vectors. One loop serves groups of every size: it tests the size
/// before each further vector, which is predicted and costs less than a loop for each size would take to compile.
template <class ColumnOp, class W, int N, class Group>
class wide_rows;

template <class ColumnOp, class W, int N, int... K>
class wide_rows<ColumnOp, W, N, std::integer_sequence<int, K...>> : public lane_op<ColumnOp, W, N> {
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
  static constexpr index_t most_vectors = sizeof...(K);

 public:
  using typename base::state;

  /// `fold_kernels::run`.
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    const fold_type f(op.op);
    alignas(state) char own[to_size(max(tuning::state_bytes, size_of<state>))];
    state* const states = pointer_to<state>(task.states != 0 ? task.states : address_of(own));
    const index_t vectors = divide_up(task.columns, N);
    const index_t tail = task.columns - (vectors - 1) * N;
    const index_t block = vectors > most_vectors ? tuning::block_rows : size_limit;
    const bool folds = kind != pass::scan && (task.folds || task.concludes);
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      sequence q{task.x.cursor(b), {}, task.out.cursor(b), task.offsets[b + 1] - task.offsets[b], 0, 0, 0};
      if (q.length == 0) {
        if constexpr (kind == pass::reduce) std::fill_n(pointer_to<Out>(q.out.origin), task.columns, op.if_empty);
        continue;
      }
      const index_t high = ColumnOp::tokens == token_scope::first ? 1 : min(task.high, q.length);
      const index_t low = ColumnOp::tokens == token_scope::last ? high - 1 : task.low;
      if constexpr (ColumnOp::has_y) {
        q.y = task.y.cursor(b);
        q.y_limit = task.y.limit_of(q.y.origin, high);
      }
      q.x_limit = task.x.limit_of(q.x.origin, high);
      // What a store spills is overwritten by the next row's, unless another group has written that already.
      q.out_limit = vectors > most_vectors && kind != pass::reduce
                        ? no_slack
                        : task.out.limit_of(q.out.origin, kind == pass::reduce ? 0 : high);
      if constexpr (kind != pass::scan) {
        for (index_t t = low, stop = low - 1; folds && stop < high; t = stop) {
          stop = task.folds ? min(t + block, high) : high;
          for (index_t v = 0; v < vectors; v += most_vectors) {
            fold_group(f, task, q, group(v, vectors, tail, states), task.folds ? t : stop, stop,
                       task.resumes || t > low, task.concludes && stop == high);
          }
        }
      }
      if constexpr (kind != pass::reduce) {
        for (index_t t = low, stop = 0; (kind == pass::scan || task.writes) && t < high; t = stop) {
          stop = min(t + block, high);
          for (index_t v = 0; v < vectors; v += most_vectors) {
            if constexpr (kind == pass::scan) {
              scan_group(f, op, task, q, group(v, vectors, tail, states), t, stop, task.resumes || t > low,
                         stop < high || task.states != 0);
            } else {
              normalize_group(task, q, group(v, vectors, tail, states), t, stop);
            }
          }
        }
      }
    }
  }

 private:
  struct sequence {
    row_cursor x;
    row_cursor y;
    row_cursor out;
    index_t length;
    index_t x_limit;
    index_t y_limit;
    index_t out_limit;
  };

  /// Register 0 holds the group's last vector, which has `tail` columns. Register k > 0 holds its vector k - 1.
  struct group {
    index_t first;
    index_t size;
    index_t tail;
    state* states;

    JAGGED_DETAIL_INLINE group(index_t v, index_t vectors, index_t row_tail, state* row)
        : first(v), size(min(vectors - v, most_vectors)), tail(v + size == vectors ? row_tail : N), states(row + v) {}
    JAGGED_DETAIL_INLINE index_t vector(int k) const { return k == 0 ? size - 1 : k - 1; }

    template <class T>
    JAGGED_DETAIL_INLINE row_cursor columns_of(row_cursor rows) const {
      rows.origin += first * N * size_of<T>;
      return rows;
    }
    template <class T>
    JAGGED_DETAIL_INLINE value get(int k, index_t row, index_t limit) const {
      const index_t address = row + vector(k) * N * size_of<T>;
      return k == 0 ? load_elements<T, W, N>(address, tail, limit) : load_elements<T, W, N>(address);
    }
    JAGGED_DETAIL_INLINE void put(int k, index_t row, index_t limit, const result& v) const {
      const index_t address = row + vector(k) * N * size_of<Out>;
      k == 0 ? store_elements<Out, result_lane, N>(address, v, tail, limit)
             : store_elements<Out, result_lane, N>(address, v);
    }
    /// Prefetches the part of a row that register k covers, unless another register of its cache line does.
    template <class T>
    JAGGED_DETAIL_INLINE void expect(int k, index_t row) const {
      if (k == 0) {
        prefetch(row + (size * N - 1) * size_of<T>);
      } else if ((k - 1) * N * size_of<T> % cache_line == 0) {
        prefetch(row + (k - 1) * N * size_of<T>);
      }
    }
  };

// Evaluates the expression for each register K that the group `g` uses.
#define JAGGED_DETAIL_EACH(...) \
  static_cast<void>((((K == 0 || K < g.size) && (static_cast<void>(__VA_ARGS__), true)) && ...))

  /// A row that will be needed some time after row t, which is at `row`.
  JAGGED_DETAIL_INLINE static index_t later(const task_rows& side, const row_cursor& rows, index_t t, index_t row) {
    if (__builtin_expect(rows.index_stride == 0, 1)) return row + side.ahead;
    const index_t entry = rows.index + t * rows.index_stride + side.ahead;
    const index_t found = entry <= side.last_entry ? rows.row_at(entry) : row;
    prefetch(found);
    return found;
  }

  /// Register k's second operand, from the row of y or, for a reduction, from its one weight.
  JAGGED_DETAIL_INLINE static value second([[maybe_unused]] const sequence& q, [[maybe_unused]] const group& g,
                                           [[maybe_unused]] int k, [[maybe_unused]] index_t y_row) {
    if constexpr (!ColumnOp::has_y) {
      return value{};
    } else if constexpr (ColumnOp::one_y) {
      return splat<W, N>(load_elements<Y, W, 1>(y_row));
    } else {
      return g.template get<Y>(k, y_row + g.first * N * size_of<Y>, q.y_limit);
    }
  }

  JAGGED_DETAIL_INLINE static value term(const sequence& q, const group& g, int k, index_t row, index_t y_row) {
    return term_of<Op, ColumnOp::has_y>(g.template get<X>(k, row, q.x_limit), second(q, g, k, y_row));
  }

  JAGGED_DETAIL_INLINE static void fold_group(const fold_type& f, const column_task& task, const sequence& q,
                                              const group& g, index_t begin, index_t end, bool resumes,
                                              bool concludes) {
    const row_cursor x = g.template columns_of<X>(q.x);
    state s[] = {(static_cast<void>(K), f.identity())...};
    if (resumes) {
      JAGGED_DETAIL_EACH(s[K] = g.states[g.vector(K)]);
    } else if constexpr (fold_type::primes) {
      const index_t row = x(begin);
      JAGGED_DETAIL_EACH(s[K] =
                             f.prime(term(q, g, K, row, ColumnOp::has_y ? q.y(begin) : 0), base::position_of(begin)));
    }
    for (index_t t = begin; t < end; ++t) {
      const index_t row = x(t);
      const index_t y_row = ColumnOp::has_y ? q.y(t) : 0;
      const index_t ahead = later(task.x, x, t, row);
      const auto at = base::position_of(t);
      JAGGED_DETAIL_EACH(g.template expect<X>(K, ahead), s[K] = with_element(f, s[K], term(q, g, K, row, y_row), at));
    }
    if (concludes) {
      if constexpr (kind == pass::reduce) {
        const index_t row = g.template columns_of<Out>(q.out).origin;
        JAGGED_DETAIL_EACH(g.put(K, row, q.out_limit, base::finish(f, s[K], q.length)));
        return;
      } else {
        JAGGED_DETAIL_EACH(s[K] = f.conclude(s[K]));
      }
    }
    // In a packed tile, the lanes past the tail are sequences that have ended.
    if (task.resumes) s[0] = base::with_first(g.tail, s[0], g.states[g.vector(0)]);
    JAGGED_DETAIL_EACH(g.states[g.vector(K)] = s[K]);
  }

  JAGGED_DETAIL_INLINE static void normalize_group(const column_task& task, const sequence& q, const group& g,
                                                   index_t begin, index_t end) {
    const row_cursor x = g.template columns_of<X>(q.x);
    const row_cursor out = g.template columns_of<Out>(q.out);
    for (index_t t = begin; t < end; ++t) {
      const index_t row = x(t);
      const index_t y_row = ColumnOp::has_y ? q.y(t) : 0;
      const index_t to = out(t);
      const index_t ahead = later(task.out, out, t, to);
      JAGGED_DETAIL_EACH(
          g.template expect<Out>(K, ahead),
          g.put(K, to, q.out_limit,
                fold_type::apply(g.states[g.vector(K)], g.template get<X>(K, row, q.x_limit), second(q, g, K, y_row))));
    }
  }

  JAGGED_DETAIL_INLINE static void scan_group(const fold_type& f, const ColumnOp& op, const column_task& task,
                                              const sequence& q, const group& g, index_t begin, index_t end,
                                              bool resumes, bool keeps) {
    const scan_type steps(op.op);
    const row_cursor x = g.template columns_of<X>(q.x);
    const row_cursor out = g.template columns_of<Out>(q.out);
    const state* const before = task.before != 0 ? pointer_to<const state>(task.before) + g.first : nullptr;
    const bool writes = task.writes;
    // An exclusive scan writes its state before it takes in a token, but reads the token first, as `out` may be `x`.
    const bool exclusive = op.exclusive;
    state s[] = {(static_cast<void>(K), f.identity())...};
    if (resumes) JAGGED_DETAIL_EACH(s[K] = g.states[g.vector(K)]);
    for (index_t t = begin; t < end; ++t) {
      const index_t row = x(t);
      const index_t to = out(t);
      const index_t ahead = later(task.x, x, t, row);
      const index_t out_ahead = later(task.out, out, t, to);
      const auto at = base::position_of(t);
      JAGGED_DETAIL_EACH(g.template expect<X>(K, ahead), g.template expect<Out>(K, out_ahead),
                         scan_step(f, steps, q, g, K, s[K], steps.part.lift(term(q, g, K, row, 0), at), before, writes,
                                   exclusive, to, t));
      if (fold_type::settles && (t + 1) % tuning::settle_rows == 0) JAGGED_DETAIL_EACH(s[K] = settled(f, s[K]));
    }
    if (keeps) JAGGED_DETAIL_EACH(g.states[g.vector(K)] = s[K]);
  }

  template <class Element>
  JAGGED_DETAIL_INLINE static void scan_step(const fold_type& f, const scan_type& steps, const sequence& q,
                                             const group& g, int k, state& s, const Element& element,
                                             const state* before, bool writes, bool exclusive, index_t to, index_t t) {
    state shown = s;
    s = steps.extend(s, element);
    if (!writes) return;
    if (!exclusive) shown = s;
    if (before != nullptr) shown = steps.after(before[g.vector(k)], shown);
    g.put(k, to, q.out_limit, base::finish(f, shown, t + !exclusive));
  }

#undef JAGGED_DETAIL_EACH
};
