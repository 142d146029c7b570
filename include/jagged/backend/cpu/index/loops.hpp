// Loops and running sums on the CPU.
#pragma once

#include <jagged/backend/cpu/partition.hpp>
#include <jagged/core/arguments.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

template <class F>
void for_each_index(const cpu& dev, index_t n, const F& f, index_t item_bytes = 2 * size_of<index_t>) {
  for_each_range(dev, n, item_bytes, [f](index_t begin, index_t end) {
    const F local = f;  // stores cannot alias a local, so its members stay in registers
    for (index_t i = begin; i < end; ++i) local(i);
  });
}

template <class F>
void for_each_segment(const cpu& dev, index_t count, const index_t* offsets, index_t /*total*/, const F& f,
                      index_t token_bytes = 4 * size_of<index_t>) {
  share_sequences(dev, count, offsets, token_bytes,
                  [&f, offsets](index_t begin, index_t end, index_t low, index_t high) {
                    const F local = f;
                    for (index_t b = begin; b < end; ++b) local(b, low, min(high, offsets[b + 1] - offsets[b]));
                  });
}

template <class F>
void for_each_whole(const cpu& dev, index_t count, const index_t* offsets, const F& f, index_t token_bytes) {
  share_sequences(dev, count, offsets, token_bytes, [&f](index_t begin, index_t end, index_t low, index_t /*high*/) {
    const F local = f;
    for (index_t b = low == 0 ? begin : end; b < end; ++b) local(b);
  });
}

/// Whether a sample of the sequences is mostly empty, so that testing each one's length would mispredict or waste work.
inline bool mostly_empty(const index_t* offsets, index_t count) {
  constexpr index_t samples = tuning::sampled_sequences;
  if (count < 8 * samples) return false;
  index_t empty = 0;
  for (index_t b = 0, step = count / samples; b < samples * step; b += step) empty += offsets[b + 1] == offsets[b];
  return 2 * empty > samples;
}

/// Lists the sequences of [begin, end) that have tokens, without a branch. Returns their number.
JAGGED_DETAIL_NOINLINE inline index_t list_busy(const index_t* offsets, index_t begin, index_t end, index_t* busy) {
  index_t count = 0;
  for (index_t b = begin, before = offsets[b]; b < end; ++b) {
    busy[count] = b;
    count += offsets[b + 1] != std::exchange(before, offsets[b + 1]);
  }
  return count;
}

template <class F>
void for_each_by_step(const cpu& dev, index_t count, const index_t* offsets, index_t /*total*/, index_t /*max_length*/,
                      F f) {
  const scratch<> memory(dev, count + 1);
  index_t* alive = memory.data();
  index_t left = 0;
  for (index_t b = 0; b < count; ++b) {
    alive[left] = b;
    left += offsets[b + 1] > offsets[b];
  }
  for (index_t t = 0, place = 0; left > 0; ++t) {
    index_t kept = 0;
    for (index_t i = 0; i < left; ++i) {
      const index_t b = alive[i];
      alive[kept] = b;
      kept += offsets[b + 1] - offsets[b] > t + 1;
      f(place++, t, b);
    }
    left = kept;
  }
}

template <class Value, class Store>
void scan(const cpu& /*dev*/, index_t n, Value value, Store store) {
  index_t sum = 0;
  const auto step = [&](index_t i) __attribute__((always_inline)) { store(i, std::exchange(sum, sum + value(i))); };
  index_t i = 0;
  for (; i + 4 <= n; i += 4) {
    step(i);
    step(i + 1);
    step(i + 2);
    step(i + 3);
  }
  for (index_t left = n & 3; left > 0; --left) step(i++);  // `i < n` draws a false warning from g++ 12 for constant n
  store(n, sum);
}

template <class Key, class Store>
void count_below(const cpu& /*dev*/, index_t n, Key key, index_t values, Store store) {
  index_t i = 0;
  for (index_t v = 0; v < values;) {
    i = gallop(i, n, [&](index_t at) { return key(at) < v; });
    for (const index_t end = i < n ? min(key(i) + 1, values) : values; v < end; ++v) store(v, i);
  }
}

}  // namespace jagged::detail
