// Exponentials and logarithms of packs, compiled once for each instruction set. Both are within 2 ulp.

template <class V>
JAGGED_DETAIL_INLINE V mul_add(V a, V b, V c) {
  if constexpr (fuses && sizeof(V) == vector_bytes) {
    return fused(a, b, c);
  } else {
    return a * b + c;
  }
}

/// Both give b if either is NaN. A set may overload them.
template <class V>
JAGGED_DETAIL_INLINE V higher(V a, V b) {
  return a > b ? a : b;
}
template <class V>
JAGGED_DETAIL_INLINE V lower(V a, V b) {
  return a < b ? a : b;
}

/// The layout of a floating-point type, and ln 2 in two parts, of which the first has few bits.
template <class T>
struct float_format {
  static constexpr bool single = sizeof(T) == 4;
  static constexpr int fraction_bits = single ? 23 : 52;
  static constexpr int bias = single ? 127 : 1023;
  static constexpr T ln2_high = T(0.693359375);
  static constexpr T ln2_low = T(-2.121944400546905827679e-4);
};

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

/// The series 1 / Term! + r / (Term + 1)! + ..., up to `Last`.
template <class T, int N, int Term, int Last>
JAGGED_DETAIL_INLINE pack<T, N> exp_series([[maybe_unused]] pack<T, N> r) {
  constexpr auto coefficient = static_cast<T>(1 / factorial(Term));
  if constexpr (Term == Last) {
    return splat<T, N>(coefficient);
  } else {
    return mul_add(exp_series<T, N, Term + 1, Last>(r), r, splat<T, N>(coefficient));
  }
}

/// exp(r), for r within ln 2 / 2 of 0. Floats take the polynomial of degree 6 that starts 1 + r and has the least
/// relative error, 3e-09. Its terms are paired, as a chain of separate products and sums would keep the processor
/// waiting.
template <class T, int N>
JAGGED_DETAIL_INLINE pack<T, N> exp_near_zero(pack<T, N> r) {
  if constexpr (float_format<T>::single) {
    const pack<T, N> square = r * r;
    const pack<T, N> low = mul_add(r, splat<T, N>(0.166665211F), splat<T, N>(0.49999994F));
    const pack<T, N> middle = mul_add(r, splat<T, N>(0.008368738F), splat<T, N>(0.041668389F));
    const pack<T, N> high = mul_add(square, splat<T, N>(0.00138145604F), middle);
    return mul_add(mul_add(high, square, low), square, r) + 1;
  } else {
    return exp_series<T, N, 0, 13>(r);
  }
}

/// Results below the least normal number are 0, and NaN stays NaN. Unless `MayOverflow`, x is below 88.
template <class T, int N, bool MayOverflow = false>
JAGGED_DETAIL_INLINE pack<T, N> exp_of(pack<T, N> x) {
  if constexpr (N == 1) {
    return std::exp(x);
  } else {
    using V = pack<T, N>;
    using bits = pack<unsigned_like<T>, N>;
    using format = float_format<T>;
    // x = k ln 2 + r. Adding `rounder` leaves the biased k in the lowest bits. Clearing the sign changes nothing, but
    // keeps -ffast-math from cancelling the rounding.
    constexpr T rounder = T(format::single ? 0x1.8p23 : 0x1.8p52) + format::bias;
    const bits biased = bits_as<bits>(mul_add(x, splat<T, N>(T(1.4426950408889634)), splat<T, N>(rounder)));
    const V k = bits_as<V>(biased & (~unsigned_like<T>{0} >> 1)) - rounder;
    const V r = mul_add(k, splat<T, N>(-format::ln2_low), mul_add(k, splat<T, N>(-format::ln2_high), x));
    V result = exp_near_zero<T, N>(r) * bits_as<V>(biased << format::fraction_bits);
    if constexpr (MayOverflow)
      result = x > T(format::single ? 88.3 : 709.4) ? splat<T, N>(extremes<T>::highest()) : result;
    return x < T(format::single ? -87.3 : -708.3) ? V{} : result;
  }
}

/// The series 1 / Odd + z / (Odd + 2) + ..., up to `Last`.
template <class T, int N, int Odd, int Last>
JAGGED_DETAIL_INLINE pack<T, N> odd_series([[maybe_unused]] pack<T, N> z) {
  if constexpr (Odd == Last) {
    return splat<T, N>(T{1} / Odd);
  } else {
    return mul_add(odd_series<T, N, Odd + 2, Last>(z), z, splat<T, N>(T{1} / Odd));
  }
}

/// For finite x of at least 1, or NaN. In vectors, 0 gives a finite number.
template <class T, int N>
JAGGED_DETAIL_INLINE pack<T, N> log_of(pack<T, N> x) {
  if constexpr (N == 1) {
    return std::log(x);
  } else {
    using V = pack<T, N>;
    using bits = pack<unsigned_like<T>, N>;
    using format = float_format<T>;
    // x = 2^k m with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh((m - 1) / (m + 1)).
    constexpr T power = T(format::single ? 0x1p23 : 0x1p52);
    const bits exponent =
        (bits_as<bits>(x) - bits_as<bits>(splat<T, N>(T(0.7071067811865476)))) >> format::fraction_bits;
    const V m = bits_as<V>(bits_as<bits>(x) - (exponent << format::fraction_bits));
    // Clearing the sign changes nothing, but keeps -ffast-math from multiplying out the difference.
    const V difference = bits_as<V>(exponent | bits_as<bits>(splat<T, N>(power))) - power;
    const V k = bits_as<V>(bits_as<bits>(difference) & (~unsigned_like<T>{0} >> 1));
    const V s = (m - 1) / (m + 1);
    const V fraction = (s + s) * odd_series<T, N, 1, (format::single ? 9 : 21)>(s * s);
    const V result = mul_add(k, splat<T, N>(format::ln2_high), mul_add(k, splat<T, N>(format::ln2_low), fraction));
    return x == x ? result : x;  // NOLINT(misc-redundant-expression): NaN
  }
}
