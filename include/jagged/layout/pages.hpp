// A paged layout is a list of extents: the stretches of each sequence that lie in one page. Only a sequence's first and
// last extent can be shorter than a page. Back ends see the extents as the sequences of a spans layout.
//
//   pages of 4, table [3 0], tokens 1 to 5: the extents have the lengths 3 and 2, and start at the rows 13 and 0.
#pragma once

#include <jagged/layout/state.hpp>
#include <jagged/layout/token_rows.hpp>

namespace jagged::detail {

/// `rows / page_size`, for no negative number. A 64-bit division takes some processors 90 cycles, and most can be
/// spared.
JAGGED_HOST_DEVICE inline index_t whole_pages(index_t rows, index_t page_size) {
  if ((page_size & (page_size - 1)) == 0) return rows >> lowest_bit(static_cast<std::uint64_t>(page_size));
  if (outside(rows | page_size, INT32_MAX)) return rows / page_size;
  return static_cast<std::uint32_t>(rows) / static_cast<std::uint32_t>(page_size);
}

struct page_rows {
  const index_t* offsets;
  const index_t* first_extents;  // count + 1
  const index_t* extent_offsets;
  const index_t* extent_rows;
  index_t page_size;

  page_rows(const layout_sizes& sizes, const layout_arrays& a)
      : offsets(a.offsets),
        first_extents(a.starts),
        extent_offsets(a.part_offsets),
        extent_rows(a.part_starts),
        page_size(sizes.width) {}

  /// The extent that holds token t of sequence b.
  JAGGED_HOST_DEVICE index_t extent_of(index_t b, index_t t) const {
    const index_t past_first = offsets[b] + t - extent_offsets[first_extents[b] + 1];
    return first_extents[b] + (past_first < 0 ? 0 : 1 + whole_pages(past_first, page_size));
  }
  /// The row of the token that is i-th in catted order, and in extent e.
  JAGGED_HOST_DEVICE index_t row_in(index_t e, index_t i) const { return extent_rows[e] + i - extent_offsets[e]; }
  JAGGED_HOST_DEVICE index_t address(index_t b, index_t t) const { return row_in(extent_of(b, t), offsets[b] + t); }
};

/// Addresses for the extents of `layout`, where extent e starts at `base + starts[e] * start_stride`.
inline addressing extents_at(const layout_state& layout, const index_t* starts, index_t base, index_t start_stride,
                             index_t token_stride) {
  addressing a = abutting_rows(layout.sizes.parts, layout.arrays.part_offsets, layout.sizes.total, base, token_stride);
  a.starts = starts;
  a.start_stride = start_stride;
  a.max_length = min(layout.sizes.width, layout.sizes.max_length);
  a.abutting = false;
  return a;
}

}  // namespace jagged::detail
