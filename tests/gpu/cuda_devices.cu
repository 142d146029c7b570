#include "../support/backend.hpp"

namespace {

using jagged::detail::require_success;

/// A user's allocator, whose memory starts out poisoned.
class poisoning_allocator final : public jagged::cuda_allocator {
 public:
  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* data = nullptr;
    require_success(cudaMallocAsync(&data, bytes, stream), "cudaMallocAsync");
    require_success(cudaMemsetAsync(data, 0xCD, bytes, stream), "cudaMemsetAsync");
    return data;
  }
  void deallocate(void* data, std::size_t /*bytes*/, cudaStream_t stream) noexcept override {
    jagged::detail::report_failure(cudaFreeAsync(data, stream), "cudaFreeAsync");
  }
};

}  // namespace

const char* reason_to_skip() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0 ? nullptr : "no CUDA device";
}

const std::vector<named_device>& devices() {
  static poisoning_allocator scratch;
  static const std::vector<named_device> all = [] {
    cudaStream_t stream = nullptr;
    require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    const device few_blocks(stream, scratch);
    runtime_of(few_blocks).limit_grid(3);
    return std::vector<named_device>{{"cuda", device(stream)}, {"cuda, own allocator, three blocks", few_blocks}};
  }();
  return all;
}

std::function<void()> capture(const device& dev, const std::function<void()>& calls) {
  const cudaStream_t stream = dev.stream();
  require_success(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  std::exception_ptr thrown;
  try {
    calls();
  } catch (...) {
    thrown = std::current_exception();
  }
  cudaGraph_t recorded = nullptr;
  require_success(cudaStreamEndCapture(stream, &recorded), "cudaStreamEndCapture");
  const std::shared_ptr<CUgraph_st> graph(recorded, cudaGraphDestroy);
  if (thrown) std::rethrow_exception(thrown);
  cudaGraphExec_t instance = nullptr;
  require_success(cudaGraphInstantiateWithFlags(&instance, recorded, 0), "cudaGraphInstantiateWithFlags");
  return [stream, graph, runnable = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)] {
    require_success(cudaGraphLaunch(runnable.get(), stream), "cudaGraphLaunch");
  };
}
