// Stable sorts and selections of keys, compiled once for each instruction set.
//
// A few keys are sorted by counting, in vectors, the keys below each: that takes no branch on a comparison. More are
// first dealt into buckets by their highest bits that differ.

template <class Key>
class sorter {
  static constexpr int N = lane_count<Key>;
  static constexpr Key top = std::numeric_limits<Key>::max();
  using V = vector<Key>;

 public:
  /// The most keys that are sorted by counting alone, and the most in buckets that are counted together.
  static constexpr index_t most_counted = N >= 4 ? 8 * N : 8;
  static constexpr index_t most_in_leaf = N >= 4 ? 2 * N + 8 : 6;

  /// The keys of tokens [t, t + n). A vector or more after them gets the highest key.
  JAGGED_DETAIL_INLINE static void read(const sort_task& task, const row_cursor& rows, index_t t, index_t n,
                                        Key* keys) {
    const key_format format = task.format;
    const bool adjacent = task.numbers.adjacent;
    const index_t from = rows.origin + t * format.bytes;
    for (index_t i = 0; !adjacent && i < n; ++i) keys[i] = static_cast<Key>(load_integer(rows(t + i), format.bytes));
    const address_t limit = max(from + n * format.bytes, task.numbers.limit);
    index_t i = 0;
    if (adjacent && format.bytes == size_of<Key> && n > most_counted) {
      for (; i + N < n; i += N) {
        prefetch(from + i * size_of<Key> + tuning::prefetch_bytes);
        store_vector(address_of(keys + i), keys_of(load_vector<V>(from + i * size_of<Key>), format));
      }
    }
    do {
      const V v = !adjacent ? load_vector<V>(address_of(keys + i))
                            : bits_at(from + i * format.bytes, format.bytes, min(n - i, N), limit);
      prefetch(from + i * format.bytes + tuning::prefetch_bytes);
      store_vector(address_of(keys + i), keys_of(v, format));
    } while ((i += N) < n);
    for (int k = 0; k < 4; k += N) store_vector(address_of(keys + n + k), splat<Key, N>(top));
  }

  /// Sorts sequences [begin, end) that have at most `most_counted` tokens. Returns the first that has more.
  static index_t sort_short(const sort_task& task, index_t begin, index_t end) {
    alignas(cache_line) Key keys[most_counted + cache_line];
    for (index_t b = begin; b < end; ++b) {
      const index_t n = task.offsets[b + 1] - task.offsets[b];
      if (n > most_counted) return b;
      if (n == 0 && task.fill == nullptr) continue;
      const sorted_writer write(task, b);
      if (n > 1) {
        read(task, task.numbers.cursor(b), 0, n, keys);
        ranks places(keys, n, (n + 3) & -4);
        std::uint8_t order[most_counted];  // listed first, as whether a token is kept would be mispredicted
        for (index_t t = 0; t < n; ++t) order[places.take(t)] = static_cast<std::uint8_t>(t);
        for (index_t i = 0, kept = min(n, task.keep); i < kept; ++i) write(i, order[i]);
      } else if (n == 1 && task.keep > 0) {
        write(0, 0);
      }
      if (task.fill != nullptr) write.fill(n, task.keep, task.fill);
    }
    return end;
  }

  /// Sorts tokens [t, t + n) of sequence b into `items`, as far as the first `task.keep`.
  static void sort_tokens(const sort_task& task, index_t b, index_t t, index_t n, keyed<Key> items, keyed<Key> spare) {
    // The last vectors go by way of the stack, as another thread may own what follows the items.
    alignas(cache_line) Key last[2 * cache_line];
    const index_t most = max(n - cache_line / 2, 0) / N * N;
    const row_cursor rows = task.numbers.cursor(b);
    if (most > 0) read_apart(task, rows, t, most, items.keys);
    read_apart(task, rows, t + most, n - most, last);
    std::copy_n(last, n - most, items.keys + most);
    for (index_t i = 0; i < n; ++i) items.positions[i] = t + i;
    sort(items, spare, n, task.keep, task.format.octave());
  }

  /// Sorts n items, as far as the first `keep`. With an `octave`, they are floats' keys.
  JAGGED_DETAIL_NOINLINE static void sort(keyed<Key> items, keyed<Key> spare, index_t n, index_t keep,
                                          index_t octave = 0) {
    if (n <= most_counted) {
      spare.copy_from(items, n);
      return sort_leaf(spare, items, n);
    }
    const auto [lowest, highest] = range_of(items.keys, n);
    if (lowest == highest) return;
    // Most floats lie within a few octaves of the largest. Closing the gap around 0 keeps it from taking the buckets.
    const index_t gap = octave == 0 ? 0 : max(max(highest, ~index_t{lowest}) - 8 * octave, 0);
    const auto closed = [gap](index_t key) { return static_cast<std::uint64_t>(key - clamp(key, -gap, gap)); };
    const std::uint64_t first = closed(lowest);
    const int bits = static_cast<int>(clamp(bit_width(n) - 2, 4, most_digit_bits));
    const int shift = static_cast<int>(max(64 - __builtin_clzll(closed(highest) - first) - bits, 0));
    const auto digit = [=](index_t i) { return static_cast<index_t>((closed(items.keys[i]) - first) >> shift); };
    const index_t buckets = static_cast<index_t>((closed(highest) - first) >> shift) + 1;
    index_t ends[index_t{1} << most_digit_bits];
    std::fill_n(ends, buckets, 0);
    tally(n, digit, ends);
    start_groups(ends, buckets);
    deal(n, digit, ends, [=](index_t place, index_t i) { spare.set(place, items.keys[i], items.positions[i]); });
    if (shift == 0 && gap == 0) return items.copy_from(spare, min(n, keep));
    for (index_t bucket = 0, done = 0; done < min(n, keep);) {
      while (ends[bucket] == done) ++bucket;
      while (bucket + 1 < buckets && ends[bucket + 1] - done <= most_in_leaf) ++bucket;
      const index_t size = ends[bucket] - done;
      if (size <= most_counted) {
        sort_leaf(spare + done, items + done, size);
      } else {
        sort(spare + done, items + done, size, keep - done);
        (items + done).copy_from(spare + done, size);
      }
      done += size;
    }
  }

  /// Puts the first k of tokens [t, t + n) of sequence b in `best`, in order, and returns how many there are.
  /// It reads a block at a time, and looks only at keys that beat the k-th best so far.
  static index_t select(const sort_task& task, index_t b, index_t t, index_t n, keyed<Key> best) {
    constexpr index_t block = tuning::buffered_bytes / size_of<Key>;
    alignas(cache_line) Key keys[block + cache_line];
    keyed_array<Key, 3 * tuning::most_selected + 2 * N + 32> found;
    keyed_array<Key, 3 * tuning::most_selected + 2 * N + 32> spare;
    const index_t k = task.keep;
    const row_cursor rows = task.numbers.cursor(b);
    index_t count = 0;
    Key bound = top;    // no later key above it is wanted
    bool full = false;  // nor one that equals it
    for (const index_t end = t + n; t < end; t += block) {
      const index_t size = min(block, end - t);
      read_apart(task, rows, t, size, keys);
      const index_t passing = full ? count_below(keys, size, bound) : size;
      if (passing == 0) continue;
      Key most = full ? static_cast<Key>(bound - 1) : top;
      if (passing > 2 * k + 8 && size >= 2 * k + N)
        most = static_cast<Key>(min(most, bound_on_kth(keys, size, k, spare)));
      for (index_t i = 0; i < size; i += N) {
        std::uint32_t bits = word_bits(bits_as<words>(load_vector<V>(address_of(keys + i)) <= most));
        for (bits &= sizeof(Key) == 4 ? UINT32_MAX : 0x55555555U; bits != 0; bits &= bits - 1) {
          const index_t at = i + lowest_bit(bits) / (size_of<Key> / 4);
          keyed<Key>(found).set(count, keys[at], t + at);
          count += at < size;
        }
        if (count >= 3 * k + 32 || (i + N >= size && count >= (full ? 2 * k : k) && t + block < end)) {
          sort(found, spare, count, k);
          count = k;
          bound = found.keys[k - 1];
          full = true;
          if (bound == std::numeric_limits<Key>::min()) break;
          most = static_cast<Key>(min(most, index_t{bound} - 1));
        }
      }
    }
    sort(found, spare, count, k);
    best.copy_from(found, min(count, k));
    return min(count, k);
  }

 private:
  static constexpr int most_digit_bits = 10;

  JAGGED_DETAIL_INLINE static V keys_of(V bits, const key_format& format) {
    V key = bits & static_cast<Key>(format.kept);
    if (format.infinity != 0) {
      key = key > static_cast<Key>(format.infinity) ? splat<Key, N>(static_cast<Key>(format.infinity + 1))
            : bits < 0                              ? -key
                                                    : key;
    }
    return key ^ static_cast<Key>(format.flipped);
  }

  JAGGED_DETAIL_INLINE static V bits_at(address_t address, index_t bytes, index_t count, address_t limit) {
    if (bytes == size_of<Key>) return load_elements<Key, Key, N>(address, count, limit);
    return bytes == 2 ? load_elements<std::int16_t, Key, N>(address, count, limit)
                      : load_elements<std::int8_t, Key, N>(address, count, limit);
  }

  JAGGED_DETAIL_NOINLINE static void read_apart(const sort_task& task, const row_cursor& rows, index_t t, index_t n,
                                                Key* keys) {
    read(task, rows, t, n, keys);
  }

  /// The places of up to `most_counted` keys in their sorted order.
  class ranks {
   public:
    /// Whole vectors of `keys` are read. The first `padded` are compared with, so those past n must be the highest.
    JAGGED_DETAIL_INLINE ranks(const Key* keys, index_t n, index_t padded) {
      for (index_t i = 0; i < n; i += 2 * N) {
        const V a = load_vector<V>(address_of(keys + i));
        const V b = load_vector<V>(address_of(keys + i + N));
        V below_a{};
        V below_b{};
        for (index_t j = 0; j < padded; j += 2) {
          below_a = keys[j] < a ? below_a + 1 : below_a;
          below_b = keys[j] < b ? below_b + 1 : below_b;
          below_a = keys[j + 1] < a ? below_a + 1 : below_a;
          below_b = keys[j + 1] < b ? below_b + 1 : below_b;
        }
        store_vector(address_of(below_ + i), below_a);
        store_vector(address_of(below_ + i + N), below_b);
      }
    }
    /// Equal keys get their places in the order in which they ask.
    JAGGED_DETAIL_INLINE index_t take(index_t i) { return below_[i] + taken_[below_[i]]++; }

   private:
    alignas(cache_line) Key below_[most_counted];
    std::uint8_t taken_[most_counted] = {};
  };

  JAGGED_DETAIL_NOINLINE static void sort_leaf(keyed<Key> from, keyed<Key> to, index_t n) {
    alignas(cache_line) Key keys[most_counted + cache_line];
    for (index_t i = 0; i < n; i += N)
      store_vector(address_of(keys + i), load_elements<Key, Key, N>(address_of(from.keys + i), n - i, no_slack));
    keys[n] = top;
    ranks places(keys, n, n);
    for (index_t i = 0; i < n; ++i) to.set(places.take(i), keys[i], from.positions[i]);
  }

  /// For at least a vector of keys.
  JAGGED_DETAIL_INLINE static std::pair<Key, Key> range_of(const Key* keys, index_t n) {
    V low = load_vector<V>(address_of(keys + n - N));
    V high = low;
    for (index_t i = 0; i + N < n; i += N) {
      const V v = load_vector<V>(address_of(keys + i));
      low = v < low ? v : low;
      high = v > high ? v : high;
    }
    index_t lowest = top;
    index_t highest = ~lowest;
    for (int lane = 0; lane < N; ++lane) {
      lowest = min(lowest, low[lane]);
      highest = max(highest, high[lane]);
    }
    return {static_cast<Key>(lowest), static_cast<Key>(highest)};
  }

  JAGGED_DETAIL_INLINE static index_t count_below(const Key* keys, index_t n, Key bound) {
    V counts{};
    for (index_t i = 0; i < n; i += N) counts = load_vector<V>(address_of(keys + i)) < bound ? counts + 1 : counts;
    index_t total = 0;
    for (int lane = 0; lane < N; ++lane) total += counts[lane];
    return total;
  }

  /// A key that at least k of the n do not exceed: the k-th of the minima of about 2k groups.
  JAGGED_DETAIL_NOINLINE static Key bound_on_kth(const Key* keys, index_t n, index_t k, keyed<Key> spare) {
    keyed_array<Key, 2 * tuning::most_selected + N> minima;
    const index_t groups = divide_up(2 * k, N) * N;
    for (index_t first = 0; first < groups; first += N) {
      V least = splat<Key, N>(top);
      for (index_t i = first; i < n; i += groups) {
        const V v = load_vector<V>(address_of(keys + i));
        least = v < least ? v : least;
      }
      store_vector(address_of(minima.keys + first), least);
    }
    std::fill_n(minima.positions, groups, 0);
    sort(minima, spare, groups, k);
    return minima.keys[k - 1];
  }
};
