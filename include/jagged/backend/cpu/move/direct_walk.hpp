// Narrow rows to or from a packed layout, one sequence after another, for what is too small or thin for tiles.
#pragma once

#include <jagged/backend/cpu/move/run_kernels.hpp>

namespace jagged::detail {

/// Shorter sequences, on average, do not repay the scattered stores that reading a packed layout by rank makes.
inline constexpr index_t least_ranked_length = 6;

/// Tokens [low, high) of the sequences at places [begin, end) of `order`, which is null for the caller's.
struct direct_part {
  const index_t* order;
  index_t begin;
  index_t end;
  index_t low;
  index_t high;
};

template <bool ToSteps, bool FromSteps, class Map, class Move>
JAGGED_DETAIL_NOINLINE void move_directly(const run_format& f, const Map map, const direct_part part, const Move move) {
  constexpr index_t step = map_traits<Map>::step;
  const addressing& target = f.job->to;
  const origins to_origin(target);
  const origins from_origin(f.job->from);
  const index_t* const offsets = f.job->from.offsets;
  const index_t to_stride = move.to_stride();
  const index_t from_stride = move.from_stride();
  const index_t* const to_steps = f.to_steps;
  const index_t* const from_steps = f.from_steps;
  for (index_t place = part.begin; place < part.end; ++place) {
    const index_t b = part.order != nullptr ? part.order[place] : place;
    const index_t n = offsets[b + 1] - offsets[b];
    const index_t stop = min(part.high, map.length(n));
    const index_t to = to_origin(b);
    const index_t from = from_origin(b);
    const run_list<Map> runs(map, min(part.low, stop), stop, n);
    for (int k = 0; k < map_traits<Map>::most_runs; ++k) {
      index_t t = runs.t[k];
      index_t source = runs.source[k];
      const auto move_token = [&](index_t i) {
        move(to + (ToSteps ? to_steps[t + i] : t + i) * to_stride,
             from + (FromSteps ? from_steps[source + i * step] : source + i * step) * from_stride);
      };
      const index_t end = t + runs.count[k];
      for (; t + 4 <= end; t += 4, source += 4 * step) {
        move_token(0);
        move_token(1);
        move_token(2);
        move_token(3);
      }
      for (; t < end; ++t, source += step) move_token(0);
    }
    if (!ToSteps && target.padded()) {
      const index_t padding = (target.width - stop) * to_stride;
      fill_bytes(f, target.pads_front ? to - padding : to + stop * to_stride, padding);
    }
  }
}

/// Whole sequences of a few tokens, in the caller's order and with no padding to write. At that length the loop's own
/// bookkeeping is the cost, so this one has none to spare.
template <bool ToSteps, class Move>
JAGGED_DETAIL_NOINLINE void move_few_tokens(const run_format& f, index_t begin, index_t end, const Move move) {
  const addressing& packed = ToSteps ? f.job->to : f.job->from;
  const origins other(ToSteps ? f.job->from : f.job->to);
  const index_t* const offsets = packed.offsets;
  const index_t* const ranks = packed.starts;
  const index_t* const steps = packed.step_offsets;
  const index_t base = packed.base;
  const index_t stride = move.to_stride();
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (n == 0) continue;
    const index_t column = base + ranks[b] * stride;
    const index_t row = other(b);
    ToSteps ? move(column, row) : move(row, column);
    for (index_t t = 1; t < n; ++t) {
      ToSteps ? move(column + steps[t] * stride, row + t * stride) : move(row + t * stride, column + steps[t] * stride);
    }
  }
}

/// Whether `move_directly` can do the job: even lengths, a packed side, and narrow rows that are adjacent on both.
inline bool suits_direct_walk(const run_format& f, payload what) {
  if (f.job->to.starts_late() || f.job->from.starts_late()) return false;
  return (f.to_steps != nullptr || f.from_steps != nullptr) && !f.job->fit.uneven && f.job->row.pieces == 1 &&
         f.bytes < wide_row_bytes && f.to_stride == f.bytes && f.from_stride == (what == payload::rows ? f.bytes : 1);
}

/// In the caller's order, and so to a padded destination, it takes whole sequences only.
template <payload What, class Map>
void move_directly(const run_format& f, const Map& map, const direct_part& part) {
  const addressing& to = f.job->to;
  with_row_mover<What>(f.bytes, [&](auto move) {
    if constexpr (What == payload::rows && std::is_same_v<Map, identity>) {
      if (part.order == nullptr && !to.padded() && to.slots < least_ranked_length * to.count) {
        if (f.from_steps == nullptr) return move_few_tokens<true>(f, part.begin, part.end, move);
        if (f.to_steps == nullptr) return move_few_tokens<false>(f, part.begin, part.end, move);
      }
    }
    if (f.from_steps == nullptr) return move_directly<true, false>(f, map, part, move);
    if (f.to_steps == nullptr) return move_directly<false, true>(f, map, part, move);
    move_directly<true, true>(f, map, part, move);
  });
}

}  // namespace jagged::detail
