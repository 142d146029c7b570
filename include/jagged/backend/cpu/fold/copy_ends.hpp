// The reductions that compute nothing: each sequence's first or last row.
#pragma once

#include <jagged/backend/cpu/fold/strips.hpp>
#include <jagged/backend/cpu/move/row_copiers.hpp>

namespace jagged::detail {

/// For rows of one piece, whose addresses need no index.
JAGGED_DETAIL_NOINLINE inline void copy_ends(const cpu& dev, const column_job& job, bool last, const void* if_empty,
                                             index_t element) {
  const index_t bytes = job.columns() * element;
  // A narrow row of the fill stands in for an empty sequence's, which then costs no branch.
  alignas(cache_line) char fill[tuning::narrow_row_bytes];
  const bool narrow = bytes <= tuning::narrow_row_bytes;
  if (narrow) fill_elements(address_of(fill), job.columns(), if_empty, element);
  for_each_range(dev, job.count(), 2 * bytes + cache_line, [&](index_t begin, index_t end) {
    with_row_copier(bytes, [&](auto copy) {
      const origins origin(job.x);
      const index_t* const offsets = job.x.offsets;
      const index_t* const steps = job.x.steps();
      const index_t stride = job.x.token_stride;
      const byte_stride to_stride = job.out.sequence_stride;
      const index_t taken = last ? -1 : 0;
      const index_t stand_in = address_of(fill);
      index_t filled = 0;  // a wide row of it
      address_t to = job.out.base + begin * to_stride;
      for (index_t b = begin, stop = end; b < stop; ++b, to += to_stride) {
        const index_t n = offsets[b + 1] - offsets[b];
        if (std::is_same_v<decltype(copy), long_copier> && n == 0) {
          filled != 0 ? copy(to, filled) : fill_elements(to, job.columns(), if_empty, element);
          filled = filled != 0 ? filled : to;
          continue;
        }
        const index_t t = (n - (n > 0)) & taken;
        const index_t row = origin(b) + (steps != nullptr ? steps[t] : t) * stride;
        copy(to, stand_in + ((row - stand_in) & -index_t{n > 0}));
      }
    });
  });
}

}  // namespace jagged::detail
