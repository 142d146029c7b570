// The work behind the calls in ops/indices/gathers.hpp.
#pragma once

#include <jagged/ops/arguments/lengths.hpp>
#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/jobs/numbering.hpp>

namespace jagged::detail {

/// A layout whose rows are to be listed.
template <class Device, class Layout>
const layout_state& indexed_input(const Device& dev, const Layout& layout) {
  const layout_state& state = layout_input(dev, layout);
  static_assert(!traits<Layout>.own_views, "jagged: a list has no row numbers; use the layout of to_catted(dev, list)");
  return state;
}

/// `Layouts`: the types of the two.
template <class... Layouts, class Device, class Out, class Map>
void write_indices(const Device& dev, const layout_state& from, const layout_state& to, Out& out, const Map& map,
                   length_fit fit = {}) {
  const auto indices = index_output<Device>("out", out, to.sizes.slots(), from.sizes.rows - 1);
  require_pages<Layouts...>(dev, "layout", from);
  constexpr move_set kernels = (traits<Layouts>.strided() && ...) ? move_set::strided : move_set::general;
  write_numbers<false, kernels>(dev, row_numbers(from), to, indices, map, fit);
}

/// A passing layout of the same kind as `layout`, with the lengths that `map` gives.
template <class Device, class Layout, class Map>
auto mapped_layout(const Device& dev, const Layout& layout, const Map& map) {
  constexpr bool keeps_kind = traits<Layout>.ranked || traits<Layout>.cells;
  std::conditional_t<keeps_kind, Layout, catted<Device::space>> result;
  const auto target = into(result, lifetime::scratch);
  if constexpr (Layout::kind == layout_kind::packed) {
    build_packed(dev, "layout", lengths_after(layout, map), target);
  } else if constexpr (Layout::kind == layout_kind::padded) {
    build_padded(dev, lengths_after(layout, map), {layout.width(), layout.alignment()}, target);
  } else {
    build_catted(dev, "layout", lengths_after(layout, map), target);
  }
  return result;
}

inline sliced dropping(index_t k, bool from_front) {
  require_within("k", k, 0, index_max);
  return from_front || k == 0 ? slice(k) : slice(0, -k);
}

template <class Device, class Layout, class Out>
void slice_indices(const Device& dev, const Layout& layout, const sliced& map, Out& out) {
  const auto result = mapped_layout(dev, layout, map);
  write_indices<Layout, bare<decltype(result)>>(dev, indexed_input(dev, layout), state_of(result), out, map);
}

template <class Index, class Device, class Layout>
auto slice_indices(const Device& dev, const Layout& layout, const sliced& map) {
  const auto result = mapped_layout(dev, layout, map);
  auto out = make_buffer<Index>(dev, result.slots());
  write_indices<Layout, bare<decltype(result)>>(dev, indexed_input(dev, layout), state_of(result), out, map);
  return out;
}

template <class Rows>
struct end_row {
  Rows rows;
  const index_t* order;
  bool last;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    const row_range row = rows(order != nullptr ? order[i] : i);
    return row.size() == 0 ? none : row[last ? row.size() - 1 : 0];
  }
};

/// A functor for `check`: that token of sequence b is in no freed page.
struct end_present {
  pages_present pages;
  bool last;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    const index_t n = pages.length(b);
    return last ? pages.among(b, max(n - 1, 0), n) : pages.among(b, 0, min(n, 1));
  }
};

template <class Device, class Layout, class Out>
void end_indices(const Device& dev, const Layout& layout, Out& out, order listing, bool last) {
  const layout_state& state = indexed_input(dev, layout);
  const index_t count = state.sizes.count;
  const auto to = index_output<Device>("out", out, count, state.sizes.rows - 1);
  if constexpr (traits<Layout>.in_pages()) {
    if (state.sizes.has_freed) check(dev, "layout", count, end_present{{state.sizes, state.arrays}, last});
  }
  const index_t* sorted = listing == order::sorted ? state.arrays.sorted : nullptr;
  scratch<> memory;
  if (listing == order::sorted && !traits<Layout>.ranked) {
    memory = scratch<>(dev, 2 * count);
    const index_t longest = state.sizes.max_length;
    sort_by_key(dev, count, shortness{{state.arrays.offsets}, nullptr, longest}, longest, memory.data(),
                memory.data() + count);
    sorted = memory.data();
  }
  for_each_index(dev, count, assign{end_row<rows_in<Layout>>{rows_in<Layout>(state), sorted, last}, writer(to)});
}

}  // namespace jagged::detail
