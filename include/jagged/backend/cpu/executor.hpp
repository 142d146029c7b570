// The interface through which the library borrows threads.
#pragma once

#include <jagged/core/config.hpp>

namespace jagged {

/// Refers to a function object that takes a task number, and must outlive it. Meant as a parameter.
class task_ref {
 public:
  /// Refers to `f`.
  template <class F, detail::when<!std::is_same_v<F, task_ref>> = 0>
  task_ref(const F& f)
      : callable_(&f), call_([](const void* callable, index_t i) { (*static_cast<const F*>(callable))(i); }) {}

  /// Runs task i.
  void operator()(index_t i) const { call_(callable_, i); }

 private:
  const void* callable_;
  void (*call_)(const void*, index_t);
};

/// Derive from this to run the library on your own threads.
class executor {
 public:
  virtual ~executor() = default;

  /// How many threads can work at once.
  virtual int concurrency() const = 0;

  /// Calls `work(i)` once for each i in [0, count), in any order and on any threads, and returns when all have ended.
  /// The library's tasks never throw.
  virtual void run(index_t count, task_ref work) = 0;
};

}  // namespace jagged
