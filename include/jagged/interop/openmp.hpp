// OpenMP's threads as an executor.
#pragma once

#if !defined(_OPENMP)
#error "jagged: this header needs OpenMP; link OpenMP::OpenMP_CXX or pass -fopenmp"
#endif

#include <omp.h>

#include <jagged/jagged.hpp>

namespace jagged {

/// Follows `omp_set_num_threads`. Inside a parallel region it stays on the calling thread.
class openmp_executor final : public executor {
 public:
  int concurrency() const override { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

  void run(index_t count, task_ref work) override {
#pragma omp parallel for schedule(dynamic) num_threads(concurrency())
    for (index_t i = 0; i < count; ++i) work(i);
  }
};

}  // namespace jagged
