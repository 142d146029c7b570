// The types in which each operator works and answers. Its arithmetic is in folds.inc.
#pragma once

#include <jagged/math/lanes.hpp>

namespace jagged::detail {

struct nothing {};

template <class Op, class... Any>
inline constexpr bool is_one_of = (std::is_same_v<Op, Any> || ...);

template <class Op>
inline constexpr bool gives_position = is_one_of<Op, argmin, argmax>;

template <class Op>
inline constexpr bool is_monoid = false;
template <class Identity, class Operation>
inline constexpr bool is_monoid<monoid<Identity, Operation>> = true;

/// A running sum or mean of floating-point numbers, which carries its rounding error along.
template <class Op>
struct running {};

/// Which tokens of a sequence a reduction needs.
enum class token_scope { all, first, last };

template <class T>
using signed_like = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::int8_t, std::int16_t>,
                                       std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;

template <class T>
using unsigned_like = std::make_unsigned_t<signed_like<T>>;

/// A token's position, in each of N lanes as wide as `W`.
template <class W, int N>
using position_in = std::conditional_t<N == 1, index_t, signed_like<W>>;

/// `B` if it is a wider number of the same kind as `A` that holds all of it, and else `A`.
template <class A, class B>
using wider =
    std::conditional_t<(sizeof(B) > sizeof(A)) &&
                           ((std::is_floating_point_v<A> && std::is_floating_point_v<B>) ||
                            (is_integer<A> && is_integer<B> && (std::is_signed_v<B> || std::is_unsigned_v<A>))),
                       B, A>;

/// The type in which a monoid works: that of its identity, unless `T` is a wider number and the operation takes and
/// gives those. So `monoid{0, std::plus<>{}}` adds int64 elements in int64.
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

/// For elements `T` and an output of `Out`: `work`, the type that elements are converted to, and `result`, the element
/// type of an owning call.
template <class Op, class T, class Out = T>
struct fold_types {
  static_assert(is_one_of<Op, sum, prod, jagged::min, jagged::max, count_nonzero, mean, variance, logsumexp, argmin,
                          argmax, first, last>,
                "jagged: expected an operator such as jagged::sum{}, or jagged::monoid{identity, f}");
  static_assert(std::is_arithmetic_v<accumulated<T>> || is_one_of<Op, argmin, argmax, first, last>,
                "jagged: these elements are not numbers; see jagged::accumulator");
  static constexpr bool is_fraction = is_one_of<Op, mean, variance, logsumexp>;
  static constexpr bool wraps = is_one_of<Op, sum, prod, count_nonzero> && std::is_integral_v<T>;

  /// Integers that wrap around in the output's type need be no wider than that.
  using wrapped =
      std::conditional_t<is_integer<Out>, unsigned_like<std::conditional_t<(sizeof(Out) > sizeof(T)), Out, T>>,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
  using real = wider<wider<real_of<T>, accumulated<Out>>,
                     std::conditional_t<is_one_of<Op, variance, count_nonzero>, double, float>>;
  using work = std::conditional_t<
      wraps, wrapped,
      std::conditional_t<is_fraction || (is_real<T> && is_one_of<Op, sum, prod, count_nonzero>), real, accumulated<T>>>;
  using result = std::conditional_t<gives_position<Op> || std::is_same_v<Op, count_nonzero>, index_t,
                                    std::conditional_t<is_fraction && !is_real<T>, double, T>>;
};

template <class Identity, class Operation, class T, class Out>
struct fold_types<monoid<Identity, Operation>, T, Out> {
  static_assert(std::is_trivially_copyable_v<Identity>, "jagged: a monoid's values must be trivially copyable");
  static_assert(!(is_real<T> && std::is_integral_v<Identity>),
                "jagged: the identity's type would cut the elements to integers");

  using for_elements = typename monoid_state<Identity, Operation, T>::type;
  using work = typename monoid_state<for_elements, Operation, wider<for_elements, Out>>::type;
  using result = Identity;
};

template <class Op, class T>
using result_of = typename fold_types<Op, T>::result;

/// `Named`, unless that is `void`.
template <class Named, class Op, class T>
using named_result = std::conditional_t<std::is_void_v<Named>, result_of<Op, T>, Named>;

/// Whether an integer result may not fit an output of `Out`. Sums and products wrap around, and positions and counts
/// are bounded.
template <class Op, class T, class Out>
constexpr bool may_not_fit() {
  using exact = typename fold_types<Op, T, Out>::work;
  if constexpr (is_integer<exact> && is_integer<Out> && !is_one_of<Op, sum, prod, count_nonzero> &&
                !gives_position<Op>) {
    return !holds_all<Out, exact>;
  } else {
    return false;
  }
}

/// What is done to each column of each sequence.
enum class pass {
  reduce,     // one row for each sequence, from the fold of its tokens
  normalize,  // each token from itself and the fold of its whole sequence
  scan,       // each token from the fold of the tokens up to it
  map,        // each token alone
};

/// The operators of `pass::normalize`. For a gradient, x is the result of the forward pass, and y the gradient there.
template <bool Log>
struct softmaxing {};
template <bool Log>
struct softmax_backward {};

}  // namespace jagged::detail

namespace jagged::detail::scalar {
#define JAGGED_DETAIL_LANES JAGGED_HOST_DEVICE
#include <jagged/math/folds.inc>
#undef JAGGED_DETAIL_LANES
}  // namespace jagged::detail::scalar
