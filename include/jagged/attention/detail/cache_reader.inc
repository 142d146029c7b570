// Goes through the keys or the values of a sequence for a few queries, a block at a time and head after head. It is
// compiled once for each instruction set.

/// Rows are read in place if they are whole vectors, with one scale at most. Others are first widened into `spare`.
class cache_reader {
  static constexpr index_t block = tuning::decoded_keys;

 public:
  cache_reader(const cached_rows& side, index_t b, float* spare)
      : side_(side),
        b_(b),
        head_stride_(side.head_stride(b)),
        in_place_(side.adjacent(b) && side.size % float_lanes == 0 &&
                  (!side.factors || side.factors->scales.size == 1)),
        kernels_(in_place_ ? side.kernels : kernels_of<float>()),
        spare_(spare),
        lead_(max(tuning::swept_lead_bytes / max(side.heads * side.bytes, 1), tuning::swept_values)) {}

  /// Whether several heads can be read in the order of memory.
  bool may_sweep() const { return in_place_ && magnitude(head_stride_) <= 2 * side_.bytes; }
  /// Whether the kernels see bare codes, and so need `scales` and `biases`.
  bool is_scaled() const { return in_place_ && side_.factors.has_value(); }
  bool is_biased() const { return is_scaled() && side_.factors->biases.form(b_).format != real_format::absent; }
  const float* scales() const { return factors_[0]; }
  const float* biases() const { return factors_[1]; }
  /// For this many rows at once.
  auto dots(index_t rows) const { return kernels_.dots[rows - 1]; }
  auto add(index_t rows) const { return kernels_.add[rows - 1]; }

  /// Moves to the block of tokens [key, end) of sequence b. Only a block of its own sequence may be opened.
  void move_to(index_t b, index_t key, index_t end) {
    key_ = key;
    count_ = min(block, end - key);
    if (count_ <= 0) return;
    list(side_, b, rows_);
    if (!side_.factors) return;
    list_factors(side_.factors->scales, b, factor_rows_[0]);
    list_factors(side_.factors->biases, b, factor_rows_[1]);
  }

  /// What prefetches this block over the `work` on the one `before`. Where that is `swept`, and so is read in the same
  /// order, it keeps just ahead: it takes the end of that block, and the start of this one.
  read_ahead ahead_of(const cache_reader& before, bool swept, index_t work) {
    const index_t count = max(count_, 0);
    const row_pieces pieces = side_.pieces(b_, 0, side_.heads);
    const bool is_alike = side_.bytes == before.side_.bytes && head_stride_ == before.head_stride_;
    if (!swept || !is_alike || lead_ >= block) return {rows_, count, pieces, read_ahead::in_time(work)};
    address_t* const rest = std::copy(before.rows_ + min(lead_, before.count_), before.rows_ + before.count_, spliced_);
    return {spliced_, std::copy_n(rows_, min(lead_, count), rest) - spliced_, pieces, work};
  }

  /// More than one head only if it `may_sweep`.
  JAGGED_DETAIL_INLINE cache_block open(index_t head, index_t heads, index_t stretch, read_ahead& ahead) {
    if (in_place_) return {rows_, head * head_stride_, heads, head_stride_, count_, side_.size, stretch, &ahead};
    side_.kernels.widen(side_, b_, head, key_, count_, spare_);
    const index_t pitch = pitch_of(side_.size);
    for (index_t j = 0; j < block; ++j) widened_[j] = address_of(spare_ + min(j, count_ - 1) * pitch);
    return {widened_, 0, 1, 0, count_, pitch, stretch, &ahead};
  }

  /// Sets `scales` and `biases`.
  JAGGED_DETAIL_NOINLINE void load_factors(index_t head) {
    for (int i = 0; i < 2; ++i) {
      const head_rows& part = i == 0 ? side_.factors->scales : side_.factors->biases;
      const real_format format = part.form(b_).format;
      const index_t offset = head * part.head_stride(b_);
      if (format == real_format::single) gather<float>(factor_rows_[i], offset, factors_[i]);
      if (format == real_format::half) gather<fp16>(factor_rows_[i], offset, factors_[i]);
      if (format == real_format::brain) gather<bf16>(factor_rows_[i], offset, factors_[i]);
    }
  }

 private:
  void list(const head_rows& part, index_t b, address_t* rows) const {
    part.list(b, key_, count_, rows);
    std::fill(rows + count_, rows + block, rows[count_ - 1]);
  }

  void list_factors(const head_rows& part, index_t b, address_t* rows) const {
    const row_form form = part.form(b);
    if (form.format == real_format::absent) return;
    list(part, b, rows);
    read_ahead all(rows, count_, {0, form.size * form.element(), part.heads, part.head_stride(b)}, 1);
    all.advance(all.step_for(1));
  }

  template <class T>
  JAGGED_DETAIL_INLINE static void gather(const address_t* rows, index_t offset, float* to) {
    stored_as<T> stored[block];
    for (index_t j = 0; j < block; j += 4) {
      stored[j] = load<stored_as<T>>(rows[j] + offset);
      stored[j + 1] = load<stored_as<T>>(rows[j + 1] + offset);
      stored[j + 2] = load<stored_as<T>>(rows[j + 2] + offset);
      stored[j + 3] = load<stored_as<T>>(rows[j + 3] + offset);
    }
    for (index_t j = 0; j < block; j += float_lanes)
      store_floats(to + j, load_elements<T, float, float_lanes>(address_of(stored + j)));
  }

  alignas(cache_line) float factors_[2][block];
  const cached_rows& side_;
  index_t b_;
  byte_stride head_stride_;
  bool in_place_;
  const element_kernels& kernels_;
  float* spare_;
  index_t lead_;  // in tokens
  index_t key_ = 0;
  index_t count_ = 0;
  address_t rows_[block];
  address_t spliced_[block];
  address_t widened_[block];
  address_t factor_rows_[2][block];
};
