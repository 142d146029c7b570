// Stream output for batches.
#pragma once

#include <jagged/core/print.hpp>
#include <jagged/ops/detail/column_jobs.hpp>

namespace jagged {
namespace detail {

template <class Batch>
bool prints_in_part(const Batch& sequences) {
  index_t elements = 1;
  for (const index_t extent : rows_shape(sequences, sequences.layout().total()))
    elements = saturating_product(elements, extent);
  return max(elements, sequences.size()) > printed_in_full;
}

template <class Stream, class Batch>
void print_sequence(Stream& out, const Batch& sequences, index_t b, bool shorten) {
  using T = typename Batch::fill_type;
  const token_rows rows = rows_of(batch_input(cpu{}, sequences));
  const index_t* const inner = rows.pick_bytes != 0 ? rows.table_inner : rows.at.inner_strides_of(b);
  dims<Batch::rank> strides{};
  for (int axis = 1; axis < Batch::rank; ++axis) strides[to_size(axis)] = inner[axis - 1] / size_of<T>;
  print_list(out, rows.at.length(b), ", ", shorten, [&](index_t t) {
    const tensor_view<const T, Batch::rank> token(unchecked{}, pointer_to<const T>(rows.cursor(b)(t)),
                                                  rows_shape(sequences, 1), strides);
    print(out, select(token, 0, 0), on_one_line, shorten);
  });
}

}  // namespace detail

/// Nested brackets on one line, without padding, and shortened if there are many elements. A device batch prints its
/// size.
template <class Char, class Traits, class Layout, class T, int Rank>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const batch<Layout, T, Rank>& sequences) {
  using namespace detail;
  if constexpr (Layout::space == memory::device) {
    out << "<device batch of " << sequences.size() << " sequences>";
  } else {
    const bool shorten = prints_in_part(sequences);
    print_list(out, sequences.size(), ", ", shorten, [&](index_t b) { print_sequence(out, sequences, b, shorten); });
  }
  return out;
}

}  // namespace jagged
