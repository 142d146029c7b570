// The work behind the calls in ops/layouts/paged.hpp.
#pragma once

#include <jagged/ops/arguments/skip_none.hpp>
#include <jagged/ops/detail/builds/build_paged.hpp>

namespace jagged::detail {

/// A row of a table for each sequence.
template <class T>
struct table_rows {
  const T* data;
  index_t row_stride;
  index_t column_stride;
  index_t width;

  JAGGED_HOST_DEVICE index_t size(index_t /*b*/) const { return width; }
  JAGGED_HOST_DEVICE read_at<T> operator()(index_t b) const { return {data + b * row_stride, column_stride}; }
};

/// A stretch of one list for each sequence.
template <class T, class Offset>
struct page_lists {
  read_at<T> pages;
  read_at<Offset> offset;

  JAGGED_HOST_DEVICE index_t size(index_t b) const { return offset(b + 1) - offset(b); }
  JAGGED_HOST_DEVICE read_at<T> operator()(index_t b) const {
    return {pages.data + offset(b) * pages.stride, pages.stride};
  }
};

/// The `Pages` of `build_paged`, for either.
template <class Lists>
struct listed_pages {
  Lists lists;

  JAGGED_HOST_DEVICE static index_t skipped(index_t /*b*/) { return 0; }
  JAGGED_HOST_DEVICE index_t page(index_t b, index_t k) const { return lists(b)(k); }
};

/// A functor for `check`: sequence b has the pages that it needs, all below `limit` or, if they may be, freed.
template <class Lists, class Length>
struct pages_valid {
  Lists lists;
  Length length;
  index_t page_size;
  index_t limit;
  bool may_be_freed;

  JAGGED_HOST_DEVICE index_t needed(index_t b) const { return pages_for(length(b), page_size); }
  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    const index_t n = needed(b);
    if (n > lists.size(b)) return {fault_kind::too_few_pages, b, lists.size(b), n};
    for (index_t k = 0; k < n; ++k) {
      const bool is_freed = may_be_freed && lists(b)(k) == none;
      if (outside(lists(b)(k), limit) && !is_freed)
        return as_written<decltype(lists(b))>({fault_kind::page_outside, b, lists(b)(k), limit});
    }
    return {};
  }
};

/// `lists_on(planner, count)` checks the shape of the pages, which are in `Space` and within `bounds`, and gives them.
template <memory Space, bool MayBeFreed, class Device, class Lengths, class ListsOn>
void build_from_pages(const Device& dev, const char* name, const length_bounds& bounds, const Lengths& lengths,
                      index_t page_size, const ListsOn& lists_on, paged<Device::space>& out) {
  require_within("page_size", page_size, 1);
  const auto build_there = [&](const auto& planner, const auto& source) {
    const auto lists = lists_on(planner, source.count);
    layout_sizes sizes = size_up(planner, layout_kind::paged, source);
    const pages_valid<bare<decltype(lists)>, bare<decltype(source.length)>> valid{
        lists, source.length, page_size, min(bounds.total, size_limit / page_size), MayBeFreed};
    check(planner, name, source.count, valid);
    index_t pages = valid.limit;
    if (!bounds.declared) {
      pages = 0;
      for (index_t b = 0; b < source.count; ++b) {
        for (index_t k = 0, n = valid.needed(b); k < n; ++k) pages = max(pages, lists(b)(k) + 1);
      }
    }
    sizes.rows = pages * page_size;
    sizes.width = page_size;
    sizes.disjoint = false;
    sizes.has_freed = MayBeFreed;
    build_paged(dev, planner, source, sizes, listed_pages<bare<decltype(lists)>>{lists}, into(out));
  };
  if constexpr (Space == memory::host) {
    with_lengths(dev, "lengths", lengths, lifetime::result, [&](const auto& planner, const auto& source) {
      if constexpr (bare<decltype(planner)>::space == memory::host)
        build_there(planner, source);
      else
        fail(name, "is on the host, but the lengths are only on the device; upload it, or use read_back for them");
    });
  } else {
    catted<Device::space> passing;
    build_catted(dev, "lengths", lengths, into(passing, lifetime::scratch));
    const layout_state& state = usable(dev, state_of(passing));
    build_there(dev, lengths_in_layout(state.sizes, state.arrays, identity{}, false));
  }
}

/// The pages of a call, without their wrapper.
template <class Device, class Given>
auto unwrap_pages(const Device& dev, const Given& pages) {
  using Array = bare<decltype(ids_in(pages))>;
  auto given = unwrap(dev, ids_in(pages));
  using View = decltype(given.array.view);
  static_assert(is_integer<typename View::value_type>, "jagged: pages are integers");
  static_assert(View::space == memory::host || !is_array<const Array>,
                "jagged: wrap device pages in with_capacity, with the number of pages in the cache, or in read_back");
  return given;
}

}  // namespace jagged::detail
