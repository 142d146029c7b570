// Builds a layout's arrays from checked lengths, on the host or on the device.
#pragma once

#include <jagged/ops/detail/builds/given_lengths.hpp>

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
    bytes_ = arrange(sizes, 0, arrays);
    from_itself_ = target.holds(reads);
    replaces_ = from_itself_ || !fits(block_, bytes_);
    if (__builtin_expect(replaces_, 0)) {
      fresh_ = other_block(dev, target, life, bytes_, from_itself_);
      block_ = fresh_.exclusive();
    }
    arrange(sizes, on_host ? address_of(block_->host_memory.data()) : device_address(), arrays);
  }
  layout_writer(const layout_writer&) = delete;
  layout_writer& operator=(const layout_writer&) = delete;
  JAGGED_DETAIL_INLINE ~layout_writer() {
    if (block_ != nullptr) abandon(*block_, sizes_.kind);
  }

  /// Where a lasting layout that a GPU plans keeps its fault, and else null.
  fault* fault_record() const {
    return !on_host && life_ == lifetime::result ? block_->device_memory.template data<fault>() : nullptr;
  }

  /// `recorded`: the fault has been stored.
  JAGGED_DETAIL_INLINE void commit([[maybe_unused]] bool recorded = false) {
    layout_state& state = *block_;
    state.sizes = sizes_;
    state.arrays = arrays;
    state.on_host = on_host ? arrays : layout_arrays{};
    if constexpr (on_device && on_host) {
      arrange(sizes_, device_address(), state.arrays);
      transfer(dev_, state.arrays.offsets, arrays.offsets, bytes_);
    } else if constexpr (on_device) {
      state.arrays.build_fault = fault_record();
      if (!recorded && fault_record() != nullptr) record_fault(dev_, fault_record());
    }
    block_ = nullptr;
    if (__builtin_expect(replaces_, 0)) publish(target_, std::move(fresh_), from_itself_);
  }

  layout_arrays arrays;  // on the planner

 private:
  index_t device_address() const { return address_of(block_->device_memory.data()) + size_of<fault>; }
  static bool fits(const layout_handle::block* block, index_t bytes) {
    return block != nullptr && (!on_host || block->host_memory.bytes() >= bytes) &&
           (!on_device || block->device_memory.bytes() >= bytes + size_of<fault>);
  }

  // These three are static, so that the writer's address is never taken and it can live in registers.
  JAGGED_DETAIL_NOINLINE static layout_handle other_block(const Device& dev, layout_handle& target, lifetime life,
                                                          index_t bytes, bool from_itself) {
    layout_handle spare = from_itself ? target.take_spare() : layout_handle();
    if (fits(spare.exclusive(), bytes)) return spare;
    const bool outgrown = (from_itself ? spare : target).exclusive() != nullptr;
    const index_t roomy = bytes + (outgrown ? bytes / 4 : 0);  // batches vary in size
    spare = layout_handle(host_allocator(host_of(dev), life));
    if (on_host) spare.exclusive()->host_memory = allocate(host_of(dev), roomy, life);
    if (on_device) spare.exclusive()->device_memory = allocate(dev, roomy + size_of<fault>, life);
    return spare;
  }

  /// A layout whose back end failed midway is left empty.
  JAGGED_DETAIL_NOINLINE static void abandon(layout_state& state, layout_kind kind) {
    state = layout_handle::empty(kind);
  }

  JAGGED_DETAIL_NOINLINE static void publish(layout_handle& target, layout_handle fresh, bool from_itself) {
    if (from_itself) {
      target.alternate(std::move(fresh));
    } else {
      target = std::move(fresh);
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

template <class Length>
check_step<valid_length<Length>> each_valid(const given_lengths<Length>& source,
                                            fault_kind too_long = fault_kind::above) {
  return {source.name, source.checked ? 0 : source.count, {source.length, source.bounds.max_length, too_long}};
}

template <class Length>
check_step<within_total> total_valid(const given_lengths<Length>& source, const index_t* offsets) {
  return {
      source.name, source.checked ? 0 : source.count + 1, {offsets, source.count, source.bounds, source.type_limit}};
}

/// Checks each length, and returns the sizes of a layout of them. A GPU checks their total after the scan, and if it is
/// `Deferred`, leaves `each_valid` to the caller.
template <bool Deferred = false, class Planner, class Length>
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
      if constexpr (!Deferred) run_step(planner, each_valid(source, too_long));
    }
  }
  sizes.rows = sizes.total;
  return sizes;
}

template <class Length>
void write_offsets(const cpu& planner, index_t count, const Length& length, index_t* out) {
  scan(planner, count, length, writer(out));
}

inline void write_offsets(const cpu& planner, index_t count, const length_at<>& length, index_t* out) {
  if (count < tuning::least_surveyed) return scan(planner, count, length, writer(out));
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
  if constexpr (Planner::space == memory::host) {
    write_offsets(planner, source.count, source.length, out.arrays.offsets);
  } else {
    run_steps(planner, source.count, nullptr, scan_step{source.count, source.length, out.arrays.offsets},
              total_valid(source, out.arrays.offsets));
  }
  finish(out.arrays);
  out.commit();
}

/// What is particular to a kind of layout, in `build_at_once`.
struct plain_recipe {
  fault_kind too_long = fault_kind::above;

  /// A check that comes before those of the lengths.
  static no_step first() { return {}; }
  static void shape(layout_sizes& /*sizes*/) {}
  /// A step that writes further arrays.
  static no_step last(const layout_sizes& /*sizes*/, const layout_arrays& /*arrays*/) { return {}; }
  /// Further work, which finds no fault.
  template <class Planner>
  static void finish(const Planner& /*planner*/, const layout_sizes& /*sizes*/, const layout_arrays& /*arrays*/) {}
};

/// As `size_up` and then `build`. A GPU checks, scans and builds a small layout in one launch.
template <class Device, class Planner, class Length, class Target, class Recipe = plain_recipe>
void build_at_once(const Device& dev, const Planner& planner, layout_kind kind, const given_lengths<Length>& source,
                   const Target& target, const Recipe& recipe = {}) {
  if constexpr (Planner::space == memory::host) run_step(planner, recipe.first());
  layout_sizes sizes = size_up<true>(planner, kind, source, recipe.too_long);
  recipe.shape(sizes);
  if constexpr (Planner::space == memory::host) {
    build(dev, planner, source, sizes, target, [&](const layout_arrays& a) {
      run_step(planner, recipe.last(sizes, a));
      recipe.finish(planner, sizes, a);
    });
  } else {
    target.approve(sizes);
    layout_writer<Device, Planner> out(dev, target.handle, target.life, sizes, source.reads);
    index_t* const offsets = out.arrays.offsets;
    run_steps(planner, source.count, out.fault_record(), built_well(source.inherited), recipe.first(),
              each_valid(source, recipe.too_long), scan_step{source.count, source.length, offsets},
              total_valid(source, offsets), recipe.last(sizes, out.arrays));
    recipe.finish(planner, sizes, out.arrays);
    out.commit(true);
  }
}

template <class Device, class Planner, class Length, class Target>
void build_catted(const Device& dev, const Planner& planner, const given_lengths<Length>& source,
                  const Target& target) {
  build_at_once(dev, planner, layout_kind::catted, source, target);
}

template <class Device, class Lengths, class Target>
void build_catted(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  as_one_function<Device>([&] {
    with_lengths<true>(dev, name, lengths, target.life,
                       [&](const auto& planner, const auto& source) { build_catted(dev, planner, source, target); });
  });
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

}  // namespace jagged::detail
