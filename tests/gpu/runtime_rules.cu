// Holds the CUDA back end's host code to the runtime's documented rules, on a mock with two devices. It needs no GPU.
// The mock takes every freedom that the documentation leaves: it reads a copy's source only when the stream is waited
// for.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <functional>
#include <map>
#include <set>
#include <vector>

namespace mock {

int failures = 0;
int current = 0;
cudaStream_t captured = nullptr;
bool captured_blocks = false;  // whether it synchronises with the null stream
cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;
std::map<const void*, int> device_of;
std::set<const void*> pinned;
std::vector<std::function<void()>> queued;
const void* last_source = nullptr;

void expect(bool holds, const char* rule) {
  if (holds) return;
  std::printf("FAILED: %s\n", rule);
  ++failures;
}

bool joins_capture(cudaStream_t stream) { return stream == nullptr && captured != nullptr && captured_blocks; }
bool may_free() { return captured == nullptr || thread_mode == cudaStreamCaptureModeRelaxed; }
cudaError_t enqueue(const std::function<void()>& work) {
  queued.push_back(work);
  return cudaSuccess;
}

cudaError_t get_device(int* device) { return *device = current, cudaSuccess; }
cudaError_t set_device(int device) { return current = device, cudaSuccess; }
cudaError_t get_attribute(int* value, cudaDeviceAttr /*which*/, int /*device*/) { return *value = 1, cudaSuccess; }
cudaError_t exchange_mode(cudaStreamCaptureMode* mode) { return std::swap(*mode, thread_mode), cudaSuccess; }
cudaError_t is_capturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  if (joins_capture(stream)) return cudaErrorStreamCaptureImplicit;
  *status = captured != nullptr && stream == captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t malloc_async(void** data, std::size_t bytes, cudaStream_t /*stream*/) {
  *data = std::malloc(bytes);
  device_of[*data] = current;
  return cudaSuccess;
}
cudaError_t free_async(void* data, cudaStream_t stream) {
  expect(stream != nullptr || device_of.at(data) == current, "memory is freed on its own device's null stream");
  expect(captured == nullptr || stream != captured, "a capture frees only what it has allocated");
  expect(!joins_capture(stream), "the null stream is not used while a blocking stream is captured");
  expect(may_free(), "cudaFreeAsync during a capture needs the relaxed mode");
  device_of.erase(data);
  return enqueue([data] { std::free(data); });
}
cudaError_t malloc_host(void** data, std::size_t bytes) {
  pinned.insert(*data = std::malloc(bytes));
  return cudaSuccess;
}
cudaError_t free_host(void* data) {
  expect(may_free(), "cudaFreeHost during a capture needs the relaxed mode");
  pinned.erase(data);
  std::free(data);
  return cudaSuccess;
}
cudaError_t pointer_attributes(cudaPointerAttributes* attributes, const void* data) {
  attributes->type = device_of.count(data) > 0 ? cudaMemoryTypeDevice
                     : pinned.count(data) > 0  ? cudaMemoryTypeHost
                                               : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}
cudaError_t memset_async(void* data, int value, std::size_t bytes, cudaStream_t /*stream*/) {
  return enqueue([=] { std::memset(data, value, bytes); });
}
cudaError_t memcpy_async(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                         cudaStream_t /*stream*/) {
  last_source = from;
  return enqueue([=] { std::memcpy(to, from, bytes); });
}
cudaError_t host_function(cudaStream_t /*stream*/, cudaHostFn_t function, void* argument) {
  return enqueue([=] { function(argument); });
}
cudaError_t synchronize(cudaStream_t /*stream*/) {
  for (const auto& work : queued) work();
  queued.clear();
  return cudaSuccess;
}

}  // namespace mock

#define cudaGetDevice mock::get_device
#define cudaSetDevice mock::set_device
#define cudaDeviceGetAttribute mock::get_attribute
#define cudaThreadExchangeStreamCaptureMode mock::exchange_mode
#define cudaStreamIsCapturing mock::is_capturing
#define cudaMallocAsync mock::malloc_async
#define cudaFreeAsync mock::free_async
#define cudaMallocHost mock::malloc_host
#define cudaFreeHost mock::free_host
#define cudaPointerGetAttributes mock::pointer_attributes
#define cudaMemsetAsync mock::memset_async
#define cudaMemcpyAsync mock::memcpy_async
#define cudaLaunchHostFunc mock::host_function
#define cudaStreamSynchronize mock::synchronize

#include <jagged/backend/cuda/device.cuh>

namespace {

using jagged::detail::allocation;
using jagged::detail::lifetime;
using mock::expect;

cudaStream_t stream_number(int k) {
  static int handles[2];
  return reinterpret_cast<cudaStream_t>(handles + k);
}

class null_stream_allocator final : public jagged::cuda_allocator {
 public:
  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* data = nullptr;
    mock::malloc_async(&data, bytes, stream);
    return data;
  }
  void deallocate(void* data, std::size_t /*bytes*/, cudaStream_t stream) noexcept override {
    mock::free_async(data, stream);
  }
};

void memory_stays_with_the_tags_device() {
  null_stream_allocator own;
  mock::current = 1;
  const jagged::cuda plain{nullptr}, with_allocator{nullptr, own};
  mock::current = 0;
  for (const jagged::cuda& dev : {plain, with_allocator}) {
    for (const lifetime life : {lifetime::result, lifetime::scratch})
      expect(mock::device_of.at(allocate(dev, 8, life).data()) == 1, "memory comes from the tag's device");
  }
}

void any_memory_may_die_during_a_capture() {
  const jagged::cuda dev{stream_number(0)}, other{stream_number(1)}, first_null{nullptr};
  mock::current = 1;
  const jagged::cuda second_null{nullptr};
  mock::current = 0;
  for (const bool blocks : {false, true}) {
    const std::size_t before = mock::device_of.size();
    std::vector<allocation> doomed;
    doomed.push_back(allocate_pinned(dev, 8));
    for (const jagged::cuda& each : {dev, other, first_null, second_null})
      doomed.push_back(allocate(each, 8, lifetime::result));
    mock::captured = dev.stream();
    mock::captured_blocks = blocks;
    doomed.clear();
    mock::captured = nullptr;
    for (const jagged::cuda& each : {dev, first_null, second_null}) each.wait();
    expect(mock::device_of.size() == before && mock::pinned.empty(), "what died during a capture is freed by a wait");
  }
}

void only_pinned_sources_are_read_later() {
  const jagged::cuda dev{stream_number(0)};
  const allocation there = allocate(dev, sizeof(int), lifetime::result);
  int pageable = 7;
  transfer(dev, there.data(), &pageable, sizeof(int));
  expect(!mock::queued.empty(), "an upload does not wait");
  pageable = 8;
  dev.wait();
  expect(*there.data<int>() == pageable - 1, "pageable memory may change once its upload is queued");
  const allocation pinned = allocate_pinned(dev, sizeof(int));
  *pinned.data<int>() = 9;
  transfer(dev, there.data(), pinned.data(), sizeof(int));
  expect(mock::last_source == pinned.data(), "pinned memory is uploaded from where it lies");
  dev.wait();
}

}  // namespace

int main() {
  for (const auto test :
       {memory_stays_with_the_tags_device, any_memory_may_die_during_a_capture, only_pinned_sources_are_read_later}) {
    test();
    expect(mock::current == 0, "the current device is restored");
    expect(mock::thread_mode == cudaStreamCaptureModeGlobal, "the thread's capture mode is restored");
    expect(mock::device_of.empty(), "all memory is freed");
  }
  return mock::failures > 0 ? 1 : 0;
}
