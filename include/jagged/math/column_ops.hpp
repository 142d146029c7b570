// Column operations: what `run_column_op` does to each column of each sequence.
#pragma once

#include <jagged/math/folds.hpp>

namespace jagged::detail {

/// The operator whose types are those of `Op`.
template <class Op>
struct typed_as : type_identity<Op> {};
template <class Op>
struct typed_as<running<Op>> : type_identity<Op> {};
template <bool Log>
struct typed_as<softmaxing<Log>> : type_identity<logsumexp> {};
template <bool Log>
struct typed_as<softmax_backward<Log>> : type_identity<sum> {};

/// Folds elements `X` by `Op`, and writes elements `Out`. Unless `Y` is `nothing`, there is a second input: for a
/// reduction, one weight for each token. The member functions do this for one element at a time, as a GPU's threads do.
template <pass Kind, class Op, class X, class Y, class Out>
struct column_op {
  using operation = Op;
  using x = X;
  using y = Y;
  using out = Out;
  using types = fold_types<typename typed_as<Op>::type, X, Out>;
  using work = wider<typename types::work, accumulated<Y>>;
  using fold_type = scalar::fold<Op, work, 1>;
  using state = typename fold_type::state;
  static_assert(!is_real<typename types::result> || is_real<Out>, "jagged: this result needs a floating-point output");

  static constexpr pass kind = Kind;
  static constexpr bool has_y = !std::is_same_v<Y, nothing>;
  static constexpr bool one_y = Kind == pass::reduce;  // a token has one y for all its columns
  static constexpr bool commutes = fold_type::commutes && Kind != pass::scan;
  static constexpr token_scope tokens = Kind != pass::reduce        ? token_scope::all
                                        : std::is_same_v<Op, first> ? token_scope::first
                                        : std::is_same_v<Op, last>  ? token_scope::last
                                                                    : token_scope::all;

  Op op;
  Out if_empty{};          // of a reduction
  bool exclusive = false;  // of a scan

  JAGGED_HOST_DEVICE static work second([[maybe_unused]] const Y& value) {
    if constexpr (has_y)
      return number_as<work>(value);
    else
      return {};
  }
  JAGGED_HOST_DEVICE state identity() const { return fold_type(op).identity(); }
  JAGGED_HOST_DEVICE state merge(const state& a, const state& b) const { return fold_type(op).merge(a, b); }
  JAGGED_HOST_DEVICE state lift(const X& a, const Y& b, index_t t) const {
    return fold_type(op).lift(scalar::term_of<Op, has_y>(number_as<work>(a), second(b)), t);
  }
  JAGGED_HOST_DEVICE auto exact(const state& s, index_t n) const {
    return fold_type(op).finish(s, static_cast<std::conditional_t<fold_type::counts, work, index_t>>(n));
  }
  JAGGED_HOST_DEVICE Out finish(const state& s, index_t n) const {
    return n > 0 ? number_as<Out>(exact(s, n)) : if_empty;
  }
  JAGGED_HOST_DEVICE static state conclude(const state& s) { return fold_type::conclude(s); }

  /// The output element of token t, which also takes a scan's state `s` past that token.
  JAGGED_HOST_DEVICE Out token(state& s, const X& a, const Y& b, [[maybe_unused]] index_t t) const {
    if constexpr (Kind == pass::scan) {
      const state before = s;
      s = merge(before, lift(a, b, t));
      return number_as<Out>(exclusive ? exact(before, t) : exact(s, t + 1));
    } else {
      return number_as<Out>(fold_type::apply(s, number_as<work>(a), second(b)));
    }
  }
};

template <class Op, class X, class Out>
using reducing = column_op<pass::reduce, Op, X, nothing, Out>;

/// The operator with which `Op` scans elements of `X`.
template <class Op, class X>
using scan_operator =
    std::conditional_t<std::is_same_v<Op, mean> || (std::is_same_v<Op, sum> && is_real<X>), running<Op>, Op>;

template <class X, class Op>
scan_operator<Op, X> scan_operator_of([[maybe_unused]] const Op& op) {
  if constexpr (std::is_same_v<scan_operator<Op, X>, Op>)
    return op;
  else
    return {};
}

template <class Op, class X, class Out>
using scanning = column_op<pass::scan, scan_operator<Op, X>, X, nothing, Out>;

/// `out = f(x, y)` for each element.
template <class F, class X, class Y, class Out>
struct combining {
  using operation = F;
  using x = X;
  using y = Y;
  using out = Out;
  using state = nothing;
  static constexpr pass kind = pass::map;
  static constexpr bool has_y = true;
  static constexpr bool one_y = false;
  static constexpr bool commutes = true;
  static constexpr token_scope tokens = token_scope::all;

  F op;

  JAGGED_HOST_DEVICE static state identity() { return {}; }
  JAGGED_HOST_DEVICE Out token(state& /*s*/, const X& a, const Y& b, index_t /*t*/) const {
    return number_as<Out>(op(a, b));
  }
};

/// What `op` gives for no elements of `T`, before that is converted to `Out`.
template <class T, class Out, class Op>
auto result_of_nothing(const Op& op) {
  using work = typename fold_types<Op, T, Out>::work;
  const scalar::fold<Op, work, 1> f(op);
  return f.finish(f.identity(), work{});
}

}  // namespace jagged::detail
