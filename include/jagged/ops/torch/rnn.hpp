// The calls of torch.nn.utils.rnn, with its options and defaults. Padded data is [width, count, ...], or
// [count, width, ...] if `batch_first`. Empty sequences are accepted, and each call is a single `copy`.
#pragma once

#include <jagged/ops/torch/detail/rnn.hpp>

namespace jagged {

/// The result of `pad_packed_sequence`.
template <class T, int Rank, memory Space>
struct padded_sequence {
  /// `[width, count, ...]`, or `[count, width, ...]` if `batch_first`.
  buffer<T, Rank, Space> data;
  /// In the caller's order.
  buffer<index_t, 1, Space> lengths;
};

/// Packs padded `input`. With `enforce_sorted`, lengths that increase are an error.
template <class Device, class Input, class Lengths = detail::braced_integers, class Out>
void pack_padded_sequence(const Device& dev, const Input& input, const Lengths& lengths, Out&& out,
                          packed<Device::space>& layout, detail::flag batch_first = false,
                          detail::flag enforce_sorted = true) {
  const auto source = detail::padded_batch(dev, detail::input<Device>(input), lengths, batch_first);
  detail::pack_into(dev, source, enforce_sorted, out, layout);
}

/// Returns the `packed_sequence` of padded `input`. With `enforce_sorted`, lengths that increase are an error.
template <class Device, class Input, class Lengths = detail::braced_integers>
[[nodiscard]] auto pack_padded_sequence(const Device& dev, const Input& input, const Lengths& lengths,
                                        detail::flag batch_first = false, detail::flag enforce_sorted = true) {
  return detail::pack(dev, detail::padded_batch(dev, detail::input<Device>(input), lengths, batch_first),
                      enforce_sorted);
}

/// Packs a range of `[length, ...]` views or buffers.
template <class Device, class Views, class Out>
void pack_sequence(const Device& dev, const Views& sequences, Out&& out, packed<Device::space>& layout,
                   detail::flag enforce_sorted = true) {
  detail::pack_into(dev, detail::passing_list(dev, sequences), enforce_sorted, out, layout);
}

/// Returns the `packed_sequence` of a range of `[length, ...]` views or buffers.
template <class Device, class Views>
[[nodiscard]] auto pack_sequence(const Device& dev, const Views& sequences, detail::flag enforce_sorted = true) {
  return detail::pack(dev, detail::passing_list(dev, sequences), enforce_sorted);
}

/// Pads a `packed_sequence` or packed batch to the width of `out`, and gives its lengths in the caller's order.
template <class Device, class Sequence, class Out, class Lengths, detail::when<detail::is_array<Out>> = 0>
void pad_packed_sequence(const Device& dev, const Sequence& sequence, Out&& out, Lengths&& lengths,
                         detail::flag batch_first = false, const detail::packed_value<Sequence>& padding_value = {}) {
  using namespace detail;
  const auto source = packed_batch(sequence);
  const auto values = output<Device>("out", out);
  const auto sizes = integer_output<Device>("lengths", lengths, source.size(), source.layout().max_length());
  require_apart("lengths", sizes, values, access::values(source));
  jagged::copy(dev, source, padded_batch(dev, values, source.layout(), batch_first, padding_value));
  lengths_of(dev, source.layout(), sizes);
}

/// The padded `data` of a `packed_sequence` or packed batch, and its `lengths` in the caller's order.
/// The width is `total_length`, or the longest length if that is `none`. Returns a `padded_sequence`.
template <class Device, class Sequence>
[[nodiscard]] auto pad_packed_sequence(const Device& dev, const Sequence& sequence, detail::flag batch_first = false,
                                       const detail::packed_value<Sequence>& padding_value = {},
                                       index_t total_length = none) {
  const auto source = detail::packed_batch(sequence);
  const index_t longest = source.layout().max_length();
  if (total_length != none) detail::require_within("total_length", total_length, longest);
  padded_sequence<detail::packed_value<Sequence>, Sequence::rank + 1, Device::space> out{
      detail::padded_buffer(dev, source, detail::max(total_length, longest), batch_first),
      make_buffer<index_t>(dev, source.size())};
  pad_packed_sequence(dev, source, out.data, out.lengths, batch_first, padding_value);
  return out;
}

/// Pads a range of `[length, ...]` views or buffers. `align::back` is PyTorch's `padding_side='left'`.
template <class Device, class Views, class Out, detail::when<detail::is_array<Out>> = 0>
void pad_sequence(const Device& dev, const Views& sequences, Out&& out, detail::flag batch_first = false,
                  const detail::value_of<Out>& padding_value = {}, align alignment = align::front) {
  const auto source = detail::passing_list(dev, sequences);
  jagged::copy(dev, source,
               detail::padded_batch(dev, detail::output<Device>("out", out), source.layout(), batch_first,
                                    padding_value, alignment));
}

/// A range of `[length, ...]` views or buffers, padded to the longest: `[width, count, ...]` unless `batch_first`.
/// Returns a buffer.
template <class Device, class Views>
[[nodiscard]] auto pad_sequence(const Device& dev, const Views& sequences, detail::flag batch_first = false,
                                const typename detail::entry_view<const Views>::value_type& padding_value = {},
                                align alignment = align::front) {
  const auto source = detail::passing_list(dev, sequences);
  auto out = detail::padded_buffer(dev, source, source.layout().max_length(), batch_first);
  jagged::copy(dev, source,
               detail::padded_batch(dev, out.view(), source.layout(), batch_first, padding_value, alignment));
  return out;
}

/// Copies each sequence of a `packed_sequence` or packed batch to its own view or buffer, in the caller's order.
template <class Device, class Sequence, class Views>
void unpack_sequence(const Device& dev, const Sequence& sequence, Views&& out) {
  jagged::copy(dev, detail::packed_batch(sequence), detail::passing_list(dev, out));
}

/// Returns a `std::vector` with a buffer for each sequence of a `packed_sequence` or packed batch, in the caller's
/// order.
template <class Device, class Sequence>
[[nodiscard]] auto unpack_sequence(const Device& dev, const Sequence& sequence) {
  return detail::separate(dev, detail::packed_batch(sequence));
}

/// Copies each sequence of padded `input` to its own view or buffer.
template <class Device, class Input, class Lengths = detail::braced_integers, class Views,
          detail::when<detail::is_list<Views>> = 0>
void unpad_sequence(const Device& dev, const Input& input, const Lengths& lengths, Views&& out,
                    detail::flag batch_first = false) {
  jagged::copy(dev, detail::padded_batch(dev, detail::input<Device>(input), lengths, batch_first),
               detail::passing_list(dev, out));
}

/// Returns a `std::vector` with a buffer for each sequence of padded `input`.
template <class Device, class Input, class Lengths = detail::braced_integers>
[[nodiscard]] auto unpad_sequence(const Device& dev, const Input& input, const Lengths& lengths,
                                  detail::flag batch_first = false) {
  const auto rows = detail::batch_major(detail::input<Device>(input), batch_first);
  return detail::separate(dev, padded_from_lengths(dev, lengths, rows.extent(1)).over(rows));
}

}  // namespace jagged
