// The options of recurrences: a state that outlives the call, and how far a convolution looks ahead.
#pragma once

#include <jagged/ops/detail/builds/planner.hpp>

namespace jagged {

/// States that a call reads and then replaces, from `carry`. It refers to them as a view does.
template <class States, class Slots = void>
struct carried {
  /// The view of the states.
  States states;
  /// The view of each sequence's place among them.
  Slots slots;
};

/// The same with a state for each sequence.
template <class States>
struct carried<States, void> {
  /// The view of the states, `[count, ...]`.
  States states;
};

/// Has `linear_scan` or `convolve` start sequence b from `states[b]`, and leave its last state there.
/// Returns a `carried`.
template <class States>
[[nodiscard]] auto carry(States&& states) {
  static_assert(!std::is_const_v<typename detail::view_of<States>::element_type>,
                "jagged: a carried state must be writable");
  (void)detail::lasting_view(std::forward<States>(states));
  return carried<detail::view_of<States>>{detail::as_view(states)};
}

/// The same with `pool[slots[b]]`. A sequence whose slot is `none` starts afresh and stores nothing. A slot that is
/// used twice is an error. Returns a `carried`.
template <class Pool, class Slots>
[[nodiscard]] auto carry(Pool&& pool, Slots&& slots) {
  const auto numbers = detail::integers(detail::lasting_view(std::forward<Slots>(slots)));
  return carried<detail::view_of<Pool>, detail::bare<decltype(numbers)>>{carry(std::forward<Pool>(pool)).states,
                                                                         numbers};
}

/// How many later tokens each result of `convolve` sees. With K taps, `lookahead{K / 2}` centres them.
struct lookahead {
  /// 0 is causal.
  index_t tokens = 0;
};

namespace detail {

template <class T>
inline constexpr bool is_carried = false;
template <class States, class Slots>
inline constexpr bool is_carried<carried<States, Slots>> = true;

}  // namespace detail
}  // namespace jagged
