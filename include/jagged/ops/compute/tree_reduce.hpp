// Runs a tree plan with the caller's operator. `values` has a row for each slot of the plan's layout, and `out` one
// for each sequence, which is `if_empty` throughout if it has no tokens. Scratch memory holds twice the values.
#pragma once

#include <jagged/ops/compute/detail/tree_reduce.hpp>

namespace jagged {

/// Calls `f(x, y, z)` for each pair, on many threads or in a kernel. It must write row `z` from the left row `x` and
/// the right row `y`. All three are contiguous views.
template <class Device, class Index, class Values, class Out, class F>
void tree_reduce(const Device& dev, const tree_plan<Index, Device::space>& plan, const Values& values, Out&& out,
                 const F& f, const detail::value_of<Out>& if_empty = {}) {
  using T = detail::value_of<Out>;
  detail::run_tree(
      dev, plan, values, out, if_empty, [&](const auto& rows, auto x, auto y, index_t first_z, index_t pairs) {
        const auto row = select(rows.all(), 0, 0);
        for_each_index(
            dev, pairs,
            detail::combine_pair<F, T, detail::view_of<Out>::rank - 1, Device::space, Index>{f, row, x, y, first_z},
            16 * row.size() * detail::size_of<T>);
      });
}

/// Calls `f(xs, ys, zs)` once for each level, on this thread, with contiguous `[pairs, ...]` views in the memory of
/// `dev`. On a GPU it must queue its work on the tag's stream.
template <class Device, class Index, class Values, class Out, class F>
void tree_reduce_levels(const Device& dev, const tree_plan<Index, Device::space>& plan, const Values& values, Out&& out,
                        F&& f, const detail::value_of<Out>& if_empty = {}) {
  detail::run_tree(dev, plan, values, out, if_empty,
                   [&](const auto& rows, auto x, auto y, index_t first_z, index_t pairs) {
                     const detail::bare<decltype(rows)> operands(dev, rows.all().shape(), 2 * pairs);
                     const auto collect = [&](auto index, index_t first_row) -> detail::const_view_of<Out> {
                       const auto part = operands.part(first_row, pairs);
                       gather_rows(dev, detail::view_job(detail::raw(rows.all()), detail::raw(part), &if_empty), index);
                       return part;
                     };
                     f(collect(x, 0), collect(y, pairs), rows.part(first_z, pairs));
                   });
}

}  // namespace jagged
