// Edits that pick stretches of sequences. They move nothing: the result is a layout over the same rows, which serves
// any number of value columns. It is `spans`, or `packed_spans` if the layout is packed and `paged` if it is paged. The
// rows of a padded layout are its cells, so reshape those values to `[count * width, ...]`. The forms with `out`
// rebuild it.
#pragma once

#include <jagged/ops/edit/detail/filter.hpp>

namespace jagged {

/// Sequence i of the result is sequence `indices[i]`, or is empty if that is `none`. Indices may repeat.
template <class Device, class Layout, class Indices = detail::braced_integers>
void select_sequences(const Device& dev, const Layout& layout, const Indices& indices, selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  const auto given = unwrap(dev, indices);
  const auto select = [&](const auto& planner, const layout_arrays& at, const auto& values) {
    const auto index = reader(detail::integers(values));
    const index_t count = values.size();
    const index_t longest = parent.sizes.max_length;
    check(planner, "indices", count,
          valid_index<typename bare<decltype(values)>::value_type>{index, parent.sizes.count});
    const length_bounds bounds = bounds_on(planner, given.bounds, saturating_product(count, longest), longest);
    build_selection(dev, planner, parent.sizes, at,
                    {"indices", count, bounds, true, first_held(out, at.offsets, values.data())},
                    whole_sequence<bare<decltype(index)>>{index, {at.offsets}}, out);
  };
  as_one_function<Device>([&] { plan_edit(dev, parent, select, given); });
}

/// A layout over the same rows whose sequence i is sequence `indices[i]`, or is empty if that is `none`.
template <class Device, class Layout, class Indices = detail::braced_integers>
[[nodiscard]] selection_of<Layout> select_sequences(const Device& dev, const Layout& layout, const Indices& indices) {
  selection_of<Layout> out;
  select_sequences(dev, layout, indices, out);
  return out;
}

/// Sequences [begin, end).
template <class Device, class Layout>
void select_sequences(const Device& dev, const Layout& layout, index_t begin, index_t end, selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  require_within("begin", begin, 0, layout.count());
  require_within("end", end, begin, layout.count());
  plan_edit(dev, parent, [&](const auto& planner, const layout_arrays& at) {
    const length_bounds bounds = bounds_on(planner, {}, layout.total(), layout.max_length());
    build_selection(dev, planner, parent.sizes, at, {"layout", end - begin, bounds, false, at.offsets},
                    whole_sequence<counting_from>{{begin}, {at.offsets}}, out);
  });
}

/// A layout of sequences [begin, end), over the same rows.
template <class Device, class Layout>
[[nodiscard]] selection_of<Layout> select_sequences(const Device& dev, const Layout& layout, index_t begin,
                                                    index_t end) {
  selection_of<Layout> out;
  select_sequences(dev, layout, begin, end, out);
  return out;
}

/// Keeps the sequences whose entry of `mask` is not 0. A GPU keeps their count, with the surplus empty at the end.
template <class Device, class Layout, class Mask>
void filter_sequences(const Device& dev, const Layout& layout, const Mask& mask, selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  const index_t* const offsets = parent.arrays.offsets;
  with_kept_items(dev, equal_lengths(dev, 1, layout.count()), mask, [&](const auto& kept, const index_t* ids) {
    const length_bounds bounds = bounds_on(dev, {}, layout.total(), layout.max_length());
    build_selection(dev, dev, parent.sizes, parent.arrays, {"mask", kept.total(), bounds, false, offsets},
                    whole_sequence<read_at<index_t>>{reader(ids), {offsets}}, out);
  });
}

/// A layout over the same rows, of the sequences whose entry of `mask` is not 0.
template <class Device, class Layout, class Mask>
[[nodiscard]] selection_of<Layout> filter_sequences(const Device& dev, const Layout& layout, const Mask& mask) {
  selection_of<Layout> out;
  filter_sequences(dev, layout, mask, out);
  return out;
}

/// Tokens [begins[b], ends[b]) of each sequence b. As in `slice`, a negative bound counts from the end, and both are
/// clamped.
template <class Device, class Layout, class Begins = detail::braced_integers, class Ends = detail::braced_integers>
void slice_sequences(const Device& dev, const Layout& layout, const Begins& begins, const Ends& ends,
                     selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  const auto lows = unwrap_bounds(dev, begins);
  const auto highs = unwrap_bounds(dev, ends);
  const auto cut = [&](const auto& planner, const layout_arrays& at, const auto& low, const auto& high) {
    require_size("begins", detail::integers(low).size(), layout.count());
    require_size("ends", detail::integers(high).size(), layout.count());
    using pick = bounded_sequence<value_of<decltype(low)>, value_of<decltype(high)>>;
    const length_bounds bounds =
        bounds_on(planner, highs.bounds.declared ? highs.bounds : lows.bounds, layout.total(), layout.max_length());
    build_selection(dev, planner, parent.sizes, at,
                    {"ends", layout.count(), bounds, false, first_held(out, at.offsets, low.data(), high.data())},
                    pick{reader(low), reader(high), {at.offsets}}, out);
  };
  plan_edit(dev, parent, cut, lows, highs);
}

/// A layout of tokens [begins[b], ends[b]) of each sequence b, over the same rows. Bounds work as in Python.
template <class Device, class Layout, class Begins = detail::braced_integers, class Ends = detail::braced_integers>
[[nodiscard]] selection_of<Layout> slice_sequences(const Device& dev, const Layout& layout, const Begins& begins,
                                                   const Ends& ends) {
  selection_of<Layout> out;
  slice_sequences(dev, layout, begins, ends, out);
  return out;
}

/// The result of `window_sequences`: `windows<spans<>>`, or `windows<packed_spans<>>` for a packed source.
template <class Layout>
struct windows {
  /// A sequence for each window.
  Layout layout;
  /// Sequence b of this layout is the windows of sequence b: its `row_ids` name each window's sequence, and a
  /// reduction over it pools results that have a row for each window.
  catted<Layout::space> by_sequence;
};

/// Cuts each sequence into windows of `size` tokens that start `stride` apart, until one reaches its end; that one may
/// be shorter. An empty sequence has none. A declared layout gives a bound on their number, with the surplus empty.
template <class Device, class Layout, detail::if_flat<Layout> = 0>
void window_sequences(const Device& dev, const Layout& layout, index_t size, index_t stride,
                      windows<selection_of<Layout>>& out) {
  using namespace detail;
  require_within("size", size, 1, index_max);
  require_within("stride", stride, 1, index_max);
  const Layout held = layout;  // it may be a member of `out`
  const layout_state& parent = indexed_input(dev, held);
  const index_t total = held.total();
  const index_t longest = held.max_length();
  size = detail::min(size, longest + 1);
  stride = detail::min(stride, longest + 1);
  plan_edit(dev, parent, [&](const auto& planner, const layout_arrays& at) {
    const window_count shape{{at.offsets}, size, stride};
    const length_bounds counts =
        bounds_on(planner, {}, detail::min(held.count() + total / stride, total), divide_up(longest, stride));
    // `out` changes only once nothing can be refused, so the windows are first counted in a passing layout.
    auto source = lengths_by("windows", held.count(), shape, counts);
    source.reads = at.offsets;
    catted<bare<decltype(planner)>::space> counted;
    if constexpr (bare<decltype(planner)>::space == memory::host) {
      build_edited(planner, planner, source, total, counted, lifetime::scratch);
    } else {
      build_catted(planner, planner, source, into(counted, lifetime::scratch));
    }
    const index_t* const firsts = state_of(counted).arrays.offsets;
    const index_t count = counted.total();
    const scratch<> owners(planner, count);
    for_each_token(planner, held.count(), firsts, count, note_owner{firsts, owners.data()});
    const index_t most =
        detail::min(saturating_product(count, size), saturating_product(total, divide_up(size, stride)));
    build_selection(
        dev, planner, parent.sizes, at,
        {"windows", count, bounds_on(planner, {}, most, detail::min(size, longest)), stride < size, at.offsets},
        window_at{shape, firsts, held.count(), owners.data()}, out.layout);
    auto groups = lengths_by("windows", held.count(), length_at<>{firsts}, counts);
    groups.checked = true;
    build_edited(dev, planner, groups, total, out.by_sequence);
  });
}

/// A `layout` of the windows of `size` tokens, `stride` apart, over the same rows, and their grouping `by_sequence`.
template <class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] windows<selection_of<Layout>> window_sequences(const Device& dev, const Layout& layout, index_t size,
                                                             index_t stride) {
  windows<selection_of<Layout>> out;
  window_sequences(dev, layout, size, stride, out);
  return out;
}

}  // namespace jagged
