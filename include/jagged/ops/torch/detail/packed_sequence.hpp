// The work behind the calls in ops/torch/packed_sequence.hpp.
#pragma once

#include <jagged/ops/layouts/make.hpp>

namespace jagged {
template <class T, int Rank, memory Space>
class packed_sequence;
}  // namespace jagged

namespace jagged::detail {

template <class From, class To>
struct convert_element {
  const From* from;
  To* to;

  JAGGED_HOST_DEVICE void operator()(index_t i) const { to[i] = static_cast<To>(from[i]); }
};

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

}  // namespace jagged::detail
