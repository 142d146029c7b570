// The work behind the calls in ops/nested/equal.hpp. Each leaf looks for the first one in its group that equals it.
#pragma once

#include <jagged/ops/detail/jobs/columns.hpp>
#include <jagged/ops/indices/detail/permutations.hpp>
#include <jagged/ops/nested/detail/levels.hpp>

namespace jagged::detail {

/// In groups of up to this many, a leaf is compared with all before it. In larger ones, with those of the same hash.
inline constexpr index_t compared_leaves = 16;

template <class T>
struct leaf_tokens {
  token_rows rows;

  /// From the end, since hypotheses share their beginnings.
  JAGGED_HOST_DEVICE bool equal(index_t a, index_t b) const {
    index_t n = rows.length(a);
    if (n != rows.length(b)) return false;
    const row_cursor x = rows.cursor(a);
    const row_cursor y = rows.cursor(b);
    while (n > 0 && *pointer_to<const T>(x(n - 1)) == *pointer_to<const T>(y(n - 1))) --n;
    return n == 0;
  }
  JAGGED_HOST_DEVICE std::uint64_t hash(index_t b, index_t seed) const {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
    const row_cursor x = rows.cursor(b);
    std::uint64_t mixed = (static_cast<std::uint64_t>(seed) + 1) * odd;
    for (index_t t = 0, n = rows.length(b); t < n; ++t)
      mixed = ((mixed ^ mixed >> 29) + static_cast<std::uint64_t>(*pointer_to<const T>(x(t))) + 1) * odd;
    return mixed;
  }
};

template <class T>
struct compare_with_earlier {
  leaf_tokens<T> leaves;
  const index_t* groups;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t g, index_t t) const {
    const index_t own = groups[g] + t;
    index_t other = groups[g];
    while (other < own && !leaves.equal(other, own)) ++other;
    firsts[own] = other;
  }
};

template <class T>
struct hash_leaf {
  leaf_tokens<T> leaves;
  const index_t* groups;
  int bits;
  index_t* hashes;
  index_t* group_starts;

  JAGGED_HOST_DEVICE void operator()(index_t g, index_t t) const {
    hashes[groups[g] + t] = static_cast<index_t>(leaves.hash(groups[g] + t, g) >> (64 - bits));
    group_starts[groups[g] + t] = groups[g];
  }
};

/// For place p of the leaves in the stable order of their hashes. `firsts` comes with the start of each leaf's group.
template <class T>
struct compare_same_hash {
  leaf_tokens<T> leaves;
  const index_t* hashes;
  const index_t* order;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t p) const {
    const index_t own = order[p];
    const index_t start = firsts[own];
    if (start == none) return;
    index_t q = partition_point(0, p, [&](index_t i) {
      return hashes[order[i]] < hashes[own] || (hashes[order[i]] == hashes[own] && order[i] < start);
    });
    while (q < p && !leaves.equal(order[q], own)) ++q;
    firsts[own] = order[q];
  }
};

struct is_own_first {
  const index_t* firsts;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return firsts[i] == i; }
};

struct class_of_leaf {
  const index_t* classes_before;
  index_t* firsts;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    if (firsts[i] != none) firsts[i] = classes_before[firsts[i]];
  }
};

/// Writes the first equal leaf in its group for each, or `none` for the surplus of a capacity.
template <class T, class Device>
void find_first_equals(const Device& dev, const layout_state& groups, const leaf_tokens<T>& leaves, index_t* firsts) {
  const index_t n = groups.sizes.total;
  const index_t* const offsets = groups.arrays.offsets;
  if (!groups.sizes.exact_total) for_each_index(dev, n, assign{constant{none}, writer(firsts)});
  if (groups.sizes.max_length <= compared_leaves)
    return for_each_token(dev, groups.sizes.count, offsets, n, compare_with_earlier<T>{leaves, offsets, firsts});
  const int bits = bit_width(n) + 4;
  const scratch<> words(dev, 3 * n);
  index_t* const order = words.data() + n;
  if (!groups.sizes.exact_total) clear(dev, words.data(), n * size_of<index_t>);
  for_each_token(dev, groups.sizes.count, offsets, n, hash_leaf<T>{leaves, offsets, bits, words.data(), firsts});
  sort_by_key(dev, n, reader(words.data()), (index_t{1} << bits) - 1, order, order + n);
  for_each_index(dev, n, compare_same_hash<T>{leaves, words.data(), order, firsts});
}

template <class Device, class Batch>
void group_equal_leaves(const Device& dev, const catted<Device::space>& parents, const Batch& batch,
                        grouping<Device::space>& classes, catted<Device::space>& layout) {
  using T = typename Batch::fill_type;
  static_assert(std::is_integral_v<T> && Batch::rank == 1, "jagged: the tokens to compare are single integers");
  constexpr bool on_host = Device::space == memory::host;
  const layout_state& groups = layout_input(dev, parents);
  const index_t n = groups.sizes.total;
  const quick_scratch<> keys(dev, n);
  const quick_scratch<> before(dev, n + 1);
  find_first_equals(dev, groups, leaf_tokens<T>{batch_input(dev, batch).rows()}, keys.data());
  scan(dev, n, is_own_first{keys.data()}, writer(before.data()));
  for_each_index(dev, n, class_of_leaf{before.data(), keys.data()});
  const views_set_aside<Device::space> views(classes);
  build_grouping<true>(dev, n, reader(keys.data()), on_host ? before.data()[n] : n, into(classes), nullptr);
  const merged_length<2> in_each{{groups.arrays.offsets, before.data()}, 2};
  build_edited(dev, dev, lengths_by("batch", parents.count(), in_each, bounds_on(dev, {}, n, parents.max_length())), n,
               layout);
}

}  // namespace jagged::detail
