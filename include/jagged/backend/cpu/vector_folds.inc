// Sums, minima and maxima of floats and doubles, compiled once for each instruction set.

template <class Op, class V>
JAGGED_DETAIL_INLINE V merged(V a, V b) {
  if constexpr (std::is_same_v<Op, sum>) {
    return a + b;
  } else if constexpr (std::is_same_v<Op, jagged::max>) {
    return b != b ? b : (b > a ? b : a);  // NOLINT(misc-redundant-expression): NaN
  } else {
    return b != b ? b : (b < a ? b : a);  // NOLINT(misc-redundant-expression): NaN
  }
}

template <int Distance>
struct partner_lanes {
  static constexpr int lane(int i) { return i ^ Distance; }
};

/// Merges all lanes into each lane.
template <class Op, class T, int Distance = lane_count<T> / 2>
JAGGED_DETAIL_INLINE vector<T> across(vector<T> v) {
  if constexpr (Distance == 0) {
    return v;
  } else {
    return across<Op, T, Distance / 2>(merged<Op>(v, shuffle<partner_lanes<Distance>>(v, v, all_lanes<T>{})));
  }
}

template <class T>
JAGGED_DETAIL_INLINE vector<T> splat(T value) {
  return value - vector<T>{};  // adding would turn -0 into 0
}

/// The first `count` elements at `address`, and `rest` in the other lanes. `count` may be anything near a vector's.
template <class T>
JAGGED_DETAIL_INLINE vector<T> load_first(index_t address, index_t count, vector<T> rest) {
  const index_t used = count * (size_of<T> / 4);
  return bits_as<vector<T>>(load_masked(address, lanes_below(lane_numbers(), used), bits_as<words>(rest)));
}

template <class T>
JAGGED_DETAIL_INLINE void store_first(index_t address, index_t count, vector<T> value) {
  store_masked(address, bits_as<words>(value), lanes_below(lane_numbers(), count * (size_of<T> / 4)));
}

/// The lanes whose merge is the fold of n adjacent elements.
template <class Op, class T>
JAGGED_DETAIL_INLINE vector<T> fold_lanes(index_t from, index_t n) {
  using V = vector<T>;
  constexpr index_t lanes = lane_count<T>;
  const V identity = splat(number_fold<Op, T, T>::identity());
  if (__builtin_expect(n <= 2 * lanes, 1)) {
    return merged<Op>(load_first<T>(from, n, identity), load_first<T>(from + vector_bytes, n - lanes, identity));
  }
  V a = load_vector<V>(from);
  V b = load_vector<V>(from + vector_bytes);
  for (from += 2 * vector_bytes, n -= 2 * lanes; n > 2 * lanes; from += 2 * vector_bytes, n -= 2 * lanes) {
    a = merged<Op>(a, load_vector<V>(from));
    b = merged<Op>(b, load_vector<V>(from + vector_bytes));
  }
  return merged<Op>(merged<Op>(a, load_first<T>(from, n, identity)),
                    merged<Op>(b, load_first<T>(from + vector_bytes, n - lanes, identity)));
}

template <class Op, class T>
T fold_array(index_t from, index_t n) {
  return across<Op, T>(fold_lanes<Op, T>(from, n))[0];
}

/// Reduces sequences [begin, end), each an array of single elements.
template <class Op, class T>
void fold_arrays(const program_job& job, index_t begin, index_t end, bool divides, T if_empty) {
  const origins from(job.x.at);
  const index_t* const offsets = job.x.at.offsets;
  const index_t out = job.out.at.base;
  const index_t out_stride = job.out.at.sequence_stride;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    T result = if_empty;
    if (n > 0) {
      result = across<Op, T>(fold_lanes<Op, T>(from(b), n))[0];
      if (divides) result /= static_cast<T>(n);
    }
    store(out + b * out_stride, result);
  }
}

/// One stretch of rows, for the columns `at` bytes in. With `Whole`, they fill all the vectors; else there are `left`.
template <class Op, class T, bool Weighted, bool Whole, int... K>
JAGGED_DETAIL_INLINE void fold_stretch(const row_queue<T>& queue, const row_stretch<T>& s, index_t at, index_t left,
                                       std::integer_sequence<int, K...>) {
  using V = vector<T>;
  constexpr index_t size = vector_bytes;
  constexpr index_t lanes = lane_count<T>;
  V acc[] = {(s.continues ? load_first<T>(s.target + at + K * size, Whole ? lanes : left - K * lanes, V{})
                          : splat(s.start))...};
  for (index_t i = s.begin; i < s.end; ++i) {
    const index_t from = queue.rows[i] + at;
    const index_t ahead = queue.rows[i + queue.lookahead] + at;
    ((K * size % cache_line == 0 ? prefetch(ahead + K * size) : void()), ...);
    prefetch(ahead + (Whole ? size * static_cast<index_t>(sizeof...(K)) : left * size_of<T>)-1);
    const V x[] = {
        (Whole ? load_vector<V>(from + K * size) : load_first<T>(from + K * size, left - K * lanes, V{}))...};
    ((acc[K] = merged<Op>(acc[K], Weighted ? x[K] * queue.weights[i] : x[K])), ...);
  }
  if (s.divisor != 0) ((acc[K] /= s.divisor), ...);
  if constexpr (Whole) {
    (store_vector(s.target + at + K * size, acc[K]), ...);
  } else {
    (store_first<T>(s.target + at + K * size, left - K * lanes, acc[K]), ...);
  }
}

template <class Op, class T, bool Weighted>
void fold_queue(const row_queue<T>& queue) {
  constexpr index_t lanes = lane_count<T>;
  const index_t columns = queue.columns;
  for (index_t i = 0; i < queue.stretch_count; ++i) {
    const row_stretch<T> s = queue.stretches[i];
    index_t c = 0;
    for (; c + 4 * lanes <= columns; c += 4 * lanes) {
      fold_stretch<Op, T, Weighted, true>(queue, s, c * size_of<T>, 0, std::make_integer_sequence<int, 4>{});
    }
    if (columns - c > lanes) {
      fold_stretch<Op, T, Weighted, false>(queue, s, c * size_of<T>, columns - c, std::make_integer_sequence<int, 4>{});
    } else if (columns > c) {
      fold_stretch<Op, T, Weighted, false>(queue, s, c * size_of<T>, columns - c, std::make_integer_sequence<int, 1>{});
    }
  }
}
