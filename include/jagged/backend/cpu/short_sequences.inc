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

template <class Feed, int Vectors, bool Pads, class Map, int... Later>
void write_sequences(const run_format& f, Map map, index_t begin, index_t end, std::integer_sequence<int, Later...>) {
  const origins to_origin(f.job->to);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t bytes = f.bytes;
  const index_t from_stride = f.from_stride;
  const index_t delta = from_stride * map_traits<Map>::step;
  const index_t width_bytes = f.job->to.width * bytes;
  const bool pads_front = f.job->to.pads_front;
  const index_t streamed = f.stream != streaming::off ? least_streamed_bytes : index_max;
  const fill_feed fill(f.pattern);
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (!Pads && n == 0) continue;
    const index_t length = map.length(n);
    const index_t to = to_origin(b);
    const index_t from = from_origin(b);
    if constexpr (std::is_same_v<Map, roll> && !std::is_same_v<Feed, forward_feed>) {
      write_run<Vectors>(to, rolled_feed<Feed>(from, delta, wrap(map.shift, max(n, 1)), n), n * bytes);
    } else {
      const run_list<Map> runs(map, 0, length, n);
      write_run<Vectors>(to + runs.t[0] * bytes, Feed(from + runs.source[0] * from_stride, delta),
                         runs.count[0] * bytes);
      (write_run<1>(to + runs.t[Later + 1] * bytes, Feed(from + runs.source[Later + 1] * from_stride, delta),
                    runs.count[Later + 1] * bytes),
       ...);
    }
    if constexpr (Pads) {
      const index_t padding = width_bytes - length * bytes;
      const index_t at = pads_front ? to - padding : to + length * bytes;
      if (padding >= streamed) {
        fill_bytes(f, at, padding);
      } else {
        write_run<2>(at, fill, padding);
      }
    }
  }
}

template <class Feed, class Map>
void write_sequences(const run_format& f, const Map& map, index_t begin, index_t end) {
  constexpr std::make_integer_sequence<int, map_traits<Map>::most_runs - 1> later{};
  const addressing& to = f.job->to;
  if (to.padded()) return write_sequences < Feed, has_masks ? 2 : 1, true > (f, map, begin, end, later);
  const index_t bytes = (to.offsets[end] - to.offsets[begin]) * f.bytes;
  const index_t one_each = (end - begin) * vector_bytes;
  if (!has_masks || 3 * bytes <= 2 * one_each) return write_sequences<Feed, 1, false>(f, map, begin, end, later);
  if (2 * bytes <= 3 * one_each) return write_sequences < Feed, has_masks ? 2 : 1, false > (f, map, begin, end, later);
  write_sequences<Feed, has_masks ? 4 : 1, false>(f, map, begin, end, later);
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
