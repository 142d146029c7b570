// The tag that cells run on: one thread, a workspace, and the instruction set that was asked for.
#pragma once

#include <jagged/jagged.hpp>

namespace cells {

inline jagged::cpu device_for(const std::string& name) {
  using jagged::detail::isa;
  static jagged::workspace scratch;
  const isa best = jagged::detail::best_isa();
  const isa set = name.empty() ? best : name == "portable" ? isa::portable : name == "avx2" ? isa::avx2 : isa::avx512;
  if (set > best || (set == isa::avx512 && !name.empty() && name != "avx512"))
    throw std::runtime_error("this processor has no " + name);
  return jagged::cpu({nullptr, &scratch, set});
}

}  // namespace cells
