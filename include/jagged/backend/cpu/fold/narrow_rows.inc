// The loop shape for rows of at most half a vector, compiled once for each instruction set. A sequence is one flat
// array, and a vector takes several of its rows at once, so lanes repeat with the period of a row:
//
//   3 columns in 16 lanes:   a0 b0 c0 | a1 b1 c1 | a2 b2 c2 | a3 b3 c3 | . . . .
//
// Single elements are the case of one column. The rows of a vector are a power of two, and are merged in as many
// levels.

template <class ColumnOp, class W>
class narrow_rows : public lane_op<ColumnOp, W, lane_count<W>> {
  static constexpr int N = lane_count<W>;
  using base = lane_op<ColumnOp, W, N>;
  using base::kind;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::position;
  using typename base::result;
  using typename base::result_lane;
  using typename base::scan_type;
  using typename base::value;
  using typename base::X;
  using typename base::Y;
  using period = row_period<W>;
  static constexpr bool folds_unwidened = is_one_of<Op, sum, prod, jagged::min, jagged::max> && is_integer<X> &&
                                          sizeof(X) < 4 && sizeof(typename ColumnOp::work) == sizeof(X) &&
                                          sizeof(W) == 4 && !ColumnOp::has_y;

 public:
  using typename base::state;

  /// `fold_kernels::run`. Only a reduction may be `Paged`.
  template <bool Paged>
  static void run(const column_task& task, const void* erased) {
    const ColumnOp& op = *static_cast<const ColumnOp*>(erased);
    const narrow_rows self(task, op);
    if constexpr (kind == pass::reduce) {
      self.template reduce<Paged>(task, op);
    } else {
      [[maybe_unused]] const bool plain = task.writes && !op.exclusive && task.before == 0 && task.states == 0;
      for (index_t place = task.begin; place < task.end; ++place) {
        const sequence q = self.find(task, __builtin_expect(task.order != nullptr, 0) ? task.order[place] : place);
        if constexpr (kind == pass::scan) {
          if constexpr (is_one_of<Op, sum, prod, jagged::min, jagged::max, running<sum>>) {
            if (plain && q.size <= 2 * self.p_.used()) {
              self.scan_short(op, q);
              continue;
            }
          }
          self.scan(task, op, q);
        } else {
          self.normalize(task, q);
        }
      }
    }
  }

 private:
  /// `size` elements from token `low`.
  struct sequence {
    index_t x;
    index_t y;
    index_t out;
    index_t low;
    index_t length;
    index_t size;
    address_t x_limit;
    address_t y_limit;
    address_t out_limit;
  };

  JAGGED_DETAIL_INLINE narrow_rows(const column_task& task, const ColumnOp& op)
      : f_(op.op),
        p_(task.columns),
        x_ahead_(task.x.ahead),
        out_ahead_(task.out.ahead),
        usual_(min(task.usual_length * p_.columns, (sums_exponentials<Op> ? 1 : 4) * p_.used())) {
    prepare_level<0>();
    last_row_ = p_.from_row(words{} + static_cast<std::int32_t>(p_.rows() - 1));
    if constexpr (sizeof(W) == 4) {
      token_ = p_.row;
    } else {
      token_ = bits_as<position>(bits_as<vector<std::uint64_t>>(p_.row) >> 32);
    }
  }

  /// At level l, rows that differ in bit l are merged. A scan gives the upper one the last row of the lower half.
  template <int Level>
  JAGGED_DETAIL_INLINE void prepare_level() {
    if constexpr (Level < period::most_levels) {
      constexpr int half = 1 << Level;
      upper_[Level] = {p_.row & half};
      partner_[Level] = p_.from_row(kind == pass::scan ? (p_.row & -2 * half) + (half - 1) : p_.row ^ half);
      prepare_level<Level + 1>();
    }
  }

  JAGGED_DETAIL_INLINE sequence find(const column_task& task, index_t b) const {
    sequence q{task.x.origin(b), 0, 0, task.low, task.offsets[b + 1] - task.offsets[b], 0, 0, 0, 0};
    const index_t high = min(task.high, q.length);
    q.size = high * p_.columns;
    q.x_limit = task.x.limit_of(q.x, high);
    if constexpr (ColumnOp::has_y) q.y_limit = task.y.limit_of(q.y = task.y.origin(b), high);
    if constexpr (kind != pass::reduce) q.out_limit = task.out.limit_of(q.out = task.out.origin(b), high);
    if (__builtin_expect(q.low > 0, 0)) {
      const index_t skipped = q.low * p_.columns;
      q.size -= skipped;
      q.x += skipped * size_of<X>;
      q.y += skipped * size_of<Y>;
      q.out += skipped * size_of<Out>;
    }
    return q;
  }

  /// The vector of x at element i. Unless it is `Whole`, the sequence may end within it, or before it.
  template <bool Whole = false>
  JAGGED_DETAIL_INLINE static value x_at(const sequence& q, index_t i) {
    if constexpr (Whole)
      return load_elements<X, W, N>(q.x + i * size_of<X>);
    else
      return load_elements<X, W, N>(q.x + i * size_of<X>, q.size - i, q.x_limit);
  }
  template <bool Whole = false>
  JAGGED_DETAIL_INLINE static value y_at([[maybe_unused]] const sequence& q, [[maybe_unused]] index_t i) {
    if constexpr (!ColumnOp::has_y)
      return value{};
    else if constexpr (Whole)
      return load_elements<Y, W, N>(q.y + i * size_of<Y>);
    else
      return load_elements<Y, W, N>(q.y + i * size_of<Y>, q.size - i, q.y_limit);
  }
  template <bool Whole = false>
  JAGGED_DETAIL_INLINE static value term(const sequence& q, index_t i) {
    return term_of<Op, ColumnOp::has_y>(x_at<Whole>(q, i), y_at<Whole>(q, i));
  }
  JAGGED_DETAIL_INLINE void put(const sequence& q, index_t i, const result& v) const {
    store_elements<Out, result_lane, N, true>(q.out + i * size_of<Out>, v, min(q.size - i, p_.used()), q.out_limit);
  }

  /// The lanes whose merge, column by column, is the fold of the sequence.
  JAGGED_DETAIL_INLINE state fold_lanes(const sequence& q) const {
    const index_t used = p_.used();
    const bool is_long = q.size >= 4 * used + N;
    if constexpr (sums_exponentials<Op>) {
      if (is_long) return fold_exponentials(q);
    }
    const auto rows = static_cast<position_in<W, N>>(p_.rows());
    position t = token_ + base::position_of(q.low);
    state s = base::with_first(q.size, f_.lift(term(q, 0), t), f_.identity());
    index_t i = used;
    t += rows;
    if (__builtin_expect(is_long, 0)) {
      // Two chains hide the latency of a merge.
      state other = f_.lift(term<true>(q, i), t);
      i += used;
      t += rows;
      if constexpr (folds_unwidened) other = fold_unwidened(q, i, other);
      for (; i + used + N <= q.size; i += 2 * used, t += 2 * rows) {
        prefetch(q.x + i * size_of<X> + x_ahead_);
        if constexpr (2 * N * sizeof(X) > cache_line) prefetch(q.x + i * size_of<X> + x_ahead_ + cache_line);
        s = with_element(f_, s, term<true>(q, i), t);
        other = with_element(f_, other, term<true>(q, i + used), t + rows);
      }
      s = f_.merge(s, other);
    }
    for (const index_t end = max(q.size, usual_); i < end; i += used, t += rows) {
      s = base::with_first(q.size - i, with_element(f_, s, term(q, i), t), s);
    }
    return s;
  }

  /// The same for a paged sequence. Each page begins a vector, and the lanes stay in registers from one to the next.
  JAGGED_DETAIL_INLINE state fold_pages(const column_task& task, index_t b, index_t length) const {
    const index_t high = min(task.high, length);
    const index_t page_size = task.x.page_size;
    page_walk pages(task.x, b, task.low);
    state s = f_.identity();
    index_t t = task.low;
    if (!pages.at_page() && t < high) s = fold_page(s, pages.next(high - t), task.x.limit, t);
    if (page_size <= p_.rows()) {  // one vector each, and all with one mask
      for (; t + page_size <= high; t += page_size) {
        const page_walk::rows page = pages.next();
        prefetch(page.first + page.ahead);
        prefetch(page.first + page.ahead + page_size * p_.columns * size_of<X> - 1);
        s = with_vector(s, page.first, page_size * p_.columns, task.x.limit, t);
      }
    }
    while (t < high) s = fold_page(s, pages.next(high - t), task.x.limit, t);
    return s;
  }

  /// Takes the rows of one page, from token t, into `s`, and moves t on.
  JAGGED_DETAIL_INLINE state fold_page(state s, const page_walk::rows& page, address_t limit, index_t& t) const {
    const index_t size = page.count * p_.columns;
    index_t i = 0;
    for (index_t token = t; i < size; i += p_.used(), token += p_.rows()) {
      prefetch(page.first + i * size_of<X> + page.ahead);
      s = with_vector(s, page.first + i * size_of<X>, size - i, limit, token);
    }
    t += page.count;
    return s;
  }

  /// A lane may have had no element yet, so this merges.
  JAGGED_DETAIL_INLINE state with_vector(const state& s, address_t at, index_t size, address_t limit, index_t t) const {
    const value x = load_elements<X, W, N>(at, size, limit);
    return base::with_first(size, f_.merge(s, f_.lift(x, token_ + base::position_of(t))), s);
  }

  /// Small integers fill more lanes as they are. This takes most of what follows element i into `s`, and moves i on.
  JAGGED_DETAIL_INLINE state fold_unwidened(const sequence& q, index_t& i, state s) const {
    using small_type = typename ColumnOp::work;
    constexpr int lanes = lane_count<small_type>;
    const index_t step = p_.used() * (lanes / N);
    if (i + 3 * step + lanes > q.size) return s;
    auto folded = load_vector<vector<small_type>>(q.x + i * size_of<X>);
    for (i += step; i + lanes <= q.size; i += step) {
      prefetch(q.x + i * size_of<X> + x_ahead_);
      folded = fold<Op, small_type, lanes>::merge(folded, load_vector<vector<small_type>>(q.x + i * size_of<X>));
    }
    for (index_t at = 0; at < step; at += p_.used())
      s = f_.merge(s, load_elements<small_type, W, N>(address_of(&folded) + at * size_of<X>));
    return s;
  }

  /// Gives every row of a vector the merge of all its rows.
  template <class Fold, int Level = 0>
  JAGGED_DETAIL_INLINE typename Fold::state across(const Fold& f, const typename Fold::state& s) const {
    if constexpr (Level < period::most_levels) {
      if (Level == 0 || Level < p_.levels) return across<Fold, Level + 1>(f, f.merge(s, zip(partner_[Level], s, s)));
    }
    return s;
  }

  /// A maximum for when NaN reaches the result by another way.
  struct highest {
    using state = value;
    JAGGED_DETAIL_INLINE static value merge(value a, value b) { return higher(b, a); }
  };

  JAGGED_DETAIL_INLINE state across(const state& s) const {
    if constexpr (sums_exponentials<Op>) {  // one exponential, where merging takes one at each level
      const value peak = across(highest{}, s.peak);
      return {peak, across(fold<sum, W, N>({}), s.total * f_.share(s.peak, peak))};
    } else {
      return across(f_, s);
    }
  }

  /// Row j of `s[0]` becomes the merge of the rows of `s[j]`, at a fraction of the cost of merging each alone.
  template <int Level>
  JAGGED_DETAIL_INLINE void across_each(state* s) const {
    if constexpr (Level >= 0) {
      constexpr int half = 1 << Level;
      for (int i = 0; Level < p_.levels && i < half; ++i) {
        const state lower = zip(upper_[Level], zip(partner_[Level], s[i + half], s[i]), s[i]);
        const state upper = zip(upper_[Level], s[i + half], zip(partner_[Level], s[i], s[i]));
        s[i] = f_.merge(lower, upper);
      }
      across_each<Level - 1>(s);
    }
  }

  /// As many sequences as a vector has rows are finished together.
  template <bool Paged>
  JAGGED_DETAIL_INLINE void reduce(const column_task& task, const ColumnOp& op) const {
    const index_t row_bytes = p_.columns * size_of<Out>;
    const bool in_order = task.order == nullptr && task.out.sequence_stride == row_bytes;
    const permuted by_row{p_.row * period::lane_words + (lane_numbers() & (period::lane_words - 1))};
    const index_t rows = task.states != 0 ? 1 : p_.rows();
    state partial[N];
    position_in<W, N> lengths[N] = {};
    for (index_t i = 0; i < rows; ++i) partial[i] = f_.identity();
    for (index_t place = task.begin; place < task.end; place += rows) {
      const index_t count = min(rows, task.end - place);
      const index_t* const listed = task.order != nullptr ? task.order + place : nullptr;
      std::uint32_t empty = 0;
      for (index_t i = 0; task.folds && i < count; ++i) {
        const index_t b = listed != nullptr ? listed[i] : place + i;
        const index_t length = task.offsets[b + 1] - task.offsets[b];
        if constexpr (Paged) {
          partial[i] = fold_pages(task, b, length);
        } else {
          const sequence q = find(task, b);
          prefetch(q.x + x_ahead_);
          partial[i] = fold_lanes(q);
        }
        lengths[i] = static_cast<position_in<W, N>>(length);
        empty |= std::uint32_t{length == 0} << i;
      }
      result results;
      if (task.states == 0) {
        across_each<period::most_levels - 1>(partial);
        const auto n = load_vector<position>(address_of(lengths));
        results = base::finish_each(f_, partial[0], by_row(n, n));
      } else if (task.folds) {
        *states_at<state>(task.states) = across(partial[0]);
        return;
      } else {
        results = base::finish(f_, *states_at<const state>(task.states), task.offsets[place + 1] - task.offsets[place]);
      }
      stored_as<Out> apart[N];
      const address_t to = in_order ? task.out.origin(place) : address_of(apart);
      store_elements<Out, result_lane, N>(to, results, count * p_.columns,
                                          in_order ? task.out.limit : to + size_of<decltype(apart)>);
      for (; empty != 0; empty &= empty - 1) {
        for (index_t c = 0; c < p_.columns; ++c)
          store(to + lowest_bit(empty) * row_bytes + c * size_of<Out>, op.if_empty);
      }
      for (index_t i = 0; !in_order && i < count; ++i) {
        const index_t row = task.out.origin(listed != nullptr ? listed[i] : place + i);
        for (index_t c = 0; c < p_.columns; ++c) store(row + c * size_of<Out>, apart[i * p_.columns + c]);
      }
    }
  }

  JAGGED_DETAIL_INLINE void normalize(const column_task& task, const sequence& q) const {
    prefetch(q.x + x_ahead_);
    if constexpr (sums_exponentials<Op>) {
      if (task.states == 0) return softmax(q);
    }
    state s = task.folds ? across(fold_lanes(q)) : *states_at<const state>(task.states);
    if (task.concludes) s = f_.conclude(s);
    if (!task.writes) {
      *states_at<state>(task.states) = s;
      return;
    }
    for (index_t i = 0, end = max(q.size, usual_); i < end; i += p_.used()) {
      prefetch(q.out + i * size_of<Out> + out_ahead_);
      put(q, i, f_.apply(s, x_at(q, i), y_at(q, i)));
    }
  }

  /// Each lane's peak. The vectors before element `whole` lie within the sequence.
  JAGGED_DETAIL_INLINE value peaks(const sequence& q, index_t whole) const {
    const index_t used = p_.used();
    value peak = first_lanes<W>{q.size}(x_at(q, 0), f_.identity().peak);
    index_t i = used;
    for (; i < whole; i += used) peak = higher(x_at<true>(q, i), peak);
    for (; i < q.size; i += used) peak = higher(first_lanes<W>{q.size - i}(x_at(q, i), peak), peak);
    return peak;
  }

  /// Where a sequence's vectors begin to be masked: from the first if that is cheap, or cheaper than a second loop.
  JAGGED_DETAIL_INLINE index_t whole_part(const sequence& q) const {
    return !masks_words && q.size >= tuning::unmasked_vectors * N ? q.size - N + 1 : 0;
  }

  /// A chunk is in the cache, so finding its peaks first leaves a plain exponential for each element.
  JAGGED_DETAIL_INLINE state fold_exponentials(const sequence& q) const {
    const index_t whole = q.size - N + 1;
    state s{peaks(q, whole), value{}};
    index_t i = 0;
    for (; i < whole; i += p_.used()) {
      prefetch(q.x + i * size_of<X> + x_ahead_);
      s.total += f_.share(x_at<true>(q, i), s.peak);
    }
    for (; i < q.size; i += p_.used()) s.total += first_lanes<W>{q.size - i}(f_.share(x_at(q, i), s.peak), value{});
    return s;
  }

  /// The same for a whole sequence, whose exponentials are kept until their total is known.
  JAGGED_DETAIL_INLINE void softmax(const sequence& q) const {
    constexpr bool logarithms = std::is_same_v<Op, softmaxing<true>>;
    value shares[tuning::chunk_rows];
    const index_t used = p_.used();
    const index_t whole = whole_part(q);
    const value peak = across(highest{}, peaks(q, whole));
    value total{};
    index_t i = 0;
    value* share = shares;
    for (; i < whole; i += used) {
      expect(q, i);
      total += * share++ = exp_of<W, N>(x_at<true>(q, i) - peak);
    }
    for (; i < q.size; i += used) {
      expect(q, i);
      total += * share++ = first_lanes<W>{q.size - i}(exp_of<W, N>(x_at(q, i) - peak), value{});
    }
    const state s = f_.conclude({peak, across(fold<sum, W, N>({}), total)});
    // A whole store with unused lanes would overwrite an input that is yet to be read.
    for (i = 0, share = shares; used == N && i < whole; i += used) {
      store_elements<Out, W, N>(q.out + i * size_of<Out>,
                                logarithms ? x_at<true>(q, i) - peak - s.total : *share++ * s.total);
    }
    for (; i < q.size; i += used) put(q, i, logarithms ? x_at(q, i) - peak - s.total : *share++ * s.total);
  }

  JAGGED_DETAIL_INLINE void expect(const sequence& q, index_t i) const {
    prefetch(q.x + i * size_of<X> + x_ahead_);
    prefetch(q.out + i * size_of<Out> + out_ahead_);
  }

  /// Each row becomes the fold of the rows up to it. A half is always joined to the last row of the half before it, so
  /// a sum of non-negative numbers cannot fall, as it can where neighbours are bracketed differently.
  template <int Level, class Part>
  JAGGED_DETAIL_INLINE typename Part::state prefixes(const Part& part, const typename Part::state& s) const {
    if constexpr (Level < period::most_levels) {
      if (Level == 0 || Level < p_.levels) {
        return prefixes<Level + 1>(part, zip(upper_[Level], part.merge(zip(partner_[Level], s, s), s), s));
      }
    }
    return s;
  }

  /// An inclusive scan of at most two vectors, which has no state to carry.
  JAGGED_DETAIL_INLINE void scan_short(const ColumnOp& op, const sequence& q) const {
    const scan_type steps(op.op);
    const index_t used = p_.used();
    prefetch(q.x + x_ahead_);
    prefetch(q.out + out_ahead_);
    const value first = prefixes<0>(steps.part, term(q, 0));
    if (max(q.size, usual_) <= used) return put(q, 0, first);
    const value second = steps.part.merge(zip(last_row_, first, first), prefixes<0>(steps.part, term(q, used)));
    put(q, 0, first);
    put(q, used, second);
  }

  JAGGED_DETAIL_INLINE void scan(const column_task& task, const ColumnOp& op, const sequence& q) const {
    const scan_type steps(op.op);
    const auto rows = static_cast<position_in<W, N>>(p_.rows());
    const permuted previous_row = p_.from_row(p_.row - 1);
    state s = f_.identity();
    position t = token_ + base::position_of(q.low);
    const bool writes = task.writes;
    const bool exclusive = op.exclusive;
    const state* const before = states_at<const state>(task.before);
    const index_t end = max(q.size, min(usual_, 2 * p_.used()));
    // The levels have made up to four of the additions that may pass between settlings.
    for (index_t i = 0, added = 1; i < end; i += p_.used(), t += rows, ++added) {
      prefetch(q.x + i * size_of<X> + x_ahead_);
      prefetch(q.out + i * size_of<Out> + out_ahead_);
      const auto few = prefixes<0>(steps.part, steps.part.lift(term(q, i), t));
      if (__builtin_expect(writes, 1)) {
        state shown = steps.extend(s, few);
        if (__builtin_expect(exclusive, 0)) shown = zip(chosen{p_.row}, zip(previous_row, shown, shown), s);
        if (__builtin_expect(before != nullptr, 0)) shown = steps.after(*before, shown);
        put(q, i, base::finish_each(f_, shown, exclusive ? t : t + 1));
      }
      s = steps.extend(s, zip(last_row_, few, few));
      if (fold_type::settles && __builtin_expect((added & (tuning::settle_rows / 2 - 1)) == 0, 0)) s = settled(f_, s);
    }
    if (task.states != 0) *states_at<state>(task.states) = s;
  }

  fold_type f_;
  period p_;
  byte_stride x_ahead_;
  byte_stride out_ahead_;
  index_t usual_;   // elements that are read whatever the length
  position token_;  // each lane's row
  chosen upper_[period::most_levels];
  permuted last_row_;
  permuted partner_[period::most_levels];
};
