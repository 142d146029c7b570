// Builds paged layouts, in time for the sequences and pages. The index lists each sequence's pages in turn, and
// `firsts` counts rows as if those pages were adjacent.
//
//   Pages of 4, tokens 1 to 5 of the pages [3 0] and then tokens 0 and 1 of [2]: index 3 0 2, firsts 1 8 12.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>

namespace jagged::detail {

// `Pages` tells where the sequences that are not empty lie: `skipped(b)` rows into `page(b, 0)`, and then in `page(b,
// k)`.

template <class Length, class Pages>
struct page_count {
  Length length;
  Pages pages;
  index_t page_size;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t n = length(b);
    return n == 0 ? 0 : pages_for(pages.skipped(b) + n, page_size);
  }
};

/// For `firsts` that are still running counts of pages.
template <class Pages>
struct write_pages {
  Pages pages;
  index_t* index;
  const index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t k) const { index[firsts[b] + k] = pages.page(b, k); }
};

template <class Pages>
struct count_in_rows {
  Pages pages;
  length_at<> length;
  index_t count;
  index_t page_size;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t b) const {
    firsts[b] = firsts[b] * page_size + (b < count && length(b) > 0 ? pages.skipped(b) : 0);
  }
};

/// `sizes` come from `size_up`, with the rows and the page size set.
template <class Device, class Planner, class Length, class Pages, class Target>
JAGGED_DETAIL_NOINLINE void build_paged(const Device& dev, const Planner& planner, const given_lengths<Length>& source,
                                        layout_sizes sizes, const Pages& pages, const Target& target) {
  constexpr bool on_host = Planner::space == memory::host;
  const index_t count = sizes.count;
  const page_count<Length, Pages> needed{source.length, pages, sizes.width};
  if constexpr (on_host) {
    for (index_t b = 0; b < count; ++b) sizes.entries += needed(b);
  } else {
    sizes.entries = min(sizes.total, sizes.total / max(sizes.width, 1) + 2 * count);
  }
  if (saturating_product(sizes.entries + 1, sizes.width) == index_max) require_addressable("page_size", index_max);
  build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
    const scan_step numbering{count, needed, a.firsts};
    if constexpr (on_host)
      run_step(planner, numbering);
    else
      run_steps(planner, count, nullptr, numbering);
    for_each_token(planner, count, a.firsts, sizes.entries, write_pages<Pages>{pages, a.index, a.firsts});
    for_each_index(planner, count + 1, count_in_rows<Pages>{pages, {a.offsets}, count, sizes.width, a.firsts});
  });
}

/// The `Pages` of a selection, whose sequence i is `pick(i)` of a paged layout.
template <class Pick>
struct picked_pages {
  Pick pick;
  token_places parent;

  JAGGED_HOST_DEVICE index_t first(index_t i) const {
    const auto range = pick(i);
    return parent.firsts[range.sequence] + range.first;
  }
  JAGGED_HOST_DEVICE index_t skipped(index_t i) const {
    return first(i) - whole_pages(first(i), parent.page_size) * parent.page_size;
  }
  JAGGED_HOST_DEVICE index_t page(index_t i, index_t k) const {
    return pointer_to<const index_t>(parent.index)[whole_pages(first(i), parent.page_size) + k];
  }
};

}  // namespace jagged::detail
