// Checks the operands of a computation on sequences, and describes them to the back end.
#pragma once

#include <jagged/ops/detail/numbering.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged::detail {

/// `array` itself if it is a batch, else the batch of its values in the layout of `like`.
template <class Batch, class Array, class... Fill>
auto laid_out_like(const Batch& like, Array& array, [[maybe_unused]] const Fill&... fill) {
  static_assert(is_batch<Batch>, "jagged: expected a batch, such as layout.over(values)");
  if constexpr (is_batch<bare<Array>>) {
    return array;
  } else {
    static_assert(!batch_traits<Batch>.own_views, "jagged: beside a list, pass a batch rather than a view");
    return like.layout().over(array, fill...);
  }
}

/// The shape of values in the layout of `like`, with its rows.
template <class Batch>
auto shape_like(const Batch& like) {
  auto shape = like.values().shape();
  if (!batch_traits<Batch>.cells) shape[0] = like.layout().rows();
  return shape;
}

template <class T, class Device, class Batch>
auto buffer_like(const Device& dev, const Batch& like) {
  return buffer_for<T>(dev, state_of(like.layout()).sizes, shape_like(like));
}

/// One row for each sequence, as an operand. It borrows a layout, so that its rows can be compared with a batch's.
struct sequence_rows : operand {
  template <class View>
  sequence_rows(const char* argument, const View& v, const operand& batch) : operand{no_layout(), raw(v)} {
    require_extent(argument, 0, v.extent(0), batch.layout.sizes.count);
  }

  /// Each token of `batch` has its sequence's row.
  addressing repeated(const operand& batch) const {
    addressing a = counting(batch.layout, values.address, values.strides[0], 0);
    for (int axis = 1; axis < values.ndim; ++axis) a.inner[axis - 1] = values.strides[axis];
    return a;
  }
};

inline token_rows rows_of(const operand& batch) {
  token_rows rows{batch.addresses()};
  if (batch.traits().picks_rows) {
    rows.at.base = address_of(batch.layout.arrays.sorted);
    rows.at.start_stride = rows.at.token_stride = rows.pick_bytes = sizeof(index_t);
    rows.at.abutting = true;
    if (is_contiguous(batch.values)) rows.table_end = hull(batch.values).end;
    rows.table = batch.values.address;
    rows.table_stride = batch.values.strides[0];
    for (int axis = 0; axis < batch.row_ndim(); ++axis) rows.table_inner[axis] = rows.at.inner[axis];
  }
  return rows;
}

/// As `rows_of`, for a paged batch too, whose rows take `memory`.
template <class Batch, class Device>
token_rows any_rows([[maybe_unused]] const Device& dev, const operand& batch, [[maybe_unused]] scratch<>& memory) {
  if constexpr (batch_traits<Batch>.in_pages)
    return paged_token_rows(dev, batch, memory);
  else
    return rows_of(batch);
}

/// Splits the rows, which have the shape of `shaped`'s, into pieces along their first `axes` axes.
inline column_job job_of(const token_rows& x, const token_rows& y, const token_rows& out, const operand& shaped,
                         index_t axes, index_t total) {
  const row_shape row = split_row(shaped.values.shape + shaped.first_row_axis(), shaped.row_ndim(), axes, 1);
  column_job job{x, y, out, row.pieces, row.bytes, total};
  job.x.row = job.y.row = job.out.row = row;
  return job;
}

/// Refuses an output that overlaps an input, unless it is the very same elements in the same order.
template <class Device>
void require_same_or_apart(const Device& dev, const operand& from, const operand& to) {
  bool same = &from.layout == &to.layout && from.values.address == to.values.address &&
              from.values.element == to.values.element;
  for (int axis = 0; same && axis < to.values.ndim; ++axis) same = from.values.strides[axis] == to.values.strides[axis];
  if (!same) require_batches_apart(dev, from, to);
}

/// Checks that two batches have the same lengths and rows. Truncation has no meaning here.
template <class Device>
void require_alike(const Device& dev, const char* argument, const operand& x, const operand& other) {
  match_lengths(dev, x.layout, other.layout, identity{}, std::nullopt, argument);
  require_same_rows(argument, x, other);
}

/// Runs a column operation that writes a row for each token of `x`. `y_axes` are the scattered axes of `y`.
template <class Device, class Destination, class ColumnOp>
void write_tokens(const Device& dev, const operand& x, const token_rows& y, index_t y_axes, const operand& to,
                  const Destination& destination, const ColumnOp& op) {
  require_alike(dev, "out", x, to);
  require_same_or_apart(dev, x, to);
  const index_t axes = max(max(scattered_axes(x), y_axes), scattered_axes(to));
  run_column_op(dev, job_of(rows_of(x), y, rows_of(to), x, axes, x.layout.sizes.total), op);
  write_padding(dev, to, destination);
}

/// For a column operation with one input. `out` is a batch, or values in the layout of `source`.
template <class Device, class Source, class Out, class ColumnOp>
void map_batch(const Device& dev, const Source& source, Out& out, const ColumnOp& op) {
  const auto destination = laid_out_like(source, out);
  static_assert(decltype(destination)::rank == Source::rank, "jagged: the input and output rows must have one rank");
  static_assert(std::is_same_v<typename decltype(destination)::fill_type, typename ColumnOp::out>,
                "jagged: the output must have the input's element type");
  const operand x = batch_input(dev, source);
  write_tokens(dev, x, {}, 0, batch_output(dev, destination), destination, op);
}

/// For a column operation with two inputs, both batches.
template <class Device, class Source, class Second, class Out, class ColumnOp>
void map_batches(const Device& dev, const Source& source, const char* name, const Second& second, Out& out,
                 const ColumnOp& op) {
  const auto destination = laid_out_like(source, out);
  static_assert(decltype(destination)::rank == Source::rank && Second::rank == Source::rank,
                "jagged: the input and output rows must have one rank");
  const operand x = batch_input(dev, source);
  const operand y = batch_input(dev, second);
  const operand to = batch_output(dev, destination);
  require_alike(dev, name, x, y);
  require_same_rows("out", x, to);
  require_same_or_apart(dev, y, to);
  write_tokens(dev, x, rows_of(y), scattered_axes(y), to, destination, op);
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
