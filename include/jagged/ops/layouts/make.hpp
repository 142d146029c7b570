// Makes layouts. Each function checks its input once and copies what it needs, so the input may go afterwards.
// The form with `out` rebuilds that layout in its own memory, unless it is too small or a copy or batch shares it.
// "Lengths" are a range of integers, another layout, or one of the wrappers in arguments/lengths.hpp.
#pragma once

#include <jagged/ops/arguments/lengths.hpp>
#include <jagged/ops/layouts/detail/make.hpp>

namespace jagged {

/// Rebuilds `out` for sequences of these lengths, one after another from row 0.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
void catted_from_lengths(const Device& dev, const Lengths& lengths, catted<Device::space>& out) {
  detail::build_catted(dev, "lengths", lengths, detail::into(out));
}

/// The layout of sequences of these lengths, one after another from row 0. `lengths` may be another layout.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] catted<Device::space> catted_from_lengths(const Device& dev, const Lengths& lengths) {
  catted<Device::space> out;
  catted_from_lengths(dev, lengths, out);
  return out;
}

/// From count + 1 offsets that never decrease. The first may be above 0; to declare such offsets, use
/// `with_capacity`, since a declared figure also bounds the rows.
template <class Device, class Offsets = detail::braced_integers>
void catted_from_offsets(const Device& dev, const Offsets& offsets, catted<Device::space>& out) {
  using namespace detail;
  plan_from(dev, offsets, [&](const auto& planner, const auto& values, const length_bounds& bounds) {
    const auto offset = reader(detail::integers(values));
    const index_t count = count_of_offsets(values);
    auto source = lengths_by("offsets", count, difference{offset}, bounds);
    source.reads = values.data();
    constexpr bool on_host = bare<decltype(planner)>::space == memory::host;
    build_at_once(dev, planner, layout_kind::catted, source, into(out),
                  offsets_recipe<value_of<decltype(values)>, on_host>{{}, offset, count, bounds.total});
  });
}

/// The layout whose sequence b is rows [offsets[b], offsets[b + 1]). The first offset may be above 0.
template <class Device, class Offsets = detail::braced_integers>
[[nodiscard]] catted<Device::space> catted_from_offsets(const Device& dev, const Offsets& offsets) {
  catted<Device::space> out;
  catted_from_offsets(dev, offsets, out);
  return out;
}

/// Rebuilds `out` as time steps one after another, each with the sequences still running, longest first.
/// Equal lengths stay in the caller's order, or in that of the packed layout that the lengths come from.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
void packed_from_lengths(const Device& dev, const Lengths& lengths, packed<Device::space>& out) {
  detail::build_packed(dev, "lengths", lengths, detail::into(out));
}

/// The layout of time steps one after another, each with the sequences still running, longest first.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] packed<Device::space> packed_from_lengths(const Device& dev, const Lengths& lengths) {
  packed<Device::space> out;
  packed_from_lengths(dev, lengths, out);
  return out;
}

/// Rebuilds `out` with `width` cells for each sequence.
/// A length above `width` is an error, unless `cut` says which end of the sequence to drop.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
void padded_from_lengths(const Device& dev, const Lengths& lengths, index_t width, padded<Device::space>& out,
                         align alignment = align::front, truncation cut = truncation::never) {
  detail::build_padded(dev, lengths, {width, alignment, cut}, detail::into(out));
}

/// The layout with `width` cells for each sequence. A longer one is an error, unless `cut` says which end to drop.
template <class Device, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] padded<Device::space> padded_from_lengths(const Device& dev, const Lengths& lengths, index_t width,
                                                        align alignment = align::front,
                                                        truncation cut = truncation::never) {
  padded<Device::space> out;
  padded_from_lengths(dev, lengths, width, out, alignment, cut);
  return out;
}

/// Rebuilds `out` so that sequence b is `lengths[b]` rows from `starts[b]`.
/// An empty span that starts past `rows()` is moved there. Spans may leave gaps, and may overlap unless they are
/// written to. On a GPU, declare the rows that device `starts` lie in: `with_capacity(starts, rows)`.
template <class Device, class Starts = detail::braced_integers, class Lengths = detail::braced_integers,
          detail::if_flat<Lengths> = 0>
void spans_from_starts(const Device& dev, const Starts& starts, const Lengths& lengths, spans<Device::space>& out) {
  using namespace detail;
  plan_from(dev, starts, [&](const auto& starts_planner, const auto& values, const length_bounds& bounds) {
    constexpr bool host_starts = bare<decltype(starts_planner)>::space == memory::host;
    const lifetime life = host_starts ? lifetime::result : lifetime::scratch;  // a layout's lengths from the same side
    with_lengths(dev, "lengths", lengths, life, [&](const auto& planner, const auto& source) {
      if constexpr (std::is_same_v<decltype(planner), decltype(starts_planner)>) {
        build_spans(dev, planner, detail::integers(values), bounds.total, source, out);
      } else {
        fail("starts", "and lengths must both be on the host, or both be declared on the device");
      }
    });
  });
}

/// The layout whose sequence b is `lengths[b]` rows from `starts[b]`. Spans may overlap unless they are written to.
template <class Device, class Starts = detail::braced_integers, class Lengths = detail::braced_integers,
          detail::if_flat<Lengths> = 0>
[[nodiscard]] spans<Device::space> spans_from_starts(const Device& dev, const Starts& starts, const Lengths& lengths) {
  spans<Device::space> out;
  spans_from_starts(dev, starts, lengths, out);
  return out;
}

/// From batch sizes that never increase, for `batch_sizes[0]` sequences that are in order of falling length.
template <class Device, class BatchSizes = detail::braced_integers>
void packed_from_batch_sizes(const Device& dev, const BatchSizes& batch_sizes, packed<Device::space>& out) {
  using namespace detail;
  plan_from(dev, batch_sizes, [&](const auto& planner, const auto& values, const length_bounds& bounds) {
    static_assert(bare<decltype(planner)>::space == memory::host,
                  "jagged: declared device batch_sizes need sorted_indices, which give the number of sequences");
    const index_t count = values.empty() ? 0 : clamp(reader(values)(0), 0, size_limit);
    build_from_batch_sizes(dev, planner, detail::integers(values), bounds, count, nullptr, nullptr, out);
  });
}

/// The packed layout with these batch sizes, whose sequences are in order of falling length.
template <class Device, class BatchSizes = detail::braced_integers>
[[nodiscard]] packed<Device::space> packed_from_batch_sizes(const Device& dev, const BatchSizes& batch_sizes) {
  packed<Device::space> out;
  packed_from_batch_sizes(dev, batch_sizes, out);
  return out;
}

/// With the sequence at each rank. Ranks from `batch_sizes[0]` on are empty sequences.
template <class Device, class BatchSizes = detail::braced_integers, class Permutation>
void packed_from_batch_sizes(const Device& dev, const BatchSizes& batch_sizes, const Permutation& sorted_indices,
                             packed<Device::space>& out) {
  using namespace detail;
  plan_from(dev, batch_sizes, [&](const auto& planner, const auto& values, const length_bounds& bounds) {
    const auto sorted = integers_in<bare<decltype(planner)>::space>(dev, sorted_indices);
    const index_t count = sorted.view.size();
    const scratch<> ranks = checked_inverse(planner, "sorted_indices", sorted.view);
    const scratch<> order(planner, count);
    for_each_index(planner, count, assign{reader(sorted.view), writer(order.data())});
    build_from_batch_sizes(dev, planner, detail::integers(values), bounds, count, order.data(), ranks.data(), out);
  });
}

/// The packed layout with these batch sizes, whose sequence at each rank is named by `sorted_indices`.
template <class Device, class BatchSizes = detail::braced_integers, class Permutation,
          detail::when<!detail::is_layout<Permutation>> = 0>
[[nodiscard]] packed<Device::space> packed_from_batch_sizes(const Device& dev, const BatchSizes& batch_sizes,
                                                            const Permutation& sorted_indices) {
  packed<Device::space> out;
  packed_from_batch_sizes(dev, batch_sizes, sorted_indices, out);
  return out;
}

}  // namespace jagged
