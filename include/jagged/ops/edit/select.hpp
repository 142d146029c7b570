// Edits that pick stretches of sequences. They move nothing: the result is a layout over the same rows, which serves
// any number of value columns. It is `spans`, or `packed_spans` if the layout is packed. The rows of a padded layout
// are its cells, so reshape those values to `[count * width, ...]`. The forms with `out` rebuild it.
#pragma once

#include <jagged/ops/detail/edits.hpp>
#include <jagged/ops/indices/gathers.hpp>

namespace jagged {
namespace detail {

template <class Layout>
using selection_of =
    std::conditional_t<Layout::kind == layout_kind::packed || Layout::kind == layout_kind::packed_spans,
                       packed_spans<Layout::space>, spans<Layout::space>>;

/// `length` tokens of a sequence, from token `first`. The sequence of an empty one may be `none`.
struct stretch {
  index_t sequence;
  index_t first;
  index_t length;
};

template <class Pick>
struct stretch_length {
  Pick pick;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return pick(i).length; }
};

/// A start is a row, or in a packed layout a rank.
template <class Pick, bool Packed>
struct place_stretch {
  Pick pick;
  const index_t* parent_starts;
  const index_t* parent_firsts;
  index_t per_sequence;
  index_t per_start;
  index_t* starts;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const stretch s = pick(i);
    const index_t origin = s.sequence == none ? 0 : s.sequence * per_sequence + parent_starts[s.sequence] * per_start;
    starts[i] = Packed ? origin : origin + s.first;
    if constexpr (Packed)
      firsts[i] = s.first + (parent_firsts != nullptr && s.sequence != none ? parent_firsts[s.sequence] : 0);
  }
};

struct selection_request {
  const char* name;
  index_t count;
  claims claimed;
  bool may_repeat;  // a token may be in several stretches
  const void* reads;
};

/// Builds the layout whose sequence i is `pick(i)` of `parent`, whose arrays at the site are `at`.
template <class Device, class Site, class Pick, class Out>
void build_selection(const Device& dev, const Site& site, const layout_sizes& parent, const layout_arrays& at,
                     const selection_request& request, const Pick& pick, Out& out) {
  constexpr bool packed = Out::kind == layout_kind::packed_spans;
  auto source = make_source(request.name, request.count, stretch_length<Pick>{pick}, request.claimed);
  source.reads = request.reads;
  const index_t steps = parent.kind == layout_kind::packed ? parent.max_length : parent.parent_steps;
  const auto shape = [&](layout_sizes& sizes) {
    sizes.has_starts = true;
    sizes.first_row = parent.first_row;
    sizes.rows = parent.rows;
    sizes.disjoint = parent.disjoint && !request.may_repeat;
    sizes.parent_steps = steps;
  };
  const addressing rows = address_rows(parent, at, 0, 1, parent.width);
  const auto writer_for = [&](const layout_arrays& a) {
    if constexpr (packed) for_each_index(site, steps + 1, assign{reader(at.steps), writer(a.steps)});
    return place_stretch<Pick, packed>{pick,     rows.starts, rows.firsts, rows.sequence_stride, rows.start_stride,
                                       a.starts, a.firsts};
  };
  build_edited(dev, site, source, saturating_product(request.count, parent.max_length), out, shape, writer_for);
}

template <class Index>
struct whole_sequence {
  Index index;
  length_at<> length;

  JAGGED_HOST_DEVICE stretch operator()(index_t i) const {
    const index_t b = index(i);
    return {b, 0, b == none ? 0 : length(b)};
  }
};

struct counting_from {
  index_t first;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return first + i; }
};

template <class Begin, class End>
struct bounded_sequence {
  read_at<Begin> begin;
  read_at<End> end;
  length_at<> length;

  /// An unsigned bound never counts from the end.
  template <class T>
  JAGGED_HOST_DEVICE static index_t bound(const read_at<T>& read, index_t b) {
    return !std::is_signed_v<T> && read(b) < 0 ? index_max : read(b);
  }
  JAGGED_HOST_DEVICE stretch operator()(index_t b) const {
    const index_t n = length(b);
    const index_t first = sliced::resolve(bound(begin, b), n);
    return {b, first, max(sliced::resolve(bound(end, b), n) - first, 0)};
  }
};

struct window_count {
  length_at<> length;
  index_t size;
  index_t stride;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t n = length(b);
    if (n <= size) return n > 0;
    return stride <= size ? 1 + divide_up(n - size, stride) : divide_up(n, stride);
  }
};

struct note_owner {
  const index_t* first_windows;
  index_t* owners;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t k) const { owners[first_windows[b] + k] = b; }
};

/// Windows past the last, which only a device's bound on their number leaves, are empty.
struct window_at {
  window_count shape;
  const index_t* first_windows;
  index_t sequences;
  const index_t* owners;

  JAGGED_HOST_DEVICE stretch operator()(index_t w) const {
    if (w >= first_windows[sequences]) return {none, 0, 0};
    const index_t b = owners[w];
    const index_t first = (w - first_windows[b]) * shape.stride;
    return {b, first, min(shape.length(b) - first, shape.size)};
  }
};

}  // namespace detail

/// Sequence i of the result is sequence `indices[i]`, or is empty if that is `none`. Indices may repeat.
template <class Device, class Layout, class Indices>
void select_sequences(const Device& dev, const Layout& layout, const Indices& indices,
                      detail::selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  const auto given = unwrap(dev, indices);
  const auto select = [&](const auto& site, const layout_arrays& at, const auto& values) {
    const auto index = reader(detail::integers(values));
    const index_t count = values.size();
    const index_t longest = parent.sizes.max_length;
    check(site, "indices", count, valid_index<typename bare<decltype(values)>::value_type>{index, parent.sizes.count});
    const claims claimed = claims_at(site, given.claimed, saturating_product(count, longest), longest);
    build_selection(dev, site, parent.sizes, at,
                    {"indices", count, claimed, true, first_held(out, at.offsets, values.data())},
                    whole_sequence<bare<decltype(index)>>{index, {at.offsets}}, out);
  };
  at_edit_site(dev, parent, select, given);
}

template <class Device, class Layout, class Indices>
detail::selection_of<Layout> select_sequences(const Device& dev, const Layout& layout, const Indices& indices) {
  detail::selection_of<Layout> out;
  select_sequences(dev, layout, indices, out);
  return out;
}

/// Sequences [begin, end).
template <class Device, class Layout>
void select_sequences(const Device& dev, const Layout& layout, index_t begin, index_t end,
                      detail::selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  require_within("begin", begin, 0, layout.count());
  require_within("end", end, begin, layout.count());
  at_edit_site(dev, parent, [&](const auto& site, const layout_arrays& at) {
    const claims claimed = claims_at(site, {}, layout.total(), layout.max_length());
    build_selection(dev, site, parent.sizes, at, {"layout", end - begin, claimed, false, at.offsets},
                    whole_sequence<counting_from>{{begin}, {at.offsets}}, out);
  });
}

template <class Device, class Layout>
detail::selection_of<Layout> select_sequences(const Device& dev, const Layout& layout, index_t begin, index_t end) {
  detail::selection_of<Layout> out;
  select_sequences(dev, layout, begin, end, out);
  return out;
}

/// Tokens [begins[b], ends[b]) of each sequence b. As in `slice`, a negative bound counts from the end, and both are
/// clamped.
template <class Device, class Layout, class Begins, class Ends>
void slice_sequences(const Device& dev, const Layout& layout, const Begins& begins, const Ends& ends,
                     detail::selection_of<Layout>& out) {
  using namespace detail;
  const layout_state& parent = indexed_input(dev, layout);
  const auto lows = unwrap(dev, begins);
  const auto highs = unwrap(dev, ends);
  const auto cut = [&](const auto& site, const layout_arrays& at, const auto& low, const auto& high) {
    require_size("begins", detail::integers(low).size(), layout.count());
    require_size("ends", detail::integers(high).size(), layout.count());
    using pick = bounded_sequence<value_of<decltype(low)>, value_of<decltype(high)>>;
    const claims claimed =
        claims_at(site, highs.claimed.declared ? highs.claimed : lows.claimed, layout.total(), layout.max_length());
    build_selection(dev, site, parent.sizes, at,
                    {"ends", layout.count(), claimed, false, first_held(out, at.offsets, low.data(), high.data())},
                    pick{reader(low), reader(high), {at.offsets}}, out);
  };
  at_edit_site(dev, parent, cut, lows, highs);
}

template <class Device, class Layout, class Begins, class Ends>
detail::selection_of<Layout> slice_sequences(const Device& dev, const Layout& layout, const Begins& begins,
                                             const Ends& ends) {
  detail::selection_of<Layout> out;
  slice_sequences(dev, layout, begins, ends, out);
  return out;
}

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
template <class Device, class Layout>
void window_sequences(const Device& dev, const Layout& layout, index_t size, index_t stride,
                      windows<detail::selection_of<Layout>>& out) {
  using namespace detail;
  require_within("size", size, 1, index_max);
  require_within("stride", stride, 1, index_max);
  const Layout held = layout;  // it may be a member of `out`
  const layout_state& parent = indexed_input(dev, held);
  const index_t total = held.total();
  const index_t longest = held.max_length();
  size = detail::min(size, longest + 1);
  stride = detail::min(stride, longest + 1);
  at_edit_site(dev, parent, [&](const auto& site, const layout_arrays& at) {
    const window_count shape{{at.offsets}, size, stride};
    const claims counts =
        claims_at(site, {}, detail::min(held.count() + total / stride, total), divide_up(longest, stride));
    // `out` changes only once nothing can be refused, so the windows are first counted in a passing layout.
    auto source = make_source("windows", held.count(), shape, counts);
    source.reads = at.offsets;
    catted<bare<decltype(site)>::space> counted;
    build_catted(site, site, source, into(counted, lifetime::scratch));
    const index_t* const firsts = state_of(counted).arrays.offsets;
    const index_t count = counted.total();
    const scratch<> owners(site, count);
    for_each_token(site, held.count(), firsts, count, note_owner{firsts, owners.data()});
    const index_t most =
        detail::min(saturating_product(count, size), saturating_product(total, divide_up(size, stride)));
    build_selection(
        dev, site, parent.sizes, at,
        {"windows", count, claims_at(site, {}, most, detail::min(size, longest)), stride < size, at.offsets},
        window_at{shape, firsts, held.count(), owners.data()}, out.layout);
    source.proven = true;
    build_edited(dev, site, source, total, out.by_sequence);
  });
}

template <class Device, class Layout>
windows<detail::selection_of<Layout>> window_sequences(const Device& dev, const Layout& layout, index_t size,
                                                       index_t stride) {
  windows<detail::selection_of<Layout>> out;
  window_sequences(dev, layout, size, stride, out);
  return out;
}

}  // namespace jagged
