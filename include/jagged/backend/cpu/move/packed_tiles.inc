// Vector kernels for a group of neighbouring ranks of a packed layout, compiled once for each instruction set. A step's
// rows are adjacent on the packed side and a sequence's on the other, so a square of them is a transpose.
//
//   Load [a0 a1] and [b0 b1], and store [a0 b0] to step 0 and [a1 b1] to step 1.

template <int Block, int RowWords, int... I>
JAGGED_DETAIL_INLINE void transpose_rows(words* v, std::integer_sequence<int, I...> rows) {
  if constexpr (Block < lane_count<std::int32_t>) {
    constexpr int partner = Block / RowWords;
    const words mixed[] = {
        shuffle<exchange<Block, (I & partner) != 0>>(v[I & ~partner], v[I | partner], all_lanes<std::int32_t>{})...};
    ((v[I] = mixed[I]), ...);
    transpose_rows<2 * Block, RowWords>(v, rows);
  }
}

/// Moves steps [t, t + side) of ranks [j, j + side), where a vector holds `side` rows. The packed side is one vector
/// for each step and the other side one for each rank; masks cut both down to the tokens that exist.
template <bool ToPacked, int Bytes, int... I>
JAGGED_DETAIL_INLINE void transpose_tile(const rank_group& group, const step_block& steps, index_t j, index_t t,
                                         std::integer_sequence<int, I...> rows) {
  constexpr int side = sizeof...(I);
  constexpr int row_words = Bytes / 4;
  const words lanes = lane_numbers() / row_words;
  const auto* const lengths = group.narrow_lengths + j;
  const address_t* const origins = group.origins + j;
  const words tokens = lanes + static_cast<std::int32_t>(t - group.narrow_from);
  const words ranks = lanes + static_cast<std::int32_t>(j);
  const index_t along = t * Bytes;
  const index_t across = j * Bytes;
  if (lengths[0] > t - group.narrow_from + side) (prefetch(origins[I] + along + 2 * cache_line), ...);
  if constexpr (ToPacked) {
    words v[] = {load_masked(origins[I] + along, lanes_below(tokens, lengths[I]))...};
    transpose_rows<row_words, row_words>(v, rows);
    (void)((steps.alive[I] > j &&
            (store_masked(steps.rows[I] + across, v[I], lanes_below(ranks, steps.alive[I])), true)) &&
           ...);
  } else {
    words v[side] = {};
    (void)((steps.alive[I] > j &&
            (v[I] = load_masked(steps.rows[I] + across, lanes_below(ranks, steps.alive[I])), true)) &&
           ...);
    transpose_rows<row_words, row_words>(v, rows);
    (store_masked(origins[I] + along, v[I], lanes_below(tokens, lengths[I])), ...);
  }
}

/// Moves steps from `t` while enough of the group is alive to fill vectors. Returns the step that it stopped at.
template <bool ToPacked, int Bytes>
index_t transpose_steps(rank_group& group, const token_rows& packed, index_t t, index_t high) {
  if constexpr (masks_bytes && Bytes > 0) {
    constexpr int side = vector_bytes / Bytes;
    high = min(high, t + INT32_MAX / 2);
    group.narrow(t, high);
    for (; t < high && group.alive_at(t) >= tuning::least_tile_sequences; t += side) {
      step_block steps;
      for (int i = 0; i < side; ++i) {
        const bool exists = t + i < min(high, packed.max_length);
        const index_t first = exists ? packed.steps()[t + i] : 0;
        const index_t size = exists ? packed.steps()[t + i + 1] - first : 0;
        steps.rows[i] = packed.base + (first + group.first_rank) * Bytes;
        steps.alive[i] = static_cast<std::int32_t>(clamp(size - group.first_rank, 0, group.alive));
      }
      for (index_t j = 0; j < group.alive; j += side) {
        transpose_tile<ToPacked, Bytes>(group, steps, j, t, std::make_integer_sequence<int, side>{});
      }
    }
  }
  return min(t, high);
}

template <class Group>
index_t transpose_group(Group& group, const token_rows& packed, bool to_packed, index_t t, index_t high) {
  if (packed.token_stride == 4)
    return to_packed ? transpose_steps<true, 4>(group, packed, t, high)
                     : transpose_steps<false, 4>(group, packed, t, high);
  return to_packed ? transpose_steps<true, 8>(group, packed, t, high)
                   : transpose_steps<false, 8>(group, packed, t, high);
}

/// Numbers that rise by `delta` with each step need no transpose. Returns the step that it stopped at.
template <class T>
index_t number_steps(rank_group& group, const token_rows& packed, byte_stride delta, index_t t, index_t high) {
  T firsts[tuning::group_ranks + 2 * lane_count<T>];
  const index_t count = group.alive;
  for (index_t j = 0; j < count; ++j) firsts[j] = static_cast<T>(group.origins[j]);
  store_vector(address_of(firsts + count), words{});
  store_vector(address_of(firsts + count + lane_count<T>), words{});
  const address_t base = packed.base + group.first_rank * size_of<T>;
  const index_t* const steps = packed.steps();
  while (t < high && group.alive_at(t) >= tuning::least_numbered_ranks) {
    const index_t bytes = group.alive * size_of<T>;
    for (const index_t end = min(high, group.lengths[group.alive - 1]); t < end; ++t) {
      write_segment(base + steps[t] * size_of<T>,
                    table_source<T, forward_source>{{address_of(firsts), 0}, static_cast<T>(t * delta)}, bytes,
                    2 * vector_bytes);
    }
  }
  return t;
}

template <class Group>
index_t number_group(Group& group, const token_rows& packed, byte_stride delta, index_t t, index_t high) {
  return packed.token_stride == 4 ? number_steps<std::uint32_t>(group, packed, delta, t, high)
                                  : number_steps<std::uint64_t>(group, packed, delta, t, high);
}

/// A band is neighbouring ranks of one length, so at each step its rows are adjacent on both packed sides.
/// This moves `count` steps of one, whose sources are `direction` apart in `from_steps`.
template <class Source>
void write_band(const move_format& f, const segment& band, index_t ranks) {
  const index_t bytes = f.bytes;
  const byte_stride from_stride = f.from_stride;
  const index_t direction = f.direction;
  const segment r = band;
  const index_t* to_steps = f.to_steps + r.to_token;
  const index_t* from_steps = f.from_steps + r.from_token;
  for (index_t i = 0; i < r.count; ++i) {
    write_segment(r.to + to_steps[i] * bytes, Source(r.from + from_steps[i * direction] * from_stride, from_stride),
                  ranks * bytes, 2 * vector_bytes);
  }
}

template <payload What>
void move_band(const move_format& f, const segment& band, index_t ranks) {
  if constexpr (What == payload::rows) {
    write_band<forward_source>(f, band, ranks);
  } else if (f.bytes == 4) {
    write_band<number_source<std::uint32_t>>(f, band, ranks);
  } else {
    write_band<number_source<std::uint64_t>>(f, band, ranks);
  }
}

/// A square of `number_reversed`. Each rank's sources are adjacent entries of `steps`, read from the last.
template <class T, int... I>
JAGGED_DETAIL_INLINE void number_square(const address_t* sources, index_t t, const address_t* rows, index_t j,
                                        vector<index_t> numbers, std::integer_sequence<int, I...> lanes) {
  constexpr int side = sizeof...(I);
  words v[] = {load_vector(sources[j + I] - (t + side - 1) * size_of<index_t>)...};
  transpose_rows<2, 2>(v, lanes);
  (store_elements<T, index_t, side>(rows[I] + j * size_of<T>, bits_as<vector<index_t>>(v[side - 1 - I]) + numbers),
   ...);
}

/// The row numbers that reverse steps [t, high) of a group, whose origins are the entries of their last steps.
template <class T>
void number_reversed(rank_group& group, const token_rows& packed, index_t first_number, index_t t, index_t high) {
  constexpr int side = lane_count<index_t>;
  const index_t* const steps = packed.steps();
  const address_t base = packed.base + group.first_rank * size_of<T>;
  for (index_t stop = 0; t < high && group.alive_at(t) > 0; t = stop) {
    const index_t alive = group.alive;
    stop = alive >= side ? min(t + side, high) : high;
    index_t j = 0;
    if (stop - t == side && group.alive_at(stop - 1) >= side) {
      address_t rows[side];
      for (int i = 0; i < side; ++i) rows[i] = base + steps[t + i] * size_of<T>;
      for (const index_t whole = group.alive; j + side <= whole; j += side)
        number_square<T>(group.origins, t, rows, j, lane_numbers<index_t>() + (first_number + j), all_lanes<index_t>{});
    }
    for (; j < alive; ++j) {
      const index_t* const last = pointer_to<const index_t>(group.origins[j]);
      const auto number = [=](index_t u) {
        store(base + (steps[u] + j) * size_of<T>, static_cast<T>(last[-u] + first_number + j));
      };
      const index_t end = min(stop, group.lengths[j]);
      for (index_t u = t + 1; u < end; u += 2) number(u - 1), number(u);
      number(end - 1);
    }
  }
}
