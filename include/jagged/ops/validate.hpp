// Checks of untrusted host data that return the error rather than raise it, so they also serve without exceptions.
#pragma once

#include <optional>

#include "masks.hpp"
#include "rules.hpp"

namespace jagged {
namespace detail {

inline std::optional<error> verdict(const char* argument, fault f) {
  if (!f) return std::nullopt;
  f.argument = argument;
  return to_error(f);
}

template <class Array>
auto host_integers(const Array& array) {
  return input<cpu>(integers(array));
}

}  // namespace detail

/// Lengths are in [0, max_length], and their total fits their type and is at most `rows`.
template <class Lengths>
[[nodiscard]] std::optional<error> validate_lengths(const Lengths& lengths, index_t rows = detail::size_limit,
                                                    index_t max_length = detail::size_limit) {
  using namespace detail;
  const claims limits{false, false, min(rows, size_limit), clamp(max_length, -1, size_limit)};
  return verdict("lengths", measure(array_source("lengths", host_integers(lengths), limits)).problem);
}

/// There is at least one offset, and they are in [0, rows] and never decrease.
template <class Offsets>
[[nodiscard]] std::optional<error> validate_offsets(const Offsets& offsets, index_t rows = detail::size_limit) {
  using namespace detail;
  const auto v = host_integers(offsets);
  if (v.empty()) return verdict("offsets", {rule::size_differs, none, 0, 1});
  return verdict("offsets", first_fault(cpu{}, v.size(), rising{reader(v), min(rows, size_limit)}));
}

/// Batch sizes are not negative and never increase, and their total fits their type and is at most `rows`.
template <class BatchSizes>
[[nodiscard]] std::optional<error> validate_batch_sizes(const BatchSizes& batch_sizes,
                                                        index_t rows = detail::size_limit) {
  using namespace detail;
  const auto v = host_integers(batch_sizes);
  const fault order = first_fault(cpu{}, v.size(), falling{reader(v), size_limit, rule::increasing});
  return verdict("batch_sizes",
                 order ? order : measure(array_source("", v, {false, false, min(rows, size_limit)})).problem);
}

/// Indices or keys are in [0, rows).
template <class Indices>
[[nodiscard]] std::optional<error> validate_indices(const Indices& indices, index_t rows) {
  using namespace detail;
  const auto v = host_integers(indices);
  return verdict("indices", first_fault(cpu{}, v.size(), below{reader(v), max(rows, 0)}));
}

/// Each index below the size appears once.
template <class Permutation>
[[nodiscard]] std::optional<error> validate_permutation(const Permutation& permutation) {
  using namespace detail;
  const auto v = host_integers(permutation);
  if (const fault f = first_fault(cpu{}, v.size(), below{reader(v), v.size()})) return verdict("permutation", f);
  const scratch<> first(cpu{}, v.size());
  first_positions(cpu{}, v.size(), reader(v), first.data());
  return verdict("permutation", first_fault(cpu{}, v.size(), unrepeated{reader(v), first.data()}));
}

/// The mask has no holes.
template <class Mask>
[[nodiscard]] std::optional<error> validate_mask(const Mask& mask, align alignment = align::front) {
  using namespace detail;
  const auto cells = input<cpu>(mask);
  const auto test = mask_rule(cells, alignment);
  return verdict("mask", first_fault(cpu{}, cells.extent(0) * test.parts, test));
}

}  // namespace jagged
