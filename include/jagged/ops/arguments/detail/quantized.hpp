// The work behind the calls in ops/arguments/quantized.hpp.
#pragma once

#include <jagged/ops/detail/builds/planner.hpp>

namespace jagged::detail {

/// Codes `[..., bytes]`, with scales and biases `[..., blocks]`. Absent biases have the shape of the scales.
struct coded_values {
  raw_view codes;
  raw_view scales;
  raw_view biases;
  real_format scale_format;
  real_format bias_format;

  index_t blocks() const { return scales.shape[scales.ndim - 1]; }
  bool overlaps(const raw_view& v) const {
    return may_overlap(codes, v) || may_overlap(scales, v) || may_overlap(biases, v);
  }
};

template <int Bits, class Code>
inline constexpr code_format format_for = Bits == 4                ? code_format::uint4
                                          : std::is_signed_v<Code> ? code_format::int8
                                                                   : code_format::uint8;

/// Of a quantised table or batch.
template <class T>
inline constexpr code_format code_format_of = code_format::uint8;

inline coded_values no_codes(int ndim) {
  const raw_view codes{0, 1, ndim, {}, {}};
  raw_view factors = codes;
  factors.shape[ndim - 1] = 1;
  return {codes, factors, factors, real_format::single, real_format::absent};
}

/// Checks scales or biases, and gives them an axis of blocks if they have none.
inline raw_view in_blocks(const char* argument, raw_view factors, const raw_view& codes, int bits) {
  const int last = codes.ndim - 1;
  if (!same_shape(factors.axes(0, last), codes.axes(0, last)))
    fail_on_shapes(argument, factors, "codes", codes, "they must agree on all but the codes' last axis");
  if (factors.ndim == last) factors.append(1, 0);
  const index_t blocks = factors.shape[last];
  if (blocks == 0 ? codes.shape[last] > 0 : codes.shape[last] % blocks != 0) {
    fail_on_shapes(argument, factors, "codes", codes,
                   std::to_string(blocks) + " blocks do not divide a row of " + std::to_string(codes.shape[last]) +
                       (bits == 8 ? " codes" : " bytes"));
  }
  return factors;
}

inline coded_values with_biases(coded_values values, const raw_view& biases, real_format format) {
  const int last = biases.ndim - 1;
  values.biases = biases;
  values.bias_format = format;
  const index_t blocks = max(values.blocks(), biases.shape[last]);
  for (raw_view* factors : {&values.scales, &values.biases}) {
    if (factors->shape[last] == 1) {
      factors->shape[last] = blocks;
      factors->strides[last] = 0;
    }
  }
  if (!same_shape(values.scales, values.biases))
    fail_on_shapes("biases", biases, "scales", values.scales, "they must have the same blocks, or one");
  return values;
}

template <class Codes, class Factors>
constexpr void require_factors() {
  static_assert(Factors::rank == Codes::rank || Factors::rank + 1 == Codes::rank,
                "jagged: scales and biases are shaped like the codes less their last axis, or have one of blocks");
  static_assert(Factors::space == Codes::space, "jagged: codes, scales and biases must be in one memory space");
}

template <int Bits, class Codes, class Scales, class... Biases>
coded_values describe_codes(const Codes& codes, const Scales& scales, const Biases&... biases) {
  using Code = typename Codes::value_type;
  static_assert(Bits == 8 || Bits == 4, "jagged: codes have 8 or 4 bits");
  static_assert(std::is_same_v<Code, std::uint8_t> || (std::is_same_v<Code, std::int8_t> && Bits == 8),
                "jagged: codes are int8 or uint8, and those of 4 bits come in uint8");
  static_assert(Codes::rank >= 2 && Codes::rank < max_ndim,
                "jagged: codes are [rows, ..., columns], with up to 7 axes");
  (require_factors<Codes, Scales>(), ..., require_factors<Codes, Biases>());
  const raw_view factors = in_blocks("scales", raw(scales), raw(codes), Bits);
  coded_values values{raw(codes), factors, factors, real_format_of<typename Scales::value_type>("scales"),
                      real_format::absent};
  ((values = with_biases(values, in_blocks("biases", raw(biases), raw(codes), Bits),
                         real_format_of<typename Biases::value_type>("biases"))),
   ...);
  return values;
}

inline coded_values describe_rowwise(const raw_view& bytes, int bits) {
  const real_format format = bits == 8 ? real_format::single : real_format::half;
  const index_t each = bits == 8 ? 4 : 2;
  const index_t codes = bytes.shape[1] - 2 * each;
  if (codes < 0) {
    raise(error("bytes has rows of " + std::to_string(bytes.shape[1]) + " bytes, but the scale and bias alone take " +
                    std::to_string(2 * each),
                "bytes", none, bytes.shape[1], 2 * each));
  }
  if (bytes.strides[1] != 1) {
    raise(
        error("bytes has a stride of " + std::to_string(bytes.strides[1]) + " within a row, but a prepacked row has 1",
              "bytes", none, bytes.strides[1], 1));
  }
  const auto part = [&](index_t first, index_t element, index_t count) {
    return raw_view{bytes.address + first, element, 2, {bytes.shape[0], count}, {bytes.strides[0], element}};
  };
  return {part(0, 1, codes), part(codes, each, 1), part(codes + each, each, 1), format, format};
}

}  // namespace jagged::detail
