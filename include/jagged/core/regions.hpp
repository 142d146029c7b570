// Finds shared memory among many views in O(n log n), where comparing all pairs would be quadratic.
#pragma once

#include <algorithm>
#include <numeric>

#include <jagged/core/overlap.hpp>

namespace jagged::detail {

/// One of the views: entry `entry` of `owner`, as a `view_finder` understands those.
struct region {
  const void* owner;
  index_t entry;
  bool written;
  byte_range range{};  // the search's own
};

using view_finder = raw_view (*)(const region&);

/// Sorts regions so that they fall into clusters whose ranges do not meet, and searches each alone. A range is a hull
/// or, to part views that are columns of one matrix, a hull modulo the row stride.
///
///   The four quarters of a matrix: hulls part the top from the bottom, and the row stride then parts left from right.
///
/// Views that neither way parts are compared in pairs.
class region_search {
 public:
  explicit region_search(view_finder view_of) : view_of_(view_of) {}

  /// False only if no written region shares a byte with another region. None may be empty. Reorders them.
  JAGGED_DETAIL_NOINLINE bool any_shared(region* begin, region* end, int depth = 0) const {
    if (end - begin < 2 || std::none_of(begin, end, [](const region& r) { return r.written; })) return false;
    if (end - begin > few && depth < 2 * max_ndim) {
      bool parted = sort_into_clusters(begin, end, 0);
      if (!parted) parted = sort_by_column(begin, end);
      for (region* next = begin; parted && begin != end; begin = next) {
        next = cluster_end(begin + 1, end, begin->range.end);
        if (any_shared(begin, next, depth + 1)) return true;
      }
      if (parted) return false;
    }
    sort_into_clusters(begin, end, 0);
    for (const region* a = begin; a != end; ++a) {
      for (const region* b = a + 1; b != end && b->range.begin < a->range.end; ++b) {
        if ((a->written || b->written) && may_overlap(view_of_(*a), view_of_(*b))) return true;
      }
    }
    return false;
  }

 private:
  static constexpr int few = 4;

  /// The first region from `at` that begins at or past `reach` and past the ends of those before it.
  static region* cluster_end(region* at, const region* end, index_t reach) {
    for (; at != end && at->range.begin < reach; ++at) reach = max(reach, at->range.end);
    return at;
  }

  /// By hulls, modulo `period` unless that is 0. Returns whether there are several clusters.
  JAGGED_DETAIL_NOINLINE bool sort_into_clusters(region* begin, region* end, index_t period) const {
    index_t wrapped = 0;
    for (region* r = begin; r != end; ++r) {
      const byte_range whole = hull(view_of_(*r), period);
      const index_t first = period == 0 ? whole.begin : (whole.begin % period + period) % period;
      r->range = {first, first + (whole.end - whole.begin)};
      if (period != 0) wrapped = max(wrapped, r->range.end - period);
    }
    std::sort(begin, end, [](const region& a, const region& b) { return a.range.begin < b.range.begin; });
    if (wrapped > 0) {
      // The ranges lie on a circle. Those that the last ones run on into go to the end.
      region* const gap = cluster_end(begin, end, wrapped);
      if (gap == end) return false;
      for (region* r = begin; r != gap; ++r) r->range = {r->range.begin + period, r->range.end + period};
      std::rotate(begin, gap, end);
    }
    return cluster_end(begin + 1, end, begin->range.end) != end;
  }

  /// Tries as periods what the views' largest strides have in common, and each stride of the view that reaches
  /// furthest.
  bool sort_by_column(region* begin, region* end) const {
    const region* widest = begin;
    index_t common = 0;
    for (const region* r = begin; r != end; ++r) {
      if (r->range.end - r->range.begin > widest->range.end - widest->range.begin) widest = r;
      const raw_view v = merged(view_of_(*r));
      index_t largest_stride = 0;
      for (int axis = 0; axis < v.ndim; ++axis) largest_stride = max(largest_stride, magnitude(v.strides[axis]));
      if (!is_contiguous(v)) common = std::gcd(common, largest_stride);
    }
    const raw_view v = view_of_(*widest);
    if (common > 0 && sort_into_clusters(begin, end, common)) return true;
    for (int axis = 0; axis < v.ndim; ++axis) {
      if (v.strides[axis] != 0 && sort_into_clusters(begin, end, magnitude(v.strides[axis]))) return true;
    }
    return false;
  }

  view_finder view_of_;
};

}  // namespace jagged::detail
