// The primitive that sorts within sequences on the CPU.
#pragma once

#include <algorithm>

#include <jagged/backend/cpu/fold/run_column_op.hpp>
#include <jagged/backend/cpu/index/sorts.hpp>

namespace jagged::detail {

/// Positions break ties, so no two are equal and any sort is stable.
struct keyed_token {
  std::uint64_t key;
  index_t position;

  bool operator<(const keyed_token& other) const {
    return (key < other.key) | ((key == other.key) & (position < other.position));
  }
};

/// Writes items [begin, end) of the merge of two sorted runs.
inline void merge_part(const keyed_token* a, index_t a_size, const keyed_token* b, index_t b_size, index_t begin,
                       index_t end, keyed_token* out) {
  const auto taken_from_a = [&](index_t n) {
    return partition_point(max(n - b_size, 0), min(n, a_size), [&](index_t i) { return a[i] < b[n - i - 1]; });
  };
  const index_t first = taken_from_a(begin);
  const index_t stop = taken_from_a(end);
  std::merge(a + first, a + stop, b + (begin - first), b + (end - stop), out + begin);
}

/// For each sequence b and each i < `keep`, sets `order[offsets[b] + i]` to the position of its i-th token in the
/// stable order of `key(b, t)`, which has `bits` bits. There are at most `total` tokens.
template <class Key>
void sort_sequences(const cpu& dev, const addressing& batch, index_t total, const Key& key, int /*bits*/, index_t keep,
                    index_t* order) {
  constexpr index_t token_bytes = 256;  // a sort costs as much as moving this
  const index_t* const offsets = batch.offsets;
  const chunking cut{offsets, batch.count, 8192};
  const bool any_long = batch.max_length > cut.size;
  const scratch<keyed_token> memory(dev, any_long ? 2 * total : total);
  keyed_token* from = memory.data();
  const auto sort_part = [&](index_t b, index_t begin, index_t end) {
    keyed_token* const items = from + offsets[b];
    for (index_t t = begin; t < end; ++t) items[t] = {key(b, t), t};
    const index_t stop = begin + min(keep, end - begin);
    if (stop < end) std::nth_element(items + begin, items + stop, items + end);
    std::sort(items + begin, items + stop);
  };
  const auto report = [&](index_t b, index_t begin, index_t end) {
    for (index_t i = offsets[b] + begin; i < offsets[b] + min(end, keep); ++i) order[i] = from[i].position;
  };
  const auto end_of = [&](index_t b, index_t k) { return min((k + 1) * cut.size, batch.length(b)); };
  const auto skip = [](index_t, index_t) {};
  share_chunks(
      dev, cut, any_long, token_bytes,
      [&](index_t begin, index_t end) {
        for (index_t b = begin; b < end; ++b) {
          sort_part(b, 0, batch.length(b));
          report(b, 0, batch.length(b));
        }
      },
      [&](index_t b, index_t k) { sort_part(b, k * cut.size, end_of(b, k)); });
  if (!any_long) return;

  // Each round merges pairs of runs, of which only the first `keep` items matter, one chunk of output at a time.
  keyed_token* to = from + total;
  for (index_t run = cut.size; run < batch.max_length; run *= 2, std::swap(from, to)) {
    share_chunks(dev, cut, true, token_bytes, skip, [&](index_t b, index_t k) {
      const index_t pair = k * cut.size / (2 * run) * (2 * run);
      const index_t left = min(run, batch.length(b) - pair);
      const index_t right = min(run, batch.length(b) - pair - left);
      const index_t end = min(end_of(b, k) - pair, keep);
      const keyed_token* const a = from + offsets[b] + pair;
      if (k * cut.size - pair < end)
        merge_part(a, min(left, keep), a + left, min(right, keep), k * cut.size - pair, end, to + offsets[b] + pair);
    });
  }
  share_chunks(dev, cut, true, token_bytes, skip, [&](index_t b, index_t k) { report(b, k * cut.size, end_of(b, k)); });
}

}  // namespace jagged::detail
