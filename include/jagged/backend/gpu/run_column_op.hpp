// Launch planning for the primitives that compute on sequences on a GPU.
#pragma once

#include <jagged/backend/gpu/column_kernels.hpp>
#include <jagged/backend/gpu/staged_kernel.hpp>

namespace jagged::detail {

inline bool aligned_to(const token_rows& rows, index_t bytes) {
  const addressing& a = rows.at;
  if (a.own_ndim > 0 && rows.row.axes > 0) return false;
  index_t bits =
      rows.pick_bytes != 0 ? rows.table | rows.table_stride : a.base | a.token_stride | a.sequence_stride | a.own_bits;
  for (int axis = 0; axis < rows.row.axes; ++axis)
    bits |= rows.pick_bytes != 0 ? rows.table_inner[axis] : a.inner[axis];
  return bits % bytes == 0;
}

/// Sequences of up to `staged` tokens, unless that is 0, are done already.
template <int Width, class Runtime, class ColumnOp>
void run_teams(const gpu<Runtime>& dev, const column_job& job, const ColumnOp& op, index_t staged = 0) {
  constexpr pass kind = ColumnOp::kind;
  const index_t elements = job.row_elements();
  const index_t longest = job.x.at.max_length;
  const int across = lanes_for(elements / Width, warp_threads);
  const index_t typical = staged > 0 ? staged : job.total / job.count();
  const int along =
      ColumnOp::tokens == token_scope::all ? lanes_for(typical / loads_in_flight, warp_threads / across) : 1;
  const team_shape shape{across, along, divide_up(elements / Width, across)};
  const chunking cut{job.x.at.offsets, job.count(), staged > 0 ? staged : index_t{along} * lane_tokens};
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
bool packs_align(const column_job& job) {
  const auto pack_bytes = [](index_t element) { return min(Width * element, 16); };
  return job.columns % Width == 0 && aligned_to(job.x, pack_bytes(size_of<typename ColumnOp::x>)) &&
         aligned_to(job.out, pack_bytes(size_of<typename ColumnOp::out>)) &&
         (!ColumnOp::has_y || ColumnOp::one_y || aligned_to(job.y, pack_bytes(size_of<typename ColumnOp::y>)));
}

/// One launch, or up to four if a sequence may be longer than a chunk.
template <class Runtime, class ColumnOp>
void run_column_op(const gpu<Runtime>& dev, const column_job& job, const ColumnOp& op) {
  using X = typename ColumnOp::x;
  using Out = typename ColumnOp::out;
  constexpr std::size_t state_bytes = sizeof(typename ColumnOp::state);
  if (job.count() == 0 || job.row_elements() == 0) return;
  if constexpr (can_stage<ColumnOp>()) {
    const auto one_array = [](const token_rows& rows, index_t bytes) {
      return rows.at.abutting && rows.is_dense(bytes);
    };
    if (job.row_elements() == 1 && one_array(job.x, size_of<X>) &&
        (ColumnOp::kind == pass::reduce || one_array(job.out, size_of<Out>))) {
      constexpr index_t window_tokens = staged_kernel<ColumnOp>::window_tokens;
      const index_t windows = divide_up(job.total + job.count(), window_tokens);
      launch(dev, windows, staged_kernel<ColumnOp>{job, op, windows});
      return run_teams<1>(dev, job, op, window_tokens);
    }
  }
  if constexpr (packs_by_four<X> && packs_by_four<typename ColumnOp::y> && packs_by_four<Out> && state_bytes <= 8) {
    if constexpr (sizeof(X) == 2 && state_bytes <= 4) {
      if (packs_align<8, ColumnOp>(job)) return run_teams<8>(dev, job, op);
    }
    if (packs_align<4, ColumnOp>(job)) return run_teams<4>(dev, job, op);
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
  const addressing groups = abutting_rows(targets, offsets.data(), n, address_of(order.data()), size_of<index_t>);
  const auto picked = [&](index_t table, index_t stride) {
    token_rows rows(groups);
    rows.pick_bytes = sizeof(index_t);
    rows.table = table;
    rows.table_stride = stride;
    return rows;
  };
  column_job folds{picked(job.from.address, job.from.strides[0]),
                   picked(job.weights, job.weight_stride),
                   {abutting_rows(targets, offsets.data(), n, job.to.address, 0)},
                   job.row.pieces,
                   job.row.bytes,
                   n};
  folds.out.at.sequence_stride = job.to.strides[0];
  for (int axis = 1; axis < job.to.ndim; ++axis) {
    folds.x.table_inner[axis - 1] = job.from.strides[axis];
    folds.out.at.inner[axis - 1] = job.to.strides[axis];
  }
  folds.x.row = folds.y.row = folds.out.row = job.row;
  run_column_op(dev, folds, op);
}

}  // namespace jagged::detail
