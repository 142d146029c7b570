// Builds paged layouts, in O(count + pages). Entries that no token needs are never read. The forms with `out` rebuild
// it. Pages on a GPU come as `with_capacity(pages, the number of pages in the cache)`. Those on the host need host
// lengths. Under `skip_none`, a page may be `none`, for one that was freed. A call that would touch it is refused.
#pragma once

#include <jagged/ops/layouts/detail/paged.hpp>

namespace jagged {

/// Rebuilds `out` from a `[count, pages]` block table.
template <class Device, class Table, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
void paged_from_table(const Device& dev, const Table& table, const Lengths& lengths, index_t page_size,
                      paged<Device::space>& out) {
  using namespace detail;
  const auto given = unwrap_pages(dev, table);
  const auto& v = given.array.view;
  using View = bare<decltype(v)>;
  static_assert(View::rank == 2, "jagged: a block table is [count, pages]");
  const auto lists_on = [&](const auto& /*planner*/, index_t count) {
    require_extent("table", 0, v.extent(0), count);
    return table_rows<typename View::value_type>{v.data(), v.stride(0), v.stride(1), v.extent(1)};
  };
  build_from_pages<View::space, skips_none<Table>>(dev, "table", given.bounds, lengths, page_size, lists_on, out);
}

/// The layout in which token t of sequence b is at place `t % page_size` of page `table(b, t / page_size)`.
template <class Device, class Table, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] paged<Device::space> paged_from_table(const Device& dev, const Table& table, const Lengths& lengths,
                                                    index_t page_size) {
  paged<Device::space> out;
  paged_from_table(dev, table, lengths, page_size, out);
  return out;
}

/// Rebuilds `out` from one list of pages, and the count + 1 offsets of the sequences in it.
template <class Device, class Offsets = detail::braced_integers, class Pages = detail::braced_integers,
          class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
void paged_from_offsets(const Device& dev, const Offsets& page_offsets, const Pages& pages, const Lengths& lengths,
                        index_t page_size, paged<Device::space>& out) {
  using namespace detail;
  const auto given = unwrap_pages(dev, pages);
  const auto list = detail::integers(given.array.view);
  using View = bare<decltype(list)>;
  const auto offsets = integers_in<View::space>(dev, page_offsets);
  const auto lists_on = [&](const auto& planner, index_t count) {
    require_size("page_offsets", offsets.view.size(), count + 1);
    check(planner, "page_offsets", count + 1, rising{reader(offsets.view), list.size()});
    return page_lists<typename View::value_type, value_of<decltype(offsets.view)>>{reader(list), reader(offsets.view)};
  };
  build_from_pages<View::space, skips_none<Pages>>(dev, "pages", given.bounds, lengths, page_size, lists_on, out);
}

/// The layout in which token t of sequence b is at place `t % page_size` of page
/// `pages[page_offsets[b] + t / page_size]`.
template <class Device, class Offsets = detail::braced_integers, class Pages = detail::braced_integers,
          class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] paged<Device::space> paged_from_offsets(const Device& dev, const Offsets& page_offsets,
                                                      const Pages& pages, const Lengths& lengths, index_t page_size) {
  paged<Device::space> out;
  paged_from_offsets(dev, page_offsets, pages, lengths, page_size, out);
  return out;
}

}  // namespace jagged
