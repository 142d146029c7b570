// Token maps. A map turns a sequence of n tokens into one of `length(n)`, whose token t is the old `source(t, n)`.
// Any trivially copyable type with those two members is a map; a source outside [0, n) yields the fill.
#pragma once

#include <utility>

#include <jagged/core/config.hpp>

namespace jagged {

/// `[a b c]` stays `[a b c]`.
struct identity {
  /// The length that a sequence of n tokens gets.
  JAGGED_HOST_DEVICE static index_t length(index_t n) { return n; }
  /// The old position of the new token t, in a sequence that had n.
  JAGGED_HOST_DEVICE static index_t source(index_t t, index_t /*n*/) { return t; }
};

/// `[a b c]` becomes `[c b a]`.
struct reverse {
  /// The length that a sequence of n tokens gets.
  JAGGED_HOST_DEVICE static index_t length(index_t n) { return n; }
  /// The old position of the new token t, in a sequence that had n.
  JAGGED_HOST_DEVICE static index_t source(index_t t, index_t n) { return n - 1 - t; }
};

namespace detail {

/// The number in [0, n) that `shift` is congruent to, modulo n > 0.
JAGGED_HOST_DEVICE inline index_t wrap(index_t shift, index_t n) {
  if (shift >= -n && shift <= n) return shift + (shift < 0 ? n : 0) - (shift == n ? n : 0);
  const bool narrow = shift >= -INT32_MAX && shift <= INT32_MAX && n <= INT32_MAX;  // 64-bit division is slow
  const index_t rest = narrow ? static_cast<std::int32_t>(shift) % static_cast<std::int32_t>(n) : shift % n;
  return rest + (rest < 0 ? n : 0);
}

}  // namespace detail

/// `roll{1}` turns `[a b c]` into `[c a b]`. Any shift is valid.
struct roll {
  /// How many places each token moves towards the end.
  index_t shift;

  /// Takes a shift of any integer type.
  template <class Integer, detail::when<detail::is_integer<Integer>> = 0>
  JAGGED_HOST_DEVICE constexpr explicit roll(Integer by) : shift(static_cast<index_t>(by)) {}
  /// The length that a sequence of n tokens gets.
  JAGGED_HOST_DEVICE static index_t length(index_t n) { return n; }
  /// The old position of the new token t, in a sequence that had n.
  JAGGED_HOST_DEVICE index_t source(index_t t, index_t n) const {
    const index_t moved = t - detail::wrap(shift, n);
    return moved + (moved < 0 ? n : 0);
  }
};

/// The map that `slice(begin, end)` gives.
struct sliced {
  /// The first token that is kept; if negative, counted from the end.
  index_t begin;
  /// The token after the last that is kept, in the same way.
  index_t end;

  /// The position in [0, n] that the bound `at` means for n tokens.
  JAGGED_HOST_DEVICE static index_t resolve(index_t at, index_t n) {
    return detail::clamp(at + (at < 0 ? n : 0), 0, n);
  }
  /// The length that a sequence of n tokens gets.
  JAGGED_HOST_DEVICE index_t length(index_t n) const { return detail::max(resolve(end, n) - resolve(begin, n), 0); }
  /// The old position of the new token t, in a sequence that had n.
  JAGGED_HOST_DEVICE index_t source(index_t t, index_t n) const { return resolve(begin, n) + t; }
};

/// The map that `compose` gives.
template <class First, class Second>
struct composed {
  /// Applied first.
  First first;
  /// Applied to the result of `first`.
  Second second;

  /// The length that a sequence of n tokens gets.
  JAGGED_HOST_DEVICE index_t length(index_t n) const { return second.length(first.length(n)); }
  /// The old position of the new token t, in a sequence that had n.
  JAGGED_HOST_DEVICE index_t source(index_t t, index_t n) const {
    const index_t between = first.length(n);
    const index_t at = second.source(t, between);
    return detail::outside(at, between) ? none : first.source(at, n);
  }
};

namespace detail {

template <class T, class = void>
inline constexpr bool is_map = false;
template <class T>
inline constexpr bool is_map<T, std::void_t<decltype(std::declval<const T&>().source(0, 0))>> = true;

/// What back ends know of a map. One made of segments never lengthens a sequence, and reports its contiguous pieces:
/// `segments(map, begin, end, n, emit)` covers tokens [begin, end) by calls `emit(t, source, count)`, where the source
/// moves by `direction` with each token. There are always `most_segments` calls, the likely longest first. A count may
/// be 0, which keeps short sequences free of branches.
template <class Map>
struct map_traits {
  static constexpr bool has_segments = false;
  static constexpr bool keeps_length = false;
  static constexpr int direction = 1;
  static constexpr int most_segments = 0;
};

template <class Map, bool KeepsLength, int Direction>
struct single_segment {
  static constexpr bool has_segments = true;
  static constexpr bool keeps_length = KeepsLength;
  static constexpr int direction = Direction;
  static constexpr int most_segments = 1;

  template <class Emit>
  static JAGGED_DETAIL_INLINE void segments(const Map& map, index_t begin, index_t end, index_t n, const Emit& emit) {
    emit(begin, map.source(begin, n), end - begin);
  }
};

template <>
struct map_traits<identity> : single_segment<identity, true, 1> {};
template <>
struct map_traits<reverse> : single_segment<reverse, true, -1> {};
template <>
struct map_traits<sliced> : single_segment<sliced, false, 1> {};

template <>
struct map_traits<roll> : single_segment<roll, true, 1> {
  static constexpr int most_segments = 2;

  template <class Emit>
  static JAGGED_DETAIL_INLINE void segments(const roll& map, index_t begin, index_t end, index_t n, const Emit& emit) {
    const index_t shift = wrap(map.shift, max(n, 1));
    const index_t cut = clamp(shift, begin, end);
    const bool forward = map.shift >= 0;  // then the tokens that wrap around are usually few
    emit(forward ? cut : begin, forward ? cut - shift : begin - shift + n, forward ? end - cut : cut - begin);
    emit(forward ? begin : cut, forward ? begin - shift + n : cut - shift, forward ? cut - begin : end - cut);
  }
};

/// The first token from which every sequence is one segment, or `none`.
template <class Map>
index_t steady_from([[maybe_unused]] const Map& map) {
  if constexpr (std::is_same_v<Map, roll>) return max(map.shift, none);
  return map_traits<Map>::most_segments == 1 ? 0 : none;
}

/// For tree plans: a token map from a sequence's nodes to its leaves: the deepest level, then those that no combine
/// writes.
struct leaves_of_tree {
  JAGGED_HOST_DEVICE static index_t deepest(index_t nodes) { return nodes + 1 - (index_t{1} << bit_width(nodes >> 1)); }
  JAGGED_HOST_DEVICE static index_t length(index_t nodes) { return (nodes + 1) / 2; }
  JAGGED_HOST_DEVICE static index_t source(index_t t, index_t nodes) {
    return t < deepest(nodes) ? t : t + deepest(nodes) / 2;
  }
};

template <>
struct map_traits<leaves_of_tree> : single_segment<leaves_of_tree, false, 1> {
  static constexpr int most_segments = 2;

  template <class Emit>
  static JAGGED_DETAIL_INLINE void segments(leaves_of_tree /*map*/, index_t begin, index_t end, index_t nodes,
                                            const Emit& emit) {
    const index_t deepest = leaves_of_tree::deepest(nodes);
    const index_t cut = clamp(deepest, begin, end);
    emit(begin, begin, cut - begin);
    emit(cut, cut + deepest / 2, end - cut);
  }
};

template <class First, class Second>
struct map_traits<composed<First, Second>> {
  using inner = map_traits<First>;
  using outer = map_traits<Second>;
  static constexpr bool has_segments = inner::has_segments && outer::has_segments;
  static constexpr bool keeps_length = inner::keeps_length && outer::keeps_length;
  static constexpr int direction = inner::direction * outer::direction;
  static constexpr int most_segments = inner::most_segments * outer::most_segments;

  template <class Emit>
  static JAGGED_DETAIL_INLINE void segments(const composed<First, Second>& map, index_t begin, index_t end, index_t n,
                                            const Emit& emit) {
    outer::segments(map.second, begin, end, map.first.length(n), [&](index_t t, index_t between, index_t count) {
      const index_t low = outer::direction > 0 ? between : between - count + 1;
      inner::segments(map.first, low, low + count, n, [&](index_t u, index_t source, index_t part) {
        const index_t last = outer::direction > 0 ? 0 : part - 1;  // of this part, the token that comes first
        emit(t + (u + last - between) * outer::direction, source + last * inner::direction, part);
      });
    });
  }
};

}  // namespace detail

/// Tokens [begin, end) of each sequence, as in Python: a negative bound counts from the end, and both are clamped.
/// `slice(1)` drops the first token, `slice(0, -1)` the last, and `slice(-8)` keeps the last eight.
constexpr sliced slice(index_t begin, index_t end = detail::index_max) { return {begin, end}; }

/// Applies the maps from left to right, in one pass. Returns a `composed`, or a lone map itself.
template <class First, class... Rest>
constexpr auto compose(First first, Rest... rest) {
  static_assert(detail::is_map<First>, "jagged: a token map needs members length(n) and source(t, n)");
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return composed<First, decltype(compose(rest...))>{first, compose(rest...)};
  }
}

}  // namespace jagged
