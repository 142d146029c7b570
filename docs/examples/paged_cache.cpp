// A paged key-value cache as a layout of your own: each sequence's tokens lie in pages that a table names.
#include <iostream>
#include <jagged/jagged.hpp>

using jagged::index_t;

/// A sequence of n tokens is cut into windows of one page, and each window is a span of the cache.
class paged {
 public:
  /// `pages` lists the pages of sequence 0, then those of sequence 1, and so on.
  paged(const jagged::cpu& dev, const std::vector<index_t>& lengths, std::vector<index_t> pages, index_t page_size)
      : sequences(jagged::catted_from_lengths(dev, lengths)),
        in_order(jagged::window_sequences(dev, sequences, page_size, page_size).layout) {
    for (index_t& page : pages) page *= page_size;
    in_cache = jagged::spans_from_starts(dev, pages, in_order);
  }

  jagged::catted<> sequences;
  jagged::spans<> in_order;  // a span for each page, over catted rows
  jagged::spans<> in_cache;  // the same spans, over the cache
};

int main() try {
  const jagged::cpu dev;
  const paged layout(dev, {5, 0, 2}, {3, 0, 2}, 4);
  const std::vector<float> keys{1, 2, 3, 4, 5, 6, 7};
  std::vector<float> cache(16), back(7);

  jagged::copy(dev, layout.in_order.over(keys), layout.in_cache.over(cache));
  jagged::copy(dev, layout.in_cache.over(cache), layout.in_order.over(back));
  const auto slots = jagged::gather_indices(dev, layout.in_cache, layout.in_order);
  const auto means = jagged::gather_reduce(dev, cache, layout.sequences.over(slots), jagged::mean{}, 0);

  std::cout << "slots " << slots << "\nmeans " << means << '\n';
  const bool right = cache == std::vector<float>{5, 0, 0, 0, 0, 0, 0, 0, 6, 7, 0, 0, 1, 2, 3, 4} && back == keys &&
                     std::vector<float>(means.begin(), means.end()) == std::vector<float>{3, 0, 6.5};
  return right ? 0 : 1;
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
