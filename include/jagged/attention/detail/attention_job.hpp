// What the kernels of attention are given, and how a sequence is cut into units of work for them.
//
// The heads of the queries that share a head of keys are a group. A row is one head of one query, and a group's rows go
// token by token. With many rows, a unit is a panel: a few tiles of one group's rows. Where they are only one tile, the
// keys are cut into chunks too. With a few rows, as in decoding, a unit is a chunk for all the groups.
#pragma once

#include <jagged/attention/detail/cached_rows.hpp>

namespace jagged::detail {

/// A masked score, and the peak of no scores. They are finite, so that their difference is no NaN.
inline constexpr float hidden_score = -3e38F;
inline constexpr float no_peak = -1e38F;

/// A bias of this or less hides its key.
inline constexpr float hiding_bias = -1e30F;

/// An optional array of floats, with strides in bytes. They are 0 along an axis that serves all.
template <int Rank>
struct float_table {
  bool given = false;
  address_t address = 0;
  byte_stride strides[Rank] = {};
  index_t width = 0;  // the last extent

  explicit float_table(const std::optional<tensor_view<const float, Rank>>& v) {
    if (!v) return;
    given = true;
    address = address_of(v->data());
    width = v->extent(Rank - 1);
    for (int axis = 0; axis < Rank; ++axis) strides[axis] = v->extent(axis) == 1 ? 0 : v->stride(axis) * size_of<float>;
  }
  float at(index_t i) const { return load<float>(address + i * strides[0]); }
};

/// What a model does to its scores.
struct score_terms {
  float softcap;  // 0 for none
  float_table<1> slopes;
  float_table<2> distance_bias;
  float_table<4> bias;
  float_table<1> sinks;

  bool any_added() const { return slopes.given || distance_bias.given || bias.given; }
};

/// Rows [first, first + count) of the group `head` of sequence b.
struct group_rows {
  index_t b;
  index_t head;
  index_t first;
  index_t count;
};

/// How many of a block's scores the added terms hide.
enum class hiding { none, some, all };

struct key_range {
  index_t begin;
  index_t end;
};

struct attention_job {
  const head_rows& queries;
  const cached_rows& keys;
  const cached_rows& values;
  const head_rows& out;
  const head_rows* logs;  // or null. Its elements are the heads
  const score_terms& terms;
  index_t count;
  index_t group;
  float scale;
  index_t behind;  // a query sees at most this many keys before its own,
  index_t beyond;  // and this many after

  index_t rows(index_t b) const { return queries.length(b) * group; }
  index_t own_key(index_t b, index_t t) const { return t + keys.length(b) - queries.length(b); }
  /// The keys that any of queries [first, last] sees.
  key_range seen_by(index_t b, index_t first, index_t last) const {
    const index_t begin = max(own_key(b, first) - behind, 0);
    return {begin, clamp(own_key(b, last) + beyond + 1, begin, keys.length(b))};
  }
  key_range seen(index_t b) const { return seen_by(b, 0, queries.length(b) - 1); }
  index_t panel_rows() const {
    const index_t floats = max(pitch_of(keys.size) + pitch_of(values.size), 1);
    return tuning::tile_rows * clamp(tuning::panel_floats / floats, 1, tuning::panel_tiles);
  }
  index_t chunks(index_t b) const {
    if (rows(b) > tuning::tile_rows || keys.length(b) <= tuning::chunk_keys) return 1;
    return max(divide_up(seen(b).end - seen(b).begin, tuning::chunk_keys), 1);
  }
  key_range chunk(index_t b, index_t number) const {
    const index_t begin = seen(b).begin + number * tuning::chunk_keys;
    return {begin, min(begin + tuning::chunk_keys, seen(b).end)};
  }

  /// A row's state after a chunk is its weighted sum of values, and then its peak score and its total weight.
  index_t state_pitch() const { return pitch_of(values.size) + 16; }
  index_t state_floats(index_t b) const { return keys.heads * rows(b) * state_pitch(); }

  /// Where the bias of one head of query t begins.
  address_t bias_address(index_t b, index_t head, index_t t) const {
    return terms.bias.address + b * terms.bias.strides[0] + head * terms.bias.strides[1] + t * terms.bias.strides[2];
  }

  /// Where the logsumexp of a row of the group `head` goes.
  index_t log_address(index_t b, index_t head, index_t row) const {
    index_t token = 0;
    logs->list(b, row / group, 1, &token);
    return token + (head * group + row % group) * logs->form(b).stride;
  }
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/scores.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/results.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/many_queries.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/cache_reader.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/few_queries.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
