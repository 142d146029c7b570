// Copies to and from a paged batch. The other side is cut at the same extents, which makes it one move between spans.
// What cannot be cut so goes through a catted batch in scratch memory.
#pragma once

#include <jagged/ops/detail/paged_rows.hpp>
#include <jagged/ops/move/detail/copy.hpp>

namespace jagged::detail {

struct cut_at_extents {
  addressing other;
  page_rows pages;
  index_t* starts;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    const index_t origin = other.origin(b) - pages.offsets[b] * other.token_stride;
    for (index_t e = pages.first_extents[b] + begin; e < pages.first_extents[b] + end; ++e)
      starts[e] = origin + pages.extent_offsets[e] * other.token_stride;
  }
};

/// Moves the tokens between a paged batch and one of the same lengths whose sequences are evenly spaced.
template <class Device>
void move_extents(const Device& dev, const operand& from, const operand& to, const void* fill) {
  const bool reads = from.traits().in_pages;
  const operand& cache = reads ? from : to;
  const layout_state& layout = cache.layout;
  move_job job = batch_job(from, to, fill, {});
  const auto replace = [](addressing& side, addressing by) {
    std::memcpy(by.inner, side.inner, sizeof by.inner);
    side = by;
  };
  scratch<> own_starts;
  replace(reads ? job.from : job.to, address_extents(dev, layout, cache.values.address, cache.values.strides[0],
                                                     cache.values.strides[1], own_starts));
  addressing& other = reads ? job.to : job.from;
  const layout_state& others = reads ? to.layout : from.layout;
  scratch<> starts;
  if (other.abutting && (others.known_on_host() || !others.sizes.has_starts)) {
    replace(other,
            extents_in_order(layout, other.base + others.sizes.first_row * other.token_stride, other.token_stride));
  } else {
    starts = scratch<>(dev, layout.sizes.parts);
    if (!layout.known_on_host()) clear(dev, starts.data(), layout.sizes.parts * size_of<index_t>);
    for_each_segment(dev, layout.sizes.count, layout.arrays.starts, layout.sizes.parts,
                     cut_at_extents{other, {layout.sizes, layout.arrays}, starts.data()});
    addressing cut = extents_at(layout, starts.data(), 0, 1, other.token_stride);
    cut.own_bits = other.base | other.sequence_stride | other.own_bits;
    replace(other, cut);
  }
  move_rows<payload::rows>(dev, job, identity{});
}

/// Scratch rows in catted order, for a batch's tokens. As an operand, it borrows the batch's running lengths.
template <class Device>
class passing_rows {
 public:
  passing_rows(const Device& dev, const operand& like) : layout_(like.layout) {
    layout_.sizes.kind = layout_kind::catted;
    layout_.sizes.rows = layout_.sizes.total;
    layout_.sizes.has_starts = false;
    layout_.sizes.parts = 0;
    layout_.sizes.disjoint = true;
    layout_.arrays.starts = layout_.arrays.offsets;
    layout_.on_host.starts = layout_.on_host.offsets;
    rows_ = like.values;
    --rows_.ndim;
    rows_.shape[0] = layout_.sizes.total;
    for (int axis = 1; axis < rows_.ndim; ++axis) rows_.shape[axis] = like.values.shape[axis + 1];
    memory_ = scratch<char>(dev, saturating_product(rows_.size(), rows_.element));
    rows_ = row_major(rows_, address_of(memory_.data()));
  }
  operand rows() const { return {layout_, rows_}; }

 private:
  layout_state layout_;
  raw_view rows_;
  scratch<char> memory_;
};

template <class Device, class Source, class Destination, class Map>
void copy_paged(const Device& dev, const Source& source, const Destination& destination, const Map& map,
                truncation cut) {
  constexpr bool reads = batch_traits<Source>.in_pages;
  constexpr bool writes = batch_traits<Destination>.in_pages;
  const operand from = any_input(dev, source);
  const operand to = [&] {
    if constexpr (writes)
      return paged_output(dev, destination);
    else
      return batch_output(dev, destination);
  }();
  const length_fit fit = match_lengths(dev, from.layout, to.layout, map, cut);
  require_same_rows("destination", from, to);
  constexpr layout_traits other_traits = reads ? batch_traits<Destination> : batch_traits<Source>;
  if constexpr (std::is_same_v<Map, identity> && reads != writes && !other_traits.by_step && !other_traits.picks_rows) {
    const operand& other = reads ? to : from;
    if (!fit.uneven && other.layout.sizes.own_ndim == 0 && !may_overlap(other, (reads ? from : to).values)) {
      move_extents(dev, from, to, &destination.fill());
      return write_padding(dev, to, destination);
    }
  }
  const void* const fill = &destination.fill();
  const auto move_plain = [&](const operand& a, const operand& b) {
    const move_job job = batch_job(a, b, fill, fit);
    if constexpr (batch_traits<Source>.picks_rows) {
      move_groups(dev, a, b, job, map);
    } else {
      move_rows<payload::rows>(dev, job, map);
      fill_bins<payload::rows>(dev, destination, job);
    }
  };
  const auto move_from = [&](const operand& rows) {
    if constexpr (writes) {
      const passing_rows<Device> passing(dev, to);
      move_plain(rows, passing.rows());
      move_extents(dev, passing.rows(), to, fill);
    } else {
      move_plain(rows, to);
    }
  };
  if constexpr (reads) {
    const passing_rows<Device> passing(dev, from);
    move_extents(dev, from, passing.rows(), fill);
    move_from(passing.rows());
  } else {
    move_from(from);
  }
}

}  // namespace jagged::detail
