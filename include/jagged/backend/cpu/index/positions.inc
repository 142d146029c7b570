// Positions within sequences, compiled once for each instruction set. Whole vectors may reach into the next sequence,
// so that a short one costs no branch on its length.

/// The entries that every sequence reads, whatever its length.
template <int N>
JAGGED_DETAIL_INLINE index_t usual_entries(index_t entries, index_t sequences) {
  return min(divide_up(3 * entries, 2 * N * sequences), 4) * N;
}

/// Whether entries [begin, end) of sequences [low, high) are each `none` or below their sequence's length in `sizes`.
/// Sequence b has entries from `offsets[b]` or, if that is null, only entry b.
template <class T>
bool positions_within(const T* entries, const index_t* offsets, const index_t* sizes, index_t low, index_t high,
                      index_t begin, index_t end) {
  using U = std::make_unsigned_t<T>;
  constexpr int N = lane_count<T>;
  // The top bit is set if x < -1, or if x >= n.
  const auto scalar = [](index_t x, index_t n) {
    return (static_cast<std::uint64_t>(x) + 1) | (static_cast<std::uint64_t>(n - 1) - static_cast<std::uint64_t>(x));
  };
  std::uint64_t bad = 0;
  if (offsets == nullptr) {
    using wide = vector<std::uint64_t>;
    constexpr int M = lane_count<index_t>;
    wide signs{};
    for (; low + M <= high; low += M) {
      const auto x = bits_as<wide>(load_elements<T, index_t, M>(address_of(entries + low)));
      signs |=
          (x + 1) | (load_vector<wide>(address_of(sizes + low + 1)) - load_vector<wide>(address_of(sizes + low)) + ~x);
    }
    for (int lane = 0; lane < M; ++lane) bad |= signs[lane];
    for (index_t b = low; b < high; ++b) bad |= scalar(entries[b], sizes[b + 1] - sizes[b]);
    return bad >> 63 == 0;
  }
  const index_t usual = usual_entries<N>(end - begin, high - low);
  vector<T> lanes{};
  for (index_t b = low; b < high; ++b) {
    const index_t n = sizes[b + 1] - sizes[b];
    const index_t stop = min(offsets[b + 1], end);
    index_t i = max(offsets[b], begin);
    const auto last = splat<U, N>(static_cast<U>(min(n, largest<T>) - 1));
    for (const index_t reach = min(max(stop, i + usual), end - N + 1); i < reach; i += N) {
      const auto x = load_vector<vector<U>>(address_of(entries + i));
      lanes |= bits_as<vector<T>>((x + 1) | (last - x)) & (lane_numbers<T>() < static_cast<T>(min(stop - i, N)));
    }
    for (; i < stop; ++i) bad |= scalar(entries[i], n);
  }
  for (int lane = 0; lane < N; ++lane) bad |= static_cast<std::uint64_t>(static_cast<index_t>(lanes[lane]));
  return bad >> 63 == 0;
}

/// Adds `first(b)` to the entries in [begin, end) of sequences [low, high) that are not `none`.
template <class T, class First>
void add_firsts(const T* entries, T* out, const index_t* offsets, const First first, index_t low, index_t high,
                index_t begin, index_t end) {
  using U = std::make_unsigned_t<T>;
  constexpr int N = lane_count<T>;
  const index_t usual = usual_entries<N>(end - begin, high - low);
  for (index_t b = low; b < high; ++b) {
    const auto row = static_cast<T>(first(b));
    const index_t stop = min(offsets[b + 1], end);
    index_t i = max(offsets[b], begin);
    for (const index_t reach = min(max(stop, i + usual), end - N + 1); i < reach; i += N) {
      const auto x = load_vector<vector<T>>(address_of(entries + i));
      store_vector(address_of(out + i), bits_as<vector<T>>(bits_as<vector<U>>(x) + static_cast<U>(row)) | (x < 0));
    }
    for (; i < stop; ++i) out[i] = entries[i] < 0 ? entries[i] : entries[i] + row;
  }
}

/// The pairs of sequences [begin, end), whose rows are adjacent. `pairs(b, first, last)` writes any of them singly.
template <bool Within, class Pairs>
void write_pair_vectors(const Pairs& given, index_t begin, index_t end) {
  const Pairs pairs = given;
  using T = bare<decltype(*pairs.first.data)>;
  using U = std::make_unsigned_t<T>;
  constexpr int N = lane_count<T>;
  const auto numbers = bits_as<vector<U>>(lane_numbers<T>());
  for (index_t b = begin, limit = pairs.offsets[end] - 2 * N; b < end; ++b) {
    index_t place = pairs.offsets[b];
    const index_t stop = pairs.offsets[b + 1];
    if (stop > limit) {
      pairs(b, 0, stop - place);
      continue;
    }
    const auto rights = pairs.right(b);
    auto row = splat<U, N>(static_cast<U>(pairs.left(b)[0]));
    auto others = numbers + static_cast<U>(rights[Within]);
    for (index_t n = rights.size() - Within; place < stop; place += n, n -= Within, row += 1, others += U{Within}) {
      auto other = others;
      index_t j = 0;
      do {
        store_vector(address_of(pairs.first.data + place + j), row);
        store_vector(address_of(pairs.first.data + place + j + N), row);
        store_vector(address_of(pairs.second.data + place + j), other);
        store_vector(address_of(pairs.second.data + place + j + N), other + N);
        other += 2 * N;
      } while ((j += 2 * N) < n);
    }
  }
}
