// Tiles of floats, compiled once for each instruction set: rows are widened into them, multiplied, and narrowed back.

inline constexpr int float_lanes = lane_count<float>;

JAGGED_DETAIL_INLINE floats load_floats(const float* from) { return load_vector<floats>(address_of(from)); }
JAGGED_DETAIL_INLINE void store_floats(float* to, floats v) { store_vector(address_of(to), v); }
JAGGED_DETAIL_INLINE floats all_of(float x) { return splat<float, float_lanes>(x); }

inline bool all_finite(const float* values, index_t count) {
  words carries{};  // an exponent of all ones carries into the sign
  for (index_t i = 0; i < count; i += float_lanes)
    carries |= bits_as<words>((load_vector<vector<std::uint32_t>>(address_of(values + i)) & 0x7F800000) + 0x800000);
  return word_bits(carries < 0) == 0;
}

template <class T>
struct stored_rows {
  static void widen(const row_form& form, const index_t* rows, index_t offset, index_t count, index_t ahead,
                    float* to) {
    constexpr int N = float_lanes;
    const index_t size = form.size;
    const index_t pitch = pitch_of(size);
    const bool adjacent = form.adjacent();
    for (index_t r = 0; r < count; ++r, to += pitch) {
      const index_t from = rows[r] + offset;
      index_t i = 0;
      for (; adjacent && i + N <= size; i += N) {
        prefetch(from + i * size_of<T> + ahead);
        store_floats(to + i, load_elements<T, float, N>(from + i * size_of<T>));
      }
      if (i == pitch) continue;
      for (index_t k = i; k < pitch; k += N) store_floats(to + k, floats{});
      if (adjacent && i < size) {
        const floats rest = load_elements<T, float, N>(from + i * size_of<T>, size - i, no_slack);
        store_floats(to + i, first_lanes<float>{size - i}(rest, floats{}));
      }
      for (; !adjacent && i < size; ++i) to[i] = load_elements<T, float, 1>(from + i * form.stride);
    }
  }

  static void narrow(const row_form& form, const float* from, index_t pitch, const float* factors, index_t count,
                     const index_t* rows, index_t offset) {
    constexpr int N = float_lanes;
    const index_t size = form.size;
    const bool adjacent = form.adjacent();
    for (index_t r = 0; r < count; ++r, from += pitch) {
      const index_t to = rows[r] + offset;
      const float factor = factors != nullptr ? factors[r] : 1;
      index_t i = 0;
      for (; adjacent && i + N <= size; i += N)
        store_elements<T, float, N>(to + i * size_of<T>, load_floats(from + i) * factor);
      if (adjacent && i < size)
        store_elements<T, float, N>(to + i * size_of<T>, load_floats(from + i) * factor, size - i, no_slack);
      for (; !adjacent && i < size; ++i) store_elements<T, float, 1>(to + i * form.stride, from[i] * factor);
    }
  }
};

/// The rows at `rows[r] + offset` become floats, with zeros up to their pitch. Memory `ahead` of them is prefetched.
inline void widen_rows(const row_form& form, const index_t* rows, index_t offset, index_t count, index_t ahead,
                       float* to) {
  (form.format == real_format::single ? stored_rows<float>::widen
   : form.format == real_format::half ? stored_rows<fp16>::widen
                                      : stored_rows<bf16>::widen)(form, rows, offset, count, ahead, to);
}

/// The inverse, with each row times its factor if there are any.
inline void narrow_rows_to(const row_form& form, const float* from, index_t pitch, const float* factors, index_t count,
                           const index_t* rows, index_t offset) {
  (form.format == real_format::single ? stored_rows<float>::narrow
   : form.format == real_format::half ? stored_rows<fp16>::narrow
                                      : stored_rows<bf16>::narrow)(form, from, pitch, factors, count, rows, offset);
}

template <int... I>
JAGGED_DETAIL_INLINE void transpose_square(const float* from, index_t pitch, float scale, float* to,
                                           std::integer_sequence<int, I...> rows) {
  words v[] = {bits_as<words>(load_floats(from + I * pitch) * scale)...};
  transpose_rows<1, 1>(v, rows);
  (store_floats(to + I * tuning::tile_rows, bits_as<floats>(v[I])), ...);
}

/// As `widen_rows`, scaled and transposed to `[pitch, tile_rows]`, by way of a vector's worth of rows in `spare`.
inline void widen_to_columns(const row_form& form, const index_t* rows, index_t offset, index_t count, index_t ahead,
                             float scale, float* spare, float* to) {
  const index_t pitch = pitch_of(form.size);
  for (index_t r = 0; r < count; r += float_lanes) {
    const index_t here = min(count - r, float_lanes);
    widen_rows(form, rows + r, offset, here, ahead, spare);
    for (index_t i = here * pitch; i < float_lanes * pitch; i += float_lanes) store_floats(spare + i, floats{});
    for (index_t i = 0; i < form.size; i += float_lanes)
      transpose_square(spare + i, pitch, scale, to + i * tuning::tile_rows + r, all_lanes<float>{});
  }
}

/// The sums that the registers hold: this many rows of this many vectors.
inline constexpr int rows_in_registers = 6;
inline constexpr int vectors_in_registers = masks_bytes ? 4 : 2;

JAGGED_DETAIL_NOINLINE inline void advance_all(read_ahead* ahead, int count, index_t work) {
  for (int i = 0; i < count; ++i) ahead[i].advance(ahead[i].step_for(work));
}

template <int Vectors, int... I>
JAGGED_DETAIL_INLINE void multiply_held(const tile_product& p, index_t row, index_t column,
                                        std::integer_sequence<int, I...> /*sums*/) {
  constexpr index_t N = float_lanes;
  const index_t a_row = p.a_row;
  const index_t a_step = p.a_step;
  const index_t b_pitch = p.b_pitch;
  const float* const a = p.a + row * a_row;
  const float* b = p.b + column;
  if (p.aheads > 0) advance_all(p.ahead, p.aheads, index_t{sizeof...(I)} * N);
  floats sums[] = {(static_cast<void>(I), floats{})...};
  for (index_t k = 0, end = p.depth * a_step; k != end; k += a_step, b += b_pitch)
    ((sums[I] = mul_add(all_of((a + I / Vectors * a_row)[k]), load_floats(b + I % Vectors * N), sums[I])), ...);
  const index_t c_pitch = p.c_pitch;
  float* c = p.c + row * c_pitch + column;
  if (const float* const factors = p.factors; factors != nullptr) {
    ((c += I > 0 && I % Vectors == 0 ? c_pitch : 0,
      store_floats(c + I % Vectors * N,
                   mul_add(all_of(factors[row + I / Vectors]), load_floats(c + I % Vectors * N), sums[I]))),
     ...);
  } else {
    ((c += I > 0 && I % Vectors == 0 ? c_pitch : 0, store_floats(c + I % Vectors * N, sums[I])), ...);
  }
}

/// All the rows of `Vectors` vectors of columns.
template <int Vectors>
JAGGED_DETAIL_NOINLINE void multiply_columns(const tile_product& p, index_t column) {
  index_t row = 0;
  // Two passes of four rows are faster than one of six and one of two.
  for (; row + rows_in_registers <= p.rows && p.rows - row != 8; row += rows_in_registers)
    multiply_held<Vectors>(p, row, column, std::make_integer_sequence<int, rows_in_registers * Vectors>{});
  for (; row + 4 <= p.rows; row += 4)
    multiply_held<Vectors>(p, row, column, std::make_integer_sequence<int, 4 * Vectors>{});
  for (; row + 2 <= p.rows; row += 2)
    multiply_held<Vectors>(p, row, column, std::make_integer_sequence<int, 2 * Vectors>{});
  if (row < p.rows) multiply_held<Vectors>(p, row, column, std::make_integer_sequence<int, Vectors>{});
}

template <int Vectors = vectors_in_registers>
void multiply(const tile_product& p, index_t column = 0) {
  for (; p.columns - column > (Vectors - 1) * float_lanes; column += Vectors * float_lanes)
    multiply_columns<Vectors>(p, column);
  if constexpr (Vectors > 1) multiply<Vectors - 1>(p, column);
}
