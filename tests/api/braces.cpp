// Every call that takes integers in braces since version 0.2, in both of its forms.
#include <jagged/jagged.hpp>

#include "checks.hpp"

namespace program {
using namespace jagged;

const cpu dev;

static void layouts() {
  catted<> cat;
  packed<> pack;
  padded<> pad;
  spans<> apart;
  catted_from_lengths(dev, {1, 2}, cat);
  EQUAL(cat.offsets(), {0, 1, 3});
  catted_from_offsets(dev, {0, 2, 3}, cat);
  EQUAL(lengths_of(dev, cat), {2, 1});
  EQUAL(lengths_of(dev, catted_from_offsets(dev, {0, 1, 3})), {1, 2});
  packed_from_lengths(dev, {1, 2}, pack);
  EQUAL(pack.batch_sizes(), {2, 1});
  HOLDS(packed_from_lengths(dev, {1, 2}).total() == 3);
  packed_from_batch_sizes(dev, {2, 1}, pack);
  EQUAL(lengths_of(dev, pack), {2, 1});
  packed_from_batch_sizes(dev, {2, 1}, ints{1, 0}, pack);
  EQUAL(lengths_of(dev, pack), {1, 2});
  EQUAL(lengths_of(dev, packed_from_batch_sizes(dev, {2, 1})), {2, 1});
  EQUAL(lengths_of(dev, packed_from_batch_sizes(dev, {2, 1}, ints{1, 0})), {1, 2});
  padded_from_lengths(dev, {1, 2}, 3, pad);
  EQUAL(last_indices(dev, pad), {0, 4});
  EQUAL(last_indices(dev, padded_from_lengths(dev, {1, 2}, 3)), {0, 4});
  spans_from_starts(dev, {4, 0}, {1, 2}, apart);
  EQUAL(last_indices(dev, apart), {4, 1});
  EQUAL(last_indices(dev, spans_from_starts(dev, {4, 0}, {1, 2})), {4, 1});

  select_sequences(dev, cat, {1, 0}, apart);
  EQUAL(last_indices(dev, apart), {2, 1});
  EQUAL(last_indices(dev, select_sequences(dev, cat, {1, 0})), {2, 1});
  slice_sequences(dev, cat, {0, 0}, {1, 1}, apart);
  EQUAL(last_indices(dev, apart), {0, 2});
  EQUAL(last_indices(dev, slice_sequences(dev, cat, {0, 0}, {1, 1})), {0, 2});

  HOLDS(!validate_lengths({1, 2}) && validate_lengths({1, -2}));
  HOLDS(!validate_offsets({0, 2}) && validate_offsets({2, 0}));
  HOLDS(!validate_batch_sizes({2, 1}) && validate_batch_sizes({1, 2}));
  HOLDS(!validate_spans({1}, {2}, 3) && validate_spans({1}, {2}, 2));
}

static void sizes() {
  using wide = buffer<index_t>;
  EQUAL(typed<wide>(accumulate_sizes(dev, {1, 2})), {0, 1});
  EQUAL(WRITES(2, accumulate_sizes(dev, {1, 2}, out)), {0, 1});
  EQUAL(typed<wide>(lengths_to_offsets(dev, {1, 2})), {0, 1, 3});
  EQUAL(WRITES(3, lengths_to_offsets(dev, {1, 2}, out)), {0, 1, 3});
  EQUAL(typed<wide>(offsets_to_lengths(dev, {0, 1, 3})), {1, 2});
  EQUAL(WRITES(2, offsets_to_lengths(dev, {0, 1, 3}, out)), {1, 2});
  EQUAL(lengths_to_mask(dev, {1, 2}, 2), {1, 0, 1, 1});
  EQUAL(WRITES(4, lengths_to_mask(dev, {1, 2}, view(out.data(), 2, 2))), {1, 0, 1, 1});

  longs two(2), three(3);
  EQUAL(sizes_to_sorting_indices(dev, {1, 2}).sorted_indices, {1, 0});
  EQUAL(WRITES(2, sizes_to_sorting_indices(dev, {1, 2}, out, two)), {1, 0});
  EQUAL(batch_sizes_to_ptr(dev, {2, 1}).token_ptr, {0, 0, 1});
  EQUAL(WRITES(3, batch_sizes_to_ptr(dev, {2, 1}, out, three, two)), {0, 0, 1});
  EQUAL(token_sizes_to_ptr(dev, {1, 2}).batch_ptr, {0, 1, 1});
  EQUAL(WRITES(3, token_sizes_to_ptr(dev, {1, 2}, three, out, two)), {0, 1, 1});
  EQUAL(batch_sizes_to_token_sizes(dev, {3, 1}), {2, 1, 1});
  EQUAL(WRITES(3, batch_sizes_to_token_sizes(dev, {3, 1}, out)), {2, 1, 1});
  EQUAL(token_sizes_to_batch_sizes(dev, {1, 3}), {2, 1, 1});
  EQUAL(WRITES(3, token_sizes_to_batch_sizes(dev, {1, 3}, out)), {2, 1, 1});
}

static void plans() {
  HOLDS(batch_by_length({2, 2, 4}, 4).count == 2);
  HOLDS(pack_bins({2, 2, 4}, 4).count == 2);
  EQUAL(shard_by_tokens({2, 2, 4}, 2).counts, {4, 4});
}

static void recurrent() {
  const floats cells{1, 3, 2, 0};
  const auto input = view(cells.data(), 2, 2);
  const auto sequence = pack_padded_sequence(dev, input, {2, 1});
  EQUAL(sequence.data(), {1, 3, 2});
  packed<> layout;
  EQUAL(WRITES_FLOATS(3, pack_padded_sequence(dev, input, {2, 1}, out, layout)), {1, 3, 2});
  const auto parts = unpad_sequence(dev, input, {2, 1});
  EQUAL(parts[0], {1, 2});
  std::vector<floats> rows{floats(2), floats(1)};
  unpad_sequence(dev, input, {2, 1}, rows);
  EQUAL(rows[1], {3});
}

}  // namespace program

int main() {
  program::layouts();
  program::sizes();
  program::plans();
  program::recurrent();
}
