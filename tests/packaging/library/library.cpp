#include <jagged/jagged.hpp>

#if !defined(JAGGED_COMPILED)
#error "jagged::compiled must tell its users that the kernels are compiled"
#endif

bool library_works() {
  const int lengths[] = {2, 3};
  return jagged::row_ids(jagged::cpu{}, jagged::catted_from_lengths(jagged::cpu{}, lengths))[2] == 1;
}
