// The work behind the calls in ops/edit/join.hpp.
#pragma once

#include <jagged/ops/detail/builds/edits.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>
#include <jagged/ops/detail/jobs/parts.hpp>

namespace jagged::detail {

/// The parts without their types. A view `[count, ...]` among them is a batch of one token for each sequence.
template <class Device>
class part_list {
 public:
  struct part {
    operand batch;
    const void* fill;
  };

  template <class Parts, class Describe>
  part_list(const Device& dev, const Parts& parts, const Describe& describe) : dev_(dev) {
    memory_ = scratch<part>(host_of(dev), count_parts(parts));
    for_each_part(parts, [&](const auto& each) { new (memory_.data() + size_++) part(describe(*this, each)); });
  }

  index_t size() const { return size_; }
  const part* begin() const { return memory_.data(); }
  const part* end() const { return begin() + size_; }

  template <class Array>
  operand single_tokens(const Array& array) {
    const auto rows = input<Device>(array);
    if (ones_.count() == 0) ones_ = equal_lengths(dev_, rows.extent(0), 1);
    require_extent("parts", 0, rows.extent(0), ones_.count());
    return {rows.extent(0) == 0 ? no_layout() : state_of(ones_), raw(rows)};
  }

 private:
  const Device& dev_;
  catted<Device::space> ones_;
  scratch<part> memory_;
  index_t size_ = 0;
};

/// Parts that are read into a batch like `Whole`.
template <class Whole, class Device, class Parts>
part_list<Device> source_parts(const Device& dev, const Parts& parts) {
  return {dev, parts,
          [&]([[maybe_unused]] part_list<Device>& list, const auto& each) -> typename part_list<Device>::part {
            using Part = bare<decltype(each)>;
            if constexpr (is_batch<Part>) {
              require_like_elements<Part, Whole>();
              return {batch_input(dev, each), nullptr};
            } else {
              require_like_elements<view_of<const Part>, Whole>();
              return {list.single_tokens(each), nullptr};
            }
          }};
}

/// Lengths that were passed for a layout would be taken for single tokens.
template <class Parts>
void require_sequences(const Parts& parts) {
  for_each_part(parts, [](const auto& part) {
    static_assert(!is_array<decltype(part)>, "jagged: the parts to join are layouts or batches, not arrays");
  });
}

/// Adds a part's lengths to `sums`. Without `offsets`, each is 1.
struct add_lengths {
  const index_t* offsets;
  index_t* sums;
  bool replaces;

  JAGGED_HOST_DEVICE void operator()(index_t b) const {
    sums[b] = saturating_sum(replaces ? 0 : sums[b], offsets != nullptr ? offsets[b + 1] - offsets[b] : 1);
  }
};

/// Calls `use(sizes, state)` for a layout, a batch or a view. A view has no state.
template <class Device, class Part, class Use>
void with_part_lengths(const Device& dev, const Part& part, const Use& use) {
  if constexpr (is_batch<Part>) {
    with_part_lengths(dev, part.layout(), use);
  } else if constexpr (is_layout<Part>) {
    require_space<Device, Part::space>();
    use(state_of(part).sizes, &state_of(part));
  } else {
    const index_t count = input<Device>(part).extent(0);
    layout_sizes ones;
    ones.count = ones.total = count;
    ones.max_length = 1;
    use(ones, static_cast<const layout_state*>(nullptr));
  }
}

/// The catted layout of the parts one after another or, if `within`, side by side in each sequence.
template <class Device, class Parts>
void combine_lengths(const Device& dev, const Parts& parts, bool within, catted<Device::space>& out) {
  index_t count = within ? none : 0;
  length_bounds bounds{true, true, 0, 0};
  bool on_host = true;
  for_each_part(parts, [&](const auto& part) {
    with_part_lengths(dev, part, [&](const layout_sizes& sizes, const layout_state* state) {
      if (within && count != none) require_size("parts", sizes.count, count);
      count = within ? sizes.count : require_addressable("parts", count + sizes.count);
      bounds.exact_total = bounds.exact_total && sizes.exact_total;
      bounds.total = require_addressable("parts", bounds.total + sizes.total);
      bounds.max_length =
          min(within ? bounds.max_length + sizes.max_length : max(bounds.max_length, sizes.max_length), size_limit);
      on_host = on_host && (state == nullptr || state->known_on_host());
    });
  });
  count = max(count, 0);
  const auto build_at = [&](const auto& planner) {
    const quick_scratch<> lengths(planner, count);
    index_t done = 0;
    for_each_part(parts, [&](const auto& part) {
      with_part_lengths(dev, part, [&](const layout_sizes& sizes, const layout_state* state) {
        const index_t* offsets =
            state == nullptr ? nullptr : (on_host ? state->on_host : usable(dev, *state).arrays).offsets;
        for_each_index(planner, sizes.count,
                       add_lengths{offsets, lengths.data() + (within ? 0 : done), !within || done == 0});
        done += sizes.count;
      });
    });
    auto source = lengths_by("parts", count, reader(lengths.data()), on_host ? length_bounds{} : bounds);
    source.checked = !on_host;
    build_edited(dev, planner, source, bounds.total, out);
  };
  Device::space == memory::host || on_host ? build_at(host_of(dev)) : build_at(dev);
}

/// Refuses shared memory between `whole` and a part and, unless the parts are only read, between two parts.
template <class Device>
void require_parts_apart(const Device& dev, const part_list<Device>& parts, const operand& whole, bool parts_written) {
  constexpr index_t few = 8;  // with more, tests that are not constant in time for each part would add up
  bool apart = parts.size() <= few || !(parts_written || whole.traits().own_views);
  index_t most = batch_regions::count(whole);
  for (const auto& part : parts) {
    most += batch_regions::count(part.batch);
    apart = apart && plainly_apart(part.batch, whole);
    for (const auto* other = parts.begin(); apart && parts_written && other != &part; ++other) {
      apart = plainly_apart(other->batch, part.batch);
    }
  }
  if (apart) return;
  batch_regions regions(host_of(dev), most);
  regions.add(whole, !parts_written);
  for (const auto& part : parts) regions.add(part.batch, parts_written);
  if (regions.any_shared()) fail_on_overlap("destination");
}

/// The part that holds sequences [begin, begin + count) has their lengths.
struct part_fits {
  length_at<> part;
  length_at<> whole;
  index_t begin;
  bool joins;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    const index_t n = whole(begin + b);
    if (n == part(b)) return {};
    return {fault_kind::length_differs, begin + b, joins ? n : part(b), joins ? part(b) : n};
  }
};

/// The sequences of `whole` from `begin`, which have the lengths of `part`.
inline token_rows sequences_from(token_rows whole, index_t begin, const layout_state& part) {
  whole.count = part.sizes.count;
  whole.offsets = part.arrays.offsets;
  whole.slots = whole.padded() ? whole.count * whole.width : part.sizes.total;
  whole.max_length = part.sizes.max_length;
  whole.base += begin * whole.sequence_stride;
  whole.starts += begin;
  whole.sorted = whole.sorted_offsets = nullptr;
  if (whole.starts_late()) whole.firsts += begin;
  if (whole.strides_vary()) whole.own_strides += begin * whole.own_ndim;
  return whole;
}

/// Moves rows from the parts to `whole` if there is a `fill` for that, and else the other way.
template <class Device>
void move_parts(const Device& dev, const part_list<Device>& parts, const operand& whole, const void* fill) {
  const bool joins = fill != nullptr;
  const char* const written = joins ? "destination" : "parts";
  index_t count = 0;
  for (const auto& part : parts) count = saturating_sum(count, part.batch.layout.sizes.count);
  require_size(written, joins ? whole.layout.sizes.count : count, joins ? count : whole.layout.sizes.count);
  index_t begin = 0;
  for (const auto& part : parts) {
    const operand& from = joins ? part.batch : whole;
    const operand& to = joins ? whole : part.batch;
    const layout_state& own = part.batch.layout;
    require_same_rows(written, from, to);
    if (own.known_on_host() && whole.layout.known_on_host()) {
      if (!same_lengths(host_of(dev), own.on_host.offsets, whole.layout.on_host.offsets + begin, own.sizes.count)) {
        check(host_of(dev), written, own.sizes.count,
              part_fits{{own.on_host.offsets}, {whole.layout.on_host.offsets}, begin, joins});
      }
    } else {
      check(dev, written, own.sizes.count,
            part_fits{{own.arrays.offsets}, {whole.layout.arrays.offsets}, begin, joins});
    }
    begin += own.sizes.count;
  }
  require_parts_apart(dev, parts, whole, !joins);
  begin = 0;
  for (const auto& part : parts) {
    const layout_state& own = part.batch.layout;
    move_job job = joins ? batch_job(part.batch, whole, fill, {}) : batch_job(whole, part.batch, part.fill, {});
    token_rows& side = joins ? job.to : job.from;
    side = sequences_from(side, begin, own);
    if (own.sizes.count > 0) move_rows<payload::rows>(dev, job, identity{});
    if (!joins) fill_bins<payload::rows>(dev, own, job);
    begin += own.sizes.count;
  }
}

}  // namespace jagged::detail
