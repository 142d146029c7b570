// The element types that vectors can load and store.
#pragma once

#include <cstring>
#include <jagged/math/codes.hpp>

namespace jagged {
namespace detail {

/// Stand-ins for every library's 16-bit floats, so that those share their kernels.
struct fp16 {
  std::uint16_t bits;
};
struct bf16 {
  std::uint16_t bits;
};

}  // namespace detail

template <>
struct accumulator<detail::fp16> {
  using type = float;
};
template <>
struct accumulator<detail::bf16> {
  using type = float;
};

namespace detail {

template <class T>
inline constexpr bool is_float16 = is_one_of<T, fp16, bf16>;

/// Whether `T` may be one of them, which only its conversions can show.
template <class T>
inline constexpr bool may_be_float16 = is_half<T>&& std::is_same_v<accumulated<T>, float>;

/// Whether `T` has the bits of `Float16`, or is no 16-bit float at all.
template <class Float16, class T>
bool agrees_with() {
  if constexpr (may_be_float16<T>) {
    const auto bits_of = [](float x) {
      const T value = number_as<T>(x);
      std::uint16_t bits = 0;
      std::memcpy(&bits, static_cast<const void*>(&value), sizeof bits);
      return bits;
    };
    constexpr bool ieee = std::is_same_v<Float16, fp16>;
    return bits_of(1) == (ieee ? 0x3C00 : 0x3F80) && bits_of(-2.5F) == (ieee ? 0xC100 : 0xC020);
  } else {
    return true;
  }
}

template <class T>
real_format real_format_of(const char* argument) {
  static_assert(std::is_same_v<T, float> || may_be_float16<T>, "jagged: the elements must be float, fp16 or bf16");
  if (std::is_same_v<T, float>) return real_format::single;
  if (agrees_with<fp16, T>()) return real_format::half;
  if (!agrees_with<bf16, T>()) fail(argument, "has 16-bit elements that are neither fp16 nor bf16");
  return real_format::brain;
}

/// The vector kernels read bytes in little-endian order.
template <class T>
inline constexpr bool has_lanes =
    __BYTE_ORDER__ ==
        __ORDER_LITTLE_ENDIAN__&& std::is_same_v<accumulated<T>, std::conditional_t<is_float16<T>, float, T>> &&
    ((is_integer<T> && sizeof(T) <= 8) || is_one_of<T, float, double, fp16, bf16>);

/// The type of a lane that holds the bits of a `T`.
template <class T>
using stored_as = std::conditional_t<is_float16<T>, std::uint16_t, T>;

/// `T`, or `Float16` if it may be one.
template <class T, class Float16>
using as_float16 = std::conditional_t<may_be_float16<T>, Float16, T>;

/// Calls `use(fp16{})` or `use(bf16{})` if all the 16-bit floats among `T` have that format. Returns whether it did.
template <class... T, class Use>
bool with_float16(const Use& use) {
  if ((agrees_with<fp16, T>() && ...)) return use(fp16{}), true;
  if ((agrees_with<bf16, T>() && ...)) return use(bf16{}), true;
  return false;
}

}  // namespace detail
}  // namespace jagged
