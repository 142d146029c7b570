// The same CPU calls, compiled once by the host compiler and once by nvcc. The linker keeps one copy of the library's
// inline functions, so they must be the same whichever it is.
#pragma once

#include <jagged/jagged.hpp>

bool works_in_cpp_file();

static bool works_here() {
  jagged::thread_pool pool(2);
  const jagged::cpu dev{pool};
  const auto cat = jagged::catted_from_lengths(dev, std::vector<int>(50000, 9));
  const auto pack = jagged::packed_from_lengths(dev, cat);
  const auto rows = jagged::reversed_indices(dev, cat);
  auto steps = jagged::make_buffer<jagged::index_t>(dev, cat.total());
  jagged::copy(dev, cat.over(rows), pack.over(steps), jagged::reverse{});
  const auto want = jagged::gather_indices(dev, cat, pack);
  return steps[1] == 9 && std::equal(steps.begin(), steps.end(), want.begin());
}
