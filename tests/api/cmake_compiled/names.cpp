// jagged::compiled alone brings the headers, the standard and its macro.
#include <jagged/jagged.hpp>

#if !defined(JAGGED_COMPILED)
#error "jagged::compiled must define JAGGED_COMPILED"
#endif
static_assert(JAGGED_VERSION >= 200);
