// Describes a paged batch to the back ends: as spans of its extents, or as a list of its tokens' rows.
#pragma once

#include <jagged/layout/pages.hpp>
#include <jagged/ops/detail/aliasing.hpp>
#include <jagged/ops/detail/numbering.hpp>

namespace jagged::detail {

struct extent_start {
  const index_t* rows;
  index_t page_size;
  index_t page_stride;
  index_t token_stride;

  JAGGED_HOST_DEVICE index_t operator()(index_t e) const {
    const index_t page = whole_pages(rows[e], page_size);
    return page * page_stride + (rows[e] - page * page_size) * token_stride;
  }
};

/// The extents, in values with these strides. If the rows are not evenly spaced, their starts take `memory`.
template <class Device>
addressing address_extents(const Device& dev, const layout_state& layout, index_t base, index_t page_stride,
                           index_t token_stride, scratch<>& memory) {
  const index_t* const rows = layout.arrays.part_starts;
  const index_t page_size = layout.sizes.width;
  if (page_stride == page_size * token_stride) return extents_at(layout, rows, base, token_stride, token_stride);
  memory = scratch<>(dev, layout.sizes.parts);
  for_each_index(dev, layout.sizes.parts,
                 assign{extent_start{rows, page_size, page_stride, token_stride}, writer(memory.data())});
  addressing a = extents_at(layout, memory.data(), base, 1, token_stride);
  a.own_bits = page_stride;
  return a;
}

/// The extents of `layout`, one after another from `base`.
inline addressing extents_in_order(const layout_state& layout, index_t base, index_t stride) {
  addressing a = extents_at(layout, layout.arrays.part_offsets, base, stride, stride);
  a.abutting = true;
  return a;
}

/// Writes `page * page_stride + place * token_stride` for each token, in catted order.
template <class Device, class T>
void write_token_places(const Device& dev, const layout_state& layout, index_t page_stride, index_t token_stride,
                        write_at<T> out) {
  scratch<> starts;
  const T fill = none;
  move_rows<payload::numbers>(dev,
                              move_job{extents_in_order(layout, address_of(out.data), out.stride * size_of<T>),
                                       address_extents(dev, layout, 0, page_stride, token_stride, starts),
                                       number_row(size_of<T>),
                                       &fill,
                                       size_of<T>,
                                       {}},
                              identity{});
}

template <class Device>
scratch<> list_token_places(const Device& dev, const layout_state& layout, index_t page_stride, index_t token_stride) {
  scratch<> places(dev, layout.sizes.total);
  write_token_places(dev, layout, page_stride, token_stride, writer(places.data()));
  return places;
}

/// A paged batch as rows that are picked from a table, as a bag's are. Their numbers take `memory`.
template <class Device>
token_rows paged_token_rows(const Device& dev, const operand& batch, scratch<>& memory) {
  const raw_view& v = batch.values;
  const index_t bits = v.strides[0] | v.strides[1];
  const index_t unit = v.strides[1] > 0 && v.strides[0] % v.strides[1] == 0 ? v.strides[1] : max(bits & -bits, 1);
  memory = list_token_places(dev, batch.layout, v.strides[0] / unit, v.strides[1] / unit);
  token_rows rows{in_catted_order(batch.layout, address_of(memory.data()), size_of<index_t>)};
  rows.pick_bytes = sizeof(index_t);
  rows.table = v.address;
  rows.table_stride = unit;
  if (is_contiguous(v)) rows.table_end = hull(v).end;
  for (int axis = 2; axis < v.ndim; ++axis) rows.table_inner[axis - 2] = v.strides[axis];
  return rows;
}

template <class Index>
struct to_cache_row {
  page_rows pages;
  index_t extents;
  const index_t* listed;  // each token's row, or null to search
  write_at<Index> indices;

  JAGGED_HOST_DEVICE void operator()(index_t slot) const {
    const index_t i = indices.data[slot * indices.stride];
    if (i == none) return;
    indices(slot, listed != nullptr ? listed[i] : pages.row_in(segment_of(pages.extent_offsets, extents, i), i));
  }
};

/// Index arrays first number the tokens of a paged layout as if it were catted. This turns those numbers into rows.
template <class Device, class View>
void to_cache_rows(const Device& dev, const layout_state& layout, const View& indices) {
  const layout_sizes& sizes = layout.sizes;
  const scratch<> listed =
      indices.size() > sizes.total / 16 ? list_token_places(dev, layout, sizes.width, 1) : scratch<>();
  for_each_index(
      dev, indices.size(),
      to_cache_row<typename View::value_type>{{sizes, layout.arrays}, sizes.parts, listed.data(), writer(indices)});
}

/// A functor for `check`, on extents in the order of their rows.
struct clear_of_previous_extent {
  clear_of_previous_span spans;
  const index_t* first_extents;
  index_t count;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const fault found = spans(i);
    if (!found) return {};
    return {fault_kind::written_twice, segment_of(first_extents, count, found.position), found.value,
            segment_of(first_extents, count, spans.order[i])};
  }
};

/// True only if no two extents are in one page. A bit for each page shows that sooner than a sort, unless the extents
/// are few for their cache.
inline bool surely_in_own_pages(const cpu& dev, const layout_sizes& sizes, const layout_arrays& a) {
  const index_t words = sizes.rows / sizes.width / 64 + 1;
  if (words > 32 * sizes.parts) return false;
  const quick_scratch<std::uint64_t> memory(dev, words);
  std::uint64_t* const seen = memory.data();
  std::fill_n(seen, words, 0);
  std::uint64_t twice = 0;
  for (index_t e = 0, parts = sizes.parts, width = sizes.width; e < parts; ++e) {
    const std::size_t page = to_size(whole_pages(a.part_starts[e], width));
    twice |= seen[page / 64] >> page % 64 & 1;
    seen[page / 64] |= std::uint64_t{1} << page % 64;
  }
  return twice == 0;
}

template <class Planner>
void require_distinct_rows(const Planner& planner, const layout_sizes& sizes, const layout_arrays& a) {
  if (sizes.parts < 2) return;
  if constexpr (Planner::space == memory::host) {
    if (surely_in_own_pages(planner, sizes, a)) return;
  }
  const span_start start{a.part_starts, {a.part_offsets}, sizes.rows};
  const scratch<> order(planner, 2 * sizes.parts);
  sort_by_key(planner, sizes.parts, start, sizes.rows, order.data(), order.data() + sizes.parts);
  check(planner, "destination", sizes.parts - 1,
        clear_of_previous_extent{{start, order.data()}, a.starts, sizes.count});
}

/// As `batch_output`, for a paged batch.
template <class Device, class Batch>
operand paged_output(const Device& dev, const Batch& batch) {
  static_assert(!std::is_const_v<typename Batch::element_type>, "jagged: a destination must be writable");
  const operand to = any_input(dev, batch);
  require_distinct_elements("destination", to.values);
  if (to.layout.known_on_host()) {
    require_distinct_rows(host_of(dev), to.layout.sizes, to.layout.on_host);
  } else {
    require_distinct_rows(dev, to.layout.sizes, to.layout.arrays);
  }
  return to;
}

}  // namespace jagged::detail
