// A way around the description of operands, for small host batches with contiguous values.
//
// Each function here does the whole call if a few comparisons show that it is valid, and returns whether it did.
// Anything else, every error included, is left to the general path.
#pragma once

#include <jagged/backend/cpu/backend.hpp>
#include <jagged/layout/batch.hpp>

namespace jagged::detail {

template <class Batch>
constexpr bool may_be_small(bool packed_too = false) {
  constexpr layout_traits t = batch_traits<Batch>;
  return Batch::space == memory::host && !t.own_views && t.has_padding == t.cells &&
         (t.strided() || (packed_too && t.ranked));
}

/// A batch as the few numbers that a small kernel needs. They are valid if it `is_small`.
template <class Batch>
struct small_batch {
  static constexpr layout_traits traits = batch_traits<Batch>;
  const Batch& batch;
  const layout_state& layout = state_of(batch.layout());
  index_t count = layout.sizes.count;
  index_t row_bytes = bytes_in_row();

  JAGGED_DETAIL_INLINE const auto& values() const { return access::values(batch); }
  JAGGED_DETAIL_INLINE index_t bytes_in_row() const {
    index_t bytes = size_of<typename Batch::fill_type>;
    for (int axis = 1; axis < Batch::rank; ++axis) bytes *= values().extent(axis + traits.token_axis());
    return bytes;
  }
  JAGGED_DETAIL_INLINE bool is_small(const cpu& dev) const {
    return row_bytes > 0 && values().is_contiguous() &&
           detail::is_small(dev, count, saturating_product(layout.sizes.slots(), row_bytes));
  }
  /// Whether it has this many sequences, and rows like those of a batch's values or of one row for each sequence.
  template <class View>
  JAGGED_DETAIL_INLINE bool matches(index_t sequences, const View& other) const {
    bool same = count == sequences;
    for (int axis = 1; axis < Batch::rank; ++axis)
      same = same && values().extent(axis + traits.token_axis()) == other.extent(axis + View::rank - Batch::rank);
    return same;
  }
  JAGGED_DETAIL_INLINE origins origin() const {
    origins at(layout.arrays.starts, address_of(values().data()));
    at.sequence_stride = traits.cells ? layout.sizes.width * row_bytes : 0;
    at.start_stride = traits.cells && layout.sizes.alignment == align::front ? 0 : row_bytes;
    return at;
  }
  JAGGED_DETAIL_INLINE small_side side() const { return {origin(), layout.arrays.offsets}; }
};

/// The copy to `to` of `parts`, whose lengths add up to its own.
template <class To>
JAGGED_DETAIL_INLINE bool copy_parts_small(const cpu& dev, const small_batch<To>& to, const small_side* parts,
                                           index_t part_count) {
  small_copy c{to.origin(), parts, part_count, to.count, to.row_bytes, address_of(to.values().data()), 0, {}};
  if constexpr (batch_traits<To>.cells) {
    const filler fill(&to.batch.fill(), size_of<typename To::fill_type>);
    if (!fill.repeats()) return false;
    c.cell_bytes = to.layout.sizes.rows * to.row_bytes;
    c.pattern = fill.pattern;
  }
  copy_small(dev, c);
  return true;
}

template <class From, class To>
JAGGED_DETAIL_INLINE bool can_copy_small(const cpu& dev, const small_batch<From>& from, const small_batch<To>& to) {
  return from.values().is_contiguous() && to.is_small(dev) && to.layout.sizes.disjoint &&
         from.matches(to.count, to.values()) && !hull_of(from.values()).meets(hull_of(to.values()));
}

/// The same for a view `[count, ...]`, which may be a broadcast of one row.
template <class T, int Rank, class To>
JAGGED_DETAIL_INLINE bool can_copy_small(const cpu& dev, const tensor_view<T, Rank>& rows, const small_batch<To>& to) {
  dims<Rank> one_row = rows.shape();
  one_row[0] = 1;
  return tensor_view<T, Rank>(unchecked{}, rows.data(), one_row, rows.strides()).is_contiguous() && to.is_small(dev) &&
         to.layout.sizes.disjoint && to.matches(rows.extent(0), rows) && !hull_of(rows).meets(hull_of(to.values()));
}

/// Such a view as a token for each sequence. `any` is an array with an entry for each.
template <class T, int Rank>
JAGGED_DETAIL_INLINE small_side single_rows(const tensor_view<T, Rank>& rows, const index_t* any) {
  origins at(any, address_of(rows.data()));
  at.sequence_stride = rows.stride(0) * size_of<T>;
  return {at, nullptr};
}

template <class From, class To>
bool copy_if_small([[maybe_unused]] const cpu& dev, [[maybe_unused]] const From& source,
                   [[maybe_unused]] const To& destination) {
  constexpr bool from_packed = batch_traits<From>.ranked;
  constexpr bool to_packed = batch_traits<To>.ranked;
  if constexpr (may_be_small<From>(!to_packed && !batch_traits<To>.cells) && may_be_small<To>(!from_packed)) {
    const small_batch<From> from{source};
    const small_batch<To> to{destination};
    if (!can_copy_small(dev, from, to) || (!from.layout.sizes.lengths.proves_equal(to.layout.sizes.lengths) &&
                                           std::memcmp(from.layout.arrays.offsets, to.layout.arrays.offsets,
                                                       to_size(to.count + 1) * sizeof(index_t)) != 0))
      return false;
    if (plan_small_move(from_packed || to_packed, to.row_bytes) == move_strategy::queue) return false;
    if constexpr (from_packed || to_packed) {
      const layout_arrays& packed = (to_packed ? to.layout : from.layout).arrays;
      const origins in_steps = to_packed ? to.origin() : from.origin();
      move_by_sequence<payload::rows>({packed.offsets, packed.starts, packed.index, in_steps.base, to.row_bytes,
                                       to_packed ? from.origin() : to.origin(), to.row_bytes},
                                      to_packed, to.row_bytes, 0, to.count);
      return true;
    } else {
      const small_side part = from.side();
      return copy_parts_small(dev, to, &part, 1);
    }
  } else {
    return false;
  }
}

template <class From, class Indices, class To>
bool gather_if_small(const cpu& dev, const From& from, const Indices& indices, const To& to) {
  const index_t count = indices.size();
  if (count == 0 || !is_small(dev, 0, to.size() * size_of<typename To::value_type>) || to.extent(0) != count)
    return false;
  index_t bytes = size_of<typename To::value_type>;
  for (int axis = 1; axis < To::rank; ++axis) bytes *= from.extent(axis) == to.extent(axis) ? to.extent(axis) : 0;
  return bytes > 0 && from.is_contiguous() && indices.is_contiguous() && to.is_contiguous() &&
         !hull_of(to).meets(hull_of(from)) && !hull_of(to).meets(hull_of(indices)) &&
         gather_small(dev, address_of(to.data()), address_of(from.data()), from.extent(0), indices.data(), count,
                      bytes);
}

template <class Batch, class View, class Op>
bool reduce_if_small([[maybe_unused]] const cpu& dev, [[maybe_unused]] const Batch& batch,
                     [[maybe_unused]] const View& out, [[maybe_unused]] const Op& op,
                     [[maybe_unused]] const typename View::value_type& if_empty) {
  using T = typename Batch::fill_type;
  using Out = typename View::value_type;
  if constexpr (may_be_small<Batch>() && has_lanes<T> && has_lanes<Out> && !is_one_of<Op, first, last> &&
                !is_monoid<Op>) {
    if constexpr (!may_not_fit<Op, T, Out>() &&
                  (sizeof(Out) > 1 || !(gives_position<Op> || std::is_same_v<Op, count_nonzero>))) {
      const small_batch<Batch> x{batch};
      if (!x.is_small(dev) || x.count == 0 || x.layout.sizes.max_length > tuning::chunk_rows ||
          !x.matches(out.extent(0), out) || !out.is_contiguous() || hull_of(out).meets(hull_of(x.values())))
        return false;
      return reduce_small<kernel_set_for<reducing<Op, T, Out>>(batch_reach<Batch>)>(
          dev,
          {x.origin(), x.layout.arrays.offsets, x.count, x.row_bytes / size_of<T>, x.traits.abutting,
           address_of(out.data())},
          reducing<Op, T, Out>{op, if_empty});
    }
  }
  return false;
}

}  // namespace jagged::detail
