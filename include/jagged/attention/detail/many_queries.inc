// Attention for a tile of rows, compiled once for each instruction set. The keys go by in blocks, with an online
// softmax. Scores are held as `[keys, rows]`, so that lanes go across the rows and nothing is merged within a vector.

struct many_queries {
  static constexpr index_t tile = tuning::tile_rows;
  static constexpr index_t block = tuning::tile_keys;

  /// For tiles that see up to `most_keys` keys.
  static index_t floats_for(const attention_job& job, index_t most_keys) {
    const index_t for_runs = most_keys > tuning::float_run ? 2 * tile * pitch_of(job.values.size) : 0;
    const index_t for_terms = job.terms.any_added() ? block * tile : 0;
    return (tile + block) * (pitch_of(job.keys.size) + pitch_of(job.values.size)) + block * tile + for_terms + for_runs;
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
    const bool is_long = by_any.end - by_any.begin > tuning::float_run;
    float* const terms = scores + block * tile;
    merged_tile runs(terms + (job.terms.any_added() ? block * tile : 0), is_long ? count : 0, value_pitch);
    bool has_sums = false;  // of this run
    for (index_t key = by_any.begin, run_end = key + tuning::float_run, depth = 0; key < by_any.end; key += depth) {
      // Along the diagonal, short blocks leave out the vectors of rows that lie before them.
      const bool on_diagonal = count > 2 * float_lanes && key + block > by_all.end + tuning::diagonal_keys &&
                               by_any.end > by_all.end + tuning::diagonal_keys;
      const index_t whole =
          on_diagonal ? max((by_all.end - key) & -tuning::diagonal_keys, tuning::diagonal_keys) : block;
      depth = min(min(whole, block), min(by_any.end, run_end) - key);
      const bool leaves_rows = on_diagonal && has_sums && key >= by_all.end;
      const index_t skipped =
          leaves_rows ? ((first_query + key - by_all.end + 1) * job.group - first) & -float_lanes : 0;
      const group_rows active{b, head, first + skipped, count - skipped};
      const hiding hidden = job.terms.any_added() ? write_terms<block>(job, active, key, depth, terms) : hiding::none;
      if (hidden != hiding::all) {
        const index_t next = key + depth;
        const index_t coming = min(block, by_any.end - next);
        address_t later[tile];
        job.keys.kernels.widen(job.keys, b, head, key, depth, keys);
        read_ahead ahead = ahead_of(job.keys, active, next, coming, later, active.count * depth);
        float* const own = scores + skipped;
        multiply({own, tile, keys, key_pitch, 1, queries + skipped, tile, depth, active.count, job.keys.size, nullptr,
                  coming > 0 ? &ahead : nullptr});
        if (job.terms.softcap > 0) {
          for (index_t j = 0; j < depth; ++j) cap_scores(own + j * tile, active.count, job.terms.softcap);
        }
        if (job.terms.any_added()) add_terms(terms, active.count, depth, own);
        const bool masked = key < by_all.begin || next > by_all.end;
        if (masked) hide(job, active.first, active.count, job.own_key(b, active.first / job.group) - key, depth, own);
        job.values.kernels.widen(job.values, b, head, key, depth, values);
        const bool is_spoilt = (masked || hidden == hiding::some) && !all_finite(values, depth * value_pitch);
        std::uint64_t unseen[tile];
        if (is_spoilt) list_hidden(own, active.count, depth, unseen);
        ahead = bias_ahead(job, active, next, coming, later);
        for (index_t r = skipped; r < count; r += float_lanes) {
          ahead.advance(float_lanes);
          weigh(scores + r, depth, peaks + r, totals + r, factors + r);
        }
        ahead = ahead_of(job.values, active, next, coming, later, active.count * job.values.size);
        const tile_product weighted{sums + skipped * value_pitch,
                                    value_pitch,
                                    own,
                                    1,
                                    tile,
                                    values,
                                    value_pitch,
                                    active.count,
                                    job.values.size,
                                    depth,
                                    has_sums ? factors + skipped : nullptr,
                                    coming > 0 ? &ahead : nullptr};
        is_spoilt ? multiply_seen(weighted, unseen) : multiply(weighted);
        has_sums = true;
      }
      if (is_long && key + depth == min(run_end, by_any.end)) {
        if (std::exchange(has_sums, false)) runs.take(sums, peaks, totals);
        run_end += tuning::float_run;
      }
    }
    if (!is_long && !has_sums) std::fill_n(sums, count * value_pitch, 0.0F);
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

  /// For the next block's keys or values, whose addresses go in `rows`.
  JAGGED_DETAIL_INLINE static read_ahead ahead_of(const cached_rows& side, const group_rows& of, index_t key,
                                                  index_t count, address_t* rows, index_t work) {
    if (count == 0) return {};
    side.list(of.b, key, count, rows);
    return {rows, count, side.pieces(of.b, of.head, 1), work};
  }

  /// The same for its bias, over as much work as there are rows.
  JAGGED_DETAIL_INLINE static read_ahead bias_ahead(const attention_job& job, const group_rows& of, index_t key,
                                                    index_t count, address_t* rows) {
    if (count == 0 || job.terms.bias.strides[3] != size_of<float>) return {};
    for (index_t r = 0, t = of.first / job.group, h = of.first % job.group; r < of.count; ++r) {
      rows[r] = job.bias_address(of.b, of.head * job.group + h, t);
      if (++h == job.group) h = 0, ++t;
    }
    return {rows, of.count, {key * size_of<float>, count * size_of<float>}, of.count};
  }

  template <int... I>
  JAGGED_DETAIL_INLINE static void add_square(const float* terms, float* scores,
                                              std::integer_sequence<int, I...> rows) {
    words v[] = {load_vector(address_of(terms + I * block))...};
    transpose_rows<1, 1>(v, rows);
    (store_floats(scores + I * tile, with_term(load_floats(scores + I * tile), bits_as<floats>(v[I]))), ...);
  }

  /// `terms` are `[rows, keys]`.
  JAGGED_DETAIL_NOINLINE static void add_terms(float* terms, index_t count, index_t depth, float* scores) {
    std::fill(terms + count * block, terms + (count + (-count & (float_lanes - 1))) * block, 0.0F);
    for (index_t r = 0; r < count; r += float_lanes) {
      for (index_t j = 0; j < depth; j += float_lanes)
        add_square(terms + r * block + j, scores + j * tile + r, all_lanes<float>{});
    }
  }

  /// A bit for each key that a row does not see.
  JAGGED_DETAIL_COLD static void list_hidden(const float* scores, index_t count, index_t depth, std::uint64_t* unseen) {
    for (index_t r = 0; r < count; ++r) unseen[r] = hidden_bits(scores + r, tile, depth);
  }

  /// A weight of 0 does not hide a value that is not finite, so here each row takes only the keys that it sees.
  JAGGED_DETAIL_NOINLINE static void multiply_seen(const tile_product& p, const std::uint64_t* unseen) {
    for (index_t r = 0; r < p.rows; ++r) {
      for (index_t i = 0; i < p.columns; i += float_lanes) {
        floats sum{};
        for (index_t j = 0; j < p.depth; ++j) {
          if ((unseen[r] >> j & 1) == 0)
            sum = mul_add(all_of(p.a[r + j * tile]), load_floats(p.b + j * p.b_pitch + i), sum);
        }
        float* const to = p.c + r * p.c_pitch + i;
        store_floats(to, p.factors != nullptr ? mul_add(all_of(p.factors[r]), load_floats(to), sum) : sum);
      }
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
      const floats weight = weight_of(load_floats(scores + j * tile) - peak);
      store_floats(scores + j * tile, weight);
      total += weight;
    }
    const floats factor = weight_of(before - peak);
    store_floats(peaks, peak);
    store_floats(factors, factor);
    store_floats(totals, mul_add(load_floats(totals), factor, total));
  }
};
