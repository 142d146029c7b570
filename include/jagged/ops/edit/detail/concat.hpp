// The work behind `concat_sequences`.
#pragma once

#include <jagged/ops/detail/jobs/small_batches.hpp>
#include <jagged/ops/edit/detail/join.hpp>

namespace jagged::detail {

/// Notes where a part's tokens go in each sequence: as bytes past its base if it is strided, and else as `firsts`.
struct append_part {
  length_at<> part;
  const index_t* starts;
  const index_t* own_strides;
  index_t own_ndim;
  index_t start_stride;
  index_t token_stride;
  index_t* used;
  index_t* places;
  bool is_first;

  JAGGED_HOST_DEVICE void operator()(index_t b) const {
    const index_t first = is_first ? 0 : used[b];
    const auto stride = static_cast<std::uint64_t>(own_strides != nullptr ? own_strides[b * own_ndim] : token_stride);
    // Unsigned, since lengths that are about to be refused may overflow.
    places[b] = static_cast<index_t>(static_cast<std::uint64_t>(starts[b] * start_stride) +
                                     static_cast<std::uint64_t>(first) * stride);
    used[b] = saturating_sum(first, part(b));
  }
};

struct fills_sequence {
  const index_t* used;
  length_at<> length;

  JAGGED_HOST_DEVICE fault operator()(index_t b) const {
    const index_t given = used != nullptr ? used[b] : 0;
    return given == length(b) ? fault{} : fault{fault_kind::length_differs, b, length(b), given};
  }
};

/// Narrow rows that are adjacent in every part go in one pass over the destination. Returns false, having written
/// nothing, if the parts do not suit that or their lengths are wrong.
inline bool concat_in_one_pass(const cpu& dev, const part_list<cpu>& parts, const operand& to) {
  const token_rows whole = to.rows();
  const quick_scratch<small_side> sides(dev, parts.size());
  index_t bytes = 0;
  small_side* side = sides.data();
  for (const auto& part : parts) {
    const move_job job = batch_job(part.batch, to, nullptr, {});
    bytes = job.row.bytes;
    const bool single = job.from.strided() && job.from.max_length == 1 && job.from.offsets[whole.count] == whole.count;
    if (job.row.pieces != 1 || !whole.is_dense(bytes) || !(single || job.from.is_dense(bytes))) return false;
    new (side++) small_side{job.from, single ? nullptr : job.from.offsets};
  }
  if (bytes == 0 || bytes > tuning::narrow_row_bytes) return false;
  return concat_sides(dev, {whole, whole.offsets}, whole.count, bytes, sides.data(), parts.size());
}

template <class Device>
void concat_parts(const Device& dev, const part_list<Device>& parts, const operand& to, const void* fill) {
  const token_rows whole = to.rows();
  const index_t count = whole.count;
  const bool strided = whole.strided();
  for (const auto& part : parts) {
    require_size("destination", count, part.batch.layout.sizes.count);
    require_same_rows("destination", part.batch, to);
  }
  require_parts_apart(dev, parts, to, false);
  if (count == 0) return;
  if constexpr (std::is_same_v<Device, cpu>) {
    if (concat_in_one_pass(dev, parts, to)) return;
  }
  const scratch<> memory(dev, saturating_product(parts.size() + 1, count));
  index_t* const used = memory.data();
  index_t* places = used;
  for (const auto& part : parts) {
    places += count;
    for_each_index(dev, count,
                   append_part{{part.batch.layout.arrays.offsets},
                               whole.starts_late() ? whole.firsts : whole.starts,
                               whole.own_strides,
                               whole.own_ndim,
                               strided ? whole.start_stride : index_t{whole.starts_late()},
                               strided ? whole.token_stride : 1,
                               used,
                               places,
                               &part == parts.begin()});
  }
  check(dev, "destination", count, fills_sequence{parts.size() > 0 ? used : nullptr, {whole.offsets}});
  places = used;
  for (const auto& part : parts) {
    move_job job = batch_job(part.batch, to, fill, {});
    job.to.width = none;
    job.to.pads_front = job.to.abutting = job.to.entries_abut = false;
    job.to = sequences_from(job.to, 0, part.batch.layout);
    (strided ? job.to.starts : job.to.firsts) = places += count;
    if (strided) job.to.start_stride = 1;
    move_rows<payload::rows>(dev, job, identity{});
  }
}

/// See small_batches.hpp.
template <class Parts, class To>
bool concat_if_small(const cpu& dev, const Parts& parts, const To& destination) {
  constexpr index_t most_parts = 4;
  small_side sides[most_parts];
  index_t count = 0;
  const small_batch<To> to{destination};
  for_each_part(parts, [&](const auto& part) {
    using Part = bare<decltype(part)>;
    bool suits = false;
    if constexpr (is_batch<Part>) {
      if constexpr (may_be_small<Part>() && Part::rank == To::rank) {
        const small_batch<Part> from{part};
        suits = count < most_parts && can_copy_small(dev, from, to);
        if (suits) sides[count] = from.side();
      }
    } else if constexpr (view_of<const Part>::rank == To::rank && view_of<const Part>::space == memory::host) {
      const auto rows = as_view(part);
      suits = count < most_parts && can_copy_small(dev, rows, to);
      if (suits) sides[count] = single_rows(rows, to.layout.arrays.offsets);
    }
    count = suits ? count + 1 : most_parts + 1;
  });
  if (count > most_parts) return false;
  index_t differences = 0;
  for (index_t b = 1; b <= to.count; ++b) {
    index_t left = to.layout.arrays.offsets[b];
    for (index_t k = 0; k < count; ++k) left -= sides[k].rows_before(b);
    differences |= left;
  }
  return differences == 0 && copy_parts_small(dev, to, sides, count);
}

}  // namespace jagged::detail
