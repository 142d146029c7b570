// Sorts a list of tensors into buckets of one type, and back. A tensor is an `any_view`, a typed array, a `coo_view`,
// or a `std::variant` of those. No element is read.
#pragma once

#include <jagged/ops/tensors/detail/buckets.hpp>

namespace jagged {

/// One bucket of `take_tensors`.
struct tensor_group {
  /// What its members share.
  tensor_type type;
  /// The members' places in the list, in rising order.
  std::vector<index_t> indices;
  /// The size of its members together.
  index_t bytes = 0;
};

/// What tensors must share to be flattened together: element type, memory space, device, and being sparse.
template <class Tensor>
[[nodiscard]] tensor_type type_id(const Tensor& tensor) {
  return detail::summary_of(tensor).type;
}

/// Reads a range of tensors in order, and closes the group of a type once it has `size_limit` bytes. If `fine_grained`,
/// all open groups close once they have that many together. Groups are ordered by their first members.
template <class Tensors>
[[nodiscard]] std::vector<tensor_group> take_tensors(const Tensors& tensors, index_t size_limit,
                                                     bool fine_grained = false) {
  struct open_group {
    tensor_type type;
    index_t group = none;
  };
  detail::require_within("size_limit", size_limit, 0, detail::index_max);
  std::vector<tensor_group> groups;
  std::vector<open_group> open;
  index_t position = 0;
  index_t together = 0;
  for (const auto& tensor : tensors) {
    const auto [type, bytes] = detail::summary_of(tensor);
    index_t& at = detail::entry_for(open, type).group;
    if (at == none) {
      at = static_cast<index_t>(groups.size());
      groups.push_back({type, {}, 0});
    }
    tensor_group& group = groups[detail::to_size(at)];
    group.indices.push_back(position++);
    group.bytes = detail::saturating_sum(group.bytes, bytes);
    together = detail::saturating_sum(together, bytes);
    if (group.bytes >= size_limit) at = none;
    if (fine_grained && together >= size_limit) {
      open.clear();
      together = 0;
    }
  }
  return groups;
}

/// Entry i of the result is the first unused one of `tensors` with the `type_id` of `order[i]`.
/// Returns a `std::vector`.
template <class Tensors, class Order>
[[nodiscard]] auto reorder_tensors_like(const Tensors& tensors, const Order& order) {
  using tensor = detail::bare<decltype(*std::begin(tensors))>;
  struct queue {
    tensor_type type;
    std::vector<tensor> members;
    std::size_t used = 0;
  };
  detail::require_size("order", static_cast<index_t>(std::size(order)), static_cast<index_t>(std::size(tensors)));
  std::vector<queue> queues;
  for (const tensor& t : tensors) detail::entry_for(queues, type_id(t)).members.push_back(t);
  std::vector<tensor> out;
  for (const auto& like : order) {
    queue& q = detail::entry_for(queues, type_id(like));
    if (q.used == q.members.size()) {
      detail::raise(error("order[" + std::to_string(out.size()) + "] is " + detail::type_text(q.type) +
                              ", but tensors has only " + std::to_string(q.used) + " of that type",
                          "order", static_cast<index_t>(out.size())));
    }
    out.push_back(std::move(q.members[q.used++]));
  }
  return out;
}

}  // namespace jagged
