// Token maps beside what the model does to a sequence.
#pragma once

#include "harness.hpp"

/// A user's map. By its length, `[a b c d]` stays, is reversed, has b and c swapped, becomes `[b c d -]`, or lengthens
/// to
/// `[a - b - c - d]`, with the fill in between.
struct assorted {
  JAGGED_HOST_DEVICE static i64 length(i64 n) { return n % 5 == 3 ? 2 * n - 1 : n; }
  JAGGED_HOST_DEVICE static i64 source(i64 t, i64 n) {
    if (n % 5 == 3) return t % 2 == 0 ? t / 2 : jagged::none;
    if (n % 5 == 4) return t == 1 || t == 2 ? 3 - t : t;
    return n % 5 == 0 ? t : n % 5 == 1 ? n - 1 - t : t + 1 < n ? t + 1 : jagged::none;
  }
  static ints expected(ints s) {
    if (len(s) % 5 == 1) return model::reversed(s);
    if (len(s) % 5 == 2) return model::fitted(model::sliced(s, 1, INT64_MAX), len(s), false);
    if (len(s) % 5 == 4) std::swap(s[1], s[2]);
    if (len(s) % 5 != 3) return s;
    ints out;
    for (const i64 x : s) out.insert(out.end(), {-1, x});
    return model::sliced(out, 1, INT64_MAX);
  }
};

using sequence_map = std::function<ints(const ints&)>;

inline constexpr i64 map_kinds = 6;

/// Calls `use(map, the model's equivalent)`.
template <class Use>
void with_map(i64 kind, dice& roll, const Use& use) {
  const i64 shift = roll.pick<i64>({0, 1, -1, 2, -6, 31, 1000, INT64_MAX, INT64_MIN, -(i64{1} << 31)});
  const i64 begin = roll.pick<i64>({0, 0, 1, 3, -2, -20, INT64_MIN});
  const i64 end = roll.pick<i64>({INT64_MAX, INT64_MAX, -1, -3, 17, 2, 0});
  switch (kind) {
    case 0: return use(jagged::identity{}, sequence_map([](const ints& s) { return s; }));
    case 1: return use(jagged::reverse{}, sequence_map(model::reversed));
    case 2: return use(jagged::roll{shift}, sequence_map([=](const ints& s) { return model::rolled(s, shift); }));
    case 3:
      return use(jagged::slice(begin, end), sequence_map([=](const ints& s) { return model::sliced(s, begin, end); }));
    case 4:
      return use(jagged::compose(jagged::roll{shift}, jagged::slice(begin, end), jagged::reverse{}, jagged::roll{-3}),
                 sequence_map([=](const ints& s) {
                   return model::rolled(model::reversed(model::sliced(model::rolled(s, shift), begin, end)), -3);
                 }));
    default:
      return use(jagged::compose(jagged::reverse{}, assorted{}),
                 sequence_map([](const ints& s) { return assorted::expected(model::reversed(s)); }));
  }
}
