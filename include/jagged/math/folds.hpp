// Each operator as a fold: `lift` makes a state of one element at position t, `merge` joins the states of two
// stretches, `identity` is that of no elements, and `finish` turns the state of n elements into the result.
#pragma once

#include <jagged/math/operators.hpp>

namespace jagged::detail {

template <class Op, class T>
struct fold {
  static_assert(sizeof(Op) == 0, "jagged: expected an operator such as jagged::sum{}, or jagged::monoid{identity, f}");
};

/// Which tokens of a sequence a fold needs.
enum class token_scope { all, first, last };

template <class Result>
struct fold_defaults {
  using result = Result;  // the element type of an owning call
  static constexpr bool commutes = true;
  static constexpr token_scope tokens = token_scope::all;
};

/// A fold whose state is a number, merged by `Op`.
template <class Op, class T, class State>
struct number_fold : fold_defaults<T> {
  static_assert(std::is_arithmetic_v<accumulated<T>>,
                "jagged: these elements are not numbers; see jagged::accumulator");
  using state = State;

  JAGGED_HOST_DEVICE static state identity() {
    if constexpr (std::is_same_v<Op, jagged::min>)
      return extremes<State>::highest();
    else if constexpr (std::is_same_v<Op, jagged::max>)
      return extremes<State>::lowest();
    else
      return state{std::is_same_v<Op, prod> ? 1U : 0U};
  }
  JAGGED_HOST_DEVICE static state lift(accumulated<T> x, index_t /*t*/) { return static_cast<state>(x); }
  JAGGED_HOST_DEVICE static state merge(state a, state b) { return Op{}(a, b); }
  JAGGED_HOST_DEVICE static state finish(state s, index_t /*n*/) { return s; }
};

template <class T>
using widened =
    std::conditional_t<std::is_integral_v<T>, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       accumulated<T>>;

template <class T>
struct fold<sum, T> : number_fold<sum, T, widened<T>> {
  sum op;
};
template <class T>
struct fold<prod, T> : number_fold<prod, T, widened<T>> {
  prod op;
};
template <class T>
struct fold<jagged::min, T> : number_fold<jagged::min, T, accumulated<T>> {
  jagged::min op;
};
template <class T>
struct fold<jagged::max, T> : number_fold<jagged::max, T, accumulated<T>> {
  jagged::max op;
};

template <class T>
using real_result = std::conditional_t<is_real<T>, T, double>;

template <class T>
struct fold<mean, T> : number_fold<sum, T, real_of<T>> {
  using result = real_result<T>;
  using real = real_of<T>;

  mean op;

  JAGGED_HOST_DEVICE static real finish(real total, index_t n) {
    return n > 0 ? total / static_cast<real>(n) : extremes<real>::nan;
  }
};

/// Deviations are taken from running means, so nothing large is subtracted and the result is never negative.
template <class T>
struct fold<variance, T> : fold_defaults<real_result<T>> {
  using real = real_of<T>;
  struct state {
    real count;
    real center;
    real squares;
  };

  variance op;

  JAGGED_HOST_DEVICE static state identity() { return {0, 0, 0}; }
  JAGGED_HOST_DEVICE static state lift(accumulated<T> x, index_t /*t*/) {
    return {1, static_cast<real>(x), static_cast<real>(x) * 0};  // NaN if x is not finite
  }
  JAGGED_HOST_DEVICE static state merge(const state& a, const state& b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const real count = a.count + b.count;
    const real gap = b.center - a.center;
    const real shift = gap * (b.count / count);
    return {count, a.center + shift, a.squares + b.squares + gap * shift * a.count};
  }
  JAGGED_HOST_DEVICE real finish(const state& s, index_t n) const {
    return n > max(op.correction, 0) ? s.squares / static_cast<real>(n - op.correction) : extremes<real>::nan;
  }
};

/// The sum of exponentials, as `total * exp(peak)`.
template <class Real>
struct exponentials {
  Real peak;
  Real total;
};

template <class T>
struct fold<logsumexp, T> : fold_defaults<real_result<T>> {
  using real = real_of<T>;
  using state = exponentials<real>;

  logsumexp op;

  JAGGED_HOST_DEVICE static state identity() { return {extremes<real>::lowest(), 0}; }
  JAGGED_HOST_DEVICE static state lift(accumulated<T> x, index_t /*t*/) { return {static_cast<real>(x), 1}; }
  JAGGED_HOST_DEVICE static state merge(const state& a, const state& b) {
    if (a.peak == b.peak) return {a.peak, a.total + b.total};  // infinities cannot be subtracted
    const state high = a.peak > b.peak ? a : b;
    const state low = a.peak > b.peak ? b : a;
    return {high.peak, high.total + low.total * std::exp(low.peak - high.peak)};
  }
  JAGGED_HOST_DEVICE static real finish(const state& s, index_t /*n*/) { return s.peak + std::log(s.total); }
};

template <class T, bool Highest>
struct arg_fold : fold_defaults<index_t> {
  struct state {
    accumulated<T> value;
    index_t at;
  };

  JAGGED_HOST_DEVICE static state identity() { return {{}, none}; }
  JAGGED_HOST_DEVICE static state lift(accumulated<T> x, index_t t) { return {x, t}; }
  JAGGED_HOST_DEVICE static bool beats(const state& a, const state& b) {
    return (Highest ? a.value > b.value : a.value < b.value) || (is_nan(a.value) && !is_nan(b.value));
  }
  JAGGED_HOST_DEVICE static state merge(const state& a, const state& b) {
    if (a.at == none || b.at == none) return a.at == none ? b : a;
    return (a.at < b.at ? beats(b, a) : !beats(a, b)) ? b : a;
  }
  JAGGED_HOST_DEVICE static index_t finish(const state& s, index_t /*n*/) { return s.at; }
};

template <class T>
struct fold<argmin, T> : arg_fold<T, false> {
  argmin op;
};
template <class T>
struct fold<argmax, T> : arg_fold<T, true> {
  argmax op;
};

template <class T, token_scope End>
struct end_fold : fold_defaults<T> {
  static constexpr bool commutes = false;
  static constexpr token_scope tokens = End;
  struct state {
    accumulated<T> value;
    bool exists;
  };

  JAGGED_HOST_DEVICE static state identity() { return {{}, false}; }
  JAGGED_HOST_DEVICE static state lift(const accumulated<T>& x, index_t /*t*/) { return {x, true}; }
  JAGGED_HOST_DEVICE static state merge(const state& a, const state& b) {
    return (End == token_scope::first ? a.exists : !b.exists) ? a : b;
  }
  JAGGED_HOST_DEVICE static accumulated<T> finish(const state& s, index_t /*n*/) { return s.value; }
};

template <class T>
struct fold<first, T> : end_fold<T, token_scope::first> {
  first op;
};
template <class T>
struct fold<last, T> : end_fold<T, token_scope::last> {
  last op;
};

/// The type in which a monoid works: that of its identity, unless the elements are wider numbers and the operation
/// takes and gives those. So `monoid{0, std::plus<>{}}` adds int64 elements in int64.
template <class Identity, class Operation, class T, class = void>
struct monoid_state : type_identity<Identity> {};

template <class Identity, class Operation, class T>
struct monoid_state<Identity, Operation, T,
                    std::enable_if_t<(is_integer<Identity> && is_integer<T> && !holds_all<Identity, T>) ||
                                     (std::is_floating_point_v<Identity> && std::is_floating_point_v<T> &&
                                      sizeof(T) > sizeof(Identity))>> {
  using common = std::common_type_t<Identity, T>;
  using wide = std::conditional_t<is_integer<T> && sizeof(T) < 8 && !holds_all<common, Identity>, index_t, common>;

  template <class F>
  static auto gives_wide(const F* f)
      -> std::is_same<bare<decltype((*f)(std::declval<const wide&>(), std::declval<const wide&>()))>, wide>;
  static std::false_type gives_wide(const void*);
  using type = std::conditional_t<decltype(gives_wide(std::declval<const Operation*>()))::value, wide, Identity>;
};

template <class Identity, class Operation, class T>
struct fold<monoid<Identity, Operation>, T> : fold_defaults<Identity> {
  static_assert(std::is_trivially_copyable_v<Identity>, "jagged: a monoid's values must be trivially copyable");
  static_assert(!(is_real<T> && std::is_integral_v<Identity>),
                "jagged: the identity's type would cut the elements to integers");
  static constexpr bool commutes = false;
  using state = typename monoid_state<Identity, Operation, T>::type;

  monoid<Identity, Operation> op;

  JAGGED_HOST_DEVICE state identity() const { return static_cast<state>(op.identity); }
  JAGGED_HOST_DEVICE static state lift(const accumulated<T>& x, index_t /*t*/) { return number_as<state>(x); }
  JAGGED_HOST_DEVICE state merge(const state& a, const state& b) const {
    return static_cast<state>(op.operation(a, b));
  }
  JAGGED_HOST_DEVICE static state finish(const state& s, index_t /*n*/) { return s; }
};

/// What `Op` gives for elements `T`, before that is converted for an output.
template <class Op, class T>
using exact_result =
    decltype(std::declval<const fold<Op, T>&>().finish(std::declval<typename fold<Op, T>::state>(), 0));

/// What `op` gives for no elements.
template <class T, class Op>
exact_result<Op, T> result_of_nothing(const Op& op) {
  const fold<Op, T> f{{}, op};
  return f.finish(f.identity(), 0);
}

/// Whether an integer result may not fit an output of `Out`. Sums and products wrap around, and positions are bounded.
template <class Op, class T, class Out>
constexpr bool may_not_fit() {
  using exact = exact_result<Op, T>;
  if constexpr (is_integer<exact> && is_integer<Out>) {
    return !holds_all<Out, exact> && !std::is_same_v<Op, sum> && !std::is_same_v<Op, prod> &&
           !std::is_same_v<Op, argmin> && !std::is_same_v<Op, argmax>;
  } else {
    return false;
  }
}

}  // namespace jagged::detail
