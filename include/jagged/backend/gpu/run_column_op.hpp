// Launch planning for the primitives that compute on sequences on a GPU.
#pragma once

#include <jagged/backend/gpu/column_kernels.hpp>
#include <jagged/backend/gpu/staged_kernel.hpp>

namespace jagged::detail {

inline bool aligned_to(const column_job& job, const token_rows& rows, index_t bytes) {
  if (rows.own_ndim > 0 && job.row.axes > 0) return false;
  index_t bits = rows.base | rows.token_stride | rows.sequence_stride | rows.own_bits;
  for (int axis = 0; axis < job.row.axes; ++axis) bits |= rows.inner[axis];
  return bits % bytes == 0;
}

/// Sequences of up to `staged` tokens, unless that is 0, are done already.
template <int Width, class Runtime, class ColumnOp>
void run_teams(const gpu<Runtime>& dev, const column_job& job, const ColumnOp& op, index_t staged = 0) {
  constexpr pass kind = ColumnOp::kind;
  const index_t elements = job.row_elements();
  const index_t longest = job.x.max_length;
  const int across = lanes_for(elements / Width, warp_threads);
  const index_t typical = staged > 0 ? staged : job.total / job.count();
  const int along =
      ColumnOp::tokens == token_scope::all ? lanes_for(typical / loads_in_flight, warp_threads / across) : 1;
  const team_shape shape{across, along, divide_up(elements / Width, across)};
  const chunking cut{job.x.offsets, job.count(), staged > 0 ? staged : index_t{along} * lane_tokens};
  const index_t windows =
      ColumnOp::tokens == token_scope::all && longest > cut.size ? divide_up(job.total, cut.size) : 0;
  const scratch<typename ColumnOp::state> states(dev,
                                                 kind == pass::map ? 0 : saturating_product(2 * windows, elements));
  const scratch<> owners(dev, kind == pass::map ? 0 : windows);

  chunk_kernel<ColumnOp, Width> kernel{
      job, op, cut, shape, 2 * windows, staged > 0 ? 0 : job.count(), states.data(), owners.data(), false};
  launch(dev, shape.blocks(2 * windows + kernel.sequences), kernel);
  if constexpr (kind != pass::map) {
    const int chunk_lanes = lanes_for(longest / cut.size / (4 * loads_in_flight), warp_threads);
    const int column_lanes = lanes_for(elements, warp_threads / chunk_lanes);
    const team_shape merging{column_lanes, chunk_lanes, divide_up(elements, column_lanes)};
    launch(dev, merging.blocks(windows),
           merge_kernel<ColumnOp>{job, op, cut, merging, windows, states.data(), owners.data()});
    kernel.second_time = true;
    if (kind != pass::reduce) launch(dev, shape.blocks(2 * windows), kernel);
  }
}

/// Types of which four make one access, and whose states leave registers to spare.
template <class T>
inline constexpr bool packs_by_four = sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4;

template <int Width, class ColumnOp>
bool packs_align(const column_job& job, [[maybe_unused]] const ColumnOp& op) {
  const auto pack_bytes = [](index_t element) { return min(Width * element, 16); };
  if constexpr (decodes<ColumnOp>)  // codes are read at any alignment
    return op.table.block_columns % Width == 0 && aligned_to(job, job.out, pack_bytes(size_of<typename ColumnOp::out>));
  return job.columns() % Width == 0 && aligned_to(job, job.x, pack_bytes(size_of<typename ColumnOp::x>)) &&
         aligned_to(job, job.out, pack_bytes(size_of<typename ColumnOp::out>)) &&
         (!ColumnOp::has_y || ColumnOp::one_y || aligned_to(job, job.y, pack_bytes(size_of<typename ColumnOp::y>)));
}

/// One launch, or up to four if a sequence may be longer than a chunk.
template <reach_set Reach, class Runtime, class ColumnOp>
void run_column_op(const gpu<Runtime>& dev, const column_job& job, const ColumnOp& op) {
  using X = typename ColumnOp::x;
  using Out = typename ColumnOp::out;
  constexpr std::size_t state_bytes = sizeof(typename ColumnOp::state);
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr ((Reach & ~reach_columns) == 0 && can_stage<ColumnOp>()) {
    const auto one_array = [](const token_rows& rows, index_t bytes) { return rows.abutting && rows.is_dense(bytes); };
    if (job.row_elements() == 1 && one_array(job.x, size_of<X>) &&
        (ColumnOp::kind == pass::reduce || one_array(job.out, size_of<Out>))) {
      constexpr index_t window_tokens = staged_kernel<ColumnOp>::window_tokens;
      const index_t windows = divide_up(job.total + job.count(), window_tokens);
      launch(dev, windows, staged_kernel<ColumnOp>{job, op, windows});
      return run_teams<1>(dev, job, op, window_tokens);
    }
  }
  if constexpr ((Reach & reach_columns) != 0 && packs_by_four<X> && packs_by_four<typename ColumnOp::y> &&
                packs_by_four<Out> && state_bytes <= 8) {
    if constexpr (sizeof(X) == 2 && state_bytes <= 4) {
      if (packs_align<8>(job, op)) return run_teams<8>(dev, job, op);
    }
    if (packs_align<4>(job, op)) return run_teams<4>(dev, job, op);
  }
  run_teams<1>(dev, job, op);
}

/// Sends keys outside the targets to an extra group after them.
template <class Key>
struct key_or_spare {
  Key key;
  index_t spare;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return outside(key(i), spare) ? spare : key(i); }
};

/// Sorts the rows by key and reduces each group, so that no float is added atomically.
template <class Runtime, class Key, class Check, class ColumnOp>
void scatter_rows(const gpu<Runtime>& dev, const scatter_job& job, const Key& key, const Check& check_keys,
                  const ColumnOp& op) {
  check_keys();
  const index_t n = job.from.shape[0];
  const index_t targets = job.to.shape[0];
  const scratch<> order(dev, n);
  const scratch<> offsets(dev, targets + 2);
  group_by_key(dev, n, key_or_spare<Key>{key, targets}, targets + 1, writer(order.data()), writer(offsets.data()));
  const token_rows groups = abutting_rows(targets, offsets.data(), n, address_of(order.data()), size_of<index_t>);
  const raw_view weights{job.weights, 0, 1, {n}, {job.weight_stride}};
  column_job folds{picked_rows(groups, job.from), picked_rows(groups, weights), groups, job.row, n, 0};
  folds.out.base = job.to.address;
  folds.out.sequence_stride = job.to.strides[0];
  folds.out.start_stride = folds.out.token_stride = 0;
  folds.out.with_row_of(job.to);
  run_column_op<reach_of(row_kind::picks) | reach_columns>(dev, folds, op);
}

}  // namespace jagged::detail
