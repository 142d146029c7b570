// Copies nested batches: to one of their own, together, to and from a dense array, to the other memory, and to a
// stream.
#pragma once

#include <jagged/ops/edit/join.hpp>
#include <jagged/ops/layouts/owned.hpp>
#include <jagged/ops/layouts/print.hpp>
#include <jagged/ops/nested/detail/join.hpp>
#include <jagged/ops/nested/detail/padding.hpp>

namespace jagged {

/// Rebuilds `out` with the levels and tokens of `source`. It reuses its memory, unless that is too small or is shared.
template <class Device, class Layout, class U, int Depth, class T, int Rank>
void to_catted(const Device& dev, const nested_batch<Layout, U, Rank>& source,
               nested_batch<nested<Depth, catted<Device::space>>, T, Rank>& out) {
  static_assert(Layout::depth() == Depth, "jagged: source and destination must have one depth");
  const Layout layout = source.layout();
  to_catted(dev, source.leaves(), detail::access::leaves(out));
  detail::whole_or_empty guard(out);
  detail::copy_levels(dev, layout, Depth - 1, out);
  guard.done();
}

/// A copy of a nested batch that owns its values, with every level catted. Returns a `nested_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_catted(const Device& dev, const nested_batch<Layout, T, Rank>& source) {
  detail::owned_nested<nested_batch<Layout, T, Rank>> out;
  to_catted(dev, source, out);
  return out;
}

/// Rebuilds `out` as the other form gives it. It may be one of the parts.
template <class Device, class Parts, int Depth, class T, int Rank>
void join_batches(const Device& dev, const Parts& parts,
                  nested_batch<nested<Depth, catted<Device::space>>, T, Rank>& out, int level = 0) {
  bool is_part = false;
  detail::for_each_part(parts, [&](const auto& part) { is_part = is_part || static_cast<const void*>(&part) == &out; });
  detail::bare<decltype(out)> fresh;
  detail::nested_join<Device, Parts, Depth, T, Rank>::run(dev, parts, level, is_part ? fresh : out);
  if (is_part) out = std::move(fresh);
}

/// Puts together the sequences of `level` of batches, a range or a tuple: at 0 one part after another, and deeper
/// within each sequence of the level before it. At the depth itself, which is 1 if they are flat, that is their tokens.
/// The result is catted, and owns its values. Returns an `owned_batch`, or a `nested_batch` of nested parts.
template <class Device, class Parts, class Level = int, detail::when<detail::is_integer<Level>> = 0>
[[nodiscard]] auto join_batches(const Device& dev, const Parts& parts, Level level = 0) {
  using namespace detail;
  using First = bare<typename first_part<Parts>::type>;
  if constexpr (is_nested_batch<First>) {
    require_within("level", static_cast<index_t>(level), 0, First::layout_type::depth());
    owned_nested<First> out;
    join_batches(dev, parts, out, static_cast<int>(level));
    return out;
  } else if constexpr (is_batch<First>) {
    require_within("level", static_cast<index_t>(level), 0, 1);
    owned_copy<catted<Device::space>, First> out;
    combine_lengths(dev, parts, level == 1, access::layout(out));
    dims<First::rank> row{};
    for_each_part(parts, [&](const auto& part) {
      if (!has_no_rows(batch_input<true>(dev, part))) row = rows_shape(part, 0);
    });
    allocate_tokens(dev, out, row, false);
    level == 1 ? concat_sequences(dev, parts, out) : join_batches(dev, parts, out);
    return out;
  } else {
    return refuse<need::any_batch, First>();
  }
}

/// Pads a nested batch, with its fill, into `out`: `[count, a width for each level, ...]`, whose axes before the last
/// width must reshape to one. A longer sequence is an error, unless `cut` says which end to drop.
template <class Device, class Layout, class T, int Rank, class Out, detail::when<detail::is_array<Out>> = 0>
void copy(const Device& dev, const nested_batch<Layout, T, Rank>& source, Out&& out,
          truncation cut = truncation::never) {
  detail::with_cells(dev, source, "out", detail::output<Device>("out", out), cut,
                     [&](const auto& leaves, const auto& cells) { jagged::copy(dev, leaves, cells); });
}

/// The way back: each token of `destination` comes from its cell of `values`.
template <class Device, class Values, class Layout, class T, int Rank, detail::when<detail::is_array<const Values>> = 0>
void copy(const Device& dev, const Values& values, const nested_batch<Layout, T, Rank>& destination) {
  detail::with_cells(dev, destination, "values", detail::input<Device>(values), truncation::never,
                     [&](const auto& leaves, const auto& cells) { jagged::copy(dev, cells, leaves); });
}

/// A padded copy of a nested batch, whose values are `[count, widths..., ...]` and whose layout is that of level 0.
/// A width of `none` is that level's longest length. A longer sequence is an error, unless `cut` says which end to
/// drop. Returns an `owned_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_padded(const Device& dev, const nested_batch<Layout, T, Rank>& source,
                             const dims<Layout::depth()>& widths, const std::remove_const_t<T>& fill = {},
                             truncation cut = truncation::never) {
  using namespace detail;
  constexpr int depth = Layout::depth();
  const Layout layout = source.layout();
  dims<depth + Rank> shape{source.size()};
  for (int k = 0; k < depth; ++k) {
    const index_t width = widths[to_size(k)];
    require_within("widths", width, none);
    shape[to_size(k + 1)] = width != none   ? width
                            : k + 1 < depth ? layout.level(k).max_length()
                                            : layout.leaves().max_length();
  }
  for (int axis = 1; axis < Rank; ++axis) shape[to_size(depth + axis)] = rows_shape(source.leaves(), 0)[to_size(axis)];
  owned_batch<padded<Device::space>, std::remove_const_t<T>, depth + Rank - 1> out;
  build_padded(dev, layout.level(0), {shape[1], align::front, cut}, into(access::layout(out)));
  settle_in(out, memory_for(dev, out, bytes_for<T>(shape), false), shape, fill);
  jagged::copy(dev, layout.over(source.values(), fill), out.values(), cut);
  return out;
}

/// A copy of a nested batch, padded with its fill to the longest length of each level. Returns an `owned_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_padded(const Device& dev, const nested_batch<Layout, T, Rank>& source) {
  dims<Layout::depth()> widths;
  widths.fill(none);
  return to_padded(dev, source, widths, source.leaves().fill());
}

/// A catted copy of a nested batch, levels included, in the memory of `dev`. Returns a `nested_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_device(const Device& dev, const nested_batch<Layout, T, Rank>& sequences) {
  const auto flat = to_catted(detail::planner_in<Layout::space>(dev), sequences);
  nested_batch<nested<Layout::depth(), catted<Device::space>>, std::remove_const_t<T>, Rank> out;
  detail::copy_levels(dev, flat.layout(), Layout::depth() - 1, out);
  detail::access::leaves(out) = to_device(dev, flat.leaves());
  return out;
}

/// A catted copy of a nested batch in host memory, without the surplus of a capacity. Reading from a GPU is an explicit
/// wait. Returns a `nested_batch`.
template <class Device, class Layout, class T, int Rank>
[[nodiscard]] auto to_host(const Device& dev, const nested_batch<Layout, T, Rank>& sequences) {
  using namespace detail;
  nested_batch<nested<Layout::depth(), catted<>>, std::remove_const_t<T>, Rank> out;
  const auto& there = planner_in<Layout::space>(dev);
  index_t used = sequences.size();
  const auto used_of = [&](const auto& level) {
    const auto offsets = to_host(there, offsets_of(there, level));
    auto result = catted_from_offsets(host_of(dev), slice(offsets.view(), 0, 0, used + 1));
    used = result.total();
    return result;
  };
  for (std::size_t k = 0; k + 1 < Layout::depth(); ++k) access::upper(out)[k] = used_of(access::upper(sequences)[k]);
  access::leaves(out) = to_host(there, to_catted(there, sequences.leaves()));
  access::layout(access::leaves(out)) = used_of(sequences.leaves().layout());
  return out;
}

/// Nested brackets on one line, shortened if there are many elements. A device batch prints its size.
template <class Char, class Traits, class Layout, class T, int Rank>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const nested_batch<Layout, T, Rank>& sequences) {
  using namespace detail;
  if constexpr (Layout::space == memory::device) {
    out << "<device batch of " << sequences.size() << " nested sequences>";
  } else {
    const sequence_printer<bare<decltype(sequences.leaves())>> printer(sequences.leaves());
    const auto print_level = [&](const auto& self, std::size_t k, index_t first, index_t count) -> void {
      print_list(out, count, ", ", printer.shorten || count > printed_in_full, [&](index_t i) {
        if (k + 1 == Layout::depth()) return printer(out, first + i);
        const index_t* const offsets = state_of(access::upper(sequences)[k]).arrays.offsets + first + i;
        self(self, k + 1, offsets[0], offsets[1] - offsets[0]);
      });
    };
    print_level(print_level, 0, 0, sequences.size());
  }
  return out;
}

}  // namespace jagged
