// The work behind the calls in ops/compute/tree_reduce.hpp.
#pragma once

#include <jagged/ops/indices/tree_plan.hpp>
#include <jagged/ops/move/copy.hpp>

namespace jagged::detail {

/// Notes that node `nodes[i]` is kept in row `first_row + i`.
template <class Index>
struct place_nodes {
  const Index* nodes;
  index_t first_row;
  index_t* rows;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (nodes[i] != none) rows[nodes[i]] = first_row + i;
  }
};

template <class Index>
struct row_of_node {
  const Index* nodes;
  const index_t* rows;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return nodes[i] == none ? none : rows[nodes[i]]; }
};

template <class F, class T, int Rank, memory Space, class Index>
struct combine_pair {
  F f;
  tensor_view<T, Rank, Space> row;  // the first of the contiguous rows
  row_of_node<Index> x;
  row_of_node<Index> y;
  index_t first_z;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    using input = tensor_view<const T, Rank, Space>;
    const index_t size = row.size();
    f(input(unchecked{}, row.data() + x(i) * size, row), input(unchecked{}, row.data() + y(i) * size, row),
      tensor_view<T, Rank, Space>(unchecked{}, row.data() + (first_z + i) * size, row));
  }
};

/// The nodes' rows: the values, and then the results of each level, which are therefore adjacent.
template <class Device, class T, int Rank>
class tree_rows {
 public:
  using view_type = tensor_view<T, Rank, Device::space>;

  tree_rows(const Device& dev, dims<Rank> shape, index_t count) {
    shape[0] = count;
    memory_ = allocate(dev, bytes_for<T>(shape), lifetime::scratch);
    all_ = view_type(memory_.data<T>(), shape);
  }
  view_type part(index_t first_row, index_t count) const { return slice(all_, 0, first_row, first_row + count); }
  const view_type& all() const { return all_; }

 private:
  allocation memory_;
  view_type all_;
};

/// Calls `run_level(rows, x, y, first row of z, pairs)` for each level.
template <class Device, class Index, class Values, class Out, class RunLevel>
void run_tree(const Device& dev, const tree_plan<Index, Device::space>& plan, const Values& values, Out& out,
              const value_of<Out>& if_empty, const RunLevel& run_level) {
  const auto from = input<Device>(values);
  const auto to = output<Device>("out", out);
  require_like_elements<decltype(from), decltype(to)>();
  const index_t slots = plan.leaves().size();
  require_extent("values", 0, from.extent(0), slots);
  require_extent("out", 0, to.extent(0), plan.roots().size());
  for (int axis = 1; axis < to.rank; ++axis) require_extent("out", axis, to.extent(axis), from.extent(axis));
  const index_t pairs = tree_builder::usable_pairs(dev, plan);

  const tree_rows<Device, value_of<Out>, view_of<Out>::rank> rows(dev, from.shape(), slots + pairs);
  const scratch<> where(dev, plan.node_count());
  jagged::copy(dev, from, rows.part(0, slots));
  for_each_index(dev, slots, place_nodes<Index>{plan.leaves().data(), 0, where.data()});
  for (index_t k = 0, next = slots; k < plan.level_count(); ++k) {
    const auto level = plan.level(k);
    run_level(rows, row_of_node<Index>{level.xs.data(), where.data()},
              row_of_node<Index>{level.ys.data(), where.data()}, next, level.zs.size());
    for_each_index(dev, level.zs.size(), place_nodes<Index>{level.zs.data(), next, where.data()});
    next += level.zs.size();
  }
  gather_rows(dev, view_job(raw(rows.all()), raw(to), &if_empty),
              row_of_node<Index>{plan.roots().data(), where.data()});
}

}  // namespace jagged::detail
