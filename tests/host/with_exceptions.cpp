#include <jagged/jagged.hpp>

bool errors_are_still_thrown() try {
  (void)jagged::lengths_to_offsets(jagged::cpu{}, std::vector<int>{-1});
  return false;
} catch (const jagged::error&) {
  return true;
}
