// Attention for a panel of rows, compiled once for each instruction set. The keys go by in blocks, with an online
// softmax, and each block is widened once for all the panel's tiles. Scores are held as `[keys, rows]`, so that lanes
// go across the rows and nothing is merged within a vector.

class many_queries {
  static constexpr index_t tile = tuning::tile_rows;
  static constexpr index_t block = tuning::tile_keys;

 public:
  /// For panels of up to `most_rows` rows that see up to `most_keys` keys.
  static index_t floats_for(const attention_job& job, index_t most_rows, index_t most_keys) {
    return block * (pitch_of(job.keys.size) + pitch_of(job.values.size) + (job.terms.any_added() ? 2 : 1) * tile) +
           divide_up(most_rows, tile) * floats_of_tile(job, most_keys > tuning::float_run);
  }

  /// The panel of the group `head` from row `first`. With `states`, it takes one chunk, and leaves their states there.
  static void run(const attention_job& job, index_t b, index_t head, index_t first, index_t chunk, float* states,
                  float* memory) {
    many_queries work(job, b, head, memory);
    const index_t end = first == 0 && job.rows(b) <= tile ? job.rows(b) : min(first + job.panel_rows(), job.rows(b));
    first = work.write_blind(first, end);
    if (first == end) return;
    const key_range seen =
        states != nullptr ? job.chunk(b, chunk) : job.seen_by(b, first / job.group, (end - 1) / job.group);
    const bool is_long = seen.end - seen.begin > tuning::float_run;
    work.is_brief_ = seen.end - seen.begin <= block;
    row_tile tiles[tuning::panel_tiles];
    const index_t count = divide_up(end - first, tile);
    float* const own = work.terms_ + (job.terms.any_added() ? block * tile : 0);
    for (index_t i = 0; i < count; ++i)
      work.start(tiles[i], first + i * tile, min(end - first - i * tile, tile), is_long,
                 own + i * floats_of_tile(job, is_long));
    address_t errands[2][tuning::panel_tiles * tile];
    if (!work.is_brief_ && states == nullptr) work.plan_errands(tiles, count, errands[0], errands[1]);
    for (index_t key = seen.begin; key < seen.end; key += block) {
      work.take_block(tiles, count, key, seen.end);
      if (!is_long || !ends_run(work.block_.end - seen.begin, seen.end - seen.begin)) continue;
      for (row_tile* t = tiles; t < tiles + count; ++t) {
        if (std::exchange(t->has_sums, false)) t->runs.take(t->sums, t->peaks, t->totals);
      }
    }
    for (index_t i = 0; i < count; ++i) work.finish(tiles[i], is_long, states);
  }

 private:
  /// The rows of a tile that sees more than one run of keys.
  class merged_tile {
   public:
    void start(float* memory, index_t count, index_t pitch) {
      count_ = count;
      pitch_ = pitch;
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

  struct row_tile {
    alignas(cache_line) float peaks[tile];
    alignas(cache_line) float totals[tile];
    index_t first;
    index_t count;
    index_t first_query;
    key_range by_any;  // the keys that any of its rows sees,
    key_range by_all;  // and those that all do
    float* queries;
    float* sums;
    bool has_sums;  // of this run of keys
    merged_tile runs;
  };

  static index_t floats_of_tile(const attention_job& job, bool is_long) {
    return tile * (pitch_of(job.keys.size) + (is_long ? 3 : 1) * pitch_of(job.values.size));
  }

  many_queries(const attention_job& job, index_t b, index_t head, float* memory)
      : job_(job),
        b_(b),
        head_(head),
        key_pitch_(pitch_of(job.keys.size)),
        value_pitch_(pitch_of(job.values.size)),
        keys_(memory),
        values_(keys_ + block * key_pitch_),
        scores_(values_ + block * value_pitch_),
        terms_(scores_ + block * tile) {}

  /// Rows that see no key come first. This writes those among [first, end), and returns the next. A sequence with
  /// chunks has more keys than queries, and so none of them.
  index_t write_blind(index_t first, index_t end) const {
    const index_t queries =
        job_.keys.length(b_) == 0 ? job_.queries.length(b_) : max(-job_.own_key(b_, 0) - job_.beyond, 0);
    for (const index_t stop = min(queries * job_.group, end); first < stop; first = min(first + tile, stop)) {
      float peaks[tile];
      float totals[tile] = {};
      std::fill_n(peaks, tile, no_peak);
      std::fill_n(values_, value_pitch_, 0.0F);
      write_attended(job_, b_, head_, first, min(stop - first, tile), values_, 0, peaks, totals);
    }
    return first;
  }

  JAGGED_DETAIL_INLINE void start(row_tile& t, index_t first, index_t count, bool is_long, float* memory) const {
    for (index_t r = 0; r < tile; r += float_lanes) {
      store_floats(t.peaks + r, all_of(no_peak));
      store_floats(t.totals + r, floats{});
    }
    t.first = first;
    t.count = count;
    t.first_query = first / job_.group;
    const index_t last_query = (first + count - 1) / job_.group;
    const key_range by_first = job_.seen_by(b_, t.first_query, t.first_query);
    const key_range by_last = job_.seen_by(b_, last_query, last_query);
    t.by_any = {by_first.begin, by_last.end};
    t.by_all = {by_last.begin, by_first.end};
    t.queries = memory;
    t.sums = memory + tile * key_pitch_;
    t.has_sums = false;
    t.runs.start(t.sums + tile * value_pitch_, is_long ? count : 0, value_pitch_);
    address_t rows[tile];
    const index_t next_group = job_.group * job_.queries.head_stride(b_);
    job_.queries.list_groups(b_, job_.group, first, count, rows);
    widen_to_columns(job_.queries.form(b_), rows, head_ * next_group, count, is_brief_ ? next_group : 0, job_.scale,
                     keys_, t.queries);
  }

  /// Has the whole panel's work prefetch its results, and the queries of the panel that follows it.
  void plan_errands(const row_tile* tiles, index_t count, address_t* results, address_t* queries) {
    index_t work = 0;
    for (index_t i = 0; i < count; ++i)
      work += tiles[i].count * job_.values.size * max((tiles[i].by_any.end - tiles[i].by_any.begin) / block, 1);
    const auto ahead_in = [&](const head_rows& side, index_t head, index_t first, index_t rows, address_t* list) {
      const row_form form = side.form(b_);
      side.list_groups(b_, job_.group, first, rows, list);
      return read_ahead(list, rows,
                        {head * job_.group * side.head_stride(b_), form.adjacent() ? form.size * form.element() : 0},
                        work);
    };
    const index_t end = tiles[count - 1].first + tiles[count - 1].count;
    with_sums_[0] = ahead_in(job_.out, head_, tiles[0].first, end - tiles[0].first, results);
    const index_t next = end < job_.rows(b_) ? end : 0;
    const index_t head = next > 0 ? head_ : head_ + 1;
    if (head < job_.keys.heads)
      with_sums_[1] = ahead_in(job_.queries, head, next, min(job_.rows(b_) - next, job_.panel_rows()), queries);
  }

  JAGGED_DETAIL_INLINE void finish(row_tile& t, bool is_long, float* states) const {
    if (is_long) t.runs.settle(t.sums, t.peaks, t.totals);
    if (!is_long && !t.has_sums) std::fill_n(t.sums, t.count * value_pitch_, 0.0F);
    if (states == nullptr)
      return write_attended(job_, b_, head_, t.first, t.count, t.sums, value_pitch_, t.peaks, t.totals);
    for (index_t r = 0; r < t.count; ++r) {
      float* const state = states + (head_ * t.count + r) * job_.state_pitch();
      std::copy_n(t.sums + r * value_pitch_, value_pitch_, state);
      state[value_pitch_] = t.peaks[r];
      state[value_pitch_ + 1] = t.totals[r];
    }
  }

  JAGGED_DETAIL_INLINE void take_block(row_tile* tiles, index_t count, index_t key, index_t end) {
    block_ = {key, min(key + block, end)};
    coming_ = min(block, end - block_.end);
    is_widened_ = false;
    is_finite_.reset();
    address_t next_rows[2][block];
    if (coming_ > 0) {
      index_t rows = 0;
      for (index_t i = 0; i < count; ++i) rows += tiles[i].by_any.end >= block_.end ? tiles[i].count : 0;
      const key_range next{block_.end, block_.end + coming_};
      with_scores_ = ahead_of(job_.keys, next, next_rows[0], rows * block);
      with_sums_[2] = ahead_of(job_.values, next, next_rows[1], rows * job_.values.size);
    }
    for (row_tile* t = tiles; t < tiles + count; ++t) {
      const index_t stop = min(block_.end, t->by_any.end);
      const bool may_taper = t->count > 2 * float_lanes && t->by_any.end > t->by_all.end + tuning::diagonal_keys;
      for (index_t at = max(key, t->by_any.begin), depth = 0; at < stop; at += depth) {
        // Where a causal mask cuts through the tile, short steps leave out the vectors of rows that lie before them.
        const bool tapers = may_taper && stop > t->by_all.end + tuning::diagonal_keys;
        depth = tapers ? min(max(t->by_all.end - 1 - at, 0) + tuning::diagonal_keys, stop - at) : stop - at;
        const bool skips = may_taper && t->has_sums && at >= t->by_all.end;
        const index_t skipped = skips ? (t->first_query + at - t->by_all.end + 1) * job_.group - t->first : 0;
        take_keys(*t, skipped & -float_lanes, at, depth);
      }
    }
  }

  /// Keys [key, key + depth) of the block, for the tile's rows after the `skipped`.
  JAGGED_DETAIL_INLINE void take_keys(row_tile& t, index_t skipped, index_t key, index_t depth) {
    const group_rows active{b_, head_, t.first + skipped, t.count - skipped};
    const score_terms& terms = job_.terms;
    const hiding hidden = terms.any_added() ? write_terms<block>(job_, active, key, depth, terms_) : hiding::none;
    if (hidden == hiding::all) return;
    if (!std::exchange(is_widened_, true)) {
      job_.keys.kernels.widen(job_.keys, b_, head_, block_.begin, block_.end - block_.begin, keys_);
      job_.values.kernels.widen(job_.values, b_, head_, block_.begin, block_.end - block_.begin, values_);
    }
    const int aheads = coming_ > 0 ? 1 : 0;
    multiply({scores_, tile, keys_ + (key - block_.begin) * key_pitch_, key_pitch_, 1, t.queries + skipped, tile, depth,
              active.count, job_.keys.size, nullptr, &with_scores_, aheads});
    for (index_t j = 0; terms.softcap > 0 && j < depth; ++j)
      cap_scores(scores_ + j * tile, active.count, terms.softcap);
    if (terms.any_added()) add_terms(terms_, active.count, depth, scores_);
    const bool masked = key < t.by_all.begin || key + depth > t.by_all.end;
    if (masked)
      hide(job_, active.first, active.count, job_.own_key(b_, active.first / job_.group) - key, depth, scores_);
    const bool hides = masked || hidden == hiding::some;
    if (hides && !is_finite_) is_finite_ = all_finite(values_, (block_.end - block_.begin) * value_pitch_);
    const bool is_spoilt = hides && !*is_finite_;
    std::uint64_t unseen[tile];
    if (is_spoilt) list_hidden(scores_, active.count, depth, unseen);
    alignas(cache_line) float factors[tile];
    for (index_t r = 0; r < active.count; r += float_lanes)
      weigh(scores_ + r, depth, t.peaks + skipped + r, t.totals + skipped + r, factors + r);
    const tile_product weighted{t.sums + skipped * value_pitch_,
                                value_pitch_,
                                scores_,
                                1,
                                tile,
                                values_ + (key - block_.begin) * value_pitch_,
                                value_pitch_,
                                active.count,
                                job_.values.size,
                                depth,
                                t.has_sums ? factors : nullptr,
                                with_sums_,
                                is_brief_ ? 0 : 2 + aheads};
    is_spoilt ? multiply_seen(weighted, unseen) : multiply(weighted);
    t.has_sums = true;
  }

  /// For the next block's keys or values, whose addresses go in `rows`.
  JAGGED_DETAIL_INLINE read_ahead ahead_of(const cached_rows& side, key_range next, address_t* rows,
                                           index_t work) const {
    side.list(b_, next.begin, next.end - next.begin, rows);
    return {rows, next.end - next.begin, side.pieces(b_, head_, 1), read_ahead::in_time(work)};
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

  const attention_job& job_;
  index_t b_;
  index_t head_;
  index_t key_pitch_;
  index_t value_pitch_;
  float* keys_;
  float* values_;
  float* scores_;
  float* terms_;
  bool is_brief_ = true;  // one block, which is too little work to prefetch over
  // Of the present block:
  key_range block_{};
  index_t coming_ = 0;  // keys in the next
  bool is_widened_ = false;
  std::optional<bool> is_finite_;  // its values, once a mask has asked
  read_ahead with_scores_;         // the next keys
  read_ahead with_sums_[3];        // the results, the next panel's queries, and the next values
};
