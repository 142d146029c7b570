// Built with -fno-exceptions: untrusted input can be validated without aborting.
#include <jagged/jagged.hpp>

#include "../api/expect.hpp"

/// In a file that is built with exceptions and linked after this one.
bool errors_are_still_thrown();

int main() {
  using ints = std::vector<int>;
  const auto is_at = [](const std::optional<jagged::error>& e, int position) { return e && e->position() == position; };
  const ints cells{1, 0, 0, 1};
  expect(is_at(jagged::validate_lengths(ints{1, -1}), 1), "a negative length");
  expect(is_at(jagged::validate_lengths(ints{1, 2, 3}, 5), 2), "too few rows");
  expect(is_at(jagged::validate_lengths(ints{4, 2}, 6, 3), 0), "too long");
  expect(is_at(jagged::validate_offsets(ints{0, 3, 2}), 2), "decreasing offsets");
  expect(is_at(jagged::validate_offsets(ints{0, 3}, 2), 1), "offsets past the rows");
  expect(is_at(jagged::validate_offsets(ints{}), jagged::none), "no offsets");
  expect(is_at(jagged::validate_batch_sizes(ints{1, 2}), 1), "increasing batch sizes");
  expect(is_at(jagged::validate_indices(ints{0, 2}, 2), 1), "an index out of range");
  expect(is_at(jagged::validate_keys(ints{0, -1}, 2), 1), "a negative key");
  expect(is_at(jagged::validate_row_ids(ints{1, 0}, 2), 1), "unsorted row ids");
  expect(is_at(jagged::validate_spans(ints{0, 3}, ints{4, 2}, 4), 1), "a span past the rows");
  expect(!jagged::validate_indices(ints{0, jagged::none}, 1) && !jagged::validate_keys(ints{1}, 2) &&
             !jagged::validate_row_ids(ints{0, 0, 1}, 2) && !jagged::validate_spans(ints{2}, ints{2}, 4),
         "good indices");
  expect(errors_are_still_thrown(), "link order");
  expect(is_at(jagged::validate_permutation(ints{1, 1}), 1), "a repeated index");
  expect(is_at(jagged::validate_mask(jagged::view(cells.data(), 2, 2)), 1), "a hole");
  expect(!jagged::validate_lengths(ints{2, 0}, 2, 2) && !jagged::validate_offsets(ints{1, 1, 2}, 2) &&
             !jagged::validate_batch_sizes(ints{2, 1}, 3) && !jagged::validate_indices(ints{1, 0}, 2) &&
             !jagged::validate_permutation(ints{1, 0}) && !jagged::validate_mask(jagged::view(cells.data(), 1, 2)),
         "good input");

  jagged::thread_pool pool(2);
  expect(jagged::lengths_to_offsets(jagged::cpu{pool}, ints{2, 1}), {0, 2, 3}, "offsets");
}
