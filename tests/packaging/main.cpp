#include <jagged/jagged.hpp>

#if defined(EIGEN_WORLD_VERSION) || JAGGED_VERSION < 100
#error "the core must define its version, and include no Eigen header"
#endif
#if defined(DENSE)
#include <jagged/dense/gamma.hpp>
#endif

int main() try {
  const int lengths[] = {2, 3};
#if defined(JAGGED_COMPILED)
  if (jagged::row_ids(jagged::cpu{}, jagged::catted_from_lengths(jagged::cpu{}, lengths))[2] != 1) return 1;
#endif
  return jagged::lengths_to_offsets(jagged::cpu{}, lengths)[2] == 5 ? 0 : 1;
} catch (const jagged::error&) {
  return 1;
}
