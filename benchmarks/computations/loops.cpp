// The loops that a user would write, with the width fixed at compile time up to 4. This file is built at -O3, once with
// -march=native and once without, into the namespace that LOOPS names.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "problem.hpp"

namespace computations::LOOPS {
namespace {

struct bf16 {
  std::uint16_t bits;

  bf16() = default;
  bf16(float x) {
    std::uint32_t all = 0;
    std::memcpy(&all, &x, 4);
    bits = static_cast<std::uint16_t>((all + 0x7FFF + ((all >> 16) & 1)) >> 16);
  }
  operator float() const {
    const std::uint32_t all = std::uint32_t{bits} << 16;
    float x = 0;
    std::memcpy(&x, &all, 4);
    return x;
  }
};

#if defined(__FLT16_MAX__) && !defined(__clang__)
__extension__ using fp16 = _Float16;
#else
struct fp16 {
  __fp16 value;

  fp16() = default;
  fp16(float x) : value(static_cast<__fp16>(x)) {}
  operator float() const { return value; }
};
#endif

template <class T>
using acc = std::conditional_t<sizeof(T) == 2 && !std::is_integral_v<T>, float, T>;
template <class T>
using real = std::conditional_t<std::is_integral_v<T>, double, acc<T>>;
template <class T>
using real_out = std::conditional_t<std::is_integral_v<T>, double, T>;

/// One state for each column: in registers if the width is fixed.
template <class S, int D>
struct states {
  S fixed[D > 0 ? D : 1];
  S* __restrict wide;

  states(const problem& p, int which, i64 size, S start)
      : wide(reinterpret_cast<S*>(static_cast<double*>(p.scratch) + which * (p.count * p.columns + 16))) {
    for (i64 c = 0; c < (D > 0 ? D : size); ++c) (*this)[c] = start;
  }
  S& operator[](i64 c) { return D > 0 ? fixed[c] : wide[c]; }
};

/// A sequence of adjacent rows.
template <int D>
struct sequence {
  template <class S>
  using row = states<S, D>;
  const problem& p;
  i64 b, n, first, width;

  i64 size() const { return D > 0 ? D : width; }
  /// `f(element, state, t)`.
  template <class F>
  void each(F f) const {
    for (i64 t = 0; t < n; ++t) {
      for (i64 c = 0; c < size(); ++c) f((first + t) * size() + c, c, t);
    }
  }
  /// `f(element of the rows for each sequence, state, length)`.
  template <class F>
  void results(F f) const {
    for (i64 c = 0; c < size(); ++c) f(b * size() + c, c, n);
  }
  /// `f(row, the sequence's first state)`.
  template <class F>
  void tokens(F f) const {
    for (i64 t = 0; t < n; ++t) f(first + t, 0);
  }
};

/// A whole packed batch, step by step.
template <int D>
struct steps {
  template <class S>
  using row = states<S, 0>;
  const problem& p;
  i64 width;

  i64 columns() const { return D > 0 ? D : width; }
  i64 size() const { return p.count * columns(); }
  template <class F>
  void each(F f) const {
    for (i64 t = 0, longest = p.longest; t < longest; ++t) {
      const i64 first = p.steps[t] * columns(), alive = p.steps[t + 1] * columns() - first;
      for (i64 c = 0; c < alive; ++c) f(first + c, c, t);
    }
  }
  template <class F>
  void results(F f) const {
    for (i64 rank = 0, count = p.count; rank < count; ++rank) {
      const i64 b = p.sorted[rank], n = p.lengths[b];
      for (i64 c = 0; c < columns(); ++c) f(b * columns() + c, rank * columns() + c, n);
    }
  }
  template <class F>
  void tokens(F f) const {
    for (i64 t = 0, longest = p.longest; t < longest; ++t) {
      for (i64 first = p.steps[t], i = first, end = p.steps[t + 1]; i < end; ++i) f(i, (i - first) * columns());
    }
  }
};

template <operation Op, class T, int D, class Strip>
[[gnu::always_inline]] inline void compute(const problem& p, const Strip& s, const T* __restrict x,
                                           const T* __restrict y, void* __restrict output) {
  using A = acc<T>;
  using R = real<T>;
  T* const out = static_cast<T*>(output);
  const auto row = [&](int which, auto start) {
    return typename Strip::template row<decltype(start)>(p, which, s.size(), start);
  };
  const auto at = [x](i64 i) { return static_cast<A>(x[i]); };
  constexpr A lowest =
      std::is_integral_v<T> ? std::numeric_limits<A>::lowest() : static_cast<A>(-std::numeric_limits<R>::infinity());
  const auto merged = [](A a, A b) {
    if constexpr (Op == operation::prod)
      return static_cast<A>(a * b);
    else if constexpr (Op == operation::max || Op == operation::scan_max)
      return b > a ? b : a;
    else if constexpr (Op == operation::monoid)
      return larger_magnitude{}(a, b);
    else
      return static_cast<A>(a + b);
  };
  const A start = Op == operation::prod ? A{1} : Op == operation::max || Op == operation::scan_max ? lowest : A{0};

  if constexpr (Op == operation::sum || Op == operation::prod || Op == operation::max || Op == operation::monoid) {
    auto a = row(0, start);
    s.each([&](i64 i, i64 c, i64) { a[c] = merged(a[c], at(i)); });
    s.results([&](i64 o, i64 c, i64) { out[o] = static_cast<T>(a[c]); });
  } else if constexpr (Op == operation::mean || Op == operation::variance) {
    auto a = row(0, R{});
    s.each([&](i64 i, i64 c, i64) { a[c] += static_cast<R>(at(i)); });
    auto* const results = static_cast<real_out<T>*>(output);
    if constexpr (Op == operation::mean)
      return s.results([&](i64 o, i64 c, i64 n) { results[o] = static_cast<real_out<T>>(a[c] / static_cast<R>(n)); });
    s.results([&](i64, i64 c, i64 n) { a[c] /= static_cast<R>(n); });
    auto squares = row(1, R{});
    s.each([&](i64 i, i64 c, i64) { squares[c] += (static_cast<R>(at(i)) - a[c]) * (static_cast<R>(at(i)) - a[c]); });
    s.results([&](i64 o, i64 c, i64 n) { results[o] = static_cast<real_out<T>>(squares[c] / static_cast<R>(n)); });
  } else if constexpr (Op == operation::argmax) {
    auto best = row(0, lowest);
    auto place = row(1, i64{-1});
    s.each([&](i64 i, i64 c, i64 t) {
      if (at(i) > best[c]) best[c] = at(i), place[c] = t;
    });
    s.results([&](i64 o, i64 c, i64) { static_cast<i64*>(output)[o] = place[c]; });
  } else if constexpr (Op == operation::scan || Op == operation::scan_max) {
    auto a = row(0, start);
    s.each([&](i64 i, i64 c, i64) { out[i] = static_cast<T>(a[c] = merged(a[c], at(i))); });
  } else if constexpr (Op == operation::logsumexp || Op == operation::softmax || Op == operation::log_softmax) {
    auto peak = row(0, lowest);
    auto total = row(1, A{});
    s.each([&](i64 i, i64 c, i64) { peak[c] = std::max(peak[c], at(i)); });
    s.each([&](i64 i, i64 c, i64) {
      const A e = std::exp(at(i) - peak[c]);
      total[c] += e;
      if constexpr (Op == operation::softmax) out[i] = static_cast<T>(e);
    });
    s.results([&](i64 o, i64 c, i64 n) {
      if constexpr (Op == operation::logsumexp)
        out[o] = static_cast<T>(n > 0 ? peak[c] + std::log(total[c]) : lowest);
      else if (n > 0)
        total[c] = Op == operation::softmax ? 1 / total[c] : peak[c] + std::log(total[c]);
    });
    if constexpr (Op == operation::softmax)
      s.each([&](i64 i, i64 c, i64) { out[i] = static_cast<T>(static_cast<A>(out[i]) * total[c]); });
    if constexpr (Op == operation::log_softmax)
      s.each([&](i64 i, i64 c, i64) { out[i] = static_cast<T>(at(i) - total[c]); });
  } else if constexpr (Op == operation::softmax_gradient || Op == operation::log_softmax_gradient) {
    constexpr bool plain = Op == operation::softmax_gradient;
    auto total = row(0, A{});
    s.each([&](i64 i, i64 c, i64) { total[c] += plain ? at(i) * static_cast<A>(y[i]) : static_cast<A>(y[i]); });
    s.each([&](i64 i, i64 c, i64) {
      out[i] = static_cast<T>(plain ? at(i) * (static_cast<A>(y[i]) - total[c])
                                    : static_cast<A>(y[i]) - std::exp(at(i)) * total[c]);
    });
  } else if constexpr (Op == operation::combine) {
    s.each([&](i64 i, i64, i64) { out[i] = static_cast<T>(at(i) + static_cast<A>(y[i])); });
  } else if constexpr (Op == operation::bag || Op == operation::weighted_bag) {
    const i64 columns = D > 0 ? D : p.columns;
    auto a = row(0, A{});
    s.tokens([&](i64 i, i64 first) {
      const T* const picked = x + p.ids[i] * columns;
      const A weight = Op == operation::bag ? A{1} : static_cast<A>(p.weights[i]);
      for (i64 c = 0; c < columns; ++c)
        a[first + c] = static_cast<A>(a[first + c] + weight * static_cast<A>(picked[c]));
    });
    s.results([&](i64 o, i64 c, i64) { out[o] = static_cast<T>(a[c]); });
  } else {
    const auto apply = [&](i64 i, T other) {
      if constexpr (Op == operation::broadcast)
        out[i] = other;
      else if constexpr (Op == operation::combine_row)
        out[i] = static_cast<T>(at(i) + static_cast<A>(other));
      else
        out[i] = scaled_difference{}(x[i], other);
    };
    if constexpr (std::is_same_v<Strip, sequence<D>>) {
      s.each([&](i64 i, i64 c, i64) { apply(i, y[s.b * s.size() + c]); });
    } else {
      T* const ranked = static_cast<T*>(p.scratch);
      s.results([&](i64 o, i64 c, i64) { ranked[c] = y[o]; });
      s.each([&](i64 i, i64 c, i64) { apply(i, ranked[c]); });
    }
  }
}

template <operation Op, class T, int D>
void scatter(const problem& p) {
  using A = acc<T>;
  const i64 columns = D > 0 ? D : p.columns, size = p.count * columns;
  const T* __restrict x = static_cast<const T*>(p.x);
  A* __restrict sums = static_cast<A*>(std::is_same_v<A, T> ? p.out : p.scratch);
  std::fill_n(sums, size, A{});
  for (i64 i = 0, total = p.total; i < total; ++i) {
    A* const to = sums + p.ids[i] * columns;
    const A weight = Op == operation::scatter ? A{1} : static_cast<A>(p.weights[i]);
    for (i64 c = 0; c < columns; ++c) to[c] = static_cast<A>(to[c] + weight * static_cast<A>(x[i * columns + c]));
  }
  for (i64 i = 0; !std::is_same_v<A, T> && i < size; ++i) static_cast<T*>(p.out)[i] = static_cast<T>(sums[i]);
}

template <operation Op, class T>
void sort(const problem& p) {
  T* const out = static_cast<T*>(p.out);
  for (i64 b = 0; b < p.count; ++b) {
    const T* const x = static_cast<const T*>(p.x) + p.starts[b];
    const i64 n = p.lengths[b], k = p.k;
    const auto value = [](T v) { return static_cast<acc<T>>(v); };
    if constexpr (Op == operation::sort) {
      std::sort(out + p.starts[b], std::copy_n(x, n, out + p.starts[b]), [&](T u, T v) { return value(u) < value(v); });
    } else if constexpr (Op == operation::argsort) {
      i64* const order = static_cast<i64*>(p.out) + p.starts[b];
      std::iota(order, order + n, 0);
      std::sort(order, order + n,
                [&](i64 u, i64 v) { return value(x[u]) < value(x[v]) || (value(x[u]) == value(x[v]) && u < v); });
    } else {
      auto* const order = static_cast<std::int32_t*>(p.scratch);
      std::iota(order, order + n, 0);
      std::partial_sort(order, order + std::min(k, n), order + n,
                        [&](std::int32_t u, std::int32_t v) { return value(x[u]) > value(x[v]); });
      for (i64 i = 0; i < k; ++i) {
        p.positions[b * k + i] = i < n ? order[i] : -1;
        out[b * k + i] = i < n ? x[order[i]] : T{};
      }
    }
  }
}

template <class T, int D>
void last(const problem& p) {
  const i64 columns = D > 0 ? D : p.columns;
  const T* __restrict x = static_cast<const T*>(p.x);
  T* __restrict out = static_cast<T*>(p.out);
  const bool packed = p.kind == layout::packed;
  for (i64 i = 0, count = p.count; i < count; ++i) {
    const i64 b = packed ? p.sorted[i] : i, n = p.lengths[b];
    const i64 row = n == 0 ? 0 : packed ? p.steps[n - 1] + i : p.starts[b] + n - 1;
    for (i64 c = 0; c < columns; ++c) out[b * columns + c] = n > 0 ? x[row * columns + c] : T{};
  }
}

template <operation Op, class T, int D>
void run(const problem& given) {
  const problem p = given;
  const auto *x = static_cast<const T*>(p.x), *y = static_cast<const T*>(p.y);
  if constexpr (Op == operation::scatter || Op == operation::weighted_scatter) {
    scatter<Op, T, D>(p);
  } else if constexpr (Op == operation::last) {
    last<T, D>(p);
  } else if (p.kind == layout::packed) {
    compute<Op, T, D>(p, steps<D>{p, p.columns}, x, y, p.out);
  } else {
    const bool pads = p.kind == layout::padded && Op >= operation::scan && Op <= operation::combine_functor;
    for (i64 b = 0; b < p.count; ++b) {
      compute<Op, T, D>(p, sequence<D>{p, b, p.lengths[b], p.starts[b], p.columns}, x, y, p.out);
      if (pads)
        std::memset(static_cast<void*>(static_cast<T*>(p.out) + (p.starts[b] + p.lengths[b]) * p.columns), 0,
                    static_cast<std::size_t>((p.longest - p.lengths[b]) * p.columns) * sizeof(T));
    }
  }
}

template <class T, int I = 0>
call loop_of(const problem& p) {
  constexpr auto op = static_cast<operation>(I);
  if constexpr (op < operation::top_k) {
    if (p.what != op) return loop_of<T, I + 1>(p);
  }
  constexpr bool reals_only = op == operation::logsumexp ||
                              (op >= operation::softmax && op <= operation::log_softmax_gradient) ||
                              op == operation::weighted_bag || op == operation::weighted_scatter;
  constexpr bool own_functor = op == operation::monoid || op == operation::combine_functor;
  if constexpr ((reals_only && std::is_integral_v<T>) || (own_functor && !std::is_same_v<acc<T>, T>)) {
    return {};
  } else if constexpr (op >= operation::sort) {
    return [&p] { sort<op, T>(p); };
  } else {
    void (*const by_width[])(const problem&) = {run<op, T, 0>, run<op, T, 1>, run<op, T, 2>, run<op, T, 3>,
                                                run<op, T, 4>};
    return [&p, loop = by_width[p.columns <= 4 ? p.columns : 0]] { loop(p); };
  }
}

template <element Type, class T>
call loop_if_built([[maybe_unused]] const problem& p) {
  if constexpr (is_built(Type)) return loop_of<T>(p);
  return {};
}

}  // namespace

call loop_for(const problem& p) {
  call (*const by_type[])(const problem&) = {
      loop_if_built<element::f32, float>,        loop_if_built<element::f64, double>,
      loop_if_built<element::f16, fp16>,         loop_if_built<element::bf16, bf16>,
      loop_if_built<element::s8, std::int8_t>,   loop_if_built<element::s16, std::int16_t>,
      loop_if_built<element::s32, std::int32_t>, loop_if_built<element::s64, i64>};
  return by_type[static_cast<int>(p.type)](p);
}

}  // namespace computations::LOOPS
