// Checks of untrusted host data that return the error rather than raise it, so they also serve without exceptions.
#pragma once

#include <jagged/ops/layouts/detail/validate.hpp>

namespace jagged {

/// Lengths are in [0, max_length], and their total fits their type and is at most `rows`.
template <class Lengths = detail::braced_integers>
[[nodiscard]] std::optional<error> validate_lengths(const Lengths& lengths, index_t rows = detail::size_limit,
                                                    index_t max_length = detail::size_limit) {
  using namespace detail;
  const length_bounds limits{false, false, detail::min(rows, size_limit), clamp(max_length, -1, size_limit)};
  return as_error("lengths", measure(lengths_in_array("lengths", host_integers(lengths), limits)).first_fault);
}

/// There is at least one offset, and they are in [0, rows] and never decrease.
template <class Offsets = detail::braced_integers>
[[nodiscard]] std::optional<error> validate_offsets(const Offsets& offsets, index_t rows = detail::size_limit) {
  using namespace detail;
  const auto v = host_integers(offsets);
  if (v.empty()) return as_error("offsets", {fault_kind::size_differs, none, 0, 1});
  return as_error("offsets", first_fault(cpu{}, v.size(), rising{reader(v), detail::min(rows, size_limit)}));
}

/// Batch sizes are in [0, count] and never increase, and their total fits their type and is at most `rows`.
template <class BatchSizes = detail::braced_integers>
[[nodiscard]] std::optional<error> validate_batch_sizes(const BatchSizes& batch_sizes,
                                                        index_t rows = detail::size_limit,
                                                        index_t count = detail::size_limit) {
  using namespace detail;
  const auto v = host_integers(batch_sizes);
  const fault order =
      first_fault(cpu{}, v.size(), falling{reader(v), detail::min(count, size_limit), fault_kind::increasing});
  return as_error(
      "batch_sizes",
      order ? order : measure(lengths_in_array("", v, {false, false, detail::min(rows, size_limit)})).first_fault);
}

/// Each span lies within `rows`.
template <class Starts = detail::braced_integers, class Lengths = detail::braced_integers>
[[nodiscard]] std::optional<error> validate_spans(const Starts& starts, const Lengths& lengths, index_t rows) {
  using namespace detail;
  if (auto problem = validate_lengths(lengths)) return problem;
  const auto v = host_integers(starts);
  const auto n = host_integers(lengths);
  if (v.size() != n.size()) return as_error("starts", {fault_kind::size_differs, none, v.size(), n.size()});
  const span_within<value_of<const Starts>, decltype(reader(n))> test{reader(v), reader(n),
                                                                      clamp(rows, -1, size_limit)};
  return as_error("starts", first_fault(cpu{}, v.size(), test));
}

/// Indices are in [0, rows), or `none`.
template <class Indices>
[[nodiscard]] std::optional<error> validate_indices(const Indices& indices, index_t rows) {
  using namespace detail;
  const auto v = host_integers(indices);
  return as_error("indices", first_fault(cpu{}, v.size(),
                                         valid_index<value_of<const Indices>>{reader(v), clamp(rows, 0, size_limit)}));
}

/// Keys are in [0, group_count).
template <class Keys>
[[nodiscard]] std::optional<error> validate_keys(const Keys& keys, index_t group_count) {
  using namespace detail;
  const auto v = host_integers(keys);
  return as_error("keys", first_fault(cpu{}, v.size(), below{reader(v), detail::max(group_count, 0)}));
}

/// Row ids are in [0, count) and never decrease.
template <class Ids>
[[nodiscard]] std::optional<error> validate_row_ids(const Ids& row_ids, index_t count) {
  using namespace detail;
  const auto v = host_integers(row_ids);
  return as_error("row_ids", first_fault(cpu{}, v.size(), rising{reader(v), detail::max(count, 0) - 1}));
}

/// Each index below the size appears once.
template <class Permutation>
[[nodiscard]] std::optional<error> validate_permutation(const Permutation& permutation) {
  using namespace detail;
  const auto v = host_integers(permutation);
  if (const fault f = first_fault(cpu{}, v.size(), below{reader(v), v.size()})) return as_error("permutation", f);
  const scratch<> first(cpu{}, v.size());
  first_positions(cpu{}, v.size(), reader(v), first.data());
  return as_error("permutation", first_fault(cpu{}, v.size(), unrepeated{reader(v), first.data()}));
}

/// The mask has no holes.
template <class Mask>
[[nodiscard]] std::optional<error> validate_mask(const Mask& mask, align alignment = align::front,
                                                 detail::cell_of<Mask> off = {}) {
  using namespace detail;
  const auto cells = input<cpu>(mask);
  const auto test = mask_check(cells, alignment, off);
  return as_error("mask", first_fault(cpu{}, cells.extent(0) * test.parts, test));
}

}  // namespace jagged
