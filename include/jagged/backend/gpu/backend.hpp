// The GPU back end, without a runtime.
#pragma once

#include "move_rows.hpp"
#include "primitives.hpp"
