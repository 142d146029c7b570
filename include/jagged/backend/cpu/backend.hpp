// The CPU back end. Every operation includes it, since host data is checked on the host whatever the device.
#pragma once

#include <jagged/backend/cpu/fold/scatter_rows.hpp>
#include <jagged/backend/cpu/fold/update_rows.hpp>
#include <jagged/backend/cpu/index/checks.hpp>
#include <jagged/backend/cpu/index/positions.hpp>
#include <jagged/backend/cpu/index/sorts.hpp>
#include <jagged/backend/cpu/instances.hpp>
#include <jagged/backend/cpu/move/copy_views.hpp>
#include <jagged/backend/cpu/move/gather_rows.hpp>
#include <jagged/backend/cpu/move/move_rows.hpp>
#include <jagged/backend/cpu/move/small_moves.hpp>
#include <jagged/backend/cpu/recur/run_recurrence.hpp>
#include <jagged/backend/cpu/recur/run_windows.hpp>
#include <jagged/backend/cpu/sort/sort_sequences.hpp>
