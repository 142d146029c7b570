// Built with the macros that PyTorch gives its extensions, which hide the conversions of CUDA's 16-bit floats.
#include <cstdio>
#include <jagged/cuda.cuh>

template <class Device>
bool adds_halves(const Device& dev) {
  const auto layout = jagged::catted_from_lengths(dev, std::vector<int>{2});
  const auto halves = jagged::to_device(dev, std::vector<__half>{__float2half(1), __float2half(2)});
  const auto brains = jagged::to_device(dev, std::vector<__nv_bfloat16>{__float2bfloat16(1), __float2bfloat16(1)});
  return __half2float(jagged::to_host(dev, jagged::reduce(dev, layout.over(halves), jagged::sum{}))[0]) == 3 &&
         __bfloat162float(jagged::to_host(dev, jagged::softmax(dev, layout.over(brains)))[0]) == 0.5F;
}

int main() {
  int devices = 0;
  if (!adds_halves(jagged::cpu{})) return 1;
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) return adds_halves(jagged::cuda{nullptr}) ? 0 : 1;
  std::puts("skipped: no CUDA device");
  return 77;
}
