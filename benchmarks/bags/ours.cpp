// Our side of the races of embedding bags, as a library for widths.py and recommender.py. Each call of a bag builds and
// checks its layout, and allocates its result, as PyTorch's do.
#include <Eigen/Core>
#include <chrono>
#include <cstring>
#include <jagged/jagged.hpp>
#include <memory>

#include "../../docs/examples/jobs/recommender.hpp"
#include "../cells/device.hpp"

namespace {

std::unique_ptr<jagged::thread_pool> pool;
jagged::cpu dev;
std::unique_ptr<recommender::job> job;
recommender::with_jagged serve;

struct bags {
  int bits;  // 32 and 16 are plain tables
  const void* table;
  index_t rows;
  index_t width;  // in elements of the table's array
  const std::int32_t* ids;
  const float* weights;  // or null
  const std::int32_t* offsets;
  index_t count;
  void* result;  // fp16 for a table of that type, as PyTorch's is, and else float
};

template <class Table>
double time_on(const Table& table, const bags& given, int repeats) {
  jagged::buffer<typename Table::value_type, 2> out;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) {
    const auto cat = jagged::catted_from_offsets(dev, jagged::view(given.offsets, given.count + 1));
    const auto ids = cat.over(jagged::view(given.ids, cat.total()));
    out = {};
    out = given.weights == nullptr ? jagged::gather_reduce(dev, table, ids, jagged::sum{})
                                   : jagged::weighted_gather_reduce(
                                         dev, table, ids, jagged::view(given.weights, cat.total()), jagged::sum{});
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (given.result != nullptr) std::memcpy(given.result, out.data(), out.size() * sizeof(*out.data()));
  return time.count() / repeats;
}

}  // namespace

extern "C" void use(int threads, const char* set) {
  pool = std::make_unique<jagged::thread_pool>(threads);
  jagged::detail::cpu_settings settings = settings_of(jagged::cpu(*pool));
  settings.vectors = settings_of(cells::device_for(set)).vectors;
  dev = jagged::cpu(settings);
}

extern "C" double seconds_per_bags(const bags* given, int repeats) {
  const auto rows = [&](auto zero) {
    return jagged::view(static_cast<const decltype(zero)*>(given->table), given->rows, given->width);
  };
  if (given->bits == 32) return time_on(rows(0.0F), *given, repeats);
  if (given->bits == 16) return time_on(rows(Eigen::half{}), *given, repeats);
  if (given->bits == 8) return time_on(jagged::quantized_from_rowwise<8>(rows(std::uint8_t{})), *given, repeats);
  return time_on(jagged::quantized_from_rowwise<4>(rows(std::uint8_t{})), *given, repeats);
}

extern "C" void make_job(index_t samples, index_t most_rows) {
  job = std::make_unique<recommender::job>(samples, most_rows);
}

/// The job's array `name`, of table or request `i`, and its rows and their bytes. It is null past the last request.
extern "C" const void* job_array(const char* name, std::size_t i, index_t* shape) {
  const auto give = [&](const auto& array, index_t rows) {
    shape[0] = rows;
    shape[1] = static_cast<index_t>(array.size() * sizeof(*array.data())) / rows;
    return static_cast<const void*>(array.data());
  };
  const std::string_view wanted = name;
  if (wanted == "table") return give(job->tables[i].bytes, job->tables[i].bytes.extent(0));
  if (wanted == "pooled") return give(job->pooled, job->samples);
  if (i >= job->requests.size()) return nullptr;
  return give(wanted == "ids" ? job->requests[i].ids : job->requests[i].lengths, 1);
}

/// The whole job or, once that has run, only its pooling.
extern "C" void run_job(bool whole) {
  if (whole) return serve(dev, *job);
  for (index_t f = 0; f < recommender::features; ++f) serve.pool(dev, *job, f);
}
