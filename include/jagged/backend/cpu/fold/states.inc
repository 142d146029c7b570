// What both loop shapes of the fold engine share, compiled once for each instruction set.

#define JAGGED_DETAIL_LANES JAGGED_DETAIL_INLINE
#include <jagged/math/folds.inc>
#undef JAGGED_DETAIL_LANES

/// `f` on each pair of packs of two states, which may be packs themselves.
template <class F, class State>
JAGGED_DETAIL_INLINE State zip(const F& f, const State& a, const State& b) {
  if constexpr (std::is_class_v<State>) {
    return State::zip(f, a, b);
  } else {
    return f(a, b);
  }
}

/// For `zip`: the first `count` lanes, as wide as `W`, of one pack and the rest of another.
template <class W>
struct first_lanes {
  index_t count;

  template <class V>
  JAGGED_DETAIL_INLINE V operator()(V first, V rest) const {
    if constexpr (sizeof(W) >= 4) {
      const auto used = static_cast<std::int32_t>(count * (size_of<W> / 4));
      const words a = bits_as<words>(first);  // nvcc crashes unless the types of both choices are spelled out
      const words b = bits_as<words>(rest);
      return bits_as<V>(lane_numbers() < used ? a : b);
    } else {
      // By bits, as g++ 12 crashes on a masked minimum or maximum of small integers.
      const auto mask = bits_as<words>(lane_numbers<signed_like<W>>() < static_cast<signed_like<W>>(count));
      return bits_as<V>((bits_as<words>(first) & mask) | (bits_as<words>(rest) & ~mask));
    }
  }
};

/// A column operation on N lanes of `W`.
template <class ColumnOp, class W, int N>
struct lane_op {
  using Op = typename ColumnOp::operation;
  using X = typename ColumnOp::x;
  using Y = typename ColumnOp::y;
  using Out = typename ColumnOp::out;
  using value = pack<W, N>;
  using position = pack<position_in<W, N>, N>;
  using fold_type = fold<Op, W, N, typename ColumnOp::work>;
  using scan_type = scan_steps<Op, W, N, typename ColumnOp::work>;
  using state = typename fold_type::state;
  using result_lane = std::conditional_t<gives_position<Op>, position_in<W, N>, W>;
  using result = pack<result_lane, N>;
  static constexpr pass kind = ColumnOp::kind;

  JAGGED_DETAIL_INLINE static position position_of(index_t t) {
    return splat<position_in<W, N>, N>(static_cast<position_in<W, N>>(t));
  }

  /// The result for `n` elements in each lane.
  JAGGED_DETAIL_INLINE static result finish_each(const fold_type& f, const state& s,
                                                 [[maybe_unused]] const position& n) {
    if constexpr (fold_type::counts) {
      return f.finish(s, convert<W, position_in<W, N>, N>(n));
    } else {
      return f.finish(s, 0);
    }
  }
  JAGGED_DETAIL_INLINE static result finish(const fold_type& f, const state& s, [[maybe_unused]] index_t n) {
    if constexpr (fold_type::counts) {
      return f.finish(s, splat<W, N>(static_cast<W>(n)));
    } else {
      return f.finish(s, 0);
    }
  }

  /// The states with their first `count` lanes replaced.
  JAGGED_DETAIL_INLINE static state with_first(index_t count, const state& first, [[maybe_unused]] const state& rest) {
    if constexpr (N == 1) {
      return first;
    } else {
      return zip(first_lanes<W>{count}, first, rest);
    }
  }

  /// `fold_kernels::merge`. Columns past `columns` have ended, and keep the state that `to` has.
  static void merge_rows(const void* op, address_t to, index_t left, index_t right, index_t columns) {
    const Op& given = static_cast<const ColumnOp*>(op)->op;
    const fold_type f(given);
    for (index_t v = 0; v * N < columns; ++v) {
      const state later = states_at<const state>(right)[v];
      state& s = states_at<state>(to)[v];
      if constexpr (kind == pass::scan) {
        s = settled(f, scan_type(given).after(left == 0 ? f.identity() : states_at<const state>(left)[v], later));
      } else {
        s = with_first(min(columns - v * N, N), f.merge(settled(f, states_at<const state>(left)[v]), later), s);
      }
    }
  }
};
