// An executor under which a task that counts on an earlier one fails every time, not by chance.
#pragma once

#include <jagged/backend/cpu/executor.hpp>

class last_to_first final : public jagged::executor {
 public:
  int concurrency() const override { return 3; }
  void run(jagged::index_t count, jagged::task_ref work) override {
    while (count-- > 0) work(count);
  }
};
