// The primitive that sorts within sequences on the CPU.
#pragma once

#include <algorithm>
#include <jagged/backend/cpu/index/sorts.hpp>
#include <jagged/backend/cpu/sort/keys.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/sort/sorter.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Sorts whole sequences, or selects their first few. With threads, a sequence that is a large share of the work is cut
/// into chunks, whose results are merged.
template <class Key>
class sort_schedule {
 public:
  sort_schedule(const cpu& dev, const sort_job& job, const token_rows& numbers, const key_format& format)
      : job_(job),
        numbers_(numbers),
        format_(format),
        set_(settings_of(dev).vectors),
        at_(job.x),
        selects_(job.keep <= tuning::most_selected),
        token_bytes_(selects_ ? format.bytes : tuning::sorted_token_bytes),
        dev_(threads_for(dev, saturating_product(job.total + at_.count, token_bytes_))),
        alone_(is_serial(dev_)) {
    const index_t least = max(settings_of(dev).task_bytes / token_bytes_, 4 * tuning::most_selected);
    cut_ = {at_.offsets, at_.count,
            alone_ ? size_limit : max(least, job.total / settings_of(dev).threads->concurrency() / 2)};
    const index_t longest = at_.max_length;
    room_ = selects_              ? (longest > cut_.size ? 2 * divide_up(job.total, cut_.size) * job.keep : 0)
            : longest <= on_stack ? 0
            : alone_              ? longest
                                  : job.total;
    keys_ = scratch<Key>(dev, 2 * room_);
    positions_ = scratch<>(dev, 2 * room_);
  }

  JAGGED_DETAIL_NOINLINE void run() const {
    const bool any_long = at_.max_length > cut_.size;
    share_chunks(
        dev_, cut_, any_long, token_bytes_, [&](index_t begin, index_t end) { whole(begin, end); },
        [&](index_t b, index_t k) { sort_chunk(b, k); });
    if (!any_long) return;
    if (selects_) {
      for (index_t b = 0; b < at_.count; ++b) {
        if (at_.length(b) > cut_.size) merge_selections(b);
      }
      return;
    }
    // Each round merges pairs of sorted parts, of which only the first `keep` items matter, a chunk of output at a
    // time.
    const auto skip = [](index_t, index_t) {};
    int side = 0;
    for (index_t sorted = cut_.size; sorted < at_.max_length; sorted *= 2, side = 1 - side) {
      share_chunks(dev_, cut_, true, token_bytes_, skip,
                   [&](index_t b, index_t k) { merge_chunk(b, k, sorted, side); });
    }
    share_chunks(dev_, cut_, true, token_bytes_, skip, [&](index_t b, index_t k) {
      write(describe(b), b, items(side) + at_.offsets[b], k * cut_.size, min((k + 1) * cut_.size, job_.keep));
    });
  }

 private:
  static constexpr index_t on_stack = tuning::sorted_on_stack;

  keyed<Key> items(int side) const { return keyed<Key>{keys_.data(), positions_.data()} + side * room_; }
  index_t chunk_size(index_t b, index_t k) const { return min(cut_.size, at_.length(b) - k * cut_.size); }

  JAGGED_DETAIL_NOINLINE sort_task describe(index_t b) const {
    const auto rows = [b](const token_rows& given, index_t bytes) { return task_rows_of(given, 0, 1, bytes, b); };
    const task_rows from = rows(job_.x, job_.value_bytes);
    return {format_,
            rows(numbers_, format_.bytes),
            from,
            job_.value_bytes > 0 ? rows(job_.values, job_.value_bytes) : from,
            job_.position_bytes > 0 ? rows(job_.positions, job_.position_bytes) : from,
            job_.value_bytes,
            job_.position_bytes,
            job_.fill,
            job_.keep,
            at_.offsets};
  }

  /// Results [begin, end) of sequence b, of which those past its length are the fill.
  JAGGED_DETAIL_NOINLINE void write(const sort_task& task, index_t b, keyed<Key> sorted, index_t begin,
                                    index_t end) const {
    const sorted_writer writer(task, b);
    const index_t n = at_.length(b);
    for (index_t i = begin, stop = min(end, n); i < stop; ++i) writer(i, sorted.positions[i]);
    if (task.fill != nullptr && end >= n && begin < n) writer.fill(n, task.keep, task.fill);
  }

  JAGGED_DETAIL_NOINLINE void whole(index_t begin, index_t end) const {
    const bool one_by_one = at_.strides_vary() || job_.values.strides_vary() || job_.positions.strides_vary();
    keyed_array<Key, on_stack> near_items;
    keyed_array<Key, on_stack> near_spare;
    sort_task task = describe(begin);
    if (task.numbers.adjacent && numbers_.abutting)
      task.numbers.limit = task.numbers.origin(end - 1) + at_.length(end - 1) * format_.bytes;
    for (index_t b = begin; b < end; ++b) {
      if (one_by_one) task = describe(b);
      const index_t stop = one_by_one ? b + 1 : end;
      const index_t longer = JAGGED_DETAIL_DISPATCH(set_, sorter<Key>::sort_short(task, b, stop));
      b = min(longer, stop - 1);
      if (longer == stop) continue;
      const index_t n = at_.length(b);
      const index_t first = alone_ ? 0 : at_.offsets[b];
      const keyed<Key> sorted = n <= on_stack || selects_ ? near_items : items(0) + first;
      if (selects_ && n > min(4 * job_.keep, on_stack)) {
        JAGGED_DETAIL_DISPATCH(set_, sorter<Key>::select(task, b, 0, n, sorted));
      } else {
        JAGGED_DETAIL_DISPATCH(
            set_, sorter<Key>::sort_tokens(task, b, 0, n, sorted, n <= on_stack ? near_spare : items(1) + first));
      }
      write(task, b, sorted, 0, job_.keep);
    }
  }

  JAGGED_DETAIL_NOINLINE void sort_chunk(index_t b, index_t k) const {
    const index_t t = k * cut_.size;
    if (selects_) {
      JAGGED_DETAIL_DISPATCH(
          set_, sorter<Key>::select(describe(b), b, t, chunk_size(b, k), items(0) + cut_.slot(b, k) * job_.keep));
    } else {
      const index_t first = at_.offsets[b] + t;
      JAGGED_DETAIL_DISPATCH(
          set_, sorter<Key>::sort_tokens(describe(b), b, t, chunk_size(b, k), items(0) + first, items(1) + first));
    }
  }

  /// Items [begin, end) of the merge of two sorted parts, in which `a` wins ties.
  static void merge(keyed<Key> a, index_t a_size, keyed<Key> b, index_t b_size, index_t begin, index_t end,
                    keyed<Key> out) {
    index_t i = partition_point(max(begin - b_size, 0), min(begin, a_size),
                                [&](index_t at) { return a.keys[at] <= b.keys[begin - at - 1]; });
    for (index_t place = begin; place < end; ++place) {
      const index_t j = place - i;
      const bool from_a = j == b_size || (i < a_size && a.keys[i] <= b.keys[j]);
      const keyed<Key> next = from_a ? a + i : b + j;
      out.set(place, *next.keys, *next.positions);
      i += from_a;
    }
  }

  JAGGED_DETAIL_NOINLINE void merge_chunk(index_t b, index_t k, index_t sorted, int side) const {
    const index_t pair = k * cut_.size / (2 * sorted) * (2 * sorted);
    const index_t left = min(sorted, at_.length(b) - pair);
    const index_t right = min(sorted, at_.length(b) - pair - left);
    const index_t begin = k * cut_.size - pair;
    const index_t end = min(begin + chunk_size(b, k), job_.keep);
    const keyed<Key> from = items(side) + at_.offsets[b] + pair;
    if (begin < end)
      merge(from, min(left, job_.keep), from + left, min(right, job_.keep), begin, end,
            items(1 - side) + at_.offsets[b] + pair);
  }

  JAGGED_DETAIL_NOINLINE void merge_selections(index_t b) const {
    const index_t keep = job_.keep;
    const keyed<Key> best = items(0) + cut_.slot(b, 0) * keep;
    for (index_t k = 1; k < cut_.chunks(b); ++k) {
      merge(best, keep, items(0) + cut_.slot(b, k) * keep, min(chunk_size(b, k), keep), 0, keep, items(1));
      best.copy_from(items(1), keep);
    }
    write(describe(b), b, best, 0, keep);
  }

  const sort_job& job_;
  const token_rows& numbers_;
  key_format format_;
  isa set_;
  const token_rows& at_;
  bool selects_;
  index_t token_bytes_;  // the work for each token, as memory traffic
  cpu dev_;
  bool alone_;  // then all sequences use the same scratch memory
  chunking cut_{};
  index_t room_;  // on each of two sides
  scratch<Key> keys_;
  scratch<> positions_;
};

/// `jagged::compiled` has both.
template <class Key>
void sort_by_keys(const cpu& dev, const sort_job& job, const token_rows& numbers, const key_format& format) {
  sort_schedule<Key>(dev, job, numbers, format).run();
}

template <class T>
void sort_sequences(const cpu& dev, const sort_job& job) {
  const index_t count = job.x.count;
  if (count == 0 || job.keep == 0) return;
  if constexpr (has_lanes<T> || std::is_same_v<T, bool>) {
    sort_by_keys<key_for<T>>(dev, job, job.x, format_of<T>(job.descending));
  } else {
    if constexpr (may_be_float16<T>) {
      if (with_float16<T>([&](auto format) { sort_sequences<decltype(format)>(dev, job); })) return;
    }
    using number = accumulated<T>;
    const scratch<number> numbers(dev, job.total);
    for_each_token(dev, count, job.x.offsets, job.total, [&](index_t b, index_t t) {
      numbers.data()[job.x.offsets[b] + t] = number_as<number>(*pointer_to<const T>(job.x.cursor(b)(t)));
    });
    sort_by_keys<key_for<number>>(
        dev, job, {abutting_rows(count, job.x.offsets, job.total, address_of(numbers.data()), size_of<number>)},
        format_of<number>(job.descending));
  }
}

}  // namespace jagged::detail
