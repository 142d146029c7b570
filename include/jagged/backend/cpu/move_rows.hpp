// The primitives that move rows on the CPU: a walk over the batch that turns sequences into runs.
#pragma once

#include "../../layout/maps.hpp"
#include "partition.hpp"
#include "run_kernels.hpp"

namespace jagged::detail {

/// Packed and time-major data is a transpose, so it is walked in tiles of this many sequences and slots.
inline constexpr index_t narrow_tile_sequences = 128;
inline constexpr index_t narrow_tile_slots = 64;
inline constexpr index_t wide_tile_sequences = 256;

/// Neighbouring sequences of one length move as a band of adjacent rows, if there are at least this many.
inline constexpr index_t least_band_sequences = 4;

struct walk_plan {
  itinerary route;
  index_t tile_slots;  // 0: each sequence in one go
  bool has_fills;
  bool has_bands;  // both sides are packed in one order
};

inline walk_plan plan_walk(const move_job& job, bool map_has_runs) {
  const addressing& to = job.to;
  const addressing& from = job.from;
  const index_t bytes = job.row.bytes;
  walk_plan plan{{to.count, nullptr, to.padded() ? nullptr : to.offsets, to.width, 1}, 0, false, false};
  plan.has_fills = to.padded() || job.uneven || !map_has_runs;
  if (to.own_strides != nullptr || from.own_strides != nullptr) return plan;

  const bool narrow = bytes < wide_row_bytes;
  const addressing* ranked = to.steps != nullptr ? &to : nullptr;
  if (ranked == nullptr && from.steps != nullptr && narrow && !plan.has_fills) ranked = &from;
  if (ranked != nullptr) {
    // By rank, neighbours have like lengths and adjacent rows, and the empty sequences come last.
    const index_t busy = ranked->max_length > 0 ? ranked->steps[1] : 0;
    plan.route = {busy, ranked->sorted, ranked->sorted_offsets, 0, narrow ? narrow_tile_sequences : wide_tile_sequences};
    plan.tile_slots = narrow ? narrow_tile_slots : 1;
    plan.has_bands = to.steps != nullptr && from.steps != nullptr && !plan.has_fills && to.token_stride == bytes &&
                     (to.sorted == from.sorted || std::memcmp(to.sorted, from.sorted, to_size(busy * 8)) == 0);
    return plan;
  }
  const auto time_major = [](const addressing& side) {
    return side.padded() && magnitude(side.sequence_stride) < magnitude(side.token_stride);
  };
  if (time_major(to) || (narrow && time_major(from))) {
    plan.route.group = narrow ? narrow_tile_sequences : wide_tile_sequences;
    plan.tile_slots = narrow ? narrow_tile_slots : 1;
  }
  return plan;
}

template <payload What, class Map>
class walker {
  using traits = map_traits<Map>;

 public:
  walker(const cpu& dev, const move_job& job, const Map& map, const walk_plan& plan)
      : job_(job), map_(map), plan_(plan), queue_(format_runs(dev, job, traits::step)) {}

  /// Slots [low, high) of the sequences at places [begin, end).
  void visit(index_t begin, index_t end, index_t low, index_t high) {
    if (job_.to.own_strides != nullptr || job_.from.own_strides != nullptr) {
      for (index_t b = begin; b < end; ++b) visit_alone(b, low, high);
    } else if (plan_.tile_slots == 0) {
      add_tile(begin, end, low, high);
    } else {
      for (; begin < end; begin += plan_.route.group) visit_group(begin, plan_.route.group_end(begin), low, high);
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
    const itinerary& route = plan_.route;
    if constexpr (traits::has_runs) {
      if (plan_.has_bands) end = move_bands(begin, end, low, high);
    }
    while (low < high) {
      while (begin < end && route.slots(end - 1) <= low) --end;
      while (begin < end && route.slots(begin) <= low) ++begin;
      if (begin == end) return;
      const index_t next = end - begin == 1 ? high : min(low + plan_.tile_slots, high);
      add_tile(begin, end, low, next);
      low = next;
    }
  }

  /// Moves the bands at the short end of places [begin, end), and returns where they begin.
  index_t move_bands(index_t begin, index_t end, index_t low, index_t high) {
    run_format across = queue_.format;  // a run is now one step of many sequences
    across.to_steps = across.from_steps = nullptr;
    across.step = 1;
    run_queue<What> bands(across);
    const addressing& to = job_.to;
    const addressing& from = job_.from;
    run* at = bands.cursor;
    while (begin < end) {
      const index_t n = from.sorted_offsets[end] - from.sorted_offsets[end - 1];
      const index_t first = max(begin, n < from.max_length ? from.steps[n + 1] - from.steps[n] : 0);
      if (end - first < least_band_sequences) break;
      const index_t to_first = to.base + first * to.token_stride;
      const index_t from_first = from.base + first * from.token_stride;
      const index_t stop = min(high, map_.length(n));
      traits::runs(map_, min(low, stop), stop, n, [&](index_t t, index_t source, index_t count) {
        for (index_t i = 0; i < count; ++i) {
          bands.add(at, {to_first, from_first, to.steps[t + i], from.steps[source + i * traits::step], end - first});
        }
      });
      end = first;
    }
    bands.cursor = at;
    bands.flush();
    return end;
  }

  void add_tile(index_t begin, index_t end, index_t low, index_t high) {
    if constexpr (traits::has_runs) {
      if (!plan_.has_fills) return add_tokens(begin, end, low, high);
    }
    add_tokens_and_fills(begin, end, low, high);
  }

  /// The part of `addressing` that the loops below read, copied so that it stays in registers.
  struct origins {
    const index_t* starts;
    index_t base;
    index_t sequence_stride;
    index_t start_stride;

    explicit origins(const addressing& a)
        : starts(a.starts), base(a.base), sequence_stride(a.sequence_stride), start_stride(a.start_stride) {}
    index_t operator()(index_t b) const { return base + b * sequence_stride + starts[b] * start_stride; }
  };

  JAGGED_DETAIL_NOINLINE void add_tokens(index_t begin, index_t end, index_t low, index_t high) {
    const origins to(job_.to);
    const origins from(job_.from);
    const index_t* const order = plan_.route.order;
    const index_t* const offsets = traits::keeps_length ? plan_.route.offsets : job_.from.offsets;
    const Map map = map_;
    run* at = queue_.cursor;
    for (index_t place = begin; place < end; ++place) {
      const index_t b = order != nullptr ? order[place] : place;
      const index_t key = traits::keeps_length ? place : b;
      const index_t n = offsets[key + 1] - offsets[key];
      const index_t stop = min(high, map.length(n));
      const index_t to_origin = to.base + to.starts[b] * to.start_stride;
      const index_t from_origin = from(b);
      traits::runs(map, min(low, stop), stop, n, [&](index_t t, index_t source, index_t count) {
        queue_.add(at, {to_origin, from_origin, t, source, count});
      });
    }
    queue_.cursor = at;
  }

  JAGGED_DETAIL_NOINLINE void add_tokens_and_fills(index_t begin, index_t end, index_t low, index_t high) {
    const addressing& to = job_.to;
    const origins to_origins(to);
    const origins from_origins(job_.from);
    const Map map = map_;
    run* at = queue_.cursor;
    for (index_t place = begin; place < end; ++place) {
      const index_t b = plan_.route.order != nullptr ? plan_.route.order[place] : place;
      const index_t room = to.length(b);
      const index_t n = job_.from.length(b);
      const index_t lead = to.lead(room);
      const index_t stop = min(high, to.padded() ? to.width : room) - lead;
      const index_t start = min(low - lead, stop);
      const placement p = detail::place(job_.keep_last, room, map.length(n));
      const index_t first = clamp(p.begin, start, stop);
      const index_t last = clamp(p.end, start, stop);
      const auto add = [&, to_origin = to_origins(b), from_origin = from_origins(b)](index_t t, index_t source,
                                                                                     index_t count) {
        queue_.add(at, {to_origin, from_origin, t, source, count});
      };
      add(start, none, first - start);
      if constexpr (traits::has_runs) {
        traits::runs(map, first + p.shift, last + p.shift, n,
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
  const walk_plan plan = plan_walk(job, map_traits<Map>::has_runs);
  if constexpr (std::is_same_v<Map, identity>) {
    const index_t tokens = job.to.offsets[job.to.count];
    if (plan.has_bands) return move_as_one<What>(dev, job, job.to.base, job.from.base, tokens);
    if (job.to.abutting && job.from.abutting && !job.uneven) {
      return move_as_one<What>(dev, job, job.to.origin(0), job.from.origin(0), tokens);
    }
  }
  const index_t bytes = saturating_product(job.to.slots, 2 * job.row.bytes * job.row.pieces);
  const index_t parts = task_count(dev, saturating_sum(bytes, plan.route.count * 4 * size_of<index_t>));
  const auto walk_part = [&](index_t part) {
    walker<What, Map> walk(dev, job, map, plan);
    visit_part(plan.route, parts, part,
               [&](index_t begin, index_t end, index_t low, index_t high) { walk.visit(begin, end, low, high); });
  };
  if (parts == 1) return walk_part(0);
  run_shared(*settings_of(dev).threads, parts, walk_part);
}

}  // namespace jagged::detail
