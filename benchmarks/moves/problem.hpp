// One cell of the moves' benchmark, as both sides see it.
#pragma once

#include <cstdint>
#include <functional>

namespace moves {

using i64 = std::int64_t;
using call = std::function<void()>;

enum class operation { copy, reverse, roll, own_map, indices, reversed_indices, rolled_indices };
inline constexpr const char* operation_names[] = {"copy",    "reverse",          "roll",          "own_map",
                                                  "indices", "reversed_indices", "rolled_indices"};

enum class layout { catted, packed, padded, spans };
inline constexpr const char* layout_names[] = {"catted", "packed", "padded", "spans"};

struct side {
  layout kind;
  i64 rows;
  const i64* starts;  // if packed: the ranks
};

struct problem {
  operation what;
  side from;
  side to;
  i64 element;  // its bytes. An index array has one column of 4 or 8
  i64 columns;
  i64 count;
  i64 longest;
  const i64* lengths;
  const i64* sorted;
  const i64* steps;
  const void* x;
  void* out;
};

/// A packed side can be walked sequence by sequence or step by step, and the cell takes the faster.
namespace native {
call loop_for(const problem& p, bool by_step);
}

}  // namespace moves
