// The CUDA runtime behind the GPU back end: the only CUDA calls, and the only launch.
#pragma once

#include <cuda_runtime.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <mutex>
#include <vector>

#include <jagged/backend/cuda/halves.cuh>
#include <jagged/backend/gpu/backend.hpp>

#if CUDART_VERSION < 12040
#error "jagged needs CUDA 12.4 or later"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "jagged needs compute capability 7.0 or later: pass -arch=sm_70 or higher, or set CMAKE_CUDA_ARCHITECTURES"
#endif

namespace jagged {

/// A source of stream-ordered device scratch memory, aligned to 256 bytes. Memory is given back as soon as the work
/// that uses it is queued, so it may be handed out again at once on the same stream only.
class cuda_allocator {
 public:
  virtual ~cuda_allocator() = default;
  /// Returns `bytes` of device memory that work on `stream` may use, or throws.
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  /// Takes back what `allocate` gave.
  virtual void deallocate(void* data, std::size_t bytes, cudaStream_t stream) noexcept = 0;
};

namespace detail {

inline void require_success(cudaError_t code, const char* call) {
  if (code == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // reported here, so not again by whoever checks next
  raise(error(std::string(call) + " failed: " + cudaGetErrorString(code), call, none, code));
}

/// Destructors cannot throw. Memory that outlives the runtime at exit has been freed with it.
inline void report_failure(cudaError_t code, const char* call) noexcept {
  if (code == cudaSuccess || code == cudaErrorCudartUnloading) return;
  std::fprintf(stderr, "jagged: %s failed: %s\n", call, cudaGetErrorString(code));
}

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

inline bool is_capturing(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &capture) == cudaSuccess && capture != cudaStreamCaptureStatusNone;
}

/// Makes a device the current one for a while. A launch on another device's stream would fail.
class current_device {
 public:
  explicit current_device(int device) : device_(device) {
    require_success(cudaGetDevice(&before_), "cudaGetDevice");
    if (before_ != device_) require_success(cudaSetDevice(device_), "cudaSetDevice");
  }
  current_device(const current_device&) = delete;
  current_device& operator=(const current_device&) = delete;
  ~current_device() {
    if (before_ != device_) report_failure(cudaSetDevice(before_), "cudaSetDevice");
  }

 private:
  int device_;
  int before_ = 0;
};

/// A capture can free only what it has allocated. Other memory that dies during one waits here for the next wait,
/// allocation or release on its stream.
class postponed_frees {
 public:
  static void add(const allocation::record& held) {
    const std::lock_guard<std::mutex> lock(all().mutex_);
    all().held_.push_back(held);
  }
  /// `stream` is not being captured.
  static void release(cudaStream_t stream) noexcept {
    const std::lock_guard<std::mutex> lock(all().mutex_);
    std::vector<allocation::record>& held = all().held_;
    const auto own =
        std::partition(held.begin(), held.end(), [=](const allocation::record& r) { return r.stream != stream; });
    std::for_each(own, held.end(),
                  [=](const allocation::record& r) { report_failure(cudaFreeAsync(r.data, stream), "cudaFreeAsync"); });
    held.erase(own, held.end());
  }

 private:
  /// Never destroyed, since static buffers are freed at exit.
  static postponed_frees& all() {
    static auto* const instance = new postponed_frees;
    return *instance;
  }

  std::mutex mutex_;
  std::vector<allocation::record> held_;
};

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
    if (life == lifetime::scratch && source_ != nullptr) {
      return allocation({source_->allocate(to_size(bytes), stream_), bytes, release_to_source, source_, stream_});
    }
    const bool captured = is_capturing(stream_);
    if (captured && life == lifetime::result) fail_to_allocate_in_capture();
    if (!captured) postponed_frees::release(stream_);
    const current_device selected(device_);
    void* data = nullptr;
    require_success(cudaMallocAsync(&data, to_size(bytes), stream_), "cudaMallocAsync");
    return allocation({data, bytes, captured ? release_now : release_outside_capture, nullptr, stream_});
  }

  static allocation allocate_pinned(index_t bytes) {
    void* data = nullptr;
    require_success(cudaMallocHost(&data, to_size(bytes)), "cudaMallocHost");
    return allocation({data, bytes, release_pinned});
  }

  void transfer(void* to, const void* from, index_t bytes) const {
    // A graph would keep the host address, and use it on each replay, long after the memory is gone.
    if (is_capturing(stream_)) fail_in_capture();
    const current_device selected(device_);
    require_success(cudaMemcpyAsync(to, from, to_size(bytes), cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  }

  void clear(void* data, index_t bytes) const {
    const current_device selected(device_);
    require_success(cudaMemsetAsync(data, 0, to_size(bytes), stream_), "cudaMemsetAsync");
  }

  void synchronize() const {
    const current_device selected(device_);
    postponed_frees::release(stream_);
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
    static_cast<cuda_allocator*>(r.owner)->deallocate(r.data, to_size(r.bytes), static_cast<cudaStream_t>(r.stream));
  }
  static void release_outside_capture(const allocation::record& r) noexcept {
    if (is_capturing(static_cast<cudaStream_t>(r.stream))) return postponed_frees::add(r);
    postponed_frees::release(static_cast<cudaStream_t>(r.stream));
    release_now(r);
  }
  static void release_now(const allocation::record& r) noexcept {
    report_failure(cudaFreeAsync(r.data, static_cast<cudaStream_t>(r.stream)), "cudaFreeAsync");
  }
  static void release_pinned(const allocation::record& r) noexcept {
    report_failure(cudaFreeHost(r.data), "cudaFreeHost");
  }

  cudaStream_t stream_;
  cuda_allocator* source_;
  int device_ = 0;
  mutable index_t most_blocks_ = 0;
};

}  // namespace detail
}  // namespace jagged
