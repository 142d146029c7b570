// The work behind the calls in ops/tensors/buckets.hpp.
#pragma once

#include <algorithm>
#include <variant>

#include <jagged/ops/tensors/types.hpp>

namespace jagged::detail {

inline const coo_view& checked(const coo_view& t) {
  const raw_view& indices = raw_of(t.indices);
  const raw_view& values = raw_of(t.values);
  if (indices.ndim != 2 || values.ndim < 1 || indices.shape[1] != values.shape[0]) {
    fail_on_shapes("indices", indices, "values", values, "they must be [sparse axes, entries] and [entries, ...]");
  }
  return t;
}

struct tensor_summary {
  tensor_type type;
  index_t bytes;
};

template <class Array>
tensor_summary summary_of(const Array& array) {
  const any_view v = erased(array);
  return {{v.type(), v.space(), v.device(), false}, v.bytes()};
}

inline tensor_summary summary_of(const coo_view& t) {
  const any_view& v = checked(t).values;
  return {{v.type(), v.space(), v.device(), true}, t.indices.bytes() + v.bytes()};
}

template <class... Tensor>
tensor_summary summary_of(const std::variant<Tensor...>& any) {
  return std::visit([](const auto& t) { return summary_of(t); }, any);
}

inline std::string type_text(const tensor_type& t) {
  return (t.sparse ? "sparse " : "") + std::string(t.element.name) +
         (t.space == memory::host ? " on the host" : " on device " + std::to_string(t.device));
}

/// The entry of `list` with this type, which is added if there is none. A list has few types.
template <class Entry>
Entry& entry_for(std::vector<Entry>& list, const tensor_type& type) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const Entry& e) { return e.type == type; });
  if (found != list.end()) return *found;
  list.emplace_back().type = type;
  return list.back();
}

}  // namespace jagged::detail
