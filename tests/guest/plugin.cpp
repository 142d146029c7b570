// Built with hidden symbols, so it has its own copy of everything inline.
#include <jagged/jagged.hpp>
#include <vector>

extern "C" __attribute__((visibility("default"))) void build_layout(const std::vector<int>& lengths,
                                                                    jagged::catted<>& out) {
  jagged::catted_from_lengths(jagged::cpu{}, lengths, out);
}

extern "C" __attribute__((visibility("default"))) void refuse() {
  (void)jagged::view(static_cast<float*>(nullptr), -1);
}
