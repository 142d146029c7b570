// Lengths in any form, as the builders of layouts read and measure them.
#pragma once

#include <jagged/ops/detail/builds/planner.hpp>
#include <jagged/ops/detail/checks/entries.hpp>

namespace jagged {
namespace detail {

/// Lengths as a layout's builder reads them.
template <class Length>
struct given_lengths {
  const char* name;
  index_t count;
  Length length;
  length_bounds bounds;
  index_t type_limit = index_max;  // of the caller's index type, which the total must fit
  bool checked = false;            // the bounds need no check
  stamp lengths{};
  const index_t* tie_order = nullptr;  // how a packed layout orders equal lengths; null for the caller's order
  const void* reads = nullptr;         // memory that must stay as it is during the build
  const fault* inherited = nullptr;    // of the layout that they come from, if that check was deferred

  given_lengths(const char* argument, index_t sequences, const Length& given, const length_bounds& known)
      : name(argument), count(sequences), length(given), bounds(known) {}
};

template <class Length>
given_lengths<Length> lengths_by(const char* name, index_t count, const Length& length, const length_bounds& bounds) {
  return {name, count, length, bounds};
}

template <class View>
auto lengths_in_array(const char* name, const View& values, const length_bounds& bounds) {
  const auto lengths = detail::integers(values);
  auto source = lengths_by(name, lengths.size(), reader(lengths), bounds);
  if (sizeof(typename View::value_type) >= 4) source.type_limit = largest<typename View::value_type>;
  source.reads = lengths.data();
  return source;
}

template <class Length>
struct valid_length {
  Length length;
  index_t limit;
  fault_kind too_long;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    return as_written<Length>(unless_within(b, length(b), 0, limit, too_long));
  }
};

/// The total and longest length, or the first fault.
struct measurement {
  index_t total = 0;
  index_t max_length = 0;
  fault first_fault;
};

struct note_nothing {
  void operator()(index_t /*b*/, index_t /*length*/, index_t /*total*/) const {}
};

/// Calls `note(b, length, the total so far)` for each valid length on the way.
template <class Length, class Note = note_nothing>
measurement measure(const given_lengths<Length>& source, fault_kind too_long = fault_kind::above,
                    const Note note = {}) {
  const length_bounds& bounds = source.bounds;
  const index_t most = min(bounds.total, source.type_limit);
  const index_t bound = bounds.max_length + 1;
  const Length length = source.length;
  index_t total = 0;
  index_t longest = 0;
  const index_t count = source.count;
  index_t b = 0;
  // Four at a time, for as long as nothing is wrong.
  for (; b + 4 <= count; b += 4) {
    const index_t n[] = {length(b), length(b + 1), length(b + 2), length(b + 3)};
    const index_t bits = n[0] | n[1] | n[2] | n[3];
    if (outside(bits, size_limit)) break;
    const index_t after = total + (n[0] + n[1] + n[2] + n[3]);
    const index_t top = max(max(n[0], n[1]), max(n[2], n[3]));
    if (top >= bound || after > most) break;
    note(b, n[0], total + n[0]);
    note(b + 1, n[1], total + n[0] + n[1]);
    note(b + 2, n[2], after - n[3]);
    note(b + 3, n[3], after);
    longest = max(longest, top);
    total = after;
  }
  for (; b < count; ++b) {
    const index_t n = length(b);
    if (outside(n, bound)) return {0, 0, as_written<Length>(unless_within(b, n, 0, bounds.max_length, too_long))};
    total += n;
    if (total > most)
      return {0, 0, {most < bounds.total ? fault_kind::total_above_type : fault_kind::total_above, b, total, most}};
    longest = max(longest, n);
    note(b, n, total);
  }
  if (bounds.exact_total && total != bounds.total)
    return {0, 0, {fault_kind::total_differs, none, total, bounds.total}};
  return {total, longest, {}};
}

/// As `measure`, by vector code where that can vouch for the lengths.
template <class Length>
measurement measure_quickly(const cpu& dev, const given_lengths<Length>& source,
                            fault_kind too_long = fault_kind::above) {
  const length_bounds& bounds = source.bounds;
  const length_survey found = survey_of(dev, source.length, source.count);
  const auto total = static_cast<index_t>(found.total);
  const bool valid = found.usual() && found.longest <= bounds.max_length &&
                     total <= min(bounds.total, source.type_limit) && (!bounds.exact_total || total == bounds.total);
  return valid ? measurement{total, found.longest, {}} : measure(source, too_long);
}

template <class Map>
given_lengths<length_at<Map>> lengths_in_layout(const layout_sizes& sizes, const layout_arrays& arrays, const Map& map,
                                                bool measurable) {
  auto source = lengths_by("lengths", sizes.count, length_at<Map>{arrays.offsets, map}, length_bounds{});
  source.reads = arrays.offsets;
  if (sizes.traits().ranked) source.tie_order = arrays.sorted;
  constexpr bool same = map_traits<Map>::keeps_length;
  if (same) source.lengths = sizes.lengths;
  if (same || !measurable) {
    source.bounds = {true, same && sizes.exact_total, sizes.total, sizes.max_length};
    source.checked = map_traits<Map>::has_segments;
  }
  return source;
}

template <bool Deferred, class Device, class Layout, class Map, class Use>
void with_mapped_lengths(const Device& dev, const char* name, const Layout& layout, const Map& map,
                         [[maybe_unused]] lifetime life, const Use& use) {
  const layout_state& state = state_of(layout);
  const auto on_host = [&] { return lengths_in_layout(state.sizes, state.on_host, map, true); };
  if constexpr (Layout::space == memory::device && Device::space == memory::device) {
    // A lasting layout keeps its lengths on the host if its parent does. A passing one uploads nothing.
    if (!state.known_on_host() || life == lifetime::scratch) {
      auto source = lengths_in_layout(state.sizes, usable<Deferred>(dev, state).arrays, map, false);
      if (Deferred) source.inherited = state.arrays.build_fault;
      if (state.known_on_host() && !map_traits<Map>::keeps_length) {
        const measurement found = measure(on_host());
        require(name, found.first_fault);
        source.bounds = {true, true, found.total, found.max_length};
        source.checked = true;
      }
      return use(dev, source);
    }
  }
  host_arrays(state, "a host layout");
  use(host_of(dev), on_host());
}

/// Calls `use(planner, source)` for any form of lengths. `life` is that of the layout to be built.
template <bool Deferred = false, class Device, class Lengths, class Use>
void with_lengths(const Device& dev, const char* name, const Lengths& lengths, lifetime life, const Use& use) {
  if constexpr (is_layout<Lengths>) {
    with_mapped_lengths<Deferred>(dev, name, lengths, identity{}, life, use);
  } else {
    plan_from(dev, lengths, [&](const auto& planner, const auto& values, const length_bounds& bounds) {
      use(planner, lengths_in_array(name, values, bounds));
    });
  }
}

template <bool Deferred = false, class Device, class Layout, class Map, class Use>
void with_lengths(const Device& dev, const char* name, const mapped_lengths<Layout, Map>& lengths, lifetime life,
                  const Use& use) {
  with_mapped_lengths<Deferred>(dev, name, lengths.layout, lengths.map, life, use);
}

}  // namespace detail
}  // namespace jagged
