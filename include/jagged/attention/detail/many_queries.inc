// Attention for a tile of rows, compiled once for each instruction set. The keys go by in blocks, with an online
// softmax. Scores are held as `[keys, rows]`, so that lanes go across the rows and nothing is merged within a vector.

struct many_queries {
  static constexpr index_t tile = tuning::tile_rows;
  static constexpr index_t block = tuning::tile_keys;

  /// For tiles that see up to `most_keys` keys.
  static index_t floats_for(const attention_job& job, index_t most_keys) {
    const index_t for_runs = most_keys > tuning::float_run ? 2 * tile * pitch_of(job.values.size) : 0;
    return (tile + block) * (pitch_of(job.keys.size) + pitch_of(job.values.size)) + block * tile + for_runs;
  }

  /// Rows [first, first + tile) of the group `head`. With `states`, it takes one chunk, and leaves their states there.
  static void run(const attention_job& job, index_t b, index_t head, index_t first, index_t chunk, float* states,
                  float* memory) {
    const index_t key_pitch = pitch_of(job.keys.size);
    const index_t value_pitch = pitch_of(job.values.size);
    float* const queries = memory;
    float* const keys = queries + tile * key_pitch;
    float* const values = keys + block * key_pitch;
    float* const sums = values + block * value_pitch;
    float* const scores = sums + tile * value_pitch;
    // Rows that see no key come first. A sequence with chunks has more keys than queries, and so none of them.
    const index_t end = min(first + tile, job.rows(b));
    const index_t blind = job.keys.length(b) == 0 ? job.queries.length(b) : max(-job.own_key(b, 0) - job.beyond, 0);
    alignas(cache_line) float peaks[tile];
    alignas(cache_line) float totals[tile] = {};
    std::fill_n(peaks, tile, no_peak);
    if (const index_t count = min(blind * job.group, end) - first; count > 0) {
      std::fill_n(sums, value_pitch, 0.0F);
      write_attended(job, b, head, first, count, sums, 0, peaks, totals);
      std::fill_n(totals, tile, 0.0F);
      if ((first += count) == end) return;
    }

    const index_t count = end - first;
    index_t rows[tile];
    const index_t next_group = job.group * job.queries.head_stride(b);
    job.queries.list_groups(b, job.group, first, count, rows);
    widen_to_columns(job.queries.form(b), rows, head * next_group, count, next_group, job.scale, keys, queries);
    const index_t first_query = first / job.group;
    const index_t last_query = (end - 1) / job.group;
    const key_range by_any = states != nullptr ? job.chunk(b, chunk) : job.seen_by(b, first_query, last_query);
    const key_range by_all{job.seen_by(b, last_query, last_query).begin, job.seen_by(b, first_query, first_query).end};
    alignas(cache_line) float factors[tile];
    const index_t seen = by_any.end - by_any.begin;
    const bool is_long = seen > tuning::float_run;
    merged_tile runs(scores + block * tile, is_long ? count : 0, value_pitch);
    for (index_t key = by_any.begin; key < by_any.end; key += block) {
      const index_t depth = min(block, by_any.end - key);
      widen_block(job.keys, b, head, key, depth, keys);
      widen_block(job.values, b, head, key, depth, values);
      multiply({scores, tile, keys, key_pitch, 1, queries, tile, depth, count, job.keys.size, nullptr});
      const bool masked = key < by_all.begin || key + depth > by_all.end;
      if (masked) hide(job, first, count, job.own_key(b, first_query) - key, depth, scores);
      for (index_t r = 0; r < count; r += float_lanes) weigh(scores + r, depth, peaks + r, totals + r, factors + r);
      const tile_product weighted{sums,
                                  value_pitch,
                                  scores,
                                  1,
                                  tile,
                                  values,
                                  value_pitch,
                                  count,
                                  job.values.size,
                                  depth,
                                  (key - by_any.begin) % tuning::float_run == 0 ? nullptr : factors};
      masked && !all_finite(values, depth * value_pitch) ? multiply_seen(job, b, first, key, weighted)
                                                         : multiply(weighted);
      if (is_long && ends_run(key + depth - by_any.begin, seen)) runs.take(sums, peaks, totals);
    }
    if (is_long) runs.settle(sums, peaks, totals);
    if (states == nullptr) return write_attended(job, b, head, first, count, sums, value_pitch, peaks, totals);
    for (index_t r = 0; r < count; ++r) {
      float* const state = states + (head * count + r) * job.state_pitch();
      std::copy_n(sums + r * value_pitch, value_pitch, state);
      state[value_pitch] = peaks[r];
      state[value_pitch + 1] = totals[r];
    }
  }

 private:
  /// The rows of a tile that sees more than one run of keys.
  class merged_tile {
   public:
    merged_tile(float* memory, index_t count, index_t pitch) : count_(count), pitch_(pitch) {
      for (index_t r = 0; r < count; ++r) rows_[r] = {memory + 2 * r * pitch, pitch};
    }

    /// Adds a run, and clears `totals` for the next.
    JAGGED_DETAIL_NOINLINE void take(const float* sums, const float* peaks, float* totals) {
      for (index_t r = 0; r < count_; ++r) rows_[r].add(sums + r * pitch_, peaks[r], std::exchange(totals[r], 0.0F));
    }

    JAGGED_DETAIL_NOINLINE void settle(float* sums, float* peaks, float* totals) const {
      for (index_t r = 0; r < count_; ++r) rows_[r].settle(sums + r * pitch_, peaks[r], totals[r]);
    }

   private:
    merged_row rows_[tile];
    index_t count_;
    index_t pitch_;
  };

  /// The next head is prefetched, since that is a later unit.
  JAGGED_DETAIL_INLINE static void widen_block(const head_rows& side, index_t b, index_t head, index_t key,
                                               index_t count, float* to) {
    index_t rows[block];
    side.list(b, key, count, rows);
    widen_rows(side.form(b), rows, head * side.head_stride(b), count, side.head_stride(b), to);
  }

  static bool all_finite(const float* values, index_t count) {
    words carries{};  // an exponent of all ones carries into the sign
    for (index_t i = 0; i < count; i += float_lanes)
      carries |= bits_as<words>((load_vector<vector<std::uint32_t>>(address_of(values + i)) & 0x7F800000) + 0x800000);
    return word_bits(carries < 0) == 0;
  }

  /// A weight of 0 does not hide a value that is not finite, so here each row takes only the keys that it sees.
  JAGGED_DETAIL_NOINLINE static void multiply_seen(const attention_job& job, index_t b, index_t first, index_t key,
                                                   const tile_product& all) {
    for (index_t r = 0; r < all.rows; ++r) {
      const key_range seen = job.seen_by(b, (first + r) / job.group, (first + r) / job.group);
      const index_t begin = clamp(seen.begin - key, 0, all.depth);
      multiply({all.c + r * all.c_pitch, all.c_pitch, all.a + r + begin * tile, 1, tile, all.b + begin * all.b_pitch,
                all.b_pitch, 1, all.columns, clamp(seen.end - key, begin, all.depth) - begin,
                all.factors != nullptr ? all.factors + r : nullptr});
    }
  }

  /// Masks the scores of a block, in which the first row's own key would be number `own`.
  static void hide(const attention_job& job, index_t first, index_t count, index_t own, index_t depth, float* scores) {
    const auto low = static_cast<std::int32_t>(clamp(own - job.behind, -tile, block));
    const auto high = static_cast<std::int32_t>(clamp(own + job.beyond, -tile, block));
    std::int32_t tokens[tile] = {};
    for (index_t r = 1, head = first % job.group; r < count; ++r) {
      head = head + 1 == job.group ? 0 : head + 1;
      tokens[r] = tokens[r - 1] + (head == 0);
    }
    for (index_t r = 0; r < count; r += float_lanes) {
      words distance = -load_vector(address_of(tokens + r));
      for (float* at = scores + r; at < scores + depth * tile; at += tile, distance += 1) {
        const floats after_low = distance >= low ? load_floats(at) : all_of(hidden_score);
        store_floats(at, distance <= high ? after_low : all_of(hidden_score));
      }
    }
  }

  /// Turns a vector of rows' scores into weights, under their new peak. `factors` rescale what came before.
  JAGGED_DETAIL_INLINE static void weigh(float* scores, index_t depth, float* peaks, float* totals, float* factors) {
    const floats before = load_floats(peaks);
    floats peak = higher(load_floats(scores + (depth - 1) * tile), before);
    floats other = before;
    for (index_t j = 1; j < depth; j += 2) {
      peak = higher(load_floats(scores + (j - 1) * tile), peak);
      other = higher(load_floats(scores + j * tile), other);
    }
    peak = higher(peak, other);
    floats total{};
    for (index_t j = 0; j < depth; ++j) {
      const floats weight = exp_of<float, float_lanes>(load_floats(scores + j * tile) - peak);
      store_floats(scores + j * tile, weight);
      total += weight;
    }
    const floats factor = exp_of<float, float_lanes>(before - peak);
    store_floats(peaks, peak);
    store_floats(factors, factor);
    store_floats(totals, mul_add(load_floats(totals), factor, total));
  }
};
