// The fold engine's kernels, for each instruction set.
#pragma once

#include <algorithm>
#include <jagged/backend/cpu/fold/bag_walks.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

namespace jagged::detail {

/// Whether all the types of a column operation go into vectors.
template <class ColumnOp, class W = typename ColumnOp::work>
inline constexpr bool vectorizes = has_lanes<typename ColumnOp::x>&& has_lanes<W>&& has_lanes<typename ColumnOp::out> &&
                                   (!ColumnOp::has_y ||
                                    has_lanes<typename ColumnOp::y>)&&(!is_monoid<typename ColumnOp::operation> ||
                                                                       sizeof(W) >= sizeof(typename ColumnOp::x));

/// Whether it has `peak_rows`.
template <class Op>
inline constexpr bool sums_exponentials = is_one_of<Op, logsumexp, softmaxing<false>, softmaxing<true>>;

/// Whether it has `held_rows`.
template <class ColumnOp>
inline constexpr bool holds_sums =
    vectorizes<ColumnOp>&& ColumnOp::kind == pass::reduce&& is_one_of<typename ColumnOp::operation, sum, mean>&&
                                                 std::is_floating_point_v<typename ColumnOp::work>;

/// Whether it has `swept_scan`.
template <class ColumnOp>
inline constexpr bool sweeps_scan =
    ColumnOp::kind == pass::scan&& is_one_of<typename ColumnOp::operation, running<sum>, sum, jagged::min, jagged::max>;

/// Whether it has `bag_rows`.
template <class ColumnOp>
inline constexpr bool holds_picks =
    vectorizes<ColumnOp>&& ColumnOp::kind ==
        pass::reduce&& is_one_of<typename ColumnOp::operation, sum, mean, jagged::min, jagged::max>&&
            std::is_floating_point_v<typename ColumnOp::work> &&
    sizeof(typename ColumnOp::out) <= sizeof(typename ColumnOp::work);

/// Whether it has `few_columns` with no instruction set's help. Costlier folds are faster in vectors however few lanes
/// they fill.
template <class ColumnOp, class Op = typename ColumnOp::operation>
inline constexpr bool has_portable_loop =
    vectorizes<ColumnOp>&& ColumnOp::kind != pass::normalize &&
    !is_one_of<fp16, typename ColumnOp::x, typename ColumnOp::out> &&
    (is_monoid<Op> || is_one_of<Op, sum, count_nonzero, mean, jagged::min, jagged::max, running<sum>>);

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/functions.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/states.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/codes.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/bag_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/held_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/wide_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/swept_scan.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/peak_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/row_period.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/narrow_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/few_columns.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/choose.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/elementwise.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
