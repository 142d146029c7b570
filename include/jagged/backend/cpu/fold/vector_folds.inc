// Sums, minima and maxima of floats and doubles, compiled once for each instruction set.

/// A maximum for when NaN reaches the result by another way.
struct max_of_numbers {};

template <class Op, class V>
JAGGED_DETAIL_INLINE V merged(V a, V b) {
  if constexpr (std::is_same_v<Op, sum>) {
    return a + b;
  } else if constexpr (std::is_same_v<Op, max_of_numbers>) {
    return b > a ? b : a;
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

/// Lane i becomes the merge of all lanes of `v[i]`, at a third of the cost of merging each vector alone.
template <class Op, class T, int... I>
JAGGED_DETAIL_INLINE vector<T> across_each(const vector<T>* v, std::integer_sequence<int, I...>) {
  constexpr int half = sizeof...(I);
  const vector<T> halved[] = {merged<Op>(shuffle<exchange<half, false, T>>(v[I], v[I + half], all_lanes<T>{}),
                                         shuffle<exchange<half, true, T>>(v[I], v[I + half], all_lanes<T>{}))...};
  if constexpr (half == 1) {
    return halved[0];
  } else {
    return across_each<Op, T>(halved, std::make_integer_sequence<int, half / 2>{});
  }
}

/// Reduces sequences [begin, end), each an array of single elements. If `Short`, most fit in one vector.
template <class Op, class T, bool Short>
void fold_arrays(const column_job& job, index_t begin, index_t end, bool divides, T if_empty) {
  constexpr int lanes = lane_count<T>;
  const origins from(job.x.at);
  const index_t* const offsets = job.x.at.offsets;
  const index_t out = job.out.at.base;
  const index_t out_stride = job.out.at.sequence_stride;
  const vector<T> identity = splat(number_fold<Op, T, T>::identity());
  vector<T> partial[lanes] = {};
  for (index_t b = begin; b < end; b += lanes) {
    const index_t count = min(lanes, end - b);
    index_t shortest = index_max;
    for (index_t i = 0; i < count; ++i) {
      const index_t n = offsets[b + i + 1] - offsets[b + i];
      shortest = min(shortest, n);
      partial[i] = Short && __builtin_expect(n <= lanes, 1) ? load_first<T>(from(b + i), n, identity)
                                                            : fold_lanes<Op, T>(from(b + i), n);
    }
    vector<T> results = across_each<Op, T>(partial, std::make_integer_sequence<int, lanes / 2>{});
    if (divides || shortest == 0) {
      T lengths[lanes] = {};
      for (index_t i = 0; i < count; ++i) lengths[i] = static_cast<T>(offsets[b + i + 1] - offsets[b + i]);
      const auto n = load_vector<vector<T>>(address_of(lengths));
      results = n == 0 ? splat(if_empty) : divides ? results / (n == 0 ? splat(T{1}) : n) : results;
    }
    if (out_stride == size_of<T>) {
      store_first<T>(out + b * out_stride, count, results);
    } else {
      for (int i = 0; i < count; ++i) store<T>(out + (b + i) * out_stride, results[i]);
    }
  }
}

/// As `fold_arrays`, when most sequences are empty: the others are listed first, without a branch.
template <class Op, class T>
void fold_sparse_arrays(const column_job& job, index_t begin, index_t end, bool divides, T if_empty) {
  constexpr index_t block = 512;
  const origins from(job.x.at);
  const index_t* const offsets = job.x.at.offsets;
  const index_t out = job.out.at.base;
  const index_t out_stride = job.out.at.sequence_stride;
  index_t busy[block];
  for (; begin < end; begin += block) {
    index_t count = 0;
    for (index_t b = begin, stop = min(begin + block, end); b < stop; ++b) {
      busy[count] = b;
      count += offsets[b + 1] != offsets[b];
      store(out + b * out_stride, if_empty);
    }
    for (index_t i = 0; i < count; ++i) {
      const index_t n = offsets[busy[i] + 1] - offsets[busy[i]];
      const T total = across<Op, T>(fold_lanes<Op, T>(from(busy[i]), n))[0];
      store(out + busy[i] * out_stride, divides ? total / static_cast<T>(n) : total);
    }
  }
}

/// Reduces sequences [begin, end) of a source in row_sources.hpp, whose rows are exactly the vectors `K`.
template <class Op, class T, class Rows, int... K>
void fold_in_registers(const Rows rows, const fold_targets to, index_t begin, index_t end, bool divides, T if_empty,
                       std::integer_sequence<int, K...>) {
  constexpr index_t size = vector_bytes;
  constexpr index_t row_bytes = size * sizeof...(K);
  for (index_t b = begin; b < end; ++b) {
    const index_t n = to.offsets[b + 1] - to.offsets[b];
    const vector<T> start = splat(n > 0 ? number_fold<Op, T, T>::identity() : if_empty);
    vector<T> acc[] = {(static_cast<void>(K), start)...};
    for (index_t t = 0, cursor = rows.first(b) + to.skip; t < n; ++t, cursor += rows.step) {
      const index_t from = rows.row(cursor);
      const index_t ahead = rows.later_row(cursor);
      if constexpr (row_bytes >= cache_line) ((K * size % cache_line == 0 ? prefetch(ahead + K * size) : void()), ...);
      if constexpr (Rows::picked) prefetch(ahead + row_bytes - 1);
      if constexpr (Rows::weighted) {
        const T weight = load<T>(rows.weights + cursor * size_of<T>);
        ((acc[K] = merged<Op>(acc[K], load_vector<vector<T>>(from + K * size) * weight)), ...);
      } else {
        ((acc[K] = merged<Op>(acc[K], load_vector<vector<T>>(from + K * size))), ...);
      }
    }
    if (divides && n > 0) ((acc[K] /= static_cast<T>(n)), ...);
    (store_vector(to.out + b * to.out_stride + K * size, acc[K]), ...);
  }
}

/// Rows are 1, 2, 4 or 8 vectors.
template <class Op, class T, int Vectors = 1, class Rows>
void fold_rows(index_t columns, const Rows& rows, const fold_targets& to, index_t begin, index_t end, bool divides,
               T if_empty) {
  if constexpr (Vectors < 8) {
    if (columns > Vectors * lane_count<T>)
      return fold_rows<Op, T, 2 * Vectors>(columns, rows, to, begin, end, divides, if_empty);
  }
  fold_in_registers<Op>(rows, to, begin, end, divides, if_empty, std::make_integer_sequence<int, Vectors>{});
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
    if constexpr (vector_bytes == 32) {
      for (; c + 8 * lanes <= columns; c += 8 * lanes) {
        fold_stretch<Op, T, Weighted, true>(queue, s, c * size_of<T>, 0, std::make_integer_sequence<int, 8>{});
      }
    }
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
