// Refuses a call that would touch a page that its block table gives as `none`.
#pragma once

#include <jagged/backend/cpu/backend.hpp>
#include <jagged/layout/state.hpp>

namespace jagged::detail {

/// A functor for `check`: sequence b of a paged layout has all its pages.
class pages_present {
 public:
  pages_present(const layout_sizes& sizes, const layout_arrays& arrays)
      : offsets_(arrays.offsets), firsts_(arrays.firsts), pages_(arrays.index), page_size_(sizes.width) {}

  /// The same for its tokens [begin, end).
  JAGGED_HOST_DEVICE fault among(index_t b, index_t begin, index_t end) const {
    if (begin >= end) return {};
    const index_t first = firsts_[b];
    for (index_t k = whole_pages(first + begin, page_size_); k * page_size_ < first + end; ++k) {
      if (pages_[k] == none)
        return {fault_kind::page_freed, b, k - whole_pages(first, page_size_), max(k * page_size_ - first, begin)};
    }
    return {};
  }
  JAGGED_HOST_DEVICE index_t length(index_t b) const { return offsets_[b + 1] - offsets_[b]; }
  JAGGED_HOST_DEVICE fault operator()(index_t b) const { return among(b, 0, length(b)); }

 private:
  const index_t* offsets_;
  const index_t* firsts_;
  const index_t* pages_;
  index_t page_size_;
};

/// For a call that touches every token. Other layouts, as `Layouts` tell them, compile nothing.
template <class... Layouts, class Device>
void require_pages([[maybe_unused]] const Device& dev, [[maybe_unused]] const char* argument,
                   [[maybe_unused]] const layout_state& state) {
  if constexpr (sizeof...(Layouts) == 0 || (traits<Layouts>.in_pages() || ...)) {
    if (!state.sizes.has_freed) return;
    if (state.known_on_host()) {
      check(host_of(dev), argument, state.sizes.count, pages_present(state.sizes, state.on_host));
    } else {
      check(dev, argument, state.sizes.count, pages_present(state.sizes, state.arrays));
    }
  }
}

}  // namespace jagged::detail
