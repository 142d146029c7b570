// What only a GPU has: the tag, its allocator, pinned memory, declared device data and deferred errors.
#include <jagged/cuda.cuh>

#include "checks.hpp"

struct counting : jagged::cuda_allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* data = nullptr;
    calls += cudaMallocAsync(&data, bytes, stream) == cudaSuccess;
    return data;
  }
  void deallocate(void* data, std::size_t, cudaStream_t stream) noexcept override { cudaFreeAsync(data, stream); }
  int calls = 0;
};

int main() {
  using jagged::memory;
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) {
    std::puts("skipped: no CUDA device");
    return 77;
  }
  static_assert(jagged::cuda::space == memory::device);
  counting scratch;
  const jagged::cuda plain{stream}, dev{stream, scratch};
  HOLDS(plain.stream() == stream);
  const auto lengths = typed<jagged::buffer<int, 1, memory::device>>(jagged::to_device(dev, ints{2, 1}));
  EQUAL(typed<jagged::buffer<int, 1, memory::pinned>>(jagged::to_pinned(dev, lengths)), {2, 1});
  const auto exact = typed<jagged::catted<memory::device>>(jagged::catted_from_lengths(dev, jagged::with_total(lengths, 3, 2)));
  const auto roomy = jagged::catted_from_lengths(dev, jagged::with_capacity(lengths, 4));
  EQUAL(jagged::to_host(dev, jagged::row_ids(dev, roomy)), {0, 0, 1, -1});
  HOLDS(jagged::catted_from_lengths(dev, jagged::read_back(lengths)).length(0) == 2);
  REFUSED(exact.length(0));
  const auto wrong = jagged::catted_from_lengths(dev, jagged::with_total(lengths, 5));
  REFUSED(dev.wait(), 0);

  const longs order{1, 0};
  const auto permutation = jagged::to_device(dev, longs(100'000, 0));
  REFUSED(jagged::to_host(dev, jagged::invert_permutation(dev, permutation)));
  HOLDS(scratch.calls > 0);
  EQUAL(jagged::to_host(dev, jagged::invert_permutation(dev, order)), {1, 0});

  const auto on_host = jagged::pack_sequence(jagged::cpu{}, std::vector<floats>{{1, 2}, {3}});
  const auto on_device = typed<jagged::packed_sequence<float, 1, memory::device>>(jagged::to_device(dev, on_host));
  const auto pinned = typed<jagged::packed_sequence<float, 1, memory::pinned>>(jagged::to_pinned(dev, on_device));
  EQUAL(pinned.data(), {1, 3, 2});
  EQUAL(pinned.batch_sizes(), {2, 1});
}
