// Builds packed and padded layouts.
#pragma once

#include <jagged/ops/detail/builds/build.hpp>

namespace jagged::detail {

/// The sort key of the sequence at place i of `order`, or of sequence i if that is null.
struct shortness {
  length_at<> length;
  const index_t* order;
  index_t max_length;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const {
    return max_length - length(order != nullptr ? order[i] : i);
  }
};

struct assign_rank {
  index_t* sorted;
  index_t* ranks;
  const index_t* tie_order;

  JAGGED_HOST_DEVICE void operator()(index_t rank) const {
    if (tie_order != nullptr) sorted[rank] = tie_order[sorted[rank]];
    ranks[sorted[rank]] = rank;
  }
};

struct length_by_rank {
  length_at<> length;
  const index_t* sorted;

  JAGGED_HOST_DEVICE index_t operator()(index_t rank) const { return length(sorted[rank]); }
};

/// Given that `longer` sequences have a key below v, and so are longer than step `max_length - v`.
struct store_step {
  layout_arrays arrays;
  index_t count;
  index_t max_length;

  JAGGED_HOST_DEVICE void operator()(index_t v, index_t longer) const {
    const index_t t = max_length - v;
    if (v > 0) arrays.batch_sizes[t] = longer;
    arrays.index[t] = longer * t + arrays.sorted_offsets[count] - arrays.sorted_offsets[longer];
  }
};

/// Each item reads every length. The first `count` each place a sequence, and the rest each write a step.
struct rank_by_comparing {
  layout_arrays arrays;
  const index_t* tie_order;
  index_t count;
  index_t max_length;

  JAGGED_HOST_DEVICE void operator()(index_t i) const {
    const auto sequence = [&](index_t place) { return tie_order != nullptr ? tie_order[place] : place; };
    const length_at<> length{arrays.offsets};
    const index_t n = i < count ? length(sequence(i)) : i - count;
    const index_t ties = i < count ? i : 0;
    index_t before = 0;
    index_t tokens = 0;
    for (index_t j = 0; j < count; ++j) {
      const index_t other = length(sequence(j));
      const bool first = other > n || (other == n && j < ties);
      before += first;
      tokens += first ? other : 0;
    }
    if (i < count) {
      arrays.sorted[before] = sequence(i);
      arrays.starts[sequence(i)] = before;
      arrays.sorted_offsets[before + 1] = tokens + n;
    } else {
      if (n == 0) arrays.sorted_offsets[0] = 0;
      if (n < max_length) arrays.batch_sizes[n] = before;
      arrays.index[n] = before * n + arrays.offsets[count] - tokens;
    }
  }
};

template <class Planner>
JAGGED_DETAIL_NOINLINE void rank_by_sorting(const Planner& planner, index_t count, index_t longest,
                                            const index_t* tie_order, const layout_arrays a) {
  sort_by_key(planner, count, shortness{{a.offsets}, tie_order, longest}, longest, a.sorted, a.starts);
  for_each_index(planner, count, assign_rank{a.sorted, a.starts, tie_order});
  scan(planner, count, length_by_rank{{a.offsets}, a.sorted}, writer(a.sorted_offsets));
  count_below(planner, count, shortness{{a.sorted_offsets}, nullptr, longest}, longest + 1,
              store_step{a, count, longest});
}

struct packed_recipe : plain_recipe {
  const index_t* tie_order;

  static void shape(layout_sizes& sizes) { sizes.has_starts = true; }
  template <class Planner>
  void finish(const Planner& planner, const layout_sizes& sizes, const layout_arrays& a) const {
    const index_t count = sizes.count;
    const index_t longest = sizes.max_length;
    if constexpr (Planner::space == memory::host) {
      if (longest <= tuning::counted_steps * (count + tuning::counted_slack))
        return rank_by_counting(count, longest, tie_order, a);
    } else if (count <= tuning::compared_sequences &&
               longest <= tuning::compared_steps) {  // one launch, where sorting takes several and scratch memory
      return for_each_index(planner, count + longest + 1, rank_by_comparing{a, tie_order, count, longest});
    }
    rank_by_sorting(planner, count, longest, tie_order, a);
  }
};

template <class Device, class Planner, class Length, class Target>
void build_packed(const Device& dev, const Planner& planner, const given_lengths<Length>& source,
                  const Target& target) {
  build_at_once(dev, planner, layout_kind::packed, source, target, packed_recipe{{}, source.tie_order});
}

template <class Device, class Lengths, class Target>
void build_packed(const Device& dev, const char* name, const Lengths& lengths, const Target& target) {
  as_one_function<Device>([&] {
    with_lengths<true>(dev, name, lengths, target.life,
                       [&](const auto& planner, const auto& source) { build_packed(dev, planner, source, target); });
  });
}

template <class Length>
struct capped {
  Length length;
  index_t cap;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return min(length(b), cap); }
};

template <class Length>
inline constexpr bool reads_uint64<capped<Length>> = reads_uint64<Length>;

struct padding_options {
  index_t width;
  align alignment = align::front;
  truncation cut = truncation::never;
};

struct padded_recipe : plain_recipe {
  padding_options pad;
  index_t cells;

  void shape(layout_sizes& sizes) const {
    sizes.rows = cells;
    sizes.width = pad.width;
    sizes.alignment = pad.alignment;
    sizes.cut = pad.cut;
    sizes.has_starts = pad.alignment == align::back;
  }
  auto last(const layout_sizes& sizes, const layout_arrays& a) const {
    return loop_step{sizes.has_starts ? sizes.count : 0,
                     assign{shortness{{a.offsets}, nullptr, pad.width}, writer(a.starts)}};
  }
};

template <class Device, class Planner, class Length, class Target>
void build_padded(const Device& dev, const Planner& planner, const given_lengths<Length>& given,
                  const padding_options& pad, const Target& target) {
  require_within("width", pad.width, 0);
  const index_t cells = require_addressable("width", saturating_product(given.count, pad.width));
  const bool cuts = pad.cut != truncation::never;
  const bool binds = pad.width < given.bounds.max_length;
  auto source =
      lengths_by(given.name, given.count, capped<Length>{given.length, cuts ? pad.width : index_max}, given.bounds);
  source.type_limit = given.type_limit;
  source.reads = given.reads;
  source.inherited = given.inherited;
  source.checked = given.checked && !binds;
  source.bounds.max_length = min(given.bounds.max_length, pad.width);
  if (cuts && binds) {
    // Fewer tokens are left than were declared: count them if that is possible here.
    source.bounds.exact_total = false;
    source.bounds.declared = given.bounds.declared && !(given.checked && Planner::space == memory::host);
  } else {
    source.lengths = given.lengths;
  }

  build_at_once(dev, planner, layout_kind::padded, source, target,
                padded_recipe{{binds ? fault_kind::above_width : fault_kind::above}, pad, cells});
}

template <class Device, class Lengths, class Target>
void build_padded(const Device& dev, const Lengths& lengths, const padding_options& pad, const Target& target) {
  as_one_function<Device>([&] {
    with_lengths<true>(dev, "lengths", lengths, target.life, [&](const auto& planner, const auto& source) {
      build_padded(dev, planner, source, pad, target);
    });
  });
}

}  // namespace jagged::detail
