// Kernels for segments whose destination rows are adjacent, compiled once for each instruction set.
//
// A source yields the vectors of a segment, `at` bytes into it: `whole(at)`, and `part(at, bytes)` if it may end
// sooner, after `bytes`. `write_short(to, bytes)` writes a segment that is less than a vector.
//
//   19 floats in 8 lanes are the vectors at 0, 8 and 11: the last overlaps, and nothing past the end is touched.

struct forward_source {
  address_t from;

  JAGGED_DETAIL_INLINE forward_source(address_t first, byte_stride /*delta*/) : from(first) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return load_vector(from + at); }
  JAGGED_DETAIL_INLINE words part(int at, index_t bytes) const {
    // Some processors fetch a line even if none of it is wanted.
    return load_masked(at < bytes ? from + at : from, part_mask(false, at, bytes));
  }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const {
    if (vector_bytes > 16 && bytes >= 16) return write_both_ends<bytes16>(to, memory_source{from}, bytes);
    write_below_16(to, memory_source{from}, bytes);
  }
};

/// Rows of 1, 2, 4, 8 or 16 bytes, read from the last to the first.
struct backward_source {
  index_t row;
  address_t end;

  JAGGED_DETAIL_INLINE backward_source(address_t first, byte_stride delta) : row(-delta), end(first - delta) {}
  JAGGED_DETAIL_INLINE words mirror(words v) const {
    constexpr int last = lane_count<std::int32_t> - 1;
    if constexpr (permutes) {
      v = permute(v, lane_numbers() ^ (last ^ static_cast<std::int32_t>((row - 1) >> 2)));
    } else if (row < 16) {
      v = row == 8 ? permute(v, lane_numbers() ^ 2) : permute(v, lane_numbers() ^ last);
    }
    if (__builtin_expect(row >= 4, 1)) return v;
    auto bits = bits_as<vector<std::uint32_t>>(v);
    bits = bits << 16 | bits >> 16;
    const auto pairs = bits_as<vector<std::uint16_t>>(bits);
    return row == 2 ? bits_as<words>(bits) : bits_as<words>(pairs << 8 | pairs >> 8);
  }
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return mirror(load_vector(end - at - vector_bytes)); }
  JAGGED_DETAIL_INLINE words part(int at, index_t bytes) const {
    return mirror(load_masked(end - at - vector_bytes, part_mask(true, at, bytes)));
  }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const { mirror_few(to, end, bytes, row); }
};

/// The source addresses themselves, as unsigned integers of type `T`.
template <class T>
struct number_source {
  T first;
  T delta;

  JAGGED_DETAIL_INLINE number_source(address_t from, byte_stride by)
      : first(static_cast<T>(from)), delta(static_cast<T>(by)) {}
  JAGGED_DETAIL_INLINE T advance(index_t at) const { return static_cast<T>(to_size(at) / sizeof(T)) * delta; }
  JAGGED_DETAIL_INLINE words whole(index_t at) const {
    return bits_as<words>((lane_numbers<T>() * delta + first) + (vector<T>{} + advance(at)));
  }
  JAGGED_DETAIL_INLINE words part(int at, index_t /*bytes*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += size_of<T>) store(to + at, static_cast<T>(first + advance(at)));
  }
};

/// Entries of a table that has room for a whole vector, each plus one number.
template <class T, class Entries>
struct table_source {
  Entries entries;
  T plus;

  JAGGED_DETAIL_INLINE words shifted(words v) const { return bits_as<words>(bits_as<vector<T>>(v) + plus); }
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return shifted(entries.whole(at)); }
  JAGGED_DETAIL_INLINE words part(int at, index_t /*bytes*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const { store_bytes(to, bytes, whole(0)); }
};

struct fill_source {
  words pattern;

  JAGGED_DETAIL_INLINE explicit fill_source(bytes16 first) {
    for (int i = 0; i < lane_count<std::int32_t>; ++i) pattern[i] = static_cast<std::int32_t>(first[i % 4]);
  }
  JAGGED_DETAIL_INLINE words whole(index_t /*at*/) const { return pattern; }
  JAGGED_DETAIL_INLINE words part(int /*at*/, index_t /*bytes*/) const { return pattern; }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const {
    write_bytes(to, pattern_source{resized<bytes16>(pattern)}, bytes);
  }
};

template <class Source>
JAGGED_DETAIL_INLINE void write_part(address_t to, const Source& source, int at, index_t bytes) {
  store_masked(to + at, source.part(at, bytes), part_mask(false, at, bytes));
}

/// The `usual` of `write_segment`, for `count` segments of `all` bytes together and of at most `longest` each.
JAGGED_DETAIL_INLINE index_t usual_bytes(index_t all, index_t count, index_t longest) {
  constexpr index_t size = vector_bytes;
  if (2 * all > 3 * count * size && longest > 2 * size) return 4 * size;
  return 3 * all > 2 * count * size && longest > size ? 2 * size : size;
}

/// Lengths are unpredictable, so where masks are cheap, up to `usual` bytes take no branch. That is 1, 2 or 4 vectors.
template <class Source>
JAGGED_DETAIL_INLINE void write_segment(address_t to, const Source& source, index_t bytes, index_t usual) {
  constexpr index_t size = vector_bytes;
  if constexpr (masks_bytes) {
    if (__builtin_expect(bytes <= min(usual, 255), 1)) {
      write_part(to, source, 0, bytes);
      if (usual == size) return;
      write_part(to, source, size, bytes);
      if (usual == 2 * size) return;
      write_part(to, source, 2 * size, bytes);
      return write_part(to, source, 3 * size, bytes);
    }
  } else if (bytes < size) {
    return source.write_short(to, bytes);
  }
  index_t at = 0;
  if (bytes > tuning::aligned_vectors * size) {  // a store that splits a cache line costs two
    if constexpr (std::is_same_v<Source, forward_source>) {
      const bool crawls = ((to - source.from - 1) & 4095) < cache_line;  // as `rep movsb` does on Zen 3
      if (bytes >= tuning::library_bytes && !crawls) return copy_bytes(streaming::off, to, source.from, bytes);
    }
    store_vector(to, source.whole(0));
    at = -to & (size - 1) & -static_cast<index_t>((to & 15) == 0);
  }
  for (; at + 2 * size < bytes; at += 2 * size) {
    store_vector(to + at, source.whole(at));
    store_vector(to + at + size, source.whole(at + size));
  }
  at = min(at, bytes - size);
  store_vector(to + at, source.whole(at));
  store_vector(to + bytes - size, source.whole(bytes - size));
}

template <class Source>
void write_segments(const move_format& shared, const segment* segments, index_t count) {
  const move_format f = shared;
  for (const segment* s = segments; s != segments + count; ++s) {
    const address_t to = s->to + s->to_token * f.bytes;
    if (s->from_token == none) {
      shared.fill(f.stream, to, s->count * f.bytes);
    } else {
      write_segment(to, Source(s->from + s->from_token * f.from_stride, f.from_stride * f.direction),
                    s->count * f.bytes, 2 * vector_bytes);
    }
  }
}

template <payload What>
void write_dense_segments(const move_format& f, const segment* segments, index_t count) {
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4) return write_segments<number_source<std::uint32_t>>(f, segments, count);
    write_segments<number_source<std::uint64_t>>(f, segments, count);
  } else {
    if (f.from_stride * f.direction > 0) return write_segments<forward_source>(f, segments, count);
    write_segments<backward_source>(f, segments, count);
  }
}

/// Adjacent rows, from rows that are `delta` apart: their size, or minus that.
inline void write_run(address_t to, address_t from, byte_stride delta, index_t bytes) {
  delta > 0 ? write_segment(to, forward_source(from, delta), bytes, 2 * vector_bytes)
            : write_segment(to, backward_source(from, delta), bytes, 2 * vector_bytes);
}

/// A plane whose rows are adjacent elements of `bytes` bytes, which the source has in reverse.
template <class Plane>
void mirror_plane(const Plane p, index_t bytes) {
  for (index_t i = 0; i < p.rows; ++i) {
    write_segment(p.to + i * p.to_row, backward_source(p.from + i * p.from_row, -bytes), p.columns * bytes,
                  vector_bytes);
  }
}

/// Copies `count` rows of at least 64 bytes between listed addresses, prefetching both sides of the row that is
/// `lookahead` later, unless that is 0.
template <class Address>
void copy_listed(const Address* to, const Address* from, index_t count, index_t bytes, index_t lookahead) {
  const index_t fetched = min(bytes, tuning::prefetched_row_bytes);
  for (index_t i = -lookahead; i < count; ++i) {
    if (const index_t later = i + lookahead; lookahead > 0 && later < count) {
      for (index_t at = 0; at < fetched; at += cache_line) {
        prefetch(from[later] + at);
        prefetch(to[later] + at);
      }
      prefetch(from[later] + fetched - 1);
      prefetch(to[later] + fetched - 1);
    }
    if (i >= 0) write_segment(to[i], forward_source(from[i], 0), bytes, 0);
  }
}
