// Integer results that the output's type may not hold. They are computed in their own type and checked before any is
// written. The limit that stands for the minimum or maximum of nothing becomes the output type's.
#pragma once

#include <jagged/ops/detail/builds/results.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>

namespace jagged::detail {

/// Which rows of results are those of no tokens, and so need not fit.
enum class of_nothing { no_rows, empty_sequences, first_tokens };

/// A functor for `check`, on rows of `row` results.
template <class Exact, class Out>
struct result_fits {
  const Exact* results;
  index_t row;
  const index_t* offsets;
  index_t count;
  of_nothing exempt;

  JAGGED_HOST_DEVICE bool is_exempt(index_t r) const {
    if (exempt == of_nothing::empty_sequences) return offsets[r] == offsets[r + 1];
    return exempt == of_nothing::first_tokens && offsets[segment_of(offsets, count, r)] == r;
  }

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const Exact x = results[i];
    const Out nearest = saturated<Out>(x);
    if (static_cast<Exact>(nearest) == x || is_exempt(i / row)) return {};
    return as_written<read_at<Exact>>(
        {fault_kind::does_not_fit, i, static_cast<index_t>(x), static_cast<index_t>(nearest)});
  }
};

template <class Exact, class Out>
struct write_narrowed {
  const Exact* results;
  const index_t* offsets;
  index_t row;
  raw_view out;
  Out if_empty;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const bool empty = offsets[i / row] == offsets[i / row + 1];
    *pointer_to<Out>(out.address + out.offset(i)) = empty ? if_empty : saturated<Out>(results[i]);
  }
};

/// Has `reduce(view)` write a reduction's results to a view of `Exact`, and converts them to `out`.
template <class Op, class T, class Device, class View, class Reduce>
void reduce_narrowing(const Device& dev, const layout_state& layout, const View& out,
                      const typename View::value_type& if_empty, const Reduce& reduce) {
  using Out = typename View::value_type;
  using exact = typename fold_types<Op, T, Out>::work;
  const scratch<exact> results(dev, out.size());
  reduce(tensor_view<exact, View::rank, View::space>(results.data(), out.shape()));
  const index_t row = out.size() / max(out.extent(0), 1);
  const index_t* const offsets = layout.arrays.offsets;
  check(dev, "out", out.size(),
        result_fits<exact, Out>{results.data(), row, offsets, layout.sizes.count, of_nothing::empty_sequences});
  for_each_index(dev, out.size(), write_narrowed<exact, Out>{results.data(), offsets, row, raw(out), if_empty});
}

template <class Out>
struct saturate_first {
  template <class Exact>
  JAGGED_HOST_DEVICE Out operator()(Exact x, Exact /*same*/) const {
    return saturated<Out>(x);
  }
};

/// Has `scan(batch)` write a scan of `source` to a catted batch of its exact type, and converts that to `out`.
/// A fault's position counts elements in catted order.
template <class Op, class Device, class Batch, class Out, class Scan>
void scan_narrowing(const Device& dev, const Batch& source, bool exclusive, Out& out, const Scan& scan) {
  using T = typename Batch::fill_type;
  using narrow = element_in<Out>;
  using exact = typename fold_types<Op, T, narrow>::work;
  catted<Device::space> layout;
  build_catted(dev, "batch", source.layout(), into(layout, lifetime::scratch));
  const dims<Batch::rank> shape = rows_shape(source, layout.total());
  const index_t size = bytes_for<exact>(shape) / size_of<exact>;
  const scratch<exact> memory(dev, size);
  clear(dev, memory.data(), size * size_of<exact>);  // a capacity leaves some unwritten
  const auto results = layout.over(tensor_view<exact, Batch::rank, Device::space>(memory.data(), shape));
  const auto destination = laid_out_like(dev, source, out);
  scan(results);
  check(dev, "out", size,
        result_fits<exact, narrow>{memory.data(), size / max(layout.total(), 1), state_of(layout).arrays.offsets,
                                   layout.count(), exclusive ? of_nothing::first_tokens : of_nothing::no_rows});
  map_batches(dev, results, "batch", results, destination, combining<saturate_first<narrow>, exact, exact, narrow>{});
}

}  // namespace jagged::detail
