// Between views and mdspans: the standard's, or the reference implementation's. Include that header yourself.
#pragma once

#include <jagged/jagged.hpp>

#include <jagged/core/begin_header.inc>

namespace jagged {
namespace detail {

/// A layout to convert from. `layout_stride` takes its own strides only if each clears the next smaller one times that
/// one's extent, which every other column of five does not, but it converts from any unique mapping.
struct given_strides {
  template <class Extents>
  struct mapping {
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = given_strides;

    Extents shape;
    std::array<index_type, Extents::rank()> strides;
    index_type span;

    const Extents& extents() const { return shape; }
    index_type stride(rank_type axis) const { return strides[axis]; }
    index_type required_span_size() const { return span; }
    template <class... Index>
    index_type operator()(Index... index) const {
      std::size_t axis = 0;
      index_type offset = 0;
      ((offset = static_cast<index_type>(offset + static_cast<index_type>(index) * strides[axis++])), ...);
      return offset;
    }
    static constexpr bool is_always_unique() { return true; }
    static constexpr bool is_always_strided() { return true; }
    static constexpr bool is_always_exhaustive() { return false; }
  };
};

template <class Mdspan, std::size_t... Axis>
auto offset_of_first(const Mdspan& m, std::index_sequence<Axis...>) {
  return m.mapping()((static_cast<void>(Axis), typename Mdspan::index_type{0})...);
}

template <class Mdspan, class View, std::size_t... Axis>
Mdspan mdspan_of(const View& v, std::index_sequence<Axis...>) {
  using extents = typename Mdspan::extents_type;
  using mapping = typename Mdspan::mapping_type;
  using index = typename Mdspan::index_type;
  using steps = std::array<index, sizeof...(Axis)>;
  const auto used = [&](int axis) { return v.extent(axis) > 1 && !v.empty(); };
  index_t span = 1;
  for (int axis = 0; axis < View::rank; ++axis) {
    const std::size_t fixed = extents::static_extent(to_size(axis));
    if (fixed != SIZE_MAX) require_extent("view", axis, v.extent(axis), static_cast<index_t>(fixed));
    if (used(axis) && v.stride(axis) < 1) fail("strides", {fault_kind::below, axis, v.stride(axis), 1});
    require_fits<index>("mdspan", v.extent(axis));
    span += used(axis) ? (v.extent(axis) - 1) * v.stride(axis) : 0;
  }
  require_fits<index>("mdspan", span);
  const extents shape(static_cast<index>(v.extent(Axis))...);
  if constexpr (std::is_constructible_v<mapping, extents, steps>) {
    require_distinct_elements("view", raw(v));
    const given_strides::mapping<extents> given{shape, steps{static_cast<index>(used(Axis) ? v.stride(Axis) : 1)...},
                                                static_cast<index>(v.empty() ? 0 : span)};
    if constexpr (std::is_constructible_v<mapping, decltype(given)>) {
      return {v.data(), mapping(given)};
    } else {
      return {v.data(), mapping(shape, given.strides)};
    }
  } else {
    const mapping fixed(shape);
    for (int axis = 0; axis < View::rank; ++axis) {
      if (used(axis) && static_cast<index_t>(fixed.stride(to_size(axis))) != v.stride(axis)) {
        fail("view", "does not have the strides of this mdspan's layout; ask for layout_stride");
      }
    }
    return {v.data(), fixed};
  }
}

}  // namespace detail

/// Returns the view of an mdspan with a strided layout, whose elements are in `Space`.
template <memory Space = memory::host, class Mdspan>
auto from_mdspan(const Mdspan& m) {
  using element = typename Mdspan::element_type;
  static_assert(Mdspan::is_always_strided() && std::is_same_v<typename Mdspan::data_handle_type, element*> &&
                    std::is_same_v<typename Mdspan::reference, element&>,
                "jagged: an mdspan needs a strided layout and plain access");
  constexpr int rank = static_cast<int>(Mdspan::rank());
  dims<rank> shape{};
  dims<rank> strides{};
  element* first = m.data_handle();
  if (m.size() > 0) first += detail::offset_of_first(m, std::make_index_sequence<Mdspan::rank()>{});
  if constexpr (rank > 0) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = static_cast<index_t>(m.extent(axis));
      strides[axis] = static_cast<index_t>(m.stride(axis));
    }
  }
  return tensor_view<element, rank, Space>(first, shape, strides);
}

/// The view as the type `Mdspan`. Extents or strides that it cannot have are an error, as are elements that share
/// memory.
template <class Mdspan, class T, int Rank, memory Space>
Mdspan to_mdspan(const tensor_view<T, Rank, Space>& v) {
  static_assert(Mdspan::rank() == Rank && Rank > 0, "jagged: the mdspan must have the view's rank");
  return detail::mdspan_of<Mdspan>(v, std::make_index_sequence<Rank>{});
}

}  // namespace jagged

#include <jagged/core/end_header.inc>
