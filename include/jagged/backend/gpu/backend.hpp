// The GPU back end, without a runtime.
#pragma once

#include <jagged/backend/gpu/copy_views.hpp>
#include <jagged/backend/gpu/move_rows.hpp>
#include <jagged/backend/gpu/primitives.hpp>
#include <jagged/backend/gpu/recurrences.hpp>
#include <jagged/backend/gpu/run_column_op.hpp>
#include <jagged/backend/gpu/run_steps.hpp>
#include <jagged/backend/gpu/sort_sequences.hpp>
