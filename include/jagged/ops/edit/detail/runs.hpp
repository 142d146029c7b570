// The work behind the calls in ops/edit/runs.hpp.
#pragma once

#include <jagged/ops/detail/builds/token_edits.hpp>
#include <jagged/ops/detail/jobs/marks.hpp>
#include <jagged/ops/detail/jobs/scratch_rows.hpp>
#include <jagged/ops/indices/conversions.hpp>

namespace jagged::detail {

struct differs {
  JAGGED_DETAIL_EITHER_SIDE
  template <class T>
  JAGGED_HOST_DEVICE bool operator()(const T& before, const T& x) const {
    return !(conversions<T>::widen(before) == conversions<T>::widen(x));
  }
};

struct does_not_rise {
  template <class T>
  JAGGED_HOST_DEVICE bool operator()(T before, T x) const {
    return x <= before;
  }
};

/// A reader for `marks`: the first of some adjacent rows, and each with an element that `Breaks` from the row before.
template <class T, class Breaks>
struct run_reader {
  const T* rows;
  index_t columns;
  index_t most;
  const index_t* total;  // unless null, there are only this many

  template <int Bits>
  JAGGED_HOST_DEVICE std::uint64_t word(index_t begin) const {
    const index_t size = clamp((total != nullptr ? *total : most) - begin, 0, Bits);
    if (size == 0) return 0;
    const T* const at = rows + begin * columns;
    if (begin > 0 && columns == 1) return word_where<Bits>(size, [=](index_t k) { return Breaks{}(at[k - 1], at[k]); });
    return word_where<Bits>(size, [at, begin, n = columns](index_t k) {
      if (begin + k == 0) return true;
      index_t c = 0;
      while (c < n && !Breaks{}(at[(k - 1) * n + c], at[k * n + c])) ++c;
      return c < n;
    });
  }
};

/// Given a run's first token in catted order, and its length.
template <class Rows, class Index, class Length>
struct write_run {
  Rows row;
  write_at<Index> index;
  write_at<Length> length;

  JAGGED_HOST_DEVICE void operator()(index_t place, index_t i, index_t tokens) const {
    index(place, row(i));
    length(place, tokens);
  }
};

/// `lengths_for(slots)` gives the view of the runs' lengths.
template <class Device, class Batch, class Output, class LengthsFor>
void find_runs(const Device& dev, const Batch& batch, const Output& output, const LengthsFor& lengths_for,
               catted<Device::space>& layout) {
  using T = typename Batch::fill_type;
  const layout_state& state = layout_input(dev, batch.layout());
  const layout_sizes& sizes = state.sizes;
  const index_t* const offsets = state.arrays.offsets;
  const auto& values = access::values(batch);
  const auto dense = flattened(dev, batch);
  const index_t columns = dense.view.size() / max(sizes.total, 1);
  const marks<Device> begins(dev, sizes.total,
                             run_reader<T, differs>{dense.view.data(), columns, sizes.total, offsets + sizes.count},
                             max(columns, 1) * size_of<T>, offsets, sizes.count);
  auto source =
      lengths_by("batch", sizes.count, begins.in_each(offsets), bounds_on(dev, {}, sizes.total, sizes.max_length));
  source.reads = first_held(layout, offsets, values.data());
  decltype(lengths_for(0)) lengths;
  const auto both = [&](index_t slots, index_t rows) {
    const auto out = output(slots, rows);
    lengths = lengths_for(out.size());
    require_apart("lengths", lengths, out);
    if (may_overlap(batch_input<true>(dev, batch), raw(lengths))) fail_on_overlap("lengths");
    return out;
  };
  const index_t row_count = batch_traits<Batch>.own_views ? sizes.total : sizes.rows;
  build_with_indices(dev, dev, source, row_count, values, both, layout, [&](const index_t*, const auto& out) {
    using Length = value_of<decltype(lengths)>;
    const auto list = [&](const auto& rows) {
      using writing = write_run<bare<decltype(rows)>, value_of<decltype(out)>, Length>;
      begins.list_with_gaps(offsets + sizes.count, writing{rows, writer(out), writer(lengths)});
    };
    if constexpr (batch_traits<Batch>.abutting) {
      list(rows_from<Device::space>{state.arrays.starts});
    } else {
      list(reader(list_rows(dev, state).data()));
    }
    const index_t sure = Device::space == memory::host ? *begins.total() : 0;
    for_each_index(dev, out.size() - sure, clear_tail<write_at<Length>>{begins.total(), sure, writer(lengths), 0});
  });
}

struct few_enough_restarts {
  const index_t* found;
  index_t count;

  JAGGED_HOST_DEVICE fault operator()(index_t /*i*/) const {
    return *found > count ? fault{fault_kind::too_many_sequences, none, *found, count} : fault{};
  }
};

template <class Device, class Positions>
void build_from_positions(const Device& dev, const Positions& positions, index_t most, catted<Device::space>& out) {
  if (most != none) require_within("count", most, 0);
  const auto build_on = [&](const auto& planner, const layout_arrays& /*at*/, const auto& values) {
    using Planner = bare<decltype(planner)>;
    using T = value_of<decltype(values)>;
    if (Planner::space == memory::device && most == none)
      fail("positions", "do not tell the host how many sequences there are; give a count, or use read_back");
    const auto ids = contiguous(planner, detail::integers(values));
    const index_t n = values.size();
    const marks<Planner> begins(planner, n, run_reader<T, does_not_rise>{ids.view.data(), 1, n, nullptr}, size_of<T>);
    const index_t count = most == none ? *begins.total() : most;
    check(planner, "positions", 1, few_enough_restarts{begins.total(), count});
    const scratch<> offsets(planner, count + 1);
    for_each_index(planner, count + 1, assign{constant{n}, writer(offsets.data())});
    begins.list(writer(offsets.data()));
    build_catted(dev, planner,
                 lengths_by("positions", count, difference{reader(offsets.data())}, bounds_on(planner, {}, n, n)),
                 into(out));
  };
  plan_edit(dev, no_layout(), build_on, unwrap(dev, positions));
}

}  // namespace jagged::detail
