// The ways to hand over the lengths, offsets, mask or batch sizes from which a layout is built.
#pragma once

#include <jagged/ops/detail/checks.hpp>
#include <jagged/ops/move/transfer.hpp>

namespace jagged {
namespace detail {

/// What is claimed of some lengths. Undeclared ones are measured on the host.
struct claims {
  bool declared = false;
  bool exact_total = false;
  index_t total = size_limit;
  index_t max_length = size_limit;
};

template <class View>
struct declared {
  View values;
  claims claimed;
};

template <class View>
struct reading_back {
  View values;
};

template <class Layout, class Map>
struct mapped_lengths {
  Layout layout;
  Map map;
};

template <class Array>
const_view_of<Array> lasting_view(Array&& array) {
  static_assert(!is_expiring<Array>, "jagged: this would refer to a temporary container; name it first");
  return as_view(array);
}

template <class View>
declared<View> declare(const View& values, const char* what, bool exact, index_t total, index_t max_length) {
  require_within(what, total, 0);
  require_within("max_length", max_length, 0, index_max);
  return {values, {true, exact, total, min(max_length, total)}};
}

/// Calls `use(site, view, claims)`, where `site` is the device tag on which the data is checked and worked on.
template <class Device, class Array, class Use>
void at_site(const Device& dev, const Array& array, const Use& use) {
  static_assert(view_of<const Array>::space == memory::host,
                "jagged: wrap device data in with_total, with_capacity or read_back, to say how its size is known");
  use(host_of(dev), input<cpu>(array), claims{});
}

template <class Device, class View, class Use>
void at_site(const Device& dev, const declared<View>& argument, const Use& use) {
  if constexpr (View::space == memory::host) {
    use(host_of(dev), argument.values, argument.claimed);
  } else {
    use(dev, input<Device>(argument.values), argument.claimed);
  }
}

template <class Device, class View, class Use>
void at_site(const Device& dev, const reading_back<View>& argument, const Use& use) {
  use(host_of(dev), stage<memory::host>(dev, argument.values).view, claims{});
}

/// Integers in memory space `Space`. Device data comes to the host only if it is wrapped in `read_back`.
template <memory Space, class Device, class Array>
auto stage_integers(const Device& dev, const Array& array) {
  static_assert(Space == memory::device || view_of<const Array>::space == memory::host,
                "jagged: this call needs these values on the host; wrap them in read_back");
  return stage<Space>(dev, detail::integers(array));
}

template <memory Space, class Device, class View>
auto stage_integers(const Device& dev, const reading_back<View>& argument) {
  return stage<Space>(dev, detail::integers(argument.values));
}

/// Lengths as a layout's builder reads them.
template <class Length>
struct length_source {
  const char* name;
  index_t count;
  Length length;
  claims claimed;
  index_t type_limit = index_max;  // of the caller's index type, which the total must fit
  bool proven = false;             // the claims need no check
  stamp lengths{};
  const index_t* tie_order = nullptr;  // how a packed layout orders equal lengths; null for the caller's order
  const void* reads = nullptr;         // memory that must stay as it is during the build
};

template <class Length>
length_source<Length> make_source(const char* name, index_t count, const Length& length, const claims& claimed) {
  return {name, count, length, claimed};
}

template <class View>
auto array_source(const char* name, const View& values, const claims& claimed) {
  const auto lengths = detail::integers(values);
  auto source = make_source(name, lengths.size(), reader(lengths), claimed);
  if (sizeof(typename View::value_type) >= 4) source.type_limit = largest<typename View::value_type>;
  source.reads = lengths.data();
  return source;
}

template <class Length>
struct valid_length {
  Length length;
  index_t limit;
  rule too_long;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    return as_written<Length>(unless_within(b, length(b), 0, limit, too_long));
  }
};

/// The total and longest length, or the first fault.
struct measurement {
  index_t total = 0;
  index_t max_length = 0;
  fault problem;
};

struct note_nothing {
  void operator()(index_t /*b*/, index_t /*length*/, index_t /*total*/) const {}
};

/// Calls `note(b, length, the total so far)` for each valid length on the way.
template <class Length, class Note = note_nothing>
measurement measure(const length_source<Length>& source, rule too_long = rule::above, const Note note = {}) {
  const claims& claimed = source.claimed;
  const index_t most = min(claimed.total, source.type_limit);
  const index_t bound = claimed.max_length + 1;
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
    if (outside(n, bound)) return {0, 0, as_written<Length>(unless_within(b, n, 0, claimed.max_length, too_long))};
    total += n;
    if (total > most)
      return {0, 0, {most < claimed.total ? rule::total_above_type : rule::total_above, b, total, most}};
    longest = max(longest, n);
    note(b, n, total);
  }
  if (claimed.exact_total && total != claimed.total) return {0, 0, {rule::total_differs, none, total, claimed.total}};
  return {total, longest, {}};
}

/// As `measure`, by vector code where that can vouch for the lengths.
template <class Length>
measurement measure_quickly(const cpu& dev, const length_source<Length>& source, rule too_long = rule::above) {
  const claims& claimed = source.claimed;
  const length_survey found = survey_of(dev, source.length, source.count);
  const auto total = static_cast<index_t>(found.total);
  const bool valid = found.usual() && found.longest <= claimed.max_length &&
                     total <= min(claimed.total, source.type_limit) && (!claimed.exact_total || total == claimed.total);
  return valid ? measurement{total, found.longest, {}} : measure(source, too_long);
}

template <class Map>
length_source<length_at<Map>> layout_source(const layout_sizes& sizes, const layout_arrays& arrays, const Map& map,
                                            bool measurable) {
  auto source = make_source("lengths", sizes.count, length_at<Map>{arrays.offsets, map}, claims{});
  source.reads = arrays.offsets;
  if (sizes.kind == layout_kind::packed) source.tie_order = arrays.sorted;
  constexpr bool same = map_traits<Map>::keeps_length;
  if (same) source.lengths = sizes.lengths;
  if (same || !measurable) {
    source.claimed = {true, same && sizes.exact_total, sizes.total, sizes.max_length};
    source.proven = map_traits<Map>::has_runs;
  }
  return source;
}

/// Calls `use(site, source)` for any form of lengths. `life` is that of the layout to be built.
template <class Device, class Lengths, class Use>
void with_lengths(const Device& dev, const char* name, const Lengths& lengths, lifetime life, const Use& use) {
  if constexpr (is_layout<Lengths>) {
    with_lengths(dev, name, mapped_lengths<Lengths, identity>{lengths, {}}, life, use);
  } else {
    at_site(dev, lengths, [&](const auto& site, const auto& values, const claims& claimed) {
      use(site, array_source(name, values, claimed));
    });
  }
}

template <class Device, class Layout, class Map, class Use>
void with_lengths(const Device& dev, const char* name, const mapped_lengths<Layout, Map>& lengths,
                  [[maybe_unused]] lifetime life, const Use& use) {
  const layout_state& state = state_of(lengths.layout);
  const auto on_host = [&] { return layout_source(state.sizes, state.on_host, lengths.map, true); };
  if constexpr (Layout::space == memory::device && Device::space == memory::device) {
    // A lasting layout keeps its lengths on the host if its parent does. A passing one uploads nothing.
    if (state.on_host.offsets == nullptr || life == lifetime::scratch) {
      auto source = layout_source(state.sizes, usable(dev, state).arrays, lengths.map, false);
      if (state.on_host.offsets != nullptr && !map_traits<Map>::keeps_length) {
        const measurement found = measure(on_host());
        require(name, found.problem);
        source.claimed = {true, true, found.total, found.max_length};
        source.proven = true;
      }
      return use(dev, source);
    }
  }
  host_arrays(state, "a host layout");
  use(host_of(dev), on_host());
}

}  // namespace detail
}  // namespace jagged
