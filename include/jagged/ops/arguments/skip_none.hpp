// Lets a call ignore the ids that are `none`.
#pragma once

#include <jagged/ops/detail/builds/planner.hpp>

namespace jagged {

/// Ids of which those that are `none` are left out, from `skip_none`.
template <class Ids>
struct skipping_none {
  /// The view or batch of ids.
  Ids ids;
};

/// Has a bag, `grouping_from_keys` or `group_indices` leave out the ids that are `none`, which are otherwise an
/// error. It lets a block table have `none` for freed pages. Returns a `skipping_none`.
template <class Ids>
[[nodiscard]] auto skip_none(Ids&& ids) {
  if constexpr (detail::is_array<std::remove_reference_t<Ids>>) {
    return skipping_none<detail::const_view_of<Ids>>{detail::lasting_view(std::forward<Ids>(ids))};
  } else {
    return skipping_none<detail::bare<Ids>>{std::forward<Ids>(ids)};
  }
}

namespace detail {

template <class T>
inline constexpr bool skips_none = false;
template <class Ids>
inline constexpr bool skips_none<skipping_none<Ids>> = true;

/// An argument without `skip_none`.
template <class Given>
const auto& ids_in(const Given& given) {
  if constexpr (skips_none<Given>) {
    return given.ids;
  } else {
    return given;
  }
}

/// A key for the primitives, with which `none` is one more group after the others.
template <class T>
struct none_last {
  read_at<T> key;
  index_t groups;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return key(i) == none ? groups : key(i); }
};

}  // namespace detail
}  // namespace jagged
