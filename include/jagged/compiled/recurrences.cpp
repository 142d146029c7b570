// Part of `jagged::compiled`.
#include <jagged/backend/cpu/instances.hpp>

namespace jagged::detail {
JAGGED_DETAIL_RECURRENCES(JAGGED_DETAIL_DEFINE)
}
