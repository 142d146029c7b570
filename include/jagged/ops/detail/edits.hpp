// Where an edit works out its result: on the host if everything that it reads is there, and else on the device.
#pragma once

#include <jagged/ops/detail/build.hpp>

namespace jagged::detail {

/// An array argument without its wrapper. Its claims describe the result of the edit.
template <class View>
struct unwrapped {
  staged<View> array;
  claims claimed;
};

template <class Device, class Array>
auto unwrap(const Device& /*dev*/, const Array& array) {
  return unwrapped<const_view_of<const Array>>{{as_view(array), {}}, {}};
}

template <class Device, class View>
unwrapped<View> unwrap(const Device& /*dev*/, const declared<View>& argument) {
  return {{argument.values, {}}, argument.claimed};
}

template <class Device, class View>
auto unwrap(const Device& dev, const reading_back<View>& argument) {
  return unwrapped<tensor_view<typename View::element_type, View::rank>>{stage<memory::host>(dev, argument.values), {}};
}

/// Calls `use(site, the layout's arrays there, the arguments' views there...)`.
template <class Device, class Use, class... View>
void at_edit_site(const Device& dev, const layout_state& layout, const Use& use, const unwrapped<View>&... arguments) {
  if constexpr (Device::space == memory::host) {
    use(dev, layout.arrays, input<Device>(arguments.array.view)...);
  } else {
    if constexpr (((View::space == memory::host) && ...)) {
      if (layout.on_host.offsets != nullptr) return use(host_of(dev), layout.on_host, arguments.array.view...);
    }
    use(dev, layout.arrays, stage<memory::device>(dev, arguments.array.view).view...);
  }
}

/// What is claimed of a result: the caller's declaration, or else on a device the most that the edit can give.
template <class Site>
claims claims_at(const Site& /*site*/, claims given, index_t most_tokens, index_t longest) {
  if (!given.declared && Site::space == memory::host) return given;
  if (!given.declared) given = {true, false, min(most_tokens, size_limit), longest};
  given.max_length = min(min(given.max_length, longest), given.total);
  return given;
}

/// Builds `out` from lengths that are not negative and add up to at most `most_tokens`. `shape(sizes)` sets what is
/// particular to the layout, and `writer_for(arrays)` gives a functor that writes entry b of its other arrays.
/// The host does all that in one pass, unless something has to be checked first.
template <class Device, class Site, class Length, class Layout, class Shape, class WriterFor>
void build_edited(const Device& dev, const Site& site, length_source<Length> source, index_t most_tokens, Layout& out,
                  const Shape& shape, const WriterFor& writer_for) {
  const bool one_pass = Site::space == memory::host && !source.claimed.declared && most_tokens <= size_limit;
  source.proven = source.proven || one_pass;
  layout_sizes sizes = size_up(site, Layout::kind, source);
  shape(sizes);
  if constexpr (Site::space == memory::host) {
    if (one_pass) {
      layout_writer<Device, Site> target(dev, access::handle(out), lifetime::result, sizes, source.reads);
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
  build(dev, site, source, sizes, into(out), [&](const layout_arrays& a) {
    if constexpr (Layout::kind != layout_kind::catted) for_each_index(site, sizes.count, writer_for(a));
  });
}

template <class Device, class Site, class Length>
void build_edited(const Device& dev, const Site& site, const length_source<Length>& source, index_t most_tokens,
                  catted<Device::space>& out) {
  build_edited(
      dev, site, source, most_tokens, out, [](layout_sizes&) {}, [](const layout_arrays&) { return [](index_t) {}; });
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
