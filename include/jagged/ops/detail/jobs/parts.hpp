// Lists of arguments. "Parts" are a range, or a tuple if their types differ.
#pragma once

#include <algorithm>
#include <tuple>

#include <jagged/backend/cpu/backend.hpp>
#include <jagged/core/regions.hpp>

namespace jagged::detail {

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;

template <class Parts, class F>
void for_each_part(Parts& parts, const F& f) {
  if constexpr (is_tuple<bare<Parts>>) {
    std::apply([&](auto&... part) { (f(part), ...); }, parts);
  } else {
    static_assert(!is_expiring<decltype(*std::begin(parts))>,
                  "jagged: this range makes its parts as it goes; store them first");
    for (auto&& part : parts) f(part);
  }
}

/// True for a temporary whose parts own their elements, so that what is written to them would be lost.
template <class Parts>
inline constexpr bool holds_temporaries =
    is_expiring<Parts>&& is_expiring<bare<decltype(*std::begin(std::declval<Parts&>()))>>;
template <class... T>
inline constexpr bool holds_temporaries<std::tuple<T...>> = (is_expiring<T> || ...);
template <class Parts>
inline constexpr bool holds_temporaries<Parts&> = false;

template <class Parts>
index_t count_parts(const Parts& parts) {
  index_t count = 0;
  for_each_part(parts, [&](const auto&) { ++count; });
  return count;
}

/// Collects up to `most` copies between views, so that all are checked before any is made.
template <class Device>
class copy_list {
 public:
  copy_list(const Device& dev, index_t most) : dev_(dev), copies_(host_of(dev), most) {}

  void add(const raw_view& from, const raw_view& to) {
    if (to.size() > 0) new (copies_.data() + count_++) view_copy(from, to);
  }
  void add_zeros(const raw_view& to) { add(row_major(to, 0), to); }

  /// Refuses destinations that share memory.
  void require_apart(const char* argument) const {
    const scratch<region> regions(host_of(dev_), count_);
    for (index_t k = 0; k < count_; ++k) regions.data()[k] = {copies_.data() + k, 0, true};
    const region_search search([](const region& r) { return static_cast<const view_copy*>(r.owner)->to; });
    if (search.any_shared(regions.data(), regions.data() + count_)) fail_on_overlap(argument);
  }

  void run() { copy_views(dev_, copies_.data(), count_); }

 private:
  const Device& dev_;
  scratch<view_copy> copies_;
  index_t count_ = 0;
};

template <class Parts, class = void>
struct first_part : type_identity<decltype(*std::begin(std::declval<const Parts&>()))> {};
template <class Parts>
struct first_part<Parts, std::enable_if_t<is_tuple<Parts>>> : std::tuple_element<0, Parts> {};

}  // namespace jagged::detail
