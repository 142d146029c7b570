// Packed values together with their layout, as PyTorch's PackedSequence holds them.
#pragma once

#include <jagged/ops/layouts/make.hpp>

namespace jagged {
namespace detail {

template <class From, class To>
struct convert_element {
  const From* from;
  To* to;

  JAGGED_HOST_DEVICE void operator()(index_t i) const { to[i] = static_cast<To>(from[i]); }
};

}  // namespace detail

/// Owns `[total, ...]` values and shares their packed layout. `space` says where the values are.
template <class T, int Rank = 2, memory Space = memory::host>
class packed_sequence {
 public:
  using value_type = T;
  using layout_type = packed<detail::view_space(Space)>;
  static constexpr int rank = Rank;
  static constexpr memory space = Space;

  packed_sequence() = default;
  packed_sequence(buffer<T, Rank, Space> values, layout_type layout)
      : data_(std::move(values)), layout_(std::move(layout)) {
    detail::require_extent("data", 0, data_.extent(0), layout_.total());
  }

  auto data() & { return data_.view(); }
  auto data() const& { return data_.view(); }
  auto batch_sizes() const& { return layout_.batch_sizes(); }
  auto sorted_indices() const& { return layout_.sorted_indices(); }
  auto unsorted_indices() const& { return layout_.unsorted_indices(); }
  const layout_type& layout() const& { return layout_; }
  layout_type layout() const&& { return layout_; }
  /// `layout().over(data())`, for `copy` and `steps()`.
  auto batch() & { return layout_.over(data_); }
  auto batch() const& { return layout_.over(data_); }

  void data() const&& = delete;
  void batch_sizes() const&& = delete;
  void sorted_indices() const&& = delete;
  void unsorted_indices() const&& = delete;
  void batch() const&& = delete;

  /// A copy with each element cast to `U`.
  template <class U, class Device>
  packed_sequence<U, Rank, Device::space> to(const Device& dev) const {
    const auto from = detail::input<Device>(data_);
    auto values = make_buffer<U>(dev, from.shape());
    for_each_index(dev, from.size(), detail::convert_element<T, U>{from.data(), values.data()});
    return {std::move(values), layout_};
  }

 private:
  buffer<T, Rank, Space> data_;
  layout_type layout_;
};

namespace detail {

template <memory To, class Device, class T, int Rank, memory From>
packed_sequence<T, Rank, To> sequence_in(const Device& dev, const packed_sequence<T, Rank, From>& sequence) {
  auto values = copied_to<To>(dev, sequence.data());
  const auto& layout = sequence.layout();
  if constexpr (view_space(From) == view_space(To)) {
    return {std::move(values), layout};
  } else if constexpr (To == memory::device) {
    return {std::move(values), packed_from_lengths(dev, layout)};
  } else {
    // The layout may exist only on the device, so it is rebuilt from what it shows.
    const auto batch_sizes = to_host(dev, layout.batch_sizes());
    return {std::move(values), packed_from_batch_sizes(host_of(dev), with_capacity(batch_sizes, layout.total()),
                                                       to_host(dev, layout.sorted_indices()))};
  }
}

}  // namespace detail

template <class Device, class T, int Rank, memory Space>
auto to_device(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<Device::space>(dev, sequence);
}

template <class Device, class T, int Rank, memory Space>
auto to_host(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<memory::host>(dev, sequence);
}

template <class Device, class T, int Rank, memory Space>
auto to_pinned(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<memory::pinned>(dev, sequence);
}

}  // namespace jagged
