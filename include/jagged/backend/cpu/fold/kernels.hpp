// The fold engine's kernels, for each instruction set.
#pragma once

#include <algorithm>
#include <jagged/backend/cpu/fold/task.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/simd/functions.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/states.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/held_rows.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/fold/wide_rows.inc"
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
