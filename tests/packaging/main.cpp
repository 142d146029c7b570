#include <jagged/jagged.hpp>

int main() try {
  const int lengths[] = {2, 3};
  return jagged::lengths_to_offsets(jagged::cpu{}, lengths)[2] == 5 ? 0 : 1;
} catch (const jagged::error&) {
  return 1;
}
