// The kinds of layout, and the one table of how they differ.
#pragma once

#include <jagged/layout/rows.hpp>

namespace jagged::detail {

enum class layout_kind { catted, packed, padded, spans, list, grouped, packed_spans, binned, paged };

/// Operations ask these, and name a kind only to build one.
struct layout_traits {
  row_kind rows;     // how a token is found
  bool abutting;     // each sequence's rows follow the last one's
  bool cells;        // values are `[count, width, ...]`, not `[rows, ...]`
  bool has_padding;  // some slots hold no token, and get the fill
  bool ranked;       // it lists its sequences by falling length
  bool own_views;    // each sequence is a view of its own, so there are no row numbers
  bool may_repeat;   // a row may be in several sequences

  constexpr bool strided() const { return rows == row_kind::strided; }
  constexpr bool in_pages() const { return rows == row_kind::pages; }
  /// Whether it is a selection that finds its tokens by its parent's index.
  constexpr bool read_only() const { return rows == row_kind::steps && !ranked; }
  constexpr int token_axis() const { return cells || in_pages() ? 1 : 0; }
};

// clang-format off
inline constexpr layout_traits traits_table[] = {
  // rows               abutting cells  padding ranked own_views may_repeat
    {row_kind::strided, true,    false, false,  false, false,    false},  // catted
    {row_kind::steps,   false,   false, false,  true,  false,    false},  // packed
    {row_kind::strided, false,   true,  true,   false, false,    false},  // padded
    {row_kind::strided, false,   false, false,  false, false,    true},   // spans
    {row_kind::strided, false,   false, false,  false, true,     true},   // list
    {row_kind::picks,   false,   false, false,  false, false,    false},  // grouped
    {row_kind::steps,   false,   false, false,  false, false,    true},   // packed_spans
    {row_kind::strided, false,   false, true,   false, false,    false},  // binned
    {row_kind::pages,   false,   false, false,  false, false,    true},   // paged
};
// clang-format on

constexpr const layout_traits& traits_of(layout_kind kind) { return traits_table[static_cast<int>(kind)]; }

/// The traits of a layout type.
template <class Layout>
inline constexpr layout_traits traits = traits_of(Layout::kind);

template <class Batch>
inline constexpr layout_traits batch_traits = traits<typename Batch::layout_type>;

template <class... Batch>
inline constexpr reach_set batch_reach = ((reach_of(batch_traits<Batch>.rows) | (Batch::rank > 1 ? reach_columns : 0)) |
                                          ...);

}  // namespace jagged::detail
