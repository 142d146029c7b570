// The whole core library, on the CPU. It needs only the standard library.
#pragma once

#include <jagged/core/begin_header.inc>

#include <jagged/core/print.hpp>
#include <jagged/ops/arguments/skip_none.hpp>
#include <jagged/ops/compute/for_each.hpp>
#include <jagged/ops/compute/reduce.hpp>
#include <jagged/ops/compute/sort.hpp>
#include <jagged/ops/compute/tokenwise.hpp>
#include <jagged/ops/compute/tree_reduce.hpp>
#include <jagged/ops/edit/filter.hpp>
#include <jagged/ops/edit/group.hpp>
#include <jagged/ops/edit/join.hpp>
#include <jagged/ops/edit/repeat.hpp>
#include <jagged/ops/edit/runs.hpp>
#include <jagged/ops/edit/select.hpp>
#include <jagged/ops/indices/conversions.hpp>
#include <jagged/ops/indices/gathers.hpp>
#include <jagged/ops/indices/masks.hpp>
#include <jagged/ops/indices/offsets.hpp>
#include <jagged/ops/indices/pairs.hpp>
#include <jagged/ops/indices/permutations.hpp>
#include <jagged/ops/indices/pointers.hpp>
#include <jagged/ops/indices/take.hpp>
#include <jagged/ops/indices/tree_plan.hpp>
#include <jagged/ops/layouts/list.hpp>
#include <jagged/ops/layouts/make.hpp>
#include <jagged/ops/layouts/owned.hpp>
#include <jagged/ops/layouts/paged.hpp>
#include <jagged/ops/layouts/print.hpp>
#include <jagged/ops/layouts/validate.hpp>
#include <jagged/ops/move/copy.hpp>
#include <jagged/ops/move/scatter.hpp>
#include <jagged/ops/move/transfer.hpp>
#include <jagged/ops/nested/edit.hpp>
#include <jagged/ops/nested/equal.hpp>
#include <jagged/ops/nested/levels.hpp>
#include <jagged/ops/nested/values.hpp>
#include <jagged/ops/plan/batching.hpp>
#include <jagged/ops/plan/bins.hpp>
#include <jagged/ops/tensors/concat.hpp>
#include <jagged/ops/tensors/flatten.hpp>
#include <jagged/ops/tensors/indexing.hpp>
#include <jagged/ops/torch/rnn.hpp>

#include <jagged/core/end_header.inc>
