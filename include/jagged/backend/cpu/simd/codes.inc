// The load of quantised elements, compiled once for each instruction set. Bags and attention share it.

/// N copies of a scale or bias at any alignment.
template <int N>
JAGGED_DETAIL_INLINE pack<float, N> splat_real(real_format format, address_t address) {
  if (format == real_format::single) return splat<float, N>(load<float>(address));
  if (format == real_format::absent) return splat<float, N>(0);
  const auto bits = splat<std::uint16_t, N>(load<std::uint16_t>(address));
  return format == real_format::half ? from_stored<fp16, float, N>(bits) : from_stored<bf16, float, N>(bits);
}

/// Widens codes, N at a time. The 16 values that 4 bits can stand for fit a vector of 16 lanes, so there a permutation
/// looks them up. Its lanes then hold the codes 0 8 1 9 ..., until `in_order` mends that.
template <code_format Format, int N>
class code_lanes {
  using value = pack<float, N>;
  using numbers = pack<std::int32_t, N>;
  static constexpr bool looks_up = Format == code_format::uint4 && N == 16;

 public:
  /// What `load` takes in place of a block's scale.
  JAGGED_DETAIL_INLINE static value prepare(value scale, [[maybe_unused]] value bias) {
    if constexpr (looks_up) return mul_add(convert<float, std::int32_t, N>(lane_numbers()), scale, bias);
    return scale;
  }

  /// The elements [i, i + N) of the block at `codes`. For 4 bits in vectors, i is even.
  JAGGED_DETAIL_INLINE static value load(address_t codes, index_t i, value prepared, [[maybe_unused]] value bias) {
    if constexpr (looks_up) {
      const auto halves = bits_as<numbers>(splat<index_t, N / 2>(detail::load<index_t>(codes + (i >> 1))));
      return bits_as<value>(permute(bits_as<numbers>(prepared), halves >> (lane_numbers() >> 1) * 4));
    } else {
      return mul_add(widened(codes, i, std::make_integer_sequence<int, N>{}), prepared, bias);
    }
  }

  /// For such elements, or their folds lane by lane.
  JAGGED_DETAIL_INLINE static value in_order(value v) {
    if constexpr (looks_up)
      return bits_as<value>(permute(bits_as<numbers>(v), (lane_numbers() & 7) * 2 + (lane_numbers() >> 3)));
    return v;
  }

 private:
  template <int... Lane>
  JAGGED_DETAIL_INLINE static value widened(address_t codes, index_t i, std::integer_sequence<int, Lane...>) {
    if constexpr (N == 1) {
      return static_cast<float>(load_code<Format>(codes, i));
    } else if constexpr (Format != code_format::uint4) {
      return load_elements<std::conditional_t<Format == code_format::int8, std::int8_t, std::uint8_t>, float, N>(codes +
                                                                                                                 i);
    } else if constexpr (N == 4) {  // not every set can shift each lane by its own count
      const numbers all = splat<std::int32_t, N>(detail::load<std::uint16_t>(codes + (i >> 1)));
      return convert<float, std::int32_t, N>(all & numbers{15 << 4 * Lane...}) * value{1.0F / (1 << 4 * Lane)...};
    } else {
      const numbers all = splat<std::int32_t, N>(detail::load<std::int32_t>(codes + (i >> 1)));
      return convert<float, std::int32_t, N>(all >> numbers{4 * Lane...} & 15);
    }
  }
};
