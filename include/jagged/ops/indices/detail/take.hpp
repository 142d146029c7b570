// The work behind the calls in ops/indices/take.hpp.
#pragma once

#include <jagged/ops/detail/jobs/scratch_rows.hpp>
#include <jagged/ops/indices/detail/gathers.hpp>

namespace jagged::detail {

/// Positions in catted order: those of sequence b are entries [offsets[b], offsets[b + 1]) or, if that is null, entry
/// b.
template <class T>
struct listed_positions {
  read_at<T> entry;
  const index_t* offsets;
  index_t count;
};

/// A functor for `check`.
template <class T>
struct position_within {
  listed_positions<T> positions;
  length_at<> length;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const index_t* const offsets = positions.offsets;
    if (offsets != nullptr && i >= offsets[positions.count]) return {};
    return valid_index<T>{positions.entry, length(offsets != nullptr ? segment_of(offsets, positions.count, i) : i)}(i);
  }
};

template <class T>
bool surely_passes(const cpu& dev, const position_within<T>& test, index_t begin, index_t end) {
  const listed_positions<T>& p = test.positions;
  if (p.entry.stride != 1 || !std::is_signed_v<T> || begin == end) return false;
  const index_t low = p.offsets != nullptr ? segment_of(p.offsets, p.count, begin) : begin;
  const index_t high = p.offsets != nullptr ? segment_of(p.offsets, p.count, end - 1) + 1 : end;
  return positions_surely_within(dev, p.entry.data, p.offsets, test.length.offsets, low, high, begin, end);
}

/// A functor for `check`: position i is in no freed page.
template <class T>
struct position_present {
  listed_positions<T> positions;
  pages_present pages;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const index_t* const offsets = positions.offsets;
    if (offsets != nullptr && i >= offsets[positions.count]) return {};
    const index_t b = offsets != nullptr ? segment_of(offsets, positions.count, i) : i;
    const index_t t = positions.entry(i);
    return outside(t, pages.length(b)) ? fault{} : pages.among(b, t, t + 1);
  }
};

template <class Rows, class T, class Index>
struct write_taken {
  Rows rows;
  read_at<T> position;
  const index_t* offsets;
  write_at<Index> write;

  JAGGED_HOST_DEVICE void put(const row_range& row, index_t i) const {
    const index_t t = position(i);
    if constexpr (Rows::adjacent) {
      write(i, row[t] | (t >> 63));
    } else {
      write(i, t == none ? none : row[t]);
    }
  }
  JAGGED_HOST_DEVICE void operator()(index_t b) const { put(rows(b), b); }
  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    const row_range row = rows(b);
    for (index_t i = offsets[b] + begin, stop = offsets[b] + end; i < stop; ++i) put(row, i);
  }
};

/// Checks `size` positions, and writes their rows to `out` in the same order.
template <class Layout, class Device, class T, class Index>
void take_listed(const Device& dev, const layout_state& state, const listed_positions<T>& positions, index_t size,
                 write_at<Index> out) {
  static_assert(is_integer<T>, "jagged: positions are integers");
  check(dev, "positions", size, position_within<T>{positions, {state.arrays.offsets}});
  if constexpr (traits<Layout>.in_pages()) {
    if (state.sizes.has_freed) check(dev, "layout", size, position_present<T>{positions, {state.sizes, state.arrays}});
  }
  const write_taken<rows_in<Layout>, T, Index> write{rows_in<Layout>(state), positions.entry, positions.offsets, out};
  if (positions.offsets == nullptr) return for_each_index(dev, size, write);
  if constexpr (Device::space == memory::host && rows_in<Layout>::adjacent) {
    if (add_by_sequence(dev, positions.count, positions.offsets, positions.entry, out,
                        [rows = write.rows](index_t b) { return rows(b)[0]; }))
      return;
  }
  for_each_segment(dev, positions.count, positions.offsets, size, write);
}

template <class Device, class Layout, class Positions, class Output>
void take_rows(const Device& dev, const Layout& layout, const Positions& positions, const Output& output) {
  const layout_state& state = indexed_input(dev, layout);
  const index_t count = state.sizes.count;
  if constexpr (is_batch<Positions>) {
    static_assert(Positions::rank == 1, "jagged: a batch of positions has one for each token");
    using T = typename Positions::fill_type;
    require_size("positions", positions.size(), count);
    const operand given = batch_input(dev, positions);
    const layout_state& slots = given.layout;
    const index_t total = slots.sizes.total;
    const auto out = output(slots.sizes.slots(), state.sizes.rows);
    using Index = value_of<decltype(out)>;
    if (may_overlap(given, raw(out))) fail_on_overlap("out");
    const auto flat = flattened(dev, positions);
    const listed_positions<T> listed{reader(flat.view), slots.arrays.offsets, count};
    if constexpr (batch_traits<Positions>.ranked || batch_traits<Positions>.has_padding) {
      const scratch<Index> rows(dev, total);
      take_listed<Layout>(dev, state, listed, total, write_at<Index>{rows.data(), 1});
      const Index fill = none;
      const move_job job{in_slot_order(slots, address_of(out.data()), out.stride(0) * size_of<Index>),
                         in_catted_order(slots, address_of(rows.data()), size_of<Index>),
                         number_row(size_of<Index>),
                         &fill,
                         size_of<Index>,
                         {}};
      move_rows<payload::rows>(dev, job, identity{});
      fill_bins<payload::rows>(dev, slots, job);
    } else {
      take_listed<Layout>(dev, state, listed, total, writer(out));
    }
    clear_unused_slots(dev, slots, out);
  } else {
    const auto given = input<Device>(positions);
    using T = value_of<const Positions>;
    static_assert(decltype(given)::rank == 1 || decltype(given)::rank == 2,
                  "jagged: positions are [count], [count, k] or a batch");
    require_extent("positions", 0, given.extent(0), count);
    const auto out = output(given.size(), state.sizes.rows);
    require_apart("out", out, given);
    if constexpr (decltype(given)::rank == 1) {
      take_listed<Layout>(dev, state, listed_positions<T>{reader(given), nullptr, count}, count, writer(out));
    } else {
      const auto flat = contiguous(dev, given);
      const auto each = equal_lengths(dev, count, given.extent(1));
      take_listed<Layout>(dev, state, listed_positions<T>{{flat.view.data(), 1}, state_of(each).arrays.offsets, count},
                          given.size(), writer(out));
    }
  }
}

}  // namespace jagged::detail
