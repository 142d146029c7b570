// Attention for a few rows in each group, compiled once for each instruction set. Reading the cache is much of the
// work, so it goes by in place: a block of keys for all the heads, while their values are prefetched, and then those
// values, while the next keys are. The softmax's lanes go across the keys.

class few_queries {
  static constexpr int N = float_lanes;
  static constexpr index_t most_rows = tuning::decoded_vectors * N;
  static constexpr index_t block = tuning::decoded_keys;
  static_assert(most_rows <= tuning::swept_rows && most_rows <= tuning::tile_rows && block <= tuning::tile_keys);

  /// A row has a vector of total weights, and 16 floats on, one of the weighted biases of quantised values.
  static constexpr index_t lane_floats = 32;
  /// It also has a bit for each hidden key of the block, if `careful_`, and the sum of its query.
  static constexpr index_t note_floats = 4;
  /// In place of the bits of a sweep's first row, this says that all of it skips the block.
  static constexpr std::uint64_t all_hidden = ~std::uint64_t{0};

 public:
  static bool suits(const attention_job& job, index_t b) {
    const index_t rows = job.rows(b);
    return rows <= N / 2 || (rows <= most_rows && job.keys.length(b) >= rows * tuning::decoded_keys_a_row);
  }

  /// For sequences with up to `group_rows` rows in a group.
  static index_t floats_for(const attention_job& job, index_t group_rows) {
    const index_t key_pitch = pitch_of(job.keys.size);
    const index_t rows = job.keys.heads * group_rows;
    return rows * (key_pitch + block + lane_floats + job.state_pitch()) + pitch_of(rows * note_floats) +
           tuning::swept_rows * block + (block + 1) * max(key_pitch, pitch_of(job.values.size));
  }

  /// Leaves in `states` those of all the rows of sequence b after one chunk. If that is null, it is the only chunk, and
  /// the results are written.
  static void run(const attention_job& job, index_t b, index_t chunk, float* states, float* memory) {
    few_queries work(job, b, states, memory);
    work.load_queries();
    work.take(job.chunk(b, chunk));
    // A weight of 0 does not hide a value that is not finite. That is rare, so it is looked for only now.
    work.careful_ = work.any_hidden_ && !all_finite(work.states_, job.state_floats(b));
    if (work.careful_) work.take(job.chunk(b, chunk));
    if (states == nullptr) finish_chunks(job, b, work.states_, 1, nullptr);
  }

 private:
  few_queries(const attention_job& job, index_t b, float* states, float* memory)
      : job_(job),
        b_(b),
        rows_(job.rows(b)),
        all_rows_(rows_ * job.keys.heads),
        key_pitch_(pitch_of(job.keys.size)),
        value_pitch_(pitch_of(job.values.size)),
        state_pitch_(job.state_pitch()),
        queries_(memory),
        weights_(queries_ + all_rows_ * key_pitch_),
        lanes_(weights_ + all_rows_ * block),
        notes_(lanes_ + all_rows_ * lane_floats),
        terms_(notes_ + pitch_of(all_rows_ * note_floats)),
        zeros_(terms_ + tuning::swept_rows * block),
        spare_(zeros_ + max(key_pitch_, value_pitch_)),
        states_(states != nullptr ? states : spare_ + block * max(key_pitch_, value_pitch_)),
        keys_(job.keys, b, spare_),
        values_(job.values, b, spare_),
        sweep_(rows_ <= rows_together && keys_.may_sweep() && values_.may_sweep() ? tuning::swept_rows / rows_ : 1),
        stretch_(rows_ <= rows_together ? tuning::swept_values : block) {}

  address_t hidden_of(index_t row) const { return address_of(notes_ + row * note_floats); }
  float& query_sum_of(index_t row) const { return notes_[row * note_floats + 2]; }

  /// How many of `left` rows go through the kernels next. A last pass of one would be slow.
  static index_t together(index_t left) { return left == 5 ? min(3, rows_together) : min(left, rows_together); }

  void load_queries() {
    address_t rows[most_rows];
    job_.queries.list_groups(b_, job_.group, 0, rows_, rows);
    for (index_t head = 0; head < job_.keys.heads; ++head) {
      widen_rows(job_.queries.form(b_), rows, head * job_.group * job_.queries.head_stride(b_), rows_, 0,
                 queries_ + head * rows_ * key_pitch_);
    }
    for (index_t i = 0; i < all_rows_ * key_pitch_; i += N)
      store_floats(queries_ + i, load_floats(queries_ + i) * job_.scale);
    for (index_t i = 0; keys_.is_biased() && i < all_rows_; ++i)
      query_sum_of(i) = std::accumulate(queries_ + i * key_pitch_, queries_ + (i + 1) * key_pitch_, 0.0F);
    for (index_t r = 0; r < rows_; ++r) seen_[r] = job_.seen_by(b_, r / job_.group, r / job_.group);
  }

  JAGGED_DETAIL_NOINLINE void take(key_range chunk) {
    std::fill_n(weights_, all_rows_ * (block + lane_floats), 0.0F);
    std::fill_n(states_, all_rows_ * state_pitch_, 0.0F);
    for (index_t i = 0; i < all_rows_; ++i) states_[i * state_pitch_ + value_pitch_] = no_peak;
    const index_t heads = job_.keys.heads;
    const bool is_swept = sweep_ > 1 && sweep_ >= heads;
    const index_t last_end = job_.seen(b_).end;
    keys_.move_to(b_, chunk.begin, chunk.end);
    for (index_t key = chunk.begin; key < chunk.end; key += block) {
      const index_t count = min(block, chunk.end - key);
      values_.move_to(b_, key, chunk.end);
      read_ahead ahead = values_.ahead_of(keys_, is_swept, all_rows_ * count * key_pitch_);
      for (index_t head = 0; head < heads; head += sweep_) score(head, min(sweep_, heads - head), key, count, ahead);
      if (key + block >= last_end && b_ + 1 < job_.count && job_.rows(b_ + 1) > 0) {
        keys_.move_to(b_ + 1, job_.seen(b_ + 1).begin, job_.seen(b_ + 1).end);
      } else {
        keys_.move_to(b_, key + block, last_end);
      }
      ahead = keys_.ahead_of(values_, is_swept, all_rows_ * count * value_pitch_);
      for (index_t head = 0; head < heads; head += sweep_) add_values(head, min(sweep_, heads - head), ahead);
    }
    for (index_t i = 0; i < all_rows_; ++i) {
      float* const state = states_ + i * state_pitch_;
      state[value_pitch_ + 1] = across_lanes<false>(load_floats(lanes_ + i * lane_floats))[0];
      if (!values_.is_biased()) continue;
      const floats shift = across_lanes<false>(load_floats(lanes_ + i * lane_floats + 16));
      for (index_t k = 0; k < value_pitch_; k += N) store_floats(state + k, load_floats(state + k) + shift);
    }
  }

  /// Leaves the weights of the groups [head, head + heads) for a block of keys.
  JAGGED_DETAIL_INLINE void score(index_t head, index_t heads, index_t key, index_t count, read_ahead& ahead) {
    const index_t rows = heads * rows_;
    const index_t first = head * rows_;
    float* const scores = weights_ + first * block;
    const bool has_terms = job_.terms.any_added();
    bool is_skipped = has_terms;
    for (index_t h = 0; has_terms && h < heads; ++h) {
      const hiding hidden = write_terms<block>(job_, {b_, head + h, 0, rows_}, key, count, terms_ + h * rows_ * block);
      is_skipped = is_skipped && hidden == hiding::all;
      any_hidden_ = any_hidden_ || hidden != hiding::none;
    }
    store(hidden_of(first), is_skipped ? all_hidden : 0);
    if (is_skipped) return;
    const cache_block from = keys_.open(head, heads, stretch_, ahead);
    for (index_t r = 0; r < rows_; r += together(rows_ - r))
      keys_.dots(together(rows_ - r))(from, queries_ + (first + r) * key_pitch_, key_pitch_, scores + r * block);
    for (index_t h = head; keys_.is_scaled() && h < head + heads; ++h) scale_scores(h);
    if (job_.terms.softcap > 0) cap_scores(scores, rows * block, job_.terms.softcap);
    for (index_t j = 0; has_terms && j < rows * block; j += N)
      store_floats(scores + j, with_term(load_floats(scores + j), load_floats(terms_ + j)));
    const bool masked = key < seen_[rows_ - 1].begin || key + block > seen_[0].end;
    for (index_t h = 0; masked && h < heads; ++h) hide(key, scores + h * rows_ * block);
    any_hidden_ = any_hidden_ || masked;
    for (index_t r = 0; careful_ && r < rows; ++r)
      store(hidden_of(first + r), hidden_bits(scores + r * block, 1, block));
    const index_t pitch = value_pitch_;
    const index_t state_pitch = state_pitch_;
    float* const states = states_ + first * state_pitch;
    float* const lanes = lanes_ + first * lane_floats;
    for (index_t r = 0; r < rows; ++r)
      weigh(scores + r * block, states + r * state_pitch, pitch, lanes + r * lane_floats,
            std::make_integer_sequence<int, block / N>{});
  }

  JAGGED_DETAIL_INLINE void scale_scores(index_t head) {
    keys_.load_factors(head);
    const bool is_biased = keys_.is_biased();
    for (index_t i = head * rows_; i < (head + 1) * rows_; ++i) {
      float* const scores = weights_ + i * block;
      for (index_t j = 0; j < block; j += N) {
        floats score = load_floats(scores + j) * load_floats(keys_.scales() + j);
        if (is_biased) score = mul_add(load_floats(keys_.biases() + j), all_of(query_sum_of(i)), score);
        store_floats(scores + j, score);
      }
    }
  }

  void hide(index_t key, float* scores) const {
    for (index_t r = 0; r < rows_; ++r, scores += block) {
      const index_t begin = clamp(seen_[r].begin - key, 0, block);
      const index_t end = clamp(seen_[r].end - key, 0, block);
      for (index_t j = 0; j < block; j += N) {
        const floats score = first_lanes<float>{end - j}(load_floats(scores + j), all_of(hidden_score));
        store_floats(scores + j, first_lanes<float>{begin - j}(all_of(hidden_score), score));
      }
    }
  }

  /// Each lane gets the highest of all, or their sum.
  template <bool Highest, int Block = 1>
  JAGGED_DETAIL_INLINE static floats across_lanes(floats v) {
    if constexpr (Block == N) {
      return v;
    } else {
      const floats even = shuffle<exchange<Block, false>>(v, v, all_lanes<float>{});
      const floats odd = shuffle<exchange<Block, true>>(v, v, all_lanes<float>{});
      return across_lanes<Highest, 2 * Block>(Highest ? higher(even, odd) : even + odd);
    }
  }

  /// Turns a row's scores into weights. Its peak is raised only when a score is far above it, which spares most blocks
  /// a maximum across lanes.
  template <int... J>
  JAGGED_DETAIL_INLINE static void weigh(float* scores, float* state, index_t pitch, float* lanes,
                                         std::integer_sequence<int, J...> /*vectors*/) {
    constexpr float slack = 8;
    floats v[] = {load_floats(scores + J * N)...};
    floats peak = all_of(state[pitch]);
    floats top = peak;
    ((top = higher(v[J], top)), ...);
    floats total = load_floats(lanes);
    if (__builtin_expect(word_bits(bits_as<words>(top - peak > slack)) != 0, 0)) {
      top = across_lanes<true>(top);
      const floats factor = weight_of(peak - top);
      for (index_t i = 0; i < pitch; i += N) store_floats(state + i, load_floats(state + i) * factor);
      store_floats(lanes + 16, load_floats(lanes + 16) * factor);
      total *= factor;
      peak = top;
      state[pitch] = top[0];
    }
    ((v[J] = weight_of(v[J] - peak), store_floats(scores + J * N, v[J])), ...);
    store_floats(lanes, total + (v[J] + ...));
  }

  JAGGED_DETAIL_INLINE void add_values(index_t head, index_t heads, read_ahead& ahead) {
    const index_t first = head * rows_;
    if (load<std::uint64_t>(hidden_of(first)) == all_hidden) return;
    float* const weights = weights_ + first * block;
    float* const states = states_ + first * state_pitch_;
    const cache_block from = values_.open(head, heads, stretch_, ahead);
    for (index_t h = head; values_.is_scaled() && h < head + heads; ++h) scale_weights(h);
    if (careful_) return add_seen(from, first);
    for (index_t r = 0; r < rows_; r += together(rows_ - r))
      values_.add(together(rows_ - r))(from, weights + r * block, states + r * state_pitch_, state_pitch_);
  }

  JAGGED_DETAIL_INLINE void scale_weights(index_t head) {
    values_.load_factors(head);
    const bool is_biased = values_.is_biased();
    for (index_t i = head * rows_; i < (head + 1) * rows_; ++i) {
      float* const weights = weights_ + i * block;
      float* const shifts = lanes_ + i * lane_floats + 16;
      for (index_t j = 0; j < block; j += N) {
        const floats weight = load_floats(weights + j);
        store_floats(weights + j, weight == 0 ? weight : weight * load_floats(values_.scales() + j));
        if (!is_biased) continue;
        store_floats(shifts, load_floats(shifts) + (weight == 0 ? weight : weight * load_floats(values_.biases() + j)));
      }
    }
  }

  /// Row by row, with zeros in place of the values that it does not see.
  JAGGED_DETAIL_NOINLINE void add_seen(const cache_block& all, index_t first) const {
    std::fill_n(zeros_, value_pitch_, 0.0F);
    for (index_t i = first; i < first + all.heads * rows_; ++i) {
      const index_t offset = all.offset + (i - first) / rows_ * all.head_stride;
      const auto hidden = load<std::uint64_t>(hidden_of(i));
      address_t rows[block];
      for (index_t j = 0; j < block; ++j) rows[j] = (hidden >> j & 1) != 0 ? address_of(zeros_) : all.rows[j] + offset;
      values_.add(1)({rows, 0, 1, 0, all.count, all.size, stretch_, all.ahead}, weights_ + i * block,
                     states_ + i * state_pitch_, 0);
    }
  }

  const attention_job& job_;
  index_t b_;
  index_t rows_;  // of a group
  index_t all_rows_;
  index_t key_pitch_;
  index_t value_pitch_;
  index_t state_pitch_;
  float* queries_;
  float* weights_;
  float* lanes_;
  float* notes_;
  float* terms_;
  float* zeros_;
  float* spare_;
  float* states_;
  cache_reader keys_;
  cache_reader values_;
  index_t sweep_;  // the heads that go by together
  index_t stretch_;
  key_range seen_[most_rows];
  bool any_hidden_ = false;
  bool careful_ = false;
};
