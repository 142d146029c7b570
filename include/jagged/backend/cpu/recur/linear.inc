// h = gate * h + x, compiled once for each instruction set. A chunk's `memory` has four planes, each with a whole
// group's lanes for each group: the state, and the chunk's product, offset and peak, as `leap` takes them.

/// What takes a state past some tokens.
template <class W, int N>
struct summary {
  using value = pack<W, N>;

  value product;
  value offset;
  value peak;

  JAGGED_DETAIL_INLINE static value size_of_gate(value gate) { return higher(gate, -gate); }
  JAGGED_DETAIL_INLINE void take(value gate, value x) {
    product = product * gate;
    offset = mul_add(gate, offset, x);
  }
  JAGGED_DETAIL_INLINE void see(value gate) { peak = higher(size_of_gate(gate), peak); }
  JAGGED_DETAIL_INLINE void flush() { product = size_of_gate(product) < least_product<W> ? value{} : product; }

  JAGGED_DETAIL_INLINE void load(address_t state, byte_stride plane) {
    *this = {load_vector<value>(state + plane), load_vector<value>(state + 2 * plane),
             load_vector<value>(state + 3 * plane)};
  }
  JAGGED_DETAIL_INLINE void store(address_t state, byte_stride plane) const {
    store_vector(state + plane, product);
    store_vector(state + 2 * plane, offset);
    store_vector(state + 3 * plane, peak);
  }
};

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
      value h[] = {(static_cast<void>(K), -value{})...};  // -0, so that the first result is x itself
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

/// A vector takes several flat rows, and composes their steps in as many levels as `narrow_rows` does. If a gate is so
/// large that their products may leave the range, or a result is not finite, it takes them in turn instead.
///
///   gates [g0 g1 g2 g3], x [a b c d]: level 0 makes row 1 (g1 g0, g1 a + b) and row 3 alike; level 1 puts row 1
///   before the rows 2 and 3; and one more multiplication by h gives the results.
template <class ColumnOp>
class narrow_recurrence {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  static constexpr int N = lane_count<W>;
  using value = vector<W>;
  using period = row_period<W>;
  using levels = std::make_integer_sequence<int, period::most_levels>;
  static constexpr index_t group_bytes = N * size_of<W>;

 public:
  static group_kernel kernel() { return {run, N}; }

 private:
  static void run(const group_task& task) {
    const narrow_recurrence self(*task.job, levels{});
    for (index_t g = 0; g < task.group_count; ++g)
      task.summarises ? self.template each_sequence<true>(task, g) : self.template each_sequence<false>(task, g);
  }

  template <int... Level>
  JAGGED_DETAIL_INLINE narrow_recurrence(const recurrence_job& job, std::integer_sequence<int, Level...> /*levels*/)
      : p_(job.columns()),
        backward_(job.backward),
        gate_step_(job.y.token_stride / size_of<Y>),
        gate_columns_(job.one_y() ? 1 : job.columns()),
        column_(p_.from_row(words{}).order),
        mirror_(column_ - p_.row * p_.row_words),
        gate_order_(p_.row * static_cast<std::int32_t>(gate_step_ * period::lane_words) +
                    (job.one_y() ? column_ & (period::lane_words - 1) : column_)),
        upper_{{p_.row & (1 << Level)}...},
        partner_{p_.from_row((p_.row & -(2 << Level)) + ((1 << Level) - 1))...} {}

  template <class V>
  JAGGED_DETAIL_INLINE static V in_order(V v, words order) {
    return permuted{order}(v, v);
  }
  /// Every row becomes row r.
  JAGGED_DETAIL_INLINE value row_of(value v, index_t r) const {
    return in_order(v, column_ + static_cast<std::int32_t>(r) * p_.row_words);
  }

  /// Some rows of one sequence, in the order in which the recurrence meets them.
  struct rows_in_turn {
    value gate;
    value x;
  };
  /// Where a sequence's token 0 is, and how many it has.
  struct sequence {
    address_t x;
    address_t y;
    address_t out;
    index_t length;
  };

  template <bool Summarises>
  JAGGED_DETAIL_INLINE void each_sequence(const group_task& task, index_t g) const {
    const recurrence_job& job = *task.job;
    const column_group group = task.groups[g];
    const group_lanes<W, N> row(p_.columns);
    const address_t kept = task.memory + g * group_bytes;
    const index_t whole = p_.rows();
    const bool writes = task.writes;
    for (index_t b = task.begin; b < task.end; ++b) {
      const sequence q{job.x.origin(b) + group.x, job.y.origin(b) + group.y, job.out.origin(b) + group.out,
                       job.length(b)};
      if (q.length == 0) continue;
      const index_t high = min(task.high, q.length);
      const address_t carried = job.state.of(b);
      index_t s = task.low;
      rows_in_turn next = fetch(q, s, min(whole, high - s));
      value h = -value{};
      if (s > 0) {
        h = row_of(load_vector<value>(kept), 0);
      } else if (carried != 0) {
        h = row_of(row.template get_carried<X>(job.state, carried + group.state, 0), 0);
      } else {
        next.gate = chosen{p_.row}(next.gate, value{});
      }
      [[maybe_unused]] summary<W, N> sums{splat<W, N>(1), value{}, value{}};
      // The next rows are loaded before these are stored, or the load would wait for a store that it seems to overlap.
      for (; high - s > whole; s += whole) {
        const value result = step<Summarises>(next, whole, h, sums);
        next = high - s >= 2 * whole ? fetch(q, s + whole, whole) : fetch(q, s + whole, high - s - whole);
        if (writes) put(q, s, whole, result);
      }
      const value result = step<Summarises>(next, high - s, h, sums);
      if (writes) put(q, s, high - s, result);
      if constexpr (Summarises) {
        const value peaks = sums.peak;
        for (index_t r = 1; r < whole; ++r) sums.see(row_of(peaks, r));
        sums.store(kept, task.group_count * group_bytes);
      }
      if (high < q.length) {
        store_vector(kept, h);
      } else if (carried != 0) {
        row.template put_carried<X>(job.state, carried + group.state, 0, h);
      }
    }
  }

  JAGGED_DETAIL_INLINE value mirrored(value v, index_t rows) const {
    return backward_ ? in_order(v, mirror_ + static_cast<std::int32_t>(rows - 1) * p_.row_words) : v;
  }

  JAGGED_DETAIL_INLINE rows_in_turn fetch(const sequence& q, index_t s, index_t rows) const {
    const index_t t = backward_ ? q.length - s - rows : s;
    const value gates = get<Y>(q.y + t * gate_step_ * size_of<Y>, (rows - 1) * gate_step_ + gate_columns_);
    return {mirrored(in_order(gates, gate_order_), rows),
            mirrored(get<X>(q.x + t * p_.columns * size_of<X>, rows * p_.columns), rows)};
  }

  JAGGED_DETAIL_INLINE void put(const sequence& q, index_t s, index_t rows, value result) const {
    const address_t to = q.out + (backward_ ? q.length - s - rows : s) * p_.columns * size_of<Out>;
    store_elements<Out, W, N>(to, mirrored(result, rows), rows * p_.columns, to + rows * p_.columns * size_of<Out>);
  }

  /// Gives the rows' results, and takes h past them. A chunk that is summarised has only whole vectors.
  template <bool Summarises>
  JAGGED_DETAIL_INLINE value step(const rows_in_turn& given, index_t rows, value& h,
                                  [[maybe_unused]] summary<W, N>& sums) const {
    value product = given.gate;
    value offset = given.x;
    compose(product, offset, levels{});
    value result = mul_add(product, h, offset);
    product = row_of(product, rows - 1);
    offset = row_of(offset, rows - 1);
    if (__builtin_expect(is_unsafe(given.gate, result, rows * p_.columns), 0)) {
      result = in_turn(given.gate, given.x, h, rows);
      h = row_of(result, rows - 1);
    } else {
      h = mul_add(product, h, offset);  // the same as that row of the result, but it waits for less
    }
    if constexpr (Summarises) sums.take(product, offset), sums.see(given.gate), sums.flush();
    return result;
  }

  template <class T>
  JAGGED_DETAIL_INLINE static value get(address_t from, index_t count) {
    return load_elements<T, W, N>(from, count, from + count * size_of<T>);
  }

  template <int... Level>
  JAGGED_DETAIL_INLINE void compose(value& product, value& offset,
                                    std::integer_sequence<int, Level...> /*levels*/) const {
    static_cast<void>(((Level < p_.levels &&
                        (offset = upper_[Level](mul_add(product, partner_[Level](offset, offset), offset), offset),
                         product = upper_[Level](product * partner_[Level](product, product), product), true)) &&
                       ...));
  }

  /// Whether one of the first `count` lanes has a gate of 16 or more, or a result that is not finite.
  JAGGED_DETAIL_INLINE static bool is_unsafe(value gate, value result, index_t count) {
    constexpr bool single = sizeof(W) == 4;
    constexpr std::int32_t exponent = single ? 0x7F800000 : 0x7FF00000;
    const auto bits =
        bits_as<words>(mul_add(gate, splat<W, N>(single ? W(0x1p124) : static_cast<W>(0x1p1020)), result));
    const std::uint32_t counted = ((1U << count * period::lane_words) - 1) & (single ? 0xFFFF : 0xAAAA);
    const auto carried = bits_as<vector<std::uint32_t>>(bits & exponent) + (0x80000000 - exponent);  // into the sign
    return (word_bits(bits_as<words>(carried)) & counted) != 0;
  }

  JAGGED_DETAIL_INLINE value in_turn(value gate, value x, value h, index_t rows) const {
    value result = h;
    for (index_t r = 0; r < rows; ++r) {
      h = mul_add(row_of(gate, r), h, row_of(x, r));
      result = chosen{p_.row == static_cast<std::int32_t>(r)}(h, result);
    }
    return result;
  }

  period p_;
  bool backward_;
  index_t gate_step_;  // in elements
  index_t gate_columns_;
  words column_;  // the order in which every row takes the words of row 0
  words mirror_;
  words gate_order_;
  chosen upper_[period::most_levels];
  permuted partner_[period::most_levels];
};

template <class ColumnOp>
group_kernel recurrence_kernel(const recurrence_job& job, const erased_op& op) {
  constexpr int lanes = lane_count<typename ColumnOp::work>;
  if (job.columns() >= tuning::sliced_columns)
    return {swept_recurrence<ColumnOp, lanes>::run, tuning::slab_columns, true};
  if constexpr (permutes) {
    const bool near_gates = job.y.token_stride >= 0 && job.y.token_stride <= job.columns() * op.y_bytes;
    const bool repays =
        tuning::composed_rows * job.columns() <= lanes && job.total >= tuning::composed_length * job.count();
    if (repays && has_flat_rows(job, op, lanes) && near_gates) return narrow_recurrence<ColumnOp>::kernel();
  }
  if (job.columns() <= (masks_bytes ? 1 : 3)) return wide_recurrence<ColumnOp, 1>::kernel(job.columns());
  return wide_recurrence<ColumnOp, lanes>::kernel(job.columns());
}
