// The primitive that sorts within sequences on a GPU: a stable sort of all tokens by key, and then by sequence.
// That costs the same for any mix of lengths.
#pragma once

#include <jagged/backend/gpu/primitives.hpp>
#include <jagged/layout/token_rows.hpp>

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

template <class Runtime, class Key>
void sort_sequences(const gpu<Runtime>& dev, const addressing& batch, index_t total, const Key& key, int bits,
                    index_t /*keep*/, index_t* order) {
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

}  // namespace jagged::detail
