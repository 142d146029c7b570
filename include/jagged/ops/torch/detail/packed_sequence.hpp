// The work behind the calls in ops/torch/packed_sequence.hpp.
#pragma once

#include <jagged/ops/layouts/owned.hpp>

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
  } else {
    return {std::move(values), carried(dev, layout)};
  }
}

}  // namespace jagged::detail
