// The exception type, and the plain record from which host and device checks raise it.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <jagged/core/config.hpp>

namespace jagged {

/// Bad input. `what()` is a sentence; the accessors give its parts.
class JAGGED_DETAIL_EXPORT error : public std::runtime_error {
 public:
  /// `what()` is "jagged: " and the message. `argument` is not copied, so it must outlive the error.
  explicit error(const std::string& message, const char* argument = "", index_t position = none, index_t value = 0,
                 index_t limit = 0)
      : std::runtime_error("jagged: " + message),
        argument_(argument),
        position_(position),
        value_(value),
        limit_(limit) {}

  /// The name of the offending argument.
  const char* argument() const noexcept { return argument_; }
  /// The offending entry of the argument, or `none` if the fault is not in one entry.
  index_t position() const noexcept { return position_; }
  /// The offending number.
  index_t value() const noexcept { return value_; }
  /// The bound that it broke, or the number that was expected.
  index_t limit() const noexcept { return limit_; }

 private:
  const char* argument_;
  index_t position_;
  index_t value_;
  index_t limit_;
};

namespace detail {

enum class fault_kind : index_t {
  ok,
  below,
  above,
  above_width,
  above_capacity,
  decreasing,
  increasing,
  out_of_range,
  repeated,
  total_above,
  total_above_type,
  total_differs,
  above_type,
  unaddressable,
  mask_hole,
  length_differs,
  size_differs,
  extent_differs,
  too_few_rows,
  span_overlaps,
  unsorted,
  above_int64,
  does_not_fit,
  too_many_sequences,
  too_few_pages,
  page_outside,
  page_freed,
  written_twice,
  slot_repeated,
  level_differs,
  level_starts_late,
};

/// What is wrong with an argument, or `fault_kind::ok`. Kernels pass `argument`, a host string literal, along without
/// reading it.
struct fault {
  fault_kind kind = fault_kind::ok;
  index_t position = none;
  index_t value = 0;
  index_t limit = 0;
  const char* argument = nullptr;

  JAGGED_HOST_DEVICE explicit operator bool() const { return kind != fault_kind::ok; }
};

/// The fault of entry `position` unless low <= value <= high.
JAGGED_HOST_DEVICE inline fault unless_within(index_t position, index_t value, index_t low, index_t high,
                                              fault_kind too_large = fault_kind::above) {
  if (value < low) return {fault_kind::below, position, value, low};
  if (value > high) return {too_large, position, value, high};
  return {};
}

/// What follows the argument's name: a format for the value and the limit.
inline const char* sentence(fault_kind kind) {
  switch (kind) {
    case fault_kind::ok: break;
    case fault_kind::below: return "is %lld, below the minimum %lld";
    case fault_kind::above: return "is %lld, above the limit %lld";
    case fault_kind::above_width: return "is %lld, above the width %lld; widen the layout or ask to truncate";
    case fault_kind::above_capacity:
      return "is %lld, above the capacity %lld; truncate it or cut it into windows first";
    case fault_kind::decreasing: return "is %lld, below the entry before it, %lld; entries must not decrease";
    case fault_kind::increasing: return "is %lld, above the entry before it, %lld; entries must not increase";
    case fault_kind::out_of_range: return "is %lld, outside the range [0, %lld)";
    case fault_kind::repeated: return "is %lld, as is entry %lld; a permutation has each index once";
    case fault_kind::total_above: return "brings the total to %lld, above the limit %lld";
    case fault_kind::total_above_type:
      return "brings the total to %lld, above its integer type's limit %lld; use int64";
    case fault_kind::total_differs: return "add up to %lld, but the declared total is %lld";
    case fault_kind::above_type: return "would hold %lld, above its integer type's limit %lld; use int64";
    case fault_kind::unaddressable: return "needs a size of at least %lld, above the addressable limit %lld";
    case fault_kind::mask_hole: return "has a hole or the other alignment: see column %lld of %lld";
    case fault_kind::length_differs:
      return "has length %lld, but the source gives %lld; only a copy that asks to truncate allows that";
    case fault_kind::size_differs: return "has size %lld, but %lld is needed";
    case fault_kind::extent_differs: return "has extent %lld, but %lld is needed";
    case fault_kind::too_few_rows: return "has %lld rows, but the layout needs %lld";
    case fault_kind::span_overlaps:
      return "starts at row %lld, inside a span that ends at %lld; only a source may overlap";
    case fault_kind::unsorted: return "is %lld, above the length before it, %lld; sort them or turn enforce_sorted off";
    case fault_kind::does_not_fit: return "would hold %lld, beyond its integer type's limit %lld; use a wider type";
    case fault_kind::too_many_sequences: return "hold %lld sequences, above the count %lld";
    case fault_kind::too_few_pages: return "has %lld pages, but %lld are needed";
    case fault_kind::page_outside: return "names page %lld, outside the range [0, %lld)";
    case fault_kind::page_freed: return "needs its page %lld for token %lld, but that page is freed";
    case fault_kind::written_twice: return "has row %lld, as has sequence %lld; only a source may repeat a row";
    case fault_kind::slot_repeated: return "is %lld, as is entry %lld; each sequence needs a slot of its own";
    case fault_kind::level_differs: return "has %lld sequences, but the level above it has %lld items";
    case fault_kind::level_starts_late: return "starts at %lld, but only the last level may start above %lld";
    case fault_kind::above_int64: return "is %llu, above the limit of int64, %lld";
  }
  return "is %lld, with limit %lld";
}

JAGGED_DETAIL_COLD inline error to_error(const fault& f) {
  std::string message = f.argument;
  if (f.kind == fault_kind::extent_differs) {
    message += " axis " + std::to_string(f.position);
  } else if (f.position != none) {
    message += "[" + std::to_string(f.position) + "]";
  }
  char rest[192];
  std::snprintf(rest, sizeof rest, sentence(f.kind), static_cast<long long>(f.value), static_cast<long long>(f.limit));
  return error(message + " " + rest, f.argument, f.position, f.kind == fault_kind::above_int64 ? index_max : f.value,
               f.limit);
}

// A program may mix files built with and without exceptions, and the linker keeps one body of each function.
// So no shared body depends on that flag: files with exceptions install what throws and catches.
inline void (*throw_error)(const error&) = nullptr;
#if defined(__cpp_exceptions)
inline void throw_now(const error& e) { throw e; }
JAGGED_DETAIL_EARLY void install_throwing() { throw_error = throw_now; }
#endif

/// Throws; in a program without exceptions, prints and aborts.
[[noreturn]] inline void raise(const error& e) {
  if (throw_error != nullptr) throw_error(e);
  std::fprintf(stderr, "%s\n", e.what());
  std::abort();
}

[[noreturn]] JAGGED_DETAIL_NOINLINE inline void fail(const char* argument, fault f) {
  if (f.argument == nullptr) f.argument = argument;
  raise(to_error(f));
}

/// For faults that are not one value against one limit.
[[noreturn]] JAGGED_DETAIL_NOINLINE inline void fail(const char* argument, const char* problem) {
  raise(error(std::string(argument) + " " + problem, argument));
}

inline void require(const char* argument, const fault& f) {
  if (f) fail(argument, f);
}

inline void require_within(const char* argument, index_t value, index_t low, index_t high = size_limit) {
  require(argument, unless_within(none, value, low, high));
}

inline void require_size(const char* argument, index_t size, index_t needed) {
  if (size != needed) fail(argument, {fault_kind::size_differs, none, size, needed});
}

inline void require_extent(const char* argument, int axis, index_t extent, index_t needed) {
  if (extent != needed) fail(argument, {fault_kind::extent_differs, axis, extent, needed});
}

inline index_t require_addressable(const char* argument, index_t size) {
  if (size > size_limit) fail(argument, {fault_kind::unaddressable, none, size, size_limit});
  return size;
}

/// Refuses an output of integer type `T` that might have to hold `value`.
template <class T>
void require_fits(const char* argument, index_t value) {
  static_assert(is_integer<T>, "jagged: this output needs an integer element type");
  if (value > largest<T>) fail(argument, {fault_kind::above_type, none, value, largest<T>});
}

}  // namespace detail
}  // namespace jagged
