// Attention for a few rows in each group, compiled once for each instruction set. Reading the cache is most of the
// work, so a block of keys goes by in place, head after head. Lanes go along a row, and then across the keys.

struct few_queries {
  static constexpr int N = float_lanes;
  static constexpr index_t most_rows = N / 2;
  static constexpr index_t block = tuning::decoded_keys;

  static index_t floats_for(const attention_job& job) {
    const index_t key_pitch = pitch_of(job.keys.size);
    const index_t rows = job.keys.heads * most_rows;
    return rows * (key_pitch + 16 + job.state_pitch()) + block * max(key_pitch, pitch_of(job.values.size));
  }

  /// Leaves in `states` those of all the rows of sequence b after one chunk. If that is null, it is the only chunk, and
  /// the results are written.
  static void run(const attention_job& job, index_t b, index_t chunk, float* states, float* memory) {
    const index_t rows = job.rows(b);
    const index_t heads = job.keys.heads;
    const index_t key_pitch = pitch_of(job.keys.size);
    const index_t value_pitch = pitch_of(job.values.size);
    const index_t state_pitch = job.state_pitch();
    float* const queries = memory;
    float* const totals = queries + heads * rows * key_pitch;  // a vector for each row
    float* const spare = totals + heads * rows * 16;
    const bool alone = states == nullptr;
    if (alone) states = spare + block * max(key_pitch, value_pitch);
    index_t query_rows[most_rows];
    key_range seen[most_rows];
    job.queries.list_groups(b, job.group, 0, rows, query_rows);
    for (index_t r = 0; r < rows; ++r) seen[r] = job.seen_by(b, r / job.group, r / job.group);
    for (index_t head = 0; head < heads; ++head) {
      widen_rows(job.queries.form(b), query_rows, head * job.group * job.queries.head_stride(b), rows, 0,
                 queries + head * rows * key_pitch);
    }
    std::fill_n(totals, heads * rows * 16, 0.0F);
    std::fill_n(states, heads * rows * state_pitch, 0.0F);
    for (index_t i = 0; i < heads * rows; ++i) states[i * state_pitch + value_pitch] = no_peak;

    const index_t begin = job.seen(b).begin + chunk * tuning::chunk_keys;
    const index_t end = min(begin + tuning::chunk_keys, job.seen(b).end);
    reader keys(job.keys, b, begin, end, spare);
    reader values(job.values, b, begin, end, spare);
    for (index_t key = begin; key < end; key += block) {
      keys.advance(key, end);
      values.advance(key, end);
      for (index_t head = 0; head < heads; ++head) {
        alignas(cache_line) float weights[most_rows][block];
        float factors[most_rows];
        float* const state = states + head * rows * state_pitch;
        block_rows from = keys.open(head, heads);
        for (index_t r = 0; r < rows; ++r, from.stay()) {
          keys.dots(from, queries + (head * rows + r) * key_pitch, weights[r]);
          factors[r] = weigh(weights[r], job.scale, clamp(seen[r].begin - key, 0, block),
                             clamp(min(seen[r].end, end) - key, 0, block), state[r * state_pitch + value_pitch],
                             totals + (head * rows + r) * 16);
        }
        from = values.open(head, heads);
        for (index_t r = 0; r < rows; ++r, from.stay()) {
          values.add(from, clamp(seen[r].begin - key, 0, block), clamp(min(seen[r].end, end) - key, 0, block),
                     weights[r], factors[r], state + r * state_pitch);
        }
      }
    }
    for (index_t i = 0; i < heads * rows; ++i)
      states[i * state_pitch + value_pitch + 1] = std::accumulate(totals + i * 16, totals + i * 16 + N, 0.0F);
    if (alone) finish(job, b, states, 1);
  }

  /// Merges the states of all the chunks of sequence b, in order, and writes its results.
  static void finish(const attention_job& job, index_t b, float* states, index_t chunks) {
    const index_t rows = job.rows(b);
    const index_t pitch = pitch_of(job.values.size);
    for (index_t head = 0; head < job.keys.heads; ++head) {
      float* const first = states + head * rows * job.state_pitch();
      float peaks[N] = {};
      float totals[N] = {};
      for (index_t r = 0; r < rows; ++r) {
        float* const state = first + r * job.state_pitch();
        peaks[r] = state[pitch];
        totals[r] = state[pitch + 1];
        for (index_t chunk = 1; chunk < chunks; ++chunk) {
          const float* const later = state + chunk * job.state_floats(b);
          const float peak = std::max(peaks[r], later[pitch]);
          const float own = std::exp(peaks[r] - peak);
          const float other = std::exp(later[pitch] - peak);
          for (index_t i = 0; i < pitch; i += N)
            store_floats(state + i, mul_add(load_floats(state + i), all_of(own), load_floats(later + i) * other));
          totals[r] = totals[r] * own + later[pitch + 1] * other;
          peaks[r] = peak;
        }
      }
      write_attended(job, b, head, 0, rows, first, job.state_pitch(), peaks, totals);
    }
  }

 private:
  /// One head of a block of rows, and the one to prefetch meanwhile.
  struct block_rows {
    const index_t* rows;
    index_t offset;
    const index_t* later_rows;
    index_t later_offset;
    index_t size;  // a whole number of vectors

    JAGGED_DETAIL_INLINE void stay() { later_rows = rows, later_offset = offset; }
  };

  /// Lane j of `v[0]` becomes the sum of the lanes of `v[j]`.
  template <int Block, int... I>
  JAGGED_DETAIL_INLINE static void sum_each(floats* v, std::integer_sequence<int, I...> /*pairs*/) {
    ((v[I] = shuffle<exchange<Block, false>>(v[2 * I], v[2 * I + 1], all_lanes<float>{}) +
             shuffle<exchange<Block, true>>(v[2 * I], v[2 * I + 1], all_lanes<float>{})),
     ...);
    if constexpr (2 * Block < N) sum_each<2 * Block>(v, std::make_integer_sequence<int, sizeof...(I) / 2>{});
  }

  template <class T>
  struct typed {
    template <int... J>
    JAGGED_DETAIL_INLINE static floats dots_of(const block_rows& from, index_t j, const float* query,
                                               std::integer_sequence<int, J...> /*keys*/) {
      floats sums[] = {(static_cast<void>(J), floats{})...};
      const index_t* const rows = from.rows + j;
      const index_t* const later = from.later_rows + j;
      for (index_t i = 0, at = 0; i < from.size; i += N, at += N * size_of<T>) {
        if (at % cache_line == 0) (prefetch(later[J] + from.later_offset + at), ...);
        const floats q = load_floats(query + i);
        ((sums[J] = mul_add(load_elements<T, float, N>(rows[J] + from.offset + at), q, sums[J])), ...);
      }
      sum_each<1>(sums, std::make_integer_sequence<int, N / 2>{});
      return sums[0];
    }
    static void dots(const block_rows& given, const float* query, float* scores) {
      const block_rows from = given;
      for (index_t j = 0; j < block; j += N) store_floats(scores + j, dots_of(from, j, query, all_lanes<float>{}));
    }

    template <int... V>
    JAGGED_DETAIL_INLINE static void add_to(const block_rows& from, index_t begin, index_t end, const float* weights,
                                            float factor, float* state, index_t i,
                                            std::integer_sequence<int, V...> /*vectors*/) {
      constexpr index_t bytes = N * size_of<T>;
      floats sums[] = {(static_cast<void>(V), floats{})...};
      for (index_t j = begin, at = i * size_of<T>; j < end; ++j) {
        const index_t row = from.rows[j] + from.offset + at;
        const index_t later = from.later_rows[j] + from.later_offset + at;
        ((V * bytes % cache_line == 0 ? prefetch(later + V * bytes) : void()), ...);
        ((sums[V] = mul_add(load_elements<T, float, N>(row + V * bytes), all_of(weights[j]), sums[V])), ...);
      }
      (store_floats(state + i + V * N, mul_add(load_floats(state + i + V * N), all_of(factor), sums[V])), ...);
    }
    /// `state = factor * state +` the weighted sum of rows [begin, end).
    static void add(const block_rows& given, index_t begin, index_t end, const float* weights, float factor,
                    float* state) {
      const block_rows from = given;
      index_t i = 0;
      for (; i + 8 * N <= from.size; i += 8 * N)
        add_to(from, begin, end, weights, factor, state, i, std::make_integer_sequence<int, 8>{});
      for (; i + 4 * N <= from.size; i += 4 * N)
        add_to(from, begin, end, weights, factor, state, i, std::make_integer_sequence<int, 4>{});
      for (; i + 2 * N <= from.size; i += 2 * N)
        add_to(from, begin, end, weights, factor, state, i, std::make_integer_sequence<int, 2>{});
      if (i < from.size) add_to(from, begin, end, weights, factor, state, i, std::integer_sequence<int, 0>{});
    }
  };

  /// Goes through the keys or the values of a sequence. Rows that are not whole vectors are first widened.
  class reader {
   public:
    reader(const head_rows& side, index_t b, index_t begin, index_t end, float* spare)
        : side_(side),
          b_(b),
          form_(side.form(b)),
          head_stride_(side.head_stride(b)),
          in_place_(form_.adjacent() && form_.size % N == 0),
          spare_(spare) {
      const real_format read = in_place_ ? form_.format : real_format::single;
      dots = read == real_format::single ? typed<float>::dots
             : read == real_format::half ? typed<fp16>::dots
                                         : typed<bf16>::dots;
      add = read == real_format::single ? typed<float>::add
            : read == real_format::half ? typed<fp16>::add
                                        : typed<bf16>::add;
      for (index_t j = 0; j < block; ++j) widened_[j] = address_of(spare + j * pitch_of(form_.size));
      if (begin < end) list_next(begin, end);
    }

    void advance(index_t key, index_t end) {
      std::copy_n(next_, block, rows_);
      if (key + block < end) list_next(key + block, end);
    }
    JAGGED_DETAIL_INLINE block_rows open(index_t head, index_t heads) const {
      const index_t offset = head * head_stride_;
      const bool last = head + 1 == heads;
      if (in_place_) return {rows_, offset, last ? next_ : rows_, last ? 0 : offset + head_stride_, form_.size};
      widen_rows(form_, rows_, offset, block, head_stride_, spare_);
      return {widened_, 0, widened_, 0, pitch_of(form_.size)};
    }

    decltype(&typed<float>::dots) dots;
    decltype(&typed<float>::add) add;

   private:
    /// The last row stands in for those past the end, whose scores are masked.
    void list_next(index_t key, index_t end) {
      const index_t count = min(block, end - key);
      side_.list(b_, key, count, next_);
      std::fill(next_ + count, next_ + block, next_[count - 1]);
    }

    const head_rows& side_;
    index_t b_;
    row_form form_;
    index_t head_stride_;
    bool in_place_;
    float* spare_;
    index_t rows_[block];
    index_t next_[block];
    index_t widened_[block];
  };

  template <int Block = 1>
  JAGGED_DETAIL_INLINE static floats highest_lane(floats v) {
    if constexpr (Block == N) {
      return v;
    } else {
      return highest_lane<2 * Block>(higher(shuffle<exchange<Block, false>>(v, v, all_lanes<float>{}),
                                            shuffle<exchange<Block, true>>(v, v, all_lanes<float>{})));
    }
  }

  /// Turns products into weights, of which [begin, end) count, under a new peak. Returns what rescales earlier ones.
  JAGGED_DETAIL_INLINE static float weigh(float* scores, float scale, index_t begin, index_t end, float& peak,
                                          float* totals) {
    floats top = all_of(peak);
    for (index_t j = 0; j < block; j += N) {
      const floats early = first_lanes<float>{end - j}(load_floats(scores + j) * scale, all_of(hidden_score));
      const floats score = first_lanes<float>{begin - j}(all_of(hidden_score), early);
      store_floats(scores + j, score);
      top = higher(score, top);
    }
    top = highest_lane(top);
    const floats factor = exp_of<float, N>(peak - top);
    floats total = load_floats(totals) * factor;
    for (index_t j = 0; j < block; j += N) {
      const floats weight = exp_of<float, N>(load_floats(scores + j) - top);
      store_floats(scores + j, weight);
      total += weight;
    }
    store_floats(totals, total);
    peak = top[0];
    return factor[0];
  }
};
