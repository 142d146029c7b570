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
template <class Device, class Site>
class layout_writer {
  static constexpr bool on_host = Site::space == memory::host;
  static constexpr bool on_device = Device::space == memory::device;

 public:
  layout_writer(const Device& dev, layout_handle& target, lifetime life, const layout_sizes& sizes, const void* reads)
      : dev_(dev), target_(target), life_(life), sizes_(sizes), from_itself_(target.holds(reads)) {
    require_addressable("lengths", sizes.count);
    bytes_ = arrange(sizes, 0, arrays);
    if (from_itself_) fresh_ = target.take_spare();
    block_ = (from_itself_ ? fresh_ : target).exclusive();
    if (block_ == nullptr || (on_host && block_->host_memory.bytes() < bytes_) ||
        (on_device && block_->device_memory.bytes() < bytes_ + size_of<fault>)) {
      const index_t roomy = bytes_ + (block_ != nullptr ? bytes_ / 4 : 0);  // batches vary in size
      fresh_ = layout_handle(host_allocator(host_of(dev), life));
      block_ = fresh_.exclusive();
      if (on_host) block_->host_memory = allocate(host_of(dev), roomy, life);
      if (on_device) block_->device_memory = allocate(dev, roomy + size_of<fault>, life);
    } else {
      static_cast<layout_state&>(*block_) =
          layout_handle::empty(sizes.kind);  // stays valid if the back end fails midway
    }
    arrange(sizes, on_host ? address_of(block_->host_memory.data()) : device_address(), arrays);
  }

  void commit() {
    layout_state state{sizes_, arrays, on_host ? arrays : layout_arrays{}};
    if constexpr (on_device && on_host) {
      arrange(sizes_, device_address(), state.arrays);
      transfer(dev_, state.arrays.offsets, arrays.offsets, bytes_);
    } else if constexpr (on_device) {
      if (life_ == lifetime::result)
        record_verdict(dev_, state.arrays.verdict = block_->device_memory.template data<fault>());
    }
    static_cast<layout_state&>(*block_) = state;
    if (from_itself_) {
      target_.alternate(std::move(fresh_));
    } else if (fresh_.exclusive() != nullptr) {
      target_ = std::move(fresh_);
    }
  }

  layout_arrays arrays;  // at the site

 private:
  index_t device_address() const { return address_of(block_->device_memory.data()) + size_of<fault>; }

  const Device& dev_;
  layout_handle& target_;
  lifetime life_;
  const layout_sizes& sizes_;
  bool from_itself_;
  layout_handle fresh_;
  layout_handle::block* block_ = nullptr;
  index_t bytes_ = 0;
};

struct within_total {
  const index_t* offsets;
  index_t count;
  claims claimed;
  index_t type_limit;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    if (b == count) {
      const bool differs = claimed.exact_total && offsets[b] != claimed.total;
      return differs ? fault{rule::total_differs, none, offsets[b], claimed.total} : fault{};
    }
    const index_t most = min(claimed.total, type_limit);
    if (offsets[b + 1] <= most) return {};
    return {most < claimed.total ? rule::total_above_type : rule::total_above, b, offsets[b + 1], most};
  }
};

/// Checks each length, and returns the sizes of a layout of them. A GPU checks their total after the scan.
template <class Site, class Length>
layout_sizes size_up(const Site& site, layout_kind kind, const length_source<Length>& source,
                     rule too_long = rule::above) {
  const claims& claimed = source.claimed;
  layout_sizes sizes;
  sizes.kind = kind;
  sizes.count = source.count;
  sizes.total = claimed.total;
  sizes.max_length = claimed.max_length;
  sizes.exact_total = claimed.exact_total || !claimed.declared;
  sizes.lengths = source.lengths.counter != nullptr ? source.lengths : stamp::fresh();
  if (!source.proven) {
    if constexpr (Site::space == memory::host) {
      const measurement found = measure_quickly(site, source, too_long);
      require(source.name, found.problem);
      if (!claimed.declared) {
        sizes.total = found.total;
        sizes.max_length = found.max_length;
      }
    } else {
      require_within("max_length", claimed.max_length, 0, index_max / max(source.count, 1));
      check(site, source.name, source.count, valid_length<Length>{source.length, claimed.max_length, too_long});
    }
  }
  sizes.rows = sizes.total;
  return sizes;
}

template <class Site, class Length>
void write_offsets(const Site& site, index_t count, const Length& length, index_t* out) {
  scan(site, count, length, writer(out));
}

inline void write_offsets(const cpu& /*site*/, index_t count, const length_at<>& length, index_t* out) {
  std::memcpy(out, length.offsets, to_size(count + 1) * sizeof(index_t));
}

inline void write_offsets(const cpu& site, index_t count, const difference<index_t>& length, index_t* out) {
  if (length.offset.stride != 1 || length.offset(0) != 0) return scan(site, count, length, writer(out));
  write_offsets(site, count, length_at<>{length.offset.data}, out);
}

/// Writes the running lengths, then lets `finish(arrays)` write what is particular to the kind of layout.
template <class Device, class Site, class Length, class Target, class Finish>
void build(const Device& dev, const Site& site, const length_source<Length>& source, const layout_sizes& sizes,
           const Target& target, const Finish& finish) {
  target.approve(sizes);
  layout_writer<Device, Site> out(dev, target.handle, target.life, sizes, source.reads);
  write_offsets(site, source.count, source.length, out.arrays.offsets);
  if constexpr (Site::space == memory::device) {
    if (!source.proven) {
      check(site, source.name, source.count + 1,
            within_total{out.arrays.offsets, source.count, source.claimed, source.type_limit});
    }
  }
  finish(out.arrays);
  out.commit();
}

template <class Device, class Site, class Length, class Target>
void build_catted(const Device& dev, const Site& site, const length_source<Length>& source, const Target& target) {
  build(dev, site, source, size_up(site, layout_kind::catted, source), target, [](const layout_arrays&) {});
}

template <class Device, class Lengths, class Target>
void build_catted(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  with_lengths(dev, name, lengths, target.life,
               [&](const auto& site, const auto& source) { build_catted(dev, site, source, target); });
}

struct constant {
  index_t value;

  JAGGED_HOST_DEVICE index_t operator()(index_t /*i*/) const { return value; }
};

inline length_source<constant> equal_source(index_t count, index_t length) {
  auto source = make_source("lengths", count, constant{length}, {true, true, count * length, length});
  source.proven = true;
  return source;
}

/// A passing layout of `count` sequences of one length.
template <class Device>
catted<Device::space> equal_lengths(const Device& dev, index_t count, index_t length) {
  catted<Device::space> out;
  build_catted(dev, dev, equal_source(count, length), into(out, lifetime::scratch));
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
    arrays.steps[t] = longer * t + arrays.sorted_offsets[count] - arrays.sorted_offsets[longer];
  }
};

template <class Device, class Site, class Length, class Target>
void build_packed(const Device& dev, const Site& site, const length_source<Length>& source, const Target& target) {
  layout_sizes sizes = size_up(site, layout_kind::packed, source);
  sizes.has_starts = true;
  build(dev, site, source, sizes, target, [&](const layout_arrays& a) {
    const index_t count = sizes.count;
    const index_t longest = sizes.max_length;
    if (Site::space == memory::host && longest <= 16 * count + 1024) {
      return rank_by_counting(count, longest, source.tie_order, a);
    }
    sort_by_key(site, count, shortness{{a.offsets}, source.tie_order, longest}, longest, a.sorted, a.starts);
    for_each_index(site, count, assign_rank{a.sorted, a.starts, source.tie_order});
    scan(site, count, length_by_rank{{a.offsets}, a.sorted}, writer(a.sorted_offsets));
    count_below(site, count, shortness{{a.sorted_offsets}, nullptr, longest}, longest + 1,
                store_step{a, count, longest});
  });
}

template <class Device, class Lengths, class Target>
void build_packed(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  with_lengths(dev, name, lengths, target.life,
               [&](const auto& site, const auto& source) { build_packed(dev, site, source, target); });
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

template <class Device, class Site, class Length, class Target>
void build_padded(const Device& dev, const Site& site, const length_source<Length>& given, const padding_options& pad,
                  const Target& target) {
  require_within("width", pad.width, 0);
  const index_t cells = require_addressable("width", saturating_product(given.count, pad.width));
  const bool cuts = pad.cut != truncation::never;
  const bool binds = pad.width < given.claimed.max_length;
  auto source =
      make_source(given.name, given.count, capped<Length>{given.length, cuts ? pad.width : index_max}, given.claimed);
  source.type_limit = given.type_limit;
  source.reads = given.reads;
  source.proven = given.proven && !binds;
  source.claimed.max_length = min(given.claimed.max_length, pad.width);
  if (cuts && binds) {
    // Fewer tokens are left than were claimed: count them if that is possible here.
    source.claimed.exact_total = false;
    source.claimed.declared = given.claimed.declared && !(given.proven && Site::space == memory::host);
  } else {
    source.lengths = given.lengths;
  }

  layout_sizes sizes = size_up(site, layout_kind::padded, source, binds ? rule::above_width : rule::above);
  sizes.rows = cells;
  sizes.width = pad.width;
  sizes.alignment = pad.alignment;
  sizes.cut = pad.cut;
  sizes.has_starts = pad.alignment == align::back;
  build(dev, site, source, sizes, target, [&](const layout_arrays& a) {
    if (sizes.has_starts) {
      for_each_index(site, sizes.count, assign{shortness{{a.offsets}, nullptr, pad.width}, writer(a.starts)});
    }
  });
}

template <class Device, class Lengths, class Target>
void build_padded(const Device& dev, const Lengths& lengths, const padding_options& pad, const Target& target) {
  with_lengths(dev, "lengths", lengths, target.life,
               [&](const auto& site, const auto& source) { build_padded(dev, site, source, pad, target); });
}

}  // namespace jagged::detail
