// What the edits that pick single tokens share. Each gives a gather and the catted layout of its result. The forms with
// outputs rebuild `layout`. Their `out` may be longer than needed, since that is not known before: the rest gets
// `none`.
#pragma once

#include <jagged/ops/detail/builds/edits.hpp>
#include <jagged/ops/detail/jobs/numbering.hpp>
#include <jagged/ops/detail/jobs/scratch_rows.hpp>

namespace jagged::detail {

/// Builds `layout` from `source`, and has `write(offsets, view on the planner)` write the indices, which are below
/// `rows`.
template <class Device, class Planner, class Length, class Output, class Input, class Write>
void build_with_indices(const Device& dev, const Planner& planner, const given_lengths<Length>& source, index_t rows,
                        const Input& read, const Output& output, catted<Device::space>& layout, const Write& write) {
  const layout_sizes sizes = size_up(planner, layout_kind::catted, source);
  const auto out = output(sizes.total, rows);
  using Index = typename decltype(out)::value_type;
  if constexpr (Input::space == Device::space) require_apart("out", out, read);
  build(dev, planner, source, sizes, into(layout), [&](const layout_arrays& a) {
    const auto write_all = [&](const auto& to) {
      write(a.offsets, to);
      const index_t sure = sizes.exact_total ? sizes.total : 0;
      if (Planner::space == memory::host && sizes.exact_total && to.stride(0) == 1) {
        if (to.size() > sure) std::memset(to.data() + sure, none, to_size(to.size() - sure) * sizeof(Index));
      } else {
        for_each_index(planner, to.size() - sure,
                       clear_tail<write_at<Index>>{a.offsets + sizes.count, sure, writer(to)});
      }
    };
    if constexpr (Planner::space == Device::space) {
      write_all(out);
    } else {
      const scratch<Index> on_host(planner, out.size());
      write_all(array_view<memory::host>(on_host.data(), out.size()));
      const auto uploaded = integers_in<Device::space>(dev, array_view<memory::host>(on_host.data(), out.size()));
      copy_view(dev, raw(uploaded.view), raw(out));
    }
  });
}

/// Token i of a catted layout is in row `*first + i`. The host reads that once.
template <memory Space>
struct rows_from {
  const index_t* first;
  index_t known = Space == memory::host ? *first : 0;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return (Space == memory::host ? known : *first) + i; }
};

/// One value and one row number for each token, in catted order.
template <class T>
struct flat_tokens {
  read_at<T> values;
  const index_t* offsets;
  index_t count;
  const index_t* first_row;  // if the layout is catted, `values` are its rows, and its tokens start at this one
  const index_t* rows;       // else each token's row

  JAGGED_HOST_DEVICE index_t size() const { return offsets[count]; }
  JAGGED_HOST_DEVICE index_t shift() const { return first_row != nullptr ? *first_row : 0; }
};

/// What stands in for the values and rows of a layout whose sequences do not abut.
template <class T, memory Space>
struct listed_tokens {
  staged<tensor_view<const T, 1, Space>> values;
  scratch<> rows;
};

template <class T, class Planner>
JAGGED_DETAIL_NOINLINE listed_tokens<T, Planner::space> list_tokens(const Planner& planner, const layout_sizes& sizes,
                                                                    const layout_arrays& at, const raw_view& values) {
  const layout_state state{sizes, at, {}};
  require_pages(planner, "layout", state);
  return {copied_in_order<T, 1>(planner, {state, values}), list_rows(planner, state)};
}

/// Calls `use(flat_tokens)` for `values`, which have an element for each row of a layout with arrays `at`.
template <class Planner, class View, class Use>
void with_flat_tokens(const Planner& planner, const char* name, const layout_sizes& sizes, const layout_arrays& at,
                      const View& values, const Use& use) {
  using T = typename View::value_type;
  require_values(name, sizes, values);
  flat_tokens<T> tokens{{values.data(), values.stride(0)}, at.offsets, sizes.count, at.starts, nullptr};
  listed_tokens<T, Planner::space> listed;
  if (!sizes.traits().abutting) {
    listed = list_tokens<T>(planner, sizes, at, raw(values));
    tokens = {{listed.values.view.data(), 1}, at.offsets, sizes.count, nullptr, listed.rows.data()};
  }
  use(tokens);
}

/// An array of one element for each row of `Layout`, without its wrapper.
template <class Layout, class Device, class Array>
auto unwrap_tokens(const Device& dev, const Array& array) {
  auto given = unwrap(dev, array);
  static_assert(decltype(given.array.view)::rank == traits<Layout>.token_axis() + 1,
                "jagged: expected one element for each row of the layout: [rows], or [count, width] if it is padded");
  return given;
}

}  // namespace jagged::detail
