// Loops over adjacent elements that need no state, compiled once for each instruction set.

/// Calls `step.at<Lanes>(i)` on pieces that cover elements [i, n) exactly: of N lanes, and then of ever fewer.
template <int N, bool Loops = true, class Step>
JAGGED_DETAIL_INLINE void cover(const Step& step, index_t i, index_t n) {
  if constexpr (Loops) {
    for (; i + N <= n; i += N) step.template at<N>(i);
  } else if ((n & N) != 0) {
    step.template at<N>(i);
    i += N;
  }
  if constexpr (N > 1) {
    if (i < n) cover<N / 2, false>(step, i, n);
  }
}

template <class ColumnOp>
class combiner {
  using F = typename ColumnOp::operation;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  /// The library's operators may see any lanes. The user's function is called once for each element, and no other.
  static constexpr bool ours = is_one_of<F, sum, prod, jagged::min, jagged::max> && std::is_same_v<X, Y> &&
                               has_lanes<X> && has_lanes<Out> && (!is_float16<X> || std::is_same_v<X, Out>);
  using W = std::conditional_t<is_integer<X> && is_one_of<F, sum, prod>, unsigned_like<X>, accumulated<X>>;
  static constexpr index_t largest_size =
      max(max(size_of<X>, size_of<Y>), ours ? max(size_of<W>, size_of<Out>) : size_of<Out>);
  static constexpr int N = ours || (has_lanes<X> && has_lanes<Y> && std::is_arithmetic_v<Out> && sizeof(Out) <= 8)
                               ? static_cast<int>(vector_bytes / largest_size)
                               : 1;

 public:
  static void run(const column_task& task, const void* erased) {
    const F& f = static_cast<const ColumnOp*>(erased)->op;
    const bool flat = task.folds;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const index_t high = min(task.high, task.offsets[b + 1] - task.offsets[b]);
      const row_cursor x = task.x.cursor(b);
      const row_cursor y = task.y.cursor(b);
      const row_cursor out = task.out.cursor(b);
      const index_t size = flat ? (high - task.low) * task.columns : task.columns;
      for (index_t t = task.low, stop = flat ? min(t + 1, high) : high; t < stop; ++t) {
        const combiner row{f, x(t), y(t), out(t)};
        if constexpr (ours && masks_bytes) {
          index_t i = 0;
          for (; i + N < size; i += N) row.template at<N>(i);
          row.last(i, size - i);
        } else {
          cover<N>(row, 0, size);
        }
      }
    }
  }

  template <int Lanes>
  JAGGED_DETAIL_INLINE void at(index_t i) const {
    if constexpr (Lanes == N && N > 1) {
      prefetch(x_ + i * size_of<X> + tuning::prefetch_bytes);
      prefetch(out_ + i * size_of<Out> + tuning::prefetch_bytes);
    }
    if constexpr (ours) {
      store_elements<Out, accumulated<X>, Lanes>(out_ + i * size_of<Out>,
                                                 apply<Lanes>(load_elements<X, W, Lanes>(x_ + i * size_of<X>),
                                                              load_elements<X, W, Lanes>(y_ + i * size_of<X>)));
    } else if constexpr (Lanes == 1) {
      pointer_to<Out>(out_)[i] = number_as<Out>(f_(pointer_to<const X>(x_)[i], pointer_to<const Y>(y_)[i]));
    } else {
      // A loop of constant length that stores to no input is one that g++ vectorises at -O2.
      Out results[Lanes];
      const X* const xs = pointer_to<const X>(x_) + i;
      const Y* const ys = pointer_to<const Y>(y_) + i;
      for (int lane = 0; lane < Lanes; ++lane) results[lane] = number_as<Out>(f_(xs[lane], ys[lane]));
      __builtin_memcpy(pointer_to<Out>(out_) + i, results, sizeof results);
    }
  }

  JAGGED_DETAIL_INLINE combiner(const F& f, index_t x, index_t y, index_t out) : f_(f), x_(x), y_(y), out_(out) {}

 private:
  template <int Lanes>
  JAGGED_DETAIL_INLINE static pack<accumulated<X>, Lanes> apply(pack<W, Lanes> a, pack<W, Lanes> b) {
    return bits_as<pack<accumulated<X>, Lanes>>(fold<F, W, Lanes>::merge(a, b));
  }
  JAGGED_DETAIL_INLINE void last(index_t i, index_t count) const {
    const auto a = load_elements<X, W, N>(x_ + i * size_of<X>, count, no_slack);
    const auto b = load_elements<X, W, N>(y_ + i * size_of<X>, count, no_slack);
    store_elements<Out, accumulated<X>, N>(out_ + i * size_of<Out>, apply<N>(a, b), count, no_slack);
  }

  const F& f_;
  index_t x_;
  index_t y_;
  index_t out_;
};

/// Merges rows of `X`, times their weights, into rows of `Held` that their keys name.
template <class ColumnOp, class Held>
class scatterer {
  using Op = typename ColumnOp::operation;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using W = accumulated<Held>;
  static constexpr int N = has_lanes<X> && has_lanes<Held> && (!ColumnOp::has_y || has_lanes<Y>) ? lane_count<W> : 1;

 public:
  /// Returns how many rows had a key outside the task's range.
  static index_t run(const scatter_task& task) {
    if (task.columns == 1) return each_row<1>(task);
    if constexpr (N >= 4) {
      if (task.columns < 8) return each_row<7>(task);
    }
    return each_row<0>(task);
  }

  template <int Lanes>
  JAGGED_DETAIL_INLINE void at(index_t i) const {
    if constexpr (Lanes == N && N > 1) prefetch(from_ + i * size_of<X> + tuning::prefetch_bytes);
    const index_t to = to_ + i * size_of<Held>;
    const auto term =
        term_of<Op, ColumnOp::has_y>(load_elements<X, W, Lanes>(from_ + i * size_of<X>), splat<W, Lanes>(weight_));
    store_elements<Held, W, Lanes>(to, fold<Op, W, Lanes>::merge(load_elements<Held, W, Lanes>(to), term));
  }

 private:
  JAGGED_DETAIL_INLINE scatterer(index_t to, index_t from, W weight) : to_(to), from_(from), weight_(weight) {}

  JAGGED_DETAIL_INLINE static index_t key_at(const scatter_task& task, index_t i) {
    return task.narrow_keys ? pointer_to<const std::int32_t>(task.keys)[i] : pointer_to<const index_t>(task.keys)[i];
  }

  /// Rows have at most `Most` columns, or any number if that is 0.
  template <int Most>
  JAGGED_DETAIL_INLINE static index_t each_row(const scatter_task& given) {
    const scatter_task task = given;
    const index_t rows = task.high - task.low;
    const index_t first = task.to + task.low * task.to_stride;
    index_t skipped = 0;
    for (index_t i = 0, from = task.from; i < task.count; ++i, from += task.from_stride) {
      const auto key =
          static_cast<index_t>(static_cast<std::uint64_t>(key_at(task, i)) - static_cast<std::uint64_t>(task.low));
      if (__builtin_expect(outside(key, rows), 0)) {
        ++skipped;
        continue;
      }
      if constexpr (Most == 0) {
        const index_t later =
            task.to +
            clamp(key_at(task, min(i + tuning::block_rows, task.count - 1)), task.low, task.high) * task.to_stride;
        for (index_t at = 0; at < min(task.columns * size_of<Held>, 8 * cache_line); at += cache_line)
          prefetch(later + at);
      }
      W weight{};
      if constexpr (ColumnOp::has_y) weight = load_elements<Y, W, 1>(task.weights + i * task.weight_stride);
      const scatterer row(first + key * task.to_stride, from, weight);
      if constexpr (Most == 1)
        row.template at<1>(0);
      else if constexpr (Most == 7)
        cover<4, false>(row, 0, task.columns);
      else
        cover<N>(row, 0, task.columns);
    }
    return skipped;
  }

  index_t to_;
  index_t from_;
  W weight_;
};

/// Converts adjacent elements.
template <class From, class To>
struct converter {
  index_t to;
  index_t from;

  static void run(index_t to, index_t from, index_t count) {
    cover<has_lanes<From> && has_lanes<To> ? lane_count<From> : 1>(converter{to, from}, 0, count);
  }
  template <int Lanes>
  JAGGED_DETAIL_INLINE void at(index_t i) const {
    store_elements<To, From, Lanes>(to + i * size_of<To>, load_elements<From, From, Lanes>(from + i * size_of<From>));
  }
};
