// Packs sequences into bins of one size.
#pragma once

#include <algorithm>
#include <vector>

#include <jagged/ops/detail/checks.hpp>
#include <jagged/ops/detail/host_lengths.hpp>

namespace jagged {

/// Sequence b takes `lengths[b]` cells of bin `bin_of[b]`, from cell `start_of[b]`.
struct bin_plan {
  index_t count = 0;
  index_t capacity = 0;
  buffer<index_t> bin_of;
  buffer<index_t> start_of;
  buffer<index_t> lengths;
};

namespace detail {

/// Finds the fullest bin that each of a falling series of lengths fits, in memory that only the bins take.
/// A bin that is too full for one length waits in a heap. When it comes to fit, it is fuller than all that already do,
/// so those are just a stack.
class best_fit {
 public:
  struct place {
    index_t bin;
    index_t start;
  };

  explicit best_fit(index_t capacity) : capacity_(capacity) {}

  index_t bins() const { return bins_; }

  /// Goes on to a shorter length.
  void lower_to(index_t length) {
    length_ = length;
    retire();
    while (!waiting_.empty() && waiting_.front().room >= length) {
      std::pop_heap(waiting_.begin(), waiting_.end());
      fitting_.push_back(waiting_.back());
      waiting_.pop_back();
    }
  }

  place add() {
    if (current_.room < length_) next_bin();
    const place found{current_.first, capacity_ - current_.room};
    current_.room -= length_;
    return found;
  }

 private:
  /// Bins [first, end), which have the same room. Equal lengths leave long ranges of these.
  struct bin_range {
    index_t room;
    index_t first;
    index_t end;

    bool operator<(const bin_range& other) const {
      return room != other.room ? room < other.room : first < other.first;
    }
  };
  static constexpr bin_range no_bins{-1, 0, 0};

  void next_bin() {
    set_aside(current_);
    if (fitting_.empty()) {
      current_ = {capacity_, bins_, bins_ + 1};
      ++bins_;
      return;
    }
    bin_range& top = fitting_.back();
    current_ = {top.room, top.first, top.first + 1};
    if (++top.first == top.end) fitting_.pop_back();
  }

  void set_aside(const bin_range& bins) {
    if (bins.room == latest_.room && bins.first == latest_.end) {
      latest_.end = bins.end;
    } else {
      wait(std::exchange(latest_, bins));
    }
  }

  void wait(const bin_range& bins) {
    if (bins.room < 0) return;
    waiting_.push_back(bins);
    std::push_heap(waiting_.begin(), waiting_.end());
  }

  /// Everything in the heap is fuller than everything on the stack, so the current bin may go back through it.
  void retire() {
    set_aside(std::exchange(current_, no_bins));
    wait(std::exchange(latest_, no_bins));
  }

  index_t capacity_;
  index_t length_ = 0;
  index_t bins_ = 0;
  bin_range current_ = no_bins;
  bin_range latest_ = no_bins;  // set aside, and not yet in the heap
  std::vector<bin_range> fitting_;
  std::vector<bin_range> waiting_;
};

/// Refuses a plan, with its entries in range, unless each bin's sequences follow one another from its first cell.
inline void require_abutting(const cpu& dev, const bin_plan& plan) {
  const index_t count = plan.lengths.extent(0);
  if (count == 0) return;
  const index_t cells = plan.capacity + 1;  // an empty sequence may start at the end
  const auto place = [&](index_t b) { return 2 * (plan.bin_of[b] * cells + plan.start_of[b]) + (plan.lengths[b] > 0); };
  const scratch<> order(dev, 2 * count);
  sort_by_key(dev, count, place, 2 * plan.count * cells, order.data(), order.data() + count);
  for (index_t i = 0, bin = none, end = 0; i < count; ++i) {
    const index_t b = order.data()[i];
    if (std::exchange(bin, plan.bin_of[b]) != plan.bin_of[b]) end = 0;
    require("start_of", unless_within(b, plan.start_of[b], end, end));
    end += plan.lengths[b];
  }
}

/// The first row of each sequence, and then of each bin's padding.
struct segment_start {
  const index_t* starts;
  index_t count;
  const index_t* gap_starts;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return i < count ? starts[i] : gap_starts[i - count]; }
};

struct segment_offset {
  segment_start start;
  const index_t* order;
  index_t segments;
  index_t rows;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return i < segments ? start(order[i]) : rows; }
};

}  // namespace detail

/// Best-fit decreasing: from the longest sequence to the shortest, ties in input order, each goes to the end of the
/// fullest bin that it fits, the first on a tie, or to a new one. Host only; O(B log B) time and O(B) memory.
template <class Lengths>
bin_plan pack_bins(const Lengths& lengths, index_t capacity) {
  using namespace detail;
  require_within("capacity", capacity, 1, index_max);
  const cpu dev;
  bin_plan plan;
  plan.capacity = capacity;
  const index_t longest = read_lengths(lengths, capacity, rule::above_capacity, plan.lengths);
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
  const auto source = make_source("lengths", count, reader(plan.lengths.data()), claims{});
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

template <class Device>
binned<Device::space> binned_from_plan(const Device& dev, const bin_plan& plan) {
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

template <class Index = index_t, class Device>
auto segment_offsets(const Device& dev, const binned<Device::space>& layout) {
  auto out = make_buffer<Index>(dev, layout.count() + layout.bins() + 1);
  segment_offsets(dev, layout, out);
  return out;
}

}  // namespace jagged
