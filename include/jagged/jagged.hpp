// The whole core library, on the CPU. It needs only the standard library.
#pragma once

#include <jagged/core/begin_header.inc>

#include "core/print.hpp"
#include "ops/batching.hpp"
#include "ops/bins.hpp"
#include "ops/concat.hpp"
#include "ops/conversions.hpp"
#include "ops/copy.hpp"
#include "ops/filter.hpp"
#include "ops/flatten.hpp"
#include "ops/group.hpp"
#include "ops/indexing.hpp"
#include "ops/indices.hpp"
#include "ops/join.hpp"
#include "ops/layouts.hpp"
#include "ops/list.hpp"
#include "ops/masks.hpp"
#include "ops/offsets.hpp"
#include "ops/permutations.hpp"
#include "ops/pointers.hpp"
#include "ops/reduce.hpp"
#include "ops/repeat.hpp"
#include "ops/rnn.hpp"
#include "ops/select.hpp"
#include "ops/sort.hpp"
#include "ops/tokenwise.hpp"
#include "ops/transfer.hpp"
#include "ops/tree_plan.hpp"
#include "ops/tree_reduce.hpp"
#include "ops/validate.hpp"

#include <jagged/core/end_header.inc>
