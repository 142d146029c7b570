// The work behind the calls in ops/indices/pointers.hpp.
#pragma once

#include <jagged/ops/indices/gathers.hpp>

namespace jagged::detail {

/// `room` is the size of the output that will count the sizes, which is checked before they take memory.
template <class Device, class Sizes>
packed<Device::space> passing_packed(const Device& dev, const char* name, const Sizes& sizes, const char* output = "",
                                     index_t room = index_max) {
  packed<Device::space> layout;
  build_packed(dev, name, sizes, into(layout, lifetime::scratch, [&](const layout_sizes& found) {
                 if (found.max_length > room) require_size(output, room, found.max_length);
               }));
  return layout;
}

struct zero_after {
  const index_t* values;
  index_t count;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return i < count ? values[i] : 0; }
};

/// An output whose entry j will count the sizes above j. It may be longer than the largest size.
template <class Device, class Out>
view_of<Out> counts_output(const char* argument, Out& out, const layout_sizes& sizes) {
  return integer_output<Device>(argument, out, max(as_view(out).size(), sizes.max_length), sizes.count);
}

template <class Device, class Out>
void write_counts(const Device& dev, const layout_state& sizes, Out& out) {
  const auto to = counts_output<Device>("out", out, sizes.sizes);
  for_each_index(dev, to.size(), assign{zero_after{sizes.arrays.batch_sizes, sizes.sizes.max_length}, writer(to)});
}

template <class Index, class Device>
auto counts_of(const Device& dev, const layout_state& sizes) {
  auto out = make_buffer<Index>(dev, sizes.sizes.max_length);
  write_counts(dev, sizes, out);
  return out;
}

template <class Steps, class Sequences>
struct write_pair {
  write_at<Steps> step;
  write_at<Sequences> sequence;

  JAGGED_HOST_DEVICE void operator()(index_t place, index_t t, index_t b) const {
    step(place, t);
    sequence(place, b);
  }
};

/// With `ByStep`, entry i of `sizes` is a sequence and tokens are listed by position; else it is a step.
template <bool ByStep, class Device, class TokenPtr, class BatchPtr, class Counts>
void write_pointers(const Device& dev, const layout_state& state, TokenPtr& token_ptr, BatchPtr& batch_ptr,
                    Counts& counts) {
  const layout_sizes& sizes = state.sizes;
  const auto steps = index_output<Device>("token_ptr", token_ptr, sizes.total, ByStep ? sizes.max_length : sizes.count);
  const auto members =
      index_output<Device>("batch_ptr", batch_ptr, sizes.total, ByStep ? sizes.count : sizes.max_length);
  const auto above = counts_output<Device>(ByStep ? "batch_sizes" : "sorted_token_sizes", counts, sizes);
  require_apart("token_ptr", steps, members, above);
  require_apart("batch_ptr", members, above);
  if constexpr (ByStep) {
    for_each_by_step(dev, sizes.count, state.arrays.offsets, sizes.total, sizes.max_length,
                     write_pair<value_of<TokenPtr>, value_of<BatchPtr>>{writer(steps), writer(members)});
    clear_unused_slots(dev, state, steps);
    clear_unused_slots(dev, state, members);
  } else {
    write_numbers<true>(dev, counting(state, 0, 1, 0), state, steps);
    write_numbers<true>(dev, counting(state, 0, 0, 1), state, members);
  }
  write_counts(dev, state, above);
}

template <bool ByStep, class Result, class Index, class Device>
Result pointers_of(const Device& dev, const layout_state& state) {
  Result result{make_buffer<Index>(dev, state.sizes.total), make_buffer<Index>(dev, state.sizes.total),
                make_buffer<Index>(dev, state.sizes.max_length)};
  auto& [token_ptr, batch_ptr, counts] = result;
  write_pointers<ByStep>(dev, state, token_ptr, batch_ptr, counts);
  return result;
}

}  // namespace jagged::detail
