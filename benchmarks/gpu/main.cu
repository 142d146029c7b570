// Prints the GPU ratio table. Usage: jagged_gpu_benchmarks gpu|rehearse OUTPUT_FOLDER [folder of workload files]
// `rehearse` runs the same races on the CPU at a small size. It tests this program, and its figures mean nothing.
#include <cstring>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <jagged/cuda.cuh>

#include "races.hpp"

namespace {

using bench::i64;
using jagged::detail::require_success;

/// The median of seven calls after a first.
template <class Lap>
double median_of(const Lap& lap) {
  lap();
  std::vector<double> times(7);
  std::generate(times.begin(), times.end(), lap);
  std::sort(times.begin(), times.end());
  return times[3];
}

/// What both platforms do alike.
template <class Self, class Device>
struct platform {
  Device dev;

  auto values(i64 rows, i64 columns) const {
    auto result = jagged::make_buffer<float>(dev, rows, columns);
    self().set(result.data(), 4 * rows * columns);
    return result;
  }
  double memset_seconds(i64 bytes) const {
    auto to = jagged::make_buffer<char>(dev, bytes);
    return self().seconds([&] { self().set(to.data(), bytes); });
  }
  double memcpy_seconds(i64 bytes) const {
    const auto from = values(bytes / 4 + 1, 1);
    auto to = jagged::make_buffer<char>(dev, bytes);
    return self().seconds([&] { self().copy(to.data(), from.data(), bytes); });
  }
  const Self& self() const { return static_cast<const Self&>(*this); }
};

struct on_gpu : platform<on_gpu, jagged::cuda> {
  void set(void* to, i64 bytes) const {
    require_success(cudaMemsetAsync(to, 0x3C, bytes, dev.stream()), "cudaMemsetAsync");
  }
  void copy(void* to, const void* from, i64 bytes) const {
    require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, dev.stream()), "cudaMemcpyAsync");
  }
  double seconds(const std::function<void()>& call) const {
    cudaEvent_t events[2] = {};
    for (cudaEvent_t& event : events) require_success(cudaEventCreate(&event), "cudaEventCreate");
    const double result = median_of([&] {
      require_success(cudaEventRecord(events[0], dev.stream()), "cudaEventRecord");
      call();
      require_success(cudaEventRecord(events[1], dev.stream()), "cudaEventRecord");
      dev.wait();
      float milliseconds = 0;
      require_success(cudaEventElapsedTime(&milliseconds, events[0], events[1]), "cudaEventElapsedTime");
      return milliseconds / 1e3;
    });
    for (cudaEvent_t event : events) require_success(cudaEventDestroy(event), "cudaEventDestroy");
    return result;
  }
  template <class Call>
  double cub_seconds(const Call& call) const {
    std::size_t bytes = 0;
    require_success(call(nullptr, bytes), "CUB");
    auto memory = jagged::make_buffer<char>(dev, bytes + 1);
    return seconds([&] { require_success(call(memory.data(), bytes), "CUB"); });
  }
  double read_seconds(i64 size) const {
    const auto from = values(size / 4, 1);
    auto to = values(1, 1);
    return cub_seconds([&](void* memory, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(memory, bytes, from.data(), to.data(), size / 4, dev.stream());
    });
  }
  double segmented_sum_seconds(const float* x, const i64* offsets, i64 count, float* out) const {
    return cub_seconds([&](void* memory, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(memory, bytes, x, out, count, offsets, offsets + 1, dev.stream());
    });
  }
};

struct rehearsal : platform<rehearsal, jagged::cpu> {
  double read_seconds(i64 size) const { return memcpy_seconds(size / 2); }
  static double segmented_sum_seconds(const float* x, const i64* offsets, i64 count, float* out) {
    return seconds([&] {
      for (i64 b = 0; b < count; ++b) out[b] = std::accumulate(x + offsets[b], x + offsets[b + 1], 0.0F);
    });
  }
  static void set(void* to, i64 bytes) { std::memset(to, 0x3C, bytes); }
  static void copy(void* to, const void* from, i64 bytes) { std::memcpy(to, from, bytes); }
  static double seconds(const std::function<void()>& call) {
    return median_of([&] {
      const auto start = std::chrono::steady_clock::now();
      call();
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    });
  }
};

template <class Platform>
void race(const Platform& on, i64 bytes, const std::string& output, const std::string& folder) {
  std::vector<bench::workload> workloads = bench::load_workloads(folder);
  const auto is_small = [](const bench::workload& w) { return w.name.rfind("small", 0) == 0; };
  workloads.erase(std::remove_if(workloads.begin(), workloads.end(), is_small), workloads.end());
  bench::table results(workloads);
  bench::gpu_races<Platform> races(on, bytes, output, results);
  for (const bench::workload& w : workloads) races.run(w);
  races.compare_with_even();
  results.print();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: jagged_gpu_benchmarks gpu|rehearse OUTPUT_FOLDER [workload folder]");
  const std::string folder = argc > 3 ? argv[3] : "";
  if (argv[1] == std::string("rehearse")) {
    std::puts("A rehearsal on the CPU: these are not GPU figures.");
    race(rehearsal{{jagged::cpu{}}}, 1 << 20, argv[2], folder);
    return 0;
  }
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) {
    std::puts("skipped: no CUDA device");
    return 77;
  }
  // Otherwise each wait hands scratch memory back to the driver.
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep = UINT64_MAX;
  require_success(cudaDeviceGetDefaultMemPool(&pool, 0), "cudaDeviceGetDefaultMemPool");
  require_success(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "cudaMemPoolSetAttribute");
  std::printf("%s, %d MB of L2\n", device.name, device.l2CacheSize >> 20);
  race(on_gpu{{jagged::cuda{nullptr}}}, std::max<i64>(i64{5} * device.l2CacheSize, 256 << 20), argv[2], folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
