// One load and one store for each element type, compiled once for each instruction set. They convert between N
// elements of `T` in memory and N lanes of `W`. With one lane, `T` may be any type.

/// Lane by lane, as g++ 12 splits a whole-vector conversion into halves or even scalars.
template <class To, class Vector, int... Lane>
JAGGED_DETAIL_INLINE pack<To, sizeof...(Lane)> convert_lanes(Vector v, std::integer_sequence<int, Lane...>) {
  return pack<To, sizeof...(Lane)>{static_cast<To>(v[Lane])...};
}

template <class T>
struct interleave {
  static constexpr int lane(int i) { return i / 2 + i % 2 * lane_count<T>; }
};

/// The first lanes of `v`, each at the top of a word. Not every processor with 16-byte vectors can widen otherwise.
template <class T, int N>
JAGGED_DETAIL_INLINE words atop_words(const pack<T, N>& v) {
  const vector<T> doubled = shuffle<interleave<T>>(vector<T>{}, resized<vector<T>>(v), all_lanes<T>{});
  if constexpr (sizeof(T) == 1) {
    return atop_words<std::uint16_t, lane_count<std::uint16_t>>(bits_as<vector<std::uint16_t>>(doubled));
  } else {
    return bits_as<words>(doubled);
  }
}

/// As `static_cast` in each lane. Conversions that no processor has go by way of a type between the two.
template <class To, class From, int N>
JAGGED_DETAIL_INLINE pack<To, N> convert(const pack<From, N>& v) {
  if constexpr (std::is_same_v<To, From>) {
    return v;
  } else if constexpr (N == 1) {
    return number_as<To>(v);
  } else if constexpr (std::is_floating_point_v<To> && sizeof(From) < 4) {
    return convert<To, std::int32_t, N>(convert<std::int32_t, From, N>(v));
  } else if constexpr (vector_bytes == 16 && N <= 4 && sizeof(To) == 4 && sizeof(From) < 4) {
    using word = std::conditional_t<std::is_signed_v<From>, std::int32_t, std::uint32_t>;
    return resized<pack<To, N>>(bits_as<vector<word>>(atop_words<From, N>(v)) >> (32 - 8 * sizeof(From)));
  } else if constexpr (!masks_bytes && sizeof(To) == 1 && sizeof(From) > 2) {
    return convert<To, std::int16_t, N>(convert<std::int16_t, From, N>(v));
  } else {
    return convert_lanes<To>(v, std::make_integer_sequence<int, N>{});
  }
}

template <class Float16>
JAGGED_DETAIL_INLINE floats widen_float16(pack<std::uint16_t, lane_count<float>> v) {
  constexpr int lanes = lane_count<float>;
  if constexpr (std::is_same_v<Float16, bf16> && vector_bytes == 16) {
    return bits_as<floats>(atop_words<stored_as<Float16>, lanes>(v));
  } else if constexpr (std::is_same_v<Float16, bf16>) {
    return bits_as<floats>(convert<std::uint32_t, std::uint16_t, lanes>(v) << 16);
  } else if constexpr (converts_fp16) {
    return from_fp16(bits_as<pack<std::conditional_t<converts_fp16, short, Float16>, lanes>>(v));
  } else {
    const words bits = convert<std::int32_t, std::uint16_t, lanes>(v);
    const words size = bits & 0x7FFF;
    const words rebiased = (size << 13) + (112 << 23) + ((size >= 0x7C00) & (112 << 23));
    const words subnormal = bits_as<words>(convert<float, std::int32_t, lanes>(size) * 0x1p-24F);
    return bits_as<floats>((size < 0x400 ? subnormal : rebiased) |
                           bits_as<words>(bits_as<vector<std::uint32_t>>(bits ^ size) << 16));
  }
}

/// Rounds to the nearest, and ties to even.
template <class Float16>
JAGGED_DETAIL_INLINE pack<std::uint16_t, lane_count<float>> narrow_to_float16(floats v) {
  constexpr int lanes = lane_count<float>;
  if constexpr (std::is_same_v<Float16, fp16> && converts_fp16) {
    return bits_as<pack<std::uint16_t, lanes>>(to_fp16(bits_as<vector<accumulated<Float16>>>(v)));
  } else {
    const words bits = bits_as<words>(v);
    const words size = bits & INT32_MAX;
    if constexpr (std::is_same_v<Float16, bf16>) {
      const auto all = bits_as<vector<std::uint32_t>>(v);
      return convert<std::uint16_t, std::uint32_t, lanes>(
          (size > 0x7F800000 ? all | 0x400000 : all + 0x7FFF + (all >> 16 & 1)) >> 16);
    }
    const words finite = size > 0x7F800000 ? words{} + 0x7F800000 : size;
    const words normal = (finite - (112 << 23) + 0xFFF + ((finite >> 13) & 1)) >> 13;
    const words subnormal = bits_as<words>(bits_as<floats>(finite) + 0.5F) - (126 << 23);  // its last bit is 2^-24
    const words rounded = size > 0x7F800000    ? words{} + 0x7E00
                          : normal > 0x7C00    ? words{} + 0x7C00
                          : size < (113 << 23) ? subnormal
                                               : normal;
    return convert<std::uint16_t, std::int32_t, lanes>(rounded | ((bits >> 16) & 0x8000));
  }
}

template <class T, class W, int N>
JAGGED_DETAIL_INLINE pack<W, N> from_stored(const pack<stored_as<T>, N>& v) {
  if constexpr (std::is_same_v<T, bf16> && N == 1) {
    return static_cast<W>(bits_as<float>(std::uint32_t{v} << 16));
  } else if constexpr (is_float16<T>) {
    const floats wide = widen_float16<T>(resized<pack<stored_as<T>, lane_count<float>>>(v));
    return convert<W, float, N>(resized<pack<float, N>>(wide));
  } else {
    return convert<W, T, N>(v);
  }
}

template <class T, class W, int N>
JAGGED_DETAIL_INLINE pack<stored_as<T>, N> to_stored(const pack<W, N>& v) {
  if constexpr (std::is_same_v<T, bf16> && N == 1) {
    const auto bits = bits_as<std::uint32_t>(static_cast<float>(v));
    return static_cast<std::uint16_t>(
        ((bits & INT32_MAX) > 0x7F800000 ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  } else if constexpr (is_float16<T>) {
    return resized<pack<stored_as<T>, N>>(
        narrow_to_float16<T>(resized<vector<accumulated<T>>>(convert<float, W, N>(v))));
  } else {
    return convert<T, W, N>(v);
  }
}

/// g++ takes a `memcpy` of 8 bytes for an integer, and then does not widen it straight from memory.
template <class Vector>
struct __attribute__((packed, may_alias)) unaligned {
  Vector value;
};

template <class T, class W, int N>
JAGGED_DETAIL_INLINE pack<W, N> load_elements(address_t address) {
  if constexpr (N == 1) {
    return from_stored<T, W, N>(*pointer_to<const stored_as<T>>(address));
  } else if constexpr (vector_bytes > 16 && N == 8 && sizeof(T) == 1) {
    const auto stored = static_cast<const unaligned<pack<stored_as<T>, N>>*>(pointer_to<void>(address))->value;
    return from_stored<T, W, N>(stored);
  } else {
    return from_stored<T, W, N>(load_vector<pack<stored_as<T>, N>>(address));
  }
}

/// The first `count` elements, of any number near N. The other lanes are arbitrary. Memory below `limit` may be read.
template <class T, class W, int N>
JAGGED_DETAIL_INLINE pack<W, N> load_elements(address_t address, [[maybe_unused]] index_t count,
                                              [[maybe_unused]] address_t limit) {
  using stored = pack<stored_as<T>, N>;
  if constexpr (N == 1) {
    return load_elements<T, W, N>(address);
  } else if constexpr (masks_words && sizeof(T) >= 4) {
    return from_stored<T, W, N>(
        resized<stored>(load_masked(address, lanes_below(lane_numbers(), count * (size_of<T> / 4)))));
  } else {
    if (!masks_bytes && address + size_of<stored> <= limit) return load_elements<T, W, N>(address);
    if constexpr (!masks_bytes && sizeof(stored) <= 16) {
      return from_stored<T, W, N>(resized<stored>(load_up_to_16(address, min(count, N) * size_of<T>)));
    } else {
      return from_stored<T, W, N>(resized<stored>(load_bytes(address, count * size_of<T>)));
    }
  }
}

/// The lower and the upper half of some lanes, for elements that are wider than those.
template <class W, int N>
struct halves {
  pack<W, N / 2> low;
  pack<W, N / 2> high;
};

template <class T, class W, int N>
JAGGED_DETAIL_INLINE void store_elements(address_t address, const pack<W, N>& v) {
  if constexpr (N == 1) {
    *pointer_to<stored_as<T>>(address) = to_stored<T, W, N>(v);
  } else if constexpr (N * sizeof(T) > vector_bytes) {
    const auto both = bits_as<halves<W, N>>(v);
    store_elements<T, W, N / 2>(address, both.low);
    store_elements<T, W, N / 2>(address + N / 2 * size_of<T>, both.high);
  } else {
    store_vector(address, to_stored<T, W, N>(v));
  }
}

/// The first `count` <= N lanes. Memory below `limit` may get arbitrary values.
/// If `Varies`, the count is unpredictable, so a slow masked store still beats branches.
template <class T, class W, int N, bool Varies = false>
JAGGED_DETAIL_INLINE void store_elements(address_t address, const pack<W, N>& v, [[maybe_unused]] index_t count,
                                         [[maybe_unused]] address_t limit) {
  if constexpr (N == 1) {
    store_elements<T, W, N>(address, v);
  } else if constexpr (N * sizeof(T) > vector_bytes) {
    const auto both = bits_as<halves<W, N>>(v);
    store_elements<T, W, N / 2, Varies>(address, both.low, min(count, N / 2), limit);
    store_elements<T, W, N / 2, Varies>(address + N / 2 * size_of<T>, both.high, count - N / 2, limit);
  } else {
    const auto stored = to_stored<T, W, N>(v);
    if (!masks_bytes && address + N * size_of<T> <= limit) {
      store_vector(address, stored);
    } else if constexpr (sizeof(T) >= 4 && (masks_bytes || (masks_words && Varies))) {
      store_masked(address, resized<words>(stored), lanes_below(lane_numbers(), count * (size_of<T> / 4)));
    } else if constexpr (!masks_bytes && sizeof stored <= 16) {
      store_up_to_16(address, count * size_of<T>, resized<two_words>(stored));
    } else {
      store_bytes(address, count * size_of<T>, resized<words>(stored));
    }
  }
}
