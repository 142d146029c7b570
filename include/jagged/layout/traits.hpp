// The kinds of layout, and the one table of how they differ.
#pragma once

#include <jagged/core/config.hpp>

namespace jagged::detail {

enum class layout_kind { catted, packed, padded, spans, list, grouped, packed_spans, binned, paged };

/// Operations ask these, and name a kind only to build one.
struct layout_traits {
  bool abutting;     // each sequence's rows follow the last one's
  bool cells;        // values are `[count, width, ...]`, not `[rows, ...]`
  bool has_padding;  // some slots hold no token, and get the fill
  bool by_step;      // the rows of one time step are adjacent, so those of a sequence are not evenly spaced
  bool ranked;       // it lists its sequences by falling length
  bool own_views;    // each sequence is a view of its own, so there are no row numbers
  bool picks_rows;   // it lists the row of each token
  bool may_repeat;   // a row may be in several sequences
  bool in_pages;     // values are `[pages, page_size, ...]`, which the address formula reaches only extent by extent

  constexpr int token_axis() const { return cells || in_pages ? 1 : 0; }
};

// clang-format off
inline constexpr layout_traits traits_table[] = {
  // abutting cells  padding by_step ranked own_views picks  may_repeat in_pages
    {true,    false, false,  false,  false, false,    false, false,     false},  // catted
    {false,   false, false,  true,   true,  false,    false, false,     false},  // packed
    {false,   true,  true,   false,  false, false,    false, false,     false},  // padded
    {false,   false, false,  false,  false, false,    false, true,      false},  // spans
    {false,   false, false,  false,  false, true,     false, true,      false},  // list
    {false,   false, false,  false,  false, false,    true,  false,     false},  // grouped
    {false,   false, false,  true,   false, false,    false, true,      false},  // packed_spans
    {false,   false, true,   false,  false, false,    false, false,     false},  // binned
    {false,   false, false,  false,  false, false,    false, true,      true},   // paged
};
// clang-format on

constexpr const layout_traits& traits_of(layout_kind kind) { return traits_table[static_cast<int>(kind)]; }

/// The traits of a layout type.
template <class Layout>
inline constexpr layout_traits traits = traits_of(Layout::kind);

template <class Batch>
inline constexpr layout_traits batch_traits = traits<typename Batch::layout_type>;

}  // namespace jagged::detail
