// Kernels for runs whose destination rows are adjacent, compiled once for each instruction set.
// A feed yields the vectors of one run: `whole(at)` and `part(at, words left)` for `at` bytes into it.

struct forward_feed {
  index_t from;

  JAGGED_DETAIL_INLINE forward_feed(const run_format& f, const run& r) : from(r.from + r.from_token * f.from_stride) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return load_vector(from + at); }
  template <class Words>
  JAGGED_DETAIL_INLINE Words part(index_t at, Words lanes, index_t left) const {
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
  static constexpr int lane(int i) { return lane_count<std::int32_t> - row_words * (i / row_words + 1) + i % row_words; }
  template <class Words>
  static JAGGED_DETAIL_INLINE Words mirror(Words v) {
    return shuffle<backward_feed>(v, v, all_lanes<std::int32_t>{});
  }

  index_t end;

  JAGGED_DETAIL_INLINE backward_feed(const run_format& f, const run& r)
      : end(r.from + r.from_token * f.from_stride + Bytes) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const { return mirror(load_vector(end - at - vector_bytes)); }
  template <class Words>
  JAGGED_DETAIL_INLINE Words part(index_t at, Words lanes, index_t left) const {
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

  JAGGED_DETAIL_INLINE number_feed(const run_format& f, const run& r)
      : first(static_cast<T>(r.from + r.from_token * f.from_stride)), delta(static_cast<T>(f.from_stride * f.step)) {}
  JAGGED_DETAIL_INLINE T number(index_t at) const { return first + static_cast<T>(to_size(at) / sizeof(T)) * delta; }
  JAGGED_DETAIL_INLINE words whole(index_t at) const {
    return reinterpret_cast<words>(lane_numbers<T>() * delta + number(at));
  }
  JAGGED_DETAIL_INLINE words part(index_t at, words /*lanes*/, index_t /*left*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += size_of<T>) store(to + at, number(at));
  }
};

template <class Feed, int... K>
JAGGED_DETAIL_INLINE void write_run(index_t to, const Feed& feed, index_t bytes, std::integer_sequence<int, K...>) {
  constexpr index_t size = vector_bytes;
  if constexpr (has_masks && sizeof(Feed) > 0) {
    // Lengths are unpredictable, so a short run takes a fixed number of masked stores and no branch.
    constexpr index_t block = size * sizeof...(K);
    index_t at = 0;
    for (; bytes - at > block; at += block) (store_vector(to + at + K * size, feed.whole(at + K * size)), ...);
    const index_t left = (bytes - at) >> 2;
    const words lanes[] = {lane_numbers() + K * lane_count<std::int32_t>...};
    const words parts[] = {feed.part(at + K * size, lanes[K], left)...};
    (store_masked(to + at + K * size, parts[K], lanes_below(lanes[K], left)), ...);
  } else if (bytes >= size) {
    for (index_t at = 0; at < bytes - size; at += size) store_vector(to + at, feed.whole(at));
    store_vector(to + bytes - size, feed.whole(bytes - size));
  } else {
    feed.write_short(to, bytes);
  }
}

template <class Feed, int Vectors>
void write_runs_by(const run_format& shared, const run* runs, index_t count) {
  const run_format f = shared;
  for (const run* r = runs; r != runs + count; ++r) {
    const index_t to = r->to + r->to_token * f.bytes;
    const index_t bytes = r->count * f.bytes;
    if (r->from_token == none) {
      fill_bytes(shared, to, bytes);
    } else {
      write_run(to, Feed(f, *r), bytes, std::make_integer_sequence<int, Vectors>{});
    }
  }
}

/// Writes runs whose rows are multiples of 4 bytes. `typical` is their usual size in bytes.
template <class Feed>
void write_runs(const run_format& f, const run* runs, index_t count, index_t typical) {
  if (!has_masks || 2 * typical <= vector_bytes) return write_runs_by<Feed, 1>(f, runs, count);
  if (typical <= vector_bytes) return write_runs_by<Feed, has_masks ? 2 : 1>(f, runs, count);
  write_runs_by<Feed, has_masks ? 4 : 1>(f, runs, count);
}

template <payload What>
void write_dense_runs(const run_format& f, const run* runs, index_t count, index_t typical) {
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4) return write_runs<number_feed<std::uint32_t>>(f, runs, count, typical);
    write_runs<number_feed<std::uint64_t>>(f, runs, count, typical);
  } else {
    if (f.from_stride * f.step > 0) return write_runs<forward_feed>(f, runs, count, typical);
    if (f.bytes == 4) return write_runs<backward_feed<4>>(f, runs, count, typical);
    if (f.bytes == 8) return write_runs<backward_feed<8>>(f, runs, count, typical);
    write_runs<backward_feed<16>>(f, runs, count, typical);
  }
}
