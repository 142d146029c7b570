// Finds runs: of equal tokens, and of rising position ids.
// The result is a gather, and the catted layout of its rows. An `out` that is longer than needed ends in `none`.
#pragma once

#include <jagged/ops/edit/detail/runs.hpp>

namespace jagged {

/// The gather of each run's first token, the layout of its result, and each run's number of tokens.
template <class Index = index_t, memory Space = memory::host>
struct token_runs {
  /// The row of each run's first token.
  buffer<Index, 1, Space> indices;
  /// The tokens of each run.
  buffer<Index, 1, Space> lengths;
  /// Sequence b has a token for each run of the source's sequence b.
  catted<Space> layout;
};

/// Lists the first token of each run of equal ones, and that run's length. `lengths` is as long as `out`, and ends in
/// zeros where that ends in `none`.
template <class Device, class Batch, class Out, class Lengths, detail::when<detail::is_batch<Batch>> = 0>
void unique_consecutive_indices(const Device& dev, const Batch& batch, Out&& out, Lengths&& lengths,
                                catted<Device::space>& layout) {
  const auto sizes = [&](index_t slots) {
    return detail::integer_output<Device>("lengths", lengths, slots, batch.layout().max_length());
  };
  detail::find_runs(dev, batch, detail::given_output<Device>(out), sizes, layout);
}

/// The runs of equal tokens in each sequence: `[a a b a]` gives the rows of `[a b a]`, and the lengths `[2 1 1]`.
/// Rows are compared by `==` on each element, so NaN is in a run of its own.
template <class Index = index_t, class Device, class Batch, detail::when<detail::is_batch<Batch>> = 0>
[[nodiscard]] token_runs<Index, Device::space> unique_consecutive_indices(const Device& dev, const Batch& batch) {
  token_runs<Index, Device::space> result;
  const auto sizes = [&](index_t slots) {
    result.lengths = detail::index_buffer<Index>(dev, slots, batch.layout().max_length() + 1);
    return result.lengths.view();
  };
  detail::find_runs(dev, batch, detail::owned_output(dev, result.indices), sizes, result.layout);
  return result;
}

/// Rebuilds `out` with `count` sequences, of which the last may be empty. More restarts than that are an error.
/// This is the form for ids on a GPU, which does not wait. A `count` of `none` is the number found.
template <class Device, class Positions = detail::braced_integers>
void catted_from_positions(const Device& dev, const Positions& positions, catted<Device::space>& out,
                           index_t count = none) {
  detail::build_from_positions(dev, positions, count, out);
}

/// The layout of position ids that restart: a sequence begins wherever an id does not rise, so `[0 1 2 0 1]` gives the
/// lengths `[3 2]`. With a `count`, empty sequences make up that many.
template <class Device, class Positions = detail::braced_integers>
[[nodiscard]] catted<Device::space> catted_from_positions(const Device& dev, const Positions& positions,
                                                          index_t count = none) {
  catted<Device::space> out;
  catted_from_positions(dev, positions, out, count);
  return out;
}

JAGGED_DETAIL_TAKES_BATCH(unique_consecutive_indices)

}  // namespace jagged
