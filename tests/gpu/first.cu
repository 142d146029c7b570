// The first thing to run on a GPU, since it builds quickly: checks and times one copy, one sum and one captured graph.
// Usage: first [sequences]
#include <cstdio>
#include <functional>
#include <jagged/cuda.cuh>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using jagged::index_t;
using jagged::detail::require_success;

constexpr index_t columns = 64, longest = 64, repeats = 10;

/// Small integers, whose sums a float holds exactly.
float input_at(index_t row, index_t column) { return static_cast<float>((row * 7 + column * 3) % 251); }

/// `count` lengths of up to `longest`, some of them 0.
std::vector<index_t> lengths_from(index_t first, index_t count) {
  std::vector<index_t> lengths;
  for (index_t b = 0; b < count; ++b) lengths.push_back((first + b * 37) % (longest + 1));
  return lengths;
}

void require_entry(const char* name, const float* got, index_t i, float want) {
  if (got[i] == want) return;
  throw std::runtime_error(std::string(name) + ": entry " + std::to_string(i) + " is " + std::to_string(got[i]) +
                           ", not " + std::to_string(want));
}

void require_reversed(const float* got, const std::vector<index_t>& lengths) {
  index_t start = 0;
  for (const index_t n : lengths) {
    for (index_t i = 0; i < n * columns; ++i)
      require_entry("copy", got, start * columns + i, input_at(start + n - 1 - i / columns, i % columns));
    start += n;
  }
}

void require_sums(const char* name, const float* got, const std::vector<index_t>& lengths) {
  index_t start = 0, i = 0;
  for (const index_t n : lengths) {
    for (index_t c = 0; c < columns; ++c) {
      float sum = 0;
      for (index_t t = 0; t < n; ++t) sum += input_at(start + t, c);
      require_entry(name, got, i++, sum);
    }
    start += n;
  }
}

/// The mean of calls in a row, after a first.
double microseconds(const jagged::cuda& dev, const std::function<void()>& call) {
  cudaEvent_t events[2] = {};
  for (cudaEvent_t& event : events) require_success(cudaEventCreate(&event), "cudaEventCreate");
  call();
  require_success(cudaEventRecord(events[0], dev.stream()), "cudaEventRecord");
  for (index_t k = 0; k < repeats; ++k) call();
  require_success(cudaEventRecord(events[1], dev.stream()), "cudaEventRecord");
  dev.wait();
  float milliseconds = 0;
  require_success(cudaEventElapsedTime(&milliseconds, events[0], events[1]), "cudaEventElapsedTime");
  for (cudaEvent_t event : events) require_success(cudaEventDestroy(event), "cudaEventDestroy");
  return 1e3 * milliseconds / repeats;
}

void report(const char* name, index_t bytes, double time) {
  std::printf("%s: %.1f MB in %.1f us, %.0f GB/s\n", name, bytes / 1e6, time, bytes / time / 1e3);
}

/// A layout from lengths on the device, and a sum. It is replayed with other lengths than it was captured with.
template <class Values>
void try_graph(const jagged::cuda& dev, const Values& x, index_t count) {
  auto lengths = jagged::to_device(dev, lengths_from(0, count));
  auto sums = jagged::make_buffer<float>(dev, count, columns);
  jagged::catted<jagged::memory::device> cat;
  const auto step = [&] {
    jagged::catted_from_lengths(dev, jagged::with_capacity(lengths, count * longest, longest), cat);
    jagged::reduce(dev, cat.over(x), sums, jagged::sum{});
  };
  step();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  require_success(cudaStreamBeginCapture(dev.stream(), cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  step();
  require_success(cudaStreamEndCapture(dev.stream(), &graph), "cudaStreamEndCapture");
  require_success(cudaGraphInstantiateWithFlags(&instance, graph, 0), "cudaGraphInstantiateWithFlags");
  const std::vector<index_t> others = lengths_from(11, count);
  jagged::copy(dev, jagged::to_device(dev, others), lengths);
  const double time =
      microseconds(dev, [&] { require_success(cudaGraphLaunch(instance, dev.stream()), "cudaGraphLaunch"); });
  require_sums("graph", jagged::to_host(dev, sums).data(), others);
  std::printf("graph of a layout and a sum of %d sequences: %.1f us\n", static_cast<int>(count), time);
  require_success(cudaGraphExecDestroy(instance), "cudaGraphExecDestroy");
  require_success(cudaGraphDestroy(graph), "cudaGraphDestroy");
}

void try_all(const jagged::cuda& dev, index_t count) {
  const std::vector<index_t> lengths = lengths_from(0, count);
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  const index_t rows = count * longest, bytes = 4 * cat.total() * columns;
  std::vector<float> input;
  for (index_t i = 0; i < rows * columns; ++i) input.push_back(input_at(i / columns, i % columns));
  const auto x = jagged::to_device(dev, jagged::view(input.data(), rows, columns));
  auto y = jagged::make_buffer<float>(dev, cat.total(), columns);
  auto sums = jagged::make_buffer<float>(dev, count, columns);

  const auto memcpy = [&] {
    require_success(cudaMemcpyAsync(y.data(), x.data(), bytes, cudaMemcpyDefault, dev.stream()), "cudaMemcpyAsync");
  };
  report("memcpy", 2 * bytes, microseconds(dev, memcpy));
  const double copying = microseconds(dev, [&] { jagged::copy(dev, cat.over(x), cat.over(y), jagged::reverse{}); });
  require_reversed(jagged::to_host(dev, y).data(), lengths);
  report("reversed copy", 2 * bytes, copying);
  const double summing = microseconds(dev, [&] { jagged::reduce(dev, cat.over(x), sums, jagged::sum{}); });
  require_sums("sum", jagged::to_host(dev, sums).data(), lengths);
  report("sum", bytes + 4 * sums.size(), summing);
  try_graph(dev, x, std::min<index_t>(count, 32));
}

}  // namespace

int main(int argc, char** argv) try {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) {
    std::puts("skipped: no CUDA device");
    return 77;
  }
  std::puts(device.name);
  cudaStream_t stream = nullptr;
  require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  try_all(jagged::cuda{stream}, argc > 1 ? std::stoll(argv[1]) : 32768);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
