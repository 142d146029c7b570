// Each operator, written once for N lanes of the type W: a plain number for GPUs and for types that have no vectors,
// and a vector for each of the CPU's instruction sets. Lanes never interact.
//
// A fold has a `state`. `identity()` is that of no elements, `lift(x, t)` that of the element x at position t, and
// `merge(a, b)` that of a's elements followed by b's. `finish(s, n)` turns the state of n elements into the result.
// A state of several packs has `zip(f, a, b)`, which applies `f` to each pair of members.

/// What most folds leave as it is.
struct fold_defaults {
  static constexpr bool commutes = true;  // lanes may take tokens in turn
  static constexpr bool counts = false;   // `finish` reads n
  static constexpr bool primes = false;   // `add(s, x, t)` is quicker than merging, once `prime` has seen the first x
  static constexpr bool settles = false;  // `settle(s)` keeps a long fold accurate, and leaves its result as it is
};

/// `Given` is the type whose limits stand for the minimum and maximum of nothing, where `W` is wider.
template <class Op, class W, int N, class Given = W>
struct fold : fold_defaults {
  static_assert(is_one_of<Op, sum, prod, jagged::min, jagged::max>);
  using state = pack<W, N>;

  JAGGED_DETAIL_LANES explicit fold(const Op& /*op*/) {}
  JAGGED_DETAIL_LANES static state identity() {
    if constexpr (std::is_same_v<Op, jagged::min>)
      return splat<W, N>(extremes<Given>::highest());
    else if constexpr (std::is_same_v<Op, jagged::max>)
      return splat<W, N>(extremes<Given>::lowest());
    else
      return splat<W, N>(W{std::is_same_v<Op, prod> ? 1U : 0U});
  }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(state x, Position /*t*/) {
    return x;
  }
  JAGGED_DETAIL_LANES static state merge(state a, state b) {
    if constexpr (N == 1 && std::is_integral_v<W>) {
      return Op{}(a, b);
    } else if constexpr (std::is_same_v<Op, sum>) {
      return a + b;
    } else if constexpr (std::is_same_v<Op, prod>) {
      return a * b;
    } else if constexpr (std::is_same_v<Op, jagged::max>) {
      return b != b ? b : higher(b, a);  // NOLINT(misc-redundant-expression): NaN
    } else {
      return b != b ? b : lower(b, a);  // NOLINT(misc-redundant-expression): NaN
    }
  }
  template <class Count>
  JAGGED_DETAIL_LANES static state finish(state s, Count /*n*/) {
    return s;
  }
};

template <class W, int N, class Given>
struct fold<count_nonzero, W, N, Given> : fold<sum, W, N> {
  JAGGED_DETAIL_LANES explicit fold(count_nonzero /*op*/) : fold<sum, W, N>({}) {}
  template <class Position>
  JAGGED_DETAIL_LANES static pack<W, N> lift(pack<W, N> x, Position /*t*/) {
    return x != 0 ? splat<W, N>(1) : pack<W, N>{};
  }
};

template <class W, int N, class Given>
struct fold<mean, W, N, Given> : fold<sum, W, N> {
  using state = pack<W, N>;
  static constexpr bool counts = true;

  JAGGED_DETAIL_LANES explicit fold(mean /*op*/) : fold<sum, W, N>({}) {}
  JAGGED_DETAIL_LANES static state finish(state total, state n) {
    return n > 0 ? total / n : splat<W, N>(extremes<W>::nan);
  }
};

/// The sum is `high + low`. A scan adds a few elements to `low`, and `settle` then moves what it can into `high`.
///
/// Its results never fall while the elements are not negative: each is `high + low` rounded, `low` never falls, and
/// after `settle` the same sum is exactly `high`, which is the last result.
template <class Op, class W, int N, class Given>
struct fold<running<Op>, W, N, Given> : fold_defaults {
  using value = pack<W, N>;
  struct state {
    value high;
    value low;

    template <class F>
    JAGGED_DETAIL_LANES static state zip(const F& f, const state& a, const state& b) {
      return {f(a.high, b.high), f(a.low, b.low)};
    }
  };
  static constexpr bool counts = std::is_same_v<Op, mean>;
  static constexpr bool settles = true;

  JAGGED_DETAIL_LANES explicit fold(running<Op> /*op*/) {}
  JAGGED_DETAIL_LANES static state identity() { return {value{}, value{}}; }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(value x, Position /*t*/) {
    return {x, value{}};
  }
  JAGGED_DETAIL_LANES static state settle(const state& s) {
    const value total = s.high + s.low;
    const value from_low = total - s.high;
    const value error = (s.high - (total - from_low)) + (s.low - from_low);
    return {total,
            error == error ? error : value{}};  // NOLINT(misc-redundant-expression): NaN once the sum is infinite
  }
  JAGGED_DETAIL_LANES static state merge(const state& a, const state& b) {
    const state highs = settle({a.high, b.high});
    return settle({highs.high, highs.low + (a.low + b.low)});
  }
  template <class Count>
  JAGGED_DETAIL_LANES static value finish(const state& s, Count n) {
    return fold<Op, W, N>::finish(s.high + s.low, n);
  }
};

/// Sums deviations from a `shift` that is one of the elements, or near their mean. So the error is relative to the
/// variance, however far from 0 they are.
template <class W, int N, class Given>
struct fold<variance, W, N, Given> : fold_defaults {
  using value = pack<W, N>;
  struct state {
    value count;
    value shift;
    value total;
    value squares;

    template <class F>
    JAGGED_DETAIL_LANES static state zip(const F& f, const state& a, const state& b) {
      return {f(a.count, b.count), f(a.shift, b.shift), f(a.total, b.total), f(a.squares, b.squares)};
    }
  };
  static constexpr bool primes = true;
  static constexpr bool settles = true;

  W correction;

  JAGGED_DETAIL_LANES explicit fold(variance op) : correction(static_cast<W>(op.correction)) {}
  JAGGED_DETAIL_LANES static state identity() { return {value{}, value{}, value{}, value{}}; }
  template <class Position>
  JAGGED_DETAIL_LANES static state prime(value x, Position /*t*/) {
    return {value{}, x, value{}, value{}};
  }
  template <class Position>
  JAGGED_DETAIL_LANES static state add(const state& s, value x, Position /*t*/) {
    const value deviation = x - s.shift;  // NaN, now or in the result, if x is not finite
    return {s.count + 1, s.shift, s.total + deviation, mul_add(deviation, deviation, s.squares)};
  }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(value x, Position t) {
    return add(prime(x, t), x, t);
  }
  JAGGED_DETAIL_LANES static state shifted_to(const state& s, value shift) {
    const value gap = s.shift - shift;
    const value total = mul_add(s.count, gap, s.total);
    return {s.count, shift, total, mul_add(gap, s.total + total, s.squares)};
  }
  JAGGED_DETAIL_LANES static state settle(const state& s) {
    return shifted_to(s, s.count > 0 ? s.shift + s.total / s.count : s.shift);
  }
  JAGGED_DETAIL_LANES static state merge(const state& a, const state& b) {
    const state moved = shifted_to(b, a.count > 0 ? a.shift : b.shift);
    return {a.count + b.count, moved.shift, a.total + moved.total, a.squares + moved.squares};
  }
  template <class Count>
  JAGGED_DETAIL_LANES value finish(const state& s, Count /*n*/) const {
    const value spread = mul_add(s.squares, s.count, -(s.total * s.total));
    const value result = (spread < 0 ? value{} : spread) / (s.count * (s.count - correction));
    return s.count > (correction > 0 ? correction : 0) ? result : splat<W, N>(extremes<W>::nan);
  }
};

/// The sum of exponentials is `total * exp(peak)`.
template <class W, int N, class Given>
struct fold<logsumexp, W, N, Given> : fold_defaults {
  using value = pack<W, N>;
  struct state {
    value peak;
    value total;

    template <class F>
    JAGGED_DETAIL_LANES static state zip(const F& f, const state& a, const state& b) {
      return {f(a.peak, b.peak), f(a.total, b.total)};
    }
  };

  JAGGED_DETAIL_LANES explicit fold(logsumexp /*op*/) {}
  JAGGED_DETAIL_LANES static state identity() { return {splat<W, N>(extremes<W>::lowest()), value{}}; }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(value x, Position /*t*/) {
    return {x, splat<W, N>(1)};
  }
  /// exp(x - peak), which is 1 where both are the same infinity.
  JAGGED_DETAIL_LANES static value share(value x, value peak) { return exp_of<W, N>(x == peak ? value{} : x - peak); }
  JAGGED_DETAIL_LANES static state merge(const state& a, const state& b) {
    const value peak = higher(b.peak, a.peak);
    const value other = lower(a.peak, b.peak);
    return {peak,
            mul_add(b.peak > a.peak ? a.total : b.total, share(other, peak), b.peak > a.peak ? b.total : a.total)};
  }
  template <class Count>
  JAGGED_DETAIL_LANES static value finish(const state& s, Count /*n*/) {
    return s.peak + log_of<W, N>(s.total);
  }
};

/// The first NaN, or else the first extreme.
template <bool Highest, class W, int N>
struct arg_fold : fold_defaults {
  using value = pack<W, N>;
  using position = pack<position_in<W, N>, N>;
  struct state {
    value best;
    position at;

    template <class F>
    JAGGED_DETAIL_LANES static state zip(const F& f, const state& a, const state& b) {
      return {f(a.best, b.best), f(a.at, b.at)};
    }
  };
  static constexpr bool primes = true;

  /// `wins` where `challenger` beats `holder`, and `loses` elsewhere.
  template <class V>
  JAGGED_DETAIL_LANES static V contest(const value& holder, const value& challenger, const V& wins, const V& loses) {
    if constexpr (std::is_floating_point_v<W>) {
      // NOLINTNEXTLINE(misc-redundant-expression): NaN
      return holder != holder ? loses : ((Highest ? challenger <= holder : challenger >= holder) ? loses : wins);
    } else if constexpr (Highest) {
      return challenger > holder ? wins : loses;
    } else {
      return challenger < holder ? wins : loses;
    }
  }
  JAGGED_DETAIL_LANES static state identity() { return {value{}, position{} - 1}; }
  JAGGED_DETAIL_LANES static state lift(const value& x, position t) { return {x, t}; }
  JAGGED_DETAIL_LANES static state prime(const value& x, position t) { return {x, t}; }
  JAGGED_DETAIL_LANES static state add(const state& s, const value& x, position t) {
    return {contest(s.best, x, x, s.best), contest(s.best, x, t, s.at)};
  }
  JAGGED_DETAIL_LANES static state merge(const state& a, const state& b) {
    const position winner = a.at < b.at ? contest(a.best, b.best, b.at, a.at) : contest(b.best, a.best, a.at, b.at);
    const position at = a.at < 0 ? b.at : (b.at < 0 ? a.at : winner);
    return {at == a.at ? a.best : b.best, at};
  }
  template <class Count>
  JAGGED_DETAIL_LANES static position finish(const state& s, Count /*n*/) {
    return s.at;
  }
};

template <class W, int N, class Given>
struct fold<argmin, W, N, Given> : arg_fold<false, W, N> {
  JAGGED_DETAIL_LANES explicit fold(argmin /*op*/) {}
};
template <class W, int N, class Given>
struct fold<argmax, W, N, Given> : arg_fold<true, W, N> {
  JAGGED_DETAIL_LANES explicit fold(argmax /*op*/) {}
};

template <bool First, class W, int N>
struct end_fold : fold_defaults {
  using value = pack<W, N>;
  using flag = pack<signed_like<W>, N>;
  struct state {
    value end;
    flag exists;

    template <class F>
    JAGGED_DETAIL_LANES static state zip(const F& f, const state& a, const state& b) {
      return {f(a.end, b.end), f(a.exists, b.exists)};
    }
  };
  static constexpr bool commutes = false;

  JAGGED_DETAIL_LANES static state identity() { return {value{}, flag{}}; }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(const value& x, Position /*t*/) {
    return {x, splat<signed_like<W>, N>(1)};
  }
  JAGGED_DETAIL_LANES static state merge(const state& a, const state& b) {
    return {(First ? a.exists != 0 : b.exists == 0) ? a.end : b.end, a.exists != 0 ? a.exists : b.exists};
  }
  template <class Count>
  JAGGED_DETAIL_LANES static value finish(const state& s, Count /*n*/) {
    return s.end;
  }
};

template <class W, int N, class Given>
struct fold<first, W, N, Given> : end_fold<true, W, N> {
  JAGGED_DETAIL_LANES explicit fold(first /*op*/) {}
};
template <class W, int N, class Given>
struct fold<last, W, N, Given> : end_fold<false, W, N> {
  JAGGED_DETAIL_LANES explicit fold(last /*op*/) {}
};

/// The user's operation sees one lane at a time, so every lane must hold a real element or the identity.
template <class Identity, class Operation, class W, int N, class Given>
struct fold<monoid<Identity, Operation>, W, N, Given> : fold_defaults {
  using state = pack<W, N>;
  static constexpr bool commutes = false;

  const monoid<Identity, Operation>& op;

  JAGGED_DETAIL_LANES explicit fold(const monoid<Identity, Operation>& given) : op(given) {}
  JAGGED_DETAIL_LANES state identity() const { return splat<W, N>(static_cast<W>(op.identity)); }
  template <class Position>
  JAGGED_DETAIL_LANES static state lift(const state& x, Position /*t*/) {
    return x;
  }
  JAGGED_DETAIL_LANES state merge(const state& a, const state& b) const {
    if constexpr (N == 1) {
      return static_cast<W>(op.operation(a, b));
    } else {
      // A loop of constant length on local arrays is one that g++ vectorises at -O2.
      W left[N];
      W right[N];
      __builtin_memcpy(left, &a, sizeof a);
      __builtin_memcpy(right, &b, sizeof b);
      for (int lane = 0; lane < N; ++lane)
        left[lane] = static_cast<W>(op.operation(std::as_const(left[lane]), std::as_const(right[lane])));
      state merged;
      __builtin_memcpy(&merged, left, sizeof merged);
      return merged;
    }
  }
  template <class Count>
  JAGGED_DETAIL_LANES static state finish(const state& s, Count /*n*/) {
    return s;
  }
};

#include <jagged/math/passes.inc>
