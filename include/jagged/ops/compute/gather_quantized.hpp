// Picks rows of a quantised table, and widens them.
#pragma once

#include <jagged/ops/compute/detail/coded_bags.hpp>

namespace jagged {
namespace detail {

template <class Index>
struct names_a_row {
  read_at<Index> id;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return id(i) != none; }
};

/// Lists the ids that are not `none`.
template <class Index>
struct list_id {
  read_at<Index> id;
  const index_t* places;
  Index* listed;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (id(i) != none) listed[places[i]] = static_cast<Index>(id(i));
  }
};

}  // namespace detail

/// `out[i]` becomes the elements of row `indices[i]` of a quantised table, or `fill` where the index is `none`. Any
/// other index out of range is an error.
template <class Device, int Bits, class Code, int Rank, memory Space, class Indices, class Out,
          detail::when<detail::is_array<Out>> = 0>
void gather(const Device& dev, const quantized_table<Bits, Code, Rank, Space>& table, const Indices& indices, Out&& out,
            const detail::value_of<Out>& fill = {}) {
  using namespace detail;
  using Index = value_of<const Indices>;
  static_assert(sizeof(Index) >= 4, "jagged: indices are 32-bit or 64-bit integers");
  static_assert(view_of<Out>::rank == Rank, "jagged: the table and the output must have one rank");
  require_space<Device, Space>();
  const auto rows = input<Device>(detail::integers(indices));
  const auto to = output<Device>("out", out);
  const index_t count = rows.size();
  require_apart("out", to, rows);
  check(dev, "indices", count, valid_index<Index>{reader(rows), table.extent(0)});
  // Each index is a bag of one row, or of none.
  catted<Device::space> bags;
  auto lengths = lengths_by("indices", count, names_a_row<Index>{reader(rows)}, {true, false, count, 1});
  lengths.checked = true;
  build_catted(dev, dev, lengths, into(bags, lifetime::scratch));
  const scratch<Index> listed(dev, count);
  for_each_index(dev, count, list_id<Index>{reader(rows), state_of(bags).arrays.offsets, listed.data()});
  const token_rows ids = in_catted_order(state_of(bags), address_of(listed.data()), size_of<Index>);
  reduce_coded<nothing>(dev, table, {state_of(bags), raw_view{0, 0, 1, {}, {}}}, ids, {}, to, sum{}, fill);
}

/// The rows `table[indices[i]]` as floats, or as `Result` if that is named, with `fill` where the index is `none`.
template <class Result = float, class Device, int Bits, class Code, int Rank, memory Space, class Indices>
[[nodiscard]] buffer<Result, Rank, Device::space> gather(const Device& dev,
                                                         const quantized_table<Bits, Code, Rank, Space>& table,
                                                         const Indices& indices, float fill = 0) {
  auto shape = table.shape();
  shape[0] = detail::integers(indices).size();
  auto out = make_buffer<Result>(dev, shape);
  gather(dev, table, indices, out, detail::number_as<Result>(fill));
  return out;
}

}  // namespace jagged
