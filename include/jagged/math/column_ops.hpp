// Programs: what `run_column_op` does to each column of each sequence. One reads elements `x` and, unless that type is
// `nothing`, `y`; folds them with `identity`, `lift` and `merge`; and writes elements `out`.
#pragma once

#include <jagged/math/folds.hpp>

namespace jagged::detail {

enum class pass {
  reduce,     // one row for each sequence: `finish(state, n)`
  normalize,  // each token from the state of its whole sequence: `apply(conclude(state), x, y)`
  scan,       // each token from the states before and after it: `apply(before, after, t)`
  map,        // each token alone: `apply(x, y)`
};

struct nothing {};

template <pass Kind, class X, class Y, class Out>
struct column_op_types {
  static constexpr pass kind = Kind;
  static constexpr bool has_y = !std::is_same_v<Y, nothing>;
  static constexpr bool one_y = false;  // a token has one y for all its columns
  static constexpr token_scope tokens = token_scope::all;
  using x = X;
  using y = Y;
  using out = Out;
};

/// With a `Weight` type, each row is first multiplied by its token's y.
template <pass Kind, class Op, class T, class Weight, class Out>
struct folding : column_op_types<Kind, T, Weight, Out> {
  using fold_type = fold<Op, T>;
  using state = typename fold_type::state;
  static_assert(!is_real<typename fold_type::result> || is_real<Out>,
                "jagged: this result needs a floating-point output");
  static constexpr bool commutes = fold_type::commutes && Kind != pass::scan;
  static constexpr bool one_y = true;

  fold_type folded;

  JAGGED_HOST_DEVICE state identity() const { return folded.identity(); }
  JAGGED_HOST_DEVICE state merge(const state& a, const state& b) const { return folded.merge(a, b); }
  JAGGED_HOST_DEVICE state lift(const T& value, [[maybe_unused]] const Weight& weight, index_t t) const {
    if constexpr (std::is_same_v<Weight, nothing>) {
      return folded.lift(number_as<accumulated<T>>(value), t);
    } else {
      return folded.lift(number_as<accumulated<T>>(value) * number_as<accumulated<T>>(weight), t);
    }
  }
};

template <class Op, class T, class Weight, class Out>
struct reducing : folding<pass::reduce, Op, T, Weight, Out> {
  static constexpr token_scope tokens = fold<Op, T>::tokens;

  Out if_empty;

  JAGGED_HOST_DEVICE Out finish(const typename reducing::state& s, index_t n) const {
    return n > 0 ? number_as<Out>(this->folded.finish(s, n)) : if_empty;
  }
};

template <class Op, class T, class Out>
struct scanning : folding<pass::scan, Op, T, nothing, Out> {
  bool exclusive;

  JAGGED_HOST_DEVICE Out apply(const typename scanning::state& before, const typename scanning::state& after,
                               index_t t) const {
    return number_as<Out>(exclusive ? this->folded.finish(before, t) : this->folded.finish(after, t + 1));
  }
};

template <class T, bool Log>
struct softmaxing : folding<pass::normalize, logsumexp, T, nothing, T> {
  using real = accumulated<T>;

  /// Replaces the total by its logarithm or its reciprocal. An infinite peak makes the whole sequence NaN.
  JAGGED_HOST_DEVICE static exponentials<real> conclude(const exponentials<real>& s) {
    return {s.peak, (Log ? std::log(s.total) : 1 / s.total) + s.peak * 0};
  }
  JAGGED_HOST_DEVICE static T apply(const exponentials<real>& s, const T& value, nothing /*y*/) {
    const real shifted = number_as<real>(value) - s.peak;
    return number_as<T>(Log ? shifted - s.total : std::exp(shifted) * s.total);
  }
};

/// x is the result of the forward pass, and y its gradient.
template <class T, bool Log>
struct softmax_backward : column_op_types<pass::normalize, T, T, T> {
  using state = accumulated<T>;
  static constexpr bool commutes = true;

  JAGGED_HOST_DEVICE static state identity() { return 0; }
  JAGGED_HOST_DEVICE static state merge(state a, state b) { return a + b; }
  JAGGED_HOST_DEVICE static state lift(const T& result, const T& gradient, index_t /*t*/) {
    return Log ? number_as<state>(gradient) : number_as<state>(gradient) * number_as<state>(result);
  }
  JAGGED_HOST_DEVICE static state conclude(state total) { return total; }
  JAGGED_HOST_DEVICE static T apply(state total, const T& result, const T& gradient) {
    const auto p = number_as<state>(result);
    const auto g = number_as<state>(gradient);
    return number_as<T>(Log ? g - std::exp(p) * total : p * (g - total));
  }
};

template <class F, class X, class Y, class Out>
struct combining : column_op_types<pass::map, X, Y, Out> {
  using state = nothing;
  static constexpr bool commutes = true;

  F f;

  JAGGED_HOST_DEVICE static state identity() { return {}; }
  JAGGED_HOST_DEVICE Out apply(const X& a, const Y& b) const { return number_as<Out>(f(a, b)); }
};

/// The output element of token t, which also takes a scan's state `s` past that token.
template <class ColumnOp>
JAGGED_HOST_DEVICE typename ColumnOp::out token_result(const ColumnOp& column_op,
                                                       [[maybe_unused]] typename ColumnOp::state& s,
                                                       const typename ColumnOp::x& x, const typename ColumnOp::y& y,
                                                       [[maybe_unused]] index_t t) {
  if constexpr (ColumnOp::kind == pass::scan) {
    const typename ColumnOp::state before = s;
    s = column_op.merge(before, column_op.lift(x, y, t));
    return column_op.apply(before, s, t);
  } else if constexpr (ColumnOp::kind == pass::normalize) {
    return column_op.apply(s, x, y);
  } else {
    return column_op.apply(x, y);
  }
}

}  // namespace jagged::detail
