// Joins nested batches. Level by level, each sequence of each part learns its place: where its items start in the
// result.
#pragma once

#include <jagged/ops/detail/jobs/parts.hpp>
#include <jagged/ops/layouts/detail/owned.hpp>
#include <jagged/ops/nested/detail/levels.hpp>

namespace jagged::detail {

struct stack_lengths {
  length_at<> length;
  index_t* sums;
  index_t* places;

  JAGGED_HOST_DEVICE void operator()(index_t b) const {
    places[b] = sums[b];
    sums[b] += length(b);
  }
};

struct add_starts {
  const index_t* offsets;
  index_t* places;

  JAGGED_HOST_DEVICE void operator()(index_t b) const { places[b] += offsets[b]; }
};

/// For item t of a part's sequence b: writes its length to its place in the result or, given the result's `offsets`,
/// notes where its own items start.
struct place_item {
  const index_t* parent_offsets;
  const index_t* parent_places;
  length_at<> length;
  const index_t* offsets;
  index_t* out;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t t) const {
    if (offsets == nullptr) {
      out[parent_places[b] + t] = length(parent_offsets[b] + t);
    } else {
      out[parent_offsets[b] + t] = offsets[parent_places[b] + t];
    }
  }
};

/// Gives `out`, whose layout has been built, a row of this shape for each token. The surplus of a capacity is zeros.
template <class Device, class T, int Rank>
void allocate_tokens(const Device& dev, owned_batch<catted<Device::space>, T, Rank>& out, dims<Rank> shape,
                     bool is_read) {
  shape[0] = out.layout().total();
  settle_in(out, memory_for(dev, out, bytes_for<T>(shape), is_read), shape, T{});
  if (!state_of(out.layout()).sizes.exact_total) clear(dev, out.values().data(), bytes_for<T>(shape));
}

template <class Device, class Parts, int Depth, class T, int Rank>
class nested_join {
  using result = nested_batch<nested<Depth, catted<Device::space>>, T, Rank>;

 public:
  /// `out` is none of the parts.
  static void run(const Device& dev, const Parts& parts, int level, result& out) {
    nested_join join(dev, parts, out);
    join.check_parts(level);
    whole_or_empty guard(out);
    scratch<> places = join.place_parents(level);
    for (int k = level; k < Depth; ++k) places = join.place_level(k, places);
    join.move_tokens(places);
    guard.done();
  }

 private:
  nested_join(const Device& dev, const Parts& parts, result& out) : dev_(dev), parts_(parts), out_(out) {}

  /// Level k of a part. Level -1 has one sequence, which holds all of level 0.
  template <class Part>
  catted<Device::space> upper_of(const Part& part, int k) const {
    return k < 0 ? equal_lengths(dev_, 1, part.size()) : access::upper(part)[to_size(k)];
  }

  /// Calls `use(the state of level k, the sequences of that level in the parts before, the part)`.
  template <class Use>
  index_t for_level(int k, const Use& use) const {
    index_t before = 0;
    for_each_part(parts_, [&](const auto& part) {
      const auto upper = k + 1 < Depth ? upper_of(part, k) : catted<Device::space>();
      const layout_state& state = usable(dev_, k + 1 < Depth ? state_of(upper) : state_of(part.leaves().layout()));
      use(state, before, part);
      before += state.sizes.count;
    });
    return before;
  }

  void check_parts(int level) {
    require_within("level", level, 0, Depth);
    if (level > 0 && count_parts(parts_) == 0) fail("parts", "is empty, but the levels above the join come from it");
    bool first = true;
    for_each_part(parts_, [&](const auto& part) {
      using Part = bare<decltype(part)>;
      static_assert(Part::layout_type::depth() == Depth, "jagged: the parts must have one depth");
      require_like_elements<bare<decltype(part.leaves())>, bare<decltype(out_.leaves())>>();
      const dims<Rank> row = rows_shape(part.leaves(), 0);
      if (std::exchange(first, false)) {
        row_ = row;
        shared_ = access::upper(part);
        parents_ = level == 0 ? 1 : level < Depth ? shared_[to_size(level - 1)].count() : part.leaves().size();
      }
      for (int axis = 1; axis < Rank; ++axis) require_extent("parts", axis, row[to_size(axis)], row_[to_size(axis)]);
      for (int k = 0; k + 1 < level; ++k) {
        match_lengths(dev_, layout_input(dev_, shared_[to_size(k)]),
                      layout_input(dev_, access::upper(part)[to_size(k)]), identity{}, std::nullopt, "parts");
      }
      if (level == 1) require_size("parts", part.size(), parents_);
      if (level > 1)
        require_size("parts", level < Depth ? access::upper(part)[to_size(level - 1)].count() : part.leaves().size(),
                     parents_);
      is_read_ = is_read_ || may_overlap(batch_input<true>(dev_, part.leaves()), raw(out_.values()));
    });
  }

  /// Builds level k of the result from its lengths, which those of that level in all parts make up.
  const index_t* build_level(int k, const index_t* lengths, index_t count, bool summed) {
    length_bounds bounds{true, true, 0, 0};
    for_level(k, [&](const layout_state& part, index_t /*before*/, const auto& /*batch*/) {
      bounds.total = require_addressable("parts", bounds.total + part.sizes.total);
      bounds.max_length =
          summed ? bounds.max_length + part.sizes.max_length : max(bounds.max_length, part.sizes.max_length);
      bounds.exact_total = bounds.exact_total && part.sizes.exact_total;
    });
    auto& level = k + 1 < Depth ? access::upper(out_)[to_size(k)] : access::layout(access::leaves(out_));
    build_catted(dev_, dev_,
                 lengths_by("parts", count, reader(lengths), Device::space == memory::host ? length_bounds{} : bounds),
                 into(level));
    return state_of(level).arrays.offsets;
  }

  /// The levels above `level`: the last of them grows, and the others stay.
  scratch<> place_parents(int level) {
    for (int k = 0; k + 1 < level; ++k)
      build_catted(dev_, "parts", shared_[to_size(k)], into(access::upper(out_)[to_size(k)]));
    scratch<> places(dev_, saturating_product(count_parts(parts_), parents_));
    const scratch<> sums(dev_, parents_);
    clear(dev_, sums.data(), parents_ * size_of<index_t>);
    for_level(level - 1, [&](const layout_state& part, index_t before, const auto& /*batch*/) {
      for_each_index(dev_, parents_, stack_lengths{{part.arrays.offsets}, sums.data(), places.data() + before});
    });
    if (level == 0) return places;
    const index_t* const offsets = build_level(level - 1, sums.data(), parents_, true);
    for (index_t p = 0, n = count_parts(parts_); p < n; ++p)
      for_each_index(dev_, parents_, add_starts{offsets, places.data() + p * parents_});
    return places;
  }

  scratch<> place_level(int k, const scratch<>& parent_places) {
    const index_t count = for_level(k, [](const auto&... /*any*/) {});
    scratch<> places(dev_, count);
    const scratch<> lengths(dev_, count);
    for (index_t* array : {places.data(), lengths.data()}) clear(dev_, array, count * size_of<index_t>);
    const auto each_item = [&](const index_t* offsets) {
      index_t items_before = 0;
      for_level(k - 1, [&](const layout_state& parent, index_t before, const auto& part) {
        const layout_state& own = usable<true>(
            dev_, k + 1 < Depth ? state_of(access::upper(part)[to_size(k)]) : state_of(part.leaves().layout()));
        for_each_token(dev_, parent.sizes.count, parent.arrays.offsets, parent.sizes.total,
                       place_item{parent.arrays.offsets,
                                  parent_places.data() + before,
                                  {own.arrays.offsets},
                                  offsets,
                                  offsets == nullptr ? lengths.data() : places.data() + items_before});
        items_before += own.sizes.count;
      });
    };
    each_item(nullptr);
    each_item(build_level(k, lengths.data(), count, false));
    return places;
  }

  void move_tokens(const scratch<>& places) {
    auto& leaves = access::leaves(out_);
    const std::shared_ptr<allocation> still_read = is_read_ ? access::memory_of(leaves) : nullptr;
    allocate_tokens(dev_, leaves, row_, is_read_);
    const operand to{no_layout(), raw(leaves.values())};
    for_level(Depth - 1, [&](const layout_state& own, index_t before, const auto& part) {
      move_job job = batch_job({own, raw(part.values())}, to, &leaves.fill(), {});
      job.to.count = own.sizes.count;
      job.to.offsets = own.arrays.offsets;
      job.to.starts = places.data() + before;
      job.to.slots = own.sizes.total;
      job.to.max_length = own.sizes.max_length;
      job.to.abutting = false;
      move_rows<payload::rows>(dev_, job, identity{});
    });
  }

  const Device& dev_;
  const Parts& parts_;
  result& out_;
  std::array<catted<Device::space>, Depth - 1> shared_;  // the first part's levels
  index_t parents_ = 1;
  dims<Rank> row_{};
  bool is_read_ = false;
};

/// The nested batch that owns a catted copy of `Batch`.
template <class Batch, class Layout = typename Batch::layout_type>
using owned_nested =
    nested_batch<nested<Layout::depth(), catted<Layout::space>>, std::remove_const_t<typename Batch::element_type>,
                 bare<decltype(std::declval<Batch>().leaves())>::rank>;

}  // namespace jagged::detail
