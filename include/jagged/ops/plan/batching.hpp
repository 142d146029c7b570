// Host-only planners that share sequences among batches and among workers.
#pragma once

#include <jagged/ops/plan/detail/batching.hpp>

namespace jagged {

/// Batch k is sequences `order[offsets[k]]` to `order[offsets[k + 1] - 1]`, padded to `widths[k]`.
struct batch_plan {
  /// The number of batches.
  index_t count = 0;
  /// The sequences of each batch in turn.
  buffer<index_t> order;
  /// Where each batch starts in `order`, and where the last ends.
  std::vector<index_t> offsets{0};
  /// The longest length of each batch.
  std::vector<index_t> widths;
  /// The cells of all batches that hold no token.
  index_t padding = 0;
  /// How many more such cells there would be if batches were filled to the same limits in the caller's order.
  /// It is negative where that order happens to do better.
  index_t padding_saved = 0;

  /// The sequences of batch k, as `select_sequences` takes them.
  tensor_view<const index_t> sequences(index_t k) const& {
    const std::size_t at = detail::require_index("batch", k, count);
    if (at + 1 >= offsets.size()) return {};  // a move leaves `count` behind, as it does in any aggregate
    return slice(order.view(), 0, offsets[at], offsets[at + 1]);
  }
  void sequences(index_t k) const&& = delete;
};

/// Sorts sequences by falling length, ties in input order, and cuts them into batches that are as large as they can be:
/// at most `token_budget` cells once padded, and at most `max_sequences` sequences.
template <class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] batch_plan batch_by_length(const Lengths& lengths, index_t token_budget,
                                         index_t max_sequences = detail::index_max) {
  using namespace detail;
  require_within("token_budget", token_budget, 1, index_max);
  require_within("max_sequences", max_sequences, 1, index_max);
  buffer<index_t> sizes;
  const index_t longest = read_lengths(lengths, token_budget, fault_kind::above_capacity, sizes);
  const auto most_sequences = [&](index_t width) {
    return width == 0 ? max_sequences : detail::min(token_budget / width, max_sequences);
  };
  batch_plan plan;
  plan.order = make_buffer<index_t>(cpu{}, sizes.extent(0));
  index_t done = 0;
  by_falling_length(sizes, longest, [&](index_t length, const index_t* sequences, index_t size) {
    std::copy_n(sequences, size, plan.order.data() + done);
    // The batch that is open takes what it can, and the rest open batches of their own width.
    const index_t joining = detail::min(plan.offsets.back() - done, size);
    if (joining > 0) plan.padding = saturating_sum(plan.padding, joining * (plan.widths.back() - length));
    for (done += size; plan.offsets.back() < done; ++plan.count) {
      plan.offsets.push_back(detail::min(saturating_sum(plan.offsets.back(), most_sequences(length)), sizes.extent(0)));
      plan.widths.push_back(length);
    }
  });

  index_t unsorted = 0;
  index_t members = 0;
  index_t width = 0;
  index_t tokens = 0;
  for (const index_t n : sizes) {
    if (members == max_sequences || saturating_product(detail::max(width, n), members + 1) > token_budget) {
      unsorted = saturating_sum(unsorted, saturating_product(members, width) - tokens);
      members = width = tokens = 0;
    }
    ++members;
    width = detail::max(width, n);
    tokens += n;
  }
  plan.padding_saved = saturating_sum(unsorted, saturating_product(members, width) - tokens) - plan.padding;
  return plan;
}

/// Worker w gets `sequence_counts[w]` sequences from `sequence_displacements[w]`, whose catted values are `counts[w]`
/// elements from `displacements[w]`, counted from the first token.
template <class Index = index_t>
struct shard_plan {
  /// How many sequences each worker gets.
  std::vector<Index> sequence_counts;
  /// Each worker's first sequence.
  std::vector<Index> sequence_displacements;
  /// How many elements each worker gets.
  std::vector<Index> counts;
  /// Each worker's first element.
  std::vector<Index> displacements;
};

/// Cuts the sequences, in order, into `workers` shards so that the one with the most tokens has as few as it can.
/// A token counts as `row_elements` elements. `shard_by_tokens<int>` suits MPI and `<std::size_t>` NCCL; a figure that
/// the type cannot hold is an error.
template <class Index = index_t, class Lengths = detail::braced_integers, detail::if_flat<Lengths> = 0>
[[nodiscard]] shard_plan<Index> shard_by_tokens(const Lengths& lengths, index_t workers, index_t row_elements = 1) {
  using namespace detail;
  require_within("workers", workers, 1, detail::min(size_limit, PTRDIFF_MAX) / (3 * size_of<index_t>));
  require_within("row_elements", row_elements, 0);
  scratch<> memory;
  index_t count = 0;
  measurement found;
  with_host_lengths(lengths, [&](const auto& source) {
    count = source.count;
    memory = scratch<>(cpu{}, count + 1);
    *memory.data() = 0;
    found = measure(source, fault_kind::above,
                    [ends = memory.data() + 1](index_t b, index_t /*n*/, index_t total) { ends[b] = total; });
  });
  require("lengths", found.first_fault);
  require_addressable("row_elements", saturating_product(found.total, row_elements));
  const index_t* const offsets = memory.data();
  const std::vector<index_t> at = shard_boundaries(offsets, count, found.max_length, workers);
  shard_plan<Index> plan;
  const auto list = [&](const char* name, std::vector<Index>& out, const auto& figure) {
    out.resize(to_size(workers));
    for (std::size_t w = 0; w < out.size(); ++w) {
      require(name, unless_within(static_cast<index_t>(w), figure(w), 0, largest<Index>, fault_kind::above_type));
      out[w] = static_cast<Index>(figure(w));
    }
  };
  list("sequence_counts", plan.sequence_counts, [&](std::size_t w) { return at[w + 1] - at[w]; });
  list("sequence_displacements", plan.sequence_displacements, [&](std::size_t w) { return at[w]; });
  list("counts", plan.counts, [&](std::size_t w) { return (offsets[at[w + 1]] - offsets[at[w]]) * row_elements; });
  list("displacements", plan.displacements, [&](std::size_t w) { return offsets[at[w]] * row_elements; });
  return plan;
}

}  // namespace jagged
