// Reorders a batch with two columns of values, and packs it into bins.
#include <iostream>
#include <jagged/jagged.hpp>

template <class Range>
bool holds(const Range& values, const std::vector<long>& want) {
  return std::equal(values.begin(), values.end(), want.begin(), want.end());
}

int main() try {
  const jagged::cpu dev;
  const std::vector<int> ids{10, 11, 12, 20, 30, 31};
  const std::vector<short> weights{1, 2, 3, 4, 5, 6};
  std::vector<int> new_ids(5), rows(8);
  std::vector<short> new_weights(5);

  const auto cat = jagged::catted_from_lengths(dev, std::vector<int>{3, 1, 2});
  const auto picked = jagged::select_sequences(dev, cat, std::vector<int>{2, 0});
  const auto result = jagged::catted_from_lengths(dev, picked);
  jagged::copy(dev, picked.over(ids), result.over(new_ids));  // 30 31 10 11 12
  jagged::copy(dev, picked.over(weights), result.over(new_weights));

  const auto bins = jagged::binned_from_plan(dev, jagged::pack_bins(cat, 4));
  jagged::copy(dev, cat.over(ids), bins.over(rows));        // 10 11 12 20 | 30 31 0 0
  const auto segments = jagged::row_ids(dev, bins);         // 0 0 0 1 | 2 2 -1 -1
  const auto offsets = jagged::segment_offsets(dev, bins);  // 0 3 4 4 6 8

  const bool right = holds(new_ids, {30, 31, 10, 11, 12}) && holds(new_weights, {5, 6, 1, 2, 3}) &&
                     holds(rows, {10, 11, 12, 20, 30, 31, 0, 0}) && holds(segments, {0, 0, 0, 1, 2, 2, -1, -1}) &&
                     holds(offsets, {0, 3, 4, 4, 6, 8});
  std::cout << (right ? "right" : "wrong") << '\n';
  return right ? 0 : 1;
} catch (const jagged::error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
