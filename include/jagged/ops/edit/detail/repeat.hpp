// The work behind the calls in ops/edit/repeat.hpp.
#pragma once

#include <jagged/ops/detail/builds/token_edits.hpp>
#include <jagged/ops/indices/conversions.hpp>

namespace jagged::detail {

template <class T>
struct count_of_token {
  flat_tokens<T> counts;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return i < counts.size() ? counts.values(counts.shift() + i) : 0;
  }
};

template <class T>
inline constexpr bool reads_uint64<count_of_token<T>> = reads_uint64<read_at<T>>;

struct repeated_length {
  const index_t* copies_before;
  const index_t* offsets;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    return copies_before[offsets[b + 1]] - copies_before[offsets[b]];
  }
};

/// Each token is taken for a sequence whose length is its count, and whose tokens are all numbered by its row.
template <class Device, class Layout, class Counts, class Output>
void repeat_tokens(const Device& dev, const Layout& source, const Counts& counts, const Output& output,
                   catted<Device::space>& layout) {
  const layout_state& state = indexed_input(dev, source);
  const layout_sizes& sizes = state.sizes;
  const auto given = unwrap_tokens<Layout>(dev, counts);
  using T = typename decltype(given.array.view)::value_type;
  static_assert(is_integer<T>, "jagged: counts are integers");
  const auto repeat = [&](const auto& planner, const layout_arrays& at, const auto& values) {
    constexpr memory space = bare<decltype(planner)>::space;
    if (space == memory::device && !given.bounds.declared) {
      fail("counts",
           "do not bound the result on the device; wrap them in with_total or with_capacity, or use read_back");
    }
    with_flat_tokens(planner, "counts", sizes, at, values, [&](const flat_tokens<T>& tokens) {
      catted<space> copies;
      const auto each = lengths_by("counts", sizes.total, count_of_token<T>{tokens}, given.bounds);
      build_catted(planner, planner, each, into(copies, lifetime::scratch));
      const layout_state& repeats = state_of(copies);
      auto lengths =
          lengths_by("counts", sizes.count, repeated_length{repeats.arrays.offsets, at.offsets}, given.bounds);
      lengths.reads = first_held(layout, at.offsets, values.data());
      build_with_indices(dev, planner, lengths, sizes.rows, values, output, layout,
                         [&](const index_t*, const auto& out) {
                           token_rows rows = counting(repeats, 0, 1, 0);
                           const bool shifted = sizes.traits().abutting && sizes.has_starts;
                           const scratch<> listed = shifted ? list_rows(planner, {sizes, at, {}}) : scratch<>();
                           if (tokens.rows != nullptr || listed.data() != nullptr) {
                             rows.starts = tokens.rows != nullptr ? tokens.rows : listed.data();
                             rows.sequence_stride = 0;
                             rows.start_stride = 1;
                           }
                           write_numbers(planner, rows, repeats, jagged::slice(out, 0, 0, repeats.sizes.total));
                         });
    });
  };
  plan_edit(dev, state, repeat, given);
}

}  // namespace jagged::detail
