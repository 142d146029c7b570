// The work behind the calls in ops/plan/bins.hpp.
#pragma once

#include <algorithm>
#include <vector>

#include <jagged/ops/detail/builds/host_lengths.hpp>
#include <jagged/ops/detail/checks/entries.hpp>

namespace jagged::detail {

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
template <class Plan>
void require_abutting(const cpu& dev, const Plan& plan) {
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

}  // namespace jagged::detail
