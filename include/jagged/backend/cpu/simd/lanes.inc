// Vector helpers, compiled once for each instruction set.

template <class T>
struct vector_of {
  typedef T type __attribute__((vector_size(vector_bytes)));  // NOLINT(modernize-use-using): g++ needs a typedef here
};

template <class T>
using vector = typename vector_of<T>::type;

template <class T>
inline constexpr int lane_count = vector_bytes / static_cast<int>(sizeof(T));

template <class T>
using all_lanes = std::make_integer_sequence<int, lane_count<T>>;

template <class Vector = words>
JAGGED_DETAIL_INLINE Vector load_vector(index_t address) {
  Vector value;
  __builtin_memcpy(&value, pointer_to(address), sizeof value);
  return value;
}

template <class Vector>
JAGGED_DETAIL_INLINE void store_vector(index_t address, Vector value) {
  __builtin_memcpy(pointer_to(address), &value, sizeof value);
}

/// nvcc rejects a cast between vector types in a template.
template <class To, class From>
JAGGED_DETAIL_INLINE To bits_as(From value) {
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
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
