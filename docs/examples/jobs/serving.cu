#include <jagged/cuda.cuh>

#include "serving.hpp"

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("skipped: no CUDA device");
    return 77;
  }
  return serves_both_sides(jagged::cuda{cudaStreamPerThread}) ? 0 : 1;
}
