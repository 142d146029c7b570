// The whole core library, on the CPU. It needs only the standard library.
#pragma once

#include "core/print.hpp"
#include "ops/conversions.hpp"
#include "ops/copy.hpp"
#include "ops/indices.hpp"
#include "ops/layouts.hpp"
#include "ops/list.hpp"
#include "ops/masks.hpp"
#include "ops/offsets.hpp"
#include "ops/permutations.hpp"
#include "ops/pointers.hpp"
#include "ops/rnn.hpp"
#include "ops/transfer.hpp"
#include "ops/tree_plan.hpp"
#include "ops/validate.hpp"
