// Comparing the lengths of two layouts.
#pragma once

#include <jagged/core/error.hpp>
#include <jagged/layout/maps.hpp>

namespace jagged::detail {

/// A functor for the primitives: the length of sequence b after `map`.
template <class Map = identity>
struct length_at {
  const index_t* offsets;
  Map map{};

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return map.length(offsets[b + 1] - offsets[b]); }
};

template <class Map>
struct same_length {
  length_at<Map> from;
  length_at<> to;
  index_t cap;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    return min(from(b), cap) == min(to(b), cap) ? fault{} : fault{fault_kind::length_differs, b, to(b), from(b)};
  }
};

/// What a GPU must still check before a move: the faults that its two layouts were built with, unless null, and that
/// their first `count` lengths agree up to `cap`.
struct owed_checks {
  const fault* from_built = nullptr;
  const fault* to_built = nullptr;
  index_t count = 0;
  index_t cap = 0;

  JAGGED_HOST_DEVICE bool any() const { return from_built != nullptr || to_built != nullptr || count > 0; }
};

}  // namespace jagged::detail
