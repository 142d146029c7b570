// A view and a buffer whose element type, rank and memory space are known only at run time.
#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include <jagged/core/arguments.hpp>
#include <jagged/core/raw_view.hpp>

namespace jagged {

/// An element type. Numbers of one format are one type, such as `long` and `long long`, or Eigen's and CUDA's fp16.
struct dtype {
  /// "bool", "int8" to "uint64", "float16", "bfloat16", "float32", "float64", or else the compiler's name for it.
  std::string_view name;
  /// The bytes of one element.
  index_t size = 1;

  /// Whether they are one type.
  friend bool operator==(const dtype& a, const dtype& b) {
    return a.size == b.size && (a.name.data() == b.name.data() || a.name == b.name);
  }
  /// Whether they differ.
  friend bool operator!=(const dtype& a, const dtype& b) { return !(a == b); }
};

namespace detail {

template <class T>
std::string_view type_name() {
  if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr std::string_view names[] = {"uint8", "uint16", "uint32", "uint64"};
    return names[bit_width(size_of<T>) - 1].substr(std::is_signed_v<T>);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? "float32" : "float64";
  } else {
    if constexpr (is_half<T>) {
      const T one(1.0F);
      std::uint16_t bits = 0;
      std::memcpy(&bits, static_cast<const void*>(&one), sizeof bits);
      if (bits == 0x3C00 || bits == 0x3F80) return bits == 0x3C00 ? "float16" : "bfloat16";
    }
    const std::string_view text = __PRETTY_FUNCTION__;
    const std::size_t begin = text.find("T = ") + 4;
    return text.substr(begin, text.find_first_of(";]", begin) - begin);
  }
}

}  // namespace detail

/// The run-time description of the element type `T`.
template <class T>
dtype dtype_of() {
  return {detail::type_name<std::remove_cv_t<T>>(), detail::size_of<T>};
}

/// Any `tensor_view`, with the number of its device. Strides count elements.
class any_view {
 public:
  /// No elements.
  any_view() : any_view(tensor_view<const std::uint8_t>()) {}

  /// The same elements, on the GPU numbered `device` if they are in device memory.
  template <class T, int Rank, memory Space>
  any_view(const tensor_view<T, Rank, Space>& v, int device = 0)
      : any_view(detail::raw(v), dtype_of<T>(), Space, device, !std::is_const_v<T>) {}

  /// Row-major if `strides` is empty. Read-only if `data` points to const.
  template <class T>
  any_view(T* data, dtype type, const std::vector<index_t>& shape, const std::vector<index_t>& strides = {},
           memory space = memory::host, int device = 0)
      : any_view(checked(detail::address_of(data), type.size, shape, strides), type, space, device,
                 !std::is_const_v<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (sizeof(T) > 1 && type != dtype_of<T>())
        detail::fail("type", "is not that of the pointer; pass void* to reinterpret");
    }
  }

  any_view(const detail::raw_view& v, dtype type, memory space, int device, bool writable)
      : raw_(v), type_(type), space_(detail::view_space(space)), device_(device), writable_(writable) {}

  /// The address of the first element.
  const void* data() const { return detail::pointer_to(raw_.address); }
  /// An error if the view is read-only.
  void* mutable_data() const {
    if (!writable_) detail::fail("view", "is read-only");
    return detail::pointer_to(raw_.address);
  }
  /// The element type.
  dtype type() const { return type_; }
  /// Host or device memory.
  memory space() const { return space_; }
  /// The number of the GPU.
  int device() const { return device_; }
  /// Whether `mutable_data()` and a view of non-const elements can be had.
  bool is_writable() const { return writable_; }
  /// The number of axes.
  int rank() const { return raw_.ndim; }
  /// The entries along `axis`.
  index_t extent(int axis) const { return raw_.shape[valid(axis)]; }
  /// The elements from one entry of `axis` to the next.
  index_t stride(int axis) const { return raw_.strides[valid(axis)] / type_.size; }
  /// The number of elements.
  index_t size() const { return raw_.size(); }
  /// The size of all elements, without gaps.
  index_t bytes() const { return size() * type_.size; }
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const { return detail::is_contiguous(raw_); }

  /// The typed view. Another type, rank or memory space is an error, as is casting away const.
  template <class T, int Rank = 1, memory Space = memory::host>
  tensor_view<T, Rank, Space> as() const {
    const auto describe = [](bool writable, dtype type, int rank, memory space) {
      return (writable ? "" : "const ") + std::string(type.name) + " of rank " + std::to_string(rank) +
             (space == memory::host ? " on the host" : " on a device");
    };
    if (type_ != dtype_of<T>() || rank() != Rank || space_ != Space || !(writable_ || std::is_const_v<T>)) {
      detail::fail("view", ("is " + describe(writable_, type_, rank(), space_) + ", not " +
                            describe(!std::is_const_v<T>, dtype_of<T>(), Rank, Space))
                               .c_str());
    }
    if (size() > 0 && raw_.address % static_cast<index_t>(alignof(T)) != 0) {
      detail::fail("view", "is not aligned for its element type");
    }
    return detail::typed<T, Rank, Space>(raw_);
  }

 private:
  friend const detail::raw_view& raw_of(const any_view& v) { return v.raw_; }

  int valid(int axis) const {
    detail::require_axis(axis, raw_);
    return axis;
  }

  static detail::raw_view checked(index_t address, index_t element, const std::vector<index_t>& shape,
                                  const std::vector<index_t>& strides) {
    using namespace detail;
    const auto rank = static_cast<index_t>(shape.size());
    require_within("type size", element, 1);
    require_within("rank", rank, 0, max_ndim);
    if (!strides.empty()) require_size("strides", static_cast<index_t>(strides.size()), rank);
    dims<max_ndim> extents{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = axis < shape.size() ? shape[axis] : 1;
    const dims<max_ndim> dense = dense_strides(extents, element);
    raw_view v{address, element, 0, {}, {}};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const index_t stride = strides.empty() ? dense[axis] : strides[axis];
      require_stride(v.ndim, shape[axis], stride, element);
      v.append(shape[axis], stride * element);
    }
    require_data(address != 0, v.size());
    return v;
  }

  detail::raw_view raw_;
  dtype type_;
  memory space_;
  int device_;
  bool writable_;
};

/// Owns the elements of an `any_view`. It moves but does not copy.
class any_buffer {
 public:
  /// No elements.
  any_buffer() = default;
  any_buffer(detail::allocation storage, const any_view& v) : storage_(std::move(storage)), view_(v) {}
  any_buffer(any_buffer&& other) noexcept { *this = std::move(other); }
  any_buffer& operator=(any_buffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  /// The view of its elements, which is read-only if the buffer is const.
  any_view view() & { return view_; }
  any_view view() const& { return {raw_of(view_), view_.type(), view_.space(), view_.device(), false}; }
  void view() const&& = delete;

 private:
  detail::allocation storage_;
  any_view view_;
};

namespace detail {

/// An `any_view`, an `any_buffer` or a typed array, as an `any_view`.
template <class Array>
any_view erased(Array& array) {
  if constexpr (std::is_same_v<bare<Array>, any_view>) {
    return array;
  } else if constexpr (std::is_same_v<bare<Array>, any_buffer>) {
    return array.view();
  } else {
    return as_view(array);
  }
}

}  // namespace detail
}  // namespace jagged
