#include "serving.hpp"

int main(int argc, char** argv) {
  return serves_both_sides(jagged::cpu{}) ? compare<job<>, with_jagged<>, by_hand>(serving_file, argc, argv) : 1;
}
