// The forms that answer a nested argument in the wrong place with one message. See ops/detail/checks/misuse.hpp.
#pragma once

#include <jagged/ops/layouts/owned.hpp>

namespace jagged {
namespace detail {

/// Whether a nested batch comes with what only a copy of a flat one takes.
template <class Given, class... Rest>
inline constexpr bool has_flat_options = false;
template <class Layout, class T, int Rank, class... Rest>
inline constexpr bool has_flat_options<nested_batch<Layout, T, Rank>, Rest...> =
    ((is_map<bare<Rest>> || std::is_same_v<bare<Rest>, pad_options<std::remove_const_t<T>>>) || ...);

}  // namespace detail

// clang-format off
JAGGED_DETAIL_TAKES_FLAT(gather_indices, layout) JAGGED_DETAIL_TAKES_FLAT(reversed_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(rolled_indices, layout) JAGGED_DETAIL_TAKES_FLAT(init_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(tail_indices, layout) JAGGED_DETAIL_TAKES_FLAT(head_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(last_indices, layout) JAGGED_DETAIL_TAKES_FLAT(positions, layout)
JAGGED_DETAIL_TAKES_FLAT(take_indices, layout) JAGGED_DETAIL_TAKES_FLAT(pair_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(product_indices, layout) JAGGED_DETAIL_TAKES_FLAT(lengths_of, layout)
JAGGED_DETAIL_TAKES_FLAT(offsets_of, layout) JAGGED_DETAIL_TAKES_FLAT(filter_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(repeat_indices, layout) JAGGED_DETAIL_TAKES_FLAT(window_sequences, layout)
JAGGED_DETAIL_TAKES_FLAT(join_layouts, layout) JAGGED_DETAIL_TAKES_FLAT(concat_layouts, layout)
JAGGED_DETAIL_TAKES_FLAT(for_each_token, layout) JAGGED_DETAIL_TAKES_FLAT(for_each_sequence, layout)
JAGGED_DETAIL_TAKES_FLAT(catted_from_lengths, layout) JAGGED_DETAIL_TAKES_FLAT(packed_from_lengths, layout)
JAGGED_DETAIL_TAKES_FLAT(padded_from_lengths, layout) JAGGED_DETAIL_TAKES_FLAT(spans_from_starts, layout)
JAGGED_DETAIL_TAKES_FLAT(lengths_to_mask, layout) JAGGED_DETAIL_TAKES_FLAT(paged_from_table, layout)
JAGGED_DETAIL_TAKES_FLAT(paged_from_offsets, layout) JAGGED_DETAIL_TAKES_FLAT(broadcast, batch)
JAGGED_DETAIL_TAKES_FLAT(gather_reduce, batch) JAGGED_DETAIL_TAKES_FLAT(weighted_gather_reduce, batch)
JAGGED_DETAIL_TAKES_FLAT(split_batch, batch) JAGGED_DETAIL_TAKES_FLAT(concat_sequences, batch)
JAGGED_DETAIL_TAKES_FLAT(to_packed, batch)
    JAGGED_DETAIL_TAKES_FLAT(pack_catted_indices, layout) JAGGED_DETAIL_TAKES_FLAT(pack_padded_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(cat_packed_indices, layout) JAGGED_DETAIL_TAKES_FLAT(cat_padded_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(pad_catted_indices, layout) JAGGED_DETAIL_TAKES_FLAT(pad_packed_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(tree_reduce_catted_indices, layout) JAGGED_DETAIL_TAKES_FLAT(tree_reduce_packed_indices, layout)
JAGGED_DETAIL_TAKES_FLAT(tree_reduce_padded_indices, layout)
// clang-format on

// The planners take no device.
#define JAGGED_DETAIL_PLANS_FLAT(name)                                                                   \
  template <class Index = void, class Given, class... Rest, detail::when<detail::any_nested<Given>> = 0> \
  auto name(const Given&, const Rest&...) {                                                              \
    return detail::refuse<detail::need::layout, Given>();                                                \
  }
                                                                    JAGGED_DETAIL_PLANS_FLAT(pack_bins)
                                                                        JAGGED_DETAIL_PLANS_FLAT(batch_by_length)
                                                                            JAGGED_DETAIL_PLANS_FLAT(shard_by_tokens)

    // These have nested forms too.
    JAGGED_DETAIL_REFUSES(row_ids, any_layout, detail::is_nested_batch<Given>)
        JAGGED_DETAIL_REFUSES(merge_levels, any_layout, detail::is_nested_batch<Given>)
            JAGGED_DETAIL_REFUSES(slice_sequences, any_layout, detail::is_nested_batch<Given>)
                JAGGED_DETAIL_REFUSES(filter_sequences, any_layout, detail::is_nested_batch<Given>)
                    JAGGED_DETAIL_REFUSES(select_sequences, any_layout,
                                          detail::is_nested_batch<Given> ||
                                              (detail::is_nested_layout<Given> && sizeof...(Rest) == 2 &&
                                               (detail::is_integer<detail::bare<Rest>> && ...)))
                        JAGGED_DETAIL_REFUSES(group_equal_sequences, any_batch,
                                              !detail::is_batch<Given> && !detail::is_nested_batch<Given>)
                            JAGGED_DETAIL_REFUSES(join_batches, batch,
                                                  detail::any_nested<Given> &&
                                                      (detail::is_batch<detail::bare<Rest>> || ...))
                                JAGGED_DETAIL_REFUSES(to_catted, any_batch,
                                                      detail::is_nested_layout<Given> ||
                                                          detail::has_flat_options<Given, Rest...>)
                                    JAGGED_DETAIL_REFUSES(to_padded, any_batch,
                                                          detail::is_nested_layout<Given> ||
                                                              detail::has_flat_options<Given, Rest...>)

}  // namespace jagged
