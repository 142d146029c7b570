// Writes one row to every token of a sequence, compiled once for each instruction set. A vector holds as many copies as
// fit, and each store advances by those. It may overrun a sequence: see `no_slack` in simd/memory.hpp.
//
//   The row [x y z] in 8 lanes is [x y z x y z x y], stored every 6 lanes.

/// A row's bytes, repeated through a vector as often as they fit.
class row_repeater {
 public:
  JAGGED_DETAIL_INLINE explicit row_repeater(index_t row_bytes) : bytes_(row_bytes) {
    const index_t period = bytes_ <= 2 ? 4 : bytes_ % 4 == 0 ? bytes_ : bytes_ == 6 && permutes ? 12 : 0;
    repeats_ = period != 0 && (permutes || period <= 8);
    step = repeats_ ? vector_bytes / period * period : bytes_;
    if (permutes && repeats_) {
      const auto count = static_cast<std::int32_t>(period / 4);
      order_ = lane_numbers() - ((lane_numbers() * (256 / count + 1)) >> 8) * count;
    }
  }

  /// The rows that may be read end at `limit`.
  JAGGED_DETAIL_INLINE words operator()(address_t row, address_t limit) const {
    if (bytes_ == 4) return splat<std::int32_t, lane_count<std::int32_t>>(load<std::int32_t>(row));
    if (bytes_ == 8) return bits_as<words>(splat<std::int64_t, lane_count<std::int64_t>>(load<std::int64_t>(row)));
    if (bytes_ == 2) return bits_as<words>(splat<std::int16_t, lane_count<std::int16_t>>(load<std::int16_t>(row)));
    if (bytes_ == 1) return bits_as<words>(splat<std::int8_t, lane_count<std::int8_t>>(load<std::int8_t>(row)));
    if (permutes && bytes_ == 6) {
      const std::uint64_t once = load_up_to_8(row, 6);
      return permute(resized<words>(two_words{once | once << 48, once >> 16}), order_);
    }
    const auto v = bits_as<words>(load_elements<std::int8_t, std::int8_t, vector_bytes>(row, bytes_, limit));
    return permutes && repeats_ ? permute(v, order_) : v;
  }

  index_t step;  // the bytes of whole rows in a vector

 private:
  index_t bytes_;
  bool repeats_;
  words order_{};
};

/// For a row that no permutation repeats, such as 3 bytes: the first rows that are written make a vector of them.
JAGGED_DETAIL_INLINE void repeat_by_way_of_output(address_t to, index_t size, index_t bytes, words row) {
  index_t step = 0;
  for (; step + bytes <= vector_bytes; step += bytes) store_vector(to + step, row);
  const words rows = load_vector(to);
  index_t at = step;
  for (; at + vector_bytes < size; at += step) store_vector(to + at, rows);
  for (; at < size; at += step) store_bytes(to + at, min(size - at, step), rows);
}

JAGGED_DETAIL_NOINLINE inline void repeat_rows(const repeat_task& given) {
  const repeat_task task = given;
  const index_t bytes = task.bytes;
  if (bytes > vector_bytes) {
    for (index_t place = task.begin; place < task.end; ++place) {
      const index_t b = task.order != nullptr ? task.order[place] : place;
      const address_t from = task.rows + b * task.row_stride;
      const words last = load_vector(from + bytes - vector_bytes);
      for (address_t to = task.to(b), end = to + task.tokens(b) * bytes; to < end; to += bytes) {
        for (index_t at = 0; at < bytes - vector_bytes; at += vector_bytes) {
          prefetch(to + at + tuning::prefetch_bytes);
          store_vector(to + at, load_vector(from + at));
        }
        store_vector(to + bytes - vector_bytes, last);
      }
    }
    return;
  }
  const row_repeater repeated(bytes);
  const index_t step = repeated.step;
  const index_t usual = min(task.usual_length * bytes, 4 * step);
  const index_t long_size = 2 * step <= vector_bytes ? 4 * vector_bytes : index_max;
  for (index_t place = task.begin; place < task.end; ++place) {
    const index_t b = task.order != nullptr ? task.order[place] : place;
    const auto v = bits_as<vector<std::int8_t>>(repeated(task.rows + b * task.row_stride, task.rows_limit));
    const address_t to = task.to(b);
    const index_t size = task.tokens(b) * bytes;
    const index_t end = max(size, usual);
    index_t at = 0;
    prefetch(to + tuning::prefetch_bytes);
    if (__builtin_expect(size > long_size, 0)) {
      repeat_by_way_of_output(to, size, bytes, bits_as<words>(v));
      continue;
    }
    if (__builtin_expect(to + end + vector_bytes <= task.limit, 1)) {
      do store_vector(to + at, v);
      while ((at += step) < end);
      continue;
    }
    for (; at + vector_bytes < size; at += step) store_vector(to + at, v);
    for (; at < size; at += step) store_bytes(to + at, min(size - at, step), bits_as<words>(v));
  }
}
