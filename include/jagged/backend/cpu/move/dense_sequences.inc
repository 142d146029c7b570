// Whole sequences between layouts whose tokens are adjacent, compiled once for each instruction set. At a few tokens a
// sequence, queueing segments or a wrong prediction would cost more than moving them. So the mean length sets a usual
// number of vectors, which every sequence that fits them gets, masked or overrunning.
//
//   Floats in 8 lanes, lengths [3, 7, 2, 20]: the first three take two vectors each, and only the last takes a loop.

/// The numbers of a rolled sequence as one segment: the first `shift` of them wrap around.
template <class Numbers>
struct rolled_source {
  using T = decltype(Numbers::first);
  using S = std::make_signed_t<T>;

  Numbers unwrapped;
  T lap;
  S shift;

  JAGGED_DETAIL_INLINE rolled_source(address_t from, byte_stride delta, index_t by, index_t n)
      : unwrapped(from - by * delta, delta), lap(static_cast<T>(n * delta)), shift(static_cast<S>(by)) {}
  JAGGED_DETAIL_INLINE words whole(index_t at) const {
    const auto numbers = bits_as<vector<T>>(unwrapped.whole(at));
    return bits_as<words>(lane_numbers<S>() < shift - static_cast<S>(to_size(at) / sizeof(T)) ? numbers + lap
                                                                                              : numbers);
  }
  JAGGED_DETAIL_INLINE words part(int at, index_t /*bytes*/) const { return whole(at); }
  JAGGED_DETAIL_INLINE void write_short(address_t to, index_t bytes) const {
    for (index_t at = 0; at < bytes; at += size_of<T>) {
      store(to + at, static_cast<T>(unwrapped.first + unwrapped.advance(at) + (at < shift * size_of<T> ? lap : 0)));
    }
  }
};

/// `maker(from, token)` is the source of a segment that starts at that token of the sequence at `from`.
template <class Source, int Direction>
struct evenly_spaced {
  static constexpr bool counts = !std::is_same_v<Source, forward_source> && !std::is_same_v<Source, backward_source>;
  static constexpr bool reads_rows = !counts;
  using source = Source;
  byte_stride stride;

  JAGGED_DETAIL_INLINE Source operator()(address_t from, index_t token) const {
    return {from + token * stride, stride * Direction};
  }
};

template <class T, int Direction>
struct by_table {
  static constexpr bool counts = false;
  static constexpr bool reads_rows = false;
  using entries = std::conditional_t<(Direction > 0), forward_source, backward_source>;
  address_t table;

  JAGGED_DETAIL_INLINE table_source<T, entries> operator()(address_t from, index_t token) const {
    // An empty segment may name any token.
    return {{table + clamp(token, 0, tuning::tabled_steps) * size_of<T>, Direction * size_of<T>}, static_cast<T>(from)};
  }
};

/// The source of a sequence's one segment, whose first token is mapped token `first` and source token `token`.
template <class Maker, class Map>
JAGGED_DETAIL_INLINE auto source_of(const Maker& maker, [[maybe_unused]] const Map& map, address_t from,
                                    [[maybe_unused]] index_t token, [[maybe_unused]] index_t first,
                                    [[maybe_unused]] index_t n) {
  if constexpr (std::is_same_v<Map, roll>) {
    return rolled_source<typename Maker::source>(from, maker.stride, wrap(map.shift, n) - first, n);
  } else {
    return maker(from, token);
  }
}

template <bool Pads, class Source>
JAGGED_DETAIL_INLINE void spill_vector(address_t to, const Source& source, int at, index_t bytes, words fill) {
  const words part = source.part(at, bytes);
  store_vector(to + at, Pads ? (lane_numbers() + at / 4 < static_cast<std::int32_t>(bytes >> 2) ? part : fill) : part);
}

/// Where masked stores are slow, `usual` bytes of whole vectors serve instead. What lies after the segment's end is the
/// fill if that `Pads`, and is otherwise for the next sequence to overwrite.
template <bool Pads, class Source>
JAGGED_DETAIL_INLINE void spill_segment(address_t to, const Source& source, index_t bytes, index_t usual, words fill) {
  constexpr int size = vector_bytes;
  spill_vector<Pads>(to, source, 0, bytes, fill);
  if (usual == size) return;
  spill_vector<Pads>(to, source, size, bytes, fill);
  if (usual == 2 * index_t{size}) return;
  spill_vector<Pads>(to, source, 2 * size, bytes, fill);
  spill_vector<Pads>(to, source, 3 * size, bytes, fill);
}

/// The lines that a sequence of at most `usual` bytes is likely to have.
JAGGED_DETAIL_INLINE void prefetch_sequence(address_t first, index_t usual) {
  prefetch(first);
  prefetch(first + usual / 2 - 1);
}

/// Sequences [begin, end), whose padding has been filled. For `limit`, see `no_slack` in simd/memory.hpp.
template <class Maker, class Map>
void write_sequences(const move_format& f, const Maker maker, const Map map, index_t begin, index_t end,
                     address_t limit) {
  constexpr index_t size = vector_bytes;
  constexpr bool rolls_numbers = std::is_same_v<Map, roll> && Maker::counts;
  constexpr int segments = rolls_numbers ? 1 : map_traits<Map>::most_segments;
  const move_job& job = *f.job;
  const origins to_origin(job.to);
  const origins from_origin(job.from);
  const index_t* const offsets = job.from.offsets;
  const index_t bytes = f.bytes;
  const bool uneven = job.fit.uneven;
  const index_t all = (job.to.offsets[end] - job.to.offsets[begin]) * bytes;
  const index_t usual = usual_bytes(all, end - begin, job.to.max_length * bytes);
  const address_t last_spill = limit == no_slack || bytes % 4 != 0 ? no_slack : limit - usual;
  const fill_source fill(f.fill.pattern);
  const byte_stride ahead = Maker::reads_rows ? padded_distance(job.from, bytes) : 0;
  constexpr bool spills = masks_words && !masks_bytes && segments == 1;
  if constexpr (spills) {  // abutting sequences need no placing, which would take as long as a short one's vectors
    const address_t last = job.to.abutting && !uneven ? last_spill : no_slack;
    for (address_t to = to_origin(begin); begin < end && to <= last; ++begin) {
      const index_t n = offsets[begin + 1] - offsets[begin];
      if (n == 0) continue;
      const index_t total = map.length(n) * bytes;
      const address_t from = from_origin(begin);
      if (ahead != 0) prefetch_sequence(from + ahead, usual);
      const auto source = source_of(maker, map, from, segment_list<Map>(map, 0, map.length(n), n).source[0], 0, n);
      total <= usual ? spill_segment<false>(to, source, total, usual, words{})
                     : write_segment(to, source, total, usual);
      to += total;
    }
  }
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (n == 0) continue;
    address_t to = to_origin(b);
    index_t first = 0;
    index_t last = map.length(n);
    if (__builtin_expect(uneven, 0)) {
      const placement p = place(job.fit.keep_last, job.to.length(b), last);
      to += p.begin * bytes;
      first = p.begin + p.shift;
      last = p.end + p.shift;
    }
    const address_t from = from_origin(b);
    if (ahead != 0) prefetch_sequence(from + ahead, usual);
    const segment_list<Map> list(map, first, last, n);
    if constexpr (segments == 1) {
      const index_t total = (last - first) * bytes;
      const auto source = source_of(maker, map, from, list.source[0], first, n);
      if (spills && total <= usual && to <= last_spill) {
        spill_segment<true>(to, source, total, usual, fill.pattern);
      } else {
        write_segment(to, source, total, usual);
      }
    } else {
      write_segment(to + (list.t[0] - first) * bytes, maker(from, list.source[0]), list.count[0] * bytes, usual);
      for (int k = 1; k < segments; ++k) {
        write_segment(to + (list.t[k] - first) * bytes, maker(from, list.source[k]), list.count[k] * bytes, size);
      }
    }
  }
}

template <payload What, class Map>
void move_dense_sequences(const move_format& f, const Map& map, index_t begin, index_t end, address_t limit) {
  constexpr int direction = map_traits<Map>::direction;
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4)
      return write_sequences(f, evenly_spaced<number_source<std::uint32_t>, direction>{f.from_stride}, map, begin, end,
                             limit);
    write_sequences(f, evenly_spaced<number_source<std::uint64_t>, direction>{f.from_stride}, map, begin, end, limit);
  } else {
    using source = std::conditional_t<(direction > 0), forward_source, backward_source>;
    write_sequences(f, evenly_spaced<source, direction>{f.from_stride}, map, begin, end, limit);
  }
}

/// Whole sequences between pages and a strided side. Rows are adjacent on both, so each page is one segment.
/// Where most sequences end in their first page, a branch for the others would be predicted badly. So those are listed
/// while a block's first pages are copied, and finished afterwards.
template <bool ToPages, class Source>
void copy_pages(const move_format& f, index_t begin, index_t end) {
  struct remainder {
    const index_t* pages;
    address_t at;
    address_t stop;
  } longer[tuning::paged_sequences];
  const token_places cache = ToPages ? f.job->to : f.job->from;
  const origins other(ToPages ? f.job->from : f.job->to);
  const index_t* const offsets = f.job->from.offsets;
  const index_t bytes = f.bytes;
  const byte_stride delta = f.from_stride;  // also between the tokens of a page
  const index_t page_bytes = cache.page_size * bytes;
  const index_t usual = page_bytes <= vector_bytes ? vector_bytes : 4 * vector_bytes;
  const index_t block = page_bytes <= tuning::short_sequence_bytes ? tuning::paged_sequences : 1;
  for (index_t b = begin; b < end;) {
    remainder* listed = longer;
    for (const index_t last = min(b + block, end); b < last; ++b) {
      const index_t total = (offsets[b + 1] - offsets[b]) * bytes;
      if (total == 0) continue;
      const index_t k = whole_pages(cache.first(b), cache.page_size);
      const index_t skipped = cache.first(b) - k * cache.page_size;
      const index_t* const pages = pointer_to<const index_t>(cache.index) + k;
      const address_t page = cache.base + *pages * cache.page_stride + skipped * delta;
      const address_t at = other(b);
      const index_t size = min(page_bytes - skipped * bytes, total);
      write_segment(ToPages ? page : at, Source(ToPages ? at : page, delta), size, usual);
      *listed = {pages + 1, at + size, at + total};
      listed += size < total;
    }
    for (const remainder* next = longer; next != listed; ++next) {
      for (remainder r = *next; r.at < r.stop; r.at += page_bytes) {
        const address_t page = cache.base + *r.pages++ * cache.page_stride;
        write_segment(ToPages ? page : r.at, Source(ToPages ? r.at : page, delta), min(page_bytes, r.stop - r.at),
                      usual);
      }
    }
  }
}

template <payload What>
void move_pages(const move_format& f, index_t begin, index_t end) {
  if constexpr (What == payload::numbers) {
    if (f.bytes == 4) return copy_pages<false, number_source<std::uint32_t>>(f, begin, end);
    copy_pages<false, number_source<std::uint64_t>>(f, begin, end);
  } else {
    if (f.job->to.paged()) return copy_pages<true, forward_source>(f, begin, end);
    copy_pages<false, forward_source>(f, begin, end);
  }
}

/// The table has room for the vectors that are read on either side of it.
template <class T, class Map>
void number_by_table_of(const move_format& f, const Map& map, index_t begin, index_t end, address_t limit) {
  constexpr index_t margin = 4 * lane_count<T>;
  T table[tuning::tabled_steps + 2 * margin];
  for (index_t t = 0; t < f.job->from.max_length; ++t)
    table[margin + t] = static_cast<T>(f.from_steps[t] * f.from_stride);
  write_sequences(f, by_table<T, map_traits<Map>::direction>{address_of(table + margin)}, map, begin, end, limit);
}

template <class Map>
void number_by_table(const move_format& f, const Map& map, index_t begin, index_t end, address_t limit) {
  f.bytes == 4 ? number_by_table_of<std::uint32_t>(f, map, begin, end, limit)
               : number_by_table_of<std::uint64_t>(f, map, begin, end, limit);
}

/// Fills at least the cells of sequences [begin, end) of a padded destination that no token will take.
/// A few tokens are cheaper to fill over than to step around.
JAGGED_DETAIL_NOINLINE inline void fill_padding(const move_format& f, index_t begin, index_t end) {
  const token_rows& to = f.job->to;
  const index_t row = to.width * f.bytes;
  const bool whole =
      f.job->fit.uneven || (to.offsets[end] - to.offsets[begin]) * f.bytes <= (end - begin) * tuning::overfilled_bytes;
  const bool together = whole && to.sequence_stride == row;
  // The processor's own prefetching does not follow sequences that lie apart, such as those of one channel.
  const index_t ahead = to.sequence_stride == row ? 0 : min(row, tuning::prefetch_bytes);
  const fill_source fill(f.fill.pattern);
  for (index_t b = begin; b < end; b = together ? end : b + 1) {
    const address_t cells = to.base + b * to.sequence_stride;
    for (index_t at = 0; at < ahead; at += cache_line)
      prefetch(cells + tuning::short_sequences_ahead * to.sequence_stride + at);
    const index_t taken = whole ? 0 : to.length(b) * f.bytes;
    const address_t first = cells + (to.pads_front ? 0 : taken);
    const index_t size = together ? (end - begin) * row : row - taken;
    const bool is_long = (!whole && streams(f.stream, size)) || (size >= tuning::library_bytes && f.fill.is_zero());
    is_long ? f.fill(whole ? streaming::off : f.stream, first, size)
            : write_segment(first, fill, size, 2 * vector_bytes);
  }
}
