// The work behind the calls in ops/indices/pairs.hpp. `Within` pairs a layout with itself, each pair once.
#pragma once

#include <jagged/ops/detail/builds/edits.hpp>
#include <jagged/ops/indices/detail/gathers.hpp>

namespace jagged::detail {

/// The pairs of m and n tokens, or more than any layout holds.
template <bool Within>
JAGGED_HOST_DEVICE index_t pairs_of(index_t m, index_t n) {
  const index_t others = Within ? max(n - 1, 0) : n;
  if ((m | others) > INT32_MAX && others > 0 && m > index_max / others) return index_max;
  return Within ? m * others / 2 : m * others;
}

template <bool Within>
struct pair_count {
  length_at<> left;
  length_at<> right;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return pairs_of<Within>(left(b), right(b)); }
};

template <bool Within, class Left, class Right, class First, class Second>
struct write_pairs {
  Left left;
  Right right;
  const index_t* offsets;
  write_at<First> first;
  write_at<Second> second;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    const row_range lefts = left(b);
    const row_range rights = right(b);
    const index_t n = rights.size();
    index_t i = 0;
    index_t j = Within;
    if (begin > 0 && Within) {  // counted from the end, token n - 1 - m has m pairs, after m (m - 1) / 2 others
      const index_t to_go = offsets[b + 1] - offsets[b] - begin;
      const index_t m = partition_point(1, n, [&](index_t k) { return k * (k + 1) / 2 < to_go; });
      i = n - 1 - m;
      j = n - (to_go - m * (m - 1) / 2);
    } else if (begin > 0) {
      i = begin / n;
      j = begin % n;
    }
    for (index_t place = offsets[b] + begin, stop = offsets[b] + end; place < stop; ++i, j = Within ? i + 1 : 0) {
      const index_t row = lefts[i];
      for (const index_t next = min(place + n - j, stop); place < next; ++place, ++j) {
        first(place, row);
        second(place, rights[j]);
      }
    }
  }
};

/// `room` is the size of the outputs, which bounds a total that only a GPU can know.
template <bool Within, class Device, class Left, class Right, class FirstOutput, class SecondOutput>
void list_pairs(const Device& dev, const Left& left, const Right& right, index_t room, const FirstOutput& first_output,
                const SecondOutput& second_output, catted<Device::space>& layout) {
  const layout_state& x = indexed_input(dev, left);
  const layout_state& y = indexed_input(dev, right);
  const index_t count = x.sizes.count;
  require_size("right", y.sizes.count, count);
  require_pages<Left>(dev, "left", x);
  require_pages<Right>(dev, "right", y);
  decltype(first_output(0, 0)) first;
  decltype(second_output(0, 0)) second;
  const auto target = into(layout, lifetime::result, [&](const layout_sizes& sizes) {
    require_fits<value_of<decltype(second)>>("second", y.sizes.rows - 1);
    first = first_output(sizes.total, x.sizes.rows);
    second = second_output(first.size(), y.sizes.rows);
    require_size("second", second.size(), first.size());
    require_apart("first", first, second);
  });
  const index_t longest = pairs_of<Within>(x.sizes.max_length, y.sizes.max_length);
  const index_t most = min(pairs_of<Within>(x.sizes.total, y.sizes.max_length),
                           Within ? index_max : pairs_of<false>(y.sizes.total, x.sizes.max_length));
  const auto build_on = [&](const auto& planner, const layout_arrays& a, const layout_arrays& b) {
    auto source = lengths_by(
        "pairs", count, pair_count<Within>{{a.offsets}, {b.offsets}},
        bounds_on(planner, {}, require_addressable("pairs", planner.space == memory::host ? 0 : min(most, room)),
                  longest));
    source.reads = first_held(layout, a.offsets, b.offsets);
    build_catted(dev, planner, source, target);
  };
  const rows_in<Left> lefts(x);
  const rows_in<Right> rights(y);
  x.known_on_host() && y.known_on_host() ? build_on(host_of(dev), x.on_host, y.on_host)
                                         : build_on(dev, x.arrays, y.arrays);
  const layout_state& result = usable<true>(dev, state_of(layout));
  const index_t* const offsets = result.arrays.offsets;
  const write_pairs<Within, rows_in<Left>, rows_in<Right>, value_of<decltype(first)>, value_of<decltype(second)>> write{
      lefts, rights, offsets, writer(first), writer(second)};
  bool written = false;
  if constexpr (Device::space == memory::host && rows_in<Left>::adjacent && rows_in<Right>::adjacent)
    written = write_adjacent_pairs<Within>(dev, count, write);
  if (!written) for_each_segment(dev, count, offsets, result.sizes.total, write);
  const index_t sure = result.sizes.exact_total ? result.sizes.total : 0;
  for_each_index(dev, first.size() - sure, clear_tail<decltype(write.first)>{offsets + count, sure, write.first});
  for_each_index(dev, first.size() - sure, clear_tail<decltype(write.second)>{offsets + count, sure, write.second});
}

}  // namespace jagged::detail
