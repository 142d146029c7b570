// Reductions of each token's window, compiled once for each instruction set. Nothing is ever subtracted.

/// After van Herk, and Gil and Werman. A sequence is cut into blocks as long as the window, so each window is the end
/// of one block and the start of the next. `memory` takes the folds of those ends. It takes any strides and operator.
///
///   window 3, blocks [a b c] [d e f]: the results of d, e and f are (b c)(d), (c)(d e) and (d e f).
template <class ColumnOp, class W, int N>
class wide_windows : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using typename base::fold_type;
  using typename base::Out;
  using typename base::state;
  using typename base::X;
  static constexpr int vectors = sizeof(state) > sizeof(pack<W, N>) ? 1 : tuning::group_vectors;

 public:
  static window_kernel kernel(index_t columns) {
    using one = group_lanes<W, N, fullness::all, 1>;
    return {{columns <= N ? run<one> : run<std::conditional_t<vectors == 1, one, group_lanes<W, N>>>, vectors * N},
            N,
            size_of<state>};
  }

 private:
  /// `low` and `high` are multiples of the window.
  template <class Lanes>
  static void run(const group_task& task) {
    const recurrence_job& job = *task.job;
    const fold_type f(static_cast<const ColumnOp*>(task.op)->op);
    const index_t height = task.group_count == 1 ? size_limit : divide_up(task.height, job.window) * job.window;
    for (index_t b = task.begin; b < task.end; ++b) {
      const index_t high = min(task.high, job.length(b));
      for (index_t low = task.low, rows = 0; low < high; low += rows) {
        rows = min(height, high - low);
        for (index_t g = 0; g < task.group_count; ++g)
          walk(task, f, b, task.groups[g], Lanes(task.groups[g].columns), low, low + rows, typename Lanes::numbers{});
      }
    }
  }

  /// Both folds go in runs of `tuning::chunk_rows`, which bounds their rounding errors.
  template <class Lanes, int... K>
  JAGGED_DETAIL_INLINE static void walk(const group_task& task, const fold_type& f, index_t b,
                                        const column_group& group, const Lanes in, index_t low, index_t high,
                                        std::integer_sequence<int, K...> /*vectors*/) {
    const recurrence_job& job = *task.job;
    const index_t window = job.window, held = in.last / N + 1;
    const spaced x{job.x.origin(b) + group.x, job.x.token_stride},
        out{job.out.origin(b) + group.out, job.out.token_stride};
    state* const ends = states_at<state>(task.memory);  // row j is the fold of the last j tokens before the block
    for (index_t first = low; first < high; first += window) {
      state before[] = {(static_cast<void>(K), f.identity())...};
      if (first > 0) JAGGED_DETAIL_EACH_VECTOR(in, ends[K] = f.identity());
      for (index_t j = 1; first > 0 && j < window;) {
        state run[] = {(static_cast<void>(K), f.identity())...};
        for (const index_t end = min(j + tuning::chunk_rows, window); j < end; ++j) {
          JAGGED_DETAIL_EACH_VECTOR(in, run[K] = f.merge(f.lift(in.template get<X>(x(first - j), K), 0), run[K]),
                                    ends[j * held + K] = f.merge(run[K], before[K]));
        }
        ((before[K] = f.merge(run[K], before[K])), ...);
      }
      ((before[K] = f.identity()), ...);
      for (index_t t = first, stop = min(first + window, high); t < stop;) {
        state run[] = {(static_cast<void>(K), f.identity())...};
        const index_t end = min(t + tuning::chunk_rows, stop);
        for (; first == 0 && t < end; ++t) {
          JAGGED_DETAIL_EACH_VECTOR(
              in, run[K] = f.merge(run[K], f.lift(in.template get<X>(x(t), K), 0)),
              in.template put<Out>(out(t), K, base::finish(f, f.merge(before[K], run[K]), t + 1)));
        }
        for (; t < end; ++t) {
          const state* const earlier = ends + (first + window - 1 - t) * held;
          JAGGED_DETAIL_EACH_VECTOR(
              in, run[K] = f.merge(run[K], f.lift(in.template get<X>(x(t), K), 0)),
              in.template put<Out>(out(t), K,
                                   base::finish(f, f.merge(earlier[K], f.merge(before[K], run[K])), window)));
        }
        ((before[K] = f.merge(before[K], run[K])), ...);
      }
    }
  }
};

/// Flat rows are staged beside their positions. Each pass over the tile doubles the windows, and may add a token.
///
///   window 5, which is 101 in binary: windows of 1, then 2, then 2 + 2 + 1.
template <class ColumnOp>
class narrow_windows : flat_rows<typename ColumnOp::work> {
  using W = typename ColumnOp::work;
  using base = flat_rows<W>;
  using base::columns;
  using base::N;
  using typename base::value;
  using fold_type = fold<typename ColumnOp::operation, W, N>;
  static constexpr index_t plane = (tuning::tile_elements + N) * size_of<W>;

 public:
  static void run(const group_task& task) {
    for (index_t g = 0; g < task.group_count; ++g) {
      narrow_windows self(*task.job, task.groups[g]);
      for_each_tile(task, self.window_ - 1, self);
    }
  }

  JAGGED_DETAIL_INLINE index_t stage(const stretch& part) {
    using X = typename ColumnOp::x;
    const index_t first = max(part.low - (window_ - 1), 0);
    const index_t size = (part.high - first) * columns, step = base::used;
    const address_t from = job_.x.origin(part.sequence) + group_.x + first * columns * size_of<X>;
    const address_t to = positions() + part.at * size_of<W>;
    value position = base::row;
    const W rows = rows_;
    index_t i = 0;
    for (; i + N < size; i += step, position += rows) {
      store_vector(to + i * size_of<W>, position);
      store_vector(to + plane + i * size_of<W>, load_elements<X, W, N>(from + i * size_of<X>));
    }
    store_vector(to + i * size_of<W>, position);
    store_vector(to + plane + i * size_of<W>,
                 load_elements<X, W, N>(from + i * size_of<X>, size - i, from + size * size_of<X>));
    return size;
  }

  /// Shifted loads may begin in the plane before, in lanes that their positions rule out.
  JAGGED_DETAIL_INLINE void compute(index_t size, index_t longest) {
    const index_t window = job_.window;
    const address_t first = positions();
    byte_stride folds = plane;
    for (int bit = highest_bit(static_cast<std::uint64_t>(window)); bit > 0 && window >> bit < longest; --bit) {
      const index_t done = window >> bit;
      const bool odd = (window >> (bit - 1) & 1) != 0 && 2 * done < longest;
      const byte_stride shift = done * columns * size_of<W>;
      const value once = splat<W, N>(static_cast<W>(done));
      for (address_t at = first + ((size - 1) & -N) * size_of<W>; at >= first; at -= size_of<value>) {
        const auto position = load_vector<value>(at);
        auto s = load_vector<value>(at + folds);
        s = position >= once ? fold_type::merge(load_vector<value>(at + folds - shift), s) : s;
        if (odd) s = position >= once + once ? fold_type::merge(load_vector<value>(at + plane - 2 * shift), s) : s;
        store_vector(at + 2 * plane, s);
      }
      folds = 2 * plane;
    }
    results_ = folds;
  }

  JAGGED_DETAIL_INLINE void write(const stretch& part) const {
    using Out = typename ColumnOp::out;
    const address_t out = job_.out.origin(part.sequence) + group_.out + part.low * columns * size_of<Out>;
    const address_t at = positions() + (part.at + min(part.low, window_ - 1) * columns) * size_of<W>;
    const byte_stride results = results_;
    const value window = splat<W, N>(static_cast<W>(window_));
    for (index_t i = 0, size = (part.high - part.low) * columns; i < size; i += N) {
      const value count = lower(load_vector<value>(at + i * size_of<W>) + 1, window);
      store_elements<Out, W, N>(out + i * size_of<Out>,
                                fold_type::finish(load_vector<value>(at + results + i * size_of<W>), count),
                                min(size - i, N), out + size * size_of<Out>);
    }
  }

 private:
  JAGGED_DETAIL_INLINE narrow_windows(const recurrence_job& job, const column_group& group)
      : base(job.columns()),
        job_(job),
        group_(group),
        window_(min(job.window, job.x.max_length)),
        rows_(base::row[base::used - 1] + 1) {}

  JAGGED_DETAIL_INLINE address_t positions() const { return address_of(planes_); }

  const recurrence_job& job_;
  column_group group_;
  index_t window_;
  W rows_;
  byte_stride results_ = 0;
  value planes_[3 * plane / size_of<value>];  // the positions, the elements and their folds
};

template <class ColumnOp>
window_kernel window_kernel_for(const recurrence_job& job, [[maybe_unused]] const erased_op& op) {
  using W = lane_type<ColumnOp, false>;
  constexpr int lanes = lane_count<W>;
  if constexpr (std::is_floating_point_v<W> && std::is_same_v<W, typename ColumnOp::work> &&
                is_one_of<typename ColumnOp::operation, sum, mean, jagged::min, jagged::max>) {
    const index_t window = min(job.window, job.x.max_length);
    const index_t passes = highest_bit(static_cast<std::uint64_t>(window));
    if (has_flat_rows(job, op, lanes) && fits_a_tile(job, window) &&
        passes * job.columns() <= tuning::doubled_vectors * lanes)
      return {{narrow_windows<ColumnOp>::run, lanes}, lanes, 0};
  }
  if (job.columns() == 1) return portable::wide_windows<ColumnOp, typename ColumnOp::work, 1>::kernel(1);
  return wide_windows<ColumnOp, W, lanes>::kernel(job.columns());
}
