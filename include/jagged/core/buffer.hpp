// The owning buffer.
#pragma once

#include <jagged/core/allocator.hpp>
#include <jagged/core/view.hpp>

namespace jagged {

/// Row-major elements that it owns. It moves but does not copy; see `make_buffer`, `to_host` and `to_device`.
template <class T, int Rank = 1, memory Space = memory::host>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "jagged: elements must be trivially copyable");
  static_assert(alignof(T) <= detail::cache_line, "jagged: elements may be aligned to at most 64 bytes");
  static_assert(Rank >= 1, "jagged: a buffer has at least one axis");
  static constexpr memory seen_as = detail::view_space(Space);

 public:
  /// The type of the elements, without const.
  using value_type = std::remove_cv_t<T>;
  /// The number of axes.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Space;

  /// No elements.
  buffer() = default;
  buffer(detail::allocation storage, const dims<Rank>& shape)
      : storage_(std::move(storage)), view_(storage_.template data<T>(), shape) {}
  buffer(buffer&& other) noexcept : storage_(std::move(other.storage_)), view_(std::exchange(other.view_, {})) {}
  buffer& operator=(buffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  /// The view of its elements, which is read-only if the buffer is const.
  tensor_view<T, Rank, seen_as> view() & { return view_; }
  tensor_view<const T, Rank, seen_as> view() const& { return view_; }
  void view() const&& = delete;

  /// The address of the first element.
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  /// The number of elements; unsigned, as in a standard container.
  std::size_t size() const { return detail::to_size(view_.size()); }
  /// Whether it has no elements.
  bool empty() const { return view_.empty(); }
  /// The entries along `axis`.
  index_t extent(int axis) const { return view_.extent(axis); }
  /// The extent of each axis.
  dims<Rank> shape() const { return view_.shape(); }

  /// All elements in row-major order.
  T* begin() { return on_host().data(); }
  /// Past the last element.
  T* end() { return begin() + size(); }
  /// The first element, read-only.
  const T* begin() const { return on_host().data(); }
  /// Past the last element, read-only.
  const T* end() const { return begin() + size(); }

  /// One element in host memory, by an index for each axis, unchecked.
  template <class... Index>
  T& operator()(Index... index) {
    return on_host()(index...);
  }
  template <class... Index>
  const T& operator()(Index... index) const {
    return on_host()(index...);
  }
  /// One element of a rank-1 buffer in host memory, unchecked.
  template <class Index>
  T& operator[](Index index) {
    return on_host()(index);
  }
  template <class Index>
  const T& operator[](Index index) const {
    return on_host()(index);
  }

 private:
  const tensor_view<T, Rank, seen_as>& on_host() const {
    static_assert(Space != memory::device, "jagged: device memory cannot be read here; call to_host first");
    return view_;
  }

  detail::allocation storage_;
  tensor_view<T, Rank, seen_as> view_;
};

namespace detail {

template <class T, std::size_t Rank>
index_t bytes_for(const std::array<index_t, Rank>& shape) {
  dense_strides(shape, size_of<T>);
  index_t bytes = size_of<T>;
  for (const index_t extent : shape) bytes *= extent;
  return bytes;
}

}  // namespace detail

/// An uninitialised buffer in the memory of `dev`: `make_buffer<float>(dev, x.shape())`.
template <class T, class Device, std::size_t Rank>
buffer<T, static_cast<int>(Rank), Device::space> make_buffer(const Device& dev,
                                                             const std::array<index_t, Rank>& shape) {
  return {allocate(dev, detail::bytes_for<T>(shape), detail::lifetime::result), shape};
}

/// `make_buffer<float>(dev, rows, columns)`.
template <class T, class Device, class... Extent>
buffer<T, sizeof...(Extent), Device::space> make_buffer(const Device& dev, Extent... extents) {
  static_assert(detail::are_extents<Extent...>, "jagged: give one integer extent for each axis");
  return make_buffer<T>(dev, dims<sizeof...(Extent)>{static_cast<index_t>(extents)...});
}

}  // namespace jagged
