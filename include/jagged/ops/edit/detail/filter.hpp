// The work behind the calls in ops/edit/filter.hpp.
#pragma once

#include <jagged/ops/detail/builds/token_edits.hpp>
#include <jagged/ops/detail/jobs/marks.hpp>
#include <jagged/ops/edit/detail/select.hpp>
#include <jagged/ops/indices/conversions.hpp>

namespace jagged::detail {

/// A reader for `marks`: the tokens whose entry of a mask is not 0.
template <class T>
struct mask_reader {
  flat_tokens<T> mask;

  template <int Bits>
  JAGGED_HOST_DEVICE std::uint64_t word(index_t begin) const {
    const index_t size = clamp(mask.size() - begin, 0, Bits);
    const index_t stride = mask.values.stride;
    const T* const at = size > 0 ? mask.values.data + (mask.shift() + begin) * stride : nullptr;
    if constexpr (sizeof(T) == 1 && std::is_integral_v<T> && Bits == 64) {
      if (stride == 1 && size >= 8) {
        const auto* const bytes = reinterpret_cast<const unsigned char*>(at);
        return size == Bits ? nonzero_bytes(bytes) : nonzero_bytes(bytes, size);
      }
    }
    if (stride == 1) return word_where<Bits>(size, [=](index_t k) { return at[k] != T{}; });
    return word_where<Bits>(size, [=](index_t k) { return at[k * stride] != T{}; });
  }
};

template <class Rows, class Index>
struct list_row {
  Rows row;
  write_at<Index> write;

  JAGGED_HOST_DEVICE void operator()(index_t place, index_t i) const { write(place, row(i)); }
};

template <class Device, class Planner, class View, class Output>
void filter_tokens(const Device& dev, const Planner& planner, const layout_sizes& sizes, const layout_arrays& at,
                   const View& mask, const length_bounds& given, const Output& output, catted<Device::space>& layout) {
  using T = typename View::value_type;
  with_flat_tokens(planner, "mask", sizes, at, mask, [&](const flat_tokens<T>& tokens) {
    const marks<Planner> kept(planner, sizes.total, mask_reader<T>{tokens}, size_of<T>);
    auto source = lengths_by("mask", sizes.count, kept.in_each(at.offsets),
                             bounds_on(planner, given, sizes.total, sizes.max_length));
    source.reads = first_held(layout, at.offsets, mask.data());
    build_with_indices(dev, planner, source, sizes.rows, mask, output, layout, [&](const index_t*, const auto& out) {
      tokens.first_row == nullptr
          ? kept.list(list_row<read_at<index_t>, value_of<decltype(out)>>{reader(tokens.rows), writer(out)})
          : kept.list(list_row<rows_from<Planner::space>, value_of<decltype(out)>>{{tokens.first_row}, writer(out)});
    });
  });
}

template <class Device, class Layout, class Mask, class Output>
void filter_layout(const Device& dev, const Layout& source, const Mask& mask, const Output& output,
                   catted<Device::space>& layout) {
  const layout_state& state = indexed_input(dev, source);
  const auto given = unwrap_tokens<Layout>(dev, mask);
  const auto filter = [&](const auto& planner, const layout_arrays& at, const auto& values) {
    filter_tokens(dev, planner, state.sizes, at, values, given.bounds, output, layout);
  };
  as_one_function<Device>([&] { plan_edit(dev, state, filter, given); });
}

/// Takes a `[count, width]` mask for a catted batch of equal lengths.
template <class Device, class Mask, class Output>
void filter_cells(const Device& dev, const Mask& mask, const Output& output, catted<Device::space>& layout) {
  const auto given = unwrap_tokens<padded<Device::space>>(dev, mask);
  const auto filter = [&](const auto& planner, const layout_arrays& /*at*/, const auto& cells) {
    const auto rows = equal_lengths(planner, cells.extent(0), cells.extent(1));
    const auto dense = contiguous(planner, cells);
    filter_tokens(dev, planner, state_of(rows).sizes, state_of(rows).arrays,
                  array_view<bare<decltype(planner)>::space>(dense.view.data(), cells.size()), given.bounds, output,
                  layout);
  };
  plan_edit(dev, no_layout(), filter, given);
}

/// Calls `use(kept, ids)` with the items of `parents` whose entry of `mask` is not 0: how many each parent keeps, and
/// their numbers, in the memory of `dev`. A GPU's end in `none`.
template <class Device, class Mask, class Use>
void with_kept_items(const Device& dev, const catted<Device::space>& parents, const Mask& mask, const Use& use) {
  const index_t count = parents.total();
  const auto given = stage<Device::space>(dev, unwrap(dev, mask).array.view);
  using T = value_of<decltype(given.view)>;
  static_assert(decltype(given.view)::rank == 1, "jagged: expected one element for each sequence");
  require_size("mask", given.view.size(), count);
  const layout_state& state = usable(dev, state_of(parents));
  with_flat_tokens(dev, "mask", state.sizes, state.arrays, given.view, [&](const flat_tokens<T>& tokens) {
    const marks<Device> marked(dev, count, mask_reader<T>{tokens}, size_of<T>);
    catted<Device::space> kept;
    build_catted(dev, dev,
                 lengths_by("mask", parents.count(), marked.in_each(state.arrays.offsets),
                            bounds_on(dev, {}, count, parents.max_length())),
                 into(kept, lifetime::scratch));
    const scratch<> ids(dev, kept.total());
    if (!state_of(kept).sizes.exact_total)
      for_each_index(dev, kept.total(), assign{constant{none}, writer(ids.data())});
    marked.list(list_row<counting_from, index_t>{{0}, writer(ids.data())});
    use(kept, ids.data());
  });
}

}  // namespace jagged::detail
