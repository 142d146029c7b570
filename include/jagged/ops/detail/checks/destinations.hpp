// Refuses a destination that has a row twice. Spans and pages are sorted by their first rows, and each must then end
// before the next begins.
#pragma once

#include <jagged/ops/detail/checks/aliasing.hpp>

namespace jagged::detail {

/// Adjacent rows of one sequence: a span, or what it has of one page.
struct extent {
  index_t sequence;
  index_t row;
  index_t length;
};

/// Gives extent e of a layout, whose rows are numbered. As a sort key, that is its first row, with the empty ones last.
struct extents_of {
  token_places rows;
  length_at<> length;
  index_t count;
  index_t end;

  JAGGED_HOST_DEVICE extent at(index_t e) const {
    if (!rows.paged()) return {e, rows.origin(e), length(e)};
    const index_t page_start = e * rows.page_size;
    const index_t b = segment_of(rows.firsts, count, page_start + rows.page_size - 1);
    const index_t t = max(page_start - rows.firsts[b], 0);
    const index_t n = min(page_start + rows.page_size - rows.firsts[b], length(b)) - t;
    return n > 0 ? extent{b, rows.cursor(b)(t), n} : extent{b, 0, 0};
  }
  JAGGED_HOST_DEVICE index_t operator()(index_t e) const {
    const extent own = at(e);
    return own.length > 0 ? own.row : end;
  }
};

struct clear_of_previous_extent {
  extents_of extents;
  const index_t* order;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const extent before = extents.at(order[i]);
    const extent own = extents.at(order[i + 1]);
    if (own.length == 0 || own.row >= before.row + before.length) return {};
    if (extents.rows.paged()) return {fault_kind::written_twice, own.sequence, own.row, before.sequence};
    return {fault_kind::span_overlaps, own.sequence, own.row, before.row + before.length};
  }
};

/// True only if no entry but `none` is listed twice. A bit for each number below `end` shows that sooner than a sort,
/// unless most are unused.
inline bool surely_distinct(const cpu& dev, const index_t* entries, index_t count, index_t end) {
  const index_t words = (end + 1) / 64 + 1;
  if (words > 32 * count) return false;
  const quick_scratch<std::uint64_t> memory(dev, words);
  std::uint64_t* const seen = memory.data();
  std::fill_n(seen, words, 0);
  std::uint64_t twice = 0;
  for (index_t e = 0; e < count; ++e) {
    const std::size_t bit = to_size(entries[e] + 1);
    twice |= seen[bit / 64] >> bit % 64 & (bit != 0 ? 1 : 0);
    seen[bit / 64] |= std::uint64_t{1} << bit % 64;
  }
  return twice == 0;
}

template <class Planner>
void require_distinct_rows(const Planner& planner, const layout_sizes& sizes, const layout_arrays& a) {
  const index_t n = sizes.traits().in_pages() ? sizes.entries : sizes.count;
  if (n < 2) return;
  if constexpr (Planner::space == memory::host) {
    if (sizes.traits().in_pages() && surely_distinct(planner, a.index, n, sizes.rows / sizes.width)) return;
  }
  const extents_of extents{address_rows(sizes, a, 0, 1, sizes.width), {a.offsets}, sizes.count, sizes.rows};
  const scratch<> order(planner, 2 * n);
  sort_by_key(planner, n, extents, sizes.rows, order.data(), order.data() + n);
  check(planner, "destination", n - 1, clear_of_previous_extent{extents, order.data()});
}

/// A batch argument that will be written, so that no two of its elements may share memory.
template <bool Deferred = false, class Device, class Batch>
operand batch_output(const Device& dev, const Batch& batch) {
  constexpr layout_traits traits = batch_traits<Batch>;
  const operand to = batch_input<(Deferred && !traits.may_repeat)>(dev, batch);
  static_assert(!std::is_const_v<typename Batch::element_type>, "jagged: a destination must be writable");
  static_assert(!traits.read_only(), "jagged: packed_spans are read-only; write to a batch in another layout");
  const layout_sizes& sizes = to.layout.sizes;
  if constexpr (traits.own_views) {
    if (!sizes.disjoint) fail("destination", "has views whose elements share memory");
  } else {
    require_distinct_elements("destination", occupied(to));
  }
  if constexpr (traits.may_repeat && !traits.own_views) {
    if (sizes.disjoint) return to;
    if (to.layout.known_on_host()) {
      require_distinct_rows(host_of(dev), sizes, to.layout.on_host);
    } else {
      require_distinct_rows(dev, sizes, to.layout.arrays);
    }
  }
  return to;
}

}  // namespace jagged::detail
