// The primitives that move rows on the CPU: a walk over the batch that turns sequences into runs.
#pragma once

#include <jagged/backend/cpu/move/direct_walk.hpp>
#include <jagged/backend/cpu/move/ranked_walk.hpp>
#include <jagged/backend/cpu/partition.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/short_sequences.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Packed and time-major data is a transpose, so it is walked in tiles of this many sequences and slots.
inline constexpr index_t narrow_tile_sequences = 128;
inline constexpr index_t narrow_tile_slots = 64;
inline constexpr index_t wide_tile_sequences = 256;

/// Up to this many bytes fit in the first-level cache, where the order of a walk does not matter.
inline constexpr index_t tiny_bytes = 8192;

/// Moves whole sequences in the caller's order without a queue, if they suit that.
template <payload What, class Map>
bool move_whole(const run_format& f, const Map& map, index_t begin, index_t end) {
  if constexpr (map_traits<Map>::has_runs) {
    const move_job& job = *f.job;
    if (job.fit.uneven && !job.to.padded()) return false;
    if (job.row.pieces > 1 || job.to.strides_vary() || job.from.strides_vary()) return false;
    if (f.suits_feeds(What) && f.has_pattern && f.stream != streaming::all && f.from_stride >= 0) {
      JAGGED_DETAIL_DISPATCH(f.vectors, move_short_sequences<What>(f, map, begin, end));
      return true;
    }
    if (suits_direct_walk(f, What)) {
      move_directly<What>(f, map, {nullptr, begin, end, 0, size_limit});
      return true;
    }
  }
  return false;
}

struct walk_plan {
  visit_order visits;
  index_t tile_slots;        // 0: each sequence in one go
  bool needs_queue;          // it has fills, or tokens that only the queue can address
  const addressing* ranked;  // the packed side whose order is followed, if any
  bool same_ranks;           // both sides are packed in one order
};

inline walk_plan plan_walk(const move_job& job, bool map_has_runs) {
  const addressing& to = job.to;
  const addressing& from = job.from;
  const index_t bytes = job.row.bytes;
  walk_plan plan{{to.count, nullptr, to.padded() ? nullptr : to.offsets, to.width, 1}, 0, false, nullptr, false};
  plan.needs_queue = to.padded() || job.fit.uneven || !map_has_runs || to.starts_late() || from.starts_late();
  if (to.strides_vary() || from.strides_vary()) return plan;

  const bool narrow = bytes < wide_row_bytes;
  const addressing* ranked = to.ranked() ? &to : nullptr;
  if (ranked == nullptr && from.ranked() && narrow && !plan.needs_queue) ranked = &from;
  if (ranked != nullptr) {
    // By rank, neighbours have like lengths and adjacent rows, and the empty sequences come last.
    const index_t busy = ranked->max_length > 0 ? ranked->step_offsets[1] : 0;
    if (!to.by_step() && ranked->slots < least_ranked_length * busy) return plan;
    plan.visits = {busy, ranked->sorted, ranked->sorted_offsets, 0, rank_group::capacity};
    plan.tile_slots = narrow ? narrow_tile_slots : 1;
    plan.ranked = ranked;
    plan.same_ranks = to.ranked() && from.ranked() && !plan.needs_queue &&
                      (to.sorted == from.sorted || std::memcmp(to.sorted, from.sorted, to_size(busy * 8)) == 0);
    return plan;
  }
  const auto time_major = [](const addressing& side) {
    return side.padded() && magnitude(side.sequence_stride) < magnitude(side.token_stride);
  };
  if (time_major(to) || (narrow && time_major(from))) {
    plan.visits.group = narrow ? narrow_tile_sequences : wide_tile_sequences;
    plan.tile_slots = narrow ? narrow_tile_slots : 1;
  }
  return plan;
}

template <payload What, class Map>
class walker {
  using map_info = map_traits<Map>;

 public:
  walker(const cpu& dev, const move_job& job, const Map& map, const walk_plan& plan)
      : job_(job), map_(map), plan_(plan), queue_(format_runs(dev, job, map_info::step)) {}

  /// Slots [low, high) of the sequences at places [begin, end).
  void visit(index_t begin, index_t end, index_t low, index_t high) {
    if (job_.to.strides_vary() || job_.from.strides_vary()) {
      for (index_t b = begin; b < end; ++b) visit_alone(b, low, high);
    } else if (plan_.tile_slots == 0) {
      if (low > 0 || high < size_limit || !move_whole<What>(queue_.format, map_, begin, end))
        add_tile(begin, end, low, high);
    } else {
      for (; begin < end; begin += plan_.visits.group) visit_group(begin, plan_.visits.group_end(begin), low, high);
    }
    queue_.flush();
  }

 private:
  void visit_alone(index_t b, index_t low, index_t high) {
    queue_.format.sequence = b;
    queue_.format.to_stride = job_.to.token_stride_of(b);
    queue_.format.from_stride = job_.from.token_stride_of(b);
    add_tile(b, b + 1, low, high);
    queue_.flush();
  }

  void visit_group(index_t begin, index_t end, index_t low, index_t high) {
    const visit_order& visits = plan_.visits;
    if constexpr (map_info::has_runs) {
      if (plan_.ranked != nullptr && !plan_.needs_queue && job_.row.pieces == 1) {
        const run_format& f = queue_.format;
        ranked_walk<What, Map> ranks(f, map_, *plan_.ranked);
        const bool adjacent = f.to_stride == f.bytes && (What == payload::numbers || f.from_stride == f.bytes);
        if (plan_.same_ranks && adjacent && f.bytes % 4 == 0 && f.stream != streaming::all)
          end = ranks.move_bands(begin, end, low, high);
        while (begin < end && visits.slots(end - 1) <= low) --end;
        if (begin < end) low = ranks.move_group(begin, end, low, high);
      }
    }
    while (low < high && (visits.order == nullptr || (begin < end && visits.slots(begin) > low))) {
      while (begin < end && visits.slots(end - 1) <= low) --end;
      while (begin < end && visits.slots(begin) <= low) ++begin;
      if (begin == end) return;
      const index_t slots = end - begin < least_tile_sequences ? 16 * narrow_tile_slots : plan_.tile_slots;
      const index_t next = end - begin == 1 ? high : min(low + (plan_.tile_slots > 1 ? slots : 1), high);
      add_tile(begin, end, low, next);
      low = next;
    }
  }

  void add_tile(index_t begin, index_t end, index_t low, index_t high) {
    if constexpr (map_info::has_runs) {
      if (plan_.ranked != nullptr && !plan_.needs_queue && suits_direct_walk(queue_.format, What)) {
        return move_directly<What>(queue_.format, map_, {plan_.visits.order, begin, end, low, high});
      }
    }
    queue_tile(begin, end, low, high);
  }

  JAGGED_DETAIL_NOINLINE void queue_tile(index_t begin, index_t end, index_t low, index_t high) {
    const addressing& to = job_.to;
    const origins to_origins(to);
    const origins from_origins(job_.from);
    const Map map = map_;
    run* at = queue_.cursor;
    for (index_t place = begin; place < end; ++place) {
      const index_t b = plan_.visits.order != nullptr ? plan_.visits.order[place] : place;
      const index_t room = to.length(b);
      const index_t n = job_.from.length(b);
      const index_t lead = to.lead(room);
      const index_t stop = min(high, to.padded() ? to.width : room) - lead;
      const index_t start = min(low - lead, stop);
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
      if constexpr (map_info::has_runs) {
        map_info::runs(map, first + p.shift, last + p.shift, n,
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
  const walk_plan& plan_;
  run_queue<What> queue_;
};

/// Tokens [0, count) from one origin to another, as if they were a single sequence.
template <payload What>
void move_as_one(const cpu& dev, const move_job& job, index_t to, index_t from, index_t count) {
  for_each_range(dev, count, 2 * job.row.bytes * job.row.pieces, [&](index_t begin, index_t end) {
    run_queue<What> queue(format_runs(dev, job, 1));
    queue.format.to_steps = queue.format.from_steps = nullptr;
    queue.add(queue.cursor, {to, from, begin, begin, end - begin});
    queue.flush();
  });
}

/// Writes every slot of `job.to` from the token that `map` names in `job.from`, or with the fill.
template <payload What, class Map>
void move_rows(const cpu& dev, const move_job& job, const Map& map) {
  if (job.to.slots == 0 || job.row.bytes * job.row.pieces == 0) return;
  const index_t bytes = saturating_product(job.to.slots, job.row.bytes * job.row.pieces);
  const bool maybe_one_run = std::is_same_v<Map, identity> && job.to.ranked() && job.from.ranked();
  if (!maybe_one_run && bytes <= min(tiny_bytes, settings_of(dev).stream_bytes - 1) && job.to.count <= tiny_bytes &&
      move_whole<What>(format_runs(dev, job, map_traits<Map>::step), map, 0, job.to.count)) {
    return;
  }
  const walk_plan plan = plan_walk(job, map_traits<Map>::has_runs);
  if constexpr (std::is_same_v<Map, identity>) {
    const index_t tokens = job.to.offsets[job.to.count];
    if (plan.same_ranks) return move_as_one<What>(dev, job, job.to.base, job.from.base, tokens);
    if (job.to.abutting && job.from.abutting && !job.fit.uneven) {
      return move_as_one<What>(dev, job, job.to.origin(0), job.from.origin(0), tokens);
    }
  }
  const index_t parts =
      task_count(dev, saturating_sum(saturating_product(bytes, 2), plan.visits.count * 4 * size_of<index_t>));
  const auto walk_part = [&](index_t part) {
    walker<What, Map> walk(dev, job, map, plan);
    visit_part(plan.visits, parts, part,
               [&](index_t begin, index_t end, index_t low, index_t high) { walk.visit(begin, end, low, high); });
  };
  if (parts == 1) return walk_part(0);
  run_shared(*settings_of(dev).threads, parts, walk_part);
}

}  // namespace jagged::detail
