// How the folds of folds.inc serve each pass: softmax and its gradients, weights, and scans.

/// The folds of `pass::normalize` also have `conclude(s)`, which prepares a sequence's state, and `apply(s, x, y)`.
template <bool Log, class W, int N, class Given>
struct fold<softmaxing<Log>, W, N, Given> : fold<logsumexp, W, N> {
  using value = pack<W, N>;
  using state = typename fold<logsumexp, W, N>::state;

  JAGGED_DETAIL_LANES explicit fold(softmaxing<Log> /*op*/) : fold<logsumexp, W, N>({}) {}
  /// Replaces the total by its logarithm or its reciprocal. An infinite peak makes the whole sequence NaN.
  JAGGED_DETAIL_LANES static state conclude(const state& s) {
    if constexpr (Log)
      return {s.peak, log_of<W, N>(s.total) + s.peak * 0};
    else
      return {s.peak, 1 / s.total + s.peak * 0};
  }
  JAGGED_DETAIL_LANES static value apply(const state& s, value x, value /*y*/) {
    if constexpr (Log)
      return x - s.peak - s.total;
    else
      return exp_of<W, N>(x - s.peak) * s.total;
  }
};

template <bool Log, class W, int N, class Given>
struct fold<softmax_backward<Log>, W, N, Given> : fold<sum, W, N> {
  using state = pack<W, N>;

  JAGGED_DETAIL_LANES explicit fold(softmax_backward<Log> /*op*/) : fold<sum, W, N>({}) {}
  JAGGED_DETAIL_LANES static state conclude(state total) { return total; }
  JAGGED_DETAIL_LANES static state apply(state total, state result, state gradient) {
    if constexpr (Log)
      return mul_add(-exp_of<W, N, true>(result), total, gradient);
    else
      return result * (gradient - total);
  }
};

/// What is folded for the elements x and y: their product, or for the gradient of `log_softmax` only y.
template <class Op, bool HasY, class V>
JAGGED_DETAIL_LANES V term_of(const V& x, [[maybe_unused]] const V& y) {
  if constexpr (std::is_same_v<Op, softmax_backward<true>>)
    return y;
  else if constexpr (HasY)
    return x * y;
  else
    return x;
}

/// The state `s` with one more element.
template <class Fold, class V, class Position>
JAGGED_DETAIL_LANES typename Fold::state with_element(const Fold& f, const typename Fold::state& s, const V& x,
                                                      Position t) {
  if constexpr (Fold::primes)
    return f.add(s, x, t);
  else
    return f.merge(s, f.lift(x, t));
}

template <class Fold>
JAGGED_DETAIL_LANES typename Fold::state settled([[maybe_unused]] const Fold& f, const typename Fold::state& s) {
  if constexpr (Fold::settles)
    return f.settle(s);
  else
    return s;
}

/// How a scan proceeds. It folds a few neighbouring elements by `part`, and `extend`s its state by that. Within a later
/// chunk of a long sequence, it reports `after(the state before the chunk, the state within it)`.
template <class Op, class W, int N, class Given>
struct scan_steps {
  using state = typename fold<Op, W, N, Given>::state;

  fold<Op, W, N, Given> part;

  JAGGED_DETAIL_LANES explicit scan_steps(const Op& op) : part(op) {}
  JAGGED_DETAIL_LANES state extend(const state& s, const state& few) const { return part.merge(s, few); }
  JAGGED_DETAIL_LANES state after(const state& before, const state& s) const { return part.merge(before, s); }
};

template <class Op, class W, int N, class Given>
struct scan_steps<running<Op>, W, N, Given> {
  using state = typename fold<running<Op>, W, N>::state;

  fold<sum, W, N> part;

  JAGGED_DETAIL_LANES explicit scan_steps(running<Op> /*op*/) : part({}) {}
  JAGGED_DETAIL_LANES static state extend(const state& s, pack<W, N> few) { return {s.high, s.low + few}; }
  JAGGED_DETAIL_LANES static state after(const state& before, const state& s) { return extend(before, s.high + s.low); }
};
