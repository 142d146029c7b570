// What describes a tensor of a list.
#pragma once

#include <jagged/core/any_view.hpp>
#include <tuple>

namespace jagged {

/// A sparse tensor: entry i of `values`, `[entries, ...]`, is at column i of `indices`, `[sparse axes, entries]`.
struct coo_view {
  /// `[sparse axes, entries]`.
  any_view indices;
  /// `[entries, ...]`.
  any_view values;
  /// That of the dense tensor.
  std::vector<index_t> shape;
};

/// What tensors must share to be flattened together.
struct tensor_type {
  /// The element type.
  dtype element;
  /// The memory that its data is in.
  memory space = memory::host;
  /// The number of the GPU.
  int device = 0;
  /// Whether it is a `coo_view`.
  bool sparse = false;

  /// Whether all members are equal.
  friend bool operator==(const tensor_type& a, const tensor_type& b) { return a.key() == b.key(); }
  /// Whether any differs.
  friend bool operator!=(const tensor_type& a, const tensor_type& b) { return !(a == b); }
  /// An order for sorted containers.
  friend bool operator<(const tensor_type& a, const tensor_type& b) { return a.key() < b.key(); }

 private:
  std::tuple<index_t, std::string_view, memory, int, bool> key() const {
    return {element.size, element.name, space, device, sparse};
  }
};

}  // namespace jagged
