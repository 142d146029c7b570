// The work behind the calls in ops/layouts/make.hpp.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/checks/entries.hpp>

namespace jagged::detail {

template <class T, bool OnHost>
struct offsets_recipe : plain_recipe {
  read_at<T> offset;
  index_t count;
  index_t limit;

  check_step<rising<T>> first() const { return {"offsets", count + 1, {offset, limit}}; }
  void shape(layout_sizes& sizes) const {
    if constexpr (OnHost) {
      sizes.first_row = offset(0);
      sizes.rows = max(sizes.rows, offset(count));
    }
    sizes.has_starts = !OnHost || sizes.first_row > 0;
  }
  auto last(const layout_sizes& sizes, const layout_arrays& a) const {
    return loop_step{sizes.has_starts ? count + 1 : 0, assign{offset, writer(a.starts)}};
  }
};

template <class T, class Length>
struct span_within {
  read_at<T> start;
  Length length;
  index_t rows;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    return as_written<read_at<T>>(unless_within(b, start(b), 0, rows - length(b)));
  }
};

/// Notes which rows the spans use, and whether they are in rising order, which shows at once that none overlap.
template <class T, class Length>
void survey_spans(const span_within<T, Length>& span, layout_sizes& sizes) {
  sizes.first_row = size_limit;
  sizes.rows = 0;
  sizes.disjoint = true;
  for (index_t b = 0; b < sizes.count; ++b) {
    if (span.length(b) == 0) continue;
    sizes.disjoint = sizes.disjoint && span.start(b) >= sizes.rows;
    sizes.first_row = min(sizes.first_row, span.start(b));
    sizes.rows = max(sizes.rows, span.start(b) + span.length(b));
  }
  sizes.first_row = min(sizes.first_row, sizes.rows);
}

template <class Device, class Planner, class Starts, class Length>
void build_spans(const Device& dev, const Planner& planner, const Starts& starts, index_t rows,
                 given_lengths<Length> source, spans<Device::space>& out) {
  require_size("starts", starts.size(), source.count);
  layout_sizes sizes = size_up(planner, layout_kind::spans, source);
  const span_within<typename Starts::value_type, Length> span{reader(starts), source.length, rows};
  check(planner, "starts", source.count, span);
  sizes.has_starts = true;
  sizes.rows = rows;
  sizes.disjoint = false;
  if constexpr (Planner::space == memory::host) survey_spans(span, sizes);
  if (access::handle(out).holds(starts.data())) source.reads = starts.data();
  build(dev, planner, source, sizes, into(out), [&](const layout_arrays& a) {
    for_each_index(planner, source.count,
                   assign{capped<decltype(span.start)>{span.start, sizes.rows}, writer(a.starts)});
  });
}

/// Rank r has as many tokens as there are batch sizes above r.
template <class T>
struct length_from_batch_sizes {
  read_at<T> batch_size;
  index_t steps;
  const index_t* ranks;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t rank = ranks != nullptr ? ranks[b] : b;
    return partition_point(0, steps, [&](index_t t) { return batch_size(t) > rank; });
  }
};

/// `ranks` and `order` are a permutation of `count` and its inverse, or both null.
template <class Device, class Planner, class View>
void build_from_batch_sizes(const Device& dev, const Planner& planner, const View& batch_sizes, length_bounds bounds,
                            index_t count, const index_t* order, [[maybe_unused]] const index_t* ranks,
                            packed<Device::space>& out) {
  const index_t steps = batch_sizes.size();
  check(planner, "batch_sizes", steps, falling{reader(batch_sizes), count, fault_kind::increasing});
  if constexpr (Planner::space == memory::host) {
    length_bounds totals = bounds;  // refused here, by step, before the lengths take memory
    totals.max_length = size_limit;
    require("batch_sizes", measure(lengths_in_array("", batch_sizes, totals)).first_fault);
  }
  const scratch<> lengths(planner, count);
  if constexpr (Planner::space == memory::host) {
    for (index_t t = steps, rank = 0; t >= 0; --t) {
      for (const index_t end = t > 0 ? reader(batch_sizes)(t - 1) : count; rank < end; ++rank)
        lengths.data()[order != nullptr ? order[rank] : rank] = t;
    }
  } else {
    for_each_index(planner, count,
                   assign{length_from_batch_sizes<typename View::value_type>{reader(batch_sizes), steps, ranks},
                          writer(lengths.data())});
  }
  bounds.max_length = min(bounds.max_length, steps);
  auto source = lengths_by("batch_sizes", count, reader(lengths.data()), bounds);
  source.tie_order = order;
  build_packed(dev, planner, source, into(out));
}

}  // namespace jagged::detail
