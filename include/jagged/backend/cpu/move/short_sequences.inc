// Whole sequences between layouts whose tokens are adjacent, compiled once for each instruction set.
// At a few tokens a sequence, queueing runs would cost more than moving them.

/// The numbers of a rolled sequence as one run: the first `shift` of them wrap around.
template <class Numbers>
struct rolled_feed {
  using T = decltype(Numbers::first);
  using S = std::make_signed_t<T>;

  Numbers unwrapped;
  T lap;
  S shift;

  JAGGED_DETAIL_INLINE rolled_feed(index_t from, index_t delta, index_t by, index_t n)
      : unwrapped(from - by * delta, delta), lap(static_cast<T>(n * delta)), shift(static_cast<S>(by)) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const {
    const auto numbers = bits_as<vector<T>>(unwrapped.whole(at));
    return bits_as<words>(lane_numbers<S>() < shift - static_cast<S>(to_size(at) / sizeof(T)) ? numbers + lap
                                                                                              : numbers);
  }
  JAGGED_DETAIL_INLINE words part(index_t at, words /*lanes*/, index_t /*left*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(index_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += size_of<T>) {
      store(to + at, static_cast<T>(unwrapped.first + unwrapped.advance(at) + (at < shift * size_of<T> ? lap : 0)));
    }
  }
};

/// Mapped tokens [begin, end) of a sequence of n, where token 0 would go to `to`.
template <class Feed, int Vectors, class Map, int... Later>
JAGGED_DETAIL_INLINE void write_mapped(index_t to, index_t bytes, index_t from, index_t from_stride, const Map& map,
                                       index_t begin, index_t end, index_t n, std::integer_sequence<int, Later...>) {
  const index_t delta = from_stride * map_traits<Map>::step;
  if constexpr (std::is_same_v<Map, roll> && !std::is_same_v<Feed, forward_feed>) {
    const rolled_feed<Feed> feed(from, delta, wrap(map.shift, max(n, 1)) - begin, n);
    write_run<Vectors>(to + begin * bytes, feed, (end - begin) * bytes);
  } else {
    const run_list<Map> runs(map, begin, end, n);
    write_run<Vectors>(to + runs.t[0] * bytes, Feed(from + runs.source[0] * from_stride, delta), runs.count[0] * bytes);
    (write_run<1>(to + runs.t[Later + 1] * bytes, Feed(from + runs.source[Later + 1] * from_stride, delta),
                  runs.count[Later + 1] * bytes),
     ...);
  }
}

template <class Map>
using later_runs = std::make_integer_sequence<int, map_traits<Map>::most_runs - 1>;

template <class Feed, class Map>
inline constexpr bool is_one_run = map_traits<Map>::most_runs == 1 ||
                                   (std::is_same_v<Map, roll> && !std::is_same_v<Feed, forward_feed>);

template <class Feed, int... K>
JAGGED_DETAIL_INLINE void spill_run(index_t to, const Feed& feed, index_t bytes, std::integer_sequence<int, K...>) {
  constexpr index_t size = vector_bytes;
  if (__builtin_expect(bytes > size * static_cast<index_t>(sizeof...(K)), 0)) return write_run<0>(to, feed, bytes);
  (store_vector(to + K * size, feed.part(K * size, lane_numbers() + K * lane_count<std::int32_t>, bytes >> 2)), ...);
}

/// AVX2's masked stores are slow on AMD processors. Where sequences abut, whole vectors serve: the next sequence
/// overwrites what spills. Returns the first sequence whose spill would pass the end of [begin, end).
template <class Feed, int Vectors, class Map>
index_t write_spilling(const run_format& f, Map map, index_t begin, index_t end) {
  constexpr std::make_integer_sequence<int, Vectors> vectors{};
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t bytes = f.bytes;
  const index_t from_stride = f.from_stride;
  const index_t delta = from_stride * map_traits<Map>::step;
  index_t to = f.job->to.origin(begin);
  const index_t last = to + (f.job->to.offsets[end] - f.job->to.offsets[begin]) * bytes - Vectors * vector_bytes;
  for (; to <= last; ++begin) {
    const index_t n = offsets[begin + 1] - offsets[begin];
    if (n == 0) continue;
    const index_t size = map.length(n) * bytes;
    if constexpr (std::is_same_v<Map, roll>) {
      spill_run(to, rolled_feed<Feed>(from_origin(begin), delta, wrap(map.shift, n), n), size, vectors);
    } else {
      spill_run(to, Feed(from_origin(begin) + run_list<Map>(map, 0, map.length(n), n).source[0] * from_stride, delta),
                size, vectors);
    }
    to += size;
  }
  return begin;
}

/// To a layout with no padding, whose lengths are the mapped ones.
template <class Feed, int Vectors, class Map>
void write_sequences(const run_format& f, Map map, index_t begin, index_t end) {
  const origins to_origin(f.job->to);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t bytes = f.bytes;
  const index_t from_stride = f.from_stride;
  if constexpr (vector_bytes == 32 && is_one_run<Feed, Map>) {
    if (f.job->to.abutting) begin = write_spilling<Feed, Vectors>(f, map, begin, end);
  }
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (n == 0) continue;
    write_mapped<Feed, Vectors>(to_origin(b), bytes, from_origin(b), from_stride, map, 0, map.length(n), n,
                                later_runs<Map>{});
  }
}

JAGGED_DETAIL_INLINE void write_fill(const run_format& f, const fill_feed& fill, index_t streamed, index_t to,
                                     index_t bytes) {
  bytes >= streamed ? fill_bytes(f, to, bytes) : write_run<2>(to, fill, bytes);
}

/// To a padded layout, which may truncate.
template <class Feed, class Map>
void write_padded(const run_format& f, Map map, index_t begin, index_t end) {
  const addressing& target = f.job->to;
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t* const to_offsets = target.offsets;
  const index_t bytes = f.bytes;
  const index_t from_stride = f.from_stride;
  const index_t width = target.width;
  const index_t sequence_stride = target.sequence_stride;
  const bool pads_front = target.pads_front;
  const bool keep_last = f.job->fit.keep_last;
  const index_t streamed = f.stream != streaming::off ? least_streamed_bytes : index_max;
  // The processor's own prefetching does not follow sequences that lie apart, such as those of one channel.
  const index_t ahead_bytes = sequence_stride == width * bytes ? 0 : min(width * bytes, tuning::prefetch_bytes);
  const fill_feed fill(f.pattern);
  for (index_t b = begin, cells = target.base + b * sequence_stride; b < end; ++b, cells += sequence_stride) {
    for (index_t at = 0; at < ahead_bytes; at += cache_line) prefetch(cells + 8 * sequence_stride + at);
    const index_t n = offsets[b + 1] - offsets[b];
    const index_t room = to_offsets[b + 1] - to_offsets[b];
    const placement p = place(keep_last, room, map.length(n));
    const index_t lead = pads_front ? width - room : 0;
    if (lead + p.begin > 0) write_fill(f, fill, streamed, cells, (lead + p.begin) * bytes);
    write_mapped<Feed, masks_words ? 2 : 1>(cells + (lead - p.shift) * bytes, bytes, from_origin(b), from_stride, map,
                                            p.begin + p.shift, p.end + p.shift, n, later_runs<Map>{});
    if (lead + p.end < width)
      write_fill(f, fill, streamed, cells + (lead + p.end) * bytes, (width - lead - p.end) * bytes);
  }
}

template <class Feed, class Map>
void write_sequences(const run_format& f, const Map& map, index_t begin, index_t end) {
  const addressing& to = f.job->to;
  if (to.padded()) return write_padded<Feed>(f, map, begin, end);
  if constexpr (masks_words) {
    const index_t bytes = (to.offsets[end] - to.offsets[begin]) * f.bytes;
    const index_t one_each = (end - begin) * vector_bytes;
    if (2 * bytes > 3 * one_each) return write_sequences<Feed, 4, Map>(f, map, begin, end);
    if (3 * bytes > 2 * one_each) return write_sequences<Feed, 2, Map>(f, map, begin, end);
  }
  write_sequences<Feed, 1, Map>(f, map, begin, end);
}

template <payload What, class Map>
void move_short_sequences(const run_format& f, const Map& map, index_t begin, index_t end) {
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4) return write_sequences<number_feed<std::uint32_t>>(f, map, begin, end);
    write_sequences<number_feed<std::uint64_t>>(f, map, begin, end);
  } else if constexpr (map_traits<Map>::step > 0) {
    write_sequences<forward_feed>(f, map, begin, end);
  } else {
    if (f.bytes == 4) return write_sequences<backward_feed<4>>(f, map, begin, end);
    if (f.bytes == 8) return write_sequences<backward_feed<8>>(f, map, begin, end);
    write_sequences<backward_feed<16>>(f, map, begin, end);
  }
}
