// h = gate * h + x for rows of one or two columns, compiled once for each instruction set.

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
      value h = splat<W, N>(-W{});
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
