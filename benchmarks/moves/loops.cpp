// The loops that a user would write, with the width fixed at compile time up to 4. Built at -O3 -march=native.
#include <algorithm>

#include "problem.hpp"

namespace moves::native {
namespace {

enum class order { same, reversed, rolled };

template <order Order>
i64 source_of(i64 t, i64 n) {
  return Order == order::same ? t : Order == order::reversed ? n - 1 - t : t == 0 ? n - 1 : t - 1;
}

/// D is 0 for any width, and -1 for an index array.
template <class T, int D, order Order, bool FromPacked, bool ToPacked>
void run(const problem& given, bool by_step) {
  const problem p = given;
  const i64 columns = D > 0 ? D : D == 0 ? p.columns : 1;
  const T* __restrict x = static_cast<const T*>(p.x);
  T* __restrict out = static_cast<T*>(p.out);
  const auto move = [&](i64 to, i64 from) {
    if constexpr (D < 0) {
      out[to] = static_cast<T>(from);
    } else {
      for (i64 c = 0; c < columns; ++c) out[to * columns + c] = x[from * columns + c];
    }
  };
  const T fill = D < 0 ? static_cast<T>(-1) : T{};
  if (by_step) {
    if (p.to.kind == layout::padded) std::fill_n(out, p.to.rows * columns, fill);
    for (i64 t = 0; t < p.longest; ++t) {
      for (i64 rank = 0, first = p.steps[t], alive = p.steps[t + 1] - first; rank < alive; ++rank) {
        const i64 b = p.sorted[rank], source = source_of<Order>(t, p.lengths[b]);
        move(ToPacked ? first + rank : p.to.starts[b] + t,
             FromPacked ? p.steps[source] + rank : p.from.starts[b] + source);
      }
    }
    return;
  }
  for (i64 b = 0; b < p.count; ++b) {
    const i64 n = p.lengths[b], from = p.from.starts[b], to = p.to.starts[b];
    if constexpr (D >= 0 && Order != order::reversed && !FromPacked && !ToPacked) {
      const i64 wrapped = Order == order::rolled && n > 0 ? columns : 0;
      std::copy_n(x + from * columns, n * columns - wrapped, out + to * columns + wrapped);
      if (wrapped > 0) move(to, from + n - 1);
    } else {
      for (i64 t = 0; t < n; ++t) {
        const i64 source = source_of<Order>(t, n);
        move(to + (ToPacked ? p.steps[t] : t), from + (FromPacked ? p.steps[source] : source));
      }
    }
    if (p.to.kind == layout::padded) std::fill_n(out + (to + n) * columns, (p.longest - n) * columns, fill);
  }
}

using loop = void (*)(const problem&, bool);

template <class T, int D, order Order>
loop by_layouts(const problem& p) {
  const bool to_packed = p.to.kind == layout::packed;
  if (p.from.kind == layout::packed) return to_packed ? run<T, D, Order, true, true> : run<T, D, Order, true, false>;
  return to_packed ? run<T, D, Order, false, true> : run<T, D, Order, false, false>;
}

template <class T, int D>
loop by_order(const problem& p) {
  if (p.what == operation::copy || p.what == operation::indices) return by_layouts<T, D, order::same>(p);
  if (p.what == operation::roll || p.what == operation::rolled_indices) return by_layouts<T, D, order::rolled>(p);
  return by_layouts<T, D, order::reversed>(p);
}

template <class T>
loop by_width(const problem& p) {
  if constexpr (sizeof(T) >= 4) {
    if (p.what >= operation::indices) return by_order<T, -1>(p);
  }
  loop (*const choices[])(const problem&) = {by_order<T, 0>, by_order<T, 1>, by_order<T, 2>, by_order<T, 3>,
                                             by_order<T, 4>};
  return choices[p.columns <= 4 ? p.columns : 0](p);
}

}  // namespace

call loop_for(const problem& p, bool by_step) {
  const loop chosen = p.element == 1   ? by_width<std::int8_t>(p)
                      : p.element == 2 ? by_width<std::int16_t>(p)
                      : p.element == 4 ? by_width<std::int32_t>(p)
                                       : by_width<i64>(p);
  return [&p, chosen, by_step] { chosen(p, by_step); };
}

}  // namespace moves::native
