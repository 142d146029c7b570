// What the adapters share when they hand an array to another library.
#pragma once

#include <memory>

#include <jagged/jagged.hpp>

#include <jagged/core/begin_header.inc>

namespace jagged::detail {

/// An array as another library takes it. It owns one that was moved in, and otherwise only refers to it.
struct exported {
  std::shared_ptr<void> owner;
  any_view view;
  std::vector<index_t> shape;
  std::vector<index_t> strides;

  /// `device` is the number of the GPU of an array that does not know its own.
  template <class Array>
  exported(Array&& array, int device) {
    if constexpr (is_expiring<Array>) {
      const auto kept = std::make_shared<bare<Array>>(std::forward<Array>(array));
      view = erased(*kept);
      owner = kept;
    } else {
      view = erased(array);
    }
    if (device != 0) view = {raw_of(view), view.type(), view.space(), device, view.is_writable()};
    for (int axis = 0; axis < view.rank(); ++axis) {
      shape.push_back(view.extent(axis));
      strides.push_back(view.stride(axis));
    }
  }

  void* data() const { return pointer_to(raw_of(view).address); }
};

/// An element type, and another library's code for it.
template <class Code>
struct type_code {
  dtype type;
  Code code;
};

template <class Table>
auto code_for(const Table& table, dtype type, const char* library) {
  for (const auto& entry : table) {
    if (entry.type == type) return entry.code;
  }
  fail("array", ("has elements of " + std::string(type.name) + ", which " + library + " has no type for").c_str());
}

inline constexpr dtype float16{"float16", 2};
inline constexpr dtype bfloat16{"bfloat16", 2};

}  // namespace jagged::detail

#include <jagged/core/end_header.inc>
