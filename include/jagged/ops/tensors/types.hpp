// What describes a tensor of a list.
#pragma once

#include <jagged/core/any_view.hpp>
#include <tuple>

namespace jagged {

/// A sparse tensor: entry i of `values`, `[entries, ...]`, is at column i of `indices`, `[sparse axes, entries]`.
struct coo_view {
  any_view indices;
  any_view values;
  std::vector<index_t> shape;
};

/// What tensors must share to be flattened together.
struct tensor_type {
  dtype element;
  memory space = memory::host;
  int device = 0;
  bool sparse = false;

  friend bool operator==(const tensor_type& a, const tensor_type& b) { return a.key() == b.key(); }
  friend bool operator!=(const tensor_type& a, const tensor_type& b) { return !(a == b); }
  friend bool operator<(const tensor_type& a, const tensor_type& b) { return a.key() < b.key(); }

 private:
  std::tuple<index_t, std::string_view, memory, int, bool> key() const {
    return {element.size, element.name, space, device, sparse};
  }
};

}  // namespace jagged
