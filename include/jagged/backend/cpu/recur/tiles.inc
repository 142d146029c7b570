// Stages the flat rows of many sequences in one tile, so that windows over them are shifted vectors. Compiled once for
// each instruction set.

template <class W>
struct flat_rows {
  static constexpr int N = lane_count<W>;
  using value = vector<W>;

  index_t columns;
  index_t used;  // the elements of the whole rows in a vector
  value row{};   // of each lane

  JAGGED_DETAIL_INLINE explicit flat_rows(index_t given) : columns(given), used(0) {
    for (int lane = 0, r = 0; lane < N; ++lane) {
      row[lane] = static_cast<W>(r);
      if (lane + 1 == used + columns) ++r, used += columns;
    }
  }

  /// The first row in every row.
  JAGGED_DETAIL_INLINE value repeated(value v) const {
    if constexpr (permutes) {
      return row_period<W>(columns).from_row(words{})(v, v);
    } else {
      for (index_t lane = columns; lane < N; ++lane) v[lane] = v[lane - columns];
      return v;
    }
  }

  // Both may write up to a vector more.
  JAGGED_DETAIL_INLINE static void clear(address_t to, index_t size) {
    for (index_t i = 0; i < size; i += N) store_vector(to + i * size_of<W>, opaque_zero());
  }
  template <class X>
  JAGGED_DETAIL_INLINE static void widen(address_t from, address_t to, index_t size) {
    index_t i = 0;
    for (; i + N < size; i += N) store_vector(to + i * size_of<W>, load_elements<X, W, N>(from + i * size_of<X>));
    store_vector(to + i * size_of<W>,
                 load_elements<X, W, N>(from + i * size_of<X>, size - i, from + size * size_of<X>));
  }

 private:
  /// Or the compiler would call memset for a few elements.
  JAGGED_DETAIL_INLINE static value opaque_zero() {
    std::int32_t zero = 0;
    __asm__("" : "+r"(zero));
    return bits_as<value>(words{} + zero);
  }
};

/// Has `kernel` stage stretches, each with up to `halo` more tokens, until a tile is full, and then compute and write.
/// So nothing is read back while its store is still on the way.
template <class Kernel>
JAGGED_DETAIL_INLINE void for_each_tile(const group_task& task, index_t halo, Kernel& kernel) {
  const index_t* const offsets = task.job->x.offsets;
  const index_t columns = task.job->columns();
  const index_t most = tuning::tile_elements / columns - halo;
  stretch parts[tuning::tile_stretches];
  for (index_t b = task.begin, low = task.low; b < task.end;) {
    index_t count = 0, size = 0, longest = 0;
    while (b < task.end && count < tuning::tile_stretches) {
      const index_t end = min(task.high, offsets[b + 1] - offsets[b]);
      const index_t high = min(end, low + most);
      if (size + (high - low + halo) * columns > tuning::tile_elements) break;
      if (low < high) size += kernel.stage(parts[count++] = {b, low, high, size});
      longest = max(longest, high);
      low = high;
      if (high == end) ++b, low = task.low;
    }
    kernel.compute(size, longest);
    for (index_t i = 0; i < count; ++i) kernel.write(parts[i]);
  }
}
