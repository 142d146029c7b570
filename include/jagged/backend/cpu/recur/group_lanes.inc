// The vectors of a group of columns, compiled once for each instruction set.

/// Up to `Vectors` of N lanes, from column `first` of a group. Unless they are whole, vector 0 is the last, which alone
/// may be partial.
template <class W, int N, fullness Fullness = fullness::some, int Vectors = tuning::group_vectors>
struct group_lanes {
  static constexpr bool whole = Fullness == fullness::whole;
  using value = pack<W, N>;
  using numbers = std::make_integer_sequence<int, Vectors>;
  static constexpr index_t most_columns = index_t{Vectors} * N;

  index_t first;
  index_t last;   // the first column of the last vector,
  index_t count;  // and its lanes

  JAGGED_DETAIL_INLINE explicit group_lanes(index_t columns, index_t from = 0)
      : first(from), last(from + ((columns - 1) & -N)), count(from + columns - last) {}

  JAGGED_DETAIL_INLINE bool has(int k) const { return Fullness != fullness::some || first + k * N <= last; }
  JAGGED_DETAIL_INLINE index_t column(int k) const {
    if (whole) return first + k * N;
    return k > 0 ? first + (k - 1) * N : Fullness == fullness::all ? first + (Vectors - 1) * N : last;
  }

  template <class T>
  JAGGED_DETAIL_INLINE value get(address_t row, int k) const {
    const address_t at = row + column(k) * size_of<T>;
    if (whole || k > 0) return load_elements<T, W, N>(at);
    return load_elements<T, W, N>(at, count, at + count * size_of<T>);
  }
  template <class T>
  JAGGED_DETAIL_INLINE void put(address_t row, int k, const value& v) const {
    const address_t at = row + column(k) * size_of<T>;
    if (whole || k > 0) return store_elements<T, W, N>(at, v);
    store_elements<T, W, N>(at, v, count, at + count * size_of<T>);
  }

  /// For a carried row, whose elements are `X` or `W`.
  template <class X>
  JAGGED_DETAIL_INLINE value get_carried(const carried_rows& state, address_t row, int k) const {
    return sizeof(X) == sizeof(W) || state.element == size_of<W> ? get<W>(row, k) : get<X>(row, k);
  }
  template <class X>
  JAGGED_DETAIL_INLINE void put_carried(const carried_rows& state, address_t row, int k, const value& v) const {
    sizeof(X) == sizeof(W) || state.element == size_of<W> ? put<W>(row, k, v) : put<X>(row, k, v);
  }
};

/// Evaluates the expression for each vector K that `lanes` has, in a template with the pack `int... K`.
#define JAGGED_DETAIL_EACH_VECTOR(lanes, ...) \
  static_cast<void>((((K == 0 || (lanes).has(K)) && ((__VA_ARGS__), true)) && ...))
