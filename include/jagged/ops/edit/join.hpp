// Puts batches together and takes them apart. "Parts" are a range, or a tuple if their types differ.
// All parts are checked before any row moves. A GPU makes a few launches for each part.
#pragma once

#include <jagged/ops/edit/detail/concat.hpp>

namespace jagged {

/// The catted layout of all the parts' sequences, one part after another. Parts are layouts or batches.
template <class Device, class Parts, detail::if_flat<Parts> = 0>
void join_layouts(const Device& dev, const Parts& parts, catted<Device::space>& out) {
  detail::require_sequences(parts);
  detail::combine_lengths(dev, parts, false, out);
}

/// The catted layout of all the parts' sequences, one part after another. Parts are layouts or batches.
template <class Device, class Parts, detail::if_flat<Parts> = 0>
[[nodiscard]] catted<Device::space> join_layouts(const Device& dev, const Parts& parts) {
  catted<Device::space> out;
  join_layouts(dev, parts, out);
  return out;
}

/// Copies the parts' sequences, one part after another, to a batch in any layout with the lengths of `join_layouts`.
template <class Device, class Parts, class Destination, detail::when<!detail::is_integer<Destination>> = 0,
          detail::if_flat<Parts, Destination> = 0>
void join_batches(const Device& dev, const Parts& parts, const Destination& destination) {
  const detail::operand to = detail::batch_output(dev, destination);
  detail::require_sequences(parts);
  detail::move_parts(dev, detail::source_parts<Destination>(dev, parts), to, &destination.fill());
  if constexpr (!detail::batch_traits<Destination>.cells) detail::write_padding(dev, to, destination);
}

/// The inverse of `join_batches`.
template <class Device, class Source, class Parts, detail::if_flat<Source, Parts> = 0>
void split_batch(const Device& dev, const Source& source, const Parts& parts) {
  using list = detail::part_list<Device>;
  const auto describe = [&](list& /*parts*/, const auto& each) -> typename list::part {
    detail::require_like_elements<Source, detail::bare<decltype(each)>>();
    return {detail::batch_output(dev, each), &each.fill()};
  };
  detail::move_parts(dev, list(dev, parts, describe), detail::batch_input(dev, source), nullptr);
}

/// The catted layout in which sequence b is as long as sequence b of all the parts together.
template <class Device, class Parts, detail::if_flat<Parts> = 0>
void concat_layouts(const Device& dev, const Parts& parts, catted<Device::space>& out) {
  detail::as_one_function<Device>([&] { detail::combine_lengths(dev, parts, true, out); });
}

/// The catted layout in which sequence b is as long as sequence b of all the parts together.
template <class Device, class Parts, detail::if_flat<Parts> = 0>
[[nodiscard]] catted<Device::space> concat_layouts(const Device& dev, const Parts& parts) {
  catted<Device::space> out;
  concat_layouts(dev, parts, out);
  return out;
}

/// Sequence b of `destination` becomes sequence b of each part in turn. A part may also be a view `[count, ...]` of one
/// token for each sequence, such as a broadcast class token.
template <class Device, class Parts, class Destination, detail::if_flat<Parts, Destination> = 0>
void concat_sequences(const Device& dev, const Parts& parts, const Destination& destination) {
  if constexpr (Device::space == memory::host && detail::may_be_small<Destination>()) {
    if (detail::concat_if_small(dev, parts, destination)) return;
  }
  const detail::operand to = detail::batch_output(dev, destination);
  detail::concat_parts(dev, detail::source_parts<Destination>(dev, parts), to, &destination.fill());
  detail::write_padding(dev, to, destination);
}

}  // namespace jagged
