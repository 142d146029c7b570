// Loops over adjacent elements that need no state, compiled once for each instruction set. Where masks are slow, the
// end of an array is covered exactly, by ever smaller vectors.
//
//   23 elements in 8 lanes: 8 + 8 + 4 + 2 + 1.

/// Calls `step.at<Lanes>(i)` on pieces that cover elements [i, n) exactly: of N lanes, and then of ever fewer.
template <int N, bool Loops = true, class Step>
JAGGED_DETAIL_INLINE void cover(const Step& step, index_t i, index_t n) {
  if constexpr (Loops) {
    for (; i + N <= n; i += N) step.template at<N>(i);
  } else if (i + N <= n) {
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
    if (task.folds) return each_flat(f, task);
    const bool indexed = !task.x.strided() || !task.y.strided() || !task.out.strided();
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const index_t high = min(task.high, task.offsets[b + 1] - task.offsets[b]);
      if (task.columns <= tuning::few_columns) {
        indexed ? few<any_index>(f, task, b, high) : few<no_index>(f, task, b, high);
        continue;
      }
      row_walk<any_index> x(task.x, b, task.low);
      row_walk<any_index> y(task.y, b, task.low);
      row_walk<any_index> out(task.out, b, task.low);
      for (index_t t = task.low; t < high; ++t) combiner(f, x.next(), y.next(), out.next()).from(0, task.columns);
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
      // A loop of constant length on local arrays is one that g++ vectorises at -O2.
      X xs[Lanes];
      Y ys[Lanes];
      Out results[Lanes];
      const auto a = load_vector<pack<X, Lanes>>(x_ + i * size_of<X>);
      const auto b = load_vector<pack<Y, Lanes>>(y_ + i * size_of<Y>);
      __builtin_memcpy(xs, &a, sizeof a);
      __builtin_memcpy(ys, &b, sizeof b);
      for (int lane = 0; lane < Lanes; ++lane)
        results[lane] = number_as<Out>(f_(std::as_const(xs[lane]), std::as_const(ys[lane])));
      __builtin_memcpy(pointer_to<Out>(out_) + i, results, sizeof results);
    }
  }

  JAGGED_DETAIL_INLINE combiner(const F& f, index_t x, index_t y, index_t out) : f_(f), x_(x), y_(y), out_(out) {}

 private:
  /// Elements [i, size).
  JAGGED_DETAIL_INLINE void from(index_t i, index_t size) const {
    if constexpr (ours && masks_bytes) {
      for (; i + N <= size; i += N) at<N>(i);
      if (i < size) last(i, size - i);
    } else {
      cover<N>(*this, i, size);
    }
  }

  /// Each sequence is one array in all three operands, except that y may start again after `y_period` elements.
  JAGGED_DETAIL_INLINE static void each_flat(const F& f, const column_task& task) {
    const index_t skipped = task.low * task.columns;
    const index_t period = task.y_period;
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = __builtin_expect(task.order != nullptr, 0) ? task.order[place] : place;
      const index_t size = min(task.high, task.offsets[b + 1] - task.offsets[b]) * task.columns;
      combiner all(f, task.x.origin(b), task.y.origin(b), task.out.origin(b));
      prefetch(all.x_ + task.x.ahead);
      prefetch(all.out_ + task.out.ahead);
      index_t i = skipped;
      if (period != 0) {
        all.y_ -= skipped * size_of<Y>;
        for (index_t again = i + period; i + N <= size;) {
          all.template at<N>(i);
          const index_t wrapped = (i += N) == again ? period : 0;
          again += wrapped;
          all.y_ -= wrapped * size_of<Y>;
        }
      }
      if constexpr (ours && masks_bytes) {
        const index_t unaligned = (-(all.out_ + i * size_of<Out>)&(N * size_of<Out> - 1)) / size_of<Out>;
        if (size - i >= tuning::aligned_vectors * N) all.last(std::exchange(i, i + unaligned), unaligned);
      }
      all.from(i, size);
    }
  }

  /// Rows that are too short for a loop over their columns.
  template <class Index>
  JAGGED_DETAIL_INLINE static void few(const F& f, const column_task& task, index_t b, index_t high) {
    row_walk<Index> x(task.x, b, task.low);
    row_walk<Index> y(task.y, b, task.low);
    row_walk<Index> out(task.out, b, task.low);
    const index_t columns = task.columns;
    if constexpr (std::is_same_v<Index, no_index>) {
      prefetch(task.x.origin(b) + task.x.ahead);
      prefetch(task.out.origin(b) + task.out.ahead);
    }
    for (index_t t = task.low; t < high; ++t) {
      const combiner row{f, x.next(), y.next(), out.next()};
      row.template at<1>(0);
      if (columns == 1) continue;
      row.template at<1>(1);
      if (columns > 2) row.template at<1>(2);
      if (columns > 3) row.template at<1>(3);
    }
  }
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
  address_t x_;
  address_t y_;
  address_t out_;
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
    return task.narrow_keys ? by_width<std::int32_t>(task) : by_width<index_t>(task);
  }

  template <int Lanes>
  JAGGED_DETAIL_INLINE void at(index_t i) const {
    if constexpr (Lanes == N && N > 4) prefetch(from_ + i * size_of<X> + tuning::prefetch_bytes);
    const address_t to = to_ + i * size_of<Held>;
    const auto term =
        term_of<Op, ColumnOp::has_y>(load_elements<X, W, Lanes>(from_ + i * size_of<X>), splat<W, Lanes>(weight_));
    store_elements<Held, W, Lanes>(to, fold<Op, W, Lanes>::merge(load_elements<Held, W, Lanes>(to), term));
  }

 private:
  JAGGED_DETAIL_INLINE scatterer(address_t to, address_t from, W weight) : to_(to), from_(from), weight_(weight) {}

  template <class Key>
  JAGGED_DETAIL_INLINE static index_t by_width(const scatter_task& task) {
    using plain = std::conditional_t<std::is_same_v<X, fp16>, scatterer, portable::scatterer<ColumnOp, Held>>;
    const bool adjacent = task.from_stride == size_of<X> && task.to_stride == size_of<Held> && task.low == 0;
    if (adjacent && task.columns == 1) return plain::template each_row<Key, 1, true>(task);
    switch (task.columns) {
      case 1: return plain::template each_row<Key, 1>(task);
      case 2: return plain::template each_row<Key, 2>(task);
      case 3: return plain::template each_row<Key, 3>(task);
      case 4: return plain::template each_row<Key, 4>(task);
      case 8: return each_row<Key, (N > 1 ? 8 : 0)>(task);
      case 16: return each_row<Key, (N > 1 ? 16 : 0)>(task);
      default: return each_row<Key, 0>(task);
    }
  }

 public:
  /// Rows have `Columns` columns, or any number if that is 0. `Adjacent`: both sides are arrays of single elements.
  template <class Key, int Columns, bool Adjacent = false>
  JAGGED_DETAIL_NOINLINE static index_t each_row(const scatter_task& given) {
    scatter_task task = given;
    if constexpr (Adjacent) task.low = 0, task.from_stride = size_of<X>, task.to_stride = size_of<Held>;
    const auto low = static_cast<std::uint64_t>(task.low);
    const index_t rows = task.high - task.low;
    const index_t first = task.to + task.low * task.to_stride;
    const Key* const end = pointer_to<const Key>(task.keys) + task.count;
    index_t skipped = 0;
    address_t from = task.from;
    address_t weights = task.weights;
    for (const Key* next = end - task.count; next != end;
         ++next, from += task.from_stride, weights += task.weight_stride) {
      const auto key = static_cast<index_t>(static_cast<std::uint64_t>(*next) - low);
      if (__builtin_expect(outside(key, rows), 0)) {
        ++skipped;
        continue;
      }
      W weight{};
      if constexpr (ColumnOp::has_y) weight = load_elements<Y, W, 1>(weights);
      const scatterer row(first + key * task.to_stride, from, weight);
      if constexpr (Columns > 0) {
        cover<(N > 4 && Columns <= 4 ? 4 : N)>(row, 0, Columns);
      } else {
        if (task.large) {
          const index_t later =
              task.to + clamp(next[min(tuning::block_rows, end - 1 - next)], task.low, task.high) * task.to_stride;
          for (index_t at = 0; at < min(task.columns * size_of<Held>, 8 * cache_line); at += cache_line)
            prefetch(later + at);
        }
        cover<N>(row, 0, task.columns);
      }
    }
    return skipped;
  }

 private:
  address_t to_;
  address_t from_;
  W weight_;
};

/// Converts adjacent elements.
template <class From, class To>
struct converter {
  address_t to;
  address_t from;

  static void run(address_t to, address_t from, index_t count) {
    cover<has_lanes<From> && has_lanes<To> ? lane_count<From> : 1>(converter{to, from}, 0, count);
  }
  template <int Lanes>
  JAGGED_DETAIL_INLINE void at(index_t i) const {
    store_elements<To, From, Lanes>(to + i * size_of<To>, load_elements<From, From, Lanes>(from + i * size_of<From>));
  }
};
