// Runs the user's own functor on each token or sequence: in any order, on all threads or in a kernel.
// For a GPU, the functor is copied, and its call must be JAGGED_HOST_DEVICE or __device__.
#pragma once

#include <jagged/ops/compute/detail/for_each.hpp>

namespace jagged {

/// Calls `f(b, t, row)` for token t of each sequence b. Threads get equal numbers of tokens, whatever the lengths.
template <class Device, class Layout, class F, detail::if_flat<Layout> = 0>
void for_each_token(const Device& dev, const Layout& layout, const F& f) {
  using namespace detail;
  const layout_state& state = layout_input(dev, layout);
  require_pages<Layout>(dev, "layout", state);
  for_each_segment(dev, state.sizes.count, state.arrays.offsets, state.sizes.total,
                   visit_tokens<rows_in<Layout>, held_functor<Device, F>>{rows_in<Layout>(state), f},
                   tuning::visited_token_bytes);
}

/// Calls `f(b, rows)` for each sequence b, empty or not, where `rows` is a `row_range`. The CPU's threads get about
/// equal numbers of tokens; a GPU gives each sequence one thread.
template <class Device, class Layout, class F, detail::if_flat<Layout> = 0>
void for_each_sequence(const Device& dev, const Layout& layout, const F& f) {
  using namespace detail;
  const layout_state& state = layout_input(dev, layout);
  require_pages<Layout>(dev, "layout", state);
  for_each_whole(dev, state.sizes.count, state.arrays.offsets,
                 visit_sequence<rows_in<Layout>, held_functor<Device, F>>{rows_in<Layout>(state), f},
                 tuning::visited_token_bytes);
}

}  // namespace jagged
