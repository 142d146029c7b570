// The primitive that moves a batch on the CPU: it carries out the plan of strategy.hpp.
#pragma once

#include <jagged/backend/cpu/move/ranked_walk.hpp>
#include <jagged/backend/cpu/move/repeat_rows.hpp>
#include <jagged/backend/cpu/move/row_by_row.hpp>
#include <jagged/backend/cpu/move/segment_queue.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/dense_sequences.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Tokens [low, high) of sequences [begin, end), a sequence at a time. Returns false if the strategy leaves them.
template <payload What, move_set Set, class Map>
JAGGED_DETAIL_NOINLINE bool move_in_turn(const move_format& f, const Map& map, move_strategy strategy, index_t begin,
                                         index_t end, index_t low, index_t high) {
  using S = move_strategy;
  constexpr bool is_identity = std::is_same_v<Map, identity>;
  constexpr bool general = Set == move_set::general;
  const token_rows& to = f.job->to;
  const bool whole = low == 0 && high == size_limit;
  const bool takes_parts = !to.padded() && (strategy == S::row_by_row || strategy == S::repeats);
  if (!whole && !takes_parts) return false;
  // Padding is filled a block ahead of the tokens, which then find it in the cache.
  const index_t row = to.width * f.bytes;
  const bool at_once = !to.padded() || (end - begin) * row <= tuning::filled_bytes;
  const index_t least_block = strategy == S::step_table ? tuning::tabled_sequences : 1;
  const index_t block = at_once ? end - begin : max(tuning::filled_bytes / row, least_block);
  for (index_t stop = 0; begin < end; begin = stop) {
    stop = min(begin + block, end);
    if (to.padded()) JAGGED_DETAIL_DISPATCH(f.vectors, fill_padding(f, begin, stop));
    address_t limit = no_slack;  // which explains it
    if (whole && to.abutting) limit = to.origin(stop - 1) + to.length(stop - 1) * f.bytes;
    if (to.padded() && to.sequence_stride == row) limit = to.base + stop * row;

    if (strategy == S::row_by_row) move_tile_by_rows<What, Set>(f, map, {nullptr, begin, stop, low, high});
    if constexpr (map_traits<Map>::has_segments) {
      if (strategy == S::vectors)
        JAGGED_DETAIL_DISPATCH(f.vectors, move_dense_sequences<What>(f, map, begin, stop, limit));
    }
    if constexpr (general && What == payload::numbers && map_traits<Map>::has_segments) {
      if (strategy == S::step_table) JAGGED_DETAIL_DISPATCH(f.vectors, number_by_table(f, map, begin, stop, limit));
    }
    if constexpr (is_identity && What == payload::rows) {
      if (strategy == S::repeats) repeat_sequences(f, begin, stop, low, high, limit);
    }
    if constexpr (general && is_identity) {
      if (strategy == S::pages) JAGGED_DETAIL_DISPATCH(f.vectors, move_pages<What>(f, begin, stop));
      if (strategy == S::by_sequence) move_by_sequence<What>(pair_of(*f.job), to.ranked(), f.bytes, begin, stop);
    }
  }
  return true;
}

/// Walks one thread's part of a batch.
template <payload What, move_set Set, class Map>
class walker {
  using map_info = map_traits<Map>;

 public:
  walker(const move_format& format, const Map& map, const move_plan& plan)
      : job_(*format.job), map_(map), plan_(plan), queue_(format) {}

  /// Slots [low, high) of the sequences at places [begin, end).
  JAGGED_DETAIL_NOINLINE void visit(index_t begin, index_t end, index_t low, index_t high) {
    if (job_.to.strides_vary() || job_.from.strides_vary()) {
      for (index_t b = begin; b < end; ++b) visit_alone(b, low, high);
    } else if (plan_.tile_slots > 0) {
      for (; begin < end; begin += plan_.visits.group) visit_group(begin, plan_.visits.group_end(begin), low, high);
    } else if (!plan_.takes_sequences() ||
               !move_in_turn<What, Set>(queue_.format, map_, plan_.strategy, begin, end, low, high)) {
      queue_tile(begin, end, low, high);
    }
    queue_.flush();
  }

 private:
  void visit_alone(index_t b, index_t low, index_t high) {
    queue_.format.sequence = b;
    queue_.format.to_stride = job_.to.token_stride_of(b);
    queue_.format.from_stride = job_.from.token_stride_of(b);
    queue_tile(b, b + 1, low, high);
    queue_.flush();
  }

  void visit_group(index_t begin, index_t end, index_t low, index_t high) {
    const visit_order& visits = plan_.visits;
    if constexpr (Set == move_set::general && map_info::has_segments) {
      if (plan_.takes_steps()) ranked_walk<What, Map>(queue_.format, map_, plan_).move(begin, end, low, high);
    }
    while (low < high && (visits.order == nullptr || (begin < end && visits.slots(begin) > low))) {
      while (begin < end && visits.slots(end - 1) <= low) --end;
      while (begin < end && visits.slots(begin) <= low) ++begin;
      if (begin == end) return;
      const index_t slots = end - begin < tuning::least_tile_sequences ? tuning::thin_tile_slots : plan_.tile_slots;
      const index_t next = end - begin == 1 ? high : min(low + (plan_.tile_slots > 1 ? slots : 1), high);
      if (plan_.rest == move_strategy::row_by_row) {
        move_tile_by_rows<What, Set>(queue_.format, map_, {visits.order, begin, end, low, next});
      } else {
        queue_tile(begin, end, low, next);
      }
      low = next;
    }
  }

  JAGGED_DETAIL_NOINLINE void queue_tile(index_t begin, index_t end, index_t low, index_t high) {
    const token_rows& to = job_.to;
    const origins to_origins(to);
    const origins from_origins(job_.from);
    const Map map = map_;
    // A walk by the source's steps meets reversed tokens from the last.
    const bool mirrored = map_info::direction < 0 && plan_.strategy == move_strategy::by_step && plan_.ranked != &to;
    segment* at = queue_.cursor;
    for (index_t place = begin; place < end; ++place) {
      const index_t b = plan_.visits.order != nullptr ? plan_.visits.order[place] : place;
      const index_t room = to.length(b);
      const index_t n = job_.from.length(b);
      const index_t lead = to.lead(room);
      const index_t stop = mirrored ? max(room - low, 0) : min(high, to.padded() ? to.width : room) - lead;
      const index_t start = mirrored ? max(room - high, 0) : min(low - lead, stop);
      const placement p = detail::place(job_.fit.keep_last, room, map.length(n));
      const index_t first = clamp(p.begin, start, stop);
      const index_t last = clamp(p.end, start, stop);
      const index_t to_first = to.first(b);
      const index_t from_first = job_.from.first(b);
      const auto add = [&, to_origin = to_origins(b), from_origin = from_origins(b)](index_t t, index_t source,
                                                                                     index_t count) {
        queue_.add(at, {to_origin, from_origin, to_first + t, source == none ? none : from_first + source, count});
      };
      add(start, none, first - start);
      if constexpr (map_info::has_segments) {
        map_info::segments(map, first + p.shift, last + p.shift, n,
                           [&](index_t t, index_t source, index_t count) { add(t - p.shift, source, count); });
      } else {
        for (index_t t = first; t < last; ++t) {
          const index_t source = map.source(t + p.shift, n);
          add(t, outside(source, n) ? none : source, 1);
        }
      }
      add(last, none, stop - last);
    }
    queue_.cursor = at;
  }

  const move_job& job_;
  const Map& map_;
  const move_plan& plan_;
  segment_queue<What, Set> queue_;
};

/// `move_strategy::one_block`: all the tokens as if they were a single sequence.
template <payload What, move_set Set>
void move_as_one(const cpu& dev, const move_format& f) {
  const token_rows& to = f.job->to;
  const token_rows& from = f.job->from;
  const auto start = [](const token_rows& side) { return side.ranked() ? side.base : side.origin(0); };
  for_each_range(dev, to.offsets[to.count], 2 * f.bytes * f.job->row.pieces, [&](index_t begin, index_t end) {
    segment_queue<What, Set> queue(f);
    if (to.ranked()) queue.format.to_steps = queue.format.from_steps = nullptr;
    queue.add(queue.cursor, {start(to), start(from), to.first(0) + begin, from.first(0) + begin, end - begin});
    queue.flush();
  });
}

/// Writes every slot of `job.to` from the token that `map` names in `job.from`, or with the fill.
template <payload What, move_set Set = move_set::general, class Map>
void move_rows(const cpu& dev, const move_job& job, const Map& map) {
  if (job.to.slots == 0 || job.row.bytes * job.row.pieces == 0) return;
  const move_format format(dev, job, map_traits<Map>::direction);
  const move_plan plan = plan_move<What, Set>(format, map);
  if constexpr (std::is_same_v<Map, identity>) {
    if (plan.strategy == move_strategy::one_block) return move_as_one<What, Set>(dev, format);
  }
  const index_t bytes = saturating_product(job.to.slots, 2 * job.row.bytes * job.row.pieces);
  const index_t parts = task_count(dev, saturating_sum(bytes, plan.visits.count * 4 * size_of<index_t>));
  const auto walk_part = [&](index_t part) {
    walker<What, Set, Map> walk(format, map, plan);
    visit_part(plan.visits, parts, part,
               [&](index_t begin, index_t end, index_t low, index_t high) { walk.visit(begin, end, low, high); });
  };
  if (parts > 1) return run_shared(*settings_of(dev).threads, parts, walk_part);
  if (!plan.takes_sequences() || !move_in_turn<What, Set>(format, map, plan.strategy, 0, job.to.count, 0, size_limit))
    walk_part(0);
  finish_streaming(format.stream);
}

}  // namespace jagged::detail
