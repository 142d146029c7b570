// The CPU back end. Every operation includes it, since host data is checked on the host whatever the device.
#pragma once

#include "copy_views.hpp"
#include "gather_rows.hpp"
#include "primitives.hpp"
#include "run_program.hpp"
#include "sort_sequences.hpp"
