// Kernels for runs whose destination rows are adjacent, compiled once for each instruction set.
// A feed yields the vectors of one run: `whole(at)` and `part(at, lanes, words left)` for `at` bytes into it.

struct forward_feed {
  index_t from;

  JAGGED_DETAIL_INLINE forward_feed(index_t first, index_t /*delta*/) : from(first) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return load_vector(from + at); }
  JAGGED_DETAIL_INLINE words part(index_t at, words lanes, index_t left) const {
    return load_masked(from + at, lanes_below(lanes, left));
  }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    write_bytes(to, memory_source{from}, bytes);
  }
};

/// Rows of `Bytes` bytes, read from the last to the first.
template <int Bytes>
struct backward_feed {
  static constexpr int row_words = Bytes / 4;
  static constexpr int lane(int i) {
    return lane_count<std::int32_t> - row_words * (i / row_words + 1) + i % row_words;
  }
  static JAGGED_DETAIL_INLINE words mirror(words v) { return shuffle<backward_feed>(v, v, all_lanes<std::int32_t>{}); }

  index_t end;

  JAGGED_DETAIL_INLINE backward_feed(index_t first, index_t /*delta*/) : end(first + Bytes) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return mirror(load_vector(end - at - vector_bytes)); }
  JAGGED_DETAIL_INLINE words part(index_t at, words lanes, index_t left) const {
    return mirror(load_masked(end - at - vector_bytes, lanes_below(mirror(lanes), left)));
  }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += Bytes) {
      __builtin_memcpy(pointer_to(to + at), pointer_to(end - at - Bytes), Bytes);
    }
  }
};

/// The source addresses themselves, as unsigned integers of type `T`.
template <class T>
struct number_feed {
  T first;
  T delta;

  JAGGED_DETAIL_INLINE number_feed(index_t from, index_t by) : first(static_cast<T>(from)), delta(static_cast<T>(by)) {}
  JAGGED_DETAIL_INLINE T advance(index_t at) const { return static_cast<T>(to_size(at) / sizeof(T)) * delta; }
  JAGGED_DETAIL_INLINE words whole(index_t at) const {
    return bits_as<words>((lane_numbers<T>() * delta + first) + (vector<T>{} + advance(at)));
  }
  JAGGED_DETAIL_INLINE words part(index_t at, words /*lanes*/, index_t /*left*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += size_of<T>) store(to + at, static_cast<T>(first + advance(at)));
  }
};

struct fill_feed {
  words pattern;

  JAGGED_DETAIL_INLINE explicit fill_feed(bytes16 first) {
    const bytes16 repeated[] = {first, first, first, first};
    pattern = load_vector(address_of(repeated));
  }
  JAGGED_DETAIL_INLINE words whole(index_t /*at*/) const { return pattern; }
  JAGGED_DETAIL_INLINE words part(index_t /*at*/, words /*lanes*/, index_t /*left*/) const { return pattern; }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    write_bytes(to, pattern_source{load<bytes16>(address_of(&pattern))}, bytes);
  }
};

template <class Feed, int... K>
JAGGED_DETAIL_INLINE void write_last_block(index_t to, const Feed& feed, index_t at, index_t bytes,
                                           std::integer_sequence<int, K...>) {
  constexpr index_t size = vector_bytes;
  const index_t left = (bytes - at) >> 2;
  const words lanes[] = {lane_numbers() + K * lane_count<std::int32_t>...};
  const words parts[] = {feed.part(at + K * size, lanes[K], left)...};
  (store_masked(to + at + K * size, parts[K], lanes_below(lanes[K], left)), ...);
}

/// Writes a multiple of 4 bytes. Lengths are unpredictable, so up to `Vectors` vectors take masked stores and no
/// branch.
template <int Vectors, class Feed>
JAGGED_DETAIL_INLINE void write_run(index_t to, const Feed& feed, index_t bytes) {
  constexpr index_t size = vector_bytes;
  if constexpr (masks_words && Vectors > 0) {
    if (__builtin_expect(bytes <= size * Vectors, 1)) {
      return write_last_block(to, feed, 0, bytes, std::make_integer_sequence<int, Vectors>{});
    }
  } else if (bytes < size) {
    return feed.write_short(to, bytes);
  }
  index_t at = 0;
  for (; at + 2 * size < bytes; at += 2 * size) {
    store_vector(to + at, feed.whole(at));
    store_vector(to + at + size, feed.whole(at + size));
  }
  at = min(at, bytes - size);
  store_vector(to + at, feed.whole(at));
  store_vector(to + bytes - size, feed.whole(bytes - size));
}

template <class Feed>
void write_runs(const run_format& shared, const run* runs, index_t count) {
  const run_format f = shared;
  for (const run* r = runs; r != runs + count; ++r) {
    const index_t to = r->to + r->to_token * f.bytes;
    if (r->from_token == none) {
      fill_bytes(shared, to, r->count * f.bytes);
    } else {
      write_run<2>(to, Feed(r->from + r->from_token * f.from_stride, f.from_stride * f.step), r->count * f.bytes);
    }
  }
}

template <payload What>
void write_dense_runs(const run_format& f, const run* runs, index_t count) {
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4) return write_runs<number_feed<std::uint32_t>>(f, runs, count);
    write_runs<number_feed<std::uint64_t>>(f, runs, count);
  } else {
    if (f.from_stride * f.step > 0) return write_runs<forward_feed>(f, runs, count);
    if (f.bytes == 4) return write_runs<backward_feed<4>>(f, runs, count);
    if (f.bytes == 8) return write_runs<backward_feed<8>>(f, runs, count);
    write_runs<backward_feed<16>>(f, runs, count);
  }
}

/// Copies `count` rows of at least 64 bytes between listed addresses, prefetching both sides of a later row.
template <class Address>
void copy_listed(const Address* to, const Address* from, index_t count, index_t bytes, index_t lookahead) {
  const index_t reach = min(bytes, 512);
  for (index_t i = 0; i < count; ++i) {
    if (const index_t later = i + lookahead; later < count) {
      for (index_t at = 0; at < reach; at += cache_line) {
        prefetch(from[later] + at);
        prefetch(to[later] + at);
      }
      prefetch(from[later] + reach - 1);
      prefetch(to[later] + reach - 1);
    }
    write_run<0>(to[i], forward_feed(from[i], 0), bytes);
  }
}
