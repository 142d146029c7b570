// Packs sequences into bins of one size.
#pragma once

#include <jagged/ops/plan/detail/bins.hpp>

namespace jagged {

/// Sequence b takes `lengths[b]` cells of bin `bin_of[b]`, from cell `start_of[b]`.
struct bin_plan {
  /// The number of bins.
  index_t count = 0;
  /// The cells of one bin.
  index_t capacity = 0;
  /// The bin of each sequence.
  buffer<index_t> bin_of;
  /// Each sequence's first cell in its bin.
  buffer<index_t> start_of;
  /// The length of each sequence.
  buffer<index_t> lengths;
};

/// Best-fit decreasing: from the longest sequence to the shortest, ties in input order, each goes to the end of the
/// fullest bin that it fits, the first on a tie, or to a new one. Host only; O(B log B) time and O(B) memory.
template <class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] bin_plan pack_bins(const Lengths& lengths, index_t capacity) {
  using namespace detail;
  require_within("capacity", capacity, 1, index_max);
  const cpu dev;
  bin_plan plan;
  plan.capacity = capacity;
  const index_t longest = read_lengths(lengths, capacity, fault_kind::above_capacity, plan.lengths);
  const index_t count = plan.lengths.extent(0);
  plan.bin_of = make_buffer<index_t>(dev, count);
  plan.start_of = make_buffer<index_t>(dev, count);
  index_t* const bin_of = plan.bin_of.data();
  index_t* const start_of = plan.start_of.data();
  best_fit bins(capacity);
  by_falling_length(plan.lengths, longest, [&](index_t length, const index_t* sequences, index_t size) {
    bins.lower_to(length);
    for (index_t i = 0; i < size; ++i) {
      const best_fit::place found = bins.add();
      bin_of[sequences[i]] = found.bin;
      start_of[sequences[i]] = found.start;
    }
  });
  plan.count = bins.bins();
  return plan;
}

/// The layout of a plan's bins, for values `[plan.count * plan.capacity, ...]`. Its `row_ids` are segment ids, and its
/// `positions` restart with each sequence; both are `none` in the padding. A plan of your own may have empty bins, but
/// no gap or overlap between a bin's sequences.
template <class Device>
void binned_from_plan(const Device& dev, const bin_plan& plan, binned<Device::space>& out) {
  using namespace detail;
  const cpu& host = host_of(dev);
  const index_t count = plan.lengths.extent(0);
  require_size("bin_of", plan.bin_of.extent(0), count);
  require_size("start_of", plan.start_of.extent(0), count);
  require_within("count", plan.count, 0);
  require_within("capacity", plan.capacity, 0, index_max);
  const index_t rows = require_addressable("capacity", saturating_product(plan.count, plan.capacity));
  const auto source = lengths_by("lengths", count, reader(plan.lengths.data()), length_bounds{});
  layout_sizes sizes = size_up(host, layout_kind::binned, source);
  check(host, "bin_of", count, below{reader(plan.bin_of.data()), plan.count});
  check(host, "start_of", count,
        [&](index_t b) { return unless_within(b, plan.start_of[b], 0, plan.capacity - plan.lengths[b]); });
  require_abutting(host, plan);
  sizes.has_starts = true;
  sizes.rows = rows;
  sizes.bins = plan.count;
  build(dev, host, source, sizes, into(out), [&](const layout_arrays& a) {
    for (index_t bin = 0; bin < plan.count; ++bin) a.gap_starts[bin] = bin * plan.capacity;
    for (index_t b = 0; b < count; ++b) {
      const index_t bin = plan.bin_of[b];
      a.starts[b] = bin * plan.capacity + plan.start_of[b];
      a.gap_starts[bin] = detail::max(a.gap_starts[bin], a.starts[b] + plan.lengths[b]);
    }
    scan(
        host, plan.count, [&](index_t bin) { return (bin + 1) * plan.capacity - a.gap_starts[bin]; },
        writer(a.gap_offsets));
  });
}

/// The layout of a plan's bins, for values `[plan.count * plan.capacity, ...]`.
template <class Device>
[[nodiscard]] binned<Device::space> binned_from_plan(const Device& dev, const bin_plan& plan) {
  binned<Device::space> out;
  binned_from_plan(dev, plan, out);
  return out;
}

/// The offsets that variable-length attention takes for binned rows: where each segment starts, in row order, and then
/// the row count. Each bin's padding is a segment, even if empty, so `out` needs `count() + bins() + 1` entries.
template <class Device, class Out>
void segment_offsets(const Device& dev, const binned<Device::space>& layout, Out&& out) {
  using namespace detail;
  const layout_arrays& arrays = layout_input(dev, layout).arrays;
  const index_t segments = layout.count() + layout.bins();
  const auto to = integer_output<Device>("out", out, segments + 1, layout.rows());
  const segment_start start{arrays.starts, layout.count(), arrays.gap_starts};
  const scratch<> order(dev, 2 * segments);
  sort_by_key(dev, segments, start, layout.rows(), order.data(), order.data() + segments);
  for_each_index(dev, segments + 1, assign{segment_offset{start, order.data(), segments, layout.rows()}, writer(to)});
}

/// Where each sequence and each bin's padding starts, in row order, and then the row count.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device>
[[nodiscard]] auto segment_offsets(const Device& dev, const binned<Device::space>& layout) {
  auto out = make_buffer<Index>(dev, layout.count() + layout.bins() + 1);
  segment_offsets(dev, layout, out);
  return out;
}

}  // namespace jagged
