// The work behind the calls in ops/layouts/validate.hpp.
#pragma once

#include <optional>

#include <jagged/ops/indices/masks.hpp>
#include <jagged/ops/layouts/make.hpp>

namespace jagged::detail {

inline std::optional<error> as_error(const char* argument, fault f) {
  if (!f) return std::nullopt;
  f.argument = argument;
  return to_error(f);
}

template <class Array>
auto host_integers(const Array& array) {
  return input<cpu>(detail::integers(array));
}

}  // namespace jagged::detail
