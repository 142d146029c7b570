// The CUDA runtime behind the GPU back end: with memory.cuh, the only CUDA calls, and the only launch.
#pragma once

#include <cuda_runtime.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <jagged/backend/cuda/halves.cuh>
#include <jagged/backend/cuda/memory.cuh>
#include <jagged/backend/gpu/backend.hpp>

#if CUDART_VERSION < 12040
#error "jagged needs CUDA 12.4 or later"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "jagged needs compute capability 7.0 or later: pass -arch=sm_70 or higher, or set CMAKE_CUDA_ARCHITECTURES"
#endif

namespace jagged {

/// A source of stream-ordered device scratch memory, aligned to 256 bytes. Memory is given back as soon as the work
/// that uses it is queued, so it may be handed out again at once on the same stream only. A captured graph keeps
/// the addresses, and writes there on each replay. The tag's device is current during both calls.
class cuda_allocator {
 public:
  virtual ~cuda_allocator() = default;
  /// Returns `bytes` of device memory that work on `stream` may use, or throws.
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  /// Takes back what `allocate` gave.
  virtual void deallocate(void* data, std::size_t bytes, cudaStream_t stream) noexcept = 0;
};

namespace detail {

struct cuda_thread {
  static __device__ int index() { return static_cast<int>(threadIdx.x); }
  static __device__ index_t block() { return blockIdx.x; }
  static __device__ index_t blocks() { return gridDim.x; }
  static __device__ void barrier() { __syncthreads(); }
  static __device__ bool any(bool yes) { return __syncthreads_or(yes) != 0; }
  static __device__ int votes(bool yes) { return __popc(__ballot_sync(0xFFFFFFFFU, yes)); }
  static __device__ void fence() { __threadfence(); }

  /// The value of another lane. The whole warp must call it.
  template <class T>
  static __device__ T shuffle(T value, int lane) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = __shfl_sync(0xFFFFFFFFU, word, lane);
    memcpy(&value, words, sizeof value);
    return value;
  }

  static __device__ std::uint64_t atomic_add(std::uint64_t* target, std::uint64_t value) {
    return atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value));
  }
  static __device__ int atomic_add(int* target, int value) { return atomicAdd(target, value); }
  static __device__ void atomic_or(std::uint32_t* target, std::uint32_t bits) { atomicOr(target, bits); }
  static __device__ std::uint64_t atomic_max(std::uint64_t* target, std::uint64_t value) {
    return atomicMax(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value));
  }
};

template <class Kernel>
__global__ void __launch_bounds__(block_threads, resident_blocks<Kernel>)
    run_kernel(const __grid_constant__ Kernel kernel) {
  using shared = typename Kernel::shared;
  __shared__ alignas(shared) unsigned char memory[sizeof(shared)];
  kernel(cuda_thread{}, *reinterpret_cast<shared*>(memory));
}

class cuda_runtime {
 public:
  cuda_runtime(cudaStream_t stream, cuda_allocator* source) : stream_(stream), source_(source) {
    require_success(cudaGetDevice(&device_), "cudaGetDevice");
    int multiprocessors = 0;
    require_success(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device_),
                    "cudaDeviceGetAttribute");
    most_blocks_ = index_t{multiprocessors} * blocks_per_multiprocessor;
  }

  cudaStream_t stream() const { return stream_; }
  index_t most_blocks() const { return most_blocks_; }
  /// Lets a test give each block many tiles of a small batch.
  void limit_grid(index_t blocks) const { most_blocks_ = blocks; }

  allocation allocate(index_t bytes, lifetime life) const {
    const current_device selected(device_);
    if (life == lifetime::scratch && source_ != nullptr) {
      auto* const self = const_cast<cuda_runtime*>(this);  // scratch dies within its call, and so before the tag
      return allocation({source_->allocate(to_size(bytes), stream_), bytes, release_to_source, self});
    }
    const bool captured = is_capturing(stream_);
    if (captured && life == lifetime::result) fail_to_allocate_in_capture();
    return stream_memory::allocate(device_, stream_, bytes, captured);
  }

  allocation allocate_pinned(index_t bytes) const {
    const current_device selected(device_);
    if (is_capturing(stream_)) fail_to_allocate_in_capture();
    return pinned_memory(bytes);
  }

  /// A pageable source may change once this returns. Any other is read in stream order.
  void transfer(void* to, const void* from, index_t bytes) const {
    const current_device selected(device_);
    // A graph would keep the host address, and use it on each replay, long after the memory is gone.
    if (is_capturing(stream_)) fail_in_capture();
    if (is_pageable(from)) return upload_pageable(to, from, bytes, stream_);
    require_success(cudaMemcpyAsync(to, from, to_size(bytes), cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  }

  void clear(void* data, index_t bytes) const {
    const current_device selected(device_);
    require_success(cudaMemsetAsync(data, 0, to_size(bytes), stream_), "cudaMemsetAsync");
  }

  void synchronize() const {
    const current_device selected(device_);
    stream_memory::free_postponed(device_, stream_);
    require_success(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  template <class Kernel>
  void launch(index_t blocks, Kernel kernel) const {
    void* arguments[] = {&kernel};
    void (*const entry)(Kernel) = run_kernel<Kernel>;
    const current_device selected(device_);
    require_success(cudaLaunchKernel(reinterpret_cast<const void*>(entry), dim3(static_cast<unsigned>(blocks)),
                                     dim3(block_threads), arguments, 0, stream_),
                    "cudaLaunchKernel");
  }

  /// Exclusive and in place. This and the sort are templates so that CUB is compiled only where it is used.
  template <class T>
  void prefix_sum(T* data, index_t n) const {
#if CUB_VERSION < 200700
    require_fits<int>("lengths", n);
    const auto count = static_cast<int>(n);
#else
    const index_t count = n;
#endif
    run_cub("cub::DeviceScan", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, data, count, stream_);
    });
  }

  /// Stable, by the low `bits` bits.
  template <class Key>
  void sort_pairs(const Key* keys, Key* sorted_keys, const index_t* items, index_t* sorted_items, index_t n,
                  int bits) const {
    run_cub("cub::DeviceRadixSort", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, sorted_keys, items, sorted_items, n, 0, bits,
                                             stream_);
    });
  }

 private:
  template <class Call>
  void run_cub(const char* name, const Call& call) const {
    const current_device selected(device_);
    static_cast<void>(cudaGetLastError());  // CUB would take an error that the user has handled for its own
    std::size_t bytes = 0;
    require_success(call(nullptr, bytes), name);
    const allocation memory = allocate(max(static_cast<index_t>(bytes), 1), lifetime::scratch);
    require_success(call(memory.data(), bytes), name);
  }

  static void release_to_source(const allocation::record& r) noexcept {
    const auto& self = *static_cast<const cuda_runtime*>(r.owner);
    const current_device selected(self.device_, report_failure);
    self.source_->deallocate(r.data, to_size(r.bytes), self.stream_);
  }

  cudaStream_t stream_;
  cuda_allocator* source_;
  int device_ = 0;
  mutable index_t most_blocks_ = 0;
};

}  // namespace detail
}  // namespace jagged
