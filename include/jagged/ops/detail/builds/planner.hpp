// Decides where an argument is read. The planner of a call is the device tag on which it checks and works out lengths:
// the host if everything that it reads is there, and else the device.
#pragma once

#include <jagged/ops/detail/jobs/staging.hpp>

namespace jagged {
namespace detail {

/// What is known of some lengths. Undeclared ones are measured on the host.
struct length_bounds {
  bool declared = false;
  bool exact_total = false;
  index_t total = size_limit;
  index_t max_length = size_limit;
};

}  // namespace detail

/// An array and what the caller says of its lengths, from `with_total` or `with_capacity`.
template <class View>
struct declared {
  /// The view of the array.
  View values;
  detail::length_bounds bounds;
};

/// An array that a call may wait for and copy to the host, from `read_back`.
template <class View>
struct reading_back {
  /// The view of the array.
  View values;
};

/// The lengths that a map gives a layout's sequences, from `lengths_after`.
template <class Layout, class Map>
struct mapped_lengths {
  /// Has the lengths before the map.
  Layout layout;
  /// Gives the lengths after it.
  Map map;
};

namespace detail {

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

/// An array argument without its wrapper: on the host if it was read back, and else where it was.
template <class View>
struct unwrapped {
  staged<View> array;
  length_bounds bounds;
};

/// The offsets of a device layout that was never built are on the host. This gives the tag's own in their place.
template <class Device, class View>
View readable([[maybe_unused]] const Device& dev, const View& v) {
  if constexpr (Device::space == memory::device && View::space == memory::device &&
                std::is_same_v<typename View::element_type, const index_t>) {
    if (v.data() == no_layout().arrays.offsets)
      return {unchecked{}, empty_on(dev, layout_kind::catted).arrays.offsets, v};
  }
  return v;
}

template <class Device, class Array>
auto unwrap(const Device& dev, const Array& array) {
  using View = const_view_of<const Array>;
  return unwrapped<View>{{readable<Device, View>(dev, as_view(array)), {}}, {}};
}

template <class Device, class View>
unwrapped<View> unwrap(const Device& dev, const declared<View>& argument) {
  return {{readable(dev, argument.values), {}}, argument.bounds};
}

template <class Device, class View>
auto unwrap(const Device& dev, const reading_back<View>& argument) {
  return unwrapped<tensor_view<typename View::element_type, View::rank>>{stage<memory::host>(dev, argument.values), {}};
}

/// The planner for data in `Space`.
template <memory Space, class Device>
const auto& planner_in(const Device& dev) {
  if constexpr (Space == memory::host) {
    return host_of(dev);
  } else {
    require_space<Device, Space>();
    return dev;
  }
}

/// Calls `use(planner, view, bounds)` for the array that a layout is built from.
template <class Device, class Array, class Use>
void plan_from(const Device& dev, const Array& array, const Use& use) {
  const auto given = unwrap(dev, array);
  constexpr memory space = decltype(given.array.view)::space;
  static_assert(space == memory::host || !is_array<const Array>,
                "jagged: wrap device data in with_total, with_capacity or read_back, to say how its size is known");
  use(planner_in<space>(dev), given.array.view, given.bounds);
}

/// Calls `use(planner, the layout's arrays there, the arguments' views there...)` for an edit of a layout.
template <class Device, class Use, class... View>
void plan_edit(const Device& dev, const layout_state& layout, const Use& use, const unwrapped<View>&... arguments) {
  if constexpr (Device::space == memory::host) {
    use(dev, layout.arrays, input<Device>(arguments.array.view)...);
  } else {
    if constexpr (((View::space == memory::host) && ...)) {
      if (layout.known_on_host()) return use(host_of(dev), layout.on_host, arguments.array.view...);
    }
    use(dev, layout.arrays, stage<memory::device>(dev, arguments.array.view).view...);
  }
}

/// Integers in `Space`. Host data is uploaded as needed; device data comes to the host only if it was read back.
template <memory Space, class Device, class Array>
auto integers_in(const Device& dev, const Array& array) {
  auto given = unwrap(dev, array).array;
  constexpr memory space = decltype(given.view)::space;
  static_assert(Space == memory::device || space == memory::host,
                "jagged: this call needs these values on the host; wrap them in read_back");
  if constexpr (space == Space) {
    return staged<decltype(detail::integers(given.view))>{given.view, std::move(given.memory)};
  } else {
    return stage<Space>(dev, detail::integers(given.view));
  }
}

}  // namespace detail
}  // namespace jagged
