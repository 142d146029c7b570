// The primitive that moves a batch on the CPU: it carries out the plan of strategy.hpp.
#pragma once

#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/backend/cpu/move/ranked_walk.hpp>
#include <jagged/backend/cpu/move/repeat_rows.hpp>
#include <jagged/backend/cpu/move/row_by_row.hpp>
#include <jagged/backend/cpu/move/segment_queue.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/dense_sequences.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// `move_strategy::repeats`, on tokens [low, high). Only one sequence is ever taken in part.
inline void repeat_sequences(const move_format& f, index_t begin, index_t end, index_t low, index_t high,
                             address_t limit) {
  const token_rows& to = f.job->to;
  const token_rows& from = f.job->from;
  const bool sparse = mostly_empty(to.offsets + begin, end - begin);
  index_t busy[tuning::listed_sequences];
  repeat_task task{origins(to),
                   to.abutting ? limit : no_slack,
                   from.base,
                   from.sequence_stride,
                   from.sequence_stride == f.bytes ? from.base + to.count * f.bytes : no_slack,
                   f.bytes,
                   to.offsets,
                   sparse ? busy : nullptr,
                   begin,
                   end,
                   min(high, low > 0 ? to.length(begin) : high) - low,
                   sparse ? 0 : 3 * to.offsets[to.count] / (2 * to.count)};
  task.to.base += low * f.bytes;
  for (; begin < end; begin = sparse ? begin + tuning::listed_sequences : end) {
    if (sparse)
      task.begin = 0, task.end = list_busy(to.offsets, begin, min(begin + tuning::listed_sequences, end), busy);
    JAGGED_DETAIL_DISPATCH(f.vectors, repeat_rows(task));
  }
}

/// Only maps that the queue serves badly get a typed loop for packed layouts, which takes time to compile.
template <payload What, class Map>
void move_rows_of(const move_format& f, const Map& map, const sequence_tile& tile) {
  with_narrow_copier<What>(f.bytes, [&](auto copy) {
    if constexpr (map_traits<Map>::most_segments != 1) {
      if (f.to_steps != nullptr || f.from_steps != nullptr) return move_row_by_row<What, true>(f, map, tile, copy);
    }
    move_row_by_row<What, false>(f, map, tile, copy);
  });
}

/// Tokens [low, high) of sequences [begin, end), if the strategy takes those a sequence at a time.
template <payload What, class Map>
JAGGED_DETAIL_NOINLINE bool move_in_turn(const move_format& f, const Map& map, move_strategy strategy, index_t begin,
                                         index_t end, index_t low, index_t high) {
  constexpr bool is_identity = std::is_same_v<Map, identity>;
  const token_rows& to = f.job->to;
  const bool whole = low == 0 && high == size_limit;
  const bool takes_parts = strategy == move_strategy::row_by_row || strategy == move_strategy::repeats;
  if constexpr (What == payload::rows && map_traits<Map>::has_segments && map_traits<Map>::direction > 0) {
    if (whole && strategy == move_strategy::memcpys) return copy_each_sequence(f, map, begin, end), true;
  }
  if (!takes_parts && strategy != move_strategy::vectors && strategy != move_strategy::step_table &&
      strategy != move_strategy::by_sequence)
    return false;
  if (!whole && (to.padded() || !takes_parts)) return false;
  // Padding is filled a block ahead of the tokens, which then find it in the cache.
  const index_t row = to.width * f.bytes;
  const index_t block = !to.padded() || (end - begin) * row <= tuning::filled_bytes
                            ? end - begin
                            : max(tuning::filled_bytes / row, strategy == move_strategy::step_table ? 64 : 1);
  for (index_t stop = 0; begin < end; begin = stop) {
    stop = min(begin + block, end);
    if (to.padded()) JAGGED_DETAIL_DISPATCH(f.vectors, fill_padding(f, begin, stop));
    const address_t limit = !whole        ? no_slack
                            : to.abutting ? to.origin(stop - 1) + to.length(stop - 1) * f.bytes
                            : to.padded() && to.sequence_stride == row ? to.base + stop * row
                                                                       : no_slack;
    if (strategy == move_strategy::vectors) {
      if constexpr (map_traits<Map>::has_segments)
        JAGGED_DETAIL_DISPATCH(f.vectors, move_dense_sequences<What>(f, map, begin, stop, limit));
    } else if (strategy == move_strategy::step_table) {
      if constexpr (What == payload::numbers && map_traits<Map>::has_segments)
        JAGGED_DETAIL_DISPATCH(f.vectors, number_by_table(f, map, begin, stop, limit));
    } else if (strategy == move_strategy::repeats) {
      if constexpr (is_identity && What == payload::rows) repeat_sequences(f, begin, stop, low, high, limit);
    } else if (strategy == move_strategy::by_sequence) {
      const token_rows& packed = to.ranked() ? to : f.job->from;
      const token_rows& other = to.ranked() ? f.job->from : to;
      if constexpr (is_identity) {
        move_by_sequence<What>({packed.offsets, packed.starts, packed.steps(), packed.base, packed.token_stride,
                                origins(other), other.token_stride},
                               to.ranked(), f.bytes, begin, stop);
      }
    } else {
      move_rows_of<What>(f, map, {nullptr, begin, stop, low, high});
    }
  }
  return true;
}

/// Walks one thread's part of a batch.
template <payload What, class Map>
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
    } else if (!move_in_turn<What>(queue_.format, map_, plan_.strategy, begin, end, low, high)) {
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
    if constexpr (map_info::has_segments) {
      if (plan_.strategy != move_strategy::tiles && plan_.strategy != move_strategy::row_by_row) {
        ranked_walk<What, Map> ranks(queue_.format, map_, *plan_.ranked);
        if constexpr (std::is_same_v<Map, roll>) {
          const index_t steady = clamp(map_.shift, low, high);
          if (plan_.strategy == move_strategy::bands && map_.shift >= 0) {
            ranks.move_shifted_steps(begin, end, steady, high, map_.shift);
            high = steady;
          } else if (low < steady && queue_.format.narrow()) {
            ranks.move_wrapped(begin, end, low, steady);
            low = steady;
          }
          if (low == high) return;
        }
        if (plan_.strategy == move_strategy::bands) end = ranks.move_bands(begin, end, low, high);
        while (begin < end && visits.slots(end - 1) <= low) --end;
        if (begin < end && low < high) low = ranks.move_group(plan_.strategy, begin, end, low, high);
      }
    }
    while (low < high && (visits.order == nullptr || (begin < end && visits.slots(begin) > low))) {
      while (begin < end && visits.slots(end - 1) <= low) --end;
      while (begin < end && visits.slots(begin) <= low) ++begin;
      if (begin == end) return;
      const index_t slots = end - begin < tuning::least_tile_sequences ? 16 * tuning::tile_slots : plan_.tile_slots;
      const index_t next = end - begin == 1 ? high : min(low + (plan_.tile_slots > 1 ? slots : 1), high);
      const bool typed =
          map_info::most_segments != 1 && (plan_.strategy == move_strategy::row_by_row ||
                                           (plan_.strategy == move_strategy::bands && queue_.format.narrow()));
      typed ? move_rows_of<What>(queue_.format, map_, {visits.order, begin, end, low, next})
            : queue_tile(begin, end, low, next);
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
  segment_queue<What> queue_;
};

/// `move_strategy::one_block`: all the tokens as if they were a single sequence.
template <payload What>
void move_as_one(const cpu& dev, const move_format& f) {
  const token_rows& to = f.job->to;
  const token_rows& from = f.job->from;
  const auto start = [](const token_rows& side) { return side.ranked() ? side.base : side.origin(0); };
  for_each_range(dev, to.offsets[to.count], 2 * f.bytes * f.job->row.pieces, [&](index_t begin, index_t end) {
    segment_queue<What> queue(f);
    if (to.ranked()) queue.format.to_steps = queue.format.from_steps = nullptr;
    queue.add(queue.cursor, {start(to), start(from), to.first(0) + begin, from.first(0) + begin, end - begin});
    queue.flush();
  });
}

/// Writes every slot of `job.to` from the token that `map` names in `job.from`, or with the fill.
template <payload What, class Map>
void move_rows(const cpu& dev, const move_job& job, const Map& map) {
  if (job.to.slots == 0 || job.row.bytes * job.row.pieces == 0) return;
  const move_format format(dev, job, map_traits<Map>::direction);
  const move_plan plan = plan_move(format, What, facts_of(map));
  if constexpr (std::is_same_v<Map, identity>) {
    if (plan.strategy == move_strategy::one_block) return move_as_one<What>(dev, format);
  }
  const index_t bytes = saturating_product(job.to.slots, 2 * job.row.bytes * job.row.pieces);
  const index_t parts = task_count(dev, saturating_sum(bytes, plan.visits.count * 4 * size_of<index_t>));
  const auto walk_part = [&](index_t part) {
    walker<What, Map> walk(format, map, plan);
    visit_part(plan.visits, parts, part,
               [&](index_t begin, index_t end, index_t low, index_t high) { walk.visit(begin, end, low, high); });
  };
  if (parts > 1) return run_shared(*settings_of(dev).threads, parts, walk_part);
  if (plan.tile_slots > 0 || !move_in_turn<What>(format, map, plan.strategy, 0, job.to.count, 0, size_limit))
    walk_part(0);
  finish_streaming(format.stream);
}

}  // namespace jagged::detail
