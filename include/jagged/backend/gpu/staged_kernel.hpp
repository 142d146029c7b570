// Sequences of single adjacent numbers. A block brings a window of tokens into shared memory by coalesced loads, and
// gives each sequence that starts there 1, 4 or 32 lanes by its length, so that a warp's lanes finish together.
#pragma once

#include <jagged/backend/gpu/expand.hpp>
#include <jagged/backend/gpu/teams.hpp>

namespace jagged::detail {

/// Folds that take the maximum first, and then need one exponential for each token.
template <class Op>
inline constexpr bool peaks_first = is_one_of<Op, logsumexp, softmaxing<false>, softmaxing<true>>;

template <class ColumnOp>
constexpr bool can_stage() {
  if constexpr (ColumnOp::has_y || ColumnOp::tokens != token_scope::all) {
    return false;
  } else {
    using X = typename ColumnOp::x;
    using Out = typename ColumnOp::out;
    return sizeof(X) <= 8 && sizeof(Out) <= 8 && sizeof(typename ColumnOp::work) <= 8;
  }
}

/// Takes the sequences of up to `window_tokens` tokens. A window counts sequences as well as tokens, so empty ones
/// spread too, and a longer sequence is always the last of its window.
template <class ColumnOp>
struct staged_kernel {
  using X = typename ColumnOp::x;
  using Out = typename ColumnOp::out;
  using work = typename ColumnOp::work;
  using state = typename ColumnOp::state;
  using Op = typename ColumnOp::operation;
  static constexpr pass kind = ColumnOp::kind;
  static constexpr int classes = 3;

  /// A token's element, and then what is made of it.
  union cell {
    X x;
    work share;
    Out out;
  };

  static constexpr int window_tokens = window_bytes / (sizeof(cell) <= 4 ? 4 : 8);

  struct shared {
    cell cells[2 * window_tokens];
    // The window's sequences by class, longest first.
    std::uint16_t listed[window_tokens / (team_tokens + 1) + window_tokens / (thread_tokens + 1) + 2 + window_tokens];
    int counts[classes];
    index_t sequences[2];  // the first, and the end
  };

  column_job job;
  ColumnOp op;
  index_t windows;

  JAGGED_DETAIL_DEVICE static int list_start(int c) {
    return (c > 0 ? window_tokens / (team_tokens + 1) + 1 : 0) + (c > 1 ? window_tokens / (thread_tokens + 1) + 1 : 0);
  }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    for (index_t window = thread.block(); window < windows; window += thread.blocks()) {
      find_sequences(thread, memory, window);
      thread.barrier();
      const index_t first = memory.sequences[0];
      const int count = static_cast<int>(memory.sequences[1] - first);
      if (count > 0) run_window(thread, memory, first, count);
      thread.barrier();
    }
  }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void find_sequences(const Thread& thread, shared& memory, index_t window) const {
    const int warp = thread.index() / warp_threads;
    if (warp >= 2) return;
    const index_t* const offsets = job.x.offsets;
    const index_t edge = (window + warp) * window_tokens;
    const auto place = [offsets](index_t b) { return offsets[b] + b; };
    const index_t found = edge == 0 ? 0 : warp_search(thread, job.count(), place, edge - 1) + 1;
    if (thread.index() % warp_threads == 0) memory.sequences[warp] = found;
    if (thread.index() < classes) memory.counts[thread.index()] = 0;
  }

  template <class Thread>
  JAGGED_DETAIL_DEVICE void run_window(const Thread& thread, shared& memory, index_t first, int count) const {
    const index_t* const offsets = job.x.offsets + first;
    const index_t start = offsets[0];
    if (offsets[count] - offsets[count - 1] > window_tokens) --count;
    const int tokens = static_cast<int>(offsets[count] - start);
    const X* const x = pointer_to<const X>(job.x.origin(first));
    for (int i = thread.index(); i < tokens; i += block_threads * loads_in_flight) {
      X loaded[loads_in_flight] = {};
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) {
        if (i + k * block_threads < tokens) loaded[k] = x[i + k * block_threads];
      }
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) memory.cells[i + k * block_threads].x = loaded[k];
    }
    for (int j = thread.index(); j < count; j += block_threads) {
      const int n = static_cast<int>(offsets[j + 1] - offsets[j]);
      const int c = (n <= team_tokens) + (n <= thread_tokens);
      memory.listed[list_start(c) + thread.atomic_add(&memory.counts[c], 1)] = static_cast<std::uint16_t>(j);
    }
    thread.barrier();

    const int warps[classes] = {memory.counts[0], (memory.counts[1] + 7) >> 3, (memory.counts[2] + 31) >> 5};
    JAGGED_DETAIL_NO_UNROLL
    for (int task = thread.index() / warp_threads; task < warps[0] + warps[1] + warps[2]; task += block_warps) {
      const int c = (task >= warps[0]) + (task >= warps[0] + warps[1]);
      const int lane_bits = c == 0 ? 5 : c == 1 ? 2 : 0;
      const int within = task - (c > 0 ? warps[0] : 0) - (c > 1 ? warps[1] : 0);
      const int item = (within * warp_threads + thread.index() % warp_threads) >> lane_bits;
      const bool exists = item < memory.counts[c];
      const int j = exists ? memory.listed[list_start(c) + item] : 0;
      run_team(thread, lane_bits, exists ? first + j : none, memory.cells + static_cast<int>(offsets[j] - start),
               exists ? static_cast<int>(offsets[j + 1] - offsets[j]) : 0);
    }

    if constexpr (kind != pass::reduce) {
      thread.barrier();
      Out* const out = pointer_to<Out>(job.out.origin(first));
      for (int i = thread.index(); i < tokens; i += block_threads) out[i] = memory.cells[i].out;
    }
  }

  /// All lanes of a warp call this. Each takes a stretch of the n tokens of sequence b, if that is not `none`.
  template <class Thread>
  JAGGED_DETAIL_DEVICE void run_team(const Thread& thread, int lane_bits, index_t b, cell* cells, int n) const {
    const team_shape shape{1, 1 << lane_bits, 1};
    const team_member me{0, 0, thread.index() & (shape.token_lanes - 1)};
    const int each = ((n + shape.token_lanes - 1) >> lane_bits) | (lane_bits == 5);  // odd, for the banks
    const int begin = me.token_lane * each;
    const int end = begin + each < n ? begin + each : n;
    state s = op.identity();
    if constexpr (peaks_first<Op> && kind != pass::scan) {
      s = fold_exponentials(thread, shape.token_lanes, cells, begin, end);
    } else if (kind != pass::scan || lane_bits > 0) {
      for_steps(s, begin, end, [&](int t) { s = extended(s, cells[t].x, t); });
      merge_lanes(thread, shape, me, op, kind == pass::scan, s);
    }
    if constexpr (kind == pass::reduce) {
      if (b != none && me.token_lane == 0) *pointer_to<Out>(job.out.origin(b)) = op.finish(s, n);
    } else if constexpr (kind == pass::scan) {
      for_steps(s, begin, end, [&](int t) {
        const state before = s;
        s = extended(s, cells[t].x, t);
        cells[t].out = number_as<Out>(op.exclusive ? op.exact(before, t) : op.exact(s, t + 1));
      });
    } else {
      s = op.conclude(s);
      for_steps(s, begin, end, [&](int t) {
        if constexpr (std::is_same_v<Op, softmaxing<false>>)
          cells[t].out = number_as<Out>(cells[t].share * s.total);
        else
          cells[t].out = op.token(s, X(cells[t].x), {}, t);
      });
    }
  }

  /// A running sum takes a few tokens without being settled.
  static constexpr bool settles_late = is_one_of<Op, running<sum>, running<mean>>;

  JAGGED_DETAIL_DEVICE state extended(const state& s, const X& x, int t) const {
    if constexpr (settles_late)
      return {s.high, s.low + number_as<work>(x)};
    else
      return op.merge(s, op.lift(x, {}, t));
  }

  /// Calls `use(t)` for each t in [begin, end), four at a time.
  template <class Use>
  JAGGED_DETAIL_DEVICE static void for_steps([[maybe_unused]] state& s, int begin, int end, const Use& use) {
    JAGGED_DETAIL_NO_UNROLL
    for (int t = begin; t < end; t += 4) {
      JAGGED_DETAIL_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (k > 0 && end - t <= k) break;
        use(t + k);
      }
      if constexpr (settles_late) s = ColumnOp::fold_type::settle(s);
    }
  }

  /// The whole team's state. For a softmax, the cells then hold their exponentials.
  template <class Thread>
  JAGGED_DETAIL_DEVICE state fold_exponentials(const Thread& thread, int lanes, cell* cells, int begin, int end) const {
    const int lane = thread.index() % warp_threads;
    state s = op.identity();
    for_steps(s, begin, end, [&](int t) { s.peak = scalar::higher(number_as<work>(cells[t].x), s.peak); });
    for (int apart = 1; apart < lanes; apart *= 2)
      s.peak = scalar::higher(thread.shuffle(s.peak, lane ^ apart), s.peak);
    for_steps(s, begin, end, [&](int t) {
      const auto x = number_as<work>(cells[t].x);
      if constexpr (std::is_same_v<Op, softmaxing<false>>)
        s.total += cells[t].share = scalar::exp_of<work, 1>(x - s.peak);
      else
        s.total += ColumnOp::fold_type::share(x, s.peak);
    });
    for (int apart = 1; apart < lanes; apart *= 2) s.total += thread.shuffle(s.total, lane ^ apart);
    return s;
  }
};

}  // namespace jagged::detail
