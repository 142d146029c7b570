// The work behind the calls in ops/move/scatter.hpp.
#pragma once

#include <jagged/ops/arguments/skip_none.hpp>

namespace jagged::detail {

/// For each element of each row in sorted order. The first row of a target does all that target's work.
template <class T, class Held, class Index, class Op>
struct update_sorted {
  scatter_job job;
  none_last<Index> target;
  const index_t* order;
  Op op;

  JAGGED_DETAIL_EITHER_SIDE
  JAGGED_HOST_DEVICE void operator()(index_t item) const {
    const index_t elements = job.row.pieces * job.row.bytes;
    const index_t count = job.from.shape[0];
    index_t place = item / elements;
    const index_t row = target(order[place]);
    constexpr bool overwrites = std::is_same_v<Op, overwrite>;  // then the last row does it
    const index_t neighbour = overwrites ? place + 1 : place - 1;
    if (row == target.groups || (!outside(neighbour, count) && target(order[neighbour]) == row)) return;
    const index_t piece = (item - place * elements) / job.row.bytes;
    const index_t column = (item - place * elements - piece * job.row.bytes) * size_of<T>;
    const index_t from = job.from.address + job.row.offset(job.from.strides + 1, piece) + column;
    T& to =
        *pointer_to<T>(job.to.address + row * job.to.strides[0] + job.row.offset(job.to.strides + 1, piece) + column);
    if constexpr (overwrites) {
      to = *pointer_to<const T>(from + order[place] * job.from.strides[0]);
    } else {
      Held merged = number_as<Held>(to);
      for (; place < count && target(order[place]) == row; ++place) {
        const Held next = number_as<Held>(*pointer_to<const T>(from + order[place] * job.from.strides[0]));
        merged = static_cast<Held>(op(static_cast<const Held&>(merged), next));
      }
      to = number_as<T>(merged);
    }
  }
};

template <class Device, class Values, class Indices, class Out, class Op>
void scatter_into(const Device& dev, const Values& values, const Indices& indices, Out& out, const Op& op) {
  using T = value_of<Out>;
  using Index = value_of<const Indices>;
  const auto from = input<Device>(values);
  const auto rows = input<Device>(detail::integers(indices));
  const auto to = output<Device>("out", out);
  require_like_elements<decltype(from), decltype(to)>();
  const index_t count = rows.size();
  require_extent("values", 0, from.extent(0), count);
  require_apart("out", to, rows);
  require_rows_apart(raw(from), raw(to));
  check(dev, "indices", count, valid_index<Index>{reader(rows), to.extent(0)});
  if (from.empty() || to.empty()) return;
  const scatter_job job = scatter_job_of(raw(from), raw(to));
  // A 16-bit float is rounded once, however many rows meet.
  using Held = std::conditional_t<is_one_of<Op, sum, prod, jagged::min, jagged::max>, accumulated<T>, T>;
  if constexpr (Device::space == memory::host && std::is_same_v<Held, T>) {
    update_rows<T>(dev, job, reader(rows), op);
  } else {
    const none_last<Index> target{reader(rows), to.extent(0)};
    const scratch<> order(dev, 2 * count);
    sort_by_key(dev, count, target, target.groups, order.data(), order.data() + count);
    for_each_index(dev, from.size(), update_sorted<T, Held, Index, Op>{job, target, order.data(), op});
  }
}

}  // namespace jagged::detail
