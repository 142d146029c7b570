// The work behind the calls in ops/layouts/owned.hpp.
#pragma once

#include <jagged/layout/nested.hpp>
#include <jagged/ops/indices/offsets.hpp>
#include <jagged/ops/layouts/list.hpp>
#include <jagged/ops/layouts/make.hpp>
#include <jagged/ops/move/copy.hpp>
#include <jagged/ops/move/transfer.hpp>

namespace jagged::detail {

template <class Ranges>
using entry_of = bare<decltype(*std::begin(std::declval<const Ranges&>()))>;

/// Whether a source is a range of the user's own containers, which need not be contiguous.
template <class Source>
constexpr bool holds_host_ranges() {
  if constexpr (is_batch<Source>) {
    return false;
  } else {
    return !is_view<entry_of<Source>> && !is_buffer<entry_of<Source>>;
  }
}

/// A batch with the elements and rank of a source.
template <class Source>
auto batch_like() {
  static_assert(!is_layout<Source>, "jagged: this is a layout, but a batch is needed; write layout.over(values)");
  if constexpr (is_batch<Source>) {
    return Source{};
  } else if constexpr (holds_host_ranges<Source>()) {
    using iterator = decltype(std::begin(std::declval<const entry_of<Source>&>()));
    return batch<catted<>, typename std::iterator_traits<iterator>::value_type, 1>{};
  } else {
    return list_batch<const Source>{};
  }
}

template <class Source>
using source_value = typename decltype(batch_like<Source>())::fill_type;

template <class Layout, class Source>
using owned_copy = owned_batch<Layout, source_value<Source>, decltype(batch_like<Source>())::rank>;

/// The memory of `out` if it holds `bytes` and nothing else can see it, and else new memory.
template <class Device, class Owned>
std::shared_ptr<allocation> memory_for(const Device& dev, const Owned& out, index_t bytes, bool is_read) {
  const std::shared_ptr<allocation>& held = access::memory_of(out);
  const bool alone = held.use_count() == 1 && !is_read;
  if (alone && held->bytes() >= bytes) return held;
  const index_t roomy = saturating_sum(bytes, alone ? bytes / 4 : 0);  // batches vary in size
  return std::make_shared<allocation>(allocate(dev, roomy, lifetime::result));
}

/// Points `out`, whose layout has been built, at values of this shape in `memory`.
template <class Layout, class T, int Rank, class Shape>
void settle_in(owned_batch<Layout, T, Rank>& out, std::shared_ptr<allocation>&& memory, const Shape& shape,
               const T& fill) {
  batch<Layout, T, Rank>& whole = out;
  whole = {unchecked{}, std::move(access::layout(whole)), {memory->data<T>(), shape}, fill};
  access::memory_of(whole) = std::move(memory);
}

template <class Range>
index_t size_of_range(const Range& range) {
  return static_cast<index_t>(std::distance(std::begin(range), std::end(range)));
}

/// Whether some of the ranges may be views of `out`.
template <class Ranges, class Owned>
bool reads_from([[maybe_unused]] const Ranges& ranges, [[maybe_unused]] const Owned& out) {
  bool is_read = false;
  if constexpr (is_span_like<entry_of<Ranges>>) {
    const auto values = hull_of(out.values());
    for (const auto& range : ranges) is_read = is_read || hull_of(as_view(range)).meets(values);
  }
  return is_read;
}

/// Builds `layout` for a range of ranges, and copies them to `memory_for(their total)`, which is called first.
template <class Ranges, class MemoryFor>
void flatten_ranges(const cpu& dev, const Ranges& ranges, catted<>& layout, lifetime life,
                    const MemoryFor& memory_for) {
  layout_sizes sizes(layout_kind::catted);
  sizes.lengths = stamp::fresh();
  for (const auto& range : ranges) {
    const index_t n = size_of_range(range);
    sizes.rows = sizes.total = require_addressable("source", sizes.total + n);
    sizes.max_length = max(sizes.max_length, n);
    ++sizes.count;
  }
  auto* const values = memory_for(sizes.total);
  layout_writer<cpu, cpu> target(dev, access::handle(layout), life, sizes, nullptr);
  index_t* offset = target.arrays.offsets;
  index_t total = *offset = 0;
  for (const auto& range : ranges)
    *++offset = total = std::copy(std::begin(range), std::end(range), values + total) - values;
  target.commit();
}

template <class Ranges, class T, int Rank>
void flatten_to_owned(const cpu& dev, const Ranges& ranges, owned_batch<catted<>, T, Rank>& out) {
  static_assert(std::is_same_v<T, source_value<Ranges>> && Rank == 1,
                "jagged: source and destination must have one element type and rank");
  const bool is_read = reads_from(ranges, out);
  std::shared_ptr<allocation> memory;
  flatten_ranges(dev, ranges, access::layout(out), lifetime::result, [&](index_t total) {
    memory = memory_for(dev, out, bytes_for<T>(dims<1>{total}), is_read);
    return memory->data<T>();
  });
  settle_in(out, std::move(memory), dims<1>{out.layout().total()}, T{});
}

/// Copies a range of ranges straight to their cells, on the caller's thread. The width may be `none`.
template <class Ranges, class T>
void pad_ranges(const cpu& dev, const Ranges& ranges, owned_batch<padded<>, T, 1>& out, padding_options pad,
                const T fill) {
  const index_t count = size_of_range(ranges);
  const scratch<index_t> lengths(dev, count);
  index_t* length = lengths.data();
  index_t longest = 0;
  for (const auto& range : ranges) longest = max(longest, *length++ = size_of_range(range));
  if (pad.width == none) pad.width = longest;
  const bool is_read = reads_from(ranges, out);
  const std::shared_ptr<allocation> still_read = is_read ? access::memory_of(out) : nullptr;
  const dims<2> shape{count, pad.width};
  std::shared_ptr<allocation> memory;
  build_padded(dev, view(lengths.data(), count), pad,
               into(access::layout(out), lifetime::result,
                    [&](const layout_sizes&) { memory = memory_for(dev, out, bytes_for<T>(shape), is_read); }));
  T* row = memory->data<T>();
  T* filled = row;
  T* const end = row + count * pad.width;
  const index_t block = max(tuning::filled_bytes / size_of<T>, pad.width);
  const filler fill_with(&fill, size_of<T>);
  length = lengths.data();
  for (const auto& range : ranges) {
    if (filled - row < pad.width) {  // many rows at once, while they stay in the cache
      const index_t size = min(block, end - filled);
      fill_with(streaming::off, address_of(std::exchange(filled, filled + size)), size * size_of<T>);
    }
    const index_t n = *length++, kept = min(n, pad.width);
    const auto lost = static_cast<std::ptrdiff_t>(pad.cut == truncation::front ? n - kept : 0);
    std::copy_n(std::next(std::begin(range), lost), kept, row + (pad.alignment == align::back ? pad.width - kept : 0));
    row += pad.width;
  }
  settle_in(out, std::move(memory), shape, fill);
}

/// Calls `use` with a source as a batch in the memory of `dev`.
template <class Device, class Source, class Use>
void with_batch(const Device& dev, const Source& source, const Use& use) {
  if constexpr (is_batch<Source>) {
    use(Source(source));  // a copy, since it may be the batch that is rebuilt
  } else if constexpr (holds_host_ranges<Source>()) {
    using T = source_value<Source>;
    catted<> on_host;
    scratch<T> values;
    flatten_ranges(host_of(dev), source, on_host, lifetime::scratch,
                   [&](index_t total) { return (values = scratch<T>(host_of(dev), total)).data(); });
    const auto staged = stage<Device::space>(dev, array_view<memory::host, const T>(values.data(), on_host.total()));
    if constexpr (Device::space == memory::host) {
      use(on_host.over(staged.view));
    } else {
      catted<Device::space> layout;
      build_catted(dev, "source", on_host, into(layout, lifetime::scratch));
      use(layout.over(staged.view));
    }
  } else {
    use(passing_list(dev, source));
  }
}

/// Has `build(lengths, target)` rebuild the layout of `out`, and copies `source` there. What is refused changes
/// nothing.
template <class Device, class Source, class Layout, class T, int Rank, class Map, class Build>
void copy_to_owned(const Device& dev, const Source& source, owned_batch<Layout, T, Rank>& out, const Map& map,
                   const source_value<Source>& fill, const Build& build) {
  with_batch(dev, source, [&](const auto& from) {
    const bool is_read = may_overlap(batch_input<true>(dev, from), raw(out.values()));
    const std::shared_ptr<allocation> still_read = is_read ? access::memory_of(out) : nullptr;
    std::shared_ptr<allocation> memory;
    decltype(out.values().shape()) shape{};
    build(lengths_after(from.layout(), map),
          into(access::layout(out), lifetime::result, [&](const layout_sizes& sizes) {
            if constexpr (traits<Layout>.cells) {
              shape = with(rows_shape(from, sizes.width), 0, sizes.count);
            } else {
              shape = rows_shape(from, sizes.rows);
            }
            memory = memory_for(dev, out, bytes_for<T>(shape), is_read);
            if (!sizes.exact_total && !sizes.has_padding()) clear(dev, memory->data(), bytes_for<T>(shape));
          }));
    settle_in(out, std::move(memory), shape, fill);
    copy_batch<true>(dev, from, out, map);
  });
}

/// The longest of some mapped lengths, or a bound on it if only a GPU has them.
template <class Device, class Layout, class Map>
index_t longest_of(const Device& dev, const mapped_lengths<Layout, Map>& lengths) {
  const layout_state& state = state_of(lengths.layout);
  if (map_traits<Map>::keeps_length || !state.known_on_host()) return state.sizes.max_length;
  return size_up(host_of(dev), layout_kind::catted, lengths_in_layout(state.sizes, state.on_host, lengths.map, true))
      .max_length;
}

/// A catted, packed or padded layout with the same rows in the other memory space. A GPU may be waited for.
template <class Device, memory From>
auto carried(const Device& dev, const catted<From>& layout) {
  if constexpr (From == memory::host) {
    return catted_from_offsets(dev, layout.offsets());
  } else {
    return catted_from_offsets(host_of(dev), to_host(dev, readable(dev, layout.offsets())));
  }
}

template <class Device, memory From>
auto carried(const Device& dev, const packed<From>& layout) {
  if constexpr (From == memory::host) {
    return packed_from_lengths(dev, layout);
  } else {
    const auto batch_sizes = to_host(dev, layout.batch_sizes());
    return packed_from_batch_sizes(host_of(dev), with_capacity(batch_sizes, layout.total()),
                                   to_host(dev, layout.sorted_indices()));
  }
}

template <class Device, memory From>
auto carried(const Device& dev, const padded<From>& layout) {
  const truncation cut = state_of(layout).sizes.cut;
  if constexpr (From == memory::host) {
    return padded_from_lengths(dev, layout, layout.width(), layout.alignment(), cut);
  } else {
    return padded_from_lengths(host_of(dev), to_host(dev, lengths_of(dev, layout)), layout.width(), layout.alignment(),
                               cut);
  }
}

template <memory To, class Device, class Layout, class T, int Rank>
auto batch_in(const Device& dev, const batch<Layout, T, Rank>& source) {
  using U = std::remove_const_t<T>;
  if constexpr (traits<Layout>.abutting || traits<Layout>.ranked || traits<Layout>.cells) {
    auto layout = [&] {
      if constexpr (Layout::space == To) {
        return source.layout();
      } else {
        return carried(dev, source.layout());
      }
    }();
    auto shape = source.values().shape();
    if (!traits<Layout>.cells) shape[0] = layout.rows();
    const index_t bytes = bytes_for<U>(shape);
    owned_batch<decltype(layout), U, Rank> out;
    access::layout(out) = std::move(layout);
    settle_in(out,
              std::make_shared<allocation>(To == memory::host ? allocate_host(bytes)
                                                              : allocate(dev, bytes, lifetime::result)),
              shape, source.fill());
    const auto rows = slice(source.values(), 0, 0, shape[0]);
    carry(dev, const_view_of<const decltype(rows)>(rows), out.values());
    return out;
  } else {
    const auto& there = planner_in<Layout::space>(dev);
    owned_batch<catted<Layout::space>, U, Rank> flat;
    copy_to_owned(there, source, flat, identity{}, source.fill(),
                  [&](const auto& lengths, const auto& target) { build_catted(there, "batch", lengths, target); });
    if constexpr (Layout::space == To) {
      return flat;
    } else {
      return batch_in<To>(dev, flat);
    }
  }
}

}  // namespace jagged::detail
