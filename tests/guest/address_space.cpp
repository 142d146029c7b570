// Where pointers have 32 bits, sizes that do not fit must fail rather than wrap around.
#include <jagged/jagged.hpp>
#include <vector>

#include "../api/expect.hpp"

int main() try {
  if (sizeof(void*) > 4) {
    std::puts("skipped: pointers have 64 bits");
    return 77;
  }
  jagged::workspace kept;
  for (const jagged::cpu& dev : {jagged::cpu{}, jagged::cpu{kept}}) {
    for (const jagged::index_t bytes : {0xFFFFFFF0LL, 0x100000020LL, 0xD0000000LL, 0x200000000LL}) {
      const auto fails = [](const auto& call) {
        try {
          call();
        } catch (const std::bad_alloc&) {
          return true;
        }
        return false;
      };
      const std::vector<jagged::index_t> one{0};
      expect(fails([&] { (void)jagged::make_buffer<char>(dev, bytes); }), "a result");
      expect(fails([&] { (void)jagged::group_indices(dev, one, bytes / 8, 1); }), "scratch memory");
    }
  }
} catch (const std::exception& e) {
  expect(false, e.what());
}
