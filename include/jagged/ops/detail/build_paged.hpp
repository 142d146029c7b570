// Builds paged layouts, in time for the sequences and pages.
#pragma once

#include <jagged/layout/pages.hpp>
#include <jagged/ops/detail/build_kinds.hpp>

namespace jagged::detail {

// `Pages` tells where the sequences are: `head(b)` is the room in the first page of sequence b, which is not empty,
// and `row(b, k)` is the first row that it uses in its k-th page.

template <class Length, class Pages>
struct extent_count {
  Length length;
  Pages pages;
  index_t page_size;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t n = length(b);
    return n == 0 ? 0 : 1 + whole_pages(max(n - pages.head(b), 0) + page_size - 1, page_size);
  }
};

template <class Pages>
struct write_extents {
  Pages pages;
  index_t page_size;
  layout_arrays a;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    const index_t second = a.offsets[b] + (end > begin ? pages.head(b) : 0);
    for (index_t k = begin; k < end; ++k) {
      a.part_offsets[a.starts[b] + k] = k == 0 ? a.offsets[b] : second + (k - 1) * page_size;
      a.part_starts[a.starts[b] + k] = pages.row(b, k);
    }
  }
};

/// Ends the running lengths. The extents that only a GPU's bound on their number leaves are empty.
struct close_extents {
  layout_arrays a;
  index_t count;
  index_t first;
  index_t parts;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (first + i < a.starts[count]) return;
    a.part_offsets[first + i] = a.offsets[count];
    if (first + i < parts) a.part_starts[first + i] = 0;
  }
};

/// `sizes` come from `size_up`, with the rows and the page size set.
template <class Device, class Planner, class Length, class Pages, class Target>
void build_paged(const Device& dev, const Planner& planner, const given_lengths<Length>& source, layout_sizes sizes,
                 const Pages& pages, const Target& target) {
  constexpr bool on_host = Planner::space == memory::host;
  const index_t count = sizes.count;
  const extent_count<Length, Pages> extents{source.length, pages, sizes.width};
  sizes.has_starts = true;
  if constexpr (on_host) {
    for (index_t b = 0; b < count; ++b) sizes.parts += extents(b);
  } else {
    sizes.parts = min(sizes.total, sizes.total / max(sizes.width, 1) + 2 * count);
  }
  build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
    const scan_step numbering{count, extents, a.starts};
    if constexpr (on_host)
      run_step(planner, numbering);
    else
      run_steps(planner, count, nullptr, numbering);
    for_each_segment(planner, count, a.starts, sizes.parts, write_extents<Pages>{pages, sizes.width, a});
    const index_t sure = on_host ? sizes.parts : 0;
    for_each_index(planner, sizes.parts + 1 - sure, close_extents{a, count, sure, sizes.parts});
  });
}

/// The `Pages` of a selection, whose sequence i is `pick(i)` of a paged layout.
template <class Pick>
struct picked_pages {
  Pick pick;
  page_rows parent;

  JAGGED_HOST_DEVICE index_t head(index_t i) const {
    const index_t first = row(i, 0);
    return (whole_pages(first, parent.page_size) + 1) * parent.page_size - first;
  }
  JAGGED_HOST_DEVICE index_t row(index_t i, index_t k) const {
    const auto range = pick(i);
    return k == 0 ? parent.address(range.sequence, range.first)
                  : parent.extent_rows[parent.extent_of(range.sequence, range.first) + k];
  }
};

}  // namespace jagged::detail
