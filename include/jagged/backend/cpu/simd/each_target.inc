// Compiles the file named by JAGGED_DETAIL_KERNELS once for each instruction set, in that set's namespace.
// Vector code has to be written inside the target region: g++ lowers it to scalars if it is only inlined into one.

namespace jagged::detail::portable {
#include JAGGED_DETAIL_KERNELS
}

#if JAGGED_DETAIL_X86

JAGGED_DETAIL_BEGIN_AVX2
namespace jagged::detail::avx2 {
#include JAGGED_DETAIL_KERNELS
}
JAGGED_DETAIL_END_TARGET

JAGGED_DETAIL_BEGIN_AVX512
namespace jagged::detail::avx512 {
#include JAGGED_DETAIL_KERNELS
}
JAGGED_DETAIL_END_TARGET

#endif

#undef JAGGED_DETAIL_KERNELS
