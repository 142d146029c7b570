// Turns what callers pass (views, buffers, contiguous ranges) into views.
#pragma once

#include <jagged/core/buffer.hpp>

namespace jagged::detail {

template <class T>
inline constexpr bool is_view = false;
template <class T, int Rank, memory Space>
inline constexpr bool is_view<tensor_view<T, Rank, Space>> = true;

template <class T>
inline constexpr bool is_buffer = false;
template <class T, int Rank, memory Space>
inline constexpr bool is_buffer<buffer<T, Rank, Space>> = true;

/// True for what `quantized` gives.
template <class T>
inline constexpr bool is_quantized = false;

/// True for views, buffers and contiguous ranges.
template <class T, class = void>
inline constexpr bool is_array = false;
template <class T>
inline constexpr bool
    is_array<T, std::void_t<decltype(std::data(std::declval<T&>())), decltype(std::size(std::declval<T&>()))>> = true;

/// True for a type that refers to elements as a span does: copying it is free, and its constness is not theirs.
template <class T, class = void>
inline constexpr bool is_span_like = false;
template <class T>
inline constexpr bool is_span_like<
    T,
    std::enable_if_t<std::is_trivially_copy_assignable_v<T> &&
                     std::is_same_v<decltype(std::declval<T&>().data()), decltype(std::declval<const T&>().data())>>> =
    true;

/// True for a temporary that owns its elements, so that a view of it would dangle.
template <class T>
inline constexpr bool is_expiring = !std::is_lvalue_reference_v<T> && !is_span_like<bare<T>>;

// Other libraries' strided types have `data()` and `size()` too, but those do not make a contiguous range.
template <class T>
auto find_strides(const T* x) -> decltype(x->innerStride(), std::true_type{});
template <class T>
auto find_strides(const T* x) -> decltype(x->stride(0), std::true_type{});
std::false_type find_strides(const void*);

/// Says why `Given` is no array. Its result is deduced, so that this is the first error.
template <class Given>
auto refuse_as_array() {
  constexpr bool is_number = std::is_arithmetic_v<Given> || std::is_enum_v<Given>;
  static_assert(!is_number, "jagged: this is one number, but an array is needed; pass a std::vector or a view");
  static_assert(
      !is_quantized<Given>,
      "jagged: quantised values serve only as the table of gather and the bags, and as attention's keys and values");
  static_assert(is_number || is_quantized<Given>, "jagged: expected a view, a buffer or a contiguous range");
}

// An object rather than a function, so that argument-dependent lookup cannot find a user's function of this name.
struct view_maker {
  template <class Array>
  auto operator()(Array& array) const {
    if constexpr (!is_array<Array>) {
      refuse_as_array<bare<Array>>();
      return tensor_view<index_t>();  // a stand-in, which spares the caller further errors
    } else if constexpr (is_view<bare<Array>>) {
      return array;
    } else if constexpr (is_buffer<bare<Array>>) {
      return array.view();
    } else {
      static_assert(!decltype(find_strides(&array))::value,
                    "jagged: this type has strides of its own; describe it with jagged::view");
      return array_view<memory::host>(std::data(array), static_cast<index_t>(std::size(array)));
    }
  }
};
inline constexpr view_maker as_view;

template <class Array>
using view_of = decltype(as_view(std::declval<Array&>()));

template <class Array>
using value_of = typename view_of<Array>::value_type;

template <class Array>
using const_view_of = tensor_view<const value_of<Array>, view_of<Array>::rank, view_of<Array>::space>;

/// The type of an argument that is written `{3, 1, 2}`.
using braced_integers = std::initializer_list<index_t>;

template <class Device, memory Space>
constexpr void require_space() {
  static_assert(Device::space == Space,
                "jagged: this data is not in the memory of the device tag; move it with to_device or to_host");
}

/// A read-only view of an argument that must be in the memory of `Device`.
template <class Device, class Array>
const_view_of<const Array> input(const Array& array) {
  require_space<Device, view_of<const Array>::space>();
  return as_view(array);
}

/// A read-only rank-1 view of integers, in any memory.
template <class Array>
const_view_of<const Array> integers(const Array& array) {
  static_assert(view_of<const Array>::rank == 1 && is_integer<value_of<const Array>>,
                "jagged: expected a contiguous range or rank-1 view of integers");
  return as_view(array);
}

/// A functor for the primitives: entry i of a view of integers. An unsigned value past 2^63 reads as negative.
template <class T>
struct read_at {
  const T* data;
  index_t stride;

  JAGGED_HOST_DEVICE index_t operator()(index_t i) const { return static_cast<index_t>(data[i * stride]); }
};

template <class T, memory Space>
read_at<std::remove_cv_t<T>> reader(const tensor_view<T, 1, Space>& v) {
  return {v.data(), v.stride(0)};
}

inline read_at<index_t> reader(const index_t* data) { return {data, 1}; }

/// Whether a functor of the entries of an array may read a uint64 past 2^63 as negative.
template <class Read>
inline constexpr bool reads_uint64 = false;
template <class T>
inline constexpr bool reads_uint64<read_at<T>> = std::is_unsigned_v<T> && sizeof(T) == 8;

/// The fault of an entry that `Read` gave, with the value that the caller wrote.
template <class Read>
JAGGED_HOST_DEVICE fault as_written(const fault& f) {
  return reads_uint64<Read> && f && f.value < 0 ? fault{fault_kind::above_int64, f.position, f.value, index_max} : f;
}

/// A functor for `check`: entries are in [0, end) or, with `OrNone` and a signed type, are `none`.
template <class T, bool OrNone = false>
struct below {
  static constexpr index_t lowest = OrNone && std::is_signed_v<T> ? none : 0;

  read_at<T> entry;
  index_t end;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    const bool bad = static_cast<std::uint64_t>(entry(i)) + -lowest >= static_cast<std::uint64_t>(end - lowest);
    return bad ? as_written<read_at<T>>({fault_kind::out_of_range, i, entry(i), end}) : fault{};
  }
};

template <class T>
below(read_at<T>, index_t) -> below<T>;

template <class T>
using valid_index = below<T, true>;

/// A functor for the primitives: stores to entry i of a view of integers.
template <class T>
struct write_at {
  T* data;
  index_t stride;

  JAGGED_HOST_DEVICE void operator()(index_t i, index_t value) const { data[i * stride] = static_cast<T>(value); }
};

template <class T, memory Space>
write_at<T> writer(const tensor_view<T, 1, Space>& v) {
  return {v.data(), v.stride(0)};
}

inline write_at<index_t> writer(index_t* data) { return {data, 1}; }

/// A functor for `for_each_index`: `write(i, read(i))`.
template <class Read, class Write>
struct assign {
  Read read;
  Write write;

  JAGGED_HOST_DEVICE void operator()(index_t i) const { write(i, read(i)); }
};

template <class Read, class Write>
assign(Read, Write) -> assign<Read, Write>;

}  // namespace jagged::detail
