// Recurrences and windows on a GPU. A thread walks down one column, and its neighbours have the next columns.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>
#include <jagged/layout/recurrence_job.hpp>
#include <jagged/math/recurrences.hpp>

namespace jagged::detail {

/// Element `column` of the rows of sequence b, in each operand of a job.
template <class ColumnOp>
class job_column {
  using W = typename ColumnOp::work;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;

 public:
  JAGGED_HOST_DEVICE job_column(const recurrence_job& job, index_t b, index_t column) : job_(job) {
    const index_t piece = job.row.pieces == 1 ? 0 : whole_pages(column, job.columns());
    const index_t c = column - piece * job.columns();
    x_ = job.x.origin(b) + job.row.offset(job.x.inner, piece) + c * size_of<X>;
    out_ = job.out.origin(b) + job.row.offset(job.out.inner, piece) + c * size_of<Out>;
    if constexpr (ColumnOp::has_y) {
      y_ = job.y.origin(b) + job.row.offset(job.y.inner, piece, job.y_axes) + (job.one_y() ? 0 : c * size_of<Y>);
      if (job.state.of(b) != 0)
        state_ = job.state.of(b) + job.row.offset(job.state.inner, piece) + c * job.state.element;
    }
  }

  JAGGED_HOST_DEVICE const X& stored(index_t t) const { return *pointer_to<const X>(x_ + t * job_.x.token_stride); }
  JAGGED_HOST_DEVICE W x(index_t t) const { return number_as<W>(stored(t)); }
  JAGGED_HOST_DEVICE W y(index_t t) const { return number_as<W>(*pointer_to<const Y>(y_ + t * job_.y.token_stride)); }
  JAGGED_HOST_DEVICE Out& out(index_t t) const { return *pointer_to<Out>(out_ + t * job_.out.token_stride); }

  JAGGED_HOST_DEVICE bool carries() const { return state_ != 0; }
  JAGGED_HOST_DEVICE W carried(index_t j = 0) const {
    const address_t at = state_ + j * job_.state.history_stride;
    return job_.state.element == size_of<W> ? *pointer_to<const W>(at) : number_as<W>(*pointer_to<const X>(at));
  }
  JAGGED_HOST_DEVICE void carry(index_t j, W value) const {
    const address_t at = state_ + j * job_.state.history_stride;
    if (job_.state.element == size_of<W>) {
      *pointer_to<W>(at) = value;
    } else {
      *pointer_to<X>(at) = number_as<X>(value);
    }
  }
  /// Token t, which may be in the history or beyond either end of a sequence of n.
  JAGGED_HOST_DEVICE W around(index_t t, index_t n) const {
    if (!outside(t, n)) return x(t);
    return t < 0 && carries() ? carried(t + job_.window - 1) : W{};
  }

 private:
  const recurrence_job& job_;
  address_t x_;
  address_t y_ = 0;
  address_t out_;
  address_t state_ = 0;
};

/// A functor for `for_each_index` that calls `f(job, item, column)`, with the columns running fastest.
template <class F>
struct by_column {
  recurrence_job job;
  F f;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const index_t item = whole_pages(i, job.row_elements());
    f(job, item, i - item * job.row_elements());
  }
};

template <class Runtime, class F>
void for_each_column(const gpu<Runtime>& dev, const recurrence_job& job, index_t items, const F& f) {
  for_each_index(dev, saturating_product(items, job.row_elements()), by_column<F>{job, f});
}

/// The stages of a recurrence. Each first chunk is written at once. Later ones are summarised, the state leaps over
/// them, and they are written from their starts.
enum class chunk_stage { first, summarise, leap, write };

template <class ColumnOp, chunk_stage Stage>
struct recurrence_stage {
  using W = typename ColumnOp::work;
  struct chunk_record {
    W start;
    W product;
    W offset;
    W peak;
  };

  chunking cut;
  void* records;  // for each window of tokens and column

  JAGGED_HOST_DEVICE chunk_record& record(const recurrence_job& job, index_t b, index_t k, index_t column) const {
    return static_cast<chunk_record*>(records)[cut.slot(b, k) / 2 * job.row_elements() + column];
  }

  /// Calls `use(t, gate, x)` for the tokens of chunk k in turn. Several are loaded before the first is used.
  template <class Use>
  JAGGED_HOST_DEVICE void walk(const recurrence_job& job, const job_column<ColumnOp>& at, index_t n, index_t k,
                               Use& use) const {
    const index_t high = min((k + 1) * cut.size, n);
    JAGGED_DETAIL_NO_UNROLL
    for (index_t s = k * cut.size; s < high; s += loads_in_flight) {
      W gates[loads_in_flight] = {}, xs[loads_in_flight] = {};
      JAGGED_DETAIL_UNROLL
      for (int i = 0; i < loads_in_flight; ++i) {
        const index_t t = job.backward ? n - 1 - s - i : s + i;
        if (s + i < high) xs[i] = at.x(t);
        if (s + i < high && (s + i > 0 || at.carries())) gates[i] = at.y(t);
      }
      JAGGED_DETAIL_UNROLL
      for (int i = 0; i < loads_in_flight; ++i) {
        if (s + i < high) use(job.backward ? n - 1 - s - i : s + i, gates[i], xs[i]);
      }
    }
  }

  struct stepping {
    const job_column<ColumnOp>& at;
    W h;

    JAGGED_HOST_DEVICE void operator()(index_t t, W gate, W x) {
      h = gate * h + x;
      if constexpr (Stage != chunk_stage::leap) at.out(t) = number_as<typename ColumnOp::out>(h);
    }
  };
  struct summing {
    chunk_record sums;

    JAGGED_HOST_DEVICE void operator()(index_t /*t*/, W gate, W x) {
      sums = {0, gate * sums.product, gate * sums.offset + x, scalar::higher(gate < 0 ? -gate : gate, sums.peak)};
    }
  };

  JAGGED_HOST_DEVICE void operator()(const recurrence_job& job, index_t item, index_t column) const {
    const chunking::chunk chunk = Stage == chunk_stage::first  ? chunking::chunk{item, 0}
                                  : Stage == chunk_stage::leap ? cut.in_slot(2 * item + 1)
                                                               : cut.in_slot(2 * item);
    const index_t b = chunk.sequence, k = chunk.number;
    if (b == none || job.length(b) == 0) return;
    const index_t n = job.length(b), last = cut.chunks(b) - 1;
    const job_column<ColumnOp> at(job, b, column);
    if constexpr (Stage == chunk_stage::summarise) {
      summing use{{0, 1, 0, 0}};
      if (k == last) return;
      walk(job, at, n, k, use);
      record(job, b, k, column) = use.sums;
    } else if constexpr (Stage == chunk_stage::leap) {
      stepping use{at, record(job, b, 1, column).start};
      for (index_t j = 1; j < last; ++j) {
        const chunk_record sums = record(job, b, j, column);
        if (!leap(use.h, sums.product, sums.offset, sums.peak)) walk(job, at, n, j, use);
        record(job, b, j + 1, column).start = use.h;
      }
    } else {
      stepping use{at, k > 0 ? record(job, b, k, column).start : at.carries() ? at.carried() : -W{}};
      walk(job, at, n, k, use);
      if (k == last && at.carries()) at.carry(0, use.h);
      if (k == 0 && last > 0) record(job, b, 1, column).start = use.h;
    }
  }
};

/// One launch, or four if a sequence may be longer than a chunk.
template <class Runtime, class ColumnOp>
void run_recurrence(const gpu<Runtime>& dev, const recurrence_job& job, const ColumnOp& /*op*/) {
  const bool busy = saturating_product(job.count(), job.row_elements()) >= busy_threads &&
                    job.x.max_length <= 4 * job.total / job.count();
  const chunking cut{job.x.offsets, job.count(), busy ? max(job.x.max_length, 1) : recurrence_tokens};
  const index_t windows = job.x.max_length > cut.size ? divide_up(job.total, cut.size) : 0;
  const scratch<typename ColumnOp::work> records(dev, saturating_product(4 * windows, job.row_elements()));
  for_each_column(dev, job, windows, recurrence_stage<ColumnOp, chunk_stage::summarise>{cut, records.data()});
  for_each_column(dev, job, job.count(), recurrence_stage<ColumnOp, chunk_stage::first>{cut, records.data()});
  for_each_column(dev, job, windows, recurrence_stage<ColumnOp, chunk_stage::leap>{cut, records.data()});
  for_each_column(dev, job, windows, recurrence_stage<ColumnOp, chunk_stage::write>{cut, records.data()});
}

/// A functor for `for_each_column`: `f(job, b, column, low, high)` for the sequences' shares of `size` tokens of the
/// batch.
template <class F>
struct by_tokens {
  index_t size;
  F f;

  JAGGED_HOST_DEVICE void operator()(const recurrence_job& job, index_t item, index_t column) const {
    const index_t* const offsets = job.x.offsets;
    const index_t end = min((item + 1) * size, offsets[job.count()]);
    for (index_t i = item * size, b = -1; i < end; i = offsets[b + 1]) {
      b = b >= 0 && offsets[b + 2] > i ? b + 1 : segment_of(offsets, job.count(), i);
      f(job, b, column, i - offsets[b], min(end, offsets[b + 1]) - offsets[b]);
    }
  }
};

template <class ColumnOp>
struct convolve_tokens {
  JAGGED_HOST_DEVICE void operator()(const recurrence_job& job, index_t b, index_t column, index_t low,
                                     index_t high) const {
    const job_column<ColumnOp> at(job, b, column);
    const index_t n = job.length(b), reach = job.window - 1 - job.lookahead;
    JAGGED_DETAIL_NO_UNROLL
    for (index_t t = low; t < high; ++t) {
      typename ColumnOp::work total{};
      for (index_t k = 0; k < job.window; ++k) total += at.y(k) * at.around(t - reach + k, n);
      at.out(t) = number_as<typename ColumnOp::out>(total);
    }
  }
};

template <class ColumnOp>
struct advance_history {
  JAGGED_HOST_DEVICE void operator()(const recurrence_job& job, index_t b, index_t column) const {
    const job_column<ColumnOp> at(job, b, column);
    const index_t n = job.length(b), kept = job.window - 1;
    for (index_t j = 0; n > 0 && at.carries() && j < kept; ++j) at.carry(j, at.around(n - kept + j, n));
  }
};

template <class Runtime, class ColumnOp>
void run_convolution(const gpu<Runtime>& dev, const recurrence_job& job, const ColumnOp& /*op*/) {
  const index_t size = job.row_elements() < warp_threads || job.x.max_length == 1 ? 1 : window_thread_tokens;
  for_each_column(dev, job, divide_up(job.total, size), by_tokens<convolve_tokens<ColumnOp>>{size, {}});
  for_each_column(dev, job, job.state.base != 0 ? job.count() : 0, advance_history<ColumnOp>{});
}

/// Takes the blocks that begin among its tokens, as the CPU's `wide_windows` does.
template <class ColumnOp>
struct fold_windows {
  using state = typename ColumnOp::state;

  ColumnOp op;
  state* ends;  // for each token and column, the fold from it to the end of its block

  JAGGED_HOST_DEVICE void operator()(const recurrence_job& job, index_t b, index_t column, index_t low,
                                     index_t high) const {
    const job_column<ColumnOp> at(job, b, column);
    const index_t window = job.window, n = job.length(b), stride = job.row_elements();
    const index_t origin = job.x.offsets[b] * stride + column;
    for (index_t first = pages_for(low, window) * window; first < high; first += window) {
      state runs = op.identity(), last = runs;
      for (index_t j = 1; first > 0 && j < window; ++j) {
        last = op.merge(op.lift(at.stored(first - j), {}, 0), last);
        ends[origin + (first - j) * stride] = op.merge(last, runs);
        if (j % run_tokens == 0) runs = op.merge(last, runs), last = op.identity();
      }
      runs = last = op.identity();
      for (index_t t = first, end = min(first + window, n); t < end; ++t) {
        last = op.merge(last, op.lift(at.stored(t), {}, 0));
        state all = op.merge(runs, last);
        if ((t - first + 1) % run_tokens == 0) runs = all, last = op.identity();
        if (first > 0 && t + 1 < first + window) all = op.merge(ends[origin + (t + 1 - window) * stride], all);
        at.out(t) = op.finish(all, min(t + 1, window));
      }
    }
  }
};

template <class Runtime, class ColumnOp>
void run_windows(const gpu<Runtime>& dev, const recurrence_job& job, const ColumnOp& op) {
  const scratch<typename ColumnOp::state> ends(
      dev, job.window < job.x.max_length ? saturating_product(job.total, job.row_elements()) : 0);
  const index_t size = clamp(job.window, window_thread_tokens, lane_tokens);
  for_each_column(dev, job, divide_up(job.total, size), by_tokens<fold_windows<ColumnOp>>{size, {op, ends.data()}});
}

}  // namespace jagged::detail
