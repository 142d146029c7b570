// Checks that operations make of their batches: shapes, lengths and overlap.
#pragma once

#include <optional>

#include <jagged/backend/cpu/backend.hpp>
#include <jagged/layout/lengths_agree.hpp>
#include <jagged/ops/detail/checks/freed_pages.hpp>
#include <jagged/ops/detail/checks/misuse.hpp>

namespace jagged::detail {

struct stored_fault {
  const fault* build_fault;

  JAGGED_HOST_DEVICE fault operator()(index_t /*i*/) const { return *build_fault; }
};

/// Makes a use of a layout that was built from bad device data fail as its build did.
inline check_step<stored_fault> built_well(const fault* build_fault) {
  return {"layout", build_fault != nullptr, {build_fault}};
}

/// The state that kernels may read. If the check is `Deferred`, the caller owes it.
template <bool Deferred = false, class Device>
const layout_state& usable([[maybe_unused]] const Device& dev, const layout_state& state) {
  if constexpr (Device::space == memory::device) {
    if (state.arrays.offsets == state.on_host.offsets) return empty_on(dev, state.sizes.kind);
    if (!Deferred) run_step(dev, built_well(state.arrays.build_fault));
  }
  return state;
}

/// The state of a layout argument that must be in the memory of `dev`.
template <bool Deferred = false, class Device, class Layout>
const layout_state& layout_input(const Device& dev, const Layout& layout) {
  static_assert(is_layout<Layout>, "jagged: expected a layout, such as the result of catted_from_lengths");
  require_space<Device, Layout::space>();
  return usable<Deferred>(dev, state_of(layout));
}

/// Checks that `to` has the lengths that `map` gives `from`, as far as truncation allows. Without `cut`, it never does.
/// With `owed`, what only a GPU can check is left there for `move_rows`, with whether both were built well.
template <class Device, class Map>
length_fit match_lengths(const Device& dev, const layout_state& from, const layout_state& to, const Map& map,
                         std::optional<truncation> cut, const char* argument = "destination",
                         [[maybe_unused]] owed_checks* owed = nullptr) {
  static_assert(is_map<Map>, "jagged: a token map needs members length(n) and source(t, n)");
  const index_t count = to.sizes.count;
  require_size(argument, count, from.sizes.count);
  const bool on_host = from.known_on_host() && to.known_on_host();
  const auto compare_on_device = [&]([[maybe_unused]] index_t n, [[maybe_unused]] index_t cap) {
    if constexpr (Device::space == memory::device) {
      if (owed == nullptr) {
        run_step(dev, check_step{argument, n, same_length<Map>{{from.arrays.offsets, map}, {to.arrays.offsets}, cap}});
      } else if (!on_host) {
        *owed = {from.arrays.build_fault, to.arrays.build_fault, n, cap};
      }
    }
  };
  if (map_traits<Map>::keeps_length &&
      (&from == &to || (on_host && (from.sizes.lengths.proves_equal(to.sizes.lengths) ||
                                    std::memcmp(from.on_host.offsets, to.on_host.offsets,
                                                to_size(count + 1) * sizeof(index_t)) == 0)))) {
    compare_on_device(0, 0);
    return {};
  }
  truncation end = cut.value_or(truncation::never);
  if (end == truncation::never) {
    // A layout that was built to truncate has asked already; lengths must then agree up to its width.
    index_t cap = index_max;
    for (const layout_sizes* side : {&from.sizes, &to.sizes}) {
      if (!cut || side->cut == truncation::never) continue;
      cap = min(cap, side->width);
      end = side->cut;
    }
    if (on_host) {
      check(host_of(dev), argument, count, same_length<Map>{{from.on_host.offsets, map}, {to.on_host.offsets}, cap});
    } else {
      compare_on_device(count, cap);
    }
  } else {
    compare_on_device(0, 0);
  }
  return {end != truncation::never, end == truncation::front};
}

/// The shape of `length` rows of `source`.
template <class Batch>
dims<Batch::rank> rows_shape(const Batch& source, index_t length) {
  const auto& values = access::values(source);
  dims<Batch::rank> shape{length};
  for (int axis = 1; axis < Batch::rank; ++axis) {
    shape[to_size(axis)] = values.extent(axis + bare<decltype(values)>::rank - Batch::rank);
  }
  return shape;
}

/// Stands in for the layout of plain values.
inline const layout_state& no_layout() { return layout_handle::empty(layout_kind::catted); }

/// A batch without its types.
struct operand {
  const layout_state& layout;
  raw_view values;

  const layout_traits& traits() const { return layout.sizes.traits(); }
  int first_row_axis() const { return traits().token_axis() + 1; }
  int row_ndim() const { return values.ndim - first_row_axis(); }
  index_t row_extent(int axis) const { return values.shape[first_row_axis() + axis]; }
  token_rows rows() const { return address_values(layout.sizes, layout.arrays, values); }
};

template <bool Deferred = false, class Device, class Batch>
operand batch_input(const Device& dev, const Batch& batch) {
  static_assert(is_batch<Batch>, "jagged: expected a batch, such as layout.over(values)");
  const layout_state& layout = layout_input<Deferred>(dev, batch.layout());
  require_pages<typename Batch::layout_type>(dev, "batch", layout);
  return {layout, raw(access::values(batch))};
}

/// How many leading axes of a row are left once those that are contiguous on this side are taken together.
inline int scattered_axes(const index_t* extents, const index_t* strides, int rank, index_t element) {
  for (index_t bytes = element; rank > 0 && (extents[rank - 1] == 1 || strides[rank - 1] == bytes); --rank) {
    bytes *= extents[rank - 1];
  }
  return rank;
}

inline int scattered_axes(const operand& side) {
  const raw_view& v = side.values;
  const index_t* extents = v.shape + side.first_row_axis();
  index_t axes = scattered_axes(extents, v.strides + side.first_row_axis(), side.row_ndim(), v.element);
  for (index_t b = 0; side.layout.sizes.own_ndim > 0 && b < side.layout.sizes.count; ++b) {
    axes = max(axes, scattered_axes(extents, side.layout.on_host.own_strides + b * v.ndim + 1, v.ndim - 1, v.element));
  }
  return static_cast<int>(axes);
}

inline row_shape split_row(const index_t* extents, int rank, index_t axes, index_t element) {
  row_shape row;
  row.bytes = element;
  row.axes = static_cast<int>(axes);
  for (int axis = 0; axis < rank; ++axis) {
    (axis < axes ? row.pieces : row.bytes) *= extents[axis];
    row.extents[axis] = extents[axis];
  }
  return row;
}

/// An empty list has no rows, so it suits any shape.
inline bool has_no_rows(const operand& side) { return side.traits().own_views && side.layout.sizes.count == 0; }

/// Refuses rows of different shapes.
inline void require_same_rows(const char* argument, const operand& from, const operand& to) {
  if (has_no_rows(from) || has_no_rows(to)) return;
  for (int axis = 0; axis < to.row_ndim(); ++axis) {
    require_extent(argument, to.first_row_axis() + axis, to.row_extent(axis), from.row_extent(axis));
  }
}

/// Checks that two batches have the same lengths and rows. Truncation has no meaning here.
template <class Device>
void require_alike(const Device& dev, const char* argument, const operand& x, const operand& other) {
  match_lengths(dev, x.layout, other.layout, identity{}, std::nullopt, argument);
  require_same_rows(argument, x, other);
}

template <class From, class To>
constexpr void require_like_elements() {
  static_assert(
      std::is_same_v<std::remove_cv_t<typename From::element_type>, std::remove_cv_t<typename To::element_type>>,
      "jagged: source and destination must have one element type");
  static_assert(std::is_trivially_copyable_v<typename To::element_type>, "jagged: elements must be trivially copyable");
  static_assert(From::rank == To::rank && To::rank > 0, "jagged: source and destination rows must have one rank");
}

}  // namespace jagged::detail
