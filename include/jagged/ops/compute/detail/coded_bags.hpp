// Describes a bag over a quantised table to the back end.
#pragma once

#include <jagged/ops/arguments/quantized.hpp>
#include <jagged/ops/compute/detail/reduce.hpp>

namespace jagged::detail {

/// Gives a row's last axis the two of its blocks, and of what is within one. `unit` elements count as one.
inline raw_view split_in_blocks(raw_view v, index_t blocks, index_t unit) {
  const int last = v.ndim - 1;
  const index_t within = v.shape[last] / unit / blocks;
  const byte_stride stride = v.strides[last] * unit;
  v.shape[last] = blocks;
  v.strides[last] = within * stride;
  v.append(within, stride);
  return v;
}

/// The job for `out`, which is not empty and whose last axis is adjacent. Kernels take one axis as that of the blocks,
/// and those before it as pieces:
///
///   codes [rows, 64], scales [rows, 2]       2 blocks of 32
///   codes [rows, 4, 32], scales [rows, 4]    4 blocks of 32, unless they are apart in `out` or have a weight each
///   codes that are not adjacent              a block for each byte
inline column_job coded_job(const coded_values& values, code_format format, const token_rows& ids,
                            const weight_rows& weights, const raw_view& out, coded_table& table) {
  const index_t per_byte = codes_in_byte(format);
  const raw_view codes = split_in_blocks(values.codes, values.blocks(), 1);
  const raw_view to = split_in_blocks(out, values.blocks(), per_byte);
  const int last = codes.ndim - 1;
  const bool adjacent = codes.strides[last] == 1 || codes.shape[last] == 1;
  const bool heads_are_blocks =
      values.blocks() == 1 && last - 2 > weights.axes && to.strides[last - 2] == to.strides[last - 1];
  const int block_axis = !adjacent ? last : heads_are_blocks ? last - 2 : last - 1;
  const auto part_of = [&](raw_view v, real_format stored) {
    if (v.ndim == last) v.append(1, 0);
    coded_part part{v.address, v.strides[0], v.strides[block_axis], {}, stored};
    for (int axis = 1; axis < block_axis; ++axis) part.inner[axis - 1] = v.strides[axis];
    return part;
  };
  const row_shape row = split_row(to.shape + 1, last, block_axis - 1, per_byte);
  table = {part_of(codes, real_format::absent), part_of(values.scales, values.scale_format),
           part_of(values.biases, values.bias_format), to.shape[block_axis], row.bytes / to.shape[block_axis]};
  token_rows results = abutting_rows(ids.count, ids.offsets, ids.slots, to.address, 0).with_row_of(to);
  results.sequence_stride = to.strides[0];
  const raw_view row_numbers{0, 0, 1, {codes.shape[0]}, {1}};
  return {picked_rows(ids, row_numbers), weights.rows, results, row, ids.slots, weights.axes};
}

/// Reduces the rows of a quantised table that the valid `ids` of `tokens` name.
template <class Weight, class Device, class Table, class View, class Op>
void reduce_coded(const Device& dev, const Table& table, const operand& tokens, token_rows ids,
                  const weight_rows& weights, const View& out, const Op& op,
                  const typename View::value_type& if_empty) {
  static_assert(is_one_of<Op, sum, mean, jagged::min, jagged::max>,
                "jagged: a quantised table is reduced by sum, mean, min or max");
  static_assert(is_real<typename View::value_type>, "jagged: a quantised table needs a floating-point output");
  const coded_values& values = access::values(table);
  require_extent("out", 0, out.extent(0), ids.count);
  for (int axis = 1; axis < Table::rank; ++axis) require_extent("out", axis, out.extent(axis), table.extent(axis));
  if (weights.axes == Table::rank - 1)
    fail("weights", "vary along a quantised row's last axis; give one for each token or head");
  if (values.overlaps(raw(out)) || may_overlap(tokens, raw(out))) fail_on_overlap("out");
  if (out.empty()) return;
  ids.slots = tokens.layout.sizes.total;
  const auto run = [&](const View& to) {
    using plain = column_op<pass::reduce, Op, float, Weight, typename View::value_type>;
    decoding<plain, code_format_of<Table>> coded{{op, if_empty}, {}};
    const column_job job = coded_job(values, code_format_of<Table>, ids, weights, raw(to), coded.table);
    run_column_op<reach_of(row_kind::picks) | reach_columns>(dev, job, coded);
  };
  out.stride(View::rank - 1) == 1 ? run(out) : write_contiguously(dev, out, run);
}

}  // namespace jagged::detail
