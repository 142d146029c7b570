// The keys and values of every layer, in pages that sequences take, share and give back.
#pragma once

#include <algorithm>
#include <utility>

#include "../models/arrays.hpp"

namespace models {

using indices = std::vector<index_t>;

template <class Range>
index_t size_of(const Range& range) {
  return static_cast<index_t>(range.size());
}

class paged_cache {
 public:
  paged_cache(index_t layers, index_t pages, index_t page_size, index_t heads, index_t size)
      : rows_(jagged::make_buffer<float>(dev_, 2 * layers, pages, page_size, heads, size)),
        owners_(static_cast<std::size_t>(pages)) {}

  /// Both are `[pages, page_size, heads, size]`.
  auto keys(index_t layer) { return jagged::select(rows_.view(), 0, 2 * layer); }
  auto values(index_t layer) { return jagged::select(rows_.view(), 0, 2 * layer + 1); }

  index_t page_count() const { return size_of(owners_); }
  index_t page_size() const { return rows_.view().extent(2); }
  index_t pages_for(index_t tokens) const { return (tokens + page_size() - 1) / page_size(); }
  index_t pages_copied() const { return copied_; }

  /// The pages that hold the first `tokens` of another sequence.
  indices share(const indices& pages, index_t tokens) {
    indices shared(pages.begin(), pages.begin() + pages_for(tokens));
    for (const index_t page : shared) ++owners(page);
    return shared;
  }

  /// Gives a sequence pages of its own for the tokens [begin, end).
  void make_writable(indices& pages, index_t begin, index_t end) {
    // PITFALL: jagged refuses a call that writes a row twice, but cannot know who else reads the row. So a shared page
    // that is partly filled must be copied before the sequence writes to it.
    const bool ends_within_page = begin % page_size() != 0;
    if (ends_within_page && owners(pages.back()) > 1) {
      const index_t shared = std::exchange(pages.back(), take());
      jagged::copy(dev_, jagged::select(rows_.view(), 1, shared), jagged::select(rows_.view(), 1, pages.back()));
      --owners(shared);
      ++copied_;
    }
    while (size_of(pages) < pages_for(end)) pages.push_back(take());
  }

  void release(const indices& pages) {
    for (const index_t page : pages) --owners(page);
  }

 private:
  int& owners(index_t page) { return owners_[static_cast<std::size_t>(page)]; }

  index_t take() {
    const auto unused = std::find(owners_.begin(), owners_.end(), 0);
    if (unused == owners_.end()) throw std::runtime_error("the cache has no free page");
    *unused = 1;
    return unused - owners_.begin();
  }

  jagged::cpu dev_;
  jagged::buffer<float, 5> rows_;
  std::vector<int> owners_;
  index_t copied_ = 0;
};

}  // namespace models
