// Brings a view to where a job needs it: into row-major order, or into the other memory space.
#pragma once

#include <jagged/ops/detail/jobs/moves.hpp>

namespace jagged::detail {

/// A view, and the scratch memory behind it if it had to be copied.
template <class View>
struct staged {
  View view;
  allocation memory;
};

/// `v` in row-major order, in the memory space that it is in.
template <class Device, class T, int Rank, memory Space>
staged<tensor_view<const T, Rank, Space>> contiguous(const Device& dev, const tensor_view<const T, Rank, Space>& v) {
  if (v.is_contiguous()) return {v, {}};
  if constexpr (Space != Device::space) {
    return contiguous(host_of(dev), v);
  } else {
    allocation memory = allocate(dev, bytes_for<T>(v.shape()), lifetime::scratch);
    const tensor_view<T, Rank, Space> dense(memory.data<T>(), v.shape());
    copy_view(dev, raw(v), raw(dense));
    return {dense, std::move(memory)};
  }
}

/// Has `write(view)` write all of a contiguous view: `out` itself, or else scratch memory that is then copied to it.
template <class Device, class T, int Rank, class Write>
void write_contiguously(const Device& dev, const tensor_view<T, Rank, Device::space>& out, const Write& write) {
  if (out.is_contiguous()) return write(out);
  const scratch<T> memory(dev, out.size());
  const tensor_view<T, Rank, Device::space> dense(memory.data(), out.shape());
  write(dense);
  copy_view(dev, raw(dense), raw(out));
}

/// Copies to the contiguous `to`. Waits if the host is to read what the device has.
template <class Device, class T, int Rank, memory From, memory To>
void carry(const Device& dev, const tensor_view<const T, Rank, From>& from, const tensor_view<T, Rank, To>& to) {
  static_assert(From == memory::host || Device::space == memory::device, "jagged: device data needs a GPU device tag");
  if constexpr (From != To) {
    transfer(dev, to.data(), contiguous(dev, from).view.data(), from.size() * size_of<T>);
    if constexpr (To == memory::host) dev.wait();
  } else if constexpr (To == Device::space) {
    copy_view(dev, raw(from), raw(to));
  } else {
    copy_view(host_of(dev), raw(from), raw(to));
  }
}

/// `v` in memory space `To`: itself if it is there already, else a scratch copy. A host `v` may change on return.
template <memory To, class Device, class T, int Rank, memory From>
staged<tensor_view<const T, Rank, To>> stage(const Device& dev, const tensor_view<const T, Rank, From>& v) {
  if constexpr (From == To) {
    return {v, {}};
  } else {
    const index_t bytes = bytes_for<T>(v.shape());
    allocation memory =
        To == memory::host ? allocate(host_of(dev), bytes, lifetime::scratch) : allocate(dev, bytes, lifetime::scratch);
    const tensor_view<T, Rank, To> copied(memory.data<T>(), v.shape());
    if constexpr (From == memory::host) {
      // A transfer reads pageable memory before it returns, but pinned memory only later.
      const scratch<T> pageable(host_of(dev), v.size());
      const tensor_view<T, Rank> dense(pageable.data(), v.shape());
      copy_view(host_of(dev), raw(v), raw(dense));
      transfer(dev, copied.data(), dense.data(), bytes);
    } else {
      carry(dev, v, copied);
    }
    return {copied, std::move(memory)};
  }
}

template <memory To, class Device, class Array>
auto copied_to(const Device& dev, const Array& array) {
  using T = value_of<const Array>;
  const const_view_of<const Array> from = as_view(array);
  const index_t bytes = bytes_for<T>(from.shape());
  allocation memory;
  if constexpr (To == memory::pinned) {
    static_assert(Device::space == memory::device, "jagged: pinned memory needs a GPU device tag");
    memory = allocate_pinned(dev, bytes);
  } else {
    memory = To == memory::host ? allocate_host(bytes) : allocate(dev, bytes, lifetime::result);
  }
  buffer<T, view_of<const Array>::rank, To> result(std::move(memory), from.shape());
  carry(dev, from, result.view());
  return result;
}

}  // namespace jagged::detail
