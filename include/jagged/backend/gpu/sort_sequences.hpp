// The primitive that sorts within sequences on a GPU: a stable sort of all tokens by key, and then by sequence.
// That costs the same for any mix of lengths. Short sequences and a small top_k are ranked instead.
#pragma once

#include <jagged/backend/gpu/ranking.hpp>

namespace jagged::detail {

/// The sequence of token i, or `count` for items past the last token.
struct token_sequence {
  const index_t* offsets;
  index_t count;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return i < offsets[count] ? segment_of(offsets, count, i) : count;
  }
};

/// A token's key, with its sequence in the bits from `shift` up if there is room.
template <class Key>
struct token_key {
  token_sequence sequence;
  Key key;
  int shift;

  JAGGED_HOST_DEVICE std::uint64_t operator()(index_t i) const {
    const index_t b = sequence(i);
    return (b < sequence.count ? key(b, i - sequence.offsets[b]) : 0) |
           (shift < 64 ? static_cast<std::uint64_t>(b) << shift : 0);
  }
};

struct sequence_at {
  token_sequence sequence;
  const index_t* tokens;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return sequence(tokens[i]); }
};

/// Turns an item of `order`, a token or a place in `tokens`, into a position.
struct to_position {
  token_sequence sequence;
  const index_t* tokens;
  index_t* order;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    order[i] = (tokens != nullptr ? tokens[order[i]] : order[i]) - sequence.offsets[sequence(i)];
  }
};

/// Sets `order[offsets[b] + i]` to the position of the i-th token of sequence b in the stable order of `key(b, t)`.
template <class Runtime, class Key>
void sort_positions(const gpu<Runtime>& dev, const token_rows& batch, index_t total, const Key& key, int bits,
                    index_t* order) {
  const token_sequence sequence{batch.offsets, batch.count};
  const int sequence_bits = bit_width(batch.count | 1);
  const bool at_once = bits + sequence_bits <= 64;
  const scratch<> spare(dev, at_once ? total : 2 * total);
  index_t* const by_key = at_once ? nullptr : spare.data() + total;
  sorted_keys(dev, total, token_key<Key>{sequence, key, at_once ? bits : 64}, at_once ? bits + sequence_bits : bits,
              at_once ? order : by_key, spare.data());
  if (!at_once) sorted_keys(dev, total, sequence_at{sequence, by_key}, sequence_bits, order, spare.data());
  for_each_index(dev, total, to_position{sequence, by_key, order});
}

/// Writes result i of sequence b, or one for each item of `[count, keep]`.
template <class T>
struct write_sorted {
  sort_job job;
  const index_t* order;
  T fill;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t i) const {
    write_result(job, b, i, i < job.x.length(b) ? order[job.x.offsets[b] + i] : none, fill);
  }
  JAGGED_HOST_DEVICE void operator()(index_t item) const { (*this)(item / job.keep, item % job.keep); }
};

template <class T, class Runtime>
void sort_sequences(const gpu<Runtime>& dev, const sort_job& job) {
  if (can_rank(job)) return rank_sequences<T>(dev, job);
  const token_rows& at = job.x;
  const scratch<> order(dev, job.total);
  sort_positions(dev, at, job.total, sort_key<T>{job.x, job.descending}, sort_key<T>::bits, order.data());
  if (job.fill == nullptr)
    return for_each_token(dev, at.count, at.offsets, job.total, write_sorted<T>{job, order.data(), {}});
  for_each_index(dev, at.count * job.keep, write_sorted<T>{job, order.data(), *static_cast<const T*>(job.fill)});
}

}  // namespace jagged::detail
