// Sorting works on keys: signed integers in the order of the elements, so one kernel serves all types of a size.
#pragma once

#include <algorithm>
#include <jagged/backend/cpu/fold/strips.hpp>
#include <jagged/backend/cpu/move/bytes.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

namespace jagged::detail {

/// How an element's bits, sign-extended, become its key.
struct key_format {
  index_t bytes;
  index_t kept;      // the bits that count: for a float, all but the sign
  index_t flipped;   // then inverted
  index_t infinity;  // a float's bits for it, above which is NaN; 0 for an integer

  /// The distance between the keys of x and 2x.
  index_t octave() const { return infinity & -infinity; }
};

template <class T>
using key_for = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;

template <class T>
key_format format_of(bool descending) {
  constexpr index_t bits = 8 * size_of<T>;
  key_format format{size_of<T>, -1, 0, 0};
  if constexpr (is_real<T>) {
    format.kept = largest<signed_like<T>>;
    format.infinity = std::is_same_v<T, fp16>   ? 0x7C00
                      : std::is_same_v<T, bf16> ? 0x7F80
                      : bits == 32              ? 0x7F800000
                                                : index_t{0x7FF} << 52;
  } else if constexpr (std::is_unsigned_v<T> && bits < 32) {
    format.kept = largest<T>;
  } else if constexpr (std::is_unsigned_v<T>) {
    format.flipped = std::numeric_limits<key_for<T>>::min();
  }
  format.flipped ^= descending ? -1 : 0;
  return format;
}

/// Keys with the positions of their tokens.
template <class Key>
struct keyed {
  Key* keys;
  index_t* positions;

  keyed operator+(index_t i) const { return {keys + i, positions + i}; }
  JAGGED_DETAIL_INLINE void set(index_t i, Key key, index_t position) const {
    keys[i] = key;
    positions[i] = position;
  }
  void copy_from(const keyed& from, index_t count) const {
    std::copy_n(from.keys, count, keys);
    std::copy_n(from.positions, count, positions);
  }
};

/// Room for `Size` keyed tokens, and for the vector that may be stored past them.
template <class Key, index_t Size>
struct keyed_array {
  alignas(cache_line) Key keys[Size + cache_line];
  index_t positions[Size];

  operator keyed<Key>() { return {keys, positions}; }
};

/// A `sort_job` without its types. An output that is not wanted has elements of 0 bytes.
struct sort_task {
  key_format format;
  task_rows numbers;  // whose order it is
  task_rows from;     // the values that are moved, usually the same
  task_rows values;
  task_rows positions;
  index_t value_bytes;
  index_t position_bytes;
  const void* fill;  // if not null, each output has `keep` entries
  index_t keep;
  const index_t* offsets;
};

/// Writes the results of one sequence.
class sorted_writer {
 public:
  JAGGED_DETAIL_INLINE sorted_writer(const sort_task& task, index_t b)
      : from_(task.from.cursor(b)),
        values_(task.values.cursor(b)),
        positions_(task.positions.cursor(b)),
        value_bytes_(task.value_bytes),
        position_bytes_(task.position_bytes) {}

  /// The token at `position` comes i-th.
  JAGGED_DETAIL_INLINE void operator()(index_t i, index_t position) const {
    if (value_bytes_ != 0) copy_element(values_(i), from_(position), value_bytes_);
    if (position_bytes_ != 0) write_position(i, position);
  }
  JAGGED_DETAIL_INLINE void fill(index_t begin, index_t end, const void* value) const {
    if (begin >= end) return;
    if (values_.stride == value_bytes_ && positions_.stride == position_bytes_) {
      filler(value, value_bytes_)(streaming::off, values_(begin), (end - begin) * value_bytes_);
      std::memset(pointer_to(positions_(begin)), none, to_size((end - begin) * position_bytes_));
      return;
    }
    for (index_t i = begin; i < end; ++i) {
      copy_element(values_(i), address_of(value), value_bytes_);
      write_position(i, none);
    }
  }

 private:
  JAGGED_DETAIL_INLINE static void copy_element(index_t to, index_t from, index_t bytes) {
    if (bytes == 4) return store(to, load<std::uint32_t>(from));
    if (bytes == 8) return store(to, load<std::uint64_t>(from));
    if (bytes == 2) return store(to, load<std::uint16_t>(from));
    for (index_t at = 0; at < bytes; ++at) store(to + at, load<std::uint8_t>(from + at));
  }
  JAGGED_DETAIL_INLINE void write_position(index_t i, index_t position) const {
    store_integer(positions_(i), position_bytes_, position);
  }

  row_cursor from_;
  row_cursor values_;
  row_cursor positions_;
  index_t value_bytes_;
  index_t position_bytes_;
};

}  // namespace jagged::detail
