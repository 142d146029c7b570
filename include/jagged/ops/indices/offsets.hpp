// Between lengths, offsets and sorted row ids. Owning forms keep the input's integer type.
#pragma once

#include <jagged/ops/indices/detail/offsets.hpp>

namespace jagged {

/// The start of each sequence: `[5 2 3]` gives `[0 5 7]`. A total that the output's type cannot hold is an error.
template <class Device, class Lengths = detail::braced_integers, class Out>
void accumulate_sizes(const Device& dev, const Lengths& lengths, Out&& out) {
  detail::running_sums(dev, lengths, out, 0, 1);
}

/// The start of each sequence, in the lengths' type: `[5 2 3]` gives `[0 5 7]`. Returns a buffer.
template <class Device, class Lengths = detail::braced_integers>
[[nodiscard]] auto accumulate_sizes(const Device& dev, const Lengths& lengths) {
  auto out = make_buffer<detail::value_of<const Lengths>>(dev, detail::integers(lengths).size());
  accumulate_sizes(dev, lengths, out);
  return out;
}

/// `[5 2 3]` gives `[0 5 7 10]`, with each length first rounded up to a `multiple`.
template <class Device, class Lengths = detail::braced_integers, class Out, detail::when<detail::is_array<Out>> = 0>
void lengths_to_offsets(const Device& dev, const Lengths& lengths, Out&& out, index_t multiple = 1) {
  detail::running_sums(dev, lengths, out, 1, multiple);
}

/// `[5 2 3]` gives `[0 5 7 10]`, in the lengths' type, with each length first rounded up to a `multiple`.
/// Returns a buffer.
template <class Device, class Lengths = detail::braced_integers>
[[nodiscard]] auto lengths_to_offsets(const Device& dev, const Lengths& lengths, index_t multiple = 1) {
  auto out = make_buffer<detail::value_of<const Lengths>>(dev, detail::integers(lengths).size() + 1);
  lengths_to_offsets(dev, lengths, out, multiple);
  return out;
}

/// `[0 5 7 10]` gives `[5 2 3]`. Offsets that are negative or decrease are an error.
template <class Device, class Offsets = detail::braced_integers, class Out>
void offsets_to_lengths(const Device& dev, const Offsets& offsets, Out&& out) {
  using namespace detail;
  const auto values = integers_in<Device::space>(dev, offsets);
  const index_t count = count_of_offsets(values.view);
  const auto to = integer_output<Device>("out", out, count, 0);
  require_apart("out", to, values.view);
  const difference length{reader(values.view)};
  check(dev, "offsets", count + 1, rising{length.offset, index_max});
  if constexpr (largest<value_of<Out>> < largest<value_of<const Offsets>>) {
    check(dev, "out", count, valid_length<decltype(length)>{length, largest<value_of<Out>>, fault_kind::above_type});
  }
  for_each_index(dev, count, assign{length, writer(to)});
}

/// `[0 5 7 10]` gives `[5 2 3]`, in the offsets' type. Returns a buffer.
template <class Device, class Offsets = detail::braced_integers>
[[nodiscard]] auto offsets_to_lengths(const Device& dev, const Offsets& offsets) {
  auto out = make_buffer<detail::value_of<const Offsets>>(dev, detail::count_of_offsets(detail::integers(offsets)));
  offsets_to_lengths(dev, offsets, out);
  return out;
}

/// The length of each sequence of any layout.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void lengths_of(const Device& dev, const Layout& layout, Out&& out) {
  using namespace detail;
  const length_at<> length{layout_input(dev, layout).arrays.offsets};
  for_each_index(dev, layout.count(),
                 assign{length, writer(integer_output<Device>("out", out, layout.count(), layout.max_length()))});
}

/// The length of each sequence of any layout. Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto lengths_of(const Device& dev, const Layout& layout) {
  auto out = make_buffer<Index>(dev, layout.count());
  lengths_of(dev, layout, out);
  return out;
}

/// The count + 1 running lengths of any layout, from 0: the `cu_seqlens` of variable-length attention.
template <class Device, class Layout, class Out, detail::if_flat<Layout> = 0>
void offsets_of(const Device& dev, const Layout& layout, Out&& out) {
  using namespace detail;
  const auto to = integer_output<Device>("out", out, layout.count() + 1, layout.total());
  for_each_index(dev, to.size(), assign{reader(layout_input(dev, layout).arrays.offsets), writer(to)});
}

/// The count + 1 running lengths of any layout, from 0: the `cu_seqlens` of variable-length attention.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, class Layout, detail::if_flat<Layout> = 0>
[[nodiscard]] auto offsets_of(const Device& dev, const Layout& layout) {
  auto out = make_buffer<Index>(dev, layout.count() + 1);
  offsets_of(dev, layout, out);
  return out;
}

/// The count + 1 offsets of sequences whose tokens have these sorted ids: `[0 0 2]` and 3 give `[0 2 2 3]`.
template <class Device, class Ids, class Out>
void row_ids_to_offsets(const Device& dev, const Ids& row_ids, index_t count, Out&& out) {
  using namespace detail;
  require_within("count", count, 0);
  const auto ids = integers_in<Device::space>(dev, row_ids);
  const auto to = integer_output<Device>("out", out, count + 1, ids.view.size());
  require_apart("out", to, ids.view);
  check(dev, "row_ids", ids.view.size(), rising{reader(ids.view), count - 1});
  count_below(dev, ids.view.size(), reader(ids.view), count + 1, writer(to));
}

/// The count + 1 offsets of sequences whose tokens have these sorted ids: `[0 0 2]` and 3 give `[0 2 2 3]`.
/// Returns a buffer of the ids' type.
template <class Device, class Ids>
[[nodiscard]] auto row_ids_to_offsets(const Device& dev, const Ids& row_ids, index_t count) {
  detail::require_within("count", count, 0);
  auto out = make_buffer<detail::value_of<const Ids>>(dev, count + 1);
  row_ids_to_offsets(dev, row_ids, count, out);
  return out;
}

}  // namespace jagged
