#include "backend.hpp"
#include "last_to_first.hpp"

const char* reason_to_skip() { return nullptr; }

const std::vector<named_device>& devices() {
  static jagged::thread_pool pool(3);
  static last_to_first backwards;
  static jagged::workspace scratch;
  static const std::vector<named_device> all = [] {
    using jagged::detail::isa;
    std::vector<named_device> list;
    for (const auto& [set, name] :
         {std::pair{isa::avx512, "avx512"}, {isa::avx2, "avx2"}, {isa::portable, "portable"}}) {
      if (set > jagged::detail::best_isa()) {
        std::printf("skipped: this processor has no %s\n", name);
        continue;
      }
      jagged::detail::cpu_settings serial;
      serial.vectors = set;
      list.push_back({name, device(serial)});
      // Tiny thresholds make small inputs take the paths of huge ones.
      list.push_back({name + std::string(", split and streamed"), device({&pool, &scratch, set, 200, 1})});
    }
    list.push_back({"split", device({&pool, &scratch, jagged::detail::best_isa(), 5000})});
    list.push_back({"last to first", device({&backwards, &scratch, jagged::detail::best_isa(), 500, 100000})});
    return list;
  }();
  return all;
}
