// The work behind the calls in ops/tensors/flatten.hpp.
#pragma once

#include <numeric>

#include <jagged/ops/detail/jobs/parts.hpp>
#include <jagged/ops/tensors/buckets.hpp>

namespace jagged::detail {

struct whole_tensor {
  template <class Array>
  any_view operator()(const Array& array) const {
    return erased(array);
  }
  const any_view& operator()(const any_view& v) const { return v; }
};

template <any_view coo_view::*Member>
struct member_of_sparse {
  const any_view& operator()(const coo_view& tensor) const { return checked(tensor).*Member; }
};
using sparse_indices = member_of_sparse<&coo_view::indices>;
using sparse_values = member_of_sparse<&coo_view::values>;

inline bool are_like(const any_view& a, const any_view& b) {
  return a.type() == b.type() && a.space() == b.space() && a.device() == b.device();
}

[[noreturn]] inline void fail_on_type(const char* argument, index_t position, const any_view& v,
                                      const any_view& first) {
  const std::string entry = position == none ? "" : "[" + std::to_string(position) + "]";
  raise(error(argument + entry + " is " + type_text(type_id(v)) + ", but tensors[0] is " + type_text(type_id(first)),
              argument, position));
}

/// Calls `place(tensor, the end of the one before, its own start)` in bytes. Returns a flat view with no address.
template <class Tensors, class Pick, class Place>
any_view lay_flat(const Tensors& tensors, Pick pick, index_t alignment, const Place& place) {
  require_within("alignment", alignment, 1, index_t{1} << 30);
  any_view first;
  index_t position = 0;
  index_t end = 0;
  for_each_part(tensors, [&](const auto& each) {
    const any_view& v = pick(each);
    if (position == 0) {
      first = v;
      alignment = require_addressable(
          "alignment", saturating_product(alignment / std::gcd(alignment, v.type().size), v.type().size));
    }
    if (!are_like(v, first)) fail_on_type("tensors", position, v, first);
    ++position;
    const index_t start = alignment == v.type().size ? end : divide_up(end, alignment) * alignment;
    place(v, end, start);
    end = require_addressable("tensors", start + v.bytes());
  });
  const index_t element = first.type().size;
  return {raw_view{0, element, 1, {end / element}, {element}}, first.type(), first.space(), first.device(), true};
}

template <class Tensors, class Pick>
any_view flat_like(const Tensors& tensors, Pick pick, index_t alignment) {
  return lay_flat(tensors, pick, alignment, [](const any_view&, index_t, index_t) {});
}

template <class Tensors, class Pick>
void require_flat(const char* argument, const any_view& flat, const Tensors& tensors, Pick pick, index_t alignment) {
  const any_view needed = flat_like(tensors, pick, alignment);
  // A typed array does not know the number of its device.
  const any_view here(raw_of(flat), flat.type(), flat.space(), needed.device(), false);
  if (count_parts(tensors) > 0 && !are_like(here, needed)) fail_on_type(argument, none, here, needed);
  require_size(argument, flat.size(), needed.size());
  if (!flat.is_contiguous()) fail(argument, "must be contiguous");
}

template <class Device, class Tensors, class Pick>
void plan_flatten(copy_list<Device>& copies, const char* argument, const Tensors& tensors, Pick pick,
                  const any_view& flat, index_t alignment) {
  require_flat(argument, flat, tensors, pick, alignment);
  if (!flat.is_writable()) fail(argument, "must be writable");
  if (flat.space() != Device::space) {
    fail("tensors", "are not in the memory of the device tag; move them with to_device or to_host");
  }
  const raw_view& out = raw_of(flat);
  lay_flat(tensors, pick, alignment, [&](const any_view& v, index_t gap, index_t start) {
    if (may_overlap(raw_of(v), out)) fail_on_overlap(argument);
    if (gap < start) copies.add_zeros({out.address + gap, start - gap, 0, {}, {}});
    copies.add(raw_of(v), row_major(raw_of(v), out.address + start));
  });
}

template <class Device, class Tensors, class Pick>
any_buffer flat_buffer(const Device& dev, const Tensors& tensors, Pick pick, index_t alignment) {
  const any_view like = flat_like(tensors, pick, alignment);
  allocation memory = allocate(dev, like.bytes(), lifetime::result);
  const any_view flat(row_major(raw_of(like), address_of(memory.data())), like.type(),
                      count_parts(tensors) > 0 ? like.space() : Device::space, like.device(), true);
  return {std::move(memory), flat};
}

template <class Flat, class Tensors, class Pick>
std::vector<any_view> views_into(const char* argument, Flat&& given, const Tensors& like, Pick pick,
                                 index_t alignment) {
  static_assert(!is_expiring<Flat>, "jagged: views cannot refer to a temporary container; name it first");
  const any_view flat = erased(given);
  require_flat(argument, flat, like, pick, alignment);
  std::vector<any_view> views;
  lay_flat(like, pick, alignment, [&](const any_view& v, index_t /*gap*/, index_t start) {
    views.emplace_back(row_major(raw_of(v), raw_of(flat).address + start), v.type(), v.space(), v.device(),
                       flat.is_writable());
  });
  return views;
}

}  // namespace jagged::detail
