// The work behind the calls in ops/edit/select.hpp.
#pragma once

#include <jagged/ops/detail/builds/build_paged.hpp>
#include <jagged/ops/detail/builds/edits.hpp>
#include <jagged/ops/indices/gathers.hpp>

namespace jagged::detail {

/// `length` tokens of a sequence, from token `first`. The sequence of an empty one may be `none`.
struct token_range {
  index_t sequence;
  index_t first;
  index_t length;
};

template <class Pick>
struct range_length {
  Pick pick;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return pick(i).length; }
};

/// A start is a row, or in a packed layout a rank.
template <class Pick, bool Packed>
struct place_range {
  Pick pick;
  const index_t* parent_starts;
  const index_t* parent_firsts;
  index_t per_sequence;
  index_t per_start;
  index_t* starts;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const token_range s = pick(i);
    const address_t origin = s.sequence == none ? 0 : s.sequence * per_sequence + parent_starts[s.sequence] * per_start;
    starts[i] = Packed ? origin : origin + s.first;
    if constexpr (Packed)
      firsts[i] = s.first + (parent_firsts != nullptr && s.sequence != none ? parent_firsts[s.sequence] : 0);
  }
};

struct selection_request {
  const char* name;
  index_t count;
  length_bounds bounds;
  bool may_repeat;  // a token may be in several ranges
  const void* reads;
  lifetime life = lifetime::result;
};

/// Builds the layout whose sequence i is `pick(i)` of `parent`, whose arrays on the planner are `at`.
template <class Device, class Planner, class Pick, class Out>
void build_selection(const Device& dev, const Planner& planner, const layout_sizes& parent, const layout_arrays& at,
                     const selection_request& request, const Pick& pick, Out& out) {
  constexpr bool packed = !traits<Out>.strided();
  auto source = lengths_by(request.name, request.count, range_length<Pick>{pick}, request.bounds);
  source.reads = request.reads;
  const index_t entries = parent.traits().ranked ? parent.max_length + 1 : parent.entries;
  const auto shape = [&](layout_sizes& sizes) {
    sizes.has_starts = true;
    sizes.first_row = parent.first_row;
    sizes.rows = parent.rows;
    sizes.disjoint = parent.disjoint && !request.may_repeat;
    sizes.entries = entries;
  };
  const token_rows rows = address_rows(parent, at, 0, 1, parent.width);
  const auto writer_for = [&](const layout_arrays& a) {
    if constexpr (packed) for_each_index(planner, entries, assign{reader(at.index), writer(a.index)});
    return place_range<Pick, packed>{pick,     rows.starts, rows.firsts, rows.sequence_stride, rows.start_stride,
                                     a.starts, a.firsts};
  };
  build_edited(dev, planner, source, saturating_product(request.count, parent.max_length), out, shape, writer_for,
               request.life);
}

template <class Device, class Planner, class Pick>
void build_selection(const Device& dev, const Planner& planner, const layout_sizes& parent, const layout_arrays& at,
                     const selection_request& request, const Pick& pick, paged<Device::space>& out) {
  auto source = lengths_by(request.name, request.count, range_length<Pick>{pick}, request.bounds);
  source.reads = request.reads;
  layout_sizes sizes = size_up(planner, layout_kind::paged, source);
  sizes.rows = parent.rows;
  sizes.width = parent.width;
  sizes.disjoint = false;
  sizes.has_freed = parent.has_freed;
  build_paged(dev, planner, source, sizes, picked_pages<Pick>{pick, address_rows(parent, at, 0, 1, parent.width)},
              into(out, request.life));
}

template <class Index>
struct whole_sequence {
  Index index;
  length_at<> length;

  JAGGED_HOST_DEVICE token_range operator()(index_t i) const {
    const index_t b = index(i);
    return {b, 0, b == none ? 0 : length(b)};
  }
};

struct counting_from {
  index_t first;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return first + i; }
};

template <class Begin, class End>
struct bounded_sequence {
  read_at<Begin> begin;
  read_at<End> end;
  length_at<> length;

  /// An unsigned bound never counts from the end.
  template <class T>
  JAGGED_HOST_DEVICE static index_t bound(const read_at<T>& read, index_t b) {
    return !std::is_signed_v<T> && read(b) < 0 ? index_max : read(b);
  }
  JAGGED_HOST_DEVICE token_range operator()(index_t b) const {
    const index_t n = length(b);
    const index_t first = sliced::resolve(bound(begin, b), n);
    return {b, first, max(sliced::resolve(bound(end, b), n) - first, 0)};
  }
};

struct window_count {
  length_at<> length;
  index_t size;
  index_t stride;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t n = length(b);
    if (n <= size) return n > 0;
    return stride <= size ? 1 + divide_up(n - size, stride) : divide_up(n, stride);
  }
};

struct note_owner {
  const index_t* first_windows;
  index_t* owners;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t k) const { owners[first_windows[b] + k] = b; }
};

/// Windows past the last, which only a device's bound on their number leaves, are empty.
struct window_at {
  window_count shape;
  const index_t* first_windows;
  index_t sequences;
  const index_t* owners;

  JAGGED_HOST_DEVICE token_range operator()(index_t w) const {
    if (w >= first_windows[sequences]) return {none, 0, 0};
    const index_t b = owners[w];
    const index_t first = (w - first_windows[b]) * shape.stride;
    return {b, first, min(shape.length(b) - first, shape.size)};
  }
};

template <class Number>
auto refuse_one_bound() {
  static_assert(!std::is_arithmetic_v<Number>,
                "jagged: each sequence has its own bounds; write std::vector<index_t>(count, bound), or give the map "
                "slice(begin, end) to copy or to_catted");
}

/// `unwrap`, for the begins or the ends of slices.
template <class Device, class Bounds>
auto unwrap_bounds(const Device& dev, [[maybe_unused]] const Bounds& bounds) {
  if constexpr (std::is_arithmetic_v<Bounds>) {
    refuse_one_bound<Bounds>();
    return unwrap(dev, tensor_view<index_t>());
  } else {
    return unwrap(dev, bounds);
  }
}

}  // namespace jagged::detail
