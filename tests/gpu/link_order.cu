#include <jagged/cuda.cuh>

#include "link_order.hpp"

int main() { return works_here() && works_in_cpp_file() ? 0 : 1; }
