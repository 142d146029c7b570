// Packed values together with their layout, as PyTorch's PackedSequence holds them.
#pragma once

#include <jagged/ops/torch/detail/packed_sequence.hpp>

namespace jagged {

/// Owns `[total, ...]` values and shares their packed layout. `space` says where the values are.
template <class T, int Rank = 2, memory Space = memory::host>
class packed_sequence {
 public:
  /// The type of the elements, without const.
  using value_type = T;
  /// `packed`, in host memory if the values are pinned.
  using layout_type = packed<detail::view_space(Space)>;
  /// The number of axes.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Space;

  /// No sequences.
  packed_sequence() = default;
  /// Takes over `values`, which are laid out as `layout`.
  packed_sequence(buffer<T, Rank, Space> values, layout_type layout)
      : data_(std::move(values)), layout_(std::move(layout)) {
    detail::require_extent("data", 0, data_.extent(0), layout_.total());
  }

  /// Returns the view of the values, `[total, ...]`.
  auto data() & { return data_.view(); }
  auto data() const& { return data_.view(); }
  /// Returns a view of how many sequences each step has.
  auto batch_sizes() const& { return layout_.batch_sizes(); }
  /// Returns a view of the sequences by falling length.
  auto sorted_indices() const& { return layout_.sorted_indices(); }
  /// Returns a view of each sequence's place in `sorted_indices()`.
  auto unsorted_indices() const& { return layout_.unsorted_indices(); }
  /// Its layout.
  const layout_type& layout() const& { return layout_; }
  layout_type layout() const&& { return layout_; }
  /// Returns `layout().over(data())`, for `copy` and `steps()`.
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

/// A copy of the sequence, layout included, in the memory of `dev`. Returns a `packed_sequence`.
template <class Device, class T, int Rank, memory Space>
[[nodiscard]] auto to_device(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<Device::space>(dev, sequence);
}

/// A copy of the sequence in host memory. Reading from a GPU is an explicit wait. Returns a `packed_sequence`.
template <class Device, class T, int Rank, memory Space>
[[nodiscard]] auto to_host(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<memory::host>(dev, sequence);
}

/// A copy of the sequence in pinned host memory. Reading from a GPU is an explicit wait. Returns a `packed_sequence`.
template <class Device, class T, int Rank, memory Space>
[[nodiscard]] auto to_pinned(const Device& dev, const packed_sequence<T, Rank, Space>& sequence) {
  return detail::sequence_in<memory::pinned>(dev, sequence);
}

}  // namespace jagged
