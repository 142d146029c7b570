// Sequences of sequences. Each level is a layout of its own, whose items are the sequences of the next.
//
//   [[[a b] [c]] [] [[d]]]    level 0 has the lengths 2 0 1, and level 1, the leaves, has 2 1 1.
#pragma once

#include <jagged/layout/layouts.hpp>

namespace jagged {

template <class Layout, class T, int Rank>
class nested_batch;

/// `Depth` levels, from `nest`. All are catted but the last, which may also be spans or paged.
template <int Depth, class Leaves = catted<>>
class nested {
  static_assert(Depth >= 2, "jagged: a nested layout has at least two levels");
  static_assert(std::is_same_v<Leaves, catted<Leaves::space>> || std::is_same_v<Leaves, spans<Leaves::space>> ||
                    std::is_same_v<Leaves, paged<Leaves::space>>,
                "jagged: the last level of a nested layout is catted, spans or paged");

 public:
  /// The layout of the last level.
  using leaves_type = Leaves;
  /// The memory that its data is in.
  static constexpr memory space = Leaves::space;

  /// The number of levels.
  static constexpr int depth() { return Depth; }
  /// The number of sequences of level 0.
  index_t count() const { return upper_[0].count(); }
  /// The number of tokens, or the declared capacity.
  index_t total() const { return leaves_.total(); }

  /// Level k, from the outside. For the last, if it is not catted, use `leaves()`.
  const catted<space>& level(int k) const& {
    if constexpr (detail::traits<Leaves>.abutting) {
      if (k == Depth - 1) return leaves_;
    } else {
      if (k == Depth - 1) detail::fail("level", "is the last, which is not catted; use leaves()");
    }
    detail::require_index("level", k, Depth);
    return upper_[detail::to_size(k)];
  }
  catted<space> level(int k) const&& { return level(k); }
  /// The last level, which is the layout of the tokens.
  const Leaves& leaves() const& { return leaves_; }
  Leaves leaves() const&& { return leaves_; }

  /// Returns the nested batch of `values`, which are as the leaves need them.
  template <class Values>
  auto over(Values&& values, const detail::value_of<Values>& fill = {}) const {
    auto tokens = leaves_.over(std::forward<Values>(values), fill);
    nested_batch<nested, typename decltype(tokens)::element_type, decltype(tokens)::rank> result;
    detail::access::upper(result) = upper_;
    auto& leaves = detail::access::leaves(result);
    decltype(tokens)& plain = leaves;  // nvcc 13 would assign to a copy after a cast
    plain = std::move(tokens);
    return result;
  }

 private:
  friend detail::access;

  std::array<catted<space>, Depth - 1> upper_;
  Leaves leaves_;
};

/// A nested layout joined to its values. One from `to_catted` keeps them alive, as its copies do.
template <class Layout, class T, int Rank = 1>
class nested_batch {
  using leaves_batch = batch<typename Layout::leaves_type, T, Rank>;

 public:
  /// The type of the elements, which is const if they are read-only.
  using element_type = T;
  /// The type of its layout.
  using layout_type = Layout;

  /// Its nested layout.
  Layout layout() const {
    Layout result;
    detail::access::upper(result) = upper_;
    detail::access::leaves(result) = leaves_.layout();
    return result;
  }
  /// The batch of the last level.
  const leaves_batch& leaves() const& { return leaves_; }
  leaves_batch leaves() const&& { return leaves_; }
  /// Returns the view of the leaves' values.
  auto values() const& { return leaves_.values(); }
  void values() const&& = delete;
  /// The number of sequences of level 0.
  index_t size() const { return upper_[0].count(); }

 private:
  friend detail::access;

  std::array<catted<Layout::space>, Layout::depth() - 1> upper_;
  owned_batch<typename Layout::leaves_type, T, Rank> leaves_;
};

namespace detail {

template <class T>
inline constexpr bool is_nested_batch = false;
template <class Layout, class T, int Rank>
inline constexpr bool is_nested_batch<nested_batch<Layout, T, Rank>> = true;

}  // namespace detail
}  // namespace jagged
