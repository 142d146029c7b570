// Between lengths ("token sizes") and batch sizes, and the (step, sequence) pair of each packed token.
// Sizes are given as lengths are to a layout, and need not be sorted.
#pragma once

#include <jagged/ops/indices/gathers.hpp>

namespace jagged {

template <class Index, memory Space>
struct batch_size_pointers {
  buffer<Index, 1, Space> token_ptr;
  buffer<Index, 1, Space> batch_ptr;
  buffer<Index, 1, Space> sorted_token_sizes;
};

template <class Index, memory Space>
struct token_size_pointers {
  buffer<Index, 1, Space> token_ptr;
  buffer<Index, 1, Space> batch_ptr;
  buffer<Index, 1, Space> batch_sizes;
};

namespace detail {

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
    write_numbers<in_catted_order>(dev, counting(state, 0, 1, 0), state, steps);
    write_numbers<in_catted_order>(dev, counting(state, 0, 0, 1), state, members);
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

}  // namespace detail

/// For each i and each j < `batch_sizes[i]`: `token_ptr` = i and `batch_ptr` = j.
/// `sorted_token_sizes[j]` counts the batch sizes above j.
template <class Device, class Sizes, class TokenPtr, class BatchPtr, class TokenSizes>
void batch_sizes_to_ptr(const Device& dev, const Sizes& batch_sizes, TokenPtr&& token_ptr, BatchPtr&& batch_ptr,
                        TokenSizes&& sorted_token_sizes) {
  const auto sizes = detail::passing_packed(dev, "batch_sizes", batch_sizes, "sorted_token_sizes",
                                            detail::as_view(sorted_token_sizes).size());
  detail::write_pointers<false>(dev, detail::state_of(sizes), token_ptr, batch_ptr, sorted_token_sizes);
}

template <class Index = index_t, class Device, class Sizes>
auto batch_sizes_to_ptr(const Device& dev, const Sizes& batch_sizes) {
  const auto sizes = detail::passing_packed(dev, "batch_sizes", batch_sizes);
  return detail::pointers_of<false, batch_size_pointers<Index, Device::space>, Index>(dev, detail::state_of(sizes));
}

/// For each t and each b with `token_sizes[b]` > t: `token_ptr` = t and `batch_ptr` = b.
template <class Device, class Sizes, class TokenPtr, class BatchPtr, class BatchSizes>
void token_sizes_to_ptr(const Device& dev, const Sizes& token_sizes, TokenPtr&& token_ptr, BatchPtr&& batch_ptr,
                        BatchSizes&& batch_sizes) {
  const auto sizes =
      detail::passing_packed(dev, "token_sizes", token_sizes, "batch_sizes", detail::as_view(batch_sizes).size());
  detail::write_pointers<true>(dev, detail::state_of(sizes), token_ptr, batch_ptr, batch_sizes);
}

template <class Index = index_t, class Device, class Sizes>
auto token_sizes_to_ptr(const Device& dev, const Sizes& token_sizes) {
  const auto sizes = detail::passing_packed(dev, "token_sizes", token_sizes);
  return detail::pointers_of<true, token_size_pointers<Index, Device::space>, Index>(dev, detail::state_of(sizes));
}

/// Entry j counts the batch sizes above j. `out` needs at least as many entries as the largest.
template <class Device, class Sizes, class Out>
void batch_sizes_to_token_sizes(const Device& dev, const Sizes& batch_sizes, Out&& out) {
  detail::write_counts(
      dev,
      detail::state_of(detail::passing_packed(dev, "batch_sizes", batch_sizes, "out", detail::as_view(out).size())),
      out);
}

template <class Index = index_t, class Device, class Sizes>
auto batch_sizes_to_token_sizes(const Device& dev, const Sizes& batch_sizes) {
  return detail::counts_of<Index>(dev, detail::state_of(detail::passing_packed(dev, "batch_sizes", batch_sizes)));
}

/// Entry t counts the token sizes above t. `out` needs at least as many entries as the largest.
template <class Device, class Sizes, class Out>
void token_sizes_to_batch_sizes(const Device& dev, const Sizes& token_sizes, Out&& out) {
  detail::write_counts(
      dev,
      detail::state_of(detail::passing_packed(dev, "token_sizes", token_sizes, "out", detail::as_view(out).size())),
      out);
}

template <class Index = index_t, class Device, class Sizes>
auto token_sizes_to_batch_sizes(const Device& dev, const Sizes& token_sizes) {
  return detail::counts_of<Index>(dev, detail::state_of(detail::passing_packed(dev, "token_sizes", token_sizes)));
}

}  // namespace jagged
