// The kernels for each type of keys and values, compiled once for each instruction set. A few queries read them in
// place, with lanes along a row, and a tile has them widened.

/// Reads elements of `T`.
template <class T>
struct cache_elements {
  static constexpr index_t bits = 8 * size_of<T>;

  JAGGED_DETAIL_INLINE static floats load(address_t at) { return load_elements<T, float, float_lanes>(at); }

  /// A short sequence prefetches its next head, which is a later unit of work.
  static void widen(const cached_rows& side, index_t b, index_t head, index_t key, index_t count, float* to) {
    address_t rows[tuning::tile_keys];
    side.list(b, key, count, rows);
    const byte_stride apart = side.head_stride(b);
    const bool is_short = side.length(b) <= tuning::short_keys;
    stored_rows<T>::widen(side.form(b), rows, head * apart, count, is_short ? apart : 0, to);
  }
};

/// In place, codes are read bare, and a row's scale and bias go with its score or weight.
template <code_format Format>
struct cache_elements<codes_of<Format>> {
  static constexpr int N = float_lanes;
  static constexpr index_t bits = 8 / codes_in_byte(Format);
  using lanes = code_lanes<Format, N>;

  JAGGED_DETAIL_INLINE static floats load(address_t at) {
    if constexpr (Format == code_format::uint4) {
      return lanes::in_order(lanes::load(at, 0, lanes::prepare(all_of(1), floats{}), floats{}));
    } else {
      return load_elements<std::conditional_t<Format == code_format::int8, std::int8_t, std::uint8_t>, float, N>(at);
    }
  }

  static void widen(const cached_rows& side, index_t b, index_t head, index_t key, index_t count, float* to) {
    const head_rows* const parts[] = {&side, &side.factors->scales, &side.factors->biases};
    address_t rows[3][tuning::tile_keys];
    for (int part = 0; part < 3; ++part) {
      parts[part]->list(b, key, count, rows[part]);
      for (index_t r = 0, offset = head * parts[part]->head_stride(b); r < count; ++r) rows[part][r] += offset;
    }
    const row_form scales = parts[1]->form(b);
    const row_form biases = parts[2]->form(b);
    const byte_stride stride = side.form(b).stride;
    const index_t size = side.size;
    const index_t pitch = pitch_of(size);
    const index_t columns = size / max(scales.size, 1);
    const index_t in_vectors = side.adjacent(b) ? columns & -N : 0;
    for (index_t r = 0; r < count; ++r, to += pitch) {
      for (index_t block = 0, first = 0; first < size; ++block, first += columns) {
        const floats scale = splat_real<N>(scales.format, rows[1][r] + block * scales.stride);
        const floats bias = splat_real<N>(biases.format, rows[2][r] + block * biases.stride);
        const floats prepared = lanes::prepare(scale, bias);
        for (index_t i = first; i < first + in_vectors; i += N)
          store_floats(to + i, lanes::in_order(lanes::load(rows[0][r], i, prepared, bias)));
        for (index_t i = first + in_vectors; i < first + columns; ++i) {
          const int code = load_code<Format>(rows[0][r] + i * bits / 8 * stride, i % codes_in_byte(Format));
          to[i] = mul_add(all_of(static_cast<float>(code)), scale, bias)[0];
        }
      }
      for (index_t i = size; i < pitch; ++i) to[i] = 0;
    }
  }
};

/// Pairs of lanes from two vectors, within each 16 bytes, which every set has one instruction for.
template <bool Second>
struct zip_pairs {
  static constexpr int lane(int i) { return i / 4 * 4 + i % 4 / 2 + (Second ? 2 : 0) + i % 2 * float_lanes; }
};

/// Adds the lanes of neighbouring vectors in rounds, each of which halves the vectors. After those from `Block` = 1 to
/// `End` = all the lanes, lane j of `v[0]` is the sum of the lanes of `v[j]`.
template <int Block, int End, int... I>
JAGGED_DETAIL_INLINE void sum_each([[maybe_unused]] floats* v, std::integer_sequence<int, I...> /*pairs*/) {
  if constexpr (Block < End) {
    using first = std::conditional_t<Block == 1, zip_pairs<false>, exchange<Block, false>>;
    using second = std::conditional_t<Block == 1, zip_pairs<true>, exchange<Block, true>>;
    ((v[I] = shuffle<first>(v[2 * I], v[2 * I + 1], all_lanes<float>{}) +
             shuffle<second>(v[2 * I], v[2 * I + 1], all_lanes<float>{})),
     ...);
    sum_each<2 * Block, End>(v, std::make_integer_sequence<int, sizeof...(I) / 2>{});
  }
}

/// The kernels for `Rows` queries, which share each load. Their scores are `decoded_keys` apart. A row's bits do not
/// depend on `Rows`. Each tells `ahead` of its multiply-adds.
template <class T, int Rows>
class cache_kernels {
  using elements = cache_elements<T>;
  static constexpr int N = float_lanes;
  static constexpr int keys = vector_registers > 16 || Rows <= 2 ? 4 : 2;  // at a time
  static constexpr index_t block = tuning::decoded_keys;
  static constexpr index_t vector_size = N * elements::bits / 8;

 public:
  static void dots(const cache_block& given, const float* queries, index_t pitch, float* scores) {
    const cache_block from = given;
    const index_t step = from.ahead->step_for(from.size * keys * Rows);
    for (index_t j = 0; j < from.count; j += N) {
      floats parts[tuning::swept_rows][N / keys];
      for (int part = 0; part < N / keys; ++part) {
        for (index_t r = 0, at = from.offset; r < from.heads * Rows; r += Rows, at += from.head_stride) {
          from.ahead->advance(step);
          dots_of(from.rows + j + index_t{part} * keys, at, from.size, queries + r * pitch, pitch, parts + r, part,
                  std::make_integer_sequence<int, Rows * keys>{});
        }
      }
      for (index_t r = 0; r < from.heads * Rows; ++r) {
        sum_each<keys, N>(parts[r], std::make_integer_sequence<int, N / keys / 2>{});
        store_floats(scores + r * block + j, parts[r][0]);
      }
    }
  }

  /// Adds the weighted rows to each query's sums.
  static void add(const cache_block& given, const float* weights, float* sums, index_t pitch) {
    constexpr int vectors = Rows <= 2 ? std::min(4 * vectors_in_registers / Rows, 8) : vectors_in_registers;
    const cache_block from = given;
    const index_t step = from.ahead->step_for(tuning::swept_values * N * Rows);
    for (index_t j = 0; j < from.count; j += from.stretch) {
      const index_t count = min(from.stretch, from.count - j);
      for (index_t r = 0, at = from.offset; r < from.heads * Rows; r += Rows, at += from.head_stride)
        add_from<vectors>({from.rows + j, count, weights + r * block + j, pitch, from.ahead, step}, at, from.size,
                          sums + r * pitch);
    }
  }

 private:
  template <int... I>
  JAGGED_DETAIL_INLINE static void dots_of(const address_t* rows, index_t offset, index_t size, const float* queries,
                                           index_t pitch, floats (*parts)[N / keys], int part,
                                           std::integer_sequence<int, I...> /*pairs*/) {
    floats sums[] = {(static_cast<void>(I), floats{})...};
    const float* const end = queries + size;
    for (index_t at = offset; queries != end; queries += N, at += vector_size)
      ((sums[I] = mul_add(elements::load(rows[I % keys] + at), load_floats(queries + I / keys * pitch), sums[I])), ...);
    sum_each<1, keys>(sums, std::make_integer_sequence<int, Rows * keys / 2>{});
    ((I < Rows ? void(parts[I % Rows][part] = sums[I]) : void()), ...);
  }

  struct weighted_rows {
    const address_t* rows;
    index_t count;
    const float* weights;
    index_t pitch;  // of the sums
    read_ahead* ahead;
    index_t step;  // for each vector of `swept_values` rows
  };

  /// The `columns` that lie `at` bytes into each row.
  template <int Vectors>
  JAGGED_DETAIL_INLINE static void add_from(const weighted_rows& from, index_t at, index_t columns, float* sums) {
    for (; columns >= Vectors * N; columns -= Vectors * N, at += Vectors * vector_size, sums += Vectors * N)
      add_to<Vectors>(from, at, sums, std::make_integer_sequence<int, Rows * Vectors>{});
    if constexpr (Vectors > 1) {
      if (columns > 0) add_from<Vectors / 2>(from, at, columns, sums);
    }
  }

  template <int Vectors, int... I>
  JAGGED_DETAIL_INLINE static void add_to(const weighted_rows& from, index_t at, float* sums,
                                          std::integer_sequence<int, I...> /*sums*/) {
    floats held[] = {(static_cast<void>(I), floats{})...};
    index_t j = 0;
    do {
      from.ahead->advance(from.step * Vectors);
      const index_t end = min(j + tuning::swept_values, from.count);
      do {
        const address_t row = from.rows[j] + at;
        ((held[I] = mul_add(elements::load(row + I % Vectors * vector_size),
                            all_of(from.weights[I / Vectors * block + j]), held[I])),
         ...);
      } while (++j < end);
    } while (j < from.count);
    ((sums += I > 0 && I % Vectors == 0 ? from.pitch : 0,
      store_floats(sums + I % Vectors * N, load_floats(sums + I % Vectors * N) + held[I])),
     ...);
  }
};

/// The most rows that go through the kernels together.
inline constexpr int rows_together = float_lanes >= 8 ? element_kernels::most_rows : 2;

template <class T>
const element_kernels& kernels_of() {
  using one = cache_kernels<T, 1>;
  using two = cache_kernels<T, 2>;
  using three = cache_kernels<T, std::min(3, rows_together)>;
  using four = cache_kernels<T, rows_together>;
  static constexpr element_kernels kernels{cache_elements<T>::widen,
                                           {one::dots, two::dots, three::dots, four::dots},
                                           {one::add, two::add, three::add, four::add}};
  return kernels;
}
