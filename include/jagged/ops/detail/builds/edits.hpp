// Builds the layout of an edit's result.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>

namespace jagged::detail {

/// What is known of a result: the caller's declaration, or else on a device the most that the edit can give.
template <class Planner>
length_bounds bounds_on(const Planner& /*planner*/, length_bounds given, index_t most_tokens, index_t longest) {
  if (!given.declared && Planner::space == memory::host) return given;
  if (!given.declared) given = {true, false, min(most_tokens, size_limit), longest};
  given.max_length = min(min(given.max_length, longest), given.total);
  return given;
}

/// Builds `out` from lengths that are not negative and add up to at most `most_tokens`. `shape(sizes)` sets what is
/// particular to the layout, and `writer_for(arrays)` gives a functor that writes entry b of its other arrays.
/// The host does all that in one pass, unless something has to be checked first.
template <class Device, class Planner, class Length, class Layout, class Shape, class WriterFor>
void build_edited(const Device& dev, const Planner& planner, given_lengths<Length> source, index_t most_tokens,
                  Layout& out, const Shape& shape, const WriterFor& writer_for, lifetime life = lifetime::result) {
  const bool one_pass = Planner::space == memory::host && !source.bounds.declared && most_tokens <= size_limit;
  source.checked = source.checked || one_pass;
  layout_sizes sizes = size_up(planner, Layout::kind, source);
  shape(sizes);
  if constexpr (Planner::space == memory::host) {
    if (one_pass) {
      layout_writer<Device, Planner> target(dev, access::handle(out), life, sizes, source.reads);
      const auto write = writer_for(target.arrays);
      const Length length = source.length;
      index_t* const offsets = target.arrays.offsets;
      index_t total = offsets[0] = 0;
      index_t longest = 0;
      for (index_t b = 0, count = source.count; b < count; ++b) {
        const index_t n = length(b);
        write(b);
        offsets[b + 1] = total += n;
        longest = max(longest, n);
      }
      sizes.total = sizes.rows = total;
      sizes.max_length = longest;
      shape(sizes);
      return target.commit();
    }
  }
  build(dev, planner, source, sizes, into(out, life), [&](const layout_arrays& a) {
    if constexpr (!traits<Layout>.abutting) for_each_index(planner, sizes.count, writer_for(a));
  });
}

template <class Device, class Planner, class Length>
void build_edited(const Device& dev, const Planner& planner, const given_lengths<Length>& source, index_t most_tokens,
                  catted<Device::space>& out, lifetime life = lifetime::result) {
  build_edited(
      dev, planner, source, most_tokens, out, [](layout_sizes&) {}, [](const layout_arrays&) { return [](index_t) {}; },
      life);
}

/// The first of `pointers` that is in the memory of the layout `out`, which a rebuild must then leave as it is.
template <class Layout, class... Pointer>
const void* first_held(const Layout& out, const Pointer*... pointers) {
  for (const void* pointer : {static_cast<const void*>(pointers)...}) {
    if (access::handle(out).holds(pointer)) return pointer;
  }
  return nullptr;
}

}  // namespace jagged::detail
