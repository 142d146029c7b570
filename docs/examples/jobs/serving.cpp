#include "serving.hpp"

int main(int argc, char** argv) try {
  return serves_both_sides(jagged::cpu{}) ? compare<job<>, with_jagged<>, by_hand>(serving_file, argc, argv) : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
