// Makes nested layouts, and turns their levels into one.
#pragma once

#include <tuple>

#include <jagged/ops/nested/detail/levels.hpp>

namespace jagged {

/// The nested layout of these levels, from the outside in, which it shares. Each has a sequence for each item of the
/// one before it; if that has a capacity, the surplus is empty. All are catted but the last, which may also be spans
/// or paged, and alone may start above row 0. Returns a `nested`.
template <class Device, class... Level>
[[nodiscard]] auto nest(const Device& dev, const Level&... levels) {
  using namespace detail;
  constexpr int depth = sizeof...(Level);
  nested<depth, std::tuple_element_t<depth - 1, std::tuple<Level...>>> out;
  static_assert(
      (std::is_same_v<Level, catted<Device::space>> + ...) - traits<bare<decltype(out.leaves())>>.abutting == depth - 1,
      "jagged: all levels but the last are catted, and in the memory of the device");
  std::apply([&](auto&... upper) { std::tie(upper..., access::leaves(out)) = std::tie(levels...); },
             access::upper(out));
  require_levels_meet(dev, level_list(dev, out));
  return out;
}

/// Rebuilds `out`, which is catted if `layout` has two levels, and else nested.
template <class Device, int Depth>
void merge_levels(const Device& dev, const nested<Depth, catted<Device::space>>& layout,
                  detail::merged_levels<Depth, Device::space>& out, int level = 0) {
  using namespace detail;
  require_index("level", level, Depth - 1);
  const level_list levels(dev, layout);
  whole_or_empty guard(out);
  for (int k = 0; k + 1 < Depth; ++k)
    build_merged(dev, levels, k + (k > level), k + (k >= level), into(level_to_build(out, k)));
  guard.done();
}

/// Makes one level of `level` and the next, over the same rows: `[[[a b] [c]] [[d]]]` becomes `[[a b c] [d]]`.
template <class Device, int Depth>
[[nodiscard]] detail::merged_levels<Depth, Device::space> merge_levels(
    const Device& dev, const nested<Depth, catted<Device::space>>& layout, int level = 0) {
  detail::merged_levels<Depth, Device::space> out;
  merge_levels(dev, layout, out, level);
  return out;
}

/// Writes, for each token, the sequence of `level` that it is in. `out` needs `layout.total()` entries.
template <class Device, int Depth, class Leaves, class Out, detail::when<detail::is_array<Out>> = 0>
void row_ids(const Device& dev, const nested<Depth, Leaves>& layout, Out&& out, int level = 0) {
  using namespace detail;
  require_index("level", level, Depth);
  catted<Device::space> merged;
  build_merged(dev, level_list(dev, layout), level, Depth - 1, into(merged, lifetime::scratch));
  jagged::row_ids(dev, merged, out);
}

/// For each token, the sequence of `level` that it is in: `[[[a b] [c]] [[d]]]` gives `[0 0 0 1]`, or `[0 0 1 2]` at 1.
/// Returns a buffer of `Index`.
template <class Index = index_t, class Device, int Depth, class Leaves, class Level = int,
          detail::when<detail::is_integer<Level>> = 0>
[[nodiscard]] auto row_ids(const Device& dev, const nested<Depth, Leaves>& layout, Level level = 0) {
  detail::require_index("level", static_cast<index_t>(level), Depth);
  auto out = make_buffer<Index>(dev, layout.total());
  row_ids(dev, layout, out, static_cast<int>(level));
  return out;
}

}  // namespace jagged
