// Builds a layout's arrays from checked lengths, on the host or on the device.
#pragma once

#include <jagged/ops/layouts/lengths.hpp>

namespace jagged::detail {

/// Where a layout is built, and what its caller has to say before anything is written.
template <class Approve>
struct build_target {
  layout_handle& handle;
  lifetime life;
  Approve approve;  // takes the layout's sizes; may throw
};

struct approve_any {
  void operator()(const layout_sizes& /*sizes*/) const {}
};

template <class Layout, class Approve = approve_any>
build_target<Approve> into(Layout& layout, lifetime life = lifetime::result, const Approve& approve = {}) {
  return {access::handle(layout), life, approve};
}

/// Finds memory for a layout, reusing the old layout's if nothing else can see it, and publishes the result.
template <class Device, class Planner>
class layout_writer {
  static constexpr bool on_host = Planner::space == memory::host;
  static constexpr bool on_device = Device::space == memory::device;

 public:
  JAGGED_DETAIL_INLINE layout_writer(const Device& dev, layout_handle& target, lifetime life, const layout_sizes& sizes,
                                     const void* reads)
      : dev_(dev), target_(target), life_(life), sizes_(sizes), block_(target.exclusive()) {
    require_addressable("lengths", sizes.count);
    const bool reusable = block_ != nullptr && !target.holds(reads);
    // Sizing and placing the arrays in one go serves if the old block turns out to be large enough.
    bytes_ = arrange(sizes, reusable ? planner_address() : 0, arrays);
    if (__builtin_expect(!reusable || !fits(), 0)) replace_block(reads);
  }
  layout_writer(const layout_writer&) = delete;
  layout_writer& operator=(const layout_writer&) = delete;
  JAGGED_DETAIL_INLINE ~layout_writer() {
    if (block_ != nullptr) abandon();
  }

  JAGGED_DETAIL_INLINE void commit() {
    layout_state& state = *block_;
    state.sizes = sizes_;
    state.on_host = state.arrays = arrays;
    if constexpr (!on_host) state.on_host = {};
    if constexpr (on_device && on_host) {
      arrange(sizes_, device_address(), state.arrays);
      transfer(dev_, state.arrays.offsets, arrays.offsets, bytes_);
    } else if constexpr (on_device) {
      if (life_ == lifetime::result)
        record_fault(dev_, state.arrays.build_fault = block_->device_memory.template data<fault>());
    }
    block_ = nullptr;
    if (__builtin_expect(replaces_, 0)) publish();
  }

  layout_arrays arrays;  // on the planner

 private:
  index_t device_address() const { return address_of(block_->device_memory.data()) + size_of<fault>; }
  index_t planner_address() const { return on_host ? address_of(block_->host_memory.data()) : device_address(); }
  bool fits() const {
    return (!on_host || block_->host_memory.bytes() >= bytes_) &&
           (!on_device || block_->device_memory.bytes() >= bytes_ + size_of<fault>);
  }

  JAGGED_DETAIL_NOINLINE void replace_block(const void* reads) {
    replaces_ = true;
    from_itself_ = target_.holds(reads);
    if (from_itself_) fresh_ = target_.take_spare();
    block_ = (from_itself_ ? fresh_ : target_).exclusive();
    if (block_ == nullptr || !fits()) {
      const index_t roomy = bytes_ + (block_ != nullptr ? bytes_ / 4 : 0);  // batches vary in size
      fresh_ = layout_handle(host_allocator(host_of(dev_), life_));
      block_ = fresh_.exclusive();
      if (on_host) block_->host_memory = allocate(host_of(dev_), roomy, life_);
      if (on_device) block_->device_memory = allocate(dev_, roomy + size_of<fault>, life_);
    }
    arrange(sizes_, planner_address(), arrays);
  }

  /// A layout whose back end failed midway is left empty.
  JAGGED_DETAIL_NOINLINE void abandon() { static_cast<layout_state&>(*block_) = layout_handle::empty(sizes_.kind); }

  JAGGED_DETAIL_NOINLINE void publish() {
    if (from_itself_) {
      target_.alternate(std::move(fresh_));
    } else {
      target_ = std::move(fresh_);
    }
  }

  const Device& dev_;
  layout_handle& target_;
  lifetime life_;
  const layout_sizes& sizes_;
  layout_handle::block* block_;
  bool replaces_ = false;
  bool from_itself_ = false;
  layout_handle fresh_;
  index_t bytes_ = 0;
};

struct within_total {
  const index_t* offsets;
  index_t count;
  length_bounds bounds;
  index_t type_limit;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    if (b == count) {
      const bool differs = bounds.exact_total && offsets[b] != bounds.total;
      return differs ? fault{fault_kind::total_differs, none, offsets[b], bounds.total} : fault{};
    }
    const index_t most = min(bounds.total, type_limit);
    if (offsets[b + 1] <= most) return {};
    return {most < bounds.total ? fault_kind::total_above_type : fault_kind::total_above, b, offsets[b + 1], most};
  }
};

/// Checks each length, and returns the sizes of a layout of them. A GPU checks their total after the scan.
template <class Planner, class Length>
JAGGED_DETAIL_INLINE layout_sizes size_up(const Planner& planner, layout_kind kind, const given_lengths<Length>& source,
                                          fault_kind too_long = fault_kind::above) {
  const length_bounds& bounds = source.bounds;
  layout_sizes sizes;
  sizes.kind = kind;
  sizes.count = source.count;
  sizes.total = bounds.total;
  sizes.max_length = bounds.max_length;
  sizes.exact_total = bounds.exact_total || !bounds.declared;
  sizes.lengths = source.lengths.counter != nullptr ? source.lengths : stamp::fresh();
  if (!source.checked) {
    if constexpr (Planner::space == memory::host) {
      const measurement found = measure_quickly(planner, source, too_long);
      require(source.name, found.first_fault);
      if (!bounds.declared) {
        sizes.total = found.total;
        sizes.max_length = found.max_length;
      }
    } else {
      require_within("max_length", bounds.max_length, 0, index_max / max(source.count, 1));
      check(planner, source.name, source.count, valid_length<Length>{source.length, bounds.max_length, too_long});
    }
  }
  sizes.rows = sizes.total;
  return sizes;
}

template <class Planner, class Length>
void write_offsets(const Planner& planner, index_t count, const Length& length, index_t* out) {
  scan(planner, count, length, writer(out));
}

inline void write_offsets(const cpu& /*planner*/, index_t count, const length_at<>& length, index_t* out) {
  std::memcpy(out, length.offsets, to_size(count + 1) * sizeof(index_t));
}

inline void write_offsets(const cpu& planner, index_t count, const difference<index_t>& length, index_t* out) {
  if (length.offset.stride != 1 || length.offset(0) != 0) return scan(planner, count, length, writer(out));
  write_offsets(planner, count, length_at<>{length.offset.data}, out);
}

/// Writes the running lengths, then lets `finish(arrays)` write what is particular to the kind of layout.
template <class Device, class Planner, class Length, class Target, class Finish>
void build(const Device& dev, const Planner& planner, const given_lengths<Length>& source, const layout_sizes& sizes,
           const Target& target, const Finish& finish) {
  target.approve(sizes);
  layout_writer<Device, Planner> out(dev, target.handle, target.life, sizes, source.reads);
  write_offsets(planner, source.count, source.length, out.arrays.offsets);
  if constexpr (Planner::space == memory::device) {
    if (!source.checked) {
      check(planner, source.name, source.count + 1,
            within_total{out.arrays.offsets, source.count, source.bounds, source.type_limit});
    }
  }
  finish(out.arrays);
  out.commit();
}

template <class Device, class Planner, class Length, class Target>
void build_catted(const Device& dev, const Planner& planner, const given_lengths<Length>& source,
                  const Target& target) {
  build(dev, planner, source, size_up(planner, layout_kind::catted, source), target, [](const layout_arrays&) {});
}

template <class Device, class Lengths, class Target>
void build_catted(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  with_lengths(dev, name, lengths, target.life,
               [&](const auto& planner, const auto& source) { build_catted(dev, planner, source, target); });
}

struct constant {
  index_t value;

  JAGGED_HOST_DEVICE index_t operator()(index_t /*i*/) const { return value; }
};

inline given_lengths<constant> lengths_all(index_t count, index_t length) {
  auto source = lengths_by("lengths", count, constant{length}, {true, true, count * length, length});
  source.checked = true;
  return source;
}

/// A passing layout of `count` sequences of one length.
template <class Device>
catted<Device::space> equal_lengths(const Device& dev, index_t count, index_t length) {
  catted<Device::space> out;
  build_catted(dev, dev, lengths_all(count, length), into(out, lifetime::scratch));
  return out;
}

/// The sort key of the sequence at place i of `order`, or of sequence i if that is null.
struct shortness {
  length_at<> length;
  const index_t* order;
  index_t max_length;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return max_length - length(order != nullptr ? order[i] : i);
  }
};

struct assign_rank {
  index_t* sorted;
  index_t* ranks;
  const index_t* tie_order;

  JAGGED_HOST_DEVICE void operator()(index_t rank) const {
    if (tie_order != nullptr) sorted[rank] = tie_order[sorted[rank]];
    ranks[sorted[rank]] = rank;
  }
};

struct length_by_rank {
  length_at<> length;
  const index_t* sorted;

  JAGGED_HOST_DEVICE index_t operator()(index_t rank) const { return length(sorted[rank]); }
};

/// Given that `longer` sequences have a key below v, and so are longer than step `max_length - v`.
struct store_step {
  layout_arrays arrays;
  index_t count;
  index_t max_length;

  JAGGED_HOST_DEVICE void operator()(index_t v, index_t longer) const {
    const index_t t = max_length - v;
    if (v > 0) arrays.batch_sizes[t] = longer;
    arrays.step_offsets[t] = longer * t + arrays.sorted_offsets[count] - arrays.sorted_offsets[longer];
  }
};

template <class Device, class Planner, class Length, class Target>
void build_packed(const Device& dev, const Planner& planner, const given_lengths<Length>& source,
                  const Target& target) {
  layout_sizes sizes = size_up(planner, layout_kind::packed, source);
  sizes.has_starts = true;
  build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
    const index_t count = sizes.count;
    const index_t longest = sizes.max_length;
    if (Planner::space == memory::host && longest <= 16 * count + 1024) {
      return rank_by_counting(count, longest, source.tie_order, a);
    }
    sort_by_key(planner, count, shortness{{a.offsets}, source.tie_order, longest}, longest, a.sorted, a.starts);
    for_each_index(planner, count, assign_rank{a.sorted, a.starts, source.tie_order});
    scan(planner, count, length_by_rank{{a.offsets}, a.sorted}, writer(a.sorted_offsets));
    count_below(planner, count, shortness{{a.sorted_offsets}, nullptr, longest}, longest + 1,
                store_step{a, count, longest});
  });
}

template <class Device, class Lengths, class Target>
void build_packed(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  with_lengths(dev, name, lengths, target.life,
               [&](const auto& planner, const auto& source) { build_packed(dev, planner, source, target); });
}

template <class Length>
struct capped {
  Length length;
  index_t cap;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return min(length(b), cap); }
};

template <class Length>
inline constexpr bool reads_uint64<capped<Length>> = reads_uint64<Length>;

struct padding_options {
  index_t width;
  align alignment = align::front;
  truncation cut = truncation::never;
};

template <class Device, class Planner, class Length, class Target>
void build_padded(const Device& dev, const Planner& planner, const given_lengths<Length>& given,
                  const padding_options& pad, const Target& target) {
  require_within("width", pad.width, 0);
  const index_t cells = require_addressable("width", saturating_product(given.count, pad.width));
  const bool cuts = pad.cut != truncation::never;
  const bool binds = pad.width < given.bounds.max_length;
  auto source =
      lengths_by(given.name, given.count, capped<Length>{given.length, cuts ? pad.width : index_max}, given.bounds);
  source.type_limit = given.type_limit;
  source.reads = given.reads;
  source.checked = given.checked && !binds;
  source.bounds.max_length = min(given.bounds.max_length, pad.width);
  if (cuts && binds) {
    // Fewer tokens are left than were declared: count them if that is possible here.
    source.bounds.exact_total = false;
    source.bounds.declared = given.bounds.declared && !(given.checked && Planner::space == memory::host);
  } else {
    source.lengths = given.lengths;
  }

  layout_sizes sizes =
      size_up(planner, layout_kind::padded, source, binds ? fault_kind::above_width : fault_kind::above);
  sizes.rows = cells;
  sizes.width = pad.width;
  sizes.alignment = pad.alignment;
  sizes.cut = pad.cut;
  sizes.has_starts = pad.alignment == align::back;
  build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
    if (sizes.has_starts) {
      for_each_index(planner, sizes.count, assign{shortness{{a.offsets}, nullptr, pad.width}, writer(a.starts)});
    }
  });
}

template <class Device, class Lengths, class Target>
void build_padded(const Device& dev, const Lengths& lengths, const padding_options& pad, const Target& target) {
  with_lengths(dev, "lengths", lengths, target.life,
               [&](const auto& planner, const auto& source) { build_padded(dev, planner, source, pad, target); });
}

}  // namespace jagged::detail
