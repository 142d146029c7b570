// Reads the keys and values of a sequence in place for a few queries, compiled once for each instruction set. Lanes go
// along a row.

/// One head of a block of rows, and as many heads of later rows to prefetch meanwhile.
struct cache_block {
  const index_t* rows;
  index_t offset;
  const index_t* later;
  index_t size;  // a whole number of vectors
};

/// Lane j of `v[0]` becomes the sum of the lanes of `v[j]`.
template <int Block, int... I>
JAGGED_DETAIL_INLINE void sum_each(floats* v, std::integer_sequence<int, I...> /*pairs*/) {
  ((v[I] = shuffle<exchange<Block, false>>(v[2 * I], v[2 * I + 1], all_lanes<float>{}) +
           shuffle<exchange<Block, true>>(v[2 * I], v[2 * I + 1], all_lanes<float>{})),
   ...);
  if constexpr (2 * Block < float_lanes) sum_each<2 * Block>(v, std::make_integer_sequence<int, sizeof...(I) / 2>{});
}

/// The kernels for `Rows` queries, which share each load. Their scores are `decoded_keys` apart.
template <class T, int Rows>
class cache_kernels {
  static constexpr int N = float_lanes;
  static constexpr index_t block = tuning::decoded_keys;
  static constexpr index_t vector_size = N * size_of<T>;

 public:
  static void dots(const cache_block& given, const float* queries, index_t pitch, float* scores) {
    constexpr int keys = N / Rows;
    const cache_block from = given;
    for (index_t j = 0; j < block; j += keys) {
      const floats all = dots_of<keys>(from, j, queries, pitch, all_lanes<float>{});
      for (index_t r = 0; r < Rows; ++r)
        std::memcpy(scores + r * block + j, pointer_to(address_of(&all) + r * keys * 4), keys * sizeof(float));
    }
  }

  /// Adds the weighted rows [begin, end) to each query's sums.
  static void add(const cache_block& given, index_t begin, index_t end, const float* weights, float* sums,
                  index_t pitch) {
    add_from<std::min(4 * vectors_in_registers / Rows, 8)>(cache_block(given), begin, end, weights, sums, pitch, 0);
  }

 private:
  template <int Keys, int... I>
  JAGGED_DETAIL_INLINE static floats dots_of(const cache_block& from, index_t j, const float* queries, index_t pitch,
                                             std::integer_sequence<int, I...> /*pairs*/) {
    floats sums[] = {(static_cast<void>(I), floats{})...};
    for (index_t i = 0, at = 0; i < from.size; i += N, at += vector_size) {
      if ((at & (cache_line - 1)) == 0) ((I < Keys ? prefetch(from.later[j + I % Keys] + at) : void()), ...);
      ((sums[I] = mul_add(load_elements<T, float, N>(from.rows[j + I % Keys] + from.offset + at),
                          load_floats(queries + I / Keys * pitch + i), sums[I])),
       ...);
    }
    sum_each<1>(sums, std::make_integer_sequence<int, N / 2>{});
    return sums[0];
  }

  template <int Vectors>
  JAGGED_DETAIL_INLINE static void add_from(const cache_block& from, index_t begin, index_t end, const float* weights,
                                            float* sums, index_t pitch, index_t i) {
    for (; i + Vectors * N <= from.size; i += Vectors * N)
      add_to<Vectors>(from, begin, end, weights, sums + i, pitch, i, std::make_integer_sequence<int, Rows * Vectors>{});
    if constexpr (Vectors > 1) add_from<Vectors / 2>(from, begin, end, weights, sums, pitch, i);
  }

  template <int Vectors, int... I>
  JAGGED_DETAIL_INLINE static void add_to(const cache_block& from, index_t begin, index_t end, const float* weights,
                                          float* sums, index_t pitch, index_t i,
                                          std::integer_sequence<int, I...> /*sums*/) {
    floats held[] = {(static_cast<void>(I), floats{})...};
    for (index_t j = begin, at = i * size_of<T>; j < end; ++j) {
      const index_t row = from.rows[j] + from.offset + at;
      const index_t later = from.later[j] + at;
      ((I < Vectors && I * vector_size % cache_line == 0 ? prefetch(later + I * vector_size) : void()), ...);
      ((held[I] = mul_add(load_elements<T, float, N>(row + I % Vectors * vector_size),
                          all_of(weights[I / Vectors * block + j]), held[I])),
       ...);
    }
    (store_floats(sums + I / Vectors * pitch + I % Vectors * N,
                  load_floats(sums + I / Vectors * pitch + I % Vectors * N) + held[I]),
     ...);
  }
};

/// Goes through tokens [begin, end) of the keys or the values of a sequence, a block at a time and head after head.
/// Rows that are not whole vectors are first widened.
class cache_reader {
  static constexpr index_t block = tuning::decoded_keys;

 public:
  struct kernels {
    decltype(&cache_kernels<float, 1>::dots) dots;
    decltype(&cache_kernels<float, 1>::add) add;
  };

  cache_reader(const head_rows& side, index_t b, index_t begin, index_t end, float* spare)
      : side_(side),
        b_(b),
        form_(side.form(b)),
        head_stride_(side.head_stride(b)),
        in_place_(form_.adjacent() && form_.size % float_lanes == 0),
        spare_(spare) {
    const real_format read = in_place_ ? form_.format : real_format::single;
    read == real_format::single ? choose<float>() : read == real_format::half ? choose<fp16>() : choose<bf16>();
    for (index_t j = 0; j < block; ++j) widened_[j] = address_of(spare + j * pitch_of(form_.size));
    if (begin < end) list_next(begin, end);
  }

  /// For 1, 2 or 4 queries.
  const kernels& kernels_for(index_t rows) const { return kernels_[rows / 2]; }

  void advance(index_t key, index_t end) {
    std::copy_n(next_, block, rows_);
    if (key + block < end) list_next(key + block, end);
  }

  /// The next block is prefetched in the order of memory, a like part with each head.
  JAGGED_DETAIL_INLINE cache_block open(index_t head) {
    const index_t heads = side_.heads;
    const index_t apart = head_stride_;
    if (magnitude(apart) <= magnitude(next_[1] - next_[0])) {
      for (index_t j = 0, t = head * block / heads, h = head * block % heads; j < block; ++j) {
        later_[j] = next_[t] + h * apart;
        if (++h == heads) h = 0, ++t;
      }
    } else {
      for (index_t j = 0; j < block; ++j) later_[j] = next_[j] + head * apart;
    }
    if (in_place_) return {rows_, head * apart, later_, form_.size};
    widen_rows(form_, rows_, head * apart, block, 0, spare_);
    return {widened_, 0, later_, pitch_of(form_.size)};
  }

 private:
  template <class T>
  void choose() {
    kernels_[0] = {cache_kernels<T, 1>::dots, cache_kernels<T, 1>::add};
    kernels_[1] = {cache_kernels<T, 2>::dots, cache_kernels<T, 2>::add};
    if constexpr (float_lanes >= 8) kernels_[2] = {cache_kernels<T, 4>::dots, cache_kernels<T, 4>::add};
  }

  /// The last row stands in for those past the end, whose scores are masked.
  void list_next(index_t key, index_t end) {
    const index_t count = min(block, end - key);
    side_.list(b_, key, count, next_);
    std::fill(next_ + count, next_ + block, next_[count - 1]);
  }

  const head_rows& side_;
  index_t b_;
  row_form form_;
  index_t head_stride_;
  bool in_place_;
  float* spare_;
  kernels kernels_[3] = {};
  index_t rows_[block];
  index_t next_[block];
  index_t later_[block];
  index_t widened_[block];
};
