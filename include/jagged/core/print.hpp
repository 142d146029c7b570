// Stream output for views and buffers.
#pragma once

#include <iosfwd>

#include <jagged/core/buffer.hpp>
#include <jagged/core/reshape.hpp>

namespace jagged {
namespace detail {

inline constexpr index_t printed_in_full = 256;  // elements
inline constexpr index_t printed_edge = 3;       // entries at each end of a shortened axis

template <class Stream, class T, class = void>
inline constexpr bool is_printable = false;
template <class Stream, class T>
inline constexpr bool is_printable<Stream, T, std::void_t<decltype(std::declval<Stream&>() << std::declval<T&>())>> =
    true;

/// Calls `entry(i)` for each of `count` entries between brackets, or only for those at the ends.
template <class Stream, class Entry>
void print_list(Stream& out, index_t count, const char* separator, bool shorten, const Entry& entry) {
  out << '[';
  for (index_t i = 0; i < count; ++i) {
    if (i > 0) out << separator;
    if (shorten && i == printed_edge && count > 2 * printed_edge) {
      out << "..." << separator;
      i = count - printed_edge;
    }
    entry(i);
  }
  out << ']';
}

inline constexpr int on_one_line = -1;

/// `depth` brackets are open on this line, unless it is `on_one_line`.
template <class Stream, class T, int Rank>
void print(Stream& out, const tensor_view<T, Rank>& v, int depth, bool shorten) {
  if constexpr (Rank > 0) {
    const int inner = depth == on_one_line ? depth : depth + 1;
    const std::string separator = Rank == 1 || inner == on_one_line ? ", " : ",\n" + std::string(to_size(inner), ' ');
    print_list(out, v.extent(0), separator.c_str(), shorten,
               [&](index_t i) { print(out, select(v, 0, i), inner, shorten); });
  } else if constexpr (std::is_integral_v<T>) {
    out << +v();  // int8 as a number
  } else if constexpr (is_printable<Stream, T>) {
    out << v();
  } else {
    out << '<' << sizeof(T) << " bytes>";
  }
}

}  // namespace detail

/// Nested brackets, with long axes shortened. A device view, or an empty one of several axes, prints its shape.
template <class Char, class Traits, class T, int Rank, memory Space>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const tensor_view<T, Rank, Space>& v) {
  if constexpr (Space == memory::device) {
    out << "<device " << detail::shape_text(v.shape()).c_str() << '>';
  } else if (Rank > 1 && v.empty()) {
    out << "<empty " << detail::shape_text(v.shape()).c_str() << '>';
  } else {
    detail::print(out, v, 0, v.size() > detail::printed_in_full);
  }
  return out;
}

/// Prints the buffer's view.
template <class Char, class Traits, class T, int Rank, memory Space>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const buffer<T, Rank, Space>& b) {
  return out << b.view();
}

}  // namespace jagged
