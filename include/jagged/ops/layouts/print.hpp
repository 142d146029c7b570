// Stream output for batches.
#pragma once

#include <jagged/core/print.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>

namespace jagged {
namespace detail {

template <class Batch>
bool prints_in_part(const Batch& sequences) {
  index_t elements = 1;
  for (const index_t extent : rows_shape(sequences, sequences.layout().total()))
    elements = saturating_product(elements, extent);
  return max(elements, sequences.size()) > printed_in_full;
}

/// Prints the sequences of a host batch, one at a time.
template <class Batch>
class sequence_printer {
 public:
  explicit sequence_printer(const Batch& sequences)
      : shorten(prints_in_part(sequences)),
        shape_(rows_shape(sequences, 1)),
        rows_(batch_input(cpu{}, sequences).rows()) {}

  template <class Stream>
  void operator()(Stream& out, index_t b) const {
    using T = typename Batch::fill_type;
    const index_t* const inner = rows_.inner_strides_of(b);
    dims<Batch::rank> strides{};
    for (int axis = 1; axis < Batch::rank; ++axis) strides[to_size(axis)] = inner[axis - 1] / size_of<T>;
    print_list(out, rows_.length(b), ", ", shorten, [&](index_t t) {
      const tensor_view<const T, Batch::rank> token(unchecked{}, pointer_to<const T>(rows_.cursor(b)(t)), shape_,
                                                    strides);
      print(out, select(token, 0, 0), on_one_line, shorten);
    });
  }

  const bool shorten;

 private:
  dims<Batch::rank> shape_;
  token_rows rows_;
};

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
    const sequence_printer<batch<Layout, T, Rank>> printer(sequences);
    print_list(out, sequences.size(), ", ", printer.shorten, [&](index_t b) { printer(out, b); });
  }
  return out;
}

}  // namespace jagged
