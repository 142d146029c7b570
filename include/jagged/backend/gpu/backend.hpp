// The GPU back end, without a runtime.
#pragma once

#include "copy_views.hpp"
#include "move_rows.hpp"
#include "primitives.hpp"
#include "run_program.hpp"
#include "sort_sequences.hpp"
