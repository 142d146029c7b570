// When CUDA memory may be freed, and host memory reused: on the right device, around captures, and after uploads.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include <jagged/backend/gpu/device.hpp>

namespace jagged::detail {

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

/// Makes a device the current one for a while. A launch on another device's stream would fail, and the null stream is
/// that of the current device.
class current_device {
 public:
  explicit current_device(int device, void (*check)(cudaError_t, const char*) = require_success)
      : device_(device), before_(device) {
    check(cudaGetDevice(&before_), "cudaGetDevice");
    if (before_ != device_) check(cudaSetDevice(device_), "cudaSetDevice");
  }
  current_device(const current_device&) = delete;
  current_device& operator=(const current_device&) = delete;
  ~current_device() {
    if (before_ != device_) report_failure(cudaSetDevice(before_), "cudaSetDevice");
  }

 private:
  int device_;
  int before_;
};

/// Lets this thread free memory for a while. In the default mode, that would break a capture of any other stream.
class relaxed_capture {
 public:
  relaxed_capture() { exchange(); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { exchange(); }

 private:
  void exchange() noexcept {
    report_failure(cudaThreadExchangeStreamCaptureMode(&mode_), "cudaThreadExchangeStreamCaptureMode");
  }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// The stream's device is current. The null stream is as good as captured while a blocking stream is.
inline bool is_capturing(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t code = cudaStreamIsCapturing(stream, &capture);
  if (code != cudaErrorStreamCaptureImplicit) return code == cudaSuccess && capture != cudaStreamCaptureStatusNone;
  static_cast<void>(cudaGetLastError());  // an answer, which the user must not find as an error
  return true;
}

/// Memory from `cudaMallocAsync`. Its record has the device's number in place of an owner.
class stream_memory {
 public:
  /// `device` is current.
  static allocation allocate(int device, cudaStream_t stream, index_t bytes, bool captured) {
    if (!captured) free_postponed(device, stream);
    void* data = nullptr;
    require_success(cudaMallocAsync(&data, to_size(bytes), stream), "cudaMallocAsync");
    return allocation({data, bytes, captured ? release_in_graph : release, pointer_to(device), stream});
  }

  /// A capture can free only what it has allocated. Other memory of its stream that dies meanwhile waits for the next
  /// wait, allocation or release there. `device` is current, and `stream` is not being captured.
  static void free_postponed(int device, cudaStream_t stream) noexcept {
    const std::lock_guard<std::mutex> lock(postponed().mutex);
    std::vector<record>& held = postponed().held;
    const auto is_foreign = [=](const record& r) { return r.stream != stream || device_of(r) != device; };
    const auto own = std::partition(held.begin(), held.end(), is_foreign);
    std::for_each(own, held.end(), free_now);
    held.erase(own, held.end());
  }

 private:
  using record = allocation::record;
  struct guarded_list {
    std::mutex mutex;
    std::vector<record> held;
  };

  /// Never destroyed, since static buffers are freed at exit.
  static guarded_list& postponed() {
    static auto* const list = new guarded_list;
    return *list;
  }
  static int device_of(const record& r) { return static_cast<int>(address_of(r.owner)); }
  static cudaStream_t stream_of(const record& r) { return static_cast<cudaStream_t>(r.stream); }

  static void free_now(const record& r) noexcept {
    const relaxed_capture relaxed;
    report_failure(cudaFreeAsync(r.data, stream_of(r)), "cudaFreeAsync");
  }
  static void release_in_graph(const record& r) noexcept {
    const current_device selected(device_of(r), report_failure);
    free_now(r);
  }
  static void release(const record& r) noexcept {
    const current_device selected(device_of(r), report_failure);
    if (is_capturing(stream_of(r))) {
      const std::lock_guard<std::mutex> lock(postponed().mutex);
      return postponed().held.push_back(r);
    }
    free_postponed(device_of(r), stream_of(r));
    free_now(r);
  }
};

/// The device is current.
inline allocation pinned_memory(index_t bytes) {
  void* data = nullptr;
  require_success(cudaMallocHost(&data, to_size(bytes)), "cudaMallocHost");
  const auto release = [](const allocation::record& r) noexcept {
    const relaxed_capture relaxed;
    report_failure(cudaFreeHost(r.data), "cudaFreeHost");
  };
  return allocation({data, bytes, release});
}

inline bool is_pageable(const void* data) {
  cudaPointerAttributes attributes{};
  require_success(cudaPointerGetAttributes(&attributes, data), "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeUnregistered;
}

/// Has read `from` when it returns. CUDA does not promise that of `cudaMemcpyAsync`, so that gets a copy, which the
/// stream deletes afterwards.
inline void upload_pageable(void* to, const void* from, index_t bytes, cudaStream_t stream) {
  void* const copy = std::memcpy(::operator new(to_size(bytes)), from, to_size(bytes));
  const cudaHostFn_t discard = [](void* data) { ::operator delete(data); };
  const cudaError_t queued = cudaMemcpyAsync(to, copy, to_size(bytes), cudaMemcpyDefault, stream);
  if (queued != cudaSuccess) discard(copy);
  require_success(queued, "cudaMemcpyAsync");
  require_success(cudaLaunchHostFunc(stream, discard, copy), "cudaLaunchHostFunc");
}

}  // namespace jagged::detail
