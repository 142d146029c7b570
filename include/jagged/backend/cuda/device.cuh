// The CUDA device tag.
#pragma once

#include <jagged/backend/cuda/runtime.cuh>

namespace jagged {

/// Runs operations on a stream of the CUDA device that is current when it is made. Make one for each stream and keep
/// it: a tag and its copies share the status word in which kernels leave a fault for `wait()` to throw. The stream must
/// outlive the tag and every buffer, layout and plan made with it; the allocator, only the tag.
class cuda : public detail::gpu<detail::cuda_runtime> {
 public:
  /// Scratch memory comes from `cudaMallocAsync`.
  explicit cuda(cudaStream_t stream) : gpu({stream, nullptr}) {}
  /// Scratch memory comes from `scratch`.
  cuda(cudaStream_t stream, cuda_allocator& scratch) : gpu({stream, &scratch}) {}

  /// The stream on which calls queue their work.
  cudaStream_t stream() const { return runtime_of(*this).stream(); }
};

}  // namespace jagged
