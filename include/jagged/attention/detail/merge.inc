// The kernel of `merge_attention`, compiled once for each instruction set.

/// Rows [first, first + count), where a row is one head of one query. Each is read before it is written.
inline void merge_rows(const attended& a, const attended& b, const attended& out, index_t first, index_t count,
                       float* memory) {
  constexpr index_t most = tuning::merged_rows;
  const index_t heads = out.logs.shape[1];
  const index_t pitch = pitch_of(out.form().size);
  address_t rows[3][most];
  float shares[2][most];
  for (index_t r = 0, t = first / heads, head = first % heads; r < count; ++r) {
    rows[0][r] = a.row(t, head);
    rows[1][r] = b.row(t, head);
    rows[2][r] = out.row(t, head);
    const auto x = load<float>(a.log(t, head));
    const auto y = load<float>(b.log(t, head));
    const bool both_empty = x <= hidden_score && y <= hidden_score;
    const float lesser = both_empty ? 0 : std::exp(-std::abs(x - y));
    const float share = both_empty ? 0 : 1 / (1 + lesser);
    shares[0][r] = x < y ? lesser * share : share;
    shares[1][r] = x < y ? share : lesser * share;
    store(out.log(t, head), std::max(x, y) + std::log1p(lesser));
    if (++head == heads) head = 0, ++t;
  }
  float* const others = memory + most * pitch;
  widen_rows(a.form(), rows[0], 0, count, tuning::prefetch_bytes, memory);
  widen_rows(b.form(), rows[1], 0, count, tuning::prefetch_bytes, others);
  for (index_t r = 0; r < count; ++r) {
    for (index_t i = r * pitch; i < (r + 1) * pitch; i += float_lanes) {
      const floats own = shares[0][r] == 0 ? floats{} : load_floats(memory + i) * shares[0][r];
      store_floats(memory + i, shares[1][r] == 0 ? own : mul_add(load_floats(others + i), all_of(shares[1][r]), own));
    }
  }
  narrow_rows_to(out.form(), memory, pitch, nullptr, count, rows[2], 0);
}
