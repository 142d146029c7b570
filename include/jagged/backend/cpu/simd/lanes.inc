// Vector helpers, compiled once for each instruction set.

template <class T, int N>
struct pack_of {
  typedef T type __attribute__((vector_size(N * sizeof(T))));  // NOLINT(modernize-use-using): g++ needs a typedef here
};
template <class T>
struct pack_of<T, 1> : type_identity<T> {};

/// N lanes of `T`. One lane is a plain `T`, of any type.
template <class T, int N>
using pack = typename pack_of<T, N>::type;

template <class T>
using vector = pack<T, vector_bytes / static_cast<int>(sizeof(T))>;

template <class T>
inline constexpr int lane_count = vector_bytes / static_cast<int>(sizeof(T));

template <class T>
using all_lanes = std::make_integer_sequence<int, lane_count<T>>;

template <class Vector = words>
JAGGED_DETAIL_INLINE Vector load_vector(address_t address) {
  Vector value;
  __builtin_memcpy(&value, pointer_to(address), sizeof value);
  return value;
}

template <class Vector>
JAGGED_DETAIL_INLINE void store_vector(address_t address, Vector value) {
  __builtin_memcpy(pointer_to(address), &value, sizeof value);
}

/// nvcc rejects a cast between vector types in a template.
template <class To, class From>
JAGGED_DETAIL_INLINE To bits_as(From value) {
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

template <int Size, class From, int... Lane>
JAGGED_DETAIL_INLINE pack<std::int32_t, Size> extended(From value, std::integer_sequence<int, Lane...>) {
  return pack<std::int32_t, Size>{value[Lane]...};
}

template <class T, int... Lane>
JAGGED_DETAIL_INLINE pack<T, sizeof...(Lane)> repeated(T x, std::integer_sequence<int, Lane...>) {
  return pack<T, sizeof...(Lane)>{(static_cast<void>(Lane), x)...};
}

/// The first bytes of `value`, with zeros after them if `To` is larger.
template <class To, class From>
JAGGED_DETAIL_INLINE To resized(From value) {
  if constexpr (sizeof(To) <= sizeof(From)) {
    return bits_as<To>(value);
  } else if constexpr (sizeof(From) <= 8) {
    return bits_as<To>(pack<unsigned_like<From>, sizeof(To) / sizeof(From)>{bits_as<unsigned_like<From>>(value), 0});
  } else {
    constexpr int count = sizeof(From) / 4;
    return bits_as<To>(
        extended<sizeof(To) / 4>(bits_as<pack<std::int32_t, count>>(value), std::make_integer_sequence<int, count>{}));
  }
}

template <class T, int N>
JAGGED_DETAIL_INLINE pack<T, N> splat(const T& x) {
  if constexpr (N == 1) {
    return x;
  } else {
    return repeated<T>(x, std::make_integer_sequence<int, N>{});
  }
}

/// 0, 1, 2, ...
template <class T, int... Lane>
JAGGED_DETAIL_INLINE vector<T> lane_numbers(std::integer_sequence<int, Lane...>) {
  return vector<T>{static_cast<T>(Lane)...};
}

template <class T = std::int32_t>
JAGGED_DETAIL_INLINE vector<T> lane_numbers() {
  return lane_numbers<T>(all_lanes<T>{});
}

/// Lane i of the result is lane `Pick::lane(i)` of `a` followed by `b`.
template <class Pick, class Vector, int... Lane>
JAGGED_DETAIL_INLINE Vector shuffle(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Pick::lane(Lane)...);
#else
  using picks = decltype(a < b);
  return __builtin_shuffle(a, b, picks{Pick::lane(Lane)...});
#endif
}

/// One round of a transpose: swaps the odd blocks of `Block` lanes in one vector with the even ones in another.
template <int Block, bool Second, class T = std::int32_t>
struct exchange {
  static constexpr int lane(int i) {
    constexpr int other = lane_count<T>;
    if (Second) return (i & Block) != 0 ? other + i : i + Block;
    return (i & Block) != 0 ? other + i - Block : i;
  }
};
