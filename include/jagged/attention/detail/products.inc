// The tiles of the ragged products, compiled once for each instruction set.

/// One tile of a sequence's A^T B, from this row and column. A long one needs a tile of doubles after the floats.
inline void outer_tile(const head_rows& a, const head_rows& b, index_t sequence, index_t first_row,
                       index_t first_column, const raw_view& out, real_format format, float* memory) {
  constexpr index_t side = tuning::outer_side;
  constexpr index_t block = tuning::tile_keys;
  row_form left = a.form(sequence);
  row_form right = b.form(sequence);
  left.size = min(left.size - first_row, side);
  right.size = min(right.size - first_column, side);
  const index_t pitch = pitch_of(right.size);
  float* const lefts = memory;
  float* const rights = lefts + block * side;
  float* const sums = rights + block * side;
  float ones[side];
  std::fill_n(ones, side, 1.0F);
  index_t rows[side];
  const index_t n = a.length(sequence);
  const bool is_long = n > tuning::float_run;
  const double_sums runs(sums + side * side, is_long ? left.size * pitch : 0);
  for (index_t t = 0; t == 0 || t < n; t += block) {
    const index_t depth = min(block, n - t);
    a.list(sequence, t, depth, rows);
    widen_rows(left, rows, first_row * left.stride, depth, tuning::prefetch_bytes, lefts);
    b.list(sequence, t, depth, rows);
    widen_rows(right, rows, first_column * right.stride, depth, tuning::prefetch_bytes, rights);
    multiply({sums, pitch, lefts, 1, pitch_of(left.size), rights, pitch, left.size, right.size, depth,
              t % tuning::float_run == 0 ? nullptr : ones});
    if (is_long && ends_run(t + depth, n)) runs.add(sums);
  }
  if (is_long) runs.round_to(sums);
  for (index_t r = 0; r < left.size; ++r)
    rows[r] = out.address + sequence * out.strides[0] + (first_row + r) * out.strides[1];
  narrow_rows_to({format, right.size, out.strides[2]}, sums, pitch, nullptr, left.size, rows,
                 first_column * out.strides[2]);
}

/// The same for A B^T, which is contiguous from `out`, with `inner_rows` rows by `tile_rows` columns in a tile.
inline void inner_tile(const head_rows& a, const head_rows& b, index_t sequence, index_t first_row,
                       index_t first_column, index_t out, real_format format, float* memory) {
  constexpr index_t tile = tuning::tile_rows;
  constexpr index_t block = tuning::tile_keys;
  const index_t pitch = pitch_of(a.size);
  float* const columns = memory;
  float* const lefts = columns + tile * pitch;
  float* const products = lefts + block * pitch;
  const index_t n = b.length(sequence);
  row_form result{format, min(tile, n - first_column), 0};
  result.stride = result.element();
  index_t rows[tile];
  b.list(sequence, first_column, result.size, rows);
  widen_to_columns(b.form(sequence), rows, 0, result.size, tuning::prefetch_bytes, 1, lefts, columns);
  for (index_t t = first_row, end = min(t + tuning::inner_rows, a.length(sequence)); t < end; t += block) {
    const index_t count = min(block, end - t);
    a.list(sequence, t, count, rows);
    widen_rows(a.form(sequence), rows, 0, count, tuning::prefetch_bytes, lefts);
    multiply({products, tile, lefts, pitch, 1, columns, tile, count, result.size, a.size, nullptr});
    for (index_t r = 0; r < count; ++r) rows[r] = out + ((t + r) * n + first_column) * result.stride;
    narrow_rows_to(result, products, tile, nullptr, count, rows, 0);
  }
}
