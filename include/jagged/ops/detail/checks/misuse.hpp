// Turns the commonest mistakes in a call into one message each, rather than pages of template errors.
#pragma once

#include <tuple>

#include <jagged/layout/nested.hpp>

namespace jagged::detail {

template <class T, class = void>
inline constexpr bool is_device = false;
template <class T>
inline constexpr bool is_device<T, std::void_t<decltype(T::space), decltype(&T::wait)>> = true;

template <class T>
inline constexpr bool is_array_or_batch = is_array<T> || is_batch<bare<T>>;

/// The part that stands for a range of parts, or else the argument itself.
template <class T, class = void>
struct part_of : type_identity<T> {};
template <class T>
struct part_of<T, std::void_t<typename T::value_type>> : type_identity<typename T::value_type> {};

template <class T>
inline constexpr bool is_nested_layout = false;
template <int Depth, class Leaves>
inline constexpr bool is_nested_layout<nested<Depth, Leaves>> = true;

/// Whether one of the arguments is a nested batch, or has one among its parts.
template <class... T>
inline constexpr bool has_nested_batch = (is_nested_batch<typename part_of<T>::type> || ...);
template <class... T>
inline constexpr bool has_nested_batch<std::tuple<T...>> = has_nested_batch<bare<T>...>;
template <class... T>
inline constexpr bool has_nested_layout = (is_nested_layout<typename part_of<T>::type> || ...);
template <class... T>
inline constexpr bool has_nested_layout<std::tuple<T...>> = has_nested_layout<bare<T>...>;

template <class... T>
inline constexpr bool any_nested = ((has_nested_batch<bare<T>> || has_nested_layout<bare<T>>) || ...);

/// Leaves a call with nested arguments to a form of its own, or to the one that refuses it.
template <class... T>
using if_flat = when<!any_nested<T...>>;

/// What a call takes: a flat batch or layout, or one that may also be nested.
enum class need { batch, layout, any_batch, any_layout };

/// Gives the one message for arguments that are not what is needed. If none is nested, `Given` is the wrong one.
template <need Need, class Given, class... Rest>
constexpr auto refuse() {
  constexpr bool levels = (has_nested_layout<Given> || ... || has_nested_layout<Rest>);
  if constexpr (is_quantized<Given>) {
    refuse_as_array<Given>();
  } else if constexpr ((has_nested_batch<Given> || ... || has_nested_batch<Rest>)) {
    static_assert(Need != need::batch && Need != need::any_batch, "jagged: this batch is nested; write batch.leaves()");
    static_assert(Need != need::layout, "jagged: a flat layout is needed; write batch.leaves().layout()");
    static_assert(Need != need::any_layout, "jagged: this is a batch, but a layout is needed; write batch.layout()");
  } else if constexpr (levels && Need != need::any_batch) {
    static_assert(Need != need::batch, "jagged: a flat batch is needed; write layout.leaves().over(values)");
    static_assert(Need == need::batch, "jagged: this layout is nested; write layout.leaves() or layout.level(k)");
  } else {
    constexpr bool layout = levels || is_layout<Given>;
    static_assert(!layout, "jagged: this is a layout, but a batch is needed; write layout.over(values)");
    static_assert(layout, "jagged: these are plain values, but a batch is needed; write layout.over(values)");
  }
}

/// Whether the argument in the place of an operator, or of a value of type `Value`, is not an output.
template <class Given, class Value = void>
constexpr bool is_in_order() {
  constexpr bool fits = !is_array_or_batch<Given> || std::is_constructible_v<Value, const Given&>;
  static_assert(fits, "jagged: the output comes before the operator");
  return fits;
}

}  // namespace jagged::detail

/// Adds the overload of `name` that is chosen if the last argument holds of `Given, Rest...`, which follow the device.
#define JAGGED_DETAIL_REFUSES(name, needed, ...)                                 \
  template <class Index = void, class Device, class Given, class... Rest,        \
            detail::when<detail::is_device<Device> && (__VA_ARGS__)> = 0>        \
  auto name(const Device&, const Given&, Rest&&...) {                            \
    return detail::refuse<detail::need::needed, Given, detail::bare<Rest>...>(); \
  }
/// For a call whose first argument is a flat batch.
#define JAGGED_DETAIL_TAKES_BATCH(name) \
  JAGGED_DETAIL_REFUSES(name, batch, !detail::is_batch<Given> || detail::any_nested<Rest...>)
/// For any other call with no nested form. Its own forms are `if_flat`.
#define JAGGED_DETAIL_TAKES_FLAT(name, needed) JAGGED_DETAIL_REFUSES(name, needed, detail::any_nested<Given, Rest...>)
