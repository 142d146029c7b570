// The one place that splits work among threads: by items, by tokens, and by units of unequal cost.
// A batch's work counts tokens plus sequences, so that any mix of lengths balances.
#pragma once

#include <algorithm>
#include <atomic>

#include <jagged/backend/cpu/device.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// How many tasks to cut `bytes` of memory traffic into. Only work whose result cannot depend on the cut uses this.
inline index_t task_count(const cpu& dev, index_t bytes) {
  const cpu_settings& settings = settings_of(dev);
  if (settings.threads == nullptr || bytes < 2 * settings.task_bytes) return 1;
  const index_t threads = settings.threads->concurrency();
  return threads < 2 ? 1 : min(bytes / settings.task_bytes, tuning::tasks_a_thread * threads);
}

/// `dev` if `bytes` are worth sharing, and else the same without its threads. Work that is right only on one thread
/// runs on this, since no caller can tell how a later loop would split.
inline cpu threads_for(const cpu& dev, index_t bytes) {
  cpu_settings settings = settings_of(dev);
  if (task_count(dev, bytes) == 1) settings.threads = nullptr;
  return cpu(settings);
}

inline bool is_serial(const cpu& dev) { return settings_of(dev).threads == nullptr; }

/// Where part `part` of `parts` nearly equal parts of [0, n) begins.
inline index_t part_begin(index_t n, index_t parts, index_t part) { return n / parts * part + min(part, n % parts); }

/// Calls `body(begin, end)` on ranges that cover [0, n), where an item costs about `item_bytes` of memory traffic.
template <class Body>
void for_each_range(const cpu& dev, index_t n, index_t item_bytes, const Body& body) {
  const index_t parts = min(task_count(dev, saturating_product(n, item_bytes)), n);
  if (parts <= 1) return body(index_t{0}, n);
  // By value: what a thread may see cannot stay in registers on the serial path either.
  run_shared(*settings_of(dev).threads, parts,
             [=](index_t part) { body(part_begin(n, parts, part), part_begin(n, parts, part + 1)); });
}

/// The order in which sequences are visited, and how many slots each has.
struct visit_order {
  index_t count;
  const index_t* order;    // the sequence at each place, or null for the caller's order
  const index_t* offsets;  // running slot counts by place, or null if each has `width`
  index_t width;
  index_t group;  // places that are visited together, and never parted

  index_t slots_before(index_t place) const { return offsets != nullptr ? offsets[place] : place * width; }
  index_t slots(index_t place) const { return slots_before(place + 1) - slots_before(place); }
  index_t work_before(index_t place) const { return slots_before(place) + place; }
  index_t group_end(index_t place) const { return min(place + group, count); }
};

/// A boundary between parts: the group at `place` is done up to `slot`, and all before it entirely.
struct boundary {
  index_t place;
  index_t slot;
};

JAGGED_DETAIL_NOINLINE inline boundary find_boundary(const visit_order& visits, index_t work) {
  const index_t groups = divide_up(visits.count, visits.group);
  const index_t place = visits.group * partition_point(0, groups, [&](index_t g) {
                          return visits.work_before(visits.group_end(g * visits.group)) <= work;
                        });
  if (place >= visits.count) return {visits.count, 0};
  const index_t end = visits.group_end(place);
  index_t longest = 0;
  for (index_t i = place; i < end; ++i) longest = max(longest, visits.slots(i));
  return {place, partition_point(0, longest, [&](index_t slot) {
            index_t done = visits.work_before(place);
            for (index_t i = place; i < end; ++i) done += min(visits.slots(i), slot);
            return done < work;
          })};
}

/// Calls `visit(first place, end place, first slot, end slot)` for the blocks that make up one of `parts` parts.
template <class Visit>
void visit_part(const visit_order& visits, index_t parts, index_t part, const Visit& visit) {
  if (parts == 1) return visit(0, visits.count, 0, size_limit);
  const index_t work = visits.work_before(visits.count);
  boundary begin = find_boundary(visits, part_begin(work, parts, part));
  const boundary end = find_boundary(visits, part_begin(work, parts, part + 1));
  if (begin.place < end.place && begin.slot > 0) {
    visit(begin.place, visits.group_end(begin.place), begin.slot, size_limit);
    begin = {visits.group_end(begin.place), 0};
  }
  if (begin.place < end.place) visit(begin.place, end.place, 0, size_limit);
  if (end.slot > begin.slot) visit(end.place, visits.group_end(end.place), begin.slot, end.slot);
}

/// Calls `visit(first sequence, end sequence, first token, end token)` on parts of equal work that cover a batch.
template <class Visit>
void share_sequences(const cpu& dev, index_t count, const index_t* offsets, index_t token_bytes, const Visit& visit) {
  const visit_order visits{count, nullptr, offsets, 0, 1};
  const index_t parts = task_count(dev, saturating_product(visits.work_before(count), token_bytes));
  if (parts == 1) return visit(0, count, 0, size_limit);
  run_shared(*settings_of(dev).threads, parts, [&](index_t part) { visit_part(visits, parts, part, visit); });
}

/// Runs `work(part, memory)` for each of `parts`. Each thread has `bytes` of scratch memory to itself.
template <class Work>
void share_parts(const cpu& dev, index_t parts, index_t bytes, const Work& work) {
  const index_t workers = parts == 1 ? 1 : min(parts, settings_of(dev).threads->concurrency());
  const index_t each = saturating_product(divide_up(bytes, cache_line), cache_line);
  const scratch<char> memory(dev, saturating_product(workers, each));
  std::atomic<index_t> next{0};
  const auto run = [&](index_t worker) {
    for (index_t part = next++; part < parts; part = next++) work(part, address_of(memory.data()) + worker * each);
  };
  workers == 1 ? run(0) : run_shared(*settings_of(dev).threads, workers, run);
}

/// As `share_sequences`, and `visit` also gets the address of `bytes` of scratch memory.
template <class Visit>
void share_sequences(const cpu& dev, index_t count, const index_t* offsets, index_t token_bytes, index_t bytes,
                     const Visit& visit) {
  const visit_order visits{count, nullptr, offsets, 0, 1};
  const index_t parts = task_count(dev, saturating_product(visits.work_before(count), token_bytes));
  share_parts(dev, parts, bytes, [&](index_t part, address_t memory) {
    visit_part(visits, parts, part,
               [&](index_t begin, index_t end, index_t low, index_t high) { visit(begin, end, low, high, memory); });
  });
}

/// Calls `whole(begin, end)` on the sequences that are one chunk at most, and `part(b, number)` on the others' chunks.
template <class Whole, class Part>
void share_chunks(const cpu& dev, const chunking& cut, bool any_long, index_t token_bytes, const Whole& whole,
                  const Part& part) {
  share_sequences(dev, cut.count, cut.offsets, token_bytes, [&](index_t begin, index_t end, index_t low, index_t high) {
    for (index_t b = begin; any_long && b < end; ++b) {
      const index_t n = cut.offsets[b + 1] - cut.offsets[b];
      if (n <= cut.size) continue;
      if (begin < b) whole(begin, b);
      for (index_t k = divide_up(low, cut.size); k * cut.size < min(high, n); ++k) part(b, k);
      begin = b + 1;
    }
    if (begin < end && low == 0) whole(begin, end);
  });
}

/// Runs `work(b, unit, floats of scratch)` for each of the `units(b)` like parts of each sequence. Threads get equal
/// shares of the sequences' `cost(b)`, in multiplications.
template <class Units, class Cost, class Work>
void share_units(const cpu& dev, index_t count, index_t floats, const Units& units, const Cost& cost,
                 const Work& work) {
  const bool shared = settings_of(dev).threads != nullptr;
  const quick_scratch<double> sums(dev, shared ? count + 1 : 1);
  double* const before = sums.data();
  before[0] = 0;
  for (index_t b = 0; shared && b < count; ++b) before[b + 1] = before[b] + cost(b) + 1;
  const double total = before[shared ? count : 0];
  const index_t parts = task_count(dev, static_cast<index_t>(std::min(total / tuning::products_a_byte, 0x1p60)));
  const auto start_of = [&](index_t part) -> boundary {
    if (part == 0 || part == parts) return {part == 0 ? 0 : count, 0};
    const double at = total * static_cast<double>(part) / static_cast<double>(parts);
    const index_t b = partition_point(1, count, [&](index_t s) { return before[s] <= at; }) - 1;
    const double share = (at - before[b]) / (before[b + 1] - before[b]);
    return {b, min(static_cast<index_t>(share * static_cast<double>(units(b))), units(b))};
  };
  share_parts(dev, parts, saturating_product(floats, size_of<float>), [&](index_t part, address_t memory) {
    const boundary end = start_of(part + 1);
    for (boundary at = start_of(part); at.place <= end.place && at.place < count; at = {at.place + 1, 0}) {
      for (const index_t stop = at.place == end.place ? end.slot : units(at.place); at.slot < stop; ++at.slot)
        work(at.place, at.slot, pointer_to<float>(memory));
    }
  });
}

}  // namespace jagged::detail
