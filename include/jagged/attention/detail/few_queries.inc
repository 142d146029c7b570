// Attention for a few rows in each group, compiled once for each instruction set. Reading the cache is most of the
// work, so a block of keys goes by in place, head after head. The softmax's lanes go across the keys.

struct few_queries {
  static constexpr int N = float_lanes;
  static constexpr index_t most_rows = N / 2;
  static constexpr index_t block = tuning::decoded_keys;

  /// For sequences with up to `group_rows` rows in a group.
  static index_t floats_for(const attention_job& job, index_t group_rows) {
    const index_t key_pitch = pitch_of(job.keys.size);
    const index_t rows = job.keys.heads * group_rows;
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

    const auto [begin, end] = job.chunk(b, chunk);
    cache_reader keys(job.keys, b, begin, end, spare);
    cache_reader values(job.values, b, begin, end, spare);
    // Heads of one query see the same keys, so up to four of them go together.
    index_t together[most_rows];
    for (index_t r = 0; r < rows; ++r) {
      const index_t left = job.group - r % job.group;
      together[r] = left >= 4 ? 4 : min(left, 2);
    }
    for (index_t key = begin; key < end; key += block) {
      keys.advance(key, end);
      values.advance(key, end);
      key_range here[most_rows];
      for (index_t r = 0; r < rows; ++r)
        here[r] = {clamp(seen[r].begin - key, 0, block), clamp(min(seen[r].end, end) - key, 0, block)};
      for (index_t head = 0; head < heads; ++head) {
        alignas(cache_line) float weights[most_rows * block];
        const index_t first = head * rows;
        float* const state = states + first * state_pitch;
        cache_block from = keys.open(head);
        for (index_t r = 0; r < rows; r += together[r])
          keys.kernels_for(together[r]).dots(from, queries + (first + r) * key_pitch, key_pitch, weights + r * block);
        for (index_t r = 0; r < rows; ++r)
          weigh(weights + r * block, job.scale, here[r], state + r * state_pitch, value_pitch,
                totals + (first + r) * 16);
        from = values.open(head);
        for (index_t r = 0; r < rows; r += together[r]) {
          values.kernels_for(together[r])
              .add(from, here[r].begin, here[r].end, weights + r * block, state + r * state_pitch, state_pitch);
        }
      }
    }
    for (index_t i = 0; i < heads * rows; ++i)
      states[i * state_pitch + value_pitch + 1] = std::accumulate(totals + i * 16, totals + i * 16 + N, 0.0F);
    if (alone) finish_chunks(job, b, states, 1, nullptr);
  }

 private:
  template <int Block = 1>
  JAGGED_DETAIL_INLINE static floats highest_lane(floats v) {
    if constexpr (Block == N) {
      return v;
    } else {
      return highest_lane<2 * Block>(higher(shuffle<exchange<Block, false>>(v, v, all_lanes<float>{}),
                                            shuffle<exchange<Block, true>>(v, v, all_lanes<float>{})));
    }
  }

  /// Turns a row's products into weights, of which only those `seen` count. Its peak is raised only when a score is far
  /// above it, which spares most blocks a maximum across lanes.
  JAGGED_DETAIL_INLINE static void weigh(float* scores, float scale, key_range seen, float* state, index_t pitch,
                                         float* totals) {
    constexpr float slack = 8;
    floats peak = all_of(state[pitch]);
    floats top = peak;
    for (index_t j = 0; j < block; j += N) {
      floats score = load_floats(scores + j) * scale;
      if (__builtin_expect(seen.end - seen.begin < block, 0)) {
        score = first_lanes<float>{seen.end - j}(score, all_of(hidden_score));
        score = first_lanes<float>{seen.begin - j}(all_of(hidden_score), score);
      }
      store_floats(scores + j, score);
      top = higher(score, top);
    }
    floats total = load_floats(totals);
    if (__builtin_expect(word_bits(bits_as<words>(top - peak > slack)) != 0, 0)) {
      top = highest_lane(top);
      const floats factor = exp_of<float, N>(peak - top);
      for (index_t i = 0; i < pitch; i += N) store_floats(state + i, load_floats(state + i) * factor);
      total *= factor;
      peak = top;
      state[pitch] = top[0];
    }
    for (index_t j = 0; j < block; j += N) {
      const floats weight = exp_of<float, N>(load_floats(scores + j) - peak);
      store_floats(scores + j, weight);
      total += weight;
    }
    store_floats(totals, total);
  }
};
