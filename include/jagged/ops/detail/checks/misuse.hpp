// Turns the commonest mistakes in a call into one message each, rather than pages of template errors.
#pragma once

#include <jagged/layout/layouts.hpp>

namespace jagged::detail {

template <class T, class = void>
inline constexpr bool is_device = false;
template <class T>
inline constexpr bool is_device<T, std::void_t<decltype(T::space), decltype(&T::wait)>> = true;

template <class T>
inline constexpr bool is_array_or_batch = is_array<T> || is_batch<bare<T>>;

/// For an argument that is not the batch that it should be.
template <class Given>
constexpr auto refuse_as_batch() {
  static_assert(!is_layout<Given>, "jagged: this is a layout, but a batch is needed; write layout.over(values)");
  static_assert(is_layout<Given>, "jagged: these are plain values, but a batch is needed; write layout.over(values)");
}

/// Whether the argument in the place of an operator, or of a value of type `Value`, is not an output.
template <class Given, class Value = void>
constexpr bool is_in_order() {
  constexpr bool fits = !is_array_or_batch<Given> || std::is_constructible_v<Value, const Given&>;
  static_assert(fits, "jagged: the output comes before the operator");
  return fits;
}

}  // namespace jagged::detail

/// Adds the overload of `name` that is chosen when the argument after the device tag is not a batch.
#define JAGGED_DETAIL_TAKES_BATCH(name)                                              \
  template <class Index = void, class Device, class Given, class... Rest,            \
            detail::when<detail::is_device<Device> && !detail::is_batch<Given>> = 0> \
  auto name(const Device&, const Given&, Rest&&...) {                                \
    return detail::refuse_as_batch<Given>();                                         \
  }
