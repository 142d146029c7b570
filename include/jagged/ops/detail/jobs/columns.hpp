// Checks the operands of a computation on sequences, and describes them to the back end.
#pragma once

#include <jagged/ops/detail/jobs/numbering.hpp>

namespace jagged::detail {

/// One row for each sequence, as an operand. It borrows a layout, so that its rows can be compared with a batch's.
struct sequence_rows : operand {
  template <class View>
  sequence_rows(const char* argument, const View& v, const operand& batch) : operand{no_layout(), raw(v)} {
    require_extent(argument, 0, v.extent(0), batch.layout.sizes.count);
  }

  /// Each token of `batch` has its sequence's row.
  token_rows repeated(const operand& batch) const {
    return counting(batch.layout, values.address, values.strides[0], 0).with_row_of(values);
  }
};

/// Splits the rows, which have the shape of `shaped`'s, into pieces along their first `axes` axes.
inline column_job job_of(const token_rows& x, const token_rows& y, const token_rows& out, const operand& shaped,
                         index_t axes, index_t total) {
  return {x, y, out, split_row(shaped.values.shape + shaped.first_row_axis(), shaped.row_ndim(), axes, 1), total};
}

/// The operand of a `destination` that suits `x`, a `Batch`, and is apart from it or the very same.
template <class Batch, class Device, class Destination>
operand checked_destination(const Device& dev, const operand& x, const Destination& destination) {
  static_assert(Destination::rank == Batch::rank, "jagged: the input and output rows must have one rank");
  const operand to = batch_output(dev, destination);
  require_alike(dev, "out", x, to);
  require_same_or_apart(dev, x, to);
  return to;
}

/// Runs a column operation that writes a row for each token of `x`. `y_axes` are the scattered axes of `y`.
template <reach_set Reach, class Device, class Destination, class ColumnOp>
void write_tokens(const Device& dev, const operand& x, const token_rows& y, index_t y_axes, const operand& to,
                  const Destination& destination, const ColumnOp& op) {
  require_alike(dev, "out", x, to);
  require_same_or_apart(dev, x, to);
  const index_t axes = max(max(scattered_axes(x), y_axes), scattered_axes(to));
  run_column_op<Reach>(dev, job_of(x.rows(), y, to.rows(), x, axes, x.layout.sizes.total), op);
  write_padding(dev, to, destination);
}

/// For a column operation with one input.
template <class Device, class Source, class Destination, class ColumnOp>
void map_batch(const Device& dev, const Source& source, const Destination& destination, const ColumnOp& op) {
  static_assert(Destination::rank == Source::rank, "jagged: the input and output rows must have one rank");
  static_assert(std::is_same_v<typename Destination::fill_type, typename ColumnOp::out>,
                "jagged: the output must have the input's element type");
  const operand x = batch_input(dev, source);
  write_tokens<batch_reach<Source, Destination>>(dev, x, {}, 0, batch_output(dev, destination), destination, op);
}

/// For a column operation with two inputs.
template <class Device, class Source, class Second, class Destination, class ColumnOp>
void map_batches(const Device& dev, const Source& source, const char* name, const Second& second,
                 const Destination& destination, const ColumnOp& op) {
  static_assert(Destination::rank == Source::rank && Second::rank == Source::rank,
                "jagged: the input and output rows must have one rank");
  const operand x = batch_input(dev, source);
  const operand y = batch_input(dev, second);
  const operand to = batch_output(dev, destination);
  require_alike(dev, name, x, y);
  require_same_rows("out", x, to);
  require_same_or_apart(dev, y, to);
  write_tokens<batch_reach<Source, Second, Destination>>(dev, x, y.rows(), scattered_axes(y), to, destination, op);
}

/// A row of factors is one number, or has the leading axes of the rows of `shape`: one for each head. Returns how many.
template <class Shape>
int varying_axes(const char* argument, const operand& factors, const Shape& shape) {
  int axes = 0;
  for (int axis = 0; axis < factors.row_ndim() && factors.layout.sizes.count > 0; ++axis) {
    if (factors.row_extent(axis) != 1) axes = axis + 1;
  }
  for (int axis = 0; axis < axes; ++axis) {
    require_extent(argument, factors.first_row_axis() + axis, factors.row_extent(axis),
                   to_size(axis + 1) < shape.size() ? shape[to_size(axis + 1)] : 1);
  }
  return axes;
}

/// If `Op` gives positions or counts, refuses an output type that cannot hold them all.
template <class Op, class Out>
void require_positions([[maybe_unused]] index_t max_length) {
  if constexpr (std::is_same_v<Op, argmin> || std::is_same_v<Op, argmax>) {
    static_assert(is_integer<Out> && std::is_signed_v<Out>, "jagged: positions need a signed integer output");
    require_fits<Out>("out", max_length - 1);
  } else if constexpr (std::is_same_v<Op, count_nonzero> && std::is_integral_v<Out>) {
    require_fits<Out>("out", max_length);
  }
}

template <class Out, class = void>
struct element_of_output : type_identity<value_of<Out>> {};
template <class Out>
struct element_of_output<Out, std::enable_if_t<is_batch<bare<Out>>>> : type_identity<typename bare<Out>::fill_type> {};

/// The element type of a batch, view, buffer or range.
template <class Out>
using element_in = typename element_of_output<Out>::type;

}  // namespace jagged::detail
